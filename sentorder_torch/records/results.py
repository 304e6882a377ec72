"""What ordering gives back."""

from dataclasses import dataclass
from typing import Literal

Reason = Literal["experts", "tie", "lookahead", "constraint", "last", "unsure"]


@dataclass(frozen=True, slots=True)
class Step:
    """Why one sentence was placed. Sentences are named by their input index.

    Attributes:
        reason: the `"experts"` preferred it to the runner-up; it was a `"tie"`, settled by input order; the runner-up
            was ahead at this step, but the decoder's `"lookahead"` chose for the whole order; a `"constraint"` left
            no other candidate; it was the `"last"` one; or the model was too `"unsure"` to change the input order.
        margins: by expert, how much more weighted pi it gave this sentence than the runner-up.
        held_back: a sentence that the experts preferred, but a constraint, source order or a date made wait.
    """

    index: int
    reason: Reason
    runner_up: int | None
    margins: dict[str, float]
    held_back: int | None


@dataclass(frozen=True, slots=True)
class Found:
    """Where in the sources a sentence or passage begins. `similarity` is 1 if it is there word for word."""

    doc: str
    index: int
    similarity: float


@dataclass(frozen=True, slots=True)
class Result:
    """`order` lists input indices from first to last, and `sentences` their texts.

    `confidence` is the share of sentence pairs that the model's order can be expected to have the right way round:
    0.5 is chance. It is None for a model that was not calibrated. Given `sources`, `found_in` has an entry for each
    input sentence, which is None if it was not found.
    """

    order: list[int]
    sentences: list[str]
    confidence: float | None = None
    explanation: list[Step] | None = None
    found_in: list[Found | None] | None = None
