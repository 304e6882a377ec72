"""`sentorder bench`"""

from collections.abc import Sequence
from contextlib import nullcontext
from enum import StrEnum
from typing import Annotated, Any

import typer

from ..errors import InputError, located
from ..io.corpora import read_checked, read_extracts
from ..io.inputs import ReadOptions
from .console import reading
from .options import Background, Beta, Decoder, Device, Method, Recipe, Title, given, grouped, parse_beta, read_options
from .reporting import Output, labelled, output_options


class Protocol(StrEnum):
    ORDERING = "ordering"
    DISCRIMINATION = "discrimination"
    LEAD = "lead"
    REPAIR = "repair"
    INSERTION = "insertion"
    RATINGS = "ratings"


_OF_RIGHT_TEXTS = [each for each in Protocol if each is not Protocol.RATINGS]
_TAKEN_BY: dict[str, Sequence[Protocol]] = {
    "permutations": [Protocol.DISCRIMINATION],
    "method": [Protocol.DISCRIMINATION, Protocol.RATINGS],
    "decoder": [Protocol.ORDERING, Protocol.LEAD],
    "boldness": [Protocol.REPAIR],
    "column": [Protocol.RATINGS],
    "rating": [Protocol.RATINGS],
    "by": [Protocol.RATINGS],
    "title": _OF_RIGHT_TEXTS,
    "recipe": _OF_RIGHT_TEXTS,
}


@grouped(output=output_options, read=read_options)
def bench(
    protocol: Annotated[Protocol, typer.Argument(metavar="|".join(Protocol), help="What to measure.")],
    corpus: Annotated[
        list[str],
        typer.Argument(
            metavar="[LABEL=]CORPUS...",
            help="Texts in the right order, or with ratings. nips, rocstories and sind are fetched.",
        ),
    ],
    model: Annotated[
        list[str] | None,
        typer.Option(
            metavar="[LABEL=]NAME|DIR",
            help="A model to measure, or a baseline: entity-graph, or lm:NAME for a Hugging Face language model. "
            "Repeatable. [default: default]",
        ),
    ] = None,
    decoder: Decoder = None,
    recipe: Annotated[Recipe | None, typer.Option(help="Also cross-validate this recipe on the corpus.")] = None,
    folds: Annotated[int | None, typer.Option(metavar="K", help="For --recipe. [default: 10]")] = None,
    background: Background = None,
    beta: Beta = None,
    title: Title = "none",
    permutations: Annotated[
        int | None, typer.Option(metavar="K", help="Draw up to K for each text. [default: the corpus's own, or 20]")
    ] = None,
    method: Method = None,
    boldness: Annotated[
        list[float] | None,
        typer.Option(metavar="0..1", help="repair: measure at this boldness. Repeatable. [default: the model's own]"),
    ] = None,
    column: Annotated[
        list[str] | None,
        typer.Option(metavar="FIELD", help="ratings: another measure's scores, or an object of them. Repeatable."),
    ] = None,
    rating: Annotated[
        str | None, typer.Option(metavar="FIELD", help="ratings: what people gave. [default: coherence]")
    ] = None,
    by: Annotated[
        str | None, typer.Option(metavar="FIELD", help="ratings: what wrote each text. [default: system]")
    ] = None,
    seed: Annotated[int, typer.Option(help="For shuffles, folds, intervals and tests.")] = 0,
    *,
    output: Output,
    device: Device = "cpu",
    read: ReadOptions,
) -> None:
    """Benchmark models: ordering, repairing and completing texts, or agreeing with people's ratings.

    Example: sentorder bench ordering nips rocstories --model default --model Ours=folder --layout paper
    """
    options = given(permutations=permutations, method=method, decoder=decoder, boldness=boldness)
    options |= given(column=column, rating=rating, by=by, title=None if title == "none" else title)
    for name in options | given(recipe=recipe):
        if protocol not in _TAKEN_BY[name]:
            raise InputError(f"--{name} is for {', '.join(_TAKEN_BY[name])} only")
    if recipe is None and (fitting := given(folds=folds, background=background, beta=beta)):
        raise InputError(f"--{next(iter(fitting))} needs a --recipe to cross-validate")
    if column:
        options["columns"] = options.pop("column")

    from .. import bench as protocols
    from ..bench import systems as runnables
    from ..bench.tables import full_names

    full_names(protocol, output.metrics)
    corpora = labelled(corpus)
    paths = [*corpora.values(), *(background or [])]
    with output.writing(paths) as write:
        with reading("Benchmarking", paths) as on_bytes:
            models = labelled(model or ["default"] * (recipe is None))
            systems: dict[str, Any] = {label: runnables.loaded(name, device) for label, name in models.items()}
            if recipe is not None:
                texts = read_extracts(background, read.for_another_file(), on_bytes) if background else None
                fitting = given(folds=folds, background=texts, beta=parse_beta(beta))
                systems[f"{recipe} (cross-validated)"] = protocols.CrossValidation(
                    recipe.value, device=device, **fitting
                )
            # All are read first, so that a fault in the last does not waste the work on the others.
            loaded = {
                label: read_checked(path, read, on_bytes)
                if protocol is Protocol.RATINGS
                else list(read_extracts([path], read, on_bytes))
                for label, path in corpora.items()
            }
            reports = {}
            for label, each in loaded.items():
                with located(label) if len(loaded) > 1 else nullcontext():
                    reports[label] = getattr(protocols, protocol.value)(each, systems, seed=seed, **options)
        write(reports)
