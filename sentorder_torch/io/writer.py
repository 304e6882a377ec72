"""What the writers share."""

from collections.abc import Mapping, Sequence
from typing import Any, ClassVar, NamedTuple

from ..errors import InputError, RunError
from .inputs import Chunk, Shape
from .record import Record, encode_fields


class Row(NamedTuple):
    record: Record
    added: Mapping[str, Any]
    """By our plain names. Those that the layout does not list are not written."""
    texts: Sequence[str] = ()
    """The sentences, as the record has them."""
    order: Sequence[int] | None = None


class Layout(NamedTuple):
    added: tuple[str, ...] = ()
    prefix: str = ""
    keep: tuple[str, ...] | None = None
    """The user's fields to write, if not all."""

    @property
    def scores(self) -> bool:
        return "score" in self.added


class Writer:
    """A file is its header, the chunks that `encode` gives with the separator between them, and its footer."""

    header = separator = footer = b""
    is_spooled: ClassVar[bool] = False

    def __init__(self, layout: Layout, first: Shape) -> None:
        self.layout = layout
        self.names = {layout.prefix + name: name for name in layout.added}
        self.taken = frozenset(name for name in self.names if layout.keep is None or name in layout.keep)

    @property
    def copies_lines(self) -> bool:
        """Whether it can hold any record, and writes each as its own JSON with our fields added."""
        return False

    def check_names(self, fields: Mapping[str, Any]) -> None:
        """Raise `RunError` if a record already has a field that we add."""
        if not self.taken.isdisjoint(fields):
            raise clash(next(name for name in self.names if name in self.taken and name in fields))

    def check(self, record: Record, texts: Sequence[str]) -> None:
        """Raise `InputError` for a record that the format cannot hold."""

    def encode(self, rows: Sequence[Row], chunk: Chunk | None = None) -> bytes:
        raise NotImplementedError

    def encode_lines(self, lines: Sequence[bytes], columns: Mapping[str, Sequence[Any]]) -> bytes:
        """Give the bytes that `encode` would, from lines that were read in bulk. Only for one that `copies_lines`."""
        raise NotImplementedError

    def _own_json(self, record: Record) -> bytes:
        """The user's own JSON is copied, so numbers keep every digit."""
        if self.layout.keep is not None:
            fields = record.exact_fields()
            return encode_fields({name: fields[name] for name in self.layout.keep if name in fields})
        return encode_fields(record.fields) if record.line is None or record.fault else record.line


def clash(name: str) -> RunError:
    return RunError(f'the record already has a field "{name}"; rename ours with --prefix')


def check_encodable(text: str) -> None:
    try:
        text.encode()
    except UnicodeEncodeError:
        raise InputError("only JSON can hold half a surrogate pair; write .jsonl") from None
