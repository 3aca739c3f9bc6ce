"""The embeddings that a selection uses."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np
import polars as pl
from numpy.typing import NDArray

from ringtrue.core.errors import ModelUnavailableError
from ringtrue.core.progress import note
from ringtrue.core.settings import EMBEDDING_MODEL, encoder_for
from ringtrue.measures.embedding import embed, locate_embedding
from ringtrue.posts.text.language import detect
from ringtrue.posts.text.normalising import in_form
from ringtrue.selection.method import SelectionSettings

Vectors = NDArray[np.float32]

# MiniLM's last layer was trained to ignore wording. These two tell people from models far better.
_LAYERS = (2, 4)
_ENGLISH = 0.9  # the share of the real replies above which the English encoder serves


@dataclass(frozen=True)
class Embedded:
    meaning: Vectors
    style: Vectors
    parent: Vectors  # zero where there is none


def model_for(real: pl.Series) -> str:
    """The real replies decide, since a model may stray into another language."""
    languages = detect(real)
    if (model := encoder_for(bool(languages.each("is_english").mean() > _ENGLISH))) != EMBEDDING_MODEL:
        note(f"The real replies are in {languages}, so the embeddings come from {model}.")
    return model


@dataclass(frozen=True)
class Encoder:
    model: str
    device: str

    @classmethod
    def of(cls, real: pl.Series, settings: SelectionSettings) -> Self | None:
        if not settings.models:
            note("Selecting without embeddings (--no-models): by n-grams and lexical measures only.")
            return None
        try:
            locate_embedding(model := model_for(real))
        except ModelUnavailableError as error:
            raise ModelUnavailableError(f"{error} Or select without embeddings: --no-models.") from error
        return cls(model, settings.device)

    def embed(self, texts: Sequence[str], parents: Sequence[str | None]) -> Embedded:
        known = [parent for parent in parents if parent is not None]
        # Style is read as typed, and meaning normalised. A text that is the same in both is embedded once.
        both = [*texts, *in_form([*texts, *known])]
        vectors = embed(both, device=self.device, model=self.model, layers=_LAYERS, form="as_typed").values
        n, width = len(texts), vectors.shape[1] // (1 + len(_LAYERS))
        style, meaning = vectors[:n, width:].copy(), vectors[n:, :width].copy()
        answered = np.zeros((n, width), dtype=np.float32)
        answered[[parent is not None for parent in parents]] = meaning[n:]
        return Embedded(meaning[:n], style, answered)
