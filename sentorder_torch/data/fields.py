"""Matching field names, for files and Python objects alike: ours, their usual synonyms, misspellings, and paths."""

import re
import warnings
from collections.abc import Collection, Iterable, Iterator, Mapping
from datetime import date
from difflib import get_close_matches
from functools import lru_cache
from typing import Any

from ..errors import InputError, SentorderWarning, check_choice
from .values import OBJECT_TYPES

SENTENCE_KEYS = frozenset({"text", "doc", "index", "date"})
DOCUMENT_KEYS = frozenset({"id", "date", "sentences"})
CONSTRAINT_KEYS = ("first", "last", "before")
INDEX_KEYS = frozenset({"references", "permutations", *CONSTRAINT_KEYS})
STRUCTURE_KEYS = INDEX_KEYS | {"documents"}
RECORD_KEYS = STRUCTURE_KEYS | {"id", "sentences", "group"}

PASSAGE_TEXT_KEYS = ("page_content", "text", "content")
DOCUMENT_TEXT_KEYS = ("text", "content", "page_content", "body", "article")
METADATA_KEYS = ("metadata", "meta")
COLUMN_NAMES = {
    "text": ("sentence", "text", "sentencetext", "sent"),
    "id": ("id", "summaryid", "extractid", "textid", "recordid", "storyid"),
    "doc": ("doc", "docid", "document", "documentid"),
    "index": ("index", "idx", "sentenceindex", "position"),
    "date": ("date", "datetime", "published", "pubdate", "publicationdate", "timestamp"),
    "group": ("group",),
}
"""The `plain_name`s that a table may give each of our columns."""
MANIFEST_COLUMNS = (("file", "filename", "path", "name", "doc", "id"), COLUMN_NAMES["date"])
NULLS = frozenset({"", "na", "n/a", "#n/a", "nan", "nat", "null", "none", "<na>", "\\n"})
"""How tables write a missing value, in lower case."""

_MISTAKEN_KEYS = {"doc_id": "doc", "document": "doc", "document_id": "doc", "idx": "index", "datetime": "date"}

# The plain names of a text's own date, best first. A due date or a date of indexing says nothing of when the text was
# written, and LlamaIndex takes its `creation_date` from the disk.
_PUBLISHED = re.compile(
    "(date|first)?published(at|on|date|time|datetime|year)?|pub(lish|lication)?(date|time|datetime|year)|publish(at|on)"
)
_OWN_DATES = (
    re.compile("date"),
    _PUBLISHED,
    re.compile(
        "datetime|timestamp|(created|posted)(at|utc)|date(time|utc|gmt|created|posted|issued|filed|sent|written)|"
        "(article|created|doc|document|email|event|filed|filing|issue|issued|meeting|message|news|post|posted|"
        "release|report|seen|sent|source|sql|story)date"
    ),
)
_ANY_DATE = re.compile(
    r"(?i:publi(shed|cation)\w*|\w+[_ ]dates?|dates?([_ ]\w+)?|(date_?time|time_?stamp)s)|date[A-Z]\w+|\w+[a-z]Date"
)
_MONTH = r"(jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*\.?"
_DATE_VALUE = re.compile(
    rf"(?i)(\w+,? )?(\d{{4}}([-/])\d\d?\3\d\d?|\d\d?[-/.]\d\d?[-/.]\d{{4}}|\d{{8}}(?=T\d)|"
    rf"(\d\d? {_MONTH}|{_MONTH} \d\d?,?) \d{{4}})([T ,]+(at )?\d\d?:?\d\d.{{0,24}})?"
)
_DEEPEST = 4

MISSING: Any = object()

Columns = tuple[tuple[str, str], ...]
"""What `--field` says: pairs of our name and the user's, which is "" if their field of our name is something else."""


def parse_columns(options: Iterable[str]) -> Columns:
    """Read the values of `--field`. Each is `OURS=THEIRS`, or just the field that holds the sentences."""
    columns = {}
    for option in options:
        ours, theirs = option.split("=", 1) if "=" in option else ("sentences", option)
        check_choice("the name before = in --field", ours, sorted(RECORD_KEYS | SENTENCE_KEYS))
        if ours in columns or (ours in ("sentences", "text") and not theirs):
            raise InputError(f"--field must name one field for {ours}")
        columns[ours] = theirs
    return tuple(columns.items())


def found(value: Any, path: str, default: Any = None) -> Any:
    """Return what is at a path. A dot reaches into an object or each object of a list, and a number picks an item."""
    if isinstance(value, OBJECT_TYPES) and path in value:
        return value[path]
    outer, _, inner = path.partition(".")
    if isinstance(value, list):
        if outer.isdecimal() and len(outer) < 10 and int(outer) < len(value):
            return found(value[int(outer)], inner, default) if inner else value[int(outer)]
        each = [found(item, path, MISSING) for item in value]
        return default if all(one is MISSING for one in each) else [None if one is MISSING else one for one in each]
    if not isinstance(value, Mapping):
        return default
    keys = (key for key in value if isinstance(key, str) and path.startswith(f"{key}."))  # a key may hold a dot too
    reached = (found(value[key], path[len(key) + 1 :], MISSING) for key in keys)
    return next((each for each in reached if each is not MISSING), default)


