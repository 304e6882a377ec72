"""Follow a sentence with what tends to follow its words (Lapata 2003)."""

from collections.abc import Iterable
from typing import Self

import numpy as np
import torch
from torch import Tensor

from ..batches.batch import Batch
from ..ops import Contextual
from ..ops.hashes import index_in
from ..records.extract import ExtractLike, as_extracts
from ..text.japanese import Analyser
from .adjacency import count_adjacent
from .base import Expert
from .lifts import SUMMED_LIFTS


class Probabilistic(Expert, name="probabilistic"):
    """P(u | r): the geometric mean of P(b | a) over the terms a of r and b of u, normalised over the extract.

    A pair that was seen has P(b | a) = (count(a, b) - discount) / count(a); the others share what is left in
    proportion to the add-one unigram. Until it is fitted, the expert has no opinion.
    """

    needs = "fitting, and nouns or verbs that it has counted"

    terms: Tensor  # [V] ids, ascending. Index V is any other term, and V + 1 the start of a text.
    log_unigram: Tensor  # [V + 1]
    pairs: Tensor  # [P] a * (V + 1) + b, ascending, then a key above all others, at which every search can end
    log_lift: Tensor  # [P] log P(b | a), less what backing off would give

    def __init__(self, discount: float = 0.75) -> None:
        super().__init__()
        if not 0 < discount < 1:
            raise ValueError(f"discount must be between 0 and 1, got {discount}")
        self.discount = discount
        self.register_buffer("terms", torch.empty(0, dtype=torch.int64))
        self.register_buffer("log_unigram", torch.zeros(1, dtype=torch.float32))
        self.register_buffer("pairs", torch.empty(0, dtype=torch.int64))
        self.register_buffer("log_lift", torch.empty(0, dtype=torch.float32))

    def fit(self, texts: Iterable[ExtractLike], *, analyser: Analyser | None = None) -> Self:
        """Replace the tables with counts over `texts`, each in the right order or with `references`.

        `analyser` must be that of the orderer that the expert will serve.
        """
        terms, sentences, counts = count_adjacent((each.right_text for each in as_extracts(texts)), analyser)
        unigram = np.append(sentences + 1, 1) / (sentences.sum() + len(terms) + 1)
        followers = np.diff(counts.indptr)
        a = np.arange(len(followers)).repeat(followers)
        b = counts.indices
        unseen_mass = 1 - np.bincount(a, unigram[b], len(followers))
        # count(a) divides both the seen and the backed-off probability, and so drops out.
        lift = (counts.data - self.discount) / (self.discount * followers[a] * unigram[b] / unseen_mass[a])
        keys = np.where(a == len(terms), a + 1, a) * (len(terms) + 1) + b
        for name, values in (
            ("terms", terms),
            ("log_unigram", np.log(unigram)),
            ("pairs", np.append(keys, np.iinfo(np.int64).max)),
            ("log_lift", np.append(np.log(lift), 0)),
        ):
            setattr(self, name, torch.from_numpy(values).to(getattr(self, name)))
        return self

    def forward(self, batch: Batch) -> Contextual:
        size, width = batch.document.shape
        if not len(self.terms) or not len(batch.text.terms):
            return Contextual(torch.zeros(size, width, width, device=batch.device), compare="difference")
        terms = index_in(self.terms, batch.text.terms)
        rows = batch.text.term_rows()
        counts = batch.text.term_counts.view(size, width)

        # A sentence without terms is read as one unknown term. The back-off weight of a is the same for
        # every u, so normalising removes it. Sums are in float64, so the order of additions does not show.
        unigrams = torch.zeros(size * width, dtype=torch.float64, device=batch.device)
        unigrams = unigrams.index_add(0, rows, self.log_unigram[terms].double()).view(size, width)
        unigrams = (unigrams / counts).where(counts > 0, self.log_unigram[-1].double())
        lifts = SUMMED_LIFTS.run("auto", batch.device, self.pairs, self.log_lift, len(self.terms), terms, rows, counts)
        previous_counts = torch.cat([counts, counts.new_ones(size, 1)], 1)  # the start of a text is one term
        scores = unigrams[:, None] + lifts / (previous_counts[:, :, None] * counts[:, None]).clamp(min=1)

        allowed = batch.mask[:, None] & ~torch.eye(width + 1, width, dtype=torch.bool, device=batch.device)
        chances = scores.where(allowed, -torch.inf).softmax(2).where(allowed, 0).float()
        return Contextual(chances[:, :-1], carry="last", compare="difference", start=chances[:, -1])
