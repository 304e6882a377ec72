"""Finding the answer in a generation: what is left without its reasoning, tool calls, tags and control tokens."""

import re
from collections.abc import Mapping, Sequence
from itertools import pairwise
from typing import Any

from ..errors import InputError
from ..records.values import describe

Completion = str | Mapping[str, Any] | Sequence[Mapping[str, Any]]


class NoAnswer(Exception):
    """A generation has nothing to judge. The message says why."""


def _tags(names: str, *others: tuple[str, str]) -> re.Pattern[str]:
    """Match `<name>` or `</name>` for any of the names, or a model's own pair. The group `close` tells which."""
    opening = "|".join([rf"<(?:{names})(?: [^<>]{{0,200}})?>", *(re.escape(begin) for begin, _ in others)])
    closing = "|".join([rf"</(?:{names}) ?>", *(re.escape(end) for _, end in others)])
    return re.compile(rf"(?=[<\[◁])(?:{opening}|(?P<close>{closing}))", re.IGNORECASE)


_REASONING = _tags(
    r"(?:\w{1,12}:)?(?:think|thinking|thoughts?|reason|reasoning|reflection|analysis|plan|scratch_?pad|inner_monologue)",
    ("[THINK]", "[/THINK]"),
    ("◁think▷", "◁/think▷"),
    ("<|think|>", "<|/think|>"),
    ("<|begin_of_thought|>", "<|end_of_thought|>"),
    ("<|START_THINKING|>", "<|END_THINKING|>"),
    ("<start_working_out>", "<end_working_out>"),
    ("<|channel>thought", "<channel|>"),
)
_LESSER_KIND = re.compile("reason|reflection|analysis|plan|scratch|monologue|working")
_FROM_THE_PROMPT = "any"
_ANSWER = _tags(
    r"(?:final[_-]?)?(?:answer|summary|response|output|solution)|final",
    ("[ANSWER]", "[/ANSWER]"),
    ("<|begin_of_solution|>", "<|end_of_solution|>"),
    ("<|begin_of_box|>", "<|end_of_box|>"),
    ("<|START_RESPONSE|>", "<|END_RESPONSE|>"),
)
_TOOL = _tags(
    r"(?:\w{1,12}:)?(?:tool|function)[_-](?:calls?|use|responses?|results?|outputs?)|search|information|observation",
    ("[TOOL_CALLS]", "[/TOOL_CALLS]"),
    ("[TOOL_RESULTS]", "[/TOOL_RESULTS]"),
    ("<|python_tag|>", "<|eom_id|>"),
    ("<|tool_call>", "<tool_call|>"),
    ("<|tool_response>", "<tool_response|>"),
    ("<|START_ACTION|>", "<|END_ACTION|>"),
    ("<｜tool▁calls▁begin｜>", "<｜tool▁calls▁end｜>"),
    ("<｜tool▁output▁begin｜>", "<｜tool▁output▁end｜>"),
)
_OWN_ROLES = ("assistant", "model", "gpt", "ai", "chatbot", "bot")
_ROLE = "|".join([*_OWN_ROLES, "user", "system", "developer", "tool", "ipython", "observation", r"functions\.\w+"])
_TURN = re.compile(
    rf"(?:<\|(?:im_start|start_header_id|start_of_role|start|turn)\|?>|<start_of_turn>|<[|｜](?=(?:{_ROLE})[|｜]>))"
    rf"({_ROLE})\b(?:[|｜]>)?",
    re.IGNORECASE,
)
# The channels of gpt-oss. Decoded without its special tokens, only their names are left.
_CHANNEL = re.compile(
    r"<\|channel\|>(\w+)(?:[^<]{0,200}(?:<\|constrain\|>\w{0,20})?<\|message\|>)?"
    r"|(?:\A|assistant)(analysis|commentary|final)(?=[A-Z<*#]| to=)|assistant(final)"
)
_ROLE_LINE = re.compile(r"\A\s*(?:assistant|model)[ \t]*\r?\n")
_CONTROL_TOKEN = re.compile(
    r"<[|｜][^\s<>|｜]{1,40}[|｜]?>|<\w{1,20}\|>|\[\|\w{1,20}\|\]|</?s>|\[(?:PAD|[BE]OS)\]|\[e~\["
    r"|<(?i:(?:\w{1,12}:)?(?:pad|[be]os|eo[dt]|end|(?:start|end)_?of_?(?:turn|text|utterance)|extra_id_\d+))>"
)
_FENCED = re.compile(r"```[\w-]*[ \t]*\r?\n(.*)```", re.DOTALL)
_HINT_OF_MARKUP = re.compile(r"[<\[◁`]|assistant|\A\s*(?:analysis|commentary|final|model)")
_PROMPT_TAIL = 80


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
    if starts_in_reasoning or _HINT_OF_MARKUP.search(text):
        text = _final_channel(_last_turn(text))
        text = _without_reasoning(_emptied_of_tools(text), starts_in_reasoning)
        text = _CONTROL_TOKEN.sub("", _within_answer_tags(_after_tools(text))).strip()
        if fenced := _FENCED.fullmatch(text):
            text = fenced[1]
    return text.strip()


