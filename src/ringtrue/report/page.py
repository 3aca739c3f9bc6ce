"""What a page is made of: sections of paragraphs, figures, tables and quoted posts."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from typing import Protocol, TypeVar

from ringtrue.core.words import listed, sentence
from ringtrue.report.charts.figure import Figure
from ringtrue.report.source import DAGGER

_OPTIMISED = f"{DAGGER} The selection optimised this, so a good result here is no evidence of realism."


@dataclass(frozen=True)
class PageTable:
    """Formatted for reading. The first `text_columns` are set flush left and the others flush right."""

    name: str  # of its LaTeX file, without a suffix
    title: str
    records: list[dict[str, str]]  # each row's cells, by the column's heading
    caption: str = ""
    text_columns: int = 1
    folded: bool = False
    subject: str = ""  # whose posts, as for a figure

    @property
    def columns(self) -> list[str]:
        return list(self.records[0])

    @property
    def rows(self) -> list[list[str]]:
        return [list(record.values()) for record in self.records]


@dataclass(frozen=True)
class Quote:
    side: str
    text: str
    detail: str = ""
    language: str = ""  # its code, by which a browser picks a font and a screen reader a voice


@dataclass(frozen=True)
class Quotes:
    title: str
    quotes: list[Quote]


@dataclass(frozen=True)
class Footnote:
    text: str


Block = str | Footnote | Figure | PageTable | Quotes
_Kind = TypeVar("_Kind", Figure, PageTable)


@dataclass(frozen=True)
class Section:
    anchor: str
    title: str
    blocks: Sequence[Block]

    def __bool__(self) -> bool:
        return bool(self.blocks)


class Owner(Protocol):
    @property
    def subject(self) -> str: ...

    def named(self, stem: str) -> str: ...


def section(anchor: str, title: str, blocks: Iterable[Block], owner: Owner | None = None) -> Section:
    """Leaves out empty blocks, explains the dagger wherever it shows, and names files after their owner."""
    kept = []
    for block in blocks:
        if isinstance(block, Figure | PageTable):
            if not (content := block.chart if isinstance(block, Figure) else block.records):
                continue
            if DAGGER in repr(content):
                block = replace(block, caption=f"{block.caption} {_OPTIMISED}".strip())
            block = replace(block, name=owner.named(block.name), subject=owner.subject) if owner else block
        if block.quotes if isinstance(block, Quotes) else block:
            kept.append(block)
    return Section(owner.named(anchor) if owner else anchor, title, kept)


def footnotes(notes: Sequence[tuple[str, str | None]]) -> list[Footnote]:
    """Each distinct note, after the names that have it unless all do."""
    names = {note: [name for name, own in notes if own == note] for _, note in notes if note}
    return [
        Footnote(sentence(note) if len(own) == len(notes) else f"{sentence(listed(own))} {sentence(note)}")
        for note, own in names.items()
    ]


def blocks_of(sections: Iterable[Section], kind: type[_Kind]) -> list[_Kind]:
    return [block for section in sections for block in section.blocks if isinstance(block, kind)]
