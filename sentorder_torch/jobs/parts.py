"""The part of the output that each rank writes, the receipt beside it, and joining the parts."""

import glob
import json
import re
import shutil
from collections.abc import Iterator, Sequence
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

import msgspec

from ..errors import InputError
from ..io.formats import parquet
from ..io.output import open_output, replacing
from .journal import Checksum, Counts

# The entries of a job's identity that may differ between its ranks: the times from one machine's copy of the files to
# another's, and the device from one rank to the next.
INPUT_TIME = "input's modification time"
SOURCES_TIME = "sources' modification time"
DEVICE_KIND = "kind of device"

_COPY_SIZE = 1 << 20


@dataclass(frozen=True)
class Receipt:
    """What a rank writes beside its finished part, so that `join` needs to know nothing else."""

    job: dict[str, Any]
    """The job's identity."""
    machine: str
    counts: Counts
    checksums: tuple[Checksum, Checksum]
    """Of the part, and of its rejects."""
    body: tuple[int, int]
    """Where the records begin and end in the part, between its header and its footer."""
    separator: str
    """What goes between two parts' records, in hexadecimal."""
    is_parquet: bool

    def save(self, part: str) -> None:
        with replacing(_receipt_path(part)) as file:
            file.write(json.dumps(asdict(self)).encode() + b"\n")

    @staticmethod
    def load(part: str, rejects: str | None = None) -> "Receipt | None":
        """Return None unless the part, and its `rejects` if named, are as they were written."""
        try:
            receipt = msgspec.convert(json.loads(_receipt_path(part).read_bytes()), Receipt)
            files = zip(filter(None, (part, rejects)), receipt.checksums, strict=False)
            return receipt if all(Checksum.of_file(path) == checksum for path, checksum in files) else None
        except (FileNotFoundError, ValueError, msgspec.ValidationError):
            return None


def part_name(output: str, number: int, world: int) -> str:
    stem, ending = _split_ending(output)
    return f"{stem}-{number:05}-of-{world:05}{ending}"


def rejects_name(output: str) -> str:
    return f"{output.removesuffix('.jsonl')}.rejects.jsonl"


def existing_parts(output: str) -> list[str]:
    stem, ending = map(glob.escape, _split_ending(output))
    return sorted(glob.glob(f"{stem}-{'[0-9]' * 5}-of-{'[0-9]' * 5}{ending}"))  # noqa: PTH207


def join_parts(output: str) -> list[Counts]:
    """Write the output and the rejects that one process would have, and return each part's counts. The parts stay."""
    worlds = {int(_split_ending(name)[0][-5:]) for name in existing_parts(output)}
    if len(worlds) != 1:
        found = f"parts from runs of {' and '.join(map(str, sorted(worlds)))} ranks" if worlds else "no finished parts"
        raise InputError(f"{output} has {found}; they are named like {part_name(output, 0, 2)}")
    (world,) = worlds
    parts = [part_name(output, number, world) for number in range(world)]
    receipts = []
    for part in parts:
        if (receipt := Receipt.load(part)) is None:
            raise InputError(f"{part} is missing, unfinished or changed; it needs its {_receipt_path(part).name} too")
        receipts.append(receipt)
    _check_one_job(parts, receipts)
    with open_output(output, *parts) as file:
        if receipts[0].is_parquet:
            parquet.join(list(map(Path, parts)), file)
        else:
            file.writelines(_joined_bytes(parts, receipts))
        if rejects := receipts[0].job["--rejects"]:
            _join_rejects(rejects_name(output) if rejects is True else rejects, receipts)
    return [receipt.counts for receipt in receipts]


def _check_one_job(parts: Sequence[str], receipts: Sequence[Receipt]) -> None:
    first_on_machine: dict[str, int] = {}
    for index, receipt in enumerate(receipts):
        for name, value in receipt.job.items():
            other = first_on_machine.setdefault(receipt.machine, index) if name in (INPUT_TIME, SOURCES_TIME) else 0
            if name != DEVICE_KIND and receipts[other].job.get(name) != value:
                raise InputError(f"{parts[index]} and {parts[other]} are from different jobs: the {name} differs")


def _joined_bytes(parts: Sequence[str], receipts: Sequence[Receipt]) -> Iterator[bytes]:
    """Yield the records of every part that has any, with the header of the first and the footer of the last."""
    pairs = list(zip(parts, receipts, strict=True))
    filled = [(part, receipt) for part, receipt in pairs if receipt.body[1] > receipt.body[0]] or pairs[:1]
    for index, (part, receipt) in enumerate(filled):
        begin = receipt.body[0] if index else 0
        end = receipt.checksums[0].size if index == len(filled) - 1 else receipt.body[1]
        yield bytes.fromhex(receipt.separator) if index else b""
        with Path(part).open("rb") as file:
            file.seek(begin)
            yield from (file.read(min(_COPY_SIZE, end - at)) for at in range(begin, end, _COPY_SIZE))


def _join_rejects(path: str, receipts: Sequence[Receipt]) -> None:
    with open_output(path) as file:
        for number, receipt in enumerate(receipts):
            name = Path(part_name(path, number, len(receipts)))
            if Checksum.of_file(name) != receipt.checksums[1]:
                raise InputError(f"{name} has changed since it was written")
            with name.open("rb") as part:
                shutil.copyfileobj(part, file)


def _split_ending(path: str) -> tuple[str, str]:
    found = re.fullmatch(r"(?is)(.*?)((?:\.[a-z]+)?(?:\.gz)?)", path)
    assert found is not None
    return found[1], found[2]


def _receipt_path(part: str) -> Path:
    return Path(f"{part}.done")
