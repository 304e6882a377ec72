import gzip
import json
import os
import signal
import sys
from multiprocessing.connection import Connection
from pathlib import Path

import pytest

from sentorder_torch import Orderer
from sentorder_torch.jobs import pool, running
from sentorder_torch.models.ensemble import Ensemble
from tests.commands import parse, write

SMALL = "--chunk-size 0.004"


@pytest.mark.parametrize("command", ["order", "order --explain", "score --each-permutation"])
@pytest.mark.parametrize("way", ["processes", "threads", "computing in the parent"])
def test_every_way_of_running_writes_the_same_bytes(sentorder, corpus, monkeypatch, compute_in_parent, command, way):
    line = f"{command} in.jsonl {SMALL} --on-error keep --workers"
    expected = sentorder(line, 1)
    if way == "threads":
        monkeypatch.setattr(pool, "_CAN_FORK", False)
    elif way == "computing in the parent":
        compute_in_parent()
    assert sentorder(line, 2) == expected
    sentorder(line, 2, "-o", "out.jsonl")
    assert Path("out.jsonl").read_text() == expected.out


def test_the_command_gives_the_orders_of_the_library(sentorder, corpus, device):
    written = parse(sentorder(f"order clean.jsonl {SMALL} --workers 3 --device {device}").out)
    assert [each["id"] for each in written] == list(range(300))
    assert [each["order"] for each in written] == [
        each.order for each in Orderer.load(device=device).order_many(corpus)
    ]


def test_a_workers_warning_is_shown_once_and_its_error_names_the_line(sentorder, corpus):
    write("late.jsonl", *corpus[:100], *({"sentences": ["A."], "docuemnts": []} for _ in range(300)))
    assert sentorder(f"order late.jsonl {SMALL} --workers 2").err.count("did you mean 'documents'") == 1
    assert sentorder(f"order in.jsonl {SMALL} --workers 2", status=1).err.startswith("error: in.jsonl:41: ")


