"""What a model wants read from the text, when a batch is made."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any, NamedTuple

from numpy.typing import NDArray

from .cues import pieces_with_true_years
from .japanese import Analyser
from .pieces import pieces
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
    refine: Callable[[NDArray[Any], Ids], tuple[NDArray[Any], Ids]] | None = None
    """Turns the result of `read` into the view's own. Views with the same `read` share its work."""


def pieces_view(analyser: Analyser | None = None) -> View:
    """Return the view of a text as the tokeniser's pieces."""
    read = pieces_with_true_years if analyser is None else partial(pieces, analyser=analyser)
    return View(f"pieces/{analyser}", read)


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
