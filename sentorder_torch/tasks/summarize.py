"""Summarising: choosing sentences from a cluster of documents, ordering them, and parting them into paragraphs."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from itertools import accumulate, pairwise
from typing import Any, NamedTuple

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor
from torch.nn.functional import avg_pool2d, pad

from .. import ops
from ..data.batch import Batch
from ..data.constraints import without_circles
from ..data.extract import Extract
from ..data.results import Selected, Summary
from ..data.values import describe
from ..encoders import Terms
from ..errors import InputError, WarnOnce, check_count
from ..io.texts import Fields, TextReader
from ..models.ensemble import Ensemble
from ..ops.moves import moved
from ..ops.padding import rearranged, slots_of
from ..runtime.devices import fetched
from ..text.spacing import count_words, run_together
from .base import Task
from .candidates import Budget, Candidate, rank, shortlist
from .order import OrderTask

DEFAULT_WORDS = 200
REDUNDANCY = 0.6
"""A sentence is worth nothing once its squared cosines with those that were picked add up to this."""
REPEAT, REPEATED_LEAD = 0.45, 0.2
"""Or once one cosine is this high, between articles of the same days. Their leads all tell the same news."""

_SAME_NEWS = 2 * 86_400e6  # microseconds between the dates of two articles
_LONGEST_PARAGRAPH = 120  # words
_KEYS_OF_A_RECORD = ("documents", "sentences", "id", "text", "query")


class _Features(NamedTuple):
    """What selection must know of the candidates, beside their words. All are floats, `[n]` or in a batch `[B, n]`."""

    relevance: Any
    cost: Any
    is_lead: Any
    leans: Any
    """On the candidate before it."""
    head: Any
    """The candidate that starts its chain of leaning sentences; itself if it stands alone."""
    waits: Any
    """For a candidate that introduces it."""
    can_open: Any


class SummaryRequest(NamedTuple):
    features: NDArray[np.float32]
    """`[n, F]`: the `_Features`, stacked."""
    introduces: NDArray[np.bool_]
    """`[n, n]`: q introduces the surnames and the subject of u."""


class SummaryOutput(NamedTuple):
    order: list[int]
    """The candidates that were picked, first to last."""
    cohesion: list[float]
    """For each of those: how much the sentences up to it share with those after it."""


class SummarizeTask(Task[SummaryRequest, SummaryOutput, Summary]):
    """Summarises clusters, with the options that `Orderer.summarize` describes. It computes on their shortlists."""

    added = ("summary", "selected")
    reads_words = True

    def __init__(
        self,
        ensemble: Ensemble,
        words: int | None = None,
        sentences: int | None = None,
        query: str | None = None,
        query_field: str = "query",
        resolve_dates: bool = False,
    ) -> None:
        super().__init__(ensemble)
        if words is not None and sentences is not None:
            raise InputError("give the length in words or in sentences, and not in both")
        name, limit = ("sentences", sentences) if sentences is not None else ("words", words)
        limit = DEFAULT_WORDS if limit is None else limit
        check_count(name, limit)
        self.budget = Budget(min(int(limit), 1 << 24), counts_words=name == "words")
        self.query = _checked_query("query", query)
        self.query_field = query_field
        self.resolve_dates = resolve_dates
        self._ordering = OrderTask(ensemble)
        self._terms = Terms()
        self._unmatched = WarnOnce("at least one query has no word of its documents, so their summary is a general one")
        self._empty = WarnOnce(
            f"at least one summary is empty: its documents have no sentence that fits {limit} {name}"
        )

    def read(self, reader: TextReader, text: Any, dates: Any) -> tuple[tuple[Extract, SummaryRequest], Fields]:
        is_record = isinstance(text, Mapping) and not text.keys().isdisjoint(_KEYS_OF_A_RECORD)
        return self.prepare(reader.take_cluster(text, dates, is_record), text if is_record else {}), None

    def prepare(self, extract: Extract, record: Mapping[str, Any]) -> tuple[Extract, SummaryRequest]:
        query = self.query or _checked_query(self.query_field, record.get(self.query_field))
        ranking = rank(extract, query)
        if query is not None and not ranking.answers_query:
            self._unmatched.warn()
        candidates = shortlist(extract, ranking, self.budget, self.resolve_dates)
        listed = Extract(
            [each.text for each in candidates.values()],
            origins=tuple(map(extract.origins.__getitem__, candidates)),
            document_ids=extract.document_ids,
        )
        return self.ensemble.check(listed), _request(list(candidates.values()), ranking.answers_query)

    @torch.no_grad()
    def compute(self, batch: Batch, requests: Sequence[SummaryRequest]) -> list[SummaryOutput]:
        """On a GPU the host waits for the number of steps, for the sizes of the narrowed text, and for the results."""
        if not batch.width:
            return [SummaryOutput([], []) for _ in requests]
        features, introduces = _stacked(requests, batch.width, batch.device)
        alike = self._terms(batch).within
        rules = _rules(features, introduces, _redundancy(batch, alike, features.is_lead > 0))
        picked = ops.select(rules, features.cost.long(), self.budget.limit, batch.lengths)
        if not picked.shape[1]:
            return [SummaryOutput([], []) for _ in requests]
        order = self._ordered(batch, picked, features, introduces)
        leans = features.leans.gather(1, order.clamp(min=0)) > 0
        orders, cohesion = fetched(order, _cohesion(alike, order, leans))
        counts = (orders >= 0).sum(1).tolist()
        rows = zip(orders.astype(np.int64).tolist(), cohesion.tolist(), counts, strict=True)
        return [SummaryOutput(own[:count], gaps[:count]) for own, gaps, count in rows]

    def _ordered(self, batch: Batch, picked: Tensor, features: _Features, introduces: Tensor) -> Tensor:
        """Order `[B, k]` picks. The model places those that stand alone, and each takes along what leans on it."""
        is_real, index = picked >= 0, picked.clamp(min=0)
        head = features.head.long().gather(1, index)
        in_chain = (head[:, None] == picked[:, :, None]) & is_real[:, None]  # [B, head, member], as places in `picked`
        # Of the picks that introduce a sentence, the first goes before it.
        gives = rearranged(introduces, index) & is_real[:, :, None]
        gives = gives & (gives.cumsum(1) == 1)
        before = without_circles(in_chain.float() @ gives.float() @ in_chain.float().mT > 0)

        is_head = (head == picked) & is_real
        slots = slots_of(is_head)
        heads = replace(batch.narrow(picked.where(is_head, -1), check_values=False), before=rearranged(before, slots))
        can_open = features.can_open.gather(1, index).gather(1, slots) > 0
        order = heads.to_slots(self._decoded(heads, can_open))
        place_of_head = (order[:, :, None] == head[:, None]).byte().argmax(1).where(is_real, batch.width)
        return picked.gather(1, (place_of_head * batch.width + index).argsort(1))

    def _decoded(self, batch: Batch, can_open: Tensor) -> Tensor:
        """Return the model's orders, `[B, k]`, with the first sentence that `can_open`, `[B, k]`, at the front."""
        with self.ensemble.without_dropout():
            outputs = self.ensemble.run_experts(batch)
        order, _ = self._ordering.decode(self.ensemble.problem(batch, outputs), check_values=False)
        order = self._ordering.unless_unfamiliar(order, batch, outputs)
        opener = (can_open.gather(1, order.clamp(min=0)) & (order >= 0)).byte().argmax(1)
        return moved(order, opener, torch.zeros_like(opener))

    def result(self, extract: Extract, request: SummaryRequest, output: SummaryOutput) -> Summary:
        return self._summary(extract, output)

    def _summary(self, extract: Extract, output: SummaryOutput) -> Summary:
        selected = [
            Selected(extract.sentences[index], extract.document_ids[origin.document], origin.position)
            for index, origin in zip(output.order, map(extract.origins.__getitem__, output.order), strict=True)
        ]
        if not selected:
            self._empty.warn()
        texts = [each.text for each in selected]
        starts = [0, *accumulate(map(count_words, texts))]
        edges = [0, *_breaks(output.cohesion, starts, 0, len(texts)), len(texts)]
        paragraphs = (texts[begin:end] for begin, end in pairwise(edges) if end)
        return Summary("\n\n".join(map(run_together, paragraphs)), selected)

    def unread_result(self, reader: TextReader, text: Any, error: str) -> Summary:
        return Summary("", [], error)

    def columns(self, extracts: Sequence[Extract], outputs: Sequence[SummaryOutput]) -> dict[str, Sequence[Any]]:
        summaries = list(map(self._summary, extracts, outputs))
        return {"summary": [each.text for each in summaries], "selected": [each.selected for each in summaries]}


