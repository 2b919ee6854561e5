"""Independent pieces of training, run through joblib: on threads, or on a Dask cluster."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from typing import Any, TypeVar

from joblib import Parallel, delayed, parallel_config
from threadpoolctl import threadpool_limits

from export.progress import progress

Result = TypeVar("Result")


def run_all(title: str, function: Callable[..., Result], calls: Sequence[tuple[Any, ...]]) -> list[Result]:
    """`function(*arguments)` for each of `calls`, in order. The learners release the GIL, so threads are enough."""
    parallel = Parallel(prefer="threads", return_as="generator", batch_size=1)
    return list(progress(title, parallel(delayed(function)(*arguments) for arguments in calls), len(calls)))


@contextmanager
def workers(jobs: int = -1, dask: str | None = None) -> Iterator[None]:
    """Outside this context, `run_all` makes one call at a time."""
    with ExitStack() as stack:
        # BLAS threads would compete with the calls, and make sums depend on the number of cores.
        stack.enter_context(threadpool_limits(1))
        backend = "threading"
        if dask:
            from export.cluster import cluster

            backend = stack.enter_context(cluster(dask))
        stack.enter_context(parallel_config(backend, n_jobs=jobs))
        yield
