"""Every address here is on loopback."""

import json
import threading
from functools import partial
from hashlib import sha256
from http.server import HTTPServer, SimpleHTTPRequestHandler
from pathlib import Path
from types import SimpleNamespace

import pooch
import pytest

from sentorder_torch import bench
from sentorder_torch.errors import InputError
from sentorder_torch.io import corpora
from tests.commands import parse, write
from tests.stories import stories

TEXTS = stories(6)


@pytest.fixture
def mirror(tmp_path, monkeypatch, caplog):
    """Serve made-up texts in place of two splits."""
    requests, files = [], {}

    class Handler(SimpleHTTPRequestHandler):
        def log_request(self, *_):
            requests.append(self.path)

    for name, separator in (("nips.test", " <eos> "), ("rocstories.dev", "\t")):
        split = corpora.SPLITS[name]
        file = files[name] = tmp_path / "served" / split.corpus.repository / split.corpus.commit / split.path
        file.parent.mkdir(parents=True)
        file.write_text("".join(separator.join(text) + "\n" for text in TEXTS))
        monkeypatch.setitem(corpora.SPLITS, name, split._replace(sha256=sha256(file.read_bytes()).hexdigest()))
    with HTTPServer(("127.0.0.1", 0), partial(Handler, directory=tmp_path / "served")) as server:
        monkeypatch.setattr(corpora, "HOST", f"http://127.0.0.1:{server.server_port}")
        monkeypatch.setattr(pooch.get_logger(), "handlers", [caplog.handler])
        monkeypatch.setenv("no_proxy", "127.0.0.1")
        monkeypatch.setenv("SENTORDER_CORPORA", str(tmp_path / "cache"))
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        yield SimpleNamespace(requests=requests, files=files, server=server, cache=tmp_path / "cache")
        server.shutdown()


def test_a_split_is_fetched_once_and_credited(mirror, caplog):
    for name in ("nips", "nips.test", "rocstories.dev"):
        assert [list(each.sentences) for each in bench.read_corpus(name, fields={"sentences": "other"})] == TEXTS
    assert len(mirror.requests) == 2
    assert "Logeswaran" in caplog.text


def test_several_corpora_and_models_make_one_table(mirror, sentorder):
    line = "bench ordering NIPS=nips rocstories.dev --model Ours=default --model chronological --metric tau,pmr"
    header, _, *rows = sentorder(line, "--layout", "paper", "--output-format", "markdown").out.splitlines()
    assert " ".join(header.split()) == "| System | NIPS τ | NIPS PMR | rocstories.dev τ | rocstories.dev PMR |"
    assert [row.split()[1] for row in rows[:4]] == ["Ours", "chronological", "random", "input-order"]
    assert [each["sentences"] for each in parse(sentorder("convert nips --output-format jsonl").out)] == TEXTS


def test_an_existing_path_wins(mirror, sentorder):
    for name in ("nips", "year=2024.jsonl"):
        write(name, {"sentences": TEXTS[0]})
    reports = json.loads(sentorder("bench lead nips year=20*.jsonl --json").out)
    assert {name: each["counts"]["texts"] for name, each in reports.items()} == {"nips": 1, "year=20*.jsonl": 1}
    assert "No such file" in sentorder("bench lead nipps", status=1).err
    assert not mirror.requests


def test_a_changed_file_is_refused_and_not_kept(mirror):
    mirror.files["nips.test"].write_text("Another. <eos> Text.\n")
    with pytest.raises(InputError, match="another SHA-256"):
        list(bench.read_corpus("nips"))
    assert not list(mirror.cache.iterdir())


def test_offline_the_message_says_what_to_put_where(mirror, sentorder):
    mirror.server.shutdown()
    mirror.server.server_close()
    message = sentorder("bench lead nips", status=1).err
    address, file = message.partition("download ")[2].partition(". SENTORDER")[0].split(" and save it as ")
    assert address == f"{corpora.HOST}/{mirror.files['nips.test'].relative_to(Path('served').resolve())}"
    Path(file).write_text("Another. <eos> Text.\n")
    assert "the file there, which is not the same" in sentorder("bench lead nips", status=1).err
    Path(file).write_bytes(mirror.files["nips.test"].read_bytes())
    assert "texts: 6" in sentorder("bench lead nips").out
