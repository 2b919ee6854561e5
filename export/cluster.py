"""A Dask cluster as joblib's backend. Its workers need flowhawk and the `train` extra."""

import logging
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from distributed import Client
from joblib._dask import DaskDistributedBackend
from joblib.parallel import SequentialBackend

from sensor.errors import InputError

CONNECT_TIMEOUT_S = 10


class _FlatBackend(DaskDistributedBackend):  # type: ignore[misc]
    """Keeps a task's own loops on its worker. Otherwise a worker's threads race to open a client for them."""

    def get_nested_backend(self) -> tuple[Any, None]:
        return SequentialBackend(nesting_level=1), None


@contextmanager
def cluster(address: str) -> Iterator[Any]:
    logging.getLogger("distributed").setLevel(logging.ERROR)
    warnings.filterwarnings("ignore", "Sending large graph")  # the rows; its advice is not for our users
    try:
        client: Any = Client(address, timeout=CONNECT_TIMEOUT_S)  # type: ignore[no-untyped-call]
    except (OSError, ValueError, TypeError) as error:
        raise InputError(f"--dask {address}: no scheduler there: {error}") from error
    with client:
        if not client.nthreads():
            raise InputError(f"--dask {address}: the scheduler has no workers")
        yield _FlatBackend(client=client)
