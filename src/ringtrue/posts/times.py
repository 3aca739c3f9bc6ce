"""Dates and their time zones, as people and platforms spell them, as UTC in ISO 8601."""

import re

import polars as pl

from ringtrue.core.errors import InputError

ISO = "%Y-%m-%dT%H:%M:%SZ"
ORDERS = ("day-first", "month-first")

_STEP = r"^(?:\d{1,7}(?:\.0+)?|\d{1,4}\.\d+)$"  # a larger fraction is a date in a spreadsheet
_MISSING = ["", "na", "n/a", "nan", "nat", "none", "null", "-"]
# What programs write for a date that was never set.
_NEVER = r"^(?:0|-1)$|^0[0-9]{3}-\d\d-\d\d|^[+-]\d{6}-\d\d-\d\d"
_COMMON = ("%Y-%m-%dT%H:%M:%S%.fZ", "%Y-%m-%d %H:%M:%S%.f", "%Y-%m-%dT%H:%M:%S%.f", "%a %b %d %H:%M:%S %z %Y")
_MONTHS = ("jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec")
_RESPELLINGS = (
    (r"^(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*\.?,?\s+", ""),
    (r" \([a-z ]+ time\)$| ·", ""),  # JavaScript, and X's pages
    (r"^(\d\d?:\d\d(?: ?[ap]m)?)(?: -|,)? (.+\d{4})$", "$2 $1"),
    (r"^(\d\d?)([a-z]{3})(\d{4})(?:[ :]|$)", "$1 $2 $3 "),  # Stata and SAS
    (r" $", ""),
    (r"^([a-z]{3}) +(\d+) (\d+:\d+:\d+)( \S+)? (\d{4})$", "$2 $1 $5 $3$4"),
    (r"^([a-z]{3})[a-z]*\.? (\d{1,2})(?:st|nd|rd|th)?,? (\d{4})", "$2 $1 $3"),
    (r"^((?:19|20)\d\d)(\d\d)(\d\d)$", "$1-$2-$3"),
    (r"^((?:19|20)\d\d)(\d\d)(\d\d)t?(\d\d)(\d\d)(\d\d)(z?)$", "$1-$2-$3 $4:$5:$6"),
)
_PARTS = (
    r"^(?<a>\d{1,4})(?:st|nd|rd|th)?(?<mark>[-/. ]) ?(?<b>\d{1,2}|[a-z]{3})[a-z]*[-/., ]+(?<c>\d{1,4})\.?"
    r"(?:[t ,_]+(?:at )?(?<hour>\d{1,2})[:.](?<minute>\d\d)(?:[:.](?<second>\d\d)(?:[.,]\d+)?)?"
    r"\s*(?<half>[ap])?(?:\.?m\.?)?\s*(?:z|utc|gmt)?"
    r"(?:(?<sign>[+-])(?<hours>\d\d?):?(?<minutes>\d\d)?)?(?: utc)?)?$"
)


class UnclearTimeError(ValueError):
    """`times` are those that could be read, unless there is a doubt about them all."""

    def __init__(self, row: int, cause: str, times: pl.Series | None = None) -> None:
        super().__init__(cause)
        self.row, self.times = row, times


def spelled(raw: pl.Series) -> pl.Series:
    """The values, with null for those that say there is none."""
    value = pl.first().str.strip_chars()
    is_missing = (value.str.len_bytes() <= 4) & value.str.head(4).str.to_lowercase().is_in(_MISSING)
    return raw.to_frame().select(pl.when(~is_missing).then(value)).to_series()


def are_steps(values: pl.Series) -> bool:
    """Numbers too small to be seconds since 1970. Fractions must be halves or quarters, or be in order."""
    known = values.drop_nulls()
    if not known.len() or not all(part.str.contains(_STEP).all() for part in (known[:1], known)):
        return False
    return (
        not known.str.contains(r"\.(?:0*[1-9])").any()
        or known.str.contains(r"^\d+(?:\.(?:25|5|75)?0*)?$").all()
        or known.cast(pl.Float64).is_sorted()
    )


def certain_times(values: pl.Series, time_format: str | None) -> pl.Series:
    """The times that can be read without seeing the rest of the file; null for the others."""
    times = _without_zones(values, time_format)
    if (unread := values.filter(times.is_null()).drop_nulls().unique()).len():
        local, zones = split_zones(unread)
        if zones.null_count() < zones.len():
            moved = in_utc(_without_zones(local, time_format), zones)
            times = times.fill_null(values.replace_strict(unread, moved, default=None))
    return times.dt.to_string(ISO)


def _without_zones(values: pl.Series, time_format: str | None) -> pl.Series:
    if time_format and time_format not in ORDERS:
        return _by_format(values, time_format)
    times = _from_numbers(values)
    for pattern in _COMMON:
        unread = values.filter(times.is_null()).drop_nulls()
        if _by_format(unread[:20], pattern).is_not_null().any():
            times = times.fill_null(_by_format(values, pattern))
    if (unread := values.filter(times.is_null()).drop_nulls().unique()).len():
        parts = _parts(unread).with_columns(time=_time(time_format))
        times = times.fill_null(values.replace_strict(unread, parts["time"], default=None))
    return times