@pytest.mark.skipif(sys.platform != "linux", reason="workers are threads")
def test_a_worker_that_is_killed_while_it_answers_is_one_line(sentorder, corpus, monkeypatch):
    parent, send = os.getpid(), Connection._send

    def dying(connection, data):
        if os.getpid() != parent:
            send(connection, data[: len(data) // 2])
            signal.raise_signal(signal.SIGKILL)
        send(connection, data)

    monkeypatch.setattr(Connection, "_send", dying)
    assert "a worker process was killed" in sentorder(f"order clean.jsonl {SMALL} --workers 2", status=1).err


def test_skipped_records_are_listed_and_counted(sentorder, corpus):
    done = sentorder(f"order in.jsonl -o out.jsonl {SMALL} --on-error skip")
    assert done.err == "Ordered 298 records into out.jsonl; skipped 2 bad records, listed in out.rejects.jsonl.\n"
    assert [each["id"] for each in parse(Path("out.jsonl").read_text())] == sorted({*range(300)} - {40, 260})
    first, second = parse(Path("out.rejects.jsonl").read_text())
    assert (first["line"], first["record"]) == (41, '{"id": 40, "sentences": [7]}')
    assert (second["file"], second["line"], "cut off" in second["error"]) == ("in.jsonl", 261, True)


def test_kept_records_hold_their_place(sentorder, corpus):
    done = sentorder("order in.jsonl --on-error keep")
    records = parse(done.out)
    assert (len(records), records[40]["id"], records[40]["order"], records[260]["order"]) == (300, 40, None, None)
    assert [index for index, each in enumerate(records) if "error" in each] == [40, 260]
    assert [each["line"] for each in parse(done.err.rpartition("Ordered")[0])] == [41, 261]


def test_a_stray_byte_costs_one_record(sentorder):
    Path("in.txt").write_bytes("Café.\n\n".encode() + b"Caf\xe9.\nTea.\n\n" + "Thé.\n".encode())
    assert sentorder("order in.txt --on-error skip --rejects bad.jsonl").out == "Café.\n\nThé.\n"
    assert parse(Path("bad.jsonl").read_text())[0]["record"] == "Caf\\xe9.\nTea."


@pytest.mark.parametrize(
    ("record", "message"),
    [({"sentences": [], "order": 1}, "--prefix"), ({"sentences": [{"date": "1/2/2024"}]}, "--date-format")],
)
def test_what_concerns_the_whole_file_is_not_skipped(sentorder, record, message):
    write("in.jsonl", record)
    assert message in sentorder("order in.jsonl --on-error skip", status=1).err


def test_the_users_own_schema(sentorder):
    own = {"key": 1.10, "out": {"text": "It was rebuilt in May. The bridge fell in March."}, "references": ["x"]}
    write("in.jsonl", own | {"confidence": "high"}, own | {"out": {"text": ["One. Two."]}})
    line = "order in.jsonl --field out.text --field references="
    assert parse(sentorder(f"{line} --keep key").out) == [{"key": 1.1, "order": [1, 0]}, {"key": 1.1, "order": [0]}]
    assert list(parse(sentorder(f"{line} --keep key,x_ordered --prefix x_").out)[0]) == ["key", "x_order", "x_ordered"]
    assert 'already has a field "confidence"' in sentorder(line, status=1).err
    assert "--keep names the field 'ky'" in sentorder(f"{line} --keep ky", status=1).err
    assert "has the field 'summary'" in sentorder("order in.jsonl --field summary", status=1).err


@pytest.mark.parametrize("name", ["out.json", "out.json.gz"])
def test_many_files_and_globs_in_any_format(sentorder, corpus, name):
    write("b2.jsonl", *corpus[100:])
    Path("b1.jsonl.gz").write_bytes(gzip.compress(json.dumps(corpus[:100]).encode()))
    Path("empty.jsonl").touch()
    sentorder(f"order b?.jsonl* empty.jsonl -o {name} {SMALL}")
    written = Path(name).read_bytes()
    assert json.loads(gzip.decompress(written) if name.endswith("gz") else written) == parse(
        sentorder("order clean.jsonl").out
    )
    assert "no file matches" in sentorder("order c*.txt", status=1).err
    assert "is the input" in sentorder("order b?.jsonl* -o b2.jsonl", status=1).err


@pytest.mark.parametrize("model", ["default", "bollegala2005"])
def test_text_is_tokenised_once_for_many_runs(sentorder, corpus, bridge, monkeypatch, model):
    write("in.jsonl", *corpus[:50], bridge | {"first": 2}, {"sentences": []})
    line = f"order in.jsonl --model {model} {SMALL} --workers 1"
    expected = sentorder(line)
    assert sentorder(f"{line} --cache tokens") == expected
    damaged = min(Path("tokens").iterdir())
    damaged.write_bytes(damaged.read_bytes()[:-99] + bytes(99))
    assert sentorder(f"{line} --cache tokens").out == expected.out
    with monkeypatch.context() as patched:
        patched.setattr(Ensemble, "batch", None)
        assert sentorder(f"{line} --cache tokens") == expected
    write("in.jsonl", *corpus[1:51])
    assert sentorder(f"{line} --cache tokens") == sentorder(line)


def test_chunks_in_flight_are_bounded(sentorder, corpus, monkeypatch):
    taken, ahead, run_chunks = [], [], running.run_chunks

    def watched(stages, chunks, *arguments):
        for done, result in enumerate(run_chunks(stages, (taken.append(1) or each for each in chunks), *arguments)):
            ahead.append(len(taken) - done)
            yield result

    monkeypatch.setattr(running, "run_chunks", watched)
    sentorder("order clean.jsonl --chunk-size 0.001 --workers 2")
    assert len(taken) > 40
    assert 2 <= max(ahead) <= 4


def test_texts_that_are_all_one_sentence_warn(sentorder):
    assert "is one sentence" in sentorder("order -", stdin="It fell.\n\nIt rose.\n\nIt sank.\n").err
