import json

import pytest

from firkin.trec import read_judgments, read_queries
from pagestore.errors import FirkinError
from tests.corpora import index, page


@pytest.mark.parametrize(
    "text",
    [
        "1\tred, kite\n2\towl\n",
        "\ufeffid\tquery\r\n\r\n1\tred, kite\r\n# note\r\n2\towl",
        'QID,Query\n1,"red, kite"\n,\n"2","owl"\n',
        "1;red, kite\n2;owl\n",
        "1 red, kite\n2  owl\n",
        "1,red, kite,\n2,owl,\n",
        'Bird queries,\n\nQuery,Checked,Query ID\n"red,\nkite",yes,1\nowl,,2\n',
        '1\t"red,\nkite"\n2\towl\n',
        '"1"\t"red, kite"\n"2"\t"owl"\n',
        "<top>\n<num> Number: 1\n<title> red,\n kite\n<desc>x</top><num>2</num><title>owl</title>",
    ],
)
def test_queries_as_people_save_them(tmp_path, text):
    (path := tmp_path / "queries").write_text(text, newline="")
    assert read_queries(path) == {"1": "red, kite", "2": "owl"}


@pytest.mark.parametrize(
    "text",
    [
        "1 0 a 1\n1 0 b 0\n",
        "\ufeffquery-id\tcorpus-id\tscore\r\n1\ta\t1\r\n1\tb\t0",
        "1, 0, a, 1\n1,0,b,0,",
        "1 0\ta\t1\n1  0 b 0\n",
        "Judged in May;;\ngrade;url;qid;note\n1;a;1;sure\n0;b;1\n",
    ],
)
def test_judgments_as_people_save_them(tmp_path, text):
    (path := tmp_path / "qrels").write_text(text, newline="")
    assert read_judgments(path) == {"1": {"a": 1, "b": 0}}


def test_quotes_after_a_tab_are_a_phrase_and_no_word_is_a_heading(tmp_path):
    (path := tmp_path / "queries").write_text('1\t"red kite"\n2\t"an owl\n3\tits call"\n')
    assert read_queries(path) == {"1": '"red kite"', "2": '"an owl', "3": 'its call"'}
    path.write_text("1 owl\n2 no title\n3 kite\n")
    assert read_queries(path) == {"1": "owl", "2": "no title", "3": "kite"}


@pytest.mark.parametrize("text", ["Bird queries\n1\towl\n", '1,"owl\n2,kite\n', "\towl\n2\tkite\n"])
def test_what_is_no_query_is_not_read_as_one(tmp_path, text):
    (path := tmp_path / "queries").write_text(text)
    with pytest.raises(FirkinError, match="line 1: "):
        read_queries(path)


def test_a_bad_line_is_named(tmp_path):
    (path := tmp_path / "file").write_text("1 0 a 1\n1 0 b high\n")
    with pytest.raises(FirkinError, match="line 2: expected"):
        read_judgments(path)
    with pytest.raises(FirkinError, match="line 2: the ID 1 is used twice"):
        read_queries(path)


def test_eval_with_judgments_and_with_anchors(tmp_path, firkin_program):
    links = [("a", "red kite"), ("b", "secret name")]
    index(
        tmp_path / "data",
        [
            page("a", "red kite", "Kite"),
            page("b", "kite and owl", links=links[:1]),
            page("c", "x", links=links),
        ],
    )
    (tmp_path / "queries").write_text("1\tkite\n2\towl\n3\tnothing\n")
    (tmp_path / "qrels").write_text("1 0 b 1\n2 0 b 1\n3 0 a 1\n")
    judged = ("eval", "queries", "qrels", "--json")
    done = firkin_program(*judged, "--base", "http://s.test/", "--run", "run")
    assert json.loads(done.stdout)["measures"]["RR@10"] == pytest.approx((1 / 2 + 1 + 0) / 3)
    assert (tmp_path / "run").read_text().splitlines()[:2] == [
        "1 Q0 a 1 2 firkin",
        "1 Q0 b 2 1 firkin",
    ]
    assert "--base" in firkin_program(*judged, status=1).stderr

    # With its links left out, "secret name" can find nothing.
    grades = json.loads(firkin_program("eval", "--json").stdout)
    assert (grades["queries"], grades["measures"]["RR@10"]) == (2, 0.5)
