"""The words that a folder for sharing may hold: ringtrue's own, and the labels that were found safe."""

import re
from collections.abc import Collection, Iterable, Mapping
from functools import cache
from pathlib import Path
from typing import Any

import polars as pl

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
