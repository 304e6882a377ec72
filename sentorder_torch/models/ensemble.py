"""An ensemble: a model's experts, weights and settings, and the steps from an extract to their preferences."""

import hashlib
from collections.abc import Callable, Iterable, Sequence
from contextlib import AbstractContextManager
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, NamedTuple

import torch
from torch import Tensor, nn

from ..component import Component
from ..data.batch import Batch, HostFeatures
from ..data.batching import Done, Item, make_batch, work_in
from ..data.constraints import joined, may_have_origins, must_precede, without_circles
from ..data.extract import Extract, ExtractLike, as_extract
from ..data.transfer import DeviceRunner, Work
from ..encoders import Encoder
from ..errors import InputError
from ..experts.base import Expert, SimilarityExpert, is_silent, run_experts
from ..experts.cues import Cues
from ..experts.dates import Dates
from ..networks import Network, Tables
from ..ops.preferences import Preference, table_of
from ..ops.problem import Problem
from ..runtime.devices import Budget, Cost
from ..runtime.first_run import has_allowance, small_work
from ..runtime.modes import evaluating
from ..text.views import Reading
from .settings import Settings

_CPU_BATCH_MEGABYTES = 128
_GPU_BATCH_MEGABYTES = 4096
_EXPLICIT_COST = 2.0  # in log-odds


class ExpertOutputs(NamedTuple):
    """What the experts made of one batch."""

    preferences: list[Preference]
    """One for each expert."""
    shared: dict[Component, Any]
    """The results of the encoders and networks."""

    def unfamiliar(self, batch: Batch) -> Tensor:
        """Mark the texts of several sentences that are unlike any that a network was trained on, as `[B]` bool."""
        unfamiliar = batch.lengths.new_zeros(batch.lengths.shape[0], dtype=torch.bool)
        for result in self.shared.values():
            if isinstance(result, Tables) and result.unfamiliar is not None:
                unfamiliar = unfamiliar | result.unfamiliar
        return unfamiliar & (batch.mask.sum(1) > 1)

    @property
    def can_find_unfamiliar(self) -> bool:
        return any(isinstance(result, Tables) and result.unfamiliar is not None for result in self.shared.values())


