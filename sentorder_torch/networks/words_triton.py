"""What the lexical network knows of each piece, found on a GPU: its rows in the vocabulary, and its mentions.

Every size follows from the number of pieces, so the host never waits to learn one.
"""

from typing import NamedTuple

import torch
import triton
import triton.language as tl
from torch import Tensor

from ..data import sentences
from ..data.sentences import Pieces
from ..runtime.devices import launch
from ..text import tokeniser as columns
from . import lexical_parts as parts

WORD = tl.constexpr(columns.WORD)
ENDING = tl.constexpr(columns.ENDING)
STEM = tl.constexpr(columns.STEM)
SHAPE = tl.constexpr(columns.SHAPE)
YEAR = tl.constexpr(columns.YEAR)
PIECE = tl.constexpr(5)
"""The columns of a piece."""
NUMBER = tl.constexpr(columns.NUMBER)
PUNCTUATION = tl.constexpr(columns.PUNCTUATION)
MIXER = tl.constexpr(sentences.MIXER)
MOST_SENTENCES = tl.constexpr(parts.MOST_SENTENCES)

ROW, BIGRAM_ROW, SENTENCE, POSITION, FROM_END, SPREAD, MENTION, FIRST_MENTION, FACTS = map(tl.constexpr, range(9))
"""The columns of `Words.facts`, and their number. `SPREAD` is 0 unless the piece is a content word. `MENTION` is -1
unless it is its sentence's first with a shared stem, whose mentions are then `SPREAD` in a row from `FIRST_MENTION`."""

_PIECES_A_STEP = 32
_PIECES_A_PROGRAM = 256


class Words(NamedTuple):
    """The T pieces of B extracts, which have S sentences in all."""

    facts: Tensor
    """`[T, FACTS]` int32."""
    mentions: Tensor
    """`[T]`: the piece of each of the M mentions. Unshared stems have one too."""
    mentions_so_far: Tensor
    """`[T]`: it ends with M."""
    ends: Tensor
    """`[S]`: where each sentence's pieces end."""
    years: Tensor
    """`[S]`: the latest year that each sentence names, or 0."""
    known: Tensor
    """`[B, 3]`: the counts that `is_unfamiliar` takes."""


def find_words(text: Pieces, keys: Tensor, common: Tensor, size: int, width: int) -> Words:
    """Look up the pieces of `size` extracts of `width` sentences, among a vocabulary's `keys`."""
    device = keys.device
    total = len(text.values)
    facts = text.values.new_empty(total, FACTS.value, dtype=torch.int32)
    stems = text.values.new_empty(total)
    ends = text.counts.cumsum(0)
    years = torch.empty_like(ends)
    known = ends.new_zeros(size, 3)
    inputs = (text.values, text.counts, ends, keys, common.view(torch.int8), len(keys), width, 63 - size.bit_length())
    launch(look_up_kernel, size * width, device, *inputs, facts, stems, years, known, _PIECES_A_STEP, num_warps=1)

    stems, by_stem = stems.sort(stable=True)
    opens = torch.empty_like(stems)
    programs = triton.cdiv(total, _PIECES_A_PROGRAM)
    launch(open_kernel, programs, device, stems, by_stem, total, facts, opens, _PIECES_A_PROGRAM)
    so_far = opens.cumsum(0)
    listed = torch.empty_like(stems)
    launch(spread_kernel, programs, device, stems, by_stem, total, facts, opens, so_far, listed, _PIECES_A_PROGRAM)
    return Words(facts, listed, so_far, ends, years, known)


@triton.jit
def _count_below(ascending: tl.tensor, count: tl.tensor, wanted: tl.tensor) -> tl.tensor:
    """Search by halves, as `torch.searchsorted` does. `count` is 1 or more."""
    low = tl.zeros(wanted.shape, tl.int32)
    left = count
    while left > 1:
        half = left // 2
        low += tl.where(tl.load(ascending + low + half) < wanted, half, 0)
        left -= half
    return low + (tl.load(ascending + low) < wanted).to(tl.int32)


@triton.jit
def _row(keys: tl.tensor, unknown: tl.tensor, wanted: tl.tensor) -> tl.tensor:
    row = tl.minimum(_count_below(keys, unknown, wanted), unknown - 1)
    return tl.where(tl.load(keys + row) == wanted, row, unknown)


@triton.jit
def _is_word(shape: tl.tensor) -> tl.tensor:
    return (shape != PUNCTUATION) & (shape != NUMBER)


