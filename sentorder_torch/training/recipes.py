"""`fit`: from a corpus to a new model."""

from collections.abc import Iterable, Sequence
from contextlib import nullcontext
from copy import deepcopy
from typing import Literal, get_args

import torch

from ..devices import usable_device
from ..errors import InputError
from ..experts import Expert
from ..extract import ExtractLike
from ..orderer import Orderer
from .bollegala2005 import fit_bollegala2005
from .corpus import spooled
from .hedge import Beta, check_beta

Recipe = Literal["bollegala2005"]


def fit(
    corpus: Iterable[ExtractLike],
    recipe: Recipe,
    *,
    background: Iterable[ExtractLike] | None = None,
    extra_experts: Sequence[Expert] = (),
    beta: Beta = 0.5,
    seed: int = 0,
    device: torch.device | str = "cpu",
) -> Orderer:
    """Fit a new model. Each iterable is read once, and may be larger than memory.

    Args:
        corpus: extracts in the right order, or with `references`.
        recipe: `"bollegala2005"` weighs that paper's five experts by Hedge.
        background: texts for the probabilistic expert to count. Without it, the corpus's source documents
            are counted, or else its own texts. A text is never judged by counts that include it.
        extra_experts: your own, to weigh beside the five. They are copied, and not trained.
        beta: Hedge's rate, or `"tuned"` to suit the number of examples.
        seed: for the shuffle that hides the stored order from the experts.
        device: where to fit; the model is left there.
    """
    if recipe not in get_args(Recipe):
        raise InputError(f"unknown recipe {recipe!r}; choose from {', '.join(get_args(Recipe))}")
    check_beta(beta)
    target = usable_device(device)
    with spooled(corpus) as examples, nullcontext() if background is None else spooled(background) as texts:
        return fit_bollegala2005(examples, texts, deepcopy(extra_experts), beta, seed, target)
