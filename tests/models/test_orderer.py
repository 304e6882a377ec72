import copy
import pickle
import subprocess
import sys
from itertools import count, islice

import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

from sentorder_torch import Expert, Extract, Orderer, ops
from sentorder_torch.data.batching import CHUNK_SIZE, buckets
from sentorder_torch.encoders import Terms
from sentorder_torch.errors import InputError, SentorderWarning
from sentorder_torch.runtime.devices import Budget
from tests import plain
from tests.strategies import records

quiet = pytest.mark.filterwarnings("ignore:no expert had an opinion")


def dated(*dates):
    return {"sentences": [{"text": "Same.", "date": date} for date in dates]}


def one_document(*positions, **constraints):
    return {"sentences": [{"doc": "a", "index": index, "text": "Same."} for index in positions], **constraints}


@pytest.mark.parametrize("model", ["default", "chronological", "bollegala2005"])
def test_empty_single_and_duplicate_sentences(device, model):
    orderer = Orderer.load(model, device=device)
    extracts = [[], ["Alone."], dated("2024-05", "2024-03", "2024-04"), Extract(["Alone."])]
    results = list(orderer.order_many(extracts))
    assert [result.order for result in results] == [[], [0], [1, 2, 0], [0]]
    assert results[2].sentences == ["Same."] * 3
    assert orderer.order([], explain=True).explanation == []
    assert orderer(orderer.batch([]).to(device)).shape == (0, 0)
    assert orderer(orderer.batch([[], []]).to(device)).shape == (2, 0)


@pytest.mark.parametrize(
    ("dates", "expected"),
    [
        (["2024-03-02T09:00:00.000002", "2024-03-02T09:00:00.000001"], [1, 0]),
        (["2024-03-02T09:00", "2024-03-02", "2024-03-01"], [2, 0, 1]),
        (["2024-03-02", "2024-03-02T09:00", "2024-03-01"], [2, 0, 1]),
        (["2024-03-09", None, "2024-03-02"], [2, 0, 1]),
    ],
)
def test_same_day_mixed_precision_and_partly_dated(dates, expected):
    with torch.autocast("cpu", torch.bfloat16):
        assert Orderer.load("chronological").half().order(dated(*dates)).order == expected


def test_the_papers_weights_are_renormalised():
    weights = Orderer.load("bollegala2005").named_weights
    assert list(weights) == ["chronological", "probabilistic", "topical", "precedent", "succedent"]
    assert sum(weights.values()) == pytest.approx(1)
    assert weights["succedent"] == pytest.approx(0.444102 / 0.984937)


@pytest.mark.parametrize("model", ["chronological", "bollegala2005"])
def test_abstaining_keeps_the_input_order_with_one_warning(model):
    with pytest.warns(SentorderWarning, match="keeps its input order: chronological needs dates") as caught:
        results = list(Orderer.load(model).order_many([["Rain.", "Bridges.", "A bridge."]] * (CHUNK_SIZE + 1)))
    assert len(caught) == 1
    assert all(result.order == [0, 1, 2] for result in results)


def test_input_that_is_rightly_kept_gives_no_warning():
    assert Orderer.load("chronological").order(dated("2023", "2024")).order == [0, 1]
    assert Orderer.load("bollegala2005").order(["Rain fell.", "Rain stopped.", "Ferries."]).order == [0, 1, 2]


def test_order_many_is_lazy_and_keeps_input_order():
    endless = (one_document(*range(number % 30, -1, -1)) for number in count())
    results = islice(Orderer.load().order_many(endless), CHUNK_SIZE + 10)
    assert [len(result.order) for result in results] == [number % 30 + 1 for number in range(CHUNK_SIZE + 10)]


def test_a_long_extract_gets_a_batch_of_its_own():
    extracts = [Extract(["A."] * (500 if number == 7 else 5)) for number in range(1000)]
    assert list(buckets(extracts, Budget())) == [[*range(7), *range(8, 1000)], [7]]


def test_a_records_constraints_outrank_source_order():
    backwards = Orderer(Orderer.load("chronological").experts, [-1])
    assert backwards.order(one_document(0, 1, 2, 3, first=3)).order == [3, 0, 1, 2]
    assert backwards.order(one_document(0, 1, 2, 3, last=0)).order == [1, 2, 3, 0]
    backwards.keep_source_order = False
    assert backwards.order(one_document(0, 1, 2, 3, before=[[0, 1]])).order == [3, 2, 0, 1]


