"""The network of `accurate`: a lexical network, and a pretrained encoder for the pairs that it is least sure of."""

from collections.abc import Callable, Sequence
from itertools import islice
from pathlib import Path

import torch
from torch import Tensor
from torch.nn.functional import logsigmoid, pad

from ..data.batch import Batch
from ..data.sentences import MIXER, Pieces
from ..ops.padding import completed, live_mask
from ..text.views import View
from .albert import Albert, PackedPairs
from .base import Network, Tables
from .coherence import CoherenceFeatures, FeaturesOfOrders, SentenceLogProbs
from .coherence_head import CoherenceHead
from .lexical import Lexical
from .pair_heads import Blend, PairHeads, PairIndices, PairLogits, SenseLogits
from .subwords import content_hashes, subwords_view
from .word_counts import is_foreign

MAX_TOKENS = 256
"""Of one sentence, so that two fit the encoder's positions. Only the lexical network reads the rest."""
_PAIRS_AT_ONCE = 1 << 13
_MAY_REPEAT = -0.05  # the lexical network's log-probability that a sentence differs from all before it


class EncoderCache:
    """The embeddings of up to `capacity` pairs, on the CPU, by 64-bit keys. Training reads each pair many times."""

    def __init__(self, capacity: int = 1 << 17) -> None:
        self.capacity = capacity
        self.rows: dict[int, Tensor] = {}

    def load(self, path: Path) -> None:
        """Add what `save` wrote, if the file exists."""
        if path.exists():
            keys, rows = torch.load(path)
            self.rows.update(zip(keys.tolist(), rows, strict=True))

    def save(self, path: Path) -> None:
        if self.rows:
            torch.save((torch.tensor(list(self.rows)), torch.stack(list(self.rows.values()))), path)

    def rows_for(self, keys: Tensor, compute: Callable[[Tensor], Tensor]) -> Tensor:
        """Return a row for each of the `[P]` keys. `compute` gives the rows at the indices that it is passed."""
        listed = keys.tolist()
        missing = [index for index, key in enumerate(listed) if key not in self.rows]
        computed = compute(keys.new_tensor(missing))
        if not listed:
            return computed
        fresh = {listed[index]: row for index, row in zip(missing, computed.cpu(), strict=True)}
        rows = torch.stack([fresh[key] if key in fresh else self.rows[key] for key in listed])
        self.rows.update(islice(fresh.items(), max(0, self.capacity - len(self.rows))))
        return rows.to(keys.device)


