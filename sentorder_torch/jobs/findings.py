"""What `sentorder check` found, as a linter's lines and as JSON."""

from collections.abc import Sequence
from dataclasses import asdict
from typing import Any, NamedTuple

from ..data.results import Checked
from ..drafts.draft import Skipped
from ..drafts.remarks import Remark
from ..io.record import encode_json
from ..text.spelling import printable


class Examined(NamedTuple):
    """A paragraph or a record. The `remarks` are those of its findings that are to be reported."""

    file: str
    line: int | None
    id: Any
    checked: Checked
    remarks: list[Remark]


def place_name(file: str, *numbers: int | None) -> str:
    """Return the file with its line and column, as far as they are known."""
    return ":".join([file, *(str(number) for number in numbers if number is not None)])


class Listing:
    """A report is its header, the body for each text in turn, and its footer. This one has a line for each finding."""

    header = b""

    def body(self, text: Examined) -> bytes:
        lines = (
            printable(f"{place_name(text.file, each.line, each.column)}: {each.kind}: {each.message}") + "\n"
            for each in text.remarks
        )
        return "".join(lines).encode()

    def footer(self, skipped: Sequence[tuple[str, Skipped]]) -> bytes:
        return b""


class JsonLines(Listing):
    def body(self, text: Examined) -> bytes:
        return b"".join(encode_json(each) + b"\n" for each in _objects(text))


class JsonArray(Listing):
    header = b"["

    def __init__(self) -> None:
        self._is_empty = True

    def body(self, text: Examined) -> bytes:
        parts = []
        for each in _objects(text):
            parts += [b"\n" if self._is_empty else b",\n", encode_json(each)]
            self._is_empty = False
        return b"".join(parts)

    def footer(self, skipped: Sequence[tuple[str, Skipped]]) -> bytes:
        return b"]\n" if self._is_empty else b"\n]\n"


def _objects(text: Examined) -> list[dict[str, Any]]:
    return [{"file": text.file, **asdict(remark), "id": text.id} for remark in text.remarks]
