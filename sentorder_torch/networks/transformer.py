"""A Hugging Face encoder that reads a whole text in one pass."""

import inspect
import json
import os
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from itertools import count
from typing import Any, Self

import numpy as np
import torch
from torch import Tensor, nn

from ..data.batch import Batch
from ..data.extract import Extract
from ..data.sentences import Pieces
from ..errors import InputError, check_count
from ..runtime.devices import Cost
from ..runtime.hub import BUILDING, hugging_face, loading, pretrained
from ..runtime.modes import without_cudnn_attention
from ..text.views import View
from .base import Network, Tables, VectorNetwork, features_of_orders
from .coherence import FeaturesOfOrders
from .coherence_head import CoherenceHead
from .subwords import content_hashes, length_groups, subwords_view
from .word_counts import WordCounter

MAX_TOKENS = 8192
# The pairs of tokens in one pass, and the padding that costs less than another pass.
_LIMITS_ON_A_CPU = (1 << 20, 1 << 6)
_LIMITS_ELSEWHERE = (1 << 25, 1 << 11)
_ACROSS = -2.0
"""Added to attention between sentences. With positions that restart, it is how a token tells its own sentence."""
# A configuration may name code for the library to fetch, and a model folder must never run any.
_CODE_KEYS = ("auto_map", "attn_implementation", "experts_implementation", "custom_pipelines", "quantization_config")


