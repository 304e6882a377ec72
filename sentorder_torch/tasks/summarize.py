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
from ..data.dates import UNDATED
from ..data.extract import Extract
from ..data.results import Selected, Summary
from ..data.values import describe
from ..encoders import Terms
from ..errors import InputError, WarnOnce, check_count
from ..io.texts import Fields, TextReader
from ..models.ensemble import Ensemble
from ..networks import PairReader
from ..ops.moves import moved
from ..ops.padding import rearranged, slots_of
from ..runtime.devices import fetched
from ..text.spacing import count_words, run_together
from .base import Task
from .candidates import Budget, Candidate, rank, shortlist
from .order import OrderTask

DEFAULT_WORDS = 200
REDUNDANCY = 0.8
"""A sentence is worth nothing once its squared cosines with those that were picked add up to this."""
REPEAT, REPEATED_LEAD = 0.45, 0.2
"""Or once one cosine is this high, between articles of the same days. Their leads all tell the same news."""
STRANDED = 0.2
"""What a later sentence of an article loses of its worth, until the one before it is picked; half, after an earlier."""

_LONGEST_STEP = 2  # places in an article, between two picks that are kept together
_LEAD_BONUS, _CLEAR_OPENER, _NEVER_OPENS = 1.5, 1.0, -1e4  # logits
_DATED_LEAD = 2.0  # added to its logit: a dated document is seldom a passage, and the first report should open
_LEAST_FOR_A_LEAD = 0.4  # relevance; an article may be off the topic, or start with a notice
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
    waits: Any
    """For a candidate that introduces it."""
    opening: Any
    """Only those that have the highest can open the summary."""
    is_general: Any
    """Its summary answers no query."""
    is_foreign: Any
    """It is in a language that the model knows, but the lists of words that lean do not."""


