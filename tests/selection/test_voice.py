"""`population` keeps replies as like their authors as real ones are."""

import random
from dataclasses import replace

import numpy as np
import polars as pl
import pytest
from fixtures.replies import sentence
from scipy import sparse
from sklearn.kernel_ridge import KernelRidge

import ringtrue
from ringtrue.selection import merit, objective, pool
from ringtrue.selection.block import describe_block


def test_a_real_reply_is_scored_by_a_regression_that_has_not_seen_it(data):
    candidates, reference = (pool.usable(ringtrue.read(each, quiet=True), "posts") for each in data[:2])
    block = describe_block(pool.with_messages(candidates.head(120), paired=True), reference, None)
    n, ngrams, found = block.n_candidates, sparse.hstack(block.ngrams, format="csr"), merit.voice(block)
    for row in (0, n - 1, n, n + 40):
        is_own = block.authors == block.authors[row]
        known = np.flatnonzero(block.is_real & (np.arange(len(found)) != row))
        model = KernelRidge(alpha=3).fit(ngrams[known], is_own[known] - is_own[n:].mean())
        assert found[row] == pytest.approx(model.predict(ngrams[[row]]).item(), abs=1e-4)


def test_authors_come_nearer_to_their_real_use_of_their_own_word(make_replies, monkeypatch):
    rng = random.Random(0)
    words = {f"user{number}": "".join(rng.choices("bcdfgkmpvxz", k=9)) for number in range(10)}

    def saying(author):
        return sentence(rng).replace(" ", f" {words[author]} ", 1)

    real = make_replies(10, 80).with_columns(pair="id")
    others = [rng.choice([own, own, *rng.sample(list(words), 1)]) for own in real["author"]]
    real = real.with_columns(text=pl.Series(map(saying, others)))
    is_test = pl.int_range(pl.len()) % 4 == 0
    candidates = pl.DataFrame(
        row | {"id": f"{row['id']}-{author}", "text": saying(author)}
        for row in real.filter(is_test).to_dicts()
        for author in words
    )

    def share(posts):
        return np.mean([words[author] in text for author, text in posts.select("author", "text").rows()])

    def chosen():
        return ringtrue.select(candidates, reference=real.filter(~is_test), no_models=True, quiet=True)

    kept = share(chosen())
    monkeypatch.setattr(objective, "WEIGHTS", replace(objective.WEIGHTS, voice=0))
    assert share(chosen()) + 0.2 < kept < share(real)
