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
    count_from,
    data,
    first,
    full,
    highest,
    larger,
    load,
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


class _Extract(NamedTuple):
    """One extract, renumbered by first pi, and its paths. R is a padded row, and K the number of samples."""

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
    precedence = problem.blank(n, n, dtype=torch.float64)
    dtype = np.float64 if problem.dtype == torch.float64 else np.float32
    inputs = (*addresses(problem), problem.lengths.numpy(), draws[:, 0].numpy(), float(temperature), precedence.numpy())
    faults = []

    def work(begin: int, end: int) -> None:
        scratch = (
            aligned(2, experts * max(n, samples) * row, dtype),
            aligned(3, n * row, np.float64),
            aligned(4, samples * row, np.float64),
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
def _branch(state: _Extract, parent: int, child: int) -> None:
    row, experts = state.row, state.experts
    for lane in range(0, state.length, WIDTH):
        for rows in (state.pairwise, state.blockers, state.so_far):
            store(rows, child * row + lane, load(rows, parent * row + lane))
        for expert in range(experts):
            scores = load(state.scores, (parent * experts + expert) * row + lane)
            store(state.scores, (child * experts + expert) * row + lane, scores)


@inlined
def _place(state: _Extract, path: int, chosen: int, samples: int, is_first: bool, constrained: bool) -> None:
    base, said = path * state.row, chosen * state.row
    for lane in range(0, state.length, WIDTH):
        blockers = where(widen(count_from(lane)) == chosen, -1, load(state.blockers, base + lane))
        # A pair is settled when its first sentence is placed.
        gain = (state.so_far[base + chosen] - load(state.so_far, base + lane)) * samples
        store(state.ahead, said + lane, load(state.ahead, said + lane) + where(blockers >= 0, gain, 0))
        store(state.blockers, base + lane, blockers - load(state.edges, said + lane) if constrained else blockers)
        store(state.pairwise, base + lane, load(state.pairwise, base + lane) + load(state.net, said + lane))
        for expert in range(state.experts):
            at = (path * state.experts + expert) * state.row + lane
            scores = load(state.tables, expert * state.length * state.row + said + lane)
            if state.rules[expert] & SUM:
                scores = load(state.scores, at) + scores
            elif state.rules[expert] & MAX and not is_first:
                scores = larger(scores, load(state.scores, at))
            store(state.scores, at, scores)


@inlined
def _survey(table: Any, start: Any, has_start: bool, extract: int, width: int, length: int) -> tuple[bool, bool]:
    """Is any live value not 0, and is any not finite?"""
    speaks = fault = False
    for q in range(length):
        for u in range(length):
            value = table[(extract * width + q) * width + u]
            if u == q:
                value = start[extract * width + q] if has_start else 0
            speaks, fault = speaks | (value != 0), fault | (value * 0 != 0)
    return speaks, fault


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
        store(state.so_far, lane, full(0.0))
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
def _walk(state: _Extract, draws: Any, temperature: float, constrained: bool, book: Any, children: Any) -> bool:
    """Returns whether there is a fault. `children`, `[K, n]`, is -1 before and after."""
    path_of, parent, choice, size = book[0], book[1], book[2], book[3]
    path_of[:], paths, fault = 0, 1, False
    for step in range(state.length - 1):
        for path in range(paths):
            fault |= not _weigh(state, path, state.length - step, temperature) > 0.5
            size[path] = 0
        for sample in range(len(path_of)):
            path = path_of[sample]
            chosen = _draw(state, path, draws[step, sample])
            child = children[path, chosen]
            if child < 0:
                child = path
                if size[path]:
                    child, paths = paths, paths + 1
                    _branch(state, path, child)
                children[path, chosen], parent[child], choice[child], size[child] = child, path, chosen, 0
            path_of[sample] = child
            size[child] += 1
        for path in range(paths):
            children[parent[path], choice[path]] = -1
            _place(state, path, choice[path], size[path], step == 0, constrained)
    for u in range(state.length):  # a sentence that must precede itself is left over
        fault |= state.blockers[u] > 0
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
    (width, samples), zero = draws.shape, of_experts.dtype.type(0)
    pi, canonical, speaks = np.empty(width), np.empty(width, np.int64), np.empty(len(rules), np.bool_)
    book, children = np.empty((4, samples), np.int64), np.full((samples, width), -1)
    fault = not np.isfinite(weights).all()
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
        fault |= _walk(state, draws, temperature, must_precede != 0, book, children)
        precedence[extract] = 0
        for q in range(length):
            for u in range(length):
                ahead = state.ahead[q * state.row + u] - state.ahead[u * state.row + q]
                precedence[extract, canonical[q], canonical[u]] = ahead / samples
    return fault
