"""Embedding as a step of the build, with the real model."""

import json
import shutil
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

import firkin
from indexer.arrayfile import ArrayFile
from indexer.build import build_index
from indexer.meaning.model import Model
from indexer.meaning.passages import MOST_SECTIONS, passages
from indexer.options import IndexOptions
from pagestore.errors import DamagedError, FirkinError
from pagestore.page import Kind
from tests.corpora import add_segment, found, index, page
from tests.meaning.library import BREAD, CAR, HOUSE, PAGES

QUERY = "automobile maintenance"
LIVE = Path("index", "meaning", "live.vectors")


def build(data, pages, watch=lambda step: None, **options):
    """Returns the last thing that the build said."""
    said = []
    with ThreadPoolExecutor(2) as pool:
        options = IndexOptions(meaning_enabled=True, **options)
        build_index(add_segment(data, pages), options, lambda s: (said.append(s), watch(s)), pool)
    return said[-1]


@pytest.fixture
def model_folder(tmp_path):
    return shutil.copytree(
        Model(IndexOptions().meaning_model, download=True).folder,
        tmp_path / "my model",
        ignore=shutil.ignore_patterns("model.onnx"),
    )


def test_words_serve_first_and_meaning_follows_without_a_restart(tmp_path):
    searchers = []

    def watch(step):
        if step.startswith("Word search is live"):
            searchers.append(searcher := firkin.open(tmp_path))
            assert (found(searcher, "oil"), found(searcher, QUERY)) == (["car"], [])

    build(tmp_path, PAGES[:2], watch)
    assert found(searchers[0], QUERY) == ["car"]


def test_a_recrawl_embeds_only_what_changed_and_the_rest_serves_meanwhile(tmp_path):
    assert "2 newly" in build(tmp_path, PAGES[:2])
    searcher, meanwhile = firkin.open(tmp_path), []
    again = [
        page("bread", "A young cat purrs.", "Cats"),
        page("car", f"{CAR}\n\x02Made on Monday\n", "Servicing a car"),
    ]
    assert "2 passages, 1 newly" in build(tmp_path, again)
    assert (found(searcher, "kitten"), found(searcher, "baguette bakery")) == (["bread"], [])
    build(tmp_path, [page("new", BREAD)], lambda _: meanwhile.append(found(searcher, QUERY)))
    assert all(names == ["car"] for names in meanwhile)


def test_a_removed_page_leaves_no_vector(tmp_path):
    build(tmp_path, PAGES[:2])
    searcher = firkin.open(tmp_path)

    def watch(step):
        assert not step.startswith("Word search is live") or found(searcher, QUERY) == []

    build(tmp_path, [page("car", kind=Kind.REMOVED)], watch)
    assert list((tmp_path / LIVE).parent.iterdir()) == [tmp_path / LIVE]
    assert len(ArrayFile(tmp_path / LIVE)["vectors"]) == 384
    build(tmp_path, [page("bread", kind=Kind.REMOVED)])
    assert not len(ArrayFile(tmp_path / LIVE)["vectors"])
    assert found(searcher, "baguette bakery") == []


def test_an_interrupted_step_resumes(tmp_path, monkeypatch):
    monkeypatch.setattr("indexer.meaning.embedding._BATCH", 5)
    monkeypatch.setattr("indexer.meaning.embedding._REPORT_SECONDS", 0)

    def interrupt(step):
        if step == "Embedding: 12 of 25 pages":
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        build(tmp_path / "cut", PAGES[-25:], interrupt)
    (tmp_path / "cut" / LIVE).with_name("1.batch.00.partial").write_bytes(b"half")
    assert "25 passages, 15 newly" in build(tmp_path / "cut", [])
    build(tmp_path / "whole", PAGES[-25:])
    assert (tmp_path / "cut" / LIVE).read_bytes() == (tmp_path / "whole" / LIVE).read_bytes()


