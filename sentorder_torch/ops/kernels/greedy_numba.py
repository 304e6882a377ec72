"""Greedy ordering on the CPU: threads share out the extracts, SIMD lanes the sentences of one.

Tables arrive as addresses, so they are never stacked or copied, and one compilation serves any mix of experts.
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
    any_lane,
    count_from,
    data,
    first,
    full,
    highest,
    is_nan,
    load,
    load_where,
    magnitude,
    padded,
    pointer,
    prefetch,
    store,
    where,
    widen,
)
from ..preferences import PI_TOLERANCE, SCORE_TOLERANCE
from ..problem import Problem
from . import HAS_START, MAX, PAIRWISE, RECOUNT_BELOW, SIGN, SUM, addresses

_CELLS_WORTH_A_THREAD = 1 << 16


class _State(NamedTuple):
    """Pointers to one thread's inputs and scratch rows. E is the number of experts, R a padded row."""

    experts: int
    width: int
    row: int
    rules: Any  # [E]
    weights: Any  # [E]
    tables: Any  # [E] addresses
    starts: Any  # [E] addresses
    scores: Any  # [E, R] s(u)
    ceilings: Any  # [E, R] the highest score that ties with s(u)
    transposed: Any  # [E, n, n] the pairwise experts' matrices, so that a column loads like a row
    net: Any  # [R] the pairwise experts' share of pi
    gross: Any  # [R] the summed sizes of its terms
    counted: Any  # [R] gross when it was last summed afresh
    reach: Any  # [R] pi plus its uncertainty
    blockers: Any  # [R] unplaced sentences that must come before u; negative once u is placed, and in padding
    unplaced: Any  # [R] their indices, in any order
    slots: Any  # [R] where u is in `unplaced`


