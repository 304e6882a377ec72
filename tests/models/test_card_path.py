"""The path that a GPU takes, followed on the CPU: what it would launch, how often it would wait, and its results."""

import pkgutil
from collections import Counter
from contextlib import contextmanager
from functools import partial

import pytest
import torch
from torch.overrides import TorchFunctionMode
from torch.utils._python_dispatch import TorchDispatchMode

from sentorder_torch import Orderer
from sentorder_torch.data.clusters import parse_cluster
from sentorder_torch.data.extract import as_extract
from sentorder_torch.errors import SentorderWarning
from sentorder_torch.runtime import backends
from sentorder_torch.tasks.order import OrderTask
from sentorder_torch.tasks.repair import RepairTask
from sentorder_torch.tasks.score import ScoreTask
from sentorder_torch.tasks.summarize import SummarizeTask
from sentorder_torch.tasks.windows import LONGEST_WHOLE
from tests.clusters import GERMAN, MILL
from tests.no_card import INTERPRETED, needs_triton
from tests.stories import stories
from tests.texts import GREEK

pytestmark = needs_triton
aten = torch.ops.aten
NUMBERED = ["3. Serve it warm.", "1. Boil the rice.", "2. Drain it."]
FOREIGN = [f"2. {GREEK[1]}", f"1. {GREEK[0]}"]
ALLOCATIONS = {aten.empty, aten.empty_like, aten.new_empty}
READING_VALUES = {aten._local_scalar_dense, aten.nonzero, aten.masked_select, aten._unique2, aten.equal, aten.bincount}


class Operations(TorchDispatchMode):
    """Counts what would launch work on a device, and what would wait for it. Views and allocations do neither."""

    def __init__(self):
        super().__init__()
        self.launches, self.waits = Counter(), Counter()

    def __torch_dispatch__(self, function, types, arguments=(), options=None):
        options, kind = options or {}, function.overloadpacket
        result = function(*arguments, **options)
        if kind in ALLOCATIONS:
            return result.zero_()  # the kernels that would fill it are not run
        by_mask = kind is aten.index and any(each is not None and each.dtype == torch.bool for each in arguments[1])
        is_unsized = kind is aten.repeat_interleave and "output_size" not in options
        from_a_list = kind is aten.lift_fresh and arguments[0].ndim > 0
        if kind in READING_VALUES or by_mask or is_unsized or from_a_list:
            self.waits[str(kind)] += 1
        if not function.is_view and kind is not aten._unsafe_view:
            self.launches[str(kind)] += 1
        return result


class Fetches(TorchFunctionMode):
    """Counts the copies to the host, which a dispatch mode does not see on a CPU."""

    def __init__(self, waits):
        super().__init__()
        self.waits = waits

    def __torch_function__(self, function, types, arguments=(), options=None):
        if function in (torch.Tensor.cpu, torch.Tensor.tolist):
            self.waits[function.__name__] += 1
        return function(*arguments, **(options or {}))


@contextmanager
def as_on_a_card(monkeypatch):
    """Tensors deny being on the CPU, and Triton's kernels are chosen, without their first check."""

    def kernel_for(computation, backend, device, arguments):
        kernel = computation._kernels.get(backend)
        return pkgutil.resolve_name(kernel.path) if kernel and kernel.suits(*arguments) else None

    with monkeypatch.context() as patched:
        patched.setattr(torch.Tensor, "is_cpu", False, raising=False)
        patched.setitem(backends._AUTOMATIC, "cpu", "triton")
        patched.setattr(backends.Computation, "_kernel_for", kernel_for)
        yield patched


def with_host_features(ensemble, texts, with_words=False):
    return ensemble.with_host_features(ensemble.batch(list(map(ensemble.check, texts)), with_words))


