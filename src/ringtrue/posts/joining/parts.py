"""Reading one input: a file, a frame or a list, with the columns that a user names as measures."""

import hashlib
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from io import BytesIO
from pathlib import Path

import polars as pl

from ringtrue.core.errors import InputError
from ringtrue.core.files import file_digest
from ringtrue.core.progress import bar
from ringtrue.core.record import InputRecord
from ringtrue.core.schema import CATEGORY, MAX_POSTS, MEASURE, POST_COLUMNS, RUN, STEP, SUBJECT, THREAD
from ringtrue.core.words import counted
from ringtrue.posts.formats.archives import Archive
from ringtrue.posts.formats.frames import in_memory, scan_frame
from ringtrue.posts.formats.recognise import locate
from ringtrue.posts.formats.scan import Scan, too_many
from ringtrue.posts.names import PLACE, find, given, key, listing
from ringtrue.posts.opening import stem
from ringtrue.posts.options import ReadOptions
from ringtrue.posts.platforms.research import CHAT_FORMAT
from ringtrue.posts.request import Request
from ringtrue.posts.rows.cells import columns_of, filled, folded
from ringtrue.posts.rows.filters import Sieve, has_filters
from ringtrue.posts.rows.folders import scan_posts
from ringtrue.posts.rows.hints import doubts_about_texts
from ringtrue.posts.rows.post_tables import Joined
from ringtrue.posts.rows.runs import find_run, find_step, own_column, role_of_files, step_numbers, with_roles
from ringtrue.posts.rows.shaping import Shaper
from ringtrue.posts.times import UnclearTimeError, are_steps, names_no_zone, read_times, spelled

_MOST = 0.9  # with this share of the times read, the others are strays and no other spelling
_COUNT_FROM = 500_000  # posts; from here on it pays to count the rest before keeping them


@dataclass
class Part:
    """One input's posts, and what joining them to those of other inputs takes."""

    posts: pl.DataFrame
    record: InputRecord
    label: str  # sets its ids apart from those of another input
    global_ids: bool
    has_own_ids: bool
    columns: list[str]  # as the input names them
    sieve: Sieve
    unfiltered: Callable[[], Iterator[pl.DataFrame]]
    options: ReadOptions
    tables: dict[int, Joined]  # those of --post-table that are for it, by their number
    old_names: list[str]  # of the columns that --rename found
    is_real: bool = False  # known to hold real people's posts only

    @property
    def sources(self) -> list[str]:
        return self.posts["source"].drop_nulls().unique(maintain_order=True).to_list()

    def change(self, mend: Callable[[pl.DataFrame], pl.DataFrame]) -> None:
        """Both its posts and the rows that are read again."""
        unfiltered = self.unfiltered
        self.posts = mend(self.posts)
        self.unfiltered = lambda: (
            mend(posts.with_columns(columns_of(posts, "parent_id"))) for posts in unfiltered()
        )

    def drop(self, rows: pl.Series, reason: str) -> None:
        if count := int(rows.sum()):
            self.record["dropped"][reason] = self.record["dropped"].get(reason, 0) + count
            self.posts = self.posts.filter(~rows)


def by_part(parts: Sequence[Part], values: pl.Series) -> Iterator[tuple[Part, pl.Series]]:
    """Each part with its share of `values`, which start with the rows of all parts, in order."""
    for part in parts:
        own, values = values[: part.posts.height], values[part.posts.height :]
        yield part, own


def read_part(item: object, name: str, label: str, request: Request) -> Part:
    try:
        return _read(item, name, label, request)
    except MemoryError:
        raise InputError(
            f"{name} does not fit in memory. Split it, or save it as JSON Lines and filter it."
        ) from None


