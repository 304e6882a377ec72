"""What is left alone, and what is not. Every passage is reversed, so no model's judgement hides a fault."""

import pytest

from sentorder_torch.drafts.reading import is_a_sentence_a_line, read_draft
from tests.drafts.test_rewriting import SWAPPED, TWO, turned

LINE_ENDS = pytest.mark.parametrize("line_end", ["\n", "\r\n", "\r"])


def skipped(text, unit="sentence"):
    return [(each.line, each.reason) for each in read_draft(text, "markdown", unit, "en").skipped]


def assert_only_the_prose_around_it_moves(block, line_end):
    layout = f"@@@\n\n{block.replace('TWO', TWO)}\n\n@@@\n".replace("\n", line_end)
    text = layout.replace("@@@", TWO)
    assert turned(text) == layout.replace("@@@", SWAPPED)
    assert skipped(text)


@LINE_ENDS
@pytest.mark.parametrize(
    "paragraph",
    [
        # Comments
        "Snow came. %% TWO %% Ice formed.",
        "% TWO",
        "TWO % Ice formed.",
        "// TWO",
        "TWO // Ice formed.",
        "; TWO",
        "Snow came. /* TWO */ Ice formed.",
        "Snow came. {/* TWO */} Ice formed.",
        "Snow came. {# TWO #} Ice formed.",
        "Snow came. <!-- vale off --> TWO <!-- vale on --> Ice formed.",
        "Snow came. <%# TWO %> Ice formed.",
        "Snow came. <#-- TWO --> Ice formed.",
        "Snow came. @* TWO *@ Ice formed.",
        ".. TWO",
        # Templates
        "Snow came. {% if internal %} TWO {% endif %} Ice formed.",
        "Snow came. {{#if a}} TWO {{/if}} Ice formed.",
        "Snow came. {{ if .A }} TWO {{ end }} Ice formed.",
        "Snow came. {{ else }} it fell. TWO",
        "Snow came. {{< note >}} TWO {{< /note >}}",
        "Snow came. {{ banner }} TWO",
        "Snow came. <?php if ($a): ?> TWO <?php endif; ?>",
        "Snow came. ${a ? 'TWO' : ''} Ice formed.",
        "Snow came. [b]TWO[/b] Ice formed.",
        "Snow came. [if a=b] TWO",
        "#if DEBUG\nTWO\n#endif",
        "@if (a)\nTWO\n@endif",
        "ifdef::web[]\nTWO\nendif::[]",
        # Directives
        "/// note | Title\nTWO\n///",
        '--8<-- "a.md"\nTWO',
        "!include a.md\nTWO",
        "[TOC]\nTWO",
        "[!NOTE]\nTWO",
        "(target)=\nTWO",
        "TWO\n*[HTML]: A language.",
        "Term\n: TWO",
        "Term\n~ TWO",
        "TWO\n[^1]: Ice formed.",
        "status:: TWO",
        "title: TWO\nauthor: Ann. Bo.",
        "A> TWO",
        "import './a.css'\nTWO",
        "Snow came. :note[TWO] Ice formed.",
        "Snow came. {ref}`a` says so. TWO",
        "Status\n:-----\nRain fell.\nRoads shut.",
        "Rain fell. | Roads shut.\nSnow came. | Ice formed.",
        "Monday     Rain fell.\nTuesday    Roads shut.",
        # Attributes and spans
        'We saw the\n**site**{ style="color: green" } today. TWO',
        "TWO\n{: .note }",
        "TWO {#anchor}",
        "TWO ^a1b2c3",
        "Snow came. [TWO]{.mark} Ice formed.",
        "Snow came. {--TWO--} Ice formed.",
        "Snow came. {>>TWO<<} Ice formed.",
        *(
            f"Snow came. {mark}TWO{mark} Ice formed."
            for mark in ("^^", "--", "/", "+", "=", "#", "%", "|", "++", "||", "!!", "??", "::", "~", "^", "$$", "@@")
        ),
        "Snow came. == TWO == Ice formed.",
        "Snow came. $ TWO $ Ice formed.",
        "Snow came. ** TWO ** Ice formed.",
        "Snow came. >!TWO!< Ice formed.",
        "Snow came. <<TWO>> Ice formed.",
        "Snow came.^[TWO] Ice formed.",
        "Snow came.\\footnote{TWO} Ice formed.",
        "Snow came. \\newpage TWO",
        # Citations and pictures between sentences
        "Rain fell. [@doe99] Roads shut. [@smith04]",
        "Rain fell. @doe99 Roads shut.",
        "Rain fell. [Met Office](a.html) Roads shut.",
        "Rain fell. ![A map](a.png) Roads shut.",
        "Rain fell. ![[map]] Roads shut.",
        "Rain fell. <sup>1</sup> Roads shut.",
        '<a name="rain"></a>TWO',
        # What is not closed
        '"TWO\n\n"Nobody was hurt," he said. We left.',
        "“TWO\n\nIce formed. We left.”",
        "'TWO\n\nIce formed. We left.'",
        "«TWO\n\n» Ice formed. We left.»",
        "(TWO\n\nIce formed. We left.)",
        "Snow came. <b>TWO",
        "TWO</span> Ice formed.",
        "Snow came. <Tip a={1}>TWO",
        "Snow came. `TWO",
        "Snow came. *TWO  \nIce formed.*",
    ],
)
def test_a_paragraph_with_anything_unknown_is_left_and_counted(paragraph, line_end):
    assert_only_the_prose_around_it_moves(paragraph, line_end)


