"""A folder of articles. Their dates come from a manifest or their names, and never from the file system."""

import re
import warnings
from collections.abc import Iterator, Mapping
from itertools import islice
from pathlib import Path, PurePosixPath
from typing import Any, NamedTuple

from ..dates import UNDATED, Span, check_date_format, parse_date, settle
from ..errors import InputError, SentorderWarning, located
from ..text.splitting import language_of, split_text
from .blocks import TextStream, read_lines
from .csv_rows import find_header, plain_name, read_rows
from .formats import ending
from .json_formats import value_records
from .tables import NULLS

MAX_CHARACTERS = 256 << 20
_ARTICLE_ENDINGS = (".txt", ".text", ".md")
_MANIFEST = re.compile(r"(?i)(manifest|dates|metadata)\.(csv|tsv|jsonl?)")
_FILE_COLUMNS, _DATE_COLUMNS = ("file", "filename", "path", "name", "doc", "id"), ("date", "published", "datetime")
_MONTH = "(?<![a-z])(?:jan(?:uary)?|feb(?:ruary)?|mar(?:ch)?|apr(?:il)?|may|june?|july?|aug(?:ust)?|sep(?:t|tember)?|"
_MONTH += "oct(?:ober)?|nov(?:ember)?|dec(?:ember)?)(?![a-z])"
_YEAR, _GAP = r"(?:1[89]|20)\d\d", "[-_. /]"
_TIME = r"(?:[T_ ](?P<hour>[01]\d|2[0-3])[-:.]?(?P<minute>[0-5]\d)(?:[-:.]?(?P<second>[0-5]\d))?)?"
_DATES_IN_NAMES = [
    (re.compile(rf"(?i)(?<!\d){pattern}(?!\d)"), separator)
    for pattern, separator in (
        (rf"({_YEAR}){_GAP}(\d\d?){_GAP}(\d\d?){_TIME}", "-"),
        (rf"({_YEAR})(0\d|1[0-2])([0-3]\d){_TIME}", "-"),
        (rf"(\d\d?){_GAP}(\d\d?){_GAP}({_YEAR})", "/"),
        (rf"({_MONTH}){_GAP}?(\d\d?),?{_GAP}({_YEAR})", " "),
        (rf"(\d\d?){_GAP}?({_MONTH}){_GAP}?({_YEAR})", " "),
        (rf"({_YEAR}){_GAP}({_MONTH}){_GAP}(\d\d?)", " "),
        (rf"({_MONTH}){_GAP}?({_YEAR})", " "),
        (rf"({_YEAR})-(0[1-9]|1[0-2])", "-"),
    )
]


class Article(NamedTuple):
    name: str
    sentences: tuple[str, ...]
    date: Span


def files_in(folder: str) -> dict[str, Path]:
    """By their names from the folder on, without hidden ones."""
    root = Path(folder)
    if not root.is_dir():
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
    # In "2024.03.02" or "AP880911-0016", what follows a dot is no ending.
    paths = {
        name: path for name, path in files.items() if ending(name) in _ARTICLE_ENDINGS or not ending(name)[1:].isalpha()
    }
    if not paths:
        raise InputError(f"{folder} holds no articles; they are plain text, in files that end in .txt or .md")
    if strays := sorted(files.keys() - paths.keys()):
        _warn(f"{folder}: passed over {len(strays)} files that are not plain text, such as {strays[0]}")
    if dates is None and len(manifests) > 1:
        raise InputError(f"{folder} has two manifests, {manifests[0].name} and {manifests[1].name}; keep one")
    listed = list(dates.items()) if dates is not None else list(_manifest(manifests[0], encoding)) if manifests else []
    written = {name: _date_in(name) for name in paths} | _matched(listed, paths, folder)
    settled, texts = date_format or settle(written.values()), _texts(paths, encoding)
    language = language or language_of(" ".join(text[:500] for text in islice(texts.values(), 20)))
    articles = []
    for name, text in texts.items():
        with located(paths[name]):
            articles.append(Article(name, tuple(split_text(text, language)), parse_date(written[name], settled)))
    if not any(each.sentences for each in articles):
        raise InputError(f"the articles in {folder} are empty")
    if undated := [each.name for each in articles if each.date == UNDATED]:
        _warn(
            f"{folder}: {len(undated)} of {len(articles)} articles have no date, such as {undated[0]}; put one in each "
            "name, or list them in manifest.csv with the columns file and date"
        )
    return articles


