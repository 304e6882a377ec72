"""The learned recipes with their default settings, fitted on each corpus's training split."""

from collections.abc import Iterator
from typing import Any

from corpora import Corpora, interval, mean
from measuring import machine, table

from sentorder_torch import Extract, Orderer, bench, fit

SPLITS = {"nips": "test", "rocstories": "dev", "earthquakes": "test", "accidents": "test"}
HEADER = "Tau | Perfect match | Discrimination"


def measured(corpora: Corpora, train: list[Extract], test: list[Extract], **options: Any) -> str:
    model: Orderer = fit(train, device=corpora.device, **options)
    ordering, discrimination = bench.ordering(test, model), bench.discrimination(test, model)
    cells = [interval(ordering, "kendall_tau"), f"{mean(ordering, 'perfect_match'):.3f}"]
    return " | ".join([*cells, interval(discrimination, "accuracy")])


def lexical(corpora: Corpora) -> Iterator[str]:
    for name, split in SPLITS.items():
        train, test = (corpora.read(f"benchmarks/{name}.{each}") for each in ("train", split))
        dev = corpora.read("benchmarks/nips.dev") if name == "nips" else None
        for init in ("auto", None):
            yield f"{name}, init {init} | {measured(corpora, train, test, recipe='lexical', dev=dev, init=init)}"


def japanese(corpora: Corpora) -> Iterator[str]:
    train, test = (corpora.read(f"open/wikinews-ja.{each}") for each in ("train", "test"))
    for recipe in ("lexical", "bollegala2005"):
        for analyser in (None, "japanese"):
            yield f"{recipe}, analyser {analyser} | {measured(corpora, train, test, recipe=recipe, analyser=analyser)}"


def transformer(corpora: Corpora) -> Iterator[str]:
    train, dev, test = (corpora.read(f"benchmarks/nips.{each}") for each in ("train", "dev", "test"))
    abstracts = corpora.read("open/acl-abstracts.train")
    options: dict[str, Any] = {"recipe": "transformer", "dev": dev, "epochs": 5}
    yield f"NIPS only | {measured(corpora, train, test, **options)}"
    init = fit(abstracts, "transformer", dev=dev, epochs=3, batch_size=32, learning_rate=1.5e-4, device=corpora.device)
    yield f"ACL abstracts first | {measured(corpora, train, test, init=init, **options)}"


def main() -> None:
    parts = {"lexical": lexical, "japanese": japanese, "transformer": transformer}
    corpora = Corpora(__doc__, list(parts))
    for name in corpora.parts:
        table(f"{name}; {machine(corpora.device)}", f"Fit | {HEADER}", parts[name](corpora))


if __name__ == "__main__":
    main()
