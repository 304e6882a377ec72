"""The warnings that a run of ordering or scoring gives once, however many extracts call for them."""

from ..errors import Once
from .panel import Panel


def unfamiliar_text(consequence: str = "the model is guessing") -> Once:
    return Once(
        f"at least one text is unlike those that the model was trained on (another language?), so {consequence}; "
        "fit one on texts like yours, with the recipe lexical"
    )


def another_language(consequence: str) -> Once:
    return Once(
        f"at least one text is in a language that the model does not know, so {consequence}; this model knows English, "
        "so to judge the order of other texts, fit one on texts like yours, with the recipe lexical"
    )


def no_opinion(panel: Panel, consequence: str) -> Once:
    needs = "; ".join(
        f"{expert.name} needs {expert.needs}" if weight else f"{expert.name} has weight 0"
        for expert, weight in zip(panel.experts, panel.weights.tolist(), strict=True)
    )
    return Once(f"no expert had an opinion on at least one extract, so {consequence}: {needs}")


def no_known_word() -> Once:
    return Once("at least one text has no word that the encoder knows, so its score is 0")
