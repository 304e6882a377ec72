"""The `weights` recipe: new weights for experts that stay as they are."""

import os
from collections.abc import Iterable, Sequence
from copy import deepcopy

import torch

from ...data.extract import ExtractLike
from ...errors import InputError
from ...orderer import ModelLike, Orderer, as_orderer
from ..corpus import spooled
from ..weighing import Beta, WeighBy, Weigher, calibration_on


def fit_weights(
    corpus: Iterable[ExtractLike],
    seed: int,
    device: torch.device,
    *,
    init: ModelLike | Sequence[ModelLike] = (),
    weigh_by: WeighBy = "gradient",
    beta: Beta | None = None,
) -> Orderer:
    given = [init] if isinstance(init, Orderer | str | os.PathLike) else list(init or ())
    if not given or None in given:
        raise InputError("the recipe weights needs init: one or more models, whose experts it weighs")
    models = deepcopy([as_orderer(each, "init") for each in given])
    analysers = {each.analyser for each in models}
    if len(analysers) > 1:
        raise InputError("the models have different analysers, so their experts cannot be mixed")
    weigher = Weigher(weigh_by, beta, seed)
    orderer = Orderer(
        [expert for model in models for expert in model.ensemble.experts],
        decoder="consensus" if weigh_by == "gradient" else "greedy",
        keep_source_order=any(each.keep_source_order for each in models),
        keep_date_order=any(each.keep_date_order for each in models),
        analyser=analysers.pop(),
    )
    orderer.to(device).eval()
    with spooled(corpus) as texts:
        weigher.watch(orderer.ensemble, texts)
        orderer.notes.update(recipe="weights", seed=seed, **weigher.weigh(orderer))
        if weigh_by == "gradient":
            orderer.calibration, _ = calibration_on(orderer.ensemble, texts, seed)
    return orderer
