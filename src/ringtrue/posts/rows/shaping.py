"""From a batch of cells to rows of the posts table."""

import hashlib
import os
import re
from collections.abc import Mapping
from dataclasses import replace

import polars as pl

from ringtrue.core.errors import InputError
from ringtrue.core.schema import MAX_POST_CHARACTERS, POST_COLUMNS, ROLE_COLUMNS, THREAD
from ringtrue.posts.fields import LINK, PERSON, WEAK, named_for, says
from ringtrue.posts.formats.scan import SPREADSHEETS, Scan, too_long
from ringtrue.posts.names import (
    ACCOUNT,
    ERRORS,
    EVERY_USUAL,
    FILE,
    PLACE,
    SIMULATED,
    SKIP,
    USUAL,
    find,
    given,
    key,
    listing,
)
from ringtrue.posts.platforms.declaration import NOTHING
from ringtrue.posts.request import KNOWN_COLUMNS, Request
from ringtrue.posts.rows.actions import POST_PREFIX, Actions
from ringtrue.posts.rows.cells import NO_PARENT, as_ids, joined, paths_in, renamed, skipping
from ringtrue.posts.rows.exports import Export
from ringtrue.posts.rows.hints import hints, unread_lists
from ringtrue.posts.rows.post_tables import Joined
from ringtrue.posts.rows.roles import find_roles, find_title, take_turns, text_columns
from ringtrue.posts.rows.runs import candidates
from ringtrue.posts.times import with_zone


