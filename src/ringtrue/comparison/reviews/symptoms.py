"""Which faults only follow from another. Where it can, this asks again without the posts to blame."""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from ringtrue.comparison import causes
from ringtrue.comparison.analyses.gaps import GAPS
from ringtrue.comparison.case import Case, Found
from ringtrue.comparison.causes import COLLAPSE, CONTENT, PIPELINE, STYLE, Cause, Fault
from ringtrue.comparison.corpus.alignment import CHECKED_POSTS
from ringtrue.comparison.corpus.sides import Comparison
from ringtrue.comparison.questions import equivalent, stability, subjects
from ringtrue.comparison.questions.measure_faults import follows_length
from ringtrue.core.schema import POOLED, RUN
from ringtrue.stats.arrays import Mask, recode

_ENOUGH = 100  # posts a side, to ask again
_MANY = 0.1  # of the simulated posts: so many spoilt ones move whatever reads the text
_ADDED = 8  # words, at most, by which a mark changes a post
_LONGER = 1.3  # times
_EARLY = 0.2  # of a run
_COSMETIC = causes.ARTEFACTS, causes.EXPORT
_OF_TEXTS = *COLLAPSE, *CONTENT, *STYLE
# Whom an agent answers follows from how much each posts, but for these.
_CHOICES = "cross_group_replies", "group_assortativity"


class Traced(NamedTuple):
    fault: Fault
    question: str
    check: str | None = None

    @property
    def is_out_of_focus(self) -> bool:
        return bool(self.fault.row and not self.fault.row.get("focus", True))

    @property
    def is_of_detector(self) -> bool:
        """It says only that something differs."""
        return self.question == "detectable" and not self.check and not self.fault.row


def without_symptoms(found: list[Traced], case: Case) -> list[Traced]:
    sample = case.posts.balanced(CHECKED_POSTS)
    found = _after(PIPELINE, _OF_TEXTS, found, case, sample)
    found = _after([causes.REPETITION], (*CONTENT, *STYLE), found, case, sample)
    found = _after_hashtags(_after_collapse(found, sample), case)
    for plain in (_after_activity, _after_others, _after_length):
        found = plain(found)
    explained = {each.fault.cause for each in found if not each.is_of_detector}
    return [
        each
        for each in found
        if not each.is_of_detector
        or not explained
        & ({*PIPELINE, *_OF_TEXTS} if each.fault.cause == causes.WORDING else {each.fault.cause})
    ]


def _having(found: Sequence[Traced], *wanted: Cause) -> list[Fault]:
    return [each.fault for each in found if each.fault.cause in wanted]


def _culprits(sample: Comparison, faults: Sequence[Fault]) -> Mask:
    return np.isin(sample.rows, np.concatenate([np.arange(0), *(each.culprits for each in faults)]))


def _asker(each: Traced) -> str:
    return "equivalent" if each.is_out_of_focus else each.question


def _remaining(later: list[Traced], roots: list[Fault], case: Case, sample: Comparison) -> list[Traced]:
    """Those of the `later` faults that the posts which show the `roots` do not account for."""
    spoilt = _culprits(sample, roots)
    if not (later and spoilt.any()):
        return later
    # A mark on a post leaves its content alone.
    replaced = _culprits(sample, [each for each in roots if each.cause not in _COSMETIC])
    is_content_lost = replaced[sample.design.synthetic].mean() >= _MANY
    rest, again = sample.take(sample.design.both_sides(~spoilt)), {}
    if np.bincount(rest.design.synthetic, minlength=2).min() >= _ENOUGH:
        sound, askers = replace(case, posts=rest, gaps=Found({GAPS: []}), trees=None), set(map(_asker, later))
        questions = (each.QUESTION for each in (equivalent, subjects, stability))
        again = {
            each.name: set(map(_kind, each.answer(sound).faults)) for each in questions if each.name in askers
        }

    def remains(each: Traced) -> bool:
        if _asker(each) in again:
            return _kind(each.fault) in again[_asker(each)]
        if (
            each.check or each.fault.cause == causes.OPINIONS
        ):  # these have heeded the spoilt posts, or read none
            return True
        if each.fault.cause == causes.LENGTH and abs(_gaps(case).get("word_count", 0)) > _ADDED:
            return not is_content_lost
        return not (is_content_lost or any(each.fault.about in root.distorts for root in roots))

    return list(filter(remains, later))


