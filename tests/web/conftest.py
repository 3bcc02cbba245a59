import shutil

import pytest

from tests.mockweb import MockWeb
from tests.programs import Program


@pytest.fixture(scope="session")
def data(small_index, tmp_path_factory):
    """A copy, since the server adds a token and votes."""
    return shutil.copytree(small_index, tmp_path_factory.mktemp("served") / "data", symlinks=True)


@pytest.fixture(scope="session")
def embedder():
    """A site that may embed the search box."""
    with MockWeb({}) as web:
        yield web


@pytest.fixture(scope="session")
def address(data, embedder):
    settings = (
        "SERVE_ALLOWED_HOSTS=Search.club.test",
        "SERVE_VOTES=true",
        f"SERVE_EMBED_ORIGINS={embedder.url()}",
    )
    arguments = [f"--set={setting}" for setting in settings]
    with Program("firkin", data.parent).serving("serve", *arguments) as address:
        yield address
