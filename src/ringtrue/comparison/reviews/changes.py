"""Whether a change helped: each source against the one that `--against` names, on the same messages."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import permutations

import numpy as np

from ringtrue.comparison.case import Case, Found
from ringtrue.comparison.checks.check import FLATTERING
from ringtrue.comparison.corpus.samples import common_pairs
from ringtrue.comparison.corpus.sides import Comparison, interval_cells
from ringtrue.comparison.detectors.accuracy import accuracy_difference, pooled_relation
from ringtrue.comparison.detectors.trials import Predictions
from ringtrue.comparison.question import SIGHTED, Answered, Review, absent_events
from ringtrue.comparison.reviews.progress import CLOSER, FARTHER, PROGRESS, helped
from ringtrue.comparison.rule import UNTESTED, Distance, Shift, Test, adjusted
from ringtrue.core.settings import CHANCE, SIMILARITY, AuditSettings
from ringtrue.core.tables import Count, Keys, Mark, Number, Row, Table, Text
from ringtrue.core.words import counted, listed
from ringtrue.measures.catalogue import in_a_sentence
from ringtrue.stats.arrays import Floats, Mask, recode
from ringtrue.stats.contrast import Contrast, Estimate, satterthwaite
from ringtrue.stats.design import Design
from ringtrue.stats.equivalence import UNDECIDED, absolute_change
from ringtrue.stats.gaps import Interval, mean_difference, moments
from ringtrue.stats.significance import is_significant

ACCURACY, OF_RELATION, COSINE = "accuracy", "accuracy: relation", "cosine"
_LIKE_SIZE = 0.75  # each source has its own sample of replies
_LEAST_ACCURACY = 0.02
_PREFIXES = {
    "stability": "drift: ",
    "equivalent": "",
}  # of a statistic's name, where it is not the question's


class Change(Keys):
    against: str
    statistic: str  # `accuracy`, `cosine`, or a measure, whose absolute gap is compared
    before: Number  # of `against`; for a measure, its gap with its sign
    after: Number
    difference: Number
    difference_low: Number
    difference_high: Number
    outcome: Text
    sd_observed: Number
    n: Count  # of this source's posts
    optimised: Mark
    p_value: Number
    q_value: Number  # adjusted for the source's other rows. The outcome follows it
    label: Text  # the statistic in words
    counts: Mark  # towards the answer in the table `progress`


CHANGES = Table("changes", Change, by_event=False)


def outcome_of(change: Interval, *, less_is_closer: bool = True) -> str:
    if np.isnan(change.low):
        return UNTESTED
    if change.low <= 0 <= change.high:
        return UNDECIDED
    return CLOSER if (change.high < 0) == less_is_closer else FARTHER


def accuracy_change(before: float, after: float, estimate: Estimate) -> Interval:
    """An accuracy below chance is no improvement on chance."""
    return Interval.of(replace(estimate, value=np.array([max(after, CHANCE) - max(before, CHANCE)])))


class Rivals:
    """The observed posts with those of two sources, in the events that all three have."""

    def __init__(self, posts: Comparison, is_after: Mask) -> None:
        self.posts, design = posts, posts.design
        self._made, self._is_after = design.synthetic, is_after
        self._between = replace(design.take(self._made), synthetic=is_after[self._made], lends=False)
        # Even cells are the observed side; the two sources take the odd ones.
        cells = 4 * design.events + design.synthetic + 2 * is_after
        coefficients = np.tile([-2, 1, 0, 1], design.n_events) / design.n_events
        self._total = Contrast(cells, coefficients, design.clusterings, design.runs)

    @classmethod
    def of(cls, posts: Comparison, is_after: Mask, keep: Mask) -> "Rivals | None":
        events, groups = posts.column("event_code"), posts.design.synthetic.astype(int) + is_after
        for group in range(3):
            keep = keep & np.isin(events, events[keep & (groups == group)])
        return cls(posts.take(keep), is_after[keep]) if keep.any() else None

    def gap_change(self, values: Floats) -> Row:
        difference = Interval.of(mean_difference(self._between, values[self._made]))
        total = Interval.of(self._total.estimate(values))
        change = absolute_change(difference, total)
        return {
            "before": (total.value - difference.value) / 2,
            "after": (total.value + difference.value) / 2,
            "outcome": outcome_of(change),
            "p_value": np.maximum(difference.p_value, total.p_value),  # both must be beyond noise
            "sd_observed": np.sqrt(moments(self.posts.design, values)[1][0]),
            "n": self._is_after.sum(),
        } | interval_cells("difference", change)


def _measures(before: Comparison, after: Comparison) -> Iterator[Row]:
    posts = replace(after, rows=np.union1d(before.rows, after.rows))
    is_after = np.isin(posts.rows, after.rows[after.design.synthetic])
    shared = common_pairs([before, after])
    keep = np.isin(posts.column("pair_code"), shared) if len(shared) else np.ones(len(is_after), dtype=bool)
    whole = Rivals.of(posts, is_after, keep)
    for measure in posts.corpus.measures:
        known = ~np.isnan(posts.values(measure))
        rivals = whole if known.all() else Rivals.of(posts, is_after, keep & known)
        cells = rivals.gap_change(rivals.posts.values(measure)) if rivals else {"outcome": UNTESTED}
        yield cells | {
            "statistic": measure,
            "label": in_a_sentence(measure),
            "optimised": before.is_optimised(measure) or after.is_optimised(measure),
        }


def _accuracies(before: Case, after: Case) -> Iterator[Row]:
    # Accuracies on samples of different sizes or events say nothing of the change.
    sources = {before.posts.source, after.posts.source}
    is_alike = any(sources <= {one.source for one in cohort.samples} for cohort in after.audit.cohorts)
    old, new = before.detected, after.detected
    yield _accuracy(ACCURACY, old.rows[0], new.rows[0], (old.headline, new.headline) if is_alike else None)
    first, second = pooled_relation(old.rows), pooled_relation(new.rows)
    if old.relation and new.relation and first["n"] and second["n"]:
        is_alike &= min(first["n"], second["n"]) > _LIKE_SIZE * max(first["n"], second["n"])
        yield _accuracy(OF_RELATION, first, second, (old.relation, new.relation) if is_alike else None)


def _accuracy(name: str, first: Row, second: Row, found: tuple[Predictions, Predictions] | None) -> Row:
    row = {"statistic": name, "before": first.get("accuracy"), "after": second.get("accuracy")}
    row |= {
        "label": f"the {'relation ' if name == OF_RELATION else ''}detector’s accuracy",
        "least": _LEAST_ACCURACY,
    }
    row |= {"optimised": first["optimised"] or second["optimised"], "n": second["n"] // 2}
    if not found or UNTESTED in (first["outcome"], second["outcome"]):
        return row | {"outcome": UNTESTED}
    change = accuracy_change(first["accuracy"], second["accuracy"], accuracy_difference(*found))
    return (
        row
        | interval_cells("difference", change)
        | {"outcome": outcome_of(change), "p_value": change.p_value}
    )


def _cosine(before: Case, after: Case) -> Iterator[Row]:
    """The mean cosine to the real reply, over the real replies that both sources stand in for."""
    first, second = before.stand_ins, after.stand_ins
    if not (first and second and len(shared := np.intersect1d(first.real, second.real))):
        return
    real, cosines = np.append(first.real, second.real), np.append(first.cosines, second.cosines)
    is_after, keep = np.arange(len(real)) >= len(first.real), np.isin(real, shared)
    posts = replace(after.posts, rows=real[keep])
    clusterings = (*posts.design.clusterings, recode(posts.rows))
    design = Design(is_after[keep], posts.design.events, clusterings)
    change, means = Interval.of(mean_difference(design, cosines[keep])), design.means(cosines[keep])
    yield interval_cells("difference", change) | {
        "statistic": COSINE,
        "label": "the likeness in meaning to the real reply",
        "before": means[0],
        "after": means[1],
        "outcome": outcome_of(change, less_is_closer=False),
        "p_value": change.p_value,
        "n": design.synthetic.sum(),
        "optimised": SIMILARITY in before.posts.aims | after.posts.aims,
    }


def _distances(answered: Answered) -> dict[str, Distance]:
    """By their name in the table."""
    own = {"checks": answered.case.checks.distances}
    own |= {name: verdict.distances for name, verdict in answered.verdicts.items()}
    found = {
        _PREFIXES.get(name, f"{name}: ") + each.name: each
        for name, distances in own.items()
        for each in distances
    }
    return {
        name: each
        for name, each in found.items()
        if np.isfinite(each.shift[:2]).all() and each.shift.degrees > 0
    }


def _beyond_measures(before: dict[str, Distance], after: dict[str, Distance]) -> Iterator[Row]:
    """The two errors are taken to be independent, which errs on the wide side."""
    for name in (name for name in before if name in after):
        first, second = before[name].shift, after[name].shift
        if error := np.hypot(first.error, second.error):
            degrees = satterthwaite((first.error**2, first.degrees), (second.error**2, second.degrees)).item()
            shift = Shift(abs(second.value) - abs(first.value), error, degrees)
            change = Interval(shift.value, shift.value - shift.reach(0.95), shift.value + shift.reach(0.95))
            yield interval_cells("difference", change) | {
                "statistic": name,
                "label": after[name].label,
                "before": first.value,
                "after": second.value,
                "outcome": outcome_of(change),
                "p_value": shift.p_beyond(0),
                "optimised": False,
                "least": after[name].margin / 2,
            }


def _or_apart(paired: Row, apart: Row) -> Row:
    """A giant thread leaves the joint test no interval. Each source's own gap has one, which it borrowed."""
    return paired | apart | {"optimised": paired["optimised"]} if paired["outcome"] == UNTESTED else paired


