"""The table `findings`: each cause once, causes before symptoms, and only what is beyond noise."""

from collections.abc import Iterator, Sequence

import numpy as np

from ringtrue.comparison.case import Found
from ringtrue.comparison.causes import CAUSES, OTHER, PIPELINE, STYLE, Cause, Fault
from ringtrue.comparison.checks.artefacts import harm
from ringtrue.comparison.checks.check import CHECKS
from ringtrue.comparison.question import FAIL, Answered, Review
from ringtrue.comparison.reviews.symptoms import Traced, without_symptoms
from ringtrue.core.tables import Count, Keys, Row, Table, Text, list_cell

DETECTABLE = "detectable"
# Real people fail these questions most often, so alone they give findings only under this q-value.
_WARY, _CLEAR = (DETECTABLE, "community", "stability"), 0.01
_OF_AN_EVENT = 0.3  # the gap in shares that a check must find in one event alone, as it is not adjusted
_SAID = 3  # marks of the pipeline, in one finding


class FindingRow(Keys):
    rank: Count
    finding: str
    question: Text  # the one that it bears on most
    sentence: Text
    advice: Text
    title: Text
    checks: Text  # those that it rests on


FINDINGS = Table("findings", FindingRow, by_event=False)


def _of_checks(answered: Answered) -> Iterator[Traced]:
    rows = answered.case.checks.rows[CHECKS]
    is_detected = DETECTABLE in answered.verdicts and answered.verdicts[DETECTABLE].standing == FAIL
    overall = {fault.about for row in rows for fault in row["faults"] if not fault.place}
    for row in sorted(rows, key=lambda row: -np.nan_to_num(row["severity"])):
        for fault in row["faults"]:
            if fault.cause in STYLE and not is_detected:  # a habit matters only if it gives the posts away
                continue
            if not fault.place or (fault.about not in overall and row["severity"] >= _OF_AN_EVENT):
                yield Traced(fault, DETECTABLE, row["check"])


def _of_questions(answered: Answered) -> Iterator[Traced]:
    failed = {name: each for name, each in answered.verdicts.items() if each.standing == FAIL}
    faults = ((name, fault) for name, each in failed.items() for fault in each.faults)
    if not any(name not in _WARY or fault.q_value < _CLEAR for name, fault in faults):
        return
    for name, verdict in answered.verdicts.items():
        for fault in verdict.faults:
            # A measure out of focus matters only where it gives the posts away.
            is_asked = name in failed and (not fault.row or fault.row.get("focus", True))
            if is_asked or (DETECTABLE in failed and fault.row):
                yield Traced(fault, name if is_asked else DETECTABLE)


def _place(cause: Cause) -> int:
    return CAUSES.index(cause if cause in CAUSES else OTHER)


def _rows(answered: Answered) -> Iterator[Row]:
    by_name: dict[str, list[Traced]] = {}
    kept = without_symptoms([*_of_checks(answered), *_of_questions(answered)], answered.case)
    for each in sorted(kept, key=lambda each: (each.is_out_of_focus, _place(each.fault.cause))):
        by_name.setdefault(each.fault.cause.name, []).append(each)
    for rank, (first, *rest) in enumerate(by_name.values(), 1):
        cause = first.fault.cause
        own = [each for each in (first, *rest) if each.fault.cause == cause]
        # One cause may leave several marks, and each has to be mended.
        faults = [each.fault for each in own[: _SAID if cause in PIPELINE else 1]]
        yield answered.case.posts.row(
            rank=rank,
            finding=cause.name,
            question=first.question,
            sentence=_joined(faults),
            advice=" ".join(dict.fromkeys(filter(None, [cause.advice, *(each.aim for each in faults)]))),
            title=cause.title or cause.name.capitalize(),
            checks=list_cell(dict.fromkeys(each.check for each in own)),
        )


def _joined(faults: Sequence[Fault]) -> str:
    distorted = list(
        dict.fromkeys(name for each in faults if each.cause in PIPELINE for name in each.distorts)
    )
    return " ".join([*(each.sentence for each in faults), *([harm(distorted)] if distorted else [])])


REVIEW = Review(
    (FINDINGS,), lambda sources: Found({FINDINGS: [row for each in sources for row in _rows(each)]})
)
