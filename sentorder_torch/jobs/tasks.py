"""What a job does to each record: order it, or score it."""

from collections.abc import Mapping, Sequence
from typing import Any

from ..batches.batch import Batch
from ..models.orderer import Orderer
from ..models.ordering import Decision, Run
from ..models.scoring import ScoreMethod, score_batch
from ..records.extract import Extract
from ..records.parsing import parse_order


class Task:
    """Only `compute` uses the model's device."""

    added: tuple[str, ...]
    """The fields that it adds."""

    def __init__(self, orderer: Orderer, run: Run | None = None, reads_words: bool = False) -> None:
        self.orderer, self.check, self.reads_words = orderer, orderer._checker(run), reads_words

    def request(self, fields: Mapping[str, Any], extract: Extract) -> Any:
        """What `compute` needs to know of a record, beside its tensors."""
        return None

    def compute(self, batch: Batch, requests: Sequence[Any]) -> list[Any]:
        raise NotImplementedError

    def columns(self, extracts: Sequence[Extract], outcomes: Sequence[Any]) -> dict[str, Sequence[Any]]:
        raise NotImplementedError


class Ordering(Task):
    def __init__(self, run: Run) -> None:
        super().__init__(run.orderer, run)
        self.run = run
        is_calibrated = run.orderer.calibration is not None
        self.added = ("order", "ordered", *["confidence"] * is_calibrated, *["explanation"] * run.explain)

    def compute(self, batch: Batch, requests: Sequence[None]) -> list[Decision]:
        return self.run.decide(batch)

    def columns(self, extracts: Sequence[Extract], outcomes: Sequence[Decision]) -> dict[str, Sequence[Any]]:
        orders, confidences, steps = zip(*outcomes, strict=True) if outcomes else ((), (), ())
        ordered = [[each.sentences[at] for at in order] for each, order in zip(extracts, orders, strict=True)]
        return {"order": orders, "ordered": ordered, "confidence": confidences, "explanation": steps}


class Scoring(Task):
    def __init__(self, orderer: Orderer, method: ScoreMethod | None, each_permutation: bool, prefix: str) -> None:
        super().__init__(orderer, reads_words=orderer._scores_words(method))
        self.prefix, self.scoring = prefix, orderer._scoring(method, with_warnings=True)
        self.added = ("score", "scores")[: 1 + each_permutation]

    def request(self, fields: Mapping[str, Any], extract: Extract) -> list[Sequence[int]]:
        return [self._stated_order(fields, len(extract)), *(extract.permutations if "scores" in self.added else ())]

    def compute(self, batch: Batch, requests: Sequence[list[Sequence[int]]]) -> list[list[float]]:
        return score_batch(self.scoring, batch, requests)

    def columns(self, extracts: Sequence[Extract], outcomes: Sequence[list[float]]) -> dict[str, Sequence[Any]]:
        return {"score": [each[0] for each in outcomes], "scores": [each[1:] for each in outcomes]}

    def _stated_order(self, fields: Mapping[str, Any], count: int) -> Sequence[int]:
        """With a prefix, a plain `order` that is not a list is the user's own field."""
        for name in (f"{self.prefix}order", "order"):
            stated = fields.get(name)
            if stated is not None and (name == f"{self.prefix}order" or isinstance(stated, list)):
                return parse_order(name, stated, count)
        return range(count)
