"""Finding the answer in a generation, and the flaws in it that need no model to be seen."""

import re
from collections import Counter
from collections.abc import Mapping, Sequence
from itertools import pairwise
from typing import Any, NamedTuple

from ..data.values import describe
from ..drafts.generations import OWN_ROLES, NoAnswer, answer_in, ends_in_open_reasoning
from ..drafts.judged import Reading
from ..errors import InputError
from ..text.endings import ends_sentence
from ..text.tokeniser import split_words

Completion = str | Mapping[str, Any] | Sequence[Mapping[str, Any]]


def answer_of(completion: Completion, starts_in_reasoning: bool = False) -> str:
    """Return the text that a generation offers its reader, or raise `NoAnswer`.

    Args:
        starts_in_reasoning: the prompt opened a block of reasoning, which the generation must close.

    >>> answer_of("<think>Dates first.</think> <answer>It fell. It rose.</answer><|im_end|>")
    'It fell. It rose.'
    """
    if isinstance(completion, str):
        text = completion
    else:
        message = _last_message(completion)
        text = _content_of(message)
        # A trainer that parses its generations has already moved closed reasoning to a field of its own.
        starts_in_reasoning &= not any(message.get(key) is not None for key in ("reasoning_content", "thinking"))
    return answer_in(text, starts_in_reasoning)


def opens_reasoning(prompt: object) -> bool:
    """Does a prompt, a string or a chat that the model is to continue, end with the tag that opens reasoning?"""
    if isinstance(prompt, list | tuple) and prompt and isinstance(prompt[-1], Mapping) and _is_own(prompt[-1]):
        prompt = prompt[-1].get("content")
    return isinstance(prompt, str) and ends_in_open_reasoning(prompt)


def _last_message(completion: Completion) -> Mapping[str, Any]:
    messages = [completion] if isinstance(completion, Mapping) else completion
    if not isinstance(messages, list | tuple) or not all(isinstance(message, Mapping) for message in messages):
        raise InputError(f"a completion must be a string or a list of messages, got {describe(completion)}")
    last: Mapping[str, Any] = messages[-1] if messages else {}
    if not _is_own(last):
        raise NoAnswer(f"the chat ends on a turn of the {last['role']}")
    if last.get("tool_calls") or last.get("function_call"):
        raise NoAnswer("it ends on a call of a tool")
    return last


def _is_own(message: Mapping[str, Any]) -> bool:
    return str(message.get("role") or "assistant").lower() in OWN_ROLES


def _content_of(message: Mapping[str, Any]) -> str:
    content = message.get("content") or ""
    if isinstance(content, list | tuple):
        parts = [part if isinstance(part, Mapping) else {"text": part} for part in content]
        if parts[-1].get("type") in ("tool_use", "tool_call", "tool_result"):
            raise NoAnswer("it ends on a call of a tool")
        texts = [part.get("text") or "" for part in parts if part.get("type", "text") in ("text", "output_text")]
        content = "".join(texts) if all(isinstance(text, str) for text in texts) else content
    if not isinstance(content, str):
        raise InputError(f"a message's content must be a string or a list of parts, got {describe(content)}")
    return content


_STUCK_WORD = r"\b(?P<word>[^\W\d]++)(?:\s+(?P=word)\b){3}"
_STUTTER = re.compile(rf"([^\w\s=*-])\1{{7}}|{_STUCK_WORD}", re.IGNORECASE)
_STUTTER_IN_ASIDE = re.compile(rf"([^\s=*#_/─-])\1{{79}}|{_STUCK_WORD}(?:\s+(?P=word)\b){{4}}", re.IGNORECASE)
_LEAST_WORDS = 3
_RUN = 3
_MOST_REPEATED = 0.3
_SENTENCES_PER_REPEAT = 15  # the items of a long list may well share a sentence
_MOST_COPIES = 8  # of one line of code or of a table


class Answer(NamedTuple):
    sentences: tuple[str, ...]
    """The finished ones. Empty if there is nothing to score."""
    flaws: tuple[str, ...]
    language: str = "en"


def examined(reading: Reading, min_sentences: int, language: str, is_known: bool) -> Answer:
    """Find an answer's flaws. In a language that is not known, and may have no full stop, its length is not judged."""
    finished = reading.sentences[: -1 if reading.ends_in_fragment else None]
    spellings = list(map(tuple, split_words(finished)))
    tokens = [word for each in spellings for word in each]
    if is_known and sum(len(each) >= _LEAST_WORDS for each in set(spellings)) < min_sentences:
        return Answer((), (f"it has fewer than {min_sentences} different finished sentences of {_LEAST_WORDS} words",))

    # Lines such as "For example:" and "It prints:" come again and again in a sound answer.
    stated = [each for each, text in zip(spellings, finished, strict=True) if each and not text.endswith(":")]
    runs = list(zip(*(tokens[start:] for start in range(_RUN)), strict=False))
    copies = Counter(line for line in reading.asides if len(line.split()) > 1)
    flaws = {
        # Some scripts, such as Thai, have no full stop.
        "it is cut off": reading.is_cut_off and (is_known or any(map(ends_sentence, finished))),
        "it repeats a sentence": len(stated) - len(set(stated)) > len(stated) // _SENTENCES_PER_REPEAT
        or any(one == other for one, other in pairwise(stated)),
        "it repeats runs of words": len(set(runs)) < (1 - _MOST_REPEATED) * len(runs),
        "it repeats a line": any(count > max(_MOST_COPIES, copies.total() // 2) for count in copies.values()),
        "it stutters": any(map(_STUTTER.search, reading.sentences))
        or _STUTTER_IN_ASIDE.search("\n".join(reading.asides)) is not None,
        "it has more citations than words": reading.citations > len(tokens),
    }
    return Answer(tuple(finished), tuple(flaw for flaw, is_found in flaws.items() if is_found), language)
