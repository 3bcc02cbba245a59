"""What works on many tokens, keys or rows at once agrees with the plain way."""

from pathlib import Path
from tempfile import TemporaryDirectory

import numba
import numpy as np
from hypothesis import example, given
from hypothesis import strategies as st

from indexer.arrayfile import ArrayFile, ArrayWriter
from indexer.characters import character_classes
from indexer.hashing import quick_keys
from indexer.keysort import distinct, repeats, sort_keys
from indexer.keytable import fetch, new_table, number_keys, store
from indexer.packed import Packed, write_packed
from indexer.ragged import Ragged
from indexer.tokens import END, WINDOW, Tokens, next_token, next_tokens

PIECES = st.sampled_from([*"aZ9_ \n+#.:é\u0301東—\x01\x07\x0e\x0f", "word ", "x" * 62, " " * 63])
TEXT = st.lists(PIECES | st.characters(max_codepoint=127), max_size=200).map("".join)
KEYS = st.lists(st.integers(1, 40) | st.integers(1, 2**64 - 1))


@numba.njit(boundscheck=True)
def cut_both_ways(text, end, classes, tokens):
    singly, batched, at = [], [], 0
    while True:
        kind, start, at = next_token(text, at, end, classes)
        if kind == END:
            break
        singly.append((kind, start, at))
    at = 0
    while at < end:
        count, at = next_tokens(text, at, end, classes, tokens, 0)
        for i in range(count):
            batched.append((tokens.kinds[i], tokens.starts[i], tokens.ends[i]))
    return singly, batched


@given(TEXT, TEXT)
def test_tokens_are_the_same_in_batches(text, following):
    padded = np.frombuffer((text + following).encode() + bytes(WINDOW), np.uint8)
    tokens = Tokens(*np.empty((3, WINDOW + 3), np.int64))
    singly, batched = cut_both_ways(padded, len(text.encode()), character_classes(), tokens)
    assert singly == batched


@given(st.lists(TEXT.map(lambda text: text.replace("\n", "").replace("\0", "") + "\n")))
def test_lines_are_found_taken_and_told_apart(lines):
    lines += lines[::2]
    rows = Ragged.of_lines("".join(lines).encode()).take(np.arange(len(lines))[::-1])
    assert [rows[row].tobytes().decode() for row in range(len(rows))] == lines[::-1]
    keys = quick_keys(rows).tolist()
    assert len(set(keys)) == len(set(lines)) == len(set(zip(keys, lines[::-1], strict=True)))


@given(KEYS)
def test_keys_are_sorted_and_numbered(values):
    keys = np.array(values, np.uint64)
    order, ordered = sort_keys(keys)
    assert order.tolist() == np.argsort(keys, kind="stable").tolist()
    assert ordered.tolist() == sorted(values)
    for number, unique in (distinct, sorted(set(values))), (number_keys, [*dict.fromkeys(values)]):
        firsts, ranks = number(keys)
        assert firsts.tolist() == list(map(values.index, unique))
        assert ranks.tolist() == list(map(unique.index, values))
    later, firsts = repeats(keys)
    pairs = {(i, values.index(key)) for i, key in enumerate(values) if key in values[:i]}
    assert set(zip(later.tolist(), firsts.tolist(), strict=True)) == pairs


@given(KEYS, KEYS)
def test_a_table_has_what_was_stored(stored, others):
    table, values = new_table(len(stored)), {key: i + 1 for i, key in enumerate(stored)}
    store(table, np.array(stored, np.uint64), np.arange(len(stored)) + 1)
    found = fetch(table, np.array(stored + others, np.uint64))
    assert found.tolist() == [values.get(key, 0) for key in stored + others]


@given(
    st.sampled_from(["u1", "u4"]), st.integers(0, 9000), st.integers(0, 9000), st.integers(0, 9000)
)
@example("u4", 300_000, 1024, 299_000)
@example("u1", 4096, 4096, 4096)
@example("u4", 0, 0, 0)
def test_any_part_of_a_packed_array_can_be_read(dtype, first, second, third):
    start, end, length = sorted((first, second, third))
    values = np.random.default_rng(length).integers(0, 2**32, length).astype(dtype)
    with TemporaryDirectory() as folder:
        with ArrayWriter(Path(folder, "a.packed")) as file:
            write_packed(file, "values", values)
        packed = Packed(ArrayFile(Path(folder, "a.packed")), "values")
    assert packed.whole().tolist() == values.tolist()
    assert packed.part(start, end).tolist() == values[start:end].tolist()
