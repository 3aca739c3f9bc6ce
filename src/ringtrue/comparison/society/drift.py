"""Whether a measure changes through a run by more than the real posts' do: steadily, late, or for a while."""

from collections.abc import Iterator
from dataclasses import dataclass
from datetime import UTC, datetime
from functools import cached_property
from itertools import combinations

import numpy as np
from scipy import special

from ringtrue.comparison.corpus.sides import EVENT, Place
from ringtrue.comparison.rule import Shift
from ringtrue.comparison.society.course import FEWEST, PERIODS, Course, class_sums, mean_of, variance_of
from ringtrue.core.schema import RUN
from ringtrue.core.tables import Count, Keys, Number, Row, Table, Text
from ringtrue.stats.arrays import Codes, Floats, divide
from ringtrue.stats.contrast import satterthwaite

TREND, BREAK, EPISODE = "trend", "break", "episode"
UNKNOWN = 0.1  # standard deviations, by which a real forum may change although the stretch at hand does not
_MOST_EVENTS = 50
_EACH = np.arange(PERIODS)
_BREAKS = [(start <= _EACH).astype(float) for start in range(1, PERIODS)]
# Each shape with its share of a measure's test. The first period may differ, as a run starts from nothing.
_SHAPES = [
    (TREND, _EACH / (PERIODS - 1), 0.35),
    *((BREAK, shape, 0.045) for shape in _BREAKS[1:]),
    *((EPISODE, first - after, 0.008) for first, after in combinations(_BREAKS, 2)),
]
_PATTERNS = np.array([shape for _, shape, _ in _SHAPES])
# Times the margin. One odd thread can fill a period or two of a real forum.
_BRIEF = np.array(
    [{1: 3, 2: 2}.get(round(min(shape.sum(), PERIODS - shape.sum())), 1) for shape in _PATTERNS]
)
_OF_A_PART = 2  # likewise, for one of several runs or events
_SHARES = np.array([share for _, _, share in _SHAPES])


class Period(Keys):
    run: Text  # empty for all runs together
    measure: str
    period: Count  # from 1 to 10
    start: Text
    posts: Count
    synthetic: Number
    observed: Number  # the real mean
    observed_low: Number  # where 95% of real periods of this size lie
    observed_high: Number
    # The rest are the same for all the periods of a series.
    shape: Text  # of the clearest change
    since: Count  # the period in which it mostly begins
    change: Number  # in standard deviations
    q_value: Number
    outcome: Text


DRIFT = Table("drift", Period, by_event=False)


def _weights(patterns: Floats, counts: Floats) -> Floats:
    """… × pattern × period: what gives the least-squares change from a pattern's 0 to its 1."""
    counts = counts[..., None, :]
    centred = patterns - divide((counts * patterns).sum(axis=-1), counts.sum(axis=-1))[..., None]
    squares = (counts * centred**2).sum(axis=-1)
    return divide(counts * centred, np.where(squares > 1e-9, squares, 0)[..., None])


def _changes(means: Floats, counts: Floats, patterns: Floats = _PATTERNS) -> Floats:
    return (_weights(patterns, counts) * np.nan_to_num(means)[..., None, :]).sum(axis=-1)


