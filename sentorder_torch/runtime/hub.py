"""Loading pretrained models from Hugging Face."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from ..errors import InputError, need
from .forks import ProcessLock

BUILDING = ProcessLock()
"""While it builds a model, transformers changes what all threads share: the default dtype, and `torch.nn.init`."""


def hugging_face() -> Any:
    return need("transformers", "transformer")


def pretrained(name: str | os.PathLike[str], embeddings_only: bool = False) -> tuple[Any, Any]:
    """Return a tokenizer and its model, both whole. transformers itself makes up whatever it does not find.

    With `embeddings_only`, the model may lack any weight but its input embeddings.
    """
    with loading(name):
        library = hugging_face()
        tokenizer = library.AutoTokenizer.from_pretrained(name, trust_remote_code=False)
        model = _whole_model(library.AutoModel, name, embeddings_only)
        _check_vocabulary(tokenizer, model)
    return tokenizer, model


def causal_language_model(name: str | os.PathLike[str]) -> tuple[Any, Any]:
    """Return a tokenizer and its model with the head that predicts the next token, checked as by `pretrained`."""
    library = hugging_face()
    with loading(name):
        tokenizer = library.AutoTokenizer.from_pretrained(name, trust_remote_code=False)
        model = _whole_model(library.AutoModelForCausalLM, name)
        _check_vocabulary(tokenizer, model)
    return tokenizer, model


def sentence_transformer(name: str) -> Any:
    """Return a sentence-transformers model on the CPU. One from a folder is checked as by `pretrained`."""
    library = need("sentence_transformers", "transformer")
    with loading(name):
        model = library.SentenceTransformer(name, device="cpu", trust_remote_code=False)
        body = getattr(model[0], "auto_model", None)
        if body is not None and Path(name, "config.json").exists():
            _whole_model(type(body), name)  # again, because that library keeps no report of what was missing
            _check_vocabulary(model.tokenizer, body)
    return model


@contextmanager
def loading(name: object) -> Iterator[None]:
    """Load from Hugging Face quietly, with one line for a failure."""
    if str(name).startswith((".", "/", "~")) and not Path(str(name)).is_dir():
        raise InputError(f"cannot load the pretrained model {name}: there is no such folder")
    with BUILDING.held():
        logging = hugging_face().logging
        verbosity = logging.get_verbosity()
        had_bars = logging.is_progress_bar_enabled()
        logging.set_verbosity_error()
        logging.disable_progress_bar()
        try:
            yield
        except Exception as error:  # the readers of JSON, pickles, safetensors and tokenizers share no narrower type
            raise InputError(f"cannot load the pretrained model {name}: {_cause(error)}") from None
        finally:
            logging.set_verbosity(verbosity)
            if had_bars:
                logging.enable_progress_bar()


def _cause(error: Exception) -> str:
    first_line = str(error).strip().partition("\n")[0]
    if type(error) in (InputError, OSError, ValueError, ImportError):
        return first_line
    return f"one of its files is damaged or unreadable ({type(error).__name__}: {first_line})"


def _whole_model(kind: Any, name: str | os.PathLike[str], embeddings_only: bool = False) -> Any:
    options = {"trust_remote_code": False, "output_loading_info": True, "ignore_mismatched_sizes": True}
    model, report = kind.from_pretrained(name, **options)
    # A masked language model is saved without a pooler, and nothing here uses one.
    missing = sorted(key for key in report["missing_keys"] if not key.startswith("pooler"))
    if embeddings_only:
        state = model.state_dict(keep_vars=True)
        missing = [key for key in missing if state[key] is model.get_input_embeddings().weight]
    if missing:
        unexpected = report["unexpected_keys"]
        instead = f"; it has others, such as {min(unexpected)}" if unexpected else ""
        raise InputError(f"it lacks {len(missing)} of its weights, such as {missing[0]}{instead}")
    if report["mismatched_keys"]:
        key, stored, expected = min(report["mismatched_keys"])
        raise InputError(f"its weight {key} has shape {list(stored)}, but its config.json asks for {list(expected)}")
    for key, weight in model.named_parameters():
        if not weight.isfinite().all():
            raise InputError(f"its weight {key} holds NaN or infinity")
    return model


def _check_vocabulary(tokenizer: Any, model: Any) -> None:
    rows = len(model.get_input_embeddings().weight)
    added = {*tokenizer.all_special_tokens, *tokenizer.get_added_vocab()}
    ids = [index for token, index in tokenizer.get_vocab().items() if token not in added and token.strip("▁")]
    if not ids:
        raise InputError("its tokenizer has no vocabulary; save the tokenizer's files, such as tokenizer.json, with it")
    if max(ids) >= rows:
        raise InputError(f"its tokenizer has {max(ids) + 1:,} tokens and its weights {rows:,}, so they are not a pair")
