"""`--cache`: each chunk's tokenised batches on disk, for the next run over the same text."""

import hashlib
import io
import os
import zipfile
from collections.abc import Callable, Sequence
from pathlib import Path

import msgspec
import torch

from .._version import __version__
from ..data.batch import Batch
from ..data.extract import Extract
from ..data.sentences import Pieces, Sources, Tokens
from ..errors import InputError, WarnOnce
from ..io.output import replacing

Bucket = tuple[list[int], Batch]
"""Indices of extracts, and their batch."""

torch.serialization.add_safe_globals([Batch, Pieces, Sources, Tokens])  # all that `weights_only` may build


class TokenCache:
    """A file is named by a hash of its text and of the `settings` for reading that, so it is never stale.

    A cache that is damaged, full or unwritable costs time and one warning, and never the job.
    """

    def __init__(self, folder: Path, settings: object) -> None:
        self._folder = folder
        self._settings = (__version__, settings)
        self._is_writable = True
        self._warning = WarnOnce()

    def get(self, extracts: Sequence[Extract], make: Callable[[], list[Bucket]]) -> list[Bucket]:
        """Return the stored batches of the extracts, or else store and return those that `make` gives."""
        path = self._path(extracts)
        if os.path.lexists(path) and (stored := self._read(path)) is not None:
            return stored
        batches = make()
        if self._is_writable:
            self._write(path, batches)
        return batches

    def _path(self, extracts: Sequence[Extract]) -> Path:
        texts = [(each.sentences, each.origins, each.documents, each.before, *each.similarities) for each in extracts]
        try:
            key = msgspec.msgpack.encode((self._settings, texts))
        except UnicodeEncodeError:  # half a surrogate pair
            key = ascii((self._settings, texts)).encode()
        return self._folder / f"{hashlib.sha256(key).hexdigest()[:32]}.pt"

    def _read(self, path: Path) -> list[Bucket] | None:
        try:
            with zipfile.ZipFile(path) as archive:
                if damaged := archive.testzip():  # `torch.load` does not verify the checksums
                    raise zipfile.BadZipFile(damaged)
            batches: list[Bucket] = torch.load(path, weights_only=True)
        except Exception:  # a damaged archive or pickle can raise anything
            self._warning.warn(
                f"some files of the cache {self._folder} are damaged or unreadable, so their text is read again"
            )
            return None
        return batches

    def _write(self, path: Path, batches: list[Bucket]) -> None:
        content = io.BytesIO()  # writing to a file, `torch.save` would hide the cause of a failure
        torch.save(batches, content)
        try:
            self._folder.mkdir(parents=True, exist_ok=True)
            with replacing(path) as file:
                file.write(content.getbuffer())
        except (OSError, InputError) as error:
            self._is_writable = False  # what room is left on a full disk is better spent on the output
            cause = getattr(error, "strerror", None) or error
            self._warning.warn(
                f"cannot write in the cache {self._folder} ({cause}); the job goes on without adding to it"
            )
