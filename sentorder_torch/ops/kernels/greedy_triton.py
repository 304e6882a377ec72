"""Greedy ordering on a GPU in one launch. A program holds the state of a few extracts in registers."""

from typing import Any

import torch
import triton
import triton.language as tl
from torch import Tensor

from ...runtime.devices import launch
from .. import kernels, preferences
from ..preferences import start_of, table_of
from ..problem import Problem

PAIRWISE = tl.constexpr(kernels.PAIRWISE)
MAX = tl.constexpr(kernels.MAX)
SUM = tl.constexpr(kernels.SUM)
SIGN = tl.constexpr(kernels.SIGN)
HAS_START = tl.constexpr(kernels.HAS_START)
RECOUNT_BELOW = tl.constexpr(kernels.RECOUNT_BELOW)
SCORE_TOLERANCE = tl.constexpr(preferences.SCORE_TOLERANCE)
PI_TOLERANCE = tl.constexpr(preferences.PI_TOLERANCE)


def greedy(problem: Problem, check_values: bool) -> tuple[Tensor, Tensor]:
    """`greedy_torch.greedy`. Finding faults costs nothing here, so it is done whatever `check_values` says."""
    order = problem.blank(problem.width)
    fault = problem.lengths.new_zeros(())
    tiling = _tiling(problem.width)
    programs = triton.cdiv(problem.size, tiling["EXTRACTS"])
    launch(greedy_kernel, programs, problem.device, **arguments_of(problem), order=order, fault=fault, **tiling)
    return order, fault


def arguments_of(problem: Problem) -> dict[str, Any]:
    """Return a problem as a kernel's arguments. The first table stands in for a missing start."""
    tables = tuple(table_of(each) for each in problem.preferences)
    starts = (start_of(each) for each in problem.preferences)
    return {
        "tables": tables,
        "starts": tuple(tables[0] if start is None else start for start in starts),
        "weights": problem.weights,
        "must_precede": None if problem.must_precede is None else problem.must_precede.view(torch.int8),
        "lengths": problem.lengths,
        "size": problem.size,
        "width": problem.width,
        "RULES": tuple(kernels.rule_bits(each) for each in problem.preferences),
    }


