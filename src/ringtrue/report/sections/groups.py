"""Each real contrast between groups, joined to its simulated one."""

from collections.abc import Iterator

from ringtrue.comparison.questions.groups import (
    DISTORTIONS,
    GROUP_GAPS,
    GROUP_SHARES,
    GROUPS,
    REST,
    GroupContrast,
    GroupShare,
)
from ringtrue.core.words import alike, fixed, known, label, number, p_value, percent, span
from ringtrue.measures.catalogue import in_a_sentence
from ringtrue.report.charts import (
    BOTH_SIDES,
    FAINT,
    INK,
    POSITIVE,
    SIDES,
    Axis,
    PointRange,
    Row,
    RowChart,
    joined,
    ticks,
)
from ringtrue.report.charts.figure import Figure
from ringtrue.report.page import Block, PageTable, footnotes
from ringtrue.report.sections.own_units import hardly_varies, left_out, own_units_figure
from ringtrue.report.source import Source, measure_names, measure_title

_DRAWN, _LISTED = 24, 120
_TERMS = (
    "A contrast is one group’s mean less the other’s, and the excess is the simulated contrast less the real "
    "one. Where the excess is beyond noise (q below 0.05), the contrast is exaggerated if it is larger than "
    "people’s, flattened if smaller, reversed if it points the other way, and invented if people show none."
)


def blocks(source: Source) -> Iterator[Block]:
    if rows := [row for row in source.rows(GROUPS) if row["group"] and row["versus"] and row["outcome"]]:
        yield from _contrast_blocks(source, rows)
    shares = [row for row in source.rows(GROUP_SHARES) if row["group"] and row["outcome"]]
    caption = "Of the posts that have a group. The difference is synthetic less observed."
    yield PageTable(
        "group_shares", "Each group’s share of the posts", list(map(_share_cells, shares)), caption, 2
    )
    yield from footnotes([(label(row["group"], 32), row["note"]) for row in shares])


def _share_cells(row: GroupShare) -> dict[str, str]:
    return {
        "Group": label(row["group"], 32),
        "Outcome": row["outcome"].replace("_", " "),
        "Observed": percent(row["observed"]),
        "Synthetic": percent(row["synthetic"]),
        "Difference, 95% interval": span(percent(row["difference_low"]), percent(row["difference_high"])),
        "q": p_value(row["q_value"]),
    }


def _contrast_blocks(source: Source, rows: list[GroupContrast]) -> Iterator[Block]:
    rows.sort(key=lambda row: (row["outcome"] not in DISTORTIONS, row["outcome"] == "untested", -_size(row)))
    tested = [row for row in rows if row["outcome"] != "untested"]
    far = [(measure_title(row), _name(row), *_sides(row)) for row in tested if _is_far(row)]
    yield _contrasts([row for row in tested if _size(row) and not _is_far(row)], [each[0] for each in far])
    title = "The largest contrasts, in their own units"
    yield own_units_figure("groups", title, "contrast", far[:_DRAWN])
    yield _TERMS
    yield _worst(source)
    caption = "The ratio is the simulated contrast over the real one, where that is clearly not 0."
    caption += f" groups.csv has all {len(rows):,} rows." if rows[_LISTED:] else ""
    yield PageTable(
        "groups", "Contrasts between groups", list(map(_cells, rows[:_LISTED])), caption, 3, folded=True
    )
    if any(row["versus"] == REST for row in rows):
        yield "On both sides, the groups that make up the rest weigh as they do among the observed posts."
    yield from footnotes(
        list(
            dict.fromkeys(
                (measure_names([row]), row["note"]) for row in rows if row["group"] == rows[0]["group"]
            )
        )
    )


def _size(row: GroupContrast) -> float:
    return abs(row["excess"]) / row["sd_observed"] if known(row["excess"]) and row["sd_observed"] else 0


def _sides(row: GroupContrast) -> tuple[float, float]:
    return row["contrast_observed"], row["contrast_synthetic"]


def _is_far(row: GroupContrast) -> bool:
    return hardly_varies(row["sd_observed"], *_sides(row))


def _name(row: GroupContrast) -> str:
    other = "the rest" if row["versus"] == REST else f"“{label(row['versus'], 32)}”"
    return f"“{label(row['group'], 32)}” minus {other}"


def _contrasts(rows: list[GroupContrast], far: list[str]) -> Figure:
    lines, ends = [], [0.0]
    for name in dict.fromkeys(map(_name, rows[:_DRAWN])):
        lines.append(Row(f"The mean of {name.replace('” minus ', '” minus that of ', 1)}"))
        for row in (row for row in rows[:_DRAWN] if _name(row) == name):
            real, made = (each and each / row["sd_observed"] for each in _sides(row))
            is_distorted, ends = row["outcome"] in DISTORTIONS, [*ends, real, made]
            mark = joined(real, made, INK if is_distorted else FAINT, hollow=not is_distorted)
            value = f"{fixed(real, signed=True)} → {fixed(made, signed=True)}"
            lines.append(Row(measure_title(row), (mark,), value, row["outcome"].replace("_", " ")))
    chart = RowChart(Axis(ticks(ends, 7), "Contrast, in observed standard deviations", 0), lines, BOTH_SIDES)
    caption = "Rings differ by no more than noise. The table has the contrasts in each measure’s own units."
    caption += f" Shown are the {_DRAWN} furthest apart." if rows[_DRAWN:] else ""
    caption += left_out(far, "groups")
    return Figure("groups", "Real and simulated contrasts", chart if lines else None, caption, SIDES)


def _worst(source: Source) -> Figure:
    rows = [row for row in source.rows(GROUP_GAPS) if row["group"] and row["largest"]]
    lines = [
        Row(
            label(row["group"], 32),
            (
                PointRange(
                    row["gap"], row["gap_low"], row["gap_high"], INK if row["clearly_worst"] else FAINT
                ),
            ),
            fixed(row["gap"]),
            f"most in {in_a_sentence(row['largest'])}",
        )
        for row in rows
    ]
    axis = Axis(
        ticks([0, *(row[end] for row in rows for end in ("gap", "gap_high"))], within=POSITIVE),
        "Typical gap, in observed standard deviations",
    )
    caption = "The root of the mean squared gap over all measures, less what noise gives, with 95% intervals."
    caption += "" if any(row["clearly_worst"] for row in rows) else " No group is worst beyond noise."
    return Figure(
        "group-gaps", "Which group is imitated worst", RowChart(axis, lines) if lines else None, caption
    )


def _cells(row: GroupContrast) -> dict[str, str]:
    real, made = alike(*_sides(row))
    return {
        "Contrast": _name(row),
        "Measure": measure_title(row),
        "Outcome": row["outcome"].replace("_", " "),
        "Observed": real,
        "Synthetic": made,
        "Excess, 95% interval": span(number(row["excess_low"], 2), number(row["excess_high"], 2)),
        "q": p_value(row["q_value"]),
        "Ratio": fixed(row["ratio"]),
    }
