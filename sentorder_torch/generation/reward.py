"""A reward for generated text, as trainers call it."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import torch

from ..errors import InputError, check_count
from ..models.orderer import ModelLike, as_orderer
from ..models.panel import Panel
from ..models.scoring import ScoringRun
from ..networks.coherence.critic import ASPECTS
from ..records.extract import Extract
from ..records.values import describe
from .answers import Completion, NoAnswer, answer_of, opens_reasoning
from .drafts import Draft, draft_of

_FULL_LENGTH = 6
_MARGIN = 1e-13  # keeps a sound text above 0, and a flawed one between 0 and -1


@dataclass(frozen=True, slots=True)
class Verdict:
    """Why a generation got its reward.

    Attributes:
        sentences: what was scored, without reasoning, tags, citations and an unfinished ending.
        flaws: what cost it 1, or why it got -1. Empty for a sound text.
        score: the model's score of the sentences; None if there was nothing to score.
        aspects: the chance, from 0 to 1, that each of order, flow, unity, opening, variety, language and substance
            is sound. The score is their product. Empty for a model that judges order alone.
    """

    reward: float
    sentences: list[str]
    flaws: list[str]
    score: float | None = None
    aspects: dict[str, float] = field(default_factory=dict)


class CoherenceReward:
    """A reward function in the shape that Hugging Face's TRL trainers call. It judges coherence, and not content.

    Only the answer is judged: reasoning, answer tags, control tokens and citations change nothing. A sound answer
    gets its coherence score, between 0 and 1. One that is cut off, stutters, or repeats a sentence or three tenths of
    its trigrams loses 1. No answer, too few sentences, or more than the model takes get -1.

    A fitted model judges order alone. There a sound answer gets sigmoid(2 * score), for a learned model 0.5 at chance,
    and is drawn towards 0.5 under six sentences.

    Args:
        orderer: gives the score: a model, or what `Orderer.load` takes. The built-in `default` if not given.
        language: an ISO 639-1 code, for splitting sentences.
        min_sentences: how many finished sentences of three or more words a text needs.
        name: what a trainer logs the reward under.
        starts_in_reasoning: the chat template opens a block of reasoning, so a generation that closes none has no
            answer. A prompt that itself ends in the opening tag is seen without this.

    >>> reward = CoherenceReward()
    >>> good, worse, cut_off, empty = reward(
    ...     completions=[
    ...         "A barge hit the bridge on Monday. It was closed for a week.",
    ...         "It was closed for a week. A barge hit the bridge on Monday.",
    ...         "A barge hit the bridge on Monday. It was closed for a week. After the",
    ...         "",
    ...     ]
    ... )
    >>> good > worse > 0 > cut_off > empty
    True
    """

    def __init__(
        self,
        orderer: ModelLike | None = None,
        *,
        language: str = "en",
        min_sentences: int = 2,
        name: str = "coherence",
        starts_in_reasoning: bool = False,
    ) -> None:
        check_count("min_sentences", min_sentences, 2)
        for argument, value in {"language": language, "name": name}.items():
            if not isinstance(value, str):
                raise InputError(f"{argument} must be a string, got {describe(value)}")
        self.orderer = as_orderer("default" if orderer is None else orderer, "orderer")
        self.language = language
        self.min_sentences = min_sentences
        self.starts_in_reasoning = starts_in_reasoning
        self.__name__ = name

    def __call__(
        self, prompts: object = None, completions: Sequence[Completion] | None = None, **columns: Any
    ) -> list[float]:
        """Return a finite reward for each completion: a string, or chat messages of which the last is judged.

        Trainers also pass their data set's other `columns`, which are not used.
        """
        if completions is None or isinstance(completions, str):
            raise InputError(f"give a list of generations as completions=..., got {describe(completions)}")
        completions = list(completions)
        if not isinstance(prompts, list | tuple) or len(prompts) != len(completions):
            prompts = [None] * len(completions)
        return [verdict.reward for verdict in self._verdicts(completions, prompts)]

    def explain(self, completion: Completion, prompt: object = None) -> Verdict:
        """Say why one generation gets its reward.

        >>> CoherenceReward().explain("<think>First the barge, and then")
        Verdict(reward=-1.0, sentences=[], flaws=['its reasoning is never closed'], score=None, aspects={})
        """
        (verdict,) = self._verdicts([completion], [prompt])
        if verdict.score is None:
            return verdict
        return replace(verdict, aspects=_aspects(self.orderer.panel, verdict.sentences))

    def _verdicts(self, completions: Sequence[Completion], prompts: Sequence[object]) -> list[Verdict]:
        run = self._run()
        panel = run.panel
        drafts = [self._draft(*pair, panel) for pair in zip(completions, prompts, strict=True)]
        # Each text is scored once, since its place in a batch could change the last bit of its score.
        texts = list(dict.fromkeys(draft.sentences for draft in drafts if draft.sentences))
        by_text = dict(zip(texts, _scores(run, list(map(Extract, texts))), strict=True))
        return [_verdict(draft, by_text.get(draft.sentences, math.nan), panel.can_judge) for draft in drafts]

    def _run(self) -> ScoringRun:
        """It gives no warnings, because early generations are often noise."""
        panel = self.orderer.panel
        return ScoringRun(panel, "coherence" if panel.can_judge else None, with_warnings=False)

    def _draft(self, completion: Completion, prompt: object, panel: Panel) -> Draft:
        """A generation that cannot be scored has no sentences, and its one flaw says why."""
        try:
            answer = answer_of(completion, self.starts_in_reasoning or opens_reasoning(prompt))
            draft = draft_of(answer, self.language, self.min_sentences)
        except NoAnswer as reason:
            return Draft((), (str(reason),))
        try:
            panel.check(draft.sentences)
        except InputError as error:  # too long for the model
            return Draft((), (str(error),))
        return draft


@torch.no_grad()
def _scores(run: ScoringRun, texts: Sequence[Extract]) -> list[float]:
    if len(texts) != 1 or run.panel.device.type != "cpu":
        return [score for (score,) in run.scores_in_batches((text, [range(len(text))]) for text in texts)]
    # For one text, planning batches would cost more than the network does.
    order = torch.arange(len(texts[0]), device="cpu")[None]
    return [run.scorer(run.panel.batch(texts, run.reads_words))(order, order.new_zeros(1)).item()]


def _verdict(draft: Draft, score: float, is_coherence: bool) -> Verdict:
    if math.isnan(score):
        return Verdict(-1.0, list(draft.sentences), list(draft.flaws) or ["the model finds no words in it"])
    sound = min(max(score, _MARGIN), 1 - _MARGIN) if is_coherence else _of_order(score, len(draft.sentences))
    return Verdict(sound - 1 if draft.flaws else sound, list(draft.sentences), list(draft.flaws), score)


def _of_order(score: float, sentences: int) -> float:
    """Two sentences are easy to get right, so a short text's score counts for its share of a longer one's choices."""
    share = min(1, math.lgamma(sentences + 1) / math.lgamma(_FULL_LENGTH + 1))
    return 1 / (1 + math.exp(-min(max(2 * score * share, -30), 30)))


@torch.no_grad()
def _aspects(panel: Panel, sentences: Sequence[str]) -> dict[str, float]:
    judge = panel.judge
    if judge is None or judge.critic is None:
        return {}
    batch = panel.batch([Extract(sentences)]).to(panel.device)
    order = torch.arange(len(sentences), device=panel.device)[None]
    with panel.without_dropout():
        review = judge.reviewer(batch)(order, order.new_zeros(1))
    return dict(zip(ASPECTS, judge.critic(review)[0].double().exp().tolist(), strict=True))
