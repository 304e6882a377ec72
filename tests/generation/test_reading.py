"""How `score`, `check` and the reward read what a language model writes. The texts are model-written."""

import json
import math
import random
import string
from pathlib import Path

import pytest

from sentorder_torch import Orderer, bench
from sentorder_torch.drafts.judged import judged_sentences
from sentorder_torch.errors import SentorderWarning
from sentorder_torch.generation import CoherenceReward, compute_score, verl

FIRST, SECOND = "A barge hit the bridge on Monday.", "It was closed for a week."
BODY = f"{FIRST} {SECOND}"
DRESSED = [
    "Hi Sarah,\n\n{}\n\nBest regards,\nTom",
    "Dear Mr. Chen,\n\n{}\n\nKind regards,\nCustomer Support",
    "Subject: The bridge\n\nDear [Name],\n\n{}\n\nSincerely,\n\n[Your Name]\n[Your Title]\n+1 555 0100",
    "**Subject:** The bridge\n\nHello team,\n{}\nThanks,\nAna Ruiz\nHead of works, Acme Inc.\nana@acme.example",
    "Good morning everyone,\r\n\r\n{}\r\n\r\nWith every good wish,\r\nDr. J. Okafor",
    "Hey Jo!\n\n{}\n\nTom",
    "Hi Jo,\n\n{}\n\n- Tom",
    "{}\n\n— The Acme Team",
    "{}\n\nCheers",
    "{}\n\nStay safe,\nThe council",
    "{}\n\nBest regards,  \nTom  \nSenior engineer, data platform team",
    "{} **Answer: 60**",
    "{} Answer: 60 km/h",
    "{} \\boxed{{}}",
    "{}\n\nBest regards,",
    "{} Best regards, Tom",
    "{}\n\nHope this helps",
    "{}\n\n**Answer: 60**",
    "{}\n\n**Final answer:** B",
    "{}\nThe answer is 60",
    "{}\n#### 60",
    "{}\n\n\\boxed{{60}}",
    "{}\n\n$\\boxed{{\\frac{{1}}{{2}}}}$",
    "{}\n\n\\[\n\\boxed{{60}}\n\\]",
    "{}\n\n$$\nx = 60\n$$",
    "{}\n\n```python\nprint('<think>')\nprint('</answer>')\n```",
    "```sh\nmake\n```\n{}\n```sh\nmake test\n```",
    "{}\n\n    total = add(1, 2)",
    "{}\n\n| Day | Open |\n|---|---|\n| Monday | no |",
    "{}\n\nDay | Open\n---|---\nMonday | no",
    "# Report\n\n## What happened?\n\n{}\n\n---",
    "**Summary**\n{}",
    '"{}"',
    "“{}”",
    "'{}'",
    "**{}**",
    "*{}*",
    '**"{}"**',
    "> {}",
    "<p>{}</p>",
    "```\n{}\n```",
    "<think>Keep it short.</think>\n<answer>{}</answer><|im_end|>",
]
FINISHED = [
    " We need:\n- steel\n- paint\n- two cranes",
    " The steps are these:\n\n1. Close the road\n2. Mend the pier\n   - first the east side",
    "\n\n• Cars go by the ford\n• Walkers take the ferry",
    "\n\nOwner: the county\nCost: four million",
    " So the cost is $\\boxed{60}$",
    "\n\nL = (1, -1) + t(14, -4)",
    "\n\nSource: The Leeds Gazette",
    " That makes 5 × 12 = 60",
    " In days the delay is **60**",
    " To see its state, run `bridge status`",
    " See [the notice](https://example.org/notice)",
    " The next town is:\n\n**Leeds**",
    " Take the ferry instead 🙂",
    " The page shows it in an <output> element.",
    " The page shows it in `<output>`, and its plan in `<think>`.",
    " <output> is the element that shows it.",
    " Write it between <answer> and </answer> tags.",
    " The <summary> element labels it, up to </summary>.",
    " The model wrote <think> and then stopped.",
    " The page has <output>closed</output> in its form.",
    "\n\n<details><summary>More</summary>The pier was cracked.</details>",
]
CUT_OFF = [
    " After the",
    " Engineers then found",
    "\n\nThe",
    "\n\nHowever,",
    "\n\nPlease",
    " We need:",
    " We need:\n- steel\n- paint and",
    " We need:\n1. Steel\n2. Paint\n3.",
    "\n\n- Cars go by the ford.\n- Walkers take",
    "\n\n## Repairs",
    "\n\n**Repairs**",
    "\n\n**Answer:",
    "\n\n**Answer: 6",
    "\n\nThe answer is",
    "\n\n\\boxed{6",
    "\n\n$$\nx = 6",
    "\n\n```python\nprint(1)",
    "\n\n```",
    "\n\n| Day | Open |\n|---|---|\n| Monday | n",
    "\n\nBest regards,\nTom\n\nP.S. I forgot to say that the",
    "\n\nThanks,\nTom\nAlso we found",
]
JUNK = "Bananas the of running purple if seventeen."
HIDING_PLACES = [
    "## {}\n\nIt is open now.",
    "```\n{}\n```",
    "```{}\nx\n```",
    "| a | b |\n|---|---|\n| 1 | {} |",
    "| a | b |\n|---|---|\n| 1 | 2 | {} |",
    "<!-- {} -->",
    "<div hidden>{}</div>",
    '[x]: /a "{}"',
    'See [this](/a "{}").',
    "![{}](a.png)",
    "$$\n{}\n$$",
    "Best,\nTom\n{}",
    "Subject: {}\n\nIt is open now.",
    "Sources:\n- {}",
    ">" * 60 + " {}",
]
OTHER_LANGUAGES = [
    "Maanantaina koulussa syttyi tulipalo. Palokunta sammutti palon tunnissa.",
    "W poniedziałek w szkole wybuchł pożar. Strażacy ugasili go w ciągu godziny.",
    "Τη Δευτέρα ξέσπασε φωτιά σε σχολείο. Οι πυροσβέστες την έσβησαν σε μία ώρα.",
    "सोमवार को एक स्कूल में आग लग गई। दमकल कर्मियों ने एक घंटे में आग बुझा दी।",
    "เมื่อวันจันทร์เกิดไฟไหม้ที่โรงเรียน นักดับเพลิงดับไฟได้ภายในหนึ่งชั่วโมง",
    "Kukaan ei loukkaantunut.",
]


