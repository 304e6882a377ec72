"""Output files that appear whole or not at all."""

import gzip
import os
import secrets
import shutil
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO, cast

from ..errors import InputError
from .lines import STANDARD_STREAM


@contextmanager
def replacing(path: Path) -> Iterator[IO[bytes]]:
    """Write beside `path`, and move the result into place only if nothing went wrong."""
    # A pipe or a device cannot be replaced, nor can /dev/stdout when it stands for a file.
    if (path.exists() and not path.is_file()) or path.parent in (Path("/dev"), Path("/dev/fd")):
        with path.open("ab") as file:
            yield file
        return
    if not path.parent.is_dir():
        raise InputError(f"cannot write {path}: there is no folder {path.parent}")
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
    """Standard output, or a file that is gzipped if its name says so. It is never one of `sources`."""
    if path == STANDARD_STREAM:
        yield sys.stdout.buffer
        sys.stdout.buffer.flush()
        return
    if path.endswith(("/", os.sep)):
        raise InputError(f"{path} names a folder; name a file for the output")
    given = [Path("/dev/stdin" if source == STANDARD_STREAM else source) for source in sources]
    if Path(path).is_file() and any(each.exists() and each.samefile(path) for each in given):
        raise InputError(f"{path} is the input; name another file for the output")
    with replacing(Path(path)) as file:
        if path.lower().endswith(".gz"):
            with gzip.GzipFile("", "wb", compresslevel=4, fileobj=file, mtime=0) as packed:
                yield cast(IO[bytes], packed)
        else:
            yield file
