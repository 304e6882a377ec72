"""The decoders as PyTorch custom operators, so that `torch.compile` keeps each as one node."""

from collections.abc import Callable
from functools import wraps
from typing import Any, TypeVar, cast

import torch
from torch import Tensor

from .kernels import from_rule_bits, rule_bits
from .preferences import start_of, table_of
from .problem import Problem

Function = TypeVar("Function", bound=Callable[..., Any])

# `torch.library.custom_op` would cost over a second at its first call.
_library = torch.library.Library("sentorder", "DEF")
_PROBLEM = (
    "Tensor[] tables, Tensor[] starts, int[] rules, Tensor weights, Tensor lengths, Tensor? must_precede, "
    "float sign_temperature"
)
_PARTS = _PROBLEM.count(",") + 1


def operator(name: str, options: str, blank: Callable[..., Any], results: int = 1) -> Callable[[Function], Function]:
    """Register a function of a `Problem` and positional `options`. It runs without gradients.

    Args:
        options: their schema.
        blank: takes the same arguments, and gives unfilled results of the right shapes.
    """

    def register(function: Function) -> Function:
        def run(*arguments: Any) -> Any:
            result = function(_joined(*arguments[:_PARTS]), *arguments[_PARTS:])
            return result.contiguous() if results == 1 else tuple(each.contiguous() for each in result)

        _library.define(f"{name}({_PROBLEM}, {options}) -> ({', '.join(['Tensor'] * results)})")
        _library.impl(name, run, "CompositeExplicitAutograd")
        torch.library.register_fake(
            f"sentorder::{name}",
            lambda *arguments: blank(_joined(*arguments[:_PARTS]), *arguments[_PARTS:]),
            lib=_library,
        )
        registered = getattr(torch.ops.sentorder, name).default

        @wraps(function)
        def call(problem: Problem, *arguments: Any) -> Any:
            with torch.no_grad():
                if torch.compiler.is_compiling():
                    return registered(*parts_of(problem), *arguments)
                return function(problem, *arguments)

        return cast(Function, call)

    return register


def parts_of(problem: Problem) -> tuple[Any, ...]:
    """Flatten a problem into an operator's arguments. A list cannot hold None, so `lengths` fills a missing start."""
    tables = [table_of(each).detach() for each in problem.preferences]
    starts = [problem.lengths if (start := start_of(each)) is None else start.detach() for each in problem.preferences]
    rules = [rule_bits(each) for each in problem.preferences]
    weights = problem.weights.detach()
    return tables, starts, rules, weights, problem.lengths, problem.must_precede, float(problem.sign_temperature)


def _joined(
    tables: list[Tensor],
    starts: list[Tensor],
    rules: list[int],
    weights: Tensor,
    lengths: Tensor,
    must_precede: Tensor | None,
    sign_temperature: float,
) -> Problem:
    """Reverse `parts_of`. `Problem.of` makes the tensors contiguous, as kernels need; a compiler may not."""
    return Problem.of(
        list(map(from_rule_bits, rules, tables, starts)), lengths, weights, must_precede, sign_temperature
    )
