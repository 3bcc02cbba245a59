import os
from pathlib import Path

import pytest

from tests.formats.engine import Engine
from tests.mockweb import MockWeb


@pytest.fixture
def engine(tmp_path):
    return Engine(tmp_path / "data")


@pytest.fixture
def web():
    with MockWeb() as server:
        yield server


@pytest.fixture(scope="session")
def reference():
    if not (folder := os.environ.get("FIRKIN_REFERENCE_DATA")):
        pytest.skip("FIRKIN_REFERENCE_DATA is not set")
    return Path(folder)
