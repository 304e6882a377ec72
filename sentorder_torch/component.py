"""Modules that a saved model can name and rebuild without pickle: experts and encoders."""

import inspect
from typing import Any, ClassVar

from torch import Tensor, nn

from .data.extract import Extract
from .errors import InputError
from .runtime.devices import Cost
from .text.views import View

_registry: dict[str, type["Component"]] = {}


class Component(nn.Module):
    """A subclass is registered under `name` (`class Mine(Expert, name="mine")`), or else its class name."""

    name: ClassVar[str]
    _is_heavy: ClassVar[bool] = False
    """One batch keeps every core busy, so a job runs it on threads and not in workers."""

    def __init_subclass__(cls, name: str | None = None, **options: Any) -> None:
        super().__init_subclass__(**options)
        cls.name = name or cls.__name__
        holder = _registry.get(cls.name)
        if name and holder is not None and _is_built_in(holder) and not _is_built_in(cls):
            raise ValueError(f"the name {name!r} belongs to a built-in class; choose another")
        _registry[cls.name] = cls

    def config(self) -> dict[str, Any]:
        """The arguments that rebuild this object: JSON values, or other components. Tensors are saved apart.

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
        """Its own form of the text, which an orderer then puts in every batch."""
        return None

    def _cost(self) -> Cost:
        """About how much memory its work takes, by which batches are sized."""
        return Cost()

    def _freeze(self) -> None:
        """Keep what each call would derive from the weights. The caller promises never to change or move them."""

    def _precision(self, device_type: str) -> str | None:
        """Name the type of its matrix products on that kind of device, unless it is that of its weights."""
        return None

    def check(self, extract: Extract) -> None:
        """Raise `InputError` for an extract that it cannot take."""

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
