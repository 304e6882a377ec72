"""A folder of articles. Their dates come from a manifest or their names, and never from the file system."""

import os
import re
import warnings
from collections.abc import Iterable, Iterator, Mapping
from contextlib import closing
from itertools import islice, product, takewhile
from pathlib import Path, PurePosixPath
from typing import Any, NamedTuple

from ..data.dates import UNDATED, Span, check_date_format, parse_date, settle
from ..data.fields import MANIFEST_COLUMNS, NULLS, plain_name
from ..errors import InputError, SentorderWarning, located
from ..text.separators import HIGHLIGHT
from ..text.splitting import language_of, split_text
from .blocks import read_lines
from .compression import ending
from .formats.csv_dialect import find_header, read_rows
from .formats.json import read_values
from .reader import InputFile

MAX_CHARACTERS = 256 << 20
_ARTICLE_ENDINGS = (".txt", ".text", ".md", ".markdown", ".rst", ".story", ".article")
_MANIFEST = re.compile(r"(?i)(manifest|dates|metadata)\.(csv|tsv|jsonl?)")
_MONTH = "(?<![a-z])(?:jan(?:uary)?|feb(?:ruary)?|mar(?:ch)?|apr(?:il)?|may|june?|july?|aug(?:ust)?|sep(?:t|tember)?|"
_MONTH += "oct(?:ober)?|nov(?:ember)?|dec(?:ember)?)(?![a-z])"
_YEAR = r"(?:1[89]|20)\d\d"
_GAP = "[-_. /]"
_DAY = r"(\d\d?)(?:st|nd|rd|th)?"
# Four figures after a date may be a serial number, so a time needs a T, separators or seconds.
_TIME = r"(?:(?:T|[_ ]?(?=\d{6}|\d\d?[-:.]\d\d))(?P<hour>[01]?\d|2[0-3])[-:.]?(?P<minute>[0-5]\d)"
_TIME += r"(?:[-:.]?(?P<second>[0-5]\d))?(?P<half> ?[ap]m)?(?P<zone>Z|\+\d\d:?\d\d|-[01]\d:?[03]0)?)?"
_DAYS_IN_NAMES = {
    rf"({_YEAR}){_GAP}(\d\d?){_GAP}(\d\d?)": "-",
    rf"({_YEAR})(0\d|1[0-2])([0-3]\d)": "-",
    rf"(\d\d?){_GAP}(\d\d?){_GAP}({_YEAR})": "/",
    rf"({_MONTH}){_GAP}?{_DAY},?{_GAP}({_YEAR})": " ",
    rf"{_DAY}{_GAP}?({_MONTH}){_GAP}?({_YEAR})": " ",
    rf"({_YEAR}){_GAP}({_MONTH}){_GAP}{_DAY}": " ",
}
"""Each pattern, and what joins its parts."""
_MONTHS_IN_NAMES = {rf"({_MONTH}){_GAP}?({_YEAR})": " ", rf"({_YEAR})-(0[1-9]|1[0-2])": "-"}


class Article(NamedTuple):
    name: str
    sentences: tuple[str, ...]
    date: Span


class _Listed(NamedTuple):
    names: list[Any]
    date: Any
    place: str


def files_in(folder: str) -> dict[str, Path]:
    """Return the files anywhere in a folder, but not hidden ones, by their paths from it."""
    root = Path(folder)
    if not os.path.isdir(folder):  # noqa: PTH112 (a text, given by mistake, is too long a name for pathlib)
        raise InputError(f"the sources must be a folder of articles, and there is no folder {folder[:80]!r}")
    named = {each.relative_to(root).as_posix(): each for each in sorted(root.rglob("*")) if each.is_file()}
    return {name: path for name, path in named.items() if not re.search(r"(^|/)(\.|__MACOSX)", name)}


def read_articles(
    folder: str,
    dates: Mapping[str, Any] | None = None,
    *,
    date_format: str | None = None,
    encoding: str | None = None,
    language: str | None = None,
    others: tuple[str, ...] = (),
) -> list[Article]:
    """`dates` stands in for a manifest. `others` are files, such as the summary, that are no articles."""
    check_date_format(date_format)
    excluded = {Path(each).resolve() for each in others}
    files = {name: path for name, path in files_in(folder).items() if path.resolve() not in excluded}
    manifests = [files.pop(name) for name in list(files) if _MANIFEST.fullmatch(name)]
    paths = {name: path for name, path in files.items() if _is_article(name)}
    if not paths:
        raise InputError(f"{folder} holds no articles; they are plain text, in files that end in .txt or .md")
    if strays := sorted(files.keys() - paths.keys()):
        _warn(f"{folder}: passed over {len(strays)} files that are not plain text, such as {strays[0]}")
    if dates is None and len(manifests) > 1:
        raise InputError(f"{folder} has two manifests, {manifests[0].name} and {manifests[1].name}; keep one")
    if dates is not None:
        listed = [_Listed([name], date, "dates") for name, date in dates.items()]
    else:
        listed = [entry for path in manifests for entry in _manifest(path, encoding)]
    written = {name: _Listed([], _date_in(name), str(path)) for name, path in paths.items()} | _matched(
        listed, paths, folder
    )
    settled = date_format or settle(each.date for each in written.values())
    texts = _texts(paths, encoding)
    language = language or language_of(" ".join(text[:500] for text in islice(texts.values(), 20)))
    articles = []
    for name, text in texts.items():
        with located(written[name].place):
            articles.append(Article(name, tuple(split_text(text, language)), parse_date(written[name].date, settled)))
    if not any(each.sentences for each in articles):
        raise InputError(f"the articles in {folder} are empty")
    if undated := [each.name for each in articles if each.date == UNDATED]:
        _warn(
            f"{folder}: {len(undated)} of {len(articles)} articles have no date, such as {undated[0]}; put one in each "
            "name, or list them in manifest.csv with the columns file and date"
        )
    return articles


