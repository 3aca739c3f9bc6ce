"""How a character is typed changes no measure of meaning, and every measure of typing still sees it."""

import random
import re
import sys
import unicodedata

import numpy as np
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st
from vaderSentiment.vaderSentiment import SentimentIntensityAnalyzer

import ringtrue
from ringtrue.measures.dictionary import rates
from ringtrue.measures.lexical import lexical_pass
from ringtrue.posts.text import normalising
from ringtrue.posts.text.language import ENGLISH, Languages, detect
from ringtrue.posts.text.normalising import normalised, normalised_text

ANALYZER = SentimentIntensityAnalyzer()
MEANING = ["sentiment", "hedge_count", "superlative_count", "transition_count"]
TWINS = [
    *((f"I don{mark}t like it", "I don't like it") for mark in "’‘ʼ´`′＇"),
    ("a “great” «war»", 'a "great" "war"'),
    ("❤\ufe0f", "❤"),
    ("I❤\ufe0fyou 😭sad", "I ❤ you 😭 sad"),
    ("so sad ☹\ufe0e", "so sad ☹"),
    ("not 👍🏿 good", "not 👍 good"),
    ("never 🤦🏽\u200d♂\ufe0f happy", "never 🤦 happy"),
    ("great… I guess", "great... I guess"),
    ("a cover\u2011up", "a cover-up"),
    ("not – good", "not - good"),
    ("I love it—the best", "I love it - the best"),
    ("I love it--the best", "I love it - the best"),
    ("kind\xa0of\u202fgood", "kind of good"),
    ("ha\u200bte \u2060 wa\u00adr\ufeff", "hate war"),
    ("\u2066love\u2069 lo\u200dve", "love love"),
    ("ＧＲＥＡＴ　ｗａｒ！！ ：）", "GREAT war!! :)"),
    ("𝐥𝐨𝐯𝐞 𝓶𝓪𝔂𝓫𝓮 ʜᴀᴛᴇ ⓦⓐⓡ 🅑🅐🅓 ﬁght b\u0332e\u0332s\u0332t\u0332", "love maybe hate war BAD fight best"),
    ("good‼\ufe0f", "good!!"),
    ("a re\u0301sume\u0301 of war", "a résumé of war"),
    ("Kind.\u200b Of course", "Kind. Of course"),
]


def measured(texts, **options):
    return lexical_pass(pl.Series(texts), pl.zeros(len(texts), eager=True), **options)


def assert_same_meaning(typed, plain):
    one, other = measured(typed), measured(plain)
    assert one.values.select(MEANING).rows() == other.values.select(MEANING).rows()
    rows = np.arange(len(typed))
    assert np.array_equal(one.topics(rows).toarray(), other.topics(rows).toarray())


@pytest.mark.parametrize(("typed", "plain"), TWINS)
def test_a_post_means_what_its_plainly_typed_twin_means(typed, plain):
    assert_same_meaning([typed], [plain])
    assert measured([typed]).values["sentiment"].item() == ANALYZER.polarity_scores(plain)["compound"]


def test_any_mixture_of_ways_to_type():
    draw = random.Random(0)
    posts = [draw.choices(TWINS, k=draw.randint(1, 6)) for _ in range(500)]
    assert_same_meaning(*([" ".join(twin[side] for twin in post) for post in posts] for side in (0, 1)))


def test_as_typed_keeps_the_packages_scores():
    texts = [typed for typed, _ in TWINS]
    ours = measured(texts, sentiment_text="as_typed").values["sentiment"].to_list()
    assert ours == [ANALYZER.polarity_scores(text)["compound"] for text in texts]
    assert ours[0] > 0 > measured(texts).values["sentiment"][0]


def test_measures_of_typing_see_the_characters_as_typed():
    values = measured(["so…", "so...", "❤\ufe0f", "❤", "a—b", "a - b"]).values
    assert values["char_count"].to_list() == [3, 5, 2, 1, 3, 5]
    assert values["punctuation_count"].to_list() == [0, 3, 0, 0, 0, 0]
    assert values["word_count"].to_list() == [1, 1, 1, 1, 1, 3]


@pytest.mark.parametrize("text", ["great™ x² ½", "ทำงาน", "می\u200cخواهم", "ㅋㅠ", "¯\\_(ツ)_/¯", "naïve İı"])
def test_what_is_no_other_way_to_type_stays(text):
    assert normalised_text(text) == text


def test_every_character_has_one_final_form_and_none_is_passed_over():
    known = [each for each in map(chr, range(sys.maxunicode + 1)) if unicodedata.name(each, "")]
    once = normalised(pl.Series(known))
    assert normalised(once).equals(once)
    skipped = [each for each in known if not normalising._UNUSUAL.match(each)]
    assert [each for each in skipped if normalising._plain(each) != each] == []


@given(st.text())
def test_decomposing_a_text_changes_nothing(text):
    text = re.sub("[\u0332-\u0336]", "", text)
    assert normalised_text(unicodedata.normalize("NFD", text)) == normalised_text(text)


def test_a_dictionarys_terms_and_the_posts_may_be_typed_in_any_way():
    texts = pl.Series(["don’t cafe\u0301 ❤\ufe0f …", "don't café ❤ ...", "ｄｏｎ`ｔ 𝐜𝐚𝐟é ❤ 👍🏿"])
    dictionary = {"words": ["don´t", "cafe\u0301"], "heart": ["❤\ufe0f"], "dots": ["…"], "tone": ["🏿"]}
    found = rates(dictionary, texts, measured(texts).words, Languages.all_in(ENGLISH, 3))
    assert {name: values.tolist() for name, values in found} == {
        "words": [1, 1, 1],
        "heart": [0.5, 0.5, 0.5],
        "dots": [0.5, 0.5, 0],
        "tone": [0, 0, 0.5],
    }


def test_styled_english_is_english_among_other_languages():
    plain = "this is what they have been saying about the war"
    wide = "".join(chr(ord(each) + 0xFEE0) if each != " " else each for each in plain)
    german = ["Das ist nicht gut, und wir haben es auch schon gesagt"] * 30
    languages = detect(pl.Series([wide, plain, *german]), given=["de", "en"])
    assert languages.each("is_english").tolist()[:3] == [True, True, False]


def test_score_gives_both_apostrophes_one_sentiment_and_keeps_the_text():
    texts = ["I don’t like it", "I don't like it"]
    table = ringtrue.score(texts, no_models=True, quiet=True)
    assert table["sentiment"].to_list() == [-0.2755, -0.2755]
    assert table["text"].to_list() == texts
