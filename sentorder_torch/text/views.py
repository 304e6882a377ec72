"""What a model wants read from the text, when a batch is made."""

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

from numpy.typing import NDArray

from .japanese import Analyser
from .tokens import Ids


class View(NamedTuple):
    """One component's own form of the text."""

    key: str
    """The same for any two views that give the same values."""
    read: Callable[[Sequence[str]], tuple[NDArray[Any], Ids]]
    """S sentences -> `[T, ...]` values, and `[S]` counts of them."""
    with_sources: bool = False
    runs_a_model: bool = False
    """`read` uses the model's device, and so cannot be left to a worker."""


class Reading(NamedTuple):
    words: bool = True
    """Without them, every sentence is left with no words and no terms."""
    analyser: Analyser | None = None
    views: tuple[View, ...] = ()

    @property
    def key(self) -> tuple[Any, ...]:
        """The same for any two readings that give the same batches."""
        return self.words, self.analyser, sorted((view.key, view.with_sources) for view in self.views)

    @property
    def sources(self) -> bool:
        return self.words or any(view.with_sources for view in self.views)
