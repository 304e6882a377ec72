"""Markdown, as a record for each paragraph. To write it back as Markdown is the work of `drafts/`."""

import glob
import re
from collections.abc import Iterator, Sequence
from itertools import pairwise
from pathlib import Path

from ..compression import ending
from ..reader import InputFile, Reader
from ..record import Place, Record

MARKDOWN_ENDINGS = (".md", ".markdown", ".mdown", ".mkd", ".mdx", ".qmd", ".rmd")
_FENCE = re.compile(r"```[\w+-]*\s*$")
_TABLE_RULE = re.compile(r"\|(?: ?:?-{3,}:? ?\|)+\s*$")
_HEADING = re.compile(r"#{1,6} \S")


def read(file: InputFile) -> Reader:
    return Reader(_records(file))


def _records(file: InputFile) -> Iterator[Record]:
    """Yield each paragraph that has a whole sentence, without its markup, and with its file and line as its id."""
    draft = file.draft("markdown")
    for passage in draft.passages:
        if len(passage.pieces) > 1 or not passage.keeps_last:
            place = Place(file.name, draft.place(passage.begin)[0])
            fields = {name: value for name, value in passage.record().items() if value is not None}
            if passage.is_read_only:
                fields["before"] = [list(pair) for pair in pairwise(range(len(passage.pieces)))]
            yield Record({"id": place.name, **fields}, place)


def is_markdown_by_name(file: InputFile) -> bool:
    """Does it end in .md or the like? Such a file may still be a list with a sentence a line."""
    if ending(file.path) not in MARKDOWN_ENDINGS:
        return False
    from ...drafts.reading import is_a_sentence_a_line  # the parser would slow every start

    return not is_a_sentence_a_line("\n".join(line.decode(errors="replace") for _, line in file.stream.head().lines()))


def looks_like_markdown(lines: Sequence[str], suffix: str) -> bool:
    """Is there a fence, a table's rule, or a heading that stands alone? In a .txt file, the last may be a comment."""
    has_heading = suffix != ".txt" and any(
        _HEADING.match(line) and not after.strip() for line, after in pairwise(lines)
    )
    return has_heading or any(_FENCE.match(line) or _TABLE_RULE.match(line) for line in lines)


def markdown_in_folders(paths: Sequence[str]) -> list[str]:
    """Replace each folder by the Markdown files anywhere in it, if it has any but hidden ones and packages'."""
    return [file for path in paths for file in _markdown_in(path) or [path]]


def _markdown_in(path: str) -> list[str]:
    names = glob.glob("**/*.*", root_dir=path, recursive=True) if Path(path).is_dir() else []  # noqa: PTH207
    own = (Path(name) for name in sorted(names) if "node_modules" not in Path(name).parts)
    return [str(path / name) for name in own if name.suffix.lower() in MARKDOWN_ENDINGS]
