"""One checked text of a file."""

from typing import Any, NamedTuple

from ...drafts.remarks import Remark
from ...records.results import Checked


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
