"""Placing new sentences in a text whose own order stays as it is."""

from collections.abc import Mapping, Sequence
from typing import Any

import torch
from torch import Tensor

from .. import ops
from ..data.batch import Batch
from ..data.constraints import reachable
from ..data.documents import Origin
from ..data.extract import Extract
from ..data.results import Given, Insertion
from ..data.values import describe
from ..errors import InputError
from ..io.objects import plain
from ..io.texts import Fields, TextReader
from ..models.ensemble import Ensemble
from ..ops.moves import mended_constraints, moved, place_likelihoods
from ..ops.padding import live_mask
from ..ops.problem import Problem
from .base import Task, unfamiliar_text_warning

_TIE = 1e-6

Placed = tuple[list[int], list[float]]
"""A text's order, and by input index the chance that each sentence's place is right."""


class InsertTask(Task[int, Placed, Insertion]):
    """Places new sentences. An extract has them after the text's own, and its request is how many those are."""

    def __init__(self, ensemble: Ensemble) -> None:
        super().__init__(ensemble)
        self._unfamiliar_text = unfamiliar_text_warning("the new sentences go at its end")

    def read(self, reader: TextReader, text: Any, dates: Any) -> tuple[tuple[Extract, int], Fields]:
        """Read a pair of a text and its new sentences."""
        pair = plain(text)
        if isinstance(pair, str | Mapping) or not hasattr(pair, "__len__") or len(pair) != 2:
            raise InputError(f"expected a pair of a text and its new sentences, got {describe(text)}")
        own, new_sentences = pair
        old, fields = reader.take(own)
        old = old.as_stated(own) if isinstance(own, Mapping) else old
        new, given_new = reader.take_new(new_sentences)
        given_old = (fields or {}).get("given")
        if any(given is not None and given.items is not None for given in (given_old, given_new)):
            fields = {"given": Given((*_items(old, given_old), *_items(new, given_new)), given_old and given_old.gaps)}
        return self.prepare(_joined(old, new), {"kept": len(old)}), fields

    def prepare(self, extract: Extract, record: Mapping[str, Any]) -> tuple[Extract, int]:
        return self.ensemble.check(extract), record["kept"]

    def result(self, extract: Extract, request: int, output: Placed) -> Insertion:
        order, chances = output[0][: len(extract)], output[1]
        new = range(request, len(extract))
        sentences = [extract.sentences[index] for index in order]
        return Insertion(order, sentences, list(map(order.index, new)), [round(chances[index], 3) for index in new])

    def unread_result(self, reader: TextReader, text: Any, error: str) -> Insertion:
        sentences, given = reader.as_it_came(text[0] if isinstance(text, list | tuple) and text else None)
        return Insertion(list(range(len(sentences))), sentences, [], [], error, given)

    @torch.no_grad()
    def compute(self, batch: Batch, requests: Sequence[int]) -> list[Placed]:
        order = torch.arange(batch.width, device=batch.device).repeat(len(batch), 1)
        chances = torch.ones(order.shape, device=batch.device)
        if batch.width < 2:
            return list(zip(order.tolist(), chances.tolist(), strict=True))
        with self.ensemble.without_dropout():
            outputs = self.ensemble.run_experts(batch)
        binding = self.ensemble.must_precede(batch)
        binding = None if binding is None or not binding.any() else reachable(binding)
        problem = Problem.of(outputs.preferences, batch.lengths, self.ensemble.weights, binding).without_zero_tables()
        unfamiliar = outputs.unfamiliar(batch)
        self._unfamiliar_text.warn_if(unfamiliar.any)
        kept = torch.tensor(requests, device=batch.device)
        new_counts = (batch.lengths - kept).where(~unfamiliar, 0)
        most = int(new_counts.max())
        # Each is first placed while the later ones still wait at the end, so several are placed a second time.
        for turn in [*range(most)] * min(most, 2):
            extracts = (new_counts > turn).nonzero()[:, 0]
            sentence = kept[extracts] + turn
            order[extracts], chances[extracts, sentence] = _placed(problem.select(extracts), order[extracts], sentence)
        if binding is not None and unfamiliar.any():
            at_the_end = ops.greedy(torch.zeros_like(binding, dtype=torch.float32), batch.lengths, must_precede=binding)
            order = at_the_end.where(unfamiliar[:, None], order)
        chances = chances.where(~unfamiliar[:, None], 1 / batch.lengths[:, None])
        return list(zip(order.tolist(), chances.tolist(), strict=True))


def _joined(old: Extract, new: Extract) -> Extract:
    """Join a text and its new sentences, which may have dates, as one extract."""
    if new.before or new.ends != (None, None) or any(new.documents):
        raise InputError("new_sentences: they may have dates, but no documents or constraints")
    origins: tuple[Origin, ...] = ()
    if old.origins or new.origins:
        dates = [Origin(date=each.date) for each in new.origins] or [Origin()] * len(new)
        origins = (*(old.origins or [Origin()] * len(old)), *dates)
    return Extract(
        [*old.sentences, *new.sentences],
        origins=origins,
        documents=old.documents,
        before=_kept_ends(old, len(old) + len(new)),
        similarities=old.similarities and (*old.similarities, *[1.0] * len(new)),
    )


def _items(extract: Extract, given: Given | None) -> tuple[Any, ...]:
    return tuple(extract.sentences) if given is None or given.items is None else given.items


def _kept_ends(text: Extract, count: int) -> tuple[tuple[int, int], ...]:
    """Return the pairs that keep a text's `first` before, and its `last` after, the new sentences up to `count`."""
    first, last = text.ends
    if first not in (None, 0) or last not in (None, len(text) - 1):
        raise InputError("the text keeps its own order, so its first and last must be the sentences at its ends")
    if first is not None and first == last and count > 1:
        raise InputError("the text's one sentence is both its first and its last, which leaves no place for another")
    after_first = [] if first is None else [(first, other) for other in range(1, count)]
    before_last = [] if last is None else [(other, last) for other in range(count) if other != last]
    return (*after_first, *before_last)


def _placed(problem: Problem, order: Tensor, sentence: Tensor) -> tuple[Tensor, Tensor]:
    """Move one sentence, `[B]`, of each completed order to its likeliest place. Also return that place's chance."""
    last = problem.lengths - 1
    order = moved(order, (order == sentence[:, None]).byte().argmax(1), last)
    likelihoods = place_likelihoods(problem, order)
    if problem.must_precede is not None:
        mended = mended_constraints(problem.must_precede, order)[torch.arange(problem.size, device=last.device), last]
        mended = mended.where(live_mask(problem.lengths, problem.width), 0)
        likelihoods = likelihoods.where(mended == mended.amax(1, keepdim=True), -torch.inf)
    chances = likelihoods.softmax(1)
    chance = chances.amax(1, keepdim=True)
    is_best = chances > chance - _TIE
    latest_best = problem.width - 1 - is_best.flip(1).byte().argmax(1)
    return moved(order, last, latest_best), chance[:, 0].float()
