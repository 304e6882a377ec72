"""Which words are nouns or verbs, and their lemmas, from LemmInflect's English lexicon."""

import re
from functools import lru_cache
from hashlib import blake2b

NO_TERM = 0

# The lexicon covers open word classes only, so these would otherwise pass for names.
_FUNCTION_WORDS = frozenset(
    """
    a an the this that these those some any each every either neither no all both such another other others
    much many more most few fewer less least several enough own same
    i me my mine myself you your yours yourself yourselves he him his himself she her hers herself it its
    itself we us our ours ourselves they them their theirs themselves oneself
    someone somebody something anyone anybody anything everyone everybody everything nobody nothing none
    who whom whose which what whoever whichever whatever when whenever where wherever why how
    about above across after against along alongside amid amidst among amongst around as at atop before behind
    below beneath beside besides between beyond by despite down during except for from in inside into like
    near of off on onto out outside over past per since than through throughout till to toward towards under
    underneath unlike until up upon versus via vs with within without
    and or but nor so yet if unless because although though while whilst whereas whether lest
    not there here then now just only still even well back very too also yes cannot ought etc
    am is are was were be been being have has had having do does did doing done
    can could may might must shall should will would
    zero one two three four five six seven eight nine ten eleven twelve twenty thirty forty fifty sixty seventy
    eighty ninety hundred thousand million billion first second third last next ll re ve
    """.split()  # noqa: SIM905
)
_CLITIC = re.compile(r"'(s|d|m|ll|re|ve)$")


def is_content_word(word: str) -> bool:
    """False for a normalised word that is a function word, an auxiliary, a number or a lone letter."""
    if word.endswith("n't"):
        return False
    word = _without_clitics(word)
    return not (word in _FUNCTION_WORDS or word[0].isdigit() or (len(word) == 1 and word.isascii()))


def _without_clitics(word: str) -> str:
    return max(_CLITIC.sub("", word).split("'"), key=len) if "'" in word else word


def lemma(word: str) -> str | None:
    """The lemma of a normalised word that can be a noun or a verb, else None.

    A word that the lexicon lacks is taken for a name, and so is every word of another language.

    >>> [lemma(word) for word in ["the", "children", "fell", "quickly", "oslo's", "2024", "was"]]
    [None, 'child', 'fall', None, 'oslo', None, None]
    """
    if not is_content_word(word):
        return None
    word = _without_clitics(word)
    if not word.isascii():
        return word
    import lemminflect

    readings: dict[str, tuple[str, ...]] = lemminflect.getAllLemmas(word)
    if not readings:
        return word
    lemmas = readings.get("VERB") or readings.get("NOUN")
    return lemmas[0] if lemmas else None


def stable_id(word: str) -> int:
    """A signed 64-bit id that is the same in every process, so no vocabulary is shared or grows."""
    return int.from_bytes(blake2b(word.encode(), digest_size=8).digest(), "little", signed=True)


@lru_cache(maxsize=1 << 17)
def word_and_term_ids(word: str) -> tuple[int, int]:
    """The ids of a normalised word and of its lemma; the second is `NO_TERM` unless it is a noun or verb."""
    term = lemma(word)
    return stable_id(word), NO_TERM if term is None else stable_id(term)
