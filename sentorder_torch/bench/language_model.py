"""A causal language model's likelihood of a text."""

import os
from collections.abc import Iterator, Sequence
from hashlib import blake2b
from typing import Any, NamedTuple

import numpy as np
import torch
from torch import Tensor
from torch.nn.functional import cross_entropy

from ..errors import InputError, check_count, in_python_terms
from ..ops.padding import padded
from ..runtime.devices import moved, usable_device
from ..runtime.hub import causal_language_model
from ..text.spacing import run_together
from .baseline import Baseline, Order
from .statistics import Floats

_LOGITS_AT_ONCE = 1 << 26
_USUAL_CONTEXT = 2048
_WEIGHTS_HASHED = 1024  # of each tensor


class _Window(NamedTuple):
    """Tokens of one text that the model reads together. Those before `first` are only context."""

    text: int
    tokens: list[int]
    first: int


class LanguageModel(Baseline):
    """Scores an order by the log-likelihood of its sentences as running text, and a text by that for each token.

    Args:
        model: the name or folder of any causal model of Hugging Face's. No code of its own is run.
        context: the most tokens read at once; by default the model's limit, up to 2,048. A longer text is read in
            windows that overlap by half, and each token is scored once.
    """

    @in_python_terms()
    def __init__(
        self,
        model: str | os.PathLike[str],
        *,
        device: torch.device | str = "cpu",
        context: int | None = None,
        beam: int = 8,
    ) -> None:
        super().__init__(beam)
        if context is not None:
            check_count("context", context, 2)
        self.name, self.device = os.fspath(model), usable_device(device)
        self.tokenizer, network = causal_language_model(model)
        limit = getattr(network.config.get_text_config(), "max_position_embeddings", None)
        if context and limit and context > limit:
            raise InputError(f"context must be at most {limit}, which is all that {self.name} can read; got {context}")
        self.context: int = context or min(limit or _USUAL_CONTEXT, _USUAL_CONTEXT)
        self.network = moved(network.float() if self.device.type == "cpu" else network, self.device).eval()
        # Without a token before it, the first word would cost nothing.
        self._start = [each for each in (self.tokenizer.bos_token_id, self.tokenizer.eos_token_id) if each is not None]
        self._check_causal()

    def score_orders(self, sentences: Sequence[str], orders: Sequence[Order]) -> Floats:
        return self.log_likelihoods([run_together([sentences[index] for index in order]) for order in orders])[0]

    def score_texts(self, texts: Sequence[Sequence[str]]) -> Floats:
        totals, counts = self.log_likelihoods([run_together(text).strip() for text in texts])
        return np.where(counts > 0, totals / counts.clip(min=1), np.nan)

    def details(self) -> dict[str, Any]:
        hashed = blake2b(f"{self.context} {self.beam}".encode(), digest_size=6)
        for weight in self.network.parameters():
            hashed.update(weight.detach().flatten()[:_WEIGHTS_HASHED].float().cpu().numpy().tobytes())
        settings = {"name": "language-model", "model": self.name, "context": self.context, "beam": self.beam}
        return {"baseline": settings, "fingerprint": hashed.hexdigest()}

    def log_likelihoods(self, texts: Sequence[str]) -> tuple[Floats, Floats]:
        """Return each text's log-likelihood in nats, and how many tokens that is of. Equal texts tie exactly."""
        numbers: dict[str, int] = {}
        rows = [numbers.setdefault(text, len(numbers)) for text in texts]
        totals, counts = np.zeros((2, len(numbers)))
        waiting = sorted(self._windows(list(numbers)), key=lambda window: len(window.tokens))
        vocabulary = len(self.network.get_input_embeddings().weight)
        while waiting:
            size = max(1, _LOGITS_AT_ONCE // (vocabulary * len(waiting[-1].tokens)))
            batch = waiting[-size:]
            del waiting[-size:]
            owners = [window.text for window in batch]
            np.add.at(totals, owners, self._summed(batch).cpu().numpy())
            np.add.at(counts, owners, [len(window.tokens) - window.first for window in batch])
        if not np.isfinite(totals).all():
            raise InputError(f"{self.name} gave a likelihood that is not finite, in {self.network.dtype}")
        return totals[rows], counts[rows]

    def _windows(self, texts: Sequence[str]) -> Iterator[_Window]:
        """A special token's name in a text is read as words."""
        encodable = [text.encode(errors="replace").decode() for text in texts]
        options = {"add_special_tokens": False, "split_special_tokens": True, "verbose": False}
        for number, own in enumerate(self.tokenizer(encodable, **options)["input_ids"] if texts else ()):
            tokens = self._start[:1] + own
            scored_to = 1
            while scored_to < len(tokens):
                begin = max(0, scored_to - self.context // 2)
                yield _Window(number, tokens[begin : begin + self.context], scored_to - begin)
                scored_to = begin + self.context

    @torch.no_grad()
    def _summed(self, batch: Sequence[_Window]) -> Tensor:
        """Return the `[B]` log-likelihoods of the windows' scored tokens."""
        tokens = padded([window.tokens for window in batch]).to(self.device)
        firsts = torch.tensor([window.first for window in batch], device=self.device)
        is_scored = (tokens >= 0) & (torch.arange(tokens.shape[1], device=self.device) >= firsts[:, None])
        targets = tokens.where(is_scored, -1).roll(-1, 1)
        losses = cross_entropy(self._logits(tokens).flatten(0, 1), targets.flatten(), ignore_index=-1, reduction="none")
        return -losses.view_as(tokens).double().sum(1)

    def _logits(self, tokens: Tensor) -> Tensor:
        """`[B, T]`, padded with -1 on the right -> `[B, T, V]`"""
        output = self.network(input_ids=tokens.clamp(min=0), attention_mask=(tokens >= 0).long(), use_cache=False)
        logits: Tensor = output.logits
        return logits.float()

    @torch.no_grad()
    def _check_causal(self) -> None:
        """transformers loads BERT as a causal model too, though it sees the word that it is asked for."""
        one, other = (self._logits(torch.tensor([[1, last]], device=self.device))[0, 0] for last in (2, 3))
        if not torch.allclose(
            one, other, rtol=0, atol=torch.finfo(self.network.dtype).eps * 16 * one.abs().max().item()
        ):
            raise InputError(f"{self.name} is not a causal language model: it looks at later words")
