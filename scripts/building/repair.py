"""Fitting what repair goes by: the weights of a move's features, and the boldness."""

import math
import random
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import compress
from typing import NamedTuple

import torch
from torch import Tensor

from sentorder_torch import Extract
from sentorder_torch.data.batching import chunked
from sentorder_torch.models.ensemble import Ensemble
from sentorder_torch.models.settings import MoveEvidence
from sentorder_torch.ops.moves import moved
from sentorder_torch.tasks.repair import SHORTLIST, MoveSearch
from sentorder_torch.text.dependence import Dependence, dependences
from sentorder_torch.training.coherence_fitting import rarely_exceeded
from sentorder_torch.training.labelled import Text

from .corpora import GENRE, language_of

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
    long: float = 0.0015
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


def fitted_evidence(ensemble: Ensemble, paragraphs: Sequence[Text], copies: int, harm: Harm) -> MoveEvidence:
    """Fit the weights by a softmax over a paragraph's moves and no move, and then the boldness to the `harm`."""
    parts = list(_examples(ensemble, paragraphs, copies))
    names = parts[0][0]
    found = Examples(*map(torch.cat, zip(*(examples for _, examples in parts), strict=True)))
    scale = found.features[found.is_move].square().mean(0).sqrt().clamp(min=1e-3)
    chance = _CHANCE_FOR_EACH_SENTENCE * found.lengths
    of_language = torch.where(
        found.is_foreign, _WEIGHT_OF_OTHER_LANGUAGES / found.is_foreign.sum(), 1 / (~found.is_foreign).sum()
    )
    importance = of_language * (1 - chance).where(found.is_right, chance / copies)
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


def _examples(ensemble: Ensemble, paragraphs: Sequence[Text], copies: int) -> Iterator[tuple[list[str], Examples]]:
    """Yield those of the paragraphs as they are, and of `copies` of them with one sentence moved."""
    rng = random.Random(0)
    for chunk in chunked(sorted(paragraphs, key=lambda each: len(each.sentences)), 256):
        right = torch.arange(len(chunk[-1].sentences)).repeat(len(chunk), 1)
        yield _of_drafts(ensemble, chunk, right)
        for _ in range(copies):
            damage = torch.tensor([_random_move(len(each.sentences), rng) for each in chunk])
            yield _of_drafts(ensemble, chunk, moved(right, *damage.T))


@torch.no_grad()
def _of_drafts(ensemble: Ensemble, paragraphs: Sequence[Text], orders: Tensor) -> tuple[list[str], Examples]:
    """Return the features' names, and the examples that the paragraphs give in these `[N, n]` completed orders."""
    drafts = [
        [text.sentences[index] for index in order[: len(text.sentences)]]
        for text, order in zip(paragraphs, orders.tolist(), strict=True)
    ]
    is_foreign = [language_of(each.corpus) != "en" for each in paragraphs]
    flags = list(map(dependences, drafts))
    for own in compress(flags, is_foreign):
        own[0] |= Dependence.IN_ANOTHER_LANGUAGE
    batch = replace(ensemble.batch(list(map(Extract, drafts))), is_draft=True)
    outputs = ensemble.run_experts(batch)
    search = MoveSearch.of(ensemble, batch, outputs, ensemble.problem(batch, outputs), flags)
    places = torch.arange(batch.width).expand_as(orders)
    found = replace(search, stated=torch.zeros_like(search.stated)).candidates(torch.arange(len(batch)), places)
    is_move = (found.gain > 0) & ~search.unfamiliar[:, None]
    after = moved(orders[:, None].expand(*is_move.shape, -1), found.source, found.target)
    of_moves = [torch.stack(list(found.features.values()), 2), is_move, (after == places[:, None]).all(2) & is_move]
    padding = SHORTLIST - is_move.shape[1]
    of_moves = [torch.cat([each, each.new_zeros(len(batch), padding, *each.shape[2:])], 1) for each in of_moves]
    continues_news = [GENRE.get(each.corpus) == "news" and not each.opens for each in paragraphs]
    of_texts = [batch.lengths, (orders == places).all(1), torch.tensor(continues_news), torch.tensor(is_foreign)]
    return list(found.features), Examples._make(of_moves + of_texts)


def _random_move(length: int, rng: random.Random) -> tuple[int, int]:
    """To move a sentence one place back is to move its neighbour one place on, so that counts once."""
    return rng.choice([(at, to) for at in range(length) for to in range(length) if at - to not in (0, 1)])
