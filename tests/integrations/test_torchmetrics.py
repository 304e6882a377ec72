import pytest
import torch
from torchmetrics import MetricCollection

from sentorder_torch import metrics
from sentorder_torch.errors import InputError
from sentorder_torch.integrations import torchmetrics as classes
from sentorder_torch.ops.padding import padded
from tests.stories import shuffled, stories
from tests.texts import FIRE, MATCH

REFERENCE = padded([each.references[0] for each in shuffled([*stories(40), ["Alone."], []])])
ORDER = torch.arange(5).where(REFERENCE >= 0, -1)
CLASSES = [getattr(classes, name) for name in classes.__all__ if name != "Coherence"]


def test_every_metric_has_a_class():
    assert sorted(each.function.__name__ for each in CLASSES) == metrics.__all__


@pytest.mark.parametrize("kind", CLASSES)
def test_uneven_batches_give_the_mean_of_the_function_in_constant_state(kind, device):
    metric = kind().to(device).half()
    for order, reference in zip(ORDER.split([1, 30, 11]), REFERENCE.split([1, 30, 11]), strict=True):
        batch_value = metric(order.to(device), reference.to(device))
    assert batch_value.item() == pytest.approx(kind.function(order, reference).nanmean().item(), abs=1e-6)
    assert metric.compute().item() == pytest.approx(kind.function(ORDER, REFERENCE).nanmean().item(), abs=1e-6)
    assert sum(each.numel() for each in metric.metric_state.values()) == 2


@pytest.mark.parametrize("dtype", [torch.float16, torch.bfloat16, torch.float64])
def test_no_cast_harms_the_sums(dtype):
    metric = classes.KendallTau()
    metric.update(ORDER, REFERENCE)
    torch.nn.ModuleList([metric.set_dtype(dtype)]).to(dtype).type(dtype)
    metric.update(ORDER, REFERENCE)
    assert metric.compute().item() == pytest.approx(metrics.kendall_tau(ORDER, REFERENCE).nanmean().item(), abs=1e-6)


def test_options_and_the_average_per_sentence():
    found = classes.PositionAccuracy(average="sentence")(ORDER[:40], REFERENCE[:40])
    assert found.item() == pytest.approx(((ORDER == REFERENCE) & (ORDER >= 0))[:40].sum() / (ORDER[:40] >= 0).sum())
    assert classes.DisplacementWithin(window=4)(ORDER, REFERENCE) == 1
    with pytest.raises(TypeError, match="window"):
        classes.KendallTau(window=2)


def test_a_collection_does_not_merge_metrics_that_agree_on_the_first_batch():
    collection = MetricCollection([classes.KendallTau(), classes.PerfectMatch()])
    collection.update(ORDER, ORDER)
    collection.update(ORDER, REFERENCE)
    expected = [
        (1 + each(ORDER, REFERENCE).nanmean().item()) / 2 for each in (metrics.kendall_tau, metrics.perfect_match)
    ]
    assert [each.item() for each in collection.compute().values()] == pytest.approx(expected)


def test_coherence_is_the_mean_score_of_the_texts_with_words(default):
    texts = [" ".join(FIRE), FIRE[::-1], MATCH[0]]
    metric = classes.Coherence(default)
    metric.update([*texts[:2], "", [".", "!"]])
    metric.update(texts[2])
    expected = sum(default.score_many(texts, method="coherence")) / 3
    assert metric.compute().item() == pytest.approx(expected, abs=1e-4)
    assert (list(metric.parameters()), metric.state_dict()) == ([], {})
    with pytest.raises(InputError, match="needs a built-in model"):
        classes.Coherence("bollegala2005")
