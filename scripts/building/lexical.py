"""Training the lexical network of both built-in models, on order and coherence in every language."""

import random
from collections.abc import Iterator, Sequence
from functools import partial
from itertools import islice
from typing import Any, NamedTuple

import torch
from torch import Tensor

from sentorder_torch import Extract
from sentorder_torch.data.batching import make_batch
from sentorder_torch.networks import Lexical
from sentorder_torch.networks.vocabulary import Vocabulary
from sentorder_torch.text.views import Reading
from sentorder_torch.training.damage import CHANCES, Damage
from sentorder_torch.training.labelled import Sentence, Text
from sentorder_torch.training.module import TableAdamW
from sentorder_torch.training.objectives import Labels, coherence_loss, order_loss
from sentorder_torch.training.word_damage import content_words

from .corpora import GENRE, drawn, drawn_in_other_languages
from .language_model import labelled_shards
from .pairs import recased
from .vocabulary import ENGLISH_WIDTH, built_in_vocabulary
from .workspace import Workspace
from .written import UNSOUND, filled_frames, unsound

_ENGLISH_TEXTS, _FRAMES = 240_000, 3000  # in an epoch
_SENTENCES_IN_A_BATCH = 640
_IN_OTHER_LANGUAGES = {**CHANCES, "scrambled": 0.08, "stitched": 0.06, "garbled": 0.01, "absurd": 0.0, "hollow": 0.0}
_TITLED = 0.03
_WARM_UP, _SHARE_OF_THE_EARLIER = 0.3, 0.6
_EPOCHS_WITH_LANGUAGE_MODEL = 6
"""At the end of each fall of the rates. In more epochs its few labels would be learned by heart."""

Example = list[Sentence]


class Recipe(NamedTuple):
    epochs: int = 25
    averaged: int = 15
    """The weights after this epoch are averaged with the last ones, which alone do worse on new genres."""
    rate: float = 3e-3
    word_rate: float = 0.07
    word_dropout: float = 0.12
    coherence_weight: float = 0.7
    transferred: float = 0.15
    """The share of English texts whose words have only multilingual vectors, so that other languages learn too."""


def trained_lexical(workspace: Workspace, recipe: Recipe, name: str = "lexical") -> Lexical:
    """Train it, or go on after the last whole epoch."""
    torch.manual_seed(0)
    network: Lexical
    if workspace.has(f"{name}-progress"):
        done, network, optimiser = workspace.load(f"{name}-progress")
    else:
        vocabulary = workspace.kept("vocabulary", partial(built_in_vocabulary, workspace.train))
        done, network = 0, Lexical(vocabulary, has_coherence_logits=True)
        dense = [each for each in network.parameters() if each is not vocabulary.table]
        groups: list[dict[str, Any]] = [{"params": dense}, {"params": [vocabulary.table], "rows": True}]
        optimiser = TableAdamW(groups, weight_decay=0.05, foreach=True)
    network.regularise(dropout=0.05, word_dropout=recipe.word_dropout, bigram_dropout=0.5)
    network.train()
    damage = workspace.damage(workspace.train)
    damage.foreign = dict.fromkeys(GENRE, tuple(GENRE))
    for epoch in range(done, recipe.epochs):
        damage.rng.seed(epoch)
        steps = _epoch(workspace, damage, recipe, _ends_a_fall(epoch, recipe))
        totals = torch.zeros(2)
        for step, (examples, is_transferred) in enumerate(steps):
            elapsed = epoch + step / len(steps)
            falls_until = recipe.averaged if epoch < recipe.averaged else recipe.epochs
            height = min(elapsed / _WARM_UP + 1e-3, 1 - elapsed / falls_until)
            for group, peak in zip(optimiser.param_groups, (recipe.rate, recipe.word_rate), strict=True):
                group["lr"] = peak * height
            order, coherence = _losses(network, examples, is_transferred)
            (order + recipe.coherence_weight * coherence).backward()
            torch.nn.utils.clip_grad_norm_(optimiser.param_groups[0]["params"], 1.0)
            optimiser.step()
            optimiser.zero_grad()
            totals += torch.stack([order, coherence]).detach() / len(steps)
        if epoch + 1 == recipe.averaged:
            workspace.save(f"{name}-earlier", list(network.parameters()))
        workspace.save(f"{name}-progress", (epoch + 1, network, optimiser))
        print(f"epoch {epoch + 1} of {recipe.epochs}: losses of order and coherence {totals.tolist()}", flush=True)
    for last, earlier in zip(network.parameters(), workspace.load(f"{name}-earlier"), strict=True):
        last.detach().lerp_(earlier.detach(), _SHARE_OF_THE_EARLIER)
    network.vocabulary.absorb_prior()
    return network.eval()


