"""Train the lexical network of both built-in models on order and coherence. An epoch takes two minutes a core.

It starts from the network of an earlier model, under a vocabulary made anew, and resumes after its last whole epoch.
"""

import argparse
import random
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

import torch
from damage import Damage, Line
from open_texts import Corpora, drawn
from targets import Labels, coherence_loss, order_loss
from workspace import Workspace

from sentorder_torch import Extract, Orderer
from sentorder_torch.data.batching import make_batch
from sentorder_torch.networks import Lexical
from sentorder_torch.networks.vocabulary import Vocabulary
from sentorder_torch.text.views import Reading
from sentorder_torch.training.module import TableAdamW
from sentorder_torch.training.words import frequent, pretrained_vectors

WORD_VECTORS = "sentence-transformers/all-MiniLM-L6-v2"
TEXTS_IN_AN_EPOCH = 200_000
_COUNTED_ROWS = 122_000  # with the pretrained words, this fills 10 MB
_SENTENCES_IN_A_BATCH = 640


class Stage(NamedTuple):
    """Epochs over which the rates rise quickly, to a share of their peaks, and then fall to nothing."""

    epochs: int
    height: float
    emphasis: dict[str, float]


STAGES = (
    Stage(6, 1, {}),
    Stage(4, 0.6, {"abstracts": 2.1, "news": 1.1, "stories": 1.25, "wikipedia-leads-other": 1.6, "advice": 0.7}),
)


def started(model: Orderer, train: Corpora) -> Lexical:
    """Copy a model's network into one with coherence logits. New words start where pretrained vectors put them."""
    old = next(each for each in model.modules() if isinstance(each, Lexical))
    network = Lexical(
        Vocabulary(old.vocabulary.dimensions), width=old.width, pair_width=old.pair_width, has_coherence_logits=True
    )
    sample = drawn(train, TEXTS_IN_AN_EPOCH, random.Random(0))
    texts = [Extract(sentences) for sentences in dict.fromkeys(tuple(text.sentences[:12]) for text in sample)]
    vocabulary = network.vocabulary
    vocabulary.extend(*frequent(texts, None, 8, _COUNTED_ROWS), pretrained_vectors(WORD_VECTORS, texts, 25))
    prior = vocabulary.prior
    assert prior is not None
    with torch.no_grad():
        for name, parameter in network.named_parameters():
            if not name.startswith("vocabulary."):
                known = old.get_parameter(name)
                parameter.zero_()[: len(known)] = known
        old_rows = old.vocabulary.rows(vocabulary.keys)
        is_old = old_rows != old.vocabulary.unknown
        pretrained = prior.vectors[prior.slots[:-1]]
        old_vectors = old.vocabulary.table[old_rows]
        prior.project.weight.copy_(torch.linalg.lstsq(pretrained[is_old], old_vectors[is_old]).solution.T)
        vocabulary.table[:-1] = (old_vectors - prior.project(pretrained)) * is_old[:, None] * 0.7
    return network


def optimiser_for(network: Lexical, rate: float, word_rate: float) -> TableAdamW:
    table = network.vocabulary.table
    dense = [each for each in network.parameters() if each is not table]
    groups = [{"params": dense, "peak": rate}, {"params": [table], "peak": word_rate, "rows": True}]
    return TableAdamW(groups, weight_decay=0.05, foreach=True)


def batches(texts: list[list[Line]], rng: random.Random) -> Iterator[list[list[Line]]]:
    """Yield texts of like length together, in a random order."""
    groups: list[list[list[Line]]] = [[]]
    for lines in sorted(texts, key=len):
        if (len(groups[-1]) + 1) * max(len(lines), 4) > _SENTENCES_IN_A_BATCH:
            groups.append([])
        groups[-1].append(lines)
    rng.shuffle(groups)
    yield from groups


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--start", type=Path, required=True, help="the folder of a model with a lexical network")
    parser.add_argument("--name", default="lexical", help="of the result in the work folder")
    parser.add_argument("--rate", type=float, default=2e-3)
    parser.add_argument("--word-rate", type=float, default=0.04)
    parser.add_argument("--word-dropout", type=float, default=0.12)
    parser.add_argument("--coherence-weight", type=float, default=1.0)
    workspace = Workspace(parser)
    options = workspace.options
    progress, halfway = f"{options.name}-progress", f"{options.name}-halfway"

    torch.manual_seed(0)
    if workspace.has(progress):
        done, network, optimiser = workspace.load(progress)
    else:
        done, network, optimiser = 0, started(Orderer.load(options.start), workspace.train), None
    network.regularise(dropout=0.05, word_dropout=options.word_dropout, bigram_dropout=0.5)
    network.train()
    reading = Reading(False, None, (network.view(),))
    damage = Damage(workspace.train, random.Random())

    epochs = [(stage, within) for stage in STAGES for within in range(stage.epochs)]
    for epoch, (stage, within) in enumerate(epochs[done:], done):
        if within == 0:
            optimiser = optimiser_for(network, options.rate, options.word_rate)
        damage.rng.seed(epoch)
        texts = drawn(workspace.train, TEXTS_IN_AN_EPOCH, damage.rng, stage.emphasis)
        steps = list(batches(list(map(damage.for_tables, texts)), damage.rng))
        totals = torch.zeros(2)
        for step, lines in enumerate(steps):
            elapsed = (within + step / len(steps)) / stage.epochs
            for group in optimiser.param_groups:
                group["lr"] = group["peak"] * stage.height * min(elapsed / 0.02 + 1e-3, 1 - elapsed)
            tables = network(make_batch([Extract([line.text for line in each]) for each in lines], reading))
            labels = Labels.of(lines)
            each_kind = torch.stack([order_loss(tables, labels).mean(), coherence_loss(tables, labels).mean()])
            (each_kind[0] + options.coherence_weight * each_kind[1]).backward()
            torch.nn.utils.clip_grad_norm_(optimiser.param_groups[0]["params"], 1.0)
            optimiser.step()
            optimiser.zero_grad()
            totals += each_kind.detach() / len(steps)
        if epoch + 1 == STAGES[0].epochs:
            network.vocabulary.absorb_prior()
            workspace.save(halfway, network)
        workspace.save(progress, (epoch + 1, network, optimiser))
        print(f"epoch {epoch + 1}: losses of order and coherence {totals.tolist()}", flush=True)
    # The later stage overfits a little, and the mean of the two does better than either.
    for late, early in zip(network.parameters(), workspace.load(halfway).parameters(), strict=True):
        late.detach().lerp_(early.detach(), 0.5)
    workspace.save(options.name, network.eval())


if __name__ == "__main__":
    main()
