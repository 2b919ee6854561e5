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
    "auto_pickle": False,
}

extensions = [
    Extension(".".join(path.with_suffix("").parts), [str(path.with_suffix(".py"))], extra_compile_args=["-O2", "-g0"])
    for path in sorted(Path("sensor").rglob("*.pxd"))
]
setup(
    ext_modules=cythonize(extensions, compiler_directives=DIRECTIVES, build_dir="build/cython"),
    options={"build_ext": {"parallel": os.cpu_count()}},
)
