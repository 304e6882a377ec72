"""`fit`: from a corpus to a new model."""

import inspect
import os
from collections.abc import Callable
from typing import Any, Literal, get_args

import torch

from ..encoders import Encoder, SentenceTransformer
from ..errors import InputError, check_choice
from ..io.texts import CorpusLike, texts_of
from ..orderer import Orderer
from ..runtime.devices import usable_device
from .checkpoints import saying_how_to_resume
from .paper_recipes import fit_bollegala2005, fit_bromberg2006
from .weighing import fit_weights

Recipe = Literal["bollegala2005", "bromberg2006", "lexical", "transformer", "weights"]

_SENTENCE_TRANSFORMER = "sentence-transformer:"


def fit(
    corpus: CorpusLike,
    recipe: Recipe,
    *,
    seed: int = 0,
    device: torch.device | str = "cpu",
    **options: Any,
) -> Orderer:
    """Fit a new model, and leave it on `device`. Each iterable is read once, as a stream.

    A corpus is a path, or any iterable or column of texts; one that is a string is split. Each text is in the right
    order, or has `references`. A model may be given by its name or folder.

    `"lexical"` trains a small network, and `"transformer"` fine-tunes a Hugging Face encoder. Their options:

    - `dev`: texts for early stopping, the experts' weights and the confidence. Without it, a tenth is held back.
    - `init`: an `Orderer` of the same recipe to start from; it is copied. By default `"lexical"` starts from the
      built-in model if it knows the texts' words and no `word_vectors` are named; `"none"` or `None` starts afresh.
      Either recipe adapts `"accurate"`, whose pretrained encoder stays frozen.
    - `epochs`, `batch_size`, `learning_rate`; and `on_epoch`, which is called with each epoch and its tau on `dev`.
    - `precision`: `"32-true"`, `"bf16-mixed"` or `"16-mixed"`; mixed by default for a transformer on a GPU.
    - `devices`, `num_nodes`: train with DDP. Lightning starts your script again for each further process.
    - `checkpoints`: a folder to save in after each epoch, and to resume from. SIGTERM raises `SystemExit(143)`.
    - `word_vectors` (lexical): a Hugging Face model whose input embeddings the words start from.
    - `analyser` (lexical): `"japanese"`, to split words by morphological analysis.
    - `pretrained` (transformer): the encoder's name or folder.

    `"weights"` weighs the experts of `init`, one `Orderer` or several, and leaves them as they are. It takes
    `weigh_by`, here `"gradient"` by default, and `beta`.

    `"bollegala2005"` weighs that paper's five experts. Its options:

    - `background`: texts for the probabilistic expert to count. Without it, the corpus's source documents are
      counted, or else its own texts. A text is never judged by counts that include two of its neighbours.
    - `weigh_by`: `"hedge"`, or `"gradient"` for the weights under which the corpus is likeliest.
    - `analyser`: `"japanese"`, to find nouns and verbs by morphological analysis.
    - `beta`: Hedge's rate, 0.5 by default, or `"tuned"` to suit the number of examples.
    - `encoder`: the similarity to use in place of shared nouns and verbs: an `Encoder`, the name or folder of a
      model that has one, or `"sentence-transformer:NAME"`.
    - `extra_experts`: your own, to weigh beside the five. They are copied, and not trained.

    `"bromberg2006"` fits LSA, with each text of the corpus as a document. Its options:

    - `dimensions`, `weighting`, `scale`, `pooling`, `words`: as for `encoders.LSA`.
    - `ordering`: `"2A"`, `"2B"` or `"2C"`.
    - `score_method`: `"1A"` or `"1B"`.
    """
    check_choice("recipe", recipe, get_args(Recipe))
    run = _function_of(recipe)
    parameters = inspect.signature(run).parameters.values()
    known = [each.name for each in parameters if each.kind is each.KEYWORD_ONLY]
    for name in options:
        if name not in known:
            raise InputError(f"the recipe {recipe} has no option {name!r}; it takes {', '.join(known)}")
    if options.get("init") == "none":
        options["init"] = None
    for name in ("dev", "background"):
        if options.get(name) is not None:
            options[name] = texts_of(name, options[name])
    if isinstance(options.get("encoder"), str | os.PathLike):
        options["encoder"] = _named_encoder(options["encoder"])
    with saying_how_to_resume("checkpoints" in known, options.get("checkpoints")):
        return run(texts_of("corpus", corpus), seed, usable_device(device), **options)


def _function_of(recipe: Recipe) -> Callable[..., Orderer]:
    if recipe in ("lexical", "transformer"):
        from .learned_recipes import fit_lexical, fit_transformer  # Lightning takes seconds to import

        return fit_lexical if recipe == "lexical" else fit_transformer
    return fit_weights if recipe == "weights" else fit_bollegala2005 if recipe == "bollegala2005" else fit_bromberg2006


def _named_encoder(name: str | os.PathLike[str]) -> Encoder:
    if isinstance(name, str) and name.startswith(_SENTENCE_TRANSFORMER):
        return SentenceTransformer(name.removeprefix(_SENTENCE_TRANSFORMER))
    encoder = Orderer.load(name).encoder
    if encoder is None:
        raise InputError(f"the model {name} has no similarity to use")
    return encoder