class SummaryRequest(NamedTuple):
    features: NDArray[np.float32]
    """`[n, F]`: the `_Features`, stacked."""
    introduces: NDArray[np.bool_]
    """`[n, n]`: q introduces the surnames and the subject of u."""
    is_foreign: bool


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
        # Reports of different days contradict each other in any other order: "is missing" cannot follow "was found".
        settings = replace(ensemble.settings, keep_source_order=True, keep_date_order=True)
        self._ordering = OrderTask(replace(ensemble, settings=settings))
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
        is_foreign = ranking.language != "en" and self.ensemble.settings.knows(ranking.language)
        return self.ensemble.check(listed), _request(list(candidates.values()), ranking.answers_query, is_foreign)

    @torch.no_grad()
    def compute(self, batch: Batch, requests: Sequence[SummaryRequest]) -> list[SummaryOutput]:
        """On a GPU the host waits for the number of steps, for the sizes of the narrowed text, and for the results."""
        if not batch.width:
            return [SummaryOutput([], []) for _ in requests]
        features, introduces = _stacked(requests, batch.width, batch.device)
        alike = self._terms(batch).within
        is_any_foreign = any(each.is_foreign for each in requests)
        opening = self._learned_opening(batch, features) if is_any_foreign else features.opening
        # The best answer to a query is picked however it opens, but another pick may then go before it.
        can_open = _is_highest(opening.where(features.is_general > 0, features.opening), batch.mask)
        rules = _rules(batch, features, can_open, introduces, _redundancy(batch, alike, features.is_lead > 0))
        picked = ops.select(rules, features.cost.long(), self.budget.limit, batch.lengths)
        if not picked.shape[1]:
            return [SummaryOutput([], []) for _ in requests]
        order = self._ordered(batch, picked, opening, features.leans > 0, introduces)
        orders, cohesion = fetched(order, _cohesion(alike, order.clamp(min=0), batch.document, features.leans > 0))
        counts = (orders >= 0).sum(1).tolist()
        rows = zip(orders.astype(np.int64).tolist(), cohesion.tolist(), counts, strict=True)
        return [SummaryOutput(own[:count], gaps[:count]) for own, gaps, count in rows]

    def _learned_opening(self, batch: Batch, features: _Features) -> Tensor:
        """Return `opening`, `[B, n]`, with the foreign sentences judged by the logit that they were written to open.

        Its level differs between languages, so it is measured from the mean of the articles' later sentences.
        """
        network = self.ensemble.coherence_network
        network = network.lexical if isinstance(network, PairReader) else network  # its encoder reads only English
        opening: Tensor = features.opening
        with self.ensemble.without_dropout():
            logits = None if network is None else network(batch).coherence_logits
        if logits is None:
            return opening
        own = logits.stands_alone.where(batch.mask, 0)
        weights = batch.mask * (1.001 - features.is_lead)  # the leads count only where there is nothing else
        margin = own - (own * weights).sum(1, keepdim=True) / weights.sum(1, keepdim=True)
        margin = margin + _DATED_LEAD * features.is_lead * (batch.latest != UNDATED.latest)
        return torch.where(features.is_foreign > 0, opening + (margin - _CLEAR_OPENER).clamp(max=0), opening)

    def _ordered(self, batch: Batch, picked: Tensor, opening: Tensor, leans: Tensor, introduces: Tensor) -> Tensor:
        """Order `[B, k]` picks. Those that were near in an article make a chain, which the model places by its head."""
        picked = picked.where(picked >= 0, batch.width).sort(1).values
        is_real = picked < batch.width
        picked, index = picked.where(is_real, -1), picked.where(is_real, 0)
        can_open = _is_highest(opening.gather(1, index), is_real)
        document, position = batch.document.gather(1, index), batch.position.gather(1, index)
        # Of the picks that introduce a sentence, the first goes before it, unless its own article has done so.
        gives = rearranged(introduces, index) & is_real[:, :, None]
        is_introduced = (gives & (document[:, :, None] == document[:, None])).triu().any(1, keepdim=True)
        gives = gives & (gives.cumsum(1) == 1) & ~is_introduced

        is_near = pad((document.diff() == 0) & (position.diff() <= _LONGEST_STEP), (1, 0))
        goes_on = leans.gather(1, index) | (is_near & ~can_open & ~gives.any(1))
        head = index.masked_fill(goes_on, 0).cummax(1).values
        in_chain = (head[:, None] == picked[:, :, None]) & is_real[:, None]  # [B, head, member], as places in `picked`
        before = without_circles(in_chain.float() @ gives.float() @ in_chain.float().mT > 0)

        is_head = (head == picked) & is_real
        slots = slots_of(is_head)
        heads = replace(batch.narrow(picked.where(is_head, -1), check_values=False), before=rearranged(before, slots))
        order = heads.to_slots(self._decoded(heads, can_open.gather(1, slots)))
        place_of_head = (order[:, :, None] == head[:, None]).byte().argmax(1).where(is_real, batch.width)
        return picked.gather(1, (place_of_head * batch.width + index).argsort(1))

    def _decoded(self, batch: Batch, can_open: Tensor) -> Tensor:
        """Return the model's orders, `[B, k]`, with the first sentence that `can_open`, `[B, k]`, at the front."""
        with self.ensemble.without_dropout():
            outputs = self.ensemble.run_experts(batch)
        order, _ = self._ordering.decode(self._ordering.ensemble.problem(batch, outputs), check_values=False)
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


def _request(candidates: Sequence[Candidate], has_query: bool, is_foreign: bool) -> SummaryRequest:
    """An answer to a query is wanted even if nothing introduces it, and it need not open with an article's lead."""
    texts = [each.text for each in candidates]
    introduces = np.zeros((len(texts), len(texts)), bool)
    can_wait = not has_query and not all(each.leans or each.needs_introducing for each in candidates)
    features: list[float] = []
    introducers: dict[object, list[int]] = {}  # many sentences have the same name
    for index, each in enumerate(candidates):
        if needs_introducing := each.needs_introducing:
            if (need := (each.surnames, each.subject)) not in introducers:
                introducers[need] = each.introducers(texts)
            for at in introducers[need]:
                introduces[at, index] = at != index
        waits = can_wait and needs_introducing
        is_a_good_lead = each.is_lead and each.relevance >= _LEAST_FOR_A_LEAD and not has_query
        opening = _NEVER_OPENS if each.leans or waits else _LEAD_BONUS * is_a_good_lead
        features += (each.relevance, each.cost, each.is_lead, each.leans, waits, opening, not has_query, is_foreign)
    return SummaryRequest(np.array(features, np.float32).reshape(-1, len(_Features._fields)), introduces, is_foreign)


