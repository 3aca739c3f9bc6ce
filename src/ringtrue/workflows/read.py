"""`read`: any input as the posts table."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import polars as pl
from platformdirs import user_config_path

from ringtrue.core import options as option
from ringtrue.core.errors import InputError
from ringtrue.core.files import expanded
from ringtrue.core.options import as_names, with_help
from ringtrue.core.progress import note, quietly
from ringtrue.core.schema import POST_COLUMNS
from ringtrue.core.tables import Frame
from ringtrue.posts import pseudonyms
from ringtrue.posts.joining.reading import files_of, read_request
from ringtrue.posts.names import find
from ringtrue.posts.options import READING, Data, ReadOptions, conditions, listed_terms
from ringtrue.posts.request import Request
from ringtrue.posts.writing import check_destination, write_table


@with_help((*option.READ, *READING))
def read(
    data: Data,
    *more: str | Path,
    out: str | Path | None = None,
    set: Mapping[str, object] | str | Sequence[str] = (),
    wide: str | Sequence[str] = (),
    pseudonymise: bool = False,
    key: str | Path | None = None,
    keep_names: str | Path | Sequence[str] = (),
    quiet: bool = False,
    **reading: Any,
) -> pl.DataFrame:
    """Read files, a frame or a list of posts as one posts table, with replies joined to their parents.

    `more` are further files. `set` may be a dict and `keep_names` a list. `reading` names the columns to
    take and the filters, as the flags of `ringtrue convert` do.
    """
    if more:
        if not files_of(data):
            raise InputError("Only files can be read together. Read a frame or a list alone.")
        data = [*files_of(data), *(file for name in more for file in files_of(name))]
    if not pseudonymise and (key or keep_names):
        raise InputError("--key and --keep-names have no effect without --pseudonymise. Add it.")
    # A writer's empty cell stays, for the audit to count.
    request = Request(
        ReadOptions.of(reading), wide=as_names(wide or ()), stamps=_stamps(set or ()), drops_silences=not wide
    )
    if request.wide and request.options.text:
        raise InputError("--wide names the columns that hold text, so leave out --text.")
    public = listed_terms(keep_names or (), "--keep-names")
    if out is not None:
        check_destination(out, inputs=files_of(data))
    with quietly(quiet):
        posts = read_request(data, request).posts
        if pseudonymise:
            secret = pseudonyms.load_key(
                expanded(key) if key else user_config_path("ringtrue") / "pseudonyms.key"
            )
            asked = [*request.stamps, *request.options.event]
            others = request.options.exclude_author
            posts = pseudonyms.pseudonymise(posts, secret, public=public, others=others, keep=asked)
        if out is not None:
            write_table(posts, out, inputs=files_of(data))
            note(f"Wrote {posts.height:,} posts to {out}.")
    return Frame(posts)


def _stamps(given: object) -> dict[str, str]:
    stamps = {}
    for stamp in conditions(given, "--set"):
        column = find(stamp.column, POST_COLUMNS) or stamp.column
        if stamp.negated or column in ("id", "text") or column in stamps:
            raise InputError(f"Cannot --set {stamp}. Give one value for a column other than id and text.")
        stamps[column] = stamp.value
    return stamps
