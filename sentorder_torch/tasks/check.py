"""Checking texts for what a reader would stumble on."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any, NamedTuple

import torch
from torch import Tensor
from torch.nn.functional import max_pool1d

from ..data.batch import Batch
from ..data.extract import Extract
from ..data.results import Checked, Finding, Move
from ..io.texts import TextReader
from ..models.ensemble import Ensemble
from ..networks.coherence_head import FAULT_KINDS
from ..text.dependence import Dependence
from ..text.languages import language_of
from ..text.tokeniser import split_words
from .base import Task, another_language_warning, unfamiliar_text_warning
from .repair import RepairTask, is_in_unknown_language
from .score import in_language, mean_of_windows
from .source_findings import source_findings
from .windows import LONGEST_WHOLE, as_continuation, checked_in_windows, each_window

_SHARED_IN_A_REPEAT = 0.6
_OPENING = FAULT_KINDS.index("opening")
_WITH_A_PRONOUN = 0.5
"""Of the threshold for an opening. Sound texts often open with "it" or "then", but seldom with a nameless "he"."""
_OF_THE_WHOLE_TEXT = Dependence.IN_ANOTHER_LANGUAGE | Dependence.IN_UNKNOWN_LANGUAGE | Dependence.COUNTS_DOWN


class CheckRequest(NamedTuple):
    flags: list[int]
    """The `dependences` of the text's sentences."""
    opens: bool
    """The text opens its document, so its first sentence must stand alone."""
    language: str


class CheckOutput(NamedTuple):
    order: list[int]
    moves: list[Move]
    alarms: list[list[bool]]
    """By sentence, and then by `FAULT_KINDS`."""
    most_alike: list[int]
    """By sentence: the earlier one that it is likeliest to repeat."""
    joins: list[float]
    coherence: float


class CheckTask(Task[CheckRequest, CheckOutput, Checked]):
    """Checks texts, with the options that `Orderer.check` describes."""

    reads_generations = True

    def __init__(self, ensemble: Ensemble, boldness: float | None = None, opens: bool = True) -> None:
        super().__init__(ensemble)
        self.network = ensemble.require_coherence_network("check")
        self.opens = opens
        self._repair = RepairTask(ensemble, boldness)
        self._unfamiliar_text = unfamiliar_text_warning("only its numbering and its repeats are checked")
        self._another_language = another_language_warning("only its numbering and its repeats are checked")

    def prepare(self, extract: Extract, record: Mapping[str, Any]) -> tuple[Extract, CheckRequest]:
        extract = checked_in_windows(self.ensemble, extract.as_stated(record))
        language, opens = language_of(extract.sentences), self.opens and record.get("opens") is not False
        return extract, CheckRequest(self._repair.flags(extract.sentences, language), opens, language)

    @torch.no_grad()
    def compute(self, batch: Batch, requests: Sequence[CheckRequest]) -> list[CheckOutput]:
        if not batch.width:
            return [CheckOutput([], [], [], [], [], math.nan) for _ in requests]
        if batch.width <= LONGEST_WHOLE:
            return self._outputs(batch, [request.flags for request in requests], opens=True)
        parts: list[list[tuple[range, CheckOutput]]] = [[] for _ in requests]
        for number, (window, places) in enumerate(each_window(batch, [range(len(each.flags)) for each in requests])):
            flags = [_flags_of_window(request.flags, own) for request, own in zip(requests, places, strict=True)]
            for found, own, output in zip(parts, places, self._outputs(window, flags, not number), strict=True):
                found += [(own, output)] if own else []
        return list(map(_joined, parts))

    def _outputs(self, batch: Batch, flags: Sequence[Sequence[int]], opens: bool) -> list[CheckOutput]:
        head = self.network.coherence_head
        assert head is not None
        batch = replace(batch, is_draft=True)
        places = torch.arange(batch.width, device=batch.device).where(batch.mask, -1)
        with self.ensemble.without_dropout():
            outputs = self.ensemble.run_experts(batch)
            features_of = self.network.coherence_features(batch, outputs.shared.get(self.network))
            features = features_of(places, torch.arange(len(batch), device=batch.device))
        is_unknown = list(map(is_in_unknown_language, flags))  # `result` warns of those
        self._unfamiliar_text.warn_if(lambda: (features.unfamiliar.cpu() & ~torch.tensor(is_unknown)).any())
        features = features if opens else as_continuation(features)
        order, moves = self._repair.repaired(batch, outputs, self.ensemble.problem(batch, outputs), flags)
        faults = head.fault_scores(features)
        alarms = faults > head.thresholds
        has_pronoun = torch.tensor([any(first & Dependence.PRONOUN for first in own[:1]) for own in flags])
        is_doubtful = faults[:, 0, _OPENING] > _WITH_A_PRONOUN * head.thresholds[_OPENING]
        alarms[:, 0, _OPENING] |= is_doubtful & has_pronoun.to(batch.device, non_blocking=True)
        # A stranger or a change of subject raises the scores around it too, so only the highest counts.
        relative = dict(zip(FAULT_KINDS, (faults / head.thresholds).unbind(2), strict=True))
        is_stranger = alarms[:, :, FAULT_KINDS.index("foreign")]
        is_stranger &= relative["foreign"] >= _highest_within(1, relative["foreign"].maximum(relative["join"]))
        alarms[:, :, FAULT_KINDS.index("join")] &= relative["join"] >= _highest_within(2, relative["join"])
        # A join whose fault score is just at the threshold gets a half, and one beside a stranger less.
        beside = relative["foreign"] * is_stranger
        joins = 0.5 ** relative["join"][:, 1:].maximum(beside[:, 1:].maximum(beside[:, :-1])).square()
        fields = (
            alarms,
            features.most_alike,
            joins.double().round(decimals=3),
            head.coherence(features),
        )
        return list(map(CheckOutput, order.tolist(), moves, *(field.tolist() for field in fields)))

    def result(self, extract: Extract, request: CheckRequest, output: CheckOutput) -> Checked:
        language = request.language
        if not self.ensemble.settings.knows(language):
            self._another_language.warn()
            only_repeats = [[False] * (len(each) - 1) + each[-1:] for each in output.alarms]
            output = output._replace(alarms=only_repeats, joins=[1.0] * len(output.joins))
        output = output._replace(coherence=in_language(self.ensemble.settings, language, output.coherence))
        first_leans = any(first & Dependence.NEEDS_A_SENTENCE for first in request.flags[:1])
        checked = _checked(extract.sentences, request.opens and first_leans, output)
        return _with_findings(checked, source_findings(extract, language, request.opens))

    def unread_result(self, reader: TextReader, text: Any, error: str) -> Checked:
        sentences, _ = reader.as_it_came(text)
        return Checked(sentences, [], list(range(len(sentences))), [], math.nan, error)


