import gzip
import os
import subprocess
from pathlib import Path

import pytest

from sentorder_torch.data.batching import CHUNK_SIZE
from tests.commands import COMMAND, parse, write
from tests.stories import stories


def test_records_come_back_whole_with_their_order(sentorder, bridge):
    write("in.jsonl", bridge | {"mine": {"a": [1]}}, {"sentences": []})
    assert sentorder("order in.jsonl --model bollegala2005 -o out.jsonl.gz").err == ""
    first, second = parse(gzip.decompress(Path("out.jsonl.gz").read_bytes()))
    assert first.pop("ordered")[0] == bridge["documents"][0]["sentences"][0]
    assert first == bridge | {"mine": {"a": [1]}, "order": [5, 2, 4, 6, 1, 0, 3]}
    assert second == {"sentences": [], "order": [], "ordered": []}


def test_the_users_json_is_copied_to_the_digit(sentorder):
    own = '{"id": 123456789012345678901234567890, "x": [1.10, NaN], "sentences": ["half \\ud83d"]'
    assert (
        sentorder("order -", stdin=own + "}").out == own + ',"order":[0],"ordered":["half \\ud83d"],"confidence":1.0}\n'
    )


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
    done = sentorder("order in.jsonl -o out.jsonl --chunk-size 0.01", status=1)
    assert done.err == (
        f"error: in.jsonl:{CHUNK_SIZE + 1}: sentences must be a list, got str 'A.'; "
        "to split it into sentences, give --field sentences\n"
    )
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
    write("in.jsonl", {"sentences": [" "]})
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


def test_fitting_a_network_then_ordering_with_each_decoder(sentorder):
    write("train.jsonl", *({"sentences": text} for text in stories(80)))
    write("dev.jsonl", *({"sentences": text} for text in stories(20, seed=1)))
    log = sentorder("fit train.jsonl -o m --recipe lexical --dev dev.jsonl --epochs 1 --init none").err
    assert log.startswith("Epoch 1: tau ")
    assert "Fitted on 80 texts; kept epoch 1" in log
    sentorder("fit dev.jsonl -o mixed --recipe weights --init m --init chronological")
    text = stories(1, seed=2)[0]
    write("in.jsonl", {"sentences": text[::-1]})
    for model, decoder in (("m", "greedy"), ("m", "beam"), ("m", "exact"), ("mixed", "consensus")):
        (record,) = parse(sentorder(f"order in.jsonl --model {model} --decoder {decoder} --seed 3").out)
        assert (record["ordered"], record["confidence"] > 0.8) == (text, True)


def test_confidence_keeps_doubtful_input_and_never_overwrites_a_field(sentorder):
    write("in.jsonl", {"sentences": ["It was rebuilt in May.", "The bridge fell in March."], "confidence": "high"})
    assert 'in.jsonl:1: the record already has a field "confidence"' in sentorder("order in.jsonl", status=1).err
    records = [parse(sentorder(f"order in.jsonl --prefix x --min-confidence {least}").out)[0] for least in (0.5, 1)]
    assert [(each["xorder"], each["confidence"]) for each in records] == [([1, 0], "high"), ([0, 1], "high")]


def test_an_extract_too_long_for_the_decoder_is_named_by_line(sentorder):
    write("in.jsonl", {"sentences": ["One."]}, {"sentences": ["Many."] * 21})
    assert "in.jsonl:2: exact decoding takes up to 20" in sentorder("order in.jsonl --decoder exact", status=1).err
