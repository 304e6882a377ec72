"""Parquet. The columns of a Parquet input are passed on untouched."""

import json
from collections.abc import Sequence
from dataclasses import asdict
from typing import Any

from ...errors import located
from ...records.keys import RECORD_KEYS
from .. import parquet
from ..readers.inputs import Chunk, Shape
from ..readers.json_formats import parse_json
from ..record import Record
from .base import Layout, Row, Writer, check_encodable, encode_json


class Parquet(Writer):
    is_spooled = True

    def __init__(self, layout: Layout, first: Shape) -> None:
        super().__init__(layout, first)
        for record in first.start[:1]:
            with located(record.place):
                self.check_names(record.fields)
        # A table of no rows comes first, so that an empty output has columns too.
        if first.table:
            empty = first.table.columns.empty_table()
        else:
            empty = parquet.no_rows(name for record in first.start for name in self._plain_fields(record))
        self.header = self._spooled(empty, [])

    def check(self, record: Record, texts: Sequence[str]) -> None:
        if record.line is not None and (b"\\ud" in record.line or b"\\uD" in record.line):
            check_encodable(json.dumps([self._plain_fields(record), texts], ensure_ascii=False))

    def encode(self, rows: Sequence[Row], chunk: Chunk | None = None) -> bytes:
        if not rows:
            return b""
        if not isinstance(chunk, parquet.Rows):
            return self._spooled([self._plain_fields(row.record) for row in rows], rows)
        if len(rows) == len(chunk.batch):
            return self._spooled(chunk.batch, rows)
        places = [(row.record.place.number or 0) - (chunk.first.number or 0) for row in rows]
        return self._spooled(parquet.picked(chunk.batch, places), rows)

    def _plain_fields(self, record: Record) -> Any:
        fields = parse_json(self._own_json(record))
        if record.rejection is None:
            return fields
        return {
            name: value for name, value in fields.items() if name == "id" or name not in RECORD_KEYS
        }  # they may not fit

    def _spooled(self, own: Any, rows: Sequence[Row]) -> bytes:
        if self.layout.keep is not None and not isinstance(own, list):
            own = own.select([name for name in self.layout.keep if name in own.schema.names]).replace_schema_metadata()
        added = {name: (kind, [row.added.get(kind) for row in rows]) for name, kind in self.names.items()}
        for kind, values in added.values():
            if kind == "moves":
                values[:] = [moves and list(map(asdict, moves)) for moves in values]
            elif kind == "explanation":
                values[:] = [each and encode_json(each).decode() for each in values]
        return parquet.spooled(own, added)
