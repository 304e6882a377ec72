"""The way of one chunk: read, tokenise, compute, write. All but `compute` can run in a worker with no device."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import chain
from typing import Any, NamedTuple

from ..data.batch import Batch
from ..data.batching import buckets
from ..data.extract import Extract
from ..data.results import Found
from ..errors import InputError, RunError
from ..io.chunks import Parsed
from ..io.framing import Frame
from ..io.inputs import Chunk
from ..io.record import Record, encode_json
from ..io.sources import Library
from ..io.writer import Row, Writer
from ..runtime.devices import Budget
from ..tasks.base import AnyTask
from ..tasks.explanations import explained
from ..text.spelling import printable
from .cache import Bucket, Cache
from .job import Counts, OnError
from .spots import Spot, Stored

Load = tuple[Batch, list[Any]]
"""A batch, and the request of each of its extracts."""


class Written(NamedTuple):
    body: bytes
    rejects: bytes
    counts: Counts
    notes: list[str]
    """For standard error."""
    in_output: Stored | None = None
    """Set once the body has been written, and is no longer held."""

    @property
    def size(self) -> int:
        return len(self.body)

    def stored(self, spot: Spot) -> "Written":
        return self._replace(body=b"", in_output=spot.fill(self.body))


class Read(NamedTuple):
    """A chunk's records, and what came of checking them. The first three lists are of those that can be used."""

    parsed: Parsed
    extracts: list[Extract]
    requests: list[Any]
    found: list[list[Found | None]]
    """Empty without a library."""
    rejected: list[Record]
    """The others, each with its `rejection`."""


@dataclass(frozen=True)
class Stages:
    task: AnyTask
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
        batches = self.tokenise(read.extracts)
        computed = self.compute(loads_of(batches, read.requests))
        return self.write(chunk, read, [members for members, _ in batches], computed)

    def read(self, chunk: Chunk) -> Read:
        """Check every record, however it was parsed. A bad one stops the job or is set aside, as `on_error` says."""
        task = self.task
        writer = self.writer
        holds_any_record = writer.copies_lines
        parsed = Parsed(chunk, tries_bulk=holds_any_record and self.library is None and not self.narrates)
        extracts = []
        requests = []
        found = []
        rejected = []
        for index, fields in enumerate(parsed.fields):
            try:
                writer.check_names(fields)
                extract, request = task.prepare(parsed.extract(index), fields)
                if not holds_any_record:
                    writer.check(parsed.records[index], extract.sentences)
                if self.library is not None:
                    extract, places = self.library.locate(extract)
                    found.append(places)
            except InputError as error:
                record = parsed.records[index]
                if self.on_error == "fail" or isinstance(error, RunError):
                    raise record.error(error) from None
                record.rejection = str(error)
                rejected.append(record)
            else:
                extracts.append(extract)
                requests.append(request)
        return Read(parsed, extracts, requests, found, rejected)

    def tokenise(self, extracts: list[Extract]) -> list[Bucket]:
        def make() -> list[Bucket]:
            return [
                (members, self.task.ensemble.batch([extracts[index] for index in members], self.task.reads_words))
                for members in buckets(extracts, self.budget)
            ]

        return make() if self.cache is None else self.cache.get(extracts, make)

    def compute(self, loads: Sequence[Load]) -> list[Iterable[Any]]:
        """Return the outcomes of each batch, unread, since that takes a step in Python for each."""
        return [self.task.ensemble.on_device(self.task.compute, *load) for load in loads]

    def write(self, chunk: Chunk, read: Read, members: list[list[int]], computed: list[Iterable[Any]]) -> Written:
        """Take each batch's indices among the extracts, and its outcomes."""
        outcomes = dict(zip(chain.from_iterable(members), chain.from_iterable(computed), strict=True))
        columns = self.task.columns(read.extracts, list(map(outcomes.__getitem__, range(len(outcomes)))))
        if self.library is not None:
            columns["found_in"] = read.found
        notes: list[str] = []
        if read.parsed.lines is not None and not read.rejected:
            body = self.writer.encode_lines(read.parsed.lines, columns)
        else:
            rows, notes = self._rows(read, columns)
            body = self.writer.encode(rows, chunk)
        rejects = b"".join(map(_reject, read.rejected))
        counts = Counts(len(read.extracts), len(read.rejected), sum(places.count(None) for places in read.found))
        return Written(self.frame.packed(body), self.rejects_frame.packed(rejects), counts, notes)

    def _rows(self, read: Read, columns: dict[str, Sequence[Any]]) -> tuple[list[Row], list[str]]:
        """Return the rows to write, and the notes on them."""
        rows = []
        notes = []
        usable = zip(read.extracts, zip(*columns.values(), strict=True), strict=True)
        blank = dict.fromkeys(self.writer.layout.added)
        for record in read.parsed.records:
            if record.rejection is not None:
                if self.on_error == "keep":
                    rows.append(Row(record, blank | {"error": record.rejection}))
                continue
            extract, cells = next(usable)
            values = dict(zip(columns, cells, strict=True))
            if self.narrates:
                notes += _notes(record, extract, values)
            rows.append(Row(record, values, extract.sentences, values.get("order")))
        return rows, notes


def loads_of(batches: Sequence[Bucket], requests: Sequence[Any]) -> list[Load]:
    return [(batch, list(map(requests.__getitem__, members))) for members, batch in batches]


def _reject(record: Record) -> bytes:
    own = record.line if record.line is not None else encode_json(record.rows or record.fields)
    text = own.decode(errors="backslashreplace")
    place = record.place
    return encode_json({"file": place.file.name, "line": place.line, "error": record.rejection, "record": text}) + b"\n"


def _notes(record: Record, extract: Extract, values: dict[str, Any]) -> list[str]:
    places = zip(extract.sentences, values.get("found_in", ()), strict=False)
    notes = [printable(f"{record.place}: not found in the sources: {text}") for text, found in places if found is None]
    if values.get("explanation") is not None:
        notes.append(explained(str(record.place), values["ordered"], values["explanation"]))
    return notes
