"""What a model holds beside its experts and their weights."""

from dataclasses import dataclass, fields
from typing import Any, Literal, TypedDict

from ..text.japanese import Analyser
from .confidence import Calibration

Decoder = Literal["greedy", "beam", "exact", "consensus"]
ScoreMethod = Literal["agreement", "likelihood", "1A", "1B", "coherence"]


class MoveEvidence(TypedDict):
    """How repair weighs a move: the fitted weight of each feature, by name, and the boldness to use by default."""

    weights: dict[str, float]
    boldness: float


@dataclass(frozen=True)
class Settings:
    """The keyword arguments of `Orderer`, which describes them. Their names are keys of a saved model."""

    decoder: Decoder
    keep_source_order: bool
    keep_date_order: bool
    score_method: ScoreMethod
    analyser: Analyser | None
    calibration: Calibration | None
    move_evidence: MoveEvidence | None
    languages: dict[str, float] | None
    notes: dict[str, Any]

    def knows(self, language: str) -> bool:
        """Has the model learned coherence in this language? Gibberish counts as English."""
        return language in (["en"] if self.languages is None else self.languages)

    def as_dict(self) -> dict[str, Any]:
        return {field.name: getattr(self, field.name) for field in fields(self)}
