"""`format-1` is a repository as Firkin once wrote it. Never write it again: add a folder."""

import shutil
from datetime import UTC, datetime
from pathlib import Path

import pytest

import firkin
from firkin.cli import main
from pagestore.errors import VersionError
from pagestore.folder import FORMAT
from pagestore.page import NAVIGATION, NOFOLLOW, Kind
from tests.faults.folders import contents, findings, run_index, run_mend

SITE = "http://club.test"


@pytest.fixture
def data(tmp_path):
    return shutil.copytree(Path(__file__).with_name(f"format-{FORMAT}"), tmp_path / "data")


def test_every_field_is_read(data):
    pages = contents(data)
    home, minutes = pages[f"{SITE}/"], pages["minutes-1"]
    assert (home.title, home.description) == ("The gliding club", "A club on a hill")
    assert (home.keywords, home.authors, home.language) == ("wings, wind", "Hélène", "en")
    assert home.date == datetime(2026, 4, 1, tzinfo=UTC).timestamp()
    assert home.links.unpack() == [
        (f"{SITE}/fees", "Fees", NAVIGATION),
        (f"{SITE}/old", "the forecast", NOFOLLOW),
    ]
    moved = pages[f"{SITE}/old"]
    assert (moved.kind, moved.target) == (Kind.REDIRECT, f"{SITE}/wetter")
    assert (pages[moved.target].noarchive, pages[moved.target].nosnippet) == (True, False)
    assert (minutes.private, minutes.fields) == (True, {"votes": 7, "tags": ["money", "gear"]})


@pytest.mark.parametrize("only_warc", [False, True])
def test_it_is_indexed_and_searched(data, only_warc):
    if only_warc:
        for path in data.glob("repository/*.pages"):
            path.unlink()
        run_mend(data)
    run_index(data)
    assert findings(data) == []
    search = firkin.open(data).search
    [hit] = search('"run downhill"').hits
    assert (hit.url, hit.fragment) == (f"{SITE}/", "launch")
    found = [hit.url for hit in search("guineas OR hügel OR winch").hits]
    assert sorted(found) == [f"{SITE}/fees", f"{SITE}/wetter", "minutes-1"]
    assert search("shillings OR sheep").total == 0


@pytest.mark.parametrize(
    "command",
    ["check --mend", "compact", "crawl", "import r.jsonl", "index", "report", "search a", "serve"],
)
def test_a_folder_from_a_newer_firkin_is_refused_by_name(data, command, capsys, monkeypatch):
    monkeypatch.chdir(data.parent)
    Path("r.jsonl").write_text('{"id": 1}')
    (data / "FORMAT").write_text(f"{FORMAT + 1}\n")
    before = sorted(data.rglob("*"))
    with pytest.raises(SystemExit, match="1"):
        main(command.split())
    assert f"{data} was written by a newer Firkin (format {FORMAT + 1}" in capsys.readouterr().err
    assert sorted(data.rglob("*")) == before
    with pytest.raises(VersionError):
        firkin.open(data)
