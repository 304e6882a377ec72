"""Barzilay and Lapata's corpora: a file for each permutation of a text, in a folder or an archive."""

import io
import lzma
import re
import tarfile
import warnings
import zipfile
import zlib
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from pathlib import Path, PurePosixPath
from typing import IO

from ...data.values import places_in
from ...errors import InputError, SentorderWarning
from ..blocks import STANDARD_STREAM, Lines, TextStream, is_blank
from ..compression import decompressed
from ..reader import InputFile, Reader
from ..record import Place, Record

MAX_BYTES = 256 << 20
PERM_NAME = re.compile(r"(?i)(?P<text>.+)\.perm-(?P<number>\d+)(-p)?(\.gz)?")
_ORIGINAL, _UNNUMBERED = 1, -1
_ZIPPED_FORMATS = {
    "xl/workbook.xml": "an Excel workbook; save a sheet as CSV",
    "word/document.xml": "a Word document; save it as plain text or Markdown",
    "META-INF/manifest.xml": "an OpenDocument file; save it as CSV or plain text",
    "/data.pkl": "a file of torch.save, which is never loaded, since it can run code; save it as JSON Lines",
}


def read(file: InputFile) -> Reader:
    if is_collection(file):
        return Reader(_collection_records(Path(file.path), file.encoding))
    return Reader(
        [Record({"sentences": _sentences(file.stream.lines(), file.name)}, Place(file.name), plain_text=True)]
    )


def is_collection(file: InputFile) -> bool:
    """Is it a folder, or a tar or zip archive?"""
    path = Path(file.path)
    if file.path == STANDARD_STREAM or not path.is_file():
        return file.path != STANDARD_STREAM and path.is_dir()
    try:
        return _is_zip(path) or tarfile.is_tarfile(path)
    except (EOFError, zlib.error, lzma.LZMAError):
        return False


def _is_zip(path: Path) -> bool:
    """`zipfile.is_zipfile` searches the end of a file, and now and then finds its mark in gzip data."""
    with path.open("rb") as file:
        return file.read(4) == b"PK\x03\x04"


def is_member(file: InputFile) -> bool:
    """Is it one file of a permuted text: numbered, or the original beside numbered ones?"""
    return bool(PERM_NAME.fullmatch(Path(file.path).name)) or Path(f"{file.path}.perm-2").is_file()


def _collection_records(path: Path, encoding: str | None) -> Iterator[Record]:
    """Yield a record for each text, by name. The files are read into memory, and never unpacked to disk."""
    texts, others = defaultdict[str, dict[int, tuple[str, bytes]]](dict), {}
    for name, content in sorted(_contents(path).items()):
        if found := PERM_NAME.fullmatch(name):
            texts[found["text"]].setdefault(int(found["number"]), (name, content))
        else:
            others[name] = content
    if not texts:
        raise InputError(f"{path}: {_why_not_read(path, others)}")
    if strays := sorted(others.keys() - texts.keys()):
        message = f"{path}: passed over {len(strays)} files that belong to no permuted text, such as {strays[0]}"
        warnings.warn(message, SentorderWarning, stacklevel=2)
    base_names = Counter(PurePosixPath(text).name for text in texts)
    for text, files in texts.items():
        if text in others:
            files[_UNNUMBERED if _ORIGINAL in files else _ORIGINAL] = (text, others[text])
        base = PurePosixPath(text).name
        yield _record(base if base_names[base] == 1 else text, path, files, encoding)


def _why_not_read(path: Path, names: Iterable[str]) -> str:
    if path.is_dir():
        return (
            "the folder has no parts, such as part-00000.csv, and no NAME.perm-K files; "
            "name its files with a glob, or give articles to --sources"
        )
    if known := next((what for name in names for inner, what in _ZIPPED_FORMATS.items() if name.endswith(inner)), None):
        return f"this is {known}"
    kind, verb = ("zip", "unzip") if _is_zip(path) else ("tar", "unpack")
    return f"this is a {kind} archive; {verb} it, since only NAME.perm-K files are read inside one"


def _record(name: str, path: Path, files: dict[int, tuple[str, bytes]], encoding: str | None) -> Record:
    if _ORIGINAL not in files:
        raise InputError(f"{path}: {name} has permutations, but no original ({name}.perm-1)")
    texts = {}
    for number, (file, content) in sorted(files.items()):
        place = f"{path}/{file}"
        texts[number] = place, _sentences(TextStream(io.BytesIO(content), place, encoding).lines(), place)
    place, original = texts.pop(_ORIGINAL)
    if _UNNUMBERED in texts and texts.pop(_UNNUMBERED)[1] != original:
        raise InputError(f"{path}: {name} and {name}.perm-1 differ, so it is not clear which is the original")
    for other, sentences in texts.values():
        if sorted(sentences) != sorted(original):
            raise InputError(f"{other}: its sentences are not those of the original, {place}")
    permutations = [places_in(sentences, original) for _, sentences in texts.values()]
    return Record({"id": name, "sentences": original, "permutations": permutations}, Place(place))


def _sentences(lines: Lines, name: str) -> list[str]:
    """Return the lines without the id that starts each, which can give its right place away."""
    sentences = []
    for number, line in lines:
        if not is_blank(line):
            token, *rest = line.split(None, 1)
            if not any(map(str.isdigit, token)):
                raise InputError(f"{name}:{number}: a line of a .perm file starts with an id, and {token!r} is none")
            sentences.append("".join(rest).strip())
    return sentences


def _contents(path: Path) -> dict[str, bytes]:
    contents, room = {}, MAX_BYTES
    try:
        for name, file in _files(path):
            with file:
                data = file.read(room + 1)
            room -= len(data) + 512
            if room < 0:
                raise _too_large(path)
            parts = PurePosixPath(name).parts
            if not any(part.startswith((".", "__MACOSX")) for part in parts):
                contents["/".join(parts)] = data
    except (tarfile.TarError, zipfile.BadZipFile, lzma.LZMAError, zlib.error, EOFError, RuntimeError) as error:
        raise InputError(f"{path}: the archive is damaged or cannot be read ({error})") from None
    return contents


def _too_large(path: Path) -> InputError:
    return InputError(f"{path}: the files hold more than the limit of {MAX_BYTES >> 20} MB")


def _files(path: Path) -> Iterator[tuple[str, IO[bytes]]]:
    if path.is_dir():
        yield from ((each.relative_to(path).as_posix(), each.open("rb")) for each in path.rglob("*") if each.is_file())
    elif _is_zip(path):
        with zipfile.ZipFile(path) as archive:
            yield from ((each.filename, archive.open(each)) for each in archive.infolist() if not each.is_dir())
    else:
        with path.open("rb") as packed:  # tarfile would take damage between two members for the end
            data = decompressed(packed, str(path)).read(MAX_BYTES + 1)
        if len(data) > MAX_BYTES:
            raise _too_large(path)
        with tarfile.open(fileobj=io.BytesIO(data)) as tar:
            for member in tar:
                if (member.isfile() or member.islnk()) and (file := tar.extractfile(member)):
                    yield member.name, file
