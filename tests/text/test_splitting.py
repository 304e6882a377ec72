from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from sentorder_torch import split_sentences
from sentorder_torch.errors import InputError
from sentorder_torch.text.endings import ends_sentence, is_finished
from sentorder_torch.text.splitting import sentence_spans, text_spans

FIXTURES = Path(__file__).parents[1] / "fixtures"
# Model-written. A line is a language and a text, with ¦ between its sentences.
AWKWARD = (FIXTURES / "splitting.txt").read_text("utf-8").splitlines()


@pytest.mark.parametrize("line", AWKWARD, ids=lambda line: line[:2])
def test_where_text_is_cut(line):
    language, text = line.split(" ", 1)
    joined = text.replace("¦", "" if language in ("ja", "zh") else " ")
    assert split_sentences(joined, language=language) == text.split("¦")


def test_a_missing_space_after_a_stop_is_a_cut_only_between_plain_words():
    assert split_sentences("The mill closed.It ran on ASP.NET.", language="en") == [
        "The mill closed.",
        "It ran on ASP.NET.",
    ]


@pytest.mark.parametrize("gap", ["\n", "\n\n", "\r\n"])
def test_headings_and_list_items_stay_whole(gap):
    parts = ["## 1. The flood", "The river rose.", "## 2. What to do", "1. Leave early", "2. Call us"]
    text = gap.join(parts)
    assert split_sentences(text) == parts
    assert [text[begin:end] for begin, end in sentence_spans(text, "en")] == parts


@pytest.mark.parametrize(
    "text",
    [
        "it fell<q>it rose<q>it stands",
        "<t> it fell </t> <t> it rose </t> <t> it stands </t>",
        "it fell<n>it rose<n>it stands",
        "it fell [CLS] [SEP] it rose [CLS] [SEP] it stands",
        "it fell NEWLINE_CHAR NEWLINE_CHAR it rose ||||| it stands |||||",
    ],
)
def test_summarisers_markers_part_sentences_and_are_dropped(text):
    assert split_sentences(text, language="en") == ["it fell", "it rose", "it stands"]


def test_a_marker_that_is_html_or_is_spoken_of_is_text():
    for text in ("He said <q>go</q> and left.", "Models add the <eos> token last.", "Write `<n>` for a number."):
        assert split_sentences(text, language="en") == [text]


@pytest.mark.parametrize("text", (FIXTURES / "markers_as_words.txt").read_text("utf-8").splitlines())
def test_a_marker_in_prose_neither_cuts_a_sentence_nor_is_lost(text):
    sentences = split_sentences(text, language="en")
    assert "".join("".join(sentences).split()) == "".join(text.split())
    assert all(map(ends_sentence, sentences[:-1]))


@pytest.mark.parametrize(
    ("text", "sentences"),
    [
        ("Run head -n <n> to see it.<n>It works.", "Run head -n <n> to see it.¦It works."),
        ("It fell .<n>iPhone sales rose .", "It fell .¦iPhone sales rose ."),
        ("Bridge falls<n>5 hurt in crash", "Bridge falls¦5 hurt in crash"),
        ("Bridge falls <n> Mayor resigns", "Bridge falls¦Mayor resigns"),
        ("it fell <eos> it rose", "it fell¦it rose"),
        ("it fell . <eos> see ( 1 ) <eos> in sum it rose .", "it fell .¦see ( 1 )¦in sum it rose ."),
        ("it fell in the u.s.<q>` go ' he said", "it fell in the u.s.¦` go ' he said"),
        ("</s><s>It fell. It rose.</s>", "It fell.¦It rose."),
        ("<s> it fell </s> <s> it rose </s>", "it fell¦it rose"),
        ("[CLS] it fell . [SEP] it rose . [SEP]", "it fell .¦it rose ."),
        ("Photo: AP NEWLINE_CHAR NEWLINE_CHAR by Jo Ames ||||| It fell.", "Photo: AP¦by Jo Ames¦It fell."),
        ('it fell .<n>it sank . "<n>" go , " he said .', 'it fell .¦it sank . "¦" go , " he said .'),
        ("U.S. mill shut in 1973<n>Town votes", "U.S. mill shut in 1973¦Town votes"),
        ("桥塌了<q>工程开始了", "桥塌了¦工程开始了"),
    ],
)
def test_each_marker_is_judged_by_its_neighbours(text, sentences):
    assert split_sentences(text, language="en") == sentences.split("¦")


@pytest.mark.parametrize("space", "\xa0\u202f\u2009\u3000\u2028\x85")
def test_any_space_may_stand_before_a_stop(space):
    assert split_sentences(f"She chose plan B{space}. It worked.") == [f"She chose plan B{space}.", "It worked."]


PIECES = [*".!?…。\"'“”()[]*_#\n\r \xa0\u2029\ud800\0İßé字", "A", "no", "p.m.", "1", "[2]", "Mr", " The ", "😀"]


@settings(max_examples=300)
@given(
    st.lists(st.sampled_from(PIECES) | st.characters()).map("".join), st.sampled_from(["en", "de", "ja", "el", "xx"])
)
def test_no_text_is_lost_or_crashes_it(text, language):
    for spans in (sentence_spans(text, language), text_spans(text, language)):
        edges = [edge for span in spans for edge in span]
        assert edges == sorted(edges)
        assert "".join("".join(text[begin:end] for begin, end in spans).split()) == "".join(text.split())


@pytest.mark.parametrize("ending", [".", '."', ".**", ".[1, 2]", ".[^1]", "! 🎉", ". [3]", "。」"])
def test_what_the_splitter_keeps_with_a_sentence_also_finishes_one(ending):
    first = f"It fell{ending}"
    assert split_sentences(f"{first} It rose.", language="en") == [first, "It rose."]
    assert ends_sentence(first)
    assert is_finished(first)


def test_an_ellipsis_ends_a_line_but_finishes_no_generation():
    assert ends_sentence("It fell...")
    assert not is_finished("It fell...")
    assert not is_finished("It fell. Then the [1]")


def test_bad_arguments_are_named():
    with pytest.raises(InputError, match="text must be a string, got list"):
        split_sentences(["It fell."])
    with pytest.raises(InputError, match="language must be a code"):
        split_sentences("It fell.", language="English")
