"""Whether the differences between groups are exaggerated: a caricature in the plain sense."""

from collections import Counter
from collections.abc import Iterable, Iterator

import numpy as np

from ringtrue.comparison import causes, wording
from ringtrue.comparison.case import Case, Found
from ringtrue.comparison.causes import Fault
from ringtrue.comparison.corpus.sides import SIDES, Comparison, Place
from ringtrue.comparison.groups import (
    POOLED_EVENTS,
    GroupCells,
    group_contrasts,
    group_gaps,
    group_names,
    group_shares,
    groups_of,
)
from ringtrue.comparison.question import FAIL, IS_TESTED, LARGE, PASS, Question, Verdict
from ringtrue.comparison.rule import NOT_SHOWN, UNTESTED, Distance, Shift, Test, adjusted
from ringtrue.core.record import Results
from ringtrue.core.schema import GROUP
from ringtrue.core.settings import DEFAULT_MARGIN
from ringtrue.core.tables import Count, Keys, Mark, Number, Row, Table, Text
from ringtrue.core.words import alike, counted, fixed, known, label, listed
from ringtrue.measures.catalogue import in_a_sentence
from ringtrue.stats.significance import is_significant

DISTORTED, REST = "distorted", "rest"
DISTORTIONS = EXAGGERATED, FLATTENED, REVERSED, INVENTED = "exaggerated", "flattened", "reversed", "invented"
SHARE, CONTRAST = "share", "contrast"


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


class GroupShare(Keys):
    group: str
    observed: Number  # of the posts that have a group
    synthetic: Number
    difference: Number
    difference_low: Number
    difference_high: Number
    q_value: Number
    outcome: Text
    optimised: Mark
    note: Text


GROUP_SHARES = Table("group_shares", GroupShare, by_event=False)


def _decide(case: Case) -> Verdict:
    comparison = case.posts
    names, own = group_names(comparison), groups_of(comparison)
    present, cells = np.unique(own[own >= 0]), GroupCells.of(comparison, len(names))
    notes = [cells.note] if cells.note else []
    if ungrouped := (own < 0).sum():
        notes.append(
            f"For {comparison.source!r}, groups leave out {counted(ungrouped, 'post')} that have none."
        )
    versus = names[present[1]] if len(present) == 2 else REST
    compared = present[: len(present) - 1] if len(present) <= 2 else present
    rows = [
        comparison.row(versus=versus, optimised=comparison.is_optimised(row["measure"]), **row)
        for row in group_contrasts(comparison, names, compared)
    ]
    shares = [comparison.row(**row) for row in group_shares(comparison)]
    of_parts = [
        test
        for part in comparison.parts()
        for test in (
            *_tests(group_contrasts(part, names, compared), CONTRAST, part.place),
            *_tests(group_shares(part), SHARE, part.place),
        )
    ]
    failed = _failures(rows, shares, of_parts)
    worst = [
        comparison.row(group=names[cells.groups[place]], **row)
        for place, row in (group_gaps(cells, comparison.corpus.measures) if len(cells.groups) > 1 else ())
    ]
    found = Found({GROUPS: rows, GROUP_SHARES: shares, GROUP_GAPS: worst}, notes)
    # Equal shares alone do not show that there is no distortion.
    is_missing = any(row["outcome"] != UNTESTED and not row["synthetic"] for row in shares)
    if not (failed or is_missing or any(row["outcome"] != UNTESTED for row in rows)):
        return Verdict(UNTESTED, [_why_not(comparison, rows, case.settings.group or "")], found=found)
    faults, reach = _faults(failed, versus), _reach(rows)
    parts = [list(_on_contrasts(rows, faults, worst)), list(_on_shares(shares, faults))]
    first, second = parts[::-1] if any(test.aspect == SHARE for test in failed) else parts
    said = [*first, *second, cells.note if cells.events == POOLED_EVENTS else ""]
    doubt = f"a distortion of {fixed(reach)} standard deviations could be missed" if reach > LARGE / 2 else ""
    return Verdict(
        DISTORTED if failed else NOT_SHOWN,
        said,
        failed,
        is_optimised=any(row["optimised"] for row in rows),
        found=found,
        brief=""
        if failed
        else f"No distortion was found. One of {fixed(reach)} standard deviations could be missed.",
        faults=faults,
        distances=list(_distances(rows, shares)),
        doubt="a group has no simulated post" if is_missing else doubt,
    )


def _reach(rows: list[Row]) -> float:
    """The excess that a typical contrast's interval leaves open, in standard deviations."""
    tested = [row for row in rows if known(row.get("excess_low")) and row["sd_observed"]]
    return float(
        np.median([(row["excess_high"] - row["excess"]) / row["sd_observed"] for row in tested] or np.inf)
    )


def _distances(contrasts: list[Row], shares: list[Row]) -> Iterator[Distance]:
    for row in (row for row in shares if known(row.get("difference_low"))):
        shift = Shift.of(row["difference"], row["difference_low"], row["difference_high"])
        yield Distance(
            f"share {row['group']}", f"the share of the group {label(row['group'], 32)}", shift, 0.1
        )
    for row in (row for row in contrasts if known(row.get("excess_low"))):
        words = f"the contrast of the group {label(row['group'], 32)} in {in_a_sentence(row['measure'])}"
        shift = Shift.of(row["excess"], row["excess_low"], row["excess_high"])
        yield Distance(f"{row['measure']} {row['group']}", words, shift, DEFAULT_MARGIN * row["sd_observed"])


