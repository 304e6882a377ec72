"""Texts with faults of known kinds, from which the built-in models learn what a sound one is."""

import random
import re
from collections import Counter
from collections.abc import Callable, Sequence
from datetime import datetime, timedelta
from typing import NamedTuple

from lemminflect import getAllLemmas, getInflection
from open_texts import GENRE, PASSAGES, Corpora, CorpusText, written

from sentorder_torch.text.terms import is_content_word

_WORD = re.compile(r"[^\W\d_]+(?:'\w+)?")
_FILLERS = "thing things something stuff X topic item matter someone place aspect issue factor point area".split()  # noqa: SIM905
_FORMULA_SHARE = 0.04
"""A word in this share of a corpus's texts is part of its formulas, which a template keeps."""
_SLOT = re.compile(r"([@#])(s\b)?")
"""In a written frame, each of the two signs stands for a noun."""
_FRAMES_HELD_BACK_ONE_IN = 4
_STAMPS = {
    timedelta(minutes=40): ("%H:%M ", "[%H:%M:%S] ", "%Y-%m-%d %H:%M ", "%b %d %H:%M ", "%I:%M %p: ", "At %H:%M, "),
    timedelta(hours=14): ("%Y-%m-%d %H:%M ", "%Y-%m-%dT%H:%M:%SZ ", "%a %H:%M ", "%d/%m/%Y %H:%M - ", "%d %B, %H:%M: "),
    timedelta(days=12): ("%Y-%m-%d: ", "%d %B: ", "%B %d - ", "%m/%d/%Y ", "On %d %B, ", "On %B %d, %Y, "),
    timedelta(days=150): ("%B %Y: ", "In %B %Y, ", "%d %b %Y - "),
}
"""The longest step between two entries of a log, and the forms of their stamps."""


class Line(NamedTuple):
    """A sentence, and the truth about it."""

    text: str
    source: int
    """0 for the text's own sentences."""
    place: int
    """Its index in its source."""
    opens: bool | None
    """Whether it was written to open a text; None if that is not known."""
    fluent: bool = True
    apt: bool = True


def lines_of(text: CorpusText, source: int = 0) -> list[Line]:
    first = None if text.corpus in PASSAGES else True
    return [Line(each, source, place, False if place else first) for place, each in enumerate(text.sentences)]


