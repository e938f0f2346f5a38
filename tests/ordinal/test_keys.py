from itertools import combinations

import pytest
import torch
from hypothesis import given, strategies as st

from pyclobe.ordinal import keys, unpacking
from pyclobe.utils import memory

LARGEST = 3**32 // 2


@st.composite
def draw_key_lists(draw):
    """Words of any range, so that they are used as they are, joined or ranked."""
    columns = [
        st.sampled_from(draw(st.lists(st.integers(-max_value, max_value), min_size=1, max_size=6)))
        for max_value in draw(st.lists(st.sampled_from([1, 999, LARGEST]), min_size=1, max_size=4))
    ]
    return draw(st.lists(st.tuples(*columns), min_size=1, max_size=30))


@given(draw_key_lists(), st.integers(1, 30), st.sampled_from([1, 300]))
def test_keys_group_and_sort_as_tuples_do(rows, block, repeats):
    rows = rows * repeats
    packed, distinct = torch.tensor(rows), list(dict.fromkeys(rows))
    expected = [distinct.index(row) for row in rows]
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(memory, "_CPU_CHUNK_ELEMENTS", 7 * repeats)
        first, index = keys.group_keys(packed)
        seen, numbers = keys.group_key_blocks(packed.clone().split(block * repeats))
    assert first.tolist() == [rows.index(row) for row in distinct]
    assert index.tolist() == numbers.tolist() == expected
    assert list(map(tuple, seen.tolist())) == distinct
    assert list(map(tuple, keys.find_unique_keys(packed).tolist())) == sorted(distinct)


def test_keys_differing_in_last_word_are_distinct():
    """The first two words span exactly one slot per row, though they fill only two."""
    n = 2000
    rows = torch.arange(n)
    packed = torch.stack([rows % 2, rows % 2 * (n // 2 - 1), rows * (LARGEST // n)], 1)
    assert keys.group_keys(packed)[1].tolist() == rows.tolist()


def test_many_long_words_sort_without_overflow():
    words = torch.randint(
        -LARGEST, LARGEST, (30_000, 2), generator=torch.Generator().manual_seed(1)
    )
    words[::2, 0] = words[1::2, 0]
    assert keys.find_unique_keys(words.clone()).tolist() == sorted(words.tolist())


@pytest.mark.parametrize("many_keys", [0, 10**9])
@pytest.mark.parametrize("k", range(1, 14))
def test_unpack_inverts_pack(k, many_keys, monkeypatch):
    monkeypatch.setattr(unpacking, "_MIN_KEYS_FOR_LONG_GROUPS", many_keys)
    monkeypatch.setattr(memory, "_CPU_CHUNK_ELEMENTS", 100)
    pairs = list(combinations(range(k), 2))
    cells = torch.randint(-1, 2, (50, len(pairs)), generator=torch.Generator().manual_seed(k))
    cells[0], cells[1] = -1, 1
    expected = torch.full((50, k, k), 2)
    for place, (i, j) in enumerate(pairs):
        expected[:, i, j] = cells[:, place]
    for dtype in (torch.int8, torch.float64):
        assert unpacking.unpack_keys(keys.pack_cells(cells), k, dtype).equal(expected.to(dtype))
