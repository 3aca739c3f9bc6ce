"""The statistics of a community, with the least difference in each that matters."""

from dataclasses import dataclass
from typing import NamedTuple

from ringtrue.comparison.society.windows import DEGREES, SMALLEST, Reading

TOO_SMALL = (
    f"It needs a run of {SMALLEST} posts, and about {(DEGREES + 1) * SMALLEST} real ones in one event."
)


class Trait(NamedTuple):
    label: str
    margin: float  # in its own units
    is_share: bool = False
    span: float = 1  # of its possible values
    by_people: float = 1  # how far it follows which few people happen to be there; the Gini coefficient is 1


ACTIVITY = {
    "activity_gini": Trait("inequality of activity", 0.05),
    "top_tenth_share": Trait("the busiest tenth’s share of posts", 0.05, is_share=True),
    "single_post_share": Trait("the share of people who post once", 0.05, is_share=True),
}
NETWORK = {
    "ties_per_post": Trait("the number of ties for each post", 0.05),
    "replies_gini": Trait("inequality of replies received", 0.05),
    "clustering": Trait("clustering", 0.03, by_people=0.5),
    "largest_component": Trait("the largest component’s share of people", 0.1, is_share=True),
    "core_share": Trait("the core’s share of people", 0.05, is_share=True),
    "degree_assortativity": Trait("assortativity by degree", 0.1, span=2),
    "group_assortativity": Trait("assortativity by group", 0.1, span=2),
}
THREADS = {
    "largest_thread_share": Trait("the largest thread’s share of posts", 0.1, is_share=True, by_people=0)
}
BURSTS = {
    "personal_burstiness": Trait("the burstiness of a person’s posts", 0.1, span=2),
    "burstiness": Trait("the burstiness of all posts", 0.1, span=2, by_people=0),
}
GROWTH = {"late_share": Trait("the share of posts in the later half", 0.1, is_share=True, by_people=0)}
CYCLES = {
    "daily_cycle": Trait("the strength of the daily cycle", 0.05, by_people=0),
    "opening_cycle": Trait("the strength of the daily cycle of new threads", 0.05, by_people=0),
    "weekly_cycle": Trait("the strength of the weekly cycle", 0.1, by_people=0),
}
TRAITS = ACTIVITY | NETWORK | THREADS | BURSTS | GROWTH | CYCLES
# These rest on whom a reply answers within its thread, which a flat export has lost.
NESTED = "clustering", "core_share", "degree_assortativity", "group_assortativity"


@dataclass(frozen=True)
class Readings:
    found: dict[str, Reading]  # of the worlds that hold most of the posts
    lacks: dict[str, str]  # why a statistic is not tested. It may still have been read
    others: tuple[dict[str, Reading], ...] = ()  # of worlds of other sizes

    def __or__(self, other: "Readings") -> "Readings":
        return Readings(self.found | other.found, self.lacks | other.lacks, self.others + other.others)
