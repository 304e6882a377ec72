"""The probabilistic expert: follow a sentence with what tends to follow its words (Lapata 2003)."""

from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple, Self

import numpy as np
import torch
from torch import Tensor

from ..data.batch import Batch
from ..data.batching import chunked
from ..data.extract import ExtractLike, as_extracts
from ..data.sentences import index_in
from ..ops import Contextual
from ..runtime.backends import Computation
from ..runtime.forks import run_in_parts
from ..runtime.jit import inlined, kernel
from ..runtime.simd import data
from ..text.japanese import Analyser
from ..text.terms import tokenise
from ..text.tokeniser import Ids
from .base import Expert

_TEXTS_AT_ONCE = 4096
_TILE = 16
_PAIRS_AT_ONCE = 1 << 25
_EXTRACTS_WORTH_A_THREAD = 64


class _Adjacency(NamedTuple):
    terms: Ids
    """`[V]` term ids, ascending."""
    sentences: Ids
    """`[V]`: the number of sentences that hold each."""
    pairs: Any
    """`[V + 1, V]` SciPy CSR: how often a sentence with term a is followed by one with b. Row V is the start."""


def _count_adjacent(texts: Iterable[Sequence[str]], analyser: Analyser | None) -> _Adjacency:
    from scipy import sparse

    numbers: dict[int, int] = {}
    sentences = np.zeros(0, np.int64)
    follows = sparse.csr_array((0, 0), dtype=np.int64)
    opens = sentences.copy()
    for chunk in chunked(filter(len, texts), _TEXTS_AT_ONCE):
        tokens = tokenise([sentence for text in chunk for sentence in text], analyser)
        distinct, local = np.unique(tokens.terms, return_inverse=True)
        columns = np.array([numbers.setdefault(term, len(numbers)) for term in distinct.tolist()], np.int64)[local]
        size = len(numbers)
        rows = len(tokens.term_counts)
        holds = sparse.csr_array(
            (np.ones_like(columns), columns, np.append(0, tokens.term_counts.cumsum())), (rows, size)
        )
        firsts = np.cumsum([0, *map(len, chunk[:-1])])
        later = np.setdiff1d(np.arange(rows), firsts)
        follows.resize((size, size))
        follows = follows + holds[later - 1].T @ holds[later]
        sentences = np.pad(sentences, (0, size - len(sentences))) + holds.sum(0)
        opens = np.pad(opens, (0, size - len(opens))) + holds[firsts].sum(0)
    terms = np.fromiter(numbers, np.int64, len(numbers))
    ascending = terms.argsort()
    pairs = sparse.vstack([follows.tocsr()[ascending], sparse.csr_array(opens[None])], "csr")[:, ascending]
    pairs.sort_indices()
    return _Adjacency(terms[ascending], sentences[ascending], pairs)


