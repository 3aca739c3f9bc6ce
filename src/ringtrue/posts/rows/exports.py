"""Applying a format's declaration to batches of cells, whichever kind of file they come from."""

from collections.abc import Callable, Iterator
from functools import reduce

import polars as pl

from ringtrue.core.schema import POST_COLUMNS, ROLE_COLUMNS
from ringtrue.posts.formats.scan import Scan
from ringtrue.posts.names import ACCOUNT, SKIP, USUAL, find, given, key, listing
from ringtrue.posts.platforms.catalogue import DECLARED, REPOSTS
from ringtrue.posts.platforms.declaration import FINISH, NOTHING, Declared, Drop, entries
from ringtrue.posts.platforms.research import QUALTRICS, without_header_rows
from ringtrue.posts.platforms.simulators import unshifted
from ringtrue.posts.request import Request
from ringtrue.posts.rows.cells import (
    column_at,
    columns_of,
    encodings,
    joined,
    mapped,
    skipping,
    with_cells_opened,
)
from ringtrue.posts.text.answers import Answers


class Export:
    """Decodes an input's cells, marks the rows that are no posts, and fills its format's roles."""

    def __init__(self, scan: Scan, request: Request) -> None:
        self._scan, self._request = scan, request
        self._decoders: dict[str, Callable[[str], str]] = {}
        self._is_first, self._is_posts_table = True, scan.is_platform
        self._has_own_text = False
        self._answers, self._of_answers = Answers(), ""
        self.shifted_rows = 0
        self.declared: Declared | None = scan.declared
        self.fields: dict[str, list[str]] = {}  # role -> the columns that fill it
        self.zone: str | None = None  # of its times, if the file says so

    def applied(self, batch: pl.DataFrame) -> pl.DataFrame:
        self._is_posts_table |= set(POST_COLUMNS) <= set(batch.columns)
        if self._is_first and not self._is_posts_table:
            batch = self._recognise(batch)
        batch = batch.with_columns(
            mapped(batch[name], decode) for name, decode in self._decoders.items() if name in batch
        )
        if not (self._is_posts_table or self.declared):
            batch = with_cells_opened(batch, self._request)
        batch = self._with_asked(batch)
        self._is_first = False
        if self._is_posts_table:
            return batch
        batch, shifted = unshifted(batch)
        self.shifted_rows += shifted
        drops = (*(self.declared.drops if self.declared else ()), *REPOSTS)
        marked = [(drop, rows) for drop in drops if (rows := _matches(batch, drop)) is not None]
        # Whoever asks for such rows by one of their marks gets them, whatever other marks they have.
        asked = [rows & named for drop, rows in marked for named in self._named_by_where(batch, drop)]
        for drop, rows in marked:
            batch = skipping(batch, reduce(lambda rows, named: rows & ~named, asked, rows), drop.reason)
        if self.declared:
            batch = batch.with_columns(self._roles(batch, self.declared))
        return batch.drop(self._scan.working, strict=False)

    def answered(self, posts: pl.DataFrame, batch: pl.DataFrame) -> pl.DataFrame:
        """Where the texts are a model's raw answers: without thinking, and without unfinished sentences."""
        if (
            not self.declared
            or FINISH not in self.declared.fields
            or self._has_own_text
            or "text" not in posts
        ):
            return posts
        finish, skip = columns_of(batch, FINISH, SKIP)
        texts = posts["text"].fill_null("").set(skip.is_not_null(), "")
        cleaned = self._answers.cleaned(texts.to_list(), finish.to_list())
        text, reason = pl.DataFrame(cleaned, {"text": pl.String, SKIP: pl.String}, orient="row")
        changes = {
            "lost their thinking": self._answers.thoughts,
            "were cut off, and keep their whole sentences": self._answers.trimmed,
        }
        if said := "; ".join(f"{count:,} {change}" for change, count in changes.items() if count):
            self._scan.notes[:] = [note for note in self._scan.notes if note != self._of_answers]
            self._of_answers = f"Of the model's answers, {said}."
            self._scan.notes.append(self._of_answers)
        return posts.with_columns(text, skip.fill_null(reason))

    def _recognise(self, batch: pl.DataFrame) -> pl.DataFrame:
        fallback = None
        if SKIP not in batch:
            batch, self.zone = without_header_rows(batch)
            fallback = QUALTRICS if SKIP in batch else None
        codes = encodings(batch)
        self._decoders = {name: decode for name, (_, decode) in codes.items()}
        for code in dict.fromkeys(code for code, _ in codes.values()):
            names = [name for name in codes if codes[name][0] == code]
            self._scan.notes.append(f"The cells of {listing(names, 3)} are {code}, and were decoded.")
        head = batch.head(200)

        def values(path: str) -> list[str] | None:
            return None if (column := column_at(head, path)) is None else column.drop_nulls().to_list()

        self.declared = self.declared or next(
            (each for each in DECLARED if each.is_shown_by(values)), fallback
        )
        if self.declared and not self._scan.declared:
            self._has_own_text = _has_better_text(batch, self.declared)
        return batch

    def _with_asked(self, batch: pl.DataFrame) -> pl.DataFrame:
        """With a column for each path into a cell, and for each `title+body`, that an option names."""
        for name in self._request.asked:
            if not find(name, batch.columns) and (column := column_at(batch, name)) is not None:
                batch = batch.with_columns(column)
        for name in self._request.options.text:
            parts = [column_at(batch, part) for part in name.split("+")]
            found = [part for part in parts if part is not None]
            # Later batches of JSON may lack a field.
            if (
                len(parts) > 1
                and found
                and name not in batch
                and (len(found) == len(parts) or not self._is_first)
            ):
                batch = batch.with_columns(joined(*found).alias(name))
        return batch

    def _named_by_where(self, batch: pl.DataFrame, drop: Drop) -> Iterator[pl.Series]:
        for condition in self._request.options.where:
            path = None if condition.negated else find(condition.column, drop.fields.split())
            if path and (column := column_at(batch, path)) is not None:
                yield column.fill_null("").str.strip_chars().str.to_lowercase() == condition.value.lower()

    def _roles(self, batch: pl.DataFrame, declared: Declared) -> list[pl.Series]:
        filled: dict[str, pl.Series] = {}
        for role, fields in (
            *declared.fields.items(),
            ("title", declared.title),
            ("account", declared.account),
        ):
            named = self._request.named.get({"title": "text", "account": "author"}.get(role, role), ())
            if any(name.lower() == "none" or find(name, batch.columns) for name in named):
                continue
            if role in ("text", "title") and self._has_own_text:
                continue
            columns, values = _first_filled(batch, fields)
            if values is not None:
                self.fields.setdefault(role, columns)
                filled[role] = self._decoded(values, role)
        if (title := filled.pop("title", None)) is not None:
            body = filled.get("text", title.clear(title.len()))
            filled["text"] = joined(_titles(title, body, filled.get("parent_id")), body)
            self.fields.setdefault("text", [])
        if "id" in filled and "parent_id" in filled:  # Slack's opening post names itself
            is_own = (filled["parent_id"] == filled["id"]).fill_null(False)
            filled["parent_id"] = filled["parent_id"].set(is_own, None)
        new = [filled.pop("account").alias(ACCOUNT)] if "account" in filled else []
        for role, values in filled.items():
            name = given(role) if role in ROLE_COLUMNS else role
            new.append(batch[name].fill_null(values) if name in batch else values.alias(name))
        # `--text com` names the field that holds the text, and not its code.
        own = (find(name, batch.columns) for name in self._request.options.text)
        texts = [path for path, _ in entries(declared.fields.get("text", ""))]
        return new + [self._decoded(batch[name], "text") for name in set(own) if name and find(name, texts)]

    def _decoded(self, values: pl.Series, role: str) -> pl.Series:
        is_decoded = not self._decoders.keys().isdisjoint((values.name, *self.fields.get(role, ())))
        decode = self.declared.decode.get(role) if self.declared and not is_decoded else None
        return mapped(values, decode) if decode else values

    def label(self, role: str) -> str:
        """The columns that fill a role, as the run names them."""
        parts = (self.fields.get("title", []) if role == "text" else [], self.fields.get(role, []))
        return " + ".join(" or ".join(name.lstrip("^") for name in names) for names in parts if names)


