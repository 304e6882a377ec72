import errno
import os
import re
import subprocess
import sys
from itertools import count
from pathlib import Path

import pytest
import torch

from sentorder_torch.jobs import journal
from sentorder_torch.jobs.parts import rejects_name
from sentorder_torch.tasks.order import OrderTask
from tests.commands import write
from tests.stories import stories

LINE = "order in.jsonl --chunk-size 0.004 --on-error skip --workers 2 -o"
DYING = [sys.executable, Path(__file__).with_name("dying.py")]


@pytest.fixture
def stop(sentorder, corpus, monkeypatch):
    """Run until the disk fills, in the middle of a write."""

    def run(line, after=6):
        fill, reserve, calls = journal.FileOffset.write, journal.Journal.reserve, count(after, -1)

        def filling(offset, body):
            if offset.path.name == "full":
                fill(offset._replace(path=offset.path.with_name("output")), body[: len(body) // 2])
                raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))
            return fill(offset, body)

        def reserving(*arguments):  # this runs in the parent, which alone can count the chunks
            offset = reserve(*arguments)
            return offset if next(calls) else offset._replace(path=offset.path.with_name("full"))

        with monkeypatch.context() as patched:
            patched.setattr(journal.FileOffset, "write", filling)
            patched.setattr(journal.Journal, "reserve", reserving)
            message = sentorder(line, status=1).err
        assert "the same command with --resume goes on" in message
        return message

    return run


def assert_same(ending):
    for name in (ending, rejects_name(f"x.{ending}")[2:]):
        assert Path(f"out.{name}").read_bytes() == Path(f"whole.{name}").read_bytes()
    assert not list(Path().glob("*partial"))


@pytest.mark.parametrize("ending", ["jsonl", "jsonl.gz", "json", "txt", "csv", "parquet"])
def test_resuming_after_a_full_disk_ends_with_the_same_bytes(sentorder, stop, ending):
    options = "--keep id" if ending == "parquet" else ""
    sentorder(f"{LINE} whole.{ending} {options}")
    stop(f"{LINE} out.{ending} {options}")
    stop(f"{LINE} out.{ending} {options} --resume", 2)
    assert not Path(f"out.{ending}").exists()
    done = sentorder(f"{LINE} out.{ending} {options} --resume --workers 1")
    assert done.err.startswith(f"Ordered 298 records into out.{ending}; resumed after 1")
    assert_same(ending)


def test_the_count_after_a_full_disk_is_of_what_was_written(sentorder, stop):
    (count,) = re.findall(r"(\d+) records are done", stop(f"{LINE} out.jsonl"))
    assert re.findall(r"resumed after (\d+)", sentorder(f"{LINE} out.jsonl --resume").err) == [count]


@pytest.mark.parametrize("signal", ["SIGKILL", "SIGINT"])
def test_resuming_after_a_signal(sentorder, corpus, signal):
    sentorder(f"{LINE} whole.jsonl")
    # The pipes close only when the workers have gone too.
    died = subprocess.run([*DYING, signal, "0", *LINE.split(), "out.jsonl"], capture_output=True, timeout=200)
    assert (died.returncode, b"Traceback" in died.stderr) == ({"SIGKILL": -9, "SIGINT": 130}[signal], False)
    assert "resumed after" in sentorder(f"{LINE} out.jsonl --resume").err
    assert_same("jsonl")


