import io
import json
import sys
import warnings
from pathlib import Path
from types import SimpleNamespace

import pytest

from sentorder_torch.cli import main


@pytest.fixture
def sentorder(tmp_path, monkeypatch, capsys):
    """Run a command line in a scratch folder, and check its exit status."""
    monkeypatch.chdir(tmp_path)

    def run(line, *more, stdin="", status=0):
        monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(stdin.encode())))
        with warnings.catch_warnings(action="always"), pytest.raises(SystemExit) as stopped:
            main([*line.split(), *map(str, more)])
        out, err = capsys.readouterr()
        assert stopped.value.code == status, err
        return SimpleNamespace(out=out, err=err)

    return run


def write(name, *records):
    Path(name).write_text("".join(json.dumps(record) + "\n" for record in records))


def parse(text):
    return [json.loads(line) for line in text.splitlines()]
