"""Output files that appear whole or not at all."""

import os
import secrets
import shutil
import sys
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO

from ..errors import InputError
from .blocks import STANDARD_STREAM


def is_stream(path: str) -> bool:
    """A pipe or a device cannot be replaced, nor can /dev/stdout when it stands for a file."""
    target = Path(path)
    is_special = target.exists() and not target.is_file()
    return path == STANDARD_STREAM or is_special or target.parent in (Path("/dev"), Path("/dev/fd"))


def check_destination(path: str, sources: Iterable[str]) -> None:
    if path == STANDARD_STREAM:
        return
    if path.endswith(("/", os.sep)) or Path(path).is_dir():
        raise InputError(f"{path} names a folder; name a file for the output")
    if not Path(path).parent.is_dir():
        raise InputError(f"cannot write {path}: there is no folder {Path(path).parent}")
    given = (Path("/dev/stdin" if source == STANDARD_STREAM else source) for source in sources)
    if Path(path).is_file() and any(each.exists() and each.samefile(path) for each in given):
        raise InputError(f"{path} is the input; name another file for the output")


@contextmanager
def replacing(path: Path) -> Iterator[IO[bytes]]:
    """Write beside `path`, and move the result into place only if nothing went wrong."""
    if is_stream(str(path)):
        with path.open("ab") as file:
            yield file
        return
    check_destination(str(path), ())
    path = path.resolve()
    partial = path.with_name(f".{path.name[:64]}.{secrets.token_hex(4)}.partial")
    try:
        with partial.open("xb") as file:
            if path.exists():
                shutil.copymode(path, partial)
            yield file
            file.flush()
            os.fsync(file.fileno())
        partial.replace(path)
    finally:
        partial.unlink(missing_ok=True)


@contextmanager
def open_output(path: str, *sources: str) -> Iterator[IO[bytes]]:
    """Standard output, or a file that is never one of `sources`."""
    check_destination(path, sources)
    if path == STANDARD_STREAM:
        yield sys.stdout.buffer
        sys.stdout.buffer.flush()
        return
    with replacing(Path(path)) as file:
        yield file
