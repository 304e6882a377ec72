"""Every passage is reversed, as far as its ends allow, so that what may move does."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from markdown_it import MarkdownIt

from sentorder_torch.data.results import Result
from sentorder_torch.drafts.reading import read_draft
from sentorder_torch.drafts.rewriting import rewritten
from sentorder_torch.errors import SentorderWarning

TWO = "Rain fell. Roads shut."
SWAPPED = "Roads shut. Rain fell."


def turned(text, format="markdown", unit="sentence"):
    draft = read_draft(text, format, unit, "en")
    results = []
    for passage in draft.passages:
        order = list(range(len(passage.pieces)))
        free = slice(passage.keeps_first, len(order) - passage.keeps_last)
        order[free] = order[free][::-1]
        results.append((passage, Result(order, [])))
    return rewritten(draft, results, "x.md").text


@pytest.mark.parametrize(
    "block",
    [
        f"---\ntitle: {TWO}\n\nnote: {TWO}\n---",
        f"+++\ntitle = 1\n\n{TWO}\n\n+++",
        f"# {TWO}",
        f"#\xa0A title\n{TWO}",
        f"{TWO}\n===",
        f"```\n{TWO}\n\n{TWO}\n```",
        f"    {TWO}",
        f"a | b\n--|--\n{TWO} | {TWO}",
        f"<div>\n{TWO}\n</div>",
        f"<!-- {TWO}\n\n{TWO} -->",
        f'[name]: http://example.com "{TWO}"',
        f"> {TWO}\n{TWO}\n>\n> - {TWO}",
        f"$$\n{TWO}\n$$",
        f"[^1]: {TWO}",
        f":::note\n{TWO}\n:::",
        f"!!! note\n    {TWO}",
        f"{{% if x %}}\n{TWO}\n{{% endif %}}",
        f"{{% highlight text %}}\n\n{TWO}\n\n{{% endhighlight %}}",
    ],
)
@pytest.mark.parametrize(("mark", "line_end", "last"), [("", "\n", "\n"), ("\ufeff", "\r\n", ""), ("", "\r", "  \r\r")])
def test_all_but_paragraphs_stays_byte_for_byte(block, mark, line_end, last):
    start = mark + f"{block}\n \n\n".replace("\n", line_end)
    assert turned(start + TWO + last) == start + SWAPPED + last


@pytest.mark.parametrize(
    "sentence",
    [
        'See [the map. It is new](a.html "One. Two.") first.',
        "See [the map. It is new][map] first.",
        "*Snow came. Ice formed.*",
        "**Snow came.**",
        "It said ~~no. Never~~ yes.",
        "Type `a. B` there.",
        "`pip` installs it.",
        "It is <b>cold. Very</b> cold.",
        "It shows ![a map. A town](a.png) too.",
        "It is $a. B$ in all.",
        r"It costs \*5 &amp; more.",
        "Snow came.[^1]",
        "It is ==cold. Very== cold.",
        "See [[The map. A town]] first.",
        "It is {{ page.wind | default: Calm. Dry }} now.",
    ],
)
def test_markup_moves_whole_with_its_sentence(sentence):
    end = "\n\n[map]: a.html\n"
    assert turned(f"Rain fell. {sentence} Roads shut.{end}") == f"Roads shut. {sentence} Rain fell.{end}"


def test_a_closing_citation_stays_with_its_sentence():
    assert turned(f"{TWO} [see @doe99, p. 3]") == "Roads shut. [see @doe99, p. 3] Rain fell."


def test_the_model_reads_no_markup():
    (passage,) = read_draft("A *big* [storm](a.html) hit\r\n`town` &amp; <b>port</b>. It ended.", "markdown").passages
    assert passage.record()["sentences"] == ["A big storm hit town & port.", "It ended."]


@pytest.mark.parametrize(
    "layout",
    [
        "- {}\n- Snow came.\n  1. {}\n\n\t {}\n",
        "- [x] {}\n",
        "**A label.** {}\n",
        "Note: it is wet. {}\n",
        "—It is wet. {}\n",
        "- `name`: what it is. {}\n",
        "{} Then run this:\n",
        "where x is small. {}\n",
        "{}  \n{}\\\n{}<br>{}\n",
        "**A title**\n{}\n",
        "• {}\n• {}\n",
        "Ann: Hello there. {}\nMr. Bell: Good day. {}\n",
        "It has parts:\n(a) One is wet. {}  \n(b) One is dry. {}\nc) One is cold. {}\n",
        "Figure 2. The old map. {}\n",
    ],
)
def test_items_labels_introductions_and_hard_breaks_stay_in_place(layout):
    assert turned(layout.replace("{}", TWO)) == layout.replace("{}", SWAPPED)


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("Rain fell.\nRoads shut all day.\nIce formed.", "Ice formed.\nRoads shut all day.\nRain fell."),
        ("The rain fell all\r\nday. Roads shut.", "Roads shut. The\r\nrain fell all\r\nday."),
        ("1. The rain fell all\n   day.  Roads shut.", "1. Roads shut.  The\n   rain fell all\n   day."),
        ("It fell from 9 - 5 on\nMonday. Roads shut.", "Roads shut. It fell\nfrom 9 - 5 on Monday."),
        ("Rain fell - all day\nlong. We all got.", "We all got. Rain\nfell - all day\nlong."),
        ("See [the old map](a) of\nit. Roads shut.", "Roads shut. See\n[the old map](a) of it."),
        ("雨が降った。道が閉じた。", "道が閉じた。雨が降った。"),
    ],
)
def test_a_changed_paragraph_is_laid_out_as_it_was(text, expected):
    assert turned(text) == expected


def test_a_short_paragraph_is_wrapped_to_the_width_of_the_others():
    wide = "The rain fell on the town for\nthe whole of one long day and\nnight.\n\n" * 2
    assert turned(f"{wide}Rain fell on the town\nuninterruptedly. Roads shut.") == (
        f"{wide}Roads shut. Rain fell on the\ntown uninterruptedly."
    )


def test_an_order_that_would_make_markup_is_not_taken():
    text = "Rain fell. - Roads shut.\n"
    with pytest.warns(SentorderWarning, match="x.md:1: this is left as it is"):
        assert turned(text) == text


@pytest.mark.parametrize(
    ("format", "layout"),
    [
        ("paragraphs", "A Title\n=======\n\n\t{}\n\n\n    {}\n"),
        ("paragraphs", "Floods\n{}\n"),
        ("paragraphs", "Sam,\n{}\n"),
        ("lines", "\ufeff{}\r\n{} \r\n\r\n{}"),
    ],
)
def test_plain_prose_keeps_its_layout(format, layout):
    assert turned(layout.replace("{}", TWO), format) == layout.replace("{}", SWAPPED)


def test_an_indent_starts_a_paragraph_of_plain_prose():
    text = "  Rain fell on the\ntown. Roads shut.\n  Ice formed on the\nlake. We slid.\n"
    assert turned(text, "paragraphs") == "  Roads shut. Rain\nfell on the town.\n  We slid. Ice\nformed on the lake.\n"


def test_a_summarisers_markers_stay_between_the_sentences():
    assert turned("rain fell .<q>roads shut .\n", "lines") == "roads shut .<q>rain fell .\n"


def test_lines_of_text_are_never_split():
    assert turned(f" {TWO}\r\nno stop \r\n\r\n\r\nA.\r\nB.", "text") == f" no stop\r\n{TWO} \r\n\r\n\r\nB.\r\nA."


def test_paragraphs_move_whole_and_never_past_another_block():
    layout = (
        "# One\n{}\n\n\n{}\n\nRun this:\n\n    code\n\nAfter it.\n\n- An item.\n\n# Two\n\n![map](a.png)\n\n{}\n\n{}"
    )
    paragraphs = ["Rain\nfell. Roads shut.", "Ice formed.", "Sun shone.", "We *swam*."]
    expected = layout.format(*(paragraphs[index] for index in (1, 0, 3, 2)))
    assert turned(layout.format(*paragraphs), unit="paragraph") == expected


def test_only_the_first_prose_opens_the_draft():
    draft = read_draft(f"# Title\n\n[![badge](a.svg)](b) A motto\n\n{TWO}\n\n## More\n\n{TWO}\n", "markdown")
    assert [draft.place(passage.begin) for passage in draft.passages if passage.opens] == [(5, 1)]


BITS = [
    "Rain fell.",
    "It shut all the roads.",
    " ",
    " ",
    "\n",
    "\r\n",
    "\n\n",
    "  \n",
    "\t",
    "\xa0",
    "\f",
    "\u2028",
    "。",
]
BITS += [
    "*",
    "**",
    "`",
    "[",
    "](a)",
    "![",
    "<b>",
    "</b>",
    "<br>",
    "\\",
    "- ",
    "1. ",
    "# ",
    "> ",
    "|",
    "&#32;",
    "•",
    "$",
    "Ann: ",
    "(a) ",
    "==",
    '"',
    "(",
    "%%",
    "<Note>",
    "</Note>",
    "    ",
    "<!-- sentorder: ignore -->",
    "{/* sentorder: ignore */}",
]


@pytest.mark.filterwarnings("ignore:.*left as it is")
@settings(max_examples=300)
@given(
    st.lists(st.sampled_from(BITS), max_size=24).map("".join),
    st.sampled_from(["markdown", "paragraphs", "lines", "text"]),
    st.sampled_from(["sentence", "paragraph"]),
)
def test_no_character_is_lost_and_no_block_changes(text, format, unit):
    new = turned(text, format, unit)
    assert sorted("".join(new.split())) == sorted("".join(text.split()))
    if format == "markdown":
        old_blocks, new_blocks = ([token.type for token in MarkdownIt().parse(each)] for each in (text, new))
        assert new_blocks == old_blocks
