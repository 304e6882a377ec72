import csv
import json
from pathlib import Path

import pyarrow.parquet as pq
import pytest

from tests.commands import parse, write
from tests.short_first import short_first

RIGHT = ["Floods.", "Rain fell.", "The river rose.", "We all left town."]
WRONG = [*RIGHT[1:], RIGHT[0]]
MOVE = {"index": 3, "source": 3, "target": 0, "forced": False}


@pytest.fixture
def repair(sentorder):
    short_first().save("short")
    write("in.jsonl", {"id": "right", "sentences": RIGHT}, {"id": "wrong", "sentences": WRONG})
    return lambda line="", **options: sentorder(f"order in.jsonl --model short --repair {line}", **options)


@pytest.mark.parametrize(
    ("ending", "read"),
    [
        ("jsonl", lambda path: parse(path.read_text())),
        ("json", lambda path: json.loads(path.read_text())),
        ("parquet", lambda path: pq.read_table(path).to_pylist()),
    ],
)
def test_records_list_their_moves(repair, ending, read):
    repair(f"-o out.{ending}")
    right, wrong = read(Path(f"out.{ending}"))
    (move,) = wrong["moves"]
    assert move.pop("gain") > 0
    assert (right["ordered"], right["moves"], wrong["ordered"], move) == (RIGHT, [], RIGHT, MOVE)


@pytest.mark.parametrize(("ending", "delimiter"), [("csv", ","), ("tsv", "\t")])
def test_a_table_has_each_move_in_the_row_of_its_sentence(repair, ending, delimiter):
    repair(f"-o out.{ending} --explain")
    rows = list(csv.DictReader(Path(f"out.{ending}").read_text("utf-8-sig").splitlines(), delimiter=delimiter))
    assert [row["sentence"] for row in rows] == RIGHT * 2
    assert [len(json.loads(row["moves"])) for row in rows] == [0, 0, 0, 0, 1, 0, 0, 0]
    assert json.loads(rows[4]["moves"])[0].items() >= MOVE.items()


@pytest.mark.parametrize(("format", "between"), [("text", "\n"), ("paragraphs", " ")])
def test_text_has_only_the_sentences(repair, format, between):
    assert repair(f"--output-format {format}").out == "\n".join([between.join(RIGHT) + "\n"] * 2)


def test_no_boldness_moves_nothing_and_the_explanation_says_so(repair):
    _, wrong = parse(repair("--boldness 0 --explain --prefix new_").out)
    assert (wrong["new_ordered"], wrong["new_moves"], wrong["new_explanation"][0]["reason"]) == (WRONG, [], "kept")


def test_a_bad_record_that_is_kept_has_no_moves(repair):
    write("in.jsonl", {"sentences": WRONG}, {"sentences": [7]})
    repair("--on-error keep -o out.csv")
    assert list(csv.DictReader(Path("out.csv").read_text().splitlines()))[-1]["moves"] == ""


@pytest.mark.parametrize(("line", "message"), [("--boldness 2", "from 0 to 1"), ("--min-confidence 0.6", "a repair")])
def test_refusals(repair, line, message):
    assert message in repair(line, status=1).err
