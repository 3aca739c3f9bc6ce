import random

import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st
from vaderSentiment import vaderSentiment as vader

from ringtrue.measures.sentiment import sentiment
from ringtrue.measures.tokens import tokenise
from ringtrue.posts.text.prepare import SPACE

ANALYZER = vader.SentimentIntensityAnalyzer()


def assert_equal_to_the_package(texts):
    ours = sentiment(tokenise(pl.Series(texts, dtype=pl.String)), "as_typed").tolist()
    theirs = [ANALYZER.polarity_scores(text)["compound"] for text in texts]
    assert [row for row in zip(texts, ours, theirs, strict=True) if abs(row[1] - row[2]) > 1e-9] == []


def worth(*valences):
    return [next(word for word, value in ANALYZER.lexicon.items() if value == wanted) for wanted in valences]


def drawn_posts(parts, n, gaps=(" ",), longest=12):
    draw = random.Random(0)

    def part():
        text = draw.choice(parts)
        return draw.choice([text] * 5 + [text.upper()]) + draw.choice(gaps)

    return ["".join(part() for _ in range(draw.randint(0, longest))) for _ in range(n)]


@pytest.mark.parametrize(
    "text",
    [
        *("", "!!!", "good😀bad", "😀😀!", "good 🔛", "❤️", "good\x1cbad", "good\u200bbad", "\u212aill it"),
        *("GOOD ǅ", "GOOD ª", "GOOD 1", "ok! :) (good) :-Þ", "no no good", "NO good day", "kind of good"),
        *("it is not so good", "least good", "at least good", "it was the shit", "good??", "good????"),
    ],
)
def test_quirks(text):
    assert_equal_to_the_package([text])


def test_every_entry_of_both_lexicons():
    assert_equal_to_the_package([*ANALYZER.lexicon, *(f"so{picture}good" for picture in ANALYZER.emojis)])


def test_rules_in_combination():
    rules = "no or nor never so this without doubt least at very but kind of not isn't barely it it good bad"
    phrases = [*vader.SPECIAL_CASES, "kind of", "sort of", "just enough", "never so", "without doubt"]
    assert_equal_to_the_package(drawn_posts(rules.split() * 2 + phrases, 20_000))


def test_but_weighs_the_first_equal_valence():
    assert_equal_to_the_package(
        drawn_posts(["but", "but", *worth(0.5, 1, 1.5, 2, 3, -1, -2)], 4000, longest=20)
    )


def test_rounding_decides_the_emphasis_where_valences_cancel():
    assert_equal_to_the_package(drawn_posts(["!", *worth(0.1, 0.2, 0.3, -0.1, -0.2, -0.3)], 4000, longest=7))


def test_emoji_punctuation_and_white_space():
    parts = [
        "good",
        "bad",
        "no",
        "very",
        "ok",
        ":)",
        "<3",
        "😀",
        "💔",
        "🔛",
        "\ufe0f",
        "!",
        "?",
        ".",
        "'",
        "é",
    ]
    assert_equal_to_the_package(drawn_posts(parts, 5000, gaps=[*SPACE, *[""] * 30]))


@given(
    st.lists(
        st.lists(st.text(max_size=4) | st.sampled_from([" GOOD ", " bad", "not ", " but "])).map("".join)
    )
)
def test_any_text(texts):
    assert_equal_to_the_package(texts)
