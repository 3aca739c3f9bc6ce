"""What a study knows about its people or its agents: a table with a row for each, and their groups."""

from collections.abc import Sequence
from dataclasses import dataclass

import polars as pl

from ringtrue.core.errors import InputError
from ringtrue.core.record import InputRecord
from ringtrue.core.schema import GROUP
from ringtrue.core.words import counted
from ringtrue.posts.joining.parts import Part, names_of
from ringtrue.posts.joining.reading import read_parts
from ringtrue.posts.names import USUAL, find, key, listing
from ringtrue.posts.options import ROLES, Data, ReadOptions
from ringtrue.posts.request import Request
from ringtrue.posts.rows.cells import filled, folded
from ringtrue.posts.rows.runs import own_column


@dataclass(frozen=True)
class AuthorTable:
    rows: pl.DataFrame  # as the input names its columns
    naming: list[str]  # the columns that may name the author, the likeliest first
    record: InputRecord

    @classmethod
    def read(cls, data: Data, options: ReadOptions) -> "AuthorTable":
        """Of `options`, only the name of the authors' column and the encoding apply."""
        names = (*options.author, *USUAL["author"], "name", "id")
        # It is read as a table of posts whose text is the author, so it may be in any format.
        roles = dict.fromkeys(ROLES, "none") | {"text": names, "encoding": options.encoding}
        wanted = "--author-table needs a header, and a column named author or as --author names it."
        try:
            part, *others = read_parts(data, "the author table", Request(ReadOptions.of(roles), "none"))
        except InputError as error:
            subject, lacks, _ = str(error).partition(" has no column ")
            raise InputError(f"Cannot find the authors in {subject}. {wanted}") if lacks else error from None
        name, taken = part.record["name"], part.record["columns"].get("text", "")
        if others:
            raise InputError("--author-table takes one table. Join them first.")
        if key(taken) not in map(key, names):
            raise InputError(f"Cannot find the authors in {name}. {wanted}")
        placed = {column: find(f"original_{column}", part.posts.columns) or column for column in part.columns}
        rows = pl.DataFrame(
            filled(part.posts[own]).alias(column)
            for column, own in (placed | {taken: "text"}).items()
            if own in part.posts
        )
        naming = list(dict.fromkeys(filter(None, (find(each, rows.columns) for each in names))))
        return cls(rows, naming, part.record | {"columns": {"author": taken}, "notes": []})

    def of(self, authors: pl.Series, columns: list[str] | None = None) -> pl.DataFrame:
        """A row for each of `authors`, empty for one that the table lacks. By default with every column."""
        wanted, name = folded(authors).rename("\0key"), self.record["name"]
        distinct = wanted.drop_nulls().unique()
        # A table may give both an id and a name, of which the posts use one.
        matches = [distinct.is_in(folded(self.rows[column]).implode()).sum() for column in self.naming]
        if not any(matches):
            raise InputError(
                f"{name} has none of the posts' authors: it has {listing(self.rows[self.naming[0]][:3])}, "
                f"and they are {listing(distinct.sort()[:3]) or 'unnamed (--author)'}. Name them alike."
            )
        naming = self.naming[matches.index(max(matches))]
        self.record["columns"]["author"] = naming
        columns = columns or [column for column in self.rows.columns if column != naming]
        rows = pl.DataFrame(
            [folded(self.rows[naming]).rename(wanted.name), *map(self.rows.get_column, columns)]
        )
        rows = rows.filter(rows[wanted.name].is_in(distinct.implode()))
        for column in columns:
            values = (
                rows.select(wanted.name, value=folded(rows[column])).drop_nulls().unique(maintain_order=True)
            )
            if (twice := values.filter(values[wanted.name].is_duplicated())).height:
                own = twice.filter(twice[wanted.name] == twice[0, 0])
                raise InputError(
                    f"In {name}, the author {listing(own[wanted.name][:1])} has more than one {column}: "
                    f"{listing(own['value'], 5)}. Give each author one row."
                )
        rows = rows.group_by(wanted.name).agg(pl.all().drop_nulls().first())
        return (
            wanted.to_frame().join(rows, on=wanted.name, how="left", maintain_order="left").drop(wanted.name)
        )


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
