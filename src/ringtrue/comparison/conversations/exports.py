"""What an export of real threads may have lost: who answered whom, and the time of day."""

from dataclasses import replace

import numpy as np

from ringtrue.comparison.conversations.threads import Threads
from ringtrue.stats.trees import NONE

NESTED = "depth", "breadth", "structural_virality", "replies_answered", "reciprocity"
FLAT = "The real threads are flat: their replies all hang on the opening post, as in many exports."
AS_FLAT = "So a reply’s delay, echo and style were measured against the opening post on both sides."
BY_DAY = "The real times give only the day."
_HARDLY = 0.01  # of the real replies answer a reply
_UNITS = _DAY, _HOUR, _MINUTE = 86_400, 3600, 60
_TELLING = 5  # distinct times, which would hardly all be whole minutes by chance


def is_flat(threads: Threads) -> bool:
    real = threads.replies[~threads.synthetic[threads.replies]]
    return bool(len(real) and (threads.forest.depth[real] > 1).mean() < _HARDLY)


def flattened(threads: Threads) -> Threads:
    return replace(threads, up=np.where(threads.up == NONE, NONE, threads.forest.top))


def _is_cut_to(threads: Threads, seconds: int) -> bool:
    """A time zone moves all times alike, and summer time by an hour."""
    times = threads.time[~threads.synthetic & np.isfinite(threads.time)]
    left = np.unique(times % seconds)
    if seconds == _DAY:
        return len(times) >= _TELLING and len(left) <= 2 and np.ptp(left) in (0, _HOUR, _DAY - _HOUR)
    return len(np.unique(times)) >= _TELLING and len(left) == 1


def has_only_days(threads: Threads) -> bool:
    return threads.has_clock and _is_cut_to(threads, _DAY)


def as_coarse(threads: Threads) -> Threads:
    """With the simulated times cut to the day, the hour or the minute, where the real ones are."""
    unit = next((each for each in _UNITS if _is_cut_to(threads, each)), None)
    if unit is None:
        return threads
    return replace(threads, time=np.where(threads.synthetic, threads.time // unit * unit, threads.time))
