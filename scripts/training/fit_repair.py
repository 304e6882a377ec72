"""Fit what repair and check go by: the weights of a move's features, the boldness, and the thresholds of findings.

It rewrites a built-in model. `default` takes a minute on one core, and `accurate` a quarter of an hour.
"""

import argparse
import math
import random
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

import torch
from fit_coherence import features_of
from paragraphs import SHARES, Paragraph, right_paragraphs
from torch import Tensor
from workspace import Workspace

from sentorder_torch import Extract, Orderer
from sentorder_torch.data.batching import chunked
from sentorder_torch.data.values import inverse
from sentorder_torch.models import presets, storage
from sentorder_torch.models.ensemble import Ensemble
from sentorder_torch.models.settings import MoveEvidence
from sentorder_torch.networks import PairReader
from sentorder_torch.networks.coherence import FAULT_KINDS, fault_scores
from sentorder_torch.networks.pair_reader import EncoderCache
from sentorder_torch.ops.moves import moved
from sentorder_torch.tasks.repair import SHORTLIST, MoveSearch
from sentorder_torch.text.dependence import dependences

RIGHT_PARAGRAPHS_CHANGED = 0.001
"""The share that the evidence may change. Plain faults add to it, and the hardest genre has several times the mean."""
FALSE_ALARMS = {"foreign": 0.002, "opening": 0.002, "join": 0.001, "repeat": 0.004}
"""The share of right paragraphs that each kind of finding may be raised on."""
_PARAGRAPHS = {"default": 30_000, "accurate": 3000}
_SHIFTS = {"default": (-0.4, 0.0), "accurate": (-0.8, 0.5)}
"""Added to the log-odds of a move in two or three sentences, and in more. They were chosen on the dev splits, where
short paragraphs from the middle of news are changed most often."""
_DAMAGED_COPIES = 3
_CHANCE_FOR_EACH_SENTENCE = 0.015
"""Of being out of place, in the mixture that is fitted. It puts the weight on the surest moves."""
_PENALTY = 1e-4


class Examples(NamedTuple):
    """The K candidate moves of each of N paragraphs."""

    features: Tensor
    """`[N, K, F]`"""
    is_move: Tensor
    restores: Tensor
    """`[N, K]` bool, as `is_move` is."""
    lengths: Tensor
    is_right: Tensor
    weights: Tensor
    """`[N]`, as `lengths` and `is_right` are. They give each corpus its share."""


def fit_move_evidence(ensemble: Ensemble, paragraphs: Sequence[Paragraph], names: Sequence[str] = ()) -> MoveEvidence:
    """Fit the features in `names`, or all that are learned, by a softmax over a paragraph's moves and no move."""
    parts = list(_examples(ensemble, paragraphs))
    known = parts[0][0]
    names = names or [name for name in known if name != "is_short"]
    found = Examples(*map(torch.cat, zip(*(examples for _, examples in parts), strict=True)))
    features = found.features[..., list(map(known.index, names))]
    scale = features[found.is_move].square().mean(0).sqrt().clamp(min=1e-3)
    chance = _CHANCE_FOR_EACH_SENTENCE * found.lengths
    importance = found.weights * (1 - chance).where(found.is_right, chance / _DAMAGED_COPIES)
    log_moves = (found.lengths * (found.lengths - 1)).log()[:, None]
    typical_odds = math.log(6 * _CHANCE_FOR_EACH_SENTENCE)
    weights = torch.zeros(len(names), requires_grad=True)
    optimiser = torch.optim.LBFGS([weights], max_iter=200, line_search_fn="strong_wolfe")

    def log_odds() -> Tensor:
        return (features @ (weights / scale) - log_moves).where(found.is_move, -1e4)

    def loss() -> Tensor:
        optimiser.zero_grad()
        logits = log_odds() + typical_odds
        each = torch.nn.functional.softplus(logits.logsumexp(1)) - logits.where(found.restores, 0).sum(1)
        total = (each * importance).sum() / importance.sum() + _PENALTY * weights.square().sum()
        total.backward()
        return total

    optimiser.step(loss)
    surest, ranking = log_odds().detach().amax(1)[found.is_right].sort(descending=True)
    shares = found.weights[found.is_right][ranking].cumsum(0) / found.weights[found.is_right].sum()
    boldness = float((-surest[shares > RIGHT_PARAGRAPHS_CHANGED][0]).sigmoid())
    fitted = (weights.detach() / scale).tolist()
    by_name = {name: round(each, 3) for name, each in zip(names, fitted, strict=True)}
    return MoveEvidence(weights=by_name, boldness=round(boldness, 3))