def _checked_query(name: str, query: object) -> str | None:
    if query is not None and not isinstance(query, str):
        raise InputError(f"{name} must be a string, got {describe(query)}")
    return query if query and query.strip() else None


def _request(candidates: Sequence[Candidate], has_query: bool) -> SummaryRequest:
    """An answer to a query is wanted even if nothing introduces it, and it need not open with an article's lead."""
    texts = [each.text for each in candidates]
    introduces = np.zeros((len(texts), len(texts)), bool)
    features = np.zeros((len(texts), len(_Features._fields)), np.float32)
    if not candidates:
        return SummaryRequest(features, introduces)
    for index, candidate in enumerate(candidates):
        if candidate.needs_introducing:
            introduces[[at for at in candidate.introducers(texts) if at != index], index] = True
    relevance, cost, leans, is_lead, waits = np.array(
        [(each.relevance, each.cost, each.leans, each.is_lead, each.needs_introducing) for each in candidates]
    ).T
    stands_alone = 1 - leans
    waits *= not has_query and (stands_alone > waits).any()
    can_open = stands_alone > waits
    if not has_query and (can_open * is_lead).any():
        can_open = can_open * is_lead
    head = np.maximum.accumulate(stands_alone * np.arange(len(texts)))
    features.T[:] = _Features(relevance, cost, is_lead, leans, head, waits, can_open)
    return SummaryRequest(features, introduces)


