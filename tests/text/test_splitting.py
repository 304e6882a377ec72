import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from sentorder_torch import split_sentences
from sentorder_torch.errors import InputError
from sentorder_torch.text.endings import ends_sentence, is_finished
from sentorder_torch.text.splitting import sentence_spans, text_spans

ENGLISH = [
    "Gates open at 7 a.m. Saturday in the park.¦Talks start at 9 p.m. PT and run late.",
    "The call ended at 4 p.m.¦Nobody rang back.",
    "It shuts at 6 P.M. Eastern Time on weekdays.¦Plan ahead.",
    'The bus was late.¦"Will it come?" Ines asked.¦"Not tonight!" the driver said.',
    "“Run!” Otto shouted.¦They ran.",
    'She wrote, "It is over. We lost."¦Then she left.',
    "The mill closed.¦**A fire had gutted it.**¦Masons rebuilt it.",
    "The mill closed.¦*Nobody minded.*¦_It was old._¦It fell.",
    "The mill closed.[3, 4]¦It burned.[^a]¦It fell.[5][6]¦It rose. [7-9]¦It stands.",
    "The mill closed [1].¦It burned (Ames et al., 2020).¦It fell.[Source 2]¦It rose.",
    "The fair is in May.¦A band will play.",
    "The judge said no.¦Guards led him out.¦He fell ill.¦Doctors came.",
    "She lives at No. 5 with Dr. Ames of the U.S. Navy.¦See Fig. 2 for the house.",
    'A 4" nail split the beam.¦The roof sagged.¦We used a 2" screw.',
    "It costs approx. 30 euros, e.g. in Riga.¦J. R. Hale paid $3.50.",
    "Step 1. Boil the water.¦Step 2. Add the rice.",
    "It runs on ASP.NET and Node.js today.¦See https://example.org/a.b?c=d for more.",
    "She joined Yahoo! in 2004.¦It grew.",
    "He waited... and waited.¦Nothing came.",
    "(It had rained. The road was wet.)¦The van slid.",
    "the mill closed .¦it burned .¦nobody came .",
]
OTHERS = [
    ("de", "Am 3. Oktober fiel die Mauer nicht.¦Der 5. Anlauf gelang.¦Er wurde 2.¦Dann ging er."),
    ("fr", "« Tu viens ? » demanda Léa.¦M. Roy sourit."),
    ("es", "¿Vienes?¦Dijo que no.¦La Sra. Ruiz se fue."),
    ("ja", "橋が落ちた。¦「直そう。すぐに。」と市長は言った。¦工事が始まった。"),
    ("zh", "桥塌了。¦他说：“快修。”¦工程开始了。"),
]


@pytest.mark.parametrize(("language", "text"), [*(("en", each) for each in ENGLISH), *OTHERS])
def test_where_text_is_cut(language, text):
    joined = text.replace("¦", "" if language in ("ja", "zh") else " ")
    assert split_sentences(joined, language=language) == text.split("¦")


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
