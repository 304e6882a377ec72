"""Random records from so few words and dates that real ties are common."""

from hypothesis import strategies as st

WORDS = ["bridge", "bridges", "fell", "falls", "river", "mayor", "ferry", "opened", "Oslo", "the", "quickly"]
DATES = [
    "2024-03-01",
    "2024-03-02",
    "2024-03-02T00:00:00",
    "2024-03-02T09:00:00Z",
    "2024-03-02T10:00:00+01:00",
    "2024-03-02T09:00:00.000001",
    "2024-03-02T23:30:00-05:00",
    "2024-03-03",
    "1899-12-31",
]

sentences = st.lists(st.sampled_from(WORDS), max_size=4).map(lambda words: " ".join(words) + ".")
_unsourced = st.lists(st.sampled_from(["crane", "storm", "rained"]), min_size=1, max_size=3).map(" ".join)
"""A sentence without a `doc` is looked for in its record's documents, and these are never found there."""
texts = st.lists(sentences, min_size=1, max_size=5)
_maybe_dated = st.fixed_dictionaries({}, optional={"date": st.sampled_from(DATES)})


@st.composite
def records(draw, min_size=0, max_size=6):
    documents = [
        {"id": f"d{n}", "sentences": draw(texts), **draw(_maybe_dated)} for n in range(draw(st.integers(0, 3)))
    ]
    items = []
    for _ in range(draw(st.integers(min_size, max_size))):
        kind = draw(st.sampled_from(["sourced", "sourced", "sourced", "rewritten", "free"]))
        wording = _unsourced if kind == "free" and documents else sentences
        item = {} if kind == "sourced" and documents else {"text": draw(wording) + " ", **draw(_maybe_dated)}
        if kind != "free" and documents:
            document = draw(st.sampled_from(documents))
            item |= {"doc": document["id"], "index": draw(st.integers(0, len(document["sentences"]) - 1))}
        elif kind != "free":
            item |= {"doc": draw(st.sampled_from("xy")), "index": draw(st.integers(0, 3))}
        items.append(item)
    return {"documents": documents if any("doc" in item for item in items) else [], "sentences": items}
