"""Tables with a sentence a row, in any format: finding their columns, and gathering the rows of each id."""

import datetime
import pickle
import sqlite3
import warnings
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from contextlib import closing
from itertools import chain, groupby, islice
from typing import Any, NamedTuple

from ..data.fields import CONSTRAINT_KEYS, METADATA_KEYS, MISSING, NULLS, Columns, date_paths, found
from ..data.values import describe, describe_keys
from ..errors import InputError, SentorderWarning
from ..text.splitting import holds_several
from .blocks import is_blank
from .formats.arrow import gathered_types
from .reader import Reader
from .record import MAX_RECORD, TOO_LARGE, Place, Record, encode_json
from .schema import has_only_text, indices_in

_START_ROWS = 200
_IDS_NOTED = 10_000


class _Row(NamedTuple):
    file: str
    number: int | None
    cells: dict[str, Any]
    fault: str | None


def has_a_sentence_a_row(start: Sequence[dict[str, Any]], columns: Columns) -> bool:
    """Are these records, from the start of a file without a header, the sentences of texts and not whole ones?"""
    stated = dict(columns)
    if not start or "sentences" in stated:
        return False
    if "text" in stated:  # it may be a key of each of the record's sentences
        return "sentences" not in start[0] or isinstance(found(start[0], stated["text"]), str)
    if not has_only_text(start, columns):
        return "sentence" in start[0] and "sentences" not in start[0]
    ids = [str(own) for fields in start if (own := found(fields, stated.get("id", "id"))) is not None]
    texts = [fields.get("text") for fields in start[:100]]
    are_single = (isinstance(text, str) and not holds_several(text) for text in texts)
    return len(set(ids)) < len(ids) and 2 * sum(are_single) > len(texts)


