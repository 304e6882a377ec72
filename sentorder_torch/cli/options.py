"""Options that several commands share."""

import inspect
from collections.abc import Callable
from enum import StrEnum
from functools import wraps
from typing import Annotated, Any, Literal, TypeVar

import typer

from ..data.fields import parse_columns
from ..errors import InputError
from ..io.formats import Format
from ..io.formats import OutputFormat as WrittenFormat
from ..io.inputs import ReadOptions

Made = TypeVar("Made")


def grouped(
    without: tuple[str, ...] = (), **groups: Callable[..., Any]
) -> Callable[[Callable[..., Made]], Callable[..., Made]]:
    """Replace each named parameter with those of its group, a function whose result the command then gets.

    The groups' parameters that are named in `without` are no options of the command, and keep their defaults.
    """
    members = {
        name: {key: each for key, each in inspect.signature(group).parameters.items() if key not in without}
        for name, group in groups.items()
    }

    def splice(command: Callable[..., Made]) -> Callable[..., Made]:
        @wraps(command)
        def run(**options: Any) -> Made:
            made = {name: groups[name](**{key: options.pop(key) for key in keys}) for name, keys in members.items()}
            return command(**options, **made)

        own = inspect.signature(command).parameters
        spliced = [each for name, parameter in own.items() for each in members.get(name, {name: parameter}).values()]
        run.__signature__ = inspect.Signature([each.replace(kind=each.KEYWORD_ONLY) for each in spliced])  # type: ignore[attr-defined]
        run.__annotations__ = {each.name: each.annotation for each in spliced}
        return run

    return splice


class Recipe(StrEnum):
    BOLLEGALA2005 = "bollegala2005"
    BROMBERG2006 = "bromberg2006"
    LEXICAL = "lexical"
    TRANSFORMER = "transformer"
    WEIGHTS = "weights"


Inputs = Annotated[
    list[str],
    typer.Argument(metavar="INPUT...", help="Files or globs in any format that is read; - for standard input."),
]
Output = Annotated[
    str,
    typer.Option(
        "--output",
        "-o",
        metavar="FILE",
        help="Its ending (.jsonl, .json, .txt, .csv, .tsv, .parquet; and .gz) sets the format; - for standard output.",
    ),
]
OutputFormat = Annotated[WrittenFormat | None, typer.Option(help="The output's format, whatever its ending.")]
Device = Annotated[str, typer.Option(metavar="NAME", help="cpu, cuda or cuda:N.")]
Model = Annotated[
    str | None,
    typer.Option(
        metavar="NAME|DIR",
        help="default, accurate, chronological, bollegala2005, a folder or hf:someone/name.",
        show_default="default; accurate to repair or check a few pages of Markdown",
    ),
]
Prefix = Annotated[str, typer.Option(metavar="TEXT", help="Start the added fields' names with this.")]
Method = Annotated[
    Literal["agreement", "likelihood", "1A", "1B", "coherence"] | None,
    typer.Option(case_sensitive=False, help="By default coherence for texts, and likelihood for orders of a text."),
]
Decoder = Annotated[
    Literal["greedy", "beam", "exact", "consensus"] | None, typer.Option(help="The decoder, if not the model's own.")
]
Background = Annotated[
    list[str] | None,
    typer.Option(metavar="CORPUS", help="bollegala2005: texts for the probabilistic expert. Repeatable."),
]
Beta = Annotated[
    str | None,
    typer.Option(
        metavar="NUMBER|tuned", help="bollegala2005: Hedge's rate; tuned suits it to the corpus. [default: 0.5]"
    ),
]
Title = Annotated[
    Literal["none", "keep", "drop"],
    typer.Option(
        help="If each text starts with a title line: keep it (the lead is then the next sentence), or drop it."
    ),
]


def read_options(
    format: Annotated[Format | None, typer.Option(help="The input's format, if it is not recognised.")] = None,
    field: Annotated[
        list[str] | None,
        typer.Option(
            metavar="[OURS=]YOURS",
            help="Your name for a field; alone, the one with a paragraph or a list of sentences. Repeatable.",
        ),
    ] = None,
    date_format: Annotated[
        str | None, typer.Option(metavar="FORMAT", help="day-first, month-first, or a pattern such as %d.%m.%y.")
    ] = None,
    language: Annotated[
        str | None, typer.Option(metavar="CODE", help="For splitting paragraphs, such as de. [default: detected]")
    ] = None,
    encoding: Annotated[
        str | None, typer.Option(metavar="NAME", help="The input's encoding, such as cp1251, if it is not recognised.")
    ] = None,
) -> ReadOptions:
    return ReadOptions(format, encoding, parse_columns(field or ()), language, date_format)


def parse_beta(beta: str | None) -> float | str | None:
    try:
        return beta if beta in (None, "tuned") else float(str(beta))
    except ValueError:
        raise InputError(f'--beta must be a number or "tuned", got {beta!r}') from None


def given(**options: Any) -> dict[str, Any]:
    """Those that the user set, so that the library's own defaults stand for the rest."""
    return {name: value for name, value in options.items() if value is not None}
