"""What the user says of a file, and what its start settles: which field is which, its language and its dates."""

import ast
import json
import re
import warnings
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from itertools import chain, repeat
from operator import itemgetter, methodcaller
from typing import Any, NamedTuple

from ..data.dates import settle
from ..data.extract import Extract, are_bare_texts, dates_in, is_bare_layout, parse_record
from ..data.fields import RECORD_KEYS, SENTENCE_KEYS, STRUCTURE_KEYS, as_rows, date_paths, in_our_shape, seems_a_date
from ..data.values import describe_keys
from ..drafts.judged import judged_sentences
from ..errors import InputError, RunError, SentorderWarning, check_choice
from ..text.endings import ends_sentence
from ..text.separators import first_marker, parts_sentences
from ..text.splitting import holds_several, language_of, split_text
from .fields import MISSING, Columns, found, with_item_names, with_record_names

_LEAST_WORDS_IN_A_TEXT = 4
_ITEMS_LOOKED_AT = 200
_NAMED_AS_PASSAGES = re.compile(r"(?i)sent|passage|para|chunk|context|doc|section|segment|snippet|step|turn|utter")


def hint(cause: str, fields: Mapping[str, Any]) -> str:
    """Return the option that may settle an error, to follow its message."""
    if "sentences" not in fields and cause.startswith("the record has no"):
        wraps = len(fields) == 1 or any("sentences" in item for each in fields.values() for item in _objects(each)[:1])
        holds_objects = any(map(_objects, fields.values()))
        return "; name the right one with --field" + "; if it wraps the records, save their list alone" * (
            wraps and holds_objects
        )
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
            if any(_is_a_dated_article(item) for item in _objects(value)[:1]):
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


def _objects(value: object) -> list[dict[str, Any]]:
    rows = as_rows(value)
    return [each for each in rows if isinstance(each, dict)] if isinstance(rows, list) else []


def _is_a_dated_article(item: dict[str, Any]) -> bool:
    texts = (value for key, value in item.items() if isinstance(value, str) and not seems_a_date(key, value))
    has_text = "sentences" in item or any(len(text.split(None, 9)) >= _LEAST_WORDS_IN_A_TEXT for text in texts)
    return has_text and any(date_paths(item))


def _is_a_date_for_each(name: str, value: object, sentences: object) -> bool:
    if not isinstance(value, list) or not isinstance(sentences, list):
        return False
    return len(value) == len(sentences) > 1 and all(seems_a_date(name, each) for each in value)


_GLANCE = 8
_ADDED_PROSE = ("ordered", "explanation", "error")
"""Fields that a job adds, so that its output can be read as its input was."""
_COUNTING = STRUCTURE_KEYS - {"documents"}
_LITERAL = re.compile(r"""'(?:[^'\\]|\\.)*+'|"(?:[^"\\]|\\.)*+\"""")


