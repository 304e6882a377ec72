"""CSV and TSV that are safe to open in a spreadsheet."""

import codecs
import csv
import io
import json
import math
import re
from collections.abc import Mapping, Sequence
from typing import Any

from ..data.fields import RECORD_KEYS, in_our_shape
from ..errors import InputError, RunError, WarnOnce
from .csv_dialect import plain_name
from .inputs import Chunk, Shape
from .record import Record, encode_json, warn_of_lost_numbers
from .writer import Layout, Row, Writer, check_encodable, clash

_FORMULA = re.compile(r"\s*[=+\-@＝＋－＠]|[\t\r\n]")
_NUMBER = re.compile(r"[+-]?\d*\.?\d+([eE][+-]?\d+)?")
_ORIGIN_COLUMNS = ("doc", "index", "date")


class Csv(Writer):
    """A sentence a row, in the new order; for scores, a text a row. The first records settle the columns."""

    delimiter = ","

    def __init__(self, layout: Layout, first: Shape) -> None:
        added = tuple(name for name in layout.added if name != "ordered")
        super().__init__(layout._replace(added=added), first)
        self.known = frozenset[str]()
        found = {name: None for record in first.start for row in self._own_rows(record, None) for name in row}
        self.text_column = "" if layout.scores else first.text_column
        found.setdefault(self.text_column)
        wanted = {self.text_column, *(each for name in layout.keep or () for each in (name, f"record {name}"))}
        self.columns = [name for name in found if name and (layout.keep is None or name in wanted)]
        if clashes := self.names.keys() & self.columns:
            raise RunError(f"{first.name}: {clash(min(clashes))}")
        self.taken, self.known = frozenset(), frozenset(found) | {""}
        self.left_out = WarnOnce(
            "some records have fields that the first ones lack, which CSV leaves out; write .jsonl"
        )
        self.shared_ids = WarnOnce("some texts have the same id, so their rows are one text if the table is read again")
        ids = [record.fields["id"] for record in first.start if record.fields.get("id") is not None]
        self.id_type = type(ids[0]) if ids else None
        self.first_ids = {_inert(each) for each in ids if type(each) is self.id_type}
        self.header = codecs.BOM_UTF8 + self._lines([[*self.columns, *self.names]])  # without it, Excel garbles UTF-8

    def check(self, record: Record, texts: Sequence[str]) -> None:
        if not texts and not self.layout.scores and not record.is_empty_line:
            raise InputError("a table with a sentence a row cannot hold an empty text; write .jsonl")
        check_encodable("".join(texts))

    def encode(self, rows: Sequence[Row], chunk: Chunk | None = None) -> bytes:
        if not self.layout.scores:
            self._check_ids([row.record for row in rows if row.record.rows is None])
        lines = []
        for record, row_added, texts, order in rows:
            added = row_added
            own = self._own_rows(record, texts if order is not None else None)
            if record.types is not None:
                warn_of_lost_numbers({name: cell for name, cell in own[0].items() if isinstance(cell, list | dict)})
            if not self.known.issuperset(own[0]) and (self.layout.keep is None or record.rows):
                self.left_out.warn()
            for place, index in enumerate(range(len(own)) if order is None or self.layout.scores else order):
                by_place = {"order": place, "explanation": place, "found_in": index}
                if moves := row_added.get("moves"):
                    added = {**row_added, "moves": [move for move in moves if move.index == index]}
                values = ((added.get(kind), by_place.get(kind)) for kind in self.names.values())
                ours = (value if at is None or value is None else value[at] for value, at in values)
                cells = own[index] if order is None else {**own[index], self.text_column: texts[index]}
                lines.append([*map(cells.get, self.columns), *ours])
        return self._lines(lines)

    def _check_ids(self, records: Sequence[Record]) -> None:
        """Rows whose ids are written alike are one text when the table is read again."""
        seen: dict[str, Any] = {}
        for record in records:
            own = record.fields.get("id")
            if own is None:
                continue
            cell = _inert(own).strip()
            if cell in seen and seen[cell] != own:
                raise record.error(RunError(f"a table cannot tell the id {own!r} from {seen[cell]!r}; write .jsonl"))
            if cell in seen or (type(own) is not self.id_type and cell in self.first_ids):
                self.shared_ids.warn()
            seen[cell] = own

    def _own_rows(self, record: Record, texts: Sequence[str] | None) -> Sequence[Mapping[str, Any]]:
        if record.rows is not None and not self.layout.scores:
            return record.rows if record.rows[0].keys() <= self.known else list(map(self._respelt, record.rows))
        own_id = record.fields.get("id")
        fields = {"id": None} | _with_every_digit(record) | {"id": record.place.name if own_id is None else own_id}
        if self.layout.scores:
            return [fields if record.rows is None else {key: fields[key] for key in fields if key != "sentences"}]
        fields = dict(in_our_shape(fields))
        items = fields.pop("sentences", None)
        if texts is None:
            try:
                texts = record.unplaced_extract().sentences
            except InputError:
                texts = [""]
        if not isinstance(items, list) or len(items) != len(texts):
            items = list(texts)
        documents = fields.pop("documents", None)
        dates = {str(each.get("id")): each.get("date") for each in _objects(documents)}
        rows = ({"sentence": text} | _origin(item, dates) for text, item in zip(texts, items, strict=True))
        return [_merged(fields, row) for row in rows] or [fields]

    def _respelt(self, row: Mapping[str, Any]) -> dict[str, Any]:
        """Another file may spell a column in its own way."""
        spellings = {plain_name(name): name for name in self.known}
        return {spellings.get(plain_name(name), name): cell for name, cell in row.items()}

    def _lines(self, rows: Sequence[Sequence[Any]]) -> bytes:
        text = io.StringIO()
        csv.writer(text, delimiter=self.delimiter).writerows([_inert(value) for value in row] for row in rows)
        return text.getvalue().encode(errors="backslashreplace")


class Tsv(Csv):
    delimiter = "\t"


def _with_every_digit(record: Record) -> dict[str, Any]:
    own = record.fields.keys() - RECORD_KEYS
    if record.line is None or all(isinstance(record.fields[name], str | int | None) for name in own):
        return record.fields
    return record.fields | {name: value for name, value in record.exact_fields().items() if name in own}


def _merged(of_record: dict[str, Any], of_sentence: dict[str, Any]) -> dict[str, Any]:
    """A record's field gets a longer name where it could pass for its sentence's."""
    taken = {*of_sentence, *_ORIGIN_COLUMNS}
    return {f"record {name}" if name in taken else name: value for name, value in of_record.items()} | of_sentence


def _objects(value: object) -> list[dict[str, Any]]:
    return [each for each in value if isinstance(each, dict)] if isinstance(value, list) else []


def _origin(item: object, dates: Mapping[str, Any]) -> dict[str, Any]:
    if not isinstance(item, dict):
        return {}
    origin = {name: item.get(name) for name in _ORIGIN_COLUMNS}
    own = {"sentence id" if name == "id" else name: value for name, value in item.items() if name != "text"}
    return origin | own | {"date": origin["date"] or dates.get(str(origin["doc"]))}


def _inert(value: Any) -> str:
    """As a cell that a spreadsheet shows, and does not run."""
    if isinstance(value, str):
        return f"'{value}" if _FORMULA.match(value) and not _NUMBER.fullmatch(value) else value
    if isinstance(value, float) and not math.isfinite(value):
        return "" if math.isnan(value) else _inert(str(value))
    text = encode_json(value).decode()
    return "" if text == "null" else _inert(json.loads(text)) if text.startswith('"') else text
