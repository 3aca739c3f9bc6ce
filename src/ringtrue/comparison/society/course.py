"""Every measure along each run, and along stretches of the real posts that are as long."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ringtrue.comparison.corpus.sides import Place
from ringtrue.comparison.society.activity import Activity, split_by
from ringtrue.comparison.society.windows import evenly
from ringtrue.measures.catalogue import in_a_sentence
from ringtrue.measures.tokens import Words
from ringtrue.stats.arrays import Codes, Floats, distinct_codes, divide

PERIODS = 10
FEWEST = 2 * PERIODS  # posts of a run that is followed
REPETITION, VARIETY, LIKENESS, STOCK_PHRASE = "repetition", "word_variety", "likeness", "stock_phrase"
_LABELS = {
    REPETITION: "repetition of earlier posts",
    VARIETY: "variety of words",
    LIKENESS: "likeness to the post before",
    STOCK_PHRASE: "share of posts with one stock phrase",
}
_FOLLOWED, _OF_A_RUN = 40_000, 500  # posts of a side; but of each run at least so many
_RECENT, _SENTENCE = 10, 4  # posts before; words of a post that nobody repeats by chance
_FAR = 4  # standard deviations, beyond which a value is pulled in


def words_for(measure: str) -> str:
    return _LABELS.get(measure) or in_a_sentence(measure)


def class_sums(codes: Codes, values: Floats, size: int) -> tuple[Floats, Floats]:
    """Measure × class: the sums of the known values, and how many there are."""
    known = np.isfinite(values)
    sums = np.array([np.bincount(codes, own, size) for own in np.where(known, values, 0)], dtype=float)
    return sums, np.array([np.bincount(codes, own, size) for own in known])


def mean_of(values: Floats) -> Floats:
    """Along the last axis, of the known values."""
    return divide(np.nansum(values, axis=-1), np.isfinite(values).sum(axis=-1))


def variance_of(values: Floats) -> Floats:
    return mean_of((values - mean_of(values)[..., None]) ** 2)


@dataclass(frozen=True)
class Stretch:
    place: Place | None  # of one of several runs
    places: Codes  # in order
    times: Floats | None = None
    has_clock: bool = False

    @property
    def is_followed(self) -> bool:
        return self.times is not None and len(self.places) >= FEWEST


@dataclass(frozen=True)
class Course:
    """Each array has a column for each post that is followed: those of the runs, and then the real ones."""

    activity: Activity

    @cached_property
    def _by_lot(self) -> Codes:
        return self.activity.by_thread(in_time=False)

    def _in_order(self, places: Codes, place: Place | None = None) -> Stretch:
        """By its clock or else its steps. Without either, `places` stay as they are."""
        activity = self.activity
        for times in (activity.clock, activity.step):
            timed = places[np.isfinite(times[places])]
            if 2 * len(timed) >= len(places) and np.ptp(times[timed]):
                order = timed[np.lexsort((activity.lots[timed], times[timed]))]
                return Stretch(place, order, times[order], times is activity.clock)
        return Stretch(place, places)

    @cached_property
    def runs(self) -> list[Stretch]:
        activity, made = self.activity, self._by_lot[self.activity.synthetic[self._by_lot]]
        numbers, named = activity.posts.column("run_number"), activity.posts.runs
        parts = [each for each in split_by(numbers, made) if numbers[each[0]] in named] or [made]
        return [self._in_order(each, named.get(numbers[each[0]])) for each in parts]

    @cached_property
    def _most(self) -> int:
        return max(_FOLLOWED // len(self.runs), _OF_A_RUN)

    @cached_property
    def real(self) -> list[Stretch]:
        order = self._in_order(self._by_lot[~self.activity.synthetic[self._by_lot]]).places
        size = min(max(int(np.median([len(run.places) for run in self.runs])), FEWEST), len(order))
        count = min(len(order) // size, max(_FOLLOWED // min(size, self._most), 1), 40)
        return [Stretch(None, each) for each in evenly(order, size, count)]

    @cached_property
    def _kept(self) -> list[Codes]:
        """Of each stretch, evenly spaced."""
        sizes = (len(each.places) for each in (*self.runs, *self.real))
        return [np.linspace(0, size - 1, min(size, self._most)).astype(np.intp) for size in sizes]

    @cached_property
    def places(self) -> Codes:
        return np.concatenate(
            [each.places[kept] for each, kept in zip((*self.runs, *self.real), self._kept, strict=True)]
        )

    def times(self, run: int) -> Floats:
        """Of the posts that are followed."""
        times = self.runs[run].times
        assert times is not None
        return times[self._kept[run]]

    @cached_property
    def stretch(self) -> Codes:
        return np.repeat(np.arange(len(self._kept)), list(map(len, self._kept)))

    @cached_property
    def is_real(self) -> np.ndarray:
        return self.stretch >= len(self.runs)

    @cached_property
    def period(self) -> Codes:
        """Each holds a tenth of its stretch's posts, so that no straggler and no lull leaves one empty."""
        return np.concatenate([np.arange(len(kept)) * PERIODS // len(kept) for kept in self._kept])

    @cached_property
    def words(self) -> Words:
        return self.activity.posts.corpus.words.take(self.activity.posts.rows[self.places])

    @cached_property
    def measures(self) -> list[str]:
        own = self.activity.posts.corpus.measures
        return [*own, *(name for name in (REPETITION, VARIETY, LIKENESS) if name not in own)]

    @cached_property
    def values(self) -> Floats:
        posts = self.activity.posts
        own = dict(zip((VARIETY, LIKENESS), self._beside_recent(), strict=True)) | {
            REPETITION: self._repetition()
        }
        own |= {name: posts.corpus.values(name, posts.rows[self.places]) for name in posts.corpus.measures}
        return np.array([own[name] for name in self.measures])

    def real_values(self, measure: str) -> Floats:
        return self.values[self.measures.index(measure), self.is_real]

    def _repetition(self) -> Floats:
        texts, found = self.activity.posts.column("text_code"), []
        for each, kept in zip((*self.runs, *self.real), self._kept, strict=True):
            is_repeat = np.ones(len(each.places))
            is_repeat[np.unique(texts[each.places], return_index=True)[1]] = 0
            found.append(is_repeat[kept])
        return np.concatenate(found) * (self.words.lengths >= _SENTENCE)

    def _beside_recent(self) -> tuple[Floats, Floats]:
        """The share of a post's words that the recent ones lack, and its cosine with the one before.

        The first posts of a stretch are set beside those that follow, or they would always look fresh.
        """
        size = len(self.places)
        word, post = np.divmod(distinct_codes(self.words.ids.astype(np.intp) * size + self.words.rows), size)
        is_same = (np.diff(word) == 0) & (np.diff(self.stretch[post]) == 0)
        apart = np.where(is_same, np.diff(post), size + _RECENT)
        is_early = np.arange(size) - np.searchsorted(self.stretch, self.stretch) < _RECENT
        nearest = np.where(is_early[post], np.append(apart, size + _RECENT), np.append(size + _RECENT, apart))
        lengths = np.bincount(post, minlength=size).astype(float)
        other = lengths[np.clip(np.arange(size) + np.where(is_early, 1, -1), 0, size - 1)]
        fresh, shared = (
            np.bincount(post, own, size).astype(float) for own in (nearest > _RECENT, nearest == 1)
        )
        variety = divide(fresh, lengths)
        return variety, divide(shared, np.sqrt(lengths * other))

    @cached_property
    def scale(self) -> Floats:
        """The standard deviation of both sides together, since real posts may not vary at all."""
        variances = [variance_of(self.values[:, self.is_real == side]) for side in (0, 1)]
        scale = np.sqrt(np.mean(variances, axis=0))
        return np.where(scale > 1e-9 * np.abs(mean_of(self.values)), scale, np.nan)

    @cached_property
    def scores(self) -> Floats:
        """In standard deviations from the side's own mean."""
        centres = np.stack([mean_of(self.values[:, self.is_real == side]) for side in (0, 1)], axis=1)
        return np.clip(
            (self.values - centres[:, self.is_real.astype(int)]) / self.scale[:, None], -_FAR, _FAR
        )

    @cached_property
    def gaps(self) -> Floats:
        """The scores, less the real mean of each post's event."""
        events = self.activity.events[self.places]
        if not events.any():
            return self.scores
        means = divide(*class_sums(events[self.is_real], self.scores[:, self.is_real], events.max() + 1))
        return self.scores - np.nan_to_num(means)[:, events]

    @cached_property
    def real_variance(self) -> Floats:
        return variance_of(self.gaps[:, self.is_real])

    @cached_property
    def real_periods(self) -> tuple[Floats, Floats]:
        """Measure × real stretch × period: the mean gaps, and their posts."""
        codes = (self.stretch[self.is_real] - len(self.runs)) * PERIODS + self.period[self.is_real]
        sums, counts = class_sums(codes, self.gaps[:, self.is_real], len(self.real) * PERIODS)
        shape = len(self.measures), len(self.real), PERIODS
        return divide(sums, counts).reshape(shape), counts.reshape(shape)

    @cached_property
    def wander(self) -> Floats:
        """The variance between real periods beyond chance, as a share of that between posts."""
        means, counts = self.real_periods
        between = mean_of(variance_of(means)) * PERIODS / (PERIODS - 1)
        return at_least_typical(divide(between, self.real_variance) - mean_of(mean_of(divide(1, counts))))


def at_least_typical(shares: Floats) -> Floats:
    """One measure's estimate is noisy, and must not be low by luck."""
    shares = np.clip(np.nan_to_num(shares), 0, 1)
    return np.maximum(shares, np.median(shares))