def greedy(problem: Problem, check_values: bool) -> tuple[Tensor, Tensor]:
    """`greedy_torch.greedy`. Finding faults costs nothing here, so it is done whatever `check_values` says."""
    order = problem.lengths.new_empty(problem.size, problem.width)
    inputs = addresses(problem)
    dtype = np.float64 if problem.dtype == torch.float64 else np.float32
    row = padded(problem.width)
    lengths, out, faults = problem.lengths.numpy(), order.numpy(), []

    def work(begin: int, end: int) -> None:
        scratch = (
            aligned(2, len(problem.preferences) * row, dtype),
            aligned(4, row, np.float64),
            aligned(3, row, np.int32),
        )
        transposed = np.empty(len(problem.preferences) * problem.width**2, dtype)
        faults.append(_decode(*inputs, *scratch, transposed, lengths, out, begin, end))

    run_in_parts(work, problem.size, _CELLS_WORTH_A_THREAD // max(WIDTH, problem.width) // problem.width)
    return order, torch.tensor(any(faults), device="cpu")


@inlined
def _set_scores(state: _State, at: int, scores: Any) -> None:
    store(state.scores, at, scores)
    store(state.ceilings, at, scores + magnitude(scores) * SCORE_TOLERANCE)


@inlined
def _start(state: _State, zero: Any, constraints: Any, constrained: bool, extract: int, length: int) -> Any:
    """Reset the state for one extract. Returns lanes that are NaN if a start score is not finite."""
    poison = full(zero)
    for index in range(length):
        state.unplaced[index] = state.slots[index] = index
    for expert in range(state.experts):
        if state.rules[expert] & PAIRWISE:
            table, width = pointer(state.tables[expert], zero), state.width
            for u in range(length):
                for v in range(length):
                    state.transposed[(expert * width + v) * width + u] = table[(extract * width + u) * width + v]
    for lane in range(0, length, WIDTH):
        live = count_from(lane) < length
        blockers = full(np.int32(0))
        if constrained:
            for index in range(length):
                blocks = load_where(constraints, (extract * state.width + index) * state.width + lane, live)
                blockers = where(blocks != 0, blockers + 1, blockers)
        store(state.blockers, lane, where(live, blockers, -1))
        for expert in range(state.experts):
            scores = full(zero)
            if state.rules[expert] & HAS_START:
                scores = load_where(pointer(state.starts[expert], zero), extract * state.width + lane, live)
                poison = poison + scores * 0
            _set_scores(state, expert * state.row + lane, scores)
    return poison


@inlined
def _pair_terms(state: _State, zero: Any, expert: int, extract: int, length: int, rival: int, lane: int) -> Any:
    """What `rival` adds to the net and the gross of the sentences from `lane` on."""
    table, width = pointer(state.tables[expert], zero), state.width
    sentences = count_from(lane)
    others = (sentences < length) & (sentences != rival)
    ahead = widen(load_where(state.transposed, (expert * width + rival) * width + lane, others))
    behind = widen(load_where(table, (extract * width + rival) * width + lane, others))
    weight = state.weights[expert]
    # Equal entries cancel exactly, but equal infinities must still show.
    gross = where(ahead - behind == 0, 0, magnitude(ahead) + magnitude(behind))
    return (ahead - behind) * weight, gross * abs(weight)


@inlined
def _recount(state: _State, zero: Any, extract: int, length: int, left: int) -> None:
    """Sum the pairwise experts over all unplaced rivals."""
    for lane in range(0, length, WIDTH):
        net = gross = full(0.0)
        for expert in range(state.experts):
            if state.rules[expert] & PAIRWISE:
                for slot in range(left):
                    more, size = _pair_terms(state, zero, expert, extract, length, state.unplaced[slot], lane)
                    net, gross = net + more, gross + size
        store(state.net, lane, net)
        store(state.gross, lane, gross)
        store(state.counted, lane, gross)


@inlined
def _choose(state: _State, length: int, left: int) -> tuple[int, bool]:
    """The candidate to place, or -1 if a circle leaves none; and whether every sum was finite."""
    bars, finite = full(-np.inf), True
    for lane in range(0, length, WIDTH):
        pi, size = load(state.net, lane), load(state.gross, lane)
        for expert in range(state.experts):
            rule, base = state.rules[expert], expert * state.row
            if rule & PAIRWISE:
                continue
            scores = load(state.scores, base + lane)
            if rule & SIGN:
                ceilings = load(state.ceilings, base + lane)
                wins = losses = full(np.float32(0))
                for slot in range(left):
                    rival = base + state.unplaced[slot]
                    wins = where(scores > state.ceilings[rival], wins + 1, wins)
                    losses = where(ceilings < state.scores[rival], losses + 1, losses)
                share = widen(wins - losses) * state.weights[expert]
            else:
                share = widen(scores) * left * state.weights[expert]
            pi, size = pi + share, size + magnitude(share)
        slack = size * PI_TOLERANCE
        finite &= not any_lane((load(state.blockers, lane) >= 0) & is_nan(size * 0))
        store(state.reach, lane, pi + slack)
        bar = where(load(state.blockers, lane) == 0, pi - slack, -np.inf)
        bars = where(bar > bars, bar, bars)
    top = highest(bars)
    for lane in range(0, length, WIDTH):
        winner = first((load(state.blockers, lane) == 0) & (load(state.reach, lane) >= top))
        if winner < WIDTH:
            return lane + winner, finite
    for index in range(length):  # only NaN gets here with a candidate left
        if state.blockers[index] == 0:
            return index, finite
    return -1, finite


@inlined
def _place(
    state: _State, zero: Any, constraints: Any, constrained: bool, extract: int, length: int, left: int, chosen: int
) -> Any:
    """Update the state. Returns lanes that are NaN if a score is not finite, and whether to recount."""
    moved = state.unplaced[left - 1]
    state.unplaced[state.slots[chosen]], state.slots[moved] = moved, state.slots[chosen]
    poison, stale = full(zero), False
    row = (extract * state.width + chosen) * state.width
    upcoming = ((extract + 1) * state.width + length - left) * state.width
    for lane in range(0, length, WIDTH):
        sentences = count_from(lane)
        others = (sentences < length) & (sentences != chosen)
        blockers = where(others, load(state.blockers, lane), -1)
        if constrained:
            prefetch(constraints, upcoming + lane)
            blockers = where(load_where(constraints, row + lane, others) != 0, blockers - 1, blockers)
        store(state.blockers, lane, blockers)
        net, gross = load(state.net, lane), load(state.gross, lane)
        for expert in range(state.experts):
            rule, table, at = (state.rules[expert], pointer(state.tables[expert], zero), expert * state.row + lane)
            prefetch(table, upcoming + lane)
            if rule & PAIRWISE:
                less, size = _pair_terms(state, zero, expert, extract, length, chosen, lane)
                net, gross = net - less, gross - size
                continue
            scores = load_where(table, row + lane, others)
            poison = poison + scores * 0
            if rule & SUM:
                scores = load(state.scores, at) + scores
            elif rule & MAX and left < length:
                before = load(state.scores, at)
                scores = where(before > scores, before, scores)
            _set_scores(state, at, scores)
        store(state.net, lane, net)
        store(state.gross, lane, gross)
        stale |= any_lane((blockers >= 0) & (gross < load(state.counted, lane) * RECOUNT_BELOW))
    return poison, stale


@inlined
def _decode_one(
    state: _State, zero: Any, constraints: Any, constrained: bool, extract: int, length: int, order: Any
) -> Any:
    """Write one extract's order. Returns whether it has a fault."""
    poison = _start(state, zero, constraints, constrained, extract, length)
    fault, stale = False, True
    for step in range(length):
        left = length - step
        if stale and left > 1:
            _recount(state, zero, extract, length, left)
        chosen, finite = _choose(state, length, left) if left > 1 else (-1, True)
        fault |= not finite
        if chosen < 0:
            chosen = state.unplaced[0]
            fault |= state.blockers[chosen] != 0
        order[extract * state.width + step] = chosen
        seen, stale = _place(state, zero, constraints, constrained, extract, length, left, chosen)
        poison = poison + seen
    return fault or any_lane(is_nan(poison))


@kernel
def _decode(
    rules: Any,
    weights: Any,
    tables: Any,
    starts: Any,
    must_precede: int,
    scores: Any,
    totals: Any,
    indices: Any,
    transposed: Any,
    lengths: Any,
    order: Any,
    begin: int,
    end: int,
) -> bool:
    experts, width, row = len(rules), order.shape[1], totals.shape[1]
    state = _State(
        experts,
        width,
        row,
        data(rules),
        data(weights),
        data(tables),
        data(starts),
        data(scores[0]),
        data(scores[1]),
        data(transposed),
        data(totals[0]),
        data(totals[1]),
        data(totals[2]),
        data(totals[3]),
        data(indices[0]),
        data(indices[1]),
        data(indices[2]),
    )
    constraints, out = pointer(must_precede, np.int8(0)), data(order)
    zero = scores.dtype.type(0)
    fault = False
    for weight in weights:
        fault |= weight * 0 != 0
    for extract in range(begin, end):
        length = min(max(lengths[extract], 0), width)
        fault |= length != lengths[extract]
        fault |= _decode_one(state, zero, constraints, must_precede != 0, extract, length, out)
        for step in range(length, width):
            out[extract * width + step] = -1
    return fault
