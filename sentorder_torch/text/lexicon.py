"""Which words are nouns or verbs, and their lemmas, from LemmInflect's English lexicon."""

import re
from functools import cache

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
    return _lemmas().get(word, word)


@cache
def _lemmas() -> dict[str, str | None]:
    """What `lemminflect.getAllLemmas` gives, read from its tables: the two deep copies in a call cost the most."""
    from lemminflect import Lemmatizer

    entries, overrides = Lemmatizer()._getLemmaDict(), Lemmatizer()._getOverridesDict()
    merged = entries | {word: entries.get(word, {}) | readings for word, readings in overrides.items()}
    found = ((word, readings.get("VERB") or readings.get("NOUN")) for word, readings in merged.items() if readings)
    return {word: lemmas[0].lower() if lemmas else None for word, lemmas in found}


def known_lemmas() -> dict[str, str | None]:
    """`lemma` for each word without an apostrophe that is not simply its own."""
    words = _FUNCTION_WORDS | {word for word in _lemmas() if word.isascii() and word.isalnum() and word.islower()}
    return {word: found for word in words if (found := lemma(word)) != word}
