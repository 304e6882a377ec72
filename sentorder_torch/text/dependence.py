"""How a sentence depends on its place, as its own words show. This alone decides what a repair may move."""

import re
from collections.abc import Sequence
from enum import IntFlag, auto

from .endings import COLONS, ends_sentence
from .spacing import LETTERS, columns


class Dependence(IntFlag):
    """What ties a sentence to its place."""

    PRONOUN = auto()
    """It speaks of someone as he or she before it names anyone."""
    REFERENCE = auto()
    """It opens with another word that points back, such as "it", "they" or "the latter"."""
    CONNECTIVE = auto()
    """It goes on from something: it opens with "however", "then" or "as a result"."""
    DEMONSTRATIVE = auto()
    """It opens with "this" or "these", which may point to a title as well as to a sentence."""
    LATE_CONNECTIVE = auto()
    """It has "also" or "however" just after its subject, which may go on from a title too."""
    STAYS_FIRST = auto()
    STAYS_LAST = auto()
    FIRST_STEP = auto()
    """It opens with "First", in a paragraph that goes on with "then" or "finally"."""
    MIDDLE_STEP = auto()
    LAST_STEP = auto()
    ANTECEDENT = auto()
    """It introduces, by a full name, the person whom the paragraph opens by calling he or she."""
    MAY_BE_TIMELINE = auto()
    """It opens a paragraph that is a timeline, if a cue orders every pair of its sentences."""
    COUNTS_DOWN = auto()
    """It opens a paragraph whose bare numbers run down to 1. That may be meant, so nothing in it moves."""
    IN_ANOTHER_LANGUAGE = auto()
    """It opens a paragraph that is not English, whose dependences are therefore not seen. The caller sets this."""
    IN_UNKNOWN_LANGUAGE = auto()
    """And the model does not know that language, so it may move nothing."""
    LEANS = PRONOUN | REFERENCE | CONNECTIVE | DEMONSTRATIVE | LATE_CONNECTIVE
    NEEDS_A_SENTENCE = PRONOUN | REFERENCE | CONNECTIVE


_PRONOUNS = "he|she|his|her|him"
_REFERENCES = (
    "it|its|they|their|them|that|those|such|both|neither|either|another|others?|here|which|same"
    "|the (?:latter|former|same|other|others|rest|above|result|reason|exception|difference|only|second|third|next)"
    r"|(?:each|all|some|none|one|most|many|any|two) of (?:them|these|those|this|that|which)|doing (?:so|this|that)"
)
_CONNECTIVES = (
    "and|but|or|nor|so|yet|then|next|also|plus|thus|hence|therefore|however|still|instead|rather|otherwise|else"
    "|moreover|furthermore|further|additionally|besides|likewise|similarly|conversely|alternatively|consequently"
    "|accordingly|nevertheless|nonetheless|regardless|meanwhile|afterwards?|later|thereafter|subsequently|again"
    "|eventually|finally|lastly|ultimately|indeed|specifically|namely|unfortunately|fortunately|luckily|soon"
    r"|(?:second|third|fourth|fifth)(?:ly|(?=,))|e\.g|i\.e|for (?:example|instance)|as (?:a result|a consequence|such"
    "|an example)|in (?:addition|contrast|fact|turn|particular|short|other words|response|return|the end|the meantime)"
    "|by (?:contrast|then|comparison)|on the (?:other hand|contrary)|at the same time|even (?:so|then)|if (?:so|not)"
    "|(?:since|until) then|not only that"
)
_PREPOSITIONS = (
    "after|at|because of|before|by|despite|due to|during|for|from|if|in|on|once|to|under|when|while|with|without"
)
# "This guide" and "this year" need nothing before them, and nor does the "it" of "it is important to".
_NOT_BACK = (
    r"this (?:paper|article|document|guide|page|section|chapter|tutorial|year|month|week|morning)\b"
    r"|it(?: is|['’]s| was) (?:\w+ )?(?:\w+ly )?(?:important|possible|necessary|easy|hard|time|a \w+ day)\b"
    r"|he \w*(?:[aií]do|isto|[ei]cho|uesto|uelto|scrito)\b"  # Spanish for "I have"
)
_AFTER_A_PREPOSITION = rf"(?:(?:{_PREPOSITIONS}) (?:all )?(?!{_NOT_BACK}))"
_OPENING = re.compile(
    rf"[\W_]*+(?!{_NOT_BACK})(?:(?P<CONNECTIVE>{_CONNECTIVES})|(?P<PRONOUN>{_PRONOUNS})"
    rf"|(?P<DEMONSTRATIVE>{_AFTER_A_PREPOSITION}?(?:this|these))"
    rf"|(?P<REFERENCE>{_REFERENCES}|{_AFTER_A_PREPOSITION}(?:that|those|such|it|them|they|doing so)))(?![\w-])"
)
_LATE_CONNECTIVE = re.compile(r"(?:\S+ ){1,4}?(?:also|however|therefore|thus|then|instead|likewise)\b")
_PRONOUN_AFTER_A_PHRASE = re.compile(
    rf"(?:{_PREPOSITIONS.title()}|As|Although) (?:(?:\w+ )?[A-Z\d]\w*,? (?P<REFERENCE>it|they)"
    rf"|(?:[A-Z]\w*(?:,| \d+,?) )?(?:[^\sA-Z]\S* ){{0,6}}?(?P<PRONOUN>{_PRONOUNS}))\b"
)

