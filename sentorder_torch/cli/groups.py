"""Options that several commands take together. Typer reads a command's signature, so a group is spliced into it."""

import inspect
from collections.abc import Callable
from functools import wraps
from typing import Any, TypeVar

Made = TypeVar("Made")


def grouped(**groups: Callable[..., Any]) -> Callable[[Callable[..., Made]], Callable[..., Made]]:
    """Replace each named parameter with those of its group, a function whose result the command then gets."""
    members = {name: inspect.signature(group).parameters for name, group in groups.items()}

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
