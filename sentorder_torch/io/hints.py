"""Advice on `--field`: after an error, and for records that seem to hold more than is being read."""

import re
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from ..data.fields import RECORD_KEYS, Columns, date_paths, seems_a_date
from ..data.shapes import objects_in
from ..text.separators import first_marker, parts_sentences
from ..text.splitting import holds_several

_LEAST_WORDS_IN_A_TEXT = 4
_ITEMS_LOOKED_AT = 200
_NAMED_AS_PASSAGES = re.compile(r"(?i)sent|passage|para|chunk|context|doc|section|segment|snippet|step|turn|utter")


def hint(cause: str, fields: Mapping[str, Any]) -> str:
    """Return the option that may settle an error, to follow its message."""
    if cause.startswith('the record has no "documents"'):
        return "; name the right one with --field documents=NAME"
    if "sentences" not in fields and cause.startswith("the record has no"):
        items = [item for each in fields.values() for item in objects_in(each)[:1]]
        wraps = any(len(fields) == 1 or "sentences" in item for item in items)
        return "; name the right one with --field" + "; if it wraps the records, save their list alone" * wraps
    if cause.startswith("sentences must be a list, got dict"):
        is_from_pandas = isinstance(own := fields.get("sentences"), dict) and all(str(key).isdecimal() for key in own)
        return '; from pandas, write it with orient="records"' if is_from_pandas else "; --field a.b reaches into it"
    if cause.startswith("sentences must be a list, got str"):
        return "; to split it into sentences, give --field sentences"
    if 'has no "text"; its fields' in cause:
        return "; name the right one with --field text=NAME"
    name = cause.partition(" ")[0].partition("[")[0]
    is_own = name in RECORD_KEYS - {"sentences"} and "got str" in cause
    return f"; if that field means something else, give --field {name}=" if is_own else ""


def unused_sources(records: Sequence[Mapping[str, Any]], columns: Columns) -> Iterator[str]:
    """Yield a warning if records hold dated articles, or a date for each sentence, that nothing reads."""
    stated = dict(columns)
    read = {*RECORD_KEYS, "dates", *(path.partition(".")[0] for path in stated.values())}
    for fields in records:
        if (
            fields.get("sentences") is None
            or fields.get("documents")
            or not stated.keys().isdisjoint(("documents", "date"))
        ):
            continue
        for name, value in fields.items():
            if name in read:
                continue
            if any(_is_a_dated_article(item) for item in objects_in(value)[:1]):
                yield f"the field {name!r} is not used; if it holds the dated sources, give --field documents={name}"
                return
            if _is_a_date_for_each(name, value, fields["sentences"]):
                yield f"the field {name!r} is not used; if it dates the sentences, give --field date={name}"
                return


def unsplit_items(records: Sequence[Mapping[str, Any]], columns: Columns) -> Iterator[str]:
    """Yield a warning if what will be moved as one sentence seems to be a whole text."""
    lists = (each for fields in records if isinstance(each := fields.get("sentences"), list))
    items = [item for each in lists for item in each[:_ITEMS_LOOKED_AT]]
    texts = (item.get("text") if isinstance(item, dict) else item for item in items)
    name = dict(columns).get("sentences", "sentences")
    if marked := next((text for text in texts if isinstance(text, str) and parts_sentences(text)), None):
        yield (
            f"the marker {first_marker(marked)} is read as a word, since what is given as a sentence is never split; "
            "for a text a line give --format lines, and for a text in one string --field NAME"
        )
    may_be_texts = not _NAMED_AS_PASSAGES.search(name) and all(isinstance(item, str) for item in items)
    if may_be_texts and 2 * sum(map(holds_several, items)) > len(items):
        yield (
            f"the items of {name!r} hold several sentences, and each is taken as one; "
            f"if they are texts of their own, pick one with --field sentences={name}.0"
        )


def _is_a_dated_article(item: dict[str, Any]) -> bool:
    texts = (value for key, value in item.items() if isinstance(value, str) and not seems_a_date(key, value))
    has_text = "sentences" in item or any(len(text.split(None, 9)) >= _LEAST_WORDS_IN_A_TEXT for text in texts)
    return has_text and any(date_paths(item))


def _is_a_date_for_each(name: str, value: object, sentences: object) -> bool:
    if not isinstance(value, list) or not isinstance(sentences, list):
        return False
    return len(value) == len(sentences) > 1 and all(seems_a_date(name, each) for each in value)
