"""What the pictures of a community are drawn from. No author is named, and no time is given."""

from collections.abc import Iterator

import numpy as np

from ringtrue.comparison.corpus.sides import SIDES
from ringtrue.comparison.society.activity import Activity
from ringtrue.comparison.society.pace import Pace
from ringtrue.comparison.society.structure import network_of, posts_by_person
from ringtrue.comparison.society.windows import Windows, evenly
from ringtrue.core.seeds import generator
from ringtrue.core.tables import Count, Keys, Number, Row, Table, Text
from ringtrue.stats.rhythm import DAY, HOUR

_DRAWN_POSTS, _CANDIDATES = 450, 9


class ActivityLevel(Keys):
    side: str
    posts: Count
    share: Number  # of a window's people, who wrote at least so many


class HourOfDay(Keys):
    side: str
    hour: Count  # each run's and event's clock is turned so that the middle of its activity is at noon
    share: Number


class ReplyNetwork(Keys):
    side: str
    posts: Count
    ties: Text  # the two ends of each in turn, as numbers joined by spaces


LEVELS = Table("community_activity", ActivityLevel, by_event=False)
HOURS = Table("community_hours", HourOfDay, by_event=False)
NETWORKS = Table("community_networks", ReplyNetwork, by_event=False)


def activity_levels(windows: Windows) -> Iterator[Row]:
    activity = windows.activity
    cuts = map(windows.of_event, windows.real), map(windows.of_world, windows.made)
    for side, own in zip(SIDES, cuts, strict=True):
        counts = np.sort(np.concatenate([posts_by_person(activity, each) for cut in own for each in cut]))
        if len(counts):
            for level in np.unique(np.geomspace(1, counts[-1], 24).round()).astype(int):
                yield activity.posts.row(side=side, posts=level, share=(counts >= level).mean())


def hours(pace: Pace) -> Iterator[Row]:
    for side, worlds in zip(SIDES, pace.whole_cycles(DAY), strict=True):
        shares = []
        for places in worlds:
            counts = np.bincount((pace.times[places] % DAY // HOUR).astype(int), minlength=24)
            middle = np.angle(counts @ np.exp(2j * np.pi * np.arange(24) / 24)) * 24 / (2 * np.pi)
            shares.append(np.roll(counts, 12 - round(float(middle))) / len(places))
        for hour, share in enumerate(np.mean(shares, axis=0)):
            yield pace.activity.posts.row(side=side, hour=hour, share=share)


def networks(activity: Activity, windows: Windows) -> Iterator[Row]:
    """Of several stretches of each side's largest world, the one with the middle number of ties."""
    assert activity.replies
    sides = max(windows.real, key=len), windows.made[0]
    size = min(_DRAWN_POSTS, *map(len, sides))
    for side, places in zip(SIDES, sides, strict=True):
        stretches = evenly(places, size, min(len(places) // size, _CANDIDATES))
        found = sorted((network_of(activity.replies, each).ties for each in stretches), key=np.size)
        # Renumbered by lot, since the numbers follow the names' alphabet.
        ties = found[len(found) // 2]
        ties = generator(activity.case.settings.seed, "nodes").permutation(ties.max(initial=0) + 1)[ties]
        yield activity.posts.row(side=side, posts=size, ties=" ".join(map(str, ties.T.ravel())))
