"""The one rule by which sources are ranked, in an audit and in a study."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from itertools import combinations

import numpy as np

from ringtrue.comparison.case import Case, Found, JointAnalysis
from ringtrue.comparison.detectors.accuracy import accuracy_difference, pooled_relation, stronger_relation
from ringtrue.comparison.rule import UNTESTED
from ringtrue.core.settings import CHANCE, RELATION, SIGNIFICANT
from ringtrue.core.tables import Count, Keys, Mark, Number, Row, Table, Text, list_cell
from ringtrue.stats.contrast import Estimate


class Rank(Keys):
    rank: Count  # None for an untested source
    detector: str
    accuracy: Number
    accuracy_low: Number
    accuracy_high: Number
    n: Count
    tied_with: Text  # names, joined by a semicolon and a space
    optimised: Mark
    outcome: Text
    flags: Text
    n_train: Count
    accuracy_sd: Number


RANKING = Table("ranking", Rank, by_event=False)
_OF_A_DETECTOR = (
    "detector",
    "accuracy",
    "accuracy_low",
    "accuracy_high",
    "accuracy_sd",
    "n",
    "n_train",
    "optimised",
)


def ranking(cases: Sequence[Case]) -> Found:
    """Of the largest cohort."""
    sources = [one.source for one in cases[0].audit.cohorts[0].samples]
    if len(own := [case for case in cases if case.posts.source in sources]) < 2:
        return Found()
    rows = []
    for case in own:
        row = case.detected.rows[0]
        relation = stronger_relation(row, pooled_relation(case.detected.rows))
        rows.append(
            row | {RELATION: relation, "flags": list_cell([*case.flags, RELATION if relation else None])}
        )
    found = [case.detected.headline for case in own]
    return Found(
        {RANKING: ranked(rows, lambda first, second: accuracy_difference(found[first], found[second]))}
    )


def ranked(rows: list[Row], difference: Callable[[int, int], Estimate]) -> list[Row]:
    """`rows` from the hardest to detect, with `rank` and `tied_with`. `difference` compares two by position.

    As in sport, a source takes its place as its rank, unless it is tied with the first source of the
    rank before: 1, 1, 3. An untested source comes last, with no rank. A row's `RELATION`, if it has one, is
    that of a stronger detector, and takes its place.
    """
    rows = [
        row | {name: row[RELATION].get(name) for name in _OF_A_DETECTOR}
        if row.get(RELATION) and row["outcome"] != UNTESTED
        else row
        for row in rows
    ]
    tested = [index for index, row in enumerate(rows) if row["outcome"] != UNTESTED]
    # Below chance is no more human than at chance.
    scores = {index: max(rows[index]["accuracy"], CHANCE) for index in tested}
    order = sorted(tested, key=lambda index: (scores[index], -rows[index]["accuracy"]))
    tied: dict[int, list[int]] = {index: [] for index in order}
    for better, worse in combinations(order, 2):
        gap = np.array([scores[worse] - scores[better]])
        is_paired = not (rows[better].get(RELATION) or rows[worse].get(RELATION))
        p_value = replace(difference(better, worse), value=gap).p_value.item() if is_paired else np.nan
        if not (_are_apart(rows[better], rows[worse]) if np.isnan(p_value) else p_value < SIGNIFICANT):
            tied[better].append(worse)
            tied[worse].append(better)
    result, leader = [], 0
    for place, index in enumerate(order):
        leader = leader if index in tied[order[leader]] else place
        names = list_cell(rows[other]["source"] for other in tied[index])
        rank = leader + 1 if len(order) > 1 else None
        result.append(rows[index] | {"rank": rank, "tied_with": names})
    return result + [row for row in rows if row["outcome"] == UNTESTED]


def _are_apart(better: Row, worse: Row) -> bool:
    """Where the difference has no test of its own, such as one that never varies, the intervals decide."""
    low, high = np.array([worse.get("accuracy_low"), better.get("accuracy_high")], dtype=float)
    return bool(low > np.maximum(high, CHANCE))


ANALYSIS = JointAnalysis((RANKING,), ranking)
