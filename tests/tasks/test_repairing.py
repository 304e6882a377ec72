import math
import warnings
from itertools import permutations
from statistics import mean

import pytest

from sentorder_torch import Orderer, bench
from sentorder_torch.errors import InputError, SentorderWarning
from tests.texts import ABSTRACT, FIRE, GREEK, MATCH, shuffles

DRAFT = [ABSTRACT[index] for index in (0, 4, 1, 2, 3)]


def replayed(sentences, moves):
    order = list(range(len(sentences)))
    for move in moves:
        assert order.pop(move.source) == move.index
        order.insert(move.target, move.index)
    return order


def test_right_texts_are_left_alone(default):
    texts = [ABSTRACT, FIRE, MATCH, ["Alone."], []]
    assert [(each.sentences, each.moves) for each in default.order_many(texts, repair=True)] == [
        (text, []) for text in texts
    ]


def test_a_misplaced_sentence_goes_back_and_its_gain_is_in_likelihood(default):
    result = default.order(DRAFT, repair=True)
    (move,) = result.moves
    assert (result.sentences, move.index, move.target, move.forced) == (ABSTRACT, 1, 4, False)
    right, wrong = default.score_many([ABSTRACT, DRAFT], method="likelihood")
    assert move.gain == pytest.approx((right - wrong) * math.log(120), abs=0.01)


def test_the_moves_lead_to_the_order_alone_or_in_a_batch(default):
    texts = shuffles(ABSTRACT, 6) + shuffles(FIRE + MATCH, 6)
    results = list(default.order_many(texts, repair=True, boldness=0.9))
    assert [replayed(text, each.moves) for text, each in zip(texts, results, strict=True)] == [
        each.order for each in results
    ]
    assert max(len(each.moves) for each in results) > 1
    assert [default.order(text, repair=True, boldness=0.9).order for text in texts] == [each.order for each in results]


def test_boldness_runs_from_no_move_to_many(default):
    texts = shuffles(FIRE, 12)
    counts = [
        sum(len(each.moves) for each in default.order_many(texts, repair=True, boldness=boldness))
        for boldness in (0, 0.05, 1)
    ]
    assert 0 == counts[0] < counts[1] < counts[2]


def test_constraints_force_moves_and_forbid_them(default):
    forced = default.order({"sentences": ABSTRACT, "first": 3}, repair=True, boldness=0)
    assert (forced.order, [move.forced for move in forced.moves]) == ([3, 0, 1, 2, 4], [True])
    held = default.order({"sentences": DRAFT, "before": [[1, 2]]}, repair=True, boldness=1).order
    assert held.index(1) < held.index(2)


def test_another_language_is_moved_only_by_its_numbering(default):
    numbered = [f"{number}. {text}" for number, text in zip((2, 1, 3), GREEK, strict=True)]
    with pytest.warns(SentorderWarning, match="only its numbering"):
        results = list(default.order_many([GREEK[::-1], numbered], repair=True, boldness=1))
    assert [each.order for each in results] == [[0, 1, 2], [1, 0, 2]]


def test_plain_ordering_lists_no_moves(default):
    assert default.order(DRAFT).moves is None


@pytest.mark.parametrize(
    ("model", "options", "message"),
    [
        ("default", {"repair": True, "boldness": 1.5}, "from 0 to 1"),
        ("default", {"repair": True, "boldness": math.nan}, "from 0 to 1"),
        ("default", {"boldness": 0.5}, "that of a repair"),
        ("default", {"repair": True, "min_confidence": 0.6}, "takes a boldness"),
        ("chronological", {"repair": True}, "knows how sure it is"),
    ],
)
def test_what_cannot_be_repaired_says_why(model, options, message):
    with pytest.raises(InputError, match=message):
        Orderer.load(model).order(DRAFT, **options)


RIGHT = [
    "Passwords are hashed before they reach the database. As a result, support staff cannot read them.",
    "Trailing slashes are stripped from every route before matching. This allows you to write a route either way.",
    "Most plugins need no configuration at all. The exception is the mail plugin, which needs a host name.",
    "Finally, the loader reads whatever is left in the buffer. This is data that belongs to the next frame.",
    "The functions can also be used as decorators. The decorators are reached through their wrap method.",
    "The hall holds 2000 people. Only 1500 of them can sit. About 1200 of those seats face the stage.",
    "In 509 BC Rome became a republic. In 264 BC it went to war with Carthage. In 146 BC Carthage was destroyed.",
    "E. coli is a common bacterium in the gut. C. difficile, by contrast, is rarer. B. subtilis is also found there.",
    "[3] introduced the method. [1] later improved it. [2] finally proved that it converges.",
    "3. The bronze went to Kenya. 2. The silver went to Peru. 1. The gold went to Norway.",
    "Next, we define the routes that reset a password. First, we define the route that shows the form.",
    "He said that the talks would go on. Lena Ortiz, the union's leader, said that she doubted it.",
]
PLAIN_FAULTS = [
    ["Step 1: Fill the pan.", "Step 2: Boil it.", "Step 3: Serve."],
    ["First, download the archive.", "Then run the installer.", "Finally, restart your computer."],
    ["First open the lid.", "Next add the beans.", "Finally press the button."],
    ["First, wash the rice.", "Second, boil the water.", "Third, add the rice.", "Finally, let it rest."],
    ["In 1969, the first link was made.", "In 1983, the network adopted TCP/IP.", "In 1991, the web went public."],
    ["The museum opened in 1921.", "A new wing was added in 1958.", "The roof was replaced in 2004."],
    ["The bridge fell in March.", "It was rebuilt in May."],
    ["John Marsh grew up in Leeds and studied chemistry.", "He founded the company in 1998."],
    ["The mayor, Ada Finch, visited the site on Saturday.", "She said that nobody had been hurt."],
]


