import pytest

from tests.rig.fixtures import *  # noqa: F403


@pytest.fixture
def path(tmp_path):
    return tmp_path / "history.db"
