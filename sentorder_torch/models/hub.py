"""Sharing a model on the Hugging Face Hub, with a model card."""

import os
import re
import warnings
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from .._version import __version__
from ..encoders import SentenceTransformer
from ..errors import InputError, SentorderWarning, located, need
from ..io.output import replacing
from . import storage
from .ensemble import Ensemble

README = "README.md"
_BEGIN = "<!-- Written by sentorder-torch. What is between these two comments is replaced at each save. -->"
_END = "<!-- End of what sentorder-torch wrote. -->"
_FRONT_MATTER = re.compile(r"\ufeff?---\r?\n(.*?)^---[ \t]*(?:\r?\n|\Z)", re.DOTALL | re.MULTILINE)
_METADATA = {"library_name": "sentorder-torch", "tags": "[sentence-ordering, coherence]"}
# Other notes may hold the names of local files.
_FACTS = {
    "built_in": "A copy of the built-in model",
    "recipe": "Fitted with the recipe",
    "examples": "Training texts",
    "dev_examples": "Held-back texts",
    "dev_tau": "Kendall's tau on held-back texts (-1 to 1; 0 is chance)",
    "seed": "Seed",
}


def with_card(readme: str, ensemble: Ensemble, repository: str = "someone/name") -> str:
    """Return a README with a card for the model. One that its owner wrote is returned as it is.

    A new repository's README is empty or has only metadata, such as a licence, which is kept.
    """
    card = f"{_BEGIN}\n\n{_card(ensemble, repository)}\n{_END}"
    before, begun, rest = readme.partition(_BEGIN)
    if begun and _END in rest:
        return before + card + rest.partition(_END)[2]
    found = _FRONT_MATTER.match(readme)
    if readme[found.end() if found else 0 :].strip():
        return readme
    stated = found[1] if found else ""
    added = "".join(f"{key}: {value}\n" for key, value in _METADATA.items() if not re.search(f"(?m)^{key}:", stated))
    return f"---\n{stated}{added}---\n\n{card}\n"


def _card(ensemble: Ensemble, repository: str) -> str:
    notes = ensemble.settings.notes
    facts = {label: notes[key] for key, label in _FACTS.items() if notes.get(key) is not None}
    facts["Gives a confidence"] = "no" if ensemble.settings.calibration is None else "yes"
    facts["Scores coherence"] = "yes" if ensemble.scores_coherence else "no, only order"
    facts["Saved by"] = f"sentorder-torch {__version__}"
    weights = dict(zip(ensemble.names, ensemble.weights.tolist(), strict=True))
    return f"""\
# A model that orders sentences

It is for the Python package sentorder-torch. It is JSON and safetensors, and loading it runs no code from here.

```python
from sentorder_torch import Orderer

orderer = Orderer.from_pretrained("{repository}")
print(orderer.order("It was rebuilt in May. The bridge fell in March.").text)
```

```sh
sentorder order summaries.jsonl --model hf:{repository}
```

{_table("About the model", "Value", facts)}
It adds up what these parts, its experts, say about each pair of sentences.

{_table("Expert", "Weight", weights)}"""


def _table(left: str, right: str, rows: Mapping[str, object]) -> str:
    cells = {label: f"{value:.3g}" if isinstance(value, float) else value for label, value in rows.items()}
    return f"| {left} | {right} |\n|---|---|\n" + "".join(f"| {label} | {cell} |\n" for label, cell in cells.items())


PREFIX = "hf:"
_REPOSITORY = re.compile(r"\w[\w.-]*/\w[\w.-]*")

Token = str | bool | None


def is_on_hub(model: str | os.PathLike[str]) -> bool:
    """Is it written `hf:someone/name`? A folder of that name comes first."""
    return isinstance(model, str) and model.startswith(PREFIX) and not Path(model).exists()


def looks_like_repository(model: str | os.PathLike[str]) -> bool:
    """Is it `someone/name`, and not what a mistyped folder would be: a name inside a folder that is here?"""
    return isinstance(model, str) and bool(_REPOSITORY.fullmatch(model)) and not Path(model).parent.exists()


