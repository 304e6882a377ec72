"""An explanation as lines for a person to read."""

from typing import TYPE_CHECKING

from ..text.spelling import printable

if TYPE_CHECKING:
    from ..results import Result, Step


def explained(title: str, result: "Result") -> str:
    lines = ["", title]
    for step, sentence in zip(result.explanation or (), result.sentences, strict=True):
        lines += [f"{f'[{step.index}]':>6} {printable(sentence)}", f"{'':9}{_why(step)}"]
    return "\n".join(lines) + "\n"


def _why(step: "Step") -> str:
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
