"""The heads of `accurate`: the rounded encoder reads sound and damaged pairs once, and the heads learn from those."""

import random
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from itertools import islice, pairwise
from typing import NamedTuple

import torch
from torch import Tensor
from torch.nn.functional import binary_cross_entropy_with_logits

from sentorder_torch.data.sentences import Pieces
from sentorder_torch.networks.albert import EMBEDDING_PARTS
from sentorder_torch.networks.pair_heads import PairHeads, PairLogits, SenseLogits
from sentorder_torch.networks.pair_reader import packed_pairs
from sentorder_torch.networks.subwords import subwords_view
from sentorder_torch.training.damage import Damage, Fault
from sentorder_torch.training.labelled import Text
from sentorder_torch.training.objectives import Labels

from .corpora import drawn
from .encoder import rounded_encoder
from .language_model import labelled_shards
from .pairs import Pair, characters, damaged_pair, recased, sound_pair
from .workspace import Workspace
from .written import UNSOUND, filled_frames, unsound

HIDDEN = 96
SHARDS, _PAIRS_IN_A_SHARD = 25, 1000
_EMPHASIS = {"written/stories": 2.7, "written/summaries": 1.6, "news": 1.4, "technical": 1.6, "abstracts": 0.4}
_FAULTS: dict[Fault, float] = {"intruder": 14, "elsewhere": 5, "renamed": 4, "scrambled": 2, "broken": 1.5}
_FAULTS |= {"absurd": 2, "hollow": 0.7, "repeat": 1, "garbled": 0.2, "salad": 0.3}
"""The percentage of pairs that get each."""
_LONGEST_PAIR = 380
"""In characters. Longer pairs teach no more, and cost more."""
_REVERSED = 0.56
"""Over a half, as the language model's pairs are all read forwards."""
_STRESSED = {"before": 4, "together": 2, "first_natural": 2, "second_natural": 2}
_STRESSED |= dict.fromkeys(("joins", "joins_reversed", "differs", "agrees"), 1)
_WEIGHTS = torch.tensor([_STRESSED.get(name, 0.5) for name in PairLogits._fields + SenseLogits._fields])
_BATCH = 256


class Recipe(NamedTuple):
    epochs: int = 8
    rate: float = 6e-4
    dropout: float = 0.3
    decay: float = 1.0


def encoded_pairs(workspace: Workspace) -> Iterator[tuple[list[Pair], Tensor]]:
    """Yield groups of pairs, with their embeddings. Each group is encoded once, and kept."""
    damage = workspace.damage(workspace.train)
    groups = {str(shard): partial(_drawn_pairs, shard=shard) for shard in range(SHARDS)}
    for name, pairs_of in (groups | {"language-model": _language_model_pairs, "written": _written_pairs}).items():
        yield workspace.kept(f"pairs-{name}", partial(_encoded, workspace, damage, pairs_of))


