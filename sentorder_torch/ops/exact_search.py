"""The best order, by a dynamic programme over subsets (Held and Karp 1962)."""

import math
from functools import lru_cache
from typing import get_args

import torch
from torch import Tensor

from ..errors import InputError, check_choice, check_count
from ..runtime.backends import Backend
from .greedy_search import greedy_of
from .operators import operator
from .padding import Lengths
from .paths import Objective, gains, summed
from .preferences import Contextual
from .problem import Preferences, Problem, Weights

MAX_LENGTH = 20
MAX_BYTES = 1 << 30
_WORKING_BYTES = 64 << 20
_BYTES_A_CELL = 96  # the most that the temporaries of one (subset, last, next) take
_TIE = 2.0**-40


def exact(
    preferences: Preferences,
    lengths: Lengths = None,
    *,
    weights: Weights = None,
    must_precede: Tensor | None = None,
    backend: Backend = "auto",
    check_values: bool = True,
    objective: Objective = "agreement",
    max_bytes: int = MAX_BYTES,
) -> Tensor:
    """The order with the highest objective, `[B, n]`; of equal ones, the lowest indices come first.

    A step depends only on the placed set and the last sentence, so this is exact for every kind of preference.
    Time grows as 2^n n^2, and extracts of more than 20 sentences are refused. It reads the lengths, so the host
    waits for a GPU.

    Args:
        max_bytes: the memory to stay within. The other arguments are those of `beam`.
    """
    check_choice("objective", objective, get_args(Objective))
    check_count("max_bytes", max_bytes)
    problem = Problem.of(preferences, lengths, weights, must_precede)
    return problem.to_slots(_exact(problem, objective, max_bytes, backend, check_values))


@operator(
    "exact", "str objective, int max_bytes, str backend, bool check", lambda problem, *_: problem.blank(problem.width)
)
def _exact(problem: Problem, objective: Objective, max_bytes: int, backend: Backend, check_values: bool) -> Tensor:
    order = greedy_of(problem, backend, check_values)  # checks the values, and stands for extracts of one sentence
    for length in problem.lengths.clamp(max=problem.width).unique().flip(0).tolist():
        if length < 2:
            break
        check_length(length, max_bytes)
        room = min(max_bytes // 2, max(_WORKING_BYTES, _table_bytes(length)))
        members = (problem.lengths == length).nonzero()[:, 0]
        for part in members.split(room // _table_bytes(length)):
            sentences = torch.arange(length, device=problem.device).expand(len(part), -1)
            cells = min(max_bytes // 2, _WORKING_BYTES) // _BYTES_A_CELL
            order[part, :length] = _solve(problem.select(part).rearranged(sentences), objective, cells)
    return order


def check_length(length: int, max_bytes: int = MAX_BYTES) -> None:
    if length > MAX_LENGTH:
        raise InputError(f"exact decoding takes up to {MAX_LENGTH} sentences, got {length}; use beam")
    if 2 * _table_bytes(length) > max_bytes:
        raise InputError(
            f"exact decoding of {length} sentences needs {2 * _table_bytes(length):,} bytes, "
            f"and max_bytes is {max_bytes:,}; raise it, or use beam"
        )


def _table_bytes(length: int) -> int:
    """For one extract: a value and a choice for each state, the lists of subsets, and one subset's temporaries."""
    return ((9 * length + 32) << length) + _BYTES_A_CELL * length * length


def _solve(problem: Problem, objective: Objective, cells: int) -> Tensor:
    """For extracts without padding. Works back from the full set: `values[b, placed, last]` is what is left to gain."""
    size, n, device = problem.size, problem.width, problem.device
    net, contextual, edges = summed(problem)
    lasts = n if problem.depends_on_last else 1
    values = net.new_zeros(size, 1 << n, lasts)
    choices = torch.zeros_like(values, dtype=torch.uint8)
    sentences = torch.arange(n, device=device)
    for count, layer in reversed(list(enumerate(_subsets_by_size(n)[:-1]))):
        for subsets in layer.to(device).split(max(1, cells // (size * n * n))):
            remaining = (subsets[:, None] >> sentences) & 1 == 0
            pi, open_ = (remaining.double() @ net.mT)[:, :, None], remaining[None, :, None]
            for weight, preference in contextual:
                scores = _scores(preference, remaining, count)
                pi = pi + weight * preference._pi(scores, open_.expand_as(scores))
            candidates = open_
            if edges is not None:
                free = open_ & (remaining.double() @ edges.double() == 0)[:, :, None]
                candidates = free.where(free.any(3, keepdim=True), open_)
            future = values[:, subsets[:, None] | (1 << sentences), sentences % lasts]
            totals = gains(pi, open_, candidates, objective) + future[:, :, None]
            best = totals.amax(3, keepdim=True)
            # Written so that unchecked NaN still picks a candidate.
            tied = candidates & ~(totals < best - _TIE * best.abs())
            values[:, subsets] = best[..., 0]
            choices[:, subsets] = sentences.where(tied, n).amin(3).to(torch.uint8)
    extracts = torch.arange(size, device=device)
    placed, order = torch.zeros_like(extracts), [torch.zeros_like(extracts)]
    for _ in range(n):
        order.append(choices[extracts, placed, order[-1] % lasts].long())
        placed = placed | (1 << order[-1])
    return torch.stack(order[1:], 1)


def _scores(preference: Contextual, remaining: Tensor, count: int) -> Tensor:
    """`[B, subsets, 1 or last, n]`: s(u) for each subset of `count` placed sentences."""
    table, start = preference.table, preference._start()[:, None]
    if count == 0:
        return start[:, :, None]
    if preference.carry == "last":
        return table[:, None].expand(-1, len(remaining), -1, -1)
    if preference.carry == "max":
        return table[:, None].masked_fill(remaining[:, :, None], -torch.inf).amax(2, keepdim=True)
    return (start + (~remaining).double() @ table.double()).to(table.dtype)[:, :, None]


@lru_cache(maxsize=4)
def _subsets_by_size(n: int) -> tuple[Tensor, ...]:
    sizes = torch.zeros(1, dtype=torch.uint8, device="cpu")
    for _ in range(n):
        sizes = torch.cat([sizes, sizes + 1])
    return tuple(sizes.argsort(stable=True).split([math.comb(n, count) for count in range(n + 1)]))
