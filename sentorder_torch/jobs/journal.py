"""A job's unfinished output, and the journal from which it can go on.

The journal's first line says what job it is. It gains a line after each chunk, with the size and checksum of all that
was written. Resuming takes the last line that the files bear out, so nothing needs to reach the disk in any order, and
a torn write costs one chunk.
"""

import json
import os
import shutil
import sys
import warnings
from collections.abc import Iterator, Mapping
from contextlib import suppress
from itertools import islice
from pathlib import Path
from typing import IO, Any, NamedTuple

import msgspec
from zlib_ng.zlib_ng import crc32, crc32_combine

from ..errors import InputError, SentorderWarning
from ..io.output import naming, replacing
from ..io.reader import Chunk
from ..io.writer import Frame

_FILES = ("journal", "output", "rejects")
_LARGE_WRITE = 1 << 18


class Counts(NamedTuple):
    done: int = 0
    rejected: int = 0
    not_found: int = 0
    """Sentences that are in none of the sources."""

    def plus(self, other: "Counts") -> "Counts":
        return Counts(*map(sum, zip(self, other, strict=True)))


class Checksum(NamedTuple):
    """The size and CRC-32 of some bytes."""

    size: int = 0
    crc: int = 0

    @classmethod
    def of_file(cls, path: str | Path) -> "Checksum":
        checksum = cls()
        with Path(path).open("rb") as file:
            while data := file.read(1 << 20):
                checksum = checksum.extended(data)
        return checksum

    def extended(self, data: bytes) -> "Checksum":
        return Checksum(self.size + len(data), crc32(data, self.crc))

    def followed_by(self, other: "Checksum") -> "Checksum":
        return Checksum(self.size + other.size, crc32_combine(self.crc, other.crc, other.size))


class FileOffset(NamedTuple):
    """A chunk's place in the unfinished output. Any process can write there."""

    path: Path
    offset: int
    separator: bytes
    """What goes between the last chunk and this one."""

    def write(self, body: bytes) -> Checksum:
        with naming(self.path), self.path.open("r+b") as file:
            file.seek(self.offset)
            file.writelines((self.separator, body))
            file.flush()
            if hasattr(os, "posix_fadvise") and len(body) > _LARGE_WRITE:
                # This starts the disk now, so that the last `fsync` has little to wait for.
                os.posix_fadvise(file.fileno(), 0, 0, os.POSIX_FADV_DONTNEED)
        return Checksum().extended(self.separator).extended(body)


class Progress(NamedTuple):
    """A line of the journal: how far the job has come."""

    chunks: int = 0
    input_crc: int = 0
    counts: Counts = Counts()
    output: Checksum = Checksum()
    rejects: Checksum = Checksum()


def work_folder(output: str) -> Path:
    return Path(f"{Path(output).resolve()}.partial")


