import numpy as np
import polars as pl
import pytest
from scipy import sparse
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import Ridge
from sklearn.preprocessing import normalize

import ringtrue
from ringtrue.comparison.analyses.markers import log_odds_z
from ringtrue.comparison.corpus.alignment import align
from ringtrue.comparison.corpus.sides import Corpus
from ringtrue.comparison.detectors.detector import Fold
from ringtrue.comparison.detectors.quick import QuickDetector, ridge
from ringtrue.comparison.detectors.trials import against_synthetic
from ringtrue.core.settings import AuditSettings


def comparison(observed, synthetic):
    aligned = align(observed, synthetic.with_columns(source=pl.lit("s")), origins=("", ""), seed=0)
    return Corpus(aligned.posts, aligned.sources, aligned.events).measure().comparison("s")


def test_no_author_and_no_copy_of_a_test_post_is_trained_on(make_replies):
    posts = make_replies(12, 10)
    both = comparison(posts, posts.with_columns(pl.col("text").reverse()))
    trial = against_synthetic(both, AuditSettings())
    assert trial.split_by == "author" and len(trial.folds) == 5
    for fold in trial.folds:
        for codes in (both.column("author_code"), both.column("text_code")):
            assert not set(codes[fold.train]) & set(codes[fold.test])


def test_a_selections_blocks_are_kept_whole(make_replies):
    posts = make_replies(24, 5)
    chosen = posts.tail(60).with_columns(block=(pl.int_range(60) // 5 % 5).cast(pl.String))
    both = comparison(posts.head(60), chosen)
    trial, blocks = against_synthetic(both, AuditSettings()), both.column("block_code")
    assert trial.split_by == "block"
    assert all(not set(blocks[fold.train]) & set(blocks[fold.test]) for fold in trial.folds)


def test_ridge_converges_to_scikit_learns():
    rng = np.random.default_rng(0)
    features, targets, weights = rng.normal(size=(40, 8)), rng.choice([-1, 1], 40), rng.random((40, 1))
    coefficients, intercepts = ridge(sparse.csr_array(features), targets, weights, iterations=60)
    model = Ridge(alpha=0.5).fit(features, targets, sample_weight=weights[:, 0])
    assert [*coefficients[:, 0], *intercepts] == pytest.approx([*model.coef_, model.intercept_])


def test_each_column_of_a_ridge_has_its_own_scales():
    rng = np.random.default_rng(0)
    features, targets, weights = rng.normal(size=(40, 8)), rng.choice([-1, 1], 40), rng.random((40, 2))
    rows, columns = rng.random((40, 2)), rng.random((8, 2))
    coefficients, intercepts = ridge(sparse.csr_array(features), targets, weights, 60, (rows, columns**2))
    for one in range(2):
        scaled = rows[:, [one]] * features * columns[:, one]
        expected = Ridge(alpha=0.5).fit(scaled, targets, sample_weight=weights[:, one]).predict(scaled)
        assert rows[:, one] * (features @ coefficients[:, one]) + intercepts[one] == pytest.approx(expected)


def test_folds_that_are_solved_together_never_see_their_own_test_labels(make_replies):
    texts, rows = make_replies(10, 20)["text"].to_list(), np.arange(200)
    labels, detector = np.random.default_rng(0).random(200) < 0.5, QuickDetector(texts, np.zeros((200, 1)))
    folds = [Fold(rows[rows % 3 != part], rows[rows % 3 == part], part) for part in range(3)]
    before, after = (detector.predict_all(folds, each, rows) for each in (labels, labels ^ (rows % 3 == 0)))
    assert np.array_equal(before[0], after[0])
    assert not np.array_equal(before[1], after[1])


def test_markers_are_scikit_learns_tf_idf(make_replies):
    posts = make_replies(2, 60).select("text")
    rows = ringtrue.audit(posts.head(70), posts.tail(50), no_models=True, quiet=True).markers.to_dicts()
    vectoriser = TfidfVectorizer(ngram_range=(1, 2), min_df=2, stop_words="english")
    weights = vectoriser.fit_transform(posts["text"]).toarray()
    difference = weights[70:].mean(axis=0) - weights[:70].mean(axis=0)
    expected = [difference[vectoriser.vocabulary_[row["term"]]] for row in rows]
    assert len(rows) > 20 and [row["tfidf_difference"] for row in rows] == pytest.approx(expected)


def test_the_log_odds_are_monroes():
    # The first word has a prior of 500 × 40 / 200 = 100, and the second has 400.
    by_hand = (np.log(130 / 470) - np.log(110 / 490)) / np.sqrt(1 / 130 + 1 / 110)
    assert log_odds_z(np.array([[10.0, 90], [30, 70]]))[0] == pytest.approx(by_hand)


@pytest.mark.parametrize("n_texts", [1, 2, 3, 12])
@pytest.mark.parametrize("identical_sides", [False, True])
def test_ridge_stays_at_the_solution_when_texts_repeat(n_texts, identical_sides):
    rng = np.random.default_rng(n_texts)
    for _ in range(20):
        texts = normalize(rng.random((n_texts, 30)) ** 4).astype(np.float32)
        rows = rng.integers(n_texts, size=200)
        features = texts[np.tile(rows[:100], 2) if identical_sides else rows]
        targets = np.repeat([-1, 1], 100)
        coefficients, intercept = ridge(sparse.csr_array(features), targets, np.ones((200, 1), np.float32))
        expected = Ridge(alpha=0.5).fit(features.astype(float), targets).predict(features)
        assert (features @ coefficients + intercept).ravel() == pytest.approx(expected, abs=0.01)
