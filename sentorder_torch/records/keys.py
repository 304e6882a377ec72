"""The keys that a record may have, and catching those that are misspelt."""

import re
import warnings
from collections.abc import Mapping
from difflib import get_close_matches
from functools import lru_cache
from typing import Any

from ..errors import InputError, SentorderWarning

SENTENCE_KEYS = frozenset({"text", "doc", "index", "date"})
DOCUMENT_KEYS = frozenset({"id", "date", "sentences"})
STRUCTURE_KEYS = frozenset({"documents", "references", "permutations", "first", "last", "before"})
RECORD_KEYS = STRUCTURE_KEYS | {"id", "sentences", "group"}
DATE_LIKE = re.compile(r"(?i)publi(shed|cation)\w*|pub_?date|\w+[_ ]date|date_\w+|created_at|timestamp")
_OTHER_NAMES = {"doc_id": "doc", "document": "doc", "document_id": "doc", "idx": "index", "datetime": "date"}


@lru_cache(maxsize=256)
def record_key_warnings(keys: tuple[str, ...]) -> tuple[str, ...]:
    """Return a message for each field of a record that seems to be meant for us, but is not used."""
    messages = [
        f"the field {key!r} is not used; did you mean {meant!r}?" for key, meant in _near_misses(keys, RECORD_KEYS)
    ]
    if "dates" in keys:
        messages.append('the field "dates" is not used; a sentence is dated as {"text": ..., "date": ...}')
    return tuple(messages)


def check_keys(item: Mapping[str, Any], known: frozenset[str]) -> None:
    """Users may add keys of their own, but one that looks like a missing one of ours would be lost silently."""
    if not item.keys() <= known:
        for key, meant in _near_misses(tuple(item), known):
            raise InputError(f"unknown key {key!r}; did you mean {meant!r}?")
        if "date" not in item and (unused := [key for key in item if DATE_LIKE.fullmatch(str(key))]):
            warnings.warn(f"the key {unused[0]!r} is not used; did you mean 'date'?", SentorderWarning, stacklevel=1)


@lru_cache(maxsize=256)
def _near_misses(keys: tuple[str, ...], known: frozenset[str]) -> list[tuple[str, str]]:
    pairs = ((key, _meant(str(key).lower(), known)) for key in keys if key not in known)
    return [(key, meant) for key, meant in pairs if meant in known and meant not in keys]


@lru_cache(maxsize=256)
def _meant(key: str, known: frozenset[str]) -> str:
    swapped = [each for each in known if sorted(each) == sorted(key)]
    return next(iter(swapped + get_close_matches(key, sorted(known), 1, 0.81)), _OTHER_NAMES.get(key, ""))
