"""Paths to a value deep in JSON: `user.name`, `choices[0].text`, `links[type=reply].id`."""

import ast
import re
from collections.abc import Iterator
from functools import lru_cache
from typing import Any

from pydantic_core import from_json

Steps = tuple[str | tuple[str, str], ...]

_STEP = re.compile(r"\[(\w+)=([^\]]*)\]|\[\*?\]|([^.\[\]]+)")
_MAX_DEPTH = 10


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


def items_at(value: Any, steps: Steps) -> Iterator[Any]:
    """Every value at the end of the steps, by way of each item of any list that they do not choose from."""
    if type(value) is list and not (steps and is_choice(steps[0])):
        for item in value:
            yield from items_at(item, steps)
    elif not steps:
        if value is not None:
            yield value
    elif (inner := dig(value, steps[:1])) is not None:
        yield from items_at(inner, steps[1:])


def last_list(value: Any, steps: Steps) -> int:
    """How many of the steps lead to the innermost list that they pass through whole; 0 if there is none."""
    for count in range(len(steps), 0, -1):
        if count == len(steps) or not is_choice(steps[count]):
            holders = items_at(value, steps[: count - 1])
            if any(type(dig(holder, steps[count - 1 : count])) is list for holder in holders):
                return count
    return 0


def leaves(value: Any, path: str = "", depth: int = 0) -> Iterator[tuple[str, Any]]:
    """The path to each plain value, with `[]` for a list, of which the first few items are looked at."""
    if type(value) is str and path and type(inner := parsed(value)) in (dict, list):
        value = inner
    if type(value) is dict:
        for name, inner in list(value.items())[: 200 if depth < _MAX_DEPTH else 0]:
            yield from leaves(inner, f"{path}.{name}" if path else str(name), depth + 1)
    elif type(value) is list:
        for item in value[: 20 if depth < 3 else 3]:
            yield from leaves(item, f"{path}[]" if path else "", depth + 1)
    elif path and value is not None:
        yield path, value
