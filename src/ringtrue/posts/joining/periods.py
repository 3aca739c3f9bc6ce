"""Cutting posts into events by date or by simulation step."""

from collections.abc import Sequence

import polars as pl

from ringtrue.core.errors import InputError
from ringtrue.core.schema import RUN, STEP
from ringtrue.posts.rows.cells import columns_of
from ringtrue.posts.times import ISO

_CALENDAR = {"hour": "%Y-%m-%d %Hh", "day": "%Y-%m-%d", "week": "%G-W%V", "month": "%Y-%m", "year": "%Y"}
_FEW, _MANY = 0.01, 20  # of the posts, at each end; and the fewest posts among which one is a straggler


def cut_into_periods(sides: Sequence[pl.DataFrame], period: str) -> list[pl.DataFrame]:
    """Name each post's period as its event, after the event that it had. It is null for a post with no clock.

    The sides are cut together so that their periods are spelled alike.
    """
    clocks = pl.concat(
        columns_of(side, "time", "event", "source", RUN, STEP).with_columns(side=number)
        for number, side in enumerate(sides)
    ).with_columns(
        pl.col("time").str.to_datetime(ISO, time_unit="ms", strict=False),
        pl.col(STEP).cast(pl.Float64, strict=False).cast(pl.Int64, strict=False),
    )
    name = _period_name(period)
    events = clocks.select(
        pl.when(name.is_not_null()).then(pl.concat_str("event", name, separator=" ", ignore_nulls=True))
    ).to_series()
    return [
        side.with_columns(event=events.filter(clocks["side"] == number)) for number, side in enumerate(sides)
    ]


def _period_name(period: str) -> pl.Expr:
    if period in _CALENDAR:
        return pl.col("time").dt.to_string(_CALENDAR[period])
    number = int(period.split()[0])
    if period.endswith("steps"):
        first = pl.col(STEP) // number * number
        width = (first.max() + number - 1).cast(pl.String).str.len_chars()
        start, end = (step.cast(pl.String).str.zfill(width) for step in (first, first + number - 1))
        return pl.format("step {}", start) if number == 1 else pl.format("steps {}-{}", start, end)
    # Each source, run and event has its own span, so that steps line up with dates.
    span = ["side", "source", RUN, "event"]
    has_steps = pl.col(STEP).is_not_null().any().over(span)
    clock = pl.when(has_steps).then(STEP).otherwise(pl.col("time").dt.epoch("s"))
    # A straggler joins the first or the last period, or it would leave all others in one.
    low, high = (
        clock.quantile(_FEW, "higher").cast(pl.Int64),
        clock.quantile(1 - _FEW, "lower").cast(pl.Int64),
    )
    reach = (high - low) // 4 + 1
    is_near = (high == low) | (clock.count() < _MANY) | clock.is_between(low - reach, high + reach)
    start, end = clock.filter(is_near).min().over(span), clock.filter(is_near).max().over(span)
    part = (clock.clip(start, end) - start) * number // (end - start + 1) + 1
    return pl.format("period {}", part.cast(pl.String).str.zfill(len(str(number))))


def check_cut(posts: pl.DataFrame, name: str, period: str) -> None:
    if posts["event"].has_nulls():
        lacks = "dates" if period in _CALENDAR else "steps" if period.endswith("steps") else "dates or steps"
        fix = (
            ""
            if period.isdigit()
            else ", or give a number of equal parts (--period 4), which lines steps up with dates"
        )
        raise InputError(
            f"--period {period} cannot cut {name}, which has posts without {lacks}. "
            f"Name the column with --time{fix}."
        )
