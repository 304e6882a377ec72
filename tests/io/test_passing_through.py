"""The user's own values stay as they were, or the job says why not."""

import csv
import json
import os
import pty
import tracemalloc
from datetime import date
from decimal import Decimal
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from sentorder_torch.io.inputs import Input, ReadOptions
from sentorder_torch.io.output import open_output
from tests.commands import parse, write

ORDER = "order --model chronological --workers 1"
AWKWARD = {
    "small": pa.array([1, None], pa.int8()),
    "at": pa.array([1_000_000_001, 5], pa.timestamp("ns", "UTC")),
    "blob": pa.array([b"\xfe", b""], pa.large_binary()),
    "price": pa.array([Decimal("1.50"), None], pa.decimal128(4, 2)),
    "kind": pa.array(["x", "x"]).dictionary_encode(),
    "unused": pa.nulls(2),
    "view": pa.array(["x", "x"], pa.string_view()),
    "tags": pa.array([[("a", "b")], []], pa.map_(pa.string(), pa.string())),
    "far": pa.array([float("inf"), 0.5], pa.float32()),
    "tensor": pa.FixedShapeTensorArray.from_numpy_ndarray(np.ones((2, 2, 2), np.float32)),
}


def cells(name):
    with Path(name).open(encoding="utf-8-sig", newline="") as file:
        return list(csv.DictReader(file))


@pytest.mark.parametrize("command", [ORDER, "convert", "convert --shuffle 1"])
def test_columns_keep_their_types(sentorder, command):
    pq.write_table(pa.table({"summary": ["It froze. It thawed."] * 2, **AWKWARD}), "in.parquet")
    sentorder(f"{command} in.parquet --field summary -o out.parquet")
    assert pq.read_table("out.parquet", columns=list(AWKWARD)) == pq.read_table("in.parquet", columns=list(AWKWARD))


def test_the_cells_of_a_sentence_a_row_keep_their_types(sentorder):
    days = [date(2023, 4, 20), date(2023, 1, 11)]
    table = pa.table({"id": pa.array([4, 4], pa.int16()), "sentence": ["B.", "A."], "date": days, **AWKWARD})
    pq.write_table(table, "in.parquet")
    sentorder(f"{ORDER} in.parquet -o out.parquet")
    written = pq.read_table("out.parquet")
    sentences = written["sentences"].chunk(0).values
    assert (written["id"].type, written["order"].to_pylist()) == (pa.int16(), [[1, 0]])
    assert sentences.field("date").to_pylist() == days
    assert pa.Table.from_struct_array(sentences.field("columns")) == pq.read_table("in.parquet", columns=list(AWKWARD))


def test_json_and_csv_keep_what_they_can_and_say_what_they_cannot(sentorder):
    clock = pa.array([1_000_000_001, 5], pa.time64("ns"))
    pq.write_table(pa.table({"sentences": [["A."]] * 2, "far": AWKWARD["far"], "clock": clock}), "in.parquet")
    done = sentorder("convert in.parquet")
    assert parse(done.out)[0]["clock"] == "00:00:01.000000001"
    assert "those in 'far' become null" in done.err
    sentorder("convert in.parquet -o out.csv")
    assert cells("out.csv")[0]["far"] == "inf"
    Path("in.jsonl").write_text('{"sentences": ["A."], "x": 0.12345678901234567890}')
    sentorder("convert in.jsonl -o out.csv")
    assert cells("out.csv")[0]["x"] == "0.12345678901234567890"


@pytest.mark.parametrize(
    ("values", "status", "message"),
    [
        ([{"a": [True]}, {"a": [0.5]}], 1, "'v.a[]' holds booleans and numbers"),
        (["one", 2], 1, "and 'v' has several"),
        ([1, 0.5], 0, "the integers in 'v' become fractions"),
        ([{}, {}], 0, "those in 'v' become null"),
    ],
)
def test_what_parquet_would_change_is_named(sentorder, values, status, message):
    write("in.jsonl", *({"sentences": ["A."], "v": value} for value in values))
    assert message in sentorder("convert in.jsonl -o out.parquet", status=status).err


