import gzip
import json

import pytest

from sentorder_torch.errors import InputError, SentorderWarning
from sentorder_torch.io import lines
from sentorder_torch.io.reader import Format, read_records

TEXTS = [["The café shut.", "  It “reopened”."], ["Rain fell."]]
CONTENT = {
    Format.TEXT: "\n\n".join("\n".join(text) for text in TEXTS) + "\n",
    Format.JSONL: "".join(json.dumps({"sentences": text}, ensure_ascii=False) + "\n" for text in TEXTS),
}
SAVED = {
    "plain": str.encode,
    "mark": lambda text: text.encode("utf-8-sig"),
    "crlf": lambda text: text.replace("\n", "\r\n").encode(),
    "cr": lambda text: text.replace("\n", "\r").encode(),
    "no final newline": lambda text: text.rstrip().encode(),
    "blank lines": lambda text: f"\n \n{text}\t\n\n".encode(),
    "gzip": lambda text: gzip.compress(text.encode("utf-16")),
    **{name: lambda text, name=name: text.encode(name) for name in ("utf-16", "utf-16-le", "utf-16-be", "utf-32")},
}


@pytest.fixture
def read(tmp_path):
    def run(content, name="input", **options):
        (tmp_path / name).write_bytes(content)
        format, records = read_records(str(tmp_path / name), **options)
        return format, [record.fields["sentences"] for record in records]

    return run


@pytest.mark.parametrize("format", CONTENT)
@pytest.mark.parametrize("way", SAVED)
def test_a_file_reads_the_same_however_it_was_saved(read, format, way):
    assert read(SAVED[way](CONTENT[format])) == (format, TEXTS)


def test_windows_1252_is_assumed_aloud_and_other_encodings_are_stated(read):
    with pytest.warns(SentorderWarning, match="read as Windows-1252"):
        assert read(CONTENT[Format.TEXT].encode("cp1252"))[1] == TEXTS
    assert read("橋が落ちた。".encode("shift_jis"), encoding="shift_jis")[1] == [["橋が落ちた。"]]


def test_only_line_feeds_and_returns_end_a_sentence(read):
    assert read("One\u2028more\x85and\x0cmore.\n".encode())[1] == [["One\u2028more\x85and\x0cmore."]]


def test_text_that_starts_with_a_bracket_is_text(read):
    assert read(b"[1] A footnote.\n")[0] is Format.TEXT
    assert read(b'{"a" is a key.\n', format=Format.TEXT)[1] == [['{"a" is a key.']]


@pytest.mark.parametrize(
    ("content", "name", "message"),
    [
        (b'{"sentences": []}\n\n{"sentences": ["A', "a", "a:3: the JSON stops short"),
        (b'{\n "sentences": []\n}', "a", "a:1: .*one object a line"),
        (b'["A.", "B."]', "a", "a:1: each line must be one object"),
        (b"{'sentences': []}", "a", "a:1: not valid JSON at column 2"),
        (b'{"a":' * 100_000, "a", "nested too deeply"),
        (b"Just text.", "a.jsonl", "give --format text"),
        (b"id,text\n", "a.csv", "the only CSV that is read"),
        (b"PK\x03\x04....", "a", "archive is damaged"),
        (b"text\0more", "a", "NUL byte"),
        ("é\n".encode() + b"caf\xe9", "a", "a:2: the file mixes UTF-8 with another encoding"),
        (gzip.compress(b"A sentence.\n" * 9)[:-9], "a", "gzip data is cut off"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_bad_files_are_named(read, content, name, message):
    with pytest.raises(InputError, match=message):
        read(content, name)


def test_an_endless_line_is_refused(read, monkeypatch):
    monkeypatch.setattr(lines, "MAX_LINE", 100)
    with pytest.raises(InputError, match="longer than the limit of 100"):
        read(gzip.compress(b"a" * 10_000))
