"""A folder as one source. Its files with like columns are one table."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path

import polars as pl

from ringtrue.core.errors import InputError
from ringtrue.core.schema import THREAD
from ringtrue.core.words import counted
from ringtrue.posts.fields import COMMENTS, PEOPLE, POSTS, are_edges, kind_of, named_for, posts_and_comments
from ringtrue.posts.formats.recognise import scan_file
from ringtrue.posts.formats.scan import Scan, whole
from ringtrue.posts.names import FILE, PLACE, given, listing
from ringtrue.posts.opening import stem
from ringtrue.posts.request import Request
from ringtrue.posts.rows.relations import one_table, with_texts


def scan_posts(path: Path, request: Request) -> Scan:
    """A file or a folder, as one table."""
    scan = scan_file(path, request)
    if scan.format == "folder":
        scan = _folder(path, list(scan.files), request)
    return one_table(scan, str(path), request) if scan.tables else scan


@dataclass
class _Group:
    first: Path
    scan: Scan
    tables: list[pl.DataFrame]

    @property
    def tool(self) -> str | None:
        return self.scan.format if self.scan.declared or self.scan.is_platform else None

    def is_like(self, other: "_Group") -> bool:
        ours, theirs = (set(each.tables[0].columns) - {FILE, PLACE} for each in (self, other))
        texts = [named_for("text", sorted(columns)) for columns in (ours, theirs)]
        return (
            (self.tool, kind_of(stem(self.first))) == (other.tool, kind_of(stem(other.first)))
            and len(ours & theirs) >= min(len(ours), len(theirs)) / 2
            and (not any(texts) or not set(texts[0]).isdisjoint(texts[1]))
        )


def _groups(path: Path, files: list[Path], request: Request) -> list[_Group]:
    is_dump = {POSTS, COMMENTS} <= {kind_of(stem(file)) for file in files}
    if is_dump:  # whose other tables may be huge
        files = [file for file in files if kind_of(stem(file))]
    # Beside tables, a text file is a remark or a prompt.
    files = [file for file in files if file.suffix != ".txt"] or files
    # Each run may have a folder, in which its files have the same names as in the others.
    by_folder = is_dump or len({file.name for file in files}) <= len(files) / 2
    by_folder &= is_dump or not any(re.search(r"\d", stem(file)) for file in files)
    groups: list[_Group] = []

    def tables() -> Iterator[pl.DataFrame]:
        for file in files:
            scan, place = scan_posts(file, request), file.relative_to(path)
            own_name = place.with_name(stem(place)).as_posix()
            label = place.parent.as_posix() if by_folder else own_name
            table = whole(scan.batches, str(path)).rename({FILE: f"original_{FILE}"}, strict=False)
            if given(THREAD) in table:  # files of one name are different threads
                table = table.with_columns(pl.col(given(THREAD)).replace(stem(file), own_name))
            own = _Group(file, scan, [table.with_columns(pl.lit(label).alias(FILE))])
            if group := next(filter(own.is_like, groups), None):
                group.tables += own.tables
            elif table.height:
                groups.append(own)
            yield table

    whole(tables(), str(path))  # for its limits
    return groups


def _folder(path: Path, files: list[Path], request: Request) -> Scan:
    groups = _groups(path, files, request)
    # Spaces tell apart the groups whose first files have one name.
    named = {stem(group.first) + " " * place: group for place, group in enumerate(groups)}
    frames = {name: pl.concat(group.tables, how="diagonal", rechunk=True) for name, group in named.items()}
    known = [name for name, group in named.items() if group.tool]
    candidates = list(dict.fromkeys([*known, *with_texts(frames, request, are_wanting=not known)]))
    if not (chosen := posts_and_comments(candidates)):
        unlike = f"unlike files that may hold posts: {listing(named[name].first.name for name in candidates)}"
        raise InputError(
            f"{path} is a folder with {unlike if candidates else 'no file of posts'}. Name the files to read."
        )
    main = named[chosen[0]]
    people = [name for name in named if kind_of(name) == PEOPLE and name not in chosen][:1]
    edges = [name for name in named if are_edges(name, frames[name].columns) and name not in chosen][:1]
    others = [] if main.tool else people + edges
    count = sum(len(named[name].tables) for name in chosen + others)
    notes = [
        f"Of its {counted(len(files), 'file')}, {count:,} gave the posts, as one source.",
        *main.scan.notes,
    ]
    if unread := [named[name].first.name for name in candidates if name not in chosen]:
        notes.append(f"The texts in files like {listing(unread, 5)} were not read.")
    scan = replace(main.scan, notes=notes, piece=FILE, has_more_than=lambda rows: False)
    if main.tool or len(chosen + others) == 1:
        return replace(scan, batches=iter([pl.concat((frames[name] for name in chosen), how="diagonal")]))
    return replace(scan, tables={name.strip(): frames[name].head for name in chosen + others})
