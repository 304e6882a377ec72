"""Tables 1 and 2 and Figure 4 of Bollegala et al. 2005 on MultiLing, with the paper's figures in brackets."""

from corpora import Corpora, interval, mean
from measuring import table

from sentorder_torch import Orderer, bench
from sentorder_torch.experts import Probabilistic
from sentorder_torch.models.presets import PAPER_WEIGHTS

METRICS = ("spearman_rho", "kendall_tau", "continuity", "weighted_kendall", "average_continuity")
TABLE_2 = {
    "RO": (-0.267, -0.160, -0.118, -0.003, 0.024),
    "PO": (0.062, 0.040, 0.187, 0.013, 0.029),
    "CO": (0.774, 0.735, 0.629, 0.688, 0.511),
    "LO": (0.783, 0.746, 0.706, 0.717, 0.546),
}
LAPATA_TAU = 0.48


def main() -> None:
    corpora = Corpora(__doc__)
    extracts, news = corpora.read("benchmarks/multiling-extracts"), corpora.read("benchmarks/reuters21578")
    report = bench.ordering(
        extracts,
        {
            # Source order would hand this expert a share of chronology's answer.
            "PO": Orderer([Probabilistic().fit(news)], keep_source_order=False),
            "CO": Orderer.load("chronological"),
            "LO": bench.CrossValidation("bollegala2005", folds=10, background=news),
            "paper's weights": Orderer.load("bollegala2005"),
        },
    )
    names = {"RO": "random", **{name: name for name in ("PO", "CO", "LO", "paper's weights")}}

    weights = report.details["LO"]["weights"]
    row = " | ".join(f"{ours:.3f} ({theirs:.3f})" for ours, theirs in zip(weights.values(), PAPER_WEIGHTS, strict=True))
    table("Table 1: weights, as the mean of 10 folds by group", " | ".join(weights), [row])

    rows = []
    for label, system in names.items():
        published = [f" ({value:.3f})" for value in TABLE_2[label]] if label in TABLE_2 else [""] * len(METRICS)
        cells = [
            f"{mean(report, metric, system):.3f}{theirs}" for metric, theirs in zip(METRICS, published, strict=True)
        ]
        rows.append(" | ".join([label, *cells]))
    table("Table 2: against the human order, HO, which is 1 throughout", " | ".join(["Order", *METRICS]), rows)
    (test,) = (each for each in report.comparisons["kendall_tau"] if (each["first"], each["second"]) == ("CO", "LO"))
    print(f"\nTau: ANOVA p = {report.anova['kendall_tau']['p']:.1g}; CO against LO, paired, p = {test['p']:.3f}")

    runs = {label: report.details[system]["precision_by_k"] for label, system in names.items()}
    rows = [" | ".join([label, *(f"{value:.3f}" for value in each.values())]) for label, each in runs.items()]
    table("Figure 4: P_k against k", " | ".join(["Order", *runs["RO"]]), rows)
    corpora.draw("bollegala2005-figure-4", report)

    train, test_texts = (corpora.read(f"benchmarks/earthquakes.{split}") for split in ("train", "test"))
    untitled = [text.sentences[1:] for text in train]
    with_title = bench.ordering(test_texts, Orderer([Probabilistic().fit(train)]), title="keep")
    without = bench.ordering(test_texts, Orderer([Probabilistic().fit(untitled)]), title="drop")
    row = f"{interval(with_title, 'kendall_tau')} | {interval(without, 'kendall_tau')} | {LAPATA_TAU}"
    table("The probabilistic expert alone on Earthquakes, tau", "With the title | Without | Lapata's model", [row])


if __name__ == "__main__":
    main()
