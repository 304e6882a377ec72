"""Damage within one sentence. It works in any script, with or without spaces."""

import random
import re
from collections import defaultdict
from collections.abc import Iterable, Sequence
from itertools import pairwise

from ..text.terms import is_content_word
from .labelled import Sentence

WORD = re.compile(r"[^\W\d_]+(?:'\w+)?")
_NAME = re.compile(r"(?<=[a-z,] )[A-Z][a-z]{2,}|^[A-Z][a-z]{2,}(?= (?:was|had|is|has|\w+ed)\b)")
_PRONOUN = re.compile(r"\b(?:[Hh]e|[Ss]he|[Hh]is|[Hh]er|him)\b")
_OTHER_GENDER = {"he": "she", "she": "he", "his": "her", "her": "his", "him": "her"}
_CHARACTERS_FOR_EACH_SPACE = 20  # with more, the script has no spaces


def content_words(sentence: str) -> list[str]:
    return [word for word in WORD.findall(sentence) if is_content_word(word.lower())]


class WordDamage:
    """Each method returns a sentence with one fault, or the same sentence if it cannot have that fault.

    Args:
        sentences: those that words are borrowed from.
    """

    def __init__(self, sentences: Iterable[str], rng: random.Random) -> None:
        self.rng = rng
        self._stock: dict[tuple[str, str], list[str]] = defaultdict(list)
        for words in map(str.split, sentences):
            for previous, word in pairwise(words):
                if _is_replaceable(word):
                    self._stock[_slot(previous, word)].append(word)

    def scrambled(self, sentence: Sentence) -> Sentence:
        """Shuffle all its words or a run of them, make it stutter, or swap its halves."""
        rng = self.rng
        words, space = self._words(sentence.text)
        if len(words) < 4:
            return sentence
        kind = rng.random()
        size = min(len(words), rng.randint(4, 8))
        begin = rng.randint(0, len(words) - size)
        run = words[begin : begin + size]
        if kind < 0.25:
            words = rng.sample(words, len(words))
        elif kind < 0.6:  # it keeps a capital and a full stop, so that it still looks like a sentence
            stop = "" if words[-1][-1].isalnum() else words[-1][-1]
            body = [words[0].lower() if rng.random() < 0.5 else words[0], *words[1:-1], words[-1].removesuffix(stop)]
            text = space.join(rng.sample(body, len(body)))
            return _with_text(sentence, text[:1].upper() + text[1:] + stop)
        elif kind < 0.8:
            words[begin : begin + size] = rng.sample(run, size)
        elif kind < 0.9:
            words[begin:begin] = run[: rng.randint(1, 3)] * rng.randint(1, 3)
        else:
            words = words[begin + size // 2 :] + words[:begin]
        return _with_text(sentence, space.join(words))

    def broken(self, sentence: Sentence, other: str) -> Sentence:
        """Drop runs of words, cut off an end, or splice it to an `other` sentence, as weak summarisers do."""
        rng = self.rng
        words, space = self._words(sentence.text)
        if len(words) < 8:
            return sentence
        kind = rng.random()
        cut = rng.randint(3, len(words) - 3)
        if kind < 0.4:
            for _ in range(1 + len(words) // 12):
                begin = rng.randint(1, len(words) - 3)
                del words[begin : min(begin + rng.randint(1, 3), len(words) - 1)]
        elif kind < 0.55:
            words = words[:cut]
        elif kind < 0.7:
            words = words[cut:]
        else:
            others = self._words(other)[0]
            words = words[:cut] + others[rng.randint(0, len(others) // 2) :]
        return _with_text(sentence, space.join(words))

    def garbled(self, sentence: Sentence) -> Sentence:
        """Shuffle the letters of half its words or more."""
        rng = self.rng
        share = rng.uniform(0.5, 1)

        def garble(word: re.Match[str]) -> str:
            return "".join(rng.sample(word[0], len(word[0]))) if rng.random() < share else word[0]

        return _with_text(sentence, WORD.sub(garble, sentence.text))

    def salad(self, sentence: Sentence, stock: Sequence[str]) -> Sentence:
        """Put unrelated words in anywhere, as a search for high rewards does."""
        words, space = self._words(sentence.text)
        for word in self.rng.choices(stock, k=round(self.rng.uniform(0.6, 2) * len(words))) if stock else ():
            words.insert(self.rng.randrange(len(words)), word)
        return _with_text(sentence, space.join(words[: self.rng.randint(20, 45)]))

    def run_on(self, sentence: Sentence, others: Sequence[str]) -> Sentence:
        """Let it run on through others, to seventy words or more."""
        words, space = self._words(" ".join([sentence.text, *20 * list(others)]).replace(".", ""))
        return _with_text(sentence, space.join(words[: self.rng.randint(70, 150)]) + ".")

    def clipped(self, sentence: Sentence) -> Sentence:
        """Keep its first words, as a system that compresses too hard does."""
        words, space = self._words(sentence.text)
        kept = words[: self.rng.randint(3, max(3, len(words) // 2))]
        return sentence if kept == words else sentence._replace(text=space.join(kept).rstrip(",;:.") + ".", fluent=None)

    def absurd(self, sentence: Sentence, chosen: dict[str, str]) -> Sentence:
        """Replace content words by others that fit the grammar. `chosen` keeps the choices alike within a text."""
        words = sentence.text.split()
        swaps = 0
        for at in range(1, len(words)):
            word = words[at].rstrip(".,")
            stock = self._stock.get(_slot(words[at - 1], word)) if _is_replaceable(word) else None
            if word in chosen or (stock and self.rng.random() < 0.7):
                new = chosen.get(word) or chosen.setdefault(word, self.rng.choice(stock or ()))
                words[at] = new + words[at][len(word) :]
                swaps += new != word
        if not swaps:
            return sentence
        return sentence._replace(text=" ".join(words), fluent=None, apt=False if 8 * swaps >= len(words) else None)

    def renamed(self, sentence: Sentence, earlier: str, other: str) -> Sentence:
        """Change who it is about: a name from the `earlier` text becomes one from an `other`, or a pronoun flips."""
        shared = [name for name in _NAME.findall(sentence.text) if name in earlier]
        strangers = [name for name in _NAME.findall(other) if name not in earlier]
        text = sentence.text
        if shared and strangers:
            text = text.replace(shared[0], self.rng.choice(strangers))
        elif _PRONOUN.match(text):
            text = _PRONOUN.sub(lambda pronoun: _OTHER_GENDER[pronoun[0].lower()], text)
            text = text[0].upper() + text[1:]
        return sentence if text == sentence.text else Sentence(text)

    def echoed(self, sentence: Sentence) -> Sentence:
        """Say it again: whole, without a few of its words, or with its clauses turned round."""
        rng = self.rng
        words, space = self._words(sentence.text)
        begin = rng.randrange(1, max(2, len(words) - 1))
        lost = rng.choice((0, rng.randint(0, len(words) // 3)))
        text = space.join(words[:begin] + words[begin + lost :])
        opening, comma, rest = text.partition(", ")
        if comma and rest and rng.random() < 0.5:
            text = f"{rest[0].upper()}{rest[1:].rstrip('.')}, {opening[:1].lower()}{opening[1:]}."
        return Sentence(text, fluent=True if text == sentence.text else None, repeats=sentence.place)

    def _words(self, text: str) -> tuple[list[str], str]:
        """Return the words, and what joins them. In a script without spaces, short runs of characters stand in."""
        if text.isascii() or _CHARACTERS_FOR_EACH_SPACE * text.count(" ") > len(text):
            return text.split() or [text], " "
        runs, at = [], 0
        while at < len(text):
            runs.append(text[at : (at := at + self.rng.choice((1, 1, 2, 2, 3)))])
        return runs, ""


def _with_text(sentence: Sentence, text: str) -> Sentence:
    return sentence if text == sentence.text or not text.strip() else sentence._replace(text=text, fluent=False)


def _is_replaceable(word: str) -> bool:
    return len(word) > 3 and word.isalpha() and word.islower() and is_content_word(word)


def _slot(previous: str, word: str) -> tuple[str, str]:
    """Words that follow the same short word, and end alike, are mostly of one part of speech."""
    ending = next((each for each in ("ing", "ed", "ly", "s") if word.endswith(each)), "")
    return (previous.lower(), ending) if len(previous) < 5 else ("", word[-2:])
