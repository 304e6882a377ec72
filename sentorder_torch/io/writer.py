"""Records as JSON Lines or plain text."""

import json
from collections.abc import Mapping, Sequence
from typing import IO, Any

import msgspec

from .reader import Record


def write_json(file: IO[bytes], record: Record, added: Mapping[str, Any]) -> None:
    """Write the record with new fields at its end. The user's own JSON is copied, so numbers keep every digit."""
    own = _encode(record.fields) if record.line is None else record.line.strip().encode()
    file.write(own[:-1] + b"," + _encode(added)[1:] + b"\n" if added else own + b"\n")


class TextWriter:
    """A sentence a line, with a blank line between texts."""

    def __init__(self, file: IO[bytes]) -> None:
        self.file, self.separator = file, b""

    def write(self, record: Record, sentences: Sequence[str]) -> None:
        if not sentences or any(not each.strip() or "\n" in each or "\r" in each for each in sentences):
            raise record.error("plain text cannot hold an empty text or sentence, or a line break in one; write .jsonl")
        try:
            self.file.write(self.separator + "\n".join(sentences).encode() + b"\n")
        except UnicodeEncodeError:
            raise record.error("plain text cannot hold half a surrogate pair; write .jsonl") from None
        self.separator = b"\n"


def _encode(fields: Mapping[str, Any]) -> bytes:
    try:
        return msgspec.json.encode(fields)
    except UnicodeEncodeError:  # half a surrogate pair, which only an escape can spell
        return json.dumps(fields, separators=(",", ":"), default=msgspec.to_builtins).encode()
