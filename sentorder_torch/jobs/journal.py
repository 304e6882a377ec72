"""A job's unfinished output, and the record from which it can go on.

The journal gains a line after each chunk, with the size and checksum of all that was written. Resuming takes the last
line that the files bear out, so nothing needs to reach the disk in any order, and a torn write costs one chunk.
"""

import json
import os
import shutil
import sys
import warnings
from collections.abc import Mapping
from contextlib import ExitStack, suppress
from pathlib import Path
from typing import IO, Any, NamedTuple

from zlib_ng.zlib_ng import crc32, crc32_combine

from ..errors import InputError, SentorderWarning
from ..io.framing import Frame
from ..io.output import naming, replacing
from ..io.parquet_writer import write_spool
from .job import Counts
from .parts import Mark, mark_of, work_folder
from .spots import Spot, Stored
from .stages import Written

_FILES = ("journal", "output", "rejects")


class Progress(NamedTuple):
    chunks: int = 0
    input_checksum: int = 0
    counts: Counts = Counts()


class _Growing:
    """A file that is only added to."""

    def __init__(self, file: IO[bytes]) -> None:
        self.file, self.size, self.checksum = file, 0, 0

    def add(self, data: bytes) -> None:
        _write(self.file, data)
        self.count(Stored(len(data), crc32(data)))

    def count(self, added: Stored) -> None:
        self.size += added.size
        self.checksum = crc32_combine(self.checksum, added.checksum, added.size)

    def checksum_up_to(self, size: int) -> int | None:
        self.file.seek(self.size)
        data = self.file.read(size - self.size)
        return crc32(data, self.checksum) if self.size + len(data) == size else None


class Journal:
    def __init__(self, output: str, frame: Frame) -> None:
        self.output, self.frame, self.folder = output, frame, work_folder(output)
        self.progress, self._open = Progress(), ExitStack()
        self._reserved = 0
        if self.folder.is_file() or {each.name for each in self.folder.glob("*")} - set(_FILES):
            raise InputError(f"{self.folder} is needed for the unfinished output, but holds something else")
        self.folder.mkdir(exist_ok=True)
        self._log, *files = (self._open.enter_context((self.folder / name).open("a+b")) for name in _FILES)
        self._body, self._rejects = map(_Growing, files)
        if sys.platform != "win32":
            import fcntl

            try:
                fcntl.lockf(self._log, fcntl.LOCK_EX | fcntl.LOCK_NB)  # which, unlike flock, workers do not inherit
            except (BlockingIOError, PermissionError):
                self.close()
                raise InputError(f"another run is writing {output}") from None
            except OSError:
                pass  # some network file systems have no locks

    def begin(self, identity: Mapping[str, Any], resume: bool | None) -> None:
        """With `resume` None, go on only if the unfinished run was the same job."""
        self._log.seek(0)
        earlier, kept = _parsed(self._log.readline()), 0
        changed = [name for name in (*identity, *earlier) if earlier.get(name) != identity.get(name)] if earlier else []
        if resume and changed:
            raise InputError(
                f"cannot resume, because the {changed[0]} changed since {self.output} was begun; "
                "leave --resume out to start again"
            )
        if earlier and resume is not False and not changed:
            kept = self._recover()
        elif earlier:
            message = f"an unfinished {self.output} is being started again; --resume goes on with an unchanged job"
            warnings.warn(message, SentorderWarning, stacklevel=2)
        for file, size in ((self._log, kept), *((each.file, each.size) for each in (self._body, self._rejects))):
            file.truncate(size)
        if not kept:
            self._append(identity)
        if not self.progress.chunks:
            self._body.add(self.frame.header)
        self._reserved = self._body.size

    def reserve(self, size: int) -> Spot:
        """Return the place of the next chunk's output. Places may be filled in any order."""
        spot = Spot(Path(self._body.file.name), self._reserved, self.frame.lead(self._reserved, size))
        self._reserved += len(spot.lead) + size
        return spot

    def add(self, written: Written, progress: Progress) -> None:
        """Record the next chunk, whose place has been filled."""
        assert written.in_output is not None
        self._body.count(written.in_output)
        self._rejects.add(written.rejects)
        self._append([progress, [(each.size, each.checksum) for each in (self._body, self._rejects)]])

    @property
    def body(self) -> tuple[int, int]:
        """Where the chunks begin and end in the output."""
        return len(self.frame.header), self._body.size

    def finish(self, rejects: str | None) -> list[Mark]:
        """Put the files in their places. Returns the marks of the output and of the rejects."""
        if rejects is not None:
            with replacing(Path(rejects)) as file:
                self._rejects.file.seek(0)
                shutil.copyfileobj(self._rejects.file, file)
        target, body = Path(self.output).resolve(), self._body.file
        if self.frame.is_spooled:
            with replacing(target) as file:
                write_spool(body, file)
            mark = mark_of(target)
        else:
            end = self.frame.end(self._body.size)
            mark = [self._body.size + len(end), crc32(end, self._body.checksum)]
            _write(body, end)
            with naming(body.name):
                os.fsync(body.fileno())
                body.close()
            if target.exists():
                shutil.copymode(target, body.name)
            Path(body.name).replace(target)
        return [mark, [self._rejects.size, self._rejects.checksum]]

    def discard(self) -> None:
        self.close()
        shutil.rmtree(self.folder, ignore_errors=True)

    def close(self) -> None:
        with suppress(OSError):  # a full disk fails again here
            self._open.close()

    def _append(self, entry: object) -> None:
        _write(self._log, json.dumps(entry).encode() + b"\n")

    def _recover(self) -> int:
        """Returns the size of the journal that holds."""
        kept = self._log.tell()
        while entry := _parsed(self._log.readline()):
            (chunks, checksum, counts), marks = entry
            files = list(zip((self._body, self._rejects), marks, strict=True))
            if any(file.checksum_up_to(size) != expected for file, (size, expected) in files):
                break
            for file, mark in files:
                file.size, file.checksum = mark
            self.progress, kept = Progress(chunks, checksum, Counts(*counts)), self._log.tell()
        return kept


def _write(file: IO[bytes], data: bytes) -> None:
    with naming(file.name):
        file.write(data)
        file.flush()


def _parsed(line: bytes) -> Any:
    try:
        return json.loads(line) if line.endswith(b"\n") else None
    except ValueError:
        return None
