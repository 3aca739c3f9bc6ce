"""Statistics of when things happen. Times are sorted."""

from collections.abc import Sequence

import numpy as np

from ringtrue.stats.arrays import Codes, Floats, divide, recode

HOUR, DAY, WEEK = 3600, 86_400, 604_800
_BREAKS = 0.01  # of the pauses
_FEWEST_PAUSES = 3


def without_breaks(times: Floats) -> Floats:
    """From 0, with the longest pauses cut to the next longest: they may be gaps in the collection."""
    pauses = np.diff(times)
    longest = np.sort(pauses)[len(pauses) - 1 - int(_BREAKS * len(pauses))]
    return np.append(0, np.cumsum(np.minimum(pauses, longest)))


def burstiness(times: Floats) -> float:
    """Goh and Barabási's: −1 for clockwork, about 0 for chance, and towards 1 for bursts."""
    pauses = np.diff(times)
    return float(divide(pauses.std() - pauses.mean(), pauses.std() + pauses.mean()))


def personal_burstiness(times: Floats, people: Codes) -> float:
    """The mean over the people who have enough pauses. Below 0 is nobody."""
    order = np.argsort(people, kind="stable")
    is_own = (np.diff(people[order]) == 0) & (people[order][1:] >= 0)
    pauses, whose = np.diff(times[order])[is_own], recode(people[order][1:][is_own])
    counts = np.bincount(whose)
    means = np.bincount(whose, pauses) / counts
    deviations = np.sqrt(np.bincount(whose, (pauses - means[whose]) ** 2) / counts)
    own = divide(deviations - means, deviations + means)[(counts >= _FEWEST_PAUSES) & (means > 0)]
    return float(divide(own.sum(), len(own)))


def late_share(times: Floats) -> float:
    """Of the posts, in the second half of their span: above a half where activity grows."""
    middle = (times[0] + times[-1]) / 2
    return float((np.sign(times - middle).mean() + 1) / 2) if times[-1] > times[0] else np.nan


def in_whole_cycles(times: Floats, period: int) -> int:
    """How many of the first times fill whole cycles; 0 unless there are two. Part of one would be a peak."""
    cycles = int((times[-1] - times[0]) / period + 0.1)
    return int(np.searchsorted(times, times[0] + cycles * period)) if cycles >= 2 else 0


def cycle_strength(times: Floats, period: int, variance: float = 0) -> float:
    """The length of the mean of the times as points on a dial, less what a `variance` of each axis adds."""
    return float(np.sqrt(max(abs(_on_dial(times, period).mean()) ** 2 - 2 * variance, 0)))


def cycle_variance(times: Floats, period: int, clusterings: Sequence[Codes]) -> tuple[float, float]:
    """Of each axis of that mean, with its degrees of freedom: the largest of any way of clustering."""
    points, found = _on_dial(times, period), []
    points -= points.mean()
    for codes in map(recode, (*clusterings, ((times - times[0]) // period).astype(np.intp))):
        if (clusters := 1 / ((np.bincount(codes) / len(codes)) ** 2).sum()) > 1.5:
            squares = sum((np.bincount(codes, axis) ** 2).sum() for axis in (points.real, points.imag))
            found.append((squares / 2 / len(times) ** 2 * clusters / (clusters - 1), 2 * (clusters - 1)))
    return max(found, default=(np.nan, np.nan))


def _on_dial(times: Floats, period: int) -> np.ndarray:
    return np.exp(2j * np.pi * (times % period) / period)


def coarsest_unit(times: Floats) -> int:
    """The day, hour or minute to which all times are cut, else a second. Summer time moves a day's hour."""
    left = np.unique(times % DAY)
    if len(times) >= 5 and len(left) <= 2 and np.ptp(left) in (0, HOUR, DAY - HOUR):
        return DAY
    is_telling = len(np.unique(times)) >= 5  # fewer may be whole minutes by chance
    return next((unit for unit in (HOUR, 60) if is_telling and not np.ptp(left % unit)), 1)
