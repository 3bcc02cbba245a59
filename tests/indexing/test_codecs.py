"""Whatever is written is read back."""

import numba
import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from indexer import hits, postings
from indexer.characters import character_classes
from indexer.stems import fold
from pagestore.text import Font, pack_text, plain, unmarked, unpack_text
from searcher.analyser import cut
from searcher.terms import BOUND

TEXT_TRAITS = st.integers(0, 255).filter(lambda traits: traits & 7 != hits.FANCY)
FANCY_TRAITS = st.integers(0, 0xFFFF).map(lambda traits: traits | hits.FANCY)
POSITIONS = (
    st.integers(0, 300)
    | st.integers(16_380, 16_390)
    | st.integers(0, (1 << hits.POSITION_BITS) - 1)
)


@numba.njit(boundscheck=True)
def hits_there_and_back(written, buffer):
    at, last = 0, (0, hits.PLAIN_HIT)
    for position, traits in written:
        at = hits.write_hit(buffer, at, position, traits, *last)
        last = (position, traits)
    read = []
    end, at, position, traits = at, 0, 0, hits.PLAIN_HIT
    while at < end:
        if len(read) % 2 and not hits.is_fancy(traits):
            at, position, traits = hits.read_text_hit(buffer, at, position, traits)
        else:
            at, position, traits = hits.read_hit(buffer, at, position, traits)
        read.append((position, traits))
    return read


@given(st.lists(st.tuples(POSITIONS, FANCY_TRAITS)), st.lists(st.tuples(POSITIONS, TEXT_TRAITS)))
def test_hits(fancy, in_text):
    written = fancy + sorted(in_text)
    buffer = np.zeros(8 * len(written) + len(hits.PADDING), np.uint8)
    assert hits_there_and_back(np.array(written, np.int64).reshape(-1, 2), buffer) == written


def test_the_documented_hit_list():
    buffer = np.zeros(12, np.uint8)
    title = hits.fancy_traits(hits.TITLE, 0) | 2 << hits.LENGTH_SHIFT
    hits_there_and_back(np.array([[1, title], [5, hits.PLAIN_HIT], [9, hits.PLAIN_HIT]]), buffer)
    assert buffer[:5].tobytes().hex(" ") == "05 07 09 14 10"


@numba.njit(boundscheck=True)
def postings_there_and_back(written, content, barrel, wanted, scores):
    end = postings.write_list(barrel, 3, written, len(written.documents), content)
    postings.add_impacts(barrel, 3, postings.Gains(2, 5000, 1000), scores)
    return end, [postings.find_posting(barrel, 3, document) for document in wanted]


def write_and_read(documents, impacts, hit_lists):
    sizes = np.array(list(map(len, hit_lists)))
    ends, content = np.cumsum(sizes), np.frombuffer(b"".join(hit_lists) + hits.PADDING.data, "u1")
    middles = ends - sizes // 2
    written = postings.Postings(documents, impacts, ends - sizes, middles, middles, ends)
    room = len(content) + len(sizes) * postings.MOST_BYTES_A_POSTING + postings.MOST_BYTES_A_LIST
    barrel, scores = np.full(3 + room, 0xAB, np.uint8), np.zeros(documents[-1] + 1, np.int32)
    absent = np.setdiff1d(np.r_[0, documents + 1, documents + 300], documents)
    end, found = postings_there_and_back(written, content, barrel, np.r_[documents, absent], scores)
    assert np.array_equal(np.flatnonzero(scores), documents)
    assert np.array_equal(scores[documents], 2 * impacts + impacts % 2 * 5000 + 1000)
    assert [(impact, barrel[i:j].tobytes()) for impact, i, j in found] == [
        *zip(impacts.tolist(), hit_lists, strict=True),
        *[(0, b"")] * len(absent),
    ]
    return barrel[3:end].tobytes()


@given(
    st.integers(0, 2**32),
    st.integers(1, 400),
    st.sampled_from([2, 3, 4, 300, 70_000]),
    st.sampled_from([5, 400, 80_000]),
    st.sampled_from([1, 3, 50]),
)
def test_postings(seed, count, widest, longest, different):
    chance = np.random.default_rng(seed)
    documents = np.cumsum(chance.integers(1, widest, count)) - 1
    choices = [chance.bytes(size) for size in chance.integers(1, longest, different).tolist()]
    hit_lists = [choices[number] for number in chance.integers(0, different, count)]
    write_and_read(documents, chance.integers(1, 256, count), hit_lists)


def test_the_documented_list():
    written = write_and_read(np.array([3, 10, 12]), np.array([200, 90, 90]), [b"\x14", b"$", b"$"])
    assert written.hex(" ") == "03 11 c8 5a 5a 03 07 02 01 01 00 14 24"


@given(st.lists(st.tuples(st.sampled_from(Font), st.text(), st.integers(1, 2000))))
def test_text_blocks(lines):
    marked = "\n".join(font.mark + unmarked(text) * times for font, text, times in lines)
    assert unpack_text(pack_text(marked)) == marked
    assert plain(marked) == "\n".join(unmarked(text) * times for _, text, times in lines)


@given(st.text())
def test_words_stand_in_order_in_their_text_and_fold_to_one_line(text):
    at = 0
    for word in cut(text, character_classes()):
        assert "\n" not in fold(word.text)
        if word.role <= BOUND:
            at = text.index(word.text, at) + len(word.text)