def opens_reasoning(prompt: object) -> bool:
    """Does a prompt, a string or a chat that the model is to continue, end with the tag that opens reasoning?"""
    if isinstance(prompt, list | tuple) and prompt and isinstance(prompt[-1], Mapping) and _is_own(prompt[-1]):
        prompt = prompt[-1].get("content")
    if not isinstance(prompt, str):
        return False
    tail = prompt.rstrip()[-_PROMPT_TAIL:]
    return any(tag.end() == len(tail) and not tag["close"] for tag in _REASONING.finditer(tail))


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
    return str(message.get("role") or "assistant").lower() in _OWN_ROLES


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


def _last_turn(text: str) -> str:
    """Take a chat that was written out with its template. A turn that was only begun does not count."""
    parts = _TURN.split(text)
    turns = list(zip(["assistant", *parts[1::2]], parts[::2], strict=True))
    while len(turns) > 1 and not _CONTROL_TOKEN.sub("", turns[-1][1]).strip():
        turns.pop()
    role, said = turns[-1]
    if role.lower() not in _OWN_ROLES:
        raise NoAnswer(f"the chat ends on a turn of the {role}")
    return said


def _final_channel(text: str) -> str:
    channels = list(_CHANNEL.finditer(text))
    if not channels:
        return text
    if "final" not in channels[-1].groups():
        raise NoAnswer("its reasoning is never closed")
    return text[channels[-1].end() :]


def _emptied_of_tools(text: str) -> str:
    """Empty each call and reply of a tool, since a tag inside one opens or closes nothing."""
    pieces = []
    at = 0
    for opening, closing in pairwise(_TOOL.finditer(text)):
        if closing["close"] and not opening["close"]:
            pieces.append(text[at : opening.end()])
            at = closing.start()
    return "".join([*pieces, text[at:]])


def _without_reasoning(text: str, is_open: bool) -> str:
    """Drop each block. A closing tag without an opening one closes a block that began in the prompt."""
    kept: list[str] = []
    opened = [_FROM_THE_PROMPT] if is_open else []
    at = 0
    for tag in _REASONING.finditer(text):
        kind = _kind_of(tag[0])
        if not tag["close"]:
            if not opened:
                kept.append(text[at : tag.start()])
            if kind not in opened:
                opened.append(kind)
        elif kind in opened:
            del opened[opened.index(kind) :]
        elif kind == "think" or opened in ([], [_FROM_THE_PROMPT]):
            kept.clear()
            opened.clear()
        at = tag.end()
    if opened:
        raise NoAnswer("its reasoning is never closed")
    return "".join([*kept, text[at:]])


def _kind_of(tag: str) -> str:
    """Give the two tags of a pair one name, so that a `</plan>` inside the reasoning does not close `<think>`."""
    found = _LESSER_KIND.search(tag.lower())
    return found[0] if found else "think"


def _after_tools(text: str) -> str:
    """Return what follows the last call of a tool or its reply, without a role's name that a template left."""
    tags = list(_TOOL.finditer(text))
    rest = _ROLE_LINE.sub("", text[tags[-1].end() :] if tags else text)
    if tags and not (tags[-1]["close"] and _CONTROL_TOKEN.sub("", rest).strip()):
        raise NoAnswer("it ends on a call of a tool, or on its reply")
    return rest


def _within_answer_tags(text: str) -> str:
    """Join all the answers, so that none escapes judgement. A prompt or a stop string may have taken either tag."""
    answers: list[str] = []
    begin: int | None = None
    for number, tag in enumerate(_ANSWER.finditer(text)):
        if not tag["close"]:
            begin = tag.end()
        elif begin is not None or not number:
            answers.append(text[begin or 0 : tag.start()])
            begin = None
    if begin is not None:
        answers.append(text[begin:])
    return "\n\n".join(answer.strip() for answer in answers) if answers else text
