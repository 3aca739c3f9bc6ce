"""What is said of a format: as data where only its field names are its own, and else with code."""

import re
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass, field

import polars as pl

from ringtrue.posts.names import Row

Table = Callable[[int], pl.DataFrame]  # gives its first rows, up to a number

# A format that fills this column holds a model's raw answers, which are cleaned as our own are.
FINISH = "finish_reason"

# Excel saves TRUE and FALSE in its user's language.
YES = r"^(?:true|t|yes|y|1|1\.0|wahr|vrai|verdadero|verdadeiro|vero|waar|истина)$"
NOTHING = (
    r"^(?:false|falsch|faux|falso|onwaar|ложь|no|na|n/a|nan|none|null|<na>|0|0\.0|-1|-1\.0|-|\[\]|\{\})?$"
)


@dataclass(frozen=True)
class Drop:
    """Rows that are no posts: those in which one of the fields matches, in any letter case.

    Without a pattern, any value counts that does not say "nothing".
    """

    reason: str
    fields: str
    pattern: str | None = None
    unless: "Drop | None" = None


@dataclass(frozen=True)
class Declared:
    """A format whose records have a field for each role.

    Fields are paths, with spaces between them; of several, the first that is filled counts. A table's
    columns match in any spelling, so `PageName` is also `Page Name`. `^name` is a field of the record that
    holds the posts, and `field~pattern` is the part of a field that the pattern's group matches.
    """

    name: str
    give: str  # for the manual, as is `note`
    signs: tuple[str, ...]  # any one recognises it: fields that are all there, or match after `~`
    fields: Mapping[str, str] = field(default_factory=dict)  # role or further column -> fields; "" is off
    drops: tuple[Drop, ...] = ()
    note: str = ""
    title: str = ""  # stands above the text
    account: str = ""  # tells apart the authors who share a name
    within: str = ""  # where a JSON record holds its posts
    unpack: Callable[[Row, int], Iterable[Row]] | None = None  # or the code that finds them in record n
    decode: Mapping[str, Callable[[str], str]] = field(default_factory=dict)  # role -> what undoes its code
    without_text: str | None = None  # why a row that has no text is no post
    global_ids: bool = False
    is_fixed: bool = True  # False if people write it themselves, and add fields under names of their own

    @property
    def paths(self) -> list[str]:
        """Every field that is read."""
        drops = [each for drop in self.drops for each in (drop, drop.unless) if each]
        named = (*self.fields.values(), self.title, self.account, *(drop.fields for drop in drops))
        return list(dict.fromkeys(path for fields in named for path, _ in entries(fields)))

    def is_shown_by(self, values: Callable[[str], list[str] | None]) -> bool:
        """`values` gives a sample of a field, or None if there is no such field."""

        def holds(path: str, pattern: str) -> bool:
            found = values(path)
            return found is not None and (not pattern or any(re.search(pattern, each) for each in found))

        return any(all(holds(*entry) for entry in entries(sign)) for sign in self.signs)


def entries(fields: str) -> list[tuple[str, str]]:
    """Each path with its pattern, which may be empty."""
    return [entry.partition("~")[::2] for entry in fields.split()]


@dataclass(frozen=True)
class Coded:
    """A JSON format whose structure takes code. Its rows are those of the posts table."""

    name: str
    give: str
    recognises: Callable[[Row], bool]  # only by fields that a researcher's own table is unlikely to have
    posts: Callable[[Row], Iterator[Row]]
    note: str = ""
    global_ids: bool = True


@dataclass(frozen=True)
class Simulator:
    """A simulator's SQLite database, which is read as any other once its own ways are undone."""

    name: str
    give: str
    signs: Mapping[str, str]  # table -> some of its columns
    tables: tuple[str, ...]  # of posts, and of comments
    mend: Callable[[str, pl.DataFrame, Mapping[str, Table]], pl.DataFrame]  # one of those
    note: str = ""

    def is_shown_by(self, tables: Mapping[str, pl.DataFrame]) -> bool:
        return all(
            name in tables and set(own.split()) <= set(tables[name].columns)
            for name, own in self.signs.items()
        )
