import numba
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from indexer.intrinsics import bytes_between, count_ones, load_word, store_word, trailing_zeros


@numba.njit(boundscheck=True)
def use_all(buffer, at, low, high):
    word, between = load_word(buffer, at), bytes_between(buffer, at, low, high)
    store_word(buffer, at + 1, word)
    return word, trailing_zeros(word), count_ones(word), between


@given(st.binary(min_size=70, max_size=70), st.integers(0, 6), st.binary(min_size=2, max_size=2))
def test_each_does_what_python_does(content, at, bounds):
    buffer, (low, high) = np.frombuffer(content, np.uint8).copy(), sorted(bounds)
    word, zeros, ones, between = use_all(buffer, at, low, high)
    assert word == int.from_bytes(content[at : at + 8], "little", signed=True)
    bits = f"{word % 2**64:064b}"
    assert (zeros, ones) == (64 - len(bits.rstrip("0")), bits.count("1"))
    assert [between >> i & 1 for i in range(64)] == [low <= b <= high for b in content[at:][:64]]
    assert buffer.tobytes() == content[: at + 1] + content[at : at + 8] + content[at + 9 :]


def test_bounds_are_tested_on_request():
    with pytest.raises(IndexError):
        use_all(np.zeros(70, np.uint8), 7, 0, 0)
