"""Sharing a job between shards, or the ranks of torchrun. Each works out its own share, and waits for no other."""

import os
import re
import warnings
from collections.abc import Generator, Sequence
from contextlib import closing
from dataclasses import dataclass
from itertools import accumulate
from pathlib import Path
from typing import NamedTuple

from ..errors import InputError, SentorderWarning
from ..io.blocks import STANDARD_STREAM, OnBytes
from ..io.inputs import Input, ReadOptions, each_input
from ..io.reader import Chunk

_MOST_SHARDS = 99_999  # a part's name has five digits for them


@dataclass(frozen=True)
class Shard:
    """`--shard I/N`: a task's number, from 0, and how many tasks there are."""

    index: int
    count: int

    def __post_init__(self) -> None:
        if not 1 <= self.count <= _MOST_SHARDS:
            raise InputError(f"--shard I/N takes an N from 1 to {_MOST_SHARDS}, got {self.count}")
        if not 0 <= self.index < self.count:
            allowed = f"with {self.count} tasks I must be from 0 to {self.count - 1}"
            raise InputError(f"--shard counts from 0, so {allowed}, got {self.index}")

    @classmethod
    def parse(cls, text: str) -> "Shard":
        found = re.fullmatch(r"\s*([0-9]{1,9})/([0-9]{1,9})\s*", text)
        if found is None:
            raise InputError(f"--shard must be I/N, such as 0/8 for the first of eight tasks; got {text!r}")
        return cls(int(found[1]), int(found[2]))


class Rank(NamedTuple):
    """This process's `number`, among the `world` of processes that share a job."""

    number: int = 0
    world: int = 1
    local: int | None = None
    """Its number on this machine, under torchrun."""
    on_this_machine: int = 1
    is_launched: bool = False
    """torchrun or a scheduler started it, and will run the same command again if it fails."""

    @classmethod
    def of_this_process(cls, shard: Shard | None = None) -> "Rank":
        """Return the rank that `shard` and torchrun give. `RANK` alone does not count: other programs set it too."""
        index, shards = (shard.index, shard.count) if shard else (0, 1)
        if "TORCHELASTIC_RUN_ID" not in os.environ:
            return cls(index, shards, is_launched=shard is not None)
        number, world, local, here = (
            int(os.environ[name]) for name in ("RANK", "WORLD_SIZE", "LOCAL_RANK", "LOCAL_WORLD_SIZE")
        )
        return cls(index * world + number, shards * world, local, here, True)

    def device(self, name: str) -> str:
        return f"cuda:{self.local}" if name == "cuda" and self.local is not None else name

    @property
    def launcher(self) -> str:
        """What a message calls the cause of the sharing."""
        return "--shard" if self.local is None else "torchrun"


def warn_if_one_of_many_tasks() -> None:
    if (shard := _shard_of_scheduler()) is not None:
        message = (
            f"{shard[0]} says that this is one of several tasks, and each will do all of its input; if they all have "
            f"this input, share the work with --shard ${shard[0]}/{shard[1]}; otherwise give --shard 0/1"
        )
        warnings.warn(message, SentorderWarning, stacklevel=2)


def _shard_of_scheduler() -> tuple[str, str] | None:
    """Return the variable that numbers this task among several, and how a command line would give their count."""
    # sbatch sets SLURM_PROCID=0 and SLURM_NTASKS for a script that runs only once. It is srun that starts a step.
    is_in_step = "SLURM_STEP_NUM_TASKS" in os.environ
    counts = {"SLURM_ARRAY_TASK_ID": "SLURM_ARRAY_TASK_COUNT"}
    if is_in_step or os.environ.get("SLURM_PROCID") != "0":
        counts = {"SLURM_PROCID": "SLURM_STEP_NUM_TASKS" if is_in_step else "SLURM_NTASKS", **counts}
    for number, count in counts.items():
        if number in os.environ and os.environ.get(count, "1") != "1":
            return number, f"${count}"
    return ("JOB_COMPLETION_INDEX", "N") if "JOB_COMPLETION_INDEX" in os.environ else None


def chunks_of_rank(
    rank: Rank, first: Input, paths: Sequence[str], options: ReadOptions, size: int, on_bytes: OnBytes | None
) -> Generator[Chunk]:
    """Yield a rank's chunks. The files are laid end to end, and each rank takes an equal range of their bytes.

    A file that cannot be split goes whole to the rank that has its middle byte.
    """
    if rank.world == 1:
        for source in each_input(paths, options, on_bytes, first):
            yield from source.chunks(size)
        return
    if any(path == STANDARD_STREAM or Path(path).is_fifo() for path in paths):
        raise InputError("ranks cannot share a pipe; give files")
    lengths = [max(1, Path(path).stat().st_size) for path in paths]
    low, high = (sum(lengths) * number // rank.world for number in (rank.number, rank.number + 1))
    for index, (path, length, end) in enumerate(zip(paths, lengths, accumulate(lengths), strict=True)):
        part = range(max(0, low - end + length), min(length, high - end + length))
        if not part:
            continue
        with closing(Input(path, options, on_bytes) if index else first) as opened:
            if opened.can_split:
                yield from opened.chunks(size, part)
            elif length // 2 in part:
                if opened.ids and len(paths) > 1:
                    message = f"under {rank.launcher}, rows of one id in several files are taken for several texts"
                    warnings.warn(f"{message}, but for the parts of the first table", SentorderWarning, stacklevel=2)
                if length > 1.5 * (high - low):
                    message = (
                        f"{path} cannot be split (it is compressed, or not a record a line), so one rank reads it all"
                    )
                    warnings.warn(f"{message}; give several files, or plain JSON Lines", SentorderWarning, stacklevel=2)
                yield from opened.chunks(size)
