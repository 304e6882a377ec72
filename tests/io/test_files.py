"""Folders of parts, compressed files, and files that are not read."""

import io
import json
import pickle
import zipfile
from pathlib import Path

import pandas as pd
import pyarrow as pa
import pytest
from xopen import xopen

from sentorder_torch import bench
from sentorder_torch.errors import InputError, SentorderWarning
from tests.commands import parse, write

ROWS = pd.DataFrame({"id": [1, 2, 1, 2, 1], "sentence": ["A.", "B.", "C.", "D.", "E."]})
SAVERS = {
    "csv": lambda rows, path: rows.to_csv(path, index=False),
    "json": lambda rows, path: rows.to_json(path, orient="records", lines=True),
    "snappy.parquet": lambda rows, path: rows.to_parquet(path, index=False),
}


def texts(path, **options):
    return ["".join(text.sentences) for text in bench.read_corpus(path, **options)]


@pytest.mark.parametrize("ending", SAVERS)
def test_the_rows_of_an_id_are_gathered_from_every_part(sentorder, ending):
    Path("out").mkdir()
    for name in ("_SUCCESS", ".part-0.crc"):
        Path("out", name).write_bytes(b"\0")
    for number, rows in {0: ROWS[:0], 2: ROWS[:2], 3: ROWS[:0], 10: ROWS[2:]}.items():
        SAVERS[ending](rows, f"out/part-{number}-c000.{ending}")
    assert texts("out") == ["A.C.E.", "B.D."]
    for name in ("out", "out/part-*"):
        records = parse(sentorder(f"order {name} --model chronological").out)
        assert [sorted(each["ordered"]) for each in records] == [["A.", "C.", "E."], ["B.", "D."]]


def test_a_fault_in_a_later_part_names_that_part(tmp_path):
    (tmp_path / "part-0.csv").write_text("id,sentence\n1,A.\n")
    (tmp_path / "part-1.csv").write_text("id,sentence\n1,B.\n1,\n")
    with pytest.raises(InputError, match=r"part-1\.csv:3: the row has no sentence"):
        texts(tmp_path)
    (tmp_path / "part-1.csv").write_text("id,text\n1,B.\n")
    with pytest.raises(InputError, match=r"part-1\.csv: its columns are not those"):
        texts(tmp_path)


def test_an_id_in_two_files_that_are_no_parts_is_spoken_of(tmp_path):
    ROWS[:3].to_csv(tmp_path / "a.csv", index=False)
    ROWS[2:].to_csv(tmp_path / "b.csv", index=False)
    with pytest.warns(SentorderWarning, match=r"b\.csv has rows with the id 1, as the file before it"):
        assert len(texts(tmp_path)) == 4


def test_the_columns_of_partitions_are_spoken_of(tmp_path):
    for day in (1, 2):
        (tmp_path / f"day={day}").mkdir()
        write(tmp_path / f"day={day}" / "part-00000.json", {"sentences": [f"Day {day}."]})
    with pytest.warns(SentorderWarning, match="such as day=1, is not read"):
        assert texts(tmp_path) == ["Day 1.", "Day 2."]


@pytest.mark.parametrize("ending", ["gz", "bz2", "xz", "zst"])
def test_compressed_files(sentorder, ending):
    path = Path(f"in.csv.{ending}")
    for content in ("sentence\nA, b.\n", "C.\n"):  # two streams, end to end
        with xopen(path, "at", threads=0) as file:
            file.write(content)
    assert texts(path) == ["A, b.C."]
    assert ending == "gz" or f"cannot write .{ending}" in sentorder(f"convert {path} -o x.jsonl.{ending}", status=1).err
    path.write_bytes(path.read_bytes()[:-5])
    with pytest.raises(InputError, match="data is cut off or damaged"):
        texts(path)


def arrow_bytes(new_writer):
    sink = io.BytesIO()
    with new_writer(sink, pa.schema({"a": pa.int8()})):
        pass
    return sink.getvalue()


def zipped(name):
    sink = io.BytesIO()
    with zipfile.ZipFile(sink, "w") as archive:
        archive.writestr(name, json.dumps({"sentences": []}))
    return sink.getvalue()


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (arrow_bytes(pa.ipc.new_file), "this is Arrow .* save it as Parquet"),
        (arrow_bytes(pa.ipc.new_stream), "this is Arrow"),
        (pickle.dumps([1]), "this is a pickle"),
        (zipped("a.jsonl"), "a zip archive; unzip it"),
        (zipped("xl/workbook.xml"), "Excel workbook; save a sheet as CSV"),
        (zipped("word/document.xml"), "Word document"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_what_is_not_read_is_named(tmp_path, content, message):
    (tmp_path / "in").write_bytes(content)
    with pytest.raises(InputError, match=message):
        texts(tmp_path / "in")


@pytest.mark.parametrize("content", ["", "id,sentence\n"])
def test_a_file_without_records_is_spoken_of(sentorder, content):
    Path("in.csv").write_text(content)
    assert sentorder("order in.csv --model chronological").err == "warning: there are no records in in.csv\n"


@pytest.mark.parametrize("separator", [",", "\t"])
@pytest.mark.parametrize(
    ("cell", "sentence"),
    [(r'"\"Go,\" I said, \"now\""', '"Go," I said, "now"'), (r'"In C:\"', "In C:\\"), (r'"A \"" B"', r"A \" B")],
)
def test_a_quote_may_be_escaped_as_spark_does(tmp_path, separator, cell, sentence):
    (tmp_path / "in.csv").write_text(f"```csv\nid{separator}sentence\n1{separator}{cell}\n```\n")
    assert texts(tmp_path / "in.csv") == [sentence]
