"""The answer in what a trainer hands over: a string, or the messages of a chat."""

from collections.abc import Mapping, Sequence
from typing import Any

from ..drafts.generations import OWN_ROLES, NoAnswer, answer_in, ends_in_open_reasoning
from ..errors import InputError
from ..records.values import describe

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
