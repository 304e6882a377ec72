"""The decoders' kernels, and the PyTorch code that defines them. A kernel's module imports its compiler."""

from typing import Any

import numpy as np
import torch
from torch import Tensor

from ..preferences import Carry, Contextual, Pairwise, Preference, start_of, table_of
from ..problem import Problem

# A preference's rule, as bits that a kernel can test.
PAIRWISE, MAX, SUM, SIGN, HAS_START = 1, 2, 4, 8, 16

# The kernels keep each sentence's pairwise total and subtract from it as rivals are placed. Once what is
# left falls below this share of the total, rounding from the large terms could show, so they sum afresh.
RECOUNT_BELOW = 2.0**-16


def rule_bits(preference: Preference) -> int:
    if isinstance(preference, Pairwise):
        return PAIRWISE
    carry = {"last": 0, "max": MAX, "sum": SUM}[preference.carry]
    return carry | SIGN * (preference.compare == "sign") | HAS_START * (preference.start is not None)


def from_rule_bits(rule: int, table: Tensor, start: Tensor) -> Preference:
    if rule & PAIRWISE:
        return Pairwise(table)
    carry: Carry = "max" if rule & MAX else "sum" if rule & SUM else "last"
    return Contextual(table, carry, "sign" if rule & SIGN else "difference", start if rule & HAS_START else None)


def addresses(problem: Problem) -> tuple[Any, Any, Any, Any, int]:
    """For a CPU kernel: the rules, weights, tables and starts, `[E]` each, and `must_precede`. 0 stands for none."""

    def address(tensor: Tensor | None) -> int:
        return 0 if tensor is None else tensor.data_ptr()

    rules = np.array([rule_bits(each) for each in problem.preferences])
    tables = np.array([address(table_of(each)) for each in problem.preferences])
    starts = np.array([address(start_of(each)) for each in problem.preferences])
    return rules, problem.weights.detach().numpy(), tables, starts, address(problem.must_precede)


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
