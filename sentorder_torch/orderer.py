"""The model that a user holds: experts, their weights, and the way from text to order."""

import math
import os
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import partial
from pathlib import Path
from typing import Any, get_args

import torch
from torch import Tensor, nn

from . import ops, presets, storage
from .batch import Batch, make_batch
from .chunks import in_batches
from .constraints import must_precede
from .devices import usable_device
from .encoders import Encoder
from .errors import InputError, Once, check_choice
from .experts.base import Expert, SimilarityExpert, consult
from .extract import Extract, ExtractLike, as_extract, as_extracts, numbered
from .ops.agreement import abstain
from .ops.decode import Backend, resolve_backend
from .ops.explain import margins
from .ops.preferences import Preference
from .ops.problem import Problem
from .results import Result, Step, explanations
from .scoring import Candidates, ScoreMethod, by_agreement, by_coherence, score_batch, with_stated_order


class Orderer(nn.Module):
    """Orders extracts by the weighted preferences of its experts, on the device that it is on.

    Args:
        experts: one or more.
        weights: one for each expert, used as they are; equal and summing to 1 if not given.
        keep_source_order: never reverse two sentences of one source document.
        score_method: what `score` measures unless it is told otherwise.
        notes: JSON values that are saved with the model; `fit` records its settings here.
    """

    weights: Tensor

    def __init__(
        self,
        experts: Iterable[Expert],
        weights: Sequence[float] | Tensor | None = None,
        *,
        keep_source_order: bool = True,
        score_method: ScoreMethod = "agreement",
        notes: Mapping[str, Any] | None = None,
    ) -> None:
        super().__init__()
        listed = list(experts)
        if not listed or not all(isinstance(expert, Expert) for expert in listed):
            raise InputError(f"experts must be one or more Expert objects, got {listed!r}")
        values = [1 / len(listed)] * len(listed) if weights is None else list(map(float, weights))
        if len(values) != len(listed) or not all(map(math.isfinite, values)):
            raise InputError(f"weights must be {len(listed)} finite numbers, one for each expert, got {values}")
        check_choice("score_method", score_method, get_args(ScoreMethod))
        self.experts = nn.ModuleList(listed)
        self.register_buffer("weights", torch.tensor(values, dtype=torch.float64))
        self.keep_source_order = keep_source_order
        self.score_method = score_method
        self.notes = dict(notes or {})

    @classmethod
    def load(cls, model: str | os.PathLike[str] = "default", *, device: torch.device | str = "cpu") -> "Orderer":
        """A built-in model by name, or a saved one by folder. Write `./name` for a folder with a built-in name."""
        target = usable_device(device)
        if isinstance(model, str) and model in presets.BUILT_IN:
            return cls(*presets.BUILT_IN[model]()).to(target).eval()
        if not Path(model).exists():
            raise InputError(
                f"no model folder {os.fspath(model)!r}; the built-in models are {', '.join(presets.BUILT_IN)}"
            )
        return storage.load(Path(model), cls).to(target).eval()

    def save(self, folder: str | os.PathLike[str]) -> None:
        """Write JSON and safetensors into `folder`, which must be new, empty or a saved model."""
        storage.save(self, Path(folder))

    @property
    def device(self) -> torch.device:
        return self.weights.device

    @property
    def named_weights(self) -> dict[str, float]:
        """The weights by expert name. A repeated name gets its index added."""
        names = [expert.name for expert in self._experts]
        unique = [name if names.count(name) == 1 else f"{name}-{index}" for index, name in enumerate(names)]
        return dict(zip(unique, self.weights.tolist(), strict=True))

    @property
    def encoder(self) -> Encoder | None:
        """That of the first expert that has one."""
        return next((expert.encoder for expert in self._experts if isinstance(expert, SimilarityExpert)), None)

    @property
    def _experts(self) -> list[Expert]:
        return [expert for expert in self.experts if isinstance(expert, Expert)]

    def batch(self, extracts: Iterable[ExtractLike]) -> Batch:
        """All the extracts as one batch, on the CPU."""
        return make_batch(list(as_extracts(extracts)))

    def preferences(self, batch: Batch) -> list[Preference]:
        """Each expert's preference, as `ops` takes them."""
        if batch.device != self.device:
            raise ValueError(f"the batch is on {batch.device}, but the model is on {self.device}; use batch.to(...)")
        return consult(self._experts, batch)

    def must_precede(self, batch: Batch) -> Tensor | None:
        """`[B, n, n]` bool: the records' constraints, and source order if it is kept and does not conflict."""
        return must_precede(batch, self.keep_source_order)

    def forward(self, batch: Batch, *, backend: Backend = "auto") -> Tensor:
        """The orders as `[B, n]` int64, padded with -1."""
        return self._decode(self._problem(batch), backend)

    def order(self, extract: ExtractLike, *, explain: bool = False, backend: Backend = "auto") -> Result:
        """Order a list of strings, a record or an `Extract`."""
        return next(self.order_many([as_extract(extract)], explain=explain, backend=backend))

    def order_many(
        self, extracts: Iterable[ExtractLike], *, explain: bool = False, backend: Backend = "auto"
    ) -> Iterator[Result]:
        """Order any number of extracts: lazily, in batches, and in input order."""
        backend, warning = resolve_backend(backend, self.device), self._no_opinion("it keeps its input order")
        work = partial(self._order_batch, explain=explain, backend=backend, warning=warning)
        return in_batches(work, as_extracts(extracts), lambda extract: extract)

    def score(self, text: ExtractLike, *, method: ScoreMethod | None = None) -> float:
        """How coherent a text is, in the `order` of its record if it has one. NaN for fewer than two sentences.

        Args:
            method: `"agreement"` is the weighted mean PREF of its pairs; `"1A"` the mean cosine of neighbours;
                `"1B"` that plus the first sentence's topicality. The model's `score_method` if not given.
        """
        return next(self._score_orders([with_stated_order(text)], method))[0]

    def score_many(self, texts: Iterable[ExtractLike], *, method: ScoreMethod | None = None) -> Iterator[float]:
        """`score` for any number of texts: lazily, in batches, and in input order."""
        return (scores[0] for scores in self._score_orders(numbered(with_stated_order, texts), method))

    def _score_orders(self, texts: Iterable[Candidates], method: ScoreMethod | None) -> Iterator[list[float]]:
        method, encoder = method or self.score_method, self.encoder
        check_choice("method", method, get_args(ScoreMethod))
        if method == "agreement":
            scorer = partial(by_agreement, self.preferences, self.weights, self._no_opinion("its score is neutral"))
        elif encoder is None:
            raise InputError(f"the score {method} needs similarities, and no expert of this model has any")
        else:
            warning = Once("at least one text has no word that the encoder knows, so its score is 0")
            scorer = partial(by_coherence, encoder, method == "1B", warning)
        return in_batches(partial(score_batch, self._batch_here, scorer), texts, lambda text: text[0])

    def _batch_here(self, extracts: Sequence[Extract]) -> Batch:
        return make_batch(extracts, any(expert.reads_text for expert in self._experts)).to(self.device)

    @torch.no_grad()
    def _order_batch(self, extracts: list[Extract], explain: bool, backend: Backend, warning: Once) -> list[Result]:
        if not any(map(len, extracts)):
            return [Result([], [], [] if explain else None) for _ in extracts]
        problem = self._problem(self._batch_here(extracts))
        padded = self._decode(problem, backend)
        unmoved = ((padded == torch.arange(problem.width, device=self.device)) | (padded < 0)).all(1)
        warning.warn_if(lambda: abstain(problem.preferences, problem.weights, padded, problem.lengths * unmoved).any())
        orders = [row[: len(extract)] for row, extract in zip(padded.tolist(), extracts, strict=True)]
        steps: Sequence[list[Step] | None] = [None] * len(orders)
        if explain:
            steps = explanations(orders, margins(problem, padded), list(self.named_weights))
        return [
            Result(order, list(map(extract.sentences.__getitem__, order)), explanation)
            for order, extract, explanation in zip(orders, extracts, steps, strict=True)
        ]

    def _problem(self, batch: Batch) -> Problem:
        return Problem.of(self.preferences(batch), batch.lengths, self.weights, self.must_precede(batch))

    def _decode(self, problem: Problem, backend: Backend) -> Tensor:
        options: dict[str, Any] = {"weights": problem.weights, "must_precede": problem.must_precede, "backend": backend}
        try:
            return ops.greedy(problem.preferences, problem.lengths, **options)
        except ValueError as error:
            if culprit := re.match(r"preferences\[(\d+)\]", str(error)):
                raise InputError(f"the expert {list(self.named_weights)[int(culprit[1])]} failed: {error}") from None
            raise

    def _no_opinion(self, consequence: str) -> Once:
        needs = "; ".join(
            f"{expert.name} needs {expert.needs}" if weight else f"{expert.name} has weight 0"
            for expert, weight in zip(self._experts, self.weights.tolist(), strict=True)
        )
        return Once(f"no expert had an opinion on at least one extract, so {consequence}: {needs}")