@LINE_ENDS
@pytest.mark.parametrize(
    ("opening", "closing"),
    [
        ("%%", "%%"),
        ("Snow came. %% Ask.", "Done. %%"),
        ("Snow came. <!-- Ask.", "Done. -->"),
        ("<div>\n<!--", "-->\n</div>"),
        ("<div><pre>\nline", "</pre></div>"),
        ("<code>", "</code>"),
        ("<blockquote>", "</blockquote>"),
        ("<my-poem>", "</my-poem>"),
        ("{% if a %}", "{% endif %}"),
        ("{%- if a -%}\n{% if b %}\n{% endif %}", "{%- endif -%}"),
        ("{% callout %}", "{% /callout %}"),
        ("{{< mermaid >}}", "{{< /mermaid >}}"),
        ("{{#each a}}", "{{/each}}"),
        ("{#if a}", "{/if}"),
        ("{{ range .Pages }}", "{{ end }}"),
        ("<% if a %>", "<% end %>"),
        ("{/*", "*/}"),
        ("{#", "#}"),
        ("{--", "--}"),
        ("/*", "*/"),
        ("{::comment}", "{:/comment}"),
        ("export const text = `", "`;"),
        ("$$", "$$"),
        ("\\[", "\\]"),
        ("\\begin{verbatim}", "\\end{verbatim}"),
        ("See.\\footnote{One.", "Three.}"),
        ("\\iffalse", "\\fi"),
        ("#+BEGIN_SRC", "#+END_SRC"),
        ("[code]", "[/code]"),
        ("::: {.content-hidden}", ":::"),
        ("::::tabs\n:::tab\n:::", "::::"),
        ("/// note", "///"),
        ("--8<--", "--8<--"),
        ("<Note>", "</Note>"),
    ],
)
def test_all_that_a_construct_wraps_is_left(opening, closing, line_end):
    block = f"{opening}\n\nTWO\n\nIce formed.\n\n{closing}"
    assert_only_the_prose_around_it_moves(block, line_end)
    text = block.replace("TWO", TWO).replace("\n", line_end)
    assert turned(text, unit="paragraph") == text


@pytest.mark.parametrize("opening", ["%%", "Snow came. <!--", "<div><pre>"])
def test_a_comment_that_is_never_closed_runs_to_the_end(opening):
    assert turned(f"{TWO}\n\n{opening}\n\n{TWO}") == f"{SWAPPED}\n\n{opening}\n\n{TWO}"


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ("Type `%%` or `<pre>` or `{% if a %}`.", "Type `%%` or `</pre>` or `{% endif %}`."),
        ("```\n%% <pre> {\n```", "```\n} %%\n```"),
        ("<!-- %% { -->", "<!-- } -->"),
        ("<details>\n<summary>More</summary>", "</details>"),
        ('<div align="center">', "</div>"),
        ("{% include a.md %}", "{% include b.md %}"),
        ("<Chart data={[1, 2]} />", "<Chart\n  a={{ b: 1 }}\n/>"),
        ("# One {#one}", "# Two {#two}"),
    ],
)
def test_markup_nearby_does_not_hold_a_paragraph(before, after):
    assert turned(f"{before}\n\n{TWO}\n\n{after}") == f"{before}\n\n{SWAPPED}\n\n{after}"


@pytest.mark.parametrize(
    "sentence",
    [
        "Prices rose 5% and then 7.5 % (in %).",
        "It cost $5, US$7 or 9 $ in all.",
        "It is cheap [1], [2, 3] and good [sic].",
        "It is known [@doe99; @smith04, p. 3].",
        "It's the dogs' bowl from the '90s, and Ann’s.",
        "He said \"Stop. Go home.\" and 'no' to us.",
        "She called it ‘a mess. A shame’ today.",
        "It ended (Nobody knew why. We asked) at six.",
        "The formula \\(a. B\\) holds.",
        "We know that a < b, b <= c, c > 2, x<y, p <0.05 and a != 1 here.",
        "So 2 * 3 + 1 = 7, x^2 is ~50, and a -> b here.",
        "See https://example.com/a_b?x=1&y=%20#top or <https://example.com> now.",
        "Write to ann@example.com or @ann about #12.",
        "AT&T and R & D use C++, C# and/or snake_case.",
        "Pass --force, -v or key=value at 10:30; it is 3/4 done!",
        "Open C:\\Users\\ann, ~/notes or /etc/hosts.",
        'The 5" disk lies in [0, 1) :) today.',
        "Terms* apply.",
        "Open File › Save at 【Home. Top】 now.",
        "We need a) time and b) money.",
        "What?! no, really... it works :tada: well.",
        "Er sagte „nein“ und »ja« und ›gut‹ zu 5 € — für alle.",
        "Il a dit : « non » ; l'eau monte à 5\xa0% !",
        "¿Qué pasó, señor?",
        "Fiyatlar %50 arttı, Ankara'da.",
        "Мост «Северный» рухнул.",
        "Het regende 's ochtends.",
    ],
)
def test_ordinary_prose_is_not_refused(sentence):
    assert turned(f"Rain fell. {sentence} Roads shut.") == f"Roads shut. {sentence} Rain fell."


