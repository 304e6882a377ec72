"""Similarities from sentence vectors that are made elsewhere."""

import zlib
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any
from uuid import uuid4

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from ..data.sentences import Tokens
from ..errors import InputError
from ..runtime.forks import ProcessLock
from ..runtime.hub import sentence_transformer
from ..text.tokeniser import Ids
from ..text.views import View
from .base import VectorEncoder

_one_at_a_time = ProcessLock()
"""`encode` moves its model and sets its tokenizer's padding, which another thread must not be using meanwhile."""


class Vectors(VectorEncoder, name="vectors"):
    """The caller's own vectors.

    Args:
        function: from a list of S different sentences to `[S, d]`, as a tensor, an array or lists. It runs when a
            batch is made. It is not saved: set `encoder.function` after loading.
    """

    reads_words = False
    is_heavy = True

    def __init__(self, function: Callable[[list[str]], Any] | None = None) -> None:
        super().__init__()
        self.function, self._key = function, f"vectors/{uuid4()}"

    def config(self) -> dict[str, Any]:
        return {}

    def view(self) -> View:
        return View(self._key, self._read, with_sources=True, runs_a_model=True)

    def embed(self, text: Tokens) -> Tensor:
        pieces = text.pieces_of(self)
        vectors = pieces.values.new_zeros(len(pieces.counts), pieces.values.shape[1])
        return vectors.index_copy(0, pieces.places()[0], pieces.values)

    def _vectors(self, sentences: list[str]) -> Any:
        if self.function is None:
            raise InputError("the encoder has no function to make vectors with; set orderer.encoder.function")
        return self.function(sentences)

    @torch.no_grad()
    def _read(self, sentences: Sequence[str]) -> tuple[NDArray[np.float32], Ids]:
        numbers: dict[str, int] = {}
        rows = [numbers.setdefault(text, len(numbers)) for text in sentences]
        if not rows:
            return np.empty((0, 0), np.float32), np.empty(0, np.int64)
        given = self._vectors(list(numbers))
        if isinstance(given, list | tuple) and given and isinstance(given[0], Tensor):
            given = torch.stack(list(given))
        vectors = np.asarray(given.float().cpu() if isinstance(given, Tensor) else given, np.float32)
        if vectors.ndim != 2 or len(vectors) != len(numbers) or not np.isfinite(vectors).all():
            raise InputError(f"expected finite vectors of shape [{len(numbers)}, d], got shape {list(vectors.shape)}")
        return vectors[rows], np.ones(len(rows), np.int64)


class SentenceTransformer(Vectors, name="sentence-transformer"):
    """A frozen sentence-transformers model. Only its name or folder is saved, and it is loaded at first use."""

    anchor: Tensor  # follows `.to`, and so tells the device

    def __init__(self, model: str = "sentence-transformers/all-MiniLM-L6-v2") -> None:
        super().__init__()
        self.model, self._key = model, f"vectors/{model}/{_stamp(Path(model))}"
        self.register_buffer("anchor", torch.empty(0), persistent=False)
        self._loaded: list[Any] = []  # in a list, so that its weights are not ours to save or train

    def config(self) -> dict[str, Any]:
        return {"model": self.model}

    def _vectors(self, sentences: list[str]) -> Any:
        with _one_at_a_time.held():
            if not self._loaded:
                self._loaded.append(sentence_transformer(self.model))
            return self._loaded[0].encode(sentences, device=str(self.anchor.device), show_progress_bar=False)


def _stamp(folder: Path) -> int:
    """Return a hash that changes with the folder's files, so that an older model's cached vectors are not reused."""
    found = [each.stat() for each in sorted(folder.rglob("*")) if each.is_file()]
    return zlib.crc32(repr([(each.st_size, each.st_mtime_ns) for each in found]).encode())
