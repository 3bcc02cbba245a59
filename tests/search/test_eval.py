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
        "1;red, kite\n2 owl\n",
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
        "1, 0, a, 1\n1;0;b;0",
    ],
)
def test_judgments_as_people_save_them(tmp_path, text):
    (path := tmp_path / "qrels").write_text(text, newline="")
    assert read_judgments(path) == {"1": {"a": 1, "b": 0}}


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
