"""The reading options that every verb takes. Imports nothing slow, so the command line can use it."""

import codecs
import os
import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from datetime import UTC, date, datetime, time
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple, TypeAlias, Union

from ringtrue.core.errors import InputError
from ringtrue.core.files import expanded
from ringtrue.core.options import PROTOCOL, as_names, options_of, parsed, setting

if TYPE_CHECKING:
    import pandas as pd
    import polars as pl

# A str or Path is a file, a list of Paths is several files, a list of strings is posts.
Data: TypeAlias = Union[str, os.PathLike[str], Sequence[Path], Sequence[str], "pl.DataFrame", "pd.DataFrame"]
Names: TypeAlias = str | Sequence[str]

_ROLE_COLUMNS = "text", "id", "author", "parent_text", "parent_id", "pair", "event", "time", "thread", "run"
# The option that names a column -> the column of the posts table that it fills.
ROLES = {name.replace("parent_text", "parent"): name for name in _ROLE_COLUMNS}
CALENDAR_PERIODS = ("hour", "day", "week", "month", "year")


class Condition(NamedTuple):
    column: str
    value: str
    negated: bool = False

    def __str__(self) -> str:
        return f"{self.column}{'!=' if self.negated else '='}{self.value}"


def conditions(given: Any, option: str = "--where") -> tuple[Condition, ...]:
    if isinstance(given, Mapping):
        return tuple(Condition(str(name), value) for name in given for value in as_names(given[name]))
    parsed = []
    for item in as_names(given):
        column, equals, value = item.partition("=")
        if not equals or not column.rstrip("!").strip():
            raise InputError(f"Cannot understand {option} {item}. Write it as COLUMN=VALUE.")
        parsed.append(Condition(column.rstrip("!").strip(), value.strip(), column.endswith("!")))
    return tuple(parsed)


def _renamings(given: Any) -> tuple[Condition, ...]:
    found = conditions(given, "--rename")
    if wrong := [each for each in found if each.negated or not each.value]:
        raise InputError(f"Cannot understand --rename {wrong[0]}. Write it as OLD=NEW.")
    return found


class PostTable(NamedTuple):
    data: Any  # a file's name, or a frame
    input: str | None = None  # the one that it is for
    table: str | None = None  # of a database or a workbook

    def __str__(self) -> str:
        data = os.fspath(self.data) if isinstance(self.data, str | os.PathLike) else "a frame"
        return (f"{self.input}=" if self.input else "") + data + (f":{self.table}" if self.table else "")


def post_tables(given: Any) -> tuple[PostTable, ...]:
    """Each is `[INPUT=]FILE[:TABLE]` or a frame. A dict gives one for each input."""
    if isinstance(given, Mapping):
        return tuple(each._replace(input=str(name)) for name in given for each in post_tables(given[name]))
    if isinstance(given, PostTable):
        return (given,)
    if isinstance(given, list | tuple):
        return tuple(table for each in given for table in post_tables(each))
    if not isinstance(given, str | os.PathLike) or os.path.isfile(given):  # noqa: PTH113
        return (PostTable(given),)
    parts = re.fullmatch(r"(?s)(?:([^=]+)=)?(.*?)(?:(?<=..):([^:/\\]+))?", os.fspath(given))
    return (PostTable(*parts.group(2, 1, 3)),) if parts else ()


def listed_terms(given: Any, option: str = "--lexicon", encoding: str | None = None) -> tuple[str, ...]:
    """The entries of a list, or the lines of the file that a string or path names."""
    if not isinstance(given, str | os.PathLike):
        return tuple(term.strip() for term in as_names(given) if term.strip())
    from ringtrue.posts.opening import read_terms  # here, since it is slow to import

    if not os.path.isfile(path := expanded(given)):  # noqa: PTH113 (Path's raises for a long name)
        raise InputError(
            f"Cannot read {option} {given}: there is no such file. Give one entry a line in a file."
        )
    if not (terms := listed_terms(read_terms(path, encoding))):
        raise InputError(f"{option} {given} is empty. Put one entry on each line.")
    return terms