def _texts(paths: Mapping[str, Path], encoding: str | None) -> dict[str, str]:
    texts, room = {}, MAX_CHARACTERS
    for name, path in paths.items():
        lines = []
        for _, line in read_lines(str(path), encoding):
            lines.append(line)
            room -= len(line) + 32
            if room < 0:
                raise InputError(f"{path}: the articles hold more than the limit of {MAX_CHARACTERS >> 20} MB")
        texts[name] = "\n".join(lines)
    return texts


def _date_in(name: str) -> str | None:
    """The file's own name counts before its folders'."""
    for part in (PurePosixPath(name).name, name):
        for pattern, separator in _DATES_IN_NAMES:
            if found := pattern.search(part):
                time = found.groupdict()
                day = separator.join(found.groups()[:3])
                return f"{day} {time['hour']}:{time['minute']}:{time['second'] or '00'}" if time.get("hour") else day
    return None


def _manifest(path: Path, encoding: str | None) -> Iterator[tuple[Any, Any]]:
    """Rows with a file and a date, or one JSON object from files to dates."""
    if ending(path.name) in (".csv", ".tsv"):
        lines = list(read_lines(str(path), encoding))
        header = find_header(lines, lambda names: {*names} & {*_FILE_COLUMNS} and {*names} & {*_DATE_COLUMNS})
        if header is None:
            raise InputError(f"{path}: a manifest needs a header with the columns file and date")
        rows = [(row.number, row.cells, row.fault) for row in read_rows(iter(lines), header, str(path))]
    else:
        with path.open("rb") as file:
            records = value_records(TextStream(file, str(path), encoding).pieces(), str(path))
            rows = [(each.place.number or 1, each.fields, each.fault) for each in records]
    for number, fields, fault in rows:
        plain = {plain_name(key): value for key, value in fields.items()}
        name, date = (next((key for key in keys if key in plain), None) for keys in (_FILE_COLUMNS, _DATE_COLUMNS))
        if fault is None and name and date:
            yield plain[name], None if str(plain[date]).strip().lower() in NULLS else plain[date]
        elif fault is None and len(rows) == 1 and not name:
            yield from fields.items()
        else:
            raise InputError(f"{path}:{number}: {fault or 'a manifest needs a file and a date for each article'}")


def _matched(listed: list[tuple[Any, Any]], paths: Mapping[str, Path], folder: str) -> dict[str, Any]:
    """An article may be named without its ending or its folder."""
    known: dict[str, list[str]] = {}
    for name in paths:
        path = PurePosixPath(name)
        for spelling in {str(path.with_suffix("")), path.name, path.stem, f"{Path(folder).name}/{name}"}:
            known.setdefault(spelling, []).append(name)
    dates: dict[str, Any] = {}
    for given, date in listed:
        spelling = str(given).strip().replace("\\", "/").removeprefix("./")
        names = [spelling] if spelling in paths else known.get(spelling, [])
        if len(names) != 1:
            _warn(f"{folder}: there is a date for {spelling}, which names {len(names) or 'none'} of its articles")
        elif date is not None and dates.setdefault(names[0], date) is not date and dates[names[0]] != date:
            raise InputError(f"{folder}: {names[0]} has two dates, {dates[names[0]]} and {date}")
    return dates


def _warn(message: str) -> None:
    warnings.warn(message, SentorderWarning, stacklevel=3)
