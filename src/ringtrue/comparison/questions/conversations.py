"""Whether the threads unfold like real ones."""

import math
from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from ringtrue.comparison.case import Case, Found
from ringtrue.comparison.causes import ECHO, NETWORK, RELEVANCE, THREADS, TIMING, Cause, Fault
from ringtrue.comparison.closeness import (
    LARGEST,
    Decision,
    Stock,
    brief,
    decide,
    described,
    distances_of,
    faults_of,
    summary,
)
from ringtrue.comparison.conversations import comparable
from ringtrue.comparison.conversations.profiles import DRIFT, SIZES, TREES, by_depth, by_size, example_trees
from ringtrue.comparison.conversations.replies import READ_POSTS, uptake
from ringtrue.comparison.conversations.structure import STATISTICS, structure
from ringtrue.comparison.corpus.threads import Threads
from ringtrue.comparison.question import IS_TESTED, Question, Verdict, among_them, was_tested
from ringtrue.comparison.rule import UNTESTED
from ringtrue.comparison.statistic import StatisticRow, compare
from ringtrue.core.record import Results
from ringtrue.core.tables import Row, Table
from ringtrue.core.words import counted
from ringtrue.stats.trees import NONE

CONVERSATIONS = Table("conversations", StatisticRow)
_REPLAYED = (
    "Flagged: the simulated threads have the very shapes of real ones, so that likeness is no evidence."
)
_CITED = {
    "structural_virality": "structural virality (Goel et al., 2016)",
    "style_matching": "style matching (Danescu-Niculescu-Mizil et al., 2011)",
}
_CITES = {
    "Danescu-Niculescu-Mizil et al., 2011": (
        "Danescu-Niculescu-Mizil, C., Gamon, M. and Dumais, S. (2011). Mark my words! Linguistic style "
        "accommodation in social media. Proceedings of WWW 2011, 745–754."
    ),
    "Goel et al., 2016": (
        "Goel, S., Anderson, A., Hofman, J. and Watts, D. J. (2016). The structural virality of online "
        "diffusion. Management Science, 62(1), 180–196."
    ),
}


def _decide(case: Case) -> Verdict:
    trees = case.trees
    assert trees
    if trees.obstacle:
        shapes = structure(trees.threads, is_tested=False) if len(trees.threads.roots) else ()
        rows = compare(
            case.posts, [replace(each, obstacle=trees.obstacle) for each in shapes], case.settings
        ).pooled
        return Verdict(UNTESTED, [trees.obstacle], found=Found({CONVERSATIONS: rows}, trees.notes))
    threads, watching = comparable.at_common_age(trees.threads)
    threads, is_flat = comparable.as_coarse(threads), comparable.is_flat(threads)
    alike = comparable.flattened(threads) if is_flat else threads
    read = uptake(alike)
    statistics = {each.name: each for each in (*structure(alike), *read.statistics)}
    # What the real side's export cannot give is described as it stands, and not tested.
    lost = dict.fromkeys(comparable.NESTED if is_flat else (), comparable.FLAT)
    lost |= {"reply_delay": comparable.BY_DAY} if comparable.has_only_days(threads) else {}
    statistics |= {
        each.name: replace(each, obstacle=lost[each.name])
        for each in (structure(threads, is_tested=False) if lost else ())
        if each.name in lost
    }
    compared = compare(case.posts, list(statistics.values()), case.settings)
    decision, is_copy = decide(compared.pooled, compared.parts), comparable.is_replayed(trees.threads)
    said = [*_summary(decision, threads), *dict.fromkeys(lost.values())]
    said += [watching if threads.has_clock else "", _REPLAYED if is_copy else ""]
    notes = [*trees.notes, *([f"{comparable.FLAT} {comparable.AS_FLAT}"] if is_flat else [])]
    if len(read.posts) < (threads.row != NONE).sum():
        notes.append(f"Echo and style matching use whole threads with about {READ_POSTS:,} posts a side.")
    tables = {
        CONVERSATIONS: compared.rows,
        SIZES: list(by_size(threads, statistics.values())),
        DRIFT: [] if is_flat else list(by_depth(threads, read)),
        TREES: list(example_trees(threads)),
    }
    found = Found(tables, [*notes, *([watching] if watching else [])])
    return Verdict(
        decision.outcome,
        said,
        decision.failed,
        flags=["replayed"] if is_copy else [],
        found=found,
        brief=brief(decision, "statistic"),
        faults=sorted(faults_of(decision, _cause), key=_order),
        distances=distances_of(decision),
        doubt="the simulated threads have the very shapes of real ones" if is_copy else "",
    )


def _order(fault: Fault) -> tuple[bool, bool]:
    """Threads of quite another size differ in all else too."""
    row = fault.row
    is_outsized = fault.about == "size" and not 2 / 3 < row["mean_synthetic"] / row["mean_observed"] < 3 / 2
    return bool(fault.place), not (is_outsized or row["aspect"] == LARGEST)


def _cause(row: Row) -> Cause:
    name = row["statistic"]
    if name in ("echo", "echo_thread", "style_matching"):
        return ECHO if row["is_higher"] else RELEVANCE
    if name in ("participants", "reciprocity", "self_replies", "cross_group_replies"):
        return NETWORK
    return TIMING if name == "reply_delay" else THREADS


def _summary(decision: Decision, threads: Threads) -> list[str]:
    sizes = [threads.sizes[threads.design.synthetic == side] for side in (0, 1)]
    remarks = [described(test) for test in decision.failed if test.aspect == LARGEST and not test.place]
    stock = Stock({"threads": np.array(list(map(len, sizes)), dtype=float)}, threads.posts.n_runs)
    said = list(
        summary(
            decision,
            stock,
            f"{len(sizes[0]):,} real and {counted(len(sizes[1]), 'simulated thread')}",
            remarks,
        )
    )
    for row in (row for row in decision.rows if "threads_needed" in row):
        row["posts_needed"] = math.ceil(row["threads_needed"] * sizes[0].mean())
    return said


def _methods(results: Results) -> Iterator[str]:
    if was_tested(results, QUESTION.name):
        statistics = set(results.tables[CONVERSATIONS.name].filter(IS_TESTED)["statistic"])
        among = among_them(_CITED, statistics)
        yield (
            f"Reply trees were built before any post was filtered out. Statistics of threads{among} were "
            "tested for equivalence with standard errors clustered by thread."
        )


QUESTION = Question(
    "conversations",
    "Do threads unfold like real ones?",
    needs=lambda case: None if case.trees else "It needs threads on both sides (--parent-id).",
    decide=_decide,
    flag="--parent-id",
    tables=(CONVERSATIONS, SIZES, DRIFT, TREES),
    margins=STATISTICS,
    methods=_methods,
    cites=_CITES,
)
