"""The sentences that a text is judged by. `score`, `check` and the reward all read running text here."""

import re
from collections.abc import Iterator, Sequence
from itertools import groupby
from typing import NamedTuple

from ..text.endings import CITATION, COLONS, ends_sentence, is_finished
from ..text.languages import is_noise
from ..text.spacing import count_words, is_unspaced
from ..text.splitting import split_text
from .generations import NoAnswer, answer_in
from .layout import Line, lines_of

_SIGNS_OF_MARKUP = "*_`~|<\\[&\r\n【⁰¹²³⁴⁵⁶⁷⁸⁹\u2029"
_CITATION = re.compile(rf" ?(?:{CITATION})")
_HINT_OF_CITATION = re.compile(r"[\[【<⁰¹²³⁴-⁹]")
_FOOTNOTE = re.compile(r"\[\^[\w-]{1,40}\]:.{0,300}|\[\d{1,4}\]:? ?<?https?://\S+")
_SOURCES_HEADING = re.compile(r"(?i)[#* ]*+(?:sources?|references?|citations?|footnotes?)[*: ]*+")
_SOURCE_LINE = re.compile(r"(?:\[\^?\d{1,4}\]|\d{1,3}[.)]|[-*•]|https?://).{0,300}")
_QUOTED = re.compile(r"""([^"“«\n]{1,120}:\s+)?(?:"{1,3}(.+[^"])"{1,3}|“(.+)”|«(.+)»|'(.+)'|‘(.+)’)""", re.DOTALL)
_INNER_QUOTATION = re.compile(r"""[^"“]*(?<=\S)["”]""")

_LETTER_HEAD = re.compile(r"(?i)(?:subject(?: line)?|re|to|from|cc|date|title):.{1,120}|\[[^\[\]]{1,60}\],?")
_GREETING = re.compile(
    r"(?i:hi|hello|hey|dear(?:est)?|my dear|greetings|good (?:morning|afternoon|evening|day)|to whom it may concern)\b"
    r"(?:,? (?:[A-Z\[][^\s,]{0,20}|there|all|team|everyone|folks|and|or|colleagues|friends?|customer)){0,6}[,:!.]?"
    r"|(?i:hi|hello|dear)(?: [^\s,]{1,20}){1,5}[,:]|[A-Z][\w.]{1,20}(?: [A-Z]\w{1,20}){0,2},"
)
_CLOSING = (
    r"(?i:(?:(?:with|very|my|all|the|best|kind(?:est)?|warm(?:est)?|many|much|lots of|yours|most) ){0,3}"
    r"(?:regards|wishes|best|sincerely|faithfully|truly|yours|thanks|thank you|cheers|respectfully|cordially|warmly"
    r"|love|gratitude|appreciation|sympathy|take care|(?:talk|speak|see you) soon|good luck"
    r"|(?:I )?hope (?:this|that|it) helps)"
    r"(?: (?:yours|again|so much|very much|in advance|and regards|and best wishes))?)"
)
_NAME = r"(?:[A-Z\[][^\s]{0,30} ?){1,4}+"
_OPENERS = frozenset(re.findall(r"\w+", "I We You It They This That Please If In As A For To Our Let Also However"))
_SIGN_OFF = re.compile(rf"{_CLOSING}(?:[,.!]?|[,!] {_NAME})|(?:[—–~]|--?) ?{_NAME}|Sent from my \w+|\(The End\)")
_ANY_CLOSING = re.compile(r"[A-Z]\w*(?: [\w'’]+){0,8},")
_RESULT = re.compile(
    r"(?i:(?:(?:so|thus|therefore|hence),? )?(?:the )?(?:final |correct )?(?:answer|result|solution|total)"
    r"(?: is:?| ?[:=])) ?\S.*|[-+$€£]?\d[\d,./]*%?|(?:\$|\\?[(\[])* ?\\boxed\{.*"
)
_LAST_WORDS = re.compile(
    rf"(?<=[.!?]) +((?=[A-Z]){_CLOSING}(?:,? {_NAME})?|[—–] ?{_NAME}|(?=\D)(?:{_RESULT.pattern}))(?<![.!?])$"
)
_ENDS_IN_A_RESULT = re.compile(
    r"(?:(?i:\b(?:answer|result)(?: is:?|:))|=) ?"
    r"(?:[-$€£]?\d[\d,./]*%?(?: [a-z]+)?|\(?[A-E]\)?|(?i:yes|no|true|false))$"
    r"|\$[^$\s][^$]*(?<!\s)\$$|[\u2600-\u27bf\U0001f300-\U0001faff]\ufe0f?$|(?:^| )#\w+$|\w@\w+\.\w{2,}$"
    r"| [:;][- ]?[)D]$|[.!?]\s*\([^()]{1,80}\)$|^Sources?: \S|^\S{1,12} = [^=]*[\d)\]]$"
)
_BOXED = re.compile(r"\\boxed\{.*\}[$)\]\\ ]*$")
_DANGLING = re.compile(
    r"(?:[,;:(\[{=+&/–—、，；：（「『،؛-]|\*\*|\.\.\.|…|(?<![\w'’-])(?:a|an|[Tt]he|and|or|but|of|to|with|for|from|by|as|at|that|which"
    r"|is|are|was|were|be|will|would|should|has|have|if|because|than|your|their|its|my|our|such|into))$"
)
_SENTENCE_IN_CODE = re.compile(r"[A-Z][a-z]*(?: [\w'’-]+,?){3,}[.!?](?: [A-Z].*)?|[A-Za-z]+(?:[,.]? [a-z]+){11,}\.?")
_INNER_STOP = re.compile(r"[a-z]{3}[.!?] [A-Z]")
_LINK = re.compile(r"https?://\S+")
_WORD = re.compile(r"[^\W_]")
_LONGEST_TITLE, _LONGEST_LABEL, _LONGEST_TERM, _LONGEST_SIGNATURE = 12, 3, 4, 8  # words
_MOST_SIGNATURE_LINES = 10


