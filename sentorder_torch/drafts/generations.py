"""Finding the answer in a generation: what is left without its reasoning, tool calls, tags and control tokens."""

import re
from itertools import pairwise

from ..text.separators import parts_sentences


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
OWN_ROLES = ("assistant", "model", "gpt", "ai", "chatbot", "bot")
_ROLE = "|".join([*OWN_ROLES, "user", "system", "developer", "tool", "ipython", "observation", r"functions\.\w+"])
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
_FENCED = re.compile(r"```(?:|text|txt|plaintext|markdown|md|xml|html)[ \t]*\r?\n((?:(?!```).)*)```", re.DOTALL)
_ANY_TAG = re.compile(r"<(?P<close>/)?(?P<name>[\w:-]{1,30})(?: [^<>]{0,200})?>|<\|\w{1,20}\|>")
_CODE = re.compile(r"^[ \t]*```[^`\n]*\n(?:(?!```).)*```|`[^`\n]{1,200}`", re.DOTALL | re.MULTILINE)
_BEFORE_A_MENTION = re.compile(r"(?:[^\W\d],? [(\"“'‘*]{0,2}|[(\"“'‘])\Z")
_AFTER_A_MENTION = re.compile(r"[\"”'’*)]{0,2}(?: [a-z(]|[,.;:?)](?:\s|\Z))")
_MENTIONED = "\ufdd0"  # no character, and so free to stand for the "<" of a tag that is only spoken of
_HINTS_OF_MARKUP = ("<", "[", "◁", "`", "assistant")
_BARE_STARTS = ("analysis", "commentary", "final", "model")
_PROMPT_TAIL = 80


def answer_in(text: str, starts_in_reasoning: bool = False) -> str:
    """Return what a generation offers its reader, or raise `NoAnswer`. Any other text comes back as it is.

    Args:
        starts_in_reasoning: the prompt opened a block of reasoning, which the generation must close.
    """
    text = text.lstrip()
    if not (starts_in_reasoning or any(map(text.__contains__, _HINTS_OF_MARKUP)) or text.startswith(_BARE_STARTS)):
        return text.rstrip()
    text = _final_channel(_last_turn(_with_mentions_masked(_unfenced(text), starts_in_reasoning)))
    text = _without_reasoning(_emptied_of_tools(text), starts_in_reasoning)
    text = _within_answer_tags(_after_tools(text))
    gap = "\n" if parts_sentences(text) else ""  # a corpus may have "<eos>" or "</s>" between its sentences
    return _unfenced(_CONTROL_TOKEN.sub(gap, text).strip()).replace(_MENTIONED, "<")


def ends_in_open_reasoning(prompt: str) -> bool:
    tail = prompt.rstrip()[-_PROMPT_TAIL:]
    return any(tag.end() == len(tail) and not tag["close"] for tag in _REASONING.finditer(tail))


def _unfenced(text: str) -> str:
    return fenced[1].strip() if (fenced := _FENCED.fullmatch(text.rstrip())) else text


def _with_mentions_masked(text: str, is_in_reasoning: bool) -> str:
    """Mask the tags that a text speaks of: those in code or in mid-sentence, unless they close one that was used."""
    is_code = bytearray(len(text))
    for code in _CODE.finditer(text):
        is_code[code.start() : code.end()] = b"\1" * len(code[0])
    tags = list(_ANY_TAG.finditer(text))
    closings = {tag["name"]: tag for tag in tags if tag["close"]}
    characters = list(text)
    opened: dict[str, bool] = {}  # by name, whether the last opening tag was used
    for tag in tags:
        name, (begin, end) = tag["name"], tag.span()
        is_led_up_to = _BEFORE_A_MENTION.search(text, max(0, begin - 5), begin) is not None
        goes_on = _AFTER_A_MENTION.match(text, end) is not None
        if tag["close"]:
            is_used = opened.pop(name, None)
            if is_used is None:
                is_awaited = is_in_reasoning and _REASONING.fullmatch(tag[0]) is not None
                is_used = is_awaited or not (is_code[begin] or (is_led_up_to and goes_on))
        else:
            closing = closings.get(name)
            is_closed = closing is not None and closing.start() > begin
            if closing is not None and is_closed:
                is_spoken_of = is_led_up_to and (goes_on or _AFTER_A_MENTION.match(text, closing.end()) is not None)
                is_spoken_of &= closing.end() < len(text.rstrip())
            else:
                is_spoken_of = (is_led_up_to and (goes_on or text[end : end + 1] == " ")) or (
                    goes_on and _ANSWER.fullmatch(tag[0]) is not None
                )
            is_html = name == "summary" and text[max(0, begin - 40) : begin].rstrip().endswith("<details>")
            is_used = not (is_code[begin] or is_spoken_of or is_html)
            opened[name] = is_used or opened.get(name, False)
        if not is_used:
            characters[begin] = _MENTIONED
    return "".join(characters)


def _last_turn(text: str) -> str:
    """Take a chat that was written out with its template. A turn that was only begun does not count."""
    parts = _TURN.split(text)
    turns = list(zip(["assistant", *parts[1::2]], parts[::2], strict=True))
    while len(turns) > 1 and not _CONTROL_TOKEN.sub("", turns[-1][1]).strip():
        turns.pop()
    role, said = turns[-1]
    if role.lower() not in OWN_ROLES:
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