def read_times(values: pl.Series, time_format: str | None) -> tuple[pl.Series, str | None]:
    """Every time, and the order of day and month if it had to be found from the values."""
    times, order = certain_times(values, time_format), None
    is_unread = times.is_null() & values.is_not_null()
    if is_unread.any():
        is_unread &= ~values.str.contains(_NEVER)
    if is_unread.any() and not time_format:
        readings = {order: certain_times(values, order) for order in ORDERS}
        fewest = min(reading.null_count() for reading in readings.values())
        order, *others = (order for order, reading in readings.items() if reading.null_count() == fewest)
        times = readings[order]
        if others and (differs := times != readings[others[0]]).any():
            row = differs.arg_true()[0]
            raise UnclearTimeError(
                row,
                f"the date {values[row]!r} is ambiguous, and no other shows whether day or month comes "
                "first. Give --time-format day-first or --time-format month-first",
            )
        is_unread &= times.is_null()
    if is_unread.any():
        row = is_unread.arg_true()[0]
        if doubt := zone_doubt(values[row]):
            raise UnclearTimeError(row, doubt)
        raise UnclearTimeError(
            row,
            f"{values[row][:60]!r} is not a date that ringtrue can read. Mend it (in a spreadsheet, format "
            "the cells as dates), or give its pattern, such as --time-format '%d/%m/%Y %H:%M'",
            times,
        )
    return times, order


def _by_format(values: pl.Series, pattern: str) -> pl.Series:
    try:
        times = values.str.to_datetime(pattern, time_unit="ms", strict=False).dt.replace_time_zone(None)
    except pl.exceptions.PolarsError as error:
        raise InputError(f"Cannot use --time-format {pattern}: {str(error).splitlines()[0]}") from error
    return times.set(~times.dt.year().is_between(1000, 9999).fill_null(False), None)


