"""The corpora that the experiments need, and finding them in the user's folder."""

import warnings
from collections.abc import Sequence
from pathlib import Path

from ...errors import InputError, SentorderWarning
from ...io.readers.inputs import read_corpus
from ...records.extract import Extract

_BARZILAY = "of the Earthquakes corpus of Barzilay and Lapata 2005 (people.csail.mit.edu/regina/coherence)"
_SOURCES = {
    "multiling-extracts": (
        "the English summaries of the TAC 2011 MultiLing Pilot, by Giannakopoulos et al. (tac.nist.gov/2011), with "
        "each sentence replaced by the nearest of its dated articles, and the cluster as the group"
    ),
    "earthquakes.train": f"the training split {_BARZILAY}",
    "earthquakes.test": f"the test split, with its permutations, {_BARZILAY}",
    "reuters21578": "the articles of Reuters-21578, by Lewis (the UCI Machine Learning Repository)",
    "wikinews.train": "articles of English Wikinews (dumps.wikimedia.org/enwikinews)",
}


def read_corpora(folder: Path | None, needed: Sequence[str], optional: Sequence[str] = ()) -> dict[str, list[Extract]]:
    """Read them all before any work. A missing optional corpus is empty."""
    paths = {name: None if folder is None else _path_of(name, folder) for name in (*needed, *optional)}
    if missing := [name for name in needed if paths[name] is None]:
        lack = "name a folder of corpora, with" if folder is None else f"{folder} lacks"
        listed = "; ".join(f"{name}, {_SOURCES[name]}" for name in missing)
        raise InputError(f"{lack} {listed}. Save each under that name, in any format that is read, such as NAME.jsonl")
    for name in optional:
        if paths[name] is None:
            message = f"going on without {name}, {_SOURCES[name]}, so the figures will differ from the manual's"
            warnings.warn(message, SentorderWarning, stacklevel=2)
    return {name: [] if path is None else list(read_corpus(path)) for name, path in paths.items()}


def _path_of(name: str, folder: Path) -> Path | None:
    """Look in the folder, and then in those inside it."""
    for depth in ("", "*/"):
        found = sorted([*folder.glob(f"{depth}{name}"), *folder.glob(f"{depth}{name}.*")])
        if len(found) > 1:
            raise InputError(f"both {found[0]} and {found[1]} could be {name}; keep one")
        if found:
            return found[0]
    return None