def _moment(value: Any, option: str, clock: time) -> str:
    spelled = str(value).strip()
    if step := re.fullmatch(r"(?i)(?:step|round)? ?(-?\d{1,7})", spelled):
        return f"step {int(step[1])}"
    try:
        if len(spelled) <= len("2024-01-31"):
            moment = datetime.combine(date.fromisoformat(spelled), clock)
        else:
            moment = datetime.fromisoformat(spelled)
        moment = moment.astimezone(UTC) if moment.tzinfo else moment
    except (ValueError, OverflowError):
        raise InputError(
            f"Cannot understand {option} {spelled}. Write it as 2024-01-31, 2024-01-31T18:00 or a step, 50."
        ) from None
    return moment.replace(tzinfo=None).isoformat(timespec="seconds") + "Z"


def _step(moment: str | None) -> int | None:
    return int(moment.split()[1]) if moment and moment.startswith("step") else None


def _encoding(name: Any) -> str:
    try:
        "a".encode(str(name))
    except (LookupError, ValueError):
        raise InputError(f"There is no encoding {name!r}. Windows files are often cp1252.") from None
    return codecs.lookup(str(name)).name


def _zone(value: Any) -> str:
    from ringtrue.posts.times import is_zone_name  # here, since it is slow to import

    zone = re.sub(r"(?i)^(?:utc|gmt)$", "+0", str(value).strip())
    if match := re.fullmatch(r"(?i)(?:utc|gmt)? ?([+-]?)(0?\d|1[0-4])(?::?([0-5]\d))?", zone):
        return f"UTC{match[1] or '+'}{int(match[2]):02}:{match[3] or '00'}"
    if not is_zone_name(zone):
        raise InputError(f"There is no time zone {zone!r}. Give one such as Europe/Berlin, or +05:30.")
    return zone


def _period(value: Any) -> str:
    period = str(value).strip().lower()
    if period in CALENDAR_PERIODS:
        return period
    if match := re.fullmatch(r"([1-9][0-9]{0,8})[ -]?(steps?)?", period):
        return f"{match[1]} steps" if match[2] else match[1]
    raise InputError(
        f"Cannot understand --period {value}. Give {', '.join(CALENDAR_PERIODS)}, a length such as "
        "10steps, or a number of equal parts such as 4."
    )


_since, _until = (
    partial(_moment, option="--since", clock=time.min),
    partial(_moment, option="--until", clock=time.max),
)
_COLUMNS = "Columns (usual names need no flag; none turns a role off)"
_FILES, _FILTERS = "Reading", "Filters and periods"


def _option(default: Any, parse: Callable[[Any], Any], metavar: str | None, help: str, panel: str) -> Any:
    """The default is also the kind: a switch is False, and an option that may repeat is empty."""
    kind = bool if default is False else list[str] if default == () and parse is not listed_terms else str
    return setting(kind, metavar, help, panel, default=default, parse=parse)


def _role(help: str) -> Any:
    return _option((), as_names, "COLUMN", help, _COLUMNS)


