"""A built-in model in other languages: its orders, its confidence, its scores, and the harm that repair does."""

import random
from collections import defaultdict
from collections.abc import Callable, Sequence
from functools import partial
from statistics import fmean

import numpy as np
from building.corpora import JUDGED, ONLY_ORDERED, is_held_back, records
from built_in import Trial, run, shuffled
from measuring import table

from sentorder_torch import Extract, metrics
from sentorder_torch.ops.padding import padded

_FEWEST_TEXTS = 50
_LEFT_OUT = ("ca", "da", "el", "fa", "hu", "nb", "ro", "sw")

Sentences = list[str]
ByLanguage = dict[str, list[Sentences]]


def by_language(trial: Trial, pattern: str, is_wanted: Callable[[str, str], bool]) -> ByLanguage:
    """Read the files that match. `is_wanted` takes a text's language and its group."""
    texts = defaultdict(list)
    for path in sorted(trial.data.glob(f"{pattern}.jsonl.gz")):
        for record in records(path):
            language = record.get("lang", path.name.partition(".")[0].rpartition("-")[2])
            if is_wanted(language, record["group"]) and len(record["sentences"]) > 1:
                texts[language].append(record["sentences"])
    return {each: own[: trial.most] for each, own in sorted(texts.items()) if len(own) >= _FEWEST_TEXTS}


def wikipedia(trial: Trial) -> ByLanguage:
    return by_language(trial, "open/other-languages/wikipedia-*", lambda each, group: is_held_back(f":{each}", group))


def ntrex(trial: Trial) -> ByLanguage:
    texts = by_language(trial, "benchmarks/ntrex-multilingual", lambda *_: True)
    return {language: [text[:8] for text in own] for language, own in texts.items()}


def japanese_news(trial: Trial) -> ByLanguage:
    return by_language(trial, "open/wikinews-ja.test", lambda *_: True)


def left_out(trial: Trial) -> ByLanguage:
    assert not {*_LEFT_OUT} & {*JUDGED, *ONLY_ORDERED}
    return by_language(trial, "open/other-languages/*-multilingual", lambda language, _: language in _LEFT_OUT)


def orders(trial: Trial, texts: Sequence[Sentences]) -> list[float]:
    """Return tau, the mean confidence, and the share of pairs that were right."""
    given = shuffled(list(map(Extract, texts)))
    results = list(trial.model.order_many(given))
    found = padded([each.order for each in results]), padded([each.references[0] for each in given])
    said = np.array([each.confidence for each in results], float)
    return [float(metrics.kendall_tau(*found).mean()), said.mean(), float(metrics.rouge_s(*found).mean())]


def scores(trial: Trial, texts: Sequence[Sentences], language: str) -> list[float]:
    """Return the share that has a score, their median, and how often they beat scrambled words and stitched texts."""
    chance = random.Random(0)

    def scrambled(sentence: str) -> str:
        words, space = (list(sentence[:-1]), "") if language in ("ja", "zh") else (sentence[:-1].split(), " ")
        return space.join(chance.sample(words, len(words))) + sentence[-1]

    texts = [text[:6] for text in texts if len(text) > 2]
    stitched = [
        [other[min(at, len(other) - 1)] for at, other in enumerate(chance.sample(texts, len(text)))] for text in texts
    ]
    sound, *junk = (
        np.array(list(trial.model.score_many(each)))
        for each in (texts, [list(map(scrambled, text)) for text in texts], stitched)
    )
    has_score = ~np.isnan(sound)
    if has_score.mean() < 0.5:
        return [has_score.mean(), *[np.nan] * 3]
    return [has_score.mean(), np.nanmedian(sound), *((sound > np.nan_to_num(each))[has_score].mean() for each in junk)]


def harm(trial: Trial, texts: Sequence[Sentences]) -> list[float]:
    """Cut the texts into paragraphs. Return the shares that repair changes, and that have a finding."""
    chance = random.Random(0)
    paragraphs = []
    for text in texts:
        end = 0
        while end + 1 < len(text):
            begin, end = end, end + chance.choice((2, 2, 3, 3, 4, 5, 6))
            paragraphs.append({"sentences": text[begin:end], "opens": not begin})
    is_changed = [bool(each.moves) for each in trial.model.order_many(paragraphs, repair=True)]
    return [fmean(is_changed), fmean([bool(each.findings) for each in trial.model.check_many(paragraphs)])]


def report(corpus: Callable[[Trial], ByLanguage], trial: Trial) -> None:
    figures = {
        f"{language}, {len(texts)}": [*orders(trial, texts), *scores(trial, texts, language), *harm(trial, texts)]
        for language, texts in corpus(trial).items()
    }
    figures["Mean"] = np.mean(list(figures.values()), 0).tolist()
    header = (
        "Language, texts | Tau | Confidence | Right pairs | Has a score | Median | Beats scrambled | Beats stitched"
        " | Changed by repair | With a finding"
    )
    table(corpus.__name__, header, (" | ".join([name, *map("{:.3f}".format, own)]) for name, own in figures.items()))


if __name__ == "__main__":
    run(__doc__, {each.__name__: partial(report, each) for each in (wikipedia, japanese_news, ntrex, left_out)})
