"""Output files that appear whole or not at all, the folders that they go in, and output to a terminal.

`tempfile` and `os.replace` alone would make the file private to its owner, and replace a link, a device or /dev/stdout.
"""

import io
import os
import re
import secrets
import shutil
import sys
import tempfile
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import IO, Any, cast

from ..errors import InputError
from .blocks import STANDARD_STREAM

_CONTROL_CODE = re.compile(rb"[\x01-\x08\x0b\x0c\x0e-\x1f\x7f]|\r(?!\0?\n)|\xc2[\x80-\x9f]")


def with_codes_shown(data: bytes) -> bytes:
    """Spell the control codes in UTF-8 as JSON does, but for tabs and line ends. JSON keeps its meaning."""
    return _CONTROL_CODE.sub(lambda code: b"\\u%04x" % code[0][-1], data)


STANDARD_OUTPUT = "standard output"

_DESCRIPTOR = re.compile(r"(?:/dev|/proc/(?P<process>\d+)(?:/task/\d+)?)/fd/(?P<number>\d+)")
_MOST_LINKS = 40


@contextmanager
def naming(name: object) -> Iterator[None]:
    """Put a file's name in any `OSError` raised inside. The system gives none for a failed write, as on a full disk."""
    try:
        yield
    except OSError as error:
        if error.errno is not None:
            error.filename = str(name)
        raise


class _Output(io.RawIOBase):
    """A file whose errors have its name. On a terminal, it shows control codes in place of sending them."""

    def __init__(self, file: IO[bytes], name: object) -> None:
        self._file, self._name, self._is_terminal = file, name, file.isatty()

    def writable(self) -> bool:
        return True

    def write(self, data: Any) -> int:
        with naming(self._name):
            self._file.write(with_codes_shown(bytes(data)) if self._is_terminal else data)
            self._file.flush()
        return memoryview(data).nbytes


@contextmanager
def _named(file: IO[bytes], name: object) -> Iterator[IO[bytes]]:
    """Yield the file as an `_Output`, and close it. What could not be written would otherwise fail again, unnamed."""
    try:
        yield cast(IO[bytes], _Output(file, name))
    except BaseException:
        with suppress(OSError):
            file.close()
        raise
    with naming(name):
        file.close()


def is_stream(path: str) -> bool:
    """Must the output be written in place? A pipe, a device, /dev/stdout or a link to that cannot be replaced."""
    target = Path(path)
    is_special = target.exists() and not target.is_file()
    return path == STANDARD_STREAM or is_special or _descriptor(target) is not None


def resolved(path: str | Path) -> Path:
    """Follow every link. Before Python 3.13, `Path.resolve` raises `RuntimeError` for a loop of them."""
    return Path(os.path.realpath(path))


def _descriptor(path: Path) -> re.Match[str] | None:
    """Return the open file that a path names, if it does. Links are taken one by one, since the last leads past it."""
    for _ in range(_MOST_LINKS):
        path = resolved(path.parent) / path.name
        if (found := _DESCRIPTOR.fullmatch(str(path))) or not path.is_symlink():
            return found
        path = path.parent / path.readlink()
    return None


def _open_stream(path: Path) -> IO[bytes]:
    """Open a stream. One of our own descriptors is duplicated, so that the shell's position in it moves on too."""
    found = _descriptor(path)
    if found and found["process"] in (None, str(os.getpid())) and path.exists():
        return os.fdopen(os.dup(int(found["number"])), "wb")
    return path.open("ab")


def check_destination(path: str, sources: Iterable[str]) -> None:
    if path == STANDARD_STREAM:
        return
    if path.endswith(("/", os.sep)) or Path(path).is_dir():
        raise InputError(f"{path} names a folder; name a file for the output")
    with suppress(FileNotFoundError, NotADirectoryError):
        Path(path).stat()  # raises for a loop of links, which `exists` takes for a missing file
    for folder in (Path(path).parent, resolved(path).parent):
        if not folder.is_dir():
            raise InputError(f"cannot write {path}: there is no folder {folder}")
    given = (Path("/dev/stdin" if source == STANDARD_STREAM else source) for source in sources)
    if Path(path).is_file() and any(each.exists() and each.samefile(path) for each in given):
        raise InputError(f"{path} is the input; name another file for the output")


@contextmanager
def replacing(path: Path) -> Iterator[IO[bytes]]:
    """Write beside `path`, and move the result into place only if nothing went wrong."""
    if is_stream(str(path)):
        with _named(_open_stream(path), path) as output:
            yield output
        return
    check_destination(str(path), ())
    name, path = path, path.resolve()
    partial = path.with_name(f".{path.name[:64]}.{secrets.token_hex(4)}.partial")
    try:
        with naming(name):
            file = partial.open("xb")
        with _named(file, name) as output:
            if path.exists():
                shutil.copymode(path, partial)
            yield output
            with naming(name):
                os.fsync(file.fileno())
        with naming(name):
            partial.replace(path)
    finally:
        partial.unlink(missing_ok=True)


@contextmanager
def temporary_file() -> Iterator[tuple[IO[bytes], IO[bytes]]]:
    """Yield a temporary file twice: to write, with errors that say where it is, and to read back."""
    file = tempfile.TemporaryFile()  # noqa: SIM115
    with _named(file, f"a temporary file in {tempfile.gettempdir()} (set TMPDIR to move it)") as output:
        yield output, file


@contextmanager
def open_output(path: str, *sources: str) -> Iterator[IO[bytes]]:
    """Standard output, or a file that is never one of `sources`."""
    check_destination(path, sources)
    if path == STANDARD_STREAM:
        yield cast(IO[bytes], _Output(sys.stdout.buffer, STANDARD_OUTPUT))
        return
    with replacing(Path(path)) as file:
        yield file


_UNFINISHED = ".partial"


def check_writable(folder: Path) -> None:
    """Raise `InputError` unless the folder can be made and written in. It is not made."""
    folder_and_parents = (folder.absolute(), *folder.absolute().parents)
    holder = next(each for each in folder_and_parents if os.path.lexists(each))
    to_make = [name for name in folder.absolute().relative_to(holder).parts if name != os.pardir]
    try:
        with tempfile.TemporaryDirectory(_UNFINISHED, ".", holder) as trial:
            Path(trial, *to_make).mkdir(parents=True, exist_ok=True)
            Path(trial, *to_make, "trial").write_bytes(b"A full disk still takes empty files.")
    except OSError as error:
        raise InputError(f"cannot write in {folder}: {error.strerror}") from None


def is_unfinished(path: Path) -> bool:
    """Is this the temporary name that `replacing` gives a file while it writes it?"""
    return path.name.startswith(".") and path.name.endswith(_UNFINISHED)


def remove_unfinished(path: Path) -> None:
    """Delete what killed runs had written of `path`."""
    for each in path.parent.iterdir():
        if is_unfinished(each) and each.name.lstrip(".").startswith(f"{path.name}."):
            each.unlink(missing_ok=True)
