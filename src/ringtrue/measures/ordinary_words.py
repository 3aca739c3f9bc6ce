"""Which words are ordinary English, by public word lists."""

import polars as pl
from vaderSentiment.vaderSentiment import SentimentIntensityAnalyzer

from ringtrue.measures.tokens import Words
from ringtrue.measures.topics import topic_hits
from ringtrue.measures.word_lists import HEDGES, SUPERLATIVES, TRANSITIONS


def is_ordinary(words: pl.Series) -> pl.Series:
    """Of distinct lower-case words: whether Empath, VADER or ringtrue lists each."""
    listed = [*SentimentIntensityAnalyzer().lexicon, *HEDGES, *SUPERLATIVES, *TRANSITIONS]
    each_alone = Words.unmerged(words.reshape((-1, 1)).arr.to_list())
    in_a_topic = pl.Series(topic_hits(each_alone, each_alone.vocabulary)[1] > 0)
    return (words.is_in(listed) | in_a_topic) & words.str.contains("^[a-z]+$")
