"""A text in which the sentences that may move have been found. All offsets count the characters of the whole text."""

import re
import warnings
from bisect import bisect_right
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise
from typing import Any, Literal, NamedTuple

from ..errors import SentorderWarning
from ..text.spacing import gap_after, spaces_every_sentence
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


DraftFormat = Literal["markdown", "paragraphs", "lines", "text"]
Unit = Literal["sentence", "paragraph"]
Span = tuple[int, int]

LINE_BREAK = re.compile(r"\r\n|\r|\n")
BYTE_ORDER_MARK = "\ufeff"


class Piece(NamedTuple):
    """A sentence, or a whole paragraph."""

    begin: int
    end: int
    reading: str
    """What a reader sees: one line, without markup."""


@dataclass(frozen=True, slots=True)
class Passage:
    """Pieces that may change places with each other: the sentences of a paragraph, or the paragraphs of a section.

    Attributes:
        keeps_first: the first piece is a label, or ends a sentence that began before the passage.
        keeps_last: the last piece leads on to what follows, or has no final mark.
        opens: nothing comes before it that its first piece could lean on.
        unbreakable: the links, code and emphasis, in which wrapping must not start a line.
        is_read_only: it is checked, but never rewritten.
    """

    pieces: Sequence[Piece]
    keeps_first: bool = False
    keeps_last: bool = False
    opens: bool = False
    unbreakable: Sequence[Span] = ()
    is_read_only: bool = False

    @property
    def begin(self) -> int:
        return self.pieces[0].begin

    @property
    def end(self) -> int:
        return self.pieces[-1].end

    def record(self) -> dict[str, Any]:
        """Return the passage as a model takes it."""
        return {
            "sentences": [piece.reading for piece in self.pieces],
            "first": 0 if self.keeps_first else None,
            "last": len(self.pieces) - 1 if self.keeps_last else None,
            "opens": None if self.opens else False,
        }


class Lines:
    """The lines of a text, counted from 0. Only CR and LF end one, and a byte-order mark is no part of the first."""

    def __init__(self, text: str) -> None:
        self.text = text
        breaks = [found.span() for found in LINE_BREAK.finditer(text)]
        self.begins = [int(text.startswith(BYTE_ORDER_MARK)), *(end for _, end in breaks)]
        self.ends = [*(begin for begin, _ in breaks), len(text)]

    def __len__(self) -> int:
        return len(self.begins)

    def __getitem__(self, index: int) -> str:
        return self.text[self.begins[index] : self.ends[index]]

    def index_at(self, offset: int) -> int:
        return bisect_right(self.begins, offset) - 1

    def filled_span(self, index: int) -> Span:
        """Return where a line begins and ends, without the space around it."""
        line = self[index]
        return self.ends[index] - len(line.lstrip()), self.begins[index] + len(line.rstrip())


@dataclass(frozen=True)
class Draft:
    """A text with its passages, in order.

    Attributes:
        markup_of: gives equal values for two stretches of the text if they have the same structure and markup.
        skipped: the paragraphs that are not to be rewritten. Those in a component are passages all the same.
    """

    text: str
    passages: Sequence[Passage]
    unit: Unit
    markup_of: Callable[[str], object]
    skipped: Sequence[Skipped] = ()

    @property
    def unread(self) -> list[Skipped]:
        """The skipped paragraphs that are not passages."""
        return [each for each in self.skipped if each.reason != "component"]

    @cached_property
    def lines(self) -> Lines:
        return Lines(self.text)

    def place(self, offset: int) -> tuple[int, int]:
        """Return the line and column of an offset, counted from 1 as an editor does."""
        index = self.lines.index_at(offset)
        return index + 1, offset - self.lines.begins[index] + 1

    def source(self, piece: Piece | Passage) -> str:
        return self.text[piece.begin : piece.end]

    def gaps(self, passage: Passage) -> list[str]:
        """Return what stands between each piece and the next."""
        return [self.text[piece.end : after.begin] for piece, after in pairwise(passage.pieces)]

    def gaps_after_moving(self, passage: Passage, pieces: Sequence[Piece]) -> list[str]:
        """Each gap stays in its place, but whether it is a space or nothing goes by the sentence before it."""
        gaps = self.gaps(passage)
        if spaces_every_sentence([piece.reading for piece in passage.pieces], gaps):
            return gaps
        usual = (gap_after(piece.reading) for piece in pieces)
        return [own if gap in ("", " ") else gap for gap, own in zip(gaps, usual, strict=False)]
