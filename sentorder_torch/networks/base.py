"""The base class of networks, the tables that they give, and the layers that make those from sentence vectors."""

from collections.abc import Sequence
from typing import NamedTuple

import torch
from torch import Tensor, nn

from ..component import Component
from ..data.batch import Batch
from ..data.extract import Extract
from ..errors import InputError
from ..ops.padding import completed
from ..runtime.devices import Cost
from .coherence import CoherenceFeatures, CoherenceLogits, FeaturesOfOrders, sentence_log_probs
from .coherence_head import CoherenceHead

MAX_SENTENCES = 1024
# The outputs of a `PairNetwork` for order, and the further ones for `CoherenceLogits`.
_PAIR_OUTPUTS, _SENTENCE_OUTPUTS = 3, 2
_PAIR_COHERENCE_OUTPUTS, _SENTENCE_COHERENCE_OUTPUTS = 4, 4


class Tables(NamedTuple):
    """The logits that a network gives for a batch, from which the learned experts make their preferences."""

    before: Tensor
    """`[B, n, n]`: u comes somewhere before v."""
    follows: Tensor
    """`[B, n, n]`: v comes straight after u."""
    opens: Tensor
    """`[B, n]`: u comes first."""
    covers: Tensor
    """`[B, n, n]`: once u is placed, v is ready."""
    unfamiliar: Tensor | None = None
    """`[B]` bool: the text is unlike any that the network was trained on."""
    coherence_logits: CoherenceLogits | None = None
    with_next: Tensor | None = None
    """`[B * n, k]`: what a network that reads pairs made of each sentence of a draft with the next; NaN if unread."""

    def of_extracts(self, extracts: Tensor) -> "Tables":
        """Return the tables of order for the extracts at these `[P]` indices."""
        unfamiliar = None if self.unfamiliar is None else self.unfamiliar[extracts]
        return Tables(
            self.before[extracts], self.follows[extracts], self.opens[extracts], self.covers[extracts], unfamiliar
        )


class Network(Component):
    """Reads a batch once, and gives its `Tables`. It must be blind to the order of any input but a draft."""

    coherence_head: CoherenceHead | None
    """A network that has one also defines `coherence_features`, and can score coherence."""

    def __init__(self) -> None:
        super().__init__()
        self.coherence_head = None

    def forward(self, batch: Batch) -> Tables:
        raise NotImplementedError(f"{type(self).__name__} must define forward(batch)")

    def coherence_features(self, batch: Batch, tables: Tables | None = None) -> FeaturesOfOrders:
        """Read a batch whose padding comes last, and return a function from orders of its texts to their features.

        The `tables` that it gave for this batch spare it work.
        """
        raise NotImplementedError(f"{type(self).__name__} cannot score coherence")

    def drop_coherence(self) -> None:
        """Remove the coherence head and its logits, which training on order alone would spoil."""

    def check(self, extract: Extract) -> None:
        check_sentences(extract)

    def memory_cost(self) -> Cost:
        """Estimate the memory that it works with, by which batches are sized."""
        return Cost(cell=1024, character=256)

    def reduced_precision(self, device: torch.device) -> str | None:
        """Name the type of its matrix products on the device, if that is narrower than the type of its weights."""
        return None

    def freeze(self) -> None:
        """Cache what each call would derive from the weights. The caller promises never to change or move them."""


def features_of_orders(tables: Tables, word_counts: Tensor, batch: Batch) -> FeaturesOfOrders:
    """Do as `Network.coherence_features` does, from a batch's tables and `[B, n, k]` word counts."""
    logits, lengths = tables.coherence_logits, batch.lengths
    assert logits is not None
    unfamiliar = torch.zeros_like(lengths, dtype=torch.bool) if tables.unfamiliar is None else tables.unfamiliar

    def features_of(order: Tensor, extract: Tensor) -> CoherenceFeatures:
        own_lengths = lengths[extract]
        log_probs, most_alike = sentence_log_probs(tables.before, logits, order, extract, own_lengths, batch.is_draft)
        by_place = word_counts[extract[:, None], completed(order, own_lengths)]
        return CoherenceFeatures(own_lengths, [log_probs], most_alike, by_place, unfamiliar[extract])

    return features_of


def check_sentences(extract: Extract) -> None:
    if len(extract.sentences) > MAX_SENTENCES:
        raise InputError(f"the extract has {len(extract)} sentences; a learned model takes up to {MAX_SENTENCES}")


class _PairLayer(nn.Module):
    """A hidden layer over (u, v, their features). Each sentence is projected once, not once for each pair."""

    def __init__(self, width: int, features: int, pair_width: int) -> None:
        super().__init__()
        self.sentences = nn.Linear(width, 2 * pair_width)
        self.features = nn.Linear(features, pair_width, bias=False)

    def forward(self, sentences: Tensor, features: Tensor) -> Tensor:
        earlier, later = self.sentences(sentences).chunk(2, -1)
        hidden: Tensor = self.features(features) + earlier[:, :, None]
        return hidden.add_(later[:, None]).relu_()


