"""The file that each rank writes, the receipt beside it, and joining them."""

import glob
import json
import re
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

from ..errors import InputError
from ..io import parquet
from ..io.framing import Frame
from ..io.output import open_output, replacing

_STEP = 1 << 20
LOCAL = ("input's modification time", "sources' modification time")
"""What differs between machines that each hold a copy of the input."""


def _split_ending(path: str) -> tuple[str, str]:
    found = re.fullmatch(r"(?is)(.*?)((?:\.[a-z]+)?(?:\.gz)?)", path)
    assert found is not None
    return found[1], found[2]


def part_name(output: str, number: int, world: int) -> str:
    stem, ending = _split_ending(output)
    return f"{stem}-{number:05}-of-{world:05}{ending}"


def rejects_name(output: str) -> str:
    return f"{_split_ending(output)[0]}.rejects.jsonl"


def existing_parts(output: str) -> list[str]:
    stem, ending = map(glob.escape, _split_ending(output))
    return sorted(glob.glob(f"{stem}-{'[0-9]' * 5}-of-{'[0-9]' * 5}{ending}"))  # noqa: PTH207


def work_folder(output: str) -> Path:
    return Path(f"{Path(output).resolve()}.partial")


def write_receipt(
    part: str, identity: Mapping[str, Any], frame: Frame, body: tuple[int, int], counts: Sequence[int]
) -> None:
    receipt = {"job": identity, "body": body, "separator": frame.separator.hex(), "is_parquet": frame.is_spooled}
    receipt |= {"size": body[1] + len(frame.end(body[1])), "counts": counts}
    with replacing(_receipt_path(part)) as file:
        file.write(json.dumps(receipt).encode() + b"\n")


def read_receipt(part: str) -> dict[str, Any] | None:
    """None unless the part is finished and whole."""
    try:
        receipt: dict[str, Any] = json.loads(_receipt_path(part).read_bytes())
        is_whole = Path(part).stat().st_size == receipt["size"] or receipt["is_parquet"]
    except (FileNotFoundError, ValueError, LookupError, TypeError):
        return None
    return receipt if is_whole and not work_folder(part).exists() else None


def forget_receipt(part: str) -> None:
    _receipt_path(part).unlink(missing_ok=True)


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
        if changed := [
            name
            for name, value in receipts[0]["job"].items()
            if name not in LOCAL and receipt["job"].get(name) != value
        ]:
            raise InputError(f"{part} and {parts[0]} are from different jobs: the {changed[0]} differs")
    with open_output(output, *parts) as file:
        if receipts[0]["is_parquet"]:
            parquet.join(list(map(Path, parts)), file)
        else:
            file.writelines(_joined_bytes(parts, receipts))
        if rejects := receipts[0]["job"]["--rejects"]:
            _join_rejects(rejects_name(output) if rejects is True else rejects, world)
    return receipts


def _joined_bytes(parts: Sequence[str], receipts: Sequence[Mapping[str, Any]]) -> Iterator[bytes]:
    pairs = list(zip(parts, receipts, strict=True))
    filled = [(part, each) for part, each in pairs if each["body"][1] > each["body"][0]] or pairs[:1]
    for index, (part, receipt) in enumerate(filled):
        begin = receipt["body"][0] if index else 0
        end = receipt["size"] if index == len(filled) - 1 else receipt["body"][1]
        yield bytes.fromhex(receipt["separator"]) if index else b""
        with Path(part).open("rb") as file:
            file.seek(begin)
            yield from (file.read(min(_STEP, end - at)) for at in range(begin, end, _STEP))


def _join_rejects(path: str, world: int) -> None:
    with open_output(path) as file:
        for number in range(world):
            with Path(part_name(path, number, world)).open("rb") as part:
                file.writelines(part)


def _receipt_path(part: str) -> Path:
    return Path(f"{part}.done")
