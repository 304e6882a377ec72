"""From what the user names to files: globs, and the folders of parts that Spark, Dask and `datasets` write."""

import glob
import re
import warnings
from collections.abc import Iterable, Sequence
from itertools import takewhile
from pathlib import Path

from ..errors import InputError, SentorderWarning
from .blocks import STANDARD_STREAM
from .compression import ending
from .formats.perm import PERM_NAME

_PART = re.compile(r"part[-._](?:[mr]-)?\d+.*|(?P<name>.+)-\d+-of-\d+.*|data_\d+\..+")
_PARTITION = re.compile(r"([^=]+)=.*")
_RECORD_ENDINGS = {".jsonl", ".ndjson", ".json", ".csv", ".tsv", ".parquet"}


def expanded(patterns: Iterable[str]) -> list[str]:
    """Return the files that each pattern matches, by name; for shells that do not, and for more files than they take.

    A folder of parts gives its parts.
    """
    paths = []
    for pattern in patterns:
        if pattern != STANDARD_STREAM and Path(pattern).is_dir():
            paths += _parts_in(Path(pattern)) or [pattern]
        elif pattern == STANDARD_STREAM or Path(pattern).exists() or glob.escape(pattern) == pattern:
            paths.append(pattern)
        elif matches := sorted(each for each in glob.glob(pattern, recursive=True) if Path(each).is_file()):  # noqa: PTH207
            paths += matches
        else:
            raise InputError(f"no file matches {pattern}")
    return paths


def later_parts(paths: Sequence[str], index: int) -> list[str]:
    """Return the paths right after one that are parts of the same table."""
    table = _table_of(paths[index])
    later = (paths[at] for at in range(index + 1, len(paths)))
    return [] if table is None else list(takewhile(lambda path: _table_of(path) == table, later))


def _table_of(path: str) -> tuple[Path, str | None, str] | None:
    file = Path(path)
    part = _PART.fullmatch(file.name)
    if part is None:
        return None
    folder = next(each for each in file.parents if not _PARTITION.fullmatch(each.name))
    return folder, part["name"], ending(path)


def _parts_in(folder: Path) -> list[str]:
    """Return the files that are named as parts; or else all the files, if they are records of one format."""
    files = sorted(_visible_files(folder), key=_in_counting_order)
    parts = [each for each in files if _PART.fullmatch(each.name)]
    endings = {ending(each.name) for each in files}
    if not parts and len(endings) == 1 and endings <= _RECORD_ENDINGS:
        parts = files
    if not parts or any(PERM_NAME.fullmatch(each.name) for each in files):
        return []
    if strays := sorted(set(files) - set(parts)):
        _warn(f"{folder}: passed over {len(strays)} files that are not named as parts, such as {strays[0].name}")
    if columns := [name for name in parts[0].relative_to(folder).parent.parts if _PARTITION.fullmatch(name)]:
        _warn(f"{folder}: a column in the names of folders, such as {columns[0]}, is not read; keep it in the files")
    return list(map(str, parts))


def _visible_files(folder: Path) -> Iterable[Path]:
    """Yield the files of a folder and its partitions, but not hidden ones, or Spark's marks and logs."""
    for each in folder.iterdir():
        if each.name.startswith((".", "_")):
            continue
        if each.is_dir() and _PARTITION.fullmatch(each.name):
            yield from _visible_files(each)
        else:
            yield each


def _in_counting_order(path: Path) -> str:
    return re.sub(r"\d+", lambda number: number[0].zfill(20), str(path))


def _warn(message: str) -> None:
    warnings.warn(message, SentorderWarning, stacklevel=2)
