"""Whether the gaps hold when they are computed in other ways."""

from collections import Counter
from collections.abc import Iterator

from ringtrue.comparison.analyses.gaps import Gap
from ringtrue.comparison.analyses.robustness import ROBUSTNESS, Variant
from ringtrue.core.words import MISSING, number
from ringtrue.report.page import Block, Table
from ringtrue.report.source import Source, measure_names, measure_title
from ringtrue.stats.significance import is_significant

_VARIANTS = {
    "equal_size": "On equal samples",
    "without_duplicates": "Without duplicates",
    "median": "By medians",
}


def blocks(source: Source) -> Iterator[Block]:
    if not (rows := source.rows(ROBUSTNESS)):
        return
    found = {gap["measure"]: gap for gap in source.gaps if is_significant(gap["q_value"])}
    own = [row for row in rows if row["measure"] in found]
    turned = list({row["measure"]: row for row in own if row["same_direction"] is False}.values())
    yield "Each gap was computed again in other ways."
    if own:
        yield f"Of those beyond noise, the direction turned for {measure_names(turned) or 'none'}."
        cells = [
            {"Variant": title} | _tallies([row for row in own if row["variant"] == name])
            for name, title in _VARIANTS.items()
        ]
        caption = "Counts of measures. One on which the sides tie, as medians often do, is not counted."
        yield Table("robustness-summary", "What held", cells, caption)
    cells = [{"Measure": measure_title(gap)} | variant_cells(gap, rows) for gap in source.gaps]
    caption = "Synthetic less observed. A star marks a direction that turned."
    yield Table("robustness", "Gaps computed in other ways", cells, caption, folded=True)


def variant_cells(gap: Gap, rows: list[Variant]) -> dict[str, str]:
    cells = {"Difference": number(gap["difference"], signed=True)} | dict.fromkeys(
        _VARIANTS.values(), MISSING
    )
    for row in rows:
        if (row["event"], row["measure"]) == (gap["event"], gap["measure"]):
            star = "* " if row["same_direction"] is False else ""
            cells[_VARIANTS[row["variant"]]] = star + number(row["difference"], signed=True)
    return cells


def _tallies(rows: list[Variant]) -> dict[str, str]:
    held = {
        "Same direction": Counter(row["same_direction"] for row in rows),
        "Same side narrower": Counter(row["same_spread"] for row in rows),
        "Same ranking of events": Counter(row["same_ranking"] for row in rows),
    }
    return {
        name: f"{own[True]} of {total}" if (total := own[True] + own[False]) else MISSING
        for name, own in held.items()
    }
