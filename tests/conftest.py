import signal

import pytest
from hypothesis import HealthCheck, settings

from tests.programs import CHECKOUT, MARKUP, Program, document, publish

# `--hypothesis-profile long` searches at length, from a new seed each time.
settings.register_profile(
    "long", max_examples=5000, deadline=None, suppress_health_check=HealthCheck
)
settings.register_profile("quick", settings.get_profile("long"), max_examples=100, derandomize=True)
settings.load_profile("quick")

# Under `make test &` the shell ignores SIGINT, and so would the programs that tests stop with it.
signal.signal(signal.SIGINT, signal.default_int_handler)


@pytest.fixture
def firkin_program(tmp_path):
    return Program("firkin", tmp_path)


@pytest.fixture
def scrapy_program(tmp_path):
    """As in the checkout, but with a working folder of its own."""
    (tmp_path / "scrapy.cfg").symlink_to(CHECKOUT / "scrapy.cfg")
    return Program("scrapy", tmp_path)


@pytest.fixture(scope="session")
def small_index(tmp_path_factory):
    """An indexed data folder, which tests must leave as it is."""
    data = tmp_path_factory.mktemp("small") / "data"
    site = "http://club.test"
    publish(
        data,
        [
            document(
                f"{site}/gliding",
                "Hang gliding",
                "A sport.\n\x0etake-off\n\x06Take-off\n\x03🪂 Run downhill into the wind.\n",
            ),
            document(f"{site}/git", "Pushing", "Never git push --force to a shared branch.\n"),
            document(f"{site}/markup?a='1", f"Markup {MARKUP}", f"Markup {MARKUP} ends.\n"),
            document(f"{site}/escape", "Escape \x1b[2J\x9b \u202eevil", "Escape \u202e text.\n"),
            document("javascript:alert(1)", "Imported", "An imported record with any address.\n"),
            document(f"{site}/minutes", "Minutes", "The committee met.\n", noarchive=True),
            document("http://shop.test/wool", "Wolle", "Wolle vom sheep.\n", language="de"),
            *(
                document(f"{site}/meadow/{n}", f"Meadow {n}", f"Meadow {n} has {n * 7} sheep.\n")
                for n in range(25)
            ),
        ],
    )
    return data
