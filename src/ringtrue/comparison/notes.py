"""Sentences that state every sample an audit took."""

import numpy as np

from ringtrue.comparison.analyses.checks import CHECKED_POSTS, TWIN_POSTS
from ringtrue.comparison.analyses.markers import MIN_VOICES
from ringtrue.comparison.analyses.relevance import REPLIES
from ringtrue.comparison.corpus.samples import Cohort
from ringtrue.comparison.corpus.sides import Comparison
from ringtrue.comparison.detectors.outcome import Outcome
from ringtrue.core.settings import AuditSettings
from ringtrue.core.words import counted, listed
from ringtrue.measures.ngrams import MAX_CHARACTERS
from ringtrue.stats.arrays import Codes


def sampling_notes(
    comparisons: list[Comparison], cohorts: list[Cohort], neural_rows: Codes | None, settings: AuditSettings
) -> list[str]:
    notes = []
    sizes = np.concatenate([one.design.sizes for one in comparisons])
    if settings.event_sample and sizes.max() > settings.event_sample:
        notes.append(
            f"Gaps, markers and robustness use a seeded sample of up to {settings.event_sample:,} posts "
            "a side for each event, as the paper protocol does."
        )
    for cohort in cohorts:
        notes += _detector_notes(cohort, comparisons)
    if len(cohorts) > 1:
        apart = [
            repr(one.source)
            for cohort in cohorts
            if cohort is not cohorts[0] or len(cohort.samples) < 2
            for one in cohort.samples
        ]
        notes.append(
            "Set aside from the ranking, with a detector of its own, for want of the same events or of "
            f"enough posts: {', '.join(apart)}."
        )
    if neural_rows is not None and not all(np.isin(one.rows, neural_rows).all() for one in comparisons):
        notes.append(
            f"Neural measures use a seeded sample of up to {settings.sample:,} posts a side; "
            "--sample changes it."
        )
    if sizes.max() > CHECKED_POSTS or np.ptp(sizes, axis=1).any():
        notes.append(
            f"The checks use equal seeded samples of up to {CHECKED_POSTS:,} posts a side for each event."
        )
    totals = max(one.design.sizes.sum(axis=0).max() for one in comparisons)
    if totals > TWIN_POSTS:
        notes.append(
            f"The check for twins looks for near-copies among {TWIN_POSTS:,} posts a side, "
            "and for exact copies among all."
        )
    if totals > REPLIES and any(
        one.corpus.posts["parent_text"].count() or one.column("is_paired").any() for one in comparisons
    ):
        notes.append(f"The check for relevance uses up to {REPLIES} replies a side.")
    notes.append(
        f"A marker is used by at least {MIN_VOICES} authors of its side, or in {MIN_VOICES} different posts "
        "without one, and holds no "
        f"word of an e-mail address{'' if settings.examples else ' or of an author’s name'}."
    )
    return notes


def held_out_notes(outcomes: list[Outcome]) -> list[str]:
    """What each source's folds kept apart, and the training posts that this cost."""
    notes = []
    for outcome in outcomes:
        if (trial := outcome.trial).held_out and not trial.obstacle:
            same = listed(trial.held_out[:-1], conjunction="or") or "text"
            whose = f" for {trial.posts.source!r}" if len(outcomes) > 1 else ""
            notes.append(
                f"The detector’s test posts{whose} were split by {trial.split_by}, and it was trained on no "
                f"post with the same {same} as a test post, nor on a near-copy. That cost "
                f"{counted(outcome.n_purged, 'training post')} in an average fold, "
                f"and left {outcome.n_train:,}."
            )
    return notes


def _detector_notes(cohort: Cohort, comparisons: list[Comparison]) -> list[str]:
    notes, sources = [], [one.source for one in cohort.samples]
    n = cohort.samples[0].design.sizes[:, 0].sum()
    if any(len(one.rows) > 2 * n for one in comparisons if one.source in sources):
        whose = "" if len(sources) == len(comparisons) else f" for {', '.join(map(repr, sources))}"
        pairs = ", from the pairs that every side has" if cohort.paired else ""
        notes.append(
            f"Detectors and importances{whose} use a seeded sample of {n:,} post{'s' * int(n > 1)} "
            f"a side{pairs}. The smaller side or --sample sets its size."
        )
    if (
        len(sources) > 1
        and not cohort.paired
        and any(one.column("is_paired").any() for one in cohort.samples)
    ):
        notes.append(
            "The sources have too few pairs in common, so they are ranked on unpaired samples of equal size."
        )
    if cohort.samples[0].design.n_events > 1:
        notes.append("Each detector is trained on all events together, and then scored on each.")
    rows = np.unique(np.concatenate([one.rows for one in cohort.samples]))
    if long := (cohort.samples[0].corpus.values("char_count", rows) > MAX_CHARACTERS).sum():
        notes.append(
            f"The quick detector's n-grams stop after {MAX_CHARACTERS:,} characters; "
            f"posts that are longer: {long:,}."
        )
    return notes
