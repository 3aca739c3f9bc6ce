"""English words that say nothing of a post's subject."""

import polars as pl
from sklearn.feature_extraction.text import ENGLISH_STOP_WORDS

# scikit-learn's list also holds these, which do name a subject.
_CONTENT = {"amount", "bill", "call", "cry", "detail", "fill", "fire", "interest", "mill", "name", "system"}


def is_stop_word(words: pl.Series) -> pl.Series:
    """Of words in lower case. Contractions count."""
    words = words.str.replace_all("’", "'", literal=True)
    stems = words.str.replace(r"'(s|m|re|ve|d|ll)$", "")
    return stems.is_in(list(ENGLISH_STOP_WORDS)) | words.str.ends_with("n't")


def is_function_word(words: pl.Series) -> pl.Series:
    return is_stop_word(words) & ~words.str.strip_suffix("'s").is_in(list(_CONTENT))
