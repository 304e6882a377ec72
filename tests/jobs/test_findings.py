import re

import pytest

from sentorder_torch import Checked, Finding
from sentorder_torch.drafts.draft import Skipped
from sentorder_torch.drafts.remarks import remarks_on
from sentorder_torch.jobs.findings import Examined, Listing
from sentorder_torch.jobs.findings_page import Page

SENTENCES = ["Rain fell.", "Roads shut.", "The river rose."]


def examined(finding, sentences=SENTENCES, name="a.md"):
    checked = Checked(sentences, [finding], [0, 1, 2], [0.95, 0.1], 0.4)
    return Examined(name, 3, name, checked, remarks_on(checked, [(3, 1), (3, 12), (4, 1)]))


def page_of(*texts, skipped=()):
    page = Page()
    return b"".join([*map(page.body, texts), page.footer(skipped)])


def test_a_page_starts_with_its_findings_and_what_was_not_checked():
    texts = [examined(Finding("join", 2, "it does not follow", 1), name=name) for name in ("a.md", "b.md")]
    top, *sections = page_of(*texts, skipped=[("<c>.md", Skipped(7, "markup"))]).decode().split("<section")
    assert re.findall(r'<li><a href="#([^"]+)">([^<]+)</a> <b>join', top) == [
        ("text-1", "a.md:4:1"),
        ("text-2", "b.md:4:1"),
    ]
    assert [section.split('"')[1] for section in sections] == ["text-1", "text-2"]
    assert "&lt;c&gt;.md:7" in top


def test_a_line_quotes_the_other_sentence_in_place_of_its_number():
    finding = Finding("misplaced", 2, "it should go after sentence 1", 0)
    assert Listing().body(examined(finding)) == (
        b'a.md:4:1: misplaced: "The river rose." should go after "Rain fell." (line 3)\n'
    )


@pytest.mark.parametrize(
    ("index", "after", "arrow"), [(2, 0, ("up", "3/7")), (1, None, ("up", "1/5")), (0, 2, ("down", "2/8"))]
)
def test_an_arrow_runs_from_the_sentence_to_its_place(index, after, arrow):
    body = page_of(examined(Finding("misplaced", index, "it is out of place", after))).decode()
    assert re.findall(r'class="move (\w+)" style="grid-row:([\d/]+)', body) == [arrow]
    assert re.findall(r'grid-row:(\d)">([^<]+)', body) == list(zip("246", SENTENCES, strict=True))


def test_a_weaker_join_is_darker():
    body = page_of(examined(Finding("join", 2, "it does not follow", 1))).decode()
    strong, weak = map(int, re.findall(r'(\d+)%\)" title="join', body))
    assert weak < strong


def test_text_stays_text_in_a_page_and_a_terminal():
    sharp = '<i id="x">\x1b[2J'
    text = examined(Finding("repeat", 1, "it repeats sentence 1", 0), [sharp] * 3, sharp)
    page = page_of(text)
    assert b"&lt;i id=&quot;x&quot;&gt;" in page
    assert b"<i" not in page
    assert b"\x1b" not in page + Listing().body(text)
