"""A chunk's batches as bytes: to pass between processes, and to keep for the next run over the same text."""

import hashlib
import os
import warnings
import zlib
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import fields, is_dataclass
from pathlib import Path
from typing import Any

import msgspec
import safetensors.torch
import torch
from torch import Tensor

from ..data.batch import Batch
from ..data.extract import Extract
from ..data.sentences import Pieces, Sources, Tokens
from ..errors import InputError, SentorderWarning
from ..io.output import replacing

FORMAT_VERSION = 1
_PATH = "|"

Bucket = tuple[list[int], Batch]
"""Indices of extracts, and their batch."""


class Cache:
    """A file is named by a hash of the text in it and of how that is read, so it is never stale.

    A cache that is damaged, full or unwritable costs time and one warning, and never the job.
    """

    def __init__(self, folder: Path, settings: Sequence[Any]) -> None:
        self.folder = folder
        self.settings = (FORMAT_VERSION, *settings)
        self._is_writable = True
        self._has_warned = False

    def get(self, extracts: Sequence[Extract], make: Callable[[], list[Bucket]]) -> list[Bucket]:
        texts = [(each.sentences, each.origins, each.documents, each.before, *each.similarities) for each in extracts]
        content = (self.settings, texts)
        try:
            key = msgspec.msgpack.encode(content)
        except UnicodeEncodeError:
            key = ascii(content).encode()
        path = self.folder / f"{hashlib.sha256(key).hexdigest()[:32]}.tokens"
        if (stored := self._read(path)) is not None:
            return unpacked(stored)
        batches = make()
        if self._is_writable:
            self._write(path, packed(batches))
        return batches

    def _read(self, path: Path) -> bytes | None:
        with suppress(OSError):
            stored = path.read_bytes()
            if len(stored) > 4 and _checksum(memoryview(stored)[:-4]) == stored[-4:]:
                return stored[:-4]
        if os.path.lexists(path):
            self._warn(f"some files of the cache {self.folder} are damaged or unreadable, so their text is read again")
        return None

    def _write(self, path: Path, data: bytes) -> None:
        try:
            self.folder.mkdir(parents=True, exist_ok=True)
            with replacing(path) as file:
                file.writelines((data, _checksum(data)))
        except (OSError, InputError) as error:
            self._is_writable = False  # what room is left on a full disk is better spent on the output
            cause = getattr(error, "strerror", None) or error
            self._warn(f"cannot write in the cache {self.folder} ({cause}); the job goes on without adding to it")

    def _warn(self, message: str) -> None:
        if not self._has_warned:
            self._has_warned = True
            warnings.warn(message, SentorderWarning, stacklevel=2)


def packed(batches: Sequence[Bucket]) -> bytes:
    """As safetensors."""
    tensors = {}
    for number, (members, batch) in enumerate(batches):
        tensors[str(number)] = torch.tensor(members)
        tensors.update(_flattened(str(number), batch))
    return safetensors.torch.save(tensors)


def unpacked(data: bytes) -> list[Bucket]:
    tensors = safetensors.torch.load(data)

    def under(prefix: str) -> dict[str, Tensor]:
        found = {
            key.removeprefix(prefix + _PATH): value for key, value in tensors.items() if key.startswith(prefix + _PATH)
        }
        return {key: value for key, value in found.items() if _PATH not in key}

    def tokens(prefix: str) -> Tokens:
        views = f"{prefix}{_PATH}views{_PATH}"
        keys = {key.removeprefix(views).rpartition(_PATH)[0] for key in tensors if key.startswith(views)}
        own: dict[str, Any] = under(prefix) | {"views": {key: Pieces(**under(views + key)) for key in keys}}
        return Tokens(**own)

    def batch(name: str) -> Batch:
        sources = Sources(tokens(_PATH.join((name, "sources", "text"))), **under(f"{name}{_PATH}sources"))
        own: dict[str, Any] = {"before": None, **under(name)}
        return Batch(text=tokens(f"{name}{_PATH}text"), sources=sources, **own)

    return [(tensors[name].tolist(), batch(name)) for name in sorted(filter(str.isdecimal, tensors), key=int)]


def _flattened(name: str, value: Any) -> Iterator[tuple[str, Tensor]]:
    if isinstance(value, Tensor):
        yield name, value.contiguous()
    elif value is not None:
        parts = {each.name: getattr(value, each.name) for each in fields(value)} if is_dataclass(value) else value
        for key, part in parts.items():
            yield from _flattened(f"{name}{_PATH}{key}", part)


def _checksum(data: bytes | memoryview) -> bytes:
    return zlib.crc32(data).to_bytes(4, "little")
