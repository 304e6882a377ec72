"""The field's standard corpora, which are fetched by name from their authors' repositories."""

import os
from pathlib import Path, PurePosixPath
from typing import NamedTuple

from ..errors import InputError
from .formats import Format

HOST = "https://raw.githubusercontent.com"
FOLDER_VARIABLE = "SENTORDER_CORPORA"


class _Corpus(NamedTuple):
    credit: str
    repository: str
    commit: str
    format: Format


class Split(NamedTuple):
    corpus: _Corpus
    path: str
    sha256: str


_NIPS = _Corpus(
    "NIPS abstracts, the task of Logeswaran et al. 2018",
    "DeepLearnXMU/NSEG",
    "5e6d623e333766e88c15dc6fa7236bac81d987ea",
    Format.EOS,
)
_ROCSTORIES = _Corpus(
    "ROCStories, by Mostafazadeh et al. 2016",
    "declare-lab/sentence-ordering",
    "c6524778f60b7093166b3cf5f003b655becef498",
    Format.TABS,
)
_SIND = _Corpus(
    "SIND, by Huang et al. 2016",
    "steven640pixel/nonautoregressive-sentence-ordering",
    "fdf3173711b4ebfb53a60337d2f058b9e68b67d9",
    Format.EOS,
)

SPLITS = {
    "nips.train": Split(_NIPS, "nips/train.lower", "d42582368635d0fb423738530c86e7d11e633b191dae5aa380b15e65427124e1"),
    "nips.dev": Split(_NIPS, "nips/val.lower", "ce8f232bb4a5becfefab728de6b1f8f20a8d1bc19142335c9e55da7344155401"),
    "nips.test": Split(_NIPS, "nips/test.lower", "c5dfd0728055e738fab11c7915a3498063b8e7dd67c97ccaf75318937f2fc3a0"),
    "rocstories.dev": Split(
        _ROCSTORIES, "data/roc/valid.tsv", "2b6bfe3cf471a41ec84ecace9c0277591f0cf69f3cc590bb5a3a6e0b3b89a4ae"
    ),
    "rocstories.test": Split(
        _ROCSTORIES, "data/roc/test.tsv", "258c44ccafeead151abd5834c590afea6a9879443bb46b9c967791bd5e37928b"
    ),
    "sind.dev": Split(
        _SIND, "transformers_step/data/sind/dev.tsv", "12da6bc53af95a231034ea158fa2c7778a9900ac3ec335d97810d276d8d09701"
    ),
    "sind.test": Split(
        _SIND,
        "transformers_step/data/sind/test.tsv",
        "31796da0e61fdf43229e0300be19f6810f68d77bbaaeb627adcc41be645d7b09",
    ),
}


def published(name: str) -> tuple[str, Format | None]:
    """Return the file and format of a split such as `nips.dev`, fetching it if need be. `nips` is its test split.

    Any other name, and any that is an existing path, comes back as it is, with no format.
    """
    full_name = name if name in SPLITS else f"{name}.test"
    if full_name not in SPLITS or os.path.lexists(name):
        return name, None
    return _fetched(full_name), SPLITS[full_name].corpus.format


def _fetched(name: str) -> str:
    import pooch

    corpus, path, sha256 = SPLITS[name]
    address = f"{HOST}/{corpus.repository}/{corpus.commit}/{path}"
    folder = Path(os.environ.get(FOLDER_VARIABLE) or pooch.os_cache("sentorder-torch")).expanduser()
    file = folder / f"{name}{PurePosixPath(path).suffix}"
    pooch.get_logger().info(
        "%s: %s, in the copy of github.com/%s. Their terms apply; please cite them.",
        name,
        corpus.credit,
        corpus.repository,
    )
    try:
        return str(pooch.retrieve(address, f"sha256:{sha256}", file.name, folder))
    except (OSError, ValueError) as error:
        cause = "what came has another SHA-256" if type(error) is ValueError else _cause(error)
        damaged = ", in place of the file there, which is not the same" if file.exists() else ""
        raise InputError(
            f"cannot fetch {name} ({cause}); download {address} and save it as {file}{damaged}. "
            f"{FOLDER_VARIABLE} names another folder"
        ) from error


def _cause(error: Exception) -> str:
    """What requests says of a failed connection is several lines of its own objects."""
    import requests

    return "no connection" if isinstance(error, requests.ConnectionError | requests.Timeout) else str(error)
