"""Whether the simulated people hold the same views."""

import math
from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np

from ringtrue.comparison import allowances, causes, wording
from ringtrue.comparison.case import Case, Found
from ringtrue.comparison.causes import Fault
from ringtrue.comparison.content import views
from ringtrue.comparison.content.stances import Stances
from ringtrue.comparison.content.views import SHARE, STAGES, Debate, View
from ringtrue.comparison.corpus.sides import SIDES, Comparison, by_side
from ringtrue.comparison.question import IS_TESTED, MISSING, Question, Verdict
from ringtrue.comparison.rule import UNTESTED, Distance, Test, mark_different
from ringtrue.core.record import Results
from ringtrue.core.tables import Count, Keys, Number, Row, Table, Text
from ringtrue.core.words import counted, fixed, label, listed, percent
from ringtrue.stats.arrays import Floats, divide
from ringtrue.stats.equivalence import DIFFERENT, EQUIVALENT, UNDECIDED

MARGIN = 0.1
_SAID = 3
_WORDS = {
    views.POLARISATION: "the polarisation of authors",
    views.DISAGREEMENT: "the share of replies that oppose their parent",
    views.WITHIN: "agreement beyond chance late in a thread",
    views.ALONG: "the fall in disagreement along a thread",
    views.OVER_RUN: "the fall in disagreement over the run",
    views.FIDELITY: "the share of posts that take their person’s side",
}
_CITES = {
    "Angelopoulos et al., 2023": (
        "Angelopoulos, A. N., Bates, S., Fannjiang, C., Jordan, M. I. and Zrnic, T. (2023). "
        "Prediction-powered inference. Science, 382(6671), 669–674."
    )
}


class OpinionRow(Keys):
    statistic: str
    position: Text  # of a share; for convergence, along what
    observed: Number
    synthetic: Number
    difference: Number
    difference_low: Number
    difference_high: Number
    margin: Number
    outcome: Text
    observed_low: Number
    observed_high: Number
    synthetic_low: Number
    synthetic_high: Number
    chance_observed: Number
    chance_synthetic: Number
    n_observed: Count
    n_synthetic: Count
    labels_observed: Count  # where a sample corrected a model's guesses
    labels_synthetic: Count
    q_value: Number
    note: Text


class OpinionStage(Keys):
    along: str  # `thread` or `run`
    position: Text  # empty for the share of replies that oppose their parent
    stage: Count  # from 1 to 5
    observed: Number
    synthetic: Number


OPINIONS = Table("opinions", OpinionRow, by_event=False)
COURSE = Table("opinion_course", OpinionStage, by_event=False)


def words_for(row: Mapping[str, Any]) -> str:
    if row["statistic"] == SHARE:
        return f"the share of “{label(row['position'] or '', 32)}”"
    return _WORDS.get(row["position"] or row["statistic"], row["statistic"])


def shown(row: Mapping[str, Any], value: float | None) -> str:
    return fixed(value) if row["statistic"] in (views.POLARISATION, views.CONVERGENCE) else percent(value)


def _decide(case: Case) -> Verdict:
    if isinstance(stances := Stances.of(case), str):
        return Verdict(UNTESTED, [stances], cause=MISSING)
    posts, debate = stances.posts, Debate(case, stances)
    found, how = views.all_of(debate)
    rows = [_row(posts, view) for view in found]
    writers = allowances.for_writers(posts)
    whole = [
        test for view, row in zip(found, rows, strict=True) for test in _tests(posts, view, row, writers)
    ]
    parts = [
        test
        for part in posts.parts()
        for view, row in zip(found, rows, strict=True)
        for test in _tests(part, view, row, writers, posts)
    ]
    failed = mark_different(whole, parts)
    doubts, tested = list(stances.doubts()), [row for row in rows if row["outcome"] != UNTESTED]
    course = list(_course(debate)) if stances.is_complete else []
    tables = Found({OPINIONS: rows, COURSE: course}, list(_notes(stances)))
    if not tested:
        return Verdict(UNTESTED, [rows[0]["note"]], found=tables)
    unlabelled = stances.unlabelled()
    is_close = not (doubts or unlabelled) and all(row["outcome"] == EQUIVALENT for row in tested)
    faults = _faults(failed)
    said = [*(_on_failures(faults) if failed else _on_the_rest(posts, tested)), how, case.audit.labelling]
    if unlabelled:
        said.append(f"Most simulated posts of {listed(unlabelled, 3)} have no position, so it cannot pass.")
    if doubts:
        said.append(
            f"The labels seem to be no random sample, which puts every share in doubt: {listed(doubts)}."
        )
    outcome = DIFFERENT if failed else EQUIVALENT if is_close else UNDECIDED
    return Verdict(
        outcome,
        said,
        failed,
        flags=["labels"] if doubts else [],
        found=tables,
        brief=said[-1] if (doubts or unlabelled) and not failed else "",
        faults=faults,
        distances=[
            Distance(
                " ".join(filter(None, [row["statistic"], row["position"]])),
                words_for(row),
                row["gap"],
                MARGIN,
            )
            for row in tested
        ],
    )


