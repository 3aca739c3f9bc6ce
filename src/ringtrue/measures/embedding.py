"""A post's meaning: an encoder's token vectors, pooled as sentence-transformers would."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
import polars as pl
from numpy.typing import NDArray

from ringtrue.core.errors import InputError, ModelUnavailableError
from ringtrue.core.progress import note
from ringtrue.core.settings import EMBEDDING_MODEL, MULTILINGUAL_MODEL, encoder_for
from ringtrue.models.files import ModelFiles, locate
from ringtrue.models.scoring import ModelScores, Scorer, score_texts
from ringtrue.posts.text.language import detect
from ringtrue.posts.text.normalising import TextForm, in_form

_SETTINGS, _POOLING, _MODULES = "sentence_bert_config.json", "1_Pooling/config.json", "modules.json"
_ENGLISH = 0.9  # the share of the real replies above which the English encoder serves


def model_for(real: pl.Series) -> str:
    """The real replies decide, since a model may stray into another language."""
    languages = detect(real)
    if (model := encoder_for(bool(languages.each("is_english").mean() > _ENGLISH))) != EMBEDDING_MODEL:
        note(f"The real replies are in {languages}, so the embeddings come from {model}.")
    return model


def locate_embedding(model: str = EMBEDDING_MODEL) -> ModelFiles:
    """With the files that say how to pool, which another program may not have cached. Some have none."""
    if model in (EMBEDDING_MODEL, MULTILINGUAL_MODEL):
        return locate(model, needs=(_SETTINGS, _POOLING, _MODULES))
    try:
        return locate(model, needs=(_POOLING, _MODULES))
    except (InputError, ModelUnavailableError):
        return locate(model)


def _pooling(files: ModelFiles) -> tuple[str, int | None]:
    """How it pools, and how many tokens it reads."""
    if not (files.path / _MODULES).is_file():
        return "mean", None
    pooling = files.read_json(_POOLING)
    # Older releases write `pooling_mode_mean_tokens: true`, and newer ones `pooling_mode: "mean"`.
    modes = [
        key.split("_")[2] if value is True else value
        for key, value in pooling.items()
        if key.startswith("pooling_mode") and value
    ]
    modules = {module["type"].rpartition(".")[2] for module in files.read_json(_MODULES)}
    if modes not in (["mean"], ["cls"]) or modules - {"Transformer", "Pooling", "Normalize"}:
        raise InputError(
            f"{files.name} embeds a text neither by the mean of its tokens nor by its first token alone. "
            f"Use a model that does, such as {MULTILINGUAL_MODEL}."
        )
    settings = files.read_json(_SETTINGS) if (files.path / _SETTINGS).is_file() else {}
    return modes[0], settings.get("max_seq_length")


def embed(
    texts: Sequence[str],
    *,
    device: str = "auto",
    model: str = EMBEDDING_MODEL,
    layers: tuple[int, ...] = (),
    form: TextForm = "normalised",
) -> ModelScores:
    """One row of unit length for each post, so that a dot product is a cosine.

    Each of `layers` appends the like vector from that inner layer, which holds more of a post's style.
    """
    files = locate_embedding(model)
    mode, limit = _pooling(files)
    config = files.read_json("config.json")
    if not (width := config.get("hidden_size") or config.get("dim")):
        raise InputError(f"{model} is no text encoder. Use one such as {MULTILINGUAL_MODEL}.")
    read = partial(_directions, mode, layers)
    scorer = Scorer(files, "encoder", width * (1 + len(layers)), read, limit, layers)
    return score_texts(in_form(texts, form), scorer, role="similarity", device=device)


def _directions(mode: str, layers: tuple[int, ...], output: Any, mask: Any) -> Any:
    import torch

    states = [output.last_hidden_state, *(output.hidden_states[layer] for layer in layers)]
    if mode == "cls":
        states, mask = [state[:, :1] for state in states], mask[:, :1]
    totals = torch.stack([(state.float() * mask[:, :, None]).sum(dim=1) for state in states], dim=1)
    return torch.nn.functional.normalize(totals, dim=2).flatten(1)


@dataclass(frozen=True)
class Embeddings:
    """The vectors of the texts that an audit embedded, for every analysis that needs them."""

    places: Mapping[str, int]
    vectors: NDArray[np.float32]
    embed: Callable[[Sequence[str]], ModelScores]

    def of(self, texts: Sequence[str]) -> NDArray[np.float32]:
        places = [self.places.get(text, -1) for text in texts]
        return self.embed(texts).values if -1 in places else self.vectors[places]