def _adjusted(*families: list[Row]) -> list[Row]:
    """Among so many statistics some would move by chance, so the rule of the verdicts holds here too."""
    tests = (
        [Test(row, row["statistic"], row["p_value"]) for row in rows if row["outcome"] != UNTESTED]
        for rows in families
    )
    for test in adjusted(*tests):
        test.row["q_value"] = test.q_value
        if not is_significant(test.q_value):
            test.row["outcome"] = UNDECIDED
    return [row for rows in families for row in rows]


def _counts(row: Row, settings: AuditSettings) -> bool:
    """Whether it bears on the answer: it is large enough, in focus, and not what a selection aimed at."""
    name = row["statistic"]
    if "sd_observed" in row and not settings.is_focus(name):
        return False
    least = settings.margin_of(name) * row["sd_observed"] / 2 if "sd_observed" in row else row.get("least", 0)
    is_aimed = row["optimised"] and row["outcome"] == CLOSER
    return row["outcome"] in (CLOSER, FARTHER) and abs(row["difference"]) >= least and not is_aimed


def changes(sources: Sequence[Answered]) -> Found:
    rows, answers, notes = [], [], []
    for first, second in permutations(sources, 2):
        before, after = first.case, second.case
        if (rival := before.posts.source) == after.settings.against:
            others = {
                row["statistic"]: row for row in _beyond_measures(_distances(first), _distances(second))
            }
            measures = [
                _or_apart(row, others.pop(row["statistic"], {}))
                for row in _measures(before.posts, after.posts)
            ]
            own = _adjusted(
                [*_accuracies(before, after), *_cosine(before, after)], measures, list(others.values())
            )
            own = [after.posts.row(against=rival, counts=_counts(row, after.settings), **row) for row in own]
            doubts = [FLATTERING[name] for name in after.flags if name not in before.flags]
            if gone := [name for name in absent_events(after) if name not in absent_events(before)]:
                doubts.append(f"it has no post in {listed(gone, 3, 'or')}")
            doubts += [SIGHTED] if after.posts.source in after.audit.oracles else []
            untested = sum(row["outcome"] == UNTESTED for row in measures)
            answer = helped(rival, [row for row in own if row["counts"]], doubts, untested)
            answers.append(after.posts.row(**answer))
            rows += own
            shared = common_pairs([before.posts, after.posts])
            basis = (
                f"the {counted(len(shared), 'message')} that both answer" if len(shared) else "unpaired posts"
            )
            notes.append(f"The gaps of {after.posts.source!r} and {rival!r} are compared on {basis}.")
    return Found({CHANGES: rows, PROGRESS: answers}, notes)


REVIEW = Review((CHANGES, PROGRESS), changes)
