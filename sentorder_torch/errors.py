"""What the package raises and warns with."""

from collections.abc import Collection, Iterator
from contextlib import contextmanager


class InputError(ValueError):
    """A record, file, option or model folder cannot be used; the message names the cause."""


class SentorderWarning(UserWarning):
    """The work went on, but not in the way the caller may expect."""


def check_choice(name: str, value: object, choices: Collection[str]) -> None:
    if not isinstance(value, str) or value not in choices:
        raise InputError(f"{name} must be one of {', '.join(choices)}; got {value!r}")


@contextmanager
def located(place: str) -> Iterator[None]:
    """Start the message of any `InputError` raised inside with `place`."""
    try:
        yield
    except InputError as error:
        raise InputError(f"{place}: {error}") from None
