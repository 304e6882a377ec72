"""The greedy decoder."""

from torch import Tensor

from ..runtime.backends import Backend, Computation, resolve_backend
from .kernels import greedy_torch, small_problem
from .operators import operator
from .padding import Lengths, check_lengths
from .problem import Preferences, Problem, Weights

_TRITON_MAX_WIDTH = 1024  # a kernel holds an extract's state in registers


def fits_triton(problem: Problem, *_: object) -> bool:
    return problem.width <= _TRITON_MAX_WIDTH


GREEDY = Computation("greedy", greedy_torch.greedy, lambda problem, _: (small_problem(problem), True))
GREEDY.register("numba", "sentorder_torch.ops.kernels.greedy_numba:greedy")
GREEDY.register("triton", "sentorder_torch.ops.kernels.greedy_triton:greedy", suits=fits_triton)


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

    >>> import torch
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
    order, fault = GREEDY.run(backend, problem.device, problem, check_values)
    if check_values and not order.is_meta and fault:
        problem.raise_fault()
    return order
