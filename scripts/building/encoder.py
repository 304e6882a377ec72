"""ALBERT with its weights rounded to 7 bits, by GPTQ (Frantar et al. 2023) on pairs of open sentences."""

import random
from collections import defaultdict
from typing import Any

import torch
from torch import Tensor
from transformers import AutoModel, AutoTokenizer

from sentorder_torch.networks.albert import HIGHEST_WEIGHT, OUTLIERS, Albert, QuantisedLinear

from .corpora import drawn
from .workspace import Workspace

PRETRAINED = "albert/albert-base-v2"
MIDDLE_LAYER = 8
_PAIRS, _PAIRS_AT_ONCE, _ROWS_KEPT = 192, 8, 0.4
_DAMPING = 0.01
_BLOCK = 128


def inputs_of(model: Any, layers: dict[str, torch.nn.Module], batches: list[Any]) -> dict[str, Tensor]:
    """Return a sample of the rows that each layer is given, `[R, inputs]`."""
    rows = defaultdict(list)
    for batch in batches:
        is_token = batch["attention_mask"].bool()

        def keep(name: str, given: Tensor, is_token: Tensor = is_token) -> None:
            rows[name].append(given.view(*is_token.shape, -1)[is_token & (torch.rand(is_token.shape) < _ROWS_KEPT)])

        hooks = [
            layer.register_forward_pre_hook(lambda _, given, name=name: keep(name, given[0]))
            for name, layer in layers.items()
        ]
        model(**batch)
        for hook in hooks:
            hook.remove()
    return {name: torch.cat(parts) for name, parts in rows.items()}


def fill(layer: QuantisedLinear, weight: Tensor, bias: Tensor, inputs: Tensor) -> None:
    """Make `layer` as like `[outputs, inputs]` weights as it can be on these `[R, inputs]` rows."""
    layer.centre = inputs.mean(0)
    centred = inputs - layer.centre
    reach = centred.abs().topk(len(inputs) // 1000, dim=0).values.mean(0)
    layer.outliers = reach.topk(OUTLIERS).indices
    layer.outlier_weight = weight[:, layer.outliers].T.contiguous()
    inliers = weight.index_fill(1, layer.outliers, 0)
    layer.bias = bias + inliers @ layer.centre
    gain = (weight.square().mean(0).sqrt() / reach.clamp(min=1e-3)).sqrt()
    layer.gain = gain.index_fill(0, layer.outliers, 0)
    evened = centred * layer.gain
    layer.scale = (inliers / gain).abs().amax(1) / HIGHEST_WEIGHT
    layer.weight = _rounded(inliers / gain / layer.scale[:, None], evened.T @ evened).to(torch.int8)


def _rounded(weight: Tensor, moments: Tensor) -> Tensor:
    """Round one input's weights at a time, and let the later ones make up for the error."""
    moments = moments.double() + _DAMPING * moments.diagonal().mean() * torch.eye(len(moments))
    spread = torch.linalg.cholesky(torch.cholesky_inverse(torch.linalg.cholesky(moments)), upper=True).float()
    columns = weight.T.clone()
    for begin in range(0, len(columns), _BLOCK):
        end = begin + _BLOCK
        errors = torch.empty_like(columns[begin:end])
        for at in range(begin, end):
            rounded = columns[at].round().clamp(-HIGHEST_WEIGHT, HIGHEST_WEIGHT)
            errors[at - begin] = (columns[at] - rounded) / spread[at, at]
            columns[at + 1 : end] -= spread[at, at + 1 : end, None] * errors[at - begin]
            columns[at] = rounded
        columns[end:] -= spread[begin:end, end:].T @ errors
    return columns.T.contiguous()


@torch.no_grad()
def rounded_encoder(workspace: Workspace) -> tuple[Albert, str]:
    """Return the encoder, and its tokenizer as JSON."""
    torch.manual_seed(0)
    tokenizer = AutoTokenizer.from_pretrained(PRETRAINED)
    model = AutoModel.from_pretrained(PRETRAINED).eval()
    texts = sorted(drawn(workspace.train, _PAIRS, random.Random(0)), key=lambda text: len("".join(text.sentences[:2])))
    batches = [
        tokenizer(
            [text.sentences[:2] for text in texts[at : at + _PAIRS_AT_ONCE]],
            padding=True,
            return_tensors="pt",
            return_token_type_ids=True,
        )
        for at in range(0, len(texts), _PAIRS_AT_ONCE)
    ]
    layer = model.encoder.albert_layer_groups[0].albert_layers[0]
    attention = layer.attention
    parts = {
        "attention_in": [attention.query, attention.key, attention.value],
        "attention_out": [attention.dense],
        "widen": [layer.ffn],
        "narrow": [layer.ffn_output],
    }
    inputs = inputs_of(model, {name: own[0] for name, own in parts.items()}, batches)

    config = model.config
    sizes = config.vocab_size, config.max_position_embeddings, config.embedding_size, config.hidden_size
    encoder = Albert(*sizes, config.num_hidden_layers, MIDDLE_LAYER)
    for name, own in parts.items():
        weight, bias = torch.cat([each.weight for each in own]), torch.cat([each.bias for each in own])
        fill(encoder.get_submodule(name), weight, bias, inputs[name])  # type: ignore[arg-type]
    words = model.embeddings.word_embeddings.weight
    encoder.word_scales = words.abs().amax(1, keepdim=True) / 127
    encoder.word_vectors = (words / encoder.word_scales).round().to(torch.int8)
    for ours, theirs in (
        (encoder.place_vectors, model.embeddings.position_embeddings),
        (encoder.side_vectors, model.embeddings.token_type_embeddings),
        (encoder.word_norm, model.embeddings.LayerNorm),
        (encoder.project, model.encoder.embedding_hidden_mapping_in),
        (encoder.attention_norm, attention.LayerNorm),
        (encoder.output_norm, layer.full_layer_layer_norm),
    ):
        ours.load_state_dict(theirs.state_dict())
    return encoder, tokenizer.backend_tokenizer.to_str()
