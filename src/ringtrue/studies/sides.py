"""The posts of an audit, from the cells that read, generated or selected them."""

from collections import Counter
from collections.abc import Mapping
from typing import Any

import polars as pl

from ringtrue.core.files import read_record
from ringtrue.core.schema import GROUP, NODE, RUN, THREAD
from ringtrue.core.table_files import read_posts
from ringtrue.posts.joining.links import joined_links
from ringtrue.posts.joining.sides import Sides
from ringtrue.studies.cells import Cells

Task = Mapping[str, Any]


def stored_posts(store: Cells, key: str, name: str) -> pl.DataFrame:
    return read_posts(store.folder(key) / f"{name}.csv")


def stored_table(store: Cells, key: str, name: str) -> pl.DataFrame:
    return pl.read_parquet((store.folder(key) / f"{name}.parquet").absolute(), glob=False)


def stored_inputs(store: Cells, key: str) -> Any:
    return read_record(store.folder(key) / "cell.json")["task"]["inputs"]


def sides_of(store: Cells, task: Task) -> Sides:
    return _users(store, task) if "simulation" in task else _publics(store, task)


def _if_stored(store: Cells, key: str, name: str) -> pl.DataFrame | None:
    return stored_table(store, key, name) if (store.folder(key) / f"{name}.parquet").is_file() else None


def _with_column(posts: pl.DataFrame, table: pl.DataFrame | None, column: str) -> pl.DataFrame:
    if table is None or column not in table or column in posts:
        return posts
    return posts.join(
        table.select("id", column).unique("id", keep="first"), on="id", how="left", maintain_order="left"
    )


def _together(tables: list[pl.DataFrame | None]) -> pl.DataFrame | None:
    given = [table for table in tables if table is not None]
    return pl.concat(given, how="diagonal_relaxed") if given else None


def _users(store: Cells, task: Task) -> Sides:
    read, event = task["posts"], pl.lit(task["event"]).alias("event")
    whole = stored_table(store, read, "observed")  # release 0.1.0 kept no threads in a simulation
    real, learned = (
        _with_column(stored_posts(store, task["simulation"], name), whole, THREAD)
        for name in ("observed", "reference")
    )
    real = _with_column(real, _if_stored(store, read, "groups"), GROUP)
    chosen = stored_posts(store, task["selection"], "chosen").with_columns(source=pl.lit(task["source"]))
    reference = _together([learned, _if_stored(store, read, "reference")])
    return Sides(
        real.with_columns(event), chosen.with_columns(event), stored_inputs(store, read), None, reference
    )


def _publics(store: Cells, task: Task) -> Sides:
    observed: dict[str, pl.DataFrame] = {}  # by event
    synthetic, inputs, reads = [], [], [read for read, *_ in task["parts"]]
    links, starts = joined_links([_if_stored(store, read, "links") for read in reads])
    runs = Counter((read, source) for read, _, source in task["parts"])
    for (read, generated, source), start in zip(task["parts"], starts, strict=True):
        moved = pl.selectors.by_name(NODE, require_all=False) + start
        real = stored_table(store, read, "observed").with_columns(moved)
        observed.setdefault(real["event"][0], real)
        inputs += [
            each for each in stored_inputs(store, read) if runs[read, source] == 1 or each not in inputs
        ]
        if generated:
            name, posts = f"posts by {source} on {real['event'][0]}", stored_posts(store, generated, "kept")
            if runs[read, source] > 1:
                seed = read_record(store.folder(generated) / "cell.json")["task"]["settings"]["seed"]
                name, posts = f"{name}, seed {seed}", posts.with_columns(pl.lit(str(seed)).alias(RUN))
            inputs.append(read_record(store.folder(generated) / "kept.json")["input"] | {"name": name})
            synthetic.append(posts.with_columns(source=pl.lit(source)))
        else:
            synthetic.append(stored_table(store, read, "synthetic").with_columns(moved))
    reference = _together([_if_stored(store, read, "reference") for read in dict.fromkeys(reads)])
    real, made = (pl.concat(tables, how="diagonal") for tables in (observed.values(), synthetic))
    return Sides(real, made, inputs, links, reference)
