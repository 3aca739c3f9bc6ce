"""Setting a statistic of a whole community against real windows: stretches of as many posts."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass

import numpy as np

from ringtrue.comparison.rule import Shift
from ringtrue.comparison.society.activity import Activity
from ringtrue.stats.arrays import Codes, Floats, Mask, divide
from ringtrue.stats.contrast import satterthwaite

SMALLEST, LARGEST = 20, 20_000  # posts in a window
DEGREES = 7  # real windows beyond the first of each event
_FEWEST_DEGREES = 3  # for a statistic that some windows lack
_ALIKE = 0.6  # of the largest world of a class
_REAL_WINDOWS, _MADE_WINDOWS = 60, 100


@dataclass(frozen=True)
class Reading:
    """One statistic on both sides. Every error comes from the real side, so that no fault widens one."""

    real: Floats  # by event
    real_variance: Floats
    made: Floats  # by simulated world
    made_variance: Floats
    events: Codes  # of those worlds
    lasting: float  # the variance that more posts do not average out
    degrees: float
    deviation: float  # of real windows
    low: float
    high: float
    posts: int  # in a window
    windows: int | None = None
    wholes: tuple[float, float] = (np.nan, np.nan)  # of whole events and whole runs

    def usable(self, worlds: Mask | bool = True) -> Mask:
        return np.isfinite(self.made - self.real[self.events]) & worlds

    def means(self, worlds: Mask | bool = True) -> tuple[float, float]:
        own = self.usable(worlds)
        return float(self.real[self.events[own]].mean()), float(self.made[own].mean())

    def shift(self, unknown: float, worlds: Mask | bool = True) -> Shift:
        """Each world counts equally. `unknown` is an error that the data cannot show."""
        own, (real, made) = self.usable(worlds), self.means(worlds)
        weights = np.bincount(self.events[own], minlength=len(self.real)) / own.sum()
        variance = self.made_variance[own].mean() / own.sum() + self.lasting
        variance += np.nansum(weights**2 * self.real_variance)
        degrees = satterthwaite((variance, self.degrees), (unknown**2, np.inf)).item() if variance else np.inf
        return Shift(made - real, float(np.sqrt(variance + unknown**2)), degrees)


def evenly(places: Codes, size: int, count: int) -> list[Codes]:
    starts = np.linspace(0, len(places) - size, count).astype(int)
    return [places[start : start + size] for start in starts]


@dataclass(frozen=True)
class Windows:
    """Both sides are cut, if the real one is too small for several windows as large as a run."""

    activity: Activity
    size: int
    real: list[Codes]  # whole events
    made: list[Codes]  # whole worlds

    @classmethod
    def of(cls, activity: Activity, order: Codes) -> list["Windows"]:
        """One for each class of worlds of like size, so that a small run neither shrinks a large one's
        windows nor goes unread. The class with the most posts comes first.
        """
        real, made = activity.worlds(order)
        sizes, found = np.arange(SMALLEST, LARGEST + 1), []
        spare = sum((np.maximum(len(each) // sizes - 1, 0) for each in real), 0 * sizes)
        most = int(sizes[spare >= DEGREES].max(initial=0))
        while most and (made := [each for each in made if len(each) >= SMALLEST]):
            alike = [each for each in made if len(each) >= _ALIKE * min(len(made[0]), most)]
            size, made = min(len(alike[-1]), most), made[len(alike) :]
            found.append(cls(activity, size, [each for each in real if len(each) >= size], alike))
        return sorted(found, key=lambda each: -sum(map(len, each.made)))

    def of_event(self, places: Codes) -> list[Codes]:
        most = max(_REAL_WINDOWS // len(self.real), DEGREES + 1)
        return evenly(places, self.size, min(len(places) // self.size, most))

    def of_world(self, places: Codes) -> list[Codes]:
        """They may overlap, so that the end of a run is in one."""
        most = max(_MADE_WINDOWS // len(self.made), 2)
        return evenly(places, self.size, min(int(len(places) / self.size + 0.9), most))

    def read(self, statistics: Callable[[Codes], Mapping[str, float]]) -> dict[str, Reading]:
        """Of those statistics that enough windows have."""
        real = [list(map(statistics, self.of_event(each))) for each in self.real]
        made = [list(map(statistics, self.of_world(each))) for each in self.made]
        wholes = [list(map(statistics, side)) for side in (self.real, self.made)]
        found = {}
        for name in real[0][0]:
            of_real, of_made = (
                [_known([one[name] for one in each]) for each in side] for side in (real, made)
            )
            whole = [_mean(_known([one[name] for one in side])) for side in wholes]
            if (reading := self._reading(of_real, of_made, (whole[0], whole[1]))) and reading.usable().any():
                found[name] = reading
        return found

    def _reading(self, real: list[Floats], made: list[Floats], wholes: tuple[float, float]) -> Reading | None:
        activity, residuals = self.activity, [each - each.mean() for each in real if len(each)]
        if (degrees := sum(len(each) - 1 for each in residuals)) < _FEWEST_DEGREES:
            return None
        variance = sum(each @ each for each in residuals) / degrees
        # What one window shares with the next is the forum's slow change.
        lasting = max(sum(each[1:] @ each[:-1] for each in residuals) / degrees, 0)
        of_events = np.full((2, activity.events.max() + 1), np.nan)
        for places, own in zip(self.real, real, strict=True):
            of_events[:, activity.events[places[0]]] = _mean(own), divide(variance, len(own))
        of_worlds = np.full((2, len(activity.firsts)), np.nan)
        for places, own in zip(self.made, made, strict=True):
            count = min(len(own), len(places) / self.size)
            of_worlds[:, activity.world[places[0]]] = _mean(own), divide(variance - lasting, count)
        every = np.concatenate(real)
        return Reading(
            real=of_events[0],
            real_variance=of_events[1],
            made=of_worlds[0],
            made_variance=of_worlds[1],
            events=activity.events[activity.firsts],
            lasting=lasting,
            degrees=degrees,
            deviation=np.sqrt(variance),
            low=every.min(),
            high=every.max(),
            posts=self.size,
            windows=len(every),
            wholes=wholes,
        )


def _known(values: list[float]) -> Floats:
    return np.array([value for value in values if np.isfinite(value)])


def _mean(values: Floats) -> float:
    return float(divide(values.sum(), len(values)))