class Shaper:
    """Shapes the batches of one input. A column of the posts table that it lacks is left out."""

    def __init__(self, name: str, scan: Scan, request: Request, tables: Mapping[int, Joined]) -> None:
        self._name, self._scan, self._request = name, scan, request
        self.tables, self._rows = tables, 0  # those of --post-table that are for it, by their number
        self.old_names: set[str | None] = set()  # of the columns that --rename found
        self._is_posts_table = scan.is_platform
        self.columns: dict[str, str | None] = {}  # each column of the input -> its name in the posts table
        self.roles: dict[str, str] = {}
        self.empty_rows = 0
        self.export = Export(scan, request)
        self.actions = Actions(request)
        self.own_parents = 0  # posts that named themselves as their parent
        self._title: str | None = None
        self._more: dict[str, list[str]] = {}  # role -> the columns that fill it in other kinds of rows

    @property
    def taken(self) -> dict[str, str]:
        """Each role -> the columns of the input that fill it."""
        taken = {
            role: self.export.label(role) or "(its structure)" if column == given(role) else column
            for role, column in self.roles.items()
        }
        taken |= {role: " or ".join([taken[role], *names]) for role, names in self._more.items()}
        taken |= self.actions.taken
        return taken | ({"text": f"{self._title} + {taken['text']}"} if self._title else {})

    def column(self, name: str) -> str | None:
        """The column of the posts table that a user's name for one stands for."""
        if stamped := find(name, self._request.stamps):
            return stamped
        if key(name) == "source" and self._request.wide:
            return "source"
        found = find(name, self.columns)
        if not found and key(name) in SIMULATED:
            names = (*self._request.named.get(key(name), ()), *candidates(key(name), self.columns))
            found = next(filter(None, (find(each, self.columns) for each in names)), None)
        return self.columns[found] if found else find(name, self.roles)

    def posts(self, batch: pl.DataFrame) -> pl.DataFrame:
        if self._scan.format in SPREADSHEETS:
            batch = self._without_empty_rows(batch, _cells(batch))
        batch = self.export.applied(self._renamed(batch)).drop(map(given, self._request.off), strict=False)
        is_unknown = not (
            self._is_posts_table or self.export.declared or set(POST_COLUMNS) <= set(batch.columns)
        )
        batch = self.actions.marked(batch) if is_unknown else batch
        cells, filled = _cells(batch), [role for role in ROLE_COLUMNS if given(role) in batch]
        if not self.columns or not set(cells) <= self.columns.keys() or not set(filled) <= self.roles.keys():
            has_both = SKIP in batch and batch[SKIP].has_nulls()
            self._learn(batch.filter(pl.col(SKIP).is_null()) if has_both else batch, cells, filled)
        own, batch = (
            batch,
            batch.with_columns(
                pl.lit(None, pl.String).alias(name)
                for name in dict.fromkeys((*self.columns, *self.roles.values()))
                if name not in batch
            ),
        )
        numbers = pl.int_range(self._rows + 1, self._rows + 1 + batch.height, eager=True).cast(pl.String)
        self._rows += batch.height
        posts = pl.DataFrame(
            [batch[name] for name in (PLACE, SKIP, ACCOUNT) if name in batch]
            + [self._filled(role, self._cells_of(role, batch)).alias(role) for role in self.roles]
            + [
                _blank_as_null(batch[old]).alias(new)
                for old, new in self.columns.items()
                if new and new not in ROLE_COLUMNS
            ]
        )
        posts = self._without_failures(self.export.answered(posts, batch), batch)
        if is_unknown:
            posts = self.actions.applied(posts, batch, self.roles)
        if "id" in posts and "parent_id" in posts:
            is_own = (posts["id"] == posts["parent_id"]).fill_null(False)
            self.own_parents += int(is_own.sum())
            posts = posts.with_columns(posts["parent_id"].set(is_own, None))
        if SKIP in posts and "id" in posts:  # or a reply could take such a row for its parent
            numbers = numbers.set(posts[SKIP].is_not_null(), None)
        posts = posts.with_columns(id=posts["id"].fill_null(numbers) if "id" in posts else numbers)
        posts = self._with_tables(posts, own) if "id" in self.taken else posts
        if self._request.wide:
            writers = [str(find(column, self.columns)) for column in self._request.wide]
            posts = long_form(
                posts, batch.select(batch[name] for name in _cells(batch)), writers, self._rows - batch.height
            )
        return posts.with_columns(
            pl.col("text").fill_null("") if "text" in posts else pl.lit("").alias("text"),
            *(
                pl.lit(value or None, pl.String).alias(column)
                for column, value in self._request.stamps.items()
            ),
        )

    def _renamed(self, batch: pl.DataFrame) -> pl.DataFrame:
        self.old_names |= {find(each.column, batch.columns) for each in self._request.options.rename}
        return renamed(batch, self._request.options)

    def _with_tables(self, posts: pl.DataFrame, batch: pl.DataFrame) -> pl.DataFrame:
        for table in self.tables.values():
            cells = table.columns_for(
                posts["id"],
                batch,
                bool(self.actions.is_numbered_apart) or posts["id"].str.starts_with(POST_PREFIX).any(),
            )
            for column in cells if table.count else ():
                if column.name not in self.columns:
                    self.columns[column.name] = self._new_name(column.name, _cells(batch))
                if new := self.columns[column.name]:
                    column = _blank_as_null(column).alias(new)
                    posts = posts.with_columns(posts[new].fill_null(column) if new in posts else column)
        return posts

    def _cells_of(self, role: str, batch: pl.DataFrame) -> pl.Series:
        cells = batch[self.roles[role]]
        for name in self._more.get(role, ()):
            cells = _blank_as_null(cells).fill_null(batch[name])
        if role == "text" and self._title:
            return joined(batch[self._title], cells)
        if given(role) not in batch:
            return cells
        # The ids that a reader gave to nested posts agree with their links, so they go first.
        return (
            batch[given(role)].fill_null(cells)
            if role in ("id", "parent_id")
            else cells.fill_null(batch[given(role)])
        )

    def _without_failures(self, posts: pl.DataFrame, batch: pl.DataFrame) -> pl.DataFrame:
        """Mark the rows without a text that are no posts. Any other is an empty post."""
        declared = self.export.declared
        errors = () if self._is_posts_table else (find(name, batch.columns) for name in ERRORS)
        error = next(filter(None, errors), None)
        if "text" not in posts or not (declared or error):
            return posts
        is_empty = posts["text"].fill_null("").str.strip_chars() == ""
        if error:
            has_failed = ~batch[error].fill_null("").str.contains(f"(?i){NOTHING}")
            posts = skipping(posts, is_empty & has_failed, "failed request")
        if declared and declared.without_text:
            return skipping(posts, is_empty, declared.without_text)
        if declared and "time" in posts:  # such as a row of totals that someone added
            is_empty |= posts["text"].is_in(["Total", "Sum"]).fill_null(False)
            return skipping(
                posts, is_empty & ~posts["time"].fill_null("").str.contains(r"\d{2}"), "not a post"
            )
        return posts

    def check_lengths(self, posts: pl.DataFrame) -> None:
        long = posts.filter(pl.col("text").str.len_bytes() > MAX_POST_CHARACTERS)
        if (long := long.filter(pl.col("text").str.len_chars() > MAX_POST_CHARACTERS)).height:
            file = f" ({long[FILE][0]})" if self._scan.piece == FILE and FILE in long else ""
            raise too_long(f"{self._name}{file}, {self._scan.unit} {long[PLACE][0]:,}")

    def _without_empty_rows(self, batch: pl.DataFrame, cells: list[str]) -> pl.DataFrame:
        """Also without the header, where files were joined end to end."""
        if len(cells) == 1 and self._scan.format != "Excel":
            return batch.filter(~batch[cells[0]].str.contains(r"^\s+$"))  # "", in quotes, is an empty post
        is_empty = is_header = pl.repeat(True, batch.height, eager=True)
        for name in cells:
            if (is_empty | is_header).any():
                value = batch[name].fill_null("").str.strip_chars(" \t\r\n\xa0\ufeff")
                is_empty, is_header = is_empty & (value == ""), is_header & (value == name) & (len(cells) > 1)
        self.empty_rows += (is_empty | is_header).sum()  # type: ignore[assignment]
        return batch.filter(~(is_empty | is_header))

    def _learn(self, batch: pl.DataFrame, cells: list[str], filled: list[str]) -> None:
        """Place the columns that this batch is the first to have. In JSON, any record can bring one."""
        request, is_first = self._request, not self.columns
        self._is_posts_table |= set(POST_COLUMNS) <= set(cells)
        if missing := [column for column in request.wide if is_first and not find(column, cells)]:
            raise InputError(
                f"{self._name} has no column {listing(missing)} for --wide. It has {listing(cells, 30)}."
            )
        new = [column for column in cells if column not in self.columns]
        table = pl.DataFrame([batch[column] for column in new])
        notes = self._scan.notes if is_first else []
        declared, fields = self.export.declared, self.export.fields
        self.roles |= {role: given(role) for role in filled if role in fields and role not in self.roles}
        self.roles = find_roles(
            table.drop((name for role in self.roles for name in fields.get(role, ())), strict=False),
            self._name,
            request,
            self.roles,
            is_posts_table=self._is_posts_table,
            notes=notes,
            scan=replace(self._scan, declared=declared),
            threads=batch.get_column(given(THREAD), default=None),
            off=[role for role, paths in declared.fields.items() if not paths] if declared else (),
        )
        self.roles = {
            role: self.roles.get(role, given(role)) for role in ROLE_COLUMNS if role in (*self.roles, *filled)
        }
        if is_first and not self._is_posts_table:
            links = [
                name for name in cells if says(name, LINK) and says(name, "id") and not says(name, PERSON)
            ]
            people, times = (
                [
                    name
                    for name in named_for(role, table.columns)
                    if table[name].count() and key(name) not in WEAK
                ]
                for role in ("author", "time")
            )
            turns = {"text": text_columns(table), "parent_id": links, "author": people, "time": times}
            for role, names in turns.items():
                if self.roles.get(role) in names and not declared and take_turns(table, names):
                    self._more[role] = [name for name in names if name != self.roles[role]]
            self._look_at_the_rest(batch, cells)
        if again := [name for name in self.roles.values() if f"{name} (again)" in cells]:
            raise InputError(f"{self._name} has more than one column named {listing(again)}. Rename one.")
        for column in new:
            self.columns[column] = self._new_name(column, cells)

    def _look_at_the_rest(self, batch: pl.DataFrame, cells: list[str]) -> None:
        """Find the text's title, and say what else the columns that have no role seem to hold."""
        request, notes, declared = self._request, self._scan.notes, self.export.declared
        used = {*self.roles.values(), *(name for names in self.export.fields.values() for name in names)}
        used |= {find(name, cells) or name for name in request.asked}
        used |= {name for names in self._more.values() for name in names}
        unused = {name: batch[name] for name in cells if name not in used}
        if "text" in self.roles and not (request.options.text or declared):
            own = {name: values for name, values in unused.items() if name not in self._scan.inherited}
            self._title = find_title(batch, self.roles["text"], own, notes)
        inner = {path: values for column in unused.values() for path, values in paths_in(column).items()}
        in_cells = {path: values for path, values in inner.items() if "[0]" in path}
        inner = {path: values for path, values in {**inner, **self._scan.nested}.items() if "[" not in path}
        off = request.off | {
            role for role, paths in (declared.fields if declared else {}).items() if not paths
        }
        empty = [role for role in ROLE_COLUMNS if role not in (*self.roles, *off, *request.stamps)]
        if declared:
            empty = [role for role in empty if role in ("author", "time") and role in declared.fields]
        notes += hints(
            {path: each for path, each in inner.items() if path not in used} | unused, empty, cells
        )
        if not declared:
            notes += unread_lists(self._scan.nested or in_cells, request.options.text)

    def _new_name(self, column: str, cells: list[str]) -> str | None:
        request = self._request
        role = next((role for role, filler in self.roles.items() if filler == column), None)
        is_named = role is not None and any(find(name, [column]) for name in request.named.get(role, ()))
        role = role or next(
            (role for role, names in self.export.fields.items() if column in names and role in self.roles),
            None,
        )
        # People go on to filter by a column that gives the event or the thread, or that has a name of its
        # tool's own, so it keeps its name too.
        stays = (role == "event" and key(column) not in EVERY_USUAL) or role == THREAD != column
        is_own = role in ("id", "author", "parent_id", "time", "source") and key(column) not in USUAL[role]
        if role and not stays and (is_named or not is_own or column in ROLE_COLUMNS):
            return role
        if any(find(name, [column]) for name in request.wide):
            return None
        is_asked = any(find(name, [column]) for name in request.asked)
        is_asked |= column == self._scan.piece
        if known := find(column, KNOWN_COLUMNS):
            return known if known == column or known not in cells else column
        if request.lean and not is_asked and not any(candidates(each, [column]) for each in SIMULATED):
            return None
        name = column
        while name in ROLE_COLUMNS or (name != column and name in cells):
            name = f"original_{name}"
        return name

    def _filled(self, role: str, cells: pl.Series) -> pl.Series:
        if role == "text":
            return cells
        if role == "parent_text":
            return _blank_as_null(cells)
        cells = _blank_as_null(cells.str.strip_chars())
        if role == "time" and (zone := self.export.zone or self._request.options.time_zone):
            return with_zone(cells, zone)
        if role == "author":
            cells = cells if self._is_posts_table else as_ids(cells)
            return cells.replace(["[deleted]", "[removed]"], None)
        if role in ("id", "parent_id", "pair", THREAD) and not self._is_posts_table:
            return as_ids(cells).replace(NO_PARENT, None) if role == "parent_id" else as_ids(cells)
        return cells


