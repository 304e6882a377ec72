"""What ordering gives back."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

from .ops.explain import Margins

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
class Result:
    """`order` lists input indices from first to last, and `sentences` their texts.

    `confidence` is the share of sentence pairs that the model's order can be expected to have the right way round:
    0.5 is chance. It is None for a model that was not calibrated.
    """

    order: list[int]
    sentences: list[str]
    confidence: float | None = None
    explanation: list[Step] | None = None


def explanations(
    orders: Sequence[Sequence[int]], margins: Margins, names: Sequence[str], unsure: Sequence[bool]
) -> list[list[Step]]:
    """`orders` are without padding; `names` has one for each expert."""
    return [
        [
            Step(index, "unsure", None, {}, None)
            if was_kept
            else Step(
                index,
                _reason(index == order[-1], runner_up, standing),
                None if runner_up < 0 else runner_up,
                {} if runner_up < 0 else dict(zip(names, shares, strict=True)),
                None if held_back < 0 else held_back,
            )
            for index, runner_up, shares, standing, held_back in zip(order, *fields, strict=False)
        ]
        for order, was_kept, *fields in zip(orders, unsure, *(field.tolist() for field in margins), strict=True)
    ]


def _reason(is_last: bool, runner_up: int, standing: int) -> Reason:
    if runner_up < 0:
        return "last" if is_last else "constraint"
    return "experts" if standing > 0 else "tie" if standing == 0 else "lookahead"
