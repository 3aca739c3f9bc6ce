"""The observed side and the synthetic sources, from any of the ways to give them."""

import re
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import chain
from typing import Any

import polars as pl

from ringtrue.core.errors import InputError
from ringtrue.core.record import InputRecord
from ringtrue.core.schema import MAX_POSTS, RUN, STEP
from ringtrue.posts.formats.scan import too_many
from ringtrue.posts.joining.authors import Grouping
from ringtrue.posts.joining.files import name_as_run, runs_among
from ringtrue.posts.joining.links import link_posts
from ringtrue.posts.joining.own_words import mark_real, mark_simulated, without_stand_ins
from ringtrue.posts.joining.parts import Part, add_labels, names_of
from ringtrue.posts.joining.periods import check_cut, cut_into_periods
from ringtrue.posts.joining.reading import as_real, assemble, check_names, read_parts, read_reference, tell
from ringtrue.posts.joining.threads import in_real_threads
from ringtrue.posts.names import SKIP, listing
from ringtrue.posts.options import Data, ReadOptions
from ringtrue.posts.platforms.research import CHAT_FORMAT, CHAT_HUMAN, CHAT_POOL
from ringtrue.posts.request import Request
from ringtrue.posts.rows.runs import step_numbers
from ringtrue.posts.text.answers import FAILURES

# The name that the user gave a source, if any, and its inputs, among which replies find their parents.
_Source = tuple[str | None, list[Part]]


@dataclass(frozen=True)
class Sides:
    observed: pl.DataFrame
    synthetic: pl.DataFrame
    inputs: list[InputRecord]
    links: pl.DataFrame | None = None  # see `link_posts`; None where no post names a parent
    reference: pl.DataFrame | None = None
    failures: pl.DataFrame | None = None  # by `source` and `status`, the `posts` that a model failed to write

    def with_reference(self, data: Data | None, options: ReadOptions) -> "Sides":
        if data is None or (isinstance(data, list | tuple) and not data):
            return self
        posts, records = read_reference(data, options)
        return replace(self, reference=in_real_threads(posts, self.observed), inputs=self.inputs + records)


def read_sides(
    observed: Data,
    synthetic: Any,
    *,
    source: str | None,
    observed_value: str | None,
    options: ReadOptions,
    as_runs: bool = False,
    measures: tuple[str, ...] = (),
    categories: tuple[str, ...] = (),
    labels: Mapping[str, str | None] | None = None,
    grouping: Grouping | None = None,
) -> Sides:
    """`synthetic` is data, a list of files, a dict of sources, or None if `observed` holds both sides."""
    if synthetic is not None and observed_value is not None:
        raise InputError("--observed is for one file that holds both sides. Give one file, or leave it out.")
    request = Request(
        options,
        source=source or ("source" if observed_value is not None else None),
        lean=True,
        measures=measures,
        categories=categories,
        labels=labels or {},
        group=grouping.column if grouping and not grouping.table else None,
    )
    first = read_parts(observed, "posts" if synthetic is None else "observed", request)
    sources = [] if synthetic is None else _read_sources(synthetic, request)
    sources = _as_runs(sources, request) if as_runs else sources
    parts = [*first, *(part for _, own in sources for part in own)]
    check_names(parts, request)
    add_labels(parts, request)
    links = link_posts([first, *(own for _, own in sources)], request, by_source=synthetic is None)
    links = grouping.add(parts, links) if grouping else links
    if synthetic is None:
        same = _real_sources(parts, request, observed_value)
        links = _mark(parts, [parts], links, same)
        real, made = _split(parts, request, same)
    else:
        named = _name_sources(sources, request, as_runs)
        links = _mark(as_real(first), named, links)
        real = _side(first, request)
        made = pl.concat([_side(own, request) for own in named], how="diagonal")
    if real.height + made.height > MAX_POSTS:
        raise too_many(" and ".join(part.record["name"] for part in parts))
    real, made = _align(real, made, options.period, parts[0].record)
    tell(parts)
    inputs = [part.record for part in parts] + (
        [grouping.table.record] if grouping and grouping.table else []
    )
    return Sides(real, in_real_threads(made, real), inputs, links, failures=_failures(parts[len(first) :]))


def _failures(parts: Sequence[Part]) -> pl.DataFrame | None:
    rows = [
        {"source": part.sources[0], "status": reason, "posts": count}
        for part in parts
        for reason, count in part.record["dropped"].items()
        if reason in FAILURES and len(part.sources) == 1
    ]
    return pl.DataFrame(rows) if rows else None


def _mark(
    first: list[Part], sources: list[list[Part]], links: pl.DataFrame | None, real_sources: Sequence[str] = ()
) -> pl.DataFrame | None:
    """Mark what is not its author's words. With `real_sources`, `first` holds both sides."""
    mark_real([part for parts in sources for part in parts])
    if first[0].options.protocol == "paper":
        return links
    is_real = pl.col("source").is_in(real_sources) if real_sources else pl.lit(True)
    real = pl.concat(part.posts.filter(is_real).select("text", SKIP) for part in first)
    for parts in sources:
        mark_simulated(parts, real, real_sources)
    return None if links is None else without_stand_ins(links, [*first, *chain(*sources)])


def _side(parts: Sequence[Part], request: Request) -> pl.DataFrame:
    posts = assemble(parts, request)
    if posts.is_empty():
        raise InputError(
            f"There are no posts in {names_of(parts)}, and each side needs some. Check the file."
        )
    if STEP in posts:
        steps = step_numbers(posts[STEP])
        posts = posts.with_columns(steps) if steps.count() else posts.drop(STEP)
    return posts


