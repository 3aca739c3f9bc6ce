"""Every statistic of a community, read on both sides."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ringtrue.comparison.rule import Shift
from ringtrue.comparison.society.activity import Activity
from ringtrue.comparison.society.pace import Pace
from ringtrue.comparison.society.structure import posts_by_person, structure, structure_windows
from ringtrue.comparison.society.traits import TRAITS, Readings
from ringtrue.comparison.society.windows import Reading, Windows
from ringtrue.stats.arrays import Mask
from ringtrue.stats.trees import NONE

_NEARLY_ALL, _SOME = 0.8, 0.1
_OF_MARGIN = 0.4  # the months of one real forum differ by about this, even where one shows no change
_BY_PEOPLE = 0.4  # the error of a Gini coefficient, times the root of the number of equally busy people
_BY_THREADS = 0.25  # likewise, for a real side of few threads
_BUSIEST = 0.2  # as among 25 equally busy people, so that a few loud agents do not shield themselves


@dataclass(frozen=True)
class Community:
    activity: Activity

    @cached_property
    def windows(self) -> list[Windows]:
        return structure_windows(self.activity)

    @property
    def size(self) -> int:
        return self.windows[0].size if self.windows else 0

    @cached_property
    def pace(self) -> Pace:
        return Pace(self.activity)

    @cached_property
    def readings(self) -> Readings:
        activity = self.activity
        worlds = activity.worlds(np.arange(len(activity.thread)))[1]
        is_one_thread = [not np.ptp(activity.thread[each]) for each in worlds]
        if activity.has_threads and activity.posts.runs and np.mean(is_one_thread) >= _NEARLY_ALL:
            return Readings({}, dict.fromkeys(TRAITS, "Each run is one thread, which is no community."))
        return structure(activity, self.windows) | self.pace.read()

    @property
    def unseen(self) -> list[str]:
        """What the real side shows and the simulation does not. Nothing passes without it."""
        activity = self.activity
        real = activity.posts.rows[~activity.synthetic]
        has_replies = activity.posts.corpus.posts["parent_text"].gather(real).count() > _SOME * len(real)
        shown = {
            "activity": (
                activity.has(activity.author != NONE)[0] and not activity.is_paired,
                "activity_gini",
            ),
            "replies": (has_replies and activity.has(activity.author != NONE)[0], "ties_per_post"),
            "pace": (activity.is_timed[0], "late_share"),
        }
        return [what for what, (is_real, name) in shown.items() if is_real and name not in self.tested]

    @property
    def tested(self) -> list[str]:
        return [name for name in TRAITS if name in self.readings.found and name not in self.readings.lacks]

    @cached_property
    def _by_people(self) -> float:
        """The real windows all hold the same few busy people, so they cannot show what others would do.

        Simulated posts without times may be a sample of other people, among whom is a busier one.
        """
        sides = (
            posts_by_person(self.activity, np.flatnonzero(self.activity.synthetic == side)) for side in (0, 1)
        )
        real, made = (np.sqrt(((counts / max(counts.sum(), 1)) ** 2).sum()) for counts in sides)
        people = _BY_PEOPLE * (real if self.activity.is_timed[1] else max(real, min(made, _BUSIEST)))
        threads = np.bincount(self.activity.thread[~self.activity.synthetic])
        return float(max(people, _BY_THREADS * np.sqrt(((threads / threads.sum()) ** 2).sum())))

    def shift(self, name: str, worlds: Mask | bool = True, reading: Reading | None = None) -> Shift:
        trait = TRAITS[name]
        unknown = max(_OF_MARGIN * trait.margin, trait.by_people * self._by_people)
        return (reading or self.readings.found[name]).shift(unknown, worlds)
