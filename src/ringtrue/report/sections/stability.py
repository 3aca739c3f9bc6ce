"""Each drifting measure through the run, and the runs side by side."""

from collections.abc import Iterator
from itertools import groupby

from ringtrue.comparison.questions.stability import UNSTABLE
from ringtrue.comparison.society.course import PERIODS, words_for
from ringtrue.comparison.society.drift import DRIFT, Period
from ringtrue.comparison.society.runs import RUNS, RunRow
from ringtrue.core.schema import POOLED
from ringtrue.core.words import alike, fixed, label, listed, sentence
from ringtrue.report.charts import SIDES, SYNTHETIC, Axis, Panel, Panels, Point, PointRange, Scatter, ticks
from ringtrue.report.charts.figure import Figure
from ringtrue.report.page import Block, PageTable
from ringtrue.report.source import Source

_DRAWN, _OTHERWISE = 9, 3


def blocks(source: Source) -> Iterator[Block]:
    rows = [
        row for row in (*source.rows(DRIFT), *source.event_rows(DRIFT)) if row["measure"] and row["period"]
    ]
    series = [list(own) for _, own in groupby(rows, lambda row: (row["event"], row["run"], row["measure"]))]
    series.sort(key=lambda own: (bool(_place(own[0])), own[0]["q_value"] or 0, -abs(own[0]["change"] or 0)))
    drifting: dict[str, list[Period]] = {}
    for own in (own for own in series if own[0]["outcome"] == UNSTABLE):
        drifting.setdefault(own[0]["measure"], own)
    panels = list(map(_panel, list(drifting.values())[:_DRAWN] or series[:_OTHERWISE]))
    caption = (
        "Each point is the mean of a tenth of the simulated posts. The band holds 95% of real stretches "
        "of that size."
    )
    if not drifting:
        caption += " No measure was shown to drift, and these came nearest."
    elif len(drifting) > _DRAWN:
        caption += f" These are the clearest of {len(drifting):,}; drift.csv has all."
    yield Figure(
        "stability",
        "Through the run",
        Panels(panels, 3 if len(panels) > 2 else 2) if panels else None,
        caption,
        SIDES,
    )
    rows_of_runs = [row for row in source.rows(RUNS) if row["run"] and row["measure"]]
    cells = [_cells(list(own)) for _, own in groupby(rows_of_runs, lambda row: row["run"])]
    caption = "The typical run is the median of all or, of two, the other. runs.csv has every measure."
    yield PageTable("runs", "Each run", cells, caption, 3, folded=len(cells) > 12)


def _place(row: Period) -> str:
    if row["run"]:
        return f"Run {label(row['run'], 24)}"
    return "" if row["event"] == POOLED else f"Event {label(row['event'], 24)}"


def _title(measure: str) -> str:
    return sentence(words_for(measure)).removesuffix(".")


def _panel(rows: list[Period]) -> Panel:
    path = [(float(row["period"]), row["synthetic"]) for row in rows if row["synthetic"] is not None]
    band = [
        (float(row["period"]), row["observed_low"], row["observed_high"])
        for row in rows
        if row["observed_low"] is not None
    ]
    up = Axis(ticks([*(y for _, y in path), *(end for _, *ends in band for end in ends)], 4))
    points = [Point(PointRange(x, colour=SYNTHETIC), PointRange(y)) for x, y in path]
    chart = Scatter(
        Axis([1, 4, 7, PERIODS], "Tenth of the run", inset=0.5),
        up,
        points,
        ((SYNTHETIC, path),),
        100,
        2.2,
        band,
    )
    first = rows[0]
    since = [
        f"from {row['start']}"
        for row in rows
        if row["period"] == first["since"] and first["outcome"] == UNSTABLE
    ]
    detail = ", ".join(filter(None, [_place(first), *since]))
    return Panel(_title(first["measure"]), chart, sentence(detail).removesuffix("."))


def _cells(rows: list[RunRow]) -> dict[str, str]:
    out = [row for row in rows if row["outcome"] == UNSTABLE]
    top = min(
        out or rows,
        key=lambda row: (1 if row["q_value"] is None else row["q_value"], -abs(row["effect"] or 0)),
    )
    own, typical, real = alike(top["synthetic"], top["typical"], top["observed"])
    return {
        "Run": label(top["run"], 32),
        "Stands out in": listed([words_for(row["measure"]) for row in out], 3) or "nothing shown",
        "Furthest off": _title(top["measure"]),
        "Observed": real,
        "This run": own,
        "Typical run": typical,
        "Posts": fixed(top["posts"], 0),
    }
