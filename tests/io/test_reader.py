import gzip
import io
import json
import tracemalloc
from itertools import pairwise, starmap

import pytest
from hypothesis import given
from hypothesis import strategies as st

from sentorder_torch import bench
from sentorder_torch.errors import InputError, SentorderWarning
from sentorder_torch.io import blocks
from sentorder_torch.io.formats import Format
from sentorder_torch.io.inputs import Input, ReadOptions
from tests.commands import write

TEXTS = [["The café shut.", "  It “reopened”."], ["Rain fell."]]
CONTENT = {
    Format.TEXT: "\n\n".join("\n".join(text) for text in TEXTS) + "\n",
    Format.JSONL: "".join(json.dumps({"sentences": text}, ensure_ascii=False) + "\n" for text in TEXTS),
    Format.JSON: json.dumps([{"sentences": text} for text in TEXTS], ensure_ascii=False, indent=2) + "\n",
    Format.CSV: "id,sentence\n" + "".join(f'{id},"{each}"\n' for id, text in enumerate(TEXTS) for each in text),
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
        opened = Input(str(tmp_path / name), ReadOptions(**options))
        return opened.format, [list(record.extract().sentences) for record in opened.records()]

    return run


@pytest.mark.parametrize("format", CONTENT)
@pytest.mark.parametrize("way", SAVED)
def test_a_file_reads_the_same_however_it_was_saved(read, format, way):
    assert read(SAVED[way](CONTENT[format])) == (format, TEXTS)


@pytest.mark.parametrize("format", CONTENT)
def test_windows_1252_is_read_with_a_warning(read, format):
    with pytest.warns(SentorderWarning, match="read as Windows-1252"):
        assert read(CONTENT[format].encode("cp1252")) == (format, TEXTS)


def test_only_line_feeds_and_returns_end_a_sentence(read):
    assert read("One\u2028more\x85and\x0cmore.\n".encode())[1] == [["One\u2028more\x85and\x0cmore."]]


def test_text_that_starts_with_a_bracket_is_text(read):
    assert read(b"[1] A footnote.\n")[0] is Format.TEXT
    assert read(b'{"a" is a key.\n', format=Format.TEXT)[1] == [['{"a" is a key.']]


@pytest.mark.parametrize(
    ("content", "name", "message"),
    [
        (b'{"sentences": []}\n\n{"sentences": ["A', "a", "a:3: the JSON stops short"),
        (b'[\n{"sentences": []},\n{"sentences": ["A', "a", "a:3: not valid JSON: the file is cut off"),
        (b'[{"sentences": []}\n{"sentences": []}]', "a", "a:2: not valid JSON: expected a comma"),
        (b'[{"sentences": []},\n]', "a", "a:2: not valid JSON: Expecting value"),
        (b'[{"sentences": []},\n 7]', "a", "a:2: a record must be an object"),
        (b'{"sentences": [], "a":' + b"[" * 200 + b"]" * 200 + b"}", "a", "the limit is 100 levels"),
        (b'{"summary": "A."}', "a", "name the right one with --field"),
        (b'{"sentences": ["A."], "references": ["A summary."]}', "a", "give --field references="),
        (b"It fell. It rose.\nIt broke. It sank.\n", "a", "--format lines if each line is a text"),
        (b"{'sentences': []}", "a", "a:1: not valid JSON at column 2"),
        (b'{"a":' * 100_000, "a", "nested too deeply"),
        (b"Just text.", "a.jsonl", "give --format text"),
        (b"id,summary\n", "a.csv", "name the column with --field"),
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


@pytest.mark.parametrize("start", [b"", b'{"sentences": ["', b'[{"sentences": ["', b"id,sentence\n1,"])
def test_a_gzip_bomb_is_refused_without_being_unpacked(read, start):
    bomb = gzip.compress(start) + gzip.compress(b"a" * (1 << 20)) * 4096
    tracemalloc.start()
    with pytest.raises(InputError, match="larger than the limit of 16 MB"):
        read(bomb)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 300 << 20


def test_a_bomb_of_blank_lines_is_refused(read):
    with pytest.raises(InputError, match="blank lines in a row"):
        read(gzip.compress(b"\n" * (1 << 20)) * 4096)


@pytest.mark.parametrize(
    ("content", "texts"),
    [
        ('{\n  "sentences": [\n    "A.",\n    "B."\n  ]\n}', [["A.", "B."]]),
        ('{\n"sentences": ["A."]\n}\n{\n"sentences": ["B."]\n}', [["A."], ["B."]]),
        ('[\n"A.",\n"B."\n]', [["A.", "B."]]),
        ('[["A.", "B."], ["C."]]', [["A.", "B."], ["C."]]),
        ('["A.", "B."]\n["C."]', [["A.", "B."], ["C."]]),
        ("[]", []),
    ],
)
def test_json_however_it_is_laid_out(read, content, texts):
    assert read(content.encode())[1] == texts


def test_an_array_is_read_across_the_edges_of_blocks(read, monkeypatch):
    monkeypatch.setattr(blocks, "BLOCK_SIZE", 7)
    records = [{"sentences": ["é" * size, "\U0001f642"], "x": [True, None, -1.5e10]} for size in range(30)]
    for escapes in (False, True):
        content = json.dumps(records, ensure_ascii=escapes).encode()
        assert read(content, format=Format.JSON)[1] == [record["sentences"] for record in records]


@pytest.mark.parametrize(
    ("content", "options", "texts"),
    [
        ("Dr. Ito left.  It rained.\n\nThe end.\n", {}, [["Dr. Ito left.", "It rained."], ["The end."]]),
        (
            "The bridge fell in\nMarch. It was built\nagain in May.\n",
            {},
            [["The bridge fell in\nMarch.", "It was built\nagain in May."]],
        ),
        ("橋が落ちた。雨だった。\n", {}, [["橋が落ちた。", "雨だった。"]]),
        (
            "Die Brücke stürzte am 3. März ein. Sie wurde später wieder aufgebaut.\n",
            {},
            [["Die Brücke stürzte am 3. März ein.", "Sie wurde später wieder aufgebaut."]],
        ),
        ("Am 3. März. Gut.", {"language": "de"}, [["Am 3. März.", "Gut."]]),
        (
            "It fell. It rose.\nIt sank. Oh.\n",
            {"format": Format.LINES},
            [["It fell.", "It rose."], ["It sank.", "Oh."]],
        ),
        ("Title\nIt fell. It rose.\nIt sank.\nOh.\n", {}, [["Title", "It fell. It rose.", "It sank.", "Oh."]]),
        (
            "the bridge fell in may\nit was rebuilt in june\nit opened .\n",
            {},
            [["the bridge fell in may", "it was rebuilt in june", "it opened ."]],
        ),
        ("1. It fell.\n2. It rose.\n", {}, [["1. It fell.", "2. It rose."]]),
        ("1. It fell\n2. It rose. Oh.\n", {"format": Format.PARAGRAPHS}, [["1. It fell", "2. It rose.", "Oh."]]),
        ("the cat sat down\nthen it got up\nit left\n", {}, [["the cat sat down", "then it got up", "it left"]]),
    ],
)
def test_paragraphs_are_split_and_lines_are_not(read, content, options, texts):
    assert read(content.encode(), **options)[1] == texts


@pytest.mark.parametrize(
    "content", ["Bridge news\nIt fell. It rose.\n", "It fell.\nIt was a long way down to the\nriver.\n"]
)
def test_lines_that_may_not_be_sentences_warn(read, content):
    with pytest.warns(SentorderWarning, match="each line is taken as one sentence"):
        assert read(content.encode())[1] == [content.splitlines()]


@given(
    st.lists(st.sampled_from(["a", "long " * 9, " ", "\n", "\r\n", "\r"]), max_size=60).map("".join),
    st.integers(1, 40),
    st.integers(2, 5),
    st.sampled_from([blocks.LINE_END, blocks.BLANK_LINE]),
)
def test_the_parts_of_a_file_give_the_blocks_of_the_whole(text, size, parts, boundary):
    def found(part):
        stream = blocks.TextStream(io.BytesIO(text.encode()), "file", None)
        return [block.data for block in stream.blocks(boundary, size, part)]

    cuts = [len(text) * number // parts for number in range(parts + 1)]
    whole = found(None)
    assert [block for part in starmap(range, pairwise(cuts)) if part for block in found(part)] == whole
    assert b"".join(whole).split() == text.encode().split()


def test_the_order_of_day_and_month_is_settled_once_for_a_file(tmp_path):
    def dates(*values, **options):
        records = [{"sentences": [{"text": "A.", "date": value}]} for value in values]
        write(tmp_path / "in.jsonl", *records)
        return [text.origins[0].date for text in bench.read_corpus(tmp_path / "in.jsonl", **options)]

    assert dates("01/02/2024", "13/02/2024") == dates("2024-02-01", "2024-02-13")
    assert dates("01/02/2024", "02/13/2024") == dates("2024-01-02", "2024-02-13")
    assert dates("01/02/2024", date_format="month-first") == dates("2024-01-02")
    with pytest.raises(InputError, match=r"in.jsonl:1: .*could be day-first or month-first.*date_format="):
        dates("01/02/2024", *["2024"] * 1000, "13/02/2024")
    with pytest.raises(InputError, match=r"in.jsonl:2: .*is not day-first.*date_format="):
        dates("13/02/2024", "02/13/2024")
