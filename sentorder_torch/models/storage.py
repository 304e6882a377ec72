"""A saved model: a folder of JSON and safetensors. Loading one runs no code from it."""

import hashlib
import json
import shutil
import textwrap
from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import fields
from pathlib import Path
from typing import Any, Protocol, TypeVar

import safetensors.torch
import torch
from torch import Tensor

from .._version import __version__
from ..component import Component, registered
from ..errors import InputError, located
from ..io.output import is_unfinished, remove_unfinished, replacing
from ..runtime.hub import BUILDING
from ..runtime.modes import AllocationLimit, PrivateGenerator
from .ensemble import Ensemble
from .migrations import MODEL_FORMAT, upgraded_model
from .settings import Settings

CONFIG = "config.json"
TENSORS = "model.safetensors"
_FORMAT = "sentorder-model"
_REFERENCE = "$component"
_SCALE = "$scale"
_SHARED = "shared_tensors"
_SHARED_FROM = 1 << 16
_COMPACT_FROM = 1 << 20
_OF_A_FRESH_CLONE = {".git", ".gitattributes", ".gitignore", ".cache", "README.md", "LICENSE"}
_PACKAGE = __name__.partition(".")[0]
# Building a model may make a few times the numbers that it stores, and this many more.
_BUILT_FOR_EACH_STORED = 4
_BUILT_ANYWAY = 1 << 24


class Model(Protocol):
    """What saving and loading need of an `Orderer`."""

    @property
    def ensemble(self) -> Ensemble: ...

    def state_dict(self, *, keep_vars: bool = False) -> dict[str, Any]: ...

    def load_state_dict(self, state_dict: Mapping[str, Any]) -> object: ...


Loaded = TypeVar("Loaded", bound=Model)


def check_destination(folder: Path) -> None:
    """Refuse to mix a model in with other files, or to overwrite another library's."""
    if (holder := next((each for each in folder.absolute().parents if each.exists()), folder)).is_file():
        raise InputError(f"cannot make the folder {folder}, because {holder} is a file")
    if not folder.exists() or (folder.is_dir() and all(map(_may_precede_a_model, folder.iterdir()))):
        return
    try:
        read_config(folder)
    except InputError:
        raise InputError(f"{folder} exists and is not a saved model; name a new or empty folder") from None


def _may_precede_a_model(path: Path) -> bool:
    return path.name in _OF_A_FRESH_CLONE or is_unfinished(path)


def save(model: Model, folder: Path, compact: bool = False, shares_with: Path | None = None) -> None:
    """Write the model into `folder`.

    Args:
        compact: round large tables to 8 bits, with a scale for each row.
        shares_with: the folder of another model. The large tensors that it holds too are left out.
    """
    check_destination(folder)
    components = _Components()
    experts = [components.number(expert) for expert in model.ensemble.experts]
    # Cloned, because safetensors refuses tensors that share memory.
    state = {key: value.cpu().contiguous().clone() for key, value in _distinct(model).items()}
    shared = {} if shares_with is None else _shared_names(state, _read_tensors(shares_with, read_config(shares_with)))
    state = {key: value for key, value in state.items() if key not in shared}
    tensors = safetensors.torch.save(_compacted(state) if compact else state)
    config = {
        "format": _FORMAT,
        "format_version": MODEL_FORMAT,
        "written_by": f"sentorder-torch {__version__}",
        "components": components.entries,
        "experts": experts,
        **model.ensemble.settings.as_dict(),
        **({_SHARED: {"names": shared, "sha256": read_config(shares_with)["tensors_sha256"]}} if shares_with else {}),
        "tensors_sha256": hashlib.sha256(tensors).hexdigest(),
    }
    try:
        _check_keys(config)
        text = json.dumps(config, indent=2) + "\n"
    except (TypeError, RecursionError) as error:
        raise InputError(f"cannot save the model: notes and experts' arguments must be JSON values ({error})") from None
    _write(folder, text.encode(), tensors, _waiting_tensors(folder, config))


def _shared_names(state: dict[str, Tensor], other: dict[str, Tensor]) -> dict[str, str]:
    """Return the name in `other` of each large tensor that is in both."""
    large = {key: value for key, value in state.items() if value.numel() >= _SHARED_FROM}
    return {key: name for key, value in large.items() for name, theirs in other.items() if value.equal(theirs)}


def _write(folder: Path, config: bytes, tensors: bytes, waiting: Path) -> None:
    """Whenever this is killed, the folder holds the old model or the new. The rename of the config decides which."""
    folder.mkdir(parents=True, exist_ok=True)
    with replacing(waiting) as file:
        file.write(tensors)
    with suppress(FileNotFoundError):
        shutil.copymode(folder / TENSORS, waiting)
    with replacing(folder / CONFIG) as file:
        file.write(config)
    waiting.replace(folder / TENSORS)
    for name in (CONFIG, TENSORS):
        remove_unfinished(folder / name)


def _waiting_tensors(folder: Path, config: dict[str, Any]) -> Path:
    """Return where a config's tensors are until they take the place of the earlier ones."""
    return folder / f".{TENSORS}.{config['tensors_sha256'][:16]}.partial"


