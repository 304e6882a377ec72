from collections import defaultdict
from itertools import permutations

import torch
from hypothesis import given
from hypothesis import strategies as st

from sentorder_torch.networks.lexical_parts import find_mentions


@given(st.lists(st.lists(st.integers(0, 4), max_size=5), min_size=6, max_size=6))
def test_mentions_pair_the_first_use_in_each_sentence_of_one_text(sentences):
    rows = [(row, stem) for row, stems in enumerate(sentences) for stem in stems]
    firsts = defaultdict(dict)
    for piece, (row, stem) in enumerate(rows):
        if stem:
            firsts[row // 3, stem].setdefault(row, piece)
    sentence, stems = torch.tensor(rows, dtype=torch.int64).view(-1, 2).T
    found = find_mentions(stems, stems != 0, sentence, 2, 3)
    pairs = zip(found.pieces[found.earlier].tolist(), found.pieces[found.later].tolist(), strict=True)
    assert sorted(pairs) == sorted(pair for each in firsts.values() for pair in permutations(each.values(), 2))
    assert found.all_spreads.tolist() == [len(firsts[row // 3, stem]) for row, stem in rows]
