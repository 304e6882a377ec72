import os
from pathlib import Path

import pytest

from tests.commands import parse, write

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
