"""The sampling behind `consensus` on the CPU: threads share out the extracts, SIMD lanes the sentences of one.

Samples that have made the same choices so far share one path, so a model that is sure costs few steps.
"""

from typing import Any, NamedTuple

import numpy as np
import torch
from torch import Tensor

from ...runtime.forks import run_in_parts
from ...runtime.jit import inlined, kernel
from ...runtime.simd import (
    WIDTH,
    aligned,
    as_bits,
    count_bits,
    count_from,
    data,
    first,
    full,
    highest,
    is_nan,
    larger,
    load,
    load_where,
    magnitude,
    multiply_add,
    padded,
    pointer,
    store,
    total,
    where,
    widen,
)
from ..preferences import PI_STEPS, SCORE_TOLERANCE
from ..problem import Problem
from . import HAS_START, MAX, PAIRWISE, SIGN, SUM, addresses

_CELLS_WORTH_A_THREAD = 1 << 13
_AT_ONCE = 2 * WIDTH  # samples, which are the bits of an integer


class _Extract(NamedTuple):
    """One extract, renumbered by first pi, and its K paths, the first of which is empty. R is a padded row."""

    length: int
    row: int
    experts: int  # the contextual ones that have something to say
    rules: Any  # [E]
    weights: Any  # [E]
    tables: Any  # [E, n, R]
    net: Any  # [n, R] what placing q adds to the pairwise experts' share of pi
    edges: Any  # [n, R] 1 where q must come before u, if there are constraints
    ahead: Any  # [n, R] the result, before its transpose is taken from it
    scores: Any  # [K, E, R]
    pairwise: Any  # [K, R]
    blockers: Any  # [K, R] unplaced sentences that must come first; negative once placed, and in padding
    so_far: Any  # [K, R] the chances, summed over the steps
    reach: Any  # [K, R] this step's chances, summed over the sentences


