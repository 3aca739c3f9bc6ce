"""Finding a model's files, in a folder, in the Hugging Face cache or on the Hub. Imports no torch."""

import json
import os
import sys
from collections.abc import Sequence
from contextlib import nullcontext, suppress
from dataclasses import dataclass
from fnmatch import fnmatch
from functools import partial
from importlib.util import find_spec
from pathlib import Path
from typing import Any

from ringtrue.core.errors import ExternalError, InputError, ModelUnavailableError
from ringtrue.core.files import cache_folder, expanded, file_digest, read_record, write_record
from ringtrue.core.progress import note
from ringtrue.core.seeds import content_key

_HUB_TIMEOUT = 5  # seconds; a cluster's firewall often drops packets without answering
_WEIGHTS = ("model.safetensors", "model-*.safetensors", "model.safetensors-*.safetensors")
_SETTINGS = ("*.json", "*.jinja", "*.model", "*.codes", "vocab.txt", "merges.txt")
_VOCABULARIES = ("tokenizer.json", "vocab.txt", "vocab.json", "*.model")


@dataclass(frozen=True)
class ModelFiles:
    name: str  # as the user gave it
    path: Path
    revision: str  # the Hub's commit, or a hash of a folder's files

    def read_json(self, file: str) -> Any:
        try:
            return json.loads((self.path / file).read_bytes())
        except (OSError, ValueError) as error:
            raise ModelUnavailableError(
                f"Cannot read {self.path / file} ({error}). Delete the model's folder and fetch it again."
            ) from error


def locate(name: str, *, needs: Sequence[str] = (), weights: bool = True) -> ModelFiles:
    """The files of a folder, or of the Hub's `OWNER/MODEL[@REVISION]`, downloaded only if not yet here.

    `needs` names files that the caller reads besides the configuration, weights and vocabulary.
    Without `weights`, those are not downloaded; `with_weights` then gets them when they are needed.
    """
    if not all(map(find_spec, ("torch", "transformers", "huggingface_hub"))):
        raise ModelUnavailableError(
            f"{name} needs PyTorch and transformers. Install ringtrue with its `models` extra: "
            "pip install 'ringtrue[models]'."
        )
    folder = expanded(name)
    if name and os.path.isdir(folder):  # noqa: PTH112 (pathlib raises on an overlong name)
        if lacking := _lacking(folder, needs):
            raise InputError(
                f"The folder {name} has no {lacking}. Give one that save_pretrained() wrote, "
                "for the model and for its tokenizer."
            )
        return ModelFiles(name, folder.resolve(), _folder_revision(folder.resolve()))
    snapshot = _cached_snapshot(name)
    if snapshot is None or _lacking(snapshot, needs, weights):
        snapshot = _download(name, weights)
    if lacking := _lacking(snapshot, needs, weights):
        raise ModelUnavailableError(f"{name} has no {lacking}. Choose another model.")
    return ModelFiles(name, snapshot, snapshot.name)


def with_weights(files: ModelFiles) -> ModelFiles:
    """The same revision, even if the Hub has moved on since the tokenizer was fetched."""
    if _lacking(files.path, ()):
        _download(files.name, weights=True, commit=files.revision)
    if lacking := _lacking(files.path, ()):
        raise ModelUnavailableError(f"{files.name} has no {lacking}. Choose another model.")
    return files


def is_here(name: str) -> bool:
    """Whether `locate` would have nothing to download."""
    if os.path.isdir(expanded(name)) or not find_spec("huggingface_hub"):  # noqa: PTH112
        return True
    snapshot = _cached_snapshot(name)
    return snapshot is not None and not _lacking(snapshot, ())


def _matches(file: str, patterns: Sequence[str]) -> bool:
    return any(fnmatch(file, pattern) for pattern in patterns)


def _lacking(folder: Path, needs: Sequence[str], weights: bool = True) -> str | None:
    """The first thing missing, as after an interrupted download."""
    index = folder / "model.safetensors.index.json"
    shards = ["model.safetensors"]
    with suppress(OSError, ValueError, KeyError):
        shards = sorted(set(json.loads(index.read_bytes())["weight_map"].values()))
    for file in ("config.json", *(shards if weights else ()), *needs):
        if not (folder / file).is_file():
            return file
    # Without one, transformers builds an empty tokenizer, which reads every word as unknown.
    return None if any(_matches(file.name, _VOCABULARIES) for file in folder.iterdir()) else "tokenizer.json"


