"""The sampling behind `consensus` on the CPU: threads share out the extracts, SIMD lanes the samples of one."""

from typing import Any

import numpy as np
import torch
from torch import Tensor

from ...jit import inlined, kernel, run_in_parts
from ..paths import summed
from ..preferences import SCORE_TOLERANCE
from ..problem import Problem
from . import MAX, SIGN, SUM, rule_bits

_CELLS_WORTH_A_THREAD = 1 << 16


def ahead(problem: Problem, draws: Tensor, temperature: float) -> Tensor:
    """`[B, n, n]`, which less its transpose is the same as `sampling._ahead` less its own."""
    net, contextual, edges = summed(problem)
    size, n, samples = problem.size, problem.width, draws.shape[2]
    tables = net.new_empty(len(contextual), size, n + 1, n, dtype=problem.dtype)  # the last row is the start
    for table, (_, preference) in zip(tables, contextual, strict=True):
        table[:, :n], table[:, n] = preference.table, preference._start()
    rules = np.array([rule_bits(preference) for _, preference in contextual], np.int64)
    weights = np.array([float(weight) for weight, _ in contextual], np.float64)
    constraints = np.zeros((0, n, n), bool) if edges is None else edges.numpy()
    total = torch.zeros_like(net)
    inputs = (net.numpy(), rules, weights, tables.numpy(), constraints, problem.lengths.numpy(), draws[:, 0].numpy())
    run_in_parts(
        lambda begin, end: _sample(*inputs, float(temperature), total.numpy(), begin, end),
        size,
        _CELLS_WORTH_A_THREAD // (samples * n * n),
    )
    return total


@inlined
def _add_signs(pi: Any, scores: Any, unplaced: Any, weight: float, length: int) -> None:
    tolerance = scores.dtype.type(SCORE_TOLERANCE)
    for u in range(length):
        for v in range(u):
            for k in range(pi.shape[1]):
                mine, theirs = scores[u, k], scores[v, k]
                wins = np.float64(mine > theirs + tolerance * abs(theirs))
                vote = weight * (wins - np.float64(theirs > mine + tolerance * abs(mine)))
                pi[u, k] += vote * unplaced[v, k]
                pi[v, k] -= vote * unplaced[u, k]


@inlined
def _draw(pi: Any, open_: Any, draws: Any, scale: float, length: int, row: Any, chosen: Any) -> None:
    """Turn `pi` into chances, and choose by them. `open_` is 1 at the candidates."""
    samples = pi.shape[1]
    row[:] = -np.inf
    for u in range(length):
        for k in range(samples):
            row[k] = pi[u, k] if open_[u, k] != 0 and pi[u, k] > row[k] else row[k]
    for u in range(length):
        for k in range(samples):
            pi[u, k] = _exp((pi[u, k] - row[k]) * scale) if open_[u, k] != 0 else 0.0
    row[:] = 0
    for u in range(length):
        for k in range(samples):
            row[k] += pi[u, k]
    for k in range(samples):
        row[k] = 1 / row[k]
    for u in range(length):
        for k in range(samples):
            pi[u, k] *= row[k]
    row[:] = 0
    for u in range(length):
        for k in range(samples):
            chosen[k] = u if open_[u, k] != 0 and not row[k] > draws[k] else chosen[k]
            row[k] += pi[u, k]


@inlined
def _exp(x: float) -> float:
    """For x <= 0, in arithmetic that vectorises: a series for exp(x / 256), squared eight times."""
    y = (-50.0 if x < -50.0 else x) / 256
    y = 1 + y * (1 + y * (1 / 2 + y * (1 / 6 + y * (1 / 24 + y * (1 / 120 + y * (1 / 720 + y * (1 / 5040)))))))
    for _ in range(8):
        y *= y
    return y


@kernel
def _sample(
    net: Any,
    rules: Any,
    weights: Any,
    tables: Any,
    edges: Any,
    lengths: Any,
    draws: Any,
    temperature: float,
    total: Any,
    begin: int,
    end: int,
) -> None:
    n, samples = draws.shape
    pi, pairwise, so_far = np.empty((n, samples)), np.empty((n, samples)), np.empty((n, samples))
    unplaced, open_, blockers = np.empty((n, samples)), np.empty((n, samples)), np.empty((n, samples))
    scores = np.empty((len(rules), n, samples), tables.dtype)
    row, chosen, speaks = np.empty(samples), np.zeros(samples, np.int64), np.empty(len(rules), np.bool_)
    for extract in range(begin, end):
        length = min(max(lengths[extract], 0), n)
        for expert in range(len(rules)):
            speaks[expert] = weights[expert] != 0 and tables[expert, extract].any()
        for u in range(length):
            pairwise[u], so_far[u], unplaced[u] = net[extract, u].sum(), 0, 1
            blockers[u] = edges[extract, :, u].sum() if len(edges) else 0
            for expert in range(len(rules)):
                scores[expert, u] = tables[expert, extract, n, u]
        for step in range(length - 1):
            left = length - step
            for u in range(length):
                for k in range(samples):
                    pi[u, k] = pairwise[u, k]
                    open_[u, k] = unplaced[u, k] if blockers[u, k] == 0 else 0.0
            for expert in range(len(rules)):
                if speaks[expert] and rules[expert] & SIGN:
                    _add_signs(pi, scores[expert], unplaced, weights[expert], length)
                elif speaks[expert]:
                    factor = weights[expert] * left
                    for u in range(length):
                        for k in range(samples):
                            pi[u, k] += factor * scores[expert, u, k]
            _draw(pi, open_, draws[step], 1 / (left * temperature), length, row, chosen)
            for u in range(length):
                for k in range(samples):
                    so_far[u, k] += pi[u, k]
            for k in range(samples):
                q = chosen[k] if chosen[k] < length else 0
                for u in range(length):
                    # A pair is settled when its first sentence is placed.
                    total[extract, q, u] += unplaced[u, k] * (so_far[q, k] - so_far[u, k])
                    pairwise[u, k] += net[extract, q, u]
                unplaced[q, k] = 0
                if len(edges):
                    for u in range(length):
                        blockers[u, k] -= edges[extract, q, u]
            for expert in range(len(rules)):
                if speaks[expert]:
                    _carry(scores[expert], tables[expert, extract], rules[expert], chosen, length, step == 0)


@inlined
def _carry(scores: Any, table: Any, rule: int, chosen: Any, length: int, is_first: bool) -> None:
    for k in range(len(chosen)):
        placed = table[chosen[k]]
        if rule & SUM:
            for u in range(length):
                scores[u, k] += placed[u]
        elif rule & MAX and not is_first:
            for u in range(length):
                scores[u, k] = max(scores[u, k], placed[u])
        else:
            for u in range(length):
                scores[u, k] = placed[u]
