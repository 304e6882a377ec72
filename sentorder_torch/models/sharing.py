"""Models on the Hugging Face Hub. Only their JSON and safetensors are fetched, so no code comes with them."""

import os
import re
import warnings
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from ..encoders import SentenceTransformer
from ..errors import InputError, SentorderWarning, located
from ..io.output import replacing
from ..runtime.extras import need
from . import storage
from .card import README, with_card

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
    if (card := with_card(present, model.panel)) != present:
        with replacing(path) as file:
            file.write(card.encode(errors="surrogateescape"))


def upload(
    model: storage.Model, name: str, revision: str | None, private: bool | None, token: Token, commit_message: str
) -> str:
    """Commit the model and its card, making the repository and the branch if need be. Return the commit's address."""
    repository, revision = _parsed(name, revision)
    if isinstance(encoder := model.panel.encoder, SentenceTransformer) and Path(encoder.model).exists():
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
        (folder / README).write_text(with_card(present, model.panel, repository), "utf-8")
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
