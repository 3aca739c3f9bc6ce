"""Whether a source is close enough: each gap against a margin."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from ringtrue.comparison import hidden
from ringtrue.comparison.advice import Stock, advise
from ringtrue.comparison.analyses import gaps
from ringtrue.comparison.analysis import NOTES, Analysis, Found, Run, each_source
from ringtrue.comparison.closeness import Decision, closeness, decide
from ringtrue.comparison.corpus.sides import SIDES, Comparison
from ringtrue.comparison.rule import EVENT, MAX_RUNS, MIN_RUN_POSTS, UNTESTED
from ringtrue.core.schema import POOLED
from ringtrue.core.settings import AuditSettings, is_meant
from ringtrue.core.tables import Count, Keys, Mark, Number, Row, Table, Text
from ringtrue.core.words import counted, listed, plain
from ringtrue.measures.catalogue import in_a_sentence
from ringtrue.stats.equivalence import DIFFERENT, EQUIVALENT, UNDECIDED

ANSWER = "answer on equivalence"  # the cells of the verdict, for `verdicts` to finish


class Closeness(Keys):
    measure: str
    effect: Number  # synthetic less observed, in the observed side's standard deviations
    effect_low90: Number
    effect_high90: Number
    margin: Number
    outcome: Text
    smallest_margin: Number
    spread: Number
    spread_low90: Number
    spread_high90: Number
    spread_outcome: Text
    posts_needed: Count  # only where more posts alone would do; otherwise see the last columns
    focus: Mark  # the verdict rests on it
    optimised: Mark
    note: Text
    authors_needed: Count
    parents_needed: Count
    threads_needed: Count
    runs_needed: Count


EQUIVALENCE = Table("equivalence", Closeness)


def _rows(part: Comparison, known: dict[str, Row], settings: AuditSettings) -> list[Row]:
    """`known` has the gaps that are already estimated, by measure."""
    rows, unknown = [], hidden.for_writers(part)
    for posts, measures in gaps.measure_groups(part):
        for measure in measures:
            values, gap = posts.values(measure), known.get(measure, {})
            # The paper has no such test, so its bootstrap has no say.
            if not gap.get("estimate"):
                gap = gap | gaps.level(posts, values, replace(settings, intervals="clustered"))
            keys = {"measure": measure, "optimised": measure in posts.optimised}
            cells = closeness(
                posts.design,
                values,
                gap | keys,
                settings.margin_of(measure),
                for_spread=values,
                unknown=unknown,
            )
            rows.append(part.row(focus=settings.is_focus(measure), **keys, **cells))
    return rows


def _stock(posts: Comparison) -> Stock:
    units, sizes = {"posts": posts.design.sizes.sum(axis=0)}, posts.cluster_sizes
    for kind, _ in sizes:
        if kind != "parent" or "thread" not in posts.clustered_by:  # new threads bring new parents
            units[f"{kind}s"] = np.array([len(sizes[kind, side]) for side in SIDES])
    return Stock(units, posts.n_runs, hidden.has_unnamed_writers(posts))


def _equivalence(run: Run, whole: Comparison) -> Found:
    settings, comparison = run.settings, whole.event_sample(run.settings.event_sample)
    known: dict[str, dict[str, Row]] = {}
    for row in run.rows(gaps.ANALYSIS, gaps.GAPS, whole.source):
        known.setdefault(row["event"], {})[row["measure"]] = row
    pooled, parts = _rows(comparison, known.get(POOLED, {}), settings), []
    for place, part in comparison.parts():
        own = known.get(part.event, {}) if place.kind == EVENT else {}
        parts += [(place, row) for row in _rows(part, own, settings)]
    # The measures in focus are tested among themselves, so that the others cost them nothing.
    decision, others = (
        decide([row for row in pooled if row["focus"] == each], parts, "measure") for each in (1, 0)
    )
    advice = "" if decision.failed else advise(decision, _stock(comparison))
    for each in (others, *([decision] if decision.failed else [])):
        advise(replace(each, rows=each.having(UNDECIDED)), _stock(comparison))
    said = " ".join(filter(None, _sentences(decision, advice, settings)))
    is_aimed_at = any(row["optimised"] for row in decision.rows)
    return {
        EQUIVALENCE: pooled + [row for place, row in parts if place.kind == EVENT],
        ANSWER: [comparison.row(outcome=decision.outcome, sentence=said, optimised=is_aimed_at)],
        NOTES: list(_run_notes(comparison)),
    }


def _run_notes(posts: Comparison) -> Iterator[str]:
    if posts.n_runs > 1:
        yield f"The source {posts.source!r} has {posts.n_runs:,} runs, and intervals allow for how they vary."
    if posts.n_runs > max(len(posts.runs), 1):
        yield (
            f"Of the runs of {posts.source!r}, {len(posts.runs) or 'none'} were also judged alone. That is "
            f"done for the {MAX_RUNS} largest with at least {MIN_RUN_POSTS} posts."
        )


def _sentences(decision: Decision, advice: str, settings: AuditSettings) -> Iterator[str]:
    rows = decision.rows
    if not (tested := decision.tested) and not decision.failed:
        yield "Whether the posts are close enough could not be tested on any measure."
        causes = [row["note"] for row in rows if row["note"] and row["varies"]]
        yield next(iter(causes), "Too few observed posts vary in them." if rows else "")
        return
    margins = {row["margin"] for row in tested}
    margin = f"{plain(margins.pop())} standard deviations" if len(margins) == 1 else "their margins"
    inside, outside, open_ = map(decision.having, (EQUIVALENT, DIFFERENT, UNDECIDED))
    parts = [
        f"Of {counted(len(tested), 'measure')} tested, the mean is within {margin} of the real one "
        f"for {len(inside):,}"
    ]
    if outside:
        where = " overall or in an event or run" if decision.needs_places else ""
        parts.append(f"further away{where} for {len(outside):,} ({listed(list(map(_name, outside)), 3)})")
    if open_:
        parts.append(f"undecided for {len(open_):,}")
    yield listed(parts) + "."
    yield from decision.details(_name)
    yield advice
    unknown = sum(row["spread_outcome"] != EQUIVALENT for row in inside)
    if unknown and decision.outcome == EQUIVALENT:
        yield f"For {unknown:,} of them, an equal spread was not shown."
    absent = [name for name in settings.focus if not any(is_meant(name, row["measure"]) for row in rows)]
    if names := [*map(_name, decision.having(UNTESTED)), *map(in_a_sentence, absent)]:
        yield f"Not tested: {listed(names, 3)}."


def _name(row: Row) -> str:
    return in_a_sentence(row["measure"])


ANALYSIS = Analysis("equivalence", (EQUIVALENCE,), each_source(_equivalence))