def _highest_within(reach: int, scores: Tensor) -> Tensor:
    """Return the highest of the `[B, n]` scores that are at most this many places from each."""
    return max_pool1d(scores[:, None], 2 * reach + 1, 1, reach)[:, 0]


def _flags_of_window(flags: Sequence[int], places: range) -> list[int]:
    """The sentences that two windows share must not move."""
    own = list(flags[places.start : places.stop])
    if places.start:
        own[0] |= Dependence.STAYS_FIRST | flags[0] & _OF_THE_WHOLE_TEXT
    if own and places.stop < len(flags):
        own[-1] |= Dependence.STAYS_LAST
    return own


def _joined(windows: Sequence[tuple[range, CheckOutput]]) -> CheckOutput:
    """Put the outputs for a text's windows together, given the places that each holds."""
    whole = CheckOutput([], [], [], [], [], mean_of_windows([output.coherence for _, output in windows]))
    for places, output in windows:
        begin, new = places.start, slice(bool(places.start), len(places))
        ends = [0] * bool(begin) + [len(places) - 1] * (places != windows[-1][0])
        if any(output.order[end] != end for end in ends):  # a constraint moved a sentence that two windows share
            output = output._replace(order=list(range(len(places))), moves=[])
        whole.order.extend(begin + index for index in output.order[new])
        whole.moves.extend(move.shifted(begin) for move in output.moves)
        whole.alarms.extend(output.alarms[new])
        whole.most_alike.extend(begin + index for index in output.most_alike[new])
        whole.joins.extend(output.joins[: len(places) - 1])
    return whole


def _checked(sentences: Sequence[str], may_open_badly: bool, output: CheckOutput) -> Checked:
    """Name each fault once: a stranger, a repeat or a misplaced sentence also explains the weak joins around it."""
    order = output.order[: len(sentences)]
    alarmed = {
        kind: [at for at in range(len(sentences)) if output.alarms[at][column]]
        for column, kind in enumerate(FAULT_KINDS)
    }
    found: dict[int, Finding] = {}
    for index in alarmed["repeat"]:
        if (pair := _repeat_of(sentences, index)) is not None:
            found.setdefault(pair[1], Finding("repeat", pair[1], f"it repeats sentence {pair[0] + 1}", pair[0]))
    for index in alarmed["paraphrase"]:
        other = output.most_alike[index]
        found.setdefault(index, Finding("repeat", index, f"it says again what sentence {other + 1} says", other))
    near_a_move = {move.index + step for move in output.moves for step in (-1, 0, 1)}
    for index in set(alarmed["foreign"]) - near_a_move:
        found.setdefault(index, Finding("foreign", index, "it seems to belong to another text"))
    for move in output.moves:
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
    findings = [found[index] for index in sorted(found)]
    return Checked(list(sentences), findings, order, output.joins[: max(0, len(sentences) - 1)], output.coherence)


def _with_findings(checked: Checked, of_sources: Sequence[Finding]) -> Checked:
    """Add the findings that come of the documents. A parted sentence also explains its weak join or opening."""
    if not of_sources:
        return checked
    parted = {each.index for each in of_sources if each.kind == "parted"}
    own = [each for each in checked.findings if each.index not in parted or each.kind not in ("join", "opening")]
    return replace(checked, findings=sorted([*own, *of_sources], key=lambda each: each.index))


def _repeat_of(sentences: Sequence[str], index: int) -> tuple[int, int] | None:
    """Return a sentence's index and that of the one that has most of its words, the earlier first; or None."""
    words = list(map(set, split_words(sentences)))
    shared = {other: len(words[index] & own) for other, own in enumerate(words) if other != index}
    other = max(shared, key=shared.__getitem__, default=None)
    if other is None or shared[other] < _SHARED_IN_A_REPEAT * len(words[max(index, other)]):
        return None
    return min(index, other), max(index, other)