class Schema(NamedTuple):
    columns: Columns = ()
    language: str | None = None
    date_format: str | None = None
    judges: bool = False
    """Running text is read as a generation, to be scored or checked."""
    taken: frozenset[str] = frozenset()
    """The user's fields that were read under our names, and so are no misspellings of others."""

    def settled(self, start: Sequence[Mapping[str, Any]]) -> "Schema":
        """With what was not stated taken from the records at the start of the file."""
        for ours, theirs in self.columns:
            if ours not in SENTENCE_KEYS and theirs and _none_has(start, theirs):
                raise RunError(
                    f"no record at the start has the field {theirs!r}; the first has {describe_keys(start[0])}"
                )
        mapped = [with_record_names(fields, self.columns) for fields in start]
        language = self.language
        if language is None and "sentences" in dict(self.columns):
            texts = [text for each in mapped[:100] if isinstance(text := each.get("sentences"), str)]
            language = language_of(" ".join(texts)) if texts else None
        schema = self._replace(language=language, taken=frozenset(dict(self.columns).values()) - RECORD_KEYS)
        if SENTENCE_KEYS.intersection(dict(self.columns)):
            mapped = schema._with_item_names(start)
        glance = mapped[:_GLANCE]
        for message in chain(unused_sources(glance, self.columns), unsplit_items(glance, self.columns)):
            warnings.warn(message, SentorderWarning, stacklevel=2)
        dates = chain.from_iterable(dates_in(in_our_shape(each)) for each in mapped)
        return schema._replace(date_format=self.date_format or settle(dates))

    def applied(self) -> "Schema":
        """Return the schema of records that have been `renamed`."""
        return self._replace(columns=())

    def renamed(self, fields: Mapping[str, Any]) -> dict[str, Any]:
        mapped = self._split(fields)
        if SENTENCE_KEYS.intersection(dict(self.columns)):
            mapped, _ = with_item_names(mapped, self.columns)
        return dict(in_our_shape(mapped))

    def extract(self, fields: Mapping[str, Any]) -> Extract:
        try:
            ours = self.renamed(fields) if self.columns else fields
            if self.taken:
                ours = {name: value for name, value in ours.items() if name not in self.taken}
            return parse_record(ours, self.date_format or "")
        except InputError as error:
            raise type(error)(f"{error}{hint(str(error), fields)}") from None

    def bare_sentences(
        self, records: Sequence[dict[str, Any]], layouts: set[tuple[str, ...]]
    ) -> list[list[str]] | None:
        """Return each record's sentences, if `extract` would find no more in any, and nothing to complain of.

        Args:
            layouts: the different tuples of keys that the records have.
        """
        name = self.text_field
        if set(dict(self.columns)) - {"sentences"} or not all(name in keys for keys in layouts):
            return None
        renamed = (
            tuple(key for key in dict.fromkeys((*keys, "sentences")) if key not in self.taken) for keys in layouts
        )
        if not all(map(is_bare_layout, renamed)):
            return None
        texts = list(map(itemgetter(name), records))
        if self.columns and set(map(type, texts)) == {str} and not any(map(methodcaller("startswith", "["), texts)):
            if self.judges and any(key.endswith("order") for keys in layouts for key in keys):
                texts = list(map(self._sentences_of, texts, records))
            else:
                texts = list(map(judged_sentences if self.judges else split_text, texts, repeat(self.language or "en")))
        return texts if are_bare_texts(texts) else None

    @property
    def text_field(self) -> str:
        """The user's name for the sentences."""
        return dict(self.columns).get("sentences", "sentences")

    def _sentences_of(self, text: str, fields: Mapping[str, Any]) -> list[str]:
        """A record that counts its sentences, as in an `order`, counts all that were written."""
        is_judged = (
            self.judges
            and not any(ours in _COUNTING or ours in SENTENCE_KEYS for ours, theirs in self.columns if theirs)
            and all(value is None for name, value in fields.items() if name in _COUNTING)
            and not any(isinstance(value, list) for name, value in fields.items() if str(name).endswith("order"))
        )
        return (judged_sentences if is_judged else split_text)(text, self.language or "en")

    def _split(self, fields: Mapping[str, Any]) -> dict[str, Any]:
        """Return the record under our names, with a paragraph split and lists taken out of their cells."""
        mapped = with_record_names(fields, self.columns)
        for ours, theirs in self.columns:
            if ours == "sentences" and mapped[ours] is None:
                raise InputError(f"the field {theirs!r} is missing or null")
            if ours == "sentences" and isinstance(text := mapped[ours], str):
                mapped[ours] = _listed(text) or self._sentences_of(text, fields)
            elif ours == "documents" and isinstance(text := mapped[ours], str):
                mapped[ours] = _listed(text) or text
        return mapped

    def _with_item_names(self, start: Sequence[Mapping[str, Any]]) -> list[dict[str, Any]]:
        """Return the records that can be read. A key that the user named must be in one of them."""
        named = []
        for fields in start:
            with suppress(InputError):
                named.append(with_item_names(self._split(fields), self.columns))
        used = set[str]().union(*(each for _, each in named))
        for ours, theirs in self.columns:
            if ours in SENTENCE_KEYS - used and theirs and named:
                raise RunError(
                    f"--field {ours}={theirs} names no key of the sentences or documents at the start, and no list "
                    "with a value for each; for a sentence a row, give --field text=NAME and no --field sentences="
                )
        return [fields for fields, _ in named]


def parse_columns(options: Iterable[str]) -> Columns:
    """Each is `OURS=THEIRS`, or just the field that holds the sentences."""
    columns = {}
    for option in options:
        ours, theirs = option.split("=", 1) if "=" in option else ("sentences", option)
        check_choice("the name before = in --field", ours, sorted(RECORD_KEYS | SENTENCE_KEYS))
        if ours in columns or (ours in ("sentences", "text") and not theirs):
            raise InputError(f"--field must name one field for {ours}")
        columns[ours] = theirs
    return tuple(columns.items())


def has_only_text(records: Sequence[Mapping[str, Any]]) -> bool:
    """Whether records without `sentences` have a field `text`, and no other that mostly holds prose."""
    if any("sentences" in fields or "sentence" in fields for fields in records):
        return False
    glance = [fields for fields in records if isinstance(fields.get("text"), (str, list))][:_GLANCE]
    others = {name for fields in glance for name in fields} - {"text", *_ADDED_PROSE}
    return bool(glance) and all(
        2 * sum(_is_prose(fields.get(name)) for fields in glance) <= len(glance) for name in others
    )


def _is_prose(value: Any) -> bool:
    text = value[0] if isinstance(value, list) and value else value
    return isinstance(text, str) and (holds_several(text) or ends_sentence(text))


def _none_has(records: Sequence[Mapping[str, Any]], path: str) -> bool:
    return bool(records) and all(found(fields, path, MISSING) is MISSING for fields in records)


def _listed(text: str) -> Any:
    """A list that was saved in one cell: as JSON, or as Python or NumPy prints it."""
    if not (text.startswith(("['", '["', '[{"', "[{'")) and text.endswith("]")):
        return None
    with suppress(ValueError, RecursionError):
        return json.loads(text)
    with (
        suppress(ValueError, SyntaxError, TypeError, RecursionError, MemoryError),
        warnings.catch_warnings(action="ignore"),
    ):
        if _LITERAL.sub("", text).strip(", \n[]"):
            return ast.literal_eval(text)
        return list(map(ast.literal_eval, _LITERAL.findall(text)))  # NumPy has no commas, and Python would join them
    raise InputError("the sentences look like a list, but it cannot be read; save it as JSON")