_HAN_NUMBER = r"(?:\d{1,3}|[一二三四五六七八九十]{1,3})"
_CAPTIONS = (
    r"Figure|Fig\.|Table|Step|Abbildung|Abb\.|Tabelle|Schritt|Tableau|Étape|Figura|Tabla|Tabell?a|Pass?o|Рис\.|Рисунок"
    "|Таблица|Шаг|Hình|Bảng|Bước|Gambar|Tabel|Langkah|그림|표|الشكل|الجدول|الخطوة"
)
NUMBER_LABEL = (
    rf"\(?(?:\d{{1,3}}|[a-z]|[ivx]{{2,4}}|[가나다라마바사])\\?[.)]\s|\(?[A-Zа-яء-ي]\)\s|(?:{_CAPTIONS}) \d[\d.]*\.\s"
    rf"|[(（]?{_HAN_NUMBER}(?:[）、]|[.．)](?=[{LETTERS}]))|[（(][アイウエオ][）)]|[①-⒛❶-➓]|\d\d? ?- ?(?=[ء-ي])"
    rf"|(?:[図图圖表]|ステップ|手順|步[骤驟]) ?{_HAN_NUMBER}[\s.．:：、]|第{_HAN_NUMBER}[步章条條][\s，:：、]"
)
"""A pattern for `1.`, `(a)`, `Figure 2.`, `一、`, `①` and their like, with any space after them."""
_WORD = r"[\w\u0300-\u036f\u064b-\u0652-]+"  # with its combining marks
_COLON = r"[ \xa0\u202f]?:\s"  # French puts a space before it
_LABEL = re.compile(
    rf"[\u2013-\u2015]|(?:[A-Z][a-z]\. )?(?:{_WORD} ){{0,2}}{_WORD}{_COLON}|{NUMBER_LABEL}"
    rf"|\w{{1,8}}(?:：|:(?=[{LETTERS}]))|【[^】]{{1,20}}】|[※■◆●・]"
)
_NUMBERED = re.compile(
    rf"{NUMBER_LABEL}|(?:\w+ ){{0,2}}\d[\d.:-]*{_COLON}|(?i:first|second|third|then|finally):\s"
    rf"|\w{{0,4}}\d\w{{0,3}}：|\d+\w{{1,2}}{_COLON}|(?:[أا]ول|ثاني|ثالث|رابع|خامس)[\u064bا]+{_COLON}"
)
_RANK = re.compile(r"(?:#|No\. |Number |Platz |N[.°º]+ ?|№ ?|第)?(\d{1,3})(?:[.):．）、：]|[位名위])")
_FIRST_STEP = re.compile(
    r"[\W_]*+(?:First(?: of all)?(?=,| I\b| (?![a-z]+[^s]s\b)[a-z])|Firstly)"
)  # not "First responders"
_MIDDLE_STEP = re.compile(
    r"[\W_]*+(?:Then\b|After that\b|Next\b(?! (?:year|month|week|time|to)\b)|(?:Second|Third|Fourth)(?:ly|,))"
)
_LAST_STEP = re.compile(r"[\W_]*+(?:Finally|Lastly|Last,)")
_FULL_NAME = r"(?:[A-Z][a-z]*\.? ){1,3}[A-Z][\w'’-]*[a-z]"
_PERSON = re.compile(rf"\b(?:(?i:{_PRONOUNS})|(?!The ){_FULL_NAME})\b")
_NO_FIRST_NAME = f"The|An?|Mr|Mrs|Ms|Many|Some|Most|All|No|{_PREPOSITIONS.title()}"
_INTRODUCTION = re.compile(
    rf"(?:(?!(?:{_NO_FIRST_NAME})\b){_FULL_NAME},?|The [a-z ]{{3,20}}, {_FULL_NAME},)"
    r" (?!.*\b(?:said|says|saying|told|added|stated)\b)[a-z(]"
)
_OPENS_WITH_A_DATE = re.compile(r"(?:(?:In|On|At|By) (?:\w+,? ){0,2})?\d")
_LONGEST_COUNTDOWN = 20
_SHORT = 110  # columns
_CITATIONS = re.compile(r"(?:\s?\[[^\[\]]{1,20}\]){1,9}$")


