"""Compiled kernels on disk. A cache that is damaged, full or unwritable costs time and one warning, and no more.

This is Numba's own cache, wrapped. With plain `cache=True`, importing fails where no folder is writable, a full disk or
a cut-off file fails the call, and machine code that is damaged inside is run as it is.
"""

import os
import pickle
import tempfile
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

import numba
from numba.core import caching, serialize

from ..errors import WarnOnce

_warning = WarnOnce()


def cache_for(function: Callable[..., Any]) -> Any:
    """Return a cache beside the source, or else in the user's cache folder, or else in a temporary one."""
    with suppress(RuntimeError, OSError):
        return _Cache(function)
    with suppress(RuntimeError, OSError), _caching_in(_private_folder()):
        return _Cache(function)
    return _NoCache()


class _CheckedFiles(caching.IndexDataCacheFile):  # type: ignore[misc]
    """Numba runs whatever machine code it finds, so each entry has a checksum and says what it is the code of."""

    def save(self, key: Any, data: Any) -> None:
        content = serialize.dumps((key, self._source_stamp, data))
        super().save(key, (content, zlib.crc32(content)))

    def load(self, key: Any) -> Any:
        if (entry := super().load(key)) is None:
            return None
        content, checksum = entry
        if zlib.crc32(content) != checksum:
            raise ValueError("the checksum differs")
        saved_key, stamp, data = pickle.loads(content)
        # The index is written first, so after a full disk or a race it can point to another entry's file.
        return data if (saved_key, stamp) == (key, self._source_stamp) else None


class _Cache(caching.FunctionCache):  # type: ignore[misc]
    def __init__(self, function: Callable[..., Any]) -> None:
        super().__init__(function)
        stamp = self._impl.locator.get_source_stamp()
        self._cache_file = _CheckedFiles(self.cache_path, f"{self._impl.filename_base}.checked", stamp)

    def load_overload(self, signature: Any, context: Any) -> Any:
        try:
            return super().load_overload(signature, context)
        except Exception:  # a damaged pickle can raise anything
            with suppress(OSError):
                self.flush()
            _warning.warn("the cache of compiled kernels is damaged or unreadable, so they are compiled again")
            return None

    def save_overload(self, signature: Any, compiled: Any) -> None:
        try:
            super().save_overload(signature, compiled)
        except Exception as error:  # saving reads the index too
            _warn_of_not_saving(getattr(error, "strerror", None) or "its index is damaged")


class _NoCache(caching.NullCache):  # type: ignore[misc]
    def save_overload(self, signature: Any, compiled: Any) -> None:
        _warn_of_not_saving("no folder for it is writable")


def _warn_of_not_saving(cause: str) -> None:
    _warning.warn(
        f"the cache of compiled kernels cannot be written ({cause}), so each run compiles them; "
        "set NUMBA_CACHE_DIR to a writable folder"
    )


def _private_folder() -> str:
    """Return a temporary folder that nobody else can write in, since the cache holds code."""
    user = os.getuid() if hasattr(os, "getuid") else 0
    folder = Path(tempfile.gettempdir(), f"sentorder-{user}")
    folder.mkdir(0o700, exist_ok=True)
    status = folder.lstat()
    if status.st_uid != user or status.st_mode & 0o077:
        raise PermissionError(folder)
    return str(folder)


@contextmanager
def _caching_in(folder: str) -> Iterator[None]:
    before, numba.config.CACHE_DIR = numba.config.CACHE_DIR, folder
    try:
        yield
    finally:
        numba.config.CACHE_DIR = before
