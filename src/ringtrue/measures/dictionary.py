"""Rates of a dictionary's categories: the terms of each that a post holds, for each of its words."""

from collections.abc import Iterable, Iterator, Mapping, Sequence

import numpy as np
import polars as pl
from scipy import sparse

from ringtrue.measures.tokens import Words
from ringtrue.posts.text.language import Languages, with_gaps
from ringtrue.posts.text.normalising import normalised, normalised_text
from ringtrue.stats.arrays import Floats

Dictionary = Mapping[str, Sequence[str]]  # category -> terms

_LETTERS = r"[\p{L}\p{N}][\p{L}\p{N}\p{M}\u200c\u200d]*"
_WORD = rf"{_LETTERS}(?:'{_LETTERS})*'?\*?"


def _parts(terms: list[str], languages: Languages) -> dict[str, tuple[str, ...]]:
    """The words and stems of each term, cut as posts are; none for a mark such as `?`."""
    plain = normalised(pl.Series(terms, dtype=pl.String)).str.strip_chars()
    if not languages.is_english:
        plain = with_gaps(languages.main.with_small_i(plain))
    plain = plain.str.to_lowercase()
    are_words = plain.str.contains(rf"^{_WORD}(?:[\s-]+{_WORD})*$")
    cut = zip(terms, plain.str.extract_all(_WORD).to_list(), are_words, strict=True)
    return {term: tuple(words) if is_worded else () for term, words, is_worded in cut}


def _matches(vocabulary: pl.Series, patterns: list[str]) -> sparse.csc_array:
    """Vocabulary × patterns, each a word or a stem that ends in `*`."""
    known = pl.DataFrame({"key": patterns}, schema={"key": pl.String}).with_row_index("column")
    words = pl.DataFrame({"key": vocabulary}).with_row_index("row")
    lengths = sorted({len(each) - 1 for each in patterns if each.endswith("*")})
    spellings = [pl.col("key"), *(pl.col("key").str.head(length) + "*" for length in lengths)]
    found = pl.concat(words.with_columns(each).join(known, on="key") for each in spellings).unique()
    places = found["row"].to_numpy(), found["column"].to_numpy()
    return sparse.csc_array((np.ones(len(found), dtype=bool), places), shape=(len(words), len(patterns)))


def rates(
    dictionary: Dictionary, texts: pl.Series, words: Words, languages: Languages
) -> Iterator[tuple[str, Floats]]:
    """Terms of one category that start at the same word count once."""
    split = _parts([term for terms in dictionary.values() for term in terms], languages)
    columns = {part: place for place, part in enumerate({part for own in split.values() for part in own})}
    matches, rows = _matches(words.vocabulary, list(columns)), words.rows

    plain_texts = texts if all(split.values()) else normalised(texts)  # only marks are sought in the text

    def fits(parts: Sequence[str]) -> np.ndarray:
        return matches[:, [columns[part] for part in parts]].sum(axis=1) > 0

    for category, terms in dictionary.items():
        is_start = fits([split[term][0] for term in terms if len(split[term]) == 1]).take(words.ids)
        if phrases := [split[term] for term in terms if len(split[term]) > 1]:
            openings = np.flatnonzero(fits([phrase[0] for phrase in phrases]).take(words.ids))
            room = words.offsets[rows[openings] + 1] - openings
            for phrase in phrases:
                starts = openings[room >= len(phrase)]
                for step, part in enumerate(phrase):
                    starts = starts[fits([part])[words.ids[starts + step]]]
                is_start[starts] = True
        counts = np.bincount(rows[is_start], minlength=len(words))
        marks = {term.strip(): normalised_text(term).strip() for term in terms if not split[term]}
        counts += _count_marks(plain_texts, filter(None, marks.values()))
        # Of a skin tone, say, normalising leaves nothing.
        counts += _count_marks(texts, (typed for typed, plain in marks.items() if not plain))
        yield category, counts / np.maximum(words.lengths, 1)


def _count_marks(texts: pl.Series, marks: Iterable[str]) -> np.ndarray | int:
    pattern = "|".join(map(pl.escape_regex, sorted(marks, key=len, reverse=True)))
    return texts.str.count_matches(f"(?i){pattern}").to_numpy() if pattern else 0
