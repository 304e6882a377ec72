"""Records from CSV: a sentence a row, a text a row, or ROCStories' column for each sentence."""

import datetime
import pickle
import re
import sqlite3
import warnings
from collections.abc import Iterable, Iterator, Sequence
from contextlib import closing
from itertools import groupby
from typing import Any

from ..data.fields import RECORD_KEYS, SENTENCE_KEYS, date_paths
from ..data.values import describe, describe_keys
from ..errors import InputError, SentorderWarning
from ..text.splitting import holds_several
from .blocks import is_blank
from .csv_dialect import Header, Row, find_header, plain_name
from .fields import MISSING, Columns, found
from .record import MAX_RECORD, TOO_LARGE, FileName, Place, Record, encode_json, unreadable

NAMES = {
    "text": ("sentence", "text", "sentencetext", "sent"),
    "id": ("id", "summaryid", "extractid", "textid", "recordid", "storyid"),
    "doc": ("doc", "docid", "document", "documentid"),
    "index": ("index", "idx", "sentenceindex", "position"),
    "date": ("date", "datetime", "published", "pubdate", "publicationdate", "timestamp"),
    "group": ("group",),
}
NULLS = frozenset({"", "na", "n/a", "#n/a", "nan", "nat", "null", "none", "<na>", "\\n"})
_SENTENCE_COLUMN = re.compile(r"sentence(\d{1,4})")
_WHOLE_NUMBER = re.compile(r"(-?\d{1,18})([.,]0*)?")
_DATES_IN_METADATA = ("metadata.date", "meta.date")
_STORY_FIELDS = {"storyid": "id", "storytitle": "title"}


def story_header(head: Sequence[tuple[int, str]]) -> Header | None:
    return find_header(head, {"sentence1", "sentence2"}.issubset)


def table_header(head: Sequence[tuple[int, str]], columns: Columns, is_surely_a_table: bool) -> Header | None:
    stated = dict(columns).get("sentences") or dict(columns).get("text")
    wanted = {plain_name(stated)} if stated else {*NAMES["text"], "sentences"}

    def fit(names: list[str]) -> int:
        # A sentence such as "Images, text, and sound." is no header.
        is_prose = any(len(name) > 40 or name.endswith((".", "!", "?")) for name in names)
        others = sum(not set(names).isdisjoint(NAMES[each]) for each in ("id", "doc", "date"))
        is_likely = is_surely_a_table or (not is_prose and bool(stated or others or "sentence" in names))
        return (1 + others) * (is_likely and not wanted.isdisjoint(names))

    return find_header(head, fit, is_surely_a_table or bool(stated))


def matched_columns(names: Sequence[str], columns: Columns, name: str) -> dict[str, str]:
    """Our name for each column that we read, and the header's. A dot may reach into a column of objects."""
    own = {plain_name(each): each for each in names}
    matched = {}
    for ours, theirs in columns:
        if not theirs or plain_name(theirs) in own:
            matched[ours] = theirs and own[plain_name(theirs)]
        elif theirs.partition(".")[0] in names or (
            "sentences" in dict(columns).keys() - {ours} and ours in SENTENCE_KEYS
        ):
            matched[ours] = theirs
        else:
            raise InputError(f"{name}: there is no column {theirs!r}; the columns are {', '.join(names)}")
    if "sentences" not in matched and "text" not in matched and own.keys().isdisjoint(NAMES["text"]):
        matched["sentences"] = own["sentences"]
    for ours, usual in NAMES.items():
        likely = [own[each] for each in usual if each in own and own[each] not in matched.values()]
        if ours not in matched and likely and ("sentences" not in matched or ours in RECORD_KEYS):
            if len(likely) > 1 and (ours == "text" or plain_name(likely[0]) != ours):
                raise InputError(f"{name}: {' and '.join(likely)} could each be the {ours}; give --field {ours}=COLUMN")
            matched[ours] = likely[0]
    if not matched.get("doc") and "index" not in dict(columns):
        matched.pop("index", None)  # with no document to count in, it is the user's own
    return {ours: theirs for ours, theirs in matched.items() if theirs}


