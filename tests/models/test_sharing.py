import socket
import threading
from pathlib import Path

import pytest
from huggingface_hub import ModelCard, constants

from sentorder_torch import Orderer
from sentorder_torch.errors import InputError
from tests.commands import parse, write
from tests.hub import Hub


@pytest.fixture
def hub(tmp_path, monkeypatch):
    server = Hub()
    threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("HF_TOKEN", "hf_anyone")
    settings = {
        "ENDPOINT": server.address,
        "HUGGINGFACE_CO_URL_TEMPLATE": server.address + "/{repo_id}/resolve/{revision}/{filename}",
        "HF_HUB_CACHE": str(tmp_path / "cache"),
        "HF_HUB_OFFLINE": False,
        "HF_HUB_DISABLE_XET": True,
        "HF_HUB_DISABLE_TELEMETRY": True,
    }
    for name, value in settings.items():
        monkeypatch.setattr(constants, name, value)
    look_up = socket.getaddrinfo

    def only_this_server(host, port, *more, **options):
        assert (host, port) == server.server_address
        return look_up(host, port, *more, **options)

    monkeypatch.setattr(socket, "getaddrinfo", only_this_server)
    yield server
    server.shutdown()
    server.server_close()


@pytest.fixture(scope="module")
def five():
    return Orderer.load("bollegala2005")


def test_a_model_goes_there_and_back_by_revision(hub, five, bridge, sentorder):
    first = five.push_to_hub("ada/five").rpartition("/")[2]
    Orderer.load("chronological").push_to_hub("ada/five", revision="dates")
    assert set(hub.files("ada/five")) == {".gitattributes", "README.md", "config.json", "model.safetensors"}
    assert Orderer.from_pretrained("ada/five").order(bridge) == five.order(bridge)
    assert len(Orderer.from_pretrained("ada/five", revision="dates").experts) == 1
    assert len(Orderer.load(f"hf:ada/five@{first}").experts) == 5
    write("in.jsonl", bridge)
    assert parse(sentorder("order in.jsonl --model hf:ada/five").out)[0]["order"] == five.order(bridge).order


def test_offline_the_cache_answers(hub, five, monkeypatch):
    five.push_to_hub("ada/five")
    Orderer.load("hf:ada/five")
    monkeypatch.setattr(constants, "HF_HUB_OFFLINE", True)
    assert Orderer.load("hf:ada/five").named_weights == five.named_weights
    with pytest.raises(InputError, match="hf:ada/six: the Hub cannot be reached, and the cache has no copy"):
        Orderer.load("hf:ada/six")


def test_a_private_model_needs_its_token(hub, five):
    five.push_to_hub("ada/five", private=True, token="hf_own")
    with pytest.raises(InputError, match="no such repository, or it is private"):
        Orderer.from_pretrained("ada/five")
    assert len(Orderer.from_pretrained("ada/five", token="hf_own").experts) == 5


def test_only_a_models_two_files_are_fetched(hub, five):
    five.push_to_hub("ada/five")
    hub.commit("ada/five", {"modeling.py": b"print()", "pytorch_model.bin": b""})
    hub.commit("ada/bert", {"config.json": b'{"model_type": "bert"}', "model.safetensors": b"large"})
    hub.requests.clear()
    Orderer.from_pretrained("ada/five")
    with pytest.raises(InputError, match="cannot load hf:ada/bert: not a sentorder model"):
        Orderer.from_pretrained("ada/bert")
    fetched = {(path.split("/")[2], Path(path).name) for path in hub.requests if "/resolve/" in path}
    assert fetched == {("five", "config.json"), ("five", "model.safetensors"), ("bert", "config.json")}
    with pytest.raises(InputError, match="no such revision"):
        Orderer.load("hf:ada/five@v9")


def test_a_mistyped_folder_never_goes_to_the_network(hub, five):
    five.save_pretrained("models/five")
    assert len(Orderer.from_pretrained("models/five").experts) == 5
    for name in ("models/fife", "fife", "./modles/five", "a/b/c", Path("modles/five")):
        with pytest.raises(InputError, match="no model folder"):
            Orderer.from_pretrained(name)
    with pytest.raises(InputError, match="no model folder"):
        Orderer.load("modles/five")
    with pytest.raises(InputError, match="is named hf:someone/name"):
        Orderer.load("hf:five")
    assert hub.requests == []


def test_a_fresh_clone_keeps_its_licence_and_gets_a_card(five, tmp_path):
    (tmp_path / ".git").mkdir()
    (tmp_path / ".gitattributes").write_text("*.safetensors filter=lfs\n")
    readme = tmp_path / "README.md"
    readme.write_text("---\nlicense: mit\n---\n")
    five.save_pretrained(tmp_path)
    card = ModelCard(readme.read_text())
    assert (card.data.license, card.data.library_name) == ("mit", "sentorder-torch")
    assert "| succedent | 0.451 |" in card.text

    readme.write_text(readme.read_text() + "\nIt was fitted on my own notes.\n")
    Orderer.load("chronological").save_pretrained(tmp_path)
    assert "succedent" not in readme.read_text()
    assert readme.read_text().endswith("my own notes.\n")


def test_a_push_keeps_the_owners_readme(hub, five):
    hub.commit("ada/five", {"README.md": b"# Mine\n"})
    five.push_to_hub("ada/five")
    assert hub.files("ada/five")["README.md"] == b"# Mine\n"
