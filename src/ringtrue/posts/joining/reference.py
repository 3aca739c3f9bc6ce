"""Further real posts of the audited authors, from which their voices are learned."""

from dataclasses import replace

import polars as pl

from ringtrue.core.errors import InputError
from ringtrue.core.record import InputRecord
from ringtrue.posts.joining.reading import as_real, assemble, names_of, read_parts, tell
from ringtrue.posts.options import ROLES, Data, ReadOptions
from ringtrue.posts.request import Request


def read_reference(data: Data, options: ReadOptions) -> tuple[pl.DataFrame, list[InputRecord]]:
    """The names of the columns apply to it, and no filter does."""
    columns = {role: getattr(options, role) for role in ROLES}
    request = Request(
        replace(ReadOptions(encoding=options.encoding, protocol=options.protocol), **columns), lean=True
    )
    parts = as_real(read_parts(data, "reference", request))
    posts = assemble(parts, request)
    if not posts["author"].count():
        raise InputError(
            f"--reference {names_of(parts)} names no authors, so it cannot teach their voices. "
            "Name their column with --author."
        )
    for part in parts:
        part.record["notes"].append(
            "It is the reference for telling persons apart, and no filter applies to it."
        )
    tell(parts)
    return posts, [part.record for part in parts]