class Transformer(Network, name="transformer"):
    """Positions restart in each sentence. Lower layers attend within a sentence, and upper ones across the text.

    Make one with `from_pretrained`.

    Args:
        encoder: a Hugging Face configuration.
        tokenizer: a fast tokenizer, as JSON.
        local_layers: how many layers attend within a sentence only.
        word_counter, coherence_head: with both, its tables include `CoherenceLogits`, and it scores coherence.
    """

    is_heavy = True

    def __init__(
        self,
        encoder: dict[str, Any],
        tokenizer: str,
        local_layers: int,
        word_counter: WordCounter | None = None,
        coherence_head: CoherenceHead | None = None,
    ) -> None:
        super().__init__()
        check_count("local_layers", local_layers, 0)
        self.encoder = {key: value for key, value in encoder.items() if key[0] != "_" and key not in _CODE_KEYS}
        self.tokenizer = tokenizer
        self.local_layers = local_layers
        with BUILDING.held():
            library = hugging_face()
            config = library.AutoConfig.for_model(**self.encoder)
            self.body = library.AutoModel.from_config(config, dtype=torch.float32, trust_remote_code=False)
        for layer in _layers(self.body):
            layer.register_forward_pre_hook(_swap_mask, with_kwargs=True)
        if getattr(self.body, "pooler", None) is not None:
            self.body.pooler = None
        self.head = VectorNetwork(2 * config.hidden_size)
        self.word_counter = word_counter
        self.coherence_head = coherence_head
        if coherence_head is not None:
            self.head.pairs.add_coherence(None)
        self._view = subwords_view(tokenizer)
        positions = getattr(getattr(self.body, "embeddings", None), "position_embeddings", None)
        padding = getattr(positions, "padding_idx", None)  # RoBERTa and its kin count from after it
        self._first_position = 0 if padding is None else padding + 1
        self._last_position = getattr(config, "max_position_embeddings", MAX_TOKENS) - 1
        self._inputs = set(inspect.signature(self.body.forward).parameters)
        self._mask_is_additive = "deberta" not in config.model_type  # which multiplies by its mask

    @classmethod
    def from_pretrained(cls, name: str | os.PathLike[str]) -> Self:
        """Load an encoder by its name on the Hugging Face hub, or from its folder."""
        tokenizer, model = pretrained(name)
        config = json.loads(model.config.to_json_string(use_diff=False))
        if config.get("is_encoder_decoder"):
            raise InputError(f"{name} is not an encoder; use one such as BERT, RoBERTa or MiniLM")
        with loading(name):
            network = cls(config, tokenizer.backend_tokenizer.to_str(), model.config.num_hidden_layers // 2)
            network._view.read(["\N{SNOWMAN}"])  # fails if the vocabulary lacks its token for unknown words
        state = model.state_dict()
        network.body.load_state_dict({key: state[key] for key in network.body.state_dict()})
        network.eval()._check_masks(name)
        return network

    def coherence_features(self, batch: Batch, tables: Tables | None = None) -> FeaturesOfOrders:
        assert self.word_counter is not None
        return features_of_orders(tables or self(batch), self.word_counter(batch), batch)

    def drop_coherence(self) -> None:
        self.word_counter = self.coherence_head = None
        self.head.pairs.drop_coherence()

    def memory_cost(self) -> Cost:
        return Cost(cell=4096, character=256)

    def view(self) -> View:
        return self._view

    def check(self, extract: Extract) -> None:
        super().check(extract)
        if sum(4 * len(text) + 4 for text in extract.sentences) > MAX_TOKENS:
            _check_tokens(len(self._view.read(extract.sentences)[0]))

    def forward(self, batch: Batch) -> Tables:
        text = batch.text.pieces_of(self)
        (size, width) = batch.document.shape
        sentence, position = text.places()
        counts = text.counts.view(size, width)
        extract = sentence // width
        longest = max(counts.sum(1).tolist(), default=0)
        _check_tokens(longest)
        slots = (extract, _starts(text, size, width).flatten()[sentence] + position)
        packed = torch.stack([text.values, position, sentence % width])
        grid = packed.new_zeros(3, size, max(1, longest))
        grid[2] = -1
        grid[:, *slots] = packed
        vectors = (
            self._pool(grid, width) if self.training or not size else self._pool_by_length(grid, counts.sum(1), width)
        )
        tables: Tables = self.head(vectors, batch.mask)
        return tables

    def _pool_by_length(self, grid: Tensor, lengths: Tensor, width: int) -> Tensor:
        """Do as `_pool` does, but encode texts of like `[B]` lengths together, with little padding."""
        lengths, by_length = lengths.clamp(min=1).sort(stable=True)
        sizes = lengths.cpu().numpy()
        groups = length_groups(sizes, np.square, *(_LIMITS_ON_A_CPU if grid.is_cpu else _LIMITS_ELSEWHERE))
        parts = [self._pool(grid[:, by_length[group], : sizes[group.stop - 1]], width) for group in groups]
        return torch.cat(parts)[by_length.argsort()]

    def _pool(self, grid: Tensor, width: int) -> Tensor:
        """Encode a `[3, B, T]` grid, and return each sentence's first state and mean state, `[B, n, 2 h]`."""
        ids, position, sentence = grid
        states = self._encode(ids, position, sentence, self.local_layers)
        own = sentence[:, None] == torch.arange(width, device=ids.device)[:, None]
        means = own / own.sum(2, keepdim=True).clamp(min=1)
        return torch.cat([each.to(states.dtype) @ states for each in (own & (position == 0)[:, None], means)], 2)

    def _encode(self, ids: Tensor, position: Tensor, sentence: Tensor, local_layers: int) -> Tensor:
        """Return the `[B, T, h]` states for inputs that are `[B, T]` each, with sentence -1 in padding."""
        within = (sentence[:, :, None] == sentence[:, None])[:, None]
        across = within | (sentence >= 0)[:, None, None]
        if self._mask_is_additive:
            zero = self.head.match.weight.new_zeros(())
            within, across = zero.where(within, -1e4), zero.where(within, _ACROSS).where(across, -1e4)
        # A sentence longer than the encoder's positions is still read whole; its tail shares the last one.
        position = (position + self._first_position).clamp(max=self._last_position)
        optional = {"position_ids": position, "token_type_ids": torch.zeros_like(ids)}
        inputs = {name: value for name, value in optional.items() if name in self._inputs}
        inputs["attention_mask"] = within if self._mask_is_additive else torch.ones_like(ids)
        with _masks_by_layer(within, across, local_layers), without_cudnn_attention(ids.device):
            states: Tensor = self.body(input_ids=ids, **inputs)[0]
        return states

    @torch.no_grad()
    def _check_masks(self, name: object) -> None:
        """Raise `InputError` unless the encoder obeys an attention mask for each pair of tokens. Some ignore it."""
        text = Pieces(*map(torch.from_numpy, self._view.read(["It rained.", "Then the sun came out."])))
        sentence, position = text.places()
        second = sentence == 1
        inputs = (text.values[None], position[None], sentence[None])
        try:
            ids = text.values[None, second]
            alone = self.body(input_ids=ids, attention_mask=torch.ones_like(ids))[0]
            apart = self._encode(*inputs, MAX_TOKENS)
            together = self._encode(*inputs, 0)
            works = torch.allclose(apart[:, second], alone, atol=1e-3)
            works = works and not torch.equal(apart[:, ~second], together[:, ~second])
        except (RuntimeError, ValueError, TypeError, LookupError):
            works = False
        if not works:
            raise InputError(f"{name} does not take an attention mask for each pair of tokens, so it cannot be used")


def _check_tokens(tokens: int) -> None:
    if tokens > MAX_TOKENS:
        raise InputError(f"the text has {tokens:,} tokens, and a transformer takes up to {MAX_TOKENS:,}; split it")


def _starts(text: Pieces, size: int, width: int) -> Tensor:
    """Return where each sentence begins in its row of the grid, `[B, n]`.

    Sentences are laid out by a hash of their tokens, so that not even relative positions leak order.
    """
    layout = content_hashes(text).view(size, width).argsort(dim=1, stable=True)
    counts = text.counts.view(size, width).gather(1, layout)
    return torch.empty_like(counts).scatter_(1, layout, counts.cumsum(1) - counts)


class _Pass(threading.local):
    """The pass through an encoder that this thread is making. The layers and their hooks are shared by all threads."""

    masks: Iterator[Tensor] | None = None


_pass = _Pass()


@contextmanager
def _masks_by_layer(within: Tensor, across: Tensor, local_layers: int) -> Iterator[None]:
    """Give the first `local_layers` layers the mask `within`, and the rest `across`.

    Calls are counted, and not modules, because some encoders run one layer many times.
    """
    _pass.masks = (within if call < local_layers else across for call in count())
    try:
        yield
    finally:
        _pass.masks = None


def _swap_mask(_: nn.Module, arguments: tuple[Any, ...], options: dict[str, Any]) -> Any:
    if _pass.masks is None:
        return None
    change = partial(_swapped, next(_pass.masks))
    return tuple(map(change, arguments)), {name: change(value) for name, value in options.items()}


def _swapped(mask: Tensor, value: Any) -> Any:
    return mask if isinstance(value, Tensor) and value.shape == mask.shape else value


def _layers(module: nn.Module) -> Iterator[nn.Module]:
    for child in module.children():
        yield from [child] if type(child).__name__.endswith(("Layer", "Block")) else _layers(child)
