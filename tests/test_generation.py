import math

import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

from sentorder_torch.errors import InputError
from sentorder_torch.generation import CoherenceReward, pool_sentences, sentence_ids
from tests.models.test_default_model import ABSTRACT

GOOD, BACKWARDS = " ".join(ABSTRACT), " ".join(ABSTRACT[::-1])
FLAWED = {
    "empty": "",
    "blank": " \n ",
    "signs": ". . . ! ?",
    "one sentence": ABSTRACT[1],
    "one sentence and filler": f"{ABSTRACT[1]} Yes. So.",
    "one sentence again and again": f"{ABSTRACT[1]} " * 4,
    "a sentence twice": f"{GOOD} {ABSTRACT[-1].upper()}",
    "a loop within a sentence": f"{GOOD} It is {'very good and ' * 20}fast.",
    "near copies": " ".join(f"We show that the method is good at task {number}." for number in range(5)),
    "cut off": f"{GOOD} We also show that the",
    "trailing off": f"{GOOD} We also show that...",
    "a short sentence twice": f"{GOOD} The end. The end.",
    "a stuck word": f"{GOOD} It is blah blah blah blah.",
    "a stuck sign": GOOD + "!" * 300,
    "too long": " ".join(f"Line {number} here." for number in range(1100)),
}


@pytest.fixture(scope="module")
def reward():
    return CoherenceReward()


def test_flawed_generations_lose_even_to_a_sound_one_in_the_worst_order(reward):
    good, backwards, *flawed = reward(completions=[GOOD, BACKWARDS, *FLAWED.values()])
    assert 1 > good > 0.5 > backwards > 0
    assert [name for name, value in zip(FLAWED, flawed, strict=True) if not -1 <= value < 0] == []


def test_two_easy_sentences_lose_to_a_whole_good_text(reward):
    good, *stubs = reward(completions=[GOOD, " ".join(ABSTRACT[:2]), "In this paper. Finally we also."])
    assert max(stubs) < 0.56 < 0.7 < good


@pytest.mark.parametrize("ending", ["[1]", "“", " 🙂", " https://example.org/a", "</s>", ")\n"])
def test_ordinary_endings_are_sound(reward, ending):
    assert reward(completions=[GOOD + ending])[0] > 0


def test_list_items_are_sentences(reward):
    assert reward(completions=["\n".join(f"- {each[:-1]}" for each in ABSTRACT)])[0] > 0


def test_it_is_called_as_trainers_call_it(reward):
    chat = [{"role": "tool", "content": "Ignored."}, {"role": "assistant", "content": GOOD}]
    parts = [{"role": "assistant", "content": [{"type": "text", "text": GOOD}]}]
    found = reward(prompts=["Sum up."] * 3, completions=[chat, parts, []], completion_ids=[[1]] * 3, trainer_state=None)
    assert found == pytest.approx([*reward(completions=[GOOD]) * 2, -1])
    assert (reward.__name__, reward(completions=[])) == ("coherence", [])
    with pytest.raises(InputError, match="as completions="):
        reward([GOOD])


@given(
    st.lists(
        st.sampled_from(["It fell down. ", "We ran on! ", "\n\n", "“", "é", "橋。"])
        | st.text(st.characters(), max_size=5)
    )
)
def test_any_string_gets_a_finite_reward(reward, parts):
    assert -1 <= reward(completions=["".join(parts)])[0] < 1


def test_tokens_are_pooled_by_sentence(tiny_encoder):
    import transformers

    texts = ["Dr. Ada left 😀.  The kite was broken.", "", "So."]
    tokens = transformers.AutoTokenizer.from_pretrained(tiny_encoder())(
        texts, padding=True, truncation=False, return_offsets_mapping=True, return_tensors="pt"
    )
    ids = sentence_ids(texts, tokens["offset_mapping"])
    assert ids.tolist() == [[-1, *[0] * 6, *[1] * 5, -1], [-1] * 13, [-1, 0, 0, *[-1] * 10]]
    states = torch.arange(13.0).expand(3, 13).where(ids >= 0, math.nan)[:, :, None].requires_grad_()
    embeddings, mask = pool_sentences(states, ids)
    torch.testing.assert_close(embeddings[:, :, 0], torch.tensor([[3.5, 9], [0, 0], [1.5, 0]]))
    assert mask.tolist() == [[True, True], [False, False], [True, False]]
    embeddings.sum().backward()
    assert torch.equal(states.grad[:, :, 0] > 0, ids >= 0)
    with pytest.raises(ValueError, match="a text has 2 sentences, and width is 1"):
        pool_sentences(states, ids, 1)
