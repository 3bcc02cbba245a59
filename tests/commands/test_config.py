import json
import re
from pathlib import Path

import pytest

from firkin.config import Config, catalogue
from firkin.config.for_scrapy import scrapy_settings
from pagestore.errors import FirkinError
from tests.programs import CHECKOUT


@pytest.fixture(autouse=True)
def toml(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return Path("firkin.toml")


def test_the_command_line_beats_the_file_which_beats_the_defaults(toml):
    toml.write_text('SERVE_PORT = 1\nSERVE_TITLE = "Club"')
    config = Config.load({"SERVE_PORT": "2"})
    assert (config["SERVE_PORT"], config["SERVE_TITLE"], config["DATA_DIR"]) == (2, "Club", "data")


@pytest.mark.parametrize(
    ("name", "text", "value"),
    [
        ("SERVE_PUBLISH_PRIVATE", "False", False),
        ("SERVE_PUBLISH_PRIVATE", "no", False),
        ("SERVE_PUBLISH_PRIVATE", "1", True),
        ("SERVE_ALLOWED_HOSTS", "a.test, b.test", ["a.test", "b.test"]),
        ("SERVE_ALLOWED_HOSTS", '["a.test"]', ["a.test"]),
        ("SERVE_ALLOWED_HOSTS", "", []),
        ("SERVE_TITLE", "1998", "1998"),
        ("DOWNLOAD_TIMEOUT", ".5", 0.5),
        ("LOG_LEVEL", "info", "INFO"),
        ("SCOPE", "Host", "host"),
        ("RANKING_WEIGHTS", '{"title": 3}', {"title": 3.0}),
    ],
)
def test_text_becomes_the_type_of_its_setting(name, text, value):
    assert Config.load({name: text})[name] == value


@pytest.mark.parametrize(
    ("name", "text", "complaint"),
    [
        ("SERVE_PORT", "70000", "at most 65535"),
        ("INDEX_WORKERS", "-1", "at least 0"),
        ("DEPTH_LIMIT", "two", "whole number"),
        ("CONCURRENT_REQUESTS", "0", "at least 1"),
        ("DOWNLOAD_MAXSIZE", "10MB", "whole number"),
        ("DOWNLOAD_DELAY", "-1", "at least 0"),
        ("DOWNLOAD_DELAY", "inf", "a number"),
        ("ROBOTSTXT_OBEY", "maybe", "true or false"),
        ("SCOPE", "planet", "one of .*folder, host"),
        ("ITEM_PIPELINES", "mine.Pipeline", "JSON"),
        ("DATA_DIR", "", "not empty"),
        ("DOWNLOAD_DELEY", "1", "Did you mean DOWNLOAD_DELAY"),
        ("serve_prot", "1", "Did you mean SERVE_PORT"),
    ],
)
def test_a_mistake_is_named(name, text, complaint):
    with pytest.raises(FirkinError, match=f"^{name} on the command line .*{complaint}"):
        Config.load({name: text})


def test_an_unknown_name_is_passed_on_with_a_note(capsys):
    assert Config.load({"MY_OWN_THING": "x"})["MY_OWN_THING"] == "x"
    assert "no setting MY_OWN_THING" in capsys.readouterr().err


def test_the_file_may_have_a_bom_crlf_and_lower_case(toml):
    toml.write_bytes('\ufeff# ours\r\n\r\nserve-title = "Café"\r\nserve_port = "81"\r\n'.encode())
    assert Config.load({}).file == {"SERVE_TITLE": "Café", "SERVE_PORT": 81}


@pytest.mark.parametrize(
    ("content", "complaint"),
    [
        (b"\nSCOPE = host", "not valid TOML.*line 2"),
        ("DEPTH_LIMIT = 1".encode("utf-16"), "not UTF-8"),
        (b"DEPTH_LIMIT = 1.5", "DEPTH_LIMIT in firkin.toml must be a whole number"),
        (b"[firkin]\ndepth_limit = 1", r"under \[firkin\]"),
        (b'[ITEM_PIPELINES]\n"a.B" = 1\nDEPTH_LIMIT = 1', r"under \[ITEM_PIPELINES\]"),
        (b'[SITE_HEADERS."http://a.test"]\nHTTPAUTH_PASS = "x"', r"under \[SITE_HEADERS.http"),
    ],
)
def test_a_bad_file_is_explained(toml, content, complaint):
    toml.write_bytes(content)
    with pytest.raises(FirkinError, match=complaint):
        Config.load({})


def test_the_file_adds_and_drops_pipelines_and_the_command_line_replaces_them(toml):
    dropped, *kept = Config.load({})["ITEM_PIPELINES"]
    toml.write_text(f'[ITEM_PIPELINES]\ncollections.Counter = 1\n"{dropped}" = false')
    pipelines = scrapy_settings(Config.load({})).getdict("ITEM_PIPELINES")
    assert [path for path, order in pipelines.items() if order] == [*kept, "collections.Counter"]
    assert not scrapy_settings(Config.load({"ITEM_PIPELINES": "{}"})).getdict("ITEM_PIPELINES")


def test_a_pipeline_that_is_not_there_is_named():
    with pytest.raises(FirkinError, match=r"ITEM_PIPELINES names nowhere\.Pipeline"):
        scrapy_settings(Config.load({"ITEM_PIPELINES": '{"nowhere.Pipeline": 1}'}))


def test_scrapys_settings_are_read_right_without_importing_it():
    from scrapy.settings import iter_default_settings

    assert catalogue.scrapy_settings().keys() == dict(iter_default_settings()).keys()


def test_every_default_passes_its_own_check():
    settings = catalogue.scrapy_settings() | catalogue.firkin_settings()
    given = {name: s.default for name, s in settings.items() if s.default is not None}
    assert Config.load(given).command_line.keys() == given.keys()


def test_the_manual_lists_every_setting_with_its_default():
    manual = (CHECKOUT / "docs/settings.md").read_text()
    rows = dict(re.findall(r"^\| `([A-Z_]+)` \| (.*?) \|", manual, re.MULTILINE))
    ours, scrapys = catalogue.firkin_settings(), catalogue.scrapy_settings()
    assert ours.keys() - scrapys.keys() - rows.keys() == set(), "not in docs/settings.md"
    for name, cell in rows.items():
        default = (scrapys | ours)[name].default
        if cell.startswith("`"):
            assert json.loads(cell.strip("`")) == json.loads(json.dumps(default)), name
