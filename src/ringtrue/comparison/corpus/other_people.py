"""The observed posts against other real posts, as a yardstick."""

from dataclasses import replace
from pathlib import Path

import polars as pl

from ringtrue.comparison.corpus.alignment import align
from ringtrue.comparison.corpus.sides import Comparison, Corpus
from ringtrue.core.errors import InputError
from ringtrue.core.record import InputRecord
from ringtrue.core.settings import AuditSettings
from ringtrue.measures.own import OwnMeasures
from ringtrue.posts.joining.reading import as_real, assemble, read_parts, tell
from ringtrue.posts.options import ReadOptions
from ringtrue.posts.request import Request

_SHARED_OPTIONS = ("text", "id", "author", "parent", "parent_id", "thread", "run", "encoding")


def other_people(
    files: list[Path], observed: pl.DataFrame, options: ReadOptions, own: OwnMeasures, settings: AuditSettings
) -> tuple[list[Comparison], list[InputRecord]]:
    """Filters and events are those of the observed posts, so they do not apply to a yardstick."""
    given = {name: value for name, value in options.stated().items() if name in _SHARED_OPTIONS}
    request = Request(ReadOptions.of(given, options.protocol), lean=True)
    parts, found = as_real(read_parts(files, "yardstick", request)), []
    apart = {"event": pl.lit(None, pl.String), "pair": pl.lit(None, pl.String)}
    for number, part in enumerate(parts, 1):
        # A file of real people's posts may be named after them.
        part.label = part.label if settings.examples else f"yardstick {number}"
        if part.label in ("source", "authors", "time"):
            raise InputError(f"ringtrue has a yardstick named {part.label!r}. Rename {part.record['name']}.")
        others = assemble([part], request).with_columns(source=pl.lit(part.label), **apart)
        aligned = align(
            observed.with_columns(**apart), others, origins=("", part.record["name"]), seed=settings.seed
        )
        corpus = Corpus(
            aligned.posts,
            aligned.sources,
            [],
            written_in=settings.written_in,
            sentiment_text=settings.sentiment_text,
        )
        corpus.further.update(
            replace(own, columns={}, categories=()).values(
                corpus.posts, corpus.measured.words, corpus.languages
            )
        )
        found.append(corpus.comparison(part.label))
        part.record["notes"].append("It is a yardstick, so no filter and no event applies to it.")
    tell(parts)
    return found, [part.record for part in parts]