def download(
    name: str, revision: str | None = None, token: Token = None, cache_dir: str | os.PathLike[str] | None = None
) -> Path:
    """Return the folder in the Hub's cache of `[hf:]someone/name[@revision]`. Offline, the cache alone answers."""
    repository, revision = _parsed(name, revision)
    options = {"token": token, "cache_dir": cache_dir, "library_name": "sentorder-torch"}
    with _reaching(f"cannot load {PREFIX}{repository}") as hub:
        folder = Path(hub.snapshot_download(repository, revision=revision, allow_patterns=[storage.CONFIG], **options))
        storage.read_config(folder)  # before fetching what may be gigabytes of another library's weights
        # The folder is named for its commit, so both files are of the same one.
        hub.snapshot_download(repository, revision=folder.name, allow_patterns=[storage.TENSORS], **options)
    return folder


def save_with_card(model: storage.Model, folder: Path) -> None:
    """Save the model, and describe it in the folder's README, of which all that the user wrote is kept."""
    storage.save(model, folder)
    path = folder / README
    present = path.read_bytes().decode(errors="surrogateescape") if path.exists() else ""
    if (card := with_card(present, model.ensemble)) != present:
        with replacing(path) as file:
            file.write(card.encode(errors="surrogateescape"))


def upload(
    model: storage.Model, name: str, revision: str | None, private: bool | None, token: Token, commit_message: str
) -> str:
    """Commit the model and its card, making the repository and the branch if need be. Return the commit's address."""
    repository, revision = _parsed(name, revision)
    if isinstance(encoder := model.ensemble.encoder, SentenceTransformer) and Path(encoder.model).exists():
        message = f"the model names the folder {encoder.model} as its encoder, and that is not uploaded with it"
        warnings.warn(message, SentorderWarning, stacklevel=3)
    with TemporaryDirectory() as temporary, _reaching(f"cannot push to {PREFIX}{repository}") as hub:
        folder = Path(temporary)
        storage.save(model, folder)  # first, so that a model that cannot be saved leaves no empty repository
        api = hub.HfApi(token=token, library_name="sentorder-torch")
        api.create_repo(repository, private=private, exist_ok=True)
        if revision is not None and not api.revision_exists(repository, revision):
            api.create_branch(repository, branch=revision)
        present = ""
        with suppress(hub.errors.RemoteEntryNotFoundError):
            present = Path(api.hf_hub_download(repository, README, revision=revision)).read_text("utf-8")
        (folder / README).write_text(with_card(present, model.ensemble, repository), "utf-8")
        commit = api.upload_folder(
            repo_id=repository, folder_path=folder, revision=revision, commit_message=commit_message
        )
    return str(commit.commit_url)


def _parsed(name: str, revision: str | None) -> tuple[str, str | None]:
    repository, _, stated = name.removeprefix(PREFIX).partition("@")
    if not _REPOSITORY.fullmatch(repository):
        raise InputError(f"a model on the Hub is named {PREFIX}someone/name, or with @revision after it; got {name!r}")
    if stated and revision not in (None, stated):
        raise InputError(f"{name} names one revision, and revision= another, {revision!r}")
    return repository, stated or revision


@contextmanager
def _reaching(purpose: str) -> Iterator[Any]:
    """Give `huggingface_hub`, and turn what it raises into one line that starts with `purpose`."""
    hub = need("huggingface_hub", "hub")
    with located(purpose):
        try:
            yield hub
        except InputError:
            raise
        except hub.errors.GatedRepoError:
            raise InputError('it is gated; ask for access on its page, and run "hf auth login"') from None
        except hub.errors.RepositoryNotFoundError:
            raise InputError('there is no such repository, or it is private and needs "hf auth login"') from None
        except hub.errors.RevisionNotFoundError:
            raise InputError("the repository has no such revision") from None
        except hub.errors.LocalEntryNotFoundError:
            raise InputError("the Hub cannot be reached, and the cache has no copy") from None
        except Exception as error:  # the errors of its HTTP client share no narrower type with its own
            raise InputError(" ".join(f"{type(error).__name__}: {error}".split())) from error
