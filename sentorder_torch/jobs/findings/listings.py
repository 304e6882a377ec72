"""Findings as a linter's lines, and as JSON."""

from collections.abc import Sequence
from dataclasses import asdict
from typing import Any

from ...drafts.skipping import Skipped
from ...io.json_text import encode_json
from ...text.spelling import printable
from .examined import Examined, place_name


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
