import pytest

from sentorder_torch.drafts.generations import NoAnswer
from sentorder_torch.errors import InputError
from sentorder_torch.generation.answers import answer_of

TEXT = "The mill burned down. It was rebuilt."
PLAN = "I will list the events. Then I will write."
WRAPPINGS = [
    "<think>\n\n</think>\n\n{text}",
    "<think>{plan}</think>{text}<|im_end|>\n<|endoftext|>",
    "{plan}\n</think>\n{text}",
    "<THINKING>{plan}</THINKING> {text}",
    "<think>I must end with <answer>, after <think>.</think>{text}",
    "<think><plan>{plan}</plan>{plan}</think>{text}",
    "{plan} I need no <plan>.</think>{text}",
    "<think>{plan}</think><think>{plan}</think>{text}",
    "{text}<reflection>{plan}</reflection>",
    "<seed:think>{plan}</seed:think>{text}<seed:eos>",
    "[THINK]{plan}[/THINK]{text}</s>",
    "◁think▷{plan}◁/think▷{text}",
    "<|channel>thought\n{plan}<channel|>{text}<turn|>",
    "<|begin_of_thought|>{plan}<|end_of_thought|><|begin_of_solution|>{text}<|end_of_solution|>",
    "<|START_THINKING|>{plan}<|END_THINKING|><|START_RESPONSE|>{text}<|END_RESPONSE|><|END_OF_TURN_TOKEN|>",
    "<start_working_out>{plan}<end_working_out><SOLUTION>{text}</SOLUTION>",
    "<|channel|>analysis<|message|>{plan}<|end|><|start|>assistant<|channel|>final<|message|>{text}<|return|>",
    "analysis{plan}assistantfinal{text}",
    "<reasoning>{plan}</reasoning>\n<answer>\n{text}\n</answer>",
    "Here it is: <summary>{text}</summary> Anything else?",
    "<answer><summary>{text}</summary></answer>",
    "<final_answer>{text}",
    "{text}</answer>",
    "```text\n{text}\n```",
    "<s> {text}</s><pad><pad>",
    "{text}<end_of_turn>\n<eos>",
    "{text}<｜end▁of▁sentence｜>",
    "{text}[|endofturn|]",
    "{text}<|im_end|>\n<|im_start|>user\n",
    "<|start_header_id|>assistant<|end_header_id|>\n\n{text}<|eot_id|>",
    "<start_of_turn>user\n{plan}<end_of_turn>\n<start_of_turn>model\n{text}<end_of_turn>",
    "<|user|>{plan}<|end|><|assistant|>{text}<|end|>",
    "<tool_call>fetch</tool_call>user\n<tool_response>{plan}</tool_response>\nassistant\n{text}",
    "<tool_call>fetch</tool_call>user\n<tool_response>{plan}</tool_response>\nassistant\n<think>Hm.</think>{text}",
    "<tool_call>fetch</tool_call><tool_response><think></tool_response>{text}",
]
UNANSWERED = [
    "<think>{plan}",
    "<think><plan>{plan}</plan>{text}",
    "<think>{plan}<answer>{text}</answer>",
    "<think>{plan}</think>{text}<think>But",
    "<|channel|>analysis<|message|>{plan}",
    "analysis{plan}",
    "{plan}<tool_call>fetch</tool_call><|im_end|>",
    "<tool_call>fetch</tool_call><tool_response>{text}</tool_response>\nassistant\n",
    "<tool_response>{text}",
    "<|im_start|>tool\n{text}<|im_end|>\n<|im_start|>assistant\n",
]


@pytest.mark.parametrize("wrapping", WRAPPINGS)
def test_the_answer_is_found(wrapping):
    wrapped = wrapping.format(text=TEXT, plan=PLAN)
    assert answer_of(wrapped) == answer_of([{"role": "assistant", "content": wrapped}]) == TEXT


@pytest.mark.parametrize("wrapping", UNANSWERED)
def test_reasoning_and_tools_are_no_answer(wrapping):
    with pytest.raises(NoAnswer):
        answer_of(wrapping.format(text=TEXT, plan=PLAN))


@pytest.mark.parametrize("text", ["If a < b and b > c, stop.", "analysis shows it.", "finally it fell.", "<b>So.</b>"])
def test_text_that_only_looks_like_markup_is_left(text):
    assert answer_of(text) == text


def test_no_answer_escapes_judgement():
    assert answer_of(f"<answer>{PLAN}</answer> or <answer>{TEXT}</answer>") == f"{PLAN}\n\n{TEXT}"


def test_a_chat_is_judged_by_the_models_last_words():
    call = {"role": "assistant", "content": PLAN, "tool_calls": [{"function": {"name": "fetch"}}]}
    reply = {"role": "tool", "content": TEXT}
    parts = [{"type": "thinking", "text": PLAN}, {"type": "text", "text": TEXT}]
    assert answer_of([call, reply, {"role": "assistant", "content": parts}]) == TEXT
    assert answer_of({"content": TEXT, "reasoning_content": PLAN}, starts_in_reasoning=True) == TEXT
    for chat in ([call], [call, reply]):
        with pytest.raises(NoAnswer, match="tool"):
            answer_of(chat)
    with pytest.raises(InputError, match="a string or a list of messages, got null"):
        answer_of(None)