def _faults(failed: list[Test], versus: str) -> list[Fault]:
    def order(test: Test) -> tuple[bool, bool, float]:
        row = test.row
        if test.aspect == SHARE:  # a group that is missing matters more than the one that takes its place
            return False, bool(test.place), -row["difference"] if row["synthetic"] else -np.inf
        return True, bool(test.place), -abs(row["excess"]) / (row["sd_observed"] or 1e-9)

    faults = []
    for test in sorted(failed, key=order):
        row, group = test.row, label(test.row["group"], 32)
        if test.aspect == SHARE:
            cause, said = (
                causes.GROUPS,
                wording.shares(row["observed"], row["synthetic"], f"are by the group {group}"),
            )
        else:
            other = "the rest" if versus == REST else label(versus, 32)
            contrast = f"the difference in {in_a_sentence(row['measure'])} of the group {group} from {other}"
            cause = causes.CARICATURE
            said = wording.levels(contrast, *alike(row["contrast_observed"], row["contrast_synthetic"]))
        about = row.get("measure", SHARE)
        faults.append(
            Fault(cause, wording.placed(test.place, said), about, test.place, test.q_value, distorts=(about,))
        )
    return faults


def _tests(rows: Iterable[Row], aspect: str, place: Place | None = None) -> list[Test]:
    return [Test(row, aspect, row.get("tested_p", np.nan), place) for row in rows]


def _failures(contrasts: list[Row], shares: list[Row], of_parts: list[Test]) -> list[Test]:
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


def _distortion(row: Row) -> str:
    (real, made), (is_real, is_made) = (row[f"contrast_{side}"] for side in SIDES), row["is_clear"]
    if not is_real:
        return INVENTED if abs(made) > abs(real) else FLATTENED
    if real * row["excess"] > 0:
        return EXAGGERATED
    return REVERSED if is_made and real * made < 0 else FLATTENED


def _why_not(comparison: Comparison, rows: list[Row], column: str) -> str:
    own = groups_of(comparison)
    sides = [set(np.unique(own[comparison.design.synthetic == side])) - {-1} for side in (0, 1)]
    needs = "it needs the same two or more on both sides (--group, --author-table)."
    for name, groups in zip(SIDES, sides, strict=True):
        if len(groups) < 2:
            return f"The {name} posts have {'one' if groups else 'no'} value of {label(column)}, and {needs}"
    if not sides[0] & sides[1]:
        return f"The sides share no value of {label(column)}, and {needs}"
    cause = Counter(row["note"] for row in rows).most_common(1)[0][0]
    return f"No contrast between the groups of {label(column)} could be tested. {cause}"


def _on_shares(shares: list[Row], faults: list[Fault]) -> Iterator[str]:
    if own := [each for each in faults if each.cause == causes.GROUPS]:
        yield own[0].sentence
    elif any(row["outcome"] != UNTESTED for row in shares):
        yield "The groups’ shares of the posts were not shown to differ."
        if missing := [label(row["group"], 32) for row in shares if not row["synthetic"]]:
            names = listed(missing, 3, "or")
            yield f"No simulated post is by {names}, but among so few writers that may be chance."


def _on_contrasts(rows: list[Row], faults: list[Fault], worst: list[Row]) -> Iterator[str]:
    if not (tested := [row for row in rows if row["outcome"] != UNTESTED]):
        yield "No contrast between the groups could be tested."
        return
    between = (
        "each group and the rest"
        if rows[0]["versus"] == REST
        else f"{label(rows[0]['group'], 32)} and {label(rows[0]['versus'], 32)}"
    )
    extent = f"{counted(len(tested), 'contrast')} tested between {between}"
    if own := [each for each in faults if each.cause == causes.CARICATURE]:
        counts = Counter(row["outcome"] for row in tested)
        yield f"Of {extent}: {listed([f'{counts[each]:,} {each}' for each in DISTORTIONS if counts[each]])}."
        yield own[0].sentence
    else:
        yield f"None of {extent} was shown to differ from the real one."
        if np.isfinite(reach := _reach(rows)):
            yield f"An excess of {fixed(reach)} standard deviations could well be missed."
    if small := sorted({row["group"] for row in rows} - {row["group"] for row in tested}):
        yield f"Left out, for want of authors on a side: {listed([label(name, 32) for name in small], 3)}."
    if worst and worst[0]["clearly_worst"]:
        yield f"The group imitated worst is {label(worst[0]['group'], 32)}."


def _methods(results: Results) -> Iterator[str]:
    groups = f"the groups of {label(results.record['settings'].get('group') or 'authors')}"
    if len(results.tables[GROUPS.name].filter(IS_TESTED)):
        yield f"Contrasts between {groups} were compared across the sides as differences in differences."
    if len(results.tables[GROUP_SHARES.name].filter(IS_TESTED)):
        yield f"We compared the shares of posts that {groups} wrote."


QUESTION = Question(
    "groups",
    "Are the groups free of distortion?",
    needs=lambda case: None if GROUP in case.audit.corpus.posts else "It needs a column of groups (--group).",
    decide=_decide,
    flag="--group",
    tables=(GROUPS, GROUP_SHARES, GROUP_GAPS),
    methods=_methods,
    outcomes={DISTORTED: FAIL, NOT_SHOWN: PASS},
    flattered=(),
)
