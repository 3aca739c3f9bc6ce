"""The one rule by which sources are ranked, in an audit and in a study."""

from collections.abc import Callable
from dataclasses import replace
from itertools import combinations

import numpy as np

from ringtrue.comparison.analyses import detection
from ringtrue.comparison.analyses.verdicts import flags_of
from ringtrue.comparison.analysis import Analysis, Found, Run, all_sources
from ringtrue.comparison.detectors.outcome import Outcome
from ringtrue.comparison.rule import UNTESTED
from ringtrue.core.settings import CHANCE, SIGNIFICANT
from ringtrue.core.tables import Count, Keys, Mark, Number, Row, Table, Text
from ringtrue.stats.accuracy import credit, paired_difference
from ringtrue.stats.contrast import Estimate
from ringtrue.stats.design import Design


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


def ranking(run: Run) -> Found:
    """Of the largest cohort."""
    sources = [one.source for one in run.cohorts[0].samples]
    if len(sources) < 2:
        return {}
    outcomes = list(map(run.headline, sources))
    rows = [
        run.rows(detection.ANALYSIS, detection.DETECTION, name)[0] | {"flags": flags_of(run, name)}
        for name in sources
    ]
    return {
        RANKING: ranked(rows, lambda first, second: accuracy_difference(outcomes[first], outcomes[second]))
    }


def ranked(rows: list[Row], difference: Callable[[int, int], Estimate]) -> list[Row]:
    """`rows` from the hardest to detect, with `rank` and `tied_with`. `difference` compares two by position.

    As in sport, a source takes its place as its rank, unless it is tied with the first source of the
    rank before: 1, 1, 3. An untested source comes last, with no rank.
    """
    tested = [index for index, row in enumerate(rows) if row["outcome"] != UNTESTED]
    # Below chance is no more human than at chance.
    scores = {index: max(rows[index]["accuracy"], CHANCE) for index in tested}
    order = sorted(tested, key=lambda index: (scores[index], -rows[index]["accuracy"]))
    tied: dict[int, list[int]] = {index: [] for index in order}
    for better, worse in combinations(order, 2):
        gap = np.array([scores[worse] - scores[better]])
        p_value = replace(difference(better, worse), value=gap).p_value.item()
        if not (_are_apart(rows[better], rows[worse]) if np.isnan(p_value) else p_value < SIGNIFICANT):
            tied[better].append(worse)
            tied[worse].append(better)
    result, leader = [], 0
    for place, index in enumerate(order):
        leader = leader if index in tied[order[leader]] else place
        names = "; ".join(rows[other]["source"] for other in tied[index])
        rank = leader + 1 if len(order) > 1 else None
        result.append(rows[index] | {"rank": rank, "tied_with": names or None})
    return result + [row for row in rows if row["outcome"] == UNTESTED]


def _are_apart(better: Row, worse: Row) -> bool:
    """Where the difference has no test of its own, such as one that never varies, the intervals decide."""
    return bool(worse.get("accuracy_low", np.nan) > max(better.get("accuracy_high", np.nan), CHANCE))


def accuracy_difference(first: Outcome, second: Outcome) -> Estimate:
    """In accuracy. Posts, authors, parents and threads that the two share are paired."""
    kinds = list(dict.fromkeys(first.trial.posts.clustered_by + second.trial.posts.clustered_by))
    has_runs, parts = any(each.trial.posts.run_codes is not None for each in (first, second)), []
    for outcome in (first, second):
        posts = outcome.trial.posts.take(outcome.tested[outcome.scored])
        clusterings = tuple(posts.column(f"{kind}_code") for kind in kinds) or (posts.rows,)
        runs = posts.column("run_code") if has_runs else None
        design = Design(posts.design.synthetic, posts.design.events, clusterings, runs)
        parts.append((design, credit(design, outcome.probabilities[outcome.scored])))
    return paired_difference(parts[0], parts[1], max(first.inflation, second.inflation))


ANALYSIS = Analysis("ranking", (RANKING,), all_sources(ranking))
