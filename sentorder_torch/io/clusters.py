"""Inputs to summarise: a folder of articles, a file that is one article, or records that are a cluster each."""

from collections.abc import Iterator
from pathlib import Path

from ..data.dates import written
from .articles import read_articles
from .blocks import Block, Damaged
from .compression import ending
from .formats import READERS, Format
from .formats.csv_dialect import find_header
from .reader import BlockReader, InputFile, Reader
from .recognition import recognise
from .record import Place, Record, unreadable


def read_clusters(file: InputFile, stated: Format | None, date_format: str | None) -> tuple[Format, Reader]:
    """Return a file's format and its reader. If a table has the documents in one column, `file.columns` gains that."""
    if Path(file.path).is_dir():
        articles = read_articles(file.path, date_format=date_format, encoding=file.encoding, language=file.language)
        documents = [{"id": name, "date": written(date), "sentences": list(text)} for name, text, date in articles]
        return Format.PARAGRAPHS, Reader([Record({"id": file.name, "documents": documents}, Place(file.name))])
    columns = dict(file.columns)
    is_table = (stated is Format.CSV or ending(file.path) in (".csv", ".tsv")) and "sentences" not in columns
    if is_table and ("documents" in columns or find_header(file.head, {"documents"}.issubset)):
        file.columns = (*file.columns, ("sentences", columns.get("documents", "documents")))
    format = stated or recognise(file, expects_prose=True, is_article=True)
    if stated is None and format in (Format.PARAGRAPHS, Format.MARKDOWN):
        article = {"id": file.name, "text": file.whole_text.text}
        return Format.PARAGRAPHS, Reader([Record({"id": file.name, "documents": [article]}, Place(file.name))])
    if format is Format.LINES:
        return format, BlockReader(file, _a_line_each, keeps_blank=True)
    return format, READERS[format](file)


def _a_line_each(block: Block) -> Iterator[Record]:
    """A line holds one article, or several with markers between them, as in Multi-News."""
    for number, line in block.lines():
        if isinstance(line, Damaged):
            yield unreadable(block.place(number), line.cause, line)
        else:
            yield Record({"documents": line.decode(errors="replace")}, block.place(number))