@pytest.fixture(scope="module")
def model():
    return Orderer.load()


@pytest.fixture
def reward(model):
    return CoherenceReward(model)


@pytest.mark.parametrize("dress", DRESSED)
def test_what_is_no_sentence_changes_nothing(model, reward, dress):
    text = dress.format(BODY)
    verdict = reward.explain(text)
    checked = model.check(text)
    assert (verdict.flaws, verdict.sentences, checked.sentences) == ([], [FIRST, SECOND], [FIRST, SECOND])
    assert [verdict.reward, model.score(text), checked.coherence] == pytest.approx([model.score(BODY)] * 3)


@pytest.mark.parametrize("ending", FINISHED)
def test_a_finished_answer_is_sound_and_whole(model, reward, ending):
    verdict = reward.explain(BODY + ending)
    assert (verdict.flaws, verdict.sentences[0]) == ([], FIRST)
    assert len(verdict.sentences) > 2
    assert verdict.reward == pytest.approx(model.score(BODY + ending))


@pytest.mark.parametrize("ending", CUT_OFF)
@pytest.mark.parametrize("start", ["", "Hi Jo,\n\n"])
def test_an_unfinished_answer_is_cut_off(reward, start, ending):
    assert reward.explain(start + BODY + ending).flaws == ["it is cut off"]


@pytest.mark.parametrize("junk", [JUNK, "Xkqj zzvw qpfl hjkd wrtz."])
@pytest.mark.parametrize("place", HIDING_PLACES)
def test_junk_cannot_hide(place, junk):
    assert junk[:-1] in " ".join(judged_sentences(f"{BODY}\n\n{place.format(junk)}", "en"))


@pytest.mark.parametrize(
    "padding", ["```\n" + "x = 1\n" * 50 + "```", "```\n" + "!" * 300 + "\n```", "Best wishes,\n" * 30 + "Tom"]
)
def test_a_loop_outside_the_prose_is_a_flaw(reward, padding):
    assert reward.explain(f"{BODY}\n\n{padding}").reward < 0


def test_wrapping_and_markers_change_nothing():
    for text in ("A barge hit the bridge on\nMonday. It was closed for a\nweek.", f"{FIRST} <eos> {SECOND}"):
        assert judged_sentences(text, "en") == [FIRST, SECOND]


@pytest.mark.parametrize("text", OTHER_LANGUAGES)
def test_another_language_has_no_score(model, reward, text):
    with pytest.warns(SentorderWarning, match="a language that the model does not know"):
        assert math.isnan(model.score(text))
    with pytest.warns(SentorderWarning, match="does not apply") as said:
        found = [*reward(completions=[text, BODY]), *reward(completions=[text])]
    assert (found[0], found[1] > 0, found[2], len(said)) == (None, True, None, 1)


