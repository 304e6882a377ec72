"""The model that a user holds: experts, their weights, and the way from text to order."""

import math
import os
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any, get_args

import torch
from torch import Tensor, nn

from ..batches.batch import Batch
from ..batches.buckets import Budget, Cost, in_batches
from ..batches.constraints import must_precede
from ..batches.from_text import make_batch
from ..component import Component
from ..encoders import Encoder
from ..errors import InputError, Once, check_choice
from ..experts.base import Expert, SimilarityExpert, consult
from ..ops.greedy_search import Backend
from ..ops.padding import can_read, check_order, is_mask
from ..ops.preferences import Preference
from ..records.dates import check_date_format
from ..records.extract import Extract, ExtractLike, as_extract, numbered
from ..records.results import Found, Result
from ..runtime.devices import on_device, usable_device
from ..runtime.threads import leave_inherited_threads
from ..sources import locating
from ..text.japanese import Analyser, check_analyser
from ..text.views import Reading
from . import presets, storage
from .confidence import Calibration, check_calibration
from .ordering import UNFAMILIAR, Decoder, Run, is_unfamiliar
from .scoring import (
    Candidates,
    ScoreMethod,
    Scorer,
    by_agreement,
    by_coherence,
    by_likelihood,
    score_batch,
    with_stated_order,
)


