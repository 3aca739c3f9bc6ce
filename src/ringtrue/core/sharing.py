"""What a folder for sharing may hold: ringtrue's own words, safe labels, and a few facts of its inputs."""

import re
from collections import Counter
from collections.abc import Collection, Iterable, Mapping, Sequence
from functools import cache
from pathlib import Path
from typing import Any

import polars as pl

from ringtrue.core.record import InputRecord
from ringtrue.core.words import printable

WITHHELD = "[withheld]"

# A path, an address or a hashtag is one word, so that it cannot pass for the words that it is made of.
_WORD = re.compile(r"[^\W_]*(?:[/\\@#][^\W_]*)+|[^\W_]+|\S")
_NUMBER = re.compile("[0-9]{1,5}")  # ringtrue sets off thousands, so a longer run of digits is an id
_CUT = re.compile(r"([^\W_]*)…([^\W_]*)")  # where a long label was shortened


@cache
def own_text() -> str:
    """The package's code. It is public, and so is every word of a sentence that ringtrue builds from it."""
    package = Path(__file__).parents[1]
    files = sorted([*package.rglob("*.py"), *package.rglob("*.toml")])
    return "\n".join(path.read_text(encoding="utf-8") for path in files)


@cache
def _own_words() -> frozenset[str]:
    return frozenset(_WORD.findall(own_text().casefold()))


class Vocabulary:
    """Lets a text through only if it knows every word. A new note, column or table needs no entry here."""

    def __init__(self, labels: Iterable[str] = (), renamed: Mapping[str, str] | None = None) -> None:
        """`renamed` gives what to write for a text that ringtrue quotes, such as a model's folder."""
        self._renamed = sorted((renamed or {}).items(), key=lambda pair: -len(pair[0]))
        labels = [*labels, *(shown for _, shown in self._renamed)]
        self._labels = " ".join(f"{each} {each!r} {printable(each)}" for each in labels).casefold()
        self._words = _own_words().union(_WORD.findall(self._labels))

    def knows(self, text: str) -> bool:
        uncut = _CUT.sub(self._without_cut, text.casefold())
        return all(
            word in self._words or word.removesuffix("s") in self._words or _NUMBER.fullmatch(word)
            for word in _WORD.findall(uncut)
        )

    def _without_cut(self, cut: re.Match[str]) -> str:
        return " " if all(end in self._labels for end in cut.groups()) else cut[0]

    def text(self, text: str) -> str:
        for name, shown in self._renamed:
            text = text.replace(name, shown)
        return text if self.knows(text) else WITHHELD

    def value(self, value: Any) -> Any:
        """Of any JSON value, keys included."""
        if isinstance(value, Mapping):
            return {self.text(key): self.value(each) for key, each in value.items()}
        if isinstance(value, list | tuple):
            return [self.value(each) for each in value]
        return value if value is None or isinstance(value, int | float) else self.text(str(value))

    def notes(self, notes: Iterable[str]) -> list[str]:
        shown = list(map(self.text, notes))
        kept = [note for note in shown if note != WITHHELD]
        if count := len(shown) - len(kept):
            kept.append(f"Notes withheld, as they may quote the inputs: {count:,}.")
        return kept

    def tables(
        self, tables: Mapping[str, pl.DataFrame], checked: Collection[tuple[str, str]] = ()
    ) -> tuple[dict[str, pl.DataFrame], list[str]]:
        """The tables, and a note on each withheld column. `checked` columns were made safe in another way.

        One unknown word withholds its whole column: a column of posts or names is no safer in the few cells
        that happen to use known words.
        """
        shared, notes = dict(tables), []
        for name, table in tables.items():
            for column in table.select(pl.col(pl.String)):
                if (name, column.name) in checked or not column.count():
                    continue
                shown = {text: self.text(text) for text in column.drop_nulls().unique()}
                if any(new == WITHHELD != old for old, new in shown.items()):
                    shown = dict.fromkeys(shown, WITHHELD)
                    notes.append(
                        f"The column {column.name} of {name} is withheld, as it may quote the inputs."
                    )
                shared[name] = shared[name].with_columns(column.replace(shown))
        return shared, notes


