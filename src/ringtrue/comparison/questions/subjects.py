"""Whether the simulated people talk about the same things."""

import math
from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np
import polars as pl

from ringtrue.comparison import allowances, causes, wording
from ringtrue.comparison.allowances import share_error
from ringtrue.comparison.case import Case, Found
from ringtrue.comparison.causes import Fault
from ringtrue.comparison.content.subjects import ABOUT_NOTHING, Subjects, moved_at_least, thinness
from ringtrue.comparison.corpus.sides import Comparison, interval_cells
from ringtrue.comparison.question import IS_TESTED, Question, Verdict
from ringtrue.comparison.rule import UNTESTED, Distance, Shift, Test, adjusted, beyond
from ringtrue.core.record import Results
from ringtrue.core.settings import SIGNIFICANT
from ringtrue.core.tables import Keys, Number, Row, Table, Text
from ringtrue.core.words import counted, label, listed, percent, sentence, shortened
from ringtrue.stats.arrays import Floats, Mask
from ringtrue.stats.contrast import MIN_DEGREES_OF_FREEDOM, Estimate
from ringtrue.stats.equivalence import DIFFERENT, EQUIVALENT, UNDECIDED
from ringtrue.stats.gaps import Interval
from ringtrue.stats.significance import is_significant

ALL, FAR = "all subjects", "near no real post"  # rows beside those of the subjects
MISSING, THIN, INFLATED, INVENTED = "missing", "thin", "inflated", "invented"
MARGIN = 0.05  # of the posts. Subjects overlap, so a missing third of them moves only about a tenth
_FAR_MARGIN = 0.1
_RATIO, _GONE = 0.6, 0.2  # of the other side's share, under which a subject is thin; and missing
_LEAST = 0.01  # of the posts: a subject that is off by less does not matter
_MANNER = 0.05  # the most error of that share, for the manner that stays in learned subjects
_CHARACTERS = 240


class SubjectRow(Keys):
    subject: str  # its number, or the user's name for it
    words: Text
    example: Text
    observed: Number  # share of the posts
    synthetic: Number
    difference: Number  # in the row of all subjects, the share of posts that would have to move
    difference_low: Number
    difference_high: Number
    q_value: Number
    outcome: Text
    note: Text


SUBJECTS = Table("subjects", SubjectRow, by_event=False)


def _decide(case: Case) -> Verdict:
    if isinstance(found := Subjects.of(case), str):
        return (
            Verdict(DIFFERENT, [found], cause="no content", faults=[Fault(causes.SUBJECTS, found)])
            if found == ABOUT_NOTHING
            else Verdict(UNTESTED, [found])
        )
    posts, moved, rows = found.posts, found.moved(), _rows(case, found)
    whole = posts.row(subject=ALL, difference=moved.value, outcome=UNTESTED)
    far = [] if found.far is None else [_row(case, found, FAR, found.far)]
    tables = Found({SUBJECTS: [whole, *rows, *far]}, list(_notes(case, found)))
    least = moved_at_least(posts.design, found.marks, case.settings.seed)
    if posts.design.expected_degrees < MIN_DEGREES_OF_FREEDOM:
        return Verdict(UNTESTED, [f"Too few clusters show how subjects vary. {posts.scarcest}"], found=tables)
    moved = moved._replace(degrees=max(moved.degrees, MIN_DEGREES_OF_FREEDOM))
    whole |= {"difference_low": max(moved.value - moved.reach(0.95), 0)}
    whole |= {"difference_high": min(moved.value + moved.reach(0.95), 1)}
    unknown = np.hypot(_MANNER * found.unlikeness if found.learned else 0, share_error(found.writers, 0.5))
    overall = [Test(whole, ALL, _above(least, MARGIN, unknown))]
    if found.far is not None:
        overall.append(
            Test(far[0], FAR, _above(posts.design.difference.estimate(found.far), _FAR_MARGIN, unknown))
        )
    families, parts = [list(_tests(found, posts, found.marks, rows)), overall], list[Test]()
    for part, marks in found.parts():
        least = moved_at_least(part.design, marks, case.settings.seed)
        own = Test(
            {"of": whole, "moved": least.value.item()}, ALL, _above(least, MARGIN, unknown), part.place
        )
        parts += [*_tests(found, part, marks, rows), own]
    families += [parts] if parts else []
    for row in (whole, *rows, *far):
        row["outcome"] = UNDECIDED
    failed = _failures(adjusted(*families))
    unplaced = list(found.unplaced())
    # Where subjects are few or clustered, a real gap can be taken out as noise. So the plain one counts too.
    plain = abs(np.diff(posts.design.means(found.marks), axis=0)).sum() / 2
    is_close = max(moved.value + moved.reach(0.9), plain) <= MARGIN and not unplaced
    whole["outcome"] = DIFFERENT if failed else EQUIVALENT if is_close else UNDECIDED
    for row in (row for row in (*rows, *far) if row["outcome"] == UNDECIDED):
        is_inside = max(-row["difference_low"], row["difference_high"]) <= MARGIN
        row["outcome"] = EQUIVALENT if is_inside else UNDECIDED
    faults = _faults(failed, moved)
    said = [
        *_on_subjects(faults),
        *_on_all(whole, moved, len(rows), len(found.offered.rows) < len(case.posts.rows)),
    ]
    for part, (real, made) in unplaced[:1]:
        said.append(wording.placed(part.place, wording.shares(real, made, "have no subject")))
    if whole["outcome"] == UNDECIDED and found.writers.mean > allowances.MOST_ERROR / 2:
        said.append(
            "The real posts name no authors, and other people could differ as much in subject (--author)."
        )
    interval = f" (95% interval {percent(whole['difference_low'])} to {percent(whole['difference_high'])})"
    brief = (
        sentence(_moved(moved.value) + interval)
        if not failed or whole.get("q_value", 1) < SIGNIFICANT
        else ""
    )
    distance = Distance("moved", "the share of posts that would have to change subject", moved, MARGIN)
    return Verdict(
        whole["outcome"], said, failed, found=tables, brief=brief, faults=faults, distances=[distance]
    )


