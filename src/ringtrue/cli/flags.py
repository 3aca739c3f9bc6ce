"""Turning options into the flags of a command."""

from collections.abc import Callable, Sequence
from functools import wraps
from inspect import Parameter, signature
from typing import Annotated, Any, get_origin

import typer
from typer.core import TyperCommand, TyperGroup

from ringtrue.core.options import REQUIRED, Option, Usual, flag


class Command(TyperCommand):
    """Its help shows no Python types, such as the `<bool>` that Typer puts beside a switch."""

    def get_params(self, ctx: Any) -> list[Any]:
        parameters: list[Any] = super().get_params(ctx)
        for parameter in parameters:
            parameter.display_type = lambda ctx: ""
        return parameters


class Group(TyperGroup, Command):
    """The same for the page that lists the commands."""


def _parameter(option: Option) -> Parameter:
    # Left out, such a flag must reach the verb as left out, and not as its number.
    is_usual = isinstance(option.default, Usual)
    declared = typer.Option(
        "/".join(filter(None, [flag(option.name), option.opposite])),
        metavar=option.metavar,
        help=f"{option.help} May repeat." if get_origin(option.kind) is list else option.help,
        show_default=str(option.default) if is_usual else True,
        rich_help_panel=option.panel,
    )
    default = {REQUIRED: Parameter.empty, (): None}.get(option.default, option.default)
    return Parameter(
        option.name,
        Parameter.KEYWORD_ONLY,
        default=None if is_usual else default,
        annotation=Annotated[option.kind | None, declared],
    )


def with_flags(command: Callable[..., None], options: Sequence[Option]) -> Callable[..., None]:
    """The command with a flag for each option. It gets those that have a value as its `**given`."""

    @wraps(command)
    def run(**values: Any) -> None:
        command(**{name: value for name, value in values.items() if value is not None})

    arguments = [each for each in signature(command).parameters.values() if each.kind != each.VAR_KEYWORD]
    parameters = [*arguments, *map(_parameter, options)]
    run.__signature__ = signature(command).replace(parameters=parameters)  # type: ignore[attr-defined]
    run.__annotations__ = {each.name: each.annotation for each in parameters}
    return run