def _stacked(requests: Sequence[SummaryRequest], width: int, device: torch.device) -> tuple[_Features, Tensor]:
    """Pad the requests to one width, and send them to the device."""
    is_real = np.arange(width) < np.array([len(each.features) for each in requests])[:, None]
    features = np.zeros((*is_real.shape, len(_Features._fields)), np.float32)
    features[is_real] = np.concatenate([each.features for each in requests])
    introduces = np.zeros((*is_real.shape, width), bool)
    introduces[is_real[:, :, None] & is_real[:, None]] = np.concatenate([each.introduces.ravel() for each in requests])
    sent = [torch.from_numpy(each).to(device, non_blocking=True) for each in (features, introduces)]
    return _Features(*sent[0].unbind(2)), sent[1]


def _redundancy(batch: Batch, alike: Tensor, is_lead: Tensor) -> Tensor:
    """Return `[B, n, n]`: the share of its worth that u loses once q is picked, from cosines and `[B, n]` flags."""
    dates = batch.earliest.double()  # the undated are all of one day
    is_same_news = (dates[:, :, None] - dates[:, None]).abs() < _SAME_NEWS
    repeats = is_same_news & (alike >= torch.where(is_lead[:, :, None] & is_lead[:, None], REPEATED_LEAD, REPEAT))
    return (alike.square() / REDUNDANCY).masked_fill(repeats, 2)


def _is_highest(values: Tensor, is_real: Tensor) -> Tensor:
    """Mark the highest of each row's real values. All are `[B, n]`."""
    return values == values.where(is_real, -torch.inf).amax(1, keepdim=True)


def _rules(
    batch: Batch, features: _Features, can_open: Tensor, introduces: Tensor, redundancy: Tensor
) -> list[ops.Contextual]:
    """Return what a sentence is worth, which is at most 1; and what it costs without its context, or an introduction.

    A cost of 1 forbids it. So the first pick is one that `can_open`, `[B, n]`.
    """
    relevance = features.relevance
    is_earlier = batch.source_order()
    is_just_before = is_earlier & (batch.position[:, :, None] + 1 == batch.position[:, None])
    stranded = STRANDED * relevance * (1 - features.is_lead) * features.is_general
    context = features.leans + stranded
    lacking = (is_earlier * stranded[:, None] / 2 - context[:, None]).masked_fill(is_just_before, 0)
    return [
        ops.Contextual(-relevance[:, None] * redundancy, "sum", start=relevance),
        ops.Contextual(lacking, "max", start=-context.masked_fill(~can_open, 1)),
        ops.Contextual((introduces.float() - 1) * features.waits[:, None], "max", start=-features.waits),
    ]


def _cohesion(alike: Tensor, order: Tensor, document: Tensor, leans: Tensor) -> Tensor:
    """Return `[B, k]`: the mean cosine between the two sentences that end at each place and the next two.

    It is 1 more within a `document`, and infinite before a sentence that `leans`. Those are `[B, n]`.
    """
    blocks = avg_pool2d(pad(rearranged(alike, order), (0, 2, 1, 0)), 2, stride=1)
    following = order.roll(-1, 1)
    is_within = document.gather(1, order) == document.gather(1, following)
    return (blocks.diagonal(1, 1, 2) + is_within).masked_fill(leans.gather(1, following), torch.inf)


def _breaks(cohesion: Sequence[float], starts: Sequence[int], begin: int, end: int) -> list[int]:
    """Part the sentences from `begin` to `end` where they share least, until no paragraph is long. Each keeps two.

    `starts` counts the words before each sentence. Of equal places, the one nearest the middle is taken.
    """
    places = [at for at in range(begin + 2, end - 1) if cohesion[at - 1] < np.inf]
    if starts[end] - starts[begin] <= _LONGEST_PARAGRAPH or not places:
        return []
    at = min(places, key=lambda at: (round(cohesion[at - 1], 4), abs(2 * at - begin - end)))
    return [*_breaks(cohesion, starts, begin, at), at, *_breaks(cohesion, starts, at, end)]