class Reading(NamedTuple):
    sentences: list[str]
    """Its prose and list items, without markup and citations."""
    asides: Sequence[str] = ()
    """The lines that are no sentences: headings, rows, code, greetings, sign-offs, bare results and sources."""
    citations: int = 0
    is_cut_off: bool = False
    ends_in_fragment: bool = False
    """It was cut off in the last of its `sentences`."""


def judged_sentences(text: str, language: str) -> list[str]:
    """Return the sentences of the answer in a text, as `reading_of` finds them. There are none if it has no answer.

    >>> judged_sentences("Hi Al,\\n\\nIt **works**.[1] Try `run`:\\n\\n```\\nrun()\\n```\\n\\nBest,\\nJo", "en")
    ['It works.', 'Try run:']
    """
    try:
        return reading_of(answer_in(text), language).sentences
    except NoAnswer:
        return []


def reading_of(answer: str, language: str) -> Reading:
    """Part an answer, in Markdown or plain text, into sentences and asides, and see whether it was finished.

    An aside that holds a sentence or gibberish is judged too, so that nothing can hide in one.
    """
    if _is_plain(answer):
        return Reading(split_text(answer, language))
    text, sources = _without_sources(answer)
    text, citations = _CITATION.subn("", text) if _HINT_OF_CITATION.search(text) else (text, 0)
    lines = [each for line in lines_of(_unquoted(text)) for each in _with_last_words_apart(line)]
    roles = _roles(lines)
    sentences = list(_sentences(lines, roles, language))
    is_cut_off = bool(lines) and not sources and _is_cut_off(lines, roles)
    ends_in_fragment = is_cut_off and roles[-1] in ("prose", "item") and bool(_WORD.search(lines[-1].text))
    asides = [line.text for line, role in zip(lines, roles, strict=True) if role not in ("prose", "item")]
    if not sentences:  # a heading or a greeting that stands alone is the text
        prose = (line.text for line in lines if line.kind not in ("code", "row"))
        sentences = [each for line in prose for each in split_text(line, language)]
    sentences += (line for line in sources if _hides_text(line) and not re.search(r"\d{4}|://|[\"“*]", line))
    return Reading(sentences, [*asides, *sources], citations + len(sources), is_cut_off, ends_in_fragment)


