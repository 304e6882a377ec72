"""`fit`: from a corpus to a new model."""

import inspect
from collections.abc import Callable, Iterable
from typing import Any, Literal

import torch

from ..devices import usable_device
from ..errors import InputError, check_choice
from ..extract import ExtractLike
from ..orderer import Orderer
from .bollegala2005 import fit_bollegala2005
from .bromberg2006 import fit_bromberg2006

_RECIPES: dict[str, Callable[..., Orderer]] = {"bollegala2005": fit_bollegala2005, "bromberg2006": fit_bromberg2006}


def fit(
    corpus: Iterable[ExtractLike],
    recipe: Literal["bollegala2005", "bromberg2006"],
    *,
    seed: int = 0,
    device: torch.device | str = "cpu",
    **options: Any,
) -> Orderer:
    """Fit a new model, and leave it on `device`. Each iterable is read once, as a stream.

    `"bollegala2005"` weighs that paper's five experts by Hedge, on extracts in the right order or with
    `references`. Its options:

    - `background`: texts for the probabilistic expert to count. Without it, the corpus's source documents are
      counted, or else its own texts. A text is never judged by counts that include two of its neighbours.
    - `beta`: Hedge's rate, 0.5 by default, or `"tuned"` to suit the number of examples.
    - `encoder`: the similarity to use in place of shared nouns and verbs.
    - `extra_experts`: your own, to weigh beside the five. They are copied, and not trained.

    `"bromberg2006"` fits LSA, with each text of the corpus as a document. Its options:

    - `dimensions`, `weighting`, `scale`, `pooling`, `words`: as for `encoders.LSA`.
    - `ordering`: `"2A"`, `"2B"` or `"2C"`.
    - `score_method`: `"1A"` or `"1B"`.
    """
    check_choice("recipe", recipe, _RECIPES)
    parameters = inspect.signature(_RECIPES[recipe]).parameters.values()
    known = [each.name for each in parameters if each.kind is each.KEYWORD_ONLY]
    for name in options:
        if name not in known:
            raise InputError(f"the recipe {recipe} has no option {name!r}; it takes {', '.join(known)}")
    return _RECIPES[recipe](corpus, seed, usable_device(device), **options)
