"""Asking who wrote each real and each simulated post, with the author as the unit."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np
import polars as pl
from scipy import linalg, special
from sklearn.preprocessing import normalize

from ringtrue.comparison.corpus.sides import SIDES, by_side, interval_cells
from ringtrue.comparison.persons.giveaways import memorised, without_names, without_signatures
from ringtrue.comparison.persons.lineup import CHARACTERS, MIN_AUTHORS, REAL, REFERENCE, SIMULATED, Lineup
from ringtrue.core.seeds import generator
from ringtrue.core.tables import Row
from ringtrue.measures.ngrams import views
from ringtrue.posts.text.prepare import prepare
from ringtrue.stats.arrays import Codes, Floats, Mask, divide
from ringtrue.stats.gaps import Interval
from ringtrue.stats.ratios import fieller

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


ATTRIBUTION, RECIPROCAL_RANK, BY_PARENT = "attribution", "reciprocal_rank", "parent_attribution"
_LOTS = 2000


@dataclass(frozen=True)
class Attribution:
    """Each array has an entry for each post of the lineup."""

    lineup: Lineup
    is_copy: Mask
    is_signed: Mask
    ranks: Floats  # of the true author; NaN for a post that was not attributed
    parent_ranks: Floats  # the same, for the message that a simulated reply answers
    choices: Floats  # the authors that it could have been given to
    guesses: Codes  # the author that it was given to

    @classmethod
    def of(cls, lineup: Lineup, seed: int) -> "Attribution":
        kinds, authors, n = lineup.column("kind"), lineup.column("author"), len(lineup.posts)
        parents = prepare(lineup.posts["parent_text"].fill_null(""))["prepared"].fill_null("")
        is_copy = memorised(lineup, parents)
        texts, is_named = without_names(lineup.posts["text"], lineup.posts["name"])
        texts, is_signed = without_signatures(texts, lineup)
        answering = np.flatnonzero((kinds == SIMULATED) & (parents != "").to_numpy())
        messages = without_names(parents, lineup.posts["name"])[0].gather(answering)
        read = pl.concat([texts, messages]).str.head(CHARACTERS).to_list()
        attributor = Attributor(read, int((kinds <= lineup.learns_from).sum()), lineup.languages.is_spaced)
        (ranks, parent_ranks, choices), rng = np.full((3, n), np.nan), generator(seed, "ties")
        guesses = np.zeros(n, dtype=np.intp)
        is_asked = (kinds != REFERENCE) & ~is_copy
        for train, test in lineup.folds(is_asked, seed) if is_asked.any() else ():
            test = test[np.isin(authors[test], authors[train])]
            if len(test) and (n_choices := len(np.unique(authors[train]))) >= MIN_AUTHORS:
                asked = np.flatnonzero(np.isin(answering, test))
                rows, truth = np.append(test, n + asked), authors[np.append(test, answering[asked])]
                found, first = attributor.ranks(train, authors[train], rows, truth, rng)
                ranks[test], parent_ranks[answering[asked]] = np.split(found, [len(test)])
                choices[test], guesses[test] = n_choices, first[: len(test)]
        return cls(lineup, is_copy, is_named | is_signed, ranks, parent_ranks, choices, guesses)

    def shares(self, marked: Mask) -> tuple[float, float]:
        kinds = self.lineup.column("kind")
        return marked[kinds == REAL].mean(), marked[kinds == SIMULATED].mean()

    def rows(self) -> Iterator[Row]:
        kinds = self.lineup.column("kind")
        real, made = (np.where(kinds == kind, self.ranks, np.nan) for kind in (REAL, SIMULATED))
        for statistic, ranks in (
            (ATTRIBUTION, made),
            (RECIPROCAL_RANK, made),
            (BY_PARENT, self.parent_ranks),
        ):
            if row := self._compared(real, ranks, is_reciprocal=statistic == RECIPROCAL_RANK):
                yield row | {"statistic": statistic}

    def within(self, rows: Codes) -> Row:
        """Attribution among these rows of the corpus."""
        kinds, is_in = (
            self.lineup.column("kind"),
            self.lineup.posts["row"].is_in(rows).fill_null(False).to_numpy(),
        )
        real, made = (np.where((kinds == kind) & is_in, self.ranks, np.nan) for kind in (REAL, SIMULATED))
        return self._compared(real, made, is_reciprocal=False)

    def p_by_lot(self, seed: int) -> float:
        """How often agents dealt to people by lot would be matched as well.

        The shares are squared, so that a few true voices show among many false ones.
        """
        asked = (self.lineup.column("kind") == SIMULATED) & np.isfinite(self.ranks)
        authors, size = self.lineup.column("author")[asked], self.lineup.column("author").max() + 1
        given = np.bincount(authors * size + self.guesses[asked], minlength=size**2).reshape(size, size)
        agents = np.unique(authors)
        shares = (given[agents] / given[agents].sum(axis=1, keepdims=True))[:, agents] ** 2
        places = np.arange(len(agents))
        lots = generator(seed, "lots").permuted(np.tile(places, (_LOTS, 1)), axis=1)
        return float((1 + (shares[places, lots].sum(axis=1) >= shares.trace() - 1e-9).sum()) / (1 + _LOTS))

    def _compared(self, real: Floats, made: Floats, *, is_reciprocal: bool) -> Row:
        authors, choices = self.lineup.column("author"), np.nan_to_num(self.choices, nan=1).astype(int)
        # What each place is worth, and what a guess among so many authors is worth on average.
        places = np.arange(1, choices.max() + 1)
        worth = 1 / places if is_reciprocal else (places == 1).astype(float)
        chance, squares = ((np.cumsum(each) / places)[choices - 1] for each in (worth, worth**2))
        asked = [np.flatnonzero(np.isfinite(ranks)) for ranks in (real, made)]
        shared = np.intersect1d(authors[asked[0]], authors[asked[1]])
        if (n := len(shared)) < MIN_AUTHORS:
            return {}
        leads, floors, chances, sizes = [], [], [], []
        for ranks, rows in zip((real, made), asked, strict=True):
            rows = rows[np.isin(authors[rows], shared)]
            own = np.searchsorted(shared, authors[rows])
            counts = np.bincount(own)
            leads.append(np.bincount(own, worth[ranks[rows].astype(int) - 1] - chance[rows]) / counts)
            chances.append((np.bincount(own, chance[rows]) / counts).mean())
            # Authors who all score 0 do not vary, which must not make the result certain.
            floors.append((np.bincount(own, (squares - chance**2)[rows]) / counts**2).sum() / n**2)
            sizes.append(len(rows))
        covariance, means = np.cov(leads) / n, np.mean(leads, axis=1)
        np.fill_diagonal(covariance, np.maximum(np.diag(covariance), floors))
        reach, base = special.stdtrit(n - 1, 0.975) * np.sqrt(np.diag(covariance)), float(np.mean(chances))
        row = by_side("n", sizes) | {"n_authors": n, "chance": base}
        for side, mean, own_reach in zip(SIDES, base + means, reach, strict=True):
            row |= interval_cells(side, Interval(*np.clip([mean, mean - own_reach, mean + own_reach], 0, 1)))
        loss = np.array([1, -1])
        row["p_less"] = special.stdtr(n - 1, -divide(loss @ means, np.sqrt(max(loss @ covariance @ loss, 0))))
        if means[0] > 0:
            row |= interval_cells("retained", fieller(means[1], means[0], covariance[::-1, ::-1], n - 1))
        return row
