import subprocess
import sys
from datetime import UTC, date, datetime
from decimal import Decimal

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from tests.commands import parse, write

PARAGRAPH = "It was rebuilt in May. The bridge fell in March."


@pytest.fixture
def table(sentorder):
    columns = {
        "key": pa.array([1, None, 3], pa.int16()),
        "summary": pa.array([PARAGRAPH, None, "Alone."], pa.large_string()),
        "price": pa.array([Decimal("1.10")] * 3, pa.decimal128(5, 2)),
        "seen": pa.array([datetime(2024, 3, 2, tzinfo=UTC)] * 3, pa.timestamp("ns", "Asia/Tokyo")),
        "kind": pa.array(["a", "b", "a"]).dictionary_encode(),
        "blob": [b"\xff", b"", None],
    }
    pq.write_table(pa.table(columns, metadata={"mine": "kept"}), "in.parquet", row_group_size=2)
    return pq.read_table("in.parquet")


def test_other_columns_keep_their_types(sentorder, table):
    sentorder("order in.parquet -o out.parquet --field summary --on-error keep --explain")
    written = pq.read_table("out.parquet")
    own = written.select(table.column_names)
    assert (own.schema, own.to_pylist(), own.schema.metadata[b"mine"]) == (table.schema, table.to_pylist(), b"kept")
    assert written["order"].to_pylist() == [[1, 0], None, [0]]
    assert written["error"].to_pylist() == [None, "the field 'summary' is missing or null", None]


def test_skipping_keeping_and_writing_json(sentorder, table):
    sentorder("score in.parquet -o out.parquet --method likelihood --field summary --on-error skip --keep key")
    written = pq.read_table("out.parquet")
    assert (written.column_names, written["key"].to_pylist(), written["score"].null_count) == (
        ["key", "score"],
        [1, 3],
        1,
    )
    first, _ = parse(sentorder("order in.parquet --field summary --on-error skip").out)
    assert (first["price"], first["seen"], first["order"]) == ("1.10", "2024-03-02T09:00:00+09:00", [1, 0])
    assert "in.parquet:2: the field" in sentorder("order in.parquet --field summary", status=1).err


def test_nested_records_go_there_and_back(sentorder, bridge):
    write("in.jsonl", *[bridge] * 9, bridge | {"late": 1})
    sentorder("convert in.jsonl -o in.parquet")
    sentorder("order in.jsonl -o out.parquet --chunk-size 0.002")
    written = pq.read_table("out.parquet")
    assert written["late"].to_pylist() == [None] * 9 + [1]
    assert written["order"].to_pylist() == [each["order"] for each in parse(sentorder("order in.parquet").out)]
    dated = [{"text": "B.", "date": date(2024, 5, 1)}, {"text": "A.", "date": date(2024, 3, 1)}]
    pq.write_table(pa.table({"sentences": [dated]}), "in.parquet")
    assert parse(sentorder("order in.parquet --model chronological").out)[0]["order"] == [1, 0]


def test_what_parquet_cannot_hold_or_read_is_one_line(sentorder, table, tmp_path, monkeypatch):
    write("in.jsonl", {"id": 1, "sentences": []}, {"id": "a", "sentences": []})
    assert "one type for each field" in sentorder("order in.jsonl -o out.parquet", status=1).err
    (tmp_path / "cut.parquet").write_bytes((tmp_path / "in.parquet").read_bytes()[:-9])
    assert "is damaged" in sentorder("order cut.parquet", status=1).err
    monkeypatch.setitem(sys.modules, "pyarrow", None)
    assert '".[parquet]"' in sentorder("order in.parquet", status=1).err


def test_datasets_map_in_forked_workers():
    script = """
import datasets, torch
from sentorder_torch import Orderer

torch.set_num_threads(2)
orderer = Orderer.load()
texts = datasets.Dataset.from_dict({"sentences": [["It was rebuilt in May.", "The bridge fell in March."] * 8] * 600})
add = lambda rows: {"order": [each.order for each in orderer.order_many(rows["sentences"])]}
assert texts.map(add, batched=True)[:] == texts.map(add, batched=True, num_proc=2)[:]
"""
    subprocess.run([sys.executable, "-c", script], check=True, timeout=200)


def test_awkward_columns(sentorder):
    columns = {"sentences": [["A."], None], "note": pa.array(["a", "b"], pa.string_view())}
    columns["far"] = pa.array([2**62, 0], pa.timestamp("us"))
    schema = pa.table(columns).schema
    pq.write_table(pa.table(columns, schema.set(1, schema.field(1).with_nullable(False))), "a.parquet")
    write("b.jsonl", {"sentences": ["B."], "meta": {}}, {"sentences": "oops"})
    for on_error, count in (("skip", 2), ("keep", 4)):
        sentorder(f"order a.parquet b.jsonl -o out.parquet --on-error {on_error}")
        assert pq.read_metadata("out.parquet").num_rows == count
    write("c.jsonl", {"sentences": [], "v": 2.5}, {"sentences": [], "v": True})
    assert "booleans and numbers" in sentorder("order c.jsonl -o out.parquet", status=1).err
    pq.write_table(pa.table({"sentences": [["A."]], "order": [3]}), "d.parquet")
    assert "--prefix" in sentorder("order d.parquet -o out.parquet", status=1).err


def test_converting_a_mapped_table(sentorder, table):
    pq.write_table(table.slice(0, 1), "in.parquet")
    sentorder("convert in.parquet --field summary -o out.parquet")
    assert pq.read_table("out.parquet")["sentences"].to_pylist() == [
        ["It was rebuilt in May.", "The bridge fell in March."]
    ]
