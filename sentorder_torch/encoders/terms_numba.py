"""The cosines of `Terms` on the CPU: a small hash table for each extract, in place of a search through the batch."""

from typing import Any

import numpy as np
import torch
from torch import Tensor

from ..data.sentences import Tokens
from ..runtime.forks import run_in_parts
from ..runtime.jit import kernel
from ..runtime.lookup import bits_for

_ROWS_WORTH_A_THREAD = 1 << 11


def term_cosines(text: Tokens, sources: Tokens, source_extract: Tensor, width: int) -> tuple[Tensor, Tensor]:
    """Compute `terms.TERM_COSINES`."""
    own_extract = torch.arange(len(text.term_counts), device="cpu") // width
    return _cosines_of(text, own_extract, text, width), _cosines_of(sources, source_extract, text, width)


def _cosines_of(rows: Tokens, extract: Tensor, text: Tokens, width: int) -> Tensor:
    """`[S, n]`: between S sentences and those of the `[S]` extracts that they belong to."""
    cosines = np.zeros((len(extract), width), np.float32)
    theirs, own = ((each.terms.numpy(), np.append(0, each.term_counts.numpy().cumsum())) for each in (rows, text))
    run_in_parts(
        lambda *part: _fill(*theirs, extract.numpy(), *own, cosines, *part), len(extract), _ROWS_WORTH_A_THREAD
    )
    return torch.from_numpy(cosines)


@kernel
def _fill(
    terms: Any, starts: Any, extracts: Any, own: Any, own_starts: Any, cosines: Any, begin: int, end: int
) -> None:
    width, current, shift, first = cosines.shape[1], -1, 0, 0
    heads = links = holders = np.empty(0, np.int32)
    for row in range(begin, end):
        if extracts[row] != current:
            current = extracts[row]
            first, count = own_starts[current * width], own_starts[(current + 1) * width] - own_starts[current * width]
            bits = bits_for(8 * count)
            heads, shift = np.full(1 << bits, -1, np.int32), 64 - bits
            links, holders = np.empty(count, np.int32), np.empty(count, np.int32)
            for sentence in range(width):
                for at in range(own_starts[current * width + sentence], own_starts[current * width + sentence + 1]):
                    slot = own[at] >> shift  # a negative one counts from the end
                    links[at - first], holders[at - first], heads[slot] = heads[slot], sentence, at - first
        for at in range(starts[row], starts[row + 1]):
            entry = heads[terms[at] >> shift]
            while entry >= 0:
                cosines[row, holders[entry]] += own[first + entry] == terms[at]
                entry = links[entry]
        for sentence in range(width):
            size = own_starts[current * width + sentence + 1] - own_starts[current * width + sentence]
            cosines[row, sentence] /= np.sqrt(np.float32(max(1, size * (starts[row + 1] - starts[row]))))
