"""The small problem on which a decoder's kernel is checked at first use."""

import torch

from ..preferences import Contextual, Pairwise, Preference
from ..problem import Problem


def small_problem(like: Problem) -> Problem:
    """Return a problem with every rule, ties, padding and constraints, with the device and dtype of `like`."""
    generator = torch.Generator().manual_seed(0)
    tables = (torch.randint(4, (5, 6, 7, 7), generator=generator) / 4).to(like.device, like.dtype)
    preferences: list[Preference] = [
        Pairwise(tables[0]),
        Contextual(tables[1], "last", "difference", start=tables[4, :, 0]),
        Contextual(tables[2], "max", "sign"),
        Contextual(tables[3], "sum", "sign"),
    ]
    return Problem.of(preferences, [7, 7, 6, 5, 1, 0], [0.1, 0.4, 0.2, 0.3], (tables[4] == 0).tril(-1))
