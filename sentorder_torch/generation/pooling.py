"""Sentence vectors from a generator's token states."""

from collections.abc import Sequence
from itertools import accumulate
from typing import NamedTuple

import torch
from torch import Tensor

from ..ops.padding import can_read, check_integers
from ..text.splitting import sentence_spans


def sentence_ids(
    texts: Sequence[str | Sequence[str]], offsets: Tensor, *, language: str = "en", text_of_row: Tensor | None = None
) -> Tensor:
    """The sentence that each token is in, `[B, T]` on the device of `offsets`; -1 for special tokens and padding.

    Under truncation the sentences keep their numbers, and one that was cut off has no token.

    Args:
        texts: each a string to split; or a list of sentences, which the tokenizer was given joined by spaces.
        offsets: `[B, T, 2]`, as a fast tokenizer gives with `return_offsets_mapping=True`.
        text_of_row: `[B]`, its `overflow_to_sample_mapping`, if a long text runs over several rows.
    """
    rows = len(texts if text_of_row is None else text_of_row)
    if not isinstance(offsets, Tensor) or offsets.ndim != 3 or (len(offsets), offsets.shape[2]) != (rows, 2):
        raise ValueError(f"offsets must be a tensor of shape [{rows}, T, 2]; for overflowing tokens, give text_of_row")
    starts = [_starts(text, language) for text in texts]
    width = max(map(len, starts), default=0)
    table = torch.tensor([each + [2**62] * (width + 1 - len(each)) for each in starts], device=offsets.device)
    table = table.view(len(texts), width + 1).long()
    table = table if text_of_row is None else table[text_of_row]
    begin, end = offsets.long().unbind(2)
    # By its last character, because a token may start with the space before its sentence.
    return (torch.searchsorted(table, end - 1, right=True) - 1).where(end > begin, -1)


def _starts(text: str | Sequence[str], language: str) -> list[int]:
    if isinstance(text, str):
        return [begin for begin, _ in sentence_spans(text, language)]
    return list(accumulate((len(sentence) + 1 for sentence in text), initial=0))[:-1]


class Pooled(NamedTuple):
    embeddings: Tensor
    """`[B, n, d]`; 0 where there is no sentence."""
    mask: Tensor
    """`[B, n]` bool."""


def pool_sentences(states: Tensor, ids: Tensor, width: int | None = None, *, check_values: bool = True) -> Pooled:
    """The mean of each sentence's token states, with gradients.

    Args:
        states: `[B, T, d]`.
        ids: `[B, T]`: each token's sentence, or -1 for none; see `sentence_ids`.
        width: n, which must exceed every id. Without it, or with `check_values`, the host waits for a GPU.
    """
    if states.ndim != 3 or ids.shape != states.shape[:2]:
        raise ValueError(f"expected states [B, T, d] and ids [B, T], got {list(states.shape)} and {list(ids.shape)}")
    check_integers("ids", ids)
    if width is None:
        width = int(ids.max()) + 1 if ids.numel() else 0
    elif check_values and can_read(ids) and (ids >= width).any():
        raise ValueError(f"a text has {int(ids.max()) + 1} sentences, and width is {width}")
    own = ids[:, None] == torch.arange(width, device=ids.device)[:, None]
    shares = own.to(states.dtype) / own.sum(2, keepdim=True).clamp(min=1)
    return Pooled(shares @ states.where((ids >= 0)[:, :, None], 0), own.any(2))