class Orderer(nn.Module):
    """Orders extracts by the weighted preferences of its experts, on the device that it is on.

    Args:
        experts: one or more.
        weights: one for each expert, used as they are; equal and summing to 1 if not given.
        decoder: what orders unless another is asked for.
        keep_source_order: never reverse two sentences of one source document.
        keep_date_order: never put a sentence before one with an earlier date.
        score_method: what `score` measures unless it is told otherwise.
        analyser: finds the nouns and verbs, in place of the English lexicon.
        calibration: turns the model's own estimate into a confidence; without it, results have none.
        notes: JSON values that are saved with the model; `fit` records its settings here.
    """

    weights: Tensor

    def __init__(
        self,
        experts: Iterable[Expert],
        weights: Sequence[float] | Tensor | None = None,
        *,
        decoder: Decoder = "greedy",
        keep_source_order: bool = True,
        keep_date_order: bool = False,
        score_method: ScoreMethod = "agreement",
        analyser: Analyser | None = None,
        calibration: Calibration | None = None,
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
        check_choice("decoder", decoder, get_args(Decoder))
        check_analyser(analyser)
        if calibration is not None:
            check_calibration(calibration)
        self.experts = nn.ModuleList(listed)
        self.register_buffer("weights", torch.tensor(values, dtype=torch.float64))
        self.decoder, self.score_method, self.analyser, self.calibration = decoder, score_method, analyser, calibration
        self.keep_source_order, self.keep_date_order = keep_source_order, keep_date_order
        self.notes = dict(notes or {})

    @classmethod
    def load(cls, model: str | os.PathLike[str] = "default", *, device: torch.device | str = "cpu") -> "Orderer":
        """A built-in model by name, or a saved one by folder. Write `./name` for a folder with a built-in name."""
        target = usable_device(device)
        if (folder := presets.folder_of(model)) is None:
            return cls(*presets.FROM_PAPERS[str(model)]()).to(target).eval()
        if not folder.exists():
            names = ", ".join(["default", *presets.FROM_PAPERS])
            raise InputError(f"no model folder {os.fspath(model)!r}; the built-in models are {names}")
        return storage.load(folder, cls).to(target).eval()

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
        return make_batch(list(numbered(self._checker(), extracts)), self._reading(words=True))

    def preferences(self, batch: Batch) -> list[Preference]:
        """Each expert's preference, as `ops` takes them."""
        self._check_device(batch)
        return consult(self._experts, batch)[0]

    def must_precede(self, batch: Batch) -> Tensor | None:
        """`[B, n, n]` bool: the records' constraints, then source order and dates where kept and not in conflict."""
        return must_precede(batch, self.keep_source_order, self.keep_date_order)

    @torch.no_grad()
    def forward(
        self,
        batch: Batch,
        *,
        decoder: Decoder | None = None,
        seed: int = 0,
        backend: Backend = "auto",
        check_values: bool = True,
    ) -> Tensor:
        """The orders as `[B, n]` int64, padded with -1."""
        run = Run(self, decoder, seed, backend)
        if not batch.width:
            return batch.document.clone()
        problem, _ = run.problem(batch)
        return problem.to_slots(run.decode(problem, check_values)[0])

    def order(
        self,
        extract: ExtractLike,
        *,
        sources: locating.Sources | None = None,
        dates: locating.Dates | None = None,
        date_format: str | None = None,
        min_similarity: float | None = None,
        decoder: Decoder | None = None,
        seed: int = 0,
        min_confidence: float | None = None,
        explain: bool = False,
        backend: Backend = "auto",
    ) -> Result:
        """Order a list of strings, a record or an `Extract`. A string of several sentences stays whole.

        Args:
            sources: the articles to find the sentences in: a folder, or a list or mapping of texts. A text is a string
                or a list of sentences. The result's `found_in` says where each was found.
            dates: those of the `sources`, in a list or mapping; without sources, one for each string.
            date_format: for dates such as 01/02/2024: `"day-first"`, `"month-first"` or a `strptime` pattern.
            min_similarity: how near a reworded sentence must be to one in the sources; 0.35 if not given.
            decoder: the model's own if not given.
            seed: for the samples behind `"consensus"` and the confidence.
            min_confidence: keep the input order of an extract whose confidence is lower.
        """
        run = Run(self, decoder, seed, backend, min_confidence, explain)
        checked = self._checker(run, date_format)(extract)
        if sources is None:
            return run.results([checked if dates is None else locating.dated(checked, dates, date_format)])[0]
        return next(
            self._with_sources(run, [checked], locating.library_of(sources, dates, date_format, min_similarity))
        )

    def order_many(
        self,
        extracts: Iterable[ExtractLike],
        *,
        sources: locating.Sources | None = None,
        dates: locating.Dates | None = None,
        date_format: str | None = None,
        min_similarity: float | None = None,
        decoder: Decoder | None = None,
        seed: int = 0,
        min_confidence: float | None = None,
        explain: bool = False,
        backend: Backend = "auto",
        batch_memory: float | None = None,
    ) -> Iterator[Result]:
        """`order` for any number of extracts: lazily, in batches, and in input order.

        Args:
            sources: one set of articles for all the extracts, read once.
            batch_memory: the MB that one batch may use; 128 on a CPU and 4,096 on a GPU if not given.
        """
        run = Run(self, decoder, seed, backend, min_confidence, explain)
        checked = numbered(self._checker(run, date_format), extracts)
        if sources is not None:
            library = locating.library_of(sources, dates, date_format, min_similarity)
            return self._with_sources(run, checked, library, batch_memory)
        if dates is not None:
            raise InputError("dates are those of the sources here; date each sentence in its record")
        return in_batches(run.results, checked, lambda extract: extract, self._budget(batch_memory))

    def score(self, text: ExtractLike, *, method: ScoreMethod | None = None) -> float:
        """How coherent a text is, in the `order` of its record if it has one. NaN for fewer than two sentences.

        Args:
            method: `"agreement"` is the weighted mean PREF of its pairs; `"likelihood"` is 0 for an order as likely
                as chance and 1 for a certain one; `"1A"` the mean cosine of neighbours; `"1B"` that plus the first
                sentence's topicality. The model's `score_method` if not given. Constraints, source order and date
                order bind decoding only, and play no part.
        """
        return next(self._score_orders([with_stated_order(self._checker(), text)], method))[0]

    def score_many(self, texts: Iterable[ExtractLike], *, method: ScoreMethod | None = None) -> Iterator[float]:
        """`score` for any number of texts: lazily, in batches, and in input order."""
        candidates = numbered(partial(with_stated_order, self._checker()), texts)
        return (scores[0] for scores in self._score_orders(candidates, method))

    def scorer(
        self, batch: Batch, *, method: ScoreMethod | None = None, check_values: bool = True
    ) -> Callable[[Tensor], Tensor]:
        """`score` on tensors: a function from orders of `batch`, `[B, n]`, to `[B]`. The batch is read once, here."""
        self._check_device(batch)
        has_holes, every = is_mask(batch.lengths), torch.arange(batch.document.shape[0], device=batch.device)
        if has_holes:
            places = torch.arange(batch.width, device=batch.device).expand_as(batch.mask)
            batch = batch.narrow(places, check_values=False)
        with torch.no_grad():
            score = self._scoring(method, with_warnings=False)(batch)

        def score_orders(order: Tensor) -> Tensor:
            if order.shape != batch.document.shape:
                raise ValueError(f"order must have shape {list(batch.document.shape)}, got {list(order.shape)}")
            order = batch.from_slots(order) if has_holes else order
            if check_values and can_read(order):
                check_order("order", order, batch.lengths)
            return score(order, every) if batch.width else every * torch.nan

        return score_orders

    def _with_sources(
        self, run: Run, extracts: Iterable[Extract], library: locating.Library, batch_memory: float | None = None
    ) -> Iterator[Result]:
        found = deque[list[Found | None]]()
        placed = locating.located_in(library, extracts, found)
        results = in_batches(run.results, placed, lambda extract: extract, self._budget(batch_memory))
        return (replace(result, found_in=found.popleft()) for result in results)

    def _score_orders(self, texts: Iterable[Candidates], method: ScoreMethod | None) -> Iterator[list[float]]:
        score, words = partial(score_batch, self._scoring(method, with_warnings=True)), self._scores_words(method)

        def work(texts: list[Candidates]) -> list[list[float]]:
            batch = self._lean_batch([extract for extract, _ in texts], words)
            return on_device(self.device, score, batch, [orders for _, orders in texts])

        return in_batches(work, texts, lambda text: text[0], self._budget())

    def _scores_words(self, method: ScoreMethod | None) -> bool:
        return (method or self.score_method) in ("1A", "1B") and self.encoder is not None and self.encoder.reads_words

    def _scoring(self, method: ScoreMethod | None, with_warnings: bool) -> Callable[[Batch], Scorer]:
        """Warnings read values, and so make the host wait for a GPU."""
        method, encoder = method or self.score_method, self.encoder
        check_choice("method", method, get_args(ScoreMethod))
        preferences = partial(self._judging_preferences, Once(UNFAMILIAR) if with_warnings else None)
        if method == "agreement":
            warning = self._no_opinion("its score is neutral") if with_warnings else None
            return partial(by_agreement, preferences, self.weights, warning)
        if method == "likelihood":
            return partial(by_likelihood, preferences, self.weights, with_warnings)
        if encoder is None:
            raise InputError(f"the score {method} needs similarities, and no expert of this model has any")
        warning = Once("at least one text has no word that the encoder knows, so its score is 0")
        return partial(by_coherence, encoder, method == "1B", warning if with_warnings else None)

    def _judging_preferences(self, warning: Once | None, batch: Batch) -> list[Preference]:
        with self._without_dropout():
            preferences, shared = consult(self._experts, batch)
        if warning is not None:
            warning.warn_if(is_unfamiliar(shared, batch).any)
        return preferences

    @contextmanager
    def _without_dropout(self) -> Iterator[None]:
        """An orderer inside someone's module is put in training mode with it, and must still order and score alike."""
        training = [each for each in self.modules() if each.training]
        for each in training:
            each.training = False
        try:
            yield
        finally:
            for each in training:
                each.training = True

    @property
    def _components(self) -> list[Component]:
        return [each for each in self.modules() if isinstance(each, Component)]

    def _budget(self, megabytes: float | None = None) -> Budget:
        if megabytes is not None and not 0 < megabytes < 2**30:
            raise InputError(f"the batch memory must be a positive number of MB, got {megabytes}")
        total = megabytes or (128 if self.device.type == "cpu" else 4096)
        costs = zip(*(each._cost() for each in self._components), strict=True)
        return Budget(int(total * 2**20), Cost(*map(max, costs)))

    def _checker(self, run: Run | None = None, date_format: str | None = None) -> Callable[[ExtractLike], Extract]:
        """Reads an extract, and refuses one that a component or the run cannot take."""
        checks = [each.check for each in self._components if type(each).check is not Component.check]
        checks += [] if run is None else [run.check]
        check_date_format(date_format)

        def checked(value: ExtractLike) -> Extract:
            extract = as_extract(value, date_format)
            for check in checks:
                check(extract)
            return extract

        return checked

    def _reading(self, words: bool) -> Reading:
        views = {view.key: view for each in self._components if (view := each.view()) is not None}
        return Reading(words, self.analyser, tuple(views.values()))

    def _lean_reading(self, has_sources: bool, words: bool = False) -> Reading:
        """Only what the experts read."""
        return self._reading(words or any(expert.reads_words(has_sources) for expert in self._experts))

    def _lean_batch(self, extracts: Sequence[Extract], words: bool = False) -> Batch:
        """On the CPU."""
        leave_inherited_threads()
        has_sources = any(any(extract.documents) for extract in extracts)
        return make_batch(extracts, self._lean_reading(has_sources, words))

    def _check_device(self, batch: Batch) -> None:
        if batch.device != self.device:
            raise ValueError(f"the batch is on {batch.device}, but the model is on {self.device}; use batch.to(...)")

    def _settings(self) -> dict[str, Any]:
        return {name: getattr(self, name) for name in storage.SETTINGS}

    def _no_opinion(self, consequence: str) -> Once:
        needs = "; ".join(
            f"{expert.name} needs {expert.needs}" if weight else f"{expert.name} has weight 0"
            for expert, weight in zip(self._experts, self.weights.tolist(), strict=True)
        )
        return Once(f"no expert had an opinion on at least one extract, so {consequence}: {needs}")
