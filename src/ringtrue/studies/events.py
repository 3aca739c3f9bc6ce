"""Reading a study's events, which also checks their files before any work starts."""

import re
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import polars as pl

from ringtrue.core.errors import InputError
from ringtrue.core.files import file_digest
from ringtrue.core.record import EventRecord, InputRecord
from ringtrue.posts.joining.authors import AuthorTable, Grouping
from ringtrue.posts.joining.reading import read_real, read_reference
from ringtrue.posts.joining.sides import read_sides
from ringtrue.posts.names import find
from ringtrue.posts.options import ReadOptions, post_tables
from ringtrue.simulation.public import Brief, read_brief
from ringtrue.simulation.recipe import attributes_of
from ringtrue.simulation.settings import validated
from ringtrue.simulation.split import as_begun
from ringtrue.studies.cells import Cell, CellPlace, cell_key, lasting_key
from ringtrue.studies.design import Event, StudyDesign, in_keys


@dataclass(frozen=True)
class Read:
    """Posts that are read, and the cell under which other cells will find them."""

    cell: Cell
    tables: dict[str, pl.DataFrame]
    origin: str  # names the files and the options, whichever release reads them


@dataclass(frozen=True)
class ReadEvent:
    event: Event
    options: ReadOptions
    brief: Brief | None
    sides: Read | None  # `observed` and `synthetic`, where the event has synthetic files
    real: Read | None  # `observed` alone, where a model is to write for it
    record: EventRecord
    attributes: pl.DataFrame | None = None  # of the authors, for prompt templates


@contextmanager
def about(design: StudyDesign, subject: str) -> Iterator[None]:
    """Say which part of the study file a mistake belongs to."""
    try:
        yield
    except InputError as error:
        raise InputError(f"{design.path}, {subject}: {in_keys(str(error))}") from error


def reading_options(design: StudyDesign, event: Event) -> ReadOptions:
    given: dict[str, Any] = dict(event.model_extra or {})
    for name in ("event", "period"):
        if name in given:
            raise InputError(
                f"In a study, each [[event]] is one event. Replace `{name}` by `where` or dates."
            )
    if isinstance(given.get("lexicon"), str):
        given["lexicon"] = design.place(given["lexicon"])
    if "post_table" in given:
        given["post_table"] = [
            each._replace(data=design.place(each.data)) for each in post_tables(given["post_table"])
        ]
    switches = {"no_header": event.no_header, "drop_duplicates": event.drop_duplicates}
    return ReadOptions.of(given | switches | {"event": "none"}, design.study.protocol)


def read_event(design: StudyDesign, event: Event, *, begun: Collection[str] = ()) -> ReadEvent:
    """`begun` has the splits by which an earlier release may have begun to simulate it."""
    options, brief = reading_options(design, event), _brief(design, event)
    observed = [design.place(path) for path in event.observed]
    if not (event.synthetic or design.study.model):
        raise InputError("It has nothing to compare with. Give it `synthetic` files, or add a [[model]].")
    sides = real = None
    table = AuthorTable.read(design.place(event.author_table), options) if event.author_table else None
    group, reference = design.study.audit.group, list(map(design.place, event.reference))
    grouping = None if group is None else _grouping(group, table)
    is_prompted = any(writer.options.prompts for writer in design.writers())
    if table and not (group or is_prompted):
        raise InputError(
            "Its `author_table` has no use without a `group` in [audit], or a model's `prompts`."
        )
    if event.synthetic:
        files = {name: [design.place(path) for path in paths] for name, paths in event.synthetic.items()}
        both = read_sides(
            observed,
            files,
            source=None,
            observed_value=None,
            options=options,
            grouping=grouping,
            **design.own_measures.reading,
        ).with_reference(reference, options)
        found = {
            "observed": both.observed,
            "synthetic": both.synthetic,
            "links": both.links,
            "reference": both.reference,
        }
        tables = {name: table for name, table in found.items() if table is not None}
        names = {name: [path.name for path in paths] for name, paths in files.items()}
        sides = _read(event, options, tables, both.inputs, names, group)
    if design.study.model:
        split = design.study.simulation.split
        own = options if brief else as_begun(options, split, begun)
        read = read_real(observed, own, needs_time=split == "time" and not brief)
        real = _read(event, own, {"observed": read.posts}, read.inputs)
        real = _with_people(real, grouping, reference, options)
    first = next(read for read in (sides, real) if read)
    times = first.tables["observed"]["time"].drop_nulls().sort()
    record = EventRecord(
        name=event.name,
        platform=event.platform,
        since=options.since,
        until=options.until,
        first=times[0] if len(times) else None,
        last=times[-1] if len(times) else None,
        lexicon=list(options.lexicon),
        typology=event.typology,
        observed=first.tables["observed"].height,
        synthetic=sides.tables["synthetic"].height if sides else 0,
        inputs=first.cell.task["inputs"],
    )
    attributes = attributes_of(table, real.tables["observed"]) if table and real and is_prompted else None
    return ReadEvent(event, options, brief, sides, real, record, attributes)


def _grouping(group: str, table: AuthorTable | None) -> Grouping:
    """An author table may be there for the prompts alone, and lack a group that the posts have."""
    column = table and find(group, table.rows.columns)
    return Grouping(column, table) if table and column else Grouping(group, None)


def _with_people(real: Read, grouping: Grouping | None, reference: list[Path], options: ReadOptions) -> Read:
    """With what only audits read, so `origin` stays and no reply is generated again."""
    posts, inputs, tables = real.tables["observed"], list(real.cell.task["inputs"]), dict(real.tables)
    if grouping:
        tables["groups"] = posts.select("id", grouping.of_posts(posts, inputs[0]["name"]))
        inputs += [grouping.table.record] if grouping.table else []
    if reference:
        tables["reference"], records = read_reference(reference, options)
        inputs += records
    key = cell_key("read", real.cell.key, grouping and grouping.column, [each["sha256"] for each in inputs])
    return Read(replace(real.cell, key=key, task={"inputs": inputs}), tables, real.origin)


def _read(
    event: Event, options: ReadOptions, tables: dict[str, pl.DataFrame], inputs: list[InputRecord], *more: Any
) -> Read:
    digests = [each["sha256"] for each in inputs] + [file_digest(each.data) for each in options.post_table]
    origin = lasting_key("read", event.name, digests, options.stated(), *more)
    # The user's own measures add columns, and the protocol decides which posts stay.
    key = cell_key("read", origin, tables["observed"].columns, options.protocol)
    stamped = {name: table.with_columns(event=pl.lit(event.name)) for name, table in tables.items()}
    return Read(Cell("read", key, CellPlace(event=event.name), {"inputs": inputs}), stamped, origin)


def _brief(design: StudyDesign, event: Event) -> Brief | None:
    if event.brief is None:
        return None
    if isinstance(event.brief, dict):
        brief = validated(Brief, {"name": event.name} | event.brief, "its brief")
    elif re.search(r"(?i)\.toml$|^\S+\.\w{2,4}$", event.brief):
        brief = read_brief(design.place(event.brief))
    else:
        brief = Brief(name=event.name, description=event.brief)
    return brief.model_copy(update={"name": event.name, "platform": event.platform or brief.platform})
