"""CSV and TSV, and ROCStories' table with a column for each sentence. What is written is safe in a spreadsheet."""

import codecs
import csv
import io
import json
import math
import re
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from ...data.extract import Extract
from ...data.fields import COLUMN_NAMES, RECORD_KEYS, plain_name
from ...data.shapes import in_our_shape, objects_in
from ...errors import InputError, RunError, WarnOnce
from ..reader import InputFile, Reader
from ..record import Record, encode_json, warn_of_lost_numbers
from ..writer import Layout, Preview, Results, Writer, check_encodable
from .csv_dialect import Header, find_header, read_rows

_SENTENCE_COLUMN = re.compile(r"sentence(\d{1,4})")
_STORY_FIELDS = {"storyid": "id", "storytitle": "title"}
_FORMULA = re.compile(r"\s*[=+\-@＝＋－＠]|[\t\r\n]")
_NUMBER = re.compile(r"[+-]?\d*\.?\d+([eE][+-]?\d+)?")
_ORIGIN_COLUMNS = ("doc", "index", "date")


def read(file: InputFile) -> Reader:
    """Read a record for each row. If the rows are sentences, `tables.py` then gathers them into texts."""
    header = table_header(file, is_surely_a_table=True)
    if header is None:
        raise _no_header(file, _stated_text(file) or "sentence or text")
    return Reader(read_rows(file.stream, header), header.columns)


def read_stories(file: InputFile) -> Reader:
    header = story_header(file)
    if header is None:
        raise _no_header(file, "sentence1")
    return Reader(map(_story, read_rows(file.stream, header)))


def table_header(file: InputFile, is_surely_a_table: bool) -> Header | None:
    stated = _stated_text(file)
    wanted = {plain_name(stated)} if stated else {*COLUMN_NAMES["text"], "sentences"}

    def fit(names: list[str]) -> int:
        # A sentence such as "Images, text, and sound." is no header.
        is_prose = any(len(name) > 40 or name.endswith((".", "!", "?")) for name in names)
        others = sum(not set(names).isdisjoint(COLUMN_NAMES[each]) for each in ("id", "doc", "date"))
        is_likely = is_surely_a_table or (not is_prose and bool(stated or others or "sentence" in names))
        return (1 + others) * (is_likely and not wanted.isdisjoint(names))

    return find_header(file.head, fit, is_surely_a_table or bool(stated))


def story_header(file: InputFile) -> Header | None:
    return find_header(file.head, {"sentence1", "sentence2"}.issubset)


def _stated_text(file: InputFile) -> str | None:
    return dict(file.columns).get("sentences") or dict(file.columns).get("text")


def _no_header(file: InputFile, wanted: str) -> InputError:
    return InputError(
        f"{file.name}: there is no header with a column named {wanted}; name the column with --field text=COLUMN for "
        "a sentence a row, or --field COLUMN for a text a row"
    )


def _story(row: Record) -> Record:
    fields, sentences = {}, []
    for column, cell in row.fields.items():
        if numbered := _SENTENCE_COLUMN.fullmatch(plain_name(column)):
            sentences.append((int(numbered[1]), cell.strip()))
        else:
            fields[_STORY_FIELDS.get(plain_name(column), column)] = cell.strip()
    fields["sentences"] = [text for _, text in sorted(sentences) if text]
    return Record(fields, row.place, row.line, plain_text=True, fault=row.fault)


