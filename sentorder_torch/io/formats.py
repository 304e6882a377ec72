"""The formats that are read, and telling them apart by the start of a file."""

import json
import re
import warnings
from collections.abc import Sequence
from enum import StrEnum
from itertools import groupby, pairwise, starmap
from pathlib import Path, PurePath

from ..drafts.draft import DraftFormat
from ..errors import InputError, SentorderWarning
from ..text.separators import HIGHLIGHT, first_marker, parts_sentences
from ..text.splitting import holds_several, is_torn, is_wrapped
from . import perm
from .blocks import display_name, is_blank
from .compression import COMPRESSED_ENDINGS
from .csv_reader import story_header, table_header
from .fields import Columns
from .json_reader import LIST_OF_TEXTS
from .text_reader import END_OF_SENTENCE, OTHER_MARKUP_ENDINGS, looks_like_markdown, looks_like_prose


class Format(StrEnum):
    JSONL = "jsonl"
    JSON = "json"
    TEXT = "text"
    PARAGRAPHS = "paragraphs"
    LINES = "lines"
    CSV = "csv"
    PARQUET = "parquet"
    EOS = "eos"
    TABS = "tabs"
    REBART = "rebart"
    ROCSTORIES = "rocstories"
    PERM = "perm"
    MARKDOWN = "markdown"


DRAFT_FORMATS: dict[Format, DraftFormat] = {
    Format.MARKDOWN: "markdown",
    Format.PARAGRAPHS: "paragraphs",
    Format.LINES: "lines",
    Format.TEXT: "text",
}
"""Those that can be written back as they were laid out."""

ALIGNED_FORMATS = (Format.LINES, Format.EOS, Format.TABS)
"""Those with a text a line, whose lines are often matched with another file's."""

_JSON_ENDINGS = (".jsonl", ".ndjson", ".json")
_STARTS_LIKE_JSON = re.compile(r"""\s*(\{\s*(["'}]|$)|\[\s*([{"]|\[\s*("|$)|\]\s*$|$))""")
_ID_HEADER = re.compile(r'(?i)"?id"?([,;|] ?"?\w+"?)+')


def ending(path: str) -> str:
    """Return the last suffix that names no compression."""
    name = PurePath(path.lower())
    return PurePath(name.stem).suffix if name.suffix in COMPRESSED_ENDINGS else name.suffix


def recognise(path: str, head: Sequence[tuple[int, str]], columns: Columns, expects_prose: bool = False) -> Format:
    lines = [line for _, line in head]
    filled = [line for line in lines if not is_blank(line)]
    if not filled:
        return Format.JSONL if ending(path) in (*_JSON_ENDINGS, ".csv", ".tsv") else Format.TEXT
    if expects_prose and ending(path) in OTHER_MARKUP_ENDINGS:
        raise InputError(
            f"{display_name(path)}: the markup of {ending(path)} files would be taken for words; convert it to "
            "Markdown, or give --format paragraphs if it is plain prose"
        )
    if perm.is_member(Path(path)):
        return Format.PERM
    if _STARTS_LIKE_JSON.match(filled[0]):
        return Format.JSONL if _is_a_value_a_line(filled) else Format.JSON
    if story_header(head):
        return Format.ROCSTORIES
    if ending(path) in _JSON_ENDINGS:
        return Format.JSONL
    if table_header(head, columns, ending(path) in (".csv", ".tsv")):
        return Format.CSV
    if 2 * sum(bool(END_OF_SENTENCE.search(line) and first_marker(line)) for line in filled) > len(filled):
        return _unless_a_table(path, filled, Format.EOS)
    in_blocks = any(map(is_blank, lines[: len(filled)]))
    if ending(path) == ".tsv" or (not in_blocks and 2 * sum("\t" in line.strip() for line in filled) > len(filled)):
        return _unless_a_table(path, filled, Format.TABS)
    is_a_table = ending(path) == ".csv" or columns or _ID_HEADER.fullmatch(filled[0])
    if is_a_table:
        return Format.CSV
    if looks_like_markdown(lines, ending(path)):
        return Format.MARKDOWN
    if ending(path) == ".story" or HIGHLIGHT in map(str.strip, filled):
        raise InputError(
            f"{display_name(path)}: this is a news story, with its summary after lines of {HIGHLIGHT}; give its folder "
            "to --sources, or --format paragraphs to order each paragraph"
        )
    if 2 * sum(map(parts_sentences, filled)) >= len(filled):
        return Format.LINES
    return Format.PARAGRAPHS if expects_prose and looks_like_prose(lines) else _layout(path, lines, filled)


def _is_a_value_a_line(lines: list[str]) -> bool:
    """The first line may be the one that is damaged. Indented, the second is part of a larger value."""
    first = lines[0].strip()
    if first[0] == "[" and not LIST_OF_TEXTS.match(first):
        return False
    if len(lines) == 1:
        return True
    for line in (first, lines[1].rstrip()):
        try:
            if line[0] in "{[" and json.loads(line) is not None:
                return True
        except json.JSONDecodeError:
            continue
        except (ValueError, RecursionError):
            return True
    return False


def _layout(path: str, lines: list[str], filled: list[str]) -> Format:
    paragraphs = (" ".join(block) for blank, block in groupby(lines, is_blank) if not blank)
    if is_wrapped(lines) and any(map(holds_several, paragraphs)):
        return Format.PARAGRAPHS
    several = sum(map(holds_several, filled))
    adjacent = sum(not is_blank(line) and not is_blank(after) for line, after in pairwise(lines))
    if several and not adjacent:
        return Format.PARAGRAPHS
    if 2 * several > len(filled):
        raise InputError(
            f"{display_name(path)}: most lines hold several sentences; give --format lines if each line is a text, "
            "--format paragraphs if blank lines part the texts, or --format text to keep each line whole"
        )
    if 4 * several > len(filled) or 10 * sum(starmap(is_torn, pairwise(lines))) > len(filled):
        message = f"{display_name(path)}: each line is taken as one sentence; to split them, give --format paragraphs"
        warnings.warn(f"{message}, or else --format text", SentorderWarning, stacklevel=2)
    return Format.TEXT


def _unless_a_table(path: str, head: list[str], format: Format) -> Format:
    """A header, or a column of ids or labels, would silently pass for sentences."""
    rows = [line.strip().split("\t") for line in head if "\t" in line.strip()]
    columns = zip(*(rows[1:] or rows), strict=False)
    labelled = bool(rows) and (all(map(_is_label, rows[0])) or any(all(map(_is_label, each)) for each in columns))
    if labelled or bool(rows) != (format is Format.TABS):
        raise InputError(
            f"{display_name(path)}: this looks like a table, but has no column named sentence or text; name one with "
            f"--field text=COLUMN, or give --format {format} for a text a line or --format text for a sentence a line"
        )
    return format


def _is_label(cell: str) -> bool:
    """A bullet, a number, or one or two plain words that do not end like a sentence."""
    cell = cell.strip().strip('"')
    return not any(map(str.isalpha, cell)) or (re.fullmatch(r"(\S+ )?\S*[\w:]", cell) is not None and cell.isascii())