@triton.jit(do_not_specialize=["unknown", "width", "hash_bits"])
def look_up_kernel(
    text: tl.tensor,
    counts: tl.tensor,
    ends: tl.tensor,
    keys: tl.tensor,
    common: tl.tensor,
    unknown: tl.tensor,
    width: tl.tensor,
    hash_bits: tl.tensor,
    facts: tl.tensor,
    stems: tl.tensor,
    years: tl.tensor,
    known: tl.tensor,
    STEP: tl.constexpr,
) -> None:
    """For one sentence. Its `stems` are keyed by extract, and -1 for all but content words."""
    sentence = tl.program_id(0)
    extract = (sentence // width).to(tl.int64)
    count = tl.load(counts + sentence).to(tl.int32)
    first = tl.load(ends + sentence) - count
    year = tl.zeros((STEP,), tl.int64)
    begin = 0
    while begin < count:
        position = begin + tl.arange(0, STEP)
        live = position < count
        follows = live & (position > 0)
        piece = text + (first + position) * PIECE
        word = tl.load(piece + WORD, live, 0)
        row = _row(keys, unknown, word)
        bigram_row = _row(keys, unknown, (tl.load(piece - PIECE + WORD, follows, 1) * MIXER + word) * MIXER)
        ending_row = _row(keys, unknown, tl.load(piece + ENDING, live, 0))
        own = facts + (first + position) * FACTS
        tl.store(own + ROW, tl.where(row == unknown, ending_row, row), live)
        tl.store(own + BIGRAM_ROW, bigram_row, live)
        tl.store(own + SENTENCE, sentence, live)
        tl.store(own + POSITION, position, live)
        tl.store(own + FROM_END, count - 1 - position, live)

        stem = tl.load(piece + STEM, live, 0)
        keyed = (stem & ((tl.full((), 1, tl.int64) << hash_bits) - 1)) | (extract << hash_bits)
        tl.store(stems + first + position, tl.where((stem != 0) & (tl.load(common + row) == 0), keyed, -1), live)
        year = tl.maximum(year, tl.load(piece + YEAR, live, 0))

        is_word = _is_word(tl.load(piece + SHAPE, live, PUNCTUATION))
        is_paired = is_word & _is_word(tl.load(piece - PIECE + SHAPE, follows, PUNCTUATION)) & (bigram_row != unknown)
        tl.atomic_add(known + 3 * extract, tl.sum(is_word.to(tl.int64)), sem="relaxed")
        tl.atomic_add(known + 3 * extract + 1, tl.sum((is_word & (row != unknown)).to(tl.int64)), sem="relaxed")
        tl.atomic_add(known + 3 * extract + 2, tl.sum(is_paired.to(tl.int64)), sem="relaxed")
        begin += STEP
    tl.store(years + sentence, tl.max(year))


@triton.jit(do_not_specialize=["total"])
def open_kernel(
    stems: tl.tensor, by_stem: tl.tensor, total: tl.tensor, facts: tl.tensor, opens: tl.tensor, BLOCK: tl.constexpr
) -> None:
    """Among the sorted `stems`, mark each sentence's first piece with each of them."""
    at = tl.program_id(0) * BLOCK + tl.arange(0, BLOCK)
    live = at < total
    follows = live & (at > 0)
    stem = tl.load(stems + at, live, -1)
    sentence = tl.load(facts + tl.load(by_stem + at, live, 0) * FACTS + SENTENCE)
    last_sentence = tl.load(facts + tl.load(by_stem + at - 1, follows, 0) * FACTS + SENTENCE)
    is_new = (stem != tl.load(stems + at - 1, follows, -1)) | (sentence != last_sentence)
    tl.store(opens + at, ((stem >= 0) & is_new).to(tl.int64), live)


@triton.jit(do_not_specialize=["total"])
def spread_kernel(
    stems: tl.tensor,
    by_stem: tl.tensor,
    total: tl.tensor,
    facts: tl.tensor,
    opens: tl.tensor,
    so_far: tl.tensor,
    listed: tl.tensor,
    BLOCK: tl.constexpr,
) -> None:
    """Complete the `facts`, and list the mentions."""
    at = tl.program_id(0) * BLOCK + tl.arange(0, BLOCK)
    live = at < total
    stem = tl.load(stems + at, live, -1)
    is_content = stem >= 0
    first = tl.load(so_far + _count_below(stems, total, stem), is_content, 1) - 1
    spread = tl.load(so_far + _count_below(stems, total, stem + 1) - 1, is_content, 0) - first
    piece = tl.load(by_stem + at, live, 0)
    mention = tl.load(so_far + at, live, 0) - 1
    is_mention = tl.load(opens + at, live, 0) != 0
    is_shared = is_mention & (spread > 1) & (spread <= MOST_SENTENCES)
    tl.store(listed + mention, piece, is_mention)
    tl.store(facts + piece * FACTS + SPREAD, spread, live)
    tl.store(facts + piece * FACTS + MENTION, tl.where(is_shared, mention, -1), live)
    tl.store(facts + piece * FACTS + FIRST_MENTION, first, live)