def trained_heads(embeddings: Tensor, targets: Tensor, recipe: Recipe) -> PairHeads:
    """Take `[P, EMBEDDING_PARTS, width]` embeddings, and their `targets_of`."""
    torch.manual_seed(0)
    heads = PairHeads(embeddings.shape[2], HIDDEN, recipe.dropout, with_sense=True)
    sample = embeddings[:: 1 + len(embeddings) // 5000].flatten(1).float()
    heads.centre = sample.mean(0)
    heads.gain = 1 / sample.std(0) / EMBEDDING_PARTS**0.5
    optimiser = torch.optim.AdamW(heads.parameters(), recipe.rate, weight_decay=recipe.decay)
    steps = [batch for _ in range(recipe.epochs) for batch in torch.randperm(len(targets)).split(_BATCH)]
    schedule = torch.optim.lr_scheduler.OneCycleLR(
        optimiser, recipe.rate, len(steps), pct_start=0.1, anneal_strategy="linear"
    )
    for batch in steps:
        (losses(heads(embeddings[batch]), targets[batch]) @ _WEIGHTS).backward()
        optimiser.step()
        optimiser.zero_grad()
        schedule.step()
    return heads.eval().requires_grad_(False)


def targets_of(pairs: Sequence[Pair]) -> Tensor:
    """Return `[P, logits]`: the targets of the `PairLogits` and `SenseLogits`, with NaN for those not known."""
    labels = Labels.of(pairs)
    known = labels.targets()
    of_pair = [labels.before()[:, 0, 1], known.joins[:, 0, 1], known.joins[:, 1, 0], known.together[:, 0, 1]]
    of_sense = [known.differs[:, 0, 1], known.agrees[:, 0, 1], known.natural]
    return torch.column_stack([*of_pair, known.stands_alone, known.fluent, known.apt, *of_sense])


def losses(logits: Tensor, targets: Tensor) -> Tensor:
    """Return the mean loss of each kind of logit."""
    each = binary_cross_entropy_with_logits(logits, targets.nan_to_num(), reduction="none")
    return each.where(~targets.isnan(), 0).sum(0) / (~targets.isnan()).sum(0).clamp(min=1)


def _encoded(
    workspace: Workspace, damage: Damage, pairs_of: Callable[[Workspace, Damage], list[Pair]]
) -> tuple[list[Pair], Tensor]:
    encoder, tokenizer = workspace.kept("encoder", partial(rounded_encoder, workspace))
    damage.rng.seed(-1)
    pairs = pairs_of(workspace, damage)
    sizes = torch.tensor(list(map(len, pairs)))
    firsts = sizes.cumsum(0) - sizes
    ids = subwords_view(tokenizer, rejoins=True).read([each.text for pair in pairs for each in pair])
    embeddings = encoder(packed_pairs(Pieces(*map(torch.from_numpy, ids)), firsts, (firsts + 1).where(sizes > 1, -1)))
    print(f"encoded {len(pairs):,} pairs", flush=True)
    return pairs, embeddings.half()


def _drawn_pairs(workspace: Workspace, damage: Damage, shard: int) -> list[Pair]:
    rng = damage.rng
    rng.seed(shard)

    def pair_from(text: Text) -> Pair:
        if rng.random() < sum(_FAULTS.values()) / 100:
            pair = damaged_pair(text, damage, *rng.choices(list(_FAULTS), list(_FAULTS.values())))
        else:
            pair = sound_pair(text, damage, 0.35)
        pair = pair[::-1] if rng.random() < _REVERSED else pair
        return recased(pair[:1] if rng.random() < 0.03 else pair, rng)

    pairs = map(pair_from, drawn(workspace.train, 2 * _PAIRS_IN_A_SHARD, rng, _EMPHASIS))
    return list(islice((pair for pair in pairs if 0 < characters(pair) < _LONGEST_PAIR), _PAIRS_IN_A_SHARD))


def _language_model_pairs(workspace: Workspace, _: Damage) -> list[Pair]:
    labelled, continued = labelled_shards(workspace)
    return labelled + [[text.labelled()[at - 1], planted] for text in continued for at, planted in text.planted]


def _written_pairs(workspace: Workspace, damage: Damage) -> list[Pair]:
    """Each planted fault beside the sentence that shows it, the sound pairs around them, and the unsound texts."""
    rng = damage.rng
    pairs = []
    for text in workspace.train["written/planted"]:
        own = text.labelled()
        pairs += [[own[at - 1 if each.repeats is None else each.repeats], each] for at, each in text.planted]
        pairs += [_either_way(sound_pair(text, damage, 0.7), rng) for _ in range(3)]
    faulty = [text for kind in UNSOUND for text in unsound(kind, held_back=False)]
    pairs += [list(pair) for text in faulty for pair in islice(pairwise(text), 3)]
    pairs += [text[: rng.choice((1, 2, 2, 2))] for text in islice(filled_frames(workspace.train, False, rng), 700)]
    pairs += [[text[0]] for text in faulty if text[0].apt is False and rng.random() < 0.5]
    for text in 2 * workspace.train["written/answers"]:
        pairs.append(_either_way(sound_pair(text, damage, 0.7), rng))
    pairs += [_either_way(sound_pair(text, damage, 0.3), rng) for text in workspace.train["written/stories"]]
    return [recased(pair, rng) for pair in pairs]


def _either_way(pair: Pair, rng: random.Random) -> Pair:
    return rng.sample(pair, len(pair))