def _from_numbers(values: pl.Series) -> pl.Series:
    """Seconds, milliseconds, microseconds or nanoseconds since 1970, which their size tells apart."""
    number = pl.first().cast(pl.Float64, strict=False)
    seconds = pl.coalesce(
        pl.when((number / unit).is_between(1e8, 5e9)).then(number // unit) for unit in (1, 1e3, 1e6, 1e9)
    )
    return values.to_frame().select((seconds * 1000).cast(pl.Int64).cast(pl.Datetime("ms"))).to_series()


def _parts(values: pl.Series) -> pl.DataFrame:
    values = values.str.to_lowercase().str.replace_all(r"\s", " ")
    for pattern, respelling in _RESPELLINGS:
        values = values.str.replace(pattern, respelling)
    return values.str.extract_groups(_PARTS).struct.unnest()


def _time(order: str | None) -> pl.Expr:
    def number(name: str) -> pl.Expr:
        return pl.col(name).cast(pl.Int64, strict=False)

    named = pl.col("b").replace_strict(_MONTHS, range(1, 13), default=None, return_dtype=pl.Int64)
    a, b, c = number("a"), pl.coalesce(named, number("b")), number("c")
    year = (
        pl.when(pl.col("c").str.len_chars() == 2)
        .then(c + pl.when(c < 70).then(2000).otherwise(1900))
        .otherwise(c)
    )
    # Nobody writes the month first between dots.
    is_day_first = (
        named.is_not_null() | pl.lit(order == ORDERS[0]) | ((pl.col("mark") == ".") & pl.lit(not order))
    )
    # 24-01-02 could start with its year as well.
    is_clear = (pl.col("c").str.len_chars() == 4) | (pl.col("mark") != "-") | named.is_not_null()
    date = (
        pl.when(a > 999).then(pl.format("{}-{}-{}", a, b, c))
        .when(~is_clear | (year < 1000)).then(None)
        .when(is_day_first).then(pl.format("{}-{}-{}", year, b, a))
        .when(pl.lit(order == ORDERS[1])).then(pl.format("{}-{}-{}", year, a, b))
    )  # fmt: skip
    hour = (
        pl.when(pl.col("half").is_null())
        .then(number("hour"))
        .otherwise(number("hour") % 12 + 12 * (pl.col("half") == "p"))
    )
    clock = (part.fill_null(0) for part in (hour, number("minute"), number("second")))
    local = pl.format("{} {}:{}:{}", date, *clock).str.to_datetime(
        "%Y-%m-%d %H:%M:%S", time_unit="ms", strict=False
    )
    offset = (number("hours") * 60 + number("minutes").fill_null(0)) * pl.when(pl.col("sign") == "-").then(
        -1
    ).otherwise(1)
    return local - pl.duration(minutes=offset.fill_null(0), time_unit="ms")


# Hours east of UTC -> the abbreviations that stand for that and, in practice, for nothing else.
_EAST = {
    -10: "HST",
    -9: "AKST",
    -8: "PST AKDT",
    -7: "PDT MST",
    -6: "MDT",
    -5: "EST CDT COT PET",
    -4: "EDT BOT CLT VET",
    -3.5: "NST",
    -3: "ADT ART BRT CLST UYT",
    -2.5: "NDT",
    -2: "BRST",
    0: "WET",
    1: "CET MEZ WAT WEST",
    2: "CAT CEST EET MESZ SAST",
    3: "EAT EEST IDT MSK TRT",
    3.5: "IRST",
    5: "PKT",
    5.75: "NPT",
    7: "ICT WIB",
    8: "AWST HKT MYT PHT SGT WITA",
    9: "JST KST WIT",
    9.5: "ACST",
    10: "AEST",
    10.5: "ACDT",
    11: "AEDT",
    12: "NZST",
    13: "NZDT",
}
_HOURS = {name: hours for hours, names in _EAST.items() for name in names.split()}
_AMBIGUOUS = {
    "AMT": "the Amazon (-04:00) or Armenia (+04:00)",
    "AST": "Atlantic Canada (-04:00) or Arabia (+03:00)",
    "BST": "Britain (+01:00) or Bangladesh (+06:00)",
    "CST": "North America (-06:00) or China (+08:00)",
    "ECT": "Ecuador (-05:00) or the Caribbean (-04:00)",
    "GST": "the Gulf (+04:00) or South Georgia (-02:00)",
    "IST": "India (+05:30), Israel (+02:00) or Ireland (+01:00)",
    "SST": "Singapore (+08:00) or Samoa (-11:00)",
}
_CLOCK = r"\d[:.]\d\d(?:[.,]\d+)?(?:\s?[AaPp]\.?\s?[Mm]\.?)?"
_ZONE = r"[A-Z]{3,4}|UTC[+-]\d\d:\d\d|[A-Z][a-z]+(?:/[\w+-]+){1,2}"
# Java and Unix put the year after the zone.
_ZONED = rf"^(?<local>.*{_CLOCK})\s*[(\[]?(?<zone>{_ZONE})[)\]]?(?<year> \d{{4}})?$"
_NAMES_NONE = r"(?i)(?:^\d\d?:|[\sT,_]\d\d?[:.])\d\d(?:[:.]\d\d)?(?:[.,]\d+)?(?:\s?[ap]\.?\s?m\.?)?$"


def split_zones(values: pl.Series) -> tuple[pl.Series, pl.Series]:
    """Each date without its zone, and the zone. Both are null where none is named."""
    parts = values.str.extract_groups(_ZONED).struct.unnest()
    return parts["local"] + parts["year"].fill_null(""), parts["zone"]


def in_utc(local: pl.Series, zones: pl.Series) -> pl.Series:
    """Null where the zone is unknown or ambiguous."""
    times = local.clear(local.len())
    for zone in zones.drop_nulls().unique().head(100):
        if (hours := _offset(zone)) is not None:
            moved = local.dt.offset_by(f"{-round(hours * 60)}m")
        elif is_zone_name(zone):
            zoned = local.dt.replace_time_zone(zone, ambiguous="earliest", non_existent="null")
            moved = zoned.dt.convert_time_zone("UTC").dt.replace_time_zone(None)
        else:
            continue
        times = moved.zip_with((zones == zone).fill_null(False), times)
    return times


def _offset(zone: str) -> float | None:
    if match := re.fullmatch(r"UTC([+-])(\d\d):(\d\d)", zone):
        return (int(match[2]) + int(match[3]) / 60) * (-1 if match[1] == "-" else 1)
    return 0 if zone in ("UTC", "GMT") else _HOURS.get(zone)


def is_zone_name(zone: str) -> bool:
    try:
        pl.Series([0], dtype=pl.Datetime("ms")).dt.replace_time_zone(zone)
    except pl.exceptions.PolarsError:
        return False
    return "/" in zone


def names_no_zone(values: pl.Series) -> bool:
    return values.drop_nulls().head(1000).str.contains(_NAMES_NONE).any()


def with_zone(values: pl.Series, zone: str) -> pl.Series:
    """Name the zone in each time that names none, or an ambiguous one."""
    values = values.str.strip_chars().str.replace(rf"\b(?:{'|'.join(_AMBIGUOUS)})\b", zone)
    return (values + f" {zone}").zip_with(values.str.contains(_NAMES_NONE).fill_null(False), values)


def zone_doubt(value: str) -> str | None:
    """Why the zone of this date keeps it from being read."""
    zone = split_zones(pl.Series([value]))[1][0]
    if zone in _AMBIGUOUS:
        return (
            f"the zone of {value!r} is ambiguous, since {zone} is the time of {_AMBIGUOUS[zone]}. "
            "Give its offset with --time-zone"
        )
    return None


def seconds(times: pl.Expr) -> pl.Expr:
    """Since 1970, of a posts table's times. Null for one that was left as it was."""
    return times.str.to_datetime("%Y-%m-%dT%H:%M:%S%.fZ", time_unit="ms", strict=False).dt.epoch("ms") / 1000