def _tiling(width: int) -> dict[str, int]:
    """A program takes EXTRACTS rows of LANES sentences, and compares them with RIVALS rivals at a time.

    Tuned on a Hopper card, where the fewest warps that hold the state without spilling were fastest.
    """
    lanes = max(4, triton.next_power_of_2(width))
    return {
        "LANES": lanes,
        "RIVALS": 8 if lanes == 32 else min(lanes, 16),
        "EXTRACTS": max(1, 32 // lanes),
        "num_warps": max(1, lanes // 128),
    }


@triton.jit
def _duels(scores: tl.tensor, rivals: tl.tensor) -> tl.tensor:
    """`[X, L]` against `[X, R]`: the rivals that each sentence beats, less those that beat it."""
    # Rivals take the first axis, which a thread holds whole, so the sum needs no exchange between threads.
    mine, theirs = scores[None, :, :], tl.trans(rivals)[:, :, None]
    wins = mine > theirs + tl.abs(theirs) * SCORE_TOLERANCE
    losses = theirs > mine + tl.abs(mine) * SCORE_TOLERANCE
    return tl.sum(wins.to(tl.float32) - losses.to(tl.float32), 0)


@triton.jit
def sign_votes(scores: tl.tensor, unplaced: tl.tensor, longest: tl.tensor, RIVALS: tl.constexpr) -> tl.tensor:
    """`_duels` among the unplaced sentences. The others become NaN, which neither wins nor loses."""
    scores = tl.where(unplaced, scores, float("nan"))
    if scores.shape[1] == RIVALS:
        votes = _duels(scores, scores)
    else:
        votes = tl.zeros(scores.shape, tl.float32)
        block = tl.broadcast_to(tl.arange(0, RIVALS)[None, :], (scores.shape[0], RIVALS))
        begin = 0
        while begin < longest:
            votes += _duels(scores, tl.gather(scores, block + begin, 1))
            begin += RIVALS
    return votes


@triton.jit
def pair_terms(
    tables: tl.tuple,
    weights: tl.tensor,
    base: tl.tensor,
    lane: tl.tensor,
    rival: tl.tensor,
    mask: tl.tensor,
    width: tl.tensor,
    RULES: tl.constexpr,
) -> tl.tuple:
    """What `rival` adds to the pairwise experts' share of each pi, and to the summed sizes of its terms."""
    net = tl.zeros(mask.shape, tl.float64)
    gross = tl.zeros(mask.shape, tl.float64)
    for expert in tl.static_range(len(RULES)):
        if PAIRWISE & RULES[expert]:
            weight = tl.load(weights + expert)
            ahead = tl.load(tables[expert] + base + (lane * width + rival), mask, 0.0).to(tl.float64)
            behind = tl.load(tables[expert] + base + (rival * width + lane), mask, 0.0).to(tl.float64)
            net += (ahead - behind) * weight
            gross += tl.where(ahead - behind == 0, 0.0, tl.abs(ahead) + tl.abs(behind)) * tl.abs(weight)
    return net, gross


@triton.jit
def _recount(
    tables: tl.tuple,
    weights: tl.tensor,
    base: tl.tensor,
    lane: tl.tensor,
    unplaced: tl.tensor,
    longest: tl.tensor,
    width: tl.tensor,
    RULES: tl.constexpr,
) -> tl.tuple:
    """`pair_terms`, summed over all unplaced rivals."""
    net = tl.zeros(unplaced.shape, tl.float64)
    gross = tl.zeros(unplaced.shape, tl.float64)
    rival = 0
    while rival < longest:
        present = tl.gather(unplaced.to(tl.int32), tl.full(unplaced.shape, 0, tl.int32) + rival, 1) != 0
        more, size = pair_terms(tables, weights, base, lane, rival, unplaced & present & (lane != rival), width, RULES)
        net += more
        gross += size
        rival += 1
    return net, gross


@triton.jit(do_not_specialize=["size", "width"])
def greedy_kernel(
    tables: tl.tuple,
    starts: tl.tuple,
    weights: tl.tensor,
    must_precede: tl.tensor,
    lengths: tl.tensor,
    order: tl.tensor,
    fault: tl.tensor,
    size: tl.tensor,
    width: tl.tensor,
    RULES: tl.constexpr,
    LANES: tl.constexpr,
    RIVALS: tl.constexpr,
    EXTRACTS: tl.constexpr,
) -> None:
    # Loops are `while`, because Triton's interpreter cannot run `range` of a run-time value on NumPy 2.4.
    extract = tl.program_id(0).to(tl.int64) * EXTRACTS + tl.arange(0, EXTRACTS)[:, None]
    lane = tl.arange(0, LANES)[None, :]
    stated = tl.load(lengths + extract, extract < size, 0)
    length = tl.minimum(tl.maximum(stated, 0), width).to(tl.int32)
    longest = tl.max(length)
    base = extract * width * width
    live = lane < length
    unplaced = live
    faulty = tl.broadcast_to(stated != length, live.shape)

    # x * 0 is NaN exactly when x is not finite, so one accumulator checks every score that is read.
    poison = tl.zeros(live.shape, tables[0].dtype.element_ty)
    scores = ()
    for expert in tl.static_range(len(RULES)):
        start = tl.zeros(live.shape, poison.dtype)
        if HAS_START & RULES[expert]:
            start = tl.load(starts[expert] + extract * width + lane, live, 0.0)
        poison += start * 0 + (tl.load(weights + expert) * 0).to(poison.dtype)
        scores += (start,)

    blockers = tl.zeros(live.shape, tl.int32)
    if must_precede is not None:
        rival = 0
        while rival < longest:
            blockers += tl.load(must_precede + base + (rival * width + lane), live & (rival < length), 0) != 0
            rival += 1

    net, gross = _recount(tables, weights, base, lane, unplaced, longest, width, RULES)
    counted = gross

    result = tl.full(live.shape, -1, tl.int32)
    step = 0
    while step < longest:
        pi, total = net, gross
        for expert in tl.static_range(len(RULES)):
            if not PAIRWISE & RULES[expert]:
                if SIGN & RULES[expert]:
                    share = sign_votes(scores[expert], unplaced, longest, RIVALS).to(tl.float64)
                else:
                    share = scores[expert].to(tl.float64) * (length - step).to(tl.float64)
                share *= tl.load(weights + expert)
                pi += share
                total += tl.abs(share)

        slack = total * PI_TOLERANCE
        candidate = unplaced & (blockers == 0)
        bar = tl.max(tl.where(candidate, pi - slack, -float("inf")), 1, keep_dims=True)
        # Winners, then other candidates (after NaN), then the rest (in a circle): always a permutation.
        tier = tl.where(candidate, tl.where(pi + slack >= bar, 0, 1), tl.where(unplaced, 2, 3))
        pick = tl.min(tier * LANES + lane, 1, keep_dims=True)
        chosen = pick % LANES
        active = step < length
        faulty |= (pick // LANES == 2) | (unplaced & (step + 1 < length) & (total * 0 != 0))
        result = tl.where(active & (lane == step), chosen, result)

        unplaced &= lane != chosen
        others = live & active & (lane != chosen)
        row = base + (chosen * width + lane)
        if must_precede is not None:
            blockers -= tl.load(must_precede + row, others, 0) != 0
        updated = ()
        for expert in tl.static_range(len(RULES)):
            score = scores[expert]
            if not PAIRWISE & RULES[expert]:
                said = tl.load(tables[expert] + row, others, 0.0)
                poison += said * 0
                if SUM & RULES[expert]:
                    score += said
                elif MAX & RULES[expert]:
                    score = tl.where(step == 0, said, tl.maximum(score, said))
                else:
                    score = said
            updated += (score,)
        scores = updated

        less, smaller = pair_terms(tables, weights, base, lane, chosen, unplaced, width, RULES)
        net -= less
        gross -= smaller
        step += 1
        if tl.max((unplaced & (step + 1 < length) & (gross < counted * RECOUNT_BELOW)).to(tl.int32)) != 0:
            net, gross = _recount(tables, weights, base, lane, unplaced, longest, width, RULES)
            counted = gross

    tl.store(order + extract * width + lane, result, (extract < size) & (lane < width))
    tl.store(fault, 1, tl.max((faulty | (poison != 0)).to(tl.int32)) != 0)
