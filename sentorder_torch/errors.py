"""What the package raises and warns with."""

from collections.abc import Iterator
from contextlib import contextmanager


class InputError(ValueError):
    """A record, file, option or model folder cannot be used; the message names the cause."""


class SentorderWarning(UserWarning):
    """The work went on, but not in the way the caller may expect."""


@contextmanager
def located(place: str) -> Iterator[None]:
    """Start the message of any `InputError` raised inside with `place`."""
    try:
        yield
    except InputError as error:
        raise InputError(f"{place}: {error}") from None
