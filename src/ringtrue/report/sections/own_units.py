"""Gaps that are given in a measure's own units, because its standard deviation is no yardstick for them."""

from collections.abc import Iterable

from ringtrue.core.words import alike, known, listed
from ringtrue.report.charts import SIDE_COLOURS, Axis, Bar, Panel, Panels, Row, RowChart, ticks
from ringtrue.report.charts.figure import Figure

FAR = 5  # standard deviations


def hardly_varies(deviation: float | None, *gaps: float | None) -> bool:
    """Whether the observed standard deviation is next to nothing beside one of these."""
    return known(deviation) and any(known(gap) and abs(gap) > FAR * deviation for gap in gaps)


def left_out(titles: list[str], name: str) -> str:
    """For the caption of the figure in standard deviations, which may stand alone in a paper."""
    names = listed(list(dict.fromkeys(titles)))
    return (
        f" Too far off for this scale, and drawn in their own units in the figure {name}-own-units: {names}."
        if titles
        else ""
    )


def own_units_figure(
    name: str, title: str, what: str, pairs: Iterable[tuple[str, str, float | None, float | None]]
) -> Figure:
    """Each of `pairs` has a title, a remark, and the observed and the synthetic value of `what`."""
    panels = []
    for heading, remark, *values in pairs:
        rows = [
            Row(side.capitalize(), (Bar(value, colour),), shown)
            for (side, colour), value, shown in zip(SIDE_COLOURS.items(), values, alike(*values), strict=True)
        ]
        panels.append(Panel(heading, RowChart(Axis(ticks([0, *values], 4), reference=0), rows), remark))
    caption = (
        f"Each side’s {what}, in the measure’s own units. The observed posts hardly vary beside a gap of "
        "this size, so their standard deviation is no yardstick for it."
    )
    return Figure(f"{name}-own-units", title, Panels(panels, 2) if panels else None, caption)