def _read(item: object, name: str, label: str, request: Request) -> Part:
    source = locate(item) if isinstance(item, Path) else in_memory(item, name)

    def open_scan() -> Scan:
        return scan_posts(source, request) if isinstance(source, Path) else scan_frame(*source)

    def unfiltered() -> Iterator[pl.DataFrame]:
        again = open_scan()
        for batch in map(Shaper(name, again, request, {}).posts, again.batches):
            yield _times_as_steps(with_roles(batch, simulated), stepped)

    scan = open_scan()
    given_tables = enumerate(request.options.post_table)
    tables = {n: own for n, each in given_tables if (own := Joined.of(each, label, source, request.options))}
    shaper = Shaper(name, scan, request, tables)
    sieve = Sieve(request.options, shaper.column)
    posts, rows = _stream(name, scan, shaper, sieve, request)
    posts = sieve.where(posts)
    roles = {role: column for role, column in shaper.taken.items() if role == "text" or posts[role].count()}
    simulated = _runs_and_steps(posts, name, shaper, scan, request)
    posts = with_roles(posts, simulated)
    if stepped := _stepped_sources(posts, request):
        scan.notes.append("Its times are small numbers, and were read as simulation steps.")
    posts = _with_times(_times_as_steps(posts, stepped), name, scan, request)
    if not stepped and not posts["time"].count():
        roles.pop("time", None)
    old_names = {new: old for old, new in shaper.columns.items()}
    for role, column in simulated.items():
        if column and posts[role].count() and not (role == STEP and stepped):
            roles[role] = old_names.get(column, column)
    posts = sieve.settle(posts).drop(PLACE)
    record = InputRecord(
        name=name,
        format=declared.name if (declared := shaper.export.declared) and not scan.declared else scan.format,
        sha256=_digest(source if isinstance(source, Path) else source[0]),
        rows=rows,
        columns=roles,
        dropped=dict(sieve.dropped),
        notes=[*scan.notes, *sieve.notes(), *_remarks(posts, shaper, request)],
    )
    columns = [*shaper.columns, *request.stamps, *(["source"] if request.wide else [])]
    part = Part(
        posts,
        record,
        label,
        scan.global_ids,
        "id" in shaper.taken,
        columns,
        sieve,
        unfiltered,
        request.options,
        tables,
        [*filter(None, shaper.old_names), *(old for table in tables.values() for old in table.old_names)],
    )
    if isinstance(source, Path) and label != stem(source) and given(THREAD) in shaper.roles.values():
        # A file that is one discussion names its thread, and another file may have that name.
        part.change(lambda posts: posts.with_columns(pl.col(THREAD).replace(stem(source), label)))
    if scan.format == CHAT_FORMAT:
        part.drop(~posts["id"].is_first_distinct(), "repeats an earlier record")
    if part.has_own_ids and (scan.inherited or scan.piece) and not scan.global_ids:
        # A simulator may save all its posts again after each round.
        is_first = columns_of(posts, "id", "text", "author", "source", RUN, THREAD).select(
            pl.struct(pl.all()).is_first_distinct()
        )
        part.drop(~is_first.to_series(), "repeated id")
    return part


def _runs_and_steps(
    posts: pl.DataFrame, name: str, shaper: Shaper, scan: Scan, request: Request
) -> dict[str, str | None]:
    """Each of the two roles that the input has -> its column, or None if it is turned off."""
    options, found = request.options, dict[str, str | None]()
    named = (shaper.column(each) for each in options.run if find(each, shaper.columns))
    if RUN in request.stamps:
        found[RUN] = RUN
    elif column := next(filter(None, named), None):
        found[RUN] = column
    elif RUN in request.off:
        found[RUN] = None
    elif column := find_run(posts, request, scan.notes, is_export=scan.global_ids):
        found[RUN] = column
    if (
        scan.piece
        and scan.piece in posts
        and not found
        and (role := role_of_files(posts, scan, name, shaper.taken))
    ):
        found |= {} if role in request.off else {role: scan.piece}
    if "time" in request.off and "time" not in shaper.roles:
        found[STEP] = None
    elif column := find_step(posts, scan.notes):
        found[STEP] = column
    return found


def _stepped_sources(posts: pl.DataFrame, request: Request) -> list[str | None]:
    """Those whose times are steps. One table may hold them beside a source that has dates."""
    if request.options.time_format or not posts["time"].str.contains(r"^\s*[\d.]+\s*$").any():
        return []
    times = posts.select("source", spelled(posts["time"]))
    stepped = {source: own["time"] for (source,), own in times.group_by("source") if are_steps(own["time"])}
    if sum(each.count() for each in stepped.values()) == times["time"].count():
        return list(stepped)
    # Beside dates, 0 is a date that was never set.
    return [source for source, each in stepped.items() if (each != "0").any()]


def _times_as_steps(posts: pl.DataFrame, sources: list[str | None]) -> pl.DataFrame:
    if not sources or "time" not in posts:
        return posts
    is_step = pl.col("source").is_in(sources, nulls_equal=True) if "source" in posts else pl.lit(True)
    steps = pl.when(is_step).then(step_numbers(posts["time"])).otherwise(STEP if STEP in posts else None)
    return posts.with_columns(steps.alias(STEP), time=pl.when(~is_step).then("time"))