def is_article_file(path: str) -> bool:
    return ending(path) in _ARTICLE_ENDINGS


def _is_article(name: str) -> bool:
    """In "2024.03.02" or "APW.19980601-0016", what follows a dot is no ending."""
    return is_article_file(name) or not re.fullmatch(r"\.(\d?[a-z]+\d?[a-z]?)", ending(name))


def _texts(paths: Mapping[str, Path], encoding: str | None) -> dict[str, str]:
    texts = {}
    room = MAX_CHARACTERS
    for name, path in paths.items():
        lines = []
        for _, line in read_lines(str(path), encoding):
            lines.append(line)
            room -= len(line) + 32
            if room < 0:
                raise InputError(f"{path}: the articles hold more than the limit of {MAX_CHARACTERS >> 20} MB")
        texts[name] = "\n".join(takewhile(lambda line: line.strip() != HIGHLIGHT, lines))
    return texts


def _date_in(name: str) -> str | None:
    """Return the date in a path. A day goes before a month, the file's name before its folders', then the leftmost."""
    for patterns, part in product((_DAYS_IN_NAMES, _MONTHS_IN_NAMES), (PurePosixPath(name).name, name)):
        time = _TIME if patterns is _DAYS_IN_NAMES else ""
        searches = ((re.search(rf"(?i)(?<!\d){pattern}{time}(?!\d)", part), gap) for pattern, gap in patterns.items())
        if matches := [(found.start(), found, gap) for found, gap in searches if found]:
            _, found, gap = min(matches, key=lambda each: each[0])
            day = gap.join(found.groups()[:3])
            clock = found.groupdict("")
            if not clock.get("hour"):
                return day
            return (
                f"{day} {clock['hour']:0>2}:{clock['minute']}:{clock['second'] or '00'}{clock['half']}{clock['zone']}"
            )
    return None


def _manifest(path: Path, encoding: str | None) -> Iterator[_Listed]:
    """Yield the entries of a manifest: rows with a file and a date, or one JSON object from files to dates."""
    with closing(InputFile(str(path), encoding)) as file:
        if ending(path.name) in (".csv", ".tsv"):
            header = find_header(file.head, lambda names: all({*names} & {*each} for each in MANIFEST_COLUMNS))
            if header is None:
                raise InputError(f"{path}: a manifest needs a header with the columns file and date")
            rows = list(read_rows(file.stream, header))
        else:
            rows = list(read_values(file).records())
    for row in rows:
        fields, fault, place = row.fields, row.fault, str(row.place)
        plain = {plain_name(key): value for key, value in fields.items()}
        names, dates = ([plain[key] for key in keys if key in plain] for keys in MANIFEST_COLUMNS)
        if fault is None and names and dates:
            yield _Listed(names, None if str(dates[0]).strip().lower() in NULLS else dates[0], place)
        elif fault is None and len(rows) == 1 and not names:
            yield from (_Listed([name], date, place) for name, date in fields.items())
        else:
            raise InputError(f"{place}: {fault or 'a manifest needs a file and a date for each article'}")


def _matched(listed: Iterable[_Listed], paths: Mapping[str, Path], folder: str) -> dict[str, _Listed]:
    """Return each article's entry, which may name it without its ending or its folder, or by its whole path."""
    known: dict[str, list[str]] = {}
    for name, whole in paths.items():
        path = PurePosixPath(name)
        longer = (f"{Path(folder).name}/{name}", whole.as_posix(), whole.resolve().as_posix())
        for spelling in {str(path.with_suffix("")), path.name, path.stem, *longer}:
            known.setdefault(spelling, []).append(name)
    known |= {name: [name] for name in paths}
    matched: dict[str, _Listed] = {}
    for entry in listed:
        spellings = [str(each).strip().replace("\\", "/").removeprefix("./") for each in entry.names]
        names = next(filter(None, map(known.get, spellings)), [])
        if len(names) != 1:
            _warn(
                f"{entry.place}: there is a date for {spellings[0]}, which names {len(names) or 'none'} of the articles"
            )
        elif entry.date is not None and str(matched.setdefault(names[0], entry).date) != str(entry.date):
            raise InputError(f"{entry.place}: {names[0]} has two dates, {matched[names[0]].date} and {entry.date}")
    return matched


def _warn(message: str) -> None:
    warnings.warn(message, SentorderWarning, stacklevel=3)
