"""What GPT-2 adds to the training data: how natural sentences are, and fluent sentences that do not fit.

Naturalness is SLOR (Kann et al. 2018): the mean log-probability of a sentence's tokens, less that of their frequencies.
"""

import random
from collections.abc import Sequence
from functools import cached_property, partial
from typing import Any

import torch
from torch import Tensor
from transformers import AutoModelForCausalLM, AutoTokenizer

from sentorder_torch.data.batching import chunked
from sentorder_torch.ops.padding import padded
from sentorder_torch.training.damage import Fault
from sentorder_torch.training.labelled import Sentence, Text

from .corpora import drawn
from .pairs import Pair, characters, damaged_pair, recased, sound_pair
from .workspace import Workspace

MODEL = "openai-community/gpt2"
SHARDS = 8
_LABELLED, _CONTINUED = 900, 192  # in a shard
_LONGEST_PAIR, _LONGEST_PROMPT = 280, 110  # characters
_MOST_NEW_TOKENS, _SAMPLED_FROM, _FREQUENT_TOKENS = 30, 200, 14_000
_TEMPERATURES = (0.7, 0.9, 1.0, 1.1, 1.3)
_FAULTS: tuple[Fault, ...] = ("broken", "broken", "broken", "absurd", "absurd", "scrambled", "intruder", "stitched")
_EMPHASIS = {"stories": 1.6, "news": 1.5, "written/stories": 1, "abstracts": 0.25}
_MIDDLING_SLOR, _SLOR_SPREAD = 3.0, 0.8
"""About the lower quartile of sound sentences, and their standard deviation. They map SLOR onto a label from 0 to 1."""


class LanguageModel:
    def __init__(self, workspace: Workspace) -> None:
        self.workspace = workspace

    @cached_property
    def tokenizer(self) -> Any:
        return AutoTokenizer.from_pretrained(MODEL)

    @cached_property
    def model(self) -> Any:
        return AutoModelForCausalLM.from_pretrained(MODEL)

    @cached_property
    def log_frequencies(self) -> Tensor:
        texts = [" ".join(text.sentences[:6]) for text in drawn(self.workspace.train, 20_000, random.Random(0))]
        ids = torch.tensor([each for text in self.tokenizer(texts)["input_ids"] for each in text])
        return (ids.bincount(minlength=len(self.tokenizer)) + 0.5).log().log_softmax(0)

    def slors(self, pairs: Sequence[Pair]) -> Tensor:
        """Return `[P, 2]`: the SLOR of each first sentence, and of the second after it."""
        firsts = self.tokenizer([first.text for first, _ in pairs])["input_ids"]
        seconds = self.tokenizer([f" {second.text}" for _, second in pairs])["input_ids"]
        ids = padded([[self.tokenizer.bos_token_id, *one, *other] for one, other in zip(firsts, seconds, strict=True)])
        targets = ids[:, 1:]
        states = self.model.transformer(ids[:, :-1].clamp(min=0), use_cache=False).last_hidden_state
        gains = torch.zeros(targets.shape)
        states = states[targets >= 0]
        gains[targets >= 0] = self._gains(states, states @ self._outputs.T, targets[targets >= 0])
        is_first = torch.arange(targets.shape[1]) < torch.tensor(list(map(len, firsts)))[:, None]
        sides = torch.stack([is_first, ~is_first & (targets >= 0)], 1)
        return (gains[:, None] * sides).sum(2) / sides.sum(2)

    def continued(self, prompts: Sequence[str], rng: random.Random) -> list[tuple[str, float] | None]:
        """Sample the sentence after each prompt. Return it and its SLOR, or None if it did not end in time."""
        rows = [[self.tokenizer.bos_token_id, *each] for each in self.tokenizer(list(prompts))["input_ids"]]
        ids = padded([each[::-1] for each in rows]).flip(1)
        mask = (ids >= 0).long()
        positions = (mask.cumsum(1) - 1).clamp(min=0)
        temperatures = torch.tensor(rng.choices(_TEMPERATURES, k=len(rows)))[:, None]
        going, cache = torch.arange(len(rows)), None
        tokens, gains = torch.zeros(len(rows), _MOST_NEW_TOKENS).long(), torch.zeros(len(rows))
        found: list[tuple[str, float] | None] = [None] * len(rows)
        for step in range(_MOST_NEW_TOKENS):
            output = self.model.transformer(ids.clamp(min=0), cache, attention_mask=mask, position_ids=positions)
            states = output.last_hidden_state[:, -1]
            logits = states @ self._outputs.T
            values, best = logits.masked_fill(self._is_line_break[self._candidates], -torch.inf).topk(_SAMPLED_FROM)
            ids = self._candidates[best.gather(1, (values / temperatures[going]).softmax(1).multinomial(1))]
            tokens[going, step] = ids[:, 0]
            gains[going] += self._gains(states, logits, ids[:, 0])
            has_ended = self._is_stop[ids[:, 0]] & (step >= 5)
            for row in going[has_ended].tolist():
                found[row] = self.tokenizer.decode(tokens[row, : step + 1]).strip(), float(gains[row]) / (step + 1)
            kept = (~has_ended).nonzero()[:, 0]
            if not len(kept):
                break
            going, ids, positions, cache = going[kept], ids[kept], positions[kept, -1:] + 1, output.past_key_values
            mask = torch.nn.functional.pad(mask[kept], (0, 1), value=1)
            cache.batch_select_indices(kept)
        return found

    @cached_property
    def _candidates(self) -> Tensor:
        """The frequent tokens. They hold nearly all the probability, and scoring the rest would take a fifth longer."""
        return self.log_frequencies.topk(_FREQUENT_TOKENS).indices

    @cached_property
    def _outputs(self) -> Tensor:
        outputs: Tensor = self.model.lm_head.weight[self._candidates]
        return outputs

    @cached_property
    def _pieces(self) -> list[str]:
        return [self.tokenizer.decode([each]) for each in range(len(self.tokenizer))]

    @cached_property
    def _is_stop(self) -> Tensor:
        return torch.tensor([each.rstrip("\"')”").endswith((".", "!", "?")) for each in self._pieces])

    @cached_property
    def _is_line_break(self) -> Tensor:
        return torch.tensor(["\n" in each or each == self.tokenizer.eos_token for each in self._pieces])

    def _gains(self, states: Tensor, logits: Tensor, ids: Tensor) -> Tensor:
        """Take `[T, h]` states, their logits of the `_candidates`, and the `[T]` tokens that came next."""
        own = (states * self.model.lm_head.weight[ids]).sum(1)
        gains: Tensor = (own - logits.logsumexp(1)).clamp(max=0) - self.log_frequencies[ids]
        return gains