def load(folder: Path, build: Callable[..., Loaded], shares_with: Path | None = None) -> Loaded:
    """Read the model in `folder`. `build` makes it from its experts and settings, before its tensors are loaded.

    `shares_with` is as it was for `save`.
    """
    with located(str(folder)):
        config = read_config(folder)
        try:
            state = _read_tensors(folder, config)
            if _SHARED in config:
                if shares_with is None:
                    raise InputError("a built-in model's folder is not whole by itself; load it by name, and save it")
                other = _read_tensors(shares_with, config | {"tensors_sha256": config[_SHARED]["sha256"]})
                state |= {key: other[name] for key, name in config[_SHARED]["names"].items()}
            return _rebuild(*upgraded_model(config, state), build)
        except InputError:
            raise
        except Exception as error:  # any value of the config may have reached any constructor
            cause = textwrap.shorten(f"{type(error).__name__}: {error}", 400)
            raise InputError(f"the model is damaged: {cause}") from None


def _check_keys(value: Any) -> None:
    """JSON would turn other keys into strings without a word."""
    if isinstance(value, dict):
        if not all(isinstance(key, str) for key in value):
            raise TypeError(f"keys must be strings, got {list(value)}")
        value = list(value.values())
    if isinstance(value, list | tuple):
        for each in value:
            _check_keys(each)


def read_config(folder: Path) -> dict[str, Any]:
    try:
        config = json.loads((folder / CONFIG).read_bytes())
    except (FileNotFoundError, NotADirectoryError):
        raise InputError(f"not a model folder: it has no {CONFIG}") from None
    except ValueError as error:
        raise InputError(f"the model is damaged: {CONFIG} is not JSON ({error})") from None
    except RecursionError:
        raise InputError(f"the model is damaged: {CONFIG} is nested too deeply") from None
    if not isinstance(config, dict) or config.get("format") != _FORMAT:
        raise InputError(f"not a sentorder model: its {CONFIG} is of another kind")
    return config


def _read_tensors(folder: Path, config: dict[str, Any]) -> dict[str, Tensor]:
    if config["format_version"] > MODEL_FORMAT:
        raise InputError(
            f"the model has format {config['format_version']}, and this release reads up to {MODEL_FORMAT}; "
            "upgrade sentorder-torch"
        )
    try:
        tensors = _waiting_tensors(folder, config).read_bytes()
    except FileNotFoundError:
        tensors = (folder / TENSORS).read_bytes()
    if hashlib.sha256(tensors).hexdigest() != config["tensors_sha256"]:
        raise InputError(f"the model is damaged: {TENSORS} is not the file that was saved with {CONFIG}")
    return _expanded(safetensors.torch.load(tensors))


def _rebuild(config: dict[str, Any], state: dict[str, Tensor], build: Callable[..., Loaded]) -> Loaded:
    allowance = AllocationLimit(
        _BUILT_FOR_EACH_STORED * sum(each.numel() for each in state.values()) + _BUILT_ANYWAY,
        f"the model is damaged: {CONFIG} asks for far larger tensors than {TENSORS} holds",
    )
    built: list[Any] = []
    for entry in config["components"]:
        arguments = {
            key: built[value[_REFERENCE]] if isinstance(value, dict) and _REFERENCE in value else value
            for key, value in entry["config"].items()
        }
        built.append(_component(registered(entry["name"]), arguments, allowance))
    experts = [built[number] for number in config["experts"]]
    model = build(experts, **{field.name: config[field.name] for field in fields(Settings)})
    model.load_state_dict({key: state[first] for key, first in _first_names(model).items()})
    return model


def _component(kind: type[Component], arguments: dict[str, Any], allowance: AllocationLimit) -> Component:
    """Its initial weights must not use up the caller's random numbers."""
    if kind.__module__.startswith(f"{_PACKAGE}."):
        with allowance, PrivateGenerator():
            return kind(**arguments)
    # A user's class may seed the global generator, to make large tensors that it does not store.
    with BUILDING.held(), torch.random.fork_rng(devices=[]):
        return kind(**arguments)


def _first_names(model: Model) -> dict[str, str]:
    """A network or encoder that several experts share is stored once, under the first of its names."""
    firsts: dict[int, str] = {}
    return {key: firsts.setdefault(id(value), key) for key, value in model.state_dict(keep_vars=True).items()}


def _distinct(model: Model) -> dict[str, Tensor]:
    state = model.state_dict()
    return {key: state[key] for key in _first_names(model).values()}


def _compacted(state: dict[str, Tensor]) -> dict[str, Tensor]:
    for key, value in list(state.items()):
        if value.is_floating_point() and value.ndim == 2 and value.numel() >= _COMPACT_FROM:
            scale = (value.abs().amax(1, keepdim=True) / 127).clamp(min=1e-12).bfloat16()
            state[key] = (value / scale).round().clamp(-127, 127).to(torch.int8)
            state[key + _SCALE] = scale
    return state


def _expanded(state: dict[str, Tensor]) -> dict[str, Tensor]:
    return {
        key: value * state[key + _SCALE].float() if key + _SCALE in state else value for key, value in state.items()
    }


class _Components:
    """Lists each component once, after those that it takes as arguments."""

    def __init__(self) -> None:
        self.entries: list[dict[str, Any]] = []
        self.numbers: dict[Component, int] = {}

    def number(self, component: Component) -> int:
        if component not in self.numbers:
            ours, theirs = (
                f"{cls.__module__}.{cls.__qualname__}" for cls in (type(component), registered(component.name))
            )
            if ours != theirs:
                raise InputError(f"cannot save {ours}: {theirs} has the same name, {component.name!r}")
            config = {
                key: {_REFERENCE: self.number(value)} if isinstance(value, Component) else value
                for key, value in component.config().items()
            }
            self.numbers[component] = len(self.entries)
            self.entries.append({"name": component.name, "config": config})
        return self.numbers[component]
