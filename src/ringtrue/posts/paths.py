"""Paths to a value deep in JSON: `user.name`, `choices[0].text`, `links[type=reply].id`."""

import ast
import re
from collections.abc import Iterator
from functools import lru_cache
from typing import Any

from pydantic_core import from_json

from ringtrue.posts.fields import (
    COMMENTS,
    MESSAGES,
    PEOPLE,
    PERSON,
    POSTS,
    THREADS,
    describes_a_person,
    kind_of,
    says,
    words,
)
from ringtrue.posts.names import EVERY_NAME, key

KEY = "filed_under"  # the key of a list, where nothing says what it stands for
Steps = tuple[str | tuple[str, str], ...]

_STEP = re.compile(r"\[(\w+)=([^\]]*)\]|\[\*?\]|([^.\[\]]+)")
_MAX_DEPTH = 10
_SAID = ("responses", "statements", "contributions")


@lru_cache(4096)
def steps_of(path: str) -> Steps:
    found = _STEP.findall(path.removeprefix("$."))
    return tuple(name or (field, value) for field, value, name in found if name or field)


class _Plain(ast.NodeTransformer):
    """Python prints a date within an object as `datetime(...)`, which is no literal."""

    def visit_Call(self, node: ast.Call) -> ast.Constant:
        return ast.Constant(None)


def parsed(cell: str) -> Any:
    """The object or list that a string spells in JSON, or as Python prints it. None if it is neither."""
    if cell.startswith("```"):  # a model's answer
        cell = re.sub(r"^```\w*|```\s*$", "", cell).strip()
    if not cell.startswith(("{", "[")):
        return None
    try:
        return from_json(cell)
    except ValueError:
        try:
            return (
                ast.literal_eval(_Plain().visit(ast.parse(cell, mode="eval")))
                if len(cell) < 100_000
                else None
            )
        except (ValueError, SyntaxError, TypeError, MemoryError, RecursionError):
            return None


def dig(value: Any, steps: Steps) -> Any:
    """The value at the end of the steps, or None."""
    for step in steps:
        if type(value) is str:
            value = parsed(value)
        if type(value) is dict:
            value = value.get(step)
        elif type(value) is not list:
            return None
        elif isinstance(step, tuple):
            value = next(
                (item for item in value if type(item) is dict and item.get(step[0]) == step[1]), None
            )
        elif _is_index(step) and -len(value) <= int(step) < len(value):
            value = value[int(step)]
        else:
            return None
    return value


def _is_index(step: str) -> bool:
    return step.removeprefix("-").isdecimal()


def is_choice(step: str | tuple[str, str]) -> bool:
    """Whether the step takes one item of a list."""
    return isinstance(step, tuple) or _is_index(step)