def _stacked(requests: Sequence[SummaryRequest], width: int, device: torch.device) -> tuple[_Features, Tensor]:
    """Pad the requests to one width, and send them to the device."""
    is_real = np.arange(width) < np.array([len(each.features) for each in requests])[:, None]
    features = np.zeros((*is_real.shape, len(_Features._fields)), np.float32)
    features[is_real] = np.concatenate([each.features for each in requests])
    introduces = np.zeros((*is_real.shape, width), bool)
    introduces[is_real[:, :, None] & is_real[:, None]] = np.concatenate([each.introduces.ravel() for each in requests])
    return _Features(*torch.from_numpy(features).to(device).unbind(2)), torch.from_numpy(introduces).to(device)


def _redundancy(batch: Batch, alike: Tensor, is_lead: Tensor) -> Tensor:
    """Return `[B, n, n]`: the share of its worth that u loses once q is picked, from cosines and `[B, n]` flags."""
    dates = batch.earliest.double()  # the undated are all of one day
    is_same_news = (dates[:, :, None] - dates[:, None]).abs() < _SAME_NEWS
    repeats = is_same_news & (alike >= torch.where(is_lead[:, :, None] & is_lead[:, None], REPEATED_LEAD, REPEAT))
    return (alike.square() / REDUNDANCY).masked_fill(repeats, 2)


def _rules(features: _Features, introduces: Tensor, redundancy: Tensor) -> list[ops.Contextual]:
    """Return what a sentence is worth, which is at most 1; and three needs, each of which costs 1 until it is met."""
    relevance = features.relevance
    is_just_before = redundancy.new_ones(redundancy.shape[1] - 1).diag(1).expand_as(redundancy)

    def need(has_it: Tensor, is_met_by: Tensor) -> ops.Contextual:
        return ops.Contextual(is_met_by.float().sub(1) * has_it[:, None], "max", start=-has_it)

    return [
        ops.Contextual(-relevance[:, None] * redundancy, "sum", start=relevance),
        need(features.leans, is_just_before),
        need(features.waits, introduces),
        need(1 - features.can_open, torch.ones_like(introduces)),
    ]


def _cohesion(alike: Tensor, order: Tensor, leans: Tensor) -> Tensor:
    """Return `[B, k]`: the mean cosine between the two sentences that end at each place and the next two.

    It is infinite before a sentence that `leans`, `[B, k]`, which no paragraph may start with.
    """
    blocks = avg_pool2d(pad(rearranged(alike, order.clamp(min=0)), (0, 2, 1, 0)), 2, stride=1)
    return blocks.diagonal(1, 1, 2).masked_fill(pad(leans[:, 1:], (0, 1)), torch.inf)


def _breaks(cohesion: Sequence[float], starts: Sequence[int], begin: int, end: int) -> list[int]:
    """Part the sentences from `begin` to `end` where they share least, until no paragraph is long. Each keeps two.

    `starts` counts the words before each sentence. Of equal places, the one nearest the middle is taken.
    """
    places = [at for at in range(begin + 2, end - 1) if cohesion[at - 1] < np.inf]
    if starts[end] - starts[begin] <= _LONGEST_PARAGRAPH or not places:
        return []
    at = min(places, key=lambda at: (round(cohesion[at - 1], 4), abs(2 * at - begin - end)))
    return [*_breaks(cohesion, starts, begin, at), at, *_breaks(cohesion, starts, at, end)]
