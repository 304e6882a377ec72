"""A lexical network that asks a pretrained encoder about the pairs that it is least sure of."""

from collections.abc import Callable

import torch
from torch import Tensor
from torch.nn.functional import logsigmoid, pad

from ...data.batch import Batch
from ...data.extract import Extract
from ...data.sentences import Pieces
from ...errors import InputError
from ...ops.hashes import MIXER, index_in
from ...ops.padding import completed, live_mask
from ...runtime.devices import Cost
from ...text.views import View
from ..base import Network
from ..coherence import CoherenceFeatures, CoherenceHead, FeaturesOfOrders, SentenceLogProbs
from ..lexical.network import Lexical
from ..pairs import Tables
from .albert import Albert
from .albert_parts import Packed
from .answers import Answers, Blend, Heads
from .subwords import content_hashes, subwords_view


class EncoderCache:
    """Holds up to `capacity` rows in the host's memory, by their 64-bit keys. Later ones are computed each time."""

    def __init__(self, capacity: int = 1 << 17) -> None:
        self.capacity = capacity
        self.keys = torch.zeros(0, dtype=torch.int64)
        self.rows: Tensor | None = None

    @classmethod
    def of(cls, keys: Tensor, rows: Tensor) -> "EncoderCache":
        """Make one that holds what another's `held` gave."""
        encoder_cache = cls()
        encoder_cache.rows_for(keys, rows.__getitem__)
        return encoder_cache

    def held(self) -> tuple[Tensor, Tensor]:
        """Return the `[K]` keys and a copy of their rows."""
        assert self.rows is not None
        return self.keys, self.rows[: len(self.keys)].clone()

    def rows_for(self, keys: Tensor, compute: Callable[[Tensor], Tensor]) -> Tensor:
        """Return a row for each of the `[P]` keys. `compute` gives the rows at the indices that it is passed."""
        held = len(self.keys)
        ascending, slots = self.keys.sort()
        found = index_in(ascending, keys.cpu()) if held else torch.zeros(len(keys), dtype=torch.int64)
        is_new = found == held
        fresh = compute(is_new.nonzero()[:, 0].to(keys.device)).cpu()
        if self.rows is None:
            self.rows = fresh.new_empty(self.capacity, *fresh.shape[1:])
        rows = fresh.new_empty(len(keys), *fresh.shape[1:])
        rows[is_new] = fresh
        rows[~is_new] = self.rows[slots[found[~is_new]]]
        kept = fresh[: self.capacity - held]
        self.rows[held : held + len(kept)] = kept
        self.keys = torch.cat([self.keys, keys.cpu()[is_new][: len(kept)]])
        return rows.to(keys.device)


MAX_TOKENS = 1024
"""In one sentence."""
_MOST_TOKENS_A_CHARACTER = 20  # Unicode has ligatures that stand for whole phrases
_PAIRS_A_SENTENCE, _PAIRS_SPARED, _PAIRS_ALWAYS = 3, 8, 6
_PAIRS_AT_ONCE = 1 << 13