def _stream(
    name: str, scan: Scan, shaper: Shaper, sieve: Sieve, request: Request
) -> tuple[pl.DataFrame, int]:
    kept = [pl.DataFrame(schema={PLACE: pl.Int64, **dict.fromkeys(POST_COLUMNS, pl.String)})]
    rows, size, is_counted = 0, 0, has_filters(request.options)
    with bar(f"Reading {name}", None):
        for batch in scan.batches:
            if not is_counted and size + batch.height > _COUNT_FROM:
                is_counted = True
                if scan.has_more_than(MAX_POSTS + 1):  # one line may be the header
                    raise too_many(name)
            posts = shaper.posts(batch.with_columns(batch[PLACE].cast(pl.Int64)))
            rows += posts.height
            sifted = sieve.sift(posts)
            shaper.check_lengths(sifted)
            if (size := size + sifted.height) > MAX_POSTS:
                raise too_many(name)
            if sifted.height or len(kept) == 1:
                kept.append(sifted if sifted.height == posts.height else compact(sifted))
    return pl.concat(kept, how="diagonal"), rows


def compact(posts: pl.DataFrame) -> pl.DataFrame:
    """A copy. Filtered strings are views, which would keep their whole batch in memory."""
    buffer = BytesIO()
    posts.write_ipc(buffer, compat_level=pl.CompatLevel.oldest())
    return pl.read_ipc(buffer.getvalue())


def _with_times(posts: pl.DataFrame, name: str, scan: Scan, request: Request) -> pl.DataFrame:
    values = spelled(posts["time"])
    if values.null_count() == values.len():
        return posts.with_columns(time=values)
    if (date := find("date", posts.columns)) and values.drop_nulls().head(100).str.contains(
        r"^\d\d?:\d\d"
    ).all():
        values = spelled(posts[date]).str.strip_suffix(" 00:00:00") + (" " + values).fill_null("")
    try:
        times, order = read_times(values, None if scan.is_platform else request.options.time_format)
    except UnclearTimeError as error:
        problem = f"{scan.unit} {posts[PLACE][error.row]:,}: {error}"
        times = values.clear(values.len()) if error.times is None else error.times
        read, given = times.count(), values.count()
        # A platform's users can set their own clocks, and nobody can mend a dump.
        if not ((scan.is_platform or scan.global_ids) and read):
            if request.time_matters:
                raise InputError(f"{name}, {problem}.") from error
            is_stray = read >= _MOST * given
            what = f"{given - read:,} of its times were" if is_stray else "Its times were"
            scan.notes.append(f"{what} left as they are, in the column original_time; on {problem}.")
            return posts.with_columns(
                original_time=pl.col("time"), time=times if is_stray else times.clear(times.len())
            )
        order = None
    if invalid := values.count() - times.count():
        scan.notes.append(f"{invalid:,} posts have an invalid time, left empty.")
    if names_no_zone(values):
        scan.notes.append("Its times name no zone, and were taken as UTC. --time-zone gives theirs.")
    if order:
        scan.notes.append(f"Its dates were read as {order}.")
    return posts.with_columns(time=times)


def _remarks(posts: pl.DataFrame, shaper: Shaper, request: Request) -> Iterator[str]:
    yield from shaper.actions.notes()
    yield from (table.note() for table in shaper.tables.values() if table.count)
    if shaper.own_parents:
        yield f"No post answers itself, so the parent was removed from {counted(shaper.own_parents, 'post')}."
    is_unjoined = "id" not in shaper.taken and posts["parent_id"].count() > posts["parent_text"].count()
    if is_unjoined and posts["parent_id"].has_nulls() and not posts["pair"].count():
        yield "It has no ids, so its replies find no parent in it. --id names their column."
    if shaper.empty_rows:
        yield f"Skipped {shaper.empty_rows:,} rows that are empty or repeat the header."
    if shifted := shaper.export.shifted_rows:
        yield f"Mended {counted(shifted, 'row')} whose cells an unquoted comma in the text had shifted."
    if "id" in shaper.roles and posts["id"].head(1000).str.contains(r"^\d[.,]\d+[eE]\+?\d\d$").any():
        yield "Its ids were rounded by a spreadsheet (1.6E+18), and no longer tell posts apart."
    if request.options.exclude_author and "author" not in shaper.roles:
        yield "--exclude-author was not applied to it, since it has no authors."
    asked = {key(name) for name in request.options.text}
    if asked and "text" in shaper.roles and key(shaper.taken["text"]) not in asked:
        yield f"It has none of the columns that --text names, so {shaper.taken['text']!r} was taken."
    yield from doubts_about_texts(posts)


