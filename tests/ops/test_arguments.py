import pytest
import torch

from sentorder_torch import ops

SQUARE = torch.zeros(2, 3, 3)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: ops.greedy(torch.zeros(3, 3)), r"shape \[B, n, n\], got \[3, 3\]"),
        (lambda: ops.greedy(torch.zeros(1, 3, 4)), r"shape \[B, n, n\], got \[1, 3, 4\]"),
        (lambda: ops.greedy([]), "empty"),
        (lambda: ops.greedy([SQUARE]), r"preferences\[0\] must be Pairwise or Contextual"),
        (lambda: ops.greedy(SQUARE.numpy()), "must be a tensor or a sequence"),
        (lambda: ops.greedy([ops.Pairwise(SQUARE), ops.Pairwise(SQUARE[:1])]), r"preferences\[1\] has shape"),
        (lambda: ops.greedy([ops.Pairwise(SQUARE), ops.Pairwise(SQUARE.to("meta"))]), r"\[1\] is on meta"),
        (lambda: ops.greedy(SQUARE, [3]), r"lengths must have shape \[2\]"),
        (lambda: ops.greedy(SQUARE, [2.5, 3]), "lengths must hold integers"),
        (lambda: ops.greedy(SQUARE, weights=[1, 2]), r"weights must have shape \[1\]"),
        (lambda: ops.greedy(SQUARE, must_precede=SQUARE), "must be a bool tensor"),
        (lambda: ops.greedy(SQUARE, must_precede=SQUARE[0].bool()), "must_precede has shape"),
        (lambda: ops.greedy(SQUARE, backend="cuda"), "backend must be one of"),
        (lambda: ops.greedy(SQUARE.to("meta"), backend="numba"), "runs on the CPU"),
        (lambda: ops.Contextual(SQUARE, carry="mean"), "carry must be one of"),
        (lambda: ops.Contextual(SQUARE, compare="ratio"), "compare must be one of"),
        (lambda: ops.Contextual(SQUARE, start=torch.zeros(3)), r"start must have shape \[2, 3\]"),
        (lambda: ops.Contextual(SQUARE).matrix_given(torch.tensor([0, 1])), r"placed must have shape \[2, k\]"),
        (lambda: ops.Contextual(SQUARE).matrix_given(torch.tensor([[0], [3]])), "indices below 3"),
        (lambda: ops.Contextual(SQUARE).matrix_given(torch.tensor([[-1, 2], [0, 1]])), "then only -1"),
    ],
)
def test_wrong_arguments_are_named(call, message):
    with pytest.raises((ValueError, TypeError), match=message):
        call()
