import base64
import csv
import json
from html.parser import HTMLParser
from xml.etree import ElementTree

import pytest

from sentorder_torch import Orderer, bench
from sentorder_torch.bench.tables import HEADINGS
from tests.bench.test_protocols import CORPUS, alphabetical

NAME = "=<script>$a|_\\b&\x1b"
SHOWN = NAME.replace("\x1b", " ")


def run(protocol, bridge):
    return getattr(bench, protocol)(
        [bridge, bridge], {NAME: Orderer.load("bollegala2005"), "_橋": Orderer.load("chronological")}
    )


class Page(HTMLParser):
    def __init__(self, html):
        super().__init__()
        self.tags, self.images, self.text = set(), {}, ""
        self.feed(html)

    def handle_starttag(self, tag, attributes):
        self.tags.add(tag)
        if tag == "img":
            kind, data = dict(attributes)["src"].split(",")
            assert kind == "data:image/svg+xml;base64"
            self.images[dict(attributes)["alt"]] = "".join(ElementTree.fromstring(base64.b64decode(data)).itertext())

    def handle_data(self, data):
        self.text += data


@pytest.mark.parametrize(
    ("protocol", "plots"),
    [
        ("ordering", ["Runs of k", "tau by length", "Expert weights"]),
        ("lead", ["sentence is chosen"]),
        ("discrimination", ["accuracy"]),
    ],
)
def test_the_page_is_self_contained_and_names_stay_text(bridge, protocol, plots):
    report = run(protocol, bridge)
    page = Page(report.render("html"))
    assert not page.tags & {"script", "link"}
    assert SHOWN in page.text
    assert report.signature in page.text
    assert all(any(plot in title for title in page.images) for plot in plots)
    assert all(SHOWN in drawn for drawn in page.images.values())
    assert "_橋" in next(iter(page.images.values()))


def test_names_stay_text_in_every_table(bridge):
    report = run("ordering", bridge)
    assert json.loads(report.render("json"))["results"] == report.results
    first = next(csv.DictReader(report.render("csv").splitlines()))
    assert (first["system"], float(first["mean"])) == ("'" + SHOWN, report.results[NAME]["kendall_tau"]["mean"])
    assert r"=\<script\>\$a\|\_\\b\&" in report.render("markdown")
    assert r"=\textless{}script\textgreater{}\$a\textbar{}\_\textbackslash{}b\&" in report.render("latex")
    assert SHOWN in str(report)
    assert all(report.signature in report.render(each) for each in ("table", "csv", "markdown", "latex"))


@pytest.fixture(scope="module")
def two_corpora():
    systems = {"Ours_1": alphabetical, "Copy": alphabetical, "Reverse": lambda text: alphabetical(text)[::-1]}
    return bench.Reports({"A&B": bench.ordering(CORPUS[:20], systems), "Few": bench.ordering(CORPUS[:2], systems)})


def test_a_papers_latex(two_corpora):
    lines = two_corpora.render("latex", layout="paper").splitlines()
    assert lines[4:12] == [
        r"\toprule",
        r" & \multicolumn{3}{c}{A\&B} & \multicolumn{3}{c}{Few} \\",
        r"\cmidrule(lr){2-4} \cmidrule(lr){5-7}",
        r"System & $\tau$ & PMR & Acc & $\tau$ & PMR & Acc \\",
        r"\midrule",
        r"Ours\_1" + r" & \textbf{1.000} & \textbf{100.00} & \textbf{100.00}" * 2 + r" \\",
        "Copy" + r" & \textbf{1.000} & \textbf{100.00} & \textbf{100.00}" * 2 + r" \\",
        r"Reverse & $-$1.000\rlap{$^\dagger$}" + r" & 0.00\rlap{$^\dagger$}" * 2 + r" & $-$1.000 & 0.00 & 0.00 \\",
    ]
    assert all(any(each.signature in line for line in lines) for each in two_corpora.by_corpus.values())


def cells(table, row):
    return [cell.strip() for cell in table.splitlines()[row].strip("|").split("|")]


def test_a_papers_markdown_with_chosen_metrics(two_corpora):
    table = two_corpora.render("markdown", layout="paper", metrics=["pmr", "tau"])
    assert cells(table, 0) == ["System", r"A\&B PMR", r"A\&B τ", "Few PMR", "Few τ"]
    assert cells(table, 2)[:3] == [r"Ours\_1", "**100.00**", "**1.000**"]
    assert cells(table, 4) == ["Reverse", "0.00†", "-1.000†", "0.00", "-1.000"]


def test_less_harm_is_better():
    report = bench.repair(CORPUS[:20], lambda text: alphabetical(text)[::-1])
    table = report.render("markdown", layout="paper", metrics="worse")
    assert [cells(table, 2), cells(table, 3)] == [["system", "100.00†"], ["input-order", "**0.00**"]]


def test_several_corpora_in_the_long_forms(two_corpora):
    assert json.loads(two_corpora.render("json"))["Few"]["results"] == two_corpora.by_corpus["Few"].results
    rows = list(csv.DictReader(two_corpora.render("csv", metrics="acc").splitlines()))
    assert {(row["corpus"], row["metric"]) for row in rows} == {
        ("A&B", "position_accuracy_per_sentence"),
        ("Few", "position_accuracy_per_sentence"),
    }
    assert str(two_corpora.by_corpus["Few"]) in str(two_corpora)


@pytest.mark.parametrize("protocol", ["ordering", "discrimination", "lead", "repair", "insertion"])
def test_every_metric_has_a_heading(protocol):
    system = {"discrimination": len, "insertion": lambda *_: 0}.get(protocol, alphabetical)
    assert list(getattr(bench, protocol)(CORPUS[:2], system).anova) == list(HEADINGS[protocol])
