import gzip
import os
import subprocess
import sys
from pathlib import Path

import pytest

from sentorder_torch.chunks import CHUNK_SIZE
from tests.cli.conftest import parse, write

COMMAND = [sys.executable, "-m", "sentorder_torch"]


def test_records_come_back_whole_with_their_order(sentorder, bridge):
    write("in.jsonl", bridge | {"mine": {"a": [1]}}, {"sentences": []})
    assert sentorder("order in.jsonl --model bollegala2005 -o out.jsonl.gz").err == ""
    first, second = parse(gzip.decompress(Path("out.jsonl.gz").read_bytes()))
    assert first.pop("ordered")[0] == bridge["documents"][0]["sentences"][0]
    assert first == bridge | {"mine": {"a": [1]}, "order": [5, 2, 4, 6, 1, 0, 3]}
    assert second == {"sentences": [], "order": [], "ordered": []}


def test_the_users_json_is_copied_to_the_digit(sentorder):
    own = '{"id": 123456789012345678901234567890, "x": [1.10, NaN], "sentences": ["half \\ud83d"]'
    assert sentorder("order -", stdin=own + "}").out == own + ',"order":[0],"ordered":["half \\ud83d"]}\n'


def test_text_in_gives_text_out_and_one_warning(sentorder):
    text = "It reopened. \nThe café shut.\n\nRain.\nWind.\n"
    done = sentorder("order - --model chronological", stdin=text)
    assert done.out == text
    assert done.err.startswith("warning: no expert had an opinion")
    assert done.err.count("\n") == 1


def test_explain(sentorder, bridge):
    write("in.jsonl", bridge)
    (record,) = parse(sentorder("order in.jsonl --model bollegala2005 --explain").out)
    assert [step["index"] for step in record["explanation"]] == record["order"]
    assert record["explanation"][1]["margins"]["succedent"] > 0
    done = sentorder("order in.jsonl --model bollegala2005 --explain --output-format text")
    assert done.out.splitlines() == record["ordered"]
    assert "ahead of [4] by 1.66: chronological +1.66" in done.err


def test_a_field_of_the_users_is_never_overwritten(sentorder):
    write("in.jsonl", {"sentences": ["A."], "order": "mine"})
    assert 'in.jsonl:1: the record already has a field "order"' in sentorder("order in.jsonl", status=1).err
    (record,) = parse(sentorder("order in.jsonl --prefix new_").out)
    assert (record["order"], record["new_order"]) == ("mine", [0])


def test_a_failed_run_leaves_the_old_output(sentorder):
    write("in.jsonl", *[{"sentences": ["A."]}] * CHUNK_SIZE, {"sentences": "A."})
    Path("out.jsonl").write_text("old")
    done = sentorder("order in.jsonl -o out.jsonl", status=1)
    assert done.err == f"error: in.jsonl:{CHUNK_SIZE + 1}: sentences must be a list, got str 'A.'\n"
    assert Path("out.jsonl").read_text() == "old"
    assert len(list(Path().iterdir())) == 2


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("order absent.jsonl", "absent.jsonl: No such file"),
        ("order in.jsonl -o ./in.jsonl", "is the input"),
        ("order in.jsonl -o absent/out.jsonl", "there is no folder absent"),
        ("order in.jsonl -o out.txt", "in.jsonl:1: plain text cannot hold"),
        ("order in.jsonl --model .", "not a model folder"),
        ("order in.jsonl --device cuda:99", "not available"),
        ("order in.jsonl --encoding klingon", "unknown encoding"),
        ("fit in.jsonl -o . --recipe bollegala2005", "is not a saved model"),
        ("fit in.jsonl -o m --recipe bollegala2005 --beta high", "--beta must be a number"),
        ("convert in.jsonl -o out.txt --shuffle 0", "no place for the answer"),
    ],
)
def test_mistakes_get_one_line(sentorder, line, message):
    write("in.jsonl", {"sentences": ["Two\nlines."]})
    done = sentorder(line, status=1)
    assert message in done.err
    assert (done.out, done.err.count("\n")) == ("", 1)


def test_a_closed_pipe_ends_quietly(tmp_path):
    (tmp_path / "in.txt").write_text("A sentence.\n\n" * 50_000)
    with subprocess.Popen(
        [*COMMAND, "convert", tmp_path / "in.txt"], stdout=subprocess.PIPE, stderr=subprocess.PIPE
    ) as job:
        job.stdout.readline()
        job.stdout.close()
        assert job.stderr.read() == b""


@pytest.mark.skipif(not hasattr(os, "openpty"), reason="needs a pseudo-terminal")
def test_a_terminal_gets_a_progress_bar():
    screen, terminal = os.openpty()
    options = {"input": b"A.\n", "stdout": subprocess.PIPE, "stderr": terminal, "env": os.environ | {"TERM": "xterm"}}
    done = subprocess.run([*COMMAND, "convert", "-"], **options)
    os.close(terminal)
    assert b"Converting" in os.read(screen, 1 << 16)
    assert done.stdout == b'{"sentences":["A."]}\n'
    os.close(screen)
