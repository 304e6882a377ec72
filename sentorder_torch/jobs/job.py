"""What a job is asked to do, and what makes two runs the same job."""

import hashlib
import json
from collections.abc import Iterable, Mapping
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any, Literal, NamedTuple

from .._version import __version__
from ..errors import InputError
from ..io.articles import files_in
from ..io.blocks import STANDARD_STREAM
from ..io.inputs import ReadOptions
from ..io.writers import OutputFormat
from .parts import LOCAL
from .ranks import Shard, check_shard

OnError = Literal["fail", "skip", "keep"]


class Counts(NamedTuple):
    done: int = 0
    rejected: int = 0
    not_found: int = 0
    """Sentences that are in none of the sources."""

    def plus(self, other: Iterable[int]) -> "Counts":
        return Counts(*map(sum, zip(self, other, strict=True)))


@dataclass(frozen=True, kw_only=True)
class Job:
    """The options that `order` and `score` share. Sizes are in MB."""

    inputs: list[str]
    output: str = STANDARD_STREAM
    reading: ReadOptions = field(default_factory=ReadOptions)
    output_format: OutputFormat | None = None
    model: str = "default"
    device: str = "cpu"
    prefix: str = ""
    keep: tuple[str, ...] | None = None
    on_error: OnError = "fail"
    rejects: str | None = None
    sources: str | None = None
    min_similarity: float | None = None
    resume: bool = False
    workers: int | None = None
    batch_memory: float | None = None
    chunk_size: float | None = None
    cache: Path | None = None
    shard: Shard | None = None
    task_options: Mapping[str, Any] = field(default_factory=dict)

    def __post_init__(self) -> None:
        if self.rejects is not None and self.on_error == "fail":
            raise InputError("--rejects needs --on-error skip or keep")
        if self.min_similarity is not None and self.sources is None:
            raise InputError("--min-similarity needs --sources")
        if self.shard is not None:
            check_shard(*self.shard)
        if self.chunk_size is not None and not 0.001 <= self.chunk_size <= 1024:
            raise InputError(f"--chunk-size must be from 0.001 to 1024 MB, got {self.chunk_size}")

    def identity(self, model_folder: Path | None, readings: object) -> dict[str, Any]:
        """All that the output depends on, as JSON, by the name that a message gives it."""
        options = asdict(self.reading) | dict(self.task_options)
        del options["expects_prose"], options["judges"]  # the task's options settle them
        names = ("output_format", "prefix", "keep", "on_error", "min_similarity", "batch_memory", "chunk_size")
        options |= {name: getattr(self, name) for name in names} | {"field": options.pop("columns")}
        options |= {"rejects": self.rejects or self.on_error != "fail", "device": self.device.partition(":")[0]}
        files = {name: Path(name) for name in self.inputs if Path(name).is_file()}
        articles = {} if self.sources is None else files_in(self.sources)
        identity = {
            "version of sentorder": __version__,
            "input": _digest([self.inputs, [path.stat().st_size for path in files.values()]]),
            LOCAL[0]: _digest([path.stat().st_mtime_ns for path in files.values()]),
            "sources": _digest({name: path.stat().st_size for name, path in articles.items()}),
            LOCAL[1]: _digest([path.stat().st_mtime_ns for path in articles.values()]),
            "model": self.model if model_folder is None else _digest((model_folder / "config.json").read_text()),
            "model's encoder": _digest(readings),
            **{f"--{name.replace('_', '-')}": value for name, value in options.items()},
        }
        as_stored: dict[str, Any] = json.loads(json.dumps(identity))
        return as_stored


def _digest(value: object) -> str:
    return hashlib.sha256(json.dumps(value).encode()).hexdigest()[:32]
