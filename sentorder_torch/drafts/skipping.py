"""The paragraphs that were left alone, and how to tell the user of them."""

import warnings
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

from ..errors import SentorderWarning
from ..text.spelling import printable

Reason = Literal["markup", "unclosed", "component", "quotation", "html", "nesting", "ignored"]

_WORDING: dict[Reason, str] = {
    "markup": "in or with markup that is not understood",
    "unclosed": "with an unpaired quotation mark or bracket",
    "component": "in a component or directive",
    "quotation": "in a block quotation",
    "html": "in HTML",
    "nesting": "nested too deeply",
    "ignored": "marked to be ignored",
}
_PLACES_NAMED = 3


@dataclass(frozen=True, slots=True)
class Skipped:
    """A paragraph that was left as it is, by its first line."""

    line: int
    reason: Reason


def skipped_summary(skipped: Sequence[tuple[str, Skipped]], how: str, most: int | None = _PLACES_NAMED) -> str:
    """Count the paragraphs of named files by reason, in one line, with the `most` first places of each."""
    clauses = []
    for reason, wording in _WORDING.items():
        if places := [f"{name}:{each.line}" for name, each in skipped if each.reason == reason]:
            named = places[:most]
            clauses.append(f"{len(places):,} {wording} ({', '.join(named)}{', ...' * (named != places)})")
    return printable(f"{len(skipped):,} paragraph{'s' * (len(skipped) != 1)} left {how}: {'; '.join(clauses)}")


def warn_of_skipped(skipped: Sequence[Skipped], name: str, how: str) -> None:
    if skipped:
        warnings.warn(skipped_summary([(name, each) for each in skipped], how), SentorderWarning, stacklevel=4)