class PairReader(Network, name="pair-reader"):
    """Corrects the tables of a `lexical` by what a frozen `encoder` makes of 3 n - 8 pairs, or of all of up to six.

    Args:
        tokenizer: the encoder's, as JSON.
        hidden: the width of the heads on the encoder.
        critic: scores coherence from the remarks of both.

    Attributes:
        recall: while one is set, no pair is encoded twice.
    """

    _is_heavy = True

    def __init__(
        self,
        lexical: Lexical,
        encoder: Albert,
        tokenizer: str,
        hidden: int,
        coherence_head: CoherenceHead | None = None,
    ) -> None:
        super().__init__()
        self._view = subwords_view(tokenizer, rejoins=True)
        self.lexical = lexical
        self.encoder = encoder
        self.tokenizer = tokenizer
        self.hidden = hidden
        self.coherence_head = coherence_head
        self.heads = Heads(encoder.width, hidden)
        self.blend = Blend()
        self.encoder_cache: EncoderCache | None = None

    def view(self) -> View:
        return self._view

    def check(self, extract: Extract) -> None:
        super().check(extract)
        doubtful = [
            text
            for text in extract.sentences
            if len(text) > MAX_TOKENS / (2 if text.isascii() else _MOST_TOKENS_A_CHARACTER)
        ]
        if doubtful and (tokens := self._view.read(doubtful)[1].max()) > MAX_TOKENS:
            raise InputError(f"a sentence has {tokens:,} tokens, and this model takes up to {MAX_TOKENS:,}; split it")

    def drop_coherence(self) -> None:
        self.coherence_head = None
        self.lexical.drop_coherence()

    def forward(self, batch: Batch) -> Tables:
        blended: Tables = self.blend(*self.evidence(batch))
        return blended

    def evidence(self, batch: Batch) -> tuple[Tables, tuple[Tensor, ...], Answers]:
        """Return the arguments of a `Blend`: the scout's tables, the pairs that it doubts, and the answers on them."""
        text = batch.text.pieces_of(self)
        tables = self.lexical(batch)
        asked = _doubtful_pairs(tables, content_hashes(text).view(batch.document.shape), batch.mask)
        extract, first, second = asked
        return tables, asked, self.ask(text, extract * batch.width + first, extract * batch.width + second)

    def coherence_features(self, batch: Batch) -> FeaturesOfOrders:
        """The encoder reads each sentence after the last, and the sentence of a text of one by itself."""
        text = batch.text.pieces_of(self)
        scouts_review = self.lexical.coherence_features(batch)

        def review(order: Tensor, extract: Tensor) -> CoherenceFeatures:
            found = scouts_review(order, extract)
            rows = completed(order, found.lengths) + batch.width * extract[:, None]
            following = pad(rows[:, 1:], (0, 1)).where(found.lengths[:, None] > 1, -1)
            is_read = live_mask((found.lengths - 1).clamp(min=1).minimum(found.lengths), batch.width)
            pairs, repeats = torch.stack([rows[is_read], following[is_read]]).unique(dim=1, return_inverse=True)
            logits = torch.stack(self.ask(text, *pairs))
            by_place = logits.new_zeros(len(logits), *is_read.shape)
            by_place[:, is_read] = logits[:, repeats]
            return found._replace(readers=[*found.readers, _remarks(Answers(*by_place), is_read)])

        return review

    def ask(self, text: Pieces, firsts: Tensor, seconds: Tensor) -> Answers:
        """Read the pairs of the sentences at these `[P]` rows. A second row of -1 leaves a sentence by itself."""
        parts = [
            self.heads(self._summaries(text, *rows))
            for rows in zip(firsts.split(_PAIRS_AT_ONCE), seconds.split(_PAIRS_AT_ONCE), strict=True)
        ]
        return Answers(*map(torch.cat, zip(*parts, strict=True)))

    def _summaries(self, text: Pieces, firsts: Tensor, seconds: Tensor) -> Tensor:
        if self.encoder_cache is None:
            summaries: Tensor = self.encoder(joined(text, firsts, seconds))
            return summaries
        hashes = content_hashes(text)
        keys = hashes[firsts] * MIXER + hashes[seconds].where(seconds >= 0, 0)
        return self.encoder_cache.rows_for(keys, lambda new: self.encoder(joined(text, firsts[new], seconds[new])))

    def _cost(self) -> Cost:
        return Cost(cell=1024, character=256)


def joined(text: Pieces, firsts: Tensor, seconds: Tensor) -> Packed:
    """Lay the sentences at `[P]` rows end to end in pairs. The second of each loses its opening token."""
    rows = torch.stack([firsts, seconds], 1).flatten()
    both = text.select(rows, rows >= 0)
    sentence, position = both.places()
    first_lengths, second_lengths = both.counts.view(-1, 2).T
    ids = both.values[(position > 0) | (sentence % 2 == 0)]
    return Packed.of(ids, first_lengths + (second_lengths - 1).clamp(min=0), first_lengths)


def _doubtful_pairs(tables: Tables, hashes: Tensor, mask: Tensor) -> tuple[Tensor, ...]:
    """Choose the pairs to ask about, as `[P]` extracts, first sentences and second sentences.

    Which of two comes first is settled by their `[B, n]` hashes, so that the input order plays no part.
    """
    is_candidate = (hashes[:, :, None] < hashes[:, None]) & mask[:, :, None] & mask[:, None]
    if tables.unfamiliar is not None:
        is_candidate = is_candidate & ~tables.unfamiliar[:, None, None]
    sureness = (tables.before - tables.before.mT).detach().abs().where(is_candidate, torch.inf).flatten(1)
    ranks = sureness.argsort(dim=1, stable=True).argsort(1).view_as(is_candidate)
    allowed = (_PAIRS_A_SENTENCE * mask.sum(1) - _PAIRS_SPARED).clamp(min=_PAIRS_ALWAYS)
    return (is_candidate & (ranks < allowed[:, None, None])).nonzero(as_tuple=True)


def _remarks(answers: Answers, is_read: Tensor) -> SentenceLogProbs:
    """Take `[P, n]` answers on each place's sentence with the next, which are 0 unless it `is_read` so."""

    def of_last(logits: Tensor) -> Tensor:
        return pad(logits[:, :-1], (1, 0))

    def of_both(as_first: Tensor, as_second: Tensor) -> Tensor:
        return logsigmoid((as_first + of_last(as_second)) / (is_read.long() + of_last(is_read)).clamp(min=1))

    return SentenceLogProbs(
        in_order=logsigmoid(of_last(answers.before)),
        joins=logsigmoid(of_last(answers.joins)),
        belongs=logsigmoid(of_last(answers.together)),
        at_home=of_both(answers.together, answers.together),
        stands_alone=of_both(answers.first_stands_alone, answers.second_stands_alone),
        fluent=of_both(answers.first_fluent, answers.second_fluent),
        apt=of_both(answers.first_apt, answers.second_apt),
    )
