"""The group of each post, from a column of the posts or of the author table."""

from collections.abc import Sequence
from dataclasses import dataclass

import polars as pl

from ringtrue.core.errors import InputError
from ringtrue.core.schema import GROUP
from ringtrue.core.words import counted
from ringtrue.posts.joining.author_table import AuthorTable, folded
from ringtrue.posts.joining.own_columns import filled
from ringtrue.posts.joining.parts import Part
from ringtrue.posts.joining.reading import names_of
from ringtrue.posts.names import find, listing
from ringtrue.posts.options import Data, ReadOptions
from ringtrue.posts.rows.runs import own_column

_MAX_GROUPS = 30


@dataclass(frozen=True)
class Grouping:
    column: str
    table: AuthorTable | None  # where it has the column

    @classmethod
    def of(cls, group: str | None, author_table: Data | None, options: ReadOptions) -> "Grouping | None":
        table = None if author_table is None else AuthorTable.read(author_table, options)
        if table is None:
            return None if group is None else cls(str(group), None)
        if group is None or not (column := find(str(group), table.rows.columns)):
            raise InputError(
                f"--author-table is for --group, which must name one of the columns of "
                f"{table.record['name']}: {listing(table.rows.columns, 40)}. For a column of the posts, "
                "leave --author-table out."
            )
        return cls(column, table)

    def add(self, parts: Sequence[Part], links: pl.DataFrame | None) -> pl.DataFrame | None:
        """Give the posts of each part the column `GROUP`. Returns `links` with the author table's groups."""
        if self.table:
            return self._join(self.table, parts, links)
        for part in parts:
            if (column := own_column(self.column, part.posts)) and find(self.column, part.columns):
                if column == "author":
                    raise InputError("--group cannot be the author. Give a column that several people share.")
                part.posts = part.posts.with_columns(filled(part.posts[column]).alias(GROUP))
        if not any(GROUP in part.posts and part.posts[GROUP].count() for part in parts):
            columns = dict.fromkeys(name for part in parts for name in part.columns)
            raise _missing(self.column, names_of(parts), list(columns))
        self._check(pl.concat(part.posts[GROUP] for part in parts if GROUP in part.posts), names_of(parts))
        return links

    def of_posts(self, posts: pl.DataFrame, origin: str) -> pl.Series:
        """For posts that are read with all their columns."""
        if self.table:
            groups, origin = (
                self.table.of(posts["author"], [self.column]).to_series(),
                self.table.record["name"],
            )
        elif column := find(self.column, posts.columns):
            groups = filled(posts[column])
        else:
            raise _missing(self.column, origin, posts.columns)
        self._check(groups, origin)
        return groups.alias(GROUP)

    def _join(
        self, table: AuthorTable, parts: Sequence[Part], links: pl.DataFrame | None
    ) -> pl.DataFrame | None:
        authors = pl.concat(
            [part.posts["author"] for part in parts] + ([] if links is None else [links["author"]])
        )
        groups = table.of(authors, [self.column]).to_series().alias(GROUP)
        if self.column == table.record["columns"]["author"]:
            raise InputError("--group cannot be the author. Give a column that several people share.")
        self._check(groups, table.record["name"])
        for part in parts:
            own, groups = groups[: part.posts.height], groups[part.posts.height :]
            part.posts = part.posts.with_columns(own)
            if (missing := folded(part.posts["author"].filter(own.is_null()).drop_nulls())).len():
                part.record["notes"].append(
                    f"{table.record['name']} gives no {self.column} for "
                    f"{counted(missing.n_unique(), 'author')} of it, with {counted(missing.len(), 'post')}."
                )
        return None if links is None else links.with_columns(groups)

    def _check(self, groups: pl.Series, origin: str) -> None:
        if (count := folded(groups.drop_nulls().unique()).n_unique()) > _MAX_GROUPS:
            raise InputError(
                f"--group {self.column} has {count:,} values in {origin}, and takes up to {_MAX_GROUPS}. "
                "Merge some or, if they are numbers such as ages, cut them into a few classes."
            )


def _missing(column: str, origin: str, columns: list[str]) -> InputError:
    return InputError(
        f"There is no filled column {column!r} for --group in {origin}. The columns are: "
        f"{listing(columns, 40)}. If it is in a table of authors, give that as --author-table."
    )