def plain_name(name: str) -> str:
    """Return the name in lower case, without spaces, underscores and hyphens."""
    return re.sub(r"[\s_-]", "", name.casefold())


def matched_columns(header: Collection[str], columns: Columns) -> dict[str, str]:
    """Return the header's name for each column of a table that we read, by our name.

    The result has "sentences" if each row is a whole text, and otherwise "text".
    """
    spellings = {plain_name(name): name for name in header}
    stated = dict(columns)
    matched = {}
    for ours, theirs in columns:
        if not theirs or plain_name(theirs) in spellings:
            matched[ours] = theirs and spellings[plain_name(theirs)]
        elif theirs.partition(".")[0] in header or ("sentences" in stated and ours in SENTENCE_KEYS):
            matched[ours] = theirs  # a path into the objects that a cell holds
        else:
            raise InputError(f"there is no column {theirs!r}; the columns are {', '.join(header)}")
    if "sentences" not in matched and "text" not in matched and spellings.keys().isdisjoint(COLUMN_NAMES["text"]):
        matched["sentences"] = spellings["sentences"]
    for ours, usual in COLUMN_NAMES.items():
        likely = [spellings[name] for name in usual if name in spellings and spellings[name] not in matched.values()]
        if ours not in matched and likely and ("sentences" not in matched or ours in RECORD_KEYS):
            if len(likely) > 1 and (ours == "text" or plain_name(likely[0]) != ours):
                raise InputError(f"{' and '.join(likely)} could each be the {ours}; give --field {ours}=COLUMN")
            matched[ours] = likely[0]
    if not matched.get("doc") and "index" not in stated:
        matched.pop("index", None)  # with no document to count in, it is the user's own
    return {ours: theirs for ours, theirs in matched.items() if theirs}


def date_rank(key: str, value: object) -> int | None:
    """Return how well a key names the date of the text that has it, from 0 for the best; None if it does not."""
    name = _plain_key(key)
    is_an_offset = name == "timestamp" and isinstance(value, int | float) and value < 1e7  # into a recording
    return None if value is None or is_an_offset else _rank(name)


def is_publication_date(key: str) -> bool:
    """Does this key of a source document hold its date, as news APIs name it?"""
    name = _plain_key(key)
    return name in ("time", "timestamp", "seendate") or _PUBLISHED.fullmatch(name) is not None


_plain_key = lru_cache(maxsize=1024)(plain_name)


@lru_cache(maxsize=1024)
def _rank(name: str) -> int | None:
    return next((rank for rank, names in enumerate(_OWN_DATES) if names.fullmatch(name)), None)


def seems_a_date(key: str, value: object) -> bool:
    """Is this a date of any kind, by its key or by how it is written? Such a value is worth a warning if unused."""
    if isinstance(value, str) and 0 < len(value) < 64 and key not in RECORD_KEYS and key not in ("doc", "text"):
        is_written_so = _DATE_VALUE.fullmatch(value.strip()) is not None
    elif isinstance(value, int | float) and not isinstance(value, bool):
        is_written_so = is_publication_date(key) and value > 1e7
    else:
        return isinstance(value, date)
    return is_written_so or date_rank(key, value) is not None or _ANY_DATE.fullmatch(key) is not None


def date_paths(item: Mapping[str, Any], depth: int = _DEEPEST) -> Iterator[str]:
    """Yield the path to each value that `seems_a_date`."""
    for key, value in item.items():
        if isinstance(value, dict):
            if depth and key != "columns":  # a table's reader has spoken of those
                yield from (f"{key}.{inner}" for inner in date_paths(value, depth - 1))
        elif seems_a_date(str(key), value):
            yield str(key)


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
    """Refuse a key that looks like a missing one of ours, and warn of an unused date. Other keys are the user's."""
    if not item.keys() <= known:
        for key, meant in _near_misses(tuple(item), known):
            raise InputError(f"unknown key {key!r}; did you mean {meant!r}?")
        if "date" not in item and (path := next(date_paths(item), None)):
            message = f"the key {path!r} is not used; did you mean 'date'? In a file, give --field date={path}"
            warnings.warn(message, SentorderWarning, stacklevel=1)


@lru_cache(maxsize=256)
def _near_misses(keys: tuple[str, ...], known: frozenset[str]) -> list[tuple[str, str]]:
    pairs = ((key, _meant(str(key).lower(), known)) for key in keys if key not in known)
    return [(key, meant) for key, meant in pairs if meant in known and meant not in keys]


@lru_cache(maxsize=256)
def _meant(key: str, known: frozenset[str]) -> str:
    swapped = [each for each in known if sorted(each) == sorted(key)]
    return next(iter(swapped + get_close_matches(key, sorted(known), 1, 0.81)), _MISTAKEN_KEYS.get(key, ""))
