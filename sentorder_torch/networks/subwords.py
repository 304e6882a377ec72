"""Sentences as the ids of a Hugging Face tokenizer, in groups of like length."""

import hashlib
import re
from collections.abc import Callable, Iterator, Sequence
from itertools import chain
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from tokenizers import Tokenizer
from torch import Tensor

from ..data.sentences import MIXER, Pieces
from ..text.spelling import untokenised
from ..text.tokeniser import Ids
from ..text.views import View

_MOST_PADDING = 1.1
_TOKENISERS_SPACE = re.compile(r" (?=[.,;:!?%)\]](?:\s|$)|'(?:s|re|ve|ll|d|m)\b)|(?<=[(\[$]) ")


def subwords_view(tokenizer: str, rejoins: bool = False, longest: int | None = None) -> View:
    """Return the view through a fast tokenizer, given as JSON.

    Args:
        rejoins: read "it 's late ." as "it's late.".
        longest: cut each sentence to this many tokens.
    """
    name = hashlib.sha256(tokenizer.encode()).hexdigest()[:16]
    return View(f"subwords/{name}/{rejoins}/{longest}", _Subwords(tokenizer, rejoins, longest))


class _Subwords:
    def __init__(self, definition: str, rejoins: bool, longest: int | None) -> None:
        self.definition = definition
        self.rejoins = rejoins
        self.longest = longest
        self.tokenizer = Tokenizer.from_str(definition)
        self.tokenizer.no_truncation()
        if longest is not None:
            self.tokenizer.enable_truncation(longest)
        self.tokenizer.no_padding()
        self.tokenizer.encode_special_tokens = True  # "[SEP]" in a user's text is text

    def __reduce__(self) -> tuple[Any, ...]:
        return _Subwords, (self.definition, self.rejoins, self.longest)

    def __call__(self, sentences: Sequence[str]) -> tuple[Ids, Ids]:
        whole = [text.encode(errors="replace").decode() for text in sentences]  # lone surrogates are refused
        if self.rejoins:
            whole = [_TOKENISERS_SPACE.sub("", untokenised(text)) for text in whole]
        ids = [each.ids for each in self.tokenizer.encode_batch_fast(whole)]
        return np.fromiter(chain.from_iterable(ids), np.int64), np.fromiter(map(len, ids), np.int64, len(ids))


def content_hashes(text: Pieces) -> Tensor:
    """Return a hash of each sentence's ids, `[S]`: a way to rank sentences that owes nothing to their input order."""
    sentence, position = text.places()
    mixed = (text.values * MIXER + position) * MIXER
    return torch.zeros_like(text.counts).index_add_(0, sentence, (mixed ^ (mixed >> 29)) * MIXER)


def length_groups(
    lengths: NDArray[np.int64], cost: Callable[[NDArray[np.int64]], NDArray[np.int64]], budget: int, slack: int
) -> Iterator[slice]:
    """Cut ascending `[P]` lengths into runs. Each is padded to its last, by a tenth at most or by `slack` tokens.

    Args:
        cost: what one sequence of each padded length takes of the `budget`. One that takes more is a run by itself.
        slack: the padding that costs less than another pass would.
    """
    begin = 0
    while begin < len(lengths):
        rest = lengths[begin:]
        counts = np.arange(1, len(rest) + 1)
        real = rest.cumsum()
        fits = (counts * cost(rest) <= budget) & (counts * rest <= np.maximum(_MOST_PADDING * real, real + slack))
        count = max(1, int(np.append(fits, False).argmin()))
        yield slice(begin, begin + count)
        begin += count
