"""A small network over words, fast enough for a CPU."""

from functools import partial
from typing import NamedTuple

import torch
from torch import Tensor, nn
from torch.nn.functional import normalize

from ...batches.batch import Batch, Pieces
from ...batches.buckets import Cost
from ...ops.padding import is_mask
from ...text import pieces as columns
from ...text.japanese import Analyser, check_analyser
from ...text.views import View
from ..base import Network, Tables
from ..pairs import PairNetwork
from .mentions import Mentions, find_mentions
from .vocabulary import Vocabulary, bigrams

POSITIONS, SPREADS, PLACES_FROM_END = 8, 4, 3
MATCHES, TOPICS, LIKENESSES = 16, 32, 16
_WORDS_TO_JUDGE_BY = 12


class _Words(NamedTuple):
    """`[T]` each."""

    sentence: Tensor
    position: Tensor
    from_end: Tensor
    row: Tensor
    bigram_row: Tensor
    is_content: Tensor


class Lexical(Network, name="lexical"):
    """Pools each sentence's words, bigrams and opening, and compares how two sentences mention what they share.

    Args:
        vocabulary: its width is that of the word vectors.
        analyser: splits a language without spaces into words.
    """

    def __init__(
        self, vocabulary: Vocabulary, analyser: Analyser | None = None, width: int = 96, pair_width: int = 48
    ) -> None:
        super().__init__()
        check_analyser(analyser)
        self.vocabulary, self.analyser, self.width, self.pair_width = vocabulary, analyser, width, pair_width
        self.dropout, self.word_dropout, self.bigram_dropout = nn.Dropout(0.1), 0.1, 0.3
        size = vocabulary.dimensions
        kinds = (columns.SHAPES, POSITIONS, SPREADS, PLACES_FROM_END)
        self.traits = nn.ParameterList(0.05 * torch.randn(count, size) for count in kinds)
        self.sentence = nn.Sequential(nn.Linear(4 * size + 2, width), nn.LayerNorm(width))
        self.mention, self.match = nn.Linear(3 * size, 2 * MATCHES), nn.Linear(4, MATCHES)
        self.topic, self.likeness = nn.Linear(size, TOPICS), nn.Linear(TOPICS, LIKENESSES, bias=False)
        self.pairs = PairNetwork(width, MATCHES + LIKENESSES + 2, pair_width, 0.1)

    def regularise(self, dropout: float, word_dropout: float, bigram_dropout: float = 0.3) -> None:
        """Set the shares of hidden units, of words and of the remaining bigrams that training hides."""
        self.word_dropout, self.bigram_dropout = word_dropout, bigram_dropout
        for each in self.modules():
            if isinstance(each, nn.Dropout):
                each.p = dropout

    def view(self) -> View:
        return View(f"pieces/{self.analyser}", partial(columns.pieces, analyser=self.analyser))

    def forward(self, batch: Batch) -> Tables:
        shape, text = batch.document.shape, batch.text.pieces_of(self)
        if self._can_fuse(batch):
            from . import network_numba

            *logits, counts = network_numba.forward(self, text, batch.lengths, shape[1])
            return Tables(*logits, unfamiliar=_unfamiliar(counts))  # type: ignore[misc]
        words = self._look_up(text)
        mentions = find_mentions(text.values[:, columns.STEM], words.is_content, words.sentence, *shape)
        plain, vectors = self._embed(text, words, mentions)
        log_length = (text.counts.to(vectors.dtype).log1p() - 3).view(shape)
        features = [
            self._matches(text, words, mentions, vectors, shape),
            self._likenesses(_sums(plain * words.is_content[:, None], text.counts).unflatten(0, shape)),
            _later_year(text, words, shape).to(vectors.dtype)[..., None],
            (log_length[:, :, None] - log_length[:, None])[..., None],
        ]
        log_count = (batch.mask.sum(1).clamp(1, 32).to(vectors.dtype).log() - 2)[:, None].expand(shape)
        pooled = [self._pool(vectors, text.counts).unflatten(0, shape), log_length[..., None], log_count[..., None]]
        tables: Tables = self.pairs(self.sentence(torch.cat(pooled, -1)), torch.cat(features, -1), batch.mask)
        return tables if self.training else tables._replace(unfamiliar=_unfamiliar(self._known(text, words, shape)))

    def _cost(self) -> Cost:
        return Cost() if self._suits_kernel else super()._cost()

    @property
    def _suits_kernel(self) -> bool:
        table, sizes = self.vocabulary.table, (self.vocabulary.dimensions, self.width, self.pair_width)
        is_plain = table.is_cpu and table.dtype == torch.float32 and self.vocabulary.prior is None
        return is_plain and not any(size % 16 for size in sizes)

    def _can_fuse(self, batch: Batch) -> bool:
        """The kernel serves plain inference on a CPU."""
        if self.training or torch.is_grad_enabled() or torch.compiler.is_compiling():
            return False
        is_plain = batch.lengths.is_cpu and not is_mask(batch.lengths) and not torch.is_autocast_enabled("cpu")
        return is_plain and self._suits_kernel

    def trait_sums(self) -> Tensor:
        """`[K, d]`: every combination of traits is summed once, so that a piece needs one look-up and not four."""
        combined = self.traits[0].new_zeros(1, self.vocabulary.dimensions)
        for table in self.traits:
            combined = (combined[:, None] + table).flatten(0, 1)
        return combined  # type: ignore[no-any-return]

    def _look_up(self, text: Pieces) -> _Words:
        sentence, position = text.places()
        hashes, vocabulary = text.values[:, columns.WORD], self.vocabulary
        row = vocabulary.rows(hashes)
        is_content = (text.values[:, columns.STEM] != 0) & ~vocabulary.common[row]
        from_end = text.counts[sentence] - 1 - position
        return _Words(sentence, position, from_end, row, vocabulary.rows(bigrams(hashes, position)), is_content)

    def _embed(self, text: Pieces, words: _Words, mentions: Mentions) -> tuple[Tensor, Tensor]:
        """`[T, d]` each: the words alone, and in their context."""
        row, bigram_row, unknown = words.row, words.bigram_row, self.vocabulary.unknown
        if self.training:
            kept, bigram_kept = torch.rand(2, len(row), device=row.device)
            kept = kept >= self.word_dropout
            row = row.where(kept, unknown)
            bigram_row = bigram_row.where(kept & kept.roll(1) & (bigram_kept >= self.bigram_dropout), unknown)
        rare = (row == unknown).nonzero()[:, 0]
        row = row.index_copy(0, rare, self.vocabulary.rows(text.values[rare, columns.ENDING]))
        plain, paired = self.vocabulary(torch.cat([row, bigram_row])).unflatten(0, (2, len(row)))

        traits = (text.values[:, columns.SHAPE], words.position, mentions.all_spreads, words.from_end)
        index = torch.zeros_like(row)
        for table, trait in zip(self.traits, traits, strict=True):
            index = index * len(table) + trait.clamp(max=len(table) - 1)
        return plain, self.trait_sums().index_select(0, index).add_(plain).add_(paired)

    def _pool(self, vectors: Tensor, counts: Tensor) -> Tensor:
        """`[S, 4 d]`: two kinds of sum, and the first two pieces."""
        scale, starts = counts.clamp(min=1).to(vectors.dtype).rsqrt()[:, None], counts.cumsum(0) - counts
        parts = [_sums(vectors.relu(), counts) * scale / 3, _sums(vectors, counts) * scale]
        parts += [_rows_where(vectors, starts + place, counts > place) for place in (0, 1)]
        pooled: Tensor = self.dropout(torch.cat(parts, 1))
        return pooled

    def _matches(self, text: Pieces, words: _Words, found: Mentions, vectors: Tensor, shape: torch.Size) -> Tensor:
        """`[B, n, n, c]`: summed over shared stems, what their two contexts suggest ("a X" then "the X")."""
        at, earlier, later = found.pieces, found.earlier, found.later
        window = torch.stack([at - 1, at, at + 1], 1).flatten()
        inside = torch.stack([words.position[at] > 0, at >= 0, words.from_end[at] > 0], 1).flatten()
        contexts = self.mention(_rows_where(vectors, window, inside).unflatten(0, (len(at), 3)).flatten(1)).tanh()
        (given, giving), (taken, taking) = (contexts.index_select(0, each).chunk(2, 1) for each in (earlier, later))

        spelling, kind = text.values[at, columns.WORD], text.values[at, columns.SHAPE]
        is_name = ((kind == columns.CAPITALISED) | (kind == columns.UPPER)) & (words.position[at] > 0)
        weight = (found.spread[earlier] - 1).to(vectors.dtype).rsqrt()
        same, named = spelling[earlier] == spelling[later], is_name[earlier] | is_name[later]
        facts = torch.stack([weight, found.spread[earlier] == 2, same * weight, named * weight], 1)
        values = (given + taking + giving * taken + self.match(facts) / 2) * weight[:, None]

        size, width = shape
        sentence = words.sentence[at]
        cell = sentence[earlier] * width + sentence[later] % width
        total = values.new_zeros(size * width * width, MATCHES).index_add_(0, cell, values)
        damped: Tensor = total * (1 + total.square()).rsqrt().sqrt()
        return damped.view(size, width, width, MATCHES)

    def _likenesses(self, contents: Tensor) -> Tensor:
        """`[B, n, d]` -> `[B, n, n, k]`: weighted cosines, which also see related words."""
        topics = normalize(self.topic(contents), dim=-1)
        likenesses: Tensor = self.likeness(8 * topics[:, :, None] * topics[:, None])
        return likenesses

    def _known(self, text: Pieces, words: _Words, shape: torch.Size) -> Tensor:
        """`[B, 3]`: how many words, known words and known pairs of words each text has."""
        kind = text.values[:, columns.SHAPE]
        is_word, unknown = (kind != columns.PUNCTUATION) & (kind != columns.NUMBER), self.vocabulary.unknown
        paired = is_word & is_word.roll(1) & (words.position > 0) & (words.bigram_row != unknown)
        counted = torch.stack([is_word, is_word & (words.row != unknown), paired], 1).long()
        return counted.new_zeros(shape[0], 3).index_add_(0, words.sentence // shape[1], counted)


def _unfamiliar(counts: Tensor) -> Tensor:
    """`[B, 3]` -> `[B]`: another language shares names and some words with ours, but next to no pairs of words."""
    total, known, pairs = counts.T
    is_doubtful = (total >= _WORDS_TO_JUDGE_BY) & (known < 0.7 * total) & (pairs < 0.08 * total)
    unfamiliar: Tensor = is_doubtful | ((total >= _WORDS_TO_JUDGE_BY // 3) & (known < 0.2 * total))
    return unfamiliar


def _sums(vectors: Tensor, counts: Tensor) -> Tensor:
    """`[T, d]`, `[S]` -> `[S, d]`"""
    if vectors.requires_grad:
        rows = torch.repeat_interleave(counts, output_size=len(vectors))
        return vectors.new_zeros(len(counts), vectors.shape[1]).index_add_(0, rows, vectors)
    # Faster, and unlike index_add it adds in a fixed order on a GPU; but its backward is slow.
    every = torch.arange(len(vectors), device=vectors.device)
    return nn.functional.embedding_bag(every, vectors, counts.cumsum(0) - counts, mode="sum")


def _rows_where(vectors: Tensor, index: Tensor, exists: Tensor) -> Tensor:
    if not len(vectors):
        return vectors.new_zeros(len(index), vectors.shape[1])
    return vectors.index_select(0, index.where(exists, 0)) * exists[:, None]


def _later_year(text: Pieces, words: _Words, shape: torch.Size) -> Tensor:
    """`[B, n, n]`: the sign of u's latest year less v's, where both name one."""
    years = torch.zeros_like(text.counts).scatter_reduce_(0, words.sentence, text.values[:, columns.YEAR], "amax")
    years = years.view(shape)
    return (years[:, :, None] - years[:, None]).sign() * (years[:, :, None] * years[:, None] > 0)