def _digest(source: Path | pl.DataFrame) -> str:
    if isinstance(source, Path):
        return Archive(source).digest() if source.is_dir() else file_digest(source)
    digest = hashlib.sha256()
    for rows in source.iter_slices(100_000):
        digest.update(rows.write_ndjson().encode())
    return digest.hexdigest()


def names_of(parts: Sequence[Part]) -> str:
    return " or ".join(part.record["name"] for part in parts)


_MAX_TOPICS = 100
# A comma before three digits may also set off thousands.
_UNCLEAR_COMMA = r"^[+-]?[1-9]\d{0,2},\d{3}$"


def add_own_columns(parts: Sequence[Part], request: Request) -> None:
    """Each under its name with `MEASURE` or `CATEGORY` before it, however an input spells it."""
    for part in parts:
        for prefix, names in ((MEASURE, request.measures), (CATEGORY, request.categories)):
            for name in names:
                cells = _own_cells(part, name, prefix.strip())
                values = _own_numbers(cells, part) if prefix == MEASURE else cells
                part.posts = part.posts.with_columns(values.alias(prefix + name))


def add_labels(parts: Sequence[Part], request: Request) -> None:
    """Positions and topics, from the inputs that have them. Too many topics are passed over, unless named."""
    for role, name in request.label_columns.items():
        option, is_named = f"--{role.removeprefix('its ')}", request.labels[role]
        columns = [(part, own_column(name, part.posts)) for part in parts if find(name, part.columns)]
        # "none" is a position, so only an empty cell or a spreadsheet's own word for one is missing.
        found = [(part, filled(part.posts[column])) for part, column in columns if column]
        count = (
            folded(pl.concat([cells for _, cells in found]).drop_nulls().unique()).n_unique() if found else 0
        )
        if is_named and not count:
            raise InputError(f"There is no filled column {name!r} for {option} in {names_of(parts)}.")
        if role == SUBJECT and (count > _MAX_TOPICS or len(found) < len(parts)):
            cause = (
                f"has {count:,} values, and up to {_MAX_TOPICS} are taken"
                if count > _MAX_TOPICS
                else "is not in every input"
            )
            if is_named:
                raise InputError(
                    f"The column {name!r} of {names_of(parts)} {cause}. Mend that, or leave out {option}."
                )
            for part, _ in found:
                part.record["notes"].append(f"The column {name!r} was not taken as the subject: it {cause}.")
            continue
        for part, cells in found if count else ():
            part.posts = part.posts.with_columns(cells.alias(role))
            part.record["columns"][option.lstrip("-")] = find(name, part.columns) or name


def _own_cells(part: Part, name: str, option: str) -> pl.Series:
    if not (column := own_column(name, part.posts)) or not find(name, part.columns):
        raise InputError(
            f"{part.record['name']} has no column {name!r} for --{option}, and every input needs it. "
            f"Its columns are: {listing(part.columns, 40)}."
        )
    return filled(part.posts[column])


def _own_numbers(cells: pl.Series, part: Part) -> pl.Series:
    def refuse(is_wrong: pl.Series, cause: str) -> None:
        if len(wrong := is_wrong.arg_true()):
            row = f"{'the row with the id' if part.has_own_ids else 'row'} {part.posts['id'][wrong[0]]}"
            raise InputError(
                f"In {part.record['name']}, {row} has {cells[wrong[0]][:40]!r} as its {cells.name}, {cause}"
            )

    has_comma = cells.str.contains(",", literal=True)
    spelled = cells.str.to_lowercase().replace({"true": "1", "false": "0"}).str.replace("−", "-")
    numbers = spelled.str.replace(",", ".").cast(pl.Float64, strict=False)
    refuse(
        cells.is_not_null() & ~numbers.is_finite().fill_null(False),
        "which is no number. Correct or empty the cell, or give the column as --category.",
    )
    if (
        cells.str.contains(".", literal=True).any()
        or cells.filter(has_comma).str.contains(_UNCLEAR_COMMA).all()
    ):
        refuse(
            has_comma, "whose comma may set off decimals or thousands. Save the numbers with a decimal point."
        )
    return numbers
