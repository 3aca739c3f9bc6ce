"""All that one reading is asked for: the options of every verb, and those of `convert` and `audit`."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property

from ringtrue.core.schema import BLOCK, OPTIMISED, REFERENCE, RUN, SELECTION, STANCE, STEP, SUBJECT
from ringtrue.posts.names import USUAL, key
from ringtrue.posts.options import ROLES, Condition, ReadOptions

# The further columns that some verb understands, found in any letter case.
KNOWN_COLUMNS = (RUN, BLOCK, SELECTION, OPTIMISED, REFERENCE, STEP, "training")
_USUAL_LABELS = {STANCE: "stance", SUBJECT: "topic"}


@dataclass(frozen=True)
class Request:
    options: ReadOptions
    source: str | None = None  # the column that says who wrote a post
    wide: tuple[str, ...] = ()
    stamps: Mapping[str, str] = field(default_factory=dict)
    needs_time: bool = False
    lean: bool = False  # keep only the further columns that are known or asked for
    is_pool: bool = False  # of candidates to select from
    drops_silences: bool = False  # other verbs keep their rows, and count them in preparing the texts
    measures: tuple[str, ...] = ()
    categories: tuple[str, ...] = ()
    group: str | None = None  # the column of the posts that --group names
    labels: Mapping[str, str | None] = field(
        default_factory=dict
    )  # `STANCE`, `SUBJECT` -> a column, if named

    @cached_property
    def label_columns(self) -> dict[str, str]:
        named = {role: name or _USUAL_LABELS[role] for role, name in self.labels.items()}
        return {role: name for role, name in named.items() if name.lower() != "none"}

    @cached_property
    def named(self) -> dict[str, tuple[str, ...]]:
        """Column of the posts table -> the names given for it."""
        named = {column: getattr(self.options, option) for option, column in ROLES.items()}
        return {**named, "source": (self.source,) if self.source else ()}

    @cached_property
    def off(self) -> frozenset[str]:
        """The columns of the posts table that `none` turns off."""
        return frozenset(role for role, names in self.named.items() if "none" in map(str.lower, names))

    @cached_property
    def asked(self) -> tuple[str, ...]:
        """Every column that an option names."""
        names = [name for names in self.named.values() for name in names if name != "none"]
        return (
            *names,
            *(part for name in self.options.text if "+" in name for part in name.split("+")),
            *self.wide,
            *self.measures,
            *self.categories,
            *self.label_columns.values(),
            *filter(None, [self.group]),
            *(condition.column for condition in (*self.options.where, *self.options.rename)),
        )

    @cached_property
    def text_keys(self) -> frozenset[str]:
        parts = (part for name in self.options.text if "+" in name for part in name.split("+"))
        keys = {*USUAL["text"], *map(key, (*self.options.text, *parts, *self.wide))}
        return frozenset(keys | {key(old) for old, new, _ in self.options.rename if key(new) in keys})

    @property
    def source_conditions(self) -> list[Condition]:
        return [condition for condition in self.options.where if key(condition.column) == "source"]

    @property
    def time_matters(self) -> bool:
        options = self.options
        named = options.time not in ((), ("none",)) or options.time_format
        return bool(self.needs_time or named or options.since or options.until or options.period)