def _leave_out_pool(part: Part, request: Request) -> None:
    if part.record["format"] == CHAT_FORMAT and not request.source_conditions:
        part.drop(part.posts["source"] == CHAT_POOL, "pool of candidates")


def _real_sources(parts: list[Part], request: Request, value: str | None) -> list[str]:
    """In inputs that hold both sides."""
    name = names_of(parts)
    if value is None and all(part.record["format"] == CHAT_FORMAT for part in parts):
        value = CHAT_HUMAN
    values = list(dict.fromkeys(source for part in parts for source in part.sources))
    if value is None:
        if request.source or len(values) > 1:
            raise InputError(
                f"Say with --observed which source in {name} is the real one: {listing(values)}."
            )
        raise InputError(
            f"An audit needs two sides, and got only {name}. Add a file of synthetic posts or, if this "
            "one holds both, give --source COLUMN --observed VALUE."
        )
    for part in parts:
        _leave_out_pool(part, request)
        part.drop(part.posts["source"].is_null(), "no source")
    # "Human" and "human" in one column are one side, however it was typed.
    same = [source for source in values if source.casefold() == str(value).strip().casefold()]
    if not same and any(part.posts.height for part in parts):
        raise InputError(
            f"No row of {name} has {value!r} as its {request.source or 'source'}. "
            f"Give --observed one of: {listing(values)}."
        )
    return same


def _split(parts: list[Part], request: Request, same: list[str]) -> tuple[pl.DataFrame, pl.DataFrame]:
    posts = _side(parts, request)
    is_real = posts["source"].is_in(same)
    if is_real.all():
        raise InputError(
            f"Every row of {names_of(parts)} has {same[0]!r} as its {request.source or 'source'}. "
            "Add a file of synthetic posts."
        )
    return posts.filter(is_real), posts.filter(~is_real)


def _read_sources(synthetic: Any, request: Request) -> list[_Source]:
    if not isinstance(synthetic, Mapping):
        return [(None, [part]) for part in read_parts(synthetic, "synthetic", request)]
    if not synthetic or not all(str(name).strip() for name in synthetic):
        raise InputError("The dict of synthetic sources is empty, or one has no name. Give {name: posts}.")
    return [(str(name), read_parts(data, str(name), request)) for name, data in synthetic.items()]


def _as_runs(sources: list[_Source], request: Request) -> list[_Source]:
    """Files that are named alike but for a number give the source that name."""
    if any(name for name, _ in sources):
        return sources
    if len(parts := [part for _, own in sources for part in own]) < 2 or RUN in request.off:
        raise InputError(
            "--as-runs takes two or more synthetic files, and no --run none. If one file holds the runs, "
            "name "
            "their column with --run."
        )
    stems = {re.sub(r"(?i)[\W_]*(?:seed|run)?[\W\d_]*$", "", part.label) for part in parts}
    return [(stems.pop() if len(stems) == 1 and all(stems) else "synthetic", parts)]


def _name_sources(sources: list[_Source], request: Request, as_runs: bool) -> list[list[Part]]:
    for name, parts in sources:
        for part in parts:
            _name(part, name or part.label, f"{name}/" if name else "", request)
        for part in () if RUN in request.off else parts if as_runs else runs_among(parts):
            name_as_run(part)
    files = [parts[0] for name, parts in sources if not name]
    counts = Counter(source for part in files for source in part.sources)
    for part in files:
        if shared := [source for source in part.sources if counts[source] > 1]:
            part.record["notes"].append(
                f"Its posts of {listing(shared)} were joined with those in another file."
            )
    return [parts for _, parts in sources]


def _name(part: Part, name: str, prefix: str, request: Request) -> None:
    if part.record["format"] == CHAT_FORMAT:
        _leave_out_pool(part, request)
        part.drop(part.posts["source"] == CHAT_HUMAN, "observed")
        prefix = f"{name}/"  # every such file has the same sources
    sources = part.sources
    is_asked = bool(sources and request.source and part.record["format"] != CHAT_FORMAT and not prefix)
    own = (prefix + pl.col("source")).fill_null(name) if len(sources) > 1 or is_asked else pl.lit(name)
    part.posts = part.posts.with_columns(source=own)


def _align(
    real: pl.DataFrame, made: pl.DataFrame, period: str | None, record: InputRecord
) -> tuple[pl.DataFrame, pl.DataFrame]:
    """Make pairs and events mean the same on both sides."""
    by_pair = real.select("pair", "event").drop_nulls().unique()
    if by_pair["pair"].is_duplicated().any() and not made["event"].has_nulls():
        record["notes"].append("The same pairs occur in several events, and were kept apart by event.")
        pair = pl.when(pl.col("pair").is_not_null()).then(
            pl.concat_str("event", "pair", separator=":", ignore_nulls=True)
        )
        real, made = real.with_columns(pair=pair), made.with_columns(pair=pair)
    made = _inherit_events(made, real, record, "event")
    if period:
        real, made = cut_into_periods([real, made], period)
        check_cut(real, "the observed side", period)
        made = _inherit_events(made, real, record, "period")
        for (source,), posts in made.group_by("source", maintain_order=True):
            check_cut(posts, f"the source {source!r}", period)
    return real, made


def _inherit_events(made: pl.DataFrame, real: pl.DataFrame, record: InputRecord, what: str) -> pl.DataFrame:
    known = real.select("pair", "event").drop_nulls().unique().filter(pl.col("pair").is_unique())
    if known.is_empty() or not made["event"].has_nulls():
        return made
    events = made["event"].fill_null(made["pair"].replace_strict(known["pair"], known["event"], default=None))
    if count := made["event"].null_count() - events.null_count():
        record["notes"].append(
            f"{count:,} synthetic posts took their {what} from the real post of their pair."
        )
    return made.with_columns(event=events)
