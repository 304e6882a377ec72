import pickle
import runpy
from concurrent.futures import ThreadPoolExecutor

import pytest
from hypothesis import given
from hypothesis import strategies as st

from sentorder_torch.errors import InputError
from sentorder_torch.generation import CoherenceReward, compute_score, verl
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
    "a flood of citations": GOOD + "[1]" * 500,
    "too long": " ".join(f"Line {number} here." for number in range(4100)),
}
MARKUP = ["<think>", "</think>", "<answer>", "</answer>", "<|im_start|>user", "</tool_call>", "[^1]: ", "# ", "<q>"]


@pytest.fixture(scope="module")
def reward():
    return CoherenceReward()


def test_flawed_generations_lose_even_to_a_sound_one_in_the_worst_order(reward):
    good, backwards, *flawed = reward(completions=[GOOD, BACKWARDS, *FLAWED.values()])
    assert 1 > good > 0.5 > backwards > 0
    assert [name for name, value in zip(FLAWED, flawed, strict=True) if not -1 <= value < 0] == []


def test_two_thin_sentences_lose_to_a_whole_good_text(reward):
    good, *stubs = reward(completions=[GOOD, " ".join(ABSTRACT[:2]), "In this paper. Finally we also."])
    assert good > stubs[0] > 2 * stubs[1]  # the first is short, but sound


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


@pytest.mark.filterwarnings("ignore:at least one text is in a language")
@given(
    st.lists(
        st.sampled_from(["It fell down. ", "We ran on! ", "\n\n", "“", "é", "橋。", "\xa0", "\ud800", *MARKUP])
        | st.text(st.characters(), max_size=5)
    )
)
def test_any_string_gets_a_finite_reward_unless_it_is_in_another_language(reward, parts):
    verdict = reward.explain("".join(parts))
    assert verdict.flaws == ["it is in a language that the model does not know"] or -1 <= verdict.reward < 1


@pytest.mark.parametrize(
    "mark", ["[1, 2]", "[^1]", " [3][4]", "[1-3]", "【4:0†source】", "[[1]](https://a.example/b)", "²"]
)
def test_citations_change_nothing(reward, mark):
    after = " ".join(sentence + mark for sentence in ABSTRACT)
    before = " ".join(f"{sentence[:-1]}{mark}." for sentence in ABSTRACT)
    assert len(set(reward(completions=[GOOD, after, before]))) == 1


def test_a_title_and_a_list_of_sources_change_nothing(reward):
    dressed = [
        f"## Summary\n{GOOD}",
        f"{GOOD}[^a]\n\n[^a]: The Gazette, p. 2",
        f"{GOOD}\n\nSources:\n[1] Gazette\n- Post",
    ]
    assert len(set(reward(completions=[GOOD, *dressed]))) == 1
    assert reward.explain(f"# {ABSTRACT[0]}\n{GOOD}").reward < 0


def test_only_the_answer_is_rewarded(reward):
    wrapped = [f"<think>{BACKWARDS}</think><answer>{GOOD}</answer><end_of_turn>", f"{BACKWARDS}</think>{GOOD}"]
    bare, *others, unclosed = reward(completions=[GOOD, *wrapped, f"<think>{GOOD}"])
    assert (others, unclosed) == ([bare] * 2, -1)


def test_reasoning_that_the_prompt_opened_must_be_closed(reward):
    completions = [GOOD, f"Hm.</think>{GOOD}"]
    expected = [-1, *reward(completions=[GOOD])]
    assert reward(prompts=["Sum up.\n<think>\n"] * 2, completions=completions) == expected
    assert CoherenceReward(reward.orderer, starts_in_reasoning=True)(completions=completions) == expected
    assert reward(prompts=["Reason in <think> tags."], completions=[GOOD]) == expected[1:]


def test_it_says_why(reward):
    verdict = reward.explain(FLAWED["cut off"])
    assert (verdict.flaws, verdict.sentences) == (["it is cut off"], list(ABSTRACT))
    assert verdict.reward == reward(completions=[FLAWED["cut off"]])[0]
    assert min(verdict.aspects.values()) > reward.explain(BACKWARDS).aspects["order"]
    assert "the limit is 4096" in reward.explain(FLAWED["too long"]).flaws[0]


def test_it_takes_a_models_name_and_its_own():
    named = pickle.loads(pickle.dumps(CoherenceReward("bollegala2005", name="order")))
    assert (named.__name__, len(named.orderer.experts), named.explain(GOOD).aspects) == ("order", 5, {})
    with pytest.raises(InputError, match="orderer must be an Orderer, or a model's name"):
        CoherenceReward(3)
    with pytest.raises(InputError, match="language must be a string, got null"):
        CoherenceReward(language=None)


def test_verl_calls_it_by_keyword_from_threads_and_may_load_it_by_path(reward):
    texts = [GOOD, BACKWARDS, "", f"<think>{GOOD}"] * 8

    def call(text):
        return compute_score(data_source="news", solution_str=text, ground_truth="", extra_info={})

    with ThreadPoolExecutor(8) as pool:
        assert list(pool.map(call, texts)) == pytest.approx(reward(completions=texts), abs=1e-5)
    assert runpy.run_path(verl.__file__)["compute_score"]("news", GOOD, None, min_sentences=20) == -1