def _matches(batch: pl.DataFrame, drop: Drop) -> pl.Series | None:
    """None if the batch has none of its fields."""
    rows = None
    for path in drop.fields.split():
        if (column := column_at(batch, path)) is not None:
            found = column.fill_null("").str.strip_chars().str.contains(f"(?i){drop.pattern or NOTHING}")
            found = found if drop.pattern else ~found
            rows = found if rows is None else rows | found
    if rows is not None and drop.unless and (spared := _matches(batch, drop.unless)) is not None:
        rows &= ~spared
    return rows


def _has_better_text(batch: pl.DataFrame, declared: Declared) -> bool:
    """Whether someone has added a column with a more usual name for the text than the format's own."""
    own, present = set(map(key, declared.paths)), set(map(key, batch.columns))
    return next((name not in own for name in USUAL["text"] if name in present), False)


def _titles(titles: pl.Series, bodies: pl.Series, parents: pl.Series | None) -> pl.Series:
    """Without those that only name the thread that a comment is in."""
    is_shared = pl.repeat(titles.drop_nulls().n_unique() < titles.count() / 2, titles.len(), eager=True)
    if parents is not None and parents.count():
        is_shared = ~parents.fill_null("").str.contains(f"(?i){NOTHING}")
    return titles.set(is_shared & bodies.is_not_null(), None)


def _first_filled(batch: pl.DataFrame, fields: str) -> tuple[list[str], pl.Series | None]:
    """The columns that gave a value, and in each row the first value."""
    present, used, values = [], [], None
    for path, pattern in entries(fields):
        if (column := column_at(batch, path)) is None:
            continue
        cells = column.str.extract(pattern) if pattern else column
        cells = cells.set((cells == "").fill_null(False), None)
        missing = batch.height if values is None else values.null_count()
        values = cells if values is None else values.fill_null(cells)
        present.append(column.name)
        used += [column.name] if values.null_count() < missing else []
    return used or present[:1], values