def labelled_shards(workspace: Workspace) -> tuple[list[Pair], list[Text]]:
    """Return pairs whose sentences are labelled `natural`, and texts with a sampled sentence planted in each."""
    model = LanguageModel(workspace)
    shards = [workspace.kept(f"language-model-{at}", partial(_shard, workspace, model, at)) for at in range(SHARDS)]
    pairs = [list(map(_as_label, pair)) for own, _ in shards for pair in own]
    texts = [text for _, own in shards for text in own]
    return pairs, [text._replace(planted=[(at, _as_label(each)) for at, each in text.planted]) for text in texts]


def _as_label(sentence: Sentence) -> Sentence:
    return sentence._replace(
        natural=float(((torch.tensor(sentence.natural) - _MIDDLING_SLOR) / _SLOR_SPREAD).sigmoid())
    )


@torch.no_grad()
def _shard(workspace: Workspace, model: LanguageModel, number: int) -> tuple[list[Pair], list[Text]]:
    """Here `natural` still holds the SLOR."""
    damage = workspace.damage(workspace.train)
    rng = damage.rng
    rng.seed(number)
    torch.manual_seed(number)
    pairs = [
        sound_pair(text, damage, 0.8) if rng.random() < 0.6 else damaged_pair(text, damage, rng.choice(_FAULTS))
        for text in drawn(workspace.train, 3 * _LABELLED, rng, _EMPHASIS)
    ]
    pairs = [recased(pair, rng) for pair in pairs if len(pair) == 2 and characters(pair) < _LONGEST_PAIR][:_LABELLED]
    labelled = [
        [each._replace(natural=slor) for each, slor in zip(pair, slors, strict=True)]
        for chunk in chunked(
            sorted(pairs, key=lambda pair: len(model.tokenizer.encode(f"{pair[0].text} {pair[1].text}"))), 12
        )
        for pair, slors in zip(chunk, model.slors(chunk).tolist(), strict=True)
    ]

    texts = [text for text in drawn(workspace.train, 4 * _CONTINUED, rng, _EMPHASIS) if len(text.sentences) > 1]
    gaps = [(text, rng.randint(1, min(3, len(text.sentences) - 1))) for text in texts]
    gaps = [(text, at) for text, at in gaps if len(text.sentences[at - 1]) < _LONGEST_PROMPT][:_CONTINUED]
    planted = []
    for chunk in chunked(sorted(gaps, key=lambda gap: len(gap[0].sentences[gap[1] - 1])), 64):
        samples = model.continued([text.sentences[at - 1] for text, at in chunk], rng)
        for (text, at), sample in zip(chunk, samples, strict=True):
            if sample is not None:
                sentence = Sentence(sample[0], fluent=None, apt=None, natural=sample[1])
                planted.append(text._replace(planted=[(at, sentence)], most_similar=(), elsewhere=()))
    print(f"language model: shard {number + 1} of {SHARDS}", flush=True)
    return labelled, planted