def counts_of(monkeypatch, make_task, texts, read=as_extract):
    """Count what a task launches and waits for, once it has seen such a batch. Also return its outputs."""
    from triton.runtime.jit import JITFunction

    ensemble, counted = Orderer.load().ensemble, Operations()
    task = make_task(ensemble)
    extracts, requests = zip(*(task.prepare(read(text), {}) for text in texts), strict=True)
    batch = with_host_features(ensemble, extracts, task.reads_words)
    with as_on_a_card(monkeypatch) as patched:
        patched.setattr(JITFunction, "run", lambda kernel, *_, **__: counted.launches.update([kernel.__name__]))
        task = make_task(ensemble)
        with Operations():
            task.compute(batch, requests)  # the draws for a width are sent once
        counted.launches.clear()
        with counted, Fetches(counted.waits):
            sent = batch._map(lambda tensor: tensor.clone() if tensor.numel() else tensor)
            outputs = task.compute(sent, requests)
    return counted, outputs


def prose(width):
    return [text for story in stories(width) for text in story][:width]


@pytest.mark.skipif(INTERPRETED, reason="the launches are only counted")
@pytest.mark.filterwarnings("ignore::sentorder_torch.errors.SentorderWarning")
class TestCounts:
    """The limits are those that docs/scale.md states."""

    @pytest.mark.parametrize("width", [4, 17, 200])
    def test_order(self, monkeypatch, width):
        counted, _ = counts_of(monkeypatch, OrderTask, [prose(width), NUMBERED, FOREIGN])
        assert counted.launches["draw_kernel"] == counted.launches["pair_kernel"] == 1
        assert counted.launches.total() <= 300, counted.launches
        assert counted.waits.total() <= 2, counted.waits

    @pytest.mark.parametrize(("width", "copies"), [(4, 1), (4, 20), (LONGEST_WHOLE, 1)])
    def test_score(self, monkeypatch, width, copies):
        counted, _ = counts_of(monkeypatch, ScoreTask, [prose(width), NUMBERED, FOREIGN] * copies)
        assert counted.launches["pair_kernel"] >= 1
        assert counted.launches.total() <= 400, counted.launches
        assert counted.waits.total() <= 8, counted.waits

    @pytest.mark.parametrize(("width", "copies"), [(5, 1), (17, 10)])
    @pytest.mark.parametrize("moves", [0, 1, 3])
    def test_repair(self, monkeypatch, width, copies, moves):
        """At so low a boldness, only the numbering moves a sentence."""
        steps = [f"Step {number}: turn it." for number in (*range(moves + 1, 0, -1), 5)]
        texts = [["It rained."] * width, steps] * copies
        counted, outputs = counts_of(monkeypatch, partial(RepairTask, boldness=1e-9), texts)
        assert list(map(len, outputs.moves)) == [0, moves] * copies
        assert counted.launches.total() <= 1000 + 550 * moves, counted.launches
        assert counted.waits.total() <= 22 + 3 * moves, counted.waits

    @pytest.mark.parametrize("copies", [1, 10])
    @pytest.mark.parametrize("picks", [2, 30])
    def test_summarize(self, monkeypatch, picks, copies):
        clusters = [{"documents": stories(40)}, MILL, {"documents": GERMAN}] * copies
        counted, _ = counts_of(monkeypatch, partial(SummarizeTask, sentences=picks), clusters, parse_cluster)
        assert counted.launches["draw_kernel"] == 1
        assert counted.launches.total() <= 1100 + 30 * picks, counted.launches
        assert counted.waits.total() <= 10, counted.waits


@pytest.mark.skipif(not INTERPRETED, reason="it needs Triton's interpreter, which test_backends.py starts")
def test_the_results_are_those_of_the_cpu(monkeypatch):
    ensemble = Orderer.load().ensemble
    batch = with_host_features(ensemble, [NUMBERED, FOREIGN])
    with pytest.warns(SentorderWarning, match="another language"):
        expected = list(OrderTask(ensemble).compute(batch))
    with as_on_a_card(monkeypatch), pytest.warns(SentorderWarning, match="another language"):
        assert list(OrderTask(ensemble).compute(batch)) == expected
