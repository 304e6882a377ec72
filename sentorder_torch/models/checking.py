"""Checking texts for what a reader would stumble on."""

import math
import re
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

import torch

from ..batches.batch import Batch
from ..batches.buckets import in_batches
from ..networks.coherence.doubts import KINDS, doubts_of
from ..ops.padding import live_mask
from ..records.extract import Extract
from ..records.results import Checked, Finding, Move
from ..text.dependence import Dependence
from ..text.languages import is_another_language
from . import cautions
from .ordering import OrderingRun
from .panel import Panel

_WORD = re.compile(r"\w+")
_SHARED_IN_A_REPEAT = 0.6

Request = tuple[Extract, bool]
"""A text, and whether it opens its document."""


class _Raw(NamedTuple):
    order: list[int]
    moves: list[Move]
    alarms: list[list[bool]]
    """By sentence, and then by `KINDS`."""
    joins: list[float]
    coherence: float


class CheckingRun:
    """Checks any number of texts. Each warning comes once."""

    def __init__(self, panel: Panel, boldness: float | None = None) -> None:
        self.panel = panel
        self.judge = panel.judge_for("check")
        self._ordering = OrderingRun(panel, repair=True, boldness=boldness)
        self._unfamiliar_text = cautions.unfamiliar_text("only its numbering and its repeats are checked")

    def results_in_batches(self, requests: Iterable[Request]) -> Iterator[Checked]:
        def work(bucket: list[Request]) -> list[Checked]:
            batch = self.panel.batch([extract for extract, _ in bucket])
            flags = [self._ordering.request(extract) for extract, _ in bucket]
            found = self.panel.on_device(self._examine, batch, flags)
            return [
                _checked(extract.sentences, opens and _first_leans(own), raw)
                for (extract, opens), own, raw in zip(bucket, flags, found, strict=True)
            ]

        return in_batches(work, requests, lambda request: request[0], self.panel.budget())

    @torch.no_grad()
    def _examine(self, batch: Batch, flags: Sequence[Sequence[int]]) -> list[_Raw]:
        if not batch.width:
            return [_Raw([], [], [], [], torch.nan) for _ in range(len(batch))]
        critic = self.judge.critic
        assert critic is not None
        places = torch.arange(batch.width, device=batch.device).where(live_mask(batch.lengths, batch.width), -1)
        with self.panel.without_dropout():
            opinions = self.panel.consult(batch)
            review = self.judge.reviewer(batch)(places, torch.arange(len(batch), device=batch.device))
        self._unfamiliar_text.warn_if(review.unfamiliar.any)
        order, moves = self._ordering.repaired(batch, opinions, flags)
        doubts = doubts_of(review)
        # A join as weak as the alarm gets a half.
        joins = 0.5 ** (doubts[:, 1:, KINDS.index("join")] / critic.alarms[KINDS.index("join")]).square()
        fields = order, doubts > critic.alarms, joins.double().round(decimals=3), critic.coherence(review)
        orders, alarms, strengths, scores = (field.tolist() for field in fields)
        return list(map(_Raw, orders, moves, alarms, strengths, scores))


def _first_leans(flags: Sequence[int]) -> bool:
    return any(first & Dependence.LEANS & ~Dependence.DEMONSTRATIVE for first in flags[:1])


def _checked(sentences: Sequence[str], may_open_badly: bool, raw: _Raw) -> Checked:
    """Name each fault once: a stranger, a repeat or a misplaced sentence also explains the weak joins around it."""
    order = raw.order[: len(sentences)]
    alarmed = {
        kind: [at for at in range(len(sentences)) if raw.alarms[at][column]] for column, kind in enumerate(KINDS)
    }
    found: dict[int, Finding] = {}
    for index in alarmed["repeat"]:
        if (pair := _repeat_of(sentences, index)) is not None:
            found.setdefault(pair[1], Finding("repeat", pair[1], f"it repeats sentence {pair[0] + 1}", pair[0]))
    for index in alarmed["foreign"]:
        found.setdefault(index, Finding("foreign", index, "it seems to belong to another text"))
    for move in raw.moves:
        place = order.index(move.index)
        after = order[place - 1] if place else None
        where = "first" if after is None else f"after sentence {after + 1}"
        found.setdefault(
            move.index, Finding("misplaced", move.index, f"it is out of place, and should go {where}", after)
        )
    explained = {near for index in found for near in (index, index + 1)}
    if may_open_badly and alarmed["opening"] and order[0] == 0:
        found.setdefault(0, Finding("opening", 0, "it opens the text, but leans on something before it"))
    for index in alarmed["join"]:
        if index not in explained and order.index(index) == order.index(index - 1) + 1:
            found[index] = Finding("join", index, "it does not follow from the sentence before", index - 1)
    coherence = math.nan if is_another_language(sentences) else raw.coherence
    findings = [found[index] for index in sorted(found)]
    return Checked(list(sentences), findings, order, raw.joins[: max(0, len(sentences) - 1)], coherence)


def _repeat_of(sentences: Sequence[str], index: int) -> tuple[int, int] | None:
    """Return a sentence's index and that of the one that has most of its words, the earlier first; or None."""
    words = [set(_WORD.findall(sentence.lower())) for sentence in sentences]
    shared = {other: len(words[index] & own) for other, own in enumerate(words) if other != index}
    other = max(shared, key=shared.__getitem__, default=None)
    if other is None or shared[other] < _SHARED_IN_A_REPEAT * len(words[max(index, other)]):
        return None
    return min(index, other), max(index, other)
