import gc
import io
import json
import os
import re
import sys
import warnings
from functools import cache
from pathlib import Path
from types import SimpleNamespace

import pytest
import torch
from hypothesis import HealthCheck, settings

from sentorder_torch import Orderer
from sentorder_torch.cli import main
from sentorder_torch.runtime.first_run import compile_from_now_on
from tests.stories import stories

settings.register_profile(
    "repeatable", deadline=None, derandomize=True, database=None, suppress_health_check=list(HealthCheck)
)
settings.register_profile("long", settings.get_profile("repeatable"), derandomize=False, max_examples=20_000)
settings.load_profile("repeatable")
compile_from_now_on()  # so that what a test runs does not depend on the tests before it
gc.set_threshold(100_000)  # by default the collector walks all of torch's objects again and again

if "PYTEST_XDIST_WORKER" in os.environ:
    # OpenMP's threads spin while they wait, which starves the other workers of a busy machine.
    torch.set_num_threads(1)
    os.environ.setdefault("OMP_WAIT_POLICY", "PASSIVE")


@pytest.hookimpl(trylast=True)
def pytest_collection_modifyitems(config, items):
    """A slow test at the end would keep one worker busy while the others have nothing left to do.

    In one process, files that are named run in that order, which pytest gives up to group the tests by device.
    """
    if "PYTEST_XDIST_WORKER" in os.environ:
        items.sort(key=lambda item: item.get_closest_marker("slow") is None)
    else:
        places = {Path(name).absolute(): place for place, name in enumerate(config.args)}
        items.sort(key=lambda item: places.get(item.path, len(places)))


def pytest_runtest_setup(item):
    if item.get_closest_marker("gpu") and not torch.cuda.is_available():
        pytest.skip("needs a CUDA device")


@pytest.fixture(params=["cpu", pytest.param("cuda", marks=pytest.mark.gpu)], scope="session")
def device(request):
    return request.param


@pytest.fixture(scope="session")
def benchmarks():
    if "SENTORDER_DATA" not in os.environ:
        pytest.skip("SENTORDER_DATA does not name a folder of corpora")
    return Path(os.environ["SENTORDER_DATA"]) / "benchmarks"


@pytest.fixture
def bridge():
    return json.loads((Path(__file__).parents[1] / "examples" / "bridge.jsonl").read_text())


@pytest.fixture(scope="session")
def tiny_encoder(tmp_path_factory):
    """Makes the folder of an untrained Hugging Face encoder of a kind, with a tokenizer for the made-up stories."""
    import tokenizers
    import transformers

    words = sorted({word for text in stories(200) for word in re.findall(r"\w+|\.", " ".join(text).lower())})
    vocabulary = {word: index for index, word in enumerate(["[PAD]", "[MASK]", "[UNK]", "[CLS]", "[SEP]", *words])}
    backend = tokenizers.BertWordPieceTokenizer(vocabulary)
    backend.enable_truncation(8)

    @cache
    def make(kind="bert"):
        folder = tmp_path_factory.mktemp(kind)
        sizes = {"hidden_size": 32, "num_hidden_layers": 2, "num_attention_heads": 2, "intermediate_size": 32}
        config = transformers.AutoConfig.for_model(
            kind, vocab_size=len(vocabulary), pad_token_id=0, max_position_embeddings=40, **sizes
        )
        torch.manual_seed(0)
        transformers.AutoModel.from_config(config).save_pretrained(folder)
        tokenizer = tokenizers.Tokenizer.from_str(backend.to_str())
        transformers.PreTrainedTokenizerFast(tokenizer_object=tokenizer, pad_token="[PAD]").save_pretrained(folder)
        return str(folder)

    return make


@pytest.fixture
def sentorder(tmp_path, monkeypatch, capsys):
    """Run a command line in a scratch folder, and check its exit status."""
    monkeypatch.chdir(tmp_path)

    def run(line, *more, stdin="", status=0):
        monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(stdin.encode())))
        with warnings.catch_warnings(action="always"):
            warnings.simplefilter("ignore", ResourceWarning)  # as Python does; it may be of an earlier test's file
            with pytest.raises(SystemExit) as stopped:
                main([*line.split(), *map(str, more)])
        out, err = capsys.readouterr()
        assert stopped.value.code == status, err
        return SimpleNamespace(out=out, err=err)

    return run


@pytest.fixture(scope="session")
def default(device):
    """The built-in model, which tests share and so must not change."""
    return Orderer.load(device=device)


@pytest.fixture(scope="session")
def accurate(device):
    return Orderer.load("accurate", device=device)