def net_precedence(problem: Problem, draws: Tensor, temperature: float, check_values: bool) -> tuple[Tensor, Tensor]:
    """`consensus_torch.net_precedence`. Finding faults costs nothing here, so it is always done."""
    n, samples, experts, row = problem.width, draws.shape[2], len(problem.preferences), padded(problem.width)
    precedence = problem.blank(n, n, dtype=torch.float64).zero_()
    dtype = np.float64 if problem.dtype == torch.float64 else np.float32
    padded_draws = np.zeros((n, samples + _AT_ONCE))
    padded_draws[:, :samples] = draws[:, 0].numpy()
    inputs = (*addresses(problem), problem.lengths.numpy(), padded_draws, float(temperature), precedence.numpy())
    paths, faults = _AT_ONCE + 1, []

    def work(begin: int, end: int) -> None:
        scratch = (
            aligned(2, experts * max(n, paths) * row, dtype),
            aligned(3, n * row, np.float64),
            aligned(4, paths * row, np.float64),
            np.empty(experts, np.int64),
            np.empty(experts, np.float64),
        )
        faults.append(_sample(*inputs, *scratch, begin, end))

    run_in_parts(work, problem.size, _CELLS_WORTH_A_THREAD // (n * n))
    return precedence, torch.tensor(any(faults), device="cpu")


@inlined
def _exp(x: Any) -> Any:
    """For x <= 0: a series for exp(x / 256), squared eight times."""
    y = larger(x, -50.0) * (1 / 256)
    series = multiply_add(y, 1 / 5040, 1 / 720)
    for coefficient in (1 / 120, 1 / 24, 1 / 6, 1 / 2, 1.0, 1.0):
        series = multiply_add(series, y, coefficient)
    for _ in range(8):
        series = series * series
    return series


@inlined
def _pi(state: _Extract, path: int, left: int, lane: int) -> Any:
    pi = load(state.pairwise, path * state.row + lane)
    for expert in range(state.experts):
        base = (path * state.experts + expert) * state.row
        scores = load(state.scores, base + lane)
        if state.rules[expert] & SIGN:
            ceilings, votes = scores + magnitude(scores) * SCORE_TOLERANCE, full(np.float32(0))
            for rival in range(state.length):
                if state.blockers[path * state.row + rival] >= 0:
                    theirs = full(state.scores[base + rival])
                    votes = where(scores > theirs + magnitude(theirs) * SCORE_TOLERANCE, votes + 1, votes)
                    votes = where(ceilings < theirs, votes - 1, votes)
            pi = pi + widen(votes) * state.weights[expert]
        else:
            pi = pi + widen(scores) * left * state.weights[expert]
    return pi


@inlined
def _weigh(state: _Extract, path: int, left: int, temperature: float) -> float:
    """Fill the path's `reach`. Returns its last value, which is 1 unless the path has a fault."""
    base, tops = path * state.row, full(-np.inf)
    for lane in range(0, state.length, WIDTH):
        pi = where(load(state.blockers, base + lane) == 0, _pi(state, path, left, lane), -np.inf)
        store(state.reach, base + lane, pi)
        tops = larger(pi, tops)
    top, sums = highest(tops), full(0.0)
    for lane in range(0, state.length, WIDTH):
        odds = _exp((load(state.reach, base + lane) - top) * (1 / (left * temperature)))
        odds = where(load(state.blockers, base + lane) == 0, odds, 0)
        store(state.reach, base + lane, odds)
        sums = sums + odds
    scale, reach = 1 / total(sums), 0.0
    for lane in range(base, base + state.length, WIDTH):
        store(state.so_far, lane, load(state.so_far, lane) + load(state.reach, lane) * scale)
    for at in range(base, base + state.length):
        reach += state.reach[at] * scale
        state.reach[at] = reach
    return reach


@inlined
def _draw(state: _Extract, path: int, draw: float) -> Any:
    """Rounding can leave the total just short of the draw, and NaN reaches nothing: the last candidate then."""
    base = path * state.row
    for lane in range(0, state.length, WIDTH):
        reached = first((load(state.reach, base + lane) > draw) & (count_from(lane) < state.length))
        if reached < WIDTH:
            return lane + reached
    chosen = state.length - 1
    while chosen and state.blockers[base + chosen] != 0:
        chosen -= 1
    return chosen


@inlined
def _drawing_alike(state: _Extract, path: int, chosen: int, draws: Any) -> Any:
    """Return the bits of the samples whose `[_AT_ONCE]` draws pick `chosen`."""
    at = path * state.row + chosen
    low, high, samples = state.reach[at - 1] if chosen else 0.0, state.reach[at], 0
    for lane in range(0, _AT_ONCE, WIDTH):
        samples |= as_bits((load(draws, lane) >= low) & (load(draws, lane) < high)) << lane
    return samples


@inlined
def _place(state: _Extract, parent: int, child: int, chosen: int, samples: int, constrained: bool) -> None:
    """Make `child`, which may be `parent` itself, the path that goes on from that with `chosen`."""
    old, new, said = parent * state.row, child * state.row, chosen * state.row
    for lane in range(0, state.length, WIDTH):
        blockers = where(widen(count_from(lane)) == chosen, -1, load(state.blockers, old + lane))
        # A pair is settled when its first sentence is placed.
        gain = (state.so_far[old + chosen] - load(state.so_far, old + lane)) * samples
        store(state.ahead, said + lane, load(state.ahead, said + lane) + where(blockers >= 0, gain, 0))
        store(state.so_far, new + lane, load(state.so_far, old + lane))
        store(state.blockers, new + lane, blockers - load(state.edges, said + lane) if constrained else blockers)
        store(state.pairwise, new + lane, load(state.pairwise, old + lane) + load(state.net, said + lane))
        for expert in range(state.experts):
            scores = load(state.tables, expert * state.length * state.row + said + lane)
            before = load(state.scores, old * state.experts + expert * state.row + lane)
            if state.rules[expert] & SUM:
                scores = before + scores
            elif state.rules[expert] & MAX and parent:
                scores = larger(scores, before)
            store(state.scores, new * state.experts + expert * state.row + lane, scores)


@inlined
def _survey(table: Any, start: Any, has_start: bool, extract: int, width: int, length: int) -> tuple[bool, bool]:
    """Is any live value not 0, and is any not finite?"""
    speaks = fault = 0
    for lane in range(0, length, WIDTH):
        live = count_from(lane) < length
        for q in range(-1 if has_start else 0, length):
            row, at = (start, extract * width) if q < 0 else (table, (extract * width + q) * width)
            values = load_where(row, at + lane, live & (count_from(lane) != q))
            speaks, fault = speaks | as_bits(values != 0), fault | as_bits(is_nan(values * 0))
    return speaks != 0, fault != 0


@inlined
def _add_first_pi(
    pi: Any, rule: int, weight: float, table: Any, start: Any, extract: int, width: int, length: int
) -> None:
    for u in range(length):
        share = 0.0
        if rule & PAIRWISE:
            for v in range(length):
                if v != u:
                    ahead = np.float64(table[(extract * width + u) * width + v])
                    share += ahead - table[(extract * width + v) * width + u]
        elif rule & HAS_START and rule & SIGN:
            mine = full(start[extract * width + u])
            for v in range(length):
                theirs = full(start[extract * width + v])
                share += first(mine > theirs + magnitude(theirs) * SCORE_TOLERANCE) == 0
                share -= first(theirs > mine + magnitude(mine) * SCORE_TOLERANCE) == 0
        elif rule & HAS_START:
            share = np.float64(start[extract * width + u]) * length
        pi[u] += weight * share


@inlined
def _rank(pi: Any, temperature: float, length: int, canonical: Any) -> None:
    for u in range(length):
        pi[u], place = np.rint(pi[u] * (PI_STEPS / temperature)), u
        while place and pi[canonical[place - 1]] > pi[u]:
            canonical[place] = canonical[place - 1]
            place -= 1
        canonical[place] = u


@inlined
def _copy_in(
    state: _Extract, slot: int, rule: int, weight: float, table: Any, start: Any, at: int, width: int, canonical: Any
) -> None:
    """One expert's table. `at` is the extract's first row."""
    for q in range(state.length):
        for u in range(state.length):
            value = table[(at + canonical[q]) * width + canonical[u]] if u != q else 0
            if rule & PAIRWISE:
                state.net[q * state.row + u] += weight * value
            else:
                state.tables[(slot * state.length + q) * state.row + u] = value
        if not rule & PAIRWISE:
            state.rules[slot], state.weights[slot] = rule, weight
            state.scores[slot * state.row + q] = start[at + canonical[q]] if rule & HAS_START else 0


@inlined
def _clear(state: _Extract) -> None:
    for lane in range(0, state.length, WIDTH):
        for q in range(state.length):
            for rows in (state.net, state.ahead):
                store(rows, q * state.row + lane, full(0.0))
        store(state.blockers, lane, where(count_from(lane) < state.length, full(0.0), -np.inf))


@inlined
def _start_path(state: _Extract, constraints: Any, constrained: bool, at: int, width: int, canonical: Any) -> None:
    row = state.row
    for q in range(state.length):
        for u in range(q):
            net = state.net[q * row + u] - state.net[u * row + q]
            state.net[q * row + u], state.net[u * row + q] = net, -net
    for q in range(state.length):
        pairwise = 0.0
        for u in range(state.length):
            pairwise += state.net[q * row + u]
            if constrained:
                state.edges[q * row + u] = constraints[(at + canonical[q]) * width + canonical[u]] != 0
                state.blockers[u] += state.edges[q * row + u]
        state.pairwise[q] = pairwise


@inlined
def _walk(
    state: _Extract, draws: Any, begin: int, count: int, temperature: float, constrained: bool, members: Any
) -> bool:
    """Walk `count` samples from `begin` on, and return whether there is a fault.

    Args:
        members: `[K]` scratch for each path's samples, as bits.
    """
    for lane in range(0, state.length, WIDTH):
        store(state.so_far, lane, full(0.0))
    members[0], paths, fault = (1 << count) - 1, 1, False
    for step in range(state.length - 1):
        live, own_draws = range(min(step, 1), paths), data(draws[step, begin:])
        for path in live:
            fault |= not _weigh(state, path, state.length - step, temperature) > 0.5
        for path in live:
            left = members[path]
            while left:
                lowest = left & -left
                chosen = _draw(state, path, own_draws[count_bits(lowest - 1)])
                taken = left  # the order of the last two sentences changes no chance
                if step < state.length - 2:
                    taken &= lowest | _drawing_alike(state, path, chosen, own_draws)
                left -= taken
                is_new = (left != 0) | (path == 0)
                child, paths = path + (paths - path) * is_new, paths + is_new
                members[child] = taken
                _place(state, path, child, chosen, count_bits(taken), constrained)
    for u in range(state.length):  # a sentence that must precede itself is left over
        fault |= state.blockers[(paths - 1) * state.row + u] > 0
    return fault


@kernel
def _sample(
    rules: Any,
    weights: Any,
    tables: Any,
    starts: Any,
    must_precede: int,
    lengths: Any,
    draws: Any,
    temperature: float,
    precedence: Any,
    of_experts: Any,
    of_pairs: Any,
    of_paths: Any,
    own_rules: Any,
    own_weights: Any,
    begin: int,
    end: int,
) -> bool:
    width, samples, zero = len(draws), draws.shape[1] - _AT_ONCE, of_experts.dtype.type(0)
    pi, canonical, speaks = np.empty(width), np.empty(width, np.int64), np.empty(len(rules), np.bool_)
    members, fault = np.empty(_AT_ONCE + 1, np.int64), False
    for weight in weights:
        fault |= weight * 0 != 0
    for extract in range(begin, end):
        length, contextual = min(max(lengths[extract], 0), width), 0
        fault |= length != lengths[extract]
        pi[:length] = 0
        for expert, rule in enumerate(rules):
            table, start = pointer(tables[expert], zero), pointer(starts[expert], zero)
            speaks[expert], is_bad = _survey(table, start, rule & HAS_START != 0, extract, width, length)
            fault |= is_bad
            if speaks[expert]:
                contextual += not rule & PAIRWISE
                _add_first_pi(pi, rule, weights[expert], table, start, extract, width, length)
        _rank(pi, temperature, length, canonical)
        state = _Extract(
            length,
            -(-length // WIDTH) * WIDTH,
            contextual,
            data(own_rules),
            data(own_weights),
            data(of_experts[0]),
            data(of_pairs[0]),
            data(of_pairs[1]),
            data(of_pairs[2]),
            data(of_experts[1]),
            data(of_paths[0]),
            data(of_paths[1]),
            data(of_paths[2]),
            data(of_paths[3]),
        )
        _clear(state)
        slot = 0
        for expert, rule in enumerate(rules):
            if speaks[expert]:
                table, start = pointer(tables[expert], zero), pointer(starts[expert], zero)
                _copy_in(state, slot, rule, weights[expert], table, start, extract * width, width, canonical)
                slot += not rule & PAIRWISE
        _start_path(state, pointer(must_precede, np.int8(0)), must_precede != 0, extract * width, width, canonical)
        for sample in range(0, samples, _AT_ONCE):
            count = min(_AT_ONCE, samples - sample)
            fault |= _walk(state, draws, sample, count, temperature, must_precede != 0, members)
        for q in range(length):
            for u in range(length):
                ahead = state.ahead[q * state.row + u] - state.ahead[u * state.row + q]
                precedence[extract, canonical[q], canonical[u]] = ahead / samples
    return fault