class Probabilistic(Expert, name="probabilistic"):
    """P(u | r): the geometric mean of P(b | a) over the terms a of r and b of u, normalised over the extract.

    A pair that was seen has P(b | a) = (count(a, b) - discount) / count(a); the others share what is left in
    proportion to the add-one unigram. Until it is fitted, the expert has no opinion.
    """

    needs = "fitting, and nouns or verbs that it has counted"

    terms: Tensor  # [V] ids, ascending. Index V is any other term, and V + 1 the start of a text.
    log_unigram: Tensor  # [V + 1]
    pairs: Tensor  # [P] a * (V + 1) + b, ascending, then a key above all others, at which every search can end
    log_lift: Tensor  # [P] the pairs' smoothed pointwise mutual information: log P(b | a), less its back-off value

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
        terms, sentences, counts = _count_adjacent((each.right_text for each in as_extracts(texts)), analyser)
        unigram = np.append(sentences + 1, 1) / (sentences.sum() + len(terms) + 1)
        followers = np.diff(counts.indptr)
        a = np.arange(len(followers)).repeat(followers)
        b = counts.indices
        unseen_mass = 1 - np.bincount(a, unigram[b], len(followers))
        # count(a) divides both the seen and the backed-off probability, and so drops out.
        ratio = (counts.data - self.discount) / (self.discount * followers[a] * unigram[b] / unseen_mass[a])
        keys = np.where(a == len(terms), a + 1, a) * (len(terms) + 1) + b
        for name, values in (
            ("terms", terms),
            ("log_unigram", np.log(unigram)),
            ("pairs", np.append(keys, np.iinfo(np.int64).max)),
            ("log_lift", np.append(np.log(ratio), 0)),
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
        pmi = SUMMED_PMI.run("auto", batch.device, self.pairs, self.log_lift, len(self.terms), terms, rows, counts)
        previous_counts = torch.cat([counts, counts.new_ones(size, 1)], 1)  # the start of a text is one term
        scores = unigrams[:, None] + pmi / (previous_counts[:, :, None] * counts[:, None]).clamp(min=1)

        allowed = batch.mask[:, None] & ~torch.eye(width + 1, width, dtype=torch.bool, device=batch.device)
        chances = scores.where(allowed, -torch.inf).softmax(2).where(allowed, 0).float()
        return Contextual(chances[:, :-1], carry="last", compare="difference", start=chances[:, -1])


def _summed_pmi(pairs: Tensor, log_lift: Tensor, unknown: int, terms: Tensor, rows: Tensor, counts: Tensor) -> Tensor:
    """Sum the pointwise mutual information (PMI) over the term pairs of each sentence pair.

    Args:
        pairs, log_lift: `[P]` each, the buffers of `Probabilistic`.
        unknown: V, the index of a term that was never counted.
        terms, rows: `[T]` each: a term's index, and its sentence among the B n.
        counts: `[B, n]`, how many terms each sentence has.

    Returns:
        `[B, n + 1, n]` float64. Row n is for the start of the text.
    """
    size, width = counts.shape
    device = counts.device
    extracts = rows // width
    sentences = rows % width

    # The b terms lie in tiles of one extract each, so that a long extract pads no other. They ascend, as
    # the a terms do, so that consecutive searches take the same path.
    totals = counts.sum(1)
    tiles = (totals + _TILE - 1) // _TILE
    first_tile = tiles.cumsum(0) - tiles
    slots = torch.arange(len(terms), device=device) + (first_tile * _TILE - totals.cumsum(0) + totals)[extracts]
    ascending = (extracts * (unknown + 1) + terms).argsort()
    b_terms = terms.new_full((len(terms) // _TILE + size, _TILE), unknown)
    b_sentences = torch.zeros_like(b_terms)
    b_terms.view(-1)[slots] = terms[ascending]
    b_sentences.view(-1)[slots] = sentences[ascending]

    everyone = torch.arange(size, device=device)
    a_terms, ascending = torch.cat([terms, torch.full_like(everyone, unknown + 1)]).sort()
    extracts = torch.cat([extracts, everyone])[ascending]
    targets = extracts * (width + 1) + torch.cat([sentences, torch.full_like(everyone, width)])[ascending]

    # A job is one a term against one tile of its extract.
    ends = tiles[extracts].cumsum(0)
    job_to_tile = (first_tile + tiles)[extracts] - ends
    sums = torch.zeros(size * (width + 1) * width, dtype=torch.float64, device=device)
    count = int(ends[-1])
    step = _PAIRS_AT_ONCE // _TILE
    for begin in range(0, count, step):
        jobs = torch.arange(begin, min(begin + step, count), device=device)
        a = torch.searchsorted(ends, jobs, right=True)
        tile = jobs + job_to_tile[a]
        keys = b_terms.index_select(0, tile).add_(a_terms[a, None] * (unknown + 1))
        found = torch.searchsorted(pairs, keys)
        pmi = log_lift.take(found).mul_(pairs.take(found) == keys).double()
        sums.index_add_(0, b_sentences.index_select(0, tile).add_(targets[a, None] * width).view(-1), pmi.view(-1))
    return sums.view(size, width + 1, width)


def _example(pairs: Tensor, log_lift: Tensor, *_: object) -> tuple[Tensor, Tensor, int, Tensor, Tensor, Tensor]:
    return (
        pairs.new_tensor([1, 6, 8, 16, torch.iinfo(torch.int64).max]),
        log_lift.new_tensor([0.5, 0.25, 1, 2, 0]),
        3,
        pairs.new_tensor([0, 2, 1, 1, 3, 2]),
        pairs.new_tensor([0, 0, 1, 3, 4, 5]),
        pairs.new_tensor([[2, 1, 0], [1, 1, 1]]),
    )


SUMMED_PMI = Computation("the look-up of counts", _summed_pmi, _example)
SUMMED_PMI.register("numba", "sentorder_torch.experts.probabilistic:summed_pmi_numba")


def summed_pmi_numba(
    pairs: Tensor, log_lift: Tensor, unknown: int, terms: Tensor, rows: Tensor, counts: Tensor
) -> Tensor:
    """Compute `SUMMED_PMI` on a CPU. Each term's row is made dense once a batch, so no pair is searched for."""
    size, width = counts.shape
    sums = np.zeros((size, width + 1, width))
    starts = np.append(0, counts.numpy().cumsum())
    table = (pairs.numpy(), log_lift.float().numpy())

    def work(begin: int, end: int) -> None:
        # A job is a term, or the start of a text, against its extract. It adds to one of the B (n + 1) rows of `sums`.
        own = slice(starts[begin * width], starts[end * width])
        ascending = terms.numpy()[own].argsort()
        given = np.append(terms.numpy()[own][ascending], np.full(end - begin, unknown + 1))
        sentences = rows.numpy()[own][ascending]
        targets = np.append(sentences + sentences // width, np.arange(begin, end) * (width + 1) + width)
        cuts = np.flatnonzero(np.diff(given, prepend=-1, append=-1))
        scratch = (np.zeros(len(cuts) - 1, np.int64), np.zeros(unknown + 1, np.float32))
        _add_pmi(*table, given[cuts[:-1]] * (unknown + 1), cuts, targets, terms.numpy(), starts, *scratch, sums)

    run_in_parts(work, size, _EXTRACTS_WORTH_A_THREAD)
    return torch.from_numpy(sums)


@kernel
def _add_pmi(
    pairs: Any,
    log_lift: Any,
    first_keys: Any,
    cuts: Any,
    targets: Any,
    terms: Any,
    starts: Any,
    lows: Any,
    dense_row: Any,
    sums: Any,
) -> None:
    """Take the lowest key that each distinct term could have, and where its jobs begin among the `targets`."""
    width, size = sums.shape[2], min(len(pairs), len(log_lift))
    keys, lifts, columns, dense, cells = data(pairs), data(log_lift), data(terms), data(dense_row), data(sums)
    _search(keys, size, data(first_keys), len(first_keys), data(lows))
    for index in range(len(first_keys)):
        low, high, key = lows[index], lows[index], first_keys[index]
        while high < size and np.uint64(keys[high] - key) < np.uint64(len(dense_row)):  # a saved table may be damaged
            dense[keys[high] - key] = lifts[high]
            high += 1
        for job in range(cuts[index], cuts[index + 1] if high > low else 0):
            first = targets[job] // (width + 1) * width
            for later in range(width):
                total, at, stop = 0.0, starts[first + later], starts[first + later + 1]
                while at < stop:
                    total += dense[columns[at]]
                    at += 1
                cells[targets[job] * width + later] += total
        for at in range(low, high):
            dense[keys[at] - key] = 0


@inlined
def _search(keys: Any, size: int, wanted: Any, count: int, places: Any) -> None:
    """Add to `places` where each wanted key belongs. The searches run side by side, so their cache misses overlap."""
    while size > 1:
        half = size // 2
        for index in range(count):
            places[index] += half * (keys[places[index] + half - 1] < wanted[index])
        size -= half
