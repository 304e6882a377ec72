"""Plain text."""

import re
from collections.abc import Sequence

from ..errors import InputError
from ..text.separators import Marking
from ..text.spacing import run_together, unwrapped
from .formats import Format
from .inputs import Chunk, Shape
from .record import Record
from .writer import Layout, Row, Writer, check_encodable

_LINE_END = re.compile(r"\r\n|[\r\n]")


class Text(Writer):
    """A sentence a line, with a blank line between texts; or a score a line."""

    def __init__(self, layout: Layout, first: Shape) -> None:
        super().__init__(layout, first)
        if layout.keep is not None or "scores" in layout.added:
            raise InputError("plain text has no place for fields or the permutations' scores; write .jsonl")
        self.text_column = first.text_column
        self.taken, self.separator = frozenset(), b"" if layout.scores else b"\n"

    def check(self, record: Record, texts: Sequence[str]) -> None:
        if self.layout.scores or record.is_empty_line or (not texts and not self.separator):
            return
        if not texts or not all(map(str.strip, texts)):
            raise InputError("plain text cannot hold an empty text or sentence; write .jsonl")
        check_encodable("".join(texts))

    def encode(self, rows: Sequence[Row], chunk: Chunk | None = None) -> bytes:
        if self.layout.scores:
            return "".join(
                "nan\n" if (each := row.added["score"]) is None else f"{each:.9g}\n" for row in rows
            ).encode()
        return self.separator.join(self._text(row) + b"\n" for row in rows)

    def _text(self, row: Row) -> bytes:
        if row.order is None and row.record.rows:
            return self._joined(
                [each[self.text_column] for each in row.record.rows if self.text_column in each]
            ).encode()
        if row.order is None:
            return row.record.line or self._joined(row.record.fields.get("sentences") or ()).encode(errors="replace")
        return self._joined([self._fitted(row.texts[index]) for index in row.order], row.record.marking).encode()

    def _fitted(self, sentence: str) -> str:
        """Return the sentence without any line break, which would be read as its end."""
        return unwrapped(sentence)

    def _joined(self, texts: Sequence[str], marking: Marking | None = None) -> str:
        return "\n".join(map(str, texts))


class Paragraphs(Text):
    def __init__(self, layout: Layout, first: Shape) -> None:
        super().__init__(layout, first)
        if first.format is Format.LINES:
            self.separator = b""

    def _fitted(self, sentence: str) -> str:
        if self.separator and all(map(str.strip, _LINE_END.split(sentence))):
            return sentence
        return super()._fitted(sentence)

    def _joined(self, texts: Sequence[str], marking: Marking | None = None) -> str:
        if marking is not None:
            return marking.join(list(texts))
        return run_together(list(map(str, texts)))
