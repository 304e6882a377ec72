"""Tables 1 to 4 and Figures 1 and 2 of Bromberg 2006 on Earthquakes, with the paper's figures in brackets."""

from collections.abc import Iterable, Sequence
from itertools import product
from typing import Any

from corpora import Corpora, interval, mean
from measuring import table

from sentorder_torch import Orderer, bench, fit
from sentorder_torch.evaluation.reports.tables import lead_histograms
from sentorder_torch.text.lexicon import is_content_word
from sentorder_torch.text.words import scan
from sentorder_torch.training.recipes.bromberg2006 import ORDERINGS

DIMENSIONS = (50, 100, 200)
PAPER_TEXTS = 74
TABLE_1: dict[Any, tuple[float, ...]] = {
    ("1A", "keep"): (64.8, 59.3, 58.3),
    ("1A", "drop"): (60.2, 53.0, 51.8),
    ("1B", "keep"): (51.9, 51.6, 51.4),
    ("1B", "drop"): (65.0, 62.5, 66.1),
}
TABLE_2 = {"sum": (29, 34, 40), "mean": (14, 15, 16)}
TABLE_3 = {"both": 25, "only_this": 15, "only_longest": 13, "neither": 21}
TABLE_4 = {
    ("2A", "sum"): (-0.139, -0.126, -0.105),
    ("2A", "mean"): (-0.182, -0.176, -0.137),
    ("2B", "sum"): (-0.215, -0.197, -0.182),
    ("2B", "mean"): (-0.206, -0.215, -0.208),
    ("2C", "sum"): (-0.268, -0.277, -0.236),
    ("2C", "mean"): (-0.155, -0.171, -0.096),
}


def main() -> None:
    corpora = Corpora(__doc__)
    news, test = corpora.news(), corpora.read("benchmarks/earthquakes.test")
    # As in the paper, the word list is that of the texts to be judged; their order plays no part in it.
    words = sorted({word for text in test for word in content_words(text.sentences)})
    models = {
        (pooling, size): fit(
            news,
            "bromberg2006",
            dimensions=size,
            weighting="counts",
            scale=False,
            pooling=pooling,
            words=words,
            ordering="2A",
        )
        for pooling, size in product(TABLE_2, DIMENSIONS)
    }
    sizes = " | ".join(map(str, DIMENSIONS))

    rows = []
    for (method, title), published in TABLE_1.items():
        ours = [
            mean(bench.discrimination(test, models["sum", size], method=method, title=title), "accuracy")
            for size in DIMENSIONS
        ]
        rows.append(f"{method} | {title} | " + beside([100 * each for each in ours], published, ".1f"))
    table("Table 1: the original outscores a permutation, %", f"Score | Title | {sizes}", rows)

    leads = {key: bench.lead(test, model, title="keep") for key, model in models.items()}
    rows = [
        f"{pooling} | "
        + beside([100 * mean(leads[pooling, size], "accuracy") for size in DIMENSIONS], percent(counts), ".1f")
        for pooling, counts in TABLE_2.items()
    ]
    table("Table 2: the lead is the most topical sentence, %", f"Pooling | {sizes}", rows)

    cells = leads["sum", 200].details["system"]["against_longest"]
    row = beside(percent([cells[name] for name in TABLE_3], len(test)), percent(TABLE_3.values()), ".1f")
    table("Table 3: who finds the lead (sum, 200), %", "Both | Only topicality | Only length | Neither", [row])

    rows = []
    for (ordering, pooling), published in TABLE_4.items():
        orderers = [Orderer([ORDERINGS[ordering](models[pooling, size].encoder)]) for size in DIMENSIONS]
        ours = [mean(bench.ordering(test, each, title="keep"), "kendall_tau") for each in orderers]
        rows.append(f"{ordering} | {pooling} | " + beside(ours, published, "+.3f"))
    table("Table 4: Kendall's tau", f"Ordering | Pooling | {sizes}", rows)

    figures = bench.lead(test, {pooling: models[pooling, 100] for pooling in TABLE_2}, title="keep")
    histograms = lead_histograms(figures)
    rows = [" | ".join([pooling, *map(str, histograms[pooling].values())]) for pooling in TABLE_2]
    table(
        "Figures 1 and 2: texts by the position of the most topical sentence (the title is 0)",
        " | ".join(["Pooling", *histograms["sum"]]),
        rows,
    )
    corpora.draw("bromberg2006-figures-1-2", figures)

    default, titles = fit(news, "bromberg2006"), [title for _, title in list(TABLE_1)[:2]]
    rows = [
        f"{title} | {interval(bench.discrimination(test, default, title=title), 'accuracy')} "
        f"| {interval(bench.lead(test, default, title=title), 'accuracy')} "
        f"| {interval(bench.ordering(test, default, title=title), 'kendall_tau')}"
        for title in titles
    ]
    table("The recipe's defaults, with 95% intervals", "Title | Discrimination | Lead | Tau", rows)


def content_words(sentences: Sequence[str]) -> Iterable[str]:
    return filter(is_content_word, scan(sentences).types)


def percent(counts: Iterable[int], total: int = PAPER_TEXTS) -> list[float]:
    return [100 * count / total for count in counts]


def beside(ours: Iterable[float], theirs: Iterable[float], style: str) -> str:
    return " | ".join(f"{our:{style}} ({their:{style}})" for our, their in zip(ours, theirs, strict=True))


if __name__ == "__main__":
    main()
