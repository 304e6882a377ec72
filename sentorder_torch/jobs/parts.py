"""The file that each rank writes, the receipt beside it, and joining them."""

import glob
import json
import platform
import re
import shutil
import zlib
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

from ..errors import InputError
from ..io import parquet_writer
from ..io.framing import Frame
from ..io.output import open_output, replacing

_STEP = 1 << 20
LOCAL = ("input's modification time", "sources' modification time")
"""What differs between machines that each hold a copy of the input."""
DEVICE_KIND = "kind of device"
"""A rank resumes only on the kind that it began on, but a cluster may give each rank another."""


Mark = list[int]
"""A file's size and checksum."""


def _split_ending(path: str) -> tuple[str, str]:
    found = re.fullmatch(r"(?is)(.*?)((?:\.[a-z]+)?(?:\.gz)?)", path)
    assert found is not None
    return found[1], found[2]


def part_name(output: str, number: int, world: int) -> str:
    stem, ending = _split_ending(output)
    return f"{stem}-{number:05}-of-{world:05}{ending}"


def rejects_name(output: str) -> str:
    return f"{output.removesuffix('.jsonl')}.rejects.jsonl"


def existing_parts(output: str) -> list[str]:
    stem, ending = map(glob.escape, _split_ending(output))
    return sorted(glob.glob(f"{stem}-{'[0-9]' * 5}-of-{'[0-9]' * 5}{ending}"))  # noqa: PTH207


def work_folder(output: str) -> Path:
    return Path(f"{Path(output).resolve()}.partial")


def mark_of(path: Path) -> Mark:
    size = checksum = 0
    with path.open("rb") as file:
        while data := file.read(_STEP):
            size, checksum = size + len(data), zlib.crc32(data, checksum)
    return [size, checksum]


def write_receipt(
    part: str, job: Mapping[str, Any], frame: Frame, body: tuple[int, int], counts: Sequence[int], marks: list[Mark]
) -> None:
    receipt: dict[str, Any] = {"job": job, "machine": platform.node(), "counts": counts, "marks": marks, "body": body}
    receipt |= {"separator": frame.separator.hex(), "is_parquet": frame.is_spooled}
    with replacing(_receipt_path(part)) as file:
        file.write(json.dumps(receipt).encode() + b"\n")


def read_receipt(part: str, rejects: str | None = None) -> dict[str, Any] | None:
    """None unless the part, and its `rejects` if named, are as they were written."""
    try:
        receipt: dict[str, Any] = json.loads(_receipt_path(part).read_bytes())
        files = zip(filter(None, (part, rejects)), receipt["marks"], strict=False)
        return receipt if all(mark_of(Path(path)) == mark for path, mark in files) else None
    except (FileNotFoundError, ValueError, LookupError, TypeError):
        return None


def join(output: str) -> list[dict[str, Any]]:
    """Write what one process would have, and the rejects too. The parts stay. Returns their receipts."""
    worlds = {int(_split_ending(name)[0][-5:]) for name in existing_parts(output)}
    if len(worlds) != 1:
        found = f"parts from runs of {' and '.join(map(str, sorted(worlds)))} ranks" if worlds else "no finished parts"
        raise InputError(f"{output} has {found}; they are named like {part_name(output, 0, 2)}")
    (world,) = worlds
    parts, receipts = [part_name(output, number, world) for number in range(world)], list[dict[str, Any]]()
    for part in parts:
        if (receipt := read_receipt(part)) is None:
            raise InputError(f"{part} is missing, unfinished or changed; it needs its {_receipt_path(part).name} too")
        receipts.append(receipt)
    _check_one_job(parts, receipts)
    with open_output(output, *parts) as file:
        if receipts[0]["is_parquet"]:
            parquet_writer.join(list(map(Path, parts)), file)
        else:
            file.writelines(_joined_bytes(parts, receipts))
        if rejects := receipts[0]["job"]["--rejects"]:
            _join_rejects(rejects_name(output) if rejects is True else rejects, receipts)
    return receipts


def _check_one_job(parts: Sequence[str], receipts: Sequence[Mapping[str, Any]]) -> None:
    first_here: dict[str, int] = {}
    for index, receipt in enumerate(receipts):
        for name, value in receipt["job"].items():
            other = first_here.setdefault(receipt["machine"], index) if name in LOCAL else 0
            if name != DEVICE_KIND and receipts[other]["job"].get(name) != value:
                raise InputError(f"{parts[index]} and {parts[other]} are from different jobs: the {name} differs")


def _joined_bytes(parts: Sequence[str], receipts: Sequence[Mapping[str, Any]]) -> Iterator[bytes]:
    pairs = list(zip(parts, receipts, strict=True))
    filled = [(part, each) for part, each in pairs if each["body"][1] > each["body"][0]] or pairs[:1]
    for index, (part, receipt) in enumerate(filled):
        begin = receipt["body"][0] if index else 0
        end = receipt["marks"][0][0] if index == len(filled) - 1 else receipt["body"][1]
        yield bytes.fromhex(receipt["separator"]) if index else b""
        with Path(part).open("rb") as file:
            file.seek(begin)
            yield from (file.read(min(_STEP, end - at)) for at in range(begin, end, _STEP))


def _join_rejects(path: str, receipts: Sequence[Mapping[str, Any]]) -> None:
    with open_output(path) as file:
        for number, receipt in enumerate(receipts):
            name = Path(part_name(path, number, len(receipts)))
            if mark_of(name) != receipt["marks"][1]:
                raise InputError(f"{name} has changed since it was written")
            with name.open("rb") as part:
                shutil.copyfileobj(part, file)


def _receipt_path(part: str) -> Path:
    return Path(f"{part}.done")