def shifted(blend_arguments: MoveEvidence, of_short: float, of_long: float) -> MoveEvidence:
    boldness = float((torch.tensor(blend_arguments["boldness"]).logit() + of_long).sigmoid())
    return MoveEvidence(
        weights=blend_arguments["weights"] | {"is_short": of_short - of_long}, boldness=round(boldness, 3)
    )


def fit_thresholds(ensemble: Ensemble, paragraphs: Sequence[Paragraph]) -> Tensor:
    """Return the fault scores, `[len(FAULT_KINDS)]`, that the shares in `FALSE_ALARMS` of paragraphs exceed."""
    network = ensemble.require_coherence_network("check")
    features = features_of(ensemble, network, [each.sentences for each in paragraphs])
    worst = torch.cat([fault_scores(part).amax(1) for part in features])
    worst[torch.tensor([not each.opens for each in paragraphs]), FAULT_KINDS.index("opening")] = math.nan
    return torch.stack([worst[:, at].nanquantile(1 - FALSE_ALARMS[kind]) for at, kind in enumerate(FAULT_KINDS)])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--model", choices=list(_PARAGRAPHS), required=True)
    workspace = Workspace(parser)
    name = workspace.options.model
    model = Orderer.load(name)
    network = model.ensemble.require_coherence_network("check")
    assert network.coherence_head is not None
    if isinstance(network, PairReader):
        network.encoder_cache = EncoderCache()
        network.encoder_cache.load(workspace.encoder_cache)
    paragraphs = right_paragraphs(workspace.data / "open", _PARAGRAPHS[name])
    model.move_evidence = shifted(fit_move_evidence(model.ensemble, paragraphs), *_SHIFTS[name])
    network.coherence_head.thresholds = fit_thresholds(model.ensemble, paragraphs)
    if isinstance(network, PairReader) and network.encoder_cache is not None:
        network.encoder_cache.save(workspace.encoder_cache)
    storage.save(model, presets.DEFAULT_FOLDER if name == "default" else presets.ACCURATE_FOLDER, compact=True)
    print(model.move_evidence, dict(zip(FAULT_KINDS, network.coherence_head.thresholds.tolist(), strict=True)))


@torch.no_grad()
def _examples(ensemble: Ensemble, paragraphs: Sequence[Paragraph]) -> Iterator[tuple[list[str], Examples]]:
    """The tables are blind to the order, so the networks read each paragraph once."""
    rng = random.Random(0)
    counts = Counter(each.corpus for each in paragraphs)
    for chunk in chunked(sorted(paragraphs, key=lambda each: len(each.sentences)), 256):
        batch = ensemble.batch([Extract(each.sentences) for each in chunk])
        outputs = ensemble.run_experts(batch)
        problem = ensemble.problem(batch, outputs)
        extracts = torch.arange(len(chunk))
        right = torch.arange(batch.width).repeat(len(chunk), 1)
        weights = torch.tensor([SHARES[each.corpus] / counts[each.corpus] for each in chunk])
        for copy in range(1 + _DAMAGED_COPIES):
            damage = torch.tensor([_random_move(len(each.sentences), rng) for each in chunk])
            order = moved(right, *damage.T) if copy else right
            flags = list(map(_flags, chunk, order.tolist()))
            search = MoveSearch.of(ensemble, batch, outputs, problem, flags)
            found = replace(search, stated=torch.zeros_like(search.stated)).candidates(extracts, order)
            is_move = (found.gain > 0) & ~search.unfamiliar[:, None]
            after = moved(order[:, None].expand(*is_move.shape, -1), found.source, found.target)
            restores = (after == right[:, None]).all(2) & is_move
            of_moves = [torch.stack(list(found.features.values()), 2), is_move, restores]
            padding = SHORTLIST - is_move.shape[1]
            of_moves = [torch.cat([each, each.new_zeros(len(chunk), padding, *each.shape[2:])], 1) for each in of_moves]
            is_right = torch.full((len(chunk),), not copy)
            yield list(found.features), Examples._make([*of_moves, batch.lengths, is_right, weights])


def _random_move(length: int, rng: random.Random) -> tuple[int, int]:
    """To move a sentence one place back is to move its neighbour one place on, so that counts once."""
    return rng.choice([(at, to) for at in range(length) for to in range(length) if at - to not in (0, 1)])


def _flags(paragraph: Paragraph, order: Sequence[int]) -> list[int]:
    """Return the flags that each sentence has when the paragraph stands in `order`."""
    order = order[: len(paragraph.sentences)]
    by_place = dependences([paragraph.sentences[index] for index in order])
    return [by_place[place] for place in inverse(order)]


if __name__ == "__main__":
    main()
