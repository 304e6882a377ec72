"""Fitting from corpus files to a saved model, as `sentorder fit` does."""

import tempfile
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

from torch import distributed

from ..errors import InputError
from ..io.blocks import STANDARD_STREAM, OnBytes, read_lines
from ..io.corpora import read_extracts
from ..io.inputs import ReadOptions
from ..io.output import check_writable, resolved
from ..models import storage
from ..orderer import Orderer
from ..training.checkpoints import saying_how_to_resume
from ..training.fitting import Recipe, fit


def fit_files(
    corpora: Sequence[str],
    output: Path,
    recipe: Recipe,
    *,
    dev: Sequence[str] | None = None,
    background: Sequence[str] | None = None,
    words: str | None = None,
    init: Sequence[str] | None = None,
    encoder: str | None = None,
    reading: ReadOptions | None = None,
    on_bytes: OnBytes | None = None,
    **options: Any,
) -> Orderer | None:
    """Fit a model and save it in `output`. Of several processes only the first saves; the others return None.

    Args:
        corpora, dev, background: files or globs.
        words: a file with a word on each line.
        init: the names or folders of models; `"none"` starts afresh.
        encoder: a model whose similarity to use, or `"sentence-transformer:NAME"`.
        on_bytes: is told the size of each piece of the corpora that is read.
        options: those of `fit`, which refuses any that the recipe does not take.
    """
    reading = reading or ReadOptions()
    storage.check_destination(output)
    check_writable(output)
    checkpoints = options.get("checkpoints")
    if checkpoints is not None and resolved(checkpoints).is_relative_to(resolved(output)):
        raise InputError("keep --checkpoints outside the model's folder")
    if options.get("devices", 1) > 1 and STANDARD_STREAM in (*corpora, *(dev or ())):
        raise InputError("each process reads the corpus, so with --devices it must be a file")

    if words is not None:
        options["words"] = [line for _, line in read_lines(words, reading.encoding)]
    if encoder is not None:
        options["encoder"] = encoder
    if init:
        options["init"] = _named_models(init, recipe)
    if background is not None:
        options["background"] = read_extracts(background, reading.for_another_file(), on_bytes)
    if dev is not None:
        options["dev"] = read_extracts(dev, reading, on_bytes)
    with saying_how_to_resume(recipe in ("lexical", "transformer"), checkpoints):
        orderer = fit(read_extracts(corpora, reading, on_bytes), recipe, **options)
        if distributed.is_available() and distributed.is_initialized() and distributed.get_rank() > 0:
            return None
        _save_or_rescue(orderer, output)
    return orderer


def _save_or_rescue(orderer: Orderer, output: Path) -> None:
    """Save the model. If its folder has become unusable during the fit, save it in a temporary one, and raise."""
    try:
        orderer.save(output)
    except (OSError, InputError) as error:
        error.add_note(f"the model was not saved in {output}")
        with suppress(OSError, InputError):
            refuge = tempfile.mkdtemp(prefix="sentorder-model-")
            orderer.save(refuge)
            error.add_note(f"it is in {refuge} instead")
        raise


def _named_models(names: Sequence[str], recipe: Recipe) -> Orderer | list[Orderer | None] | None:
    if len(names) > 1 and recipe != "weights":
        raise InputError("only the recipe weights takes more than one --init")
    models = [None if name == "none" else Orderer.load(name) for name in names]
    return models[0] if len(models) == 1 else models
