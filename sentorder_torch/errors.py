"""What the package raises and warns with."""

import re
import warnings
from collections.abc import Callable, Collection, Iterator
from contextlib import contextmanager
from importlib import import_module
from numbers import Integral
from typing import Any

__all__ = ["InputError", "SentorderWarning"]

_FIELD_FLAG = re.compile(r"(?<= )--field\b(?: (?:(\w+)=|(?=COLUMN|NAME|sentences))([\w.]*\w)?)?")
_FORMAT_FLAG = re.compile(r"(?<= )--format (csv|jsonl?|lines|paragraphs|text|tsv|parquet|markdown)\b")
_PLAIN_FLAG = re.compile(r"(?<= )--(date-format|encoding|format|language|min-similarity|reference|sources)\b")


class InputError(ValueError):
    """A record, file, option or model folder cannot be used; the message names the cause."""


class RunError(InputError):
    """It concerns the whole run, so skipping one record would not settle it."""


class DeviceFull(RunError):
    """The same work may succeed once the memory is free."""


class SentorderWarning(UserWarning):
    """The work went on, but not in the way the caller may expect."""


def check_choice(name: str, value: object, choices: Collection[str]) -> None:
    if not isinstance(value, str) or value not in choices:
        raise InputError(f"{name} must be one of {', '.join(choices)}; got {value!r}")


def check_count(name: str, value: object, least: int = 1) -> None:
    if not isinstance(value, Integral) or isinstance(value, bool) or int(value) < least:
        raise InputError(f"{name} must be an integer of at least {least}, got {value!r}")
    if int(value) >= 2**63:
        raise InputError(f"{name} must fit in 64 bits")


@contextmanager
def located(place: object) -> Iterator[None]:
    """Start the message of any `InputError` raised inside with `place`."""
    try:
        yield
    except InputError as error:
        raise type(error)(f"{place}: {error}") from None


def python_terms(message: str) -> str:
    """Name arguments in a message that names the command's flags: `--format lines` becomes `format="lines"`."""
    message = message.replace(" (in Python, date_format)", "")
    message = _FIELD_FLAG.sub(lambda flag: f'fields={{"{flag[1] or "sentences"}": "{flag[2] or "NAME"}"}}', message)
    message = _FORMAT_FLAG.sub(r'format="\1"', message)
    return _PLAIN_FLAG.sub(lambda flag: flag[1].replace("-", "_") + "=", message)


@contextmanager
def in_python_terms() -> Iterator[None]:
    """Put the message of any `InputError` raised inside in `python_terms`."""
    try:
        yield
    except InputError as error:
        error.args = (python_terms(str(error)),)
        raise


class WarnOnce:
    """A warning for a whole run, however many extracts call for it."""

    def __init__(self, message: str = "") -> None:
        self.message = message
        self.given = False

    def warn(self, message: str | None = None) -> None:
        if not self.given:
            self.given = True
            warnings.warn(message or self.message, SentorderWarning, stacklevel=2)

    def warn_if(self, is_called_for: Callable[[], object]) -> None:
        """The check is skipped once the warning has been given."""
        if not self.given and is_called_for():
            self.warn()


def need(module: str, extra: str) -> Any:
    """Import an optional module, or raise `InputError` that names the extra to install."""
    try:
        return import_module(module)
    except ModuleNotFoundError as error:
        raise InputError(
            f'this needs {error.name}, which is an extra: pip install "sentorder-torch[{extra}]", '
            f'or in a clone, pip install ".[{extra}]"'
        ) from None
