"""Beam search, for the best order or the best few."""

from functools import partial
from typing import NamedTuple, get_args

import torch
from torch import Tensor

from ..errors import check_choice, check_count
from ..runtime.backends import Backend
from .greedy_search import greedy_of
from .operators import operator
from .padding import Lengths, live_mask, rows
from .paths import Objective, Paths, gains
from .problem import Preferences, Problem, Weights

_CELLS_AT_ONCE = 1 << 21


class Ranked(NamedTuple):
    orders: Tensor
    """`[B, k, n]`, best first, padded with -1. All -1 where an extract has fewer than k orders."""
    scores: Tensor
    """`[B, k]` float64: their objectives; minus infinity where there is no order."""


def beam(
    preferences: Preferences,
    lengths: Lengths = None,
    *,
    weights: Weights = None,
    must_precede: Tensor | None = None,
    backend: Backend = "auto",
    check_values: bool = True,
    width: int = 16,
    objective: Objective = "agreement",
) -> Tensor:
    """The best order that a beam finds, `[B, n]`. It is never below that of `greedy`, whose path it keeps.

    Paths with the same placed sentences and the same last one have the same future, so only the best goes on.

    Args:
        width: the number of paths, beside the greedy one.
        objective: `"agreement"`, the sum over steps of pi of the sentence placed; or `"likelihood"`, `log_prob`.
        backend: that of the greedy path. The other arguments are those of `greedy`.
    """
    check_count("width", width)
    problem = Problem.of(preferences, lengths, weights, must_precede)
    return problem.to_slots(_ranked(problem, 1, width, objective, backend, check_values)[0][:, 0])


def top_k(
    preferences: Preferences,
    lengths: Lengths = None,
    *,
    k: int = 5,
    weights: Weights = None,
    must_precede: Tensor | None = None,
    backend: Backend = "auto",
    check_values: bool = True,
    width: int | None = None,
    objective: Objective = "agreement",
) -> Ranked:
    """The k best different orders that a beam finds, with their objectives.

    Args:
        width: at least k; 16 k if not given. The other arguments are those of `beam`.

    >>> top_k(torch.tensor([[[0.0, 1, 1], [0, 0, 2], [0, 0, 0]]]), k=2).orders
    tensor([[[0, 1, 2],
             [1, 0, 2]]])
    """
    check_count("k", k)
    width = 16 * k if width is None else width
    check_count("width", width, k)
    problem = Problem.of(preferences, lengths, weights, must_precede)
    orders, scores = _ranked(problem, k, width, objective, backend, check_values)
    return Ranked(problem.to_slots(orders), scores)


@operator(
    "top_k",
    "int k, int width, str objective, str backend, bool check",
    lambda problem, k, *_: (problem.blank(k, problem.width), problem.blank(k, dtype=torch.float64)),
    results=2,
)
def _ranked(
    problem: Problem, k: int, width: int, objective: Objective, backend: Backend, check: bool
) -> tuple[Tensor, ...]:
    check_choice("objective", objective, get_args(Objective))
    greedy = greedy_of(problem, backend, check)
    size = max(1, _CELLS_AT_ONCE // (width * max(1, problem.width)))
    parts = map(partial(_search, k=k, width=width, objective=objective), problem.split(size), greedy.split(size))
    return tuple(map(torch.cat, zip(*parts, strict=True)))


def _search(problem: Problem, greedy: Tensor, k: int, width: int, objective: Objective) -> Ranked:
    """Path 0 is the greedy one. The others are the best of their states, of which each may hold k."""
    n, paths = problem.width, Paths(problem)
    of_set, of_last = _state_hashes(problem)
    totals = problem.weights.new_zeros(problem.size, 1)
    sets = problem.lengths.new_zeros(problem.size, 1)
    orders = problem.lengths.new_empty(problem.size, 1, 0)
    for step, greedy_choice in enumerate(greedy.clamp(min=0).unbind(1)):
        gain = gains(paths.pi().nan_to_num(0, 0, 0), paths.remaining, paths.candidates(), objective)
        # A complete path waits, by placing sentence 0 again for nothing.
        waiting = torch.zeros_like(gain).where(paths.indices == 0, -torch.inf)
        grown = (totals[:, :, None] + gain.where((step < problem.lengths)[:, None, None], waiting)).flatten(1)
        states = (sets[:, :, None] + of_set + of_last).flatten(1)
        others = grown.scatter(1, greedy_choice[:, None], -torch.inf)
        best, places = _best_of_each_state(others, states, k, width)
        places = torch.cat([greedy_choice[:, None], places], 1)
        parents, chosen = places // n, places % n
        totals = torch.cat([grown.gather(1, greedy_choice[:, None]), best], 1)
        sets = sets.gather(1, parents) + of_set[chosen]
        orders = torch.cat([rows(orders, parents), chosen[:, :, None]], 2)
        paths.keep(parents)
        paths.place(chosen)
    totals = torch.nn.functional.pad(totals, (0, k), value=-torch.inf)
    scores, places = (each[:, :k] for each in totals.sort(dim=1, descending=True, stable=True))
    exists = (scores != -torch.inf)[:, :, None] & live_mask(problem.lengths, n)[:, None]
    return Ranked(rows(orders, places.clamp(max=orders.shape[1] - 1)).where(exists, -1), scores)


def _state_hashes(problem: Problem) -> tuple[Tensor, Tensor]:
    """`[n]` each: a state is the sum of the first over its placed sentences, plus the second for its last."""
    generator = torch.Generator().manual_seed(0)
    of_set, of_last = torch.randint(-(2**62), 2**62, (problem.width, 2), generator=generator, device="cpu").unbind(1)
    return of_set.to(problem.device), of_last.to(problem.device) * problem.depends_on_last


def _best_of_each_state(totals: Tensor, states: Tensor, k: int, width: int) -> tuple[Tensor, Tensor]:
    """`[B, M]` -> the `width` highest totals and their places, with at most k of one state."""
    totals, places = totals.sort(dim=1, descending=True, stable=True)
    states, by_state = states.gather(1, places).sort(dim=1, stable=True)
    surplus = torch.zeros_like(states, dtype=torch.bool)
    surplus[:, k:] = states[:, k:] == states[:, :-k]
    surplus = torch.empty_like(surplus).scatter_(1, by_state, surplus)
    kept = surplus.view(torch.uint8).argsort(dim=1, stable=True)[:, :width]
    return totals.masked_fill(surplus, -torch.inf).gather(1, kept), places.gather(1, kept)
