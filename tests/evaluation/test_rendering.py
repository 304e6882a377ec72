import base64
import csv
import json
from html.parser import HTMLParser
from xml.etree import ElementTree

import pytest

from sentorder_torch import Orderer, bench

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