class PairReader(Network, name="pair-reader"):
    """Corrects the tables of a `lexical` network by a frozen `encoder`'s reading of its least certain pairs.

    The encoder knows only English, and leaves other texts to the lexical network.

    Args:
        tokenizer: the encoder's, as JSON.
        hidden: the width of the heads on the encoder.
        coherence_head: scores coherence from the log-probabilities of both.
        certain: the encoder does not read a pair to whose order the lexical network gives higher log-odds.
        most_pairs: a, b and c, where it reads at most a n - b pairs of n sentences, or c if that is more.

    Attributes:
        coherence_heads: a copy of the `heads` that training on order leaves alone, with `SenseLogits` too.
        encoder_cache: while one is set, no pair is encoded twice.
    """

    is_heavy = True

    def __init__(
        self,
        lexical: Lexical,
        encoder: Albert,
        tokenizer: str,
        hidden: int,
        coherence_head: CoherenceHead | None = None,
        certain: float | None = None,
        most_pairs: Sequence[int] = (3, 8, 6),
    ) -> None:
        super().__init__()
        self._view = subwords_view(tokenizer, rejoins=True, longest=MAX_TOKENS)
        self.lexical = lexical
        self.encoder = encoder
        self.tokenizer = tokenizer
        self.hidden = hidden
        self.coherence_head = coherence_head
        self.certain = certain
        self.most_pairs = list(most_pairs)
        self.heads = PairHeads(encoder.width, hidden)
        self.coherence_heads: PairHeads | None = None
        if coherence_head is not None:
            self.coherence_heads = PairHeads(encoder.width, hidden, with_sense=True).requires_grad_(False)
        self.blend = Blend()
        self.encoder_cache: EncoderCache | None = None

    def view(self) -> View:
        return self._view

    def drop_coherence(self) -> None:
        self.coherence_head = self.coherence_heads = None
        self.lexical.drop_coherence()

    def reduced_precision(self, device: torch.device) -> str | None:
        return self.encoder.reduced_precision(device)

    def forward(self, batch: Batch) -> Tables:
        blended: Tables = self.blend(*self.blend_arguments(batch))
        return blended

    def blend_arguments(self, batch: Batch) -> tuple[Tables, PairIndices, PairLogits]:
        """Return the lexical network's tables, the pairs that it is least sure of, and the encoder's logits."""
        text = batch.text.pieces_of(self)
        tables = self.lexical(batch)
        may_be_read = batch.mask & ~is_foreign(self.lexical.word_counts(batch))[:, None]
        hashes = None if batch.is_draft else content_hashes(text).view(batch.document.shape)
        pairs = _least_certain_pairs(tables, hashes, may_be_read, self.certain, self.most_pairs)
        firsts, seconds = (pairs.extract * batch.width + each for each in (pairs.first, pairs.second))
        if not batch.is_draft or self.coherence_heads is None:
            return tables, pairs, PairLogits(*self._logits([self.heads], text, firsts, seconds).unbind(1))
        both = self._logits([self.heads, self.coherence_heads], text, firsts, seconds)
        logits, of_coherence = both.tensor_split([len(PairLogits._fields)], 1)
        with_next = of_coherence.new_full((batch.mask.numel(), of_coherence.shape[1]), torch.nan)
        neighbours = (seconds == firsts + 1).nonzero()[:, 0]
        with_next[firsts[neighbours]] = of_coherence[neighbours]
        return tables._replace(with_next=with_next), pairs, PairLogits(*logits.unbind(1))

    def coherence_features(self, batch: Batch, tables: Tables | None = None) -> FeaturesOfOrders:
        """Add the encoder's reading of each sentence with the next, or of a text's only sentence by itself.

        It also reads a sentence with a distant one that it may repeat. In another language, the lexical network's
        values stand in for the encoder's.
        """
        text = batch.text.pieces_of(self)
        lexical_features_of = self.lexical.coherence_features(batch)

        def features_of(order: Tensor, extract: Tensor) -> CoherenceFeatures:
            features = lexical_features_of(order, extract)
            lengths, (lexical,) = features.lengths, features.log_probs
            is_english = ~is_foreign(features.word_counts)[:, None]
            places = torch.arange(batch.width, device=order.device)
            rows = completed(order, lengths) + batch.width * extract[:, None]
            following = pad(rows[:, 1:], (0, 1)).where(lengths[:, None] > 1, -1)
            has_next = live_mask((lengths - 1).clamp(min=1).minimum(lengths), batch.width)
            is_suspect = (
                (lexical.differs < _MAY_REPEAT) & (features.most_alike < places - 1) & (places < lengths[:, None])
            )
            is_read = torch.stack([has_next, is_suspect]) & is_english
            firsts, seconds = torch.stack([rows, rows.gather(1, features.most_alike)]), torch.stack([following, rows])
            pairs, repeats = torch.stack([firsts[is_read], seconds[is_read]]).unique(dim=1, return_inverse=True)
            logits = self._coherence_logits(text, pairs[0], pairs[1], None if tables is None else tables.with_next)
            by_place = logits.new_zeros(*is_read.shape, logits.shape[1]).index_put_((is_read,), logits[repeats])
            own, repeats_distant = _log_probs_by_place(by_place, is_read)
            most_alike = features.most_alike.where(repeats_distant | ~is_english, (places - 1).clamp(min=0))
            own = SentenceLogProbs(*torch.stack(own).where(is_english, torch.stack(lexical)))
            nothing = torch.zeros_like(own.fits)  # it takes all pairs to tell these
            own = own._replace(continues=nothing, fits=nothing)
            return features._replace(log_probs=[lexical, own], most_alike=most_alike)

        return features_of

    def _coherence_logits(self, text: Pieces, firsts: Tensor, seconds: Tensor, with_next: Tensor | None) -> Tensor:
        """Read those of the pairs that `Tables.with_next` does not hold already."""
        assert self.coherence_heads is not None
        if with_next is None:
            return self._logits([self.coherence_heads], text, firsts, seconds)
        logits = with_next[firsts]
        unread = ((seconds != firsts + 1) | logits[:, 0].isnan()).nonzero()[:, 0]
        return logits.index_copy_(
            0, unread, self._logits([self.coherence_heads], text, firsts[unread], seconds[unread])
        )

    def _logits(self, heads: Sequence[PairHeads], text: Pieces, firsts: Tensor, seconds: Tensor) -> Tensor:
        """Read the pairs of the sentences at these `[P]` rows. A second row of -1 leaves a sentence by itself."""
        parts = zip(firsts.split(_PAIRS_AT_ONCE), seconds.split(_PAIRS_AT_ONCE), strict=True)
        embeddings = (self._embeddings(text, *rows) for rows in parts)
        return torch.cat([torch.cat([each(part) for each in heads], 1) for part in embeddings])

    def _embeddings(self, text: Pieces, firsts: Tensor, seconds: Tensor) -> Tensor:
        if self.encoder_cache is None:
            embeddings: Tensor = self.encoder(packed_pairs(text, firsts, seconds))
            return embeddings
        hashes = content_hashes(text)
        keys = hashes[firsts] * MIXER + hashes[seconds].where(seconds >= 0, 0)
        return self.encoder_cache.rows_for(
            keys, lambda new: self.encoder(packed_pairs(text, firsts[new], seconds[new]))
        )