def as_list(value: Any, name: str) -> Any:
    """As a list of records, if it files them under keys or pairs speakers with texts. Else the value."""
    if type(value) is list and name in ("edges", "links") and all(type(each) is list for each in value):
        return [dict(zip(("source", "target", "type"), each, strict=False)) for each in value]
    if type(value) is list and value and all(map(_is_turn, value)):
        return [{"speaker": speaker, "text": text} for speaker, text in value]
    if type(value) is not dict or not value:
        return value
    first = next(iter(value.values()))
    if type(value.get("columns")) is list and type(rows := value.get("data", value.get("rows"))) is list:
        names = list(map(str, value["columns"]))
        return [dict(zip(names, row, strict=False)) if type(row) is list else row for row in rows]
    if key(name) in ("parents", "parentof", "parentmap") and all(
        any(map(str.isdigit, each)) for each in value
    ):
        return [{"child_id": child, "parent_id": parent} for child, parent in value.items()]
    if type(first) is str and (kind_of(name) in (POSTS, COMMENTS, MESSAGES) or name in _SAID):
        is_said = all(_is_turn([*each]) and key(each[0]) not in EVERY_NAME for each in value.items())
        return (
            [{"speaker": speaker, "text": text} for speaker, text in value.items()]
            if is_said and " " in first
            else value
        )
    is_nested = type(first) is list and bool(first) and type(first[0]) is dict
    if not (is_nested or type(first) is dict) or any(
        type(part) is not type(first) for part in value.values()
    ):
        return value
    are_people = kind_of(name) == PEOPLE or (
        type(first) is dict and describes_a_person(first) and list in map(type, first.values())
    )
    if not all(any(map(str.isdigit, label)) for label in value):
        if any(key(label) in EVERY_NAME or kind_of(label) for label in value):
            return value
        shapes = {
            frozenset(part[0] if is_nested else part)
            for part in value.values()
            if part and _are_objects(part)
        }
        if len(shapes) > 1 or not (kind_of(name) or are_people or (len(value) > 2 and is_nested)):
            return value
    hint = f"{name} {next(iter(value))}"
    if are_people or (is_nested and says(hint, PERSON)):
        field = "agent"
    elif says(hint, "round rounds step steps tick ticks"):
        return [_filed("step", re.sub(r"\D", "", label), part) for label, part in value.items()]
    elif is_nested and kind_of(name) == COMMENTS and all(any(map(str.isdigit, label)) for label in value):
        return [
            {"post_id": label} | each for label, part in value.items() for each in part if type(each) is dict
        ]
    elif is_nested:
        field = (
            "thread_id" if any(kind_of(word) == THREADS or word == "conv" for word in words(hint)) else KEY
        )
    else:
        field = "id"
    return [_filed(field, label, part) for label, part in value.items()]


def _is_turn(item: Any) -> bool:
    """A speaker's name, and what they said."""
    is_pair = type(item) is list and len(item) == 2 and type(item[0]) is type(item[1]) is str
    return is_pair and bool(re.fullmatch(r"[\w@.-]+(?: [A-Z\d][\w.-]*){0,2}", item[0]))


def _are_objects(part: Any) -> bool:
    return type(part) is dict or type(part[0]) is dict


def _filed(field: str, label: str, part: Any) -> dict[str, Any]:
    return {field: label} | ({"items": part} if type(part) is list else part)


def items_at(value: Any, steps: Steps) -> Iterator[Any]:
    """Every value at the end of the steps, by way of each item of any list that they do not choose from."""
    if type(value) is list and not (steps and is_choice(steps[0])):
        for item in value:
            yield from items_at(item, steps)
    elif not steps:
        if value is not None:
            yield value
    elif (inner := dig(value, steps[:1])) is not None:
        is_named = type(inner) is dict and (len(steps) == 1 or steps[1] in inner)
        yield from items_at(inner if is_named else as_list(inner, str(steps[0])), steps[1:])


def last_list(value: Any, steps: Steps) -> int:
    """How many of the steps lead to the innermost list that they pass through whole; 0 if there is none."""
    holders, last = [value], 0
    for count, step in enumerate(steps, 1):
        following, found = steps[count : count + 1], list[Any]()
        for inner in (dig(holder, (step,)) for holder in holders):
            if following and (is_choice(following[0]) or (type(inner) is dict and following[0] in inner)):
                found.append(inner)
            elif type(inner := as_list(inner, str(step))) is list:
                found += items_at(inner, ())
                last = count
            else:
                found.append(inner)
        holders = found
    return last


def leaves(value: Any, path: str = "", depth: int = 0) -> Iterator[tuple[str, Any]]:
    """The path to each plain value, with `[]` for a list, of which the first few items are looked at."""
    if type(value) is str and path and type(inner := parsed(value)) in (dict, list):
        value = inner
    if type(value) in (dict, list):
        value = as_list(value, path.rpartition(".")[2])
    if type(value) is dict:
        for name, inner in list(value.items())[: 200 if depth < _MAX_DEPTH else 0]:
            yield from leaves(inner, f"{path}.{name}" if path else str(name), depth + 1)
    elif type(value) is list:
        for item in value[: 20 if depth < 3 else 3]:
            yield from leaves(item, f"{path}[]" if path else "", depth + 1)
    elif path and value is not None:
        yield path, value
