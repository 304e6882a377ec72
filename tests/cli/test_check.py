"""The built-in model is asked only about faults that no release of it should miss."""

import json
from pathlib import Path

import pytest

from sentorder_torch import Orderer
from sentorder_torch.errors import SentorderWarning
from tests.commands import parse, write

FELL = "The Alder Street bridge collapsed into the river on Friday night."
STRUCK = "A barge had struck the middle pier of the bridge during a flood."
LAYOUT = f"# News\n\n```\n{FELL} {FELL}\n```\n\n- {FELL}\n  {{}}\n"
CLEAN = LAYOUT.format(STRUCK)
REPEATING = LAYOUT.format(f"{STRUCK} {FELL}")
FINDING = {
    "file": "draft.md",
    "line": 8,
    "column": 68,
    "kind": "repeat",
    "message": '"The Alder Street bridge collapsed..." repeats "The Alder Street bridge collapsed..." (line 7)',
    "sentence": FELL,
    "index": 2,
    "other": 0,
    "other_line": 7,
    "id": None,
}


@pytest.fixture
def check(sentorder):
    Path("draft.md").write_text(REPEATING)
    Path("clean.md").write_text(CLEAN)
    return lambda line, status=3, **options: sentorder(f"check {line}", status=status, **options)


def test_a_finding_is_a_line_with_its_place(check):
    done = check("clean.md draft.md")
    assert (done.out, done.err) == (f"draft.md:8:68: repeat: {FINDING['message']}\n", "Checked 2 texts: 1 finding.\n")


@pytest.mark.parametrize("line", ["clean.md", "empty.md", "draft.md --ignore join,repeat"])
def test_nothing_found_is_success(check, line):
    Path("empty.md").touch()
    assert json.loads(check(f"{line} --json", status=0).out) == []


def test_json_and_python_say_the_same(check):
    check("draft.md draft.md -o found.json")
    assert json.loads(Path("found.json").read_text()) == parse(check("draft.md --output-format jsonl").out) * 2
    assert json.loads(check("draft.md --json").out) == [FINDING]
    (remark,) = Orderer.load().check_draft(REPEATING)
    assert (remark.line, remark.column, remark.message) == (8, 68, FINDING["message"])


def test_a_page_is_written_beside_the_lines(check):
    assert check("draft.md --report page.html").out.startswith("draft.md:8:68: ")
    assert Path("page.html").read_text() == check("draft.md --output-format html").out
    assert "Findings: repeat 1." in Path("page.html").read_text()


@pytest.mark.parametrize(
    ("layout", "place"),
    [
        ('import {{ Aside }} from "./aside";\n\n<Aside type="tip">\n  {}\n</Aside>\n', "4:134"),
        ("".join(f"{'  ' * depth}- x\n" for depth in range(12)) + "\n# Next\n\n{}\n", "16:132"),
    ],
    ids=["component", "deep list"],
)
def test_no_prose_is_passed_over(check, layout, place):
    Path("a.mdx").write_text(layout.format(f"{FELL} {STRUCK} {FELL}"))
    done = check("a.mdx")
    assert f"a.mdx:{place}: repeat: " in done.out
    assert "unchecked" not in done.err


def test_what_is_not_checked_is_counted(check):
    text = f"<!-- sentorder: ignore -->\n{FELL} {FELL}\n\n%% {FELL} {FELL} %%\n"
    Path("a.md").write_text(text)
    counts = "2 paragraphs left unchecked: "
    counts += "1 in or with markup that is not understood ({0}:4); 1 marked to be ignored ({0}:2)"
    assert check("a.md", status=0).err == f"Checked 0 texts: 0 findings.\n{counts.format('a.md')}.\n"
    with pytest.warns(SentorderWarning) as warned:
        assert Orderer.load().check_draft(text) == []
    assert [str(each.message) for each in warned] == [counts.format("draft")]


def test_a_folder_stands_for_its_markdown(check):
    for name in ("docs/deep/a.md", "docs/.hidden/b.md", "docs/node_modules/c.md", "docs/d.txt"):
        Path(name).parent.mkdir(parents=True, exist_ok=True)
        Path(name).write_text(REPEATING)
    assert [each["file"] for each in json.loads(check("docs --json").out)] == ["docs/deep/a.md"]


@pytest.mark.parametrize(
    ("name", "text", "place"),
    [
        ("a.txt", f"\n{FELL}\n{STRUCK}\n{FELL}\n", "4:1"),
        ("a.txt", f"News\r\n\r\n{FELL} {STRUCK} {FELL}", "3:132"),
        ("a.csv", f"id,sentence\n1,{FELL}\n1,{STRUCK}\n\n1,{FELL}\n", "5"),
        ("a.jsonl", "\n" + json.dumps({"sentences": [FELL, STRUCK, FELL]}), "2"),
    ],
    ids=["lines", "prose", "table", "records"],
)
def test_every_format_gives_its_line(check, name, text, place):
    Path(name).write_bytes(text.encode())
    assert check(name).out.startswith(f"{name}:{place}: repeat: ")


def test_a_record_is_checked_in_its_stated_order(check):
    write("in.jsonl", {"id": "a", "sentences": [FELL, FELL, STRUCK], "order": [0, 2, 1]})
    (finding,) = json.loads(check("in.jsonl --json").out)
    assert (finding["id"], finding["kind"], finding["index"]) == ("a", "repeat", 2)


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("draft.md missing.md -o out.json", "missing.md"),
        ("draft.md bad.jsonl --report out.html", "bad.jsonl:1"),
        ("draft.md --report draft.md", "draft.md is the input"),
        ("draft.md -o out.html --report out.html", "a file of its own"),
        ("draft.md -o out.csv", "cannot write findings as .csv"),
        ("draft.md --ignore typo", "'typo'"),
        ("draft.md --model chronological", "check needs a built-in model"),
    ],
)
def test_bad_input_has_another_status_than_a_finding(check, line, message):
    write("bad.jsonl", {"sentences": [7]})
    assert message in check(line, status=1).err
    assert Path("draft.md").read_text() == REPEATING
    assert not list(Path().glob("out*"))


def test_the_manuals_draft_has_something_to_mend(sentorder):
    draft = Path(__file__).parents[2] / "examples" / "draft.md"
    Path("draft.md").write_bytes(draft.read_bytes())
    assert sentorder("check draft.md", status=3).out.startswith("draft.md:8:51: misplaced: ")
    assert "\n+The Alder Street bridge" in sentorder("order draft.md --repair --diff").out
