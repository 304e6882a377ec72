"""Why each sentence was placed where it was: as data, and as lines for a person to read."""

from collections.abc import Sequence

from torch import Tensor

from ..data.results import Reason, Step
from ..ops.agreement import margins
from ..ops.problem import Problem
from ..text.spelling import printable

_REASON_BY_STANDING: dict[int, Reason] = {1: "experts", 0: "tie", -1: "lookahead"}
_REASON_IN_REPAIR: dict[int, Reason] = {1: "experts", 0: "tie", -1: "kept"}


def explain_orders(
    problem: Problem, order: Tensor, names: Sequence[str], unsure: Tensor, is_repair: bool
) -> list[list[Step]]:
    """Return a step for each sentence of each extract.

    Args:
        order: `[B, n]`, padded with -1.
        names: one for each expert.
        unsure: `[B]` bool, true where the input order was kept for want of confidence.
    """
    reasons = _REASON_IN_REPAIR if is_repair else _REASON_BY_STANDING
    found = [field.tolist() for field in margins(problem, order)]
    explanations = []
    for row, length, was_kept, *own in zip(
        order.tolist(), problem.lengths.tolist(), unsure.tolist(), *found, strict=True
    ):
        if was_kept:
            explanations.append([Step(index, "unsure", None, {}, None) for index in row[:length]])
        else:
            steps = zip(row[:length], *own, strict=False)
            explanations.append([_step(names, reasons, row[length - 1], *step) for step in steps])
    return explanations


def _step(
    names: Sequence[str],
    reasons: dict[int, Reason],
    last: int,
    index: int,
    runner_up: int,
    shares: Sequence[float],
    standing: int,
    held_back: int,
) -> Step:
    waiting = None if held_back < 0 else held_back
    if runner_up < 0:
        return Step(index, "last" if index == last else "constraint", None, {}, waiting)
    return Step(index, reasons[standing], runner_up, dict(zip(names, shares, strict=True)), waiting)


def explained(title: str, sentences: Sequence[str], steps: Sequence[Step]) -> str:
    """Write out the steps of one extract, whose `sentences` are in their new order."""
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
        "kept": f"behind [{step.runner_up}] at this step, but not by enough to move it: {votes}",
        "unsure": "kept in input order, because the confidence was too low",
        "constraint": "the only one that dates, source order and constraints allow",
        "last": "the last one left",
    }[step.reason]
    return why if step.held_back is None else f"{why}; [{step.held_back}] scored higher but had to wait"
