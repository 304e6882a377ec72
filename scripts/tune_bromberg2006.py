"""Choose the defaults of the bromberg2006 recipe on the training split of Earthquakes."""

from itertools import product
from typing import Any

from corpora import Corpora, mean
from measuring import table

from sentorder_torch import Orderer, bench, fit
from sentorder_torch.training.paper_recipes import ORDERINGS

TITLES: Any = ("keep", "drop")
METHODS: Any = ("1A", "1B")


def main() -> None:
    corpora = Corpora(__doc__)
    news, train = corpora.news(), corpora.read("benchmarks/earthquakes.train")
    found = []
    for weighting, dimensions, scale in product(("counts", "tf-idf", "log-entropy"), (50, 100, 200), (False, True)):
        settings: dict[str, Any] = {"weighting": weighting, "dimensions": dimensions, "scale": scale}
        model = fit(news, "bromberg2006", **settings)
        for method in METHODS:
            scores = [
                mean(bench.discrimination(train, model, title=title, method=method), "accuracy") for title in TITLES
            ]
            found.append(
                (
                    sum(scores),
                    f"{weighting} | {dimensions} | {scale} | {method} | {scores[0]:.1%} | {scores[1]:.1%}",
                    settings,
                )
            )
    found.sort(key=lambda each: -each[0])
    table(
        "Discrimination, best first",
        "Weighting | Dimensions | Scale | Score | Title | No title",
        (each[1] for each in found),
    )

    rows = []
    for pooling in ("sum", "mean"):
        model = fit(news, "bromberg2006", pooling=pooling, **found[0][2])
        scores = [mean(bench.discrimination(train, model, title=title, method="1B"), "accuracy") for title in TITLES]
        for name, expert in ORDERINGS.items():
            taus = [
                mean(bench.ordering(train, Orderer([expert(model.encoder)]), title=title), "kendall_tau")
                for title in TITLES
            ]
            rows.append(f"{pooling} | {name} | {taus[0]:.3f} | {taus[1]:.3f} | {scores[0]:.1%} | {scores[1]:.1%}")
    table("With the best of those", "Pooling | Ordering | Tau, title | Tau, no title | 1B, title | 1B, no title", rows)


if __name__ == "__main__":
    main()
