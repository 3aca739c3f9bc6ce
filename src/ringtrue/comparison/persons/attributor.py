"""A classifier of authors: ridge regression on n-grams, solved among the posts and not the n-grams."""

from collections.abc import Sequence

import numpy as np
from scipy import linalg
from sklearn.preprocessing import normalize

from ringtrue.measures.ngrams import views
from ringtrue.stats.arrays import Codes, Floats, Mask

_RIDGE = 1.0
_DENSE = 0.02  # of the posts; the products of n-grams that are this common are quicker in a dense matrix


class Attributor:
    """Learns from any part of the first `n_real` texts, and names the authors of any others."""

    def __init__(self, texts: Sequence[str], n_real: int, is_spaced: bool) -> None:
        self._likeness = np.zeros((len(texts), n_real), dtype=np.float32)
        for view in views(texts, is_spaced):
            # Only real posts say how rare an n-gram is.
            holders = np.bincount(view[:n_real].indices, minlength=view.shape[1])
            view.data *= (1 + np.log((1 + n_real) / (1 + holders))).astype(np.float32)[view.indices]
            view = normalize(view) if view.shape[1] else view
            common = view[:, np.flatnonzero(holders > _DENSE * n_real)].toarray()
            rare = view[:, np.flatnonzero((holders > 0) & (holders <= _DENSE * n_real))]
            self._likeness += common @ common[:n_real].T
            self._likeness += (rare @ rare[:n_real].T).toarray()

    def ranks(
        self, train: Codes, authors: Codes, test: Codes, truth: Codes, rng: np.random.Generator
    ) -> tuple[Floats, Codes]:
        """The place of each test post's `truth` among the training posts' `authors`, and who is first."""
        known, own, counts = np.unique(authors, return_inverse=True, return_counts=True)
        # The root keeps an author with many posts from drawing every doubtful one.
        targets = np.eye(len(known))[own] / np.sqrt(counts)
        system = self._likeness[np.ix_(train, train)] + _RIDGE * np.eye(len(train), dtype=np.float32)
        weights = linalg.cho_solve(
            linalg.cho_factor(system, overwrite_a=True), targets - targets.mean(axis=0)
        )
        scores = self._likeness[np.ix_(test, train)] @ weights
        scores += 1e-9 * rng.random(scores.shape)  # a tie must not go to the true author
        is_true: Mask = known == truth[:, None]
        return 1.0 + (scores > scores[is_true][:, None]).sum(axis=1), known[scores.argmax(axis=1)]
