"""The recipes of the two papers: five weighted experts (2005), and topicality by LSA (2006)."""

from array import array
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from contextlib import nullcontext
from copy import deepcopy
from itertools import chain, compress, cycle
from typing import Literal

import numpy as np
import torch
from torch import Tensor

from ..data.extract import Extract, ExtractLike
from ..encoders import LSA, Encoder
from ..encoders.lsa import Pooling, Weighting
from ..errors import InputError, check_choice
from ..experts import Centroid, Expert, MovingCentroid, NearestNeighbour, Probabilistic
from ..models.presets import five_experts
from ..orderer import Orderer
from ..text.japanese import Analyser, check_analyser
from .corpus import Passes, neighbour_hashes, overlaps, spooled
from .weighing import Beta, WeighBy, Weigher

_FOLDS = 5

ORDERINGS = {"2A": Centroid, "2B": MovingCentroid, "2C": NearestNeighbour}


def fit_bollegala2005(
    corpus: Iterable[ExtractLike],
    seed: int,
    device: torch.device,
    *,
    background: Iterable[ExtractLike] | None = None,
    weigh_by: WeighBy = "hedge",
    beta: Beta | None = None,
    analyser: Analyser | None = None,
    encoder: Encoder | None = None,
    extra_experts: Sequence[Expert] = (),
) -> Orderer:
    """Count a background for the probabilistic expert, and then weigh the experts."""
    weigher = Weigher(weigh_by, beta, seed)
    check_analyser(analyser)
    encoder, extra_experts = deepcopy((encoder, extra_experts))

    def model(counted: Iterable[Extract]) -> Orderer:
        experts = five_experts(Probabilistic().fit(counted, analyser=analyser), encoder)
        return Orderer([*experts, *extra_experts], analyser=analyser).to(device).eval()

    with spooled(corpus) as examples, nullcontext() if background is None else spooled(background) as others:
        neighbours, has_sources = _survey(examples)
        counted_on, texts = _texts_to_count(examples, others, has_sources)
        # The probabilistic expert must never be judged on neighbours that it has counted, so a fold that shares
        # any with the counted texts gets an expert of its own, which has counted only the others.
        orderer = model(texts())
        shared = overlaps(texts(), neighbours)
        seen = np.flatnonzero(shared.any(1)).tolist()
        weigher.watch(orderer.ensemble, (each for fold, each in _in_folds(examples) if fold not in seen))
        for held_out in seen:
            blind = model(compress(texts(), ~shared[held_out]))
            weigher.watch(blind.ensemble, (each for fold, each in _in_folds(examples) if fold == held_out))
    notes = weigher.weigh(orderer)
    orderer.notes.update(recipe="bollegala2005", counted_on=counted_on, cross_fitted=bool(seen), **notes, seed=seed)
    return orderer


def _in_folds(corpus: Passes) -> Iterator[tuple[int, Extract]]:
    """Yield the texts of several sentences with their folds. Groups, and texts without one, are dealt out in turn."""
    dealer = cycle(range(_FOLDS))
    folds = defaultdict[str, int](dealer.__next__)
    for text in corpus():
        if len(text) > 1:
            yield next(dealer) if text.group is None else folds[str(text.group)], text


def _survey(corpus: Passes) -> tuple[list[Tensor], bool]:
    """Return each fold's pairs of neighbours, as sorted hashes, and whether any text has source documents."""
    neighbours = [array("q") for _ in range(_FOLDS)]
    has_sources = set[bool]()
    for fold, text in _in_folds(corpus):
        neighbours[fold].extend(neighbour_hashes(text))
        has_sources.add(any(text.documents))
    if not has_sources:
        raise InputError("the corpus has no text of two or more sentences to fit on")
    return [torch.from_numpy(np.unique(fold)) for fold in neighbours], any(has_sources)


def _texts_to_count(corpus: Passes, background: Passes | None, has_sources: bool) -> tuple[str, Passes]:
    if background is not None:
        if not any(map(len, background())):
            raise InputError("the background corpus has no sentences")
        return "background", background
    if has_sources:
        return "source documents", lambda: _distinct_sources(corpus)
    return "corpus", corpus


def _distinct_sources(corpus: Passes) -> Iterator[Extract]:
    seen = set()
    for document in chain.from_iterable(each.documents for each in corpus()):
        if hash(document) not in seen:
            seen.add(hash(document))
            yield Extract(document)


def fit_bromberg2006(
    corpus: Iterable[ExtractLike],
    seed: int,
    device: torch.device,
    *,
    dimensions: int = 200,
    weighting: Weighting = "log-entropy",
    scale: bool = False,
    pooling: Pooling = "sum",
    words: Iterable[str] | None = None,
    ordering: Literal["2A", "2B", "2C"] = "2B",
    score_method: Literal["1A", "1B"] = "1B",
) -> Orderer:
    """Fit LSA to the corpus, and order and score by topicality."""
    check_choice("ordering", ordering, ORDERINGS)
    check_choice("score_method", score_method, ("1A", "1B"))
    encoder = LSA(dimensions, weighting, scale, pooling).to(device)
    encoder.fit(corpus, words=words, seed=seed)
    notes = {
        "recipe": "bromberg2006",
        "seed": seed,
        **encoder.config(),
        "words": len(encoder.words),
        "rank": int(encoder.singular_values.count_nonzero()),
    }
    return Orderer([ORDERINGS[ordering](encoder)], score_method=score_method, notes=notes).to(device).eval()
