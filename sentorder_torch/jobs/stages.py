"""The way of one chunk: read, tokenise, compute, write. All but `compute` can run in a worker with no device."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

from ..batches.buckets import buckets
from ..batches.devices import on_device
from ..errors import InputError, RunError
from ..io.readers.inputs import Chunk, bare
from ..io.record import Record
from ..io.writers.base import Row, Writer, encode_json
from ..io.writers.framing import Frame
from ..io.writers.json_writers import JsonLines
from ..models.explaining import explained
from ..records.extract import Extract
from ..records.results import Found
from ..runtime.memory import Budget
from ..sources.locating import Library
from ..text.spelling import printable
from .cache import Bucket, Cache
from .job import Counts, OnError
from .tasks import Task


class Written(NamedTuple):
    body: bytes
    rejects: bytes
    counts: Counts
    notes: list[str]
    """For standard error."""


class Read(NamedTuple):
    """A chunk's records, and for those that can be used, their extracts."""

    records: list[Record]
    extracts: list[Extract]
    requests: list[Any]
    found: list[list[Found | None]]
    lines: list[bytes] | None = None
    """In place of the records, if they were read in bulk."""


@dataclass(frozen=True)
class Stages:
    task: Task
    budget: Budget
    writer: Writer
    frame: Frame
    rejects_frame: Frame
    on_error: OnError = "fail"
    library: Library | None = None
    cache: Cache | None = None
    narrates: bool = False
    """Give as notes what the output has no place for."""

    def whole(self, chunk: Chunk) -> Written:
        read = self.read(chunk)
        return self.write(chunk, read, self.compute(self.tokenise(read.extracts), read.requests))

    def read(self, chunk: Chunk) -> Read:
        return self._read_in_bulk(chunk) or self._read_each(chunk)

    def _read_in_bulk(self, chunk: Chunk) -> Read | None:
        """The way of most large jobs. Anything unusual in the chunk leaves it to `_read_each`."""
        copies_json = isinstance(self.writer, JsonLines) and self.writer.layout.keep is None
        found = bare(chunk) if copies_json and self.library is None and not self.narrates else None
        if found is None or not self.writer.taken.isdisjoint(found.names):
            return None
        try:
            extracts = list(map(self.task.check, found.extracts))
            return Read([], extracts, list(map(self.task.request, found.fields, extracts)), [], found.lines)
        except InputError:
            return None

    def _read_each(self, chunk: Chunk) -> Read:
        read = Read(list(chunk.records()), [], [], [])
        writer = self.writer
        task = self.task
        for record in read.records:
            try:
                writer.check_names(record)
                extract = task.check(record.unplaced_extract())
                writer.check(record, extract.sentences)
                request = task.request(record.fields, extract)
                if self.library is not None:
                    extract, found = self.library.locate(extract)
                    read.found.append(found)
            except InputError as error:
                if self.on_error == "fail" or isinstance(error, RunError):
                    raise record.error(error) from None
                record.rejection = str(error)
            else:
                read.extracts.append(extract)
                read.requests.append(request)
        return read

    def tokenise(self, extracts: list[Extract]) -> list[Bucket]:
        def make() -> list[Bucket]:
            batch_of = self.task.panel.batch
            words = self.task.reads_words
            return [(each, batch_of([extracts[at] for at in each], words)) for each in buckets(extracts, self.budget)]

        return make() if self.cache is None else self.cache.get(extracts, make)

    def compute(self, batches: list[Bucket], requests: Sequence[Any]) -> list[Any]:
        outcomes: dict[int, Any] = {}
        for members, batch in batches:
            done = on_device(self.task.panel.device, self.task.compute, batch, [requests[at] for at in members])
            outcomes.update(zip(members, done, strict=True))
        return list(map(outcomes.__getitem__, range(len(requests))))

    def write(self, chunk: Chunk, read: Read, outcomes: list[Any]) -> Written:
        columns = self.task.columns(read.extracts, outcomes)
        if read.lines is not None:
            assert isinstance(self.writer, JsonLines)
            return Written(
                self.frame.packed(self.writer.encode_bare(read.lines, columns)), b"", Counts(len(outcomes)), []
            )
        if self.library is not None:
            columns["found_in"] = read.found
        rows = []
        rejects = []
        notes = list[str]()
        usable = zip(read.extracts, zip(*columns.values(), strict=True), strict=True)
        blank = dict.fromkeys(self.writer.layout.added)
        is_kept = self.on_error == "keep"
        for record in read.records:
            if record.rejection is not None:
                rejects.append(self._reject(record))
                rows += [Row(record, blank | {"error": record.rejection})] * is_kept
                continue
            extract, cells = next(usable)
            values = dict(zip(columns, cells, strict=True))
            if self.narrates:
                notes += _notes(record, extract, values)
            rows.append(Row(record, values, extract.sentences, values.get("order")))
        counts = Counts(len(read.extracts), len(rejects), sum(each.count(None) for each in read.found))
        body = self.frame.packed(self.writer.encode(rows, chunk))
        return Written(body, self.rejects_frame.packed(b"".join(rejects)), counts, notes)

    def _reject(self, record: Record) -> bytes:
        own = record.line if record.line is not None else encode_json(record.rows or record.fields)
        place = record.place
        text = own.decode(errors="backslashreplace")
        return (
            encode_json({"file": place.file.name, "line": place.line, "error": record.rejection, "record": text})
            + b"\n"
        )


def _notes(record: Record, extract: Extract, values: dict[str, Any]) -> list[str]:
    places = zip(extract.sentences, values.get("found_in", ()), strict=False)
    notes = [f"{record.place}: not found in the sources: {printable(text)}" for text, found in places if found is None]
    if values.get("explanation") is not None:
        notes.append(explained(str(record.place), values["ordered"], values["explanation"]))
    return notes
