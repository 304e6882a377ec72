"""Put sentences in the order that reads best, for many summaries at once."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from ._version import __version__ as __version__

if TYPE_CHECKING:
    from . import encoders, experts, generation, losses, metrics, ops
    from .data.batch import Batch
    from .data.extract import Extract
    from .data.results import Checked, Finding, Found, Insertion, Move, Result, Selected, Step, Summary
    from .experts import Expert
    from .experts.learned import OrderingHead
    from .orderer import Orderer
    from .text.splitting import split_sentences
    from .training import fit

__all__ = [
    "Batch",
    "Checked",
    "Expert",
    "Extract",
    "Finding",
    "Found",
    "Insertion",
    "Move",
    "Orderer",
    "OrderingHead",
    "Result",
    "Selected",
    "Step",
    "Summary",
    "bench",
    "encoders",
    "experts",
    "fit",
    "generation",
    "losses",
    "metrics",
    "ops",
    "split_sentences",
]

_HOMES = {
    "Batch": "data.batch",
    "Checked": "data.results",
    "Expert": "experts",
    "Extract": "data.extract",
    "Finding": "data.results",
    "Found": "data.results",
    "Insertion": "data.results",
    "Move": "data.results",
    "Orderer": "orderer",
    "OrderingHead": "experts.learned",
    "Result": "data.results",
    "Selected": "data.results",
    "Step": "data.results",
    "Summary": "data.results",
    "fit": "training",
    "split_sentences": "text.splitting",
}


def __getattr__(name: str) -> Any:
    # Names load on first use, so that `sentorder --help` does not wait for torch.
    if name in _HOMES:
        return getattr(import_module(f".{_HOMES[name]}", __name__), name)
    if name in __all__:
        return import_module(f".{name}", __name__)
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")


def __dir__() -> list[str]:
    return sorted({*globals(), *__all__})
