"""The test that needs no list: an opening, an ending or a whole text that only one side keeps using."""

from collections.abc import Iterable, Iterator
from itertools import takewhile
from typing import NamedTuple

import numpy as np
import polars as pl
from scipy import stats

from ringtrue.comparison.corpus.sides import Comparison
from ringtrue.posts.text.language import UNSPACED_LETTER
from ringtrue.posts.text.prepare import with_code_points
from ringtrue.stats.arrays import Mask

WHOLE, OPENING, ENDING = "whole text", "opening", "ending"
_TOKEN = rf"\s*(?:{UNSPACED_LETTER}|[#@]?\w+(?:['’]\w+)*|\S)"
_BACKWARDS = rf"\s*(?:{UNSPACED_LETTER}|\w+(?:['’]\w+)*[#@]?|\S)"
_LONGEST, _READ = 8, 160  # tokens; characters at each end
_COMMON, _ABSENT, _FEWEST, _P_VALUE = 0.05, 0.1, 6, 0.001  # of the side's posts; of that share
_OF_UNKNOWN_WRITERS = 0.075  # one of them may have the habit
_MOST_OF_IT = 0.9
# No sentence of a person's begins or ends with these.
_MARKUP = r"[\[\]{}<>|=_~`*\\]|:\s*$|--|^\W*\(|\w\)$"


class Phrase(NamedTuple):
    kind: str
    text: str
    side: int
    posts: Mask
    is_markup: bool


def one_sided_phrases(sample: Comparison, texts: pl.Series, among: Mask) -> Iterator[Phrase]:
    """For each side, the commonest of each kind `among` these posts of a balanced sample."""
    texts = with_code_points(texts).str.strip_chars()
    heads = texts.str.head(_READ).str.extract_all(_TOKEN)
    tails = texts.str.tail(_READ).str.reverse().str.extract_all(_BACKWARDS)
    sizes = range(1, _LONGEST + 1)
    choices: dict[str, Iterable[pl.Series]] = {
        WHOLE: [texts],
        OPENING: (heads.list.head(size).list.join("") for size in sizes),
        ENDING: (tails.list.head(size).list.join("").str.reverse() for size in sizes),
    }
    fewest = max(_FEWEST, _COMMON * np.bincount(sample.design.synthetic).min())
    for kind, parts in choices.items():
        # Where no phrase is common, no longer one is.
        keyed = list(takewhile(lambda each: (each[1].unique_counts() >= fewest).any(), map(_keyed, parts)))
        for side in (1, 0):
            found = [own for each in keyed if (own := _commonest(sample, *each, among, side, kind))]
            most = max((each.posts.sum() for each in found), default=0)
            # The longest that says nearly as much.
            for phrase in [each for each in found if each.posts.sum() >= _MOST_OF_IT * most][-1:]:
                among = among & ~phrase.posts
                yield phrase


def _keyed(parts: pl.Series) -> tuple[pl.Series, pl.Series]:
    return parts, parts.str.to_lowercase().str.replace_all(r"\d+", "0").str.replace_all(r"\s+", " ")


def _commonest(
    sample: Comparison, parts: pl.Series, keys: pl.Series, among: Mask, side: int, kind: str
) -> Phrase | None:
    is_own = sample.design.synthetic == side
    # Hashtags, mentions, links and emoji are measured, and real people share a greeting or a full stop.
    words = (
        pl.col("key")
        .str.replace_all(r"[#@]\w+|(?:https?|www)\S*|\S*/\S*", "")
        .str.count_matches(rf"{UNSPACED_LETTER}|\w+")
    )
    is_telling = (words >= (1 if side else 3)) | (pl.col("key").str.count_matches(r"[\[\]{}<>|=~`*\\-]") > 1)
    counts = (
        pl.DataFrame({"key": keys, "own": is_own})
        .filter(among)
        .group_by("key")
        .agg(pl.col("own").sum(), other=(~pl.col("own")).sum())
        .filter(
            pl.col("own") >= max(_FEWEST, _COMMON * is_own.sum()), pl.col("other") <= _ABSENT * pl.col("own")
        )
        .filter(is_telling)
        .sort("own", "key", descending=True)
    )
    for key, own, other in counts.rows():
        posts, size = (keys == key).to_numpy() & among, is_own.sum()
        p_value = stats.fisher_exact([[own, size - own], [other, (~is_own).sum() - other]]).pvalue
        if p_value < _P_VALUE and is_widespread(sample, posts & is_own, is_own):
            text = parts.filter(posts & is_own)[0].strip()
            return Phrase(
                kind,
                text,
                side,
                posts,
                pl.Series([text]).str.replace_all(r"[#@]\w+", "").str.contains(_MARKUP).item(),
            )
    return None


def is_widespread(sample: Comparison, posts: Mask, side: Mask) -> bool:
    """Not the habit of one or two authors or threads, unless the side has hardly more."""
    if not sample.column("is_placed")[side].any():
        return bool(posts.sum() >= _OF_UNKNOWN_WRITERS * side.sum())
    for kind in sample.clustered_by:
        codes = sample.column(f"{kind}_code")
        names, counts = np.unique(codes[posts], return_counts=True)
        largest = np.argsort(-counts, kind="stable")[:2]
        theirs = np.isin(codes[side], names[largest]).mean()
        if counts[largest].sum() / posts.sum() > max(0.5, 1.5 * theirs):
            return False
    return True
