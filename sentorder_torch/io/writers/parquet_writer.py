"""Parquet. The columns of a Parquet input are passed on untouched."""

import json
from collections.abc import Sequence
from dataclasses import asdict
from typing import Any

from ...errors import located
from ...records.keys import RECORD_KEYS
from ..json_text import encode_json
from ..readers.inputs import Chunk, Shape
from ..readers.json_formats import parse_json
from ..readers.parquet_rows import Rows
from ..record import Record
from . import parquet_spool
from .arrow_columns import columns_of
from .base import Layout, Row, Writer, check_encodable


class Parquet(Writer):
    is_spooled = True

    def __init__(self, layout: Layout, first: Shape) -> None:
        super().__init__(layout, first)
        for record in first.start[:1]:
            with located(record.place):
                self.check_names(record.fields)
        # A table of no rows comes first, so that an empty output has columns too.
        if first.table:
            empty = parquet_spool.empty_table(first.table.columns)
        else:
            empty = parquet_spool.no_rows(name for record in first.start for name in self._plain_fields(record))
        self.header = self._spooled(empty, [])

    def check(self, record: Record, texts: Sequence[str]) -> None:
        if record.line is not None and (b"\\ud" in record.line or b"\\uD" in record.line):
            check_encodable(json.dumps([self._plain_fields(record), texts], ensure_ascii=False))

    def encode(self, rows: Sequence[Row], chunk: Chunk | None = None) -> bytes:
        if not rows:
            return b""
        if not isinstance(chunk, Rows):
            types = next((row.record.types for row in rows if row.record.types), {})
            return self._spooled(columns_of([self._plain_fields(row.record) for row in rows], types), rows)
        if len(rows) == len(chunk.batch):
            return self._spooled(chunk.batch, rows)
        places = [(row.record.place.number or 0) - (chunk.first.number or 0) for row in rows]
        return self._spooled(parquet_spool.picked(chunk.batch, places), rows)

    def _plain_fields(self, record: Record) -> Any:
        if record.types is None:
            fields = parse_json(self._own_json(record))
        else:
            keep = self.layout.keep
            fields = {name: value for name, value in record.fields.items() if keep is None or name in keep}
        if record.rejection is None:
            return fields
        return {
            name: value for name, value in fields.items() if name == "id" or name not in RECORD_KEYS
        }  # they may not fit

    def _spooled(self, own: Any, rows: Sequence[Row]) -> bytes:
        if self.layout.keep is not None and not isinstance(own, dict):
            own = own.select([name for name in self.layout.keep if name in own.schema.names]).replace_schema_metadata()
        added = {name: (kind, [row.added.get(kind) for row in rows]) for name, kind in self.names.items()}
        for kind, values in added.values():
            if kind == "moves":
                values[:] = [moves and list(map(asdict, moves)) for moves in values]
            elif kind == "explanation":
                values[:] = [each and encode_json(each).decode() for each in values]
        return parquet_spool.spooled(own, added)
