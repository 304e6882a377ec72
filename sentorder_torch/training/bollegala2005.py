"""The 2005 recipe: count a background for the probabilistic expert, then weigh the experts by Hedge."""

import random
from array import array
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import nullcontext
from copy import deepcopy
from itertools import chain, compress, cycle

import numpy as np
import torch
from torch import Tensor

from ..batch import make_batch
from ..chunks import buckets, chunked
from ..encoders import Encoder
from ..errors import InputError
from ..experts import Expert, Probabilistic
from ..extract import Extract, ExtractLike
from ..ops.agreement import agreement
from ..ops.orders import padded
from ..orderer import Orderer
from ..presets import five_experts
from .corpus import Corpus, spooled
from .hedge import Beta, check_beta, hedge_weights, tuned_beta
from .overlap import neighbour_hashes, overlaps

_FOLDS = 5

Texts = Callable[[], Iterator[Extract]]


def fit_bollegala2005(
    corpus: Iterable[ExtractLike],
    seed: int,
    device: torch.device,
    *,
    background: Iterable[ExtractLike] | None = None,
    beta: Beta = 0.5,
    encoder: Encoder | None = None,
    extra_experts: Sequence[Expert] = (),
) -> Orderer:
    check_beta(beta)
    encoder, extra_experts = deepcopy((encoder, extra_experts))
    with spooled(corpus) as examples, nullcontext() if background is None else spooled(background) as texts:
        return _fit(examples, texts, encoder, extra_experts, beta, seed, device)


def _fit(
    corpus: Corpus,
    background: Corpus | None,
    encoder: Encoder | None,
    extra_experts: Sequence[Expert],
    beta: Beta,
    seed: int,
    device: torch.device,
) -> Orderer:
    neighbours, examples, has_sources = _survey(corpus)
    if not examples:
        raise InputError("the corpus has no text of two or more sentences to fit on")
    counted_on, texts = _texts_to_count(corpus, background, has_sources)

    def model(counted: Iterable[Extract]) -> Orderer:
        return Orderer([*five_experts(Probabilistic().fit(counted), encoder), *extra_experts]).to(device).eval()

    # The probabilistic expert must never be judged on neighbours that it has counted, so a fold that shares
    # any with the counted texts gets an expert of its own, which has counted only the others.
    orderer = model(texts())
    shared = overlaps(texts(), neighbours)
    seen = np.flatnonzero(shared.any(1)).tolist()
    shuffler = random.Random(seed)
    totals = _total_losses(orderer, (each for fold, each in _in_folds(corpus) if fold not in seen), shuffler)
    for held_out in seen:
        blind = model(compress(texts(), ~shared[held_out]))
        totals += _total_losses(blind, (each for fold, each in _in_folds(corpus) if fold == held_out), shuffler)

    losses = dict(zip(orderer.named_weights, (totals / examples).tolist(), strict=True))
    rate = tuned_beta(examples, len(totals)) if beta == "tuned" else beta
    orderer.weights.copy_(hedge_weights(totals, rate))
    orderer.notes.update(
        recipe="bollegala2005",
        examples=examples,
        beta=rate,
        seed=seed,
        counted_on=counted_on,
        cross_fitted=bool(seen),
        mean_losses=losses,
    )
    return orderer


def _in_folds(corpus: Corpus) -> Iterator[tuple[int, Extract]]:
    """The texts that have an order to learn from. Groups, and texts without one, are dealt to the folds in turn."""
    groups: dict[str, int] = {}
    dealer = cycle(range(_FOLDS))
    for extract in corpus:
        if len(extract) < 2:
            continue
        if extract.group is None:
            yield next(dealer), extract
            continue
        group = str(extract.group)
        if group not in groups:
            groups[group] = next(dealer)
        yield groups[group], extract


def _survey(corpus: Corpus) -> tuple[list[Tensor], int, bool]:
    """Each fold's pairs of neighbours, as sorted hashes; the number of examples; whether any has source texts."""
    neighbours = [array("q") for _ in range(_FOLDS)]
    examples, has_sources = 0, False
    for fold, extract in _in_folds(corpus):
        neighbours[fold].extend(neighbour_hashes(extract))
        examples += 1
        has_sources = has_sources or any(extract.documents)
    return [torch.from_numpy(np.unique(fold)) for fold in neighbours], examples, has_sources


def _texts_to_count(corpus: Corpus, background: Corpus | None, has_sources: bool) -> tuple[str, Texts]:
    if background is not None:
        if not any(map(len, background)):
            raise InputError("the background corpus has no sentences")
        return "background", background.__iter__
    if has_sources:
        return "source documents", lambda: _distinct_sources(corpus)
    return "corpus", corpus.__iter__


def _distinct_sources(corpus: Corpus) -> Iterator[Extract]:
    seen = set()
    for document in chain.from_iterable(each.documents for each in corpus):
        if hash(document) not in seen:
            seen.add(hash(document))
            yield Extract(document)


@torch.no_grad()
def _total_losses(orderer: Orderer, extracts: Iterable[Extract], shuffler: random.Random) -> Tensor:
    """`[E]`. An extract with several references counts once, with its mean loss over them."""
    totals = torch.zeros_like(orderer.weights)
    for chunk in chunked(extracts):
        shuffled = [each.rearranged(shuffler.sample(range(len(each)), len(each))) for each in chunk]
        for bucket in buckets(shuffled):
            members = [shuffled[index] for index in bucket]
            batch = make_batch(members).to(orderer.device)
            preferences = orderer.preferences(batch)
            counts = torch.tensor([len(each.references) for each in members], device=orderer.device)
            for turn in range(int(counts.max())):
                references = [each.references[turn % len(each.references)] for each in members]
                losses = 1 - agreement(preferences, padded(references).to(orderer.device), batch.lengths)
                _check_range(losses, orderer)
                totals += (losses * (turn < counts)[:, None] / counts[:, None]).sum(0)
    return totals


def _check_range(losses: Tensor, orderer: Orderer) -> None:
    for name, usable in zip(orderer.named_weights, ((losses - 0.5).abs() <= 0.501).all(0).tolist(), strict=True):
        if not usable:
            raise InputError(f"Hedge needs preferences from 0 to 1, and the expert {name} gave others")
