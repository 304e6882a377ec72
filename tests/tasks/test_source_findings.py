import json
from pathlib import Path

from tests.clusters import MILL
from tests.commands import write

KINDS = ("dateline", "relative-date", "short-name", "parted")
WIRE, HERALD, _ = (each["sentences"] for each in MILL["documents"])
CARELESS = [WIRE[1], WIRE[4], HERALD[3], WIRE[3]]


def found(checked):
    return [(each.kind, each.index, each.message) for each in checked.findings if each.kind in KINDS]


def test_each_kind_is_found_with_what_mends_it(default):
    assert found(default.check(MILL | {"sentences": CARELESS})) == [
        ("dateline", 0, 'it keeps the dateline or byline "DUNMERE (AP) —"'),
        ("relative-date", 0, 'it says "yesterday", which meant 2024-05-06'),
        ("short-name", 1, 'it says "Okafor" before the full name, "Anka Okafor"'),
        ("parted", 3, 'it leans on what came before it in its document: "The mill\'s owner, Anka Okafor, had..."'),
    ]


def test_sources_do_as_documents_do_and_without_either_nothing_is_said(default):
    with_sources = default.check(" ".join(CARELESS), sources=[WIRE, HERALD], dates=["2024-05-07", "2024-05-09"])
    assert found(with_sources) == found(default.check(MILL | {"sentences": CARELESS}))
    assert found(default.check(CARELESS)) == []


def test_a_parted_opening_is_named_once(default):
    kinds = [each.kind for each in default.check(MILL | {"sentences": [WIRE[3]]}).findings]
    assert kinds == ["parted"]


def test_a_later_paragraph_may_have_met_the_name(default):
    assert found(default.check(MILL | {"sentences": WIRE[3:5]}, opens=False)) == []


def test_our_own_summary_has_none(default):
    summary = default.summarize(MILL, resolve_dates=True)
    assert len(summary.selected) > 5
    assert found(default.check(MILL | {"sentences": summary.sentences})) == []


def test_the_command_takes_sources_and_its_page_shows_every_finding(sentorder):
    Path("articles").mkdir()
    Path("articles/2024-05-07.txt").write_text("\n".join(WIRE))
    Path("summary.md").write_text(f"{WIRE[1]} {WIRE[4]}\n")
    write("summary.jsonl", {"sentences": CARELESS[:2]})
    for name in ("summary.md", "summary.jsonl"):
        out = sentorder(f"check {name} --sources articles --json --ignore short-name --report a.html", status=3).out
        assert [each["kind"] for each in json.loads(out) if each["kind"] in KINDS] == ["dateline", "relative-date"]
        assert Path("a.html").read_text().count("which meant 2024-05-06") == 2  # in the list, and by its sentence