def dependences(sentences: Sequence[str]) -> list[int]:
    """Return the `Dependence` flags of each sentence of a paragraph, in the order that it stands in."""
    flags = list(map(_leaning, sentences))
    if len(flags) < 2:
        return flags
    if stays_first(sentences):
        flags[0] |= Dependence.STAYS_FIRST.value
    if stays_last(sentences):
        flags[-1] |= Dependence.STAYS_LAST.value
    if flags[0] == Dependence.PRONOUN and 0 in flags and _introduces(sentences[flags.index(0)], sentences[0]):
        flags[flags.index(0)] = Dependence.ANTECEDENT.value
    if _may_be_timeline(sentences, first_leans=flags[0] & Dependence.LEANS > 0):
        flags[0] |= Dependence.MAY_BE_TIMELINE.value
    if _counts_down(sentences):
        flags[0] |= Dependence.COUNTS_DOWN.value
    if any(map(_FIRST_STEP.match, sentences)):
        return [own | step for own, step in zip(flags, _steps(sentences), strict=True)]
    return flags


def stays_first(sentences: Sequence[str]) -> bool:
    """Does the first sentence start in mid-sentence, or bear a label that is the whole paragraph's?"""
    has_label = _LABEL.match(sentences[0]) or _NUMBERED.match(sentences[0])
    return is_continued(sentences) or (has_label is not None and not is_numbered(sentences))


def is_continued(sentences: Sequence[str]) -> bool:
    """Does the first start in mid-sentence, as it may after a formula or a block of code?"""
    first_word = "".join(sentences[0].split(None, 1)[:1])
    first_letter = next(filter(str.isalpha, first_word), "")  # a Chinese sentence is one word, which may hold "km"
    return first_word.islower() and first_letter.islower() and any(each[:1].isupper() for each in sentences)


def is_numbered(sentences: Sequence[str]) -> bool:
    """Do the first sentence and another have numbers, which are then their own and not the paragraph's?"""
    return _NUMBERED.match(sentences[0]) is not None and any(map(_NUMBERED.match, sentences[1:]))


def continues_about(paragraph: str, sentence: str) -> bool:
    """Does a sentence open with a he or she who may be someone in the paragraph before it?"""
    return opening_of(sentence) == Dependence.PRONOUN and _PERSON.search(paragraph) is not None


def stays_last(sentences: Sequence[str]) -> bool:
    """Does the last sentence lead on to what follows? It does if it ends in a colon, or alone lacks a final mark."""
    last = sentences[-1].rstrip()
    return not is_complete(last) and (last.endswith(COLONS) or all(map(is_complete, sentences[:-1])))


def is_complete(sentence: str) -> bool:
    """Does it end in a final mark, and then at most in citations?"""
    return sentence.endswith((".", "!", "?")) or ends_sentence(_CITATIONS.sub("", sentence))


def opening_of(sentence: str) -> int:
    """Return the `Dependence` that a sentence's first words give it, or 0."""
    if (opening := _OPENING.match(sentence.lower())) is not None:  # far quicker than ignoring case
        return Dependence[str(opening.lastgroup)].value
    if (early := _PRONOUN_AFTER_A_PHRASE.match(sentence)) is not None:
        return Dependence[str(early.lastgroup)].value
    return 0


def _leaning(sentence: str) -> int:
    return opening_of(sentence) or (Dependence.LATE_CONNECTIVE.value if _LATE_CONNECTIVE.match(sentence) else 0)


def _may_be_timeline(sentences: Sequence[str], first_leans: bool) -> bool:
    """A date is that of a whole sentence if it opens it, or the sentence is short. Two short ones prove too little."""
    undated = [each for each in sentences if not _OPENS_WITH_A_DATE.match(each)]
    return all(columns(each) <= _SHORT for each in undated) and (len(sentences) > 2 or first_leans or not undated)


def _counts_down(sentences: Sequence[str]) -> bool:
    ranks = [int(found[1]) for found in map(_RANK.match, sentences) if found]
    fewest = 3 if _RANK.match(sentences[0]) else 2  # Markdown takes the first number for a list's marker
    return fewest <= len(ranks) <= _LONGEST_COUNTDOWN and ranks == list(range(len(ranks), 0, -1))


def _introduces(sentence: str, with_pronoun: str) -> bool:
    """News often goes on from "he" to another person, but at length, or to quote them."""
    return max(len(sentence), len(with_pronoun)) <= _SHORT and _INTRODUCTION.match(sentence) is not None


def _steps(sentences: Sequence[str]) -> list[int]:
    """Mark the steps of a paragraph that plainly holds one sequence.

    A lone "Next" or "Finally" before "First" is none: it often announces a part that has steps of its own.
    """
    kinds = {_FIRST_STEP: Dependence.FIRST_STEP, _MIDDLE_STEP: Dependence.MIDDLE_STEP, _LAST_STEP: Dependence.LAST_STEP}
    steps = [sum(flag.value for words, flag in kinds.items() if words.match(each)) for each in sentences]
    is_single = steps.count(Dependence.FIRST_STEP) == 1 and steps.count(Dependence.LAST_STEP) <= 1
    is_plain = sum(map(bool, steps)) > 2 or any(each.startswith(("Then", "Second")) for each in sentences)
    return steps if is_single and is_plain else [0] * len(steps)
