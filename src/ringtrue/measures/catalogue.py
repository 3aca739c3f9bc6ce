"""Every built-in measure. `audit`, `score`, `select` and a study all read this tuple."""

from ringtrue.core.words import label
from ringtrue.measures.measure import Measure

BUILT_IN = (
    Measure("word_count", "Word count", "size", is_count=True),
    Measure("char_count", "Character count", "size", is_count=True),
    Measure("avg_word_length", "Word length", "size"),
    Measure("sentence_count", "Sentence count", "size", is_count=True),
    Measure("sentence_length_variance", "Variance of sentence length", "size"),
    Measure("clauses_per_sentence", "Clauses per sentence", "size"),
    Measure("punctuation_count", "Punctuation marks", "surface", is_count=True),
    Measure("punctuation_ratio", "Share of punctuation", "surface"),
    Measure("uppercase_count", "Capital letters", "surface", is_count=True, languages="cased"),
    Measure("uppercase_ratio", "Share of capital letters", "surface", languages="cased"),
    Measure("mention_count", "Mentions", "surface", is_count=True),
    Measure("hashtag_count", "Hashtags", "surface", is_count=True),
    Measure("link_count", "Links", "surface", is_count=True),
    Measure("emoji_count", "Emoji", "surface", is_count=True),
    Measure("transition_count", "Transition words", "word classes", is_count=True, languages="english"),
    Measure("superlative_count", "Superlatives", "word classes", is_count=True, languages="english"),
    Measure("hedge_count", "Hedges", "word classes", is_count=True, languages="english"),
    Measure("type_token_ratio", "Type–token ratio", "variety"),
    Measure("trigram_repeats", "Repeated trigrams", "variety", is_count=True),
    Measure("word_entropy", "Word entropy", "variety"),
    Measure("sentiment", "Sentiment", "affect", languages="english"),
)
LEXICAL = {each.name: each for each in BUILT_IN if not each.compute}
# By default. A classifier computes it.
MEASURES = {
    each.name: each for each in (*BUILT_IN, Measure("toxicity", "Toxicity", "affect", languages="english"))
}
EMPATH = Measure("topics", "Topics", languages="english")  # many numbers, with a table of their own


def describe(name: str) -> Measure:
    """One of our measures or, for any other name, one of the user's."""
    return MEASURES.get(name) or Measure(name, name)


def in_a_sentence(name: str) -> str:
    return MEASURES[name].label.lower() if name in MEASURES else label(name, 48)
