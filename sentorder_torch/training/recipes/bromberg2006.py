"""The 2006 recipe: LSA on a background corpus, then ordering and scoring by topicality."""

from collections.abc import Iterable
from typing import Literal

import torch

from ...data.extract import ExtractLike
from ...encoders import LSA
from ...encoders.lsa import Pooling, Weighting
from ...errors import check_choice
from ...experts import Centroid, MovingCentroid, NearestNeighbour
from ...orderer import Orderer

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
