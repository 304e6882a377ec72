"""What a model's components need to be read from the text when a batch is made."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from .cues import pieces_and_cues
from .japanese import Analyser
from .tokeniser import Ids, pieces


class View(NamedTuple):
    """One component's own form of the text."""

    key: str
    """The same for any two views that give the same values."""
    read: Callable[[Sequence[str]], tuple[NDArray[Any], ...]]
    """Takes S sentences, and returns `[T, ...]` values and `[S]` counts of them, or else the arguments of `refine`."""
    with_sources: bool = False
    """The sentences of the source documents are read too."""
    runs_a_model: bool = False
    """`read` uses the model's device, and so cannot be left to a worker."""
    refine: Callable[..., tuple[NDArray[Any], Ids]] | None = None
    """Turns the result of `read` into the view's values and counts. Views with the same `read` share its work."""


def pieces_view(analyser: Analyser | None = None) -> View:
    """Return the view of a text as the tokeniser's `[T, 5]` pieces."""
    if analyser is None:
        return View("pieces/None", pieces_and_cues, refine=_only_pieces)
    return View(f"pieces/{analyser}", partial(pieces, analyser=analyser))


def cues_view() -> View:
    """Return the view of a text as `[S, ROWS, 2]` cues, with a count of 1 for each sentence."""
    return View("cues", pieces_and_cues, refine=_only_cues)


def _only_pieces(pieces: Ids, counts: Ids, cues: NDArray[Any]) -> tuple[Ids, Ids]:
    return pieces, counts


def _only_cues(pieces: Ids, counts: Ids, cues: NDArray[Any]) -> tuple[NDArray[Any], Ids]:
    return cues, np.ones_like(counts)


class Reading(NamedTuple):
    """All that a model needs to be read from the text."""

    words: bool = True
    """If False, the batch's sentences have no words and no terms."""
    analyser: Analyser | None = None
    views: tuple[View, ...] = ()

    @property
    def key(self) -> tuple[Any, ...]:
        """The same for any two readings that give the same batches."""
        return self.words, self.analyser, sorted((view.key, view.with_sources) for view in self.views)

    @property
    def sources(self) -> bool:
        """Whether the source documents are read."""
        return self.words or any(view.with_sources for view in self.views)
