"""From a network's review of a text to what a reader would stumble on, sentence by sentence."""

import torch
from torch import Tensor

from ...ops.padding import live_mask
from . import wording_counts as counts
from .review import Review

KINDS = ("foreign", "opening", "join", "repeat")
_FEWEST_RUNS = 3


def doubts_of(review: Review) -> Tensor:
    """Return `[P, n, len(KINDS)]`, by place: 0 where there is no doubt, and higher the worse a sentence is."""

    def doubt(remark: str) -> Tensor:
        return -torch.stack([getattr(reader, remark).float() for reader in review.readers]).mean(0)

    wording = review.wording.float()
    places = torch.arange(wording.shape[1], device=wording.device)
    has_words = live_mask(review.lengths, len(places)) & (wording[:, :, counts.WORDS] > 0)
    runs = wording[:, :, counts.RUNS]
    repeated_runs = wording[:, :, counts.RUNS_IN_TEXT] / runs.clamp(min=1)
    repeated_words = wording[:, :, counts.CONTENT_IN_TEXT] / wording[:, :, counts.CONTENT].clamp(min=1)
    is_read = has_words & ~review.unfamiliar[:, None]
    doubts = (
        doubt("at_home").where(is_read & (review.lengths > 2)[:, None], 0),  # of two, either may be the stranger
        doubt("stands_alone").where(is_read & (places == 0), 0),
        (doubt("joins") + doubt("belongs")).where(is_read & (places > 0), 0),
        (repeated_runs * repeated_words).where(has_words & (runs >= _FEWEST_RUNS), 0),
    )
    return torch.stack(doubts, 2)
