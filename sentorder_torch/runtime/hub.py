"""Loading pretrained models from Hugging Face."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from ..errors import InputError
from .extras import need


def hugging_face() -> Any:
    return need("transformers", "transformer")


@contextmanager
def loading(name: object) -> Iterator[None]:
    """Load from Hugging Face quietly, with one line for a failure."""
    if str(name).startswith((".", "/", "~")) and not Path(str(name)).is_dir():
        raise InputError(f"cannot load the pretrained model {name}: there is no such folder")
    logging = hugging_face().logging
    verbosity, had_bars = logging.get_verbosity(), logging.is_progress_bar_enabled()
    logging.set_verbosity_error()
    logging.disable_progress_bar()
    try:
        yield
    except (OSError, ValueError, AttributeError) as error:
        raise InputError(f"cannot load the pretrained model {name}: {str(error).strip().splitlines()[0]}") from None
    finally:
        logging.set_verbosity(verbosity)
        if had_bars:
            logging.enable_progress_bar()
