"""Reading a dictionary: LIWC's `.dic`, or a table of categories and terms."""

import re
from pathlib import Path

from ringtrue.core.errors import InputError
from ringtrue.core.progress import quietly
from ringtrue.posts.joining.reading import read_posts
from ringtrue.posts.opening import TextFile, first_bytes
from ringtrue.posts.options import ReadOptions


def read_dictionary(path: Path, encoding: str | None = None) -> dict[str, list[str]]:
    """Each category's terms. As for posts, `encoding` applies only to a file that is not Unicode."""
    options = ReadOptions.of({"text": "term", "event": "category", "encoding": encoding})
    found = _liwc(path, options.encoding) if path.suffix.lower() == ".dic" else _table(path, options)
    if not any(found.values()):
        raise InputError(f"The dictionary {path} holds no term. Check that it is the right file.")
    return found


def _table(path: Path, options: ReadOptions) -> dict[str, list[str]]:
    try:
        with quietly(True):
            rows = read_posts(path, options).posts
    except InputError as error:
        cause = re.sub(r" for --\w+", "", str(error))
        raise InputError(
            f"A dictionary is a .dic file, or a table of `category` and `term`. {cause}"
        ) from error
    found: dict[str, list[str]] = {}
    names: dict[str, str] = {}
    for row, category, term in rows.select("id", "event", "text").iter_rows():
        if not (category and term and term.strip()):
            raise InputError(f"Row {row} of {path} lacks its category or its term. Fill it in, or remove it.")
        found.setdefault(names.setdefault(category.casefold(), category), []).append(term)
    return found


def _liwc(path: Path, encoding: str | None) -> dict[str, list[str]]:
    with TextFile.of(path, first_bytes(path), encoding).open() as stream:
        lines = stream.read().splitlines()
    names: dict[str, str] = {}
    found: dict[str, list[str]] = {}
    fences = 0
    for number, line in enumerate(map(str.strip, lines), 1):
        where = f"Line {number} of {path}"
        if line == "%" and fences < 2:
            fences += 1
        elif line and fences == 1:
            if not (match := re.match(r"(\d+)\s+([^\t(]+)", line)) or int(match[1]) in map(int, names):
                raise InputError(f"{where} is no category. Write a number of its own, a tab and a name.")
            names[str(int(match[1]))] = match[2].strip()
            found.setdefault(match[2].strip(), [])
        elif line and fences == 2:
            match = re.fullmatch(r"([^\t]+)\t([\d\s]+)" if "\t" in line else r"(.+?) ([\d ]+)", line)
            if not match:
                raise InputError(f"{where} is no entry. Write a term, a tab and its categories' numbers.")
            for code in (str(int(each)) for each in match[2].split()):
                if code not in names:
                    raise InputError(f"{where} uses the category {code}. List that between the two % lines.")
                found[names[code]].append(match[1])
    if fences < 2:
        raise InputError(f"{path} has {fences} of the two lines of % that enclose its categories. Add them.")
    return found