def _cells(batch: pl.DataFrame) -> list[str]:
    return [column for column in batch.columns if not column.startswith("\0")]


def _blank_as_null(cells: pl.Series) -> pl.Series:
    return cells.set(cells == "", None) if (cells == "").any() else cells


def long_form(posts: pl.DataFrame, batch: pl.DataFrame, writers: list[str], done: int) -> pl.DataFrame:
    """One row for each message and writer. `batch` holds the cells of `posts`, and follows `done` rows."""
    # With a digest of the row, row 7 of this file never pairs with row 7 of another.
    rows = enumerate(batch.fill_null("").iter_rows(), done + 1)
    made = pl.Series([f"{number}-{_digest(row)}" for number, row in rows], dtype=pl.String)
    posts = posts.with_columns(pair=posts["pair"].fill_null(made) if "pair" in posts else made)
    writers = list(dict.fromkeys(writers))
    # Beside reply_a and reply_b, rating_a and rating_b also give each writer's own `rating`.
    start = re.sub(r"[^_. ]*$", "", os.path.commonprefix(writers))  # noqa: RUF071
    ends = {name: name.removeprefix(start) for name in writers}
    first = next(iter(ends.values()))
    stems = (name.removesuffix(first) for name in posts.columns if name.endswith(first))
    alike = {
        stem[:-1]: stem
        for stem in stems
        if re.search(r".[_. ]$", stem) and stem[:-1] not in (*posts.columns, *ROLE_COLUMNS)
        if len(ends) > 1 and all(stem + end in posts for end in ends.values())
    }
    each = [
        posts.with_columns(id=pl.col("id") + f":{name}", text=batch[name], source=pl.lit(name)).with_columns(
            posts[stem + ends[name]].alias(new) for new, stem in alike.items()
        )
        for name in writers
    ]
    return pl.concat(each).sort(PLACE, maintain_order=True)


def _digest(row: tuple[str, ...]) -> str:
    return hashlib.sha256(" ".join(sorted(" ".join(row).split())).encode()).hexdigest()[:8]
