"""Who posted when, and to whom: the audited posts of one comparison, in their worlds."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ringtrue.comparison.case import Case
from ringtrue.comparison.conversations import comparable
from ringtrue.comparison.corpus.sides import Comparison
from ringtrue.comparison.corpus.threads import Threads
from ringtrue.stats.arrays import Codes, Floats, Mask, cross, recode
from ringtrue.stats.trees import NONE

_MOST_WORLDS = 200


def split_by(codes: Codes, places: Codes) -> list[Codes]:
    """`places` by their code, each part in the order given."""
    order = np.argsort(codes[places], kind="stable")
    return np.split(places[order], np.flatnonzero(np.diff(codes[places][order])) + 1) if len(places) else []


@dataclass(frozen=True)
class Replies:
    """People are numbered as in the reply trees, where a post without text has an author too."""

    sender: Codes  # of each audited post; NONE where unknown
    receiver: Codes
    group: Codes  # by person
    is_flattened: bool  # the simulated replies were hung on their opening post, as the real ones are

    @classmethod
    def of(cls, threads: Threads) -> "Replies":
        is_flat = comparable.is_flat(threads)
        is_flattened = is_flat and not comparable.is_flat(threads, synthetic=True)
        threads = comparable.flattened(threads) if is_flattened else threads
        # One name on two sides, or in two runs, may stand in two groups.
        people = np.where(
            threads.author == NONE, NONE, cross(threads.author + 1, threads.worlds[threads.thread])
        )
        group, is_grouped = np.full(people.max() + 2, NONE), (people != NONE) & (threads.group != NONE)
        pairs, counts = np.unique(
            people[is_grouped] * (span := threads.group.max() + 2) + threads.group[is_grouped],
            return_counts=True,
        )
        person, own = np.divmod(pairs[np.argsort(counts, kind="stable")], span)
        group[person] = own  # the last is the group of most of their posts
        ends, audited = np.full((2, len(threads.posts.rows)), NONE), threads.row != NONE
        receivers = np.where(threads.up == NONE, NONE, people[threads.up])
        ends[:, np.searchsorted(threads.posts.rows, threads.row[audited])] = (
            people[audited],
            receivers[audited],
        )
        return cls(ends[0], ends[1], group, is_flattened)


@dataclass(frozen=True)
class Activity:
    """Each array has an entry for each post, and a "place" is a position in them."""

    case: Case

    @property
    def posts(self) -> Comparison:
        return self.case.posts

    @property
    def synthetic(self) -> Mask:
        return self.posts.design.synthetic

    @property
    def events(self) -> Codes:
        return self.posts.design.events

    def has(self, known: Mask) -> tuple[bool, bool]:
        """Whether that holds for most posts of the real side, and of the simulated."""
        return bool(known[~self.synthetic].mean() >= 0.5), bool(known[self.synthetic].mean() >= 0.5)

    def _is_filled(self, column: str) -> Mask:
        return self.posts.corpus.posts[column].is_not_null().to_numpy()[self.posts.rows]

    @cached_property
    def author(self) -> Codes:
        return np.where(self._is_filled("author"), self.posts.column("author_code"), NONE)

    @cached_property
    def thread(self) -> Codes:
        return recode(self.posts.column("thread_code"))

    @cached_property
    def has_threads(self) -> bool:
        real = self.thread[~self.synthetic]
        return all(self.has(self._is_filled("thread_key"))) and bool(np.bincount(real).max() > 1)

    @cached_property
    def clock(self) -> Floats:
        return self.posts.corpus.times("clock", self.posts.rows)

    @cached_property
    def step(self) -> Floats:
        return self.posts.corpus.times("step", self.posts.rows)

    @cached_property
    def has_clock(self) -> tuple[bool, bool]:
        return self.has(np.isfinite(self.clock))

    @cached_property
    def moment(self) -> Floats:
        """By the clock or, on a side without one, by its steps. All NaN on a side that has neither."""
        moment = np.where(np.array(self.has_clock)[self.synthetic.astype(int)], self.clock, self.step)
        for side, is_timed in enumerate(self.has(np.isfinite(moment))):
            own = moment[self.synthetic == side]
            if not is_timed or np.nanmin(own) == np.nanmax(own):
                moment[self.synthetic == side] = np.nan
        return moment

    @cached_property
    def is_timed(self) -> tuple[bool, bool]:
        return self.has(np.isfinite(self.moment))

    @cached_property
    def is_paired(self) -> bool:
        """Each simulated post stands for a real one, so the researcher chose who writes it, and where."""
        return self.has(self.posts.column("is_paired"))[1]

    @cached_property
    def replies(self) -> Replies | None:
        trees = self.case.trees
        return Replies.of(trees.threads) if trees and not trees.obstacle else None

    @cached_property
    def lots(self) -> Codes:
        """A seeded order. That of the file may follow authors or subjects."""
        return self.posts.column("draw")

    def by_time(self, times: Floats) -> Codes:
        """The places that have a time, in order."""
        timed = np.flatnonzero(np.isfinite(times))
        return timed[np.lexsort((self.lots[timed], times[timed]))]

    def by_thread(self, *, in_time: bool) -> Codes:
        """All places, thread after thread: as they were opened, or by lot."""
        thread = self.thread if self.has_threads else np.arange(len(self.thread))
        moment = self.moment if in_time else np.zeros(len(thread))
        opened, lot = np.full(thread.max() + 1, np.inf), np.zeros(thread.max() + 1, dtype=np.intp)
        np.fmin.at(opened, thread, moment)
        lot[thread] = self.lots
        return np.lexsort((moment, lot[thread], opened[thread]))

    @cached_property
    def world(self) -> Codes:
        """People meet only within a side, an event and a run. The real ones are all NONE here."""
        world = np.full(len(self.events), NONE)
        world[self.synthetic] = cross(self.events, self.posts.column("run_number"))[self.synthetic]
        world[self.synthetic] = recode(world[self.synthetic])
        return world

    @cached_property
    def firsts(self) -> Codes:
        """A place in each simulated world."""
        firsts = np.zeros(self.world.max() + 1, dtype=np.intp)
        firsts[self.world[self.synthetic]] = np.flatnonzero(self.synthetic)
        return firsts

    def worlds(self, order: Codes) -> tuple[list[Codes], list[Codes]]:
        """The places of each real event, and of the largest simulated worlds."""
        real = split_by(self.events, order[~self.synthetic[order]])
        made = split_by(self.world, order[self.synthetic[order]])
        return real, sorted(made, key=len, reverse=True)[:_MOST_WORLDS]
