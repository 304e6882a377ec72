"""Records as JSON Lines or plain text."""

import json
from collections.abc import Iterable, Mapping, Sequence
from typing import IO, Any, Literal

import msgspec

from ..errors import InputError
from .reader import JSON_ENDINGS, Format, ending
from .record import Record

OutputFormat = Literal["jsonl", "text"]


def writes_text(path: str, stated: OutputFormat | None, input_format: Format) -> bool:
    """Plain text or JSON Lines: as stated, else by the file's ending, else text for text."""
    if stated is not None:
        return stated == "text"
    if ending(path) in (".csv", ".tsv", ".parquet", ".xlsx"):
        raise InputError(f"cannot write {ending(path)}; use JSON Lines (.jsonl) or plain text (.txt)")
    return ending(path) == ".txt" or (input_format is Format.TEXT and ending(path) not in JSON_ENDINGS)


def check_free(record: Record, names: Iterable[str]) -> None:
    for name in names:
        if name in record.fields:
            raise record.error(f'the record already has a field "{name}"; rename ours with --prefix')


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
        return json.dumps(fields, separators=(",", ":"), default=_as_built_in).encode()


def _as_built_in(value: object) -> Any:
    return float(bytes(value)) if isinstance(value, msgspec.Raw) else msgspec.to_builtins(value)