@quiet
@given(records(min_size=2), st.data())
def test_constraints_that_can_be_met_always_are(device, record, data):
    allowed = data.draw(st.permutations(range(len(record["sentences"]))))
    record["before"] = [allowed[i : i + 2] for i in range(len(allowed) - 1) if data.draw(st.booleans())]
    order = Orderer.load("bollegala2005", device=device).order(record).order
    assert all(order.index(u) < order.index(v) for u, v in record["before"])


@quiet
@given(st.lists(records(), min_size=1, max_size=3))
def test_explanations_are_the_experts_real_margins(device, batch):
    orderer = Orderer.load("bollegala2005", device=device)
    weights = orderer.weights.tolist()
    for record, result in zip(batch, orderer.order_many(batch, explain=True), strict=True):
        paper = plain.Paper(record, plain.Background([]))
        assert [step.index for step in result.explanation] == result.order
        for number, step in enumerate(result.explanation):
            placed, left = result.order[:number], result.order[number:]
            shares = {
                u: [plain.pi([e], [w], u, left, placed) for e, w in zip(paper.experts, weights, strict=True)]
                for u in left
            }
            free = [u for u in left if not any((v, u) in paper.source_order() for v in left)]
            assert (step.held_back is None) == all(sum(shares[u]) <= sum(shares[step.index]) + 1e-9 for u in left)
            if len(free) == 1:
                assert (step.reason, step.runner_up) == ("constraint" if len(left) > 1 else "last", None)
                continue
            lead = [ours - theirs for ours, theirs in zip(shares[step.index], shares[step.runner_up], strict=True)]
            assert list(step.margins.values()) == pytest.approx(lead, abs=1e-6)
            assert step.reason == ("experts" if sum(lead) > 1e-9 else "tie")
            assert sum(shares[step.runner_up]) == pytest.approx(max(sum(shares[u]) for u in free if u != step.index))


def test_a_shared_encoder_runs_once(bridge):
    orderer, calls = Orderer.load("bollegala2005"), []
    (encoder,) = (module for module in orderer.modules() if isinstance(module, Terms))
    encoder.register_forward_hook(lambda *_: calls.append(1))
    orderer.order(bridge)
    assert len(calls) == 1


def test_models_and_batches_can_be_copied(bridge):
    orderer = Orderer.load("bollegala2005")
    batch = orderer.batch([bridge])
    for twin, twin_batch in (copy.deepcopy((orderer, batch)), pickle.loads(pickle.dumps((orderer, batch)))):
        assert twin(twin_batch).tolist() == [[5, 2, 4, 6, 1, 0, 3]]


def test_mistakes_are_named():
    orderer = Orderer.load("chronological")
    with pytest.raises(InputError, match="a text must be a string, a list or a record, got bytes"):
        orderer.order(b"One. Two.")
    with pytest.raises(InputError, match="extract 1: the text is null"):
        list(orderer.order_many([["One."], None]))
    with pytest.raises(InputError, match="no model folder 'chronologic'; the built-in models are default"):
        Orderer.load("chronologic")
    with pytest.raises(InputError, match="weights must be 1 finite"):
        Orderer(orderer.experts, [0.5, 0.5])


@pytest.mark.parametrize(
    ("answer", "message"),
    [
        (ops.Pairwise(torch.full((1, 2, 2), torch.nan)), "is nan"),
        (torch.zeros(1, 2, 2), "must return ops.Pairwise"),
        (ops.Pairwise(torch.zeros(1, 3, 3)), "shape"),
    ],
)
def test_an_expert_that_answers_wrongly_is_named(answer, message):
    class Wrong(Expert):
        def forward(self, batch):
            return answer

    with pytest.raises((TypeError, ValueError), match=f"Wrong .*{message}"):
        Orderer([Wrong()]).order(["A.", "B."])


@pytest.mark.parametrize(
    ("statement", "heavy"),
    [
        (
            "from sentorder_torch import Orderer, fit, metrics, ops",
            ["pytorch_lightning", "torchmetrics", "transformers", "triton", "scipy.sparse"],
        ),
        ("import sentorder_torch.cli", ["torch", "numba"]),
    ],
)
def test_importing_loads_nothing_heavy(statement, heavy):
    code = f"import sys; {statement}; print([name for name in {heavy} if name in sys.modules])"
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "[]\n"
