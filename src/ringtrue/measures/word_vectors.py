"""The meaning of single English words, from the static vectors that come with the package wordllama."""

from functools import cache
from importlib.metadata import distribution
from typing import Any

import numpy as np
import polars as pl
from numpy.typing import NDArray
from scipy import sparse

from ringtrue.measures.tokens import Words

PACKAGE = "wordllama"
_FILES = "tokenizers/l2_supercat_tokenizer_config.json", "weights/l2_supercat_256.safetensors"


@cache
def _loaded() -> tuple[Any, NDArray[np.float16]]:
    """Read from its files, since importing the package would set up the user's logging."""
    from safetensors.numpy import load_file
    from tokenizers import Tokenizer

    tokenizer, weights = (str(distribution(PACKAGE).locate_file(f"{PACKAGE}/{name}")) for name in _FILES)
    return Tokenizer.from_file(tokenizer), next(iter(load_file(weights).values()))


def word_vectors(words: pl.Series) -> NDArray[np.float32]:
    """Each is the sum of its pieces. A word that says more has a longer vector."""
    tokenizer, pieces = _loaded()
    ids = [
        tokenizer.encode(word, add_special_tokens=False).ids
        for word in words.str.strip_prefix("#").str.head(40)
    ]
    used, columns = np.unique(
        np.array([each for own in ids for each in own], dtype=np.intp), return_inverse=True
    )
    starts = np.cumsum([0, *map(len, ids)])
    sums = sparse.csr_array((np.ones(len(columns), np.float32), columns, starts), shape=(len(ids), len(used)))
    return sums @ pieces[used].astype(np.float32)


def uses_of(words: Words) -> tuple[Any, pl.Series]:
    """Post × word, 1 where the post has it; and the words, which are only those that occur."""
    used, columns = np.unique(words.ids, return_inverse=True)
    uses = sparse.csr_array(
        (np.ones(len(columns), np.float32), columns, words.offsets), shape=(len(words), len(used))
    )
    uses.sum_duplicates()
    return uses.sign(), words.vocabulary.gather(used)


def unit(vectors: NDArray[Any]) -> NDArray[Any]:
    return vectors / np.maximum(np.linalg.norm(vectors, axis=1, keepdims=True), 1e-9)
