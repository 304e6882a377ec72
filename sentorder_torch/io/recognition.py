"""Telling the formats apart by the start of a file."""

import re
import warnings
from collections.abc import Sequence
from itertools import groupby, pairwise, starmap

from ..errors import InputError, SentorderWarning
from ..text.endings import ends_sentence
from ..text.separators import HIGHLIGHT, first_marker, parts_sentences
from ..text.splitting import holds_several, is_torn, is_wrapped
from .blocks import is_blank
from .compression import ending
from .formats import Format, csv, json, markdown, parquet, perm
from .reader import InputFile

_JSON_ENDINGS = (".jsonl", ".ndjson", ".json")
_OTHER_MARKUP_ENDINGS = (".html", ".htm", ".xml", ".tex", ".rst", ".adoc", ".org", ".rtf", ".typ")
_ID_HEADER = re.compile(r'(?i)"?id"?([,;|] ?"?\w+"?)+')


def recognise(file: InputFile, expects_prose: bool, is_article: bool = False) -> Format:
    """Return the file's format, or raise `InputError` if it is in doubt. The surest signs are tried first.

    `is_article` says that plain text is one article, however its lines are laid out.
    """
    if parquet.is_parquet(file):
        return Format.PARQUET
    if perm.is_collection(file):
        return Format.PERM
    if markdown.is_markdown_by_name(file):
        return Format.MARKDOWN
    name, suffix = file.name, ending(file.path)
    lines = [line for _, line in file.head]
    filled = [line for line in lines if not is_blank(line)]
    if not filled:
        return Format.JSONL if suffix in (*_JSON_ENDINGS, ".csv", ".tsv") else Format.TEXT
    if expects_prose and suffix in _OTHER_MARKUP_ENDINGS:
        raise InputError(
            f"{name}: the markup of {suffix} files would be taken for words; convert it to "
            "Markdown, or give --format paragraphs if it is plain prose"
        )
    if perm.is_member(file):
        return Format.PERM
    if json.starts_like_json(filled[0]):
        return Format.JSONL if json.is_a_value_a_line(filled) else Format.JSON
    if csv.story_header(file):
        return Format.ROCSTORIES
    if suffix in _JSON_ENDINGS:
        return Format.JSONL
    if csv.table_header(file, suffix in (".csv", ".tsv")):
        return Format.CSV
    if 2 * sum(bool("<eos>" in line.lower() and first_marker(line)) for line in filled) > len(filled):
        return _unless_a_table(name, filled, Format.EOS)
    in_blocks = any(map(is_blank, lines[: len(filled)]))
    if suffix == ".tsv" or (not in_blocks and 2 * sum("\t" in line.strip() for line in filled) > len(filled)):
        return _unless_a_table(name, filled, Format.TABS)
    if suffix == ".csv" or file.columns or _ID_HEADER.fullmatch(filled[0]):
        return Format.CSV
    if markdown.looks_like_markdown(lines, suffix):
        return Format.MARKDOWN
    if suffix == ".story" or HIGHLIGHT in map(str.strip, filled):
        raise InputError(
            f"{name}: this is a news story, with its summary after lines of {HIGHLIGHT}; give its folder "
            "to --sources, or --format paragraphs to order each paragraph"
        )
    if 2 * sum(map(parts_sentences, filled)) >= len(filled):
        return Format.LINES
    is_prose = is_article or (expects_prose and _looks_like_prose(lines))
    return Format.PARAGRAPHS if is_prose else _layout(name, lines, filled)


def _looks_like_prose(lines: Sequence[str]) -> bool:
    """Do sentences run on over lines? Or do lines of several mostly stand alone, among titles and list items?"""
    if 10 * sum(starmap(is_torn, pairwise(lines))) > len(lines) and any(map(ends_sentence, lines)):
        return True
    padded = ["", *lines, ""]
    alone = [not (padded[at] + padded[at + 2]).strip() for at, line in enumerate(lines) if holds_several(line)]
    return 2 * sum(alone) > len(alone)


def _layout(name: str, lines: list[str], filled: list[str]) -> Format:
    paragraphs = (" ".join(block) for blank, block in groupby(lines, is_blank) if not blank)
    if is_wrapped(lines) and any(map(holds_several, paragraphs)):
        return Format.PARAGRAPHS
    several = sum(map(holds_several, filled))
    adjacent = sum(not is_blank(line) and not is_blank(after) for line, after in pairwise(lines))
    if several and not adjacent:
        return Format.PARAGRAPHS
    if 2 * several > len(filled):
        raise InputError(
            f"{name}: most lines hold several sentences; give --format lines if each line is a text, "
            "--format paragraphs if blank lines part the texts, or --format text to keep each line whole"
        )
    if 4 * several > len(filled) or 10 * sum(starmap(is_torn, pairwise(lines))) > len(filled):
        message = f"{name}: each line is taken as one sentence; to split them, give --format paragraphs"
        warnings.warn(f"{message}, or else --format text", SentorderWarning, stacklevel=2)
    return Format.TEXT


def _unless_a_table(name: str, head: list[str], format: Format) -> Format:
    """Return `format`, unless a header or a column of ids or labels would then pass for sentences."""
    rows = [line.strip().split("\t") for line in head if "\t" in line.strip()]
    columns = zip(*(rows[1:] or rows), strict=False)
    labelled = bool(rows) and (all(map(_is_label, rows[0])) or any(all(map(_is_label, each)) for each in columns))
    if labelled or bool(rows) != (format is Format.TABS):
        raise InputError(
            f"{name}: this looks like a table, but has no column named sentence or text; name one with "
            f"--field text=COLUMN, or give --format {format} for a text a line or --format text for a sentence a line"
        )
    return format


def _is_label(cell: str) -> bool:
    """Is it a bullet, a number, or one or two plain words that do not end like a sentence?"""
    cell = cell.strip().strip('"')
    return not any(map(str.isalpha, cell)) or (re.fullmatch(r"(\S+ )?\S*[\w:]", cell) is not None and cell.isascii())