class SentenceTable(Reader):
    """Gives a record for each id, in the order in which the ids first appear. An id's rows need not be adjacent.

    Args:
        columns: the table's name for each column that is read, by our name.
        stated: those that the user named.
        arrow_schema: the types of the rows' cells, if known.

    Attributes:
        ids: those of the first records, and of the last once it has been read.
    """

    def __init__(
        self, rows: Iterable[Record], name: str, columns: dict[str, str], stated: Columns, arrow_schema: Any
    ) -> None:
        self._name = name
        self.columns = columns
        self.ids: set[str] = set()
        checked = map(self._checked, rows)
        start = list(islice(checked, _START_ROWS))
        for theirs in set(dict(stated).values()).intersection(columns.values()):
            if start and all(found(row.cells, theirs, MISSING) is MISSING for row in start):
                keys = describe_keys(start[0].cells)
                raise InputError(f"{name}: no row at the start has {theirs!r}; the first has {keys}")
        if "date" not in columns and "date" not in dict(stated) and "date" not in columns.values():
            columns["date"] = self._date_column(start)
        for key in CONSTRAINT_KEYS:
            if key not in dict(stated) and key not in columns.values() and self._holds_constraints(start, key):
                columns[key] = key
        self._read_columns = set(columns.values())
        self._types = None if arrow_schema is None else gathered_types(arrow_schema, columns)
        super().__init__(self._gathered(chain(start, checked)))

    def _checked(self, row: Record) -> _Row:
        if row.fault is not None and not row.fields:  # without an id, it could be part of any text
            raise row.error(row.fault)
        cells, text = row.fields, self.columns["text"]
        if not isinstance(cells.get(text), str):
            if not isinstance(sentence := found(cells, text) or "", str):
                raise row.error(
                    f"{text} must be one sentence, got {describe(sentence)}; for a list, give --field {text}"
                )
            cells = cells | {text: sentence}
        return _Row(row.place.file, row.place.number, cells, row.fault)

    def _date_column(self, start: Sequence[_Row]) -> str:
        """Return the path to the date in the rows' metadata; or else "date", which JSON may leave out at first."""
        unread = ({key: cell for key, cell in row.cells.items() if key not in self.columns.values()} for row in start)
        paths = list(dict.fromkeys(chain.from_iterable(map(date_paths, unread))))
        if usual := [path for path in paths if path in (f"{key}.date" for key in METADATA_KEYS)]:
            return usual[0]
        if paths:
            message = f"{self._name}: the column {paths[0]} is not used; for dates, give --field date={paths[0]}"
            warnings.warn(message, SentorderWarning, stacklevel=2)
        return "date"

    def _holds_constraints(self, start: Sequence[_Row], key: str) -> bool:
        """Is the column as CSV output has it: indices of a text's rows, the same in each? If not, it is the user's."""
        texts = defaultdict(list)
        for row in start:
            texts[self._cell(row, "id")].append(indices_in(row.cells.get(key)))
        for id, cells in texts.items():
            cell = cells[0]
            may_go_on = len(start) == _START_ROWS and id == self._cell(start[-1], "id")
            fits = type(cell) is list if key == "before" else type(cell) is int and (may_go_on or cell < len(cells))
            if cells.count(cell) < len(cells) or not (cell is None or fits):
                return False
        return any(key in row.cells for row in start)

    def _gathered(self, rows: Iterable[_Row]) -> Iterator[Record]:
        record = None
        with closing(sqlite3.connect("")) as spool:  # "" is a temporary file, written only once it outgrows memory
            try:
                spool.execute("CREATE TABLE rows (number INTEGER PRIMARY KEY, id BLOB, row BLOB)")
                keyed = ((self._cell(row, "id").encode(errors="surrogatepass"), pickle.dumps((*row,))) for row in rows)
                spool.executemany("INSERT INTO rows (id, row) VALUES (?, ?)", keyed)
                spool.execute("CREATE INDEX by_id ON rows (id, number)")
                self._check_grouping(spool)
                grouped = spool.execute(
                    "SELECT first, row FROM (SELECT id, min(number) AS first FROM rows GROUP BY id) "
                    "JOIN rows USING (id) ORDER BY first, number"
                )
                for _, group in groupby(grouped, lambda each: each[0]):
                    record = self._record(_unpickled(row for _, row in group))
                    if "id" in record.fields and len(self.ids) < _IDS_NOTED:
                        self.ids.add(str(record.fields["id"]))
                    yield record
            except sqlite3.OperationalError as error:
                cause = f"cannot gather its rows in a temporary file ({error})"
                raise OSError(f"{self._name}: {cause}; set TMPDIR") from None
        if record is not None and "id" in record.fields:
            self.ids.add(str(record.fields["id"]))

    def _check_grouping(self, spool: sqlite3.Connection) -> None:
        """Refuse a table whose rows are whole texts, and warn if its ids group nothing."""
        count, ids = spool.execute("SELECT count(*), count(DISTINCT id) FROM rows").fetchone()
        has_ids, text = "id" in self.columns, self.columns["text"]
        if has_ids and count > ids:
            return
        rows = [_Row(*pickle.loads(row)) for (row,) in spool.execute("SELECT row FROM rows LIMIT 100")]
        if 2 * sum(holds_several(row.cells[text]) for row in rows) > len(rows):
            raise InputError(
                f"{self._name}: the column {text} holds paragraphs; for a text a row give --field sentences={text}, "
                "and for passages to order give --field id=COLUMN with a column that groups them"
            )
        if count > 1 and (has_ids or rows[0].cells.keys() - self._read_columns):
            finding = "no two rows have one id, so each text is one sentence" if has_ids else "it is one text"
            message = f"{self._name}: {finding}; to group its rows by a column, give --field id=COLUMN"
            warnings.warn(message, SentorderWarning, stacklevel=2)

    def _cell(self, row: _Row, name: str) -> str:
        value = self._value(row, name)
        return "" if value is None else str(value).strip()

    def _value(self, row: _Row, name: str) -> Any:
        path = self.columns.get(name)
        return path and (found(row.cells, path) if "." in path else row.cells.get(path))

    def _record(self, rows: list[_Row]) -> Record:
        first, columns = rows[0], self.columns
        own = {name: self._value(first, name) for name in ("id", "group") if self._cell(first, name)}
        fields = {name: value.strip() if isinstance(value, str) else value for name, value in own.items()}
        record = Record(fields, Place(first.file, first.number), plain_text=True, types=self._types)
        record.rows = [row.cells for row in rows]
        for row in rows:
            if row.fault or ("id" in columns and "id" not in fields):
                record.fault = row.fault or f"the row has no {columns['id']}; every row needs one"
            elif is_blank(row.cells[columns["text"]]) and not self._cell(row, "doc"):
                record.fault = f"the row has no {columns['text']}"
            if record.fault:
                record.place, record.line = Place(row.file, row.number), encode_json(record.rows)
                return record
        fields["sentences"] = list(map(self._sentence, rows))
        fields |= {key: indices_in(self._value(first, key)) for key in CONSTRAINT_KEYS if key in columns}
        record.row_lines = [row.number for row in rows]
        return record

    def _sentence(self, row: _Row) -> str | dict[str, Any]:
        sentence: dict[str, Any] = {"text": row.cells[self.columns["text"]]}
        if doc := self._cell(row, "doc"):
            sentence["doc"] = doc
        if (index := indices_in(self._value(row, "index"))) is not None:
            sentence["index"] = index
        if (date := self._cell(row, "date")).lower() not in NULLS:
            sentence["date"] = value if isinstance(value := self._value(row, "date"), datetime.date) else date
        if own := {name: cell for name, cell in row.cells.items() if name not in self._read_columns}:
            sentence["columns"] = own
        return sentence if len(sentence) > 1 else sentence["text"]


def _unpickled(pickles: Iterable[bytes]) -> list[_Row]:
    rows, size = [], 0
    for each in pickles:
        rows.append(_Row(*pickle.loads(each)))
        size += len(each)
        if size > MAX_RECORD:
            raise InputError(f"{rows[0].file}:{rows[0].number}: {TOO_LARGE}; do its rows have the right ids?")
    return rows