# Their values are dates, codes and switches, which the reader has checked.
PLAIN_READING = ("encoding", "no_header", "time_zone", "since", "until", "drop_duplicates", "period")

# A reader's note may quote any cell, so only these phrases of it are kept. N stands for a count.
_PHRASES = (
    r"(?:N of its|Its) times were left as they are",
    r"Its times are small (?:whole )?numbers, and were read as simulation steps\.",
    r"Its times name no zone, and were taken as UTC\. --time-zone gives theirs\.",
    r"Its dates were read as (?:day|month)-first\.",
    r"N posts have an invalid time, left empty\.",
    r"Skipped N rows? (?:above the header|that are empty or repeat the header)\.",
    r"Rows with too few cells, the first on line N, were filled up\.",
    r"Its ids were rounded by a spreadsheet",
    r"(?:^--where|^--exclude-author|^The date window|^The window of steps)",
    r"was not applied to (?:it, since it has|the sources that have) no "
    r"(?:dates|steps|authors|such column)\.?",
    r"All of it counts as real, although it has several sources",
    r"were joined with those in another file\.",
    r"The same pairs occur in several events, and were kept apart by event\.",
    r"N synthetic posts took their (?:event|period) from the real post of their pair\.",
    r"N of its authors share a name, so their account's id was added\.",
    r"Its conversations were not built, as it has over N rows before filtering\.",
    r"It is a yardstick, so no filter and no event applies to it\.",
    r"It is the reference for telling persons apart, and no filter applies to it\.",
    r"It has N of the key’s N items\.",
    r"Left out N repeats? of a rater’s own answer\.",
    r"was not read, but seems to hold N answers?\.",
    r"hold the same answers in the same order\. If one is a copy, leave it out\.",
    r"--observed had no effect, since the key says which items are real\.",
)
_KNOWN = re.compile("({})".format("|".join(_PHRASES).replace("N", r"(?<!\S)\d{1,3}(?:,\d{3})*")))


def reading_notes(notes: Sequence[str]) -> list[str]:
    kept = []
    for note in notes:
        # What was split at is in the odd places.
        pieces = [piece if place % 2 else WITHHELD for place, piece in enumerate(_KNOWN.split(note)) if piece]
        if pieces != [WITHHELD]:
            kept.append(" ".join(pieces))
    if count := len(notes) - len(kept):
        kept.append(f"Notes on reading withheld, as they may quote the inputs: {count:,}.")
    return kept


def shared_inputs(inputs: Sequence[InputRecord], first: int = 1) -> list[InputRecord]:
    """Each under a number in place of its name. Its hash still says which file it was."""
    own = Vocabulary()
    return [
        InputRecord(
            name=f"input {number}",
            format=own.text(each["format"]),
            sha256=each["sha256"],
            rows=each["rows"],
            columns=own.value(each["columns"]),
            dropped=_dropped(each["dropped"]),
            notes=reading_notes(each["notes"]),
        )
        for number, each in enumerate(inputs, first)
    ]


def _dropped(dropped: Mapping[str, int]) -> dict[str, int]:
    """Every count stays. A reason does if ringtrue gives it word for word."""
    counts = Counter[str]()
    for reason, count in dropped.items():
        unknown = f"--where {WITHHELD}" if reason.startswith("--where") else WITHHELD
        counts[reason if f'"{reason}"' in own_text() else unknown] += count
    return dict(counts)


def only(options: Mapping[str, Any], names: Collection[str]) -> dict[str, Any]:
    """Of any other option, only that it was set."""
    return {
        name: value if name in names or value in (None, [], {}) else WITHHELD
        for name, value in options.items()
    }
