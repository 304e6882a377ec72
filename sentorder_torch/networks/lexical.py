"""A small network over words, fast enough for a CPU."""

from typing import NamedTuple

import torch
from torch import Tensor, nn
from torch.nn.functional import normalize

from ..data.batch import Batch
from ..data.sentences import Pieces, bigrams
from ..ops.padding import is_mask
from ..runtime.backends import Computation
from ..runtime.devices import Cost
from ..text import tokeniser as columns
from ..text.japanese import Analyser, check_analyser
from ..text.views import View, pieces_view
from . import lexical_parts as parts
from .base import Network, PairNetwork, Tables, features_of_orders
from .coherence import FeaturesOfOrders
from .coherence_head import CoherenceHead
from .lexical_parts import MATCHES, Mentions, PackedWeights, find_mentions, is_unfamiliar, packed, panels
from .vocabulary import Vocabulary
from .word_counts import WORD_COUNTS


class _Words(NamedTuple):
    """What is known of each of the T pieces of a batch, `[T]` each. Rows are those of the vocabulary."""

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
        has_coherence_logits: its tables include `CoherenceLogits`.
        coherence_head: scores coherence from those.
    """

    def __init__(
        self,
        vocabulary: Vocabulary,
        analyser: Analyser | None = None,
        width: int = 96,
        pair_width: int = 48,
        has_coherence_logits: bool = False,
        coherence_head: CoherenceHead | None = None,
    ) -> None:
        super().__init__()
        check_analyser(analyser)
        self.vocabulary = vocabulary
        self.analyser = analyser
        self.width = width
        self.pair_width = pair_width
        self.has_coherence_logits = has_coherence_logits
        self.coherence_head = coherence_head
        self.dropout = nn.Dropout(0.1)
        self.word_dropout = 0.1
        self.bigram_dropout = 0.3
        size = vocabulary.dimensions
        # A piece's traits are embedded and added to its word's vector, as positions are in a transformer.
        kinds = (columns.SHAPES, parts.POSITIONS, parts.SPREADS, parts.PLACES_FROM_END)
        self.traits = nn.ParameterList(0.05 * torch.randn(count, size) for count in kinds)
        self.sentence = nn.Sequential(nn.Linear(4 * size + 2, width), nn.LayerNorm(width))
        self.mention = nn.Linear(3 * size, 2 * MATCHES)
        self.match = nn.Linear(4, MATCHES)
        self.topic = nn.Linear(size, parts.TOPICS)
        self.likeness = nn.Linear(parts.TOPICS, parts.LIKENESSES, bias=False)
        self.pairs = PairNetwork(width, parts.PAIR_FEATURES, pair_width, 0.1, has_coherence_logits)
        self._is_frozen = False
        self._packed: tuple[Tensor, PackedWeights] | None = None  # the values that were packed, and the result

    def drop_coherence(self) -> None:
        self.has_coherence_logits = False
        self.coherence_head = None
        self.pairs.drop_coherence()

    def regularise(self, dropout: float, word_dropout: float, bigram_dropout: float = 0.3) -> None:
        """Set the shares of hidden units, of words and of the remaining bigrams that training hides."""
        self.word_dropout = word_dropout
        self.bigram_dropout = bigram_dropout
        for each in self.modules():
            if isinstance(each, nn.Dropout):
                each.p = dropout

    def view(self) -> View:
        return pieces_view(self.analyser)

    def forward(self, batch: Batch) -> Tables:
        return LEXICAL_TABLES.run("auto", batch.device, self, batch.text.pieces_of(self), batch.lengths, batch.mask)

    def word_counts(self, batch: Batch) -> Tensor:
        """Return `[B, n, word_counts.COUNTS]`."""
        return WORD_COUNTS.run("auto", batch.device, batch.text.pieces_of(self), self.vocabulary, *batch.document.shape)

    def coherence_features(self, batch: Batch, tables: Tables | None = None) -> FeaturesOfOrders:
        return features_of_orders(tables or self(batch), self.word_counts(batch), batch)

    def freeze(self) -> None:
        self.vocabulary.freeze()
        if not self._is_frozen:
            self._is_frozen, self._packed = True, None

    @torch.no_grad()
    def packed_weights(self) -> PackedWeights:
        """Lay out the weights as the CPU kernel reads them. That is done again only if their values have changed."""
        table, kept = self.vocabulary.table, self._packed
        if kept is None or not self._is_frozen:
            values = torch.cat([each.ravel() for each in self.parameters() if each is not table])
            if kept is None or not kept[0].equal(values):
                kept = self._packed = values, self._pack()
        return kept[1]._replace(words=table.contiguous())

    def _pack(self) -> PackedWeights:
        pairs = self.pairs
        update = packed(pairs.update[0])
        text_rows = slice(self.width, 2 * self.width)
        layers = PackedWeights(
            words=torch.empty(0),  # the table is read where it is
            traits=self._trait_sums(),
            match=packed(self.match),
            sentence_norm=packed(self.sentence[1]),
            update_norm=packed(pairs.norm),
            of_pair=panels(packed(pairs.of_pair)),
            of_sentence=panels(packed(pairs.of_sentence)),
            update_text=panels(torch.cat([update[text_rows], 0 * update[-1:]])),
            update_own=panels(torch.cat([update[: text_rows.start], update[text_rows.stop :]])),
            mention=panels(packed(self.mention)),
            topic=panels(packed(self.topic)),
            likeness=panels(packed(self.likeness)),
            sentence=panels(packed(self.sentence[0])),
            survey_sentences=panels(packed(pairs.survey.sentences)),
            survey_features=panels(packed(pairs.survey.features)),
            update_out=panels(packed(pairs.update[-1])),
            judge_sentences=panels(packed(pairs.judge.sentences)),
            judge_features=panels(packed(pairs.judge.features)),
        )
        return PackedWeights(*(layer.contiguous() for layer in layers))

    @property
    def sizes(self) -> tuple[int, int, int]:
        """The widths of a word's vector, a sentence's and a pair's."""
        return self.vocabulary.dimensions, self.width, self.pair_width

    @property
    def _fits_cpu_kernel(self) -> bool:
        table = self.vocabulary.table
        is_plain = table.is_cpu and table.dtype == torch.float32 and self.vocabulary.prior is None
        return is_plain and table.numel() < 2**32 and all(size % 16 == 0 for size in self.sizes)

    def memory_cost(self) -> Cost:
        return Cost() if self._fits_cpu_kernel else super().memory_cost()

    def _tables(self, text: Pieces, lengths: Tensor, mask: Tensor) -> Tables:
        """Define the network in PyTorch. Kernels read the batch's `lengths`; this reads its `[B, n]` mask."""
        shape = mask.shape
        words = self._look_up(text)
        mentions = find_mentions(text.values[:, columns.STEM], words.is_content, words.sentence, *shape)
        plain, vectors = self._embed(text, words, mentions)
        log_length = (text.counts.to(vectors.dtype).log1p() - 3).view(shape)
        pair_features = [
            self._matches(text, words, mentions, vectors, shape),
            self._likenesses(_sums(plain * words.is_content[:, None], text.counts).unflatten(0, shape)),
            _later_year(text, words, shape).to(vectors.dtype)[..., None],
            (log_length[:, :, None] - log_length[:, None])[..., None],
        ]
        log_count = (mask.sum(1).clamp(1, 32).to(vectors.dtype).log() - 2)[:, None].expand(shape)
        pooled = [self._pool(vectors, text.counts).unflatten(0, shape), log_length[..., None], log_count[..., None]]
        tables: Tables = self.pairs(self.sentence(torch.cat(pooled, -1)), torch.cat(pair_features, -1), mask)
        if self.training:
            return tables
        return tables._replace(unfamiliar=is_unfamiliar(self._known(text, words, shape), self.vocabulary))

    def _trait_sums(self) -> Tensor:
        """Sum every combination of traits once, `[K, d]`, so that a piece needs one look-up and not four."""
        combined: Tensor = self.traits[0].new_zeros(1, self.vocabulary.dimensions)
        for table in self.traits:
            combined = (combined[:, None] + table).flatten(0, 1)
        return combined

    def _look_up(self, text: Pieces) -> _Words:
        sentence, position = text.places()
        hashes = text.values[:, columns.WORD]
        vocabulary = self.vocabulary
        row = vocabulary.rows(hashes)
        is_content = (text.values[:, columns.STEM] != 0) & ~vocabulary.common[row]
        from_end = text.counts[sentence] - 1 - position
        return _Words(sentence, position, from_end, row, vocabulary.rows(bigrams(hashes, position)), is_content)

    def _embed(self, text: Pieces, words: _Words, mentions: Mentions) -> tuple[Tensor, Tensor]:
        """Return the vectors of the words alone, and of the words in their context, `[T, d]` each."""
        row = words.row
        bigram_row = words.bigram_row
        unknown = self.vocabulary.unknown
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
        return plain, self._trait_sums().index_select(0, index).add_(plain).add_(paired)

    def _pool(self, vectors: Tensor, counts: Tensor) -> Tensor:
        """Describe each sentence by two kinds of sum and by its first two pieces, `[S, 4 d]`."""
        scale = counts.clamp(min=1).to(vectors.dtype).rsqrt()[:, None]
        starts = counts.cumsum(0) - counts
        sums = [_sums(vectors.relu(), counts) * scale / 3, _sums(vectors, counts) * scale]
        opening = [_rows_where(vectors, starts + place, counts > place) for place in (0, 1)]
        pooled: Tensor = self.dropout(torch.cat(sums + opening, 1))
        return pooled

    def _matches(self, text: Pieces, words: _Words, mentions: Mentions, vectors: Tensor, shape: torch.Size) -> Tensor:
        """Sum what the two contexts of each shared stem suggest ("a X" then "the X"), `[B, n, n, MATCHES]`."""
        at, earlier, later = mentions.pieces, mentions.earlier, mentions.later
        window = torch.stack([at - 1, at, at + 1], 1).flatten()
        inside = torch.stack([words.position[at] > 0, at >= 0, words.from_end[at] > 0], 1).flatten()
        contexts = self.mention(_rows_where(vectors, window, inside).unflatten(0, (len(at), 3)).flatten(1)).tanh()
        # One half of a context counts by itself, and the other is multiplied by the other mention's.
        earlier_term, earlier_factor = contexts.index_select(0, earlier).chunk(2, 1)
        later_factor, later_term = contexts.index_select(0, later).chunk(2, 1)

        spelling = text.values[at, columns.WORD]
        kind = text.values[at, columns.SHAPE]
        is_name = ((kind == columns.CAPITALISED) | (kind == columns.UPPER)) & (words.position[at] > 0)
        weight = (mentions.spread[earlier] - 1).to(vectors.dtype).rsqrt()
        is_spelt_alike = spelling[earlier] == spelling[later]
        has_name = is_name[earlier] | is_name[later]
        facts = torch.stack(
            [weight, mentions.spread[earlier] == 2, weight.where(is_spelt_alike, 0), weight.where(has_name, 0)], 1
        )
        values = (earlier_term + later_term + earlier_factor * later_factor + self.match(facts) / 2) * weight[:, None]

        size, width = shape
        sentence = words.sentence[at]
        cell = sentence[earlier] * width + sentence[later] % width
        total = values.new_zeros(size * width * width, MATCHES).index_add_(0, cell, values)
        damped: Tensor = total * (1 + total.square()).rsqrt().sqrt()
        return damped.view(size, width, width, MATCHES)

    def _likenesses(self, contents: Tensor) -> Tensor:
        """Compare `[B, n, d]` contents by weighted cosines, which also see related words: `[B, n, n, LIKENESSES]`."""
        topics = normalize(self.topic(contents), dim=-1)
        likenesses: Tensor = self.likeness(8 * topics[:, :, None] * topics[:, None])
        return likenesses

    def _known(self, text: Pieces, words: _Words, shape: torch.Size) -> Tensor:
        """Count each text's words, known words and known bigrams, `[B, 3]`."""
        kind = text.values[:, columns.SHAPE]
        is_word = (kind != columns.PUNCTUATION) & (kind != columns.NUMBER)
        unknown = self.vocabulary.unknown
        paired = is_word & is_word.roll(1) & (words.position > 0) & (words.bigram_row != unknown)
        counted = torch.stack([is_word, is_word & (words.row != unknown), paired], 1).long()
        return counted.new_zeros(shape[0], 3).index_add_(0, words.sentence // shape[1], counted)


def _sums(vectors: Tensor, counts: Tensor) -> Tensor:
    """Sum `[T, d]` vectors by sentence, given the `[S]` counts: `[S, d]`."""
    if vectors.requires_grad:
        rows = torch.repeat_interleave(counts, output_size=len(vectors))
        return vectors.new_zeros(len(counts), vectors.shape[1]).index_add_(0, rows, vectors)
    # Faster, and unlike index_add it adds in a fixed order on a GPU; but its backward is slow.
    every = torch.arange(len(vectors), device=vectors.device)
    return nn.functional.embedding_bag(every, vectors, counts.cumsum(0) - counts, mode="sum")


def _rows_where(vectors: Tensor, index: Tensor, exists: Tensor) -> Tensor:
    """Return the rows of `[T, d]` vectors at `index`, and zeros where not `exists`."""
    if not len(vectors):
        return vectors.new_zeros(len(index), vectors.shape[1])
    return vectors.index_select(0, index.where(exists, 0)) * exists[:, None]


def _later_year(text: Pieces, words: _Words, shape: torch.Size) -> Tensor:
    """Return, as `[B, n, n]`, the sign of u's latest year less v's, where both name one."""
    years = torch.zeros_like(text.counts).scatter_reduce_(0, words.sentence, text.values[:, columns.YEAR], "amax")
    years = years.view(shape)
    both_name_one = (years[:, :, None] > 0) & (years[:, None] > 0)
    return (years[:, :, None] - years[:, None]).sign().where(both_name_one, 0)


def _example(like: Lexical, *_: object) -> tuple[Lexical, Pieces, Tensor, Tensor]:
    sentences = ["In 1999 Ada built a kite.", "The kite flew.", "Ada sold it in 2004."]
    text = Pieces(*map(torch.from_numpy, columns.pieces(sentences)))
    vocabulary = Vocabulary(16)
    vocabulary.extend(text.values[::2, columns.WORD], text.values[:1, columns.WORD])
    network = Lexical(vocabulary, width=16, pair_width=16, has_coherence_logits=True)
    device = like.vocabulary.table.device
    mask = torch.ones(1, len(sentences), dtype=torch.bool, device=device)
    return network.to(device, torch.float32).eval(), text.to(device), mask.sum(1), mask


def _is_plain_inference(network: Lexical, lengths: Tensor) -> bool:
    """Say whether there is no training, gradient, autocast or mask. The kernels handle none of those."""
    if network.training or torch.is_grad_enabled() or torch.is_autocast_enabled(lengths.device.type):
        return False
    return not is_mask(lengths)


def _suits_numba(network: Lexical, text: Pieces, lengths: Tensor, mask: Tensor) -> bool:
    return network._fits_cpu_kernel and _is_plain_inference(network, lengths)


def _suits_triton(network: Lexical, text: Pieces, lengths: Tensor, mask: Tensor) -> bool:
    vocabulary = network.vocabulary
    fits = vocabulary.table.dtype == torch.float32 and vocabulary.prior is None and 16 <= vocabulary.dimensions <= 128
    return fits and len(text.values) > 0 and _is_plain_inference(network, lengths)


# The tolerance leaves room for a caller who lets PyTorch multiply matrices at a lower precision.
LEXICAL_TABLES = Computation("the lexical network", Lexical._tables, _example, tolerance=0.05)
LEXICAL_TABLES.register("numba", "sentorder_torch.networks.lexical_numba:tables", suits=_suits_numba)
LEXICAL_TABLES.register("triton", "sentorder_torch.networks.lexical_triton:tables", suits=_suits_triton)
