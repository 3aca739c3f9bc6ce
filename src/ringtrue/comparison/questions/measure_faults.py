"""The cause of a gap in a measure, and which gaps only follow from the length of the posts."""

from dataclasses import replace

import numpy as np

from ringtrue.comparison.causes import (
    CONVENTIONS,
    LENGTH,
    OWN_MEASURE,
    TONE,
    TYPING,
    WORDING,
    Cause,
    Fault,
)
from ringtrue.comparison.closeness import WIDTH
from ringtrue.comparison.corpus.sides import Comparison
from ringtrue.comparison.wording import COUNTED, means
from ringtrue.core.tables import Row
from ringtrue.core.words import percent, sentence
from ringtrue.measures.catalogue import MEASURES
from ringtrue.stats.significance import is_significant

_OF_MEASURES = dict.fromkeys(("word_count", "char_count"), LENGTH)
_OF_MEASURES |= dict.fromkeys(("mention_count", "hashtag_count", "link_count", "emoji_count"), CONVENTIONS)
_FAR_MORE = 5  # times as many, which longer posts alone seldom bring
_OF_FAMILIES = {"affect": TONE, "surface": TYPING}
# Each of these is length again, or has a share that speaks for it.
_GROW = "sentence_count", "sentence_length_variance", "punctuation_count", "uppercase_count"


def cause_of(row: Row) -> Cause:
    if (name := row["statistic"]) not in MEASURES:
        return OWN_MEASURE
    return _OF_MEASURES.get(name) or _OF_FAMILIES.get(MEASURES[name].family, WORDING)


def with_aim(fault: Fault, posts: Comparison) -> Fault:
    """With the real figures that its advice needs."""
    if fault.cause not in (LENGTH, CONVENTIONS) or fault.place:
        return fault
    is_real = ~posts.design.synthetic
    if fault.cause == CONVENTIONS:
        share = (posts.values(fault.about)[is_real] > 0).mean()
        return replace(fault, aim=f"Of the real posts, {percent(share)} have {COUNTED[fault.about]}.")
    real, made = posts.design.means(posts.values("word_count"))
    if fault.row["aspect"] != WIDTH and abs(made / real - 1) > 0.1:  # a prompt asks for words
        fault = replace(fault, sentence=sentence(means("word_count", real, made)))
    low, middle, high = np.quantile(posts.values("word_count")[is_real], [0.1, 0.5, 0.9])
    aim = f"The real median is {middle:,.0f} words, and eight posts in ten have {low:,.0f} to {high:,.0f}."
    return replace(fault, aim=aim)


def follows_length(fault: Fault) -> bool:
    """Where the lengths are off: whether this gap is gone between posts of equal length."""
    row, known = fault.row, MEASURES.get(fault.about)
    if fault.about in _GROW or row["aspect"] == WIDTH or (known and known.family == "variety"):
        return True
    low, high = sorted((row["mean_observed"], row["mean_synthetic"]))
    if fault.cause == CONVENTIONS and high > _FAR_MORE * low:
        return False
    if np.isnan(rest := row.get("adjusted_difference", np.nan)):
        return False
    is_small = rest / row["difference"] < 0.5 or abs(rest) < row["margin"] * row["sd_observed"]
    return is_small or not is_significant(row["adjusted_q_value"])
