"""Sharing a job between the ranks of torchrun. Each works out its own share, so none ever waits for another."""

import os
import warnings
from collections.abc import Generator, Sequence
from contextlib import closing
from itertools import accumulate
from pathlib import Path
from typing import NamedTuple

from ..errors import InputError, SentorderWarning
from ..io.blocks import STANDARD_STREAM, OnBytes
from ..io.readers.inputs import Chunk, Input, ReadOptions, each_input


class Rank(NamedTuple):
    number: int = 0
    world: int = 1
    local: int = 0
    on_this_machine: int = 1
    is_launched: bool = False

    @classmethod
    def of_this_process(cls) -> "Rank":
        """RANK alone is not enough: other launchers and cluster shells set it too."""
        if "TORCHELASTIC_RUN_ID" not in os.environ:
            return cls()
        number, world, local, here = (
            int(os.environ[name]) for name in ("RANK", "WORLD_SIZE", "LOCAL_RANK", "LOCAL_WORLD_SIZE")
        )
        return cls(number, world, local, here, True)

    def device(self, name: str) -> str:
        return f"cuda:{self.local}" if name == "cuda" and self.is_launched else name


def share(
    rank: Rank, first: Input, paths: Sequence[str], options: ReadOptions, size: int, on_bytes: OnBytes | None
) -> Generator[Chunk]:
    """The rank's run of the bytes of all files, end to end. A file that cannot be split goes where its middle is."""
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
                    message = "under torchrun, rows of one id in several files are taken for several texts"
                    warnings.warn(f"{message}, but for the parts of the first table", SentorderWarning, stacklevel=2)
                if length > 1.5 * (high - low):
                    message = (
                        f"{path} cannot be split (it is compressed, or not a record a line), so one rank reads it all"
                    )
                    warnings.warn(f"{message}; give several files, or plain JSON Lines", SentorderWarning, stacklevel=2)
                yield from opened.chunks(size)
