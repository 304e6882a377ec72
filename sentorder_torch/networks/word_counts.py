"""Counts of each sentence's words, and of those that its text repeats: PyTorch code and a CPU kernel."""

from typing import Any

import numpy as np
import torch
from torch import Tensor

from ..component import Component
from ..data.batch import Batch
from ..data.sentences import MIXER, Pieces, bigrams, index_in, keyed_by_extract
from ..runtime.backends import Computation
from ..runtime.jit import inlined, kernel
from ..runtime.lookup import bits_for, find
from ..text.tokeniser import STEM, WORD, pieces
from ..text.views import View, pieces_view
from .vocabulary import Vocabulary

WORDS, KNOWN, CONTENT, CONTENT_IN_TEXT, CONTENT_IN_SENTENCE, RUNS, RUNS_IN_TEXT, PAIRED, FOREIGN = range(9)
"""The columns of a sentence's counts:

- `WORDS`, and those of them that are `KNOWN` to the vocabulary, or `PAIRED` in a known bigram with the piece before,
  or `FOREIGN` to English in a multilingual one;
- `CONTENT` words, and those whose stem recurs in the text (`CONTENT_IN_TEXT`) or the sentence (`CONTENT_IN_SENTENCE`);
- `RUNS` of three stems, and those that recur in the text (`RUNS_IN_TEXT`).
"""
COUNTS = 9
_FOREIGN_SHARE = 0.4


def is_foreign(counts: Tensor) -> Tensor:
    """Mark the texts that are not English, `[B]` bool, by their `[B, n, COUNTS]`. Only a multilingual model can."""
    totals = counts.sum(1)
    return totals[:, FOREIGN] > _FOREIGN_SHARE * totals[:, KNOWN]


def _word_counts(text: Pieces, vocabulary: Vocabulary, size: int, width: int) -> Tensor:
    """Return `[B, n, COUNTS]`, for `size` extracts of `width` sentences."""
    sentence, position = text.places()
    stems = text.values[:, STEM]
    words = (stems != 0).nonzero()[:, 0]
    sentence, stems = sentence[words], stems[words]
    rows = index_in(vocabulary.keys, text.values[words, WORD])
    is_content = ~vocabulary.common[rows]
    extract = sentence // width
    ends_run = torch.zeros_like(is_content)
    ends_run[2:] = sentence[2:] == sentence[:-2]
    runs = ((stems.roll(2) * MIXER + stems.roll(1)) * MIXER + stems) * MIXER
    counted = [
        torch.ones_like(is_content),
        rows < len(vocabulary.keys),
        is_content,
        _recurs(keyed_by_extract(stems, extract, size), is_content),
        _recurs(keyed_by_extract(stems, sentence, size * width), is_content),
        ends_run,
        _recurs(keyed_by_extract(runs, extract, size), ends_run),
        index_in(vocabulary.keys, bigrams(text.values[:, WORD], position)[words]) < len(vocabulary.keys),
        torch.zeros_like(is_content) if vocabulary.foreign is None else vocabulary.foreign[rows],
    ]
    totals = stems.new_zeros(size * width, len(counted)).index_add_(0, sentence, torch.stack(counted, 1).long())
    return totals.view(size, width, len(counted))


def _recurs(keys: Tensor, counted: Tensor) -> Tensor:
    """Mark those of the `counted` keys, `[T]`, that are there more than once."""
    _, kinds = keys.unique(return_inverse=True)
    return counted & (torch.zeros_like(keys).index_add_(0, kinds, counted.long())[kinds] > 1)


def _example(like: Pieces, vocabulary: Vocabulary, *_: object) -> tuple[Pieces, Vocabulary, int, int]:
    sentences = ["The kite flew and flew.", "So the kite flew.", "A kite!", ""]
    text = Pieces(*map(torch.from_numpy, pieces(sentences))).to(like.values.device)
    return text, vocabulary, 2, 2


WORD_COUNTS = Computation("the count of repeated words", _word_counts, _example)
WORD_COUNTS.register("numba", "sentorder_torch.networks.word_counts:word_counts_numba")


class WordCounter(Component, name="word-counter"):
    """Counts words for a network that reads text in some other way. The vocabulary's vectors are not used."""

    def __init__(self, vocabulary: Vocabulary) -> None:
        super().__init__()
        self.vocabulary = vocabulary.requires_grad_(False)

    def view(self) -> View:
        return pieces_view()

    def forward(self, batch: Batch) -> Tensor:
        """Return `[B, n, COUNTS]`."""
        return WORD_COUNTS.run("auto", batch.device, batch.text.pieces_of(self), self.vocabulary, *batch.document.shape)


def word_counts_numba(text: Pieces, vocabulary: Vocabulary, size: int, width: int) -> Tensor:
    """Compute `WORD_COUNTS` on a CPU."""
    lengths = text.counts.contiguous().numpy().reshape(size, width)
    foreign = np.zeros(0, np.bool_) if vocabulary.foreign is None else vocabulary.foreign.numpy()
    known = vocabulary.keys.numpy(), vocabulary.directory(), vocabulary.common.numpy(), foreign
    return torch.from_numpy(_count(text.values.contiguous().numpy(), lengths, *known))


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
def _count(values: Any, lengths: Any, known: Any, directory: Any, common: Any, foreign: Any) -> Any:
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
                stem = values[piece, STEM]
                if not stem:
                    continue
                word, previous = values[piece, WORD], values[piece - 1, WORD] if piece > at else 1
                row = find(known, directory, word)
                totals[sentence, PAIRED] += find(known, directory, (previous * MIXER + word) * MIXER) < len(known)
                totals[sentence, WORDS] += 1
                totals[sentence, KNOWN] += row < len(known)
                totals[sentence, FOREIGN] += row < len(foreign) and foreign[row]
                if not common[row]:
                    totals[sentence, CONTENT] += 1
                    _tally(keys, owners, bits, stem, sentence, CONTENT_IN_TEXT, totals)
                    _tally(keys, owners, bits, stem * MIXER + sentence * COUNTS, sentence, CONTENT_IN_SENTENCE, totals)
                if last_but_one:
                    totals[sentence, RUNS] += 1
                    run = (last_but_one * MIXER + last) * MIXER + stem
                    _tally(keys, owners, bits, run, sentence, RUNS_IN_TEXT, totals)
                last_but_one, last = last, stem
            at += length
    return found