def test_integers_that_meet_fractions_in_another_file_are_spoken_of(sentorder):
    write("a.jsonl", {"sentences": ["A."], "v": {"n": 1}})
    write("b.jsonl", {"sentences": ["A."], "v": {"n": 0.5}})
    assert "the integers in 'v'" in sentorder("convert a.jsonl b.jsonl -o out.parquet").err


def test_two_columns_of_one_name_are_refused(sentorder):
    pq.write_table(pa.table([[["A."]], [1], [2]], ["sentences", "n", "n"]), "in.parquet")
    assert "the column n twice" in sentorder("convert in.parquet", status=1).err


def test_ids_that_a_table_would_merge(sentorder):
    write("in.jsonl", *({"id": each, "sentences": ["A."]} for each in (7, "7")))
    assert "in.jsonl:2: a table cannot tell the id '7' from 7" in sentorder("convert in.jsonl -o out.csv", status=1).err
    write("in.jsonl", *[{"id": 7, "sentences": ["A."]}] * 2)
    assert "the same id" in sentorder("convert in.jsonl -o out.csv").err


@pytest.mark.parametrize("separator", [",", "\t"])
def test_cells_keep_their_spaces_and_line_ends(sentorder, separator):
    rows = ["id|sentence|code|note", '1|A.|  042|"a\r\nb\nc"', '1|B.|x | "d"']
    Path("in.csv").write_bytes("\r\n".join(rows).replace("|", separator).encode())
    sentorder("convert in.csv -o out.csv")
    assert [(row["code"], row["note"]) for row in cells("out.csv")] == [("  042", "a\r\nb\nc"), ("x ", "d")]


@pytest.mark.parametrize("is_typed_so", [False, True])
def test_parquet_is_read_in_chunks_of_bytes_and_not_of_rows(tmp_path, is_typed_so):
    notes = pa.DictionaryArray.from_arrays([0, 1] * 300, ["a" * 100_000, "b" * 100_000])
    table = pa.table({"sentences": [["A."]] * 600, "note": notes})
    pq.write_table(table, tmp_path / "in.parquet", store_schema=is_typed_so)
    tracemalloc.start()
    chunks = Input(str(tmp_path / "in.parquet"), ReadOptions()).chunks()
    letters = [each.fields["note"][0] for chunk in chunks for each in chunk.records() if each.arrow_row[0].nbytes < 3e6]
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert letters == ["a", "b"] * 300
    assert peak < 20e6


def test_a_row_of_parquet_that_is_too_large_is_one_bad_record(sentorder):
    large = pa.DictionaryArray.from_arrays([1, *[0] * 200, 1], ["a" * 100_000, "A."])
    texts = pa.ListArray.from_arrays([0, 1, 201, 202], large)
    pq.write_table(pa.table({"sentences": texts}), "in.parquet", store_schema=False)
    assert "in.parquet:2: the record is larger than the limit" in sentorder(f"{ORDER} in.parquet", status=1).err
    sentorder(f"{ORDER} in.parquet --on-error keep -o out.parquet")
    assert pq.read_table("out.parquet")["order"].to_pylist() == [[0], None, [0]]


def test_a_terminal_is_shown_control_codes_and_a_file_keeps_them(tmp_path):
    text = "a\x1b[2J\x9b\x07\rb\té"
    screen, device = pty.openpty()
    for path in (os.ttyname(device), str(tmp_path / "out")):
        with open_output(path) as file:
            file.write(text.encode())
    shown = os.read(screen, 100).decode()
    os.close(screen)
    os.close(device)
    assert shown.replace("\t", "").isprintable()
    assert json.loads(f'"{shown}"', strict=False) == text
    assert (tmp_path / "out").read_bytes() == text.encode()
