"""English words that say nothing of a post's subject."""

import polars as pl

# scikit-learn's list also holds these, which do name a subject.
_CONTENT = {"amount", "bill", "call", "cry", "detail", "fill", "fire", "interest", "mill", "name", "system"}
# Someone on every large platform has taken each of these as a name. In a sentence they name nobody.
# It leaves out stop words that are also first names, such as "will" and "may".
NOBODYS_NAME = frozenset(
    "about all also and any are because been but can com could did does for from had has have her here him "  # noqa: SIM905
    "his how http https into its just like more not now one only org our out she should some than that the "
    "their them then there these they this too very was were what when where which who why with would www "
    "yes you your".split()
)
# Retrieval ignores only these. Others would change the prompts, and so disown all stored replies.
UNSEARCHED = frozenset(
    "a an and are as at be but by for if in into is it no not of on or such that the their then there these "  # noqa: SIM905
    "they this to was will with".split()
)


def is_stop_word(words: pl.Series) -> pl.Series:
    """Of words in lower case. Contractions count."""
    from sklearn.feature_extraction.text import ENGLISH_STOP_WORDS  # slow to import, and reading needs none

    words = words.str.replace_all("’", "'", literal=True)
    stems = words.str.replace(r"'(s|m|re|ve|d|ll)$", "")
    return stems.is_in(list(ENGLISH_STOP_WORDS)) | words.str.ends_with("n't")


def is_function_word(words: pl.Series) -> pl.Series:
    return is_stop_word(words) & ~words.str.strip_suffix("'s").is_in(list(_CONTENT))