def _is_plain(text: str) -> bool:
    """Is it one finished line of prose, with nothing to take out?"""
    is_finished_prose = text[-1:] == "." and text[-2:] != ".." and text[0].isalpha()
    return is_finished_prose and not any(map(text.__contains__, _SIGNS_OF_MARKUP))


def _unquoted(text: str) -> str:
    """Take off quotation marks that hold the whole text, or all after an introduction. They make it one sentence."""
    quoted = _QUOTED.fullmatch(text.strip())
    if quoted is None or _INNER_QUOTATION.match(inner := quoted[quoted.lastindex or 0]):
        return text
    return f"{quoted[1]}\n{inner}" if quoted[1] else inner


def _without_sources(answer: str) -> tuple[str, list[str]]:
    """Return the text without its closing list of sources, and the lines of that list."""
    lines = answer.split("\n")

    def start_of_last(kind: re.Pattern[str]) -> int:
        at = len(lines)
        while at and (not (line := lines[at - 1].strip()) or kind.fullmatch(line)):
            at -= 1
        return at

    listed = start_of_last(_SOURCE_LINE)
    has_heading = 1 < listed < len(lines) and _SOURCES_HEADING.fullmatch(lines[listed - 1].strip())
    end = listed - 1 if has_heading else start_of_last(_FOOTNOTE)
    sources = (re.sub(r"^(?:\[\S+\]:?|\d+[.)]|[-*•])\s*", "", line.strip()) for line in lines[end:] if line.strip())
    return "\n".join(lines[:end]).rstrip(), list(sources)


def _with_last_words_apart(line: Line) -> list[Line]:
    """Give a sign-off or a result that follows a sentence a line of its own."""
    text = line.text.strip()
    found = _LAST_WORDS.search(text, max(0, len(text) - 200)) if line.kind == "prose" else None
    parts = [text] if found is None else [text[: found.start()], found[1]]
    return [line._replace(text=part) for part in parts]


def _roles(lines: Sequence[Line]) -> list[str]:
    """Give each line its kind, or "greeting", "closing", "signature" or "result". One that hides text is "prose"."""
    roles: list[str] = []
    is_letter = has_prose = False
    for at, (kind, text, _) in enumerate(lines):
        words = count_words(text)
        is_open = not ends_sentence(text)
        recent = roles[-_MOST_SIGNATURE_LINES:]
        is_signed = "closing" in recent and recent[-1] in ("closing", "signature")
        is_last = at == len(lines) - 1
        is_before_name = has_prose and not is_last and _is_signature(lines[at + 1].text) and len(lines) - at <= 8
        is_writer = (
            is_letter and has_prose and len(lines) - at <= {"prose": 3, "item": 1}.get(kind, 0) and _is_name(text)
        )
        role: str = kind
        if kind in ("code", "row") or (kind == "item" and not is_writer):
            pass
        elif is_signed and _is_signature(text):
            role = "signature"
        elif _SIGN_OFF.fullmatch(text) or (is_before_name and _ANY_CLOSING.fullmatch(text)) or is_writer:
            role = "closing"
        elif not is_last and (_GREETING.fullmatch(text) or (_LETTER_HEAD.fullmatch(text) and not _hides_text(text))):
            role, is_letter = "greeting", True
        elif is_open and words <= _LONGEST_SIGNATURE and _RESULT.fullmatch(text) and not _dangles(text):
            role = "result"
        elif kind == "heading" and (words > _LONGEST_TITLE or not (is_open or text.endswith("?"))):
            role = "prose"
        elif text.endswith(COLONS) and words <= _LONGEST_LABEL:
            role = "heading"
        if role == "heading" and roles[-3:] == ["heading"] * 3:  # it would be the fourth that heads nothing
            role = "prose"
        roles.append("prose" if role not in ("prose", "item", "code", "row") and is_noise(text) else role)
        has_prose |= role == "prose"
    return roles


def _is_name(text: str) -> bool:
    return bool(re.fullmatch(_NAME, text)) and not (text in _OPENERS or ends_sentence(text) or _dangles(text))


