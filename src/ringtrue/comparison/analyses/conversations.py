"""Whether the threads unfold like real ones."""

from collections import Counter
from collections.abc import Iterable, Iterator

import numpy as np

from ringtrue.comparison.analyses import verdicts
from ringtrue.comparison.analysis import NOTES, Analysis, Found, Run, each_source
from ringtrue.comparison.closeness import decide
from ringtrue.comparison.conversations import exports
from ringtrue.comparison.conversations.answer import FAULTS, answer, is_replayed, obstacle
from ringtrue.comparison.conversations.comparing import Values, compared
from ringtrue.comparison.conversations.examples import example_trees
from ringtrue.comparison.conversations.replies import READ_POSTS, read_sample, uptake
from ringtrue.comparison.conversations.structure import REPLY, THREAD, Observed, structure
from ringtrue.comparison.conversations.tables import CONVERSATIONS, DRIFT, SIZES, TREES
from ringtrue.comparison.conversations.threads import Threads, whole_threads
from ringtrue.comparison.conversations.watching import at_common_age
from ringtrue.comparison.corpus.sides import Comparison
from ringtrue.comparison.rule import EVENT, UNTESTED
from ringtrue.core.schema import NODE
from ringtrue.core.settings import SIMILARITY
from ringtrue.core.tables import Row
from ringtrue.core.words import listed
from ringtrue.stats.arrays import Codes, Mask
from ringtrue.stats.equivalence import EQUIVALENT
from ringtrue.stats.significance import q_values
from ringtrue.stats.trees import NONE

_DRIFTING = "word_count", "sentiment"
_REPLAYED = (
    "Flagged: the simulated threads have the very shapes of real ones, so that likeness is no evidence."
)


def _conversations(run: Run, comparison: Comparison) -> Found:
    verdict = comparison.row(question=verdicts.CONVERSATIONS, outcome=UNTESTED, optimised=False)
    posts = comparison.corpus.posts
    is_linked = posts[NODE].is_not_null().to_numpy()[comparison.rows] if NODE in posts else np.zeros(0, bool)
    if run.links is None or not is_linked.any() or np.ptp(comparison.design.cells[is_linked] % 2) == 0:
        return {verdicts.VERDICTS: [verdict | {"sentence": "It needs threads on both sides (--parent-id)."}]}
    threads, faults = whole_threads(comparison, run.links)
    notes = list(_fault_notes(comparison, faults))
    if why_not := obstacle(threads, faults):
        rows = [
            comparison.row(statistic=each.statistic, unit=each.unit, note=why_not)
            | Values.of(threads, each).plain()
            for each in (structure(threads) if len(threads.roots) else ())
        ]
        return {CONVERSATIONS: rows, verdicts.VERDICTS: [verdict | {"sentence": why_not}], NOTES: notes}
    is_copy, flags = is_replayed(threads), verdicts.flags_of(run, comparison.source)
    threads, watching = at_common_age(threads)
    threads, is_flat = exports.as_coarse(threads), exports.is_flat(threads)
    is_read, alike = read_sample(threads), exports.flattened(threads) if is_flat else threads
    statistics = {each.statistic: each for each in (*structure(alike), *uptake(alike, is_read))}
    lost = dict.fromkeys(exports.NESTED if is_flat else (), exports.FLAT)
    lost |= {"reply_delay": exports.BY_DAY} if exports.has_only_days(threads) else {}
    statistics |= {
        each.statistic: each for each in (structure(threads) if is_flat else ()) if each.statistic in lost
    }
    rows = _rows(run, threads, statistics.values(), lost, None)
    parts = [
        (place, row | {"event": place.name})
        for place, part in threads.parts()
        for row in _rows(run, threads, statistics.values(), lost, part)
    ]
    decision = decide(rows, parts, "statistic")
    cautions = [
        *dict.fromkeys(lost.values()),
        watching if threads.has_clock else "",
        _REPLAYED if is_copy else "",
    ]
    cautions += (
        verdicts.flattery(flags, comparison.source in run.oracles) if decision.outcome == EQUIVALENT else ()
    )
    said = " ".join(filter(None, [*answer(decision, threads), *cautions]))
    verdict |= {"outcome": decision.outcome, "sentence": said}
    verdict["flags"] = "; ".join(filter(None, [flags, "replayed" if is_copy else ""])) or None
    if is_read.sum() < (threads.row != NONE).sum():
        notes.append(f"Echo and style matching use whole threads with about {READ_POSTS:,} posts a side.")
    notes += [f"{exports.FLAT} {exports.AS_FLAT}"] if is_flat else []
    shown = [each for name, each in statistics.items() if name not in lost]
    drift = () if is_flat else _drift(threads, np.flatnonzero(is_read), statistics["echo"])
    return {
        CONVERSATIONS: rows + [row for place, row in parts if place.kind == EVENT],
        SIZES: [comparison.row(**row) for row in _by_size(threads, shown)],
        DRIFT: [comparison.row(**row) for row in drift],
        TREES: [comparison.row(**row) for row in example_trees(threads)],
        verdicts.VERDICTS: [verdict],
        NOTES: notes + ([watching] if watching else []),
    }


def _fault_notes(comparison: Comparison, faults: list[Counter[str]]) -> Iterator[str]:
    for whose, own in zip(("observed posts", f"posts of {comparison.source!r}"), faults, strict=True):
        if own:
            causes = listed([f"{own[fault]:,} {words}" for fault, words in FAULTS.items() if own[fault]])
            yield f"Conversations leave out {own.total():,} {whose} that are in no whole thread: {causes}."


def _rows(
    run: Run, threads: Threads, statistics: Iterable[Observed], lost: dict[str, str], part: Mask | None
) -> list[Row]:
    """`lost` has the statistics that the real side's export cannot give, with the cause."""
    rows = []
    for each in statistics:
        is_aimed_at = each.statistic.startswith("echo") and SIMILARITY in threads.posts.optimised
        row = threads.posts.row(statistic=each.statistic, unit=each.unit, optimised=is_aimed_at)
        if cause := lost.get(each.statistic):
            rows.append(row | Values.of(threads, each, part).plain() | {"note": cause})
        else:
            rows.append(row | compared(threads, each, part, run.settings))
    for row, q in zip(rows, q_values(np.array([row.get("p_value", np.nan) for row in rows])), strict=True):
        row["q_value"] = q
    return rows


def _by_size(threads: Threads, statistics: Iterable[Observed]) -> Iterator[Row]:
    for each in (each for each in statistics if each.unit == THREAD and each.statistic != "size"):
        own = Values.of(threads, each)
        yield from (row | {"statistic": each.statistic} for row in own.by_class(threads.sizes[own.thread]))


def _drift(threads: Threads, posts: Codes, echo: Observed) -> Iterator[Row]:
    corpus = threads.posts.corpus
    measures = (name for name in _DRIFTING if name in corpus.measures)
    for each in (
        *(Observed(name, REPLY, posts, corpus.values(name, threads.row[posts])) for name in measures),
        echo,
    ):
        own = Values.of(threads, each)
        yield from (
            row | {"statistic": each.statistic} for row in own.by_class(threads.forest.depth[own.posts])
        )


ANALYSIS = Analysis(
    "conversations", (CONVERSATIONS, SIZES, DRIFT, TREES, verdicts.VERDICTS), each_source(_conversations)
)
