"""Writing a draft back with its sentences in new orders, or as a diff. All else stays as it was."""

import warnings
from collections.abc import Sequence
from dataclasses import dataclass, field

from ..data.results import Result
from ..errors import SentorderWarning
from .diffs import unified_diff
from .draft import Draft, Passage, Skipped
from .wrapping import Wrapper


@dataclass(frozen=True, slots=True)
class Revision:
    """A draft's new `text`, and its `original`.

    Attributes:
        changes: for each paragraph or section that changed, its first line in the original, and its result.
        skipped: the `line` of each paragraph that had to be left as it is, and the `reason`.
    """

    text: str
    original: str
    changes: list[tuple[int, Result]]
    skipped: list[Skipped] = field(default_factory=list)

    def diff(self, name: str = "draft") -> str:
        """Return the changes as a unified diff of the file with this name, which is empty if there are none."""
        return unified_diff(self.original, self.text, name)


def rewritten(draft: Draft, results: Sequence[tuple[Passage, Result]], name: str) -> Revision:
    """Apply the results, which come in the draft's order. `name` is for a warning."""
    wrapper = Wrapper(draft)
    parts = []
    changes = []
    skipped = list(draft.skipped)
    at = 0
    for passage, result in results:
        if passage.is_read_only or result.order == sorted(result.order):
            continue
        line, _ = draft.place(passage.begin)
        source = _rearranged(draft, wrapper, passage, result.order)
        if draft.markup_of(source) != draft.markup_of(draft.source(passage)):
            message = f"{name}:{line}: this is left as it is, because its new order would change its markup"
            warnings.warn(message, SentorderWarning, stacklevel=2)
            skipped.append(Skipped(line, "markup"))
            continue
        parts += [draft.text[at : passage.begin], source]
        changes.append((line, result))
        at = passage.end
    return Revision(
        "".join([*parts, draft.text[at:]]), draft.text, changes, sorted(skipped, key=lambda each: each.line)
    )


def _rearranged(draft: Draft, wrapper: Wrapper, passage: Passage, order: Sequence[int]) -> str:
    pieces = [passage.pieces[index] for index in order]
    if draft.unit == "sentence" and wrapper.is_wrapped(passage):
        return wrapper.wrapped(passage, pieces)
    gaps = draft.gaps_after_moving(passage, pieces)
    return "".join(draft.source(piece) + gap for piece, gap in zip(pieces, [*gaps, ""], strict=True))
