"""A reward for generated text, as trainers call it."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any

import torch

from ..data.batching import in_batches
from ..data.extract import Extract, as_extract
from ..data.values import describe
from ..drafts.generations import NoAnswer
from ..drafts.judged import reading_of
from ..errors import InputError, check_count
from ..models.ensemble import Ensemble
from ..networks.coherence_head import ASPECTS
from ..orderer import ModelLike, as_orderer
from ..tasks.base import another_language_warning
from ..tasks.score import ScoreTask, in_language
from ..tasks.windows import LONGEST_WHOLE, checked_in_windows
from ..text.languages import language_of
from .answers import Answer, Completion, answer_of, examined, opens_reasoning

_FULL_LENGTH = 6
_MARGIN = 1e-13  # keeps a sound text above 0, and a flawed one between 0 and -1


@dataclass(frozen=True, slots=True)
class Verdict:
    """Why a generation got its reward.

    Attributes:
        reward: None for a language that the model does not know.
        sentences: what was scored: those that `Orderer.score` reads, but for an unfinished last one.
        flaws: what cost it 1, or why it got -1 or None. Empty for a sound text.
        score: the model's score of the sentences; None if there was nothing to score.
        aspects: the chance, from 0 to 1, that each of order, flow, unity, opening, variety, language, substance,
            consistency and naturalness is sound. The score is their product, shifted for length and language. Empty
            for a model that judges order alone, and for a text that is read in windows.
    """

    reward: float | None
    sentences: list[str]
    flaws: list[str]
    score: float | None = None
    aspects: dict[str, float] = field(default_factory=dict)


class CoherenceReward:
    """A reward function in the shape that Hugging Face's TRL trainers call. It judges coherence, and not content.

    Only the answer is judged, as `Orderer.score` reads it: reasoning, tags, Markdown and citations are left out. A
    sound answer gets its coherence score, between 0 and 1. One that is cut off, stutters, or repeats a sentence or
    three tenths of its trigrams loses 1. No answer, too few sentences, or more than the model takes get -1.

    In a language that the model does not know, an answer gets None, which tells TRL that the reward does not apply;
    the first one warns. If it has one of those flaws it gets -1, so that changing language is no way round them.

    With a model that judges order alone, a sound answer gets sigmoid(2 * score), for a learned model 0.5 at chance,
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

    _IN_ANOTHER_LANGUAGE = "this reward does not apply to it, and is None"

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
        self._another_language = another_language_warning(self._IN_ANOTHER_LANGUAGE)

    def __call__(
        self, prompts: object = None, completions: Sequence[Completion] | None = None, **columns: Any
    ) -> list[float | None]:
        """Return the reward of each completion: a string, or chat messages of which the last is judged.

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
        return replace(verdict, aspects=_aspects(self.orderer.ensemble, verdict.sentences))

    def _verdicts(self, completions: Sequence[Completion], prompts: Sequence[object]) -> list[Verdict]:
        task = self._task()
        ensemble = task.ensemble
        answers = [self._answer(*pair, ensemble) for pair in zip(completions, prompts, strict=True)]
        knows = partial(_knows, ensemble)
        self._another_language.warn_if(lambda: not all(knows(answer.language) for answer in answers))
        # Each text is scored once, since its place in a batch could change the last bit of its score.
        scored = (answer.sentences for answer in answers if answer.sentences and knows(answer.language))
        texts = list(dict.fromkeys(scored))
        by_text = dict(zip(texts, _scores(task, list(map(Extract, texts))), strict=True))
        return [_verdict(answer, by_text.get(answer.sentences, math.nan), ensemble) for answer in answers]

    def _task(self) -> ScoreTask:
        """It gives no warnings, because early generations are often noise."""
        return ScoreTask(self.orderer.ensemble, with_warnings=False)

    def _answer(self, completion: Completion, prompt: object, ensemble: Ensemble) -> Answer:
        """A generation that cannot be scored has no sentences, and its one flaw says why."""
        try:
            text = answer_of(completion, self.starts_in_reasoning or opens_reasoning(prompt))
        except NoAnswer as reason:
            return Answer((), (str(reason),))
        reading = reading_of(text, self.language)
        language = language_of(reading.sentences) if ensemble.scores_coherence else "en"
        answer = examined(reading, self.min_sentences, language, _knows(ensemble, language))
        try:
            if ensemble.scores_coherence:
                checked_in_windows(ensemble, as_extract(answer.sentences))
            else:
                ensemble.check(answer.sentences)
        except InputError as error:  # too long for the model
            return Answer((), (str(error),))
        return answer


@torch.no_grad()
def _scores(task: ScoreTask, texts: Sequence[Extract]) -> list[float]:
    """Return the scores as the head gives them, whatever the language."""
    ensemble = task.ensemble

    def in_one_batch(members: Sequence[Extract]) -> list[float]:
        orders = [[range(len(text))] for text in members]
        return [each for (each,) in ensemble.on_device(task.compute, ensemble.batch(members, task.reads_words), orders)]

    if len(texts) != 1 or ensemble.device.type != "cpu" or len(texts[0]) > LONGEST_WHOLE:
        return list(in_batches(in_one_batch, texts, lambda text: text, ensemble.budget()))
    # For one text, planning batches would cost more than the network does.
    order = torch.arange(len(texts[0]), device="cpu")[None]
    return [task.scorer(ensemble.batch(texts, task.reads_words))(order, order.new_zeros(1)).item()]


def _knows(ensemble: Ensemble, language: str) -> bool:
    return not ensemble.scores_coherence or ensemble.settings.knows(language)


def _verdict(answer: Answer, score: float, ensemble: Ensemble) -> Verdict:
    score = in_language(ensemble.settings, answer.language, score) if ensemble.scores_coherence else score
    if not _knows(ensemble, answer.language) and not answer.flaws:
        return Verdict(None, list(answer.sentences), ["it is in a language that the model does not know"])
    if math.isnan(score):
        return Verdict(-1.0, list(answer.sentences), list(answer.flaws) or ["the model finds no words in it"])
    sound = score if ensemble.scores_coherence else _of_order(score, len(answer.sentences))
    sound = min(max(sound, _MARGIN), 1 - _MARGIN)
    return Verdict(sound - 1 if answer.flaws else sound, list(answer.sentences), list(answer.flaws), score)


def _of_order(score: float, sentences: int) -> float:
    """Two sentences are easy to get right, so a short text's score counts for its share of a longer one's choices."""
    share = min(1, math.lgamma(sentences + 1) / math.lgamma(_FULL_LENGTH + 1))
    return 1 / (1 + math.exp(-min(max(2 * score * share, -30), 30)))


@torch.no_grad()
def _aspects(ensemble: Ensemble, sentences: Sequence[str]) -> dict[str, float]:
    network = ensemble.coherence_network
    if network is None or network.coherence_head is None or len(sentences) > LONGEST_WHOLE:
        return {}
    batch = ensemble.batch([Extract(sentences)]).to(ensemble.device)
    order = torch.arange(len(sentences), device=ensemble.device)[None]
    with ensemble.without_dropout():
        features = network.coherence_features(batch)(order, order.new_zeros(1))
    return dict(zip(ASPECTS, network.coherence_head(features)[0].double().exp().tolist(), strict=True))
