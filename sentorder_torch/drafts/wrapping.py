"""Wrapping a paragraph again, as its writer wrapped it."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from functools import cached_property
from itertools import pairwise

from ..text.spacing import columns, gap_after, gap_at_break, inner_breaks, spaces_every_sentence, spaces_latin
from .draft import LINE_BREAK, Draft, Passage, Piece
from .prose import STARTS_A_LINE
from .regions import Regions

_SPACE = re.compile(r"[ \t\r\n]+")
_BREAK_IN_A_CLAUSE = re.compile(r"(?<![、，；：\r])[\r\n]")
_STARTS_INLINE_MARKUP = re.compile(r"[*_]{1,3}[^\s*_]|(?:`{1,2}|~~|==|\$)[^\s`~=$]|!\[|<\w+:|\{\{")
# These may start a line of prose, but would begin a list, a rule or a definition there.
_STARTS_A_BLOCK = re.compile(r"(?:_+|\d+[.)])$|•|\[.*\]:")

Word = tuple[str, str]
"""The space before a word if it does not start a line, and the word."""


class Wrapper:
    """Knows the width that a draft's paragraphs were wrapped to."""

    def __init__(self, draft: Draft) -> None:
        self.draft = draft

    def is_wrapped(self, passage: Passage) -> bool:
        """Were its lines broken for their width? If each sentence starts a line, they were broken for their sense."""
        gaps = self.draft.gaps(passage)
        if all(map(LINE_BREAK.search, gaps)):
            return False
        if self._breaks_a_sentence(passage):
            return True
        return any(map(LINE_BREAK.search, gaps)) and self._usual_width in self._possible_widths(passage)

    def wrapped(self, passage: Passage, pieces: Sequence[Piece]) -> str:
        """Return the source of a passage that `is_wrapped`, with its `pieces` in a new order."""
        lines = self.draft.lines
        first_row = lines.index_at(passage.begin)
        line_break = self.draft.text[lines.ends[first_row] : lines.begins[first_row + 1]]
        indent = self.draft.text[lines.begins[first_row + 1] : lines.filled_span(first_row + 1)[0]]
        widths = self._possible_widths(passage)
        width = self._usual_width if self._usual_width in widths else widths.start
        gaps = self.draft.gaps(passage)
        usual_gap = next((gap for gap in gaps if gap and not LINE_BREAK.search(gap)), " ")
        is_spaced = spaces_every_sentence([piece.reading for piece in passage.pieces], gaps)
        gaps_before = ["", *(usual_gap if is_spaced or gap_after(piece.reading) else "" for piece in pieces)]

        whole, is_latin_spaced = self._kept_whole(passage, width), spaces_latin(self.draft.source(passage))
        by_piece = zip(pieces, gaps_before, strict=False)
        words = _glued([word for piece, gap in by_piece for word in self._words(piece, whole, gap, is_latin_spaced)])
        parts = [words[0][1]]
        column = columns(self.draft.text[lines.begins[first_row] : passage.begin] + parts[0])
        for space, word in words[1:]:
            if column + len(space) + columns(word) > width:
                parts += [line_break, indent, word]
                column = columns(indent + word)
            else:
                parts += [space, word]
                column += len(space) + columns(word)
        return "".join(parts)

    def _breaks_a_sentence(self, passage: Passage) -> bool:
        """In Chinese and Japanese, a line that ends at a comma is taken to be broken for its sense."""
        return any(_BREAK_IN_A_CLAUSE.search(self.draft.source(piece)) for piece in passage.pieces)

    @cached_property
    def _usual_width(self) -> int:
        """The narrowest of the widths that most of the draft's wrapped paragraphs could have been wrapped to."""
        possible = [self._possible_widths(each) for each in self.draft.passages if self._breaks_a_sentence(each)]
        counts = Counter(widths for widths in possible if widths)
        candidates = sorted({widths.start for widths in possible})
        return max(candidates, key=lambda width: sum(n for widths, n in counts.items() if width in widths), default=0)

    def _possible_widths(self, passage: Passage) -> range:
        """Return the widths that every line fits, and at which none had room for the next word. It may be empty."""
        lines = self.draft.lines
        rows = [lines[row].rstrip() for row in range(lines.index_at(passage.begin), lines.index_at(passage.end) + 1)]
        breakable = [row for row in rows if len(row.split()) > 1 or inner_breaks(row)]  # one long address may overrun
        with_next_word = (_width_with_next_word(row, after.lstrip()) for row, after in pairwise(rows))
        return range(max(map(columns, breakable or rows)), min(with_next_word, default=0))

    def _kept_whole(self, passage: Passage, width: int) -> Regions:
        """Markup that is on one line and would fit a line is one word. So is markup of any length but emphasis."""
        text = self.draft.text
        return Regions(
            (begin, end)
            for begin, end in passage.unbreakable
            if columns(text[begin:end]) <= width or text[begin] not in "*_~" or "`" in text[begin:end]
        )

    def _words(self, piece: Piece, whole: Regions, gap: str, is_latin_spaced: bool) -> Iterator[Word]:
        text = self.draft.text
        at = piece.begin
        for space in _SPACE.finditer(text, piece.begin, piece.end):
            is_break = LINE_BREAK.search(space[0]) is not None
            if is_break or space.start() not in whole:
                yield from self._parts(at, space.start(), whole, gap)
                at = space.end()
                gap = gap_at_break(text[space.start() - 1], text[at], is_latin_spaced) if is_break else space[0]
        yield from self._parts(at, piece.end, whole, gap)

    def _parts(self, begin: int, end: int, whole: Regions, gap: str) -> Iterator[Word]:
        """Part a stretch without spaces wherever Chinese or Japanese allows a line break."""
        text = self.draft.text
        breaks = [begin + at for at in inner_breaks(text[begin:end]) if begin + at not in whole]
        for low, high in pairwise([begin, *breaks, end]):
            yield gap if low == begin else "", text[low:high]


def _width_with_next_word(row: str, after: str) -> int:
    word = _SPACE.split(after)[0]
    word = word[: next(iter(inner_breaks(word)), None)]
    return columns(row + gap_at_break(row[-1:], word[:1], is_latin_spaced=True) + word)


def _glued(words: Sequence[Word]) -> list[Word]:
    """Join each word to the one before, if a line break between them would be markup, or would read as a new space."""
    glued = [words[0]]
    for space, word in words[1:]:
        may_start = STARTS_A_LINE.match(word) or _STARTS_INLINE_MARKUP.match(word)
        adds_a_space = not space and gap_at_break(glued[-1][1][-1], word[0], is_latin_spaced=True)
        if adds_a_space or not may_start or _STARTS_A_BLOCK.match(word) or glued[-1][1].endswith("\\"):
            glued[-1] = (glued[-1][0], glued[-1][1] + space + word)
        else:
            glued.append((space, word))
    return glued
