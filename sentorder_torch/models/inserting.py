"""Placing new sentences in a text whose own order stays as it is."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace

import torch
from torch import Tensor

from ..batches.batch import Batch
from ..batches.buckets import in_batches
from ..batches.constraints import reachable
from ..errors import InputError, located
from ..ops.moves import likelihoods, mended_constraints, moved, rough_gains
from ..ops.padding import live_mask
from ..ops.problem import Problem
from ..records.extract import Extract, ExtractLike, as_extract
from ..records.origin import Origin
from ..records.results import Insertion
from . import cautions
from .panel import Panel

_PLACES_WEIGHED = 24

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
            if new.before or any(new.documents):
                raise InputError("they may have dates, but no documents or constraints")
        origins: tuple[Origin, ...] = ()
        if old.origins or new.origins:
            dates = [Origin(date=each.date) for each in new.origins] or [Origin()] * len(new)
            origins = (*(old.origins or [Origin()] * len(old)), *dates)
        similarities = old.similarities and (*old.similarities, *[1.0] * len(new))
        whole = Extract([*old.sentences, *new.sentences], origins=origins, similarities=similarities)
        return self.panel.check(replace(whole, documents=old.documents)), len(old)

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
        problem = Problem.of(opinions.preferences, batch.lengths, self.panel.weights, self.panel.must_precede(batch))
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
        chances = chances.where(~unfamiliar[:, None], 1 / batch.lengths[:, None])
        return list(zip(order.tolist(), chances.tolist(), strict=True))


def _placed(problem: Problem, order: Tensor, sentence: Tensor) -> tuple[Tensor, Tensor]:
    """Move one sentence, `[B]`, of each completed order to its likeliest place. Also return that place's chance."""
    last = problem.lengths - 1
    order = moved(order, (order == sentence[:, None]).byte().argmax(1), last)
    extracts = torch.arange(problem.size, device=problem.device)
    is_allowed = live_mask(problem.lengths, problem.width)
    if problem.must_precede is not None:
        mended = mended_constraints(reachable(problem.must_precede), order)[extracts, last].where(is_allowed, 0)
        is_allowed = is_allowed & (mended == mended.amax(1, keepdim=True))
    rough = rough_gains(problem, order)[extracts, last].scatter(1, last[:, None], 0).where(is_allowed, -torch.inf)
    # From the end, so that the later place wins a tie.
    targets = problem.width - 1 - rough.flip(1).argsort(dim=1, descending=True, stable=True)[:, :_PLACES_WEIGHED]
    candidates = moved(order[:, None].expand(-1, targets.shape[1], -1), last[:, None].expand_as(targets), targets)
    chance, best = likelihoods(problem, candidates).where(is_allowed.gather(1, targets), -torch.inf).softmax(1).max(1)
    return candidates[extracts, best], chance.float()


def _result(extract: Extract, kept: int, order: list[int], chances: list[float]) -> Insertion:
    order = order[: len(extract)]
    new = range(kept, len(extract))
    sentences = [extract.sentences[index] for index in order]
    return Insertion(order, sentences, list(map(order.index, new)), [round(chances[index], 3) for index in new])
