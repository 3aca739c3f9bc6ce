"""JSON and JSON Lines, as a stream of records."""

import re
from collections.abc import Iterator
from dataclasses import replace
from typing import Any

from pydantic_core import from_json

from ringtrue.core.errors import InputError
from ringtrue.core.schema import MAX_POST_CHARACTERS, MAX_POSTS
from ringtrue.posts.formats.json_rows import Record, is_one_post_a_line, scan_records
from ringtrue.posts.formats.scan import Scan
from ringtrue.posts.opening import TextFile, lines
from ringtrue.posts.request import Request

SUFFIXES = (".json", ".jsonl", ".ndjson")
_MAX_DOCUMENT = 300_000_000  # characters; a document is parsed whole
_MAX_DEPTH = 200  # the parser's own limit
# X's archive assigns its JSON to a variable of JavaScript.
_ASSIGNMENT = re.compile(r"\s*(?:window|Grailbird)(?:\.\w+)+ *= *(?=\s*[\[{])")


def is_json(file: TextFile) -> bool:
    starts_so = re.match(
        r'[\s\[]*\{\s*"|\s*\[{20}|\s*\[\s*(?:\n\s*"|".*"\s*\]\s*$)', file.head
    ) or _ASSIGNMENT.match(file.head)
    return file.suffix in SUFFIXES or bool(starts_so)


def scan_json(file: TextFile, request: Request) -> Scan:
    if not _has_a_value_a_line(file):
        return scan_records(document_records(file), str(file.path), "record", request)
    scan = scan_records(_line_records(file), str(file.path), "line", request)
    return replace(scan, has_more_than=file.has_more_lines_than) if is_one_post_a_line(scan) else scan


def _has_a_value_a_line(file: TextFile) -> bool:
    first, *rest = re.split(r"[\r\n]+", file.head.strip(), maxsplit=2)
    is_named_so = file.suffix in (".jsonl", ".ndjson")
    if first.strip() in ("[", "{", "[{") or (first.startswith("[") and not first.rstrip().endswith("]")):
        return False
    return is_named_so or (first.startswith("{") and (not rest or rest[0].startswith("{")))


def _line_records(file: TextFile) -> Iterator[Record]:
    is_one_line = "\n" not in file.head.strip()
    with file.open() as stream:
        for number, line in enumerate(lines(stream, _MAX_DOCUMENT), 1):
            if line.isspace():
                continue
            try:
                value = from_json(line) if len(line) <= MAX_POSTS else _parse(line, file, number)
            except ValueError:
                # Files joined by `cat` keep their byte-order marks.
                value = _parse(line.removeprefix("\ufeff"), file, number)
            if type(value) is list and is_one_line:
                yield from ((number, item, len(line) // len(value), False) for item in value)
            else:
                yield number, value, len(line), True


def document_records(file: TextFile) -> Iterator[Record]:
    """The items of a list, numbered; or an object, whose place is 0 until it is known what it holds."""
    with file.open() as stream:
        text = stream.read(_MAX_DOCUMENT)
    if assignment := _ASSIGNMENT.match(text):
        text = text[assignment.end() :].rstrip().removesuffix(";")
    value, size = _parse(text, file, None), len(text)
    del text
    if type(value) is list:
        yield from ((number, item, size // len(value), False) for number, item in enumerate(value, 1))
    else:
        yield 0, value, size, True


def _parse(text: str, file: TextFile, line: int | None) -> Any:
    if len(text) >= _MAX_DOCUMENT:
        raise InputError(
            f"{file.path}, line {line or 1:,}: one JSON value is over the limit of {_MAX_DOCUMENT:,} "
            f"characters. Save it as JSON Lines, with one post of at most {MAX_POST_CHARACTERS:,} characters "
            "a line."
        )
    # Parsing so many would take gigabytes before a single post was counted.
    if len(text) > MAX_POSTS and text.count("{") > MAX_POSTS:
        raise InputError(
            f"{file.path}, line {line or 1:,}: one JSON value is over the limit of {MAX_POSTS:,} objects "
            "(10 million). Save it as JSON Lines, which is filtered as it is read."
        )
    try:
        return from_json(text)
    except ValueError as error:
        cause, _, place = str(error).partition(" at line ")
        if "recursion" in cause:
            cause = f"the JSON is nested deeper than the limit of {_MAX_DEPTH} levels"
        elif "hex escape" in cause:
            cause = "a string holds a lone surrogate, half of a character (such as \\ud83d)"
        else:
            cause = f"broken JSON ({cause.replace('EOF', 'it ends')})"
        line = line or int(place.partition(" ")[0] or 1)
        raise InputError(f"{file.path}, line {line:,}: {cause}. Mend or remove that record.") from error
