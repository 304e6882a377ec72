"""The stages of one chunk: read, tokenise, compute, encode. Only `compute` uses the model's device."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

from ..data.batch import Batch
from ..data.batching import buckets
from ..data.extract import Extract
from ..data.results import Found
from ..errors import InputError, RunError
from ..io.reader import Chunk
from ..io.record import Record, encode_json
from ..io.sources import Library
from ..io.writer import Frame, Results, Writer
from ..runtime.devices import Budget
from ..tasks.base import AnyTask, OnError
from ..tasks.explanations import explained
from ..text.spelling import printable
from .cache import Bucket, TokenCache
from .journal import Checksum, Counts, FileOffset


class ParsedChunk(NamedTuple):
    """A chunk's records, checked. `extracts`, `requests` and `found` have an item for each one that can be used."""

    checksum: int
    records: list[Record]
    extracts: list[Extract]
    requests: list[Any]
    found: list[list[Found | None]]
    """Where each sentence is in the `--sources`; empty without those."""
    rejected: list[Record]
    """The others, each with its `rejection`."""


class BatchInputs(NamedTuple):
    """What a task computes on. The `indices` are those of the batch's extracts among the chunk's."""

    indices: list[int]
    batch: Batch
    requests: list[Any]


class BatchOutputs(NamedTuple):
    """What the task gave for the extracts at `indices`. Unpacking it takes Python time, and is left to `encode`."""

    indices: list[int]
    outputs: Iterable[Any]


class ChunkResult(NamedTuple):
    """The bytes that a chunk adds to the output and to the file of rejects."""

    body: bytes
    rejects: bytes
    counts: Counts
    notes: list[str]
    """For standard error."""
    input_crc: int
    written: Checksum = Checksum()
    """Of the body, once `written_at` has moved it into the output."""

    def written_at(self, offset: FileOffset) -> "ChunkResult":
        return self._replace(body=b"", written=offset.write(self.body))


@dataclass(frozen=True)
class Stages:
    """All that it takes to turn a chunk of the input into its part of the output."""

    task: AnyTask
    budget: Budget
    writer: Writer
    frame: Frame
    rejects_frame: Frame
    on_error: OnError
    library: Library | None
    cache: TokenCache | None
    gives_notes: bool
    """Explanations and unfound sentences go to standard error, as the output is plain text or a terminal."""

    def run(self, chunk: Chunk) -> ChunkResult:
        parsed = self.read(chunk)
        return self.encode(parsed, self.compute(self.tokenise(parsed)))

    def read(self, chunk: Chunk) -> ParsedChunk:
        """Parse and check every record. A bad one stops the job or is set aside, as `on_error` says."""
        writer, prepare = self.writer, self.task.prepare
        parsed = ParsedChunk(chunk.checksum, chunk.records(), [], [], [], [])
        _, records, extracts, requests, found, rejected = parsed
        for record in records:
            try:
                if not writer.reserved.isdisjoint(record.fields):
                    raise writer.clash(record.fields)
                extract, request = prepare(record.unplaced_extract(), record.fields)
                writer.check(record, extract.sentences)
                if self.library is not None:
                    extract, places = self.library.locate(extract)
                    found.append(places)
            except InputError as error:
                if self.on_error == "fail" or isinstance(error, RunError):
                    raise record.error(error) from None
                record.rejection = str(error)
                rejected.append(record)
            else:
                extracts.append(extract)
                requests.append(request)
        return parsed

    def tokenise(self, chunk: ParsedChunk) -> list[BatchInputs]:
        """Put extracts of like length together, in batches that fit the memory budget."""
        extracts = chunk.extracts

        def make() -> list[Bucket]:
            return [
                (indices, self.task.ensemble.batch([extracts[index] for index in indices], self.task.reads_words))
                for indices in buckets(extracts, self.budget)
            ]

        made = make() if self.cache is None else self.cache.get(extracts, make)
        return [BatchInputs(indices, batch, [chunk.requests[index] for index in indices]) for indices, batch in made]

    def compute(self, inputs: Sequence[BatchInputs]) -> list[BatchOutputs]:
        on_device = self.task.ensemble.on_device
        return [BatchOutputs(each.indices, on_device(self.task.compute, each.batch, each.requests)) for each in inputs]

    def encode(self, chunk: ParsedChunk, computed: Sequence[BatchOutputs]) -> ChunkResult:
        """Add the task's fields to each record, and encode the records in the output's format."""
        outputs: list[Any] = [None] * len(chunk.extracts)
        for batch in computed:
            for index, output in zip(*batch, strict=True):
                outputs[index] = output
        columns = self.task.columns(chunk.extracts, outputs)
        if self.library is not None:
            columns["found_in"] = chunk.found
        usable = [record for record in chunk.records if record.rejection is None] if chunk.rejected else chunk.records
        results = Results(usable, chunk.extracts, columns)
        notes = list(_notes(results)) if self.gives_notes else []
        body = self.writer.encode(_with_rejected(results, chunk.records) if self.on_error == "keep" else results)
        rejects = self.rejects_frame.packed(b"".join(map(_reject_line, chunk.rejected)))
        counts = Counts(len(chunk.extracts), len(chunk.rejected), sum(places.count(None) for places in chunk.found))
        return ChunkResult(self.frame.packed(body), rejects, counts, notes, chunk.checksum)


def _with_rejected(results: Results, records: list[Record]) -> Results:
    """Put the rejected records back in their places, with null results and an `error`."""

    def with_gaps(values: Sequence[Any]) -> Sequence[Any]:
        if len(values) == len(records):
            return values
        usable = iter(values)
        return [next(usable) if record.rejection is None else None for record in records]

    columns = {name: with_gaps(values) for name, values in results.columns.items()}
    return Results(records, with_gaps(results.extracts), columns | {"error": [each.rejection for each in records]})


def _reject_line(record: Record) -> bytes:
    own = record.line if record.line is not None else encode_json(record.rows or record.fields)
    text = own.decode(errors="backslashreplace")
    place = record.place
    return encode_json({"file": place.file, "line": place.line, "error": record.rejection, "record": text}) + b"\n"


def _notes(results: Results) -> Iterator[str]:
    records, extracts, columns = results
    for number, (record, extract) in enumerate(zip(records, extracts, strict=True)):
        if extract is not None and "found_in" in columns:
            for text, found in zip(extract.sentences, columns["found_in"][number], strict=False):
                if found is None:
                    yield printable(f"{record.place}: not found in the sources: {text}")
        if "explanation" in columns and (steps := columns["explanation"][number]) is not None:
            yield explained(str(record.place), columns["ordered"][number], steps)
