import random

import numpy as np
import polars as pl
from empath import Empath

from ringtrue.measures.lexical import lexical_pass
from ringtrue.measures.topics import topic_names

EMPATH = Empath()


def topics(texts, **options):
    return lexical_pass(pl.Series(texts), pl.zeros(len(texts), eager=True), **options)


def package_rates(texts):
    return np.array([list(EMPATH.analyze(text, normalize=True).values()) for text in texts])


def test_the_paper_protocol_equals_the_package_on_every_term():
    draw = random.Random(0)
    terms = sorted({term for terms in EMPATH.cats.values() for term in terms})
    parts = terms * 2 + ["Love", "hate!", "#war", "😀"] * 200
    draw.shuffle(parts)
    texts = ["".join(part + draw.choice(" \n\t\xa0\x1f") for part in parts[at::60]) for at in range(60)]
    measured = topics(texts, topic_tokens="package")
    assert topic_names() == tuple(EMPATH.cats)
    assert len(topic_names()) == 194
    assert np.array_equal(measured.topics(np.arange(len(texts))).toarray(), package_rates(texts))


def test_the_default_sees_through_case_punctuation_and_hashtags_but_not_mentions():
    rates = topics(["Love, HATE! #war @money — 😀"]).topics(np.arange(1)).toarray()
    assert rates.any()
    assert np.array_equal(rates, package_rates(["love hate war someones_name"]))


def test_a_post_without_words_has_no_topic():
    assert topics(["😀", ""]).hits.nnz == 0
