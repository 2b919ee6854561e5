"""Compiles every module that has a .pxd file beside it. All other build settings are in pyproject.toml."""

import os
from pathlib import Path

from Cython.Build import cythonize
from setuptools import Extension, setup

DIRECTIVES = {
    "language_level": 3,
    "annotation_typing": False,  # the annotations are for mypy; the C types are in the .pxd files
    "infer_types": True,
    "cdivision": True,
    "cpow": True,
    "wraparound": False,  # a negative index is an error, like any other that is out of bounds
    "initializedcheck": False,
    "auto_pickle": False,
}

#: Cython's own support code, built once instead of into each module.
SHARED = "sensor._cython"
FLAGS = ["-O3", "-g0", "-fno-plt"]

extensions = [Extension(SHARED, ["build/cython/_cython.c"], extra_compile_args=FLAGS)] + [
    Extension(".".join(path.with_suffix("").parts), [str(path.with_suffix(".py"))], extra_compile_args=FLAGS)
    for path in sorted(Path("sensor").rglob("*.pxd"))
]
Path("build/cython").mkdir(parents=True, exist_ok=True)
setup(
    ext_modules=cythonize(
        extensions, compiler_directives=DIRECTIVES, build_dir="build/cython", shared_utility_qualified_name=SHARED
    ),
    options={"build_ext": {"parallel": os.cpu_count()}},
)