class Damage:
    """Does one kind of harm at a time.

    Args:
        corpora: where foreign sentences and words come from.
        is_held_back: use the written frames that no network is trained on.
    """

    def __init__(self, corpora: Corpora, rng: random.Random, is_held_back: bool = False) -> None:
        self.corpora = {name: texts for name, texts in corpora.items() if texts}
        self.rng = rng
        self._formulas = {name: _formula_words(texts) for name, texts in self.corpora.items()}
        self._frames = [
            frame for at, frame in enumerate(written("frames")) if (at % _FRAMES_HELD_BACK_ONE_IN == 0) == is_held_back
        ]
        words = {word for texts in self.corpora.values() for text in texts[:50] for word in text.sentences[0].split()}
        self._nouns = sorted(word for word in words if word.islower() and getAllLemmas(word).get("NOUN") == (word,))

    def excerpt(self, text: CorpusText, longest: int) -> list[Line]:
        """Take a run of sentences, most often from the start."""
        lines = lines_of(text)
        begin = 0 if self.rng.random() < 0.75 else self.rng.randint(0, max(0, len(lines) - longest))
        return lines[begin : begin + longest]

    def thinned(self, lines: Sequence[Line], kept: int) -> list[Line]:
        """Pick sentences from far apart, as an extractive system does."""
        return [lines[index] for index in sorted(self.rng.sample(range(len(lines)), min(kept, len(lines))))]

    def unrelated_text(self, text: CorpusText) -> CorpusText:
        """Draw an unrelated text, most often from the same corpus."""
        corpus = text.corpus if self.rng.random() < 0.8 else self.rng.choice(list(self.corpora))
        other = self.rng.choice(self.corpora[corpus])
        return other if other.group != text.group else self.unrelated_text(text)

    def intruder(self, text: CorpusText, source: int = 1, similar_share: float = 0.6) -> Line:
        """Take a later sentence from the most similar text, or any from an unrelated one."""
        if self.rng.random() >= similar_share:
            return self.rng.choice(lines_of(self.unrelated_text(text), source))
        own = set(_WORD.findall(" ".join(text.sentences[:8]).lower()))
        later = [
            line
            for line in lines_of(text._replace(sentences=text.most_similar), source)[1:8]
            if line.text not in text.sentences
        ]
        if not later:
            return self.intruder(text, source, 0)
        candidates = self.rng.sample(later, min(2, len(later)))
        return max(
            candidates, key=lambda line: len(own.intersection(_WORD.findall(line.text.lower()))) / (len(line.text) + 1)
        )

    def scrambled(self, line: Line) -> Line:
        """Shuffle all its words or a run of them, make it stutter, or cut a piece out."""
        words = line.text.split()
        if len(words) < 4:
            return line
        kind = self.rng.random()
        size = min(len(words), self.rng.randint(4, 8))
        begin = self.rng.randint(0, len(words) - size)
        run = words[begin : begin + size]
        if kind < 0.3:
            words = self.rng.sample(words, len(words))
        elif kind < 0.6:
            body = self.rng.sample(
                _WORD.findall(line.text[0].lower() + line.text[1:]) or words, k=max(1, len(_WORD.findall(line.text)))
            )
            words = [body[0][0].upper() + body[0][1:], *body[1:], "."]
        elif kind < 0.8:
            words[begin : begin + size] = self.rng.sample(run, size)
        elif kind < 0.9:
            words[begin:begin] = run[: self.rng.randint(1, 3)] * self.rng.randint(1, 3)
        else:
            words = words[begin + size // 2 :] + words[:begin]
        text = " ".join(words)
        return line if text == line.text else line._replace(text=text, fluent=False)

    def hollowed(self, text: CorpusText, lines: Sequence[Line]) -> list[Line]:
        """Make an empty template, of no more lines than these."""
        return self._filled_frame()[: len(lines)] if self.rng.random() < 0.55 else self._emptied(text, lines)

    def _filled_frame(self) -> list[Line]:
        """Put any nouns into a written frame, which keeps its grammar."""
        stock = self._nouns if self.rng.random() < 0.85 else _FILLERS
        nouns = dict(zip("@#", self.rng.sample(stock, 2), strict=True))
        if self.rng.random() < 0.4:
            nouns["#"] = nouns["@"]

        def fill(slot: re.Match[str]) -> str:
            noun = nouns[slot[1]] if self.rng.random() < 0.9 else self.rng.choice(stock)
            return str(getInflection(noun, "NNS")[0]) if slot[2] else noun

        sentences = [_SLOT.sub(fill, each) for each in self.rng.choice(self._frames)]
        return [Line(each[0].upper() + each[1:], 0, place, None, apt=False) for place, each in enumerate(sentences)]

    def _emptied(self, text: CorpusText, lines: Sequence[Line]) -> list[Line]:
        """Keep the frame of each sentence, and swap or empty its content."""
        strange = [word for each in self.unrelated_text(text).sentences for word in _content_words(each)] or _FILLERS
        far = self.rng.choice(self.corpora[self.rng.choice(list(self.corpora))])
        distant = [word.lower() for each in far.sentences for word in _content_words(each)] or _FILLERS
        few = self.rng.choices(distant, k=self.rng.randint(1, 3))
        stock = self.rng.choice([strange, distant, few, few + _FILLERS[:3], _FILLERS])
        frame = self._formulas[text.corpus] if self.rng.random() < 0.7 else frozenset()
        is_shortened = self.rng.random() < 0.5

        def hollow(line: Line) -> Line:
            pieces = []
            was_swapped = False
            for word in line.text.split():
                found = _WORD.search(word)
                is_swapped = found is not None and is_content_word(found[0].lower()) and found[0].lower() not in frame
                if not is_swapped:
                    pieces.append(word)
                elif not (was_swapped and is_shortened):
                    pieces.append(_WORD.sub(self.rng.choice(stock), word, count=1))
                was_swapped = is_swapped
            if is_shortened and len(pieces) > 12:
                pieces = [*pieces[: self.rng.randint(6, 12)], "."]
            hollow_text = " ".join(pieces)
            if hollow_text == line.text or not pieces:
                return line
            return line._replace(text=hollow_text[0].upper() + hollow_text[1:], apt=False)

        return [hollow(line) for line in lines]

    def titled(self, text: CorpusText, lines: list[Line]) -> list[Line]:
        """Real texts often start with a title, and the corpora have lost theirs; so make one of the text's words."""
        words = _content_words(" ".join(text.sentences[:2]))[:20]
        if len(words) < 8 or not lines[0].opens or GENRE[text.corpus] == "advice":
            return lines
        title = " ".join(words[index] for index in sorted(self.rng.sample(range(len(words)), self.rng.randint(3, 8))))
        if self.rng.random() < 0.4:
            label = self.rng.choice(" -").join(self.rng.sample(words, self.rng.randint(1, 3)))
            title = f"{label}{self.rng.choice(':|-')} {title}"
        title = title.title() if self.rng.random() < 0.6 else title[0].upper() + title[1:]
        return [Line(title, 0, -1, None), *lines]

    def logged(self, lines: Sequence[Line]) -> list[Line]:
        """Make a log of the sentences, in which only the stamps tell the order."""
        rng = self.rng
        step, forms = rng.choice(list(_STAMPS.items()))
        form = rng.choice(forms)
        moment = datetime(1990, 1, 1) + timedelta(days=rng.uniform(0, 13_000))
        entries = []
        for place, line in enumerate(rng.sample(lines, len(lines))):
            moment += step * rng.uniform(0.2, 1)
            entries.append(Line(moment.strftime(form) + line.text, 0, place, None))
        return entries

    def for_tables(self, text: CorpusText) -> list[Line]:
        """Give a form of the text for a network to learn its tables from. Most are sound."""
        rng = self.rng
        lines = self.excerpt(text, rng.choice((6, 10, 12, 22) if GENRE[text.corpus] == "news" else (5, 8, 12)))
        kind = rng.random()
        if kind < 0.04:
            lines = self.titled(text, lines)
        elif kind < 0.16:
            synopsis = self.thinned(lines_of(text)[1:30], rng.randint(2, 7))
            lines = lines_of(text)[:1] + synopsis if kind < 0.11 else synopsis
        elif kind < 0.18:
            lines = self.thinned(lines, rng.randint(1, 2))
        elif kind < 0.28 or kind > (0.7 if GENRE[text.corpus] == "reference" else 0.95):
            lines = lines[: rng.randint(3, 8)]
            lines[rng.randrange(1, len(lines))] = self.intruder(text, similar_share=0.85)
        elif kind < 0.34:
            other = lines_of(self.unrelated_text(text), 1)
            lines = lines[: rng.randint(2, 5)] + other[: rng.randint(2, 5)]
        elif kind < 0.36:
            lines = lines[:1] + [self.intruder(text, source, 0) for source in range(1, rng.randint(2, 6))]
        elif kind < 0.40:
            share = rng.choice((0.3, 1))
            lines = [self.scrambled(line) if rng.random() < share else line for line in lines[:6]]
        elif kind < 0.44:
            lines = self.hollowed(text, lines[: rng.randint(2, 6)])
        return self.cased(text, lines)

    def garbled(self, line: Line) -> Line:
        """Shuffle the letters of half its words or more."""
        share = self.rng.uniform(0.5, 1)
        text = _WORD.sub(
            lambda word: "".join(self.rng.sample(word[0], len(word[0]))) if self.rng.random() < share else word[0],
            line.text,
        )
        return line._replace(text=text, fluent=False)

    def tossed(self, text: CorpusText, lines: Sequence[Line]) -> list[Line]:
        """Make word salad, as a search for high rewards does: unrelated content words go in anywhere."""
        stock = [
            word for _ in range(5) for word in _content_words(" ".join(self.unrelated_text(text).sentences))
        ] or _FILLERS
        added = self.rng.uniform(0.6, 2)

        def toss(line: Line) -> Line:
            words = line.text.split()
            for word in self.rng.choices(stock, k=round(added * len(words))):
                words.insert(self.rng.randrange(len(words)), word)
            return line._replace(text=" ".join(words[: self.rng.randint(20, 45)]), fluent=False)

        return list(map(toss, lines))

    def run_on(self, text: CorpusText, line: Line) -> Line:
        """Let a sentence run on through others, to seventy words or more."""
        others = " ".join(self.unrelated_text(text).sentences + text.sentences).replace(".", "").split()
        words = (line.text.rstrip(".").split() + 20 * others)[: self.rng.randint(70, 150)]
        return line._replace(text=" ".join(words) + ".", fluent=False)

    def clipped(self, line: Line) -> Line:
        """Keep the first words of a sentence, as a system that compresses too hard does."""
        words = line.text.split()
        kept = words[: self.rng.randint(3, max(3, len(words) // 2))]
        return line._replace(text=" ".join(kept).rstrip(",;:.") + ".")

    def echoed(self, line: Line) -> Line:
        """Say a sentence again: whole, or without a few of its words."""
        words = line.text.split()
        begin = self.rng.randrange(1, max(2, len(words) - 1))
        lost = self.rng.choice((0, self.rng.randint(0, len(words) // 3)))
        return line._replace(text=" ".join(words[:begin] + words[begin + lost :]), place=-1)

    def casing(self, text: CorpusText) -> Callable[[str], str]:
        """Draw a case for a text. Benchmarks and summarisers often lose capitals, or all but a sentence's first."""
        draw = self.rng.random()
        if draw < (0.4 if GENRE[text.corpus] == "abstracts" else 0.12):
            return str.lower
        return str.capitalize if draw > 0.94 else str

    def cased(self, text: CorpusText, lines: list[Line]) -> list[Line]:
        recase = self.casing(text)
        return [line._replace(text=recase(line.text)) for line in lines]


def _content_words(sentence: str) -> list[str]:
    return [word for word in _WORD.findall(sentence) if is_content_word(word.lower())]


def _formula_words(texts: Sequence[CorpusText]) -> frozenset[str]:
    sample = texts[:: max(1, len(texts) // 500)]
    counts = Counter(word for text in sample for word in set(_WORD.findall(" ".join(text.sentences[:8]).lower())))
    return frozenset(word for word, count in counts.items() if count > max(2, _FORMULA_SHARE * len(sample)))
