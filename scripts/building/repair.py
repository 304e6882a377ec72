"""Fitting what repair goes by: the weights of a move's features, and the boldness."""

import math
import random
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

import torch
from torch import Tensor

from sentorder_torch import Extract
from sentorder_torch.data.batching import chunked
from sentorder_torch.data.values import inverse
from sentorder_torch.models.ensemble import Ensemble
from sentorder_torch.models.settings import MoveEvidence
from sentorder_torch.ops.moves import moved
from sentorder_torch.tasks.repair import SHORTLIST, MoveSearch
from sentorder_torch.text.dependence import Dependence, dependences
from sentorder_torch.training.coherence_fitting import rarely_exceeded
from sentorder_torch.training.labelled import Text

from .corpora import GENRE, language_of

_DAMAGED_COPIES = 4
_CHANCE_FOR_EACH_SENTENCE = 0.015
"""Of being out of place, in the mixture that is fitted. It puts the weight on the surest moves."""
_WEIGHT_OF_OTHER_LANGUAGES = 0.15
_IN_THE_MIDDLE_OF_NEWS = (3.0, 0.3)
"""The weights of right and of damaged paragraphs from there, where a sentence of background often looks like a lead."""
_PENALTY = 1e-4


class Harm(NamedTuple):
    """The shares of right paragraphs that the evidence may change. The hardest genre has several times the mean."""

    short: float = 0.001
    """Of English ones with two or three sentences."""
    long: float = 0.0017
    foreign: float = 0.001


class Examples(NamedTuple):
    """The K candidate moves of each of N paragraphs."""

    features: Tensor
    """`[N, K, F]`"""
    is_move: Tensor
    restores: Tensor
    """`[N, K]` bool, as `is_move` is."""
    lengths: Tensor
    is_right: Tensor
    continues_news: Tensor
    is_foreign: Tensor
    """`[N]`, as `lengths` and `is_right` are."""


def fitted_evidence(ensemble: Ensemble, paragraphs: Sequence[Text], harm: Harm) -> MoveEvidence:
    """Fit the weights by a softmax over a paragraph's moves and no move, and then the boldness to the `harm`."""
    parts = list(_examples(ensemble, paragraphs))
    names = parts[0][0]
    found = Examples(*map(torch.cat, zip(*(examples for _, examples in parts), strict=True)))
    scale = found.features[found.is_move].square().mean(0).sqrt().clamp(min=1e-3)
    chance = _CHANCE_FOR_EACH_SENTENCE * found.lengths
    of_language = torch.where(
        found.is_foreign, _WEIGHT_OF_OTHER_LANGUAGES / found.is_foreign.sum(), 1 / (~found.is_foreign).sum()
    )
    importance = of_language * (1 - chance).where(found.is_right, chance / _DAMAGED_COPIES)
    importance *= torch.where(found.is_right, *_IN_THE_MIDDLE_OF_NEWS).where(found.continues_news, 1)
    log_moves = (found.lengths * (found.lengths - 1)).log()[:, None]
    typical_odds = math.log(6 * _CHANCE_FOR_EACH_SENTENCE)
    weights = torch.zeros(len(names), requires_grad=True)
    optimiser = torch.optim.LBFGS([weights], max_iter=200, line_search_fn="strong_wolfe")

    def log_odds() -> Tensor:
        return (found.features @ (weights / scale) - log_moves).where(found.is_move, -1e4)

    def loss() -> Tensor:
        optimiser.zero_grad()
        logits = log_odds() + typical_odds
        each = torch.nn.functional.softplus(logits.logsumexp(1)) - logits.where(found.restores, 0).sum(1)
        total = (each * importance).sum() / importance.sum() + _PENALTY * weights.square().sum()
        total.backward()
        return total

    optimiser.step(loss)
    surest = log_odds().detach().amax(1)
    by_name = dict(zip(names, (weights.detach() / scale).tolist(), strict=True))
    is_english, is_short = found.is_right & ~found.is_foreign, found.lengths < 4
    needed = rarely_exceeded(surest[is_english & ~is_short], harm.long)
    lowered = needed - rarely_exceeded(surest[is_english & is_short], harm.short)
    by_name["is_short"] += lowered
    by_name["is_foreign"] += needed - rarely_exceeded(
        (surest + lowered * is_short)[found.is_right & found.is_foreign], harm.foreign
    )
    rounded = {name: round(weight, 3) for name, weight in by_name.items()}
    return MoveEvidence(weights=rounded, boldness=round(1 / (1 + math.exp(needed)), 3))


@torch.no_grad()
def _examples(ensemble: Ensemble, paragraphs: Sequence[Text]) -> Iterator[tuple[list[str], Examples]]:
    """The tables are blind to the order, so the networks read each paragraph once."""
    rng = random.Random(0)
    for chunk in chunked(sorted(paragraphs, key=lambda each: len(each.sentences)), 256):
        batch = ensemble.batch([Extract(each.sentences) for each in chunk])
        outputs = ensemble.run_experts(batch)
        problem = ensemble.problem(batch, outputs)
        extracts = torch.arange(len(chunk))
        right = torch.arange(batch.width).repeat(len(chunk), 1)
        continues_news = torch.tensor([GENRE.get(each.corpus) == "news" and not each.opens for each in chunk])
        is_foreign = torch.tensor([language_of(each.corpus) != "en" for each in chunk])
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
            yield list(found.features), Examples._make([*of_moves, batch.lengths, is_right, continues_news, is_foreign])


def _random_move(length: int, rng: random.Random) -> tuple[int, int]:
    """To move a sentence one place back is to move its neighbour one place on, so that counts once."""
    return rng.choice([(at, to) for at in range(length) for to in range(length) if at - to not in (0, 1)])


def _flags(paragraph: Text, order: Sequence[int]) -> list[int]:
    """Return the flags that each sentence has when the paragraph stands in `order`."""
    order = order[: len(paragraph.sentences)]
    by_place = dependences([paragraph.sentences[index] for index in order])
    by_place[0] |= Dependence.IN_ANOTHER_LANGUAGE * (language_of(paragraph.corpus) != "en")
    return [by_place[place] for place in inverse(order)]