def test_quotations_in_a_script_without_spaces_are_prose():
    assert turned("彼は「雨だ。帰る」と言った。道が閉じた。") == "道が閉じた。彼は「雨だ。帰る」と言った。"


@LINE_ENDS
@pytest.mark.parametrize(
    "layout",
    [
        "<Tabs.Tab>\n  TWO\n</Tabs.Tab>",
        "<Note>\n\nTWO\n</Note>",
        "<Aside>TWO</Aside>",
        "<Aside>Rain fell.\nRoads shut.\n</Aside>",
        '<Card\n  title="a > b"\n  on={() => ({ a: 1 })}\n>\nTWO\n</Card>',
        "<Tabs>\n    <Tab>\n        ```\n        One. Two.\n\n        ```\n        - TWO\n    </Tab>\n</Tabs>",
        "<Tabs><Tab>\nTWO\n</Tab></Tabs>",
        "1. <Step>\n   TWO\n   </Step>",
        ":::tip\n\nTWO\n\n:::",
    ],
)
def test_prose_in_a_component_is_read_but_not_rewritten(layout, line_end):
    text = f"{layout}\n\n# End\n\n    Code. More code.\n\n".replace("TWO", TWO).replace("\n", line_end)
    draft = read_draft(text + TWO, "markdown")
    assert [draft.source(piece) for each in draft.passages for piece in each.pieces] == [
        "Rain fell.",
        "Roads shut.",
    ] * 2
    assert ([each.reason for each in draft.skipped], draft.unread) == (["component"], [])
    assert turned(text + TWO) == text + SWAPPED


@LINE_ENDS
@pytest.mark.parametrize(
    "block",
    [
        "<!-- sentorder: ignore -->\nTWO",
        "<!--sentorder:ignore-->\n\nTWO",
        "<!-- sentorder: ignore -->\n<!-- vale off -->\nTWO",
        "{/* sentorder: ignore */}\nTWO",
        "{/* sentorder: ignore */}\n\nTWO",
        "<!-- sentorder: ignore -->\n- TWO\n- TWO",
        "- An item.\n  <!-- sentorder: ignore -->\n- TWO",
        "<Note>\n<!-- sentorder: ignore -->\nTWO\n</Note>",
    ],
)
def test_a_comment_has_the_next_block_ignored(block, line_end):
    assert_only_the_prose_around_it_moves(block, line_end)
    assert {reason for _, reason in skipped(block.replace("TWO", TWO))} == {"ignored"}


def test_no_paragraph_moves_past_one_that_is_left():
    layout = "{}\n\n{}\n\nA %% private %% word.\n\n{}\n\n{}"
    assert turned(layout.format("One.", "Two.", "Six.", "Ten."), unit="paragraph") == layout.format(
        "Two.", "One.", "Ten.", "Six."
    )
    assert skipped(layout.format(*"abcd"), unit="paragraph") == [(5, "markup")]


@pytest.mark.parametrize(("depth", "expected"), [(12, set()), (400, {"nesting"})])
def test_a_deep_list_hides_nothing(depth, expected):
    items = "".join(f"{'  ' * level}- An item.\n" for level in range(depth))
    assert turned(f"{items}\n{TWO}") == f"{items}\n{SWAPPED}"
    assert {reason for _, reason in skipped(f"{items}\n{TWO}")} == expected


def test_prose_in_other_blocks_is_counted():
    text = f"> {TWO}\n\n<p>{TWO}</p>\n\n!!! note\n\n    {TWO}\n\n<!-- {TWO} -->\n\n    {TWO}\n\n{{% include a.md %}}"
    assert skipped(text) == [(1, "quotation"), (3, "html"), (7, "markup")]


def test_a_paragraph_after_one_that_is_left_does_not_open_the_draft():
    assert not any(each.opens for each in read_draft(f"Snow {{--came--}} early.\n\n{TWO}", "markdown").passages)


@pytest.mark.parametrize("layout", ["%%\n{}\n%%", "% Ask.\n{}", '"{}\n\n"Go."', "{{% if a %}}.\n\n{}"])
def test_lines_with_unknown_markup_are_not_plain_text(layout):
    assert is_a_sentence_a_line("Rain fell.\nRoads shut.")
    assert not is_a_sentence_a_line(layout.format("Rain fell.\nRoads shut."))


@pytest.mark.parametrize("word", ["%", "@ann", "= 4", "/ 2", "#tag"])
def test_wrapping_starts_no_line_with_a_sign(word):
    for width in range(1, 14):
        new = turned(f"The rain fell all of\nthe day. It {'w' * width} 5 {word} more.")
        assert new.startswith("It ")
        assert f" {word}" in new
