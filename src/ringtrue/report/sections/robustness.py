"""Whether the gaps hold when they are computed in other ways."""

from ringtrue.core.words import MISSING, number
from ringtrue.report.page import Block, Table
from ringtrue.report.source import Row, Source, is_significant, measure_names, measure_title, optimised_note

VARIANTS = {
    "equal_size": "On equal samples",
    "without_duplicates": "Without duplicates",
    "median": "By medians",
}
_ASPECTS = {
    "same_direction": "Same direction",
    "same_spread": "Same side narrower",
    "same_ranking": "Same ranking of events",
}
_Rows = dict[tuple[str, str], Row]  # by measure and variant


def blocks(source: Source) -> list[Block]:
    rows = {(row["measure"], row["variant"]): row for row in source.rows("robustness")}
    variants = [variant for variant in VARIANTS if any(key[1] == variant for key in rows)]
    if not variants:
        return []
    found = [gap for gap in source.gaps if is_significant(gap)]
    if not found:
        return ["Each gap was computed again in other ways.", _differences(source, variants, rows)]
    failed = [
        gap
        for gap in found
        if any(rows.get((gap["measure"], each), {}).get("same_direction") is False for each in variants)
    ]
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


def _tallies(source: Source, gaps: list[Row], variants: list[str], rows: _Rows) -> Table:
    aspects = [aspect for aspect in _ASPECTS if any(row[aspect] is not None for row in rows.values())]
    cells = []
    for variant in variants:
        own = [rows[gap["measure"], variant] for gap in gaps if (gap["measure"], variant) in rows]
        judged = [[row[aspect] for row in own if row[aspect] is not None] for aspect in aspects]
        cells.append(
            [VARIANTS[variant], *(f"{sum(each)} of {len(each)}" if each else MISSING for each in judged)]
        )
    columns = ["Variant", *(_ASPECTS[aspect] for aspect in aspects)]
    caption = "Counts of measures. One on which the sides tie, as medians often do, is not counted."
    return Table(
        source.named("robustness-summary"), "What held", columns, cells, caption, subject=source.subject
    )


def _cell(row: Row | None) -> str:
    if row is None:
        return MISSING
    return "* " * (row["same_direction"] is False) + number(row["difference"], signed=True)