def _cached_snapshot(name: str) -> Path | None:
    from huggingface_hub import try_to_load_from_cache
    from huggingface_hub.errors import HFValidationError

    repository, _, revision = name.partition("@")
    try:
        config = try_to_load_from_cache(repository, "config.json", revision=revision or None)
    except HFValidationError:
        raise InputError(
            f"The model {name!r} is neither a folder nor a Hugging Face name such as "
            "google-bert/bert-base-uncased. Check its spelling."
        ) from None
    return Path(config).parent if isinstance(config, str) else None


def _download(name: str, weights: bool, commit: str | None = None) -> Path:
    from huggingface_hub import HfApi, snapshot_download
    from huggingface_hub.utils import disable_progress_bars

    repository, _, revision = name.partition("@")
    revision = commit or revision
    try:
        listing = HfApi().model_info(repository, revision=revision or None, timeout=_HUB_TIMEOUT).siblings
    except Exception as error:  # the Hub's errors and its HTTP client's have no common base
        raise _unavailable(name, error) from error
    # Subfolders hold the same weights again, for other runtimes.
    files = [
        entry.rfilename for entry in listing or () if Path(entry.rfilename).parent.name in ("", "1_Pooling")
    ]
    shards = [file for file in files if _matches(file, _WEIGHTS)]
    if not shards:
        raise ModelUnavailableError(
            f"{name} has no safetensors weights, and ringtrue loads no pickled ones, which can run code. "
            f"If a pull request on its Hub page adds them, name that: {repository}@refs/pr/NUMBER."
        )
    fetch = partial(snapshot_download, repository, revision=revision or None)
    try:
        with disable_progress_bars():
            snapshot = fetch(allow_patterns=[file for file in files if _matches(file, _SETTINGS)])
        if not weights:
            return Path(snapshot)
        note(f"Downloading {name}. This happens once.")
        # Weights last, so that a snapshot which has them is whole.
        with nullcontext() if sys.stderr.isatty() else disable_progress_bars():
            snapshot = fetch(allow_patterns=shards)
    except Exception as error:
        raise _unavailable(name, error) from error
    return Path(snapshot)


def _unavailable(name: str, error: Exception) -> ModelUnavailableError:
    from huggingface_hub.errors import GatedRepoError, LocalEntryNotFoundError

    if isinstance(error, LocalEntryNotFoundError) and isinstance(error.__cause__, Exception):
        error = error.__cause__
    status = getattr(getattr(error, "response", None), "status_code", None)
    if isinstance(error, GatedRepoError):
        reason = "is gated. Accept its terms on its Hugging Face page, and set HF_TOKEN."
    elif status in (401, 403, 404):
        reason = (
            f"is no folder here, and the Hugging Face Hub did not serve it (HTTP {status}). "
            "Check the name, set HF_TOKEN if it is private, or give a folder that holds the model."
        )
    else:
        cause = f"HTTP {status}" if status else getattr(error, "strerror", None) or type(error).__name__
        reason = (
            f"is not on this machine and could not be downloaded ({cause}). With internet access, run "
            f"`ringtrue download --model {name}`, and share or copy the folder that HF_HOME names."
        )
    return ModelUnavailableError(f"{name} {reason}")


def _folder_revision(folder: Path) -> str:
    """A hash of the model's content, remembered while the files keep their sizes and times."""
    files = sorted(
        file for file in folder.iterdir() if file.is_file() and _matches(file.name, _WEIGHTS + _SETTINGS)
    )
    state = [(str(file), (stat := file.stat()).st_size, stat.st_mtime_ns, stat.st_ctime_ns) for file in files]
    memo = cache_folder() / "folders" / f"{content_key(state)[:32]}.json"
    with suppress(InputError, KeyError):
        return str(read_record(memo)["revision"])
    revision = content_key({file.name: file_digest(file) for file in files})[:40]
    with suppress(ExternalError):
        write_record(memo, {"revision": revision})
    return revision
