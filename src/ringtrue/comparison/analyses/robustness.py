"""Whether the gaps hold on equal samples, without duplicates, and by median and IQR."""

import numpy as np
from scipy import stats

from ringtrue.comparison.analyses.gaps import GAPS
from ringtrue.comparison.case import Analysis, Case, Found
from ringtrue.comparison.corpus.sides import Comparison
from ringtrue.core.tables import Keys, Mark, Number, Row, Table
from ringtrue.stats.arrays import Floats, Mask, cross, divide
from ringtrue.stats.gaps import moments

_EQUAL_SIZE = 1500

_Gap = tuple[float, float]  # the difference and the variance ratio


class Variant(Keys):
    measure: str
    variant: str
    difference: Number
    same_direction: Mark
    variance_ratio: Number
    same_spread: Mark
    same_ranking: Mark
    rank_correlation: Number
    optimised: Mark


ROBUSTNESS = Table("robustness", Variant)


def robustness(case: Case) -> Found:
    comparison = case.posts.event_sample(case.settings.event_sample)
    varied = {}
    for part in (comparison, *comparison.by_event()):
        for group, measures in part.measure_groups():
            subsets = {
                "equal_size": group.balanced(_EQUAL_SIZE),
                "without_duplicates": group.take(_first_occurrences(group)),
            }
            for measure in measures:
                varied[part.event, measure] = {
                    name: _gap(subset, measure) for name, subset in subsets.items()
                }
    main = {(row["event"], row["measure"]): row for row in case.gaps.rows[GAPS]}
    rows = [
        {name: main[key][name] for name in ("source", "event", "measure", "optimised")}
        | {"variant": variant}
        | _held(main[key], gap)
        for key, variants in varied.items()
        for variant, gap in (variants | {"median": _median_gap(main[key])}).items()
    ]
    _rank_events(rows, main, comparison.event)
    return Found({ROBUSTNESS: rows})


def _first_occurrences(comparison: Comparison) -> Mask:
    keep = np.zeros(len(comparison.rows), dtype=bool)
    keep[np.unique(cross(comparison.design.cells, comparison.column("text_code")), return_index=True)[1]] = (
        True
    )
    return keep


def _gap(comparison: Comparison, measure: str) -> _Gap:
    means, variances = moments(comparison.design, comparison.values(measure))
    difference = 0.0 if np.isclose(means[0], means[1], rtol=1e-12, atol=0) else means[1] - means[0]
    return difference, float(divide(variances[1], variances[0]))


def _median_gap(row: Row) -> _Gap:
    ratio = float(divide(row["iqr_synthetic"], row["iqr_observed"])) ** 2
    return row["median_synthetic"] - row["median_observed"], ratio


def _same_sign(first: float, second: float) -> bool | None:
    return None if np.isnan(first * second) or first * second == 0 else bool(first * second > 0)


def _held(base: Row, gap: _Gap) -> Row:
    difference, ratio = gap
    return {
        "difference": difference,
        "variance_ratio": ratio,
        "same_direction": _same_sign(base["difference"], difference),
        "same_spread": _same_sign(base["variance_ratio"] - 1, ratio - 1),
    }


def _rank_events(rows: list[Row], main: dict[tuple[str, str], Row], pooled: str) -> None:
    """Say on each pooled row whether the events keep their order by the size of the gap."""
    sizes: dict[tuple[str, str], list[tuple[float, float]]] = {}
    for row in rows:
        if row["event"] != pooled:
            pair = main[row["event"], row["measure"]]["gap"], abs(row["difference"])
            sizes.setdefault((row["measure"], row["variant"]), []).append(pair)
    for row in rows:
        if row["event"] == pooled and (own := sizes.get((row["measure"], row["variant"]))):
            ranks: Floats = stats.rankdata(own, axis=0)
            if np.ptp(ranks, axis=0).all():
                row["same_ranking"] = bool((ranks[:, 0] == ranks[:, 1]).all())
                row["rank_correlation"] = stats.pearsonr(ranks[:, 0], ranks[:, 1]).statistic


ANALYSIS = Analysis((ROBUSTNESS,), robustness)
