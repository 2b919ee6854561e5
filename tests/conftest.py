"""Fixtures for counterparts that a machine may lack. A missing one skips the test, but fails it in CI."""

import os
import shutil
from pathlib import Path

import pytest
from hypothesis import settings

import sensor  # noqa: F401 - switches off onnxruntime's telemetry before any test imports it

SHARED = Path(__file__).parent.parent.parent / "shared"
os.environ["PATH"] += ":/usr/sbin:/sbin"

settings.register_profile("seeded", derandomize=True, deadline=None, database=None, max_examples=60)
settings.load_profile("seeded")


def missing(reason):
    if os.environ.get("CI"):
        pytest.fail(reason)
    pytest.skip(reason)


@pytest.fixture(scope="session")
def need():
    """Call it with the programs that a test runs."""

    def check(*programs, root=False):
        if root and os.geteuid() != 0:
            missing("needs root")
        for program in programs:
            if not shutil.which(program):
                missing(f"needs the program {program}")

    return check


@pytest.fixture(scope="session")
def shared():
    """The folder of public data sets and captures, beside the checkout."""
    if not SHARED.is_dir():
        missing("needs the public data in ../shared")
    return SHARED
