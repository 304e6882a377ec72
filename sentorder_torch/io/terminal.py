"""Showing control codes on a terminal, which would otherwise obey them."""

import io
import re
from typing import IO, Any, cast

_CONTROL_CODE = re.compile(rb"[\x01-\x08\x0b\x0c\x0e-\x1f\x7f]|\r(?!\0?\n)|\xc2[\x80-\x9f]")


def with_codes_shown(data: bytes) -> bytes:
    """Spell the control codes in UTF-8 as JSON does, but for tabs and line ends. JSON keeps its meaning."""
    return _CONTROL_CODE.sub(lambda code: b"\\u%04x" % code[0][-1], data)


def guarded(file: IO[bytes]) -> IO[bytes]:
    """Return a file or a pipe as it is."""
    return cast(IO[bytes], _Terminal(file)) if file.isatty() else file


class _Terminal(io.RawIOBase):
    def __init__(self, file: IO[bytes]) -> None:
        self._file = file

    def writable(self) -> bool:
        return True

    def write(self, data: Any) -> int:
        self._file.write(with_codes_shown(bytes(data)))
        self._file.flush()
        return len(data)
