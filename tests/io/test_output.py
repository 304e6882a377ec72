import errno
import os
import re
import subprocess
import tempfile
from pathlib import Path

import pytest

from sentorder_torch.jobs.journal import FileOffset
from tests.commands import COMMAND, parse, write

LINE = "order in.jsonl --model chronological -o"


@pytest.fixture(autouse=True)
def record(sentorder):
    write("in.jsonl", {"id": 1, "sentences": ["The gate opened.", "Sheep ran out."]})


@pytest.mark.parametrize("name", ["/dev/fd/{}", "/proc/self/fd/{}", "link", "link-to-link", "folder/{}"])
def test_a_link_to_an_open_file_writes_through_it(sentorder, name):
    """As in `(echo before; sentorder order -o link-to-stdout; echo after) > log`."""
    with Path("log").open("wb", buffering=0) as log:
        Path("link").symlink_to(f"/dev/fd/{log.fileno()}")
        Path("link-to-link").symlink_to("link")
        Path("folder").symlink_to("/dev/fd")
        log.write(b'{"id": "before"}\n')
        sentorder(LINE, name.format(log.fileno()))
        log.write(b'{"id": "after"}\n')
    assert [each["id"] for each in parse(Path("log").read_text())] == ["before", 1, "after"]


def test_a_link_to_a_file_stays_a_link(sentorder):
    Path("link").symlink_to("out.jsonl")
    sentorder(LINE, "link")
    assert Path("link").is_symlink()
    assert parse(Path("out.jsonl").read_text())[0]["id"] == 1


@pytest.mark.parametrize(
    "line",
    [
        f"{LINE} loop",
        f"{LINE} loop/out.jsonl",
        f"{LINE} loop --on-error skip",
        f"{LINE} out.jsonl --on-error skip --rejects loop",
        f"{LINE} out.jsonl --sources loop",
        "order loop",
        "order in.jsonl --model loop",
        "convert in.jsonl -o loop",
        "convert in.jsonl --shuffle 1 -o out.jsonl --key loop",
        "fit in.jsonl --recipe bollegala2005 -o loop",
        "fit in.jsonl --recipe lexical -o model --checkpoints loop",
    ],
)
def test_a_loop_of_links_gets_one_line(sentorder, line):
    Path("loop").symlink_to("other")
    Path("other").symlink_to("loop")
    message = sentorder(line, status=1).err.splitlines()[-1]
    assert message.startswith("error: ")
    assert "loop" in message
    assert sorted(os.listdir()) == ["in.jsonl", "loop", "other"]  # noqa: PTH208


needs_full_device = pytest.mark.skipif(not Path("/dev/full").exists(), reason="needs /dev/full")


def no_space(*_):
    raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))


@needs_full_device
@pytest.mark.parametrize(
    "line",
    [
        f"{LINE} full",
        f"{LINE} full --output-format parquet",
        "order in.md --model chronological -o full",
        "order bad.jsonl --model chronological -o out.jsonl --on-error skip --rejects full",
        "convert in.jsonl --shuffle 1 -o full --key key.jsonl",
        "convert in.jsonl --shuffle 1 -o out.jsonl --key full",
    ],
)
def test_a_full_device_is_named(sentorder, line):
    Path("full").symlink_to("/dev/full")
    Path("in.md").write_text("# Farm\n\nThe gate opened. Sheep ran out.\n")
    Path("bad.jsonl").write_text(Path("in.jsonl").read_text() + "{\n")
    assert sentorder(line, status=1).err.splitlines()[-1].startswith("error: full: No space left on device")


@needs_full_device
def test_a_full_standard_output_gets_one_line():
    with Path("/dev/full").open("wb") as full:
        done = subprocess.run([*COMMAND, "convert", "in.jsonl"], stdout=full, stderr=subprocess.PIPE, check=False)
    assert (done.returncode, done.stderr) == (1, b"error: standard output: No space left on device\n")


@pytest.mark.parametrize("line", [LINE, "convert in.jsonl -o"])
def test_a_disk_that_fills_is_named_and_the_old_output_stays(sentorder, monkeypatch, line):
    Path("out.jsonl").write_text("old")
    monkeypatch.setattr(os, "fsync", no_space)
    assert re.search(r"error: \S*out\.jsonl\S*: No space left", sentorder(f"{line} out.jsonl", status=1).err)
    assert Path("out.jsonl").read_text() == "old"


@needs_full_device
def test_a_full_temporary_folder_is_named(sentorder, monkeypatch):
    monkeypatch.setattr(tempfile, "TemporaryFile", lambda: Path("/dev/full").open("r+b"))  # noqa: SIM115
    assert "(set TMPDIR to move it): No space left" in sentorder("convert in.jsonl -o out.parquet", status=1).err


@needs_full_device
def test_a_chunk_that_finds_no_room_names_its_file():
    with pytest.raises(OSError, match="No space left on device: '/dev/full'"):
        FileOffset(Path("/dev/full"), 0, b"").write(b"A chunk.")
