"""What ordering gives back."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

from ..ops.explain import Margins
from ..text.spelling import printable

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


def explained(title: str, sentences: Sequence[str], steps: Sequence[Step]) -> str:
    """As lines for a person to read."""
    lines = ["", title]
    for step, sentence in zip(steps, sentences, strict=True):
        lines += [f"{f'[{step.index}]':>6} {printable(sentence)}", f"{'':9}{_why(step)}"]
    return "\n".join(lines) + "\n"


def _why(step: Step) -> str:
    margins = sorted(step.margins.items(), key=lambda item: -abs(item[1]))
    votes = ", ".join(f"{name} {margin:+.3g}" for name, margin in margins if margin) or "no expert prefers either"
    why = {
        "experts": f"ahead of [{step.runner_up}] by {sum(step.margins.values()):.3g}: {votes}",
        "tie": f"tied with [{step.runner_up}], and earlier in the input: {votes}",
        "lookahead": f"behind [{step.runner_up}] at this step, but better for the whole order: {votes}",
        "unsure": "kept in input order, because the confidence was too low",
        "constraint": "the only one that dates, source order and constraints allow",
        "last": "the last one left",
    }[step.reason]
    return why if step.held_back is None else f"{why}; [{step.held_back}] scored higher but had to wait"