@pytest.mark.parametrize("name", ["output", "journal", "rejects"])
def test_what_never_reached_the_disk_is_done_again(sentorder, stop, name):
    sentorder(f"{LINE} whole.jsonl")
    stop(f"{LINE} out.jsonl")
    path = Path("out.jsonl.partial", name)
    content = path.read_bytes()
    path.write_bytes(content[: len(content) * 4 // 5].ljust(len(content), b"\0"))
    assert "resumed after" in sentorder(f"{LINE} out.jsonl --resume").err
    assert_same("jsonl")


@pytest.mark.parametrize(
    ("options", "cause"), [("--seed 1", "--seed"), ("--model chronological", "model"), ("clean.jsonl", "input")]
)
def test_a_changed_job_does_not_resume(sentorder, stop, options, cause):
    stop(f"{LINE} out.jsonl")
    assert f"because the {cause} changed" in sentorder(f"{LINE} out.jsonl --resume {options}", status=1).err
    assert "resumed after" in sentorder(f"{LINE} out.jsonl --resume").err


@pytest.mark.parametrize("name", ["precision", "kind of device"])
def test_other_arithmetic_does_not_resume(sentorder, stop, name):
    stop(f"{LINE} out.jsonl")
    path = Path("out.jsonl.partial/journal")
    path.write_text(path.read_text().replace(f'"{name}": "', f'"{name}": "another '))
    assert f"because the {name} changed" in sentorder(f"{LINE} out.jsonl --resume", status=1).err


def test_an_edit_that_keeps_the_size_and_time_is_noticed(sentorder, stop):
    stop(f"{LINE} out.jsonl")
    path, status = Path("in.jsonl"), Path("in.jsonl").stat()
    path.write_bytes(path.read_bytes().replace(b"morning", b"evening", 1))
    os.utime(path, ns=(status.st_atime_ns, status.st_mtime_ns))
    assert "the input changed" in sentorder(f"{LINE} out.jsonl --resume", status=1).err
    assert "is being started again" in sentorder(f"{LINE} out.jsonl").err


def test_someone_elses_folder_is_left_alone(sentorder, corpus):
    Path("out.jsonl.partial").mkdir()
    Path("out.jsonl.partial/notes").touch()
    assert "holds something else" in sentorder(f"{LINE} out.jsonl", status=1).err
    assert Path("out.jsonl.partial/notes").exists()


def test_a_device_that_is_full_for_a_while_loses_nothing(sentorder, corpus, monkeypatch):
    compute, calls = OrderTask.compute, count()

    def failing(*arguments):
        if next(calls) > 5:
            raise torch.OutOfMemoryError
        return compute(*arguments)

    with monkeypatch.context() as patched:
        patched.setattr(OrderTask, "compute", failing)
        assert "--resume goes on" in sentorder(f"{LINE} out.jsonl --workers 1", status=1).err
    assert "move it out first" in sentorder("order out.jsonl.partial/output -o out.jsonl", status=1).err
    assert "resumed after" in sentorder(f"{LINE} out.jsonl --resume").err


@pytest.mark.parametrize("ending", ["jsonl", "csv"])
def test_a_repair_resumes_only_with_its_own_boldness(sentorder, stop, ending):
    repair = "--repair --explain --boldness"
    sentorder(f"{LINE} whole.{ending} {repair} 0.9 --workers 1")
    stop(f"{LINE} out.{ending} {repair} 0.9")
    assert "--boldness" in sentorder(f"{LINE} out.{ending} {repair} 0.1 --resume", status=1).err
    assert "resumed after" in sentorder(f"{LINE} out.{ending} {repair} 0.9 --resume").err
    assert "gain" in Path(f"out.{ending}").read_text()
    assert_same(ending)


def test_summaries_resume_only_with_their_own_budget(sentorder, stop):
    texts = stories(300)
    write("in.jsonl", *({"id": at, "documents": texts[at : at + 3] if at != 42 else 7} for at in range(0, 300, 3)))
    line = LINE.replace("order", "summarize")
    sentorder(f"{line} whole.jsonl --words 30 --workers 1")
    stop(f"{line} out.jsonl --words 30")
    assert "--words" in sentorder(f"{line} out.jsonl --words 31 --resume", status=1).err
    done = sentorder(f"{line} out.jsonl --words 30 --resume")
    assert done.err.startswith("Summarised 99 records into out.jsonl; resumed after")
    assert_same("jsonl")
