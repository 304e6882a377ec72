"""The columns of `wording.WORDING`, and its kernel for a CPU."""

from typing import Any, Protocol

import numpy as np
import torch
from torch import Tensor

from ..data.sentences import Pieces
from ..ops.hashes import MIXER
from ..runtime.jit import inlined, kernel
from ..runtime.lookup import bits_for, find
from ..text.tokeniser import STEM, WORD

WORDS, KNOWN, CONTENT, CONTENT_IN_TEXT, CONTENT_IN_SENTENCE, RUNS, RUNS_IN_TEXT, PAIRED = range(8)
"""A sentence's words; the known ones; its content words, and those that recur in its text, and in itself; its runs of
three words, and those that recur in its text; and the words that make a known pair with what comes before them.
Repeats are found by their stems."""
COUNTS = 8


class Lexicon(Protocol):
    """The words that a network knows."""

    keys: Tensor
    """`[V]` hashes, ascending."""
    common: Tensor
    """`[V + 1]` bool: the words that say nothing of a topic."""

    def directory(self) -> Any: ...


def counts(text: Pieces, lexicon: Lexicon, size: int, width: int) -> Tensor:
    lengths = text.counts.contiguous().numpy().reshape(size, width)
    vocabulary = lexicon.keys.numpy(), lexicon.directory(), lexicon.common.numpy()
    return torch.from_numpy(_count(text.values.contiguous().numpy(), lengths, *vocabulary))


@inlined
def _tally(keys: Any, owners: Any, bits: int, key: int, sentence: int, column: int, totals: Any) -> None:
    """Count a key if it was seen before, and with it the first sighting. `owners` is -1 if free, and -2 if counted."""
    key = (key + column) * MIXER
    slot = (key >> (64 - bits)) & ((1 << bits) - 1)
    while owners[slot] != -1 and keys[slot] != key:
        slot = (slot + 1) & ((1 << bits) - 1)
    if owners[slot] == -1:
        keys[slot], owners[slot] = key, sentence
        return
    if owners[slot] >= 0:
        totals[owners[slot], column] += 1
    totals[sentence, column] += 1
    owners[slot] = -2


@kernel
def _count(pieces: Any, lengths: Any, known: Any, directory: Any, common: Any) -> Any:
    found = np.zeros((*lengths.shape, COUNTS), np.int64)
    sizes = lengths.sum(1)
    slots = 1 << bits_for(4 * sizes.max() if len(sizes) else 0)
    keys, owners, at = np.empty(slots, np.int64), np.empty(slots, np.int32), 0
    for extract, size in enumerate(sizes):
        bits, totals = bits_for(4 * size), found[extract]
        owners[: 1 << bits] = -1
        for sentence, length in enumerate(lengths[extract]):
            last = last_but_one = 0
            for piece in range(at, at + length):
                stem = pieces[piece, STEM]
                if not stem:
                    continue
                word, previous = pieces[piece, WORD], pieces[piece - 1, WORD] if piece > at else 1
                row = find(known, directory, word)
                totals[sentence, PAIRED] += find(known, directory, (previous * MIXER + word) * MIXER) < len(known)
                totals[sentence, WORDS] += 1
                totals[sentence, KNOWN] += row < len(known)
                if not common[row]:
                    totals[sentence, CONTENT] += 1
                    _tally(keys, owners, bits, stem, sentence, CONTENT_IN_TEXT, totals)
                    _tally(keys, owners, bits, stem * MIXER + sentence * COUNTS, sentence, CONTENT_IN_SENTENCE, totals)
                if last_but_one:
                    totals[sentence, RUNS] += 1
                    _tally(
                        keys, owners, bits, (last_but_one * MIXER + last) * MIXER + stem, sentence, RUNS_IN_TEXT, totals
                    )
                last_but_one, last = last, stem
            at += length
    return found
