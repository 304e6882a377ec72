import errno
import os
from pathlib import Path

import pytest

LINE = "order clean.jsonl --model bollegala2005 --chunk-size 0.02 --workers 1"


@pytest.fixture
def expected(sentorder, corpus):
    return sentorder(LINE).out


def test_damaged_files_warn_once_and_are_mended(sentorder, expected):
    sentorder(f"{LINE} --cache cache")
    cut, zeroed, *_ = Path("cache").iterdir()
    cut.write_bytes(cut.read_bytes()[:3])
    zeroed.write_bytes(zeroed.read_bytes()[:-64].ljust(zeroed.stat().st_size, b"\0"))
    done = sentorder(f"{LINE} --cache cache")
    assert (done.out, len(done.err.splitlines())) == (expected, 1)
    assert "damaged" in done.err
    assert not sentorder(f"{LINE} --cache cache").err


@pytest.mark.parametrize("workers", [1, 2])
@pytest.mark.parametrize("folder", ["in.jsonl", "in.jsonl/cache"])
def test_an_unwritable_cache_warns_once(sentorder, expected, folder, workers):
    done = sentorder(f"{LINE} --cache {folder} --workers {workers}")
    assert (done.out, len(done.err.splitlines())) == (expected, 1)
    assert f"cannot write in the cache {folder}" in done.err


def test_a_full_cache_warns_once_and_keeps_no_half_file(sentorder, expected, monkeypatch):
    def full(_):
        raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))

    monkeypatch.setattr(os, "fsync", full)
    done = sentorder(f"{LINE} --cache cache")
    assert (done.out, len(done.err.splitlines())) == (expected, 1)
    assert "No space left" in done.err
    assert not list(Path("cache").iterdir())