class PairNetwork(nn.Module):
    """Scores every sentence and every pair, from sentence vectors and features of pairs.

    A first layer over pairs, `survey`, is pooled for each sentence and updates its vector, along with the mean of the
    text. A second, `judge`, then gives the logits of the pairs.
    """

    def __init__(
        self, width: int, features: int, pair_width: int, dropout: float, has_coherence_logits: bool = False
    ) -> None:
        super().__init__()
        self.survey = _PairLayer(width, features, pair_width)
        self.judge = _PairLayer(width, features, pair_width)
        self.update = nn.Sequential(
            nn.Linear(2 * width + 2 * pair_width, width), nn.ReLU(), nn.Dropout(dropout), nn.Linear(width, width)
        )
        self.norm = nn.LayerNorm(width)
        self.of_pair = nn.Linear(pair_width, _PAIR_OUTPUTS + _PAIR_COHERENCE_OUTPUTS * has_coherence_logits, bias=False)
        outputs = _SENTENCE_OUTPUTS + _SENTENCE_COHERENCE_OUTPUTS * has_coherence_logits
        self.of_sentence = nn.Linear(width, outputs, bias=False)

    def drop_coherence(self) -> None:
        for layer, kept in ((self.of_pair, _PAIR_OUTPUTS), (self.of_sentence, _SENTENCE_OUTPUTS)):
            layer.weight = nn.Parameter(layer.weight.detach()[:kept].clone())
            layer.out_features = kept

    def add_coherence(self, like: "PairNetwork | None") -> None:
        """Add the outputs for `CoherenceLogits`: those of a network that has them, or else zeros."""
        like = like if like is not None and like.of_pair.out_features > _PAIR_OUTPUTS else None
        for name, count in (("of_pair", _PAIR_COHERENCE_OUTPUTS), ("of_sentence", _SENTENCE_COHERENCE_OUTPUTS)):
            layer = getattr(self, name)
            own = layer.weight.detach()
            added = own.new_zeros(count, own.shape[1]) if like is None else getattr(like, name).weight.detach()[-count:]
            layer.weight = nn.Parameter(torch.cat([own, added.to(own)]))
            layer.out_features += count

    def forward(self, sentences: Tensor, features: Tensor, mask: Tensor) -> Tables:
        """Take `[B, n, width]` sentences, `[B, n, n, features]` and a `[B, n]` mask. Padding must be finite."""
        count = mask.sum(1)[:, None, None]
        others = mask[:, None, :] & ~torch.eye(mask.shape[1], dtype=torch.bool, device=mask.device)
        pairs = self.survey(sentences, features) * others[..., None]
        text = (sentences * mask[..., None]).sum(1, keepdim=True) / count.clamp(min=1)
        strongest = pairs.amax(2) if mask.shape[1] else pairs.sum(2)
        context = [sentences, text.expand_as(sentences), pairs.sum(2) / (count - 1).clamp(min=1), strongest]
        sentences = self.norm(sentences + self.update(torch.cat(context, -1)))
        of_pairs = self.of_pair(self.judge(sentences, features))
        return tables_of(of_pairs.unbind(-1), self.of_sentence(sentences).unbind(-1))


def tables_of(of_pairs: Sequence[Tensor], of_sentences: Sequence[Tensor]) -> Tables:
    """Name the outputs of a `PairNetwork`, which are `[B, n, n]` each for pairs and `[B, n]` each for sentences."""
    before, follows, covers = of_pairs[:_PAIR_OUTPUTS]
    earliness, opens = of_sentences[:_SENTENCE_OUTPUTS]
    coherence_logits = None
    if len(of_pairs) > _PAIR_OUTPUTS:
        together, *others = of_pairs[_PAIR_OUTPUTS:]
        coherence_logits = CoherenceLogits((together + together.mT) / 2, *others, *of_sentences[_SENTENCE_OUTPUTS:])
    return Tables(before + earliness[:, :, None], follows, opens, covers, coherence_logits=coherence_logits)


class VectorNetwork(nn.Module):
    """Tables from sentence vectors of any origin."""

    def __init__(self, dimensions: int, width: int = 256, pair_width: int = 128, dropout: float = 0.1) -> None:
        super().__init__()
        self.narrow = nn.Sequential(nn.Dropout(dropout), nn.Linear(dimensions, width), nn.LayerNorm(width))
        self.match = nn.Linear(width, 2 * (pair_width // 2))
        self.pairs = PairNetwork(width, pair_width // 2, pair_width, dropout)

    def forward(self, vectors: Tensor, mask: Tensor) -> Tables:
        """Take `[B, n, dimensions]` vectors and a `[B, n]` mask."""
        sentences = self.narrow(vectors.where(mask[..., None], 0))
        earlier, later = self.match(sentences).chunk(2, -1)
        tables: Tables = self.pairs(sentences, earlier[:, :, None] * later[:, None], mask)
        return tables
