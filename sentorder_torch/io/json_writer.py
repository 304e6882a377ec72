"""JSON Lines, and a JSON array."""

from collections.abc import Iterable, Mapping, Sequence
from functools import cache
from operator import itemgetter
from typing import Any

import msgspec

from .inputs import Chunk
from .record import encode_json
from .writer import Row, Writer


class JsonLines(Writer):
    @property
    def copies_lines(self) -> bool:
        return self.layout.keep is None

    def encode(self, rows: Sequence[Row], chunk: Chunk | None = None) -> bytes:
        return self._joined(map(self._object, rows))

    def encode_lines(self, lines: Sequence[bytes], columns: Mapping[str, Sequence[Any]]) -> bytes:
        kinds = {kind: name for name, kind in self.names.items() if kind in columns}
        added = map(msgspec.json.encode, map(_struct(tuple(kinds.items())), *map(columns.__getitem__, kinds)))
        own = map(itemgetter(slice(-1)), lines)
        ours = map(itemgetter(slice(1, None)), added)
        return self._joined(map(b",".join, zip(own, ours, strict=True)))

    def _joined(self, objects: Iterable[bytes]) -> bytes:
        return b"\n".join([*objects, b""])

    def _object(self, row: Row) -> bytes:
        own = self._own_json(row.record)
        values = row.added
        added = {name: values[kind] for name, kind in self.names.items() if kind in values}
        if not added or not own[1:-1].strip():
            return encode_json(added) if added else own
        return own[:-1] + b"," + encode_json(added)[1:]


class JsonArray(JsonLines):
    header = b"[\n"
    separator = b",\n"
    footer = b"\n]\n"

    def _joined(self, objects: Iterable[bytes]) -> bytes:
        return self.separator.join(objects)


@cache
def _struct(names: tuple[tuple[str, str], ...]) -> Any:
    return msgspec.defstruct("Added", [kind for kind, _ in names], rename=dict(names), gc=False)
