"""Which measures a random forest relies on to tell the sides apart."""

import numpy as np
from sklearn.ensemble import RandomForestClassifier

from ringtrue.comparison.case import Analysis, Case, Found
from ringtrue.comparison.corpus.sides import SIDES, interval_cells
from ringtrue.comparison.detectors.trials import BY_ROW
from ringtrue.core.seeds import generator
from ringtrue.core.tables import Keys, Mark, Number, Row, Table, Text
from ringtrue.core.words import label, listed
from ringtrue.stats.accuracy import balanced_accuracy, credit, training_inflation
from ringtrue.stats.gaps import cohens_d, moments

_SHUFFLES = 3
_LARGEST = 1e30  # trees work in float32, and go by the order of values alone


class Importance(Keys):
    measure: str
    impurity: Number
    permutation: Number
    higher_in: Text
    cohens_d: Number
    optimised: Mark
    accuracy: Number  # the forest's own, on unseen posts
    accuracy_low: Number
    accuracy_high: Number


IMPORTANCE = Table("importance", Importance, by_event=False)


def importance(case: Case) -> Found:
    """Trained on the first fold. `permutation` is the balanced accuracy lost on that fold's test posts."""
    if (trial := case.detected.headline.trial).obstacle:
        return Found()
    posts, design, fold = trial.posts, trial.design, trial.folds[0]
    # The forest would learn from which cells are empty.
    measures = [name for name in posts.corpus.measures if not np.isnan(posts.values(name)).any()]
    features = posts.corpus.matrix(measures, posts.rows)
    inputs = features.clip(-_LARGEST, _LARGEST).astype(np.float32)
    forest = RandomForestClassifier(100, random_state=fold.seed)
    forest.fit(inputs[fold.train], design.synthetic[fold.train], sample_weight=design.weights[fold.train])

    lost, score = np.full(len(measures), np.nan), Row()
    if len(test := np.flatnonzero(design.both_sides(np.isin(np.arange(len(features)), fold.test)))):
        held_out, rng = design.take(test), generator(fold.seed, "shuffles")
        # All shuffled copies go through the forest at once; the last copy stays as it is.
        copies = np.tile(inputs[test], (len(measures) * _SHUFFLES + 1, 1, 1))
        for copy, column in zip(copies, np.repeat(np.arange(len(measures)), _SHUFFLES), strict=False):
            rng.shuffle(copy[:, column])
        probabilities = forest.predict_proba(copies.reshape(-1, len(measures)))[:, 1].reshape(len(copies), -1)
        accuracies = (credit(held_out, probabilities) * held_out.weights).sum(axis=1) / 2
        lost = (accuracies[-1] - accuracies[:-1]).reshape(-1, _SHUFFLES).mean(axis=1)
        inflation = training_inflation(len(test), len(fold.train))
        accuracy = balanced_accuracy(held_out, credit(held_out, probabilities[-1]), inflation)
        score = (
            {"accuracy": accuracy.value} if trial.split_by == BY_ROW else interval_cells("accuracy", accuracy)
        )

    rows = []
    for column in np.argsort(-forest.feature_importances_, kind="stable"):
        means, variances = moments(design, features[:, column])
        higher = None if np.isclose(means[0], means[1], rtol=1e-12, atol=0) else SIDES[means.argmax()]
        row = posts.row(measure=measures[column], optimised=posts.is_optimised(measures[column]), **score)
        row |= {"impurity": forest.feature_importances_[column], "permutation": lost[column]}
        rows.append(row | {"higher_in": higher, "cohens_d": cohens_d(means, variances)})
    lacking = listed([label(name) for name in posts.corpus.measures if name not in measures] or [""])
    return Found(
        {IMPORTANCE: rows}, [f"For their missing values, the forest left out {lacking}."] if lacking else []
    )


ANALYSIS = Analysis((IMPORTANCE,), importance)
