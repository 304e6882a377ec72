"""`sentorder bench`"""

from enum import StrEnum
from typing import Annotated, Any

import typer

from ..errors import InputError
from ..io.readers.inputs import ReadOptions, read_extracts
from .groups import grouped
from .options import (
    AsJson,
    Background,
    Beta,
    Decoder,
    Device,
    Method,
    Recipe,
    ReportFile,
    TableFormat,
    Title,
    given,
    parse_beta,
    read_options,
)
from .progress import reading
from .reporting import reporting


class Protocol(StrEnum):
    ORDERING = "ordering"
    DISCRIMINATION = "discrimination"
    LEAD = "lead"


@grouped(read=read_options)
def bench(
    protocol: Annotated[Protocol, typer.Argument(metavar="ordering|discrimination|lead", help="What to measure.")],
    corpus: Annotated[str, typer.Argument(metavar="CORPUS", help='Texts in the right order, or with "references".')],
    model: Annotated[
        list[str] | None, typer.Option(metavar="NAME|DIR", help="A model to measure. Repeatable. [default: default]")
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
    seed: Annotated[int, typer.Option(help="For shuffles, folds, intervals and tests.")] = 0,
    as_json: AsJson = False,
    output_format: TableFormat = "table",
    page: ReportFile = None,
    device: Device = "cpu",
    *,
    read: ReadOptions,
) -> None:
    """Benchmark models: restoring shuffled texts, telling a text from its permutations, or finding the lead.

    Example: sentorder bench ordering corpus.jsonl --model chronological --recipe bollegala2005 --report page.html
    """
    scoring: dict[str, Any] = given(permutations=permutations, method=method)
    if scoring and protocol is not Protocol.DISCRIMINATION:
        raise InputError(f"--{next(iter(scoring))} is for discrimination only")
    if decoder is not None and (recipe is not None or protocol is Protocol.DISCRIMINATION):
        raise InputError("--decoder is for the orders of a --model only")
    if recipe is None and (fitting := given(folds=folds, background=background, beta=beta)):
        raise InputError(f"--{next(iter(fitting))} needs a --recipe to cross-validate")

    from .. import bench as protocols
    from ..models.orderer import Orderer

    paths = [corpus, *(background or [])]
    with reporting("json" if as_json else output_format, page, paths) as write:
        with reading("Benchmarking", paths) as on_bytes:
            systems: dict[str, Any] = {
                name: Orderer.load(name, device=device) for name in model or ["default"] * (recipe is None)
            }
            for orderer in systems.values():
                orderer.decoder = decoder or orderer.decoder
            if recipe is not None:
                texts = read_extracts(background, read.for_another_file(), on_bytes) if background else None
                options = given(folds=folds, background=texts, beta=parse_beta(beta))
                systems[f"{recipe} (cross-validated)"] = protocols.CrossValidation(
                    recipe.value, device=device, **options
                )
            run = getattr(protocols, protocol.value)
            report = run(read_extracts([corpus], read, on_bytes), systems, title=title, seed=seed, **scoring)
        write(report)
