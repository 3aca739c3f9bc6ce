"""When people post: bursts, growth, and the daily and weekly cycle."""

from dataclasses import dataclass
from functools import cached_property, partial

import numpy as np

from ringtrue.comparison.society.activity import Activity
from ringtrue.comparison.society.traits import BURSTS, CYCLES, GROWTH, TOO_SMALL, Readings
from ringtrue.comparison.society.windows import SMALLEST, Reading, Windows
from ringtrue.core.words import plain
from ringtrue.stats import rhythm
from ringtrue.stats.arrays import Codes, Floats
from ringtrue.stats.rhythm import DAY, HOUR, WEEK
from ringtrue.stats.trees import NONE

_OPENINGS = "opening_cycle"
_CYCLES = {
    "daily_cycle": (DAY, "posts over two days"),
    _OPENINGS: (DAY, "threads over two days"),
    "weekly_cycle": (WEEK, "posts over two weeks"),
}
_FEW_ON_A_DIAL = 10
_MACHINE_PAUSE, _MACHINE_SPEED = 300, 10  # seconds between posts, and times the real pace
_SPREAD_OUT = 4
_FEW_STEPS = 10
_UNTIMED = "It needs times or whole steps that differ between posts, on both sides (--time)."


@dataclass(frozen=True)
class Pace:
    activity: Activity

    @cached_property
    def _dated(self) -> tuple[list[Codes], list[Codes]]:
        real, made = self.activity.worlds(self.activity.by_time(self.activity.clock))
        return [each for each in real if len(each) >= SMALLEST], [
            each for each in made if len(each) >= SMALLEST
        ]

    @cached_property
    def _machine(self) -> str:
        """Says so, if the simulated times are the computer's clock while it wrote the posts."""
        if not all(self._dated):
            return ""
        clock = self.activity.clock
        real, made = (
            np.median([rhythm.without_breaks(clock[each])[-1] / len(each) for each in side])
            for side in self._dated
        )
        # Bursts that are spread over as long a time as the real posts are the simulation's own doing.
        overall = np.median([np.ptp(clock[each]) / len(each) for each in self._dated[1]])
        if not 0 < made < min(_MACHINE_PAUSE, real / _MACHINE_SPEED) or overall > real / _SPREAD_OUT:
            return ""
        return (
            f"The simulated posts come every {plain(made)} seconds and the real ones every {plain(real)}, so "
            "their times were taken for the computer’s clock. Give the simulation’s steps (--time)."
        )

    @cached_property
    def _is_given(self) -> bool:
        activity = self.activity
        return activity.is_paired and all(
            activity.has(np.isin(activity.clock, activity.clock[~activity.synthetic]))
        )

    @cached_property
    def has_clock(self) -> bool:
        """Whether both sides have a clock of their society's own."""
        return all(self.activity.has_clock) and not self._machine and not self._is_given

    @cached_property
    def _unit(self) -> int:
        clock, synthetic = self.activity.clock, self.activity.synthetic
        if not self.has_clock:
            return 1
        sides = [clock[(synthetic == side) & np.isfinite(clock)] for side in (0, 1)]
        real, made = map(rhythm.coarsest_unit, sides)
        # Simulated posts that all come at one hour other than midnight are no bare dates.
        return max(real, HOUR if made == DAY and (sides[1] % DAY).any() else made)

    @cached_property
    def times(self) -> Floats:
        """As coarse on both sides. The steps stand in for a computer's clock."""
        activity = self.activity
        if self._machine:
            return np.where(activity.synthetic, activity.step, activity.moment)
        return activity.moment // self._unit * self._unit

    def read(self) -> Readings:
        if self._is_given:
            return Readings(
                {}, dict.fromkeys(BURSTS | GROWTH | CYCLES, "The simulated times are the real ones.")
            )
        if not all(self.activity.has(np.isfinite(self.times))):
            return Readings({}, dict.fromkeys(BURSTS | GROWTH | CYCLES, self._machine or _UNTIMED))
        found = self._in_windows() | self._cycles()
        if self._unit == DAY:
            lost = dict.fromkeys(
                [*BURSTS, "daily_cycle", _OPENINGS], "The times of one side give only the day."
            )
            kept = {name: each for name, each in found.found.items() if name not in lost}
            return Readings(kept, found.lacks | lost, found.others)
        return found

    def _in_windows(self) -> Readings:
        activity, lacks = self.activity, {}
        if not (classes := Windows.of(activity, activity.by_time(self.times))):
            return Readings({}, dict.fromkeys(BURSTS | GROWTH, TOO_SMALL))
        found = [
            windows.read(partial(self._statistics, steps / windows.size))
            if self.has_clock or steps >= _FEW_STEPS
            else {}
            for windows, steps in zip(classes, map(self._steps, classes), strict=True)
        ]
        if not found[0]:
            few = f"Nearly all of a window’s {classes[0].size:,} posts come within {_FEW_STEPS} steps."
            return Readings({}, dict.fromkeys(BURSTS | GROWTH, few))
        if not all(activity.has(activity.author != NONE)):
            lacks["personal_burstiness"] = "It needs authors on both sides (--author)."
        return Readings(found[0], lacks, tuple(found[1:]))

    def _steps(self, windows: Windows) -> float:
        """That a window spans, on a side that has only steps; 0 if both have a clock."""
        has_clock = self.activity.has_clock[0], self.activity.has_clock[1] and not self._machine
        sides = windows.of_event(windows.real[0]), windows.of_world(windows.made[0])
        spans = (
            float(np.median([rhythm.without_breaks(self.times[each])[-1] for each in side]))
            for side, is_dated in zip(sides, has_clock, strict=True)
            if not is_dated
        )
        return min(spans, default=0)

    def _statistics(self, steps: float, places: Codes) -> dict[str, float]:
        """Beside a side that has only steps, a clock is cut into as many: `steps` for each post."""
        times, side = rhythm.without_breaks(self.times[places]), int(self.activity.synthetic[places[0]])
        is_clock = self.activity.has_clock[side] and not (side and self._machine)
        if steps and is_clock and times[-1]:
            times = np.round(times / times[-1] * steps * len(places))
        return {
            "personal_burstiness": rhythm.personal_burstiness(times, self.activity.author[places]),
            "burstiness": rhythm.burstiness(times),
            "late_share": rhythm.late_share(times),
        }

    def _cycles(self) -> Readings:
        if not self.has_clock:
            return Readings({}, dict.fromkeys(CYCLES, self._machine or "It needs clock times on both sides."))
        found, lacks = {}, {}
        for name, (period, needed) in _CYCLES.items():
            worlds = self.whole_cycles(period, of_openings=name == _OPENINGS)
            if (reading := self._cycle(period, *worlds)) and reading.usable().any():
                found[name] = reading
            else:
                lacks[name] = f"It needs {_FEW_ON_A_DIAL} {needed} or more on both sides."
        return Readings(found, lacks)

    def whole_cycles(self, period: int, *, of_openings: bool = False) -> list[list[Codes]]:
        """The places of each world of each side; or only the first of each thread."""

        def whole(places: Codes) -> Codes:
            if of_openings:
                firsts = np.sort(np.unique(self.activity.thread[places], return_index=True)[1])
                places = places[firsts]
            return places[: rhythm.in_whole_cycles(self.times[places], period)]

        if of_openings and not self.activity.has_threads:
            return [[], []]
        return [[each for each in map(whole, side) if len(each) >= _FEW_ON_A_DIAL] for side in self._dated]

    def _cycle(self, period: int, real: list[Codes], made: list[Codes]) -> Reading | None:
        """A cycle's strength does not move with size, so whole events and runs are compared."""
        activity = self.activity
        if not (real and made):
            return None
        of_events, degrees = np.full((3, activity.events.max() + 1), np.nan), 0.0
        for places in real:
            clusterings = (
                activity.thread[places],
                activity.posts.corpus.column("author_code", activity.posts.rows[places]),
            )
            variance, own = rhythm.cycle_variance(self.times[places], period, clusterings)
            strength, degrees = (
                rhythm.cycle_strength(self.times[places], period, variance),
                degrees + np.nan_to_num(own),
            )
            of_events[:, activity.events[places[0]]] = strength, variance, len(places)
        of_worlds = np.full((2, len(activity.firsts)), np.nan)
        for places in made:
            _, variance, count = of_events[:, activity.events[places[0]]]
            variance *= count / len(places)
            of_worlds[:, activity.world[places[0]]] = (
                rhythm.cycle_strength(self.times[places], period, variance),
                variance,
            )
        if not np.isfinite(of_worlds[0]).any():
            return None
        centre, deviation = np.nanmean(of_events[0]), np.sqrt(np.nanmean(of_worlds[1]))
        return Reading(
            real=of_events[0],
            real_variance=of_events[1],
            made=of_worlds[0],
            made_variance=of_worlds[1],
            events=activity.events[activity.firsts],
            lasting=0,
            degrees=degrees,
            deviation=deviation,
            low=max(centre - 2 * deviation, 0),
            high=min(centre + 2 * deviation, 1),
            posts=int(np.median(list(map(len, made)))),
        )
