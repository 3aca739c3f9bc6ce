"""Whether the differences between groups are exaggerated: a caricature in the plain sense."""

from collections.abc import Iterable, Iterator

import numpy as np

from ringtrue.comparison import hidden
from ringtrue.comparison.analyses import gaps, verdicts
from ringtrue.comparison.analysis import NOTES, Analysis, Found, Run, each_source
from ringtrue.comparison.corpus.sides import SIDES, Comparison, interval_cells
from ringtrue.comparison.groups import answer
from ringtrue.comparison.groups.answer import (
    CONTRAST,
    DISTORTED,
    EXAGGERATED,
    FLATTENED,
    INVENTED,
    REST,
    REVERSED,
    SHARE,
)
from ringtrue.comparison.groups.cells import MIN_AUTHORS, POOLED_EVENTS, Cells, group_names, groups_of
from ringtrue.comparison.groups.shares import GROUP_SHARES, group_shares
from ringtrue.comparison.groups.worst import group_gaps
from ringtrue.comparison.rule import NOT_SHOWN, UNTESTED, Place, Test, adjusted, beyond
from ringtrue.core.schema import GROUP
from ringtrue.core.tables import Count, Keys, Mark, Number, Row, Table, Text
from ringtrue.core.words import counted
from ringtrue.stats.arrays import Floats
from ringtrue.stats.contrast import Contrast
from ringtrue.stats.gaps import Interval
from ringtrue.stats.ratios import fieller
from ringtrue.stats.significance import is_significant

_MIN_OCCURRENCES = 10
_TOO_FEW = f"It needs {MIN_AUTHORS} authors in the group and in the rest, on each side."


class GroupContrast(Keys):
    group: str
    versus: str
    measure: str
    contrast_observed: Number  # the mean of `group` less that of `versus`
    contrast_synthetic: Number
    excess: Number  # synthetic contrast less observed
    excess_low: Number
    excess_high: Number
    q_value: Number
    ratio: Number  # synthetic contrast over observed
    ratio_low: Number
    ratio_high: Number
    outcome: Text
    contrast_observed_low: Number
    contrast_observed_high: Number
    contrast_synthetic_low: Number
    contrast_synthetic_high: Number
    p_value: Number
    sd_observed: Number  # of the measure, in all groups
    optimised: Mark
    note: Text


class GroupGap(Keys):
    group: str
    rank: Count  # 1 is imitated worst
    gap: Number  # the root of the mean squared gap over the measures, less noise, in observed deviations
    gap_low: Number
    gap_high: Number
    clearly_worst: Mark
    largest: Text  # the measure that is furthest off
    largest_effect: Number
    n_observed: Count
    n_synthetic: Count
    authors_observed: Count
    authors_synthetic: Count


GROUPS = Table("groups", GroupContrast, by_event=False)
GROUP_GAPS = Table("group_gaps", GroupGap, by_event=False)


def _groups(run: Run, comparison: Comparison) -> Found:
    verdict = comparison.row(question=verdicts.GROUPS, outcome=UNTESTED, optimised=False)
    if GROUP not in comparison.corpus.posts:
        said = "It needs a column of groups (--group)."
        return {verdicts.VERDICTS: [verdict | {"sentence": said}]}
    names, own = group_names(comparison), groups_of(comparison)
    present, cells = np.unique(own[own >= 0]), Cells.of(comparison, len(names))
    notes = [cells.note] if cells.note else []
    if ungrouped := (own < 0).sum():
        notes.append(
            f"For {comparison.source!r}, groups leave out {counted(ungrouped, 'post')} that have none."
        )
    versus = names[present[1]] if len(present) == 2 else REST
    compared = present[: len(present) - 1] if len(present) <= 2 else present
    rows = [
        comparison.row(versus=versus, optimised=row["measure"] in comparison.optimised, **row)
        for row in _contrasts(comparison, names, compared)
    ]
    shares = [comparison.row(**row) for row in group_shares(comparison)]
    of_parts = [
        test
        for place, part in comparison.parts()
        for test in (
            *_tests(_contrasts(part, names, compared), CONTRAST, place),
            *_tests(group_shares(part), SHARE, place),
        )
    ]
    failed = _decide(rows, shares, of_parts)
    worst = [
        comparison.row(group=names[cells.groups[place]], **row)
        for place, row in (group_gaps(cells, comparison.corpus.measures) if len(cells.groups) > 1 else ())
    ]
    # Equal shares alone do not show that there is no distortion.
    is_missing = any(row["outcome"] != UNTESTED and not row["synthetic"] for row in shares)
    if failed or is_missing or any(row["outcome"] != UNTESTED for row in rows):
        verdict |= {"outcome": DISTORTED if failed else NOT_SHOWN}
        verdict["optimised"] = any(row["optimised"] for row in rows)
        parts = [list(answer.on_contrasts(rows, failed, worst)), list(answer.on_shares(shares, failed))]
        first, second = parts[::-1] if any(test.aspect == SHARE for test in failed) else parts
        said = " ".join([*first, *second, *([cells.note] if cells.note == POOLED_EVENTS else [])])
    else:
        said = answer.why_not(comparison, rows, run.settings.group or "")
    verdict |= {"sentence": said, "flags": verdicts.flags_of(run, comparison.source)}
    return {GROUPS: rows, GROUP_SHARES: shares, GROUP_GAPS: worst, verdicts.VERDICTS: [verdict], NOTES: notes}


