"""Texts with faults of known kinds, from which a model learns what a sound one is."""

import random
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from typing import Literal, get_args

from .labelled import Sentence, Text
from .word_damage import WORD, WordDamage, content_words

OrderFault = Literal["shuffled", "swapped", "far apart", "no opener"]
SentenceFault = Literal["intruder", "elsewhere", "renamed", "stitched", "two texts", "repeat", "planted"]
WordFault = Literal["scrambled", "broken", "garbled", "salad", "run-on", "clipped", "absurd", "hollow"]
Fault = OrderFault | SentenceFault | WordFault

CHANCES: dict[Fault, float] = {
    **{"intruder": 0.13, "two texts": 0.04, "stitched": 0.02, "elsewhere": 0.03, "renamed": 0.02, "repeat": 0.015},
    **{"scrambled": 0.03, "broken": 0.025, "garbled": 0.003, "salad": 0.004, "absurd": 0.025, "hollow": 0.012},
}
"""That a training example has each fault."""
_THINNED, _SHORTENED = 0.11, 0.04
_FOREIGN = 0.2  # with more, strangers from a text's own corpus would be too rare to learn

_FILLERS = ("thing", "things", "something", "stuff", "X", "topic", "item", "matter", "aspect", "issue", "factor")
_TEXTS_TO_BORROW_WORDS_FROM = 1000


