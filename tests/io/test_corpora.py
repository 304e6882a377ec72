import pyarrow as pa
import pytest

from sentorder_torch import Orderer, fit
from sentorder_torch.errors import InputError
from sentorder_torch.integrations.pytorch_lightning import OrderingData, OrderingModule
from tests.commands import write
from tests.stories import stories

pl = pytest.importorskip("polars")

TEXTS = stories(12)


@pytest.fixture
def path(tmp_path):
    write(tmp_path / "corpus.jsonl", *({"sentences": text} for text in TEXTS))
    return tmp_path / "corpus.jsonl"


def test_a_corpus_is_a_path_a_column_or_running_text(path):
    running = list(map(" ".join, TEXTS))
    expected = fit(TEXTS, "bollegala2005", background=TEXTS).ensemble.fingerprint()
    for corpus in (path, str(path), running, pa.array(TEXTS), pl.Series(running)):
        assert fit(corpus, "bollegala2005", background=corpus).ensemble.fingerprint() == expected


def test_a_files_error_names_the_argument(tmp_path):
    write(tmp_path / "other.jsonl", {"sentences": ["It fell.", {"text": "It rose.", "date": "soon"}]})
    with pytest.raises(InputError, match="give date_format="):
        fit(tmp_path / "other.jsonl", "bollegala2005")


def test_a_fit_takes_models_by_name(tmp_path):
    lsa = fit(TEXTS, "bromberg2006", dimensions=3)
    lsa.save(tmp_path / "lsa")
    by_name, by_object = (fit(TEXTS, "bollegala2005", encoder=each) for each in (tmp_path / "lsa", lsa.encoder))
    assert by_name.ensemble.fingerprint() == by_object.ensemble.fingerprint()
    assert len(fit(TEXTS, "weights", init="bollegala2005", weigh_by="hedge").experts) == 5
    assert len(fit(TEXTS, "weights", init=["chronological", tmp_path / "lsa"], weigh_by="hedge").experts) == 2
    with pytest.raises(InputError, match="model must be a name or a folder, got null"):
        Orderer.load(None)


def test_lightnings_classes_take_names_and_paths(path):
    data = OrderingData("default", path, path)
    assert [list(text.sentences) for text in data.train] == [list(text.sentences) for text in data.dev] == TEXTS
    assert OrderingModule("default").orderer.named_weights == Orderer.load().named_weights