@dataclass(frozen=True, eq=False)
class Ensemble:
    """A model as ordering, scoring, jobs and training use it: `check` extracts, `batch` them, and `run_experts`.

    `Orderer.ensemble` makes one. It shares that orderer's experts and weights, and has its settings of that moment.
    """

    experts: tuple[Expert, ...]
    weights: Tensor
    """`[E]` float64: one for each expert."""
    settings: Settings

    def check(self, value: ExtractLike, date_format: str | None = None) -> Extract:
        """Return the value as an extract, or raise `InputError` if it is faulty or a component cannot take it."""
        extract = as_extract(value, date_format)
        for check in self._checks:
            check(extract)
        return extract

    def budget(self, megabytes: float | None = None) -> Budget:
        """Return the memory that one batch may use, at the rates of the costliest components."""
        if megabytes is None:
            megabytes = _CPU_BATCH_MEGABYTES if self.device.type == "cpu" else _GPU_BATCH_MEGABYTES
        if not 0 < megabytes < 2**30:
            raise InputError(f"the batch memory must be a positive number of MB, got {megabytes}")
        costs = [Cost(), *(network.memory_cost() for network in self._networks)]
        highest = Cost(cell=max(cost.cell for cost in costs), character=max(cost.character for cost in costs))
        return Budget(int(megabytes * 2**20), highest)

    def reading(self, has_sources: bool = False, with_words: bool = False) -> Reading:
        """Say what the experts read of a text. `with_words` adds words and terms, even if no expert reads them."""
        words = with_words or any(expert.reads_words(has_sources) for expert in self.experts)
        views = {view.key: view for component in self._components if (view := component.view()) is not None}
        return Reading(words, self.settings.analyser, tuple(views.values()))

    def batch(self, extracts: Sequence[Extract], with_words: bool = False) -> Batch:
        """Put checked extracts in one batch on the CPU, with only what `reading` asks for."""
        has_sources = any(any(extract.documents) for extract in extracts)
        with small_work(work_in(extracts) if has_allowance() else 0):
            return make_batch(extracts, self.reading(has_sources, with_words))

    def with_host_features(self, batch: Batch) -> Batch:
        """Add to a batch on the CPU what the host can know of it, so that a device neither waits nor works in vain."""
        if batch.host_features is not None or not batch.document.numel():
            return batch
        by_expert = {
            expert.name: study for expert in self.experts if (study := expert._host_features(batch)) is not None
        }
        return replace(batch, host_features=HostFeatures(may_have_origins(batch), by_expert))

    def on_device(self, work: Work[Item, Done], batch: Batch, items: Sequence[Item]) -> Iterable[Done]:
        """Call `work` with a batch from `batch`, once it is on the device; in halves, if memory runs out."""
        with small_work(0):
            return self._runner.run(work, batch, items, self.with_host_features)

    def run_experts(self, batch: Batch) -> ExpertOutputs:
        """Run every expert on a batch that is on the ensemble's device. Gradients and dropout are as they were set."""
        self.check_device(batch)
        return ExpertOutputs(*run_experts(self.experts, batch))

    def problem(self, batch: Batch, outputs: ExpertOutputs) -> Problem:
        """Gather what a decoder needs: the preferences, their weights and the constraints."""
        return Problem.of(outputs.preferences, batch.lengths, self.weights, self.must_precede(batch))

    def must_precede(self, batch: Batch) -> Tensor | None:
        """Return the pairs that bind decoding under the settings, as `[B, n, n]` bool."""
        if not may_have_origins(batch):
            return batch.before
        weighs_rough_matches = any(isinstance(expert, Dates) for expert in self.experts)
        return must_precede(batch, self.settings.keep_source_order, self.settings.keep_date_order, weighs_rough_matches)

    def explicit_order(self, batch: Batch, outputs: ExpertOutputs) -> Tensor:
        """Return, as `[B, n, n]` bool, the pairs that constraints, clear cues and dates settle in any language."""
        binding = self.must_precede(batch)
        for index, (expert, preference) in enumerate(zip(self.experts, outputs.preferences, strict=True)):
            if isinstance(expert, Cues | Dates) and not is_silent(expert, batch):
                wanted = self.weights[index] * table_of(preference) > _EXPLICIT_COST
                binding = without_circles(wanted) if binding is None else joined(binding, wanted)
        return torch.zeros_like(table_of(outputs.preferences[0]), dtype=torch.bool) if binding is None else binding

    def fingerprint(self) -> str:
        """Return a short hash of the weights and of every expert's tensors."""
        digest = hashlib.sha256(self.weights.cpu().numpy().tobytes())
        for module in self._modules:
            for tensor in (*module.parameters(recurse=False), *module.buffers(recurse=False)):
                digest.update(tensor.detach().cpu().contiguous().view(-1).view(torch.uint8).numpy().data)
        return digest.hexdigest()[:12]

    def check_device(self, batch: Batch) -> None:
        if batch.device != self.device:
            raise ValueError(f"the batch is on {batch.device}, but the model is on {self.device}; use batch.to(...)")

    def without_dropout(self) -> AbstractContextManager[None]:
        """An orderer inside someone's module is put in training mode with it, and must still order and score alike."""
        return evaluating(self._list_modules() if torch.compiler.is_compiling() else self._modules)

    def freeze(self) -> None:
        """Make batches on the CPU cheaper, for a model that nobody will train or move."""
        for network in self._networks:
            network.freeze()

    @property
    def device(self) -> torch.device:
        return self.weights.device

    @property
    def names(self) -> list[str]:
        """The experts' names. A repeated one gets its index added."""
        names = [expert.name for expert in self.experts]
        return [name if names.count(name) == 1 else f"{name}-{index}" for index, name in enumerate(names)]

    @property
    def encoder(self) -> Encoder | None:
        """The encoder of the first expert that has one."""
        return next((expert.encoder for expert in self.experts if isinstance(expert, SimilarityExpert)), None)

    @property
    def coherence_network(self) -> Network | None:
        """The first network that can score coherence."""
        return next((network for network in self._networks if network.coherence_head is not None), None)

    @property
    def scores_coherence(self) -> bool:
        return self.coherence_network is not None

    def require_coherence_network(self, purpose: str) -> Network:
        """Return the `coherence_network`, or raise `InputError`, which says that `purpose` needs one."""
        if (network := self.coherence_network) is None:
            raise InputError(f"{purpose} needs a built-in model, or one fitted by the recipe lexical or transformer")
        return network

    @property
    def is_heavy(self) -> bool:
        """Whether one batch keeps every core busy."""
        return any(component.is_heavy for component in self._components)

    @property
    def precision(self) -> str:
        """The types that the experts compute in on this device, such as `"bfloat16, float32"`."""
        types = {str(each.dtype).removeprefix("torch.") for expert in self.experts for each in expert.parameters()}
        lowered = {network.reduced_precision(self.device) for network in self._networks}
        return ", ".join(sorted(filter(None, types | lowered))) or "float32"

    def _list_modules(self) -> list[nn.Module]:
        """List them anew, because `torch.compile` cannot trace a cached property. A shared one may come twice."""
        return [module for expert in self.experts for module in expert.modules()]

    @cached_property
    def _modules(self) -> list[nn.Module]:
        seen = set[nn.Module]()
        return [module for expert in self.experts for _, module in expert.named_modules(seen)]

    @cached_property
    def _runner(self) -> DeviceRunner:
        return DeviceRunner(self.device)

    @cached_property
    def _components(self) -> list[Component]:
        return [module for module in self._modules if isinstance(module, Component)]

    @cached_property
    def _networks(self) -> list[Network]:
        return [module for module in self._modules if isinstance(module, Network)]

    @cached_property
    def _checks(self) -> list[Callable[[Extract], None]]:
        """They run for every extract, so the components that check nothing are left out."""
        return [component.check for component in self._components if type(component).check is not Component.check]
