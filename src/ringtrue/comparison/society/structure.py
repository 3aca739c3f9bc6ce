"""Who posts and to whom: inequality of activity, the reply network, and the largest thread."""

from functools import partial

import numpy as np

from ringtrue.comparison.conversations.comparable import FLAT
from ringtrue.comparison.society.activity import Activity, Replies
from ringtrue.comparison.society.traits import ACTIVITY, NESTED, NETWORK, THREADS, TOO_SMALL, Readings
from ringtrue.comparison.society.windows import Windows
from ringtrue.core.words import percent
from ringtrue.stats.arrays import Codes
from ringtrue.stats.networks import Network, gini, top_share
from ringtrue.stats.trees import NONE

_UNNAMED = 0.2  # of the posts: where one side lacks so many more authors, it has fewer ties for that alone
_NO_AUTHORS = "It needs authors on both sides (--author)."
_GIVEN = (
    "Each simulated post stands for a real one, so its author and its thread were given and not simulated."
)


def structure_windows(activity: Activity) -> list[Windows]:
    """Threads are taken in a row, unless a run must be cut and has no times to cut it by."""
    found = Windows.of(activity, activity.by_thread(in_time=activity.is_timed[0]))
    if found and activity.is_timed == (True, False) and len(found[0].of_world(found[0].made[0])) > 1:
        return Windows.of(activity, activity.by_thread(in_time=False))
    return found


def network_of(replies: Replies, places: Codes) -> Network:
    senders, receivers = replies.sender[places], replies.receiver[places]
    known = (senders != NONE) & (receivers != NONE)
    return Network.of(senders[known], receivers[known])


def structure(activity: Activity, windows: list[Windows]) -> Readings:
    lacks, replies = _lacks(activity), activity.replies
    wanted = [name for name in (*ACTIVITY, *NETWORK, *THREADS) if name not in lacks]
    if not (windows and wanted):
        return Readings({}, dict.fromkeys(wanted, TOO_SMALL) | lacks)
    found, *others = (each.read(partial(_statistics, activity, set(wanted))) for each in windows)
    if replies and replies.is_flattened:
        lacks = (
            dict.fromkeys(NESTED, f"{FLAT} The simulated threads were flattened too, to describe this.")
            | lacks
        )
    return Readings({name: each for name, each in found.items() if name in wanted}, lacks, tuple(others))


def _lacks(activity: Activity) -> dict[str, str]:
    lacks, replies, trees = dict[str, str](), activity.replies, activity.case.trees
    if not replies:
        lacks |= dict.fromkeys(
            NETWORK, trees.obstacle if trees else "It needs replies on both sides (--parent-id)."
        )
    elif not all(activity.has(replies.sender != NONE)):
        lacks |= dict.fromkeys(NETWORK, _NO_AUTHORS)
    elif (replies.group == NONE).all():
        lacks["group_assortativity"] = "It needs a column of groups (--group)."
    if not activity.has_threads:
        lacks |= dict.fromkeys(THREADS, "It needs threads on both sides (--parent-id, --thread).")
    if not all(activity.has(activity.author != NONE)):
        lacks |= dict.fromkeys(ACTIVITY, _NO_AUTHORS)
    real, made = ((activity.author[activity.synthetic == side] == NONE).mean() for side in (0, 1))
    if abs(real - made) > _UNNAMED:
        reason = f"{percent(real)} of the real posts have no author, and {percent(made)} of the simulated."
        lacks = dict.fromkeys((*ACTIVITY, *NETWORK), reason) | lacks
    if activity.is_paired:
        lacks = dict.fromkeys((*ACTIVITY, *THREADS), _GIVEN) | lacks
    return lacks


def posts_by_person(activity: Activity, places: Codes) -> Codes:
    authors = activity.author[places]
    return np.unique(authors[authors != NONE], return_counts=True)[1]


def _statistics(activity: Activity, wanted: set[str], places: Codes) -> dict[str, float]:
    found = dict.fromkeys(wanted, np.nan)
    if wanted & set(ACTIVITY) and len(counts := posts_by_person(activity, places)):
        found["activity_gini"], found["top_tenth_share"] = gini(counts), top_share(counts)
        found["single_post_share"] = (counts == 1).mean()
    if wanted & set(THREADS):
        found["largest_thread_share"] = np.unique(activity.thread[places], return_counts=True)[1].max() / len(
            places
        )
    if wanted & set(NETWORK) and (replies := activity.replies):
        network, ends = (
            network_of(replies, places),
            np.stack([replies.sender[places], replies.receiver[places]]),
        )
        received = ends[1, (ends[0] != ends[1]) & (ends != NONE).all(axis=0)]
        found |= {
            "ties_per_post": network.ties.shape[1] / len(places),
            "replies_gini": gini(
                np.bincount(np.searchsorted(network.people, received), None, len(network.people))
            ),
            "clustering": network.clustering(),
            "largest_component": network.largest_component(),
            "core_share": network.core(),
            "degree_assortativity": network.degree_assortativity(),
            "group_assortativity": network.group_assortativity(replies.group),
        }
    return found