class Damage:
    """Does one kind of harm at a time.

    Args:
        texts: those that foreign sentences and words come from. A text borrows from its own corpus.

    Attributes:
        foreign: for a corpus, the others that some of its unrelated texts come from.
    """

    def __init__(self, texts: Iterable[Text], rng: random.Random) -> None:
        self.rng = rng
        self.foreign: Mapping[str, Sequence[str]] = {}
        self._corpora: dict[str, list[Text]] = defaultdict(list)
        for text in texts:
            self._corpora[text.corpus].append(text)
        self._words: dict[str, WordDamage] = {}

    def damaged(self, text: Text, sentences: Sequence[Sentence], fault: Fault) -> list[Sentence]:
        """Give some of a text's `sentences` a fault. They come back as they were if they cannot have it."""
        if fault in get_args(OrderFault):
            return self._in_another_order(text, list(sentences), fault)
        if fault in get_args(SentenceFault):
            return self._with_other_sentences(text, list(sentences), fault)
        return self._with_other_words(text, list(sentences), fault)

    def example(self, text: Text, longest: int, chances: Mapping[Fault, float] = CHANCES) -> list[Sentence]:
        """Draw a run of the text, often damaged, for a network to learn its tables from.

        Tables are blind to order, so the text's own sound sentences are put first, as `listwise_loss` needs them.
        """
        rng, whole = self.rng, text.labelled()
        begin = 0 if rng.random() < 0.75 else rng.randint(0, max(0, len(whole) - longest))
        sentences = whole[begin : begin + longest]
        draw = rng.random()
        if draw < _THINNED and len(whole) > 2:
            sentences = whole[: rng.randint(0, 1)] + self.thinned(whole[1:30], rng.randint(2, 7))
        elif draw < _THINNED + _SHORTENED:
            begin = rng.randrange(len(whole))
            sentences = whole[begin : begin + rng.randint(1, 3)]
        elif draw > 1 - sum(chances.values()):
            (fault,) = rng.choices(list(chances), list(chances.values()))
            sentences = self.damaged(text, sentences[: rng.randint(3, 8)], fault)
        return sorted(sentences, key=lambda each: each.source or each.place is None or False in (each.fluent, each.apt))

    def thinned(self, sentences: Sequence[Sentence], kept: int) -> list[Sentence]:
        """Pick sentences from far apart, as an extractive system does."""
        return [sentences[at] for at in sorted(self.rng.sample(range(len(sentences)), min(kept, len(sentences))))]

    def unrelated(self, text: Text) -> Text:
        """Draw a text of another group, if a few tries find one. It is of the same corpus, or of a `foreign` one."""
        corpora = self.foreign.get(text.corpus) if self.foreign and self.rng.random() < _FOREIGN else None
        tries = self.rng.choices(self._corpora[self.rng.choice(corpora) if corpora else text.corpus], k=8)
        return next((other for other in tries if other.group != text.group), tries[0])

    def _in_another_order(self, text: Text, sentences: list[Sentence], fault: Fault) -> list[Sentence]:
        rng, count = self.rng, len(sentences)
        match fault:
            case "shuffled":
                return rng.sample(sentences, count)
            case "swapped" if count > 1:
                at = rng.randrange(count - 1)
                return [*sentences[:at], sentences[at + 1], sentences[at], *sentences[at + 2 :]]
            case "far apart" if len(text.sentences) > 2 * count > 2:
                return sentences[:1] + self.thinned(text.labelled()[2:30], count - 1)
            case "no opener" if sentences[0].opens:
                return text.labelled()[rng.randint(1, 2) :][:count] or sentences
        return sentences

    def _with_other_sentences(self, text: Text, sentences: list[Sentence], fault: Fault) -> list[Sentence]:
        rng, count = self.rng, len(sentences)
        at = rng.randrange(1, max(2, count))
        before, after = sentences[:at], sentences[at + 1 :]
        match fault:
            case "intruder":
                return [*before, self._intruder(text), *after]
            case "elsewhere" if others := [each for each in text.elsewhere if each not in text.sentences[: 2 * count]]:
                return [*before, Sentence(rng.choice(others)), *after]
            case "renamed" if count > 1:
                earlier, other = " ".join(each.text for each in before), " ".join(self.unrelated(text).sentences)
                return [*before, self._words_of(text).renamed(sentences[at], earlier, other), *after]
            case "stitched":
                strangers = (self.unrelated(text).labelled(source) for source in range(1, max(2, count)))
                return [sentences[0], *map(rng.choice, strangers)]
            case "two texts":
                return before + self.unrelated(text).labelled(1)[: max(1, count - at)]
            case "repeat":
                return [*before, self._words_of(text).echoed(rng.choice(before)), *sentences[at:][: count - at - 1]]
            case "planted" if sentences == text.labelled()[:count]:
                if fitting := [(index, each) for index, each in text.planted if index <= count]:
                    at, planted = rng.choice(fitting)
                    return [*sentences[:at], planted, *sentences[at:]]
        return sentences

    def _with_other_words(self, text: Text, sentences: list[Sentence], fault: Fault) -> list[Sentence]:
        rng, words = self.rng, self._words_of(text)
        only = rng.choice((None, rng.randrange(len(sentences))))
        chosen: dict[str, str] = {}

        def harmed(sentence: Sentence) -> Sentence:
            match fault:
                case "scrambled":
                    return words.scrambled(sentence)
                case "broken":
                    return words.broken(sentence, rng.choice(text.sentences))
                case "garbled":
                    return words.garbled(sentence)
                case "salad":
                    return words.salad(sentence, content_words(" ".join(self.unrelated(text).sentences)))
                case "run-on":
                    return words.run_on(sentence, list(self.unrelated(text).sentences))
                case "clipped":
                    return words.clipped(sentence)
            return words.absurd(sentence, chosen)

        if fault == "hollow":
            return self._emptied(text, sentences)
        is_whole = only is None or fault in ("garbled", "salad", "clipped")
        return [harmed(each) if is_whole or at == only else each for at, each in enumerate(sentences)]

    def _intruder(self, text: Text) -> Sentence:
        """Take a later sentence of the most similar text, by preference one that shares words; or any of another."""
        later = [Sentence(each, 1, place, False) for place, each in enumerate(text.most_similar[:8]) if place]
        later = [each for each in later if each.text and each.text not in text.sentences]
        if not later or self.rng.random() < 0.2:
            return self.rng.choice(self.unrelated(text).labelled(1))
        own = set(WORD.findall(" ".join(text.sentences[:8]).lower()))
        candidates = self.rng.sample(later, min(2, len(later)))
        return max(candidates, key=lambda each: len(own.intersection(WORD.findall(each.text.lower()))) / len(each.text))

    def _emptied(self, text: Text, sentences: Sequence[Sentence]) -> list[Sentence]:
        """Keep each sentence's function words, and fill it with a few content words that say nothing."""
        few = self.rng.choices(content_words(" ".join(self.unrelated(text).sentences)) or _FILLERS, k=3)
        stock = self.rng.choice([few[:1], few, [*few, *_FILLERS[:3]], _FILLERS])

        def emptied(sentence: Sentence) -> Sentence:
            content = set(content_words(sentence.text))
            words = WORD.sub(lambda word: "\0" if word[0] in content else word[0], sentence.text).split()
            words = [word for at, word in enumerate(words) if not at or word != "\0" or words[at - 1] != "\0"]
            hollow = " ".join(word.replace("\0", self.rng.choice(stock)) for word in words)
            return sentence._replace(text=hollow[:1].upper() + hollow[1:], fluent=None, apt=False)

        return [emptied(each) if content_words(each.text) and " " in each.text else each for each in sentences]

    def _words_of(self, text: Text) -> WordDamage:
        if text.corpus not in self._words:
            texts = self._corpora[text.corpus][:_TEXTS_TO_BORROW_WORDS_FROM]
            self._words[text.corpus] = WordDamage((each for other in texts for each in other.sentences[:6]), self.rng)
        return self._words[text.corpus]