def _is_signature(text: str) -> bool:
    """Is it a name, a title, a firm or an address, which is short, and no sentence?"""
    words = text.split()
    small = sum(word.rstrip(".,!?").isalpha() and word.islower() for word in words)
    if not 0 < count_words(text) <= _LONGEST_SIGNATURE or words[0] in _OPENERS:
        return False
    return 2 * small < len(words) or not (ends_sentence(text) or (len(words) > 2 and text[0].islower()))


def _hides_text(aside: str) -> bool:
    words = count_words(aside)
    return (words > _LONGEST_TERM and ends_sentence(aside)) or words > 2 * _LONGEST_TITLE or is_noise(aside)


def _sentences(lines: Sequence[Line], roles: Sequence[str], language: str) -> Iterator[str]:
    """A run of short items is read as one sentence, as in "Eggs, flour, milk." Other items get a full stop."""

    def is_term(pair: tuple[Line, str]) -> bool:
        line, role = pair
        return role == "item" and count_words(line.text) <= _LONGEST_TERM and not ends_sentence(line.text)

    for are_terms, run in groupby(zip(lines, roles, strict=True), is_term):
        if are_terms:
            terms = [line.text.rstrip(",;:、，；：") for line, _ in run if _WORD.search(_LINK.sub("", line.text))]
            yield from (_listed(terms[at : at + 8]) for at in range(0, len(terms), 8))
            continue
        for (_, text, _), role in run:
            if role == "row":
                parts = [cell for cell in text.split("|") if _hides_text(cell)]
            elif role == "code":
                parts = [text] if _SENTENCE_IN_CODE.fullmatch(text) else []
            elif role == "item" and text[-1:].isalnum():
                parts = [_listed([text])]
            else:
                parts = [text] if role in ("prose", "item") and _WORD.search(_LINK.sub("", text)) else []
            for part in parts:
                yield from split_text(part if "\n" in (bare := _unquoted(part)) else bare, language)


def _listed(terms: Sequence[str]) -> str:
    comma, stop = ("、", "。") if is_unspaced(terms[-1][-1]) else (", ", ".")
    return comma.join(terms) + stop


def _is_cut_off(lines: Sequence[Line], roles: Sequence[str]) -> bool:
    kind, text, is_whole = lines[-1]
    if kind in ("code", "row") or is_whole is False:
        return not is_whole
    if roles[-1] in ("signature", "result"):
        return _dangles(text)
    if roles[-1] == "closing":
        return not _SIGN_OFF.fullmatch(text) and _dangles(text)
    if is_finished(text) or _BOXED.search(text):
        return roles[-1] == "heading" and not is_whole
    if _dangles(text):
        return True
    if kind == "heading":  # a last line in bold may be the answer, if the line before promised one
        is_promised = len(lines) > 1 and lines[-2].text.endswith(COLONS)
        return not (is_whole and (is_promised or roles[-1] == "prose" or re.search(r"\d|: ", text)))
    if is_whole or _ENDS_IN_A_RESULT.search(text[-200:]):
        return False
    earlier = [line.text for line, role in zip(lines[-5:-1], roles[-5:-1], strict=True) if role == roles[-1]]
    if earlier and not earlier[-1].endswith(COLONS):
        return not _is_like_bare_lines(text, [each for each in earlier if not each.endswith(COLONS)], kind == "item")
    is_promised = len(lines) > 1 and roles[-2] == "prose" and lines[-2].text.endswith(COLONS)
    return not (is_promised and count_words(text) <= _LONGEST_TERM)


def _is_like_bare_lines(last: str, earlier: Sequence[str], is_item: bool) -> bool:
    """In a list or a verse whose lines have no full stops, the last needs none."""
    bare = [each for each in earlier if not ends_sentence(each)]
    if 2 * len(bare) < len(earlier) or (_INNER_STOP.search(last) and not any(map(_INNER_STOP.search, bare))):
        return False
    if is_item or all(": " in each for each in (last, earlier[-1])):
        return True
    return len(bare) > max(1, len(earlier) - 2) and bare[-1] == earlier[-1] and len(last) <= 2 * max(map(len, bare))


def _dangles(text: str) -> bool:
    """Does it end where no line can: on a comma, on a word such as "the", or inside brackets?"""
    return bool(_DANGLING.search(text[-20:])) or any(text.count(one) > text.count(other) for one, other in ("()", "{}"))