class Journal:
    """The folder in which `output` grows. Call `begin`, then `reserve` and `add` for each chunk, and `finish`."""

    def __init__(self, output: str, frame: Frame) -> None:
        self.progress = Progress()
        self._name = output
        self._frame = frame
        self._folder = work_folder(output)
        self._reserved = 0
        if self._folder.is_file() or {each.name for each in self._folder.glob("*")} - set(_FILES):
            raise InputError(f"{self._folder} is needed for the unfinished output, but holds something else")
        self._folder.mkdir(exist_ok=True)
        self._log, self._output, self._rejects = ((self._folder / name).open("a+b") for name in _FILES)
        if not _lock(self._log):
            self.close()
            raise InputError(f"another run is writing {output}")

    def begin(self, identity: Mapping[str, Any], resume: bool | None) -> None:
        """Go on with an unfinished run, or start again. With `resume` None, go on if it was the same job."""
        self._log.seek(0)
        earlier = _parsed(self._log.readline()) or {}
        changed = [name for name in (*identity, *earlier) if earlier.get(name) != identity.get(name)]
        if earlier and changed and resume:
            raise InputError(
                f"cannot resume, because the {changed[0]} changed since {self._name} was begun; "
                "leave --resume out to start again"
            )
        if earlier and not changed and resume is not False:
            self._recover()
        else:
            if earlier:
                message = f"an unfinished {self._name} is being started again; --resume goes on with an unchanged job"
                warnings.warn(message, SentorderWarning, stacklevel=2)
            self._log.truncate(0)
            _append(self._log, json.dumps(identity).encode() + b"\n")
        self._output.truncate(self.progress.output.size)
        self._rejects.truncate(self.progress.rejects.size)
        if not self.progress.chunks:
            _append(self._output, self._frame.header)
            self.progress = Progress(output=Checksum().extended(self._frame.header))
        self._reserved = self.progress.output.size

    def skip_finished(self, chunks: Iterator[Chunk]) -> None:
        """Take from `chunks` those that an earlier run did, and check that they are as it read them."""
        crc = 0
        for chunk in islice(chunks, self.progress.chunks):
            crc = _chained(crc, chunk.checksum)
        if crc != self.progress.input_crc:
            raise InputError(f"cannot resume, because the input changed; delete {self._folder} to start again")

    def reserve(self, size: int) -> FileOffset:
        """Return the place of the next chunk's output. Places may be written in any order."""
        offset = FileOffset(Path(self._output.name), self._reserved, self._frame.lead(self._reserved, size))
        self._reserved += len(offset.separator) + size
        return offset

    def add(self, input_crc: int, counts: Counts, written: Checksum, rejects: bytes) -> None:
        """Record the next chunk, whose output has been `written` in its place."""
        before = self.progress
        after = Progress(
            chunks=before.chunks + 1,
            input_crc=_chained(before.input_crc, input_crc),
            counts=before.counts.plus(counts),
            output=before.output.followed_by(written),
            rejects=before.rejects.extended(rejects),
        )
        _append(self._rejects, rejects)
        _append(self._log, json.dumps(after).encode() + b"\n")
        self.progress = after

    def finish(self, rejects: str | None) -> Checksum:
        """Put the output and the rejects in their places, and return the output's checksum."""
        if rejects is not None:
            with replacing(Path(rejects)) as file:
                self._rejects.seek(0)
                shutil.copyfileobj(self._rejects, file)
        target = Path(self._name).resolve()
        if self._frame.assemble:
            with replacing(target) as file:
                self._frame.assemble(self._output, file)
            return Checksum.of_file(target)
        end = self._frame.end(self.progress.output.size)
        _append(self._output, end)
        with naming(self._output.name):
            os.fsync(self._output.fileno())
            self._output.close()
        if target.exists():
            shutil.copymode(target, self._output.name)
        Path(self._output.name).replace(target)
        return self.progress.output.extended(end)

    def discard(self) -> None:
        self.close()
        shutil.rmtree(self._folder, ignore_errors=True)

    def close(self) -> None:
        for file in (self._rejects, self._output, self._log):
            with suppress(OSError):  # a full disk fails again here
                file.close()

    def _recover(self) -> None:
        """Set `progress` to the journal's last line that the files bear out, and cut off the lines after it."""
        end = self._log.tell()
        while line := _parsed(self._log.readline()):
            before, after = self.progress, msgspec.convert(line, Progress)
            if not (
                _holds(self._output, before.output, after.output)
                and _holds(self._rejects, before.rejects, after.rejects)
            ):
                break
            self.progress, end = after, self._log.tell()
        self._log.truncate(end)


def _holds(file: IO[bytes], verified: Checksum, expected: Checksum) -> bool:
    """Does a file whose start is `verified` go on as `expected`?"""
    file.seek(verified.size)
    return verified.extended(file.read(expected.size - verified.size)) == expected


def _chained(crc: int, chunk_crc: int) -> int:
    return crc32(chunk_crc.to_bytes(8, "little"), crc)


def _lock(file: IO[bytes]) -> bool:
    """Return False if another process has locked the file. Some network file systems have no locks."""
    if sys.platform != "win32":
        import fcntl

        try:
            fcntl.lockf(file, fcntl.LOCK_EX | fcntl.LOCK_NB)  # which, unlike flock, workers do not inherit
        except OSError as error:
            return not isinstance(error, BlockingIOError | PermissionError)
    return True


def _append(file: IO[bytes], data: bytes) -> None:
    with naming(file.name):
        file.write(data)
        file.flush()


def _parsed(line: bytes) -> Any:
    """Return a line's JSON, or None if the line is torn."""
    try:
        return json.loads(line) if line.endswith(b"\n") else None
    except ValueError:
        return None
