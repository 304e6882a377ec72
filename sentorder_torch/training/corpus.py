"""A corpus to fit on: reading it many times in flat memory, and holding texts back without leaking their order."""

import pickle
import random
import warnings
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from itertools import chain, pairwise

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from ..data.batching import chunked
from ..data.extract import Extract, ExtractLike, as_extract, as_extracts, numbered
from ..data.sentences import index_in
from ..errors import InputError, SentorderWarning, located
from ..io.output import temporary_file
from ..networks.base import check_sentences
from ..text.spelling import squeezed

_HELD_BACK_SHARE = 0.1
_MOST_HELD_BACK = 2000
_MOST_OVERLAP = 0.75

Passes = Callable[[], Iterator[Extract]]
"""Each call starts a new pass through a corpus."""


@contextmanager
def spooled(extracts: Iterable[ExtractLike]) -> Iterator[Passes]:
    """Copy a stream of texts to a temporary file, to be read as often as needed, one pass at a time."""
    with temporary_file() as (output, file):
        chunks = 0
        for chunk in chunked(as_extracts(extracts)):
            pickle.dump(chunk, output, pickle.HIGHEST_PROTOCOL)
            chunks += 1

        def read() -> Iterator[Extract]:
            file.seek(0)
            for _ in range(chunks):
                yield from pickle.load(file)

        yield read


def neighbour_hashes(text: Extract) -> list[int]:
    """Hash each pair of neighbouring sentences in a right order. The hashes are valid in this process only."""
    spellings = list(map(squeezed, text.sentences))
    pairs = ((spellings[u], spellings[v]) for order in text.right_orders for u, v in pairwise(order))
    return [hash(pair) for pair in pairs if all(pair)]


def overlaps(texts: Iterable[Extract], folds: list[Tensor]) -> NDArray[np.bool_]:
    """Return `[folds, texts]`: whether the text has any of the fold's sorted `neighbour_hashes`."""
    parts = []
    for chunk in chunked(map(neighbour_hashes, texts)):
        hashes = torch.from_numpy(np.fromiter(chain.from_iterable(chunk), np.int64))
        owners = np.arange(len(chunk)).repeat(list(map(len, chunk)))
        parts.append(np.zeros((len(folds), len(chunk)), bool))
        for row, known in zip(parts[-1], folds, strict=True):
            if len(known):
                row[owners[(index_in(known, hashes) < len(known)).numpy()]] = True
    return np.concatenate(parts, 1)


def train_and_dev(
    corpus: Iterable[ExtractLike],
    dev: Iterable[ExtractLike] | None,
    seed: int,
    check: Callable[[Extract], None] = check_sentences,
) -> tuple[list[Extract], list[Extract]]:
    """Without `dev`, hold back a tenth of the corpus, in whole groups. Drop dev texts that are also trained on."""
    train = _without_sources(corpus, check)
    if dev is None:
        units = [("text", index) if text.group is None else str(text.group) for index, text in enumerate(train)]
        distinct = list(dict.fromkeys(units))
        if len(distinct) < 2:
            raise InputError("the corpus needs two or more texts or groups of two or more sentences, or else a dev one")
        share = min(_HELD_BACK_SHARE, _MOST_HELD_BACK / len(train))
        held = set(random.Random(seed).sample(distinct, max(1, round(share * len(distinct)))))
        dev_texts = [text for text, unit in zip(train, units, strict=True) if unit in held]
        train = [text for text, unit in zip(train, units, strict=True) if unit not in held]
    else:
        with located("dev"):
            dev_texts = _without_sources(dev, check)
    if not train or not dev_texts:
        raise InputError(f"the {'dev ' * bool(train)}corpus has no text of two or more sentences")
    known = {pair for text in train for pair in neighbour_hashes(text)}

    def is_unseen(text: Extract) -> bool:
        pairs = neighbour_hashes(text)
        return sum(pair in known for pair in pairs) <= _MOST_OVERLAP * len(pairs)

    unseen = list(filter(is_unseen, dev_texts))
    if not unseen:
        message = "every dev text is also in the corpus, so early stopping and confidence will be too hopeful"
        warnings.warn(message, SentorderWarning, stacklevel=4)
    return train, unseen or dev_texts


def _without_sources(corpus: Iterable[ExtractLike], check: Callable[[Extract], None]) -> list[Extract]:
    """A network reads only the sentences, so source documents need not be kept in memory."""

    def read(value: ExtractLike) -> Extract:
        check(text := as_extract(value))
        return Extract(text.sentences, references=text.references, id=text.id, group=text.group)

    return [text for text in numbered(read, corpus) if len(text) > 1]