def test_damaged_vectors_are_named_and_made_again(tmp_path):
    build(tmp_path, PAGES[:2])
    content = bytearray((tmp_path / LIVE).read_bytes())
    content[300] ^= 1
    (tmp_path / LIVE).write_bytes(content)
    with pytest.raises(DamagedError, match=r"live\.vectors fails its checksum"):
        firkin.open(tmp_path)
    assert "2 newly" in build(tmp_path, [])


def test_switching_it_off_deletes_the_vectors(tmp_path):
    build(tmp_path, PAGES[:2])
    assert found(index(tmp_path), QUERY) == []
    assert not (tmp_path / LIVE).parent.exists()


def test_a_model_in_a_folder_is_recorded_and_another_is_refused(
    tmp_path, model_folder, firkin_program
):
    data = tmp_path / "data"
    add_segment(data, PAGES[:2])
    firkin_program(
        "index", "-s", "MEANING_ENABLED=True", "-s", f"MEANING_MODEL={model_folder.name}"
    )
    tokenizer = model_folder / "tokenizer.json"
    original = tokenizer.read_text()
    tokenizer.write_text(original.replace('"lowercase": true', '"lowercase": false'))
    with pytest.raises(FirkinError, match="not the model that the pages were embedded with"):
        firkin.open(data)
    said = firkin_program("search", QUERY, "-s", "MEANING_MODEL=a/b", status=1).stderr
    assert "MEANING_MODEL is recorded in the index" in said
    assert "2 newly" in build(data, [], meaning_model=str(model_folder))
    assert found(firkin.open(data), QUERY) == ["car"]


def test_a_bad_model_is_named_and_the_last_index_still_serves(tmp_path, model_folder):
    data = tmp_path / "data"
    build(data, PAGES[:2])
    (model_folder / "onnx" / "model_quantized.onnx").write_text("version https://git-lfs")
    for name, cause in (
        (model_folder, "holds no usable embedding model"),
        (tmp_path / "nowhere", "There is no model in"),
        (data, "There is no model in"),
        ("not a name", "is no folder, and the Hugging Face hub"),
        ("", "MEANING_MODEL"),
    ):
        with pytest.raises(FirkinError, match=cause):
            build(data, [], meaning_model=str(name))
    assert found(firkin.open(data), QUERY) == ["car"]


WITHOUT_THE_EXTRA = """
import json, sys
sys.modules.update(dict.fromkeys(["onnxruntime", "tokenizers", "usearch", "huggingface_hub"]))
import firkin
from tests.corpora import found, index, page
names = found(index(sys.argv[1], [page("car", "Oil.")]), "oil")
loaded = [name for name in sys.modules if ".meaning" in name]
try:
    index(sys.argv[1], meaning_enabled=True)
except firkin.FirkinError as error:
    print(json.dumps([names, loaded, str(error)]))
"""


def test_the_core_neither_needs_nor_loads_the_extra(tmp_path):
    command = [sys.executable, "-c", WITHOUT_THE_EXTRA, tmp_path]
    names, loaded, said = json.loads(
        subprocess.check_output(command, cwd=Path(__file__).parents[2])
    )
    assert (names, loaded) == (["car"], [])
    assert "pip install '/path/to/firkin[meaning]'" in said


def test_passages_are_the_lead_and_the_longer_sections():
    lead, *sections = passages("Notes", f"{HOUSE}\x06Short\n\x03Too short to stand alone.\n")
    assert lead.embedded.startswith("Notes\nNotes for those")
    assert {(s.name, s.fragment) for s in sections} == {
        ("Rent\nNotes", "rent"),
        ("Fire\nNotes", "fire"),
    }
    assert passages("", "\x02Only a menu\n") == []


def test_a_huge_page_has_few_and_short_passages():
    text = "".join(f"\x0epage={n}\n{f'Sentence {n} goes on. ' * 500}\n" for n in range(200))
    found = passages("Title " * 1000, text)
    assert len(found) == 1 + MOST_SECTIONS
    assert max(len(passage.embedded) for passage in found) < 2500
