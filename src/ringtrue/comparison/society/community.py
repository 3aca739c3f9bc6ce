"""Every statistic of a community, read on both sides."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ringtrue.comparison.society.activity import Activity
from ringtrue.comparison.society.pace import Pace
from ringtrue.comparison.society.structure import posts_by_person, structure, structure_windows
from ringtrue.comparison.society.traits import TRAITS, Readings
from ringtrue.comparison.society.windows import Shift, Windows
from ringtrue.stats.arrays import Mask

_OF_MARGIN = 0.4  # the months of one real forum differ by about this, even where one shows no change
_BY_PEOPLE = 0.4  # the error of a Gini coefficient, times the root of the number of equally busy people
_BUSIEST = 0.2  # as among 25 equally busy people, so that a few loud agents do not shield themselves


@dataclass(frozen=True)
class Community:
    activity: Activity

    @cached_property
    def windows(self) -> Windows | None:
        return structure_windows(self.activity)

    @cached_property
    def pace(self) -> Pace:
        return Pace(self.activity)

    @cached_property
    def readings(self) -> Readings:
        return structure(self.activity, self.windows) | self.pace.read()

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
        return float(_BY_PEOPLE * (real if self.activity.is_timed[1] else max(real, min(made, _BUSIEST))))

    def shift(self, name: str, worlds: Mask | bool = True) -> Shift:
        trait = TRAITS[name]
        unknown = max(_OF_MARGIN * trait.margin, trait.by_people * self._by_people)
        return self.readings.found[name].shift(unknown, worlds)
