"""Plain text, and the ways in which corpora put a text on a line."""

import re
from collections.abc import Iterable, Iterator, Sequence
from functools import partial
from itertools import groupby

from ...data.extract import Extract
from ...errors import InputError, WarnOnce
from ...text.separators import Marking, marking_of, split_at_eos
from ...text.spacing import run_together, unwrapped
from ...text.splitting import language_of, split_paragraph
from ..blocks import BLANK_LINE, Block, Damaged, is_blank
from ..reader import BlockReader, InputFile, Reader
from ..record import Record, unreadable
from ..writer import Layout, Preview, Results, Writer, check_encodable

_QUOTED = re.compile(r'"((?:[^"]|"")*)"')
_LINE_END = re.compile(r"\r\n|[\r\n]")

_Line = tuple[int, bytes, str]


def read_sentences(file: InputFile) -> Reader:
    """Read a sentence a line, with blank lines between texts."""
    return BlockReader(file, partial(_between_blank_lines, language=None), BLANK_LINE)


def read_paragraphs(file: InputFile) -> Reader:
    return BlockReader(file, partial(_between_blank_lines, language=_language(file)), BLANK_LINE)


def read_lines(file: InputFile) -> Reader:
    """Read running text, a text a line."""
    return BlockReader(file, partial(_line_records, language=_language(file)), keeps_blank=True)


def read_eos(file: InputFile) -> Reader:
    return BlockReader(file, partial(_separated_records, by_tabs=False), keeps_blank=True)


def read_tabs(file: InputFile) -> Reader:
    return BlockReader(file, partial(_separated_records, by_tabs=True), keeps_blank=True)


class Text(Writer):
    """A sentence a line, with a blank line between texts; or a score a line."""

    def __init__(self, layout: Layout, first: Preview) -> None:
        super().__init__(layout, first)
        if layout.keep is not None or "scores" in layout.added:
            raise InputError("plain text has no place for fields or the permutations' scores; write .jsonl")
        self.text_column = first.text_column
        self.reserved = frozenset()
        self.separator = b"" if layout.adds_score else b"\n"

    def check(self, record: Record, texts: Sequence[str]) -> None:
        if self.layout.adds_score or record.is_empty_line or (not texts and not self.separator):
            return
        if not texts or not all(map(str.strip, texts)):
            raise InputError("plain text cannot hold an empty text or sentence; write .jsonl")
        check_encodable("".join(texts))

    def encode(self, results: Results) -> bytes:
        if self.layout.adds_score:
            return "".join("nan\n" if each is None else f"{each:.9g}\n" for each in results.columns["score"]).encode()
        return self.separator.join(self._text(*each) + b"\n" for each in results.with_orders())

    def _text(self, record: Record, extract: Extract | None, order: Sequence[int] | None) -> bytes:
        if extract is not None and order is not None:
            return self._joined([self._fitted(extract.sentences[index]) for index in order], record.marking).encode()
        if record.rows:
            return self._joined([row[self.text_column] for row in record.rows if self.text_column in row]).encode()
        return record.line or self._joined(record.fields.get("sentences") or ()).encode(errors="replace")

    def _fitted(self, sentence: str) -> str:
        """Return the sentence without any line break, which would be read as its end."""
        return unwrapped(sentence)

    def _joined(self, texts: Sequence[str], marking: Marking | None = None) -> str:
        return "\n".join(map(str, texts))


class Paragraphs(Text):
    """Running text, with a blank line between texts; or a text a line, if the input had that."""

    def __init__(self, layout: Layout, first: Preview) -> None:
        super().__init__(layout, first)
        if first.format == "lines":
            self.separator = b""

    def _fitted(self, sentence: str) -> str:
        if self.separator and all(map(str.strip, _LINE_END.split(sentence))):
            return sentence
        return super()._fitted(sentence)

    def _joined(self, texts: Sequence[str], marking: Marking | None = None) -> str:
        if marking is not None:
            return marking.join(list(texts))
        return run_together(list(map(str, texts)))


class Summaries(Text):
    """Each summary, with two blank lines between them since one parts paragraphs; or a line for each line read."""

    def __init__(self, layout: Layout, first: Preview) -> None:
        super().__init__(layout, first)
        self.separator = b"" if first.format == "lines" else b"\n\n"

    def check(self, record: Record, texts: Sequence[str]) -> None:
        check_encodable("".join(texts))

    def encode(self, results: Results) -> bytes:
        texts: Iterable[str] = (summary or "" for summary in results.columns["summary"])
        texts = texts if self.separator else (run_together(text.split("\n\n")) for text in texts)
        return self.separator.join(f"{text}\n".encode() for text in texts)


def _language(file: InputFile) -> str:
    return file.language or language_of(" ".join(line for _, line in file.head))


def _between_blank_lines(block: Block, language: str | None) -> Iterator[Record]:
    for blank, lines in groupby(_decoded(block), lambda line: is_blank(line[2])):
        if not blank:
            yield _record(block, lines, language)


def _line_records(block: Block, language: str) -> Iterator[Record]:
    return (_record(block, [line], language) for line in _decoded(block))


def _separated_records(block: Block, by_tabs: bool) -> Iterator[Record]:
    warning = WarnOnce(
        f"{block.file} has lines of one sentence; if they are titles or comments, they are being read as texts"
    )
    for number, raw, line in _decoded(block):
        if isinstance(raw, Damaged):
            yield unreadable(block.place(number), raw.cause, raw)
            continue
        cells = _unquoted([cell.strip() for cell in line.split("\t") if not is_blank(cell)])
        parts = cells if by_tabs else split_at_eos("\t".join(cells))
        sentences = [part.strip() for part in parts if not is_blank(part)]
        if len(sentences) == 1:
            warning.warn()
        yield Record({"sentences": sentences}, block.place(number), plain_text=True, is_filler=not sentences)


def _decoded(block: Block) -> Iterator[_Line]:
    return ((number, line, line.decode(errors="replace")) for number, line in block.lines())


def _record(block: Block, lines: Iterable[_Line], language: str | None) -> Record:
    """Each line is a sentence; or, given a `language`, the lines are split in that."""
    numbers, raws, texts = zip(*lines, strict=True)
    for number, raw in zip(numbers, raws, strict=True):
        if isinstance(raw, Damaged):
            return unreadable(block.place(number), raw.cause, b"\n".join(raws))
    place = block.place(numbers[0])
    if language is None:
        return Record({"sentences": list(texts)}, place, plain_text=True)
    text = "\n".join(texts)
    return Record({"sentences": split_paragraph(text, language)}, place, plain_text=True, marking=marking_of(text))


def _unquoted(cells: list[str]) -> list[str]:
    """Undo a spreadsheet's quoting: of every cell, or of those that hold a quote, which it doubles."""
    quoted = [_QUOTED.fullmatch(cell) for cell in cells]
    return [
        found[1].replace('""', '"') if found and (all(quoted) or '""' in found[1]) else cell
        for cell, found in zip(cells, quoted, strict=True)
    ]
