"""The recipes of the two papers: five weighted experts (2005), and topicality by LSA (2006)."""

from array import array
from collections.abc import Callable, Iterable, Iterator, Sequence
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
from .corpus import Corpus, neighbour_hashes, overlaps, spooled
from .weighing import Beta, WeighBy, Weigher

_FOLDS = 5

Texts = Callable[[], Iterator[Extract]]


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
    weigher = Weigher(weigh_by, beta, seed)
    check_analyser(analyser)
    encoder, extra_experts = deepcopy((encoder, extra_experts))
    with spooled(corpus) as examples, nullcontext() if background is None else spooled(background) as texts:

        def model(counted: Iterable[Extract]) -> Orderer:
            experts = five_experts(Probabilistic().fit(counted, analyser=analyser), encoder)
            return Orderer([*experts, *extra_experts], analyser=analyser).to(device).eval()

        orderer = _fit(examples, texts, model, weigher)
    orderer.notes.update(seed=seed)
    return orderer


def _fit(
    corpus: Corpus,
    background: Corpus | None,
    model: Callable[[Iterable[Extract]], Orderer],
    weigher: Weigher,
) -> Orderer:
    neighbours, examples, has_sources = _survey(corpus)
    if not examples:
        raise InputError("the corpus has no text of two or more sentences to fit on")
    counted_on, texts = _texts_to_count(corpus, background, has_sources)

    # The probabilistic expert must never be judged on neighbours that it has counted, so a fold that shares
    # any with the counted texts gets an expert of its own, which has counted only the others.
    orderer = model(texts())
    shared = overlaps(texts(), neighbours)
    seen = np.flatnonzero(shared.any(1)).tolist()
    weigher.watch(orderer.ensemble, (each for fold, each in _in_folds(corpus) if fold not in seen))
    for held_out in seen:
        blind = model(compress(texts(), ~shared[held_out]))
        weigher.watch(blind.ensemble, (each for fold, each in _in_folds(corpus) if fold == held_out))
    notes = weigher.weigh(orderer)
    orderer.notes.update(recipe="bollegala2005", counted_on=counted_on, cross_fitted=bool(seen), **notes)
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


ORDERINGS = {"2A": Centroid, "2B": MovingCentroid, "2C": NearestNeighbour}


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
