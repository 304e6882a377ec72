"""The base class of experts, encoders and networks: modules that a saved model can name, and rebuild without pickle."""

import inspect
from typing import Any, ClassVar

from torch import Tensor, nn

from .data.extract import Extract
from .errors import InputError
from .text.views import View

_registry: dict[str, type["Component"]] = {}


class Component(nn.Module):
    """A subclass is registered under `name` (`class Mine(Expert, name="mine")`), or else under its class name.

    Its parameters and buffers are saved as tensors, and the arguments of its `__init__` as JSON. Every method here is
    optional to override.
    """

    name: ClassVar[str]
    is_heavy: ClassVar[bool] = False
    """True if one batch keeps every core busy. A job then runs the model in one process, and starts no workers."""

    def __init_subclass__(cls, name: str | None = None, **options: Any) -> None:
        super().__init_subclass__(**options)
        cls.name = name or cls.__name__
        holder = _registry.get(cls.name)
        if name and holder is not None and _is_built_in(holder) and not _is_built_in(cls):
            raise ValueError(f"the name {name!r} belongs to a built-in class; choose another")
        _registry[cls.name] = cls

    def config(self) -> dict[str, Any]:
        """Return the arguments that rebuild this object: JSON values, or other components. Tensors are saved apart.

        By default each argument of `__init__` is read from the attribute of the same name.
        """
        config: dict[str, Any] = {}
        if type(self).__init__ is nn.Module.__init__:
            return config
        for argument in list(inspect.signature(type(self).__init__).parameters.values())[1:]:
            if argument.kind in (argument.VAR_POSITIONAL, argument.VAR_KEYWORD):
                raise InputError(f"cannot save {self.name}: name each argument of __init__, or override config()")
            if not hasattr(self, argument.name):
                raise InputError(
                    f"cannot save {self.name}: keep its argument as self.{argument.name}, or override config()"
                )
            config[argument.name] = getattr(self, argument.name)
        return config

    def view(self) -> View | None:
        """Return its own tokenisation, if it has one. Each batch then holds that, as `batch.text.pieces_of(self)`."""
        return None

    def check(self, extract: Extract) -> None:
        """Raise `InputError` for an extract that it cannot take, such as one that is too long."""

    def _load_from_state_dict(self, state_dict: dict[str, Any], prefix: str, *arguments: Any) -> None:
        # A fitted table's size depends on its corpus, so buffers take the size of what is loaded.
        for key, buffer in self._buffers.items():
            stored = state_dict.get(prefix + key)
            if buffer is not None and isinstance(stored, Tensor) and stored.shape != buffer.shape:
                self._buffers[key] = buffer.new_empty(stored.shape)
        super()._load_from_state_dict(state_dict, prefix, *arguments)


def registered(name: str) -> type[Component]:
    if name not in _registry:
        raise InputError(f"unknown expert or encoder {name!r}; import the module that defines it before loading")
    return _registry[name]


def _is_built_in(cls: type) -> bool:
    return cls.__module__.startswith(f"{__package__}.")
