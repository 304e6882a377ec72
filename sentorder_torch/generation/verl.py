"""The reward as the function that verl calls for each text. verl itself is not needed."""

import threading
from functools import cache
from typing import Any

import torch

# Absolute, because verl may load this file by its path.
from sentorder_torch.generation.reward import CoherenceReward
from sentorder_torch.tasks.score import ScoreTask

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

    verl needs a number, so a language that the model does not know gets 0, which is what TRL makes of None in a sum
    of rewards. That is less than any sound answer in English gets. The first such text warns.

    The keywords are that class's, and come from verl's `reward_kwargs`. What else verl passes is not used.
    """
    with _ONE_AT_A_TIME:  # verl calls from many threads
        reward = _reward(model, language, min_sentences, starts_in_reasoning)
        with torch.inference_mode():
            return reward(completions=[solution_str])[0] or 0.0


class _FrozenReward(CoherenceReward):
    """Nobody else holds its model, so what costs more than scoring one text is done once."""

    _IN_ANOTHER_LANGUAGE = "it cannot be judged, and its reward is 0"

    def __init__(self, model: str, **options: Any) -> None:
        super().__init__(model, **options)
        self._kept_task = super()._task()
        self._kept_task.ensemble.freeze()

    def _task(self) -> ScoreTask:
        return self._kept_task


@cache
def _reward(model: str, language: str, min_sentences: int, starts_in_reasoning: bool) -> CoherenceReward:
    return _FrozenReward(model, language=language, min_sentences=min_sentences, starts_in_reasoning=starts_in_reasoning)
