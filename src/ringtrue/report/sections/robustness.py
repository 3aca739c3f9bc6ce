"""Whether the gaps hold when they are computed in other ways."""

from collections.abc import Callable

from ringtrue.comparison.analyses.gaps import Gap
from ringtrue.comparison.analyses.robustness import ROBUSTNESS, Variant
from ringtrue.core.words import MISSING, number
from ringtrue.report.page import Block, Table
from ringtrue.report.source import Source, measure_names, measure_title, optimised_note
from ringtrue.stats.multiplicity import is_significant

VARIANTS = {
    "equal_size": "On equal samples",
    "without_duplicates": "Without duplicates",
    "median": "By medians",
}
_ASPECTS: dict[str, Callable[[Variant], bool | None]] = {
    "Same direction": lambda row: row["same_direction"],
    "Same side narrower": lambda row: row["same_spread"],
    "Same ranking of events": lambda row: row["same_ranking"],
}
_Rows = dict[tuple[str, str], Variant]  # by measure and variant


def blocks(source: Source) -> list[Block]:
    rows = {(row["measure"], row["variant"]): row for row in source.rows(ROBUSTNESS)}
    variants = [variant for variant in VARIANTS if any(key[1] == variant for key in rows)]
    if not variants:
        return []
    found = [gap for gap in source.gaps if is_significant(gap["q_value"])]
    if not found:
        return ["Each gap was computed again in other ways.", _differences(source, variants, rows)]
    turned = {measure for (measure, _), row in rows.items() if row["same_direction"] is False}
    failed = [gap for gap in found if gap["measure"] in turned]
    opening = "The gaps beyond noise were computed again in other ways. "
    opening += f"The direction turned for {measure_names(failed)}." if failed else "None turned direction."
    return [opening, _tallies(source, found, variants, rows), _differences(source, variants, rows)]


def _differences(source: Source, variants: list[str], rows: _Rows) -> Table:
    cells = [
        [
            measure_title(gap),
            number(gap["difference"], signed=True),
            *(_cell(rows.get((gap["measure"], variant))) for variant in variants),
        ]
        for gap in source.gaps
    ]
    columns = ["Measure", "Difference", *(VARIANTS[variant] for variant in variants)]
    caption = "Synthetic less observed. A star marks a direction that turned." + optimised_note(source.gaps)
    title = "Gaps computed in other ways"
    return Table(source.named("robustness"), title, columns, cells, caption, 1, True, source.subject)


def _tallies(source: Source, gaps: list[Gap], variants: list[str], rows: _Rows) -> Table:
    aspects = [name for name, held in _ASPECTS.items() if any(held(row) is not None for row in rows.values())]
    cells = []
    for variant in variants:
        own = [rows[gap["measure"], variant] for gap in gaps if (gap["measure"], variant) in rows]
        judged = [[held for held in map(_ASPECTS[name], own) if held is not None] for name in aspects]
        cells.append(
            [VARIANTS[variant], *(f"{sum(each)} of {len(each)}" if each else MISSING for each in judged)]
        )
    columns = ["Variant", *aspects]
    caption = "Counts of measures. One on which the sides tie, as medians often do, is not counted."
    return Table(
        source.named("robustness-summary"), "What held", columns, cells, caption, subject=source.subject
    )


def _cell(row: Variant | None) -> str:
    if row is None:
        return MISSING
    return ("* " if row["same_direction"] is False else "") + number(row["difference"], signed=True)
