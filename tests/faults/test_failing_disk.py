"""Each job with its Nth write, sync or rename failing, and with the power cut there and after."""

import json

from pagestore.compaction import compact
from pagestore.folder import DataFolder
from pagestore.segment import warc_path
from tests.faults.folders import contents, findings, run_import, run_index, run_mend
from tests.faults.trials import (
    aftermaths,
    assert_build_survives,
    assert_survives,
    crawl,
    needs_linux,
)

pytestmark = needs_linux


def test_a_first_crawl(tmp_path, web):
    (tmp_path / "data").mkdir()
    assert_survives(tmp_path / "data", crawl(web), 2)


def test_a_recrawl(data, web):
    assert_survives(data, crawl(web), 3)


def test_an_import(data, tmp_path):
    records = (json.dumps({"id": n, "text": f"record {n} " * 40}) for n in range(12))
    (tmp_path / "records.jsonl").write_text("\n".join(records))
    assert_survives(data, lambda folder: run_import(folder, tmp_path / "records.jsonl"), 3)


def test_a_compaction(data, web):
    def job(folder):
        compact(DataFolder.open(folder))
        kinds = {path.name.partition(".")[2] for path in (folder / "repository").iterdir()}
        assert kinds == {"pages", "warc.gz"}

    crawl(web)(data)
    assert_survives(data, job, 10)


def test_a_build(data, web):
    crawl(web)(data)
    assert_build_survives(data, run_index, 4)


def test_a_mending(data):
    goal, [first, second, *_] = contents(data), DataFolder.open(data).page_files()
    first.write_bytes(first.read_bytes()[:-100])
    warc_path(second).write_bytes(warc_path(second).read_bytes()[:-100])
    originals = {path.name: path.read_bytes() for path in (first, warc_path(second))}
    for folder, failed, done in aftermaths(data, run_mend, 2):
        if not done:
            run_mend(folder)
        assert (contents(folder), findings(folder)) == (goal, []), (failed, folder)
        kept = {path.name: path.read_bytes() for path in folder.glob("damaged/*/*")}
        assert kept.items() >= originals.items(), (failed, folder)
