import json
import os
import shutil
import socket
import subprocess
import sys
from pathlib import Path

import pytest

from firkin import commands
from firkin.cli import main
from tests.programs import CHECKOUT


@pytest.fixture
def run(tmp_path, monkeypatch, capsys):
    """The program in this process, which is much quicker."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "path", list(sys.path))

    def run(*arguments, status=0):
        try:
            ended = main(list(map(str, arguments)))
        except SystemExit as exit:
            ended = exit.code
        said = capsys.readouterr()
        assert ended == status, said.err
        return said

    return run


def test_help_and_the_manual_list_every_command(run):
    manual = (CHECKOUT / "docs/commands.md").read_text()
    for name in commands.names():
        assert f"  {name} " in run("--help").out
        assert f"firkin {name}" in run(name, "--help").out
        assert run("help", name).out == run(name, "--help").out
        assert f"## firkin {name}\n" in manual


@pytest.mark.parametrize(
    ("arguments", "status", "complaint"),
    [
        (["serch", "x"], 2, "Did you mean `firkin search`?"),
        (["search", "x"], 1, "There is no Firkin data in"),
        (["index"], 1, "There is no Firkin data in"),
        (["serve"], 1, "There is no Firkin data in"),
        (["search", " "], 1, "The query is empty"),
        (["search", "x", "--limit", "few"], 2, "--limit"),
        (["search", "x", "-s", "DEFAULT_LANGUAGE=fr"], 1, "firkin index -s DEFAULT_LANGUAGE"),
        (["report", "--limit", "0"], 2, "1 or more"),
        (["index", "-s", "INDEX_WORKERS"], 1, "NAME=VALUE"),
        (["serve", "--port", "http"], 1, "SERVE_PORT"),
    ],
)
def test_a_failure_names_its_cause_and_leaves_nothing_behind(run, arguments, status, complaint):
    said = run(*arguments, status=status)
    assert complaint in said.err
    assert not said.out
    assert not list(Path().iterdir())


def test_a_taken_port_stops_serve_and_stops_up_before_it_crawls(run, small_index):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        port = taken.getsockname()[1]
        assert "is in use" in run("serve", "--data", small_index, "--port", port, status=1).err
        assert "is in use" in run("up", f"http://127.0.0.1:{port}/", "--port", port, status=1).err
    assert not Path("data").exists()


@pytest.mark.parametrize(
    ("arguments", "query"),
    [
        (["git", "push", "--force"], "git push --force"),
        (["-site", "--limit", "3", "-html", "--lim", "push"], "-site -html --lim push"),
        (["--limit=3", "--", "push", "--json", "-s"], "push --json -s"),
        (["push", "caf\udce9"], "push caf\ufffd"),
    ],
)
def test_what_is_not_an_option_is_the_query(run, small_index, arguments, query):
    found = json.loads(run("search", "--json", "--data", small_index, *arguments).out)
    assert found["query"] == query
    assert found["hits"][0]["title"] == "Pushing"


def test_results_show_the_section_and_the_score(run, small_index):
    lines = run("search", "downhill", "--explain", "--data", small_index).out.splitlines()
    assert lines[:2] == [" 1. Hang gliding", "    http://club.test/gliding#take-off"]
    assert "Run downhill" in lines[2]
    assert lines[3].startswith("    score ")


def test_crawled_text_is_inert_in_the_terminal(run, small_index):
    text = run("search", "escape", "--data", small_index).out
    as_json = run("search", "escape", "--json", "--data", small_index).out
    assert "evil" in text
    assert (text + as_json).replace("\n", "").isprintable()
    assert "\u202e" in json.loads(as_json)["hits"][0]["title"]


def test_a_closed_pipe_is_quiet(firkin_program):
    reader, writer = os.pipe()
    os.close(reader)
    assert firkin_program("--help", stdout=writer, status=141).stderr == ""
    os.close(writer)


@pytest.mark.skipif(not Path("/dev/full").exists(), reason="needs /dev/full")
def test_a_full_disk_is_named(firkin_program):
    with Path("/dev/full").open("w") as full:
        assert "Free some space" in firkin_program("--help", stdout=full, status=1).stderr


def imported_by(code, cwd):
    script = f"import sys\n{code}\nprint(*sys.modules)"
    output = subprocess.check_output([sys.executable, "-c", script], cwd=cwd, text=True)
    return set(output.splitlines()[-1].split())


def test_no_votes_make_no_empty_judgments(run, tmp_path, small_index):
    done = run("votes", "--export", tmp_path / "judged", "--data", small_index, status=1)
    assert "nothing to export" in done.err
    assert not (tmp_path / "judged").exists()


def test_help_imports_nothing_heavy(tmp_path):
    modules = imported_by("from firkin.cli import main; main(['--help'])", tmp_path)
    assert not modules & {"scrapy", "numba", "numpy", "rich", "starlette"}


def test_the_api_leaves_scrapy_and_a_projects_own_settings_alone(tmp_path, small_index):
    (tmp_path / "settings.py").write_text("raise SystemExit('not for Firkin')")
    code = f"import firkin; assert firkin.open({str(small_index)!r}).search('wind').hits"
    assert not imported_by(code, tmp_path) & {"scrapy", "crawler", "settings", "firkin.settings"}


def test_index_and_search_import_no_scrapy_even_to_check_its_settings(tmp_path, small_index):
    (tmp_path / "settings.py").write_text("raise SystemExit('not for Firkin')")
    (tmp_path / "firkin.toml").write_text("CONCURRENT_ITEMS = 5")
    shutil.copytree(small_index, tmp_path / "data", symlinks=True)
    code = "from firkin.cli import main; main(['index']); main(['search', 'wind'])"
    assert not imported_by(code, tmp_path) & {"scrapy", "crawler", "settings"}
