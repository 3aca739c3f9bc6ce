"""The statistical identifier, py3langid. It takes most of a second to load, and 0.2 ms for a post."""

from collections.abc import Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from functools import cache
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ringtrue.posts.text.language.entries import UNDETERMINED

CLEAR_MARGIN = 10.0  # in log-likelihood


@cache
def load_identifier() -> Future[Any]:
    """On another core, so that a caller who asks early need not wait."""
    from py3langid.langid import MODEL_FILE, LanguageIdentifier

    return ThreadPoolExecutor(1).submit(LanguageIdentifier.from_model_file, MODEL_FILE)


def _identifier() -> Any:
    return load_identifier().result()


def known_languages() -> list[str]:
    return sorted(set(_identifier().nb_classes))


def languages(texts: Sequence[str]) -> list[str]:
    """The ISO 639 code of each text's likeliest language; `und` for a text without letters."""
    classify = _identifier().classify
    return [classify(text)[0] if any(map(str.isalpha, text)) else UNDETERMINED for text in texts]


def in_other_language(texts: Sequence[str], code: str) -> list[bool]:
    """Whether each text is clearly not in the language `code`.

    The likeliest language of "lol" or "me too" is a matter of chance. A filter that went by it would drop
    short posts, and so make the side that has more of them look wordier.
    """
    rank = _identifier().rank
    scores = (dict(rank(text)) for text in texts)
    return [max(score.values()) - score[code] > CLEAR_MARGIN for score in scores]


def likelihoods(texts: Sequence[str], codes: Sequence[str]) -> NDArray[np.float64]:
    """Texts × languages: the log-likelihood, less that of the text's likeliest language among `codes`."""
    rank = _identifier().rank
    scores = np.array([[score[code] for code in codes] for score in map(dict, map(rank, texts))])
    scores = scores.reshape(len(texts), len(codes))
    return scores - scores.max(axis=1, keepdims=True)
