import pytest

from tests.programs import Program


@pytest.fixture(scope="session")
def address(small_index):
    named = "SERVE_ALLOWED_HOSTS=Search.club.test"
    with Program("firkin", small_index.parent).serving("serve", "-s", named) as address:
        yield address
