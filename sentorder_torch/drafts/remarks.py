"""Findings as a linter words them: by line and column, with the sentences quoted."""

from collections.abc import Sequence
from dataclasses import dataclass

from ..data.results import Checked, Fault, Finding
from ..text.spelling import printable

_LONGEST_QUOTE = 40

Position = tuple[int | None, int | None]
"""A line and a column, from 1. A record has no columns, and one in an archive no line."""


@dataclass(frozen=True, slots=True)
class Remark:
    """A finding at its place in a file.

    Attributes:
        index: the sentence's place in its paragraph or record, from 0.
        other: that of the sentence that it should go after (None if it should go first), repeats, or does not follow.
        other_line: where that sentence starts.
    """

    line: int | None
    column: int | None
    kind: Fault
    message: str
    sentence: str
    index: int
    other: int | None
    other_line: int | None


def remarks_on(checked: Checked, positions: Sequence[Position]) -> list[Remark]:
    """Place each finding, given where each sentence starts."""
    return [
        Remark(
            *positions[finding.index],
            kind=finding.kind,
            message=_message(finding, checked.sentences, positions),
            sentence=checked.sentences[finding.index],
            index=finding.index,
            other=finding.other,
            other_line=None if finding.other is None else positions[finding.other][0],
        )
        for finding in checked.findings
    ]


def _message(finding: Finding, sentences: Sequence[str], positions: Sequence[Position]) -> str:
    """A finding calls its sentence "it", and the other by a number, which nobody wants to count to."""
    predicate = finding.message.removeprefix("it ")
    if finding.other is not None:
        line = positions[finding.other][0]
        where = "" if line == positions[finding.index][0] else f" (line {line})"
        predicate = predicate.replace(
            f"sentence {finding.other + 1}", f'"{shortened(sentences[finding.other])}"' + where
        )
    return f'"{shortened(sentences[finding.index])}" {predicate}'


def shortened(sentence: str) -> str:
    """Return as much of a sentence as a message quotes."""
    text = printable(sentence)
    if len(text) > _LONGEST_QUOTE:
        text = text[: _LONGEST_QUOTE - 2].rsplit(" ", 1)[0] + "..."
    return text
