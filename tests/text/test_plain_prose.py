from pathlib import Path

from sentorder_torch.text import splitting

WRITTEN = Path(__file__).parents[2] / "scripts" / "written"
AWKWARD = [
    "We compare both of the methods. sTool is the third one. It is the best of them (see the table. It is long).",
    'She told all of us: "It is over for good. Go home now." Nobody there moved. Why not? It was state of the art.',
    "The rate rose to nearly 3.5%. Smith et al. found the same, e.g. in mice. It was named by Prof. Ames of the lab.",
    "The code is on the web. https://example.org/a.b Read it all before use.  It ends. a. b. c. d. e.",
]


def test_the_short_cut_gives_the_sentences_of_the_general_rules(monkeypatch):
    lines = [line for path in sorted(WRITTEN.glob("summaries-*.txt")) for line in path.read_text("utf-8").splitlines()]
    texts = [*AWKWARD, *(line.replace(" | ", " ") for line in lines)]
    assert sum(splitting._plain(text, "en") is not None for text in texts) > 0.7 * len(texts)
    found = [(splitting.split_text(text, "en"), splitting.text_spans(text, "en")) for text in texts]
    monkeypatch.setattr(splitting, "_plain", lambda *_: None)
    assert found == [(splitting.split_text(text, "en"), splitting.text_spans(text, "en")) for text in texts]