@dataclass(frozen=True)
class ReadOptions:
    text: tuple[str, ...] = _role("The post's text.")
    id: tuple[str, ...] = _role("The post's id.")
    author: tuple[str, ...] = _role("Who wrote it, or whom it simulates.")
    parent: tuple[str, ...] = _role("The text that it replies to.")
    parent_id: tuple[str, ...] = _role("The id of the post that it replies to.")
    pair: tuple[str, ...] = _role("What a real reply shares with the synthetic ones that stand for it.")
    event: tuple[str, ...] = _role("The event that it belongs to.")
    time: tuple[str, ...] = _role("Its date, or its simulation step.")
    thread: tuple[str, ...] = _role("The conversation that it belongs to.")
    run: tuple[str, ...] = _role("The simulation run that it comes from.")
    encoding: str | None = _option(
        None, _encoding, "NAME", "Of files that are not Unicode: cp1252...", _FILES
    )
    no_header: bool = _option(False, bool, None, "The first row is a post. Columns are column_1...", _FILES)
    sheet: str | None = _option(
        None, str, "NAME", "The sheet of a workbook, or the table of a database.", _FILES
    )
    rename: tuple[Condition, ...] = _option(
        (), _renamings, "OLD=NEW", "Give a column another name, in each input that has it.", _FILES
    )
    post_table: tuple[PostTable, ...] = _option(
        (), post_tables, "[INPUT=]FILE", "Further columns for the posts, such as scores, by their id.", _FILES
    )
    time_format: str | None = _option(
        None, str, "FORMAT", "day-first, month-first, or a pattern such as '%d/%m/%Y %H:%M'.", _FILES
    )
    time_zone: str | None = _option(
        None, _zone, "ZONE", "Of times that name none, or an ambiguous one: Europe/Berlin, +05:30.", _FILES
    )
    where: tuple[Condition, ...] = _option(
        (), conditions, "COLUMN=VALUE", "Keep rows with this value; != leaves them out.", _FILTERS
    )
    since: str | None = _option(None, _since, "WHEN", "Keep posts from this date (UTC) or step on.", _FILTERS)
    until: str | None = _option(
        None, _until, "WHEN", "Keep posts up to and on this date (UTC) or step.", _FILTERS
    )
    lexicon: tuple[str, ...] = _option(
        (), listed_terms, "FILE", "Keep posts that hold a term of this file (one a line).", _FILTERS
    )
    language: str | None = _option(
        None,
        lambda code: str(code).strip().lower(),
        "CODE",
        "Keep posts in this language, such as en.",
        _FILTERS,
    )
    drop_duplicates: bool = _option(
        False, bool, None, "Keep the first of equal texts in each source and event.", _FILTERS
    )
    exclude_author: tuple[str, ...] = _option((), as_names, "NAME", "Leave out this author.", _FILTERS)
    period: str | None = _option(
        None,
        _period,
        "PERIOD",
        "Cut into events: hour, day, week, month, year, 10steps, or 4 equal parts.",
        _FILTERS,
    )
    protocol: str = PROTOCOL.default  # the verb's own option; "paper" keeps retweets and deletion notices
    threads_after_filters: bool = False  # as up to release 0.2.0; only to resume a simulation of theirs

    @classmethod
    def of(cls, reading: Mapping[str, Any], protocol: str = PROTOCOL.default) -> "ReadOptions":
        """Check a verb's keywords. None stands for an option that was not given."""
        given = dict(reading)
        if given.get("lexicon") is not None and given.get("encoding"):
            given["lexicon"] = listed_terms(given["lexicon"], encoding=_encoding(given["encoding"]))
        options = cls(**parsed(cls, given), protocol=protocol)
        if any(None not in ends and ends[0] > ends[1] for ends in (options.dates, options.steps)):
            raise InputError(f"--since {options.since} is after --until {options.until}. Swap them.")
        if options.text == ("none",):
            raise InputError("Posts need a text, so --text cannot be none. Name the column that holds it.")
        return options

    @property
    def steps(self) -> tuple[Any, Any]:
        """The first and the last step to keep; None where there is no such bound."""
        return _step(self.since), _step(self.until)

    @property
    def dates(self) -> tuple[Any, Any]:
        first, last = (each if _step(each) is None else None for each in (self.since, self.until))
        return first, last

    @property
    def excluded_names(self) -> list[str]:
        """The authors whom a filter leaves out by name. Other posts may still name them."""
        columns = {name.lower() for name in ("author", *self.author)}
        named = (each.value for each in self.where if each.negated and each.column.lower() in columns)
        return [*self.exclude_author, *named]

    def stated(self) -> dict[str, Any]:
        """The options that were set, as JSON values that `of` takes back."""
        values = {name: getattr(self, name) for name in options_of(self)}
        return {
            name: [str(item) for item in value] if isinstance(value, tuple) else value
            for name, value in values.items()
            if value
        }


READING = tuple(options_of(ReadOptions).values())
