"""Libraries that only some features need."""

from importlib import import_module
from typing import Any

from ..errors import InputError


def need(module: str, extra: str) -> Any:
    try:
        return import_module(module)
    except ModuleNotFoundError as error:
        raise InputError(
            f'this needs {error.name}, which is an extra: pip install "sentorder-torch[{extra}]", '
            f'or in a clone, pip install ".[{extra}]"'
        ) from None