class Csv(Writer):
    """A sentence a row, in the new order; or a score or summary a row. The first records settle the columns."""

    delimiter = ","

    def __init__(self, layout: Layout, first: Preview) -> None:
        added = tuple(name for name in layout.added if name != "ordered")
        super().__init__(layout._replace(added=added), first)
        self.known = frozenset[str]()
        found = {name: None for record in first.start for row in self._own_rows(record, None) for name in row}
        self.text_column = "" if layout.has_a_row_a_text else first.text_column
        found.setdefault(self.text_column)
        wanted = {self.text_column, *(each for name in layout.keep or () for each in (name, f"record {name}"))}
        self.columns = [name for name in found if name and (layout.keep is None or name in wanted)]
        if not self.reserved.isdisjoint(self.columns):
            raise RunError(f"{first.name}: {self.clash(self.columns)}")
        self.reserved = frozenset()  # a later record's field is left out, and so cannot clash
        self.known = frozenset(found) | {""}
        self.left_out = WarnOnce(
            "some records have fields that the first ones lack, which CSV leaves out; write .jsonl"
        )
        self.shared_ids = WarnOnce("some texts have the same id, so their rows are one text if the table is read again")
        ids = [record.fields["id"] for record in first.start if record.fields.get("id") is not None]
        self.id_type = type(ids[0]) if ids else None
        self.first_ids = {_inert(each) for each in ids if type(each) is self.id_type}
        self.header = codecs.BOM_UTF8 + self._lines([[*self.columns, *self.names]])  # without it, Excel garbles UTF-8

    def check(self, record: Record, texts: Sequence[str]) -> None:
        if not texts and not self.layout.has_a_row_a_text and not record.is_empty_line:
            raise InputError("a table with a sentence a row cannot hold an empty text; write .jsonl")
        check_encodable("".join(texts))

    def encode(self, results: Results) -> bytes:
        if not self.layout.has_a_row_a_text:
            self._check_ids([record for record in results.records if record.rows is None])
        lines: list[list[Any]] = []
        for number, (record, extract, order) in enumerate(results.with_orders()):
            added = {kind: results.columns[kind][number] for kind in self.names.values()}
            lines += self._rows(record, extract, order, added)
        return self._lines(lines)

    def _rows(
        self, record: Record, extract: Extract | None, order: Sequence[int] | None, added: Mapping[str, Any]
    ) -> Iterator[list[Any]]:
        own = self._own_rows(record, None if extract is None or order is None else extract.sentences)
        if record.types is not None:
            warn_of_lost_numbers({name: cell for name, cell in own[0].items() if isinstance(cell, list | dict)})
        if not self.known.issuperset(own[0]) and (self.layout.keep is None or record.rows):
            self.left_out.warn()
        if extract is None or order is None:
            yield from ([*map(cells.get, self.columns), *added.values()] for cells in own)
            return
        constraints = _renumbered_constraints(record, extract, order) if extract.before else {}
        for place, index in enumerate(order):
            cells = {**own[index], **constraints, self.text_column: extract.sentences[index]}
            yield [*map(cells.get, self.columns), *(_of_sentence(*each, place, index) for each in added.items())]

    def _check_ids(self, records: Sequence[Record]) -> None:
        """Refuse or warn of ids that are written alike, since their rows would read back as one text."""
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
        """Return the user's cells for each sentence, in input order; or else those of the one row."""
        if record.rows is not None and not self.layout.has_a_row_a_text:
            return record.rows if record.rows[0].keys() <= self.known else list(map(self._respelt, record.rows))
        own_id = record.fields.get("id")
        fields = {"id": None} | _with_every_digit(record) | {"id": record.place.name if own_id is None else own_id}
        if self.layout.has_a_row_a_text:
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
        dates = {str(each.get("id")): each.get("date") for each in objects_in(documents)}
        rows = ({"sentence": text} | _origin(item, dates) for text, item in zip(texts, items, strict=True))
        return [_merged(fields, row) for row in rows] or [fields]

    def _respelt(self, row: Mapping[str, Any]) -> dict[str, Any]:
        """Return a row under the first file's spellings of the columns."""
        spellings = {plain_name(name): name for name in self.known}
        return {spellings.get(plain_name(name), name): cell for name, cell in row.items()}

    def _lines(self, rows: Sequence[Sequence[Any]]) -> bytes:
        text = io.StringIO()
        csv.writer(text, delimiter=self.delimiter).writerows([_inert(value) for value in row] for row in rows)
        return text.getvalue().encode(errors="backslashreplace")


class Tsv(Csv):
    delimiter = "\t"


def _of_sentence(kind: str, value: Any, place: int, index: int) -> Any:
    """Return the part of an added field that is about the sentence with this input `index`, now at `place`."""
    if value is not None and kind in ("order", "explanation", "found_in"):
        return value[index if kind == "found_in" else place]
    return [move for move in value if move.index == index] if value and kind == "moves" else value


def _renumbered_constraints(record: Record, extract: Extract, order: Sequence[int]) -> dict[str, Any]:
    """Return the record's constraints as indices of the rows that are written, so that they read back."""
    moved = extract.rearranged(order)
    first, last = moved.ends
    cells = {"first": first, "last": last, "before": [[u, v] for u, v in moved.before if u != first and v != last]}
    stated = dict(record.schema.columns)
    return {
        name: cells[name] for name in cells if record.fields.get(name) is not None and stated.get(name, name) == name
    }


def _with_every_digit(record: Record) -> dict[str, Any]:
    own = record.fields.keys() - RECORD_KEYS
    if record.line is None or all(isinstance(record.fields[name], str | int | None) for name in own):
        return record.fields
    return record.fields | {name: value for name, value in record.exact_fields().items() if name in own}


def _merged(of_record: dict[str, Any], of_sentence: dict[str, Any]) -> dict[str, Any]:
    """Return one row of both. A record's field gets a longer name if it could pass for its sentence's."""
    taken = {*of_sentence, *_ORIGIN_COLUMNS}
    return {f"record {name}" if name in taken else name: value for name, value in of_record.items()} | of_sentence


def _origin(item: object, dates: Mapping[str, Any]) -> dict[str, Any]:
    if not isinstance(item, dict):
        return {}
    origin = {name: item.get(name) for name in _ORIGIN_COLUMNS}
    own = {"sentence id" if name == "id" else name: value for name, value in item.items() if name != "text"}
    return origin | own | {"date": origin["date"] or dates.get(str(origin["doc"]))}


def _inert(value: Any) -> str:
    """Return the value as a cell that a spreadsheet shows, and does not run."""
    if isinstance(value, str):
        return f"'{value}" if _FORMULA.match(value) and not _NUMBER.fullmatch(value) else value
    if isinstance(value, float) and not math.isfinite(value):
        return "" if math.isnan(value) else _inert(str(value))
    text = encode_json(value).decode()
    return "" if text == "null" else _inert(json.loads(text)) if text.startswith('"') else text