def _above(estimate: Estimate, margin: float, unknown: float) -> float:
    return beyond(estimate, margin, unknown) if estimate.value.item() > 0 else 1


def _rows(case: Case, found: Subjects) -> list[Row]:
    """Learned subjects are numbered by their real share."""
    ranks = np.argsort(-found.posts.design.means(found.marks)[0], kind="stable").argsort()
    names = found.names or [f"subject {rank + 1}" for rank in ranks]
    return [_row(case, found, name, found.subject == each) for each, name in enumerate(names)]


def _row(case: Case, found: Subjects, name: str, members: Mask) -> Row:
    design, values = found.posts.design, members.astype(float)
    (real, made), gap = design.means(values), Interval.of(design.difference.estimate(values))
    row = found.posts.row(subject=name, observed=real, synthetic=made, outcome=UNTESTED)
    row |= interval_cells("difference", gap)
    shown = members & design.synthetic if name == FAR else members
    if case.settings.examples and shown.any():
        words = found.words(shown) if found.learned else []
        text = found.posts.corpus.texts(np.array([found.typical(shown)]))[0]
        *masked, text = case.audit.masked([*words, text[: 2 * _CHARACTERS]])
        row["words"] = (
            ", ".join(word for word, safe in zip(words, masked, strict=True) if word == safe) or None
        )
        row["example"] = shortened(text, _CHARACTERS)
    return row


def _tests(found: Subjects, part: Comparison, marks: Floats, rows: list[Row]) -> Iterator[Test]:
    """Whether each subject is too rare in the simulation, or too common."""
    shares, degrees = part.design.means(marks), part.design.expected_degrees
    if degrees < MIN_DEGREES_OF_FREEDOM:
        return
    thin, inflated = (each.for_these_runs for each in thinness(part.design, marks, _RATIO))
    for each, (row, real, made) in enumerate(zip(rows, *shares, strict=True)):
        if max(real, made) > _LEAST:
            gap, unknown = thin if made < real else inflated, share_error(found.writers, max(real, made) / 2)
            shift = Shift(gap.value[each], np.sqrt(gap.variance[each] + unknown**2), degrees)
            p_value = shift.p_beyond(_LEAST * _RATIO) if shift.value > 0 else 1
            yield Test(
                {"of": row, "observed": real, "synthetic": made}, _kind(real, made), p_value, part.place
            )


def _kind(real: float, made: float) -> str:
    is_gone = min(real, made) < _GONE * max(real, made)
    return (MISSING if is_gone else THIN) if made < real else (INVENTED if is_gone else INFLATED)


