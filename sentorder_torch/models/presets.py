"""The built-in models."""

import os
from collections.abc import Callable
from pathlib import Path

from ..encoders import Encoder, Terms
from ..experts import Chronological, Expert, Precedent, Probabilistic, Succedent, Topical
from . import hub

DEFAULT_FOLDER = Path(__file__).parents[1] / "default_model"
ACCURATE_FOLDER = Path(__file__).parents[1] / "accurate_model"
SHARES_TENSORS_WITH = {ACCURATE_FOLDER: DEFAULT_FOLDER}
"""Both have one lexical network, which is most of their size, so the package stores it once."""
PAPER_WEIGHTS = (0.327947, 0.000039, 0.016287, 0.196562, 0.444102)

Preset = tuple[list[Expert], list[float]]


def folder_of(model: str | os.PathLike[str]) -> Path | None:
    """Return the folder that a model is loaded from, or None for one that is built from its name.

    One that is written `hf:someone/name` is downloaded.
    """
    if hub.is_on_hub(model):
        return hub.download(str(model))
    if isinstance(model, str) and model in FROM_PAPERS:
        return None
    return {"default": DEFAULT_FOLDER, "accurate": ACCURATE_FOLDER}.get(
        model if isinstance(model, str) else "", Path(model)
    )


def five_experts(probabilistic: Probabilistic, encoder: Encoder | None = None) -> list[Expert]:
    """Make the experts of the 2005 paper, in its order."""
    shared = Terms() if encoder is None else encoder
    return [Chronological(), probabilistic, Topical(shared), Precedent(shared), Succedent(shared)]


def _chronological() -> Preset:
    return [Chronological()], [1.0]


def _bollegala2005() -> Preset:
    return five_experts(Probabilistic()), [weight / sum(PAPER_WEIGHTS) for weight in PAPER_WEIGHTS]


FROM_PAPERS: dict[str, Callable[[], Preset]] = {"chronological": _chronological, "bollegala2005": _bollegala2005}
