"""Markdown and plain prose, which are read whole so that they can be written back byte for byte."""

import glob
import re
from collections.abc import Iterator, Sequence
from itertools import pairwise, starmap
from pathlib import Path
from typing import Any

from ...drafts.draft import Draft, Passage
from ...text.endings import ends_sentence
from ...text.splitting import holds_several, is_torn
from ..record import FileName, Place, Record

MARKDOWN_ENDINGS = (".md", ".markdown", ".mdown", ".mkd", ".mdx", ".qmd", ".rmd")
OTHER_MARKUP_ENDINGS = (".html", ".htm", ".xml", ".tex", ".rst", ".adoc", ".org", ".rtf", ".typ")
_FENCE = re.compile(r"```[\w+-]*\s*$")
_TABLE_RULE = re.compile(r"\|(?: ?:?-{3,}:? ?\|)+\s*$")
_HEADING = re.compile(r"#{1,6} \S")


def looks_like_markdown(lines: Sequence[str], ending: str) -> bool:
    """Is there a fence, a table's rule, or a heading that stands alone? In a .txt file, the last may be a comment."""
    has_heading = ending != ".txt" and any(
        _HEADING.match(line) and not after.strip() for line, after in pairwise(lines)
    )
    return has_heading or any(_FENCE.match(line) or _TABLE_RULE.match(line) for line in lines)


def looks_like_prose(lines: Sequence[str]) -> bool:
    """Do sentences run on over lines? Or do lines of several mostly stand alone, among titles and list items?"""
    if 10 * sum(starmap(is_torn, pairwise(lines))) > len(lines) and any(map(ends_sentence, lines)):
        return True
    padded = ["", *lines, ""]
    alone = [not (padded[at] + padded[at + 2]).strip() for at, line in enumerate(lines) if holds_several(line)]
    return 2 * sum(alone) > len(alone)


def markdown_in_folders(paths: Sequence[str]) -> list[str]:
    """Replace each folder by the Markdown files anywhere in it, if it has any but hidden ones and packages'."""
    return [file for path in paths for file in _markdown_in(path) or [path]]


def _markdown_in(path: str) -> list[str]:
    names = glob.glob("**/*.*", root_dir=path, recursive=True) if Path(path).is_dir() else []  # noqa: PTH207
    own = (Path(name) for name in sorted(names) if "node_modules" not in Path(name).parts)
    return [str(path / name) for name in own if name.suffix.lower() in MARKDOWN_ENDINGS]


def passage_records(draft: Draft, name: str) -> Iterator[Record]:
    """Yield each paragraph that has a whole sentence, without its markup, and with its file and line as its id."""
    for passage in draft.passages:
        if len(passage.pieces) > 1 or not passage.keeps_last:
            place = Place(FileName(name), draft.place(passage.begin)[0])
            yield Record({"id": place.name, **_fields(passage)}, place)


def _fields(passage: Passage) -> dict[str, Any]:
    """The sentences, under the constraints that they have in the draft."""
    fields = {name: value for name, value in passage.record().items() if value is not None}
    if passage.is_read_only:
        fields["before"] = [list(pair) for pair in pairwise(range(len(passage.pieces)))]
    return fields
