"""`sentorder fit`"""

import sys
from collections.abc import Iterator
from enum import StrEnum
from pathlib import Path
from typing import Annotated

import typer

from ..errors import InputError
from ..extract import Extract
from ..io.reader import read_records
from .options import Device, Encoding, InputFormat
from .progress import reading


class Recipe(StrEnum):
    BOLLEGALA2005 = "bollegala2005"


def fit(
    corpora: Annotated[
        list[str], typer.Argument(metavar="CORPUS...", help='Texts in the right order, or with "references".')
    ],
    output: Annotated[Path, typer.Option("--output", "-o", metavar="DIR", help="The folder to save the model in.")],
    recipe: Annotated[Recipe, typer.Option(help="What to fit.")],
    background: Annotated[
        list[str] | None,
        typer.Option(metavar="CORPUS", help="Texts for the probabilistic expert to count. Repeatable."),
    ] = None,
    beta: Annotated[
        str, typer.Option(metavar="NUMBER|tuned", help="Hedge's rate; tuned suits it to the corpus's size.")
    ] = "0.5",
    seed: Annotated[int, typer.Option(help="For the shuffle that hides the stored order from the experts.")] = 0,
    device: Device = "cpu",
    format: InputFormat = None,
    encoding: Encoding = None,
) -> None:
    """Fit a model to a corpus.

    Example: sentorder fit summaries.jsonl -o model --recipe bollegala2005 --beta tuned
    """
    try:
        rate = None if beta == "tuned" else float(beta)
    except ValueError:
        raise InputError(f'--beta must be a number or "tuned", got {beta!r}') from None

    from .. import storage, training

    storage.check_destination(output)
    with reading("Fitting", corpora + (background or [])) as on_bytes:

        def extracts(paths: list[str]) -> Iterator[Extract]:
            return (record.extract() for path in paths for record in read_records(path, format, encoding, on_bytes)[1])

        orderer = training.fit(
            extracts(corpora),
            recipe.value,
            background=extracts(background) if background else None,
            beta="tuned" if rate is None else rate,
            seed=seed,
            device=device,
        )
    orderer.save(output)
    notes = orderer.notes
    print(
        f"Fitted on {notes['examples']:,} texts with beta {notes['beta']:.3g}; saved in {output}",
        file=sys.stderr,
    )
    for name, weight in orderer.named_weights.items():
        print(f"  {name:<14} weight {weight:.4f}  mean loss {notes['mean_losses'][name]:.4f}", file=sys.stderr)