def _tests(rows: Iterable[Row], aspect: str, place: Place | None = None) -> list[Test]:
    return [Test(row, aspect, row.get("tested_p", np.nan), place) for row in rows]


def _decide(contrasts: list[Row], shares: list[Row], of_parts: list[Test]) -> list[Test]:
    """Gives each row its q-value and its outcome, which is that of an event or a run if only those fail."""
    whole = {(row["group"], row.get("measure")): row for row in (*contrasts, *shares)}
    for row in whole.values():
        row["outcome"] = UNTESTED
    families = [_tests(contrasts, CONTRAST), _tests(shares, SHARE), *([of_parts] if of_parts else [])]
    failed = []
    for test in sorted(adjusted(*families), key=lambda test: bool(test.place)):
        row = whole.get((test.row["group"], test.row.get("measure")), {})
        if not test.place:
            row |= {"q_value": test.q_value, "outcome": NOT_SHOWN}
        if is_significant(test.q_value):
            failed.append(test)
            if row.get("outcome") in (NOT_SHOWN, UNTESTED):
                row["outcome"] = DISTORTED if test.aspect == SHARE else _distortion(test.row)
                row |= {"note": f"It is so in {test.place}."} if test.place else {}
    return failed


def _contrasts(comparison: Comparison, names: list[str], groups: np.ndarray) -> Iterator[Row]:
    writers = hidden.for_writers(comparison).mean
    for posts, measures in gaps.measure_groups(comparison):
        cells = Cells.of(posts, len(names))
        for group in groups:
            keys = [{"group": names[group], "measure": measure} for measure in measures]
            if group not in cells.groups or len(cells.groups) < 2:
                yield from (row | {"note": _TOO_FEW} for row in keys)
                continue
            place = int(np.searchsorted(cells.groups, group))
            contrasts, is_enough = cells.contrasts(place), cells.is_enough(place)
            for row in keys:
                values = cells.posts.values(row["measure"])
                yield row | _contrast(cells, place, contrasts, values, writers, is_enough=is_enough)


def _contrast(
    cells: Cells, place: int, contrasts: list[Contrast], values: Floats, writers: float, *, is_enough: bool
) -> Row:
    real, made, excess = (contrast.estimate(values) for contrast in contrasts)
    observed = values[~cells.posts.design.synthetic]
    row: Row = {"sd_observed": observed.std(ddof=1), "excess": excess.value.item()}
    row |= {"contrast_observed": real.value.item(), "contrast_synthetic": made.value.item()}
    if not is_enough:
        return row | {"note": _TOO_FEW}
    # A measure "occurs" where it leaves its usual value. A small group without it has no variance to show.
    occurs, is_own = values != np.median(observed), cells.by_group // 2 == place
    if occurs.sum() * min(is_own.mean(), 1 - is_own.mean()) < _MIN_OCCURRENCES:
        return row | {"note": "Too few posts vary in it."}
    # Each group has about half of a side's writers, and the contrast has two groups' errors.
    tested_p = beyond(excess, unknown=2 * writers * np.sqrt(2) * values.std())
    if np.isnan(tested_p):
        return row | {"note": cells.posts.scarcest}
    if excess.variance.item() == 0 and not excess.value.item():
        return row | {"note": "It is the same throughout each group."}
    for name, estimate in (("contrast_observed", real), ("contrast_synthetic", made), ("excess", excess)):
        row |= interval_cells(name, Interval.of(estimate))
    top, bottom = made.variance.item(), real.variance.item()
    shared = np.clip(
        (top + bottom - excess.variance.item()) / 2, -np.sqrt(top * bottom), np.sqrt(top * bottom)
    )
    if is_significant(real.p_value.item()):
        covariance = np.array([[top, shared], [shared, bottom]])
        ratio = fieller(made.value.item(), real.value.item(), covariance, real.degrees_of_freedom.item())
        row |= interval_cells("ratio", ratio)
    is_clear = [is_significant(beyond(each)) for each in (real, made)]
    return row | {"p_value": excess.p_value.item(), "tested_p": tested_p, "is_clear": is_clear}


def _distortion(row: Row) -> str:
    (real, made), (is_real, is_made) = (row[f"contrast_{side}"] for side in SIDES), row["is_clear"]
    if not is_real:
        return INVENTED if abs(made) > abs(real) else FLATTENED
    if real * row["excess"] > 0:
        return EXAGGERATED
    return REVERSED if is_made and real * made < 0 else FLATTENED


ANALYSIS = Analysis("groups", (GROUPS, GROUP_SHARES, GROUP_GAPS, verdicts.VERDICTS), each_source(_groups))
