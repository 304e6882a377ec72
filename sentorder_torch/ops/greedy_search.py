"""`greedy`, and the choice of the backend that runs it."""

import warnings
from collections.abc import Callable
from typing import Literal, get_args

import torch
from torch import Tensor

from ..errors import InputError, SentorderWarning, check_choice
from .kernels import greedy_torch
from .operators import operator
from .padding import Lengths, check_lengths
from .preferences import Contextual, Pairwise, Preference
from .problem import Preferences, Problem, Weights

Backend = Literal["auto", "torch", "numba", "triton"]
Decoded = tuple[Tensor, Tensor]

_triton_works: dict[torch.device, bool] = {}


def greedy(
    preferences: Preferences,
    lengths: Lengths = None,
    *,
    weights: Weights = None,
    must_precede: Tensor | None = None,
    backend: Backend = "auto",
    check_values: bool = True,
) -> Tensor:
    """Order each extract by placing, at every step, the candidate that the rest most prefer first.

    That is the u with the highest pi(u), the sum over unplaced v of PREF(u, v, Q) - PREF(v, u, Q), where Q
    is what has been placed so far (Cohen, Schapire and Singer 1999; Bollegala, Okazaki and Ishizuka 2005).
    Ties go to the lowest index. Padding and diagonals are never read.

    Args:
        preferences: a `[B, n, n]` tensor, or a sequence of `Pairwise` and `Contextual`. Any finite values
            whose sums do not overflow.
        lengths: `[B]`, the number of real sentences in each extract; n if not given. Or a `[B, n]` mask that is
            true at them, wherever they are.
        weights: one for each preference, used as they are; 1 if not given.
        must_precede: `[B, n, n]` bool; `must_precede[b, u, v]` forces u before v.
        backend: `"auto"` takes the fused kernel for the device. All give the same orders.
        check_values: raise on scores that are not finite, impossible lengths and circular constraints.
            This makes the host wait for a GPU. Without it, such extracts get an arbitrary permutation.

    Returns:
        `[B, n]` int64 sentence indices, first to last, padded with -1.

    >>> greedy(torch.tensor([[[0.5, 0.1, 0.8], [0.9, 0.5, 0.7], [0.2, 0.3, 0.5]]]))
    tensor([[1, 0, 2]])
    """
    problem = Problem.of(preferences, lengths, weights, must_precede)
    return problem.to_slots(greedy_of(problem, backend, check_values))


@operator("greedy", "str backend, bool check_values", lambda problem, *_: problem.blank(problem.width))
def greedy_of(problem: Problem, backend: Backend, check_values: bool) -> Tensor:
    backend = resolve_backend(backend, problem.device)
    if problem.size == 0 or problem.width == 0:
        if check_values:
            check_lengths(problem.lengths, problem.width)
        return problem.lengths.new_empty(problem.size, problem.width)
    order, fault = _fused(problem, backend) or greedy_torch.greedy(problem, check_values)
    if check_values and not order.is_meta and fault:
        problem.raise_fault()
    return order


def resolve_backend(backend: Backend, device: torch.device) -> Backend:
    check_choice("backend", backend, get_args(Backend))
    if backend == "auto":
        return "numba" if device.type == "cpu" else "triton" if device.type == "cuda" else "torch"
    if backend == "numba" and device.type != "cpu":
        raise InputError(f"the numba backend runs on the CPU, but the tensors are on {device}")
    return backend


def _fused(problem: Problem, backend: Backend) -> Decoded | None:
    if backend == "numba":
        from .kernels import greedy_numba

        return greedy_numba.greedy(problem)
    if backend == "triton" and _triton_works.get(problem.device, True):
        try:
            return _triton(problem)
        except torch.OutOfMemoryError:
            raise
        except Exception as error:  # Triton's import, compiler and launcher share no exception type
            _triton_works[problem.device] = False
            cause = (str(error).strip().splitlines() or [type(error).__name__])[-1]
            message = f"the Triton kernel is unusable on {problem.device} ({cause}); using the slower torch backend"
            warnings.warn(message, SentorderWarning, stacklevel=3)
    return None


def _triton(problem: Problem) -> Decoded | None:
    from .kernels import greedy_triton

    if problem.width > greedy_triton.MAX_WIDTH:
        return None
    if problem.device not in _triton_works:
        _check_against_torch(greedy_triton.greedy, problem.device)
        _triton_works[problem.device] = True
    return greedy_triton.greedy(problem)


def _check_against_torch(decode: Callable[[Problem], Decoded], device: torch.device) -> None:
    generator = torch.Generator().manual_seed(0)
    tables = (torch.randint(4, (5, 6, 7, 7), generator=generator, device="cpu") / 4).to(device)
    preferences: list[Preference] = [
        Pairwise(tables[0]),
        Contextual(tables[1], "last", "difference", start=tables[4, :, 0]),
        Contextual(tables[2], "max", "sign"),
        Contextual(tables[3], "sum", "sign"),
    ]
    problem = Problem.of(preferences, [7, 7, 6, 5, 1, 0], [0.1, 0.4, 0.2, 0.3], (tables[4] == 0).tril(-1))
    order, fault = decode(problem)
    if fault or not torch.equal(order, greedy_torch.greedy(problem)[0]):
        raise RuntimeError("it disagrees with PyTorch on a small check")
