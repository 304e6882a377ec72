"""The reward as the function that verl calls for each text. verl itself is not needed."""

import threading
from functools import cache
from typing import Any

# Absolute, because verl may load this file by its path.
from sentorder_torch.generation.reward import CoherenceReward

_ONE_AT_A_TIME = threading.Lock()


def compute_score(
    data_source: object,
    solution_str: str,
    ground_truth: object = None,
    extra_info: object = None,
    *,
    model: str = "default",
    language: str = "en",
    min_sentences: int = 2,
    starts_in_reasoning: bool = False,
    **others: Any,
) -> float:
    """Return the `CoherenceReward` of `solution_str`, from -1 to 1. Each model is loaded once in a process.

    The keywords are that class's, and come from verl's `reward_kwargs`. What else verl passes is not used.
    """
    with _ONE_AT_A_TIME:  # verl calls from many threads
        return _reward(model, language, min_sentences, starts_in_reasoning)(completions=[solution_str])[0]


@cache
def _reward(model: str, language: str, min_sentences: int, starts_in_reasoning: bool) -> CoherenceReward:
    return CoherenceReward(
        model, language=language, min_sentences=min_sentences, starts_in_reasoning=starts_in_reasoning
    )
