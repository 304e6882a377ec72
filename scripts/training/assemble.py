"""Fit the small parts of a built-in model to its network, on held-back texts, and write it into the package.

`default` comes first, since `accurate` takes its cues. They take two minutes and twenty on one core.
"""

import argparse
import random
from collections.abc import Callable, Iterable, Sequence
from copy import deepcopy
from pathlib import Path
from typing import Any

import torch
from damage import Damage, Line, lines_of
from fit_coherence import cases_of, fit_coherence_head
from open_texts import CorpusText, drawn, written
from targets import Labels, coherence_loss, listwise_loss, order_loss
from torch import Tensor
from train_heads import HIDDEN
from workspace import Workspace

from sentorder_torch import Batch, Extract, Orderer
from sentorder_torch.data.batching import chunked
from sentorder_torch.encoders import Terms
from sentorder_torch.experts import Precedent, Succedent
from sentorder_torch.experts.cues import Cues
from sentorder_torch.experts.dates import Dates
from sentorder_torch.experts.learned import LEARNED
from sentorder_torch.experts.topics import Topics
from sentorder_torch.models import presets, storage
from sentorder_torch.networks import Lexical, Network, PairReader, Tables
from sentorder_torch.networks.pair_reader import EncoderCache
from sentorder_torch.training.weighing import calibration_on

WEIGHTS = {
    "before": 1.0,
    "follows": 0.8,
    "covers": 0.8,
    "cues": 1,
    "topics": 1,
    "dates": 1,
    "precedent": 0.5,
    "succedent": 0.2,
}
"""They were chosen on dev splits, and the last two on summaries with sources."""
OWN_WEIGHTS: dict[str, dict[str, float]] = {"default": {}, "accurate": {"follows": 1.12}}
_FOR_REPAIR = {"abstracts": 0.3, "reference": 0.4, "advice": 0.3, "written/stories": 3, "written/summaries": 5}
_TEXTS = {"default": 12_000, "accurate": 700}


def assembled(network: Network, name: str) -> Orderer:
    terms = Terms()
    experts = [*(kind(network) for kind in (*LEARNED, Cues, Topics, Dates)), Precedent(terms), Succedent(terms)]
    weights = [(WEIGHTS | OWN_WEIGHTS[name])[expert.name] for expert in experts]
    return Orderer(experts, weights, decoder="consensus", score_method="likelihood", notes={"built_in": name}).eval()


def cues_of(model: Orderer) -> Cues:
    return next(expert for expert in model.experts if isinstance(expert, Cues))


def batches_of(model: Orderer, texts: Sequence[Sequence[Line]]) -> list[tuple[Batch, Labels]]:
    chunks = chunked(sorted(texts, key=len), 128)
    return [
        (model.ensemble.batch([Extract([line.text for line in own]) for own in each]), Labels.of(each))
        for each in chunks
    ]


def minimise(
    parameters: Iterable[Tensor], loss_of: Callable[..., Tensor], parts: Sequence[Any], rate: float, steps: int
) -> None:
    """Each step takes the mean loss over all the `parts`."""
    listed = [parameter.requires_grad_() for parameter in parameters]
    optimiser = torch.optim.AdamW(listed, rate)
    for step in range(steps):
        optimiser.param_groups[0]["lr"] = rate * (1 - step / steps)
        optimiser.zero_grad()
        torch.cat([loss_of(*part) for part in parts]).mean().backward()
        optimiser.step()


def fit_cues(model: Orderer, texts: Sequence[Sequence[Line]]) -> None:
    """Learn how far each kind of cue can be trusted, beyond what the network already makes of it."""
    cues = cues_of(model)
    with torch.no_grad():
        parts = [(batch, labels, cues.network(batch)) for batch, labels in batches_of(model, texts)]

    def loss_of(batch: Batch, labels: Labels, tables: Tables) -> Tensor:
        return (
            listwise_loss([*(kind.from_tables(tables) for kind in LEARNED), cues(batch, tables)], labels)
            * labels.lengths
        )

    minimise(cues._gate(), loss_of, parts, 0.05, 120)


def fit_blend(model: Orderer, reader: PairReader, texts: Sequence[Sequence[Line]]) -> None:
    with torch.no_grad():
        parts = [(labels, *reader.blend_arguments(batch)) for batch, labels in batches_of(model, texts)]

    def loss_of(labels: Labels, *blend_arguments: Any) -> Tensor:
        tables = reader.blend(*blend_arguments)
        return order_loss(tables, labels) + coherence_loss(tables, labels)

    minimise(reader.blend.parameters(), loss_of, parts, 0.03, 250)
    reader.blend.shrink()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--model", choices=list(_TEXTS), required=True)
    parser.add_argument("--network", default="lexical", help="the result of train_lexical.py")
    parser.add_argument("--output", type=Path, help="a folder in place of the package's")
    workspace = Workspace(parser)
    name = workspace.options.model
    torch.manual_seed(0)
    rng = random.Random(0)
    damage = Damage(workspace.held_back, rng, is_held_back=True)

    def held_back(count: float, emphasis: dict[str, float]) -> list[CorpusText]:
        return drawn(workspace.held_back, int(count), rng, emphasis)

    count = _TEXTS[name]
    network: Network
    if name == "default":
        network = workspace.load(workspace.options.network)
        model = assembled(network, name)
        marked = [lines_of(CorpusText("written/cued", "", sentences, [])) for sentences in written("markers")]
        logs = [damage.logged(damage.excerpt(text, 6)) for text in held_back(300, {})]
        ordinary = [damage.excerpt(text, 10) for text in held_back(5000, {"written/cued": 8})]
        fit_cues(model, marked * 5 + logs + ordinary)
    else:
        default = Orderer.load()
        lexical = deepcopy(default.ensemble.coherence_network)
        assert isinstance(lexical, Lexical)
        lexical.coherence_head = None
        encoder, tokenizer = workspace.load("encoder")
        network = PairReader(lexical, encoder, tokenizer, HIDDEN)
        network.heads = workspace.load("heads")
        network.encoder_cache = EncoderCache()
        network.encoder_cache.load(workspace.encoder_cache)
        model = assembled(network, name)
        for ours, stored in zip(cues_of(model)._gate(), cues_of(default)._gate(), strict=True):
            ours.copy_(stored)

    # Each part is fitted on the same openings, so that `accurate` reads few new pairs.
    texts = held_back(count, _FOR_REPAIR)
    openings = [lines_of(text)[: rng.randint(4, 8)] for text in texts]
    if isinstance(network, PairReader):
        mixed = [
            lines[:3] + lines_of(damage.unrelated_text(text), 1)[:3]
            for text, lines in zip(texts[:50], openings, strict=False)
        ]
        fit_blend(model, network, openings + mixed)

    fragments = [lines[rng.randint(1, 2) :][: rng.randint(2, 3)] for lines in openings[: count // 5]]
    model.calibration, tau = calibration_on(
        model.ensemble, [Extract([line.text for line in lines]) for lines in openings + fragments], 0
    )
    model.notes.update(dev_tau=tau)

    network.coherence_head = fit_coherence_head(
        model.ensemble, network, cases_of(texts, damage, 3 if name == "default" else 2)
    )

    if isinstance(network, PairReader) and network.encoder_cache is not None:
        network.encoder_cache.save(workspace.encoder_cache)
    output = workspace.options.output or (presets.DEFAULT_FOLDER if name == "default" else presets.ACCURATE_FOLDER)
    storage.save(model, output, compact=True)
    print(f"{sum(each.stat().st_size for each in output.iterdir()):,} bytes in {output}: {model.notes}")


if __name__ == "__main__":
    main()
