"""`sentorder fit`"""

import sys
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal

import typer

from ..io.inputs import ReadOptions
from .console import reading, saying_if_interrupted
from .options import Background, Beta, Device, Recipe, given, grouped, parse_beta, read_options

if TYPE_CHECKING:
    from ..orderer import Orderer

_STARTS: dict[object, str] = {"default": ", starting from the built-in model", "accurate": ", starting from accurate"}


def _bromberg(help: str, **more: Any) -> Any:
    return typer.Option(help=f"bromberg2006: {help}", case_sensitive=False, **more)


def _learned(help: str, **more: Any) -> Any:
    return typer.Option(help=f"lexical, transformer: {help}", **more)


@grouped(read=read_options)
def fit(
    corpora: Annotated[
        list[str], typer.Argument(metavar="CORPUS...", help='Texts in the right order, or with "references".')
    ],
    output: Annotated[Path, typer.Option("--output", "-o", metavar="DIR", help="The folder to save the model in.")],
    recipe: Annotated[
        Recipe | None, typer.Option(help="What to fit. Required, unless --init is default or accurate: then lexical.")
    ] = None,
    dev: Annotated[
        list[str] | None, _learned("texts for early stopping. [default: a tenth, held back]", metavar="CORPUS")
    ] = None,
    init: Annotated[
        list[str] | None,
        _learned(
            "a model to start from, or none. weights: a model to mix in; repeatable. "
            "[default: for lexical on English, the built-in one]",
            metavar="NAME|DIR|none",
        ),
    ] = None,
    epochs: Annotated[int | None, _learned("at most this many. [default: 8, 4]")] = None,
    batch_size: Annotated[int | None, _learned("texts in a step. [default: by the corpus's size, 16]")] = None,
    learning_rate: Annotated[float | None, _learned("at its peak. [default: 0.002, or 0.001 afresh; 0.0001]")] = None,
    devices: Annotated[int | None, _learned("processes on each machine, one for each GPU. [default: 1]")] = None,
    num_nodes: Annotated[int | None, _learned("machines, each of which runs this command. [default: 1]")] = None,
    precision: Annotated[
        Literal["32-true", "bf16-mixed", "16-mixed"] | None, _learned("[default: mixed for a transformer on a GPU]")
    ] = None,
    checkpoints: Annotated[Path | None, _learned("save here after each epoch, and resume.", metavar="DIR")] = None,
    word_vectors: Annotated[
        str | None, typer.Option(metavar="NAME|DIR", help="lexical: start the words from this Hugging Face model.")
    ] = None,
    pretrained: Annotated[
        str | None,
        typer.Option(metavar="NAME|DIR", help="transformer: the Hugging Face encoder. [default: all-MiniLM-L12-v2]"),
    ] = None,
    analyser: Annotated[
        Literal["japanese"] | None, typer.Option(help="lexical, bollegala2005: find words by morphological analysis.")
    ] = None,
    weigh_by: Annotated[
        Literal["hedge", "gradient"] | None,
        typer.Option(help="bollegala2005, weights: how experts are weighed. [default: hedge, gradient]"),
    ] = None,
    background: Background = None,
    beta: Beta = None,
    encoder: Annotated[
        str | None,
        typer.Option(
            metavar="DIR|sentence-transformer:NAME", help="bollegala2005: a fitted or a pretrained similarity."
        ),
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
    *,
    read: ReadOptions,
) -> None:
    """Fit a model. For bromberg2006, CORPUS is the background that LSA learns from.

    Example: sentorder fit summaries.jsonl -o model --recipe lexical --dev held-out.jsonl
    """
    recipe = recipe or _recipe_for(init or [])
    from ..jobs.fitting import fit_files

    options = given(
        beta=parse_beta(beta),
        dimensions=dimensions,
        weighting=weighting,
        scale=scale,
        pooling=pooling,
        ordering=ordering,
        score_method=score_method,
        analyser=analyser,
        weigh_by=weigh_by,
        epochs=epochs,
        batch_size=batch_size,
        learning_rate=learning_rate,
        word_vectors=word_vectors,
        pretrained=pretrained,
        devices=devices,
        num_nodes=num_nodes,
        precision=precision,
        checkpoints=checkpoints,
        words=words,
        encoder=encoder,
        init=init,
        background=background,
        dev=dev,
        seed=seed,
        device=device,
        on_epoch=_show_epoch if recipe in (Recipe.LEXICAL, Recipe.TRANSFORMER) else None,
    )
    with saying_if_interrupted(), reading("Fitting", corpora + (background or []) + (dev or [])) as on_bytes:
        orderer = fit_files(corpora, output, recipe.value, reading=read, on_bytes=on_bytes, **options)
    if orderer is not None:
        print(_summary(orderer, output), file=sys.stderr)


def _recipe_for(init: list[str]) -> Recipe:
    if len(init) != 1 or init[0] not in _STARTS:
        raise typer.BadParameter(f"it is required; choose from {', '.join(Recipe)}", param_hint="'--recipe'")
    return Recipe.LEXICAL


def _show_epoch(epoch: int, tau: float) -> None:
    print(f"Epoch {epoch}: tau {tau:.3f} on dev", file=sys.stderr)


def _summary(orderer: "Orderer", output: Path) -> str:
    notes = orderer.notes
    if "rank" in notes:
        return f"Fitted {notes['words']:,} words at rank {notes['rank']}; saved in {output}"
    how = f" with beta {notes['beta']:.3g}" if "beta" in notes else ""
    if "dev_tau" in notes:
        how = f"; kept epoch {notes['epoch']}, with tau {notes['dev_tau']:.3f} on {notes['dev_examples']:,} dev texts"
    start = _STARTS.get(notes.get("init"), "")
    lines = [f"Fitted on {notes['examples']:,} texts{start}{how}; saved in {output}"]
    for name, weight in orderer.named_weights.items():
        loss = f"  mean loss {notes['mean_losses'][name]:.4f}" if "mean_losses" in notes else ""
        lines.append(f"  {name:<14} weight {weight:.4f}{loss}")
    return "\n".join(lines)
