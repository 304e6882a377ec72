"""`sentorder fit`"""

import sys
from pathlib import Path
from typing import Annotated, Any, Literal

import typer

from ..errors import InputError
from ..io.lines import read_lines
from ..io.reader import read_extracts
from .options import Background, Beta, Device, Encoding, InputFormat, Recipe, given, parse_beta
from .progress import reading


def _bromberg(help: str, **more: Any) -> Any:
    return typer.Option(help=f"bromberg2006: {help}", case_sensitive=False, **more)


def fit(
    corpora: Annotated[
        list[str], typer.Argument(metavar="CORPUS...", help='Texts in the right order, or with "references".')
    ],
    output: Annotated[Path, typer.Option("--output", "-o", metavar="DIR", help="The folder to save the model in.")],
    recipe: Annotated[Recipe, typer.Option(help="What to fit.")],
    background: Background = None,
    beta: Beta = None,
    encoder: Annotated[
        str | None, typer.Option(metavar="DIR", help="bollegala2005: use this model's similarity.")
    ] = None,
    dimensions: Annotated[int | None, _bromberg("the width of the vectors. [default: 200]")] = None,
    weighting: Annotated[Literal["counts", "tf-idf", "log-entropy"] | None, _bromberg("[default: log-entropy]")] = None,
    scale: Annotated[bool | None, _bromberg("multiply by the singular values. [default: no-scale]")] = None,
    pooling: Annotated[Literal["sum", "mean"] | None, _bromberg("of a sentence's words. [default: sum]")] = None,
    words: Annotated[str | None, _bromberg("use only the words in this file.", metavar="FILE")] = None,
    ordering: Annotated[Literal["2A", "2B", "2C"] | None, _bromberg("[default: 2B]")] = None,
    score_method: Annotated[Literal["1A", "1B"] | None, _bromberg("[default: 1B]")] = None,
    seed: Annotated[int, typer.Option(help="For all that is random in the fit.")] = 0,
    device: Device = "cpu",
    format: InputFormat = None,
    encoding: Encoding = None,
) -> None:
    """Fit a model. For bromberg2006, CORPUS is the background that LSA learns from.

    Example: sentorder fit summaries.jsonl -o model --recipe bollegala2005 --beta tuned
    """
    from .. import storage, training
    from ..orderer import Orderer

    options = given(beta=parse_beta(beta), dimensions=dimensions, weighting=weighting, scale=scale, pooling=pooling)
    options |= given(ordering=ordering, score_method=score_method)
    storage.check_destination(output)
    if words is not None:
        options["words"] = [line for _, line in read_lines(words, encoding)]
    if encoder is not None:
        options["encoder"] = Orderer.load(encoder).encoder
        if options["encoder"] is None:
            raise InputError(f"the model {encoder} has no similarity to use")
    with reading("Fitting", corpora + (background or [])) as on_bytes:
        if background:
            options["background"] = read_extracts(background, format, encoding, on_bytes)
        corpus = read_extracts(corpora, format, encoding, on_bytes)
        orderer = training.fit(corpus, recipe.value, seed=seed, device=device, **options)
    orderer.save(output)

    notes = orderer.notes
    if recipe is Recipe.BROMBERG2006:
        print(f"Fitted {notes['words']:,} words at rank {notes['rank']}; saved in {output}", file=sys.stderr)
        return
    print(f"Fitted on {notes['examples']:,} texts with beta {notes['beta']:.3g}; saved in {output}", file=sys.stderr)
    for name, weight in orderer.named_weights.items():
        print(f"  {name:<14} weight {weight:.4f}  mean loss {notes['mean_losses'][name]:.4f}", file=sys.stderr)
