import random
import time

import numpy as np
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st

from ringtrue.core.schema import MAX_POST_CHARACTERS
from ringtrue.measures.catalogue import MEASURES, describe
from ringtrue.measures.lexical import lexical_pass
from ringtrue.measures.tokens import Words
from ringtrue.posts.text import chunks
from ringtrue.posts.text.prepare import prepare


def measured(texts):
    posts = prepare(pl.Series(texts, dtype=pl.String))
    return lexical_pass(posts["prepared"], posts["link_count"])


def spelled(words):
    return [words.vocabulary.gather(ids).to_list() for ids in np.split(words.ids, words.offsets[1:-1])]


def test_words():
    words = measured(["Don’t STOP, well-known @Ann.bsky.social!", "😀", "u/Bob #Vote❤️ x_y _it_ 3.5"]).words
    first, last = (
        ["don't", "stop", "well", "known", "@ann.bsky.social"],
        ["u/bob", "#vote", "x_y", "it", "3", "5"],
    )
    assert spelled(words) == [first, [], last]
    assert spelled(words.take([2, 1, 2, 0])) == [last, [], last, first]
    assert spelled(words.take([True, False, False])) == [first]
    assert (words.ids.dtype, words.offsets.dtype) == (np.int32, np.int64)


def test_work_on_the_counts_leaves_the_words_in_order():
    words = measured(["c b a b"]).words
    counts = words.counts()
    counts.sum_duplicates()
    assert counts.data.tolist() == [1, 2, 1]
    assert spelled(words) == [["c", "b", "a", "b"]]


def test_strings_whose_hashes_collide_keep_their_own_ids(monkeypatch):
    monkeypatch.setattr(pl.Series, "hash", lambda strings, seed: strings.str.len_bytes().cast(pl.UInt64))
    rows = [["a", "b", "cc", "a"], ["dd", "b", "e", "cc"]]
    words = Words.of(pl.Series(rows))
    assert spelled(words) == rows
    assert len(words.vocabulary) == 5


@pytest.mark.parametrize(("chunk_bytes", "workers"), [(1, 4), (700, 1), (3000, 3)])
def test_results_are_identical_for_any_chunks_and_workers(monkeypatch, chunk_bytes, workers):
    draw = random.Random(0)
    parts = ["not", "very", "GOOD", "bad", "but", "kind of", "in fact", "love", "war.", "money!", "😀"]
    parts += ["&amp;", "@ann", "https://t.co/a", "\\n"]
    texts = [" ".join(draw.choices(parts, k=draw.randrange(60))) for _ in range(50)]
    whole = measured(texts)
    monkeypatch.setattr(chunks, "CHUNK_BYTES", chunk_bytes)
    monkeypatch.setattr(pl, "thread_pool_size", lambda: workers)
    split = measured(texts)
    assert split.values.equals(whole.values)
    assert np.array_equal(split.hits.toarray(), whole.hits.toarray())
    assert split.words.vocabulary.equals(whole.words.vocabulary)
    assert np.array_equal(split.words.ids, whole.words.ids)
    assert np.array_equal(split.words.offsets, whole.words.offsets)


@given(st.lists(st.text()))
def test_any_text_gets_finite_measures(texts):
    result = measured(texts)
    assert result.values.columns == [name for name in MEASURES if name != "toxicity"]
    assert np.isfinite(result.values.to_numpy()).all()
    assert len(result.values) == result.hits.shape[0] == len(result.words) == len(texts)


@pytest.mark.parametrize(
    "unit",
    [
        "good but bad ",
        "😀",
        "!?.",
        "<",
        "<a href=",
        "[a](",
        "x.com/(",
        "\\n",
        "&amp;",
        "@a.",
        "#1",
        "a.",
        " ",
    ],
)
def test_the_longest_post_takes_no_quadratic_time(unit):
    start = time.process_time()
    result = measured(["a" + unit * (MAX_POST_CHARACTERS // len(unit) - 2) + "a"])
    assert time.process_time() - start < 3
    assert result.values["word_count"][0] >= 1


def test_a_users_classifier_is_described_by_its_name():
    assert (describe("irony").label, describe("irony").family) == ("irony", "your own")
    assert describe("word_count").is_count
