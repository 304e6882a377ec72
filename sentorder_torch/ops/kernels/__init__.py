"""Fused kernels. Each module imports its compiler, so import one only to run it."""

from torch import Tensor

from ..preferences import Carry, Contextual, Pairwise, Preference

# A preference's rule, as bits that a kernel can test.
PAIRWISE, MAX, SUM, SIGN, HAS_START = 1, 2, 4, 8, 16

# The kernels keep each sentence's pairwise total and subtract from it as rivals are placed. Once what is
# left falls below this share of the total, rounding from the large terms could show, so they sum afresh.
RECOUNT_BELOW = 2.0**-16


def rule_bits(preference: Preference) -> int:
    if isinstance(preference, Pairwise):
        return PAIRWISE
    carry = {"last": 0, "max": MAX, "sum": SUM}[preference.carry]
    return carry | SIGN * (preference.compare == "sign") | HAS_START * (preference.start is not None)


def from_rule_bits(rule: int, table: Tensor, start: Tensor) -> Preference:
    if rule & PAIRWISE:
        return Pairwise(table)
    carry: Carry = "max" if rule & MAX else "sum" if rule & SUM else "last"
    return Contextual(table, carry, "sign" if rule & SIGN else "difference", start if rule & HAS_START else None)