@dataclass(frozen=True)
class Series:
    """Every measure through one run or event, or through all runs together."""

    course: Course
    place: Place | None
    columns: Codes

    def _means(self, values: Floats) -> tuple[Floats, Floats]:
        sums, counts = class_sums(self.course.period[self.columns], values[:, self.columns], PERIODS)
        return divide(sums, counts), counts

    @cached_property
    def levels(self) -> tuple[Floats, Floats]:
        return self._means(self.course.values)

    @cached_property
    def _shifts(self) -> Floats:
        """Value, error and degrees of freedom × measure × shape."""
        course, (means, counts) = self.course, self._means(self.course.gaps)
        # A run that follows the real events has not drifted, and nor has one that stays as it is.
        gaps, own = _changes(means, counts), _changes(*self._means(course.scores))
        changes = np.where(gaps * own > 0, np.sign(own) * np.minimum(abs(gaps), abs(own)), 0 * own)
        variance, squares = variance_of(course.scores[:, self.columns]), _weights(_PATTERNS, counts) ** 2
        chance = (squares / np.maximum(counts, 1)[:, None]).sum(axis=-1) * variance[:, None]
        wander = squares.sum(axis=-1) * course.wander[:, None]
        real = np.fmax(wander, self._real_change) * np.fmax(variance, course.real_variance)[:, None]
        degrees = satterthwaite(
            (real, (PERIODS - 1) * len(course.real)),
            (chance, np.maximum(counts.sum(axis=-1) - 2, 1)[:, None]),
            (UNKNOWN**2, np.inf),
        )
        return np.stack([changes, np.sqrt(chance + real + UNKNOWN**2), np.maximum(degrees, 1)])

    @property
    def _real_change(self) -> Floats:
        """The mean square of each shape's change in the real stretches beyond chance, for a variance of 1."""
        means, counts = self.course.real_periods
        chance = (_weights(_PATTERNS, counts) ** 2 / np.maximum(counts, 1)[..., None, :]).sum(axis=-1)
        squares = divide(_changes(means, counts) ** 2, self.course.real_variance[:, None, None])
        return mean_of((squares - chance).swapaxes(1, 2))

    def trend(self, measure: int) -> Shift:
        return Shift(*self._shifts[:, measure, 0])

    def tested(self) -> Iterator[Row]:
        """For each measure that can be tested, its clearest change."""
        settings = self.course.activity.case.settings
        for measure, name in enumerate(self.course.measures):
            changes, errors, degrees = self._shifts[:, measure]
            margins = settings.margin_of(name) * _BRIEF * (_OF_A_PART if self.place else 1)
            tails = special.stdtr(degrees, (np.stack([margins, -margins]) - abs(changes)) / errors)
            p_values = tails.sum(axis=0) / _SHARES
            if np.isfinite(p_values).any() and self.levels[1][measure].sum() >= FEWEST:
                number = int(np.nanargmin(p_values))
                found = {"measure": name, "p_value": min(p_values[number], 1), "change": changes[number]}
                yield found | {"series": self} | self._described(measure, number)

    def _described(self, measure: int, number: int) -> Row:
        (kind, pattern, _), (means, counts) = _SHAPES[number], (each[measure] for each in self.levels)
        if kind == TREND:
            breaks = np.array(_BREAKS)
            evidence = abs(_changes(means, counts, breaks)) / np.sqrt(
                (_weights(breaks, counts) ** 2 / np.maximum(counts, 1)).sum(axis=-1)
            )
            since, ends = int(np.nanargmax(evidence)) + 1, means[counts > 0][[0, -1]]
        else:
            since = int(pattern.argmax())
            ends = [
                divide(np.nansum((means * counts)[pattern == end]), counts[pattern == end].sum())
                for end in (0, 1)
            ]
        return {"shape": kind, "since": since + 1, "before": float(ends[0]), "after": float(ends[1])}

    @cached_property
    def starts(self) -> list[str]:
        """Runs with clocks of their own share no date."""
        course, runs = self.course, self.course.stretch[self.columns]
        if np.ptp(runs):
            return [f"{100 * each // PERIODS}% of the run" for each in _EACH]
        times = course.times(runs[0])[self.columns - np.searchsorted(course.stretch, runs[0])]
        periods = course.period[self.columns]
        firsts = [times[periods >= min(each, periods.max())].min() for each in _EACH]
        if not course.runs[runs[0]].has_clock:
            return [f"step {first:,.0f}" for first in firsts]
        return [f"{datetime.fromtimestamp(first, UTC):%Y-%m-%d %H:%M}" for first in firsts]

    def rows(self, found: Row) -> Iterator[Row]:
        course, place, measure = self.course, self.place, self.course.measures.index(found["measure"])
        means, counts = (each[measure] for each in self.levels)
        real = course.real_values(found["measure"])
        reach = 1.96 * np.sqrt(variance_of(real) * (divide(1, counts) + course.wander[measure]))
        keys = {place.kind: place.name} if place else {}
        for each in _EACH[counts > 0]:
            yield (
                course.activity.posts.row(**found, **{RUN: None})
                | keys
                | {
                    "period": each + 1,
                    "start": self.starts[each],
                    "posts": int(counts[each]),
                    "synthetic": means[each],
                    "observed": (centre := mean_of(real).item()),
                    "observed_low": max(centre - reach[each], np.nanmin(real)),
                    "observed_high": centre + reach[each],
                }
            )


def series_of(course: Course) -> list[Series]:
    """All runs together; then each of several runs, and each of several events."""
    timed = [number for number, run in enumerate(course.runs) if run.is_followed]
    if not timed:
        return []
    whole, names = np.flatnonzero(np.isin(course.stretch, timed)), course.activity.posts.event_names
    found = [Series(course, None, whole)]
    if len(course.runs) > 1:
        found += [
            Series(course, course.runs[each].place, np.flatnonzero(course.stretch == each)) for each in timed
        ]
    events = course.activity.events[course.places[whole]]
    for code in np.argsort(-np.bincount(events), kind="stable")[: _MOST_EVENTS if len(names) > 1 else 0]:
        if len(own := whole[events == code]) >= FEWEST and np.ptp(course.period[own]):
            found.append(Series(course, Place(EVENT, names[code]), own))
    return found
