"""Whatever a file holds, it is read or refused with `InputError`. `--hypothesis-profile long` fuzzes for longer."""

import gzip
import json
import warnings
from contextlib import suppress

import pytest
from hypothesis import given
from hypothesis import strategies as st

from sentorder_torch.data.dates import parse_date, settle
from sentorder_torch.data.fields import RECORD_KEYS, SENTENCE_KEYS
from sentorder_torch.errors import InputError, SentorderWarning
from sentorder_torch.io.articles import read_articles
from sentorder_torch.io.formats import OutputFormat, make_writer
from sentorder_torch.io.inputs import Input, ReadOptions
from sentorder_torch.io.writer import Layout, Results

RECORD = {
    "id": 1,
    "documents": [{"id": "a", "date": "13/02/2024", "sentences": ["Café.", "B."]}],
    "sentences": [{"doc": "a", "index": 1}, "C."],
}
SAMPLES = [
    f"{json.dumps(RECORD)}\n" * 2,
    '{"sentences": ["A.", "é"], "x": [1]}\n{"sentences": ["B."]}\n',
    json.dumps([RECORD, RECORD], indent=1),
    'Title\nid,sentence,doc,index,date\n1,"A, b.",a,0,2024-03-02\n1,C.,a,1,3 May 2024\n',
    "id\tsentences\n1\t['A.', 'B.']\n2\tIt fell. It rose.\n",
    "storyid,sentence1,sentence2\n1,A.,B.\n",
    "It fell in\nMarch. It rose\nagain.\n\nA.\nB.\n",
    "A b. <eos> C d.\nE f.\tG h.\n",
    '{"shuf_sents": ["A.", "B."], "orig_sents": ["1", "0"]}',
]
PIECES = [
    *'"\\,;\t\n\r[]{}: -',
    "\0",
    "\ufeff",
    "\u2028",
    "null",
    "1e999",
    "NaN",
    "\\ud800",
    "9" * 30,
    "²",
    "id",
    "\x1f",
]
NOISE = st.sampled_from([each.encode() for each in PIECES]) | st.binary(max_size=2)
KEYS = st.sampled_from(sorted(RECORD_KEYS | SENTENCE_KEYS | {"x"}))
VALUES = st.recursive(
    st.none()
    | st.booleans()
    | st.integers(-1, 3)
    | st.floats()
    | st.sampled_from(["a", "", "1/2/24", "\ud800", 10**30]),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(KEYS, inner, max_size=4),
    max_leaves=12,
)


@st.composite
def damaged(draw):
    content = bytearray(draw(st.sampled_from(SAMPLES)).encode(draw(st.sampled_from(["utf-8"] * 5 + ["utf-16"]))))
    for _ in range(draw(st.integers(0, 4))):
        at = draw(st.integers(0, len(content)))
        content[at : at + draw(st.sampled_from([0, 0, 1, 5, 999]))] = draw(NOISE)
    return gzip.compress(content) if draw(st.integers(0, 9)) == 9 else bytes(content)


def read_and_write(path, content, format):
    path.write_bytes(content)
    with warnings.catch_warnings(action="ignore", category=SentorderWarning), suppress(InputError):
        opened = Input(str(path), ReadOptions())
        writer = make_writer(format, Layout(("order", "error")), opened.preview)
        for chunk in opened.chunks():
            records = chunk.records()
            extracts = [usable_extract(record, writer) for record in records]
            orders = [None if each is None else range(len(each)) for each in extracts]
            errors = ["bad" if each is None else None for each in extracts]
            written = writer.encode(Results(records, extracts, {"order": orders, "error": errors}))
            if format is OutputFormat.JSONL:
                assert len([json.loads(line) for line in written.splitlines()]) == len(records)


def usable_extract(record, writer):
    try:
        extract = record.extract()
        writer.check(record, extract.sentences)
    except InputError:
        return None
    return extract


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return tmp_path_factory.mktemp("fuzz")


@given(damaged(), st.sampled_from(["a", "a.csv", "a.json", "a.tsv"]), st.sampled_from(OutputFormat))
def test_damaged_files(folder, content, name, format):
    read_and_write(folder / name, content, format)


@given(st.dictionaries(KEYS, VALUES), st.lists(VALUES, max_size=3), st.sampled_from(OutputFormat))
def test_records_of_any_shape(folder, fields, sentences, format):
    read_and_write(folder / "b", json.dumps({"sentences": sentences} | fields).encode(), format)


@given(damaged() | st.builds(lambda value: json.dumps({"a": value}).encode(), VALUES), st.sampled_from(["csv", "json"]))
def test_manifests(folder, content, ending):
    (folder / ending).mkdir(exist_ok=True)
    (folder / ending / "a.txt").write_text("It fell.")
    (folder / ending / f"manifest.{ending}").write_bytes(content)
    with warnings.catch_warnings(action="ignore", category=SentorderWarning), suppress(InputError):
        assert len(read_articles(str(folder / ending))) == 1


@given(
    st.lists(st.sampled_from([*"0139-/.:, TZ+年²", "2024", "12", "Mar", "GMT", "pm", "9999", "E"]), max_size=12).map(
        "".join
    ),
    st.sampled_from([None, "day-first", "epoch-seconds", "%d %Y", "%Q", "%d%d"]),
)
def test_dates(text, format):
    with suppress(InputError):
        earliest, latest = parse_date(text, format or settle([text]))
        assert earliest <= latest