def _failures(tests: list[Test]) -> list[Test]:
    failed = []
    for test in sorted(tests, key=lambda test: bool(test.place)):
        row = test.row.get("of", test.row)
        row |= {} if test.place else {"q_value": min(test.q_value, row.get("q_value", 1))}
        if is_significant(test.q_value) and row["outcome"] == UNDECIDED:
            failed.append(test)
            row["outcome"] = {ALL: DIFFERENT, FAR: INVENTED}.get(test.aspect, test.aspect)
            row["note"] = test.place and f"It is so in {test.place}."
    return failed


def named(row: Mapping[str, Any]) -> str:
    return f"“{', '.join(row['words'].split(', ')[:3])}”" if row.get("words") else label(row["subject"], 40)


def _moved(share: float) -> str:
    return f"{percent(share)} of the simulated posts would have to change subject"


def _faults(failed: list[Test], moved: Shift) -> list[Fault]:
    """The subjects that are furthest off come first."""

    def said(test: Test) -> str:
        if test.aspect == ALL:
            return _moved(test.row.get("moved", moved.value))
        real, made = test.row["observed"], test.row["synthetic"]
        if test.aspect == FAR:
            return wording.shares(real, made, "are near no real post")
        return (
            f"the subject {named(test.row['of'])} is {test.aspect}: {wording.shares(real, made, 'have it')}"
        )

    def order(test: Test) -> tuple[bool, bool, float]:
        gap = abs(test.row.get("synthetic", 0) - test.row.get("observed", 0))
        return bool(test.place), test.aspect in (ALL, FAR), -gap

    return [
        Fault(
            causes.SUBJECTS,
            wording.placed(test.place, said(test)),
            test.aspect,
            test.place,
            test.q_value,
            row=test.row.get("of"),
        )
        for test in sorted(failed, key=order)
    ]


def _on_subjects(faults: list[Fault]) -> Iterator[str]:
    for kinds in ((MISSING, THIN), (INVENTED, INFLATED)):
        own = [each for each in faults if each.about in kinds]
        yield from (each.sentence for each in own[:1])
        if rest := [named(each.row) for each in own[1:]]:
            yield f"Also {' or '.join(kinds)}: {listed(rest, 3)}."
    yield from (each.sentence for each in faults if each.about == FAR or (each.about == ALL and each.place))


def _on_all(whole: Row, moved: Shift, count: int, is_sampled: bool) -> Iterator[str]:
    yield (
        f"Over {counted(count, 'subject')}, {_moved(moved.value)}, beyond noise (95% interval "
        f"{percent(whole['difference_low'])} to {percent(whole['difference_high'])})."
    )
    if whole["outcome"] == UNDECIDED:
        times = 2 * (moved.reach(0.9) / (MARGIN - moved.value)) ** 2 if moved.value < MARGIN else np.inf
        more = f"about {max(math.ceil(times), 2)} times" if times < 20 else "many times"
        yield (
            f"No subject was shown to be off, and a pass takes under {percent(MARGIN)}. To settle it would "
            "take "
            f"{more} as many posts, by more authors{' (raise --sample)' if is_sampled else ''}."
        )


def _notes(case: Case, found: Subjects) -> Iterator[str]:
    placed, offered = (each.design.sizes.sum(axis=0) for each in (found.posts, found.offered))
    source = case.posts.source
    if (offered < case.posts.design.sizes.sum(axis=0)).any():
        yield (
            f"The subjects of {source!r} rest on a seeded sample of {offered[0]:,} real and "
            f"{offered[1]:,} simulated posts."
        )
    if unplaced := int((offered - placed).sum()):
        lack = "no word of content" if found.learned else "no topic"
        yield f"The subjects of {source!r} leave out {counted(unplaced, 'post')} that have {lack}."


def _methods(results: Results) -> Iterator[str]:
    if len(rows := results.tables[SUBJECTS.name].filter(IS_TESTED)):
        if rows.filter(pl.col("subject") == FAR).is_empty():
            yield "We compared the sides’ shares of the given topics."
        else:
            yield (
                "Subjects were found by k-means on embeddings of both sides’ posts (for English, WordLlama’s "
                "vectors of their content words), less the difference between the sides within the typical "
                "subject, and we compared the sides’ shares of each."
            )


QUESTION = Question(
    "subjects", "Do they talk about the same things?", decide=_decide, tables=(SUBJECTS,), methods=_methods
)
