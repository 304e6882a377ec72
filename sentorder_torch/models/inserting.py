"""Placing new sentences in a text whose own order stays as it is."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace

import torch
from torch import Tensor

from .. import ops
from ..batches.batch import Batch
from ..batches.buckets import in_batches
from ..batches.constraints import reachable
from ..errors import InputError, located
from ..ops.moves import mended_constraints, moved, place_likelihoods
from ..ops.padding import live_mask
from ..ops.problem import Problem
from ..records.extract import Extract, ExtractLike, as_extract
from ..records.origin import Origin
from ..records.results import Insertion
from . import cautions
from .panel import Panel

_TIE = 1e-6

Request = tuple[Extract, int]
"""A text with the new sentences after its own, and how many its own are."""
Placed = tuple[list[int], list[float]]


class InsertingRun:
    """Places sentences in any number of texts. Each warning comes once."""

    def __init__(self, panel: Panel) -> None:
        self.panel = panel
        self._unfamiliar_text = cautions.unfamiliar_text("the new sentences go at its end")

    def check(self, text: ExtractLike, new_sentences: ExtractLike) -> Request:
        """Join a text and its new sentences, which may have dates, as one checked extract."""
        old = as_extract(text)
        with located("new_sentences"):
            new = as_extract(new_sentences)
            if new.before or new.ends != (None, None) or any(new.documents):
                raise InputError("they may have dates, but no documents or constraints")
        origins: tuple[Origin, ...] = ()
        if old.origins or new.origins:
            dates = [Origin(date=each.date) for each in new.origins] or [Origin()] * len(new)
            origins = (*(old.origins or [Origin()] * len(old)), *dates)
        similarities = old.similarities and (*old.similarities, *[1.0] * len(new))
        whole = Extract([*old.sentences, *new.sentences], origins=origins, similarities=similarities)
        whole = replace(whole, documents=old.documents, before=_kept_ends(old, len(whole)))
        return self.panel.check(whole), len(old)

    def results_in_batches(self, requests: Iterable[Request]) -> Iterator[Insertion]:
        def work(bucket: list[Request]) -> list[Insertion]:
            batch = self.panel.batch([extract for extract, _ in bucket])
            placed = self.panel.on_device(self._place, batch, [kept for _, kept in bucket])
            return [_result(*request, *each) for request, each in zip(bucket, placed, strict=True)]

        return in_batches(work, requests, lambda request: request[0], self.panel.budget())

    @torch.no_grad()
    def _place(self, batch: Batch, kept_counts: Sequence[int]) -> list[Placed]:
        """Return each extract's order, and by input index the chance that each sentence's place is right."""
        order = torch.arange(batch.width, device=batch.device).repeat(len(batch), 1)
        chances = torch.ones(order.shape, device=batch.device)
        if batch.width < 2:
            return list(zip(order.tolist(), chances.tolist(), strict=True))
        with self.panel.without_dropout():
            opinions = self.panel.consult(batch)
        binding = self.panel.must_precede(batch)
        binding = None if binding is None or not binding.any() else reachable(binding)
        problem = Problem.of(opinions.preferences, batch.lengths, self.panel.weights, binding).without_zero_tables()
        unfamiliar = opinions.unfamiliar(batch)
        self._unfamiliar_text.warn_if(unfamiliar.any)
        kept = torch.tensor(kept_counts, device=batch.device)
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


def _result(extract: Extract, kept: int, order: list[int], chances: list[float]) -> Insertion:
    order = order[: len(extract)]
    new = range(kept, len(extract))
    sentences = [extract.sentences[index] for index in order]
    return Insertion(order, sentences, list(map(order.index, new)), [round(chances[index], 3) for index in new])