def packed_pairs(text: Pieces, firsts: Tensor, seconds: Tensor) -> PackedPairs:
    """Lay the sentences at `[P]` rows end to end in pairs. The second of each loses its opening token."""
    rows = torch.stack([firsts, seconds], 1).flatten()
    both = text.select(rows, rows >= 0)
    sentence, position = both.places()
    first_lengths, second_lengths = both.counts.view(-1, 2).T
    ids = both.values[(position > 0) | (sentence % 2 == 0)]
    return PackedPairs.of(ids, first_lengths + (second_lengths - 1).clamp(min=0), first_lengths)


def _least_certain_pairs(
    tables: Tables, hashes: Tensor | None, mask: Tensor, certain: float | None, most_pairs: Sequence[int]
) -> PairIndices:
    """Choose the pairs for the encoder to read: those whose order the tables are least sure of.

    Which of two comes first is settled by their `[B, n]` hashes, so that the input order plays no part. A draft has
    none. Its pairs are read as they stand: all neighbours, and then those that the tables are surest are reversed.
    """
    precedence = (tables.before - tables.before.mT).detach()
    if hashes is None:
        places = torch.arange(mask.shape[1], device=mask.device)
        distance = places - places[:, None]
        is_forwards, certainty = distance > 0, precedence.masked_fill(distance == 1, -torch.inf)
    else:
        is_forwards, certainty = hashes[:, :, None] < hashes[:, None], precedence.abs()
    is_candidate = is_forwards & mask[:, :, None] & mask[:, None]
    if certain is not None:
        is_candidate = is_candidate & (certainty < certain)
    if tables.unfamiliar is not None:
        is_candidate = is_candidate & ~tables.unfamiliar[:, None, None]
    ranks = certainty.where(is_candidate, torch.inf).flatten(1).argsort(dim=1, stable=True).argsort(1)
    for_each, spared, always = most_pairs
    allowed = (for_each * mask.sum(1) - spared).clamp(min=always)
    return PairIndices(*(is_candidate & (ranks < allowed[:, None]).view_as(is_candidate)).nonzero(as_tuple=True))


def _log_probs_by_place(outputs: Tensor, is_read: Tensor) -> tuple[SentenceLogProbs, Tensor]:
    """Take `[2, P, n, logits]`: of each place's sentence with the next, and with a distant one that it may repeat.

    They are 0 where a pair is not `is_read`, `[2, P, n]`. Also return `[P, n]` bool: the sentence is more like that
    distant one than like the previous one.
    """
    split = len(PairLogits._fields)
    logits, sense = PairLogits(*outputs[0, ..., :split].unbind(2)), SenseLogits(*outputs[0, ..., split:].unbind(2))
    has_next, is_suspect = is_read
    differs_from_distant = SenseLogits(*outputs[1, ..., split:].unbind(2)).differs.where(is_suspect, torch.inf)

    def of_previous(values: Tensor) -> Tensor:
        return pad(values[:, :-1], (1, 0))

    def of_both(as_first: Tensor, as_second: Tensor) -> Tensor:
        times_read: Tensor = has_next.long() + of_previous(has_next)
        return (as_first + of_previous(as_second)) / times_read.clamp(min=1)

    by_place = SentenceLogProbs(
        in_order=of_previous(logits.before),
        joins=of_previous(logits.joins),
        belongs=of_previous(logits.together),
        continues=torch.zeros_like(logits.together),
        differs=of_previous(sense.differs).minimum(differs_from_distant),
        agrees=of_previous(sense.agrees),
        at_home=of_both(logits.together, logits.together),
        fits=torch.zeros_like(logits.together),
        stands_alone=of_both(logits.first_stands_alone, logits.second_stands_alone),
        fluent=of_both(logits.first_fluent, logits.second_fluent),
        apt=of_both(logits.first_apt, logits.second_apt),
        natural=of_both(sense.first_natural, sense.second_natural),
    )
    return SentenceLogProbs(*logsigmoid(torch.stack(by_place))), differs_from_distant < of_previous(sense.differs)