def with_dates(start: Sequence[Row], columns: dict[str, str], stated: Columns, name: str) -> dict[str, str]:
    """Check the `matched_columns` against the first rows, and take dates from the metadata or speak of others."""
    for theirs in dict(stated).values():
        if theirs in columns.values() and start and all(found(row.cells, theirs, MISSING) is MISSING for row in start):
            raise InputError(
                f"{name}: no row at the start has {theirs!r}; the first has {describe_keys(start[0].cells)}"
            )
    if "date" in columns or "date" in dict(stated):
        return columns
    own = ({key: cell for key, cell in row.cells.items() if key not in columns.values()} for row in start)
    paths = list(dict.fromkeys(path for cells in own for path in date_paths(cells)))
    if usual := [path for path in paths if path in _DATES_IN_METADATA]:
        return columns | {"date": usual[0]}
    if paths:
        message = f"{name}: the column {paths[0]} is not used; for dates, give --field date={paths[0]}"
        warnings.warn(message, SentorderWarning, stacklevel=2)
    return columns


def are_sentences_of_ids(records: Sequence[dict[str, Any]], id_field: str) -> bool:
    """Whether records that share an id mostly have one sentence in `text`, as the rows of a table do."""
    ids = [str(own) for fields in records if (own := found(fields, id_field)) is not None]
    texts = [fields.get("text") for fields in records[:100]]
    if len(set(ids)) == len(ids):
        return False
    return 2 * sum(isinstance(text, str) and not holds_several(text) for text in texts) > len(texts)


def as_rows(records: Iterable[Record], text: str) -> Iterator[Row]:
    """JSON or Parquet that holds a sentence a row, in the field `text`."""
    for record in records:
        if record.fault is not None:
            raise record.error(record.fault)
        if not isinstance(sentence := found(record.fields, text) or "", str):
            raise record.error(
                f"{text} must be one sentence, got {describe(sentence)}; for a list, give --field {text}"
            )
        yield Row(record.place.number or 1, record.fields | {text: sentence}, None, record.place.file.name)


def text_records(rows: Iterable[Row], name: str) -> Iterator[Record]:
    for number, cells, fault, _ in rows:
        place = Place(FileName(name), number)
        yield Record(cells, place) if fault is None else unreadable(place, fault, encode_json(cells))


def story_records(rows: Iterable[Row], name: str) -> Iterator[Record]:
    for record in text_records(rows, name):
        fields, sentences = {}, []
        for column, cell in record.fields.items():
            if numbered := _SENTENCE_COLUMN.fullmatch(plain_name(column)):
                sentences.append((int(numbered[1]), cell.strip()))
            else:
                fields[_STORY_FIELDS.get(plain_name(column), column)] = cell.strip()
        texts = [text for _, text in sorted(sentences) if text]
        yield record if record.fault else Record({**fields, "sentences": texts}, record.place, plain_text=True)


def sentence_records(rows: Iterable[Row], columns: dict[str, str], name: str) -> Iterator[Record]:
    """A record for each id, in the order in which the ids first appear. Its rows need not be adjacent."""
    with closing(sqlite3.connect("")) as spool:  # "" is a temporary file, written only once it outgrows memory
        try:
            spool.execute("CREATE TABLE rows (number INTEGER PRIMARY KEY, id BLOB, row BLOB)")
            keyed = ((_cell(row, columns, "id").encode(errors="surrogatepass"), pickle.dumps((*row,))) for row in rows)
            spool.executemany("INSERT INTO rows (id, row) VALUES (?, ?)", keyed)
            spool.execute("CREATE INDEX by_id ON rows (id, number)")
            _check_grouping(spool, columns, name)
            grouped = spool.execute(
                "SELECT first, row FROM (SELECT id, min(number) AS first FROM rows GROUP BY id) "
                "JOIN rows USING (id) ORDER BY first, number"
            )
            for _, group in groupby(grouped, lambda each: each[0]):
                own = _bounded(row for _, row in group)
                yield _record(own, columns, Place(FileName(own[0].file), own[0].number))
        except sqlite3.OperationalError as error:
            raise OSError(f"{name}: cannot gather its rows in a temporary file ({error}); set TMPDIR") from None


