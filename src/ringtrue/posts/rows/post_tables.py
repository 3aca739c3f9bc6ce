"""Further columns for posts, such as a classifier's scores, from a table with a row for each post."""

import os
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

import polars as pl

from ringtrue.core.errors import InputError
from ringtrue.core.files import expanded, file_digest
from ringtrue.core.schema import THREAD
from ringtrue.posts.fields import named_for, says
from ringtrue.posts.formats.frames import in_memory
from ringtrue.posts.formats.recognise import locate, scan_file
from ringtrue.posts.formats.scan import whole
from ringtrue.posts.names import NAMES, PLACE, find, key, listing
from ringtrue.posts.opening import stem
from ringtrue.posts.options import PostTable, ReadOptions
from ringtrue.posts.request import Request
from ringtrue.posts.rows.actions import POST_PREFIX
from ringtrue.posts.rows.cells import as_ids, renamed
from ringtrue.posts.rows.runs import candidates


@dataclass
class Joined:
    """One table, as it is joined to one input."""

    name: str
    rows: pl.DataFrame
    id: str
    sha256: str
    old_names: list[str]  # of its columns, before --rename
    matched: set[str] = field(default_factory=set)  # a sample of the ids that found a row, with their scopes
    count: int = 0

    @classmethod
    def of(cls, given: PostTable, label: str, source: object, options: ReadOptions) -> "Joined | None":
        """None if the table is for another input."""
        names = [label, source.name, stem(source)] if isinstance(source, Path) else [label]
        if given.input and given.input not in names:
            return None
        wanted = (*options.id, *NAMES["id"])
        if not isinstance(given.data, str | os.PathLike):
            name, rows, digest = "the post table", in_memory(given.data, "the post table")[0], ""
        else:
            path = locate(expanded(given.data))
            scan = scan_file(
                path, Request(replace(ReadOptions(encoding=options.encoding), text=wanted, sheet=given.table))
            )
            name, digest, tables = str(given._replace(input=None)), file_digest(path), scan.tables
            if tables and not (table := find(given.table or "", tables)):
                raise InputError(
                    f"Name one table of {path}, as in --post-table {path}:TABLE: {listing(tables, 40)}."
                )
            rows = (tables[str(table)](10**9) if tables else whole(scan.batches, name)).drop(PLACE)
        old_names, rows = rows.columns, renamed(rows, options)
        # Beside `post_id`, `id` is the number of the row.
        ids = sorted(named_for("id", rows.columns), key=lambda column: key(column) == "id")
        if not (id := next(filter(None, (*(find(each, rows.columns) for each in options.id), *ids)), None)):
            raise InputError(
                f"{name} has no column of post ids, only {listing(rows.columns)}. Name it post_id."
            )
        return cls(
            name,
            rows.drop(each for each in ids if each != id).with_columns(as_ids(rows[id].str.strip_chars())),
            id,
            digest,
            old_names,
        )

    def columns_for(self, ids: pl.Series, batch: pl.DataFrame, is_numbered_apart: bool) -> pl.DataFrame:
        """A row for each of `ids`, which are those of the posts in `batch`."""
        shared = [name for name in self.rows.columns if name != self.id and find(name, batch.columns)]
        scope = [
            name
            for name in shared
            if candidates("run", [name]) or key(name) in ("source", "event", THREAD, "threadid")
        ]
        if is_numbered_apart and not self.rows[self.id].str.starts_with(POST_PREFIX).any():
            is_post, bare = ids.str.starts_with(POST_PREFIX), ids.str.replace(r"^[a-z]+:", "")
            if says(self.id, "comment reply"):
                ids = bare.set(is_post, None)
            else:  # where posts and comments share one counter, it may serve both
                ids = bare.set(~is_post, None) if bare.drop_nulls().is_duplicated().any() else bare
        keys = [self.id, *scope]
        rows = (
            self.rows.drop(name for name in shared if name not in scope)
            .drop_nulls(self.id)
            .unique(maintain_order=True)
        )
        if (twice := rows.filter(rows.select(keys).is_duplicated())).height:
            raise InputError(
                f"{self.name} has different rows for the id {twice[self.id][0]!r}. Give each post one row, "
                "or add a column `run`."
            )
        posts = pl.DataFrame(
            [ids.alias(self.id), *(batch[str(find(name, batch.columns))].alias(name) for name in scope)]
        )
        found = posts.join(
            rows.with_columns(pl.lit(True).alias(PLACE)), on=keys, how="left", maintain_order="left"
        )
        self.count += found[PLACE].count()
        self.matched |= set(
            found.filter(PLACE)
            .head(10_000 - min(len(self.matched), 10_000))
            .select(pl.concat_str(keys, separator="\0"))
            .to_series()
        )
        return found.drop(*keys, PLACE)

    def note(self) -> str:
        digest = f" (SHA-256 {self.sha256[:12]})" if self.sha256 else ""
        return f"{self.count:,} of its rows took further columns from {self.name}{digest}."


def check_tables(tables: Sequence[PostTable], inputs: Sequence[tuple[str, dict[int, Joined]]]) -> None:
    """`inputs` are the labels of all inputs, each with the tables that were joined to it, by their number."""
    for number, table in enumerate(tables):
        used = [(label, own[number]) for label, own in inputs if number in own and own[number].count]
        if not used:
            raise InputError(
                f"--post-table {table} has the id of no post in {listing(label for label, _ in inputs)}. "
                "Give it the ids that the posts have."
            )
        for (label, one), (other, theirs) in zip(used, used[1:] + used[:1], strict=True):
            if one is not theirs and one.matched & theirs.matched:
                raise InputError(
                    f"The ids in {one.name} fit posts of both {label!r} and {other!r}. "
                    f"Say whose they are, as in --post-table {other}={one.name}."
                )