@pytest.mark.parametrize("model", ["default", "accurate"])
def test_right_paragraphs_are_neither_changed_nor_flagged(model, device):
    model = Orderer.load(model, device=device)
    assert [result.text for result in model.order_many(RIGHT, repair=True)] == RIGHT
    assert [checked.findings for checked in model.check_many(RIGHT, opens=False)] == [[]] * len(RIGHT)
    assert model.check_draft(f"# Limits\n\n{RIGHT[4]}\n") == []


@pytest.mark.parametrize("text", PLAIN_FAULTS)
def test_a_plain_fault_is_mended_from_any_order_unless_boldness_is_0(default, text):
    drafts = list(map(list, permutations(text)))
    assert [result.sentences for result in default.order_many(drafts, repair=True)] == [text] * len(drafts)
    assert [result.sentences for result in default.order_many(drafts, repair=True, boldness=0)] == drafts


def test_a_name_goes_straight_before_its_pronoun(default):
    draft = ["She was elected last spring.", "Ada Finch is the mayor.", "Her first act was to reopen the library."]
    assert default.order(draft, repair=True).order == [1, 0, 2]


@pytest.mark.parametrize("opening", ["As a result,", "This means that", "However,", "He said that", "In 2020 it meant"])
def test_no_boldness_makes_a_leaning_sentence_the_first(default, opening):
    leaning = f"{opening} a fire broke out at a school in Leeds on Monday."
    drafts = [[*others, leaning] for others in permutations(FIRE[1:])] + [[each, leaning] for each in FIRE[1:]]
    assert leaning not in [result.sentences[0] for result in default.order_many(drafts, repair=True, boldness=1)]


@pytest.mark.parametrize(
    ("draft", "place"),
    [
        (["It can also be run without a network.", "To install the tool from a local folder, run:"], -1),
        (["It was rebuilt in May.", "The bridge fell in March"], -1),
        (["Note: It was rebuilt in May.", "The bridge fell in March."], 0),
        (["and it was rebuilt in May.", "The bridge fell in March."], 0),
    ],
)
def test_a_fixed_end_stays_in_a_list_as_in_markdown(default, draft, place):
    assert default.order(draft, repair=True, boldness=1).sentences[place] == draft[place]
    assert default.order_draft(" ".join(draft), repair=True, boldness=1).text == " ".join(draft)


def test_a_constraint_outranks_a_fixed_end(default):
    record = {"sentences": ["The tool is small.", "To install it, run:"], "first": 1}
    assert default.order(record, repair=True, boldness=0).order == [1, 0]


def test_a_draft_with_numbered_steps_is_mended(default):
    draft = "Step 2: Boil it. Step 1: Fill the pan. Step 3: Serve.\n"
    assert default.order_draft(draft, repair=True).text == "Step 1: Fill the pan. Step 2: Boil it. Step 3: Serve.\n"


def test_boldness_0_ignores_cues_in_another_language(default):
    numbered = [f"{number}. {text}" for number, text in zip((2, 1, 3), GREEK, strict=True)]
    with pytest.warns(SentorderWarning, match="only its numbering"):
        assert default.order(numbered, repair=True, boldness=0).moves == []


def test_few_right_paragraphs_of_a_manual_are_changed_or_flagged(default, benchmarks):
    texts = [text.right_text for text in bench.read_corpus(benchmarks.parent / "open/technical-prose.dev.jsonl.gz")]
    with warnings.catch_warnings(action="ignore", category=SentorderWarning):  # a few are mostly code
        assert mean(bool(result.moves) for result in default.order_many(texts, repair=True)) <= 0.01
        assert mean(bool(checked.findings) for checked in default.check_many(texts)) <= 0.02


def test_a_pronoun_may_lean_on_the_paragraph_before(default):
    paragraph = "He founded the company in 1998. John Marsh joined it from Leeds.\n"
    assert default.order_draft(f"# History\n\n{paragraph}", repair=True).changes
    assert not default.order_draft(f"Paul Dean is a chemist.\n\n{paragraph}", repair=True).changes