def _check_grouping(spool: sqlite3.Connection, columns: dict[str, str], name: str) -> None:
    count, ids = spool.execute("SELECT count(*), count(DISTINCT id) FROM rows").fetchone()
    if "id" in columns and count > ids:
        return
    rows = [Row(*pickle.loads(row)) for (row,) in spool.execute("SELECT row FROM rows LIMIT 100")]
    text = columns["text"]
    if 2 * sum(holds_several(row.cells[text]) for row in rows) > len(rows) and (count == ids or "id" not in columns):
        raise InputError(
            f"{name}: the column {text} holds paragraphs; for a text a row give --field sentences={text}, "
            "and for passages to order give --field id=COLUMN with a column that groups them"
        )
    if count > 1 and ("id" in columns or rows[0].cells.keys() - columns.values()):
        finding = "no two rows have one id, so each text is one sentence" if "id" in columns else "it is one text"
        message = f"{name}: {finding}; to group its rows by a column, give --field id=COLUMN"
        warnings.warn(message, SentorderWarning, stacklevel=2)


def _bounded(packed: Iterable[bytes]) -> list[Row]:
    rows, size = [], 0
    for each in packed:
        rows.append(Row(*pickle.loads(each)))
        size += len(each)
        if size > MAX_RECORD:
            raise InputError(f"{rows[0].file}:{rows[0].number}: {TOO_LARGE}; do its rows have the right ids?")
    return rows


def _cell(row: Row, columns: dict[str, str], name: str) -> str:
    value = found(row.cells, columns[name]) if name in columns else None
    return "" if value is None else str(value).strip()


def _record(rows: list[Row], columns: dict[str, str], place: Place) -> Record:
    own = {name: found(rows[0].cells, columns[name]) for name in ("id", "group") if _cell(rows[0], columns, name)}
    fields = {name: value.strip() if isinstance(value, str) else value for name, value in own.items()}
    record = Record(fields, place, plain_text=True, rows=[row.cells for row in rows])
    for row in rows:
        if row.fault or ("id" in columns and "id" not in fields):
            record.fault = row.fault or f"the row has no {columns['id']}; every row needs one"
        elif is_blank(row.cells[columns["text"]]) and not _cell(row, columns, "doc"):
            record.fault = f"the row has no {columns['text']}"
        if record.fault:
            record.place, record.line = Place(FileName(row.file), row.number), encode_json(record.rows)
            return record
    record.fields["sentences"] = [_sentence(row, columns) for row in rows]
    record.row_lines = [row.number for row in rows]
    return record


def _sentence(row: Row, columns: dict[str, str]) -> str | dict[str, Any]:
    sentence: dict[str, Any] = {"text": row.cells[columns["text"]]}
    if doc := _cell(row, columns, "doc"):
        sentence["doc"] = doc
    if (index := _cell(row, columns, "index")).lower() not in NULLS:
        sentence["index"] = int(whole[1]) if (whole := _WHOLE_NUMBER.fullmatch(index)) else index
    if (date := _cell(row, columns, "date")).lower() not in NULLS:
        stated = found(row.cells, columns["date"])
        sentence["date"] = stated if isinstance(stated, datetime.date) else date
    if own := {name: cell for name, cell in row.cells.items() if name not in columns.values()}:
        sentence["columns"] = own
    return sentence if len(sentence) > 1 else sentence["text"]