def _gaps(case: Case) -> dict[str, float]:
    return {row["measure"]: row["difference"] for row in case.gaps.rows[GAPS] if row["event"] == POOLED}


def _kind(fault: Fault) -> tuple[Cause, str]:
    return fault.cause, fault.about if fault.cause in STYLE else ""


def _after(
    roots: Sequence[Cause], later: Sequence[Cause], found: list[Traced], case: Case, sample: Comparison
) -> list[Traced]:
    own = [each for each in found if each.fault.cause in later]
    kept = _remaining(own, _having(found, *roots), case, sample)
    return [each for each in found if each.fault.cause not in later or each in kept]


def _after_collapse(found: list[Traced], sample: Comparison) -> list[Traced]:
    """Repetition that sets in late is the drift, and that of one run is the odd run."""
    made = sample.take(sample.design.synthetic)
    repeats, is_local = _culprits(made, _having(found, causes.REPETITION)), False
    if drifts := _having(found, causes.DRIFT):
        is_local = any("repetition" in each.distorts for each in drifts)
        times = (made.corpus.times(name, made.rows) for name in ("clock", "step"))
        for time in [each for each in times if np.isfinite(each).mean() >= 0.5][:1]:
            is_local |= repeats[time <= np.nanquantile(time, _EARLY)].mean() < repeats.mean() / 2
    if _having(found, causes.ODD_RUN):
        runs = recode(made.column("run_number"))
        is_local |= np.quantile(np.bincount(runs, repeats) / np.bincount(runs), 0.25) <= repeats.mean() / 2
    return [each for each in found if not (is_local and each.fault.cause == causes.REPETITION)]


def _after_hashtags(found: list[Traced], case: Case) -> list[Traced]:
    """Hashtags and mentions count as words, and may be all that a post's length is off by."""
    gaps = _gaps(case)
    tags = {each.about for each in _having(found, causes.CONVENTIONS)} & {"hashtag_count", "mention_count"}
    words = gaps.get("word_count", 0)
    if not abs(words - sum(gaps.get(name, 0) for name in tags)) < abs(words) / 2:
        return found
    return [each for each in found if each.fault.cause not in (causes.LENGTH, causes.WORDING)]


def _after_activity(found: list[Traced]) -> list[Traced]:
    """One giant thread joins everybody, and even activity flattens the network."""
    if not _having(found, causes.THREADS, causes.ACTIVITY):
        return found

    def follows(fault: Fault) -> bool:
        is_chosen = fault.about in _CHOICES or (
            fault.about == "self_replies" and fault.row["mean_synthetic"] > 0.5
        )
        return (fault.cause == causes.NETWORK and not is_chosen) or fault.about == "personal_burstiness"

    return [each for each in found if not follows(each.fault)]


def _after_others(found: list[Traced]) -> list[Traced]:
    """A gap in a measure that a drift, an odd run or one group accounts for; and a run's own drift."""
    roots = _having(found, causes.DRIFT, causes.ODD_RUN, causes.CARICATURE)
    explained = {name for each in roots for name in each.distorts}
    drifting = {each.place for each in roots if each.cause == causes.DRIFT and each.place}
    has_odd_run = any(each.cause == causes.ODD_RUN for each in roots)

    def follows(fault: Fault) -> bool:
        if fault.cause == causes.ODD_RUN:
            return fault.place in drifting
        is_of_a_run = has_odd_run and fault.place and fault.place.kind == RUN
        is_length = "word_count" in explained and (fault.cause == causes.LENGTH or _is_of_length(fault))
        return fault.cause in (*STYLE, causes.OWN_MEASURE) and bool(
            is_of_a_run or is_length or fault.about in explained
        )

    return [each for each in found if not follows(each.fault)]


def _is_of_length(fault: Fault) -> bool:
    return bool(fault.cause in STYLE and fault.cause != causes.LENGTH and fault.row and follows_length(fault))


def _after_length(found: list[Traced]) -> list[Traced]:
    if not (lengths := _having(found, causes.LENGTH)):
        return found
    is_longer = any(each.row["mean_synthetic"] > _LONGER * each.row["mean_observed"] for each in lengths)

    def follows(fault: Fault) -> bool:
        if fault.cause == causes.ECHO:  # a longer reply takes up more of its message, without restating it
            return (
                is_longer
                and fault.row.get("restating_synthetic", 0) < fault.row.get("restating_observed", 0) + _MANY
            )
        return _is_of_length(fault)

    return [each for each in found if not follows(each.fault)]