def _ends_a_fall(epoch: int, recipe: Recipe) -> bool:
    return any(0 < end - epoch <= _EPOCHS_WITH_LANGUAGE_MODEL for end in (recipe.averaged, recipe.epochs))


def _losses(network: Lexical, examples: Sequence[Example], is_transferred: bool) -> tuple[Tensor, Tensor]:
    extracts = [Extract([each.text for each in example]) for example in examples]
    batch, labels = make_batch(extracts, Reading(False, None, (network.view(),))), Labels.of(examples)
    if is_transferred:
        with network.vocabulary.register_forward_hook(_only_multilingual):
            return order_loss(network(batch), labels).mean(), torch.zeros(())
    tables = network(batch)
    return order_loss(tables, labels).mean(), coherence_loss(tables.coherence_logits, labels).mean()


def _only_multilingual(vocabulary: Vocabulary, arguments: tuple[Tensor], _: Tensor) -> Tensor:
    prior = vocabulary.prior
    assert prior is not None
    slots, inverse = prior.slots[arguments[0]].unique(return_inverse=True)
    vectors = (
        prior.vectors[slots[slots < len(prior.vectors)], ENGLISH_WIDTH:] @ prior.project.weight[:, ENGLISH_WIDTH:].T
    )
    return torch.nn.functional.pad(vectors, (0, 0, 0, 1)).index_select(0, inverse)


def _epoch(
    workspace: Workspace, damage: Damage, recipe: Recipe, with_language_model: bool
) -> list[tuple[list[Example], bool]]:
    """Return batches, each with whether it is `transferred`."""
    rng, corpora = damage.rng, workspace.train
    english = [_english_example(text, damage) for text in drawn(corpora, _ENGLISH_TEXTS, rng)]
    transferred = drawn(corpora, recipe.transferred * _ENGLISH_TEXTS, rng, {"news": 4})
    others = [
        damage.example(text, rng.choice((6, 8, 12)), _IN_OTHER_LANGUAGES)
        for text in drawn_in_other_languages(corpora, rng)
    ]
    pairs, continued = labelled_shards(workspace) if with_language_model else ([], [])
    planted = [damage.example(text, 5, {"planted": 0.85}) for text in continued + 3 * corpora["written/planted"]]
    faulty = [text for kind in UNSOUND for text in unsound(kind, held_back=False)]
    faulty += islice(filled_frames(corpora, False, rng), _FRAMES)
    labelled = [sorted(pair, key=lambda each: each.place is None or each.source) for pair in pairs]
    examples = english + others + labelled + [recased(each, rng) for each in planted + faulty]
    steps = [(batch, False) for batch in _batches(examples, rng)]
    steps += [(batch, True) for batch in _batches([damage.example(text, 8, {}) for text in transferred], rng)]
    return rng.sample(steps, len(steps))


def _english_example(text: Text, damage: Damage) -> Example:
    rng, genre = damage.rng, GENRE[text.corpus]
    chances = {**CHANCES, "intruder": 0.3} if genre == "reference" else CHANCES
    example = damage.example(text, rng.choice((6, 10, 12, 22) if genre == "news" else (5, 8, 12)), chances)
    if example[0].opens and genre != "advice" and rng.random() < _TITLED:
        example = _title(text, rng) + example
    return recased(example, rng, 0.4 if genre == "abstracts" else 0.12)


def _title(text: Text, rng: random.Random) -> Example:
    """Real texts often start with a title, and the corpora have lost theirs; so make one of the text's words."""
    words = content_words(" ".join(text.sentences[:2]))[:20]
    if len(words) < 8:
        return []
    title = " ".join(words[at] for at in sorted(rng.sample(range(len(words)), rng.randint(3, 8))))
    if rng.random() < 0.4:
        label = rng.choice(" -").join(rng.sample(words, rng.randint(1, 3)))
        title = f"{label}{rng.choice(':|-')} {title}"
    return [Sentence(title.title() if rng.random() < 0.6 else title[0].upper() + title[1:], place=-1)]


def _batches(examples: Sequence[Example], rng: random.Random) -> Iterator[list[Example]]:
    """Yield examples of like length together."""
    batch: list[Example] = []
    for example in sorted(rng.sample(examples, len(examples)), key=len):
        if (len(batch) + 1) * max(len(example), 4) > _SENTENCES_IN_A_BATCH:
            yield batch
            batch = []
        batch.append(example)
    yield batch
