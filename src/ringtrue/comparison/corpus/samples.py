"""The posts that detectors and neural models work on."""

from dataclasses import dataclass
from functools import reduce

import numpy as np

from ringtrue.comparison.corpus.sides import Comparison
from ringtrue.core.words import counted
from ringtrue.measures.ngrams import MAX_CHARACTERS
from ringtrue.stats.arrays import Codes

MIN_POSTS = 10  # a side, to train a detector at all
_MIN_PAIRS = 20
_SMALL = 100


@dataclass(frozen=True)
class Cohort:
    """Sources with the same events, each sampled against the same observed posts at the same size."""

    samples: list[Comparison]
    paired: bool


def quota(sizes: Codes, total: int) -> Codes:
    """Posts for each event: equal shares of `total`, with what small events cannot fill going to the rest."""
    low, high = 1, int(sizes.max())
    while low < high:
        middle = (low + high + 1) // 2
        low, high = (middle, high) if np.minimum(sizes, middle).sum() <= total else (low, middle - 1)
    return np.minimum(sizes, low)


def is_tiny(size: int, largest: int) -> bool:
    """Under a tenth of the largest source's posts, or under half of them and few."""
    return size < max(MIN_POSTS, largest / 10, min(largest / 2, _SMALL))


def cohorts(comparisons: list[Comparison], sample: int) -> list[Cohort]:
    """The largest comes first. A tiny source stays apart, so that it shrinks no other."""
    members: dict[object, list[Comparison]] = {}
    sizes = [min(one.design.sizes.min(axis=1).sum(), sample) for one in comparisons]
    events = [tuple(one.event_names) for one in comparisons]
    for comparison, size, own in zip(comparisons, sizes, events, strict=True):
        largest = max(size for size, other in zip(sizes, events, strict=True) if other == own)
        members.setdefault(comparison.source if is_tiny(size, largest) else own, []).append(comparison)
    return [_sample(group, sample) for group in sorted(members.values(), key=len, reverse=True)]


def _sample(comparisons: list[Comparison], sample: int) -> Cohort:
    common = _on_common_pairs(comparisons)
    parts = common or comparisons
    sizes = quota(np.min([part.design.sizes.min(axis=1) for part in parts], axis=0), sample)
    return Cohort([_in_draw_order(part.take(part.sampled(sizes))) for part in parts], paired=bool(common))


def common_pairs(comparisons: list[Comparison]) -> Codes:
    """The pairs that all have; none if those are few."""
    offered = [one.column("pair_code")[one.design.synthetic & one.column("is_paired")] for one in comparisons]
    common = np.unique(reduce(np.intersect1d, offered))
    smallest = min(one.design.sizes.sum(axis=0).min() for one in comparisons)
    return common if len(common) >= min(max(_MIN_PAIRS, smallest / 10), smallest) else common[:0]


def _on_common_pairs(comparisons: list[Comparison]) -> list[Comparison]:
    """One post a side for each pair that all have; nothing if those are few, or miss an event."""
    if not len(common := common_pairs(comparisons)):
        return []
    parts = []
    for one in comparisons:
        pairs = one.column("pair_code")
        # Where runs or real replies repeat a pair, they take turns.
        order = np.random.default_rng(0).permutation(len(pairs))
        first = order[np.unique((2 * pairs + one.design.synthetic)[order], return_index=True)[1]]
        parts.append(one.take(np.sort(first[np.isin(pairs[first], common)])))
    return parts if parts[0].design.n_events == comparisons[0].design.n_events else []


def _in_draw_order(comparison: Comparison) -> Comparison:
    """Observed posts first. Paired sources then line up post for post, and get the same folds."""
    return comparison.take(np.lexsort((comparison.column("draw"), comparison.design.synthetic)))


def neural_rows(comparisons: list[Comparison], detected: list[Cohort], sample: int) -> Codes:
    """The detectors' posts, filled up to `sample` a side where one side has more to give."""
    chosen = {one.source: one.rows for cohort in detected for one in cohort.samples}
    rows = []
    for comparison in comparisons:
        design, taken = comparison.design, np.isin(comparison.rows, chosen[comparison.source])
        rows.append(comparison.rows[taken])
        for side in (0, 1):
            have = np.bincount(design.events[taken & (design.synthetic == side)], minlength=design.n_events)
            room = np.maximum(quota(design.sizes[:, side], sample) - have, 0)
            for event in np.flatnonzero(room):
                rest = comparison.take(~taken & (design.cells == 2 * event + side))
                rows.append(rest.rows[np.argsort(rest.column("draw"))[: room[event]]])
    return np.unique(np.concatenate(rows))


def sample_notes(cohorts: list[Cohort], whole: Comparison) -> list[str]:
    """Sentences that state the sample on which one source's detectors work."""
    cohort, sample = next(
        (each, one) for each in cohorts for one in each.samples if one.source == whole.source
    )
    notes, sources = [], ", ".join(repr(one.source) for one in cohort.samples)
    whose = f" for {sources}" if len(cohorts) > 1 else ""
    if len(sample.rows) < len(whole.rows):
        notes.append(
            f"Detectors and importances{whose} use a seeded sample of "
            f"{counted(len(sample.rows) // 2, 'post')} a side"
            f"{', from the pairs that every side has' if cohort.paired else ''}. "
            "The smaller side or --sample sets its size."
        )
    if len(cohorts) > 1 and (cohort is not cohorts[0] or len(cohort.samples) < 2):
        notes.append(
            f"Set aside from the ranking, for want of the same events or of enough posts: {sources}."
        )
    if len(cohort.samples) > 1 and not cohort.paired and sample.column("is_paired").any():
        notes.append(
            "The sources have too few pairs in common, so they are ranked on unpaired samples of equal size."
        )
    if sample.design.n_events > 1:
        notes.append("Each detector is trained on all events together, and then scored on each.")
    rows = np.unique(np.concatenate([one.rows for one in cohort.samples]))
    if long := (whole.corpus.values("char_count", rows) > MAX_CHARACTERS).sum():
        notes.append(f"The n-grams of {counted(long, 'post')} stop after {MAX_CHARACTERS:,} characters.")
    return notes


def in_whole_threads(sample: Comparison) -> Codes | None:
    """As many real rows as the sample has, but in whole threads. None where that makes no difference.

    People quote each other. A thin sample of many threads loses what they quote, and a simulation of a few
    whole threads keeps it, so the simulation would seem to repeat itself.
    """
    whole, is_made = sample.corpus.comparison(sample.source), sample.design.synthetic
    real, size = whole.take(~whole.design.synthetic), int((~is_made).sum())
    threads = real.column("thread_code")
    is_threaded = all(
        len(np.unique(own)) < len(own) for own in (threads, sample.column("thread_code")[is_made])
    )
    if len(real.rows) <= size or not is_threaded:
        return None
    # A thread's code is the row of its first post, whose lot is then the thread's.
    return real.rows[np.argsort(sample.corpus.column("draw", threads), kind="stable")[:size]]
