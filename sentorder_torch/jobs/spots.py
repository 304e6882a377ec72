"""A chunk's place in the unfinished output, which any process can fill."""

import os
from pathlib import Path
from typing import NamedTuple

from zlib_ng.zlib_ng import crc32

from ..io.output import naming

_WORTH_WRITING_OUT = 1 << 18


class Stored(NamedTuple):
    """Bytes that are in the output."""

    size: int
    checksum: int


class Spot(NamedTuple):
    path: Path
    offset: int
    lead: bytes
    """What goes between the last chunk and this one."""

    def fill(self, body: bytes) -> Stored:
        with naming(self.path), self.path.open("r+b") as file:
            file.seek(self.offset)
            file.writelines((self.lead, body))
            file.flush()
            if hasattr(os, "posix_fadvise") and len(body) > _WORTH_WRITING_OUT:
                os.posix_fadvise(file.fileno(), 0, 0, os.POSIX_FADV_DONTNEED)  # so that the disk works while we do
        return Stored(len(self.lead) + len(body), crc32(body, crc32(self.lead)))
