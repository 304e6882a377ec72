"""Reading whole corpora: from files, and the field's standard ones, which are fetched from their authors by name."""

import os
from collections.abc import Iterable, Iterator
from itertools import groupby
from operator import itemgetter
from pathlib import Path, PurePosixPath
from typing import NamedTuple

from ..data.extract import Extract
from ..data.fields import parse_columns
from ..errors import InputError, check_choice, in_python_terms
from .blocks import OnBytes
from .formats import Format
from .inputs import ReadOptions, each_input
from .paths import expanded
from .record import Record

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


def read_records(paths: Iterable[str], options: ReadOptions, on_bytes: OnBytes | None = None) -> Iterator[Record]:
    """Read files, globs and published corpora in turn. The options do not apply to the published ones."""
    runs = [
        ([path for path, _ in run], ReadOptions(format) if format else options)
        for format, run in groupby(map(published, expanded(paths)), itemgetter(1))
    ]
    return (record for run, own in runs for source in each_input(run, own, on_bytes) for record in source.records())


def read_extracts(paths: Iterable[str], options: ReadOptions, on_bytes: OnBytes | None = None) -> Iterator[Extract]:
    return (record.extract() for record in read_records(paths, options, on_bytes))


def read_checked(path: str, options: ReadOptions, on_bytes: OnBytes | None = None) -> list[Record]:
    """Read a whole corpus now, with all its fields, and fail at the first record that holds no text."""
    records = list(read_records([path], options, on_bytes))
    for record in records:
        record.extract()
    return records


@in_python_terms()
def read_corpus(
    path: str | os.PathLike[str],
    *,
    format: str | None = None,
    encoding: str | None = None,
    fields: dict[str, str | None] | None = None,
    language: str | None = None,
    date_format: str | None = None,
) -> Iterator[Extract]:
    """Yield the texts of a file, folder, archive or glob, in any format that the command line reads.

    A published corpus, such as `"nips.train"`, is fetched. The options are the command line's;
    `fields` is `--field`, as in `{"sentences": "summary"}`.
    """
    if format is not None:
        check_choice("format", format, list(Format))
    columns = parse_columns(f"{ours}={theirs or ''}" for ours, theirs in (fields or {}).items())
    options = ReadOptions(Format(format) if format else None, encoding, columns, language, date_format)
    return _in_python_terms(read_extracts([os.fspath(path)], options))


def _in_python_terms(extracts: Iterator[Extract]) -> Iterator[Extract]:
    with in_python_terms():
        yield from extracts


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
    """Return why a download failed. For a failed connection, requests would print lines of its own objects."""
    import requests

    return "no connection" if isinstance(error, requests.ConnectionError | requests.Timeout) else str(error)
