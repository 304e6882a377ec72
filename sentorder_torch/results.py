"""What ordering gives back."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

from .ops.explain import Margins


@dataclass(frozen=True, slots=True)
class Step:
    """Why one sentence was placed. Sentences are named by their input index.

    Attributes:
        reason: the `"experts"` preferred it to the runner-up; it was a `"tie"`, settled by input order; a
            `"constraint"` left no other candidate; or it was the `"last"` one.
        margins: by expert, how much more weighted pi it gave this sentence than the runner-up.
        held_back: a sentence that the experts preferred, but a constraint or source order made wait.
    """

    index: int
    reason: Literal["experts", "tie", "constraint", "last"]
    runner_up: int | None
    margins: dict[str, float]
    held_back: int | None


@dataclass(frozen=True, slots=True)
class Result:
    """`order` lists input indices from first to last, and `sentences` their texts."""

    order: list[int]
    sentences: list[str]
    explanation: list[Step] | None = None


def explanations(orders: Sequence[Sequence[int]], margins: Margins, names: Sequence[str]) -> list[list[Step]]:
    """`orders` are without padding; `names` has one for each expert."""
    return [
        [
            Step(
                index,
                ("last" if index == order[-1] else "constraint") if runner_up < 0 else "tie" if tied else "experts",
                None if runner_up < 0 else runner_up,
                {} if runner_up < 0 else dict(zip(names, shares, strict=True)),
                None if held_back < 0 else held_back,
            )
            for index, runner_up, shares, tied, held_back in zip(order, *fields, strict=False)
        ]
        for order, *fields in zip(orders, *(field.tolist() for field in margins), strict=True)
    ]