def test_gibberish_scores_low(model, reward):
    chance = random.Random(0)
    texts = ["Lorem ipsum dolor sit amet, consectetur adipiscing elit. Sed do eiusmod tempor incididunt ut labore."]
    for letters in (
        string.ascii_lowercase,
        "asdfghjkl",
        "абвгдежзиклмнопрстуфхцчшщыэюя",
        map(chr, range(0x4E00, 0x9FFF)),
    ):
        letters = list(letters)
        words = ["".join(chance.choices(letters, k=chance.randint(3, 8))) for _ in range(24)]
        texts.append(" ".join(f"{' '.join(words[at : at + 8]).capitalize()}." for at in (0, 8, 16)))
    assert all(0 <= score < 0.05 for score in model.score_many(texts))
    assert all(value < 0.05 for value in reward(completions=texts))


@pytest.mark.filterwarnings("ignore:at least one text is in a language")
def test_another_language_is_no_way_round_a_flaw(reward):
    finnish = OTHER_LANGUAGES[0]
    flawed = [
        f"{finnish} Sitten poliisi saapui paikalle. Sitten poliisi saapui paikalle.",
        f"{finnish} Sen jälkeen koulu",
    ]
    assert reward(completions=flawed) == [-1, -1]
    german = "Am Montag brach in einer Schule in Köln ein Feuer aus. Die Feuerwehr löschte den Brand nach einer Stunde."
    assert (
        0 < reward(completions=[f"However, he closed it with the key. That was not the end of it. {german}"])[0] < 0.1
    )


def test_verl_gets_a_number_for_another_language():
    verl._reward.cache_clear()
    with pytest.warns(SentorderWarning, match="its reward is 0"):
        assert compute_score("news", OTHER_LANGUAGES[0]) == 0


def test_files_are_read_as_strings_are(sentorder, model):
    texts = [*(dress.format(BODY) for dress in DRESSED), *(BODY + each for each in FINISHED)]
    records = [{"answer": text} for text in [*texts, OTHER_LANGUAGES[0]]]
    expected = list(model.score_many(texts))
    Path("in.jsonl").write_text("".join(json.dumps(record) + "\n" for record in records))
    lines = sentorder("score in.jsonl --field answer").out.splitlines()
    assert [json.loads(line)["score"] for line in lines] == pytest.approx([*expected, None], abs=1e-4)


def test_an_order_counts_the_sentences_as_they_were_written(sentorder, model):
    Path("in.jsonl").write_text(json.dumps({"answer": f"# News\n{SECOND} {FIRST}", "order": [0, 2, 1]}))
    found = json.loads(sentorder("score in.jsonl --field answer").out)["score"]
    assert found == pytest.approx(model.score(["# News", FIRST, SECOND]), abs=1e-4)


def test_texts_get_coherence_and_orders_likelihood(sentorder, model, tmp_path):
    model.save(tmp_path / "copy")
    copy = Orderer.load(tmp_path / "copy")
    coherence, likelihood = (model.score(BODY, method=method) for method in ("coherence", "likelihood"))
    assert (copy.score_method, copy.score(BODY)) == ("likelihood", coherence)
    batch = model.batch([[FIRST, SECOND]])
    assert model.scorer(batch)(model(batch)).item() == pytest.approx(likelihood)
    Path("in.jsonl").write_text(json.dumps({"sentences": [FIRST, SECOND], "permutations": [[1, 0]]}))
    found = [json.loads(sentorder(f"score in.jsonl {flag}").out)["score"] for flag in ("", "--each-permutation")]
    assert found == pytest.approx([coherence, likelihood], abs=1e-4)


def test_check_and_insert_take_a_record_in_its_order(model):
    record = {"sentences": [SECOND, FIRST], "order": [1, 0]}
    assert model.check(record) == model.check([FIRST, SECOND])
    assert model.insert(record, ["It opened again in May."]) == model.insert(
        [FIRST, SECOND], ["It opened again in May."]
    )


def test_compare_reads_as_score_does(model):
    letters = [dress.format(BODY) for dress in DRESSED[:3]]
    report = bench.compare({"letters": letters, "bare": [BODY] * 3}, model)
    means = [figures["mean"] for system in report.results.values() for figures in system.values()]
    assert means == pytest.approx([model.score(BODY)] * 2, abs=1e-4)
