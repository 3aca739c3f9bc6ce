import math
import re
import statistics
from collections import Counter

import emoji
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st

from ringtrue.measures.lexical import lexical_pass
from ringtrue.measures.word_lists import HEDGES, SUPERLATIVES, TRANSITIONS

LISTS = {"transition_count": TRANSITIONS, "superlative_count": SUPERLATIVES, "hedge_count": HEDGES}


def values(*texts):
    return lexical_pass(pl.Series(texts, dtype=pl.String), pl.zeros(len(texts), eager=True)).values


def test_a_post_worked_by_hand():
    # Pieces of 8, 1, 5, 4, 1, 5, 4, 4, 5 and 1 characters; sentences of 4, 3 and 2 words.
    row = values("However, I think so!! I think so?! @Ann #best 😀").row(0, named=True)
    del row["sentiment"]
    assert row == pytest.approx(
        {
            "word_count": 10,
            "char_count": 47,
            "avg_word_length": 3.8,
            "sentence_count": 3,
            "sentence_length_variance": 2 / 3,
            "clauses_per_sentence": 4 / 3,
            "punctuation_count": 5,
            "punctuation_ratio": 5 / 47,
            "uppercase_count": 4,
            "uppercase_ratio": 4 / 47,
            "mention_count": 1,
            "hashtag_count": 1,
            "link_count": 0,
            "emoji_count": 1,
            "transition_count": 1,
            "superlative_count": 0,
            "hedge_count": 2,
            "type_token_ratio": 6 / 9,
            "trigram_repeats": 1,
            "word_entropy": 6 / 9 * math.log2(9 / 2) + 3 / 9 * math.log2(9),
        }
    )


@pytest.mark.parametrize(
    ("text", "name", "expected"),
    [
        ("Dr. J. Smith of the U.S. paid 3.50, e.g. today.", "sentence_count", 1),
        ("He said “go.” So did I. Fine… ok", "sentence_count", 4),
        ("one\n\n\ntwo\n", "sentence_count", 2),
        ("Great!😀 Yes! 😀 !!!", "sentence_count", 2),
        ("😀", "sentence_count", 1),
        ("ann@example.com, menu/item, 5 @ 3", "mention_count", 0),
        (".@ann (@bob.bsky.social) u/cy /u/di @ed@example.social", "mention_count", 5),
        ("C# is #1, a#b # x", "hashtag_count", 0),
        ("#a,#2022vote (#été) #️⃣", "hashtag_count", 3),
        ("👨‍👩‍👧🇺🇸🇫🇷👍🏽1️⃣ 1 # ★ ♪", "emoji_count", 5),
        ("ÉTÉ Ωω ß 1", "uppercase_count", 4),
        ("my enthusiasm", "transition_count", 0),
        ("I walked in. Fact is", "transition_count", 0),
        ("On the other hand, THUS", "transition_count", 2),
        ("an honest protest in the west", "superlative_count", 0),
        ("the Biggest, the worst!", "superlative_count", 2),
        ("Don’t don't DON'T!", "type_token_ratio", 1 / 3),
        ("no no no no no", "trigram_repeats", 1),
        ("no no no", "trigram_repeats", 0),
        ("no " * 7, "word_entropy", 0),
        ("?!", "type_token_ratio", 0),
    ],
)
def test_awkward_cases(text, name, expected):
    assert values(text)[name][0] == expected


def test_every_emoji_of_the_emoji_package_is_one():
    assert set(values(*(f"a{picture}b" for picture in emoji.EMOJI_DATA))["emoji_count"]) == {1}


@pytest.mark.parametrize("name", LISTS)
def test_every_listed_entry_counts_once(name):
    assert set(values(*LISTS[name])[name]) == {1}


def plain_python(text):
    """The documented definitions, for text with simple mentions and no abbreviations."""
    pieces = text.split()
    stretches = re.split(r"\n|[.!?][)😀]*(?=\s)", text)
    found = [re.findall(r"\B[@#]\w+|\w+(?:'\w+)*", stretch.lower()) for stretch in stretches]
    sentences = [words for words in found if words] or [[]]
    words = [word for sentence in sentences for word in sentence]
    marks, capitals = sum(map(text.count, ".!?,;:")), sum(map(str.isupper, text))
    trigrams = Counter(zip(words, words[1:], words[2:], strict=False))
    spaced = " | ".join(f" {'  '.join(sentence)} " for sentence in sentences)
    return {
        "word_count": len(pieces),
        "char_count": len(text),
        "avg_word_length": statistics.mean(map(len, pieces or [""])),
        "sentence_count": len(sentences),
        "sentence_length_variance": statistics.pvariance(map(len, sentences)),
        "clauses_per_sentence": 1 + text.count(",") / len(sentences),
        "punctuation_count": marks,
        "punctuation_ratio": marks / (len(text) or 1),
        "uppercase_count": capitals,
        "uppercase_ratio": capitals / (len(text) or 1),
        "mention_count": sum(word[0] == "@" for word in words),
        "hashtag_count": sum(word[0] == "#" for word in words),
        "emoji_count": emoji.emoji_count(text),
        "type_token_ratio": len(set(words)) / (len(words) or 1),
        "trigram_repeats": sum(n > 1 for n in trigrams.values()),
        "word_entropy": -sum(n / len(words) * math.log2(n / len(words)) for n in Counter(words).values()),
    } | {
        name: sum(spaced.count(f" {entry.replace(' ', '  ')} ") for entry in entries)
        for name, entries in LISTS.items()
    }


WORDS = ["in", "fact", "In fact", "kind", "of", "BEST", "it's", "Été", "@ann", "#tag", "go go go", "😀", "42"]
GAPS = [" ", " ", " ", "  ", ", ", ". ", "?! ", ".) ", "\n", "-", ";", "\xa0", "\x1c", " ... "]
POSTS = st.lists(st.tuples(st.sampled_from(WORDS), st.sampled_from(GAPS)).map("".join), max_size=25).map(
    "".join
)


@given(st.lists(POSTS, min_size=1, max_size=8))
def test_every_measure_equals_plain_python(texts):
    measured = values(*texts).drop("link_count", "sentiment")
    for text, row in zip(texts, measured.iter_rows(named=True), strict=True):
        assert row == pytest.approx(plain_python(text))
