"""What a job does to each record: order it, or score it."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any

from ..batches.batch import Batch
from ..models.decisions import Decision, Decisions
from ..models.ordering import OrderingRun
from ..models.panel import Panel
from ..models.scoring import ScoringRun
from ..records.extract import Extract
from ..records.orders import parse_order


class Task:
    """The steps that differ between jobs. Only `compute` uses the panel's device."""

    panel: Panel
    check: Callable[[Extract], Extract]
    """Refuses an extract that the task cannot take."""
    added: tuple[str, ...]
    """The fields that it adds to a record."""
    reads_words = False
    """Whether it needs words in a batch, even if no expert does."""

    def request(self, fields: Mapping[str, Any], extract: Extract) -> Any:
        """Return what `compute` needs to know of a record, beside its tensors."""
        return None

    def compute(self, batch: Batch, requests: Sequence[Any]) -> Iterable[Any]:
        """Return an outcome for each extract of the batch."""
        raise NotImplementedError

    def columns(self, extracts: Sequence[Extract], outcomes: Sequence[Any]) -> dict[str, Sequence[Any]]:
        """Return the values of each added field."""
        raise NotImplementedError


class Ordering(Task):
    def __init__(self, run: OrderingRun) -> None:
        self.run = run
        self.panel = run.panel
        self.check = run.check
        self.added = ("order", "ordered")
        if run.panel.settings.calibration is not None:
            self.added += ("confidence",)
        if run.explain:
            self.added += ("explanation",)
        if run.boldness is not None:
            self.added += ("moves",)

    def request(self, fields: Mapping[str, Any], extract: Extract) -> Sequence[int]:
        return self.run.request(extract)

    def compute(self, batch: Batch, requests: Sequence[Sequence[int]]) -> Decisions:
        return self.run.decide(batch, requests)

    def columns(self, extracts: Sequence[Extract], outcomes: Sequence[Decision]) -> dict[str, Sequence[Any]]:
        orders, confidences, steps, moves = zip(*outcomes, strict=True) if outcomes else ((), (), (), ())
        ordered = [[each.sentences[at] for at in order] for each, order in zip(extracts, orders, strict=True)]
        return {"order": orders, "ordered": ordered, "confidence": confidences, "explanation": steps, "moves": moves}


class Scoring(Task):
    def __init__(self, run: ScoringRun, each_permutation: bool, prefix: str) -> None:
        self.run = run
        self.panel = run.panel
        self.check = run.panel.check
        self.added = ("score", "scores") if each_permutation else ("score",)
        self.reads_words = run.reads_words
        self.prefix = prefix

    def request(self, fields: Mapping[str, Any], extract: Extract) -> list[Sequence[int]]:
        return [self._stated_order(fields, len(extract)), *(extract.permutations if "scores" in self.added else ())]

    def compute(self, batch: Batch, requests: Sequence[list[Sequence[int]]]) -> list[list[float]]:
        return self.run.scores(batch, requests)

    def columns(self, extracts: Sequence[Extract], outcomes: Sequence[list[float]]) -> dict[str, Sequence[Any]]:
        scores = list(map(self.run.unless_unreadable, extracts, outcomes))
        return {"score": [each[0] for each in scores], "scores": [each[1:] for each in scores]}

    def _stated_order(self, fields: Mapping[str, Any], count: int) -> Sequence[int]:
        """With a prefix, a plain `order` that is not a list is the user's own field."""
        for name in (f"{self.prefix}order", "order"):
            stated = fields.get(name)
            if stated is not None and (name == f"{self.prefix}order" or isinstance(stated, list)):
                return parse_order(name, stated, count)
        return range(count)
