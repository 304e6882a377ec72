"""For a summariser that emits strings: a reward for its generations, and sentence vectors from its token states."""

import math
import re
import warnings
from collections import Counter
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
import torch
from torch import Tensor

from .errors import InputError, SentorderWarning, check_count
from .models.orderer import Orderer
from .models.panel import Panel
from .ops.padding import can_read, check_integers
from .records.extract import Extract
from .records.values import describe
from .text.endings import is_finished
from .text.splitting import LIST_ITEM, sentence_spans
from .text.words import scan

__all__ = ["CoherenceReward", "pool_sentences", "sentence_ids"]

Completion = str | Sequence[Mapping[str, Any]]

_END_TOKENS = re.compile(r"</s>|<pad>|<eos>|<\|\w+\|>")
_STUTTER = re.compile(r"([^\w\s=*-])\1{7}|\b([^\W\d]+)(?:\s+\2\b){3}", re.IGNORECASE)
_FULL_LENGTH = 6
_LEAST_WORDS = 3
_RUN = 3
_MOST_REPEATED = 0.3


class CoherenceReward:
    """A reward function in the shape that Hugging Face's TRL trainers call. It judges order, and not content.

    A sound text gets sigmoid(2 * score), between 0 and 1; for a learned model 0.5 is chance. Under six sentences
    it is drawn towards 0.5. A flawed one is always lower. It gets -1 if it has too few sentences, or more than the
    model takes. It loses 1 if it is cut off, stutters, or repeats a sentence or three tenths of its trigrams.

    Args:
        orderer: gives the score; the built-in model if not given.
        language: an ISO 639-1 code, for splitting sentences.
        min_sentences: how many finished sentences of three or more words a text needs.

    >>> reward = CoherenceReward()
    >>> good, worse, cut_off, empty = reward(
    ...     completions=[
    ...         "A barge hit the bridge on Monday. It was closed for a week.",
    ...         "It was closed for a week. A barge hit the bridge on Monday.",
    ...         "A barge hit the bridge on Monday. It was closed for a week. After the",
    ...         "",
    ...     ]
    ... )
    >>> good > worse > 0 > cut_off > empty
    True
    """

    def __init__(self, orderer: Orderer | None = None, *, language: str = "en", min_sentences: int = 2) -> None:
        check_count("min_sentences", min_sentences, 2)
        self.orderer = Orderer.load() if orderer is None else orderer
        self.language = language
        self.min_sentences = min_sentences
        self.__name__ = "coherence"  # trainers log a reward under it

    def __call__(
        self, prompts: object = None, completions: Sequence[Completion] | None = None, **columns: Any
    ) -> list[float]:
        """A finite reward for each completion: a string, or chat messages of which the last is judged.

        Trainers also pass `prompts` and their data set's other `columns`, which are not used.
        """
        if completions is None or isinstance(completions, str):
            raise InputError(f"give a list of generations as completions=..., got {describe(completions)}")
        panel = self.orderer.panel
        drafts = [self._draft(_text_of(each), panel) for each in completions]
        with warnings.catch_warnings(action="ignore", category=SentorderWarning):  # early generations are often noise
            scores = iter(list(self.orderer.score_many(each.text for each in drafts if each is not None)))
        return [-1.0 if each is None else _bounded(next(scores), len(each.text)) - each.is_flawed for each in drafts]

    def _draft(self, text: str, panel: Panel) -> "_Draft | None":
        text = _END_TOKENS.sub("", text)
        sentences = [text[begin:end] for begin, end in sentence_spans(text, self.language)]
        # In a list whose items have no full stops, the last needs none.
        is_bare_list = all(LIST_ITEM.match(each) and not is_finished(each) for each in sentences[-2:])
        is_cut_off = not is_bare_list and not is_finished(text)
        words = scan(sentences[: len(sentences) - is_cut_off])
        spelt = [tuple(each) for each in np.split(words.tokens, words.counts.cumsum()[:-1])]
        counts = Counter(filter(None, spelt))
        if sum(len(each) >= _LEAST_WORDS for each in counts) < self.min_sentences:
            return None
        tokens = words.tokens.tolist()
        runs = list(zip(*(tokens[start:] for start in range(_RUN)), strict=False))
        repeats = max(counts.values()) > 1 or len(set(runs)) < (1 - _MOST_REPEATED) * len(runs)
        try:
            judged = panel.check([text for text, own in zip(sentences, spelt, strict=False) if own])
        except InputError:  # too long for the model
            return None
        return _Draft(judged, is_cut_off or repeats or bool(_STUTTER.search(text)))


class _Draft(NamedTuple):
    text: Extract
    is_flawed: bool


def _bounded(score: float, sentences: int) -> float:
    """Two sentences are easy to get right, so a short text's score counts for its share of a longer one's choices."""
    share = min(1, math.lgamma(sentences + 1) / math.lgamma(_FULL_LENGTH + 1))
    return 1 / (1 + math.exp(-min(max(2 * score * share, -30), 30)))


def _text_of(completion: Completion) -> str:
    content: Any = completion
    if isinstance(content, list | tuple) and all(isinstance(message, Mapping) for message in content):
        content = (content[-1].get("content") if content else None) or ""
        if isinstance(content, list):
            content = "".join(part.get("text", "") for part in content)
    if not isinstance(content, str):
        raise InputError(f"a completion must be a string or a list of messages, got {describe(completion)}")
    return content


def sentence_ids(texts: Sequence[str], offsets: Tensor, *, language: str = "en") -> Tensor:
    """The sentence that each token is in, `[B, T]` on the device of `offsets`; -1 for special tokens and padding.

    Args:
        offsets: `[B, T, 2]`, as a fast tokenizer gives with `return_offsets_mapping=True`.
    """
    if not isinstance(offsets, Tensor) or offsets.ndim != 3 or (len(offsets), offsets.shape[2]) != (len(texts), 2):
        raise ValueError(f"offsets must be a tensor of shape [{len(texts)}, T, 2]")
    starts = [[begin for begin, _ in sentence_spans(text, language)] for text in texts]
    width = max(map(len, starts), default=0)
    table = torch.tensor([each + [2**62] * (width + 1 - len(each)) for each in starts], device=offsets.device)
    begin, end = offsets.long().unbind(2)
    # By its last character, because a token may start with the space before its sentence.
    return (torch.searchsorted(table.view(len(texts), width + 1).long(), end - 1, right=True) - 1).where(
        end > begin, -1
    )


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
