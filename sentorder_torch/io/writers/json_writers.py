"""JSON Lines, and a JSON array."""

from collections.abc import Sequence

from ..reader import Chunk
from .base import Row, Writer, encode_json


class JsonLines(Writer):
    def encode(self, rows: Sequence[Row], chunk: Chunk | None = None) -> bytes:
        return b"\n".join([*map(self._object, rows), b""])

    def _object(self, row: Row) -> bytes:
        own, values = self._own_json(row.record), row.added
        added = {name: values[kind] for name, kind in self.names.items() if kind in values}
        if not added or not own[1:-1].strip():
            return encode_json(added) if added else own
        return own[:-1] + b"," + encode_json(added)[1:]


class JsonArray(JsonLines):
    header, separator, footer = b"[\n", b",\n", b"\n]\n"

    def encode(self, rows: Sequence[Row], chunk: Chunk | None = None) -> bytes:
        return self.separator.join(map(self._object, rows))
