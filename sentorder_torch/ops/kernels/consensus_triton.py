"""The sampling behind `consensus` on a GPU, in two launches: one ranks the sentences, and one follows the draws.

Samples add to an extract's result as integers, whose sum is the same in whatever order they arrive.
"""

import torch
import triton
import triton.language as tl
from torch import Tensor

from ...runtime.devices import launch
from .. import preferences
from ..problem import Problem
from .greedy_triton import HAS_START, MAX, PAIRWISE, SIGN, SUM, arguments_of, pair_terms, sign_votes

PI_STEPS = tl.constexpr(preferences.PI_STEPS)
UNIT = tl.constexpr(2.0**34)
"""A chance of 1, as an integer. That leaves room for half a million samples of the longest extract."""
WHOLE_FROM = tl.constexpr(2.0**52)
"""No float64 from here on has a fraction."""
_CELLS_A_WARP = 128


def net_precedence(problem: Problem, draws: Tensor, temperature: float, check_values: bool) -> tuple[Tensor, Tensor]:
    """`consensus_torch.net_precedence`. Finding faults costs nothing here, so it is always done."""
    width = problem.width
    samples = draws.shape[2]
    lanes = max(4, triton.next_power_of_2(width))
    paths = max(1, _CELLS_A_WARP // lanes)
    fault = problem.lengths.new_zeros(())
    ahead = problem.lengths.new_zeros(problem.size, width, width)
    shared = arguments_of(problem) | {
        "canonical": problem.blank(width, dtype=torch.int32),
        "pairwise": problem.blank(width, dtype=torch.float64),
        "fault": fault,
        "temperature": float(temperature),
        "LANES": lanes,
        "RIVALS": 4,
        "num_warps": max(1, lanes // _CELLS_A_WARP),
    }
    launch(rank_kernel, problem.size, problem.device, **shared)
    programs = problem.size * triton.cdiv(samples, paths)
    launch(draw_kernel, programs, problem.device, **shared, draws=draws, ahead=ahead, samples=samples, PATHS=paths)
    return (ahead - ahead.mT).double().div_(samples * UNIT.value), fault


@triton.jit
def _rounded(values: tl.tensor) -> tl.tensor:
    """Round float64 as `torch.round` does, with halves to even. NaN becomes 0."""
    size = tl.abs(values)
    whole = tl.where(size < WHOLE_FROM, (size + WHOLE_FROM) - WHOLE_FROM, size)
    return tl.where(values > 0, whole, tl.where(values < 0, -whole, 0.0))


@triton.jit
def _at(values: tl.tensor, is_wanted: tl.tensor) -> tl.tensor:
    """Take the one wanted entry of each row, `[X, 1]`."""
    return tl.sum(tl.where(is_wanted, values, 0), 1, keep_dims=True)


@triton.jit
def _starts(starts: tl.tuple, at: tl.tensor, live: tl.tensor, RULES: tl.constexpr) -> tl.tuple:
    scores = ()
    for expert in tl.static_range(len(RULES)):
        start = tl.zeros(live.shape, starts[0].dtype.element_ty)
        if HAS_START & RULES[expert]:
            start = tl.load(starts[expert] + at, live, 0.0)
        scores += (start,)
    return scores


@triton.jit
def _contextual_pi(
    scores: tl.tuple,
    weights: tl.tensor,
    unplaced: tl.tensor,
    left: tl.tensor,
    length: tl.tensor,
    RULES: tl.constexpr,
    RIVALS: tl.constexpr,
) -> tl.tensor:
    pi = tl.zeros(unplaced.shape, tl.float64)
    for expert in tl.static_range(len(RULES)):
        if not PAIRWISE & RULES[expert]:
            if SIGN & RULES[expert]:
                share = sign_votes(scores[expert], unplaced, length, RIVALS).to(tl.float64)
            else:
                share = scores[expert].to(tl.float64) * left.to(tl.float64)
            pi += share * tl.load(weights + expert)
    return pi


@triton.jit(do_not_specialize=["size", "width"])
def rank_kernel(
    tables: tl.tuple,
    starts: tl.tuple,
    weights: tl.tensor,
    must_precede: tl.tensor,
    lengths: tl.tensor,
    size: tl.tensor,
    width: tl.tensor,
    canonical: tl.tensor,
    pairwise: tl.tensor,
    fault: tl.tensor,
    temperature: tl.float64,
    RULES: tl.constexpr,
    LANES: tl.constexpr,
    RIVALS: tl.constexpr,
) -> None:
    """For one extract: check its values, list its sentences by first pi, and sum their pairwise preferences."""
    extract = tl.program_id(0).to(tl.int64)
    lane = tl.arange(0, LANES)[None, :]
    stated = tl.load(lengths + extract)
    length = tl.minimum(tl.maximum(stated, 0), width).to(tl.int32)
    base = extract * width * width
    live = lane < length
    scores = _starts(starts, extract * width + lane, live, RULES)

    # x * 0 is NaN exactly when x is not finite.
    poison = tl.zeros(live.shape, tl.float64)
    for expert in tl.static_range(len(RULES)):
        poison += scores[expert] * 0 + tl.load(weights + expert) * 0
    net = tl.zeros(live.shape, tl.float64)
    rival = 0
    while rival < length:
        others = live & (lane != rival)
        net += pair_terms(tables, weights, base, lane, rival, others, width, RULES)[0]
        for expert in tl.static_range(len(RULES)):
            poison += tl.load(tables[expert] + base + (rival * width + lane), others, 0.0) * 0
        rival += 1

    pi = net + _contextual_pi(scores, weights, live, length, length, RULES, RIVALS)
    pi = _rounded(pi * PI_STEPS / temperature)
    rank = tl.zeros(live.shape, tl.int32)
    rival = 0
    while rival < length:
        theirs = _at(pi, lane == rival)
        rank += ((theirs < pi) | ((theirs == pi) & (rival < lane))).to(tl.int32)
        rival += 1
    tl.store(canonical + extract * width + rank, lane, live)
    tl.store(pairwise + extract * width + rank, net, live)
    tl.store(fault, 1, (stated != length) | (tl.max((poison != 0).to(tl.int32)) != 0))


@triton.jit(do_not_specialize=["size", "width", "samples"])
def draw_kernel(
    tables: tl.tuple,
    starts: tl.tuple,
    weights: tl.tensor,
    must_precede: tl.tensor,
    lengths: tl.tensor,
    size: tl.tensor,
    width: tl.tensor,
    canonical: tl.tensor,
    pairwise: tl.tensor,
    fault: tl.tensor,
    temperature: tl.float64,
    draws: tl.tensor,
    ahead: tl.tensor,
    samples: tl.tensor,
    RULES: tl.constexpr,
    LANES: tl.constexpr,
    RIVALS: tl.constexpr,
    PATHS: tl.constexpr,
) -> None:
    """Follow PATHS samples of one extract. A row is a sample, and its lanes hold the sentences as they were ranked."""
    extract = (tl.program_id(0) % size).to(tl.int64)
    sample = tl.program_id(0) // size * PATHS + tl.arange(0, PATHS)[:, None]
    lane = tl.broadcast_to(tl.arange(0, LANES)[None, :], (PATHS, LANES))
    length = tl.minimum(tl.maximum(tl.load(lengths + extract), 0), width).to(tl.int32)
    base = extract * width * width
    unplaced = lane < length
    sentence = tl.load(canonical + extract * width + lane, unplaced, 0)
    net = tl.load(pairwise + extract * width + lane, unplaced, 0.0)
    scores = _starts(starts, extract * width + sentence, unplaced, RULES)

    blockers = tl.zeros(lane.shape, tl.int32)
    if must_precede is not None:
        rival = 0
        while rival < length:
            blockers += tl.load(must_precede + base + (rival * width + sentence), unplaced, 0) != 0
            rival += 1

    so_far = tl.zeros(lane.shape, tl.float64)
    faulty = tl.zeros(lane.shape, tl.int1)
    step = 0
    while step < length - 1:
        left = length - step
        candidate = unplaced
        if must_precede is not None:
            is_stuck = tl.max((unplaced & (blockers == 0)).to(tl.int32), 1, keep_dims=True) == 0
            candidate = unplaced & ((blockers == 0) | is_stuck)
            faulty |= is_stuck
        pi = net + _contextual_pi(scores, weights, unplaced, left, length, RULES, RIVALS)
        top = tl.max(tl.where(candidate, pi, -float("inf")), 1, keep_dims=True)
        odds = tl.where(candidate, tl.exp((pi - top) / (left.to(tl.float64) * temperature)), 0.0)
        chances = odds / tl.sum(odds, 1, keep_dims=True)
        faulty |= chances * 0 != 0
        so_far += chances

        # Rounding can leave the total just short of the draw, and NaN reaches nothing: the last candidate then.
        draw = tl.load(draws + step * samples + sample, sample < samples, 0.0)
        reached = tl.min(tl.where(candidate & (tl.cumsum(chances, 1) > draw), lane, LANES), 1, keep_dims=True)
        is_chosen = lane == tl.minimum(reached, tl.max(tl.where(candidate, lane, 0), 1, keep_dims=True))
        chosen = _at(sentence, is_chosen)
        unplaced &= ~is_chosen

        # A pair is settled when its first sentence is placed.
        row = base + (chosen * width + sentence)
        gain = _rounded((_at(so_far, is_chosen) - so_far) * UNIT).to(tl.int64)
        tl.atomic_add(ahead + row, gain, unplaced & (sample < samples), sem="relaxed")

        net -= pair_terms(tables, weights, base, sentence, chosen, unplaced, width, RULES)[0]
        if must_precede is not None:
            blockers -= tl.load(must_precede + row, unplaced, 0) != 0
        scores = _carried(scores, tables, row, unplaced, step, RULES)
        step += 1

    faulty |= unplaced & (blockers != 0)  # a sentence that must precede itself is left over
    tl.store(fault, 1, tl.max(faulty.to(tl.int32)) != 0)


@triton.jit
def _carried(
    scores: tl.tuple, tables: tl.tuple, row: tl.tensor, mask: tl.tensor, step: tl.tensor, RULES: tl.constexpr
) -> tl.tuple:
    """Return each expert's scores once the sentence with this `row` of the tables is placed."""
    updated = ()
    for expert in tl.static_range(len(RULES)):
        score = scores[expert]
        if not PAIRWISE & RULES[expert]:
            said = tl.load(tables[expert] + row, mask, 0.0)
            if SUM & RULES[expert]:
                score += said
            elif MAX & RULES[expert]:
                score = tl.where(step == 0, said, tl.maximum(score, said))
            else:
                score = said
        updated += (score,)
    return updated
