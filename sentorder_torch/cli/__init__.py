"""The `sentorder` command. Each subcommand imports torch only when it runs, so that help is quick."""

import sys
import warnings
from typing import Annotated, Any, NoReturn

import typer

from .. import __version__
from ..errors import InputError
from .bench import bench
from .convert import convert
from .evaluate import evaluate
from .fit import fit
from .order import order
from .score import score

app = typer.Typer(add_completion=False, no_args_is_help=True, pretty_exceptions_enable=False, rich_markup_mode=None)
for command in (order, score, fit, convert, evaluate, bench):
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
        warnings.showwarning = _show_warning
        try:
            app(arguments, prog_name="sentorder")
        except InputError as error:
            _fail(str(error))
        except OSError as error:
            _fail(f"{error.filename}: {error.strerror}" if error.filename else str(error))


def _show_warning(message: Warning | str, *_: Any, **__: Any) -> None:
    print(f"warning: {message}", file=sys.stderr)


def _fail(message: str) -> NoReturn:
    print(f"error: {message}", file=sys.stderr)
    sys.exit(1)