def _row(posts: Comparison, view: View) -> Row:
    row = posts.row(statistic=view.statistic, position=view.position, margin=MARGIN, outcome=UNTESTED)
    if not (own := view.within(posts, posts)):
        return row | {"note": view.lack}
    row |= by_side("n", own.design.sizes.sum(axis=0)) | by_side("chance", view.chance)
    row |= {} if view.labels is None else by_side("labels", view.labels)
    least = 0 if view.statistic in (SHARE, views.DISAGREEMENT, views.FIDELITY) else -np.inf
    for side, weights in zip(SIDES, ((1, 0), (0, 1)), strict=True):
        level = own.shift(*weights)
        ends = np.clip(
            level.value + level.reach(0.95) * np.array([0, -1, 1]), least, 1 if not least else np.inf
        )
        row |= dict(zip((side, f"{side}_low", f"{side}_high"), ends.round(12), strict=True))
    gap = own.shift(-1, 1)
    row["difference"] = gap.value
    if np.isnan(gap.error):
        return row | {"note": f"Too few clusters show how it varies. {posts.scarcest}"}
    row |= {"difference_low": gap.value - gap.reach(0.95), "difference_high": gap.value + gap.reach(0.95)}
    return row | {
        "outcome": EQUIVALENT if abs(gap.value) + gap.reach(0.9) <= MARGIN else UNDECIDED,
        "gap": gap,
    }


def _tests(
    part: Comparison, view: View, row: Row, writers: allowances.Allowance, posts: Comparison | None = None
) -> Iterator[Test]:
    if row["outcome"] != UNTESTED and (own := view.within(part, posts or part)):
        real, made = np.clip(own.design.means(own.values), 0 if view.statistic == SHARE else -1, 1)
        gap = own.shift(-1, 1, for_these_runs=True)
        gap = gap._replace(
            error=np.hypot(gap.error, allowances.share_error(writers, np.clip((real + made) / 2, 0.05, 0.95)))
        )
        yield Test(
            {"of": row, "observed": real, "synthetic": made}, view.statistic, gap.p_beyond(MARGIN), part.place
        )


def _levels(row: Row, figures: Row) -> str:
    return wording.levels(words_for(row), *(shown(row, figures[side]) for side in SIDES))


def _faults(failed: list[Test]) -> list[Fault]:
    def order(test: Test) -> tuple[bool, bool, float]:
        return bool(test.place), test.aspect != SHARE, test.row["observed"] - test.row["synthetic"]

    return [
        Fault(
            causes.OPINIONS,
            wording.placed(test.place, _levels(test.row["of"], test.row)),
            test.aspect,
            test.place,
            test.q_value,
            row=test.row["of"],
        )
        for test in sorted(failed, key=order)
    ]


def _on_failures(faults: list[Fault]) -> Iterator[str]:
    # Of two positions, the share of the second says nothing new.
    firsts = list({each.about: each for each in reversed(faults)}.values())
    said = [each for each in faults if each in firsts][:_SAID]
    yield from (each.sentence for each in said)
    if rest := [words_for(each.row) for each in faults if each not in said]:
        yield f"It also differs in {listed(rest, 3)}."


def _on_the_rest(posts: Comparison, tested: list[Row]) -> Iterator[str]:
    extent = counted(len(tested), "statistic")
    if not (open_ := [row for row in tested if row["outcome"] == UNDECIDED]):
        yield f"Each of {extent} tested is within {100 * MARGIN:.0f} points of the real one."
        return
    row = max(open_, key=lambda row: abs(row["gap"].value) + row["gap"].reach(0.9))
    gap = row["gap"]
    yield (
        f"None of {extent} tested was shown to differ by over {100 * MARGIN:.0f} points, but "
        f"{len(open_):,} may."
    )
    yield (
        f"Least surely, {_levels(row, row)}, a gap of at most "
        f"{min(100 * (abs(gap.value) + gap.reach(0.9)), 100):.0f} points."
    )
    times = math.ceil((3 * gap.reach(0.9) / MARGIN) ** 2 / 2)
    unit = "labels" if row.get("labels_observed") else f"{(posts.clustered_by or ['post'])[-1]}s"
    if times > 1:
        yield f"Were there no gap, a pass would take about {times:,} times as many {unit}."


def _course(debate: Debate) -> Iterator[Row]:
    stances, synthetic = debate.stances, debate.posts.design.synthetic
    series: list[tuple[str, str | None, Floats, Floats]] = [
        ("thread", None, debate.in_thread, debate.opposes)
    ]
    series += [
        ("run", name, debate.in_run, np.where(stances.known, stances.position == code, np.nan))
        for code, name in enumerate(stances.names)
    ]
    for along, position, places, values in series:
        known = np.isfinite(values) & np.isfinite(places)
        cells = 2 * (places[known] * STAGES).astype(np.intp) + synthetic[known]
        sums, counts = (np.bincount(cells, each, 2 * STAGES).astype(float) for each in (values[known], None))
        for stage, (real, made) in enumerate(divide(sums, counts).reshape(-1, 2) if known.any() else (), 1):
            yield debate.posts.row(along=along, position=position, stage=stage, observed=real, synthetic=made)


def _notes(stances: Stances) -> Iterator[str]:
    if stances.is_complete and (unknown := int((~stances.known).sum())):
        yield (
            f"The opinions of {stances.posts.source!r} leave out {counted(unknown, 'post')} that have no "
            "position."
        )


def _methods(results: Results) -> Iterator[str]:
    if len(rows := results.tables[OPINIONS.name].filter(IS_TESTED)):
        yield (
            f"Statistics of the posts’ positions were tested for equivalence within {100 * MARGIN:.0f} "
            "points."
        )
        if rows["labels_observed"].count():
            yield (
                "Positions were labelled in a sample of each side, which corrected the shares among the "
                "model-labelled rest (prediction-powered inference; Angelopoulos et al., 2023)."
            )


QUESTION = Question(
    "opinions",
    "Do they hold the same views?",
    decide=_decide,
    flag="--stance",
    tables=(OPINIONS, COURSE),
    methods=_methods,
    cites=_CITES,
)
