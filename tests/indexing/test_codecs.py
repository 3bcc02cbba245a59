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
POSITIONS = st.integers(0, 300) | st.integers(0, (1 << hits.POSITION_BITS) - 1)


@numba.njit(boundscheck=True)
def hits_there_and_back(written, buffer):
    at, last = 0, (0, hits.PLAIN_HIT)
    for position, traits in written:
        at = hits.write_hit(buffer, at, position, traits, *last)
        last = (position, traits)
    read = []
    end, at, position, traits = at, 0, 0, hits.PLAIN_HIT
    while at < end:
        at, position, traits = hits.read_hit(buffer, at, position, traits)
        read.append((position, traits))
    return read


@given(st.lists(st.tuples(POSITIONS, FANCY_TRAITS)), st.lists(st.tuples(POSITIONS, TEXT_TRAITS)))
def test_hits(fancy, in_text):
    written = fancy + sorted(in_text)
    buffer = np.zeros(6 * len(written) + len(hits.PADDING), np.uint8)
    assert hits_there_and_back(np.array(written, np.int64).reshape(-1, 2), buffer) == written


def test_the_documented_hit_list():
    buffer = np.zeros(12, np.uint8)
    title = hits.fancy_traits(hits.TITLE, 0) | 2 << hits.LENGTH_SHIFT
    hits_there_and_back(np.array([[1, title], [5, hits.PLAIN_HIT], [9, hits.PLAIN_HIT]]), buffer)
    assert buffer[:5].tobytes().hex(" ") == "03 07 09 0a 08"


@numba.njit(boundscheck=True)
def postings_there_and_back(written, content, barrel, wanted):
    count = len(written.documents)
    end = postings.write_list(barrel, 3, written, count, content)
    documents = np.empty(count, np.int64)
    postings.read_documents(barrel, 3, documents, 0)
    return end, documents, [postings.find_hits(barrel, 3, document) for document in wanted]


@given(
    st.integers(0, 2**32), st.integers(1, 600), st.sampled_from([2, 300, 100_000]), st.booleans()
)
def test_postings(seed, count, widest, long_lists):
    chance = np.random.default_rng(seed)
    documents = np.cumsum(chance.integers(1, widest, count)) - 1
    sizes = chance.integers(1, 400 if long_lists else 5, count)
    ends, content = np.cumsum(sizes), chance.integers(0, 256, sizes.sum(), np.uint8)
    middles = ends - sizes // 2
    written = postings.Postings(documents, sizes % 255 + 1, ends - sizes, middles, middles, ends)
    room = len(content) + count * postings.MOST_BYTES_A_POSTING + postings.MOST_BYTES_A_LIST
    barrel, absent = np.zeros(3 + room, np.uint8), np.setdiff1d(documents + 1, documents)
    _, read, ranges = postings_there_and_back(
        written, content, barrel, np.append(documents, absent)
    )
    assert read.tolist() == documents.tolist()
    assert b"".join(barrel[i:j].tobytes() for i, j in ranges[:count]) == content.tobytes()
    assert [j - i for i, j in ranges] == sizes.tolist() + [0] * len(absent)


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
