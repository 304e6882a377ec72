"""The `sentorder` command. Each subcommand imports torch only when it runs, so that help is quick."""

import os
import sys
import warnings
from functools import partial
from typing import Annotated, Any, NoReturn

import typer

from .._version import __version__
from ..errors import InputError
from ..io.output import STANDARD_OUTPUT
from ..text.spelling import printable
from .bench import bench
from .check import check
from .compare import compare
from .convert import convert
from .evaluate import evaluate
from .fit import fit
from .join import join
from .order import order
from .reproduce import reproduce
from .score import score
from .summarize import summarize

app = typer.Typer(add_completion=False, no_args_is_help=True, pretty_exceptions_enable=False, rich_markup_mode=None)
for command in (order, summarize, check, score, join, fit, convert, evaluate, bench, compare, reproduce):
    app.command()(command)


def _show_version(asked: bool) -> None:
    if asked:
        print(f"sentorder {__version__}")
        raise typer.Exit


@app.callback()
def _root(
    version: Annotated[
        bool, typer.Option("--version", help="Show the version.", callback=_show_version, is_eager=True)
    ] = False,
) -> None:
    """Put sentences in the order that reads best.

    Example: sentorder order extracts.jsonl -o ordered.jsonl
    """


def main(arguments: list[str] | None = None) -> None:
    with warnings.catch_warnings():
        warnings.showwarning = partial(_show_warning, set())
        try:
            app(arguments, prog_name="sentorder")
        except (InputError, OSError) as error:
            cause = getattr(error, "strerror", None) or str(error)
            is_stuck = _drop_unwritable_output()
            if name := getattr(error, "filename", None) or (is_stuck and STANDARD_OUTPUT):
                cause = f"{name}: {cause}"
            _fail("; ".join([cause, *getattr(error, "__notes__", ())]))


def _drop_unwritable_output() -> bool:
    """Return whether standard output holds what it cannot write. Python would try again at exit, and fail noisily."""
    try:
        sys.stdout.flush()
    except OSError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return True
    return False


def _show_warning(shown: set[str], message: Warning | str, *_: Any, **__: Any) -> None:
    """Once, however many workers and chunks raise it."""
    if str(message) not in shown:
        shown.add(str(message))
        print(f"warning: {printable(str(message))}", file=sys.stderr)


def _fail(message: str) -> NoReturn:
    print(f"error: {printable(message)}", file=sys.stderr)
    sys.exit(1)
