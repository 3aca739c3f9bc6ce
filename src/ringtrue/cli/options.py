"""The flags that several commands share."""

import inspect
from collections.abc import Callable
from functools import wraps
from pathlib import Path
from typing import Annotated, Any

import typer

from ringtrue.posts.options import flag

Seed = Annotated[int, typer.Option("--seed", help="Seed of everything random.")]
Device = Annotated[str, typer.Option("--device", help="Where models run: auto, cpu, cuda, cuda:N or mps.")]
_PROTOCOL = typer.Option("--protocol", metavar="NAME", help="default, or paper for the published procedures.")
ProtocolFlag = Annotated[str, _PROTOCOL]
OptionalProtocol = Annotated[str | None, _PROTOCOL]
Latex = Annotated[bool, typer.Option("--latex", help="Write the tables as LaTeX too.")]
NoModels = Annotated[bool, typer.Option("--no-models", help="Load no neural model.")]
Quiet = Annotated[bool, typer.Option("--quiet", help="Print no notes or progress.")]
Classifiers = Annotated[
    list[str] | None,
    typer.Option(
        "--classifier", metavar="NAME=MODEL:LABEL", help="Measure with a text classifier too. May repeat."
    ),
]
Out = Annotated[Path, typer.Option("--out", help="Where to write. Only ringtrue's own files are replaced.")]

_MANY = list[str] | None
_ONE = str | None

# Panel of the help page -> keyword -> (type, metavar, help)
_READING: dict[str, dict[str, tuple[Any, str | None, str]]] = {
    "Columns (usual names need no flag; a flag may repeat; none turns a role off)": {
        "text": (_MANY, "COLUMN", "The post's text."),
        "id": (_MANY, "COLUMN", "The post's id."),
        "author": (_MANY, "COLUMN", "Who wrote it, or whom it simulates."),
        "parent": (_MANY, "COLUMN", "The text that it replies to."),
        "parent_id": (_MANY, "COLUMN", "The id of the post that it replies to."),
        "pair": (_MANY, "COLUMN", "What a real reply shares with the synthetic ones that stand for it."),
        "event": (_MANY, "COLUMN", "The event that it belongs to."),
        "time": (_MANY, "COLUMN", "Its date, or its simulation step."),
        "thread": (_MANY, "COLUMN", "The conversation that it belongs to."),
    },
    "Reading": {
        "encoding": (_ONE, "NAME", "Encoding of the files that are not Unicode, such as cp1252."),
        "no_header": (bool, None, "The first row is a post. Columns are column_1, column_2..."),
        "sheet": (_ONE, "NAME", "The sheet of a workbook."),
        "time_format": (_ONE, "FORMAT", "day-first, month-first, or a pattern such as '%d/%m/%Y %H:%M'."),
    },
    "Filters and periods": {
        "where": (_MANY, "COLUMN=VALUE", "Keep rows with this value; != leaves them out. May repeat."),
        "since": (_ONE, "DATE", "Keep posts from this date on (UTC)."),
        "until": (_ONE, "DATE", "Keep posts up to and including this date (UTC)."),
        "lexicon": (_ONE, "FILE", "Keep posts that hold a term of this file (one a line)."),
        "language": (_ONE, "CODE", "Keep posts in this language, such as en."),
        "drop_duplicates": (bool, None, "Keep the first of equal texts in each source and event."),
        "exclude_author": (_MANY, "NAME", "Leave out this author. May repeat."),
        "period": (
            _ONE,
            "PERIOD",
            "Cut into events: hour, day, week, month, year, 10steps, or 4 equal parts.",
        ),
    },
}


def reads_posts(command: Callable[..., None]) -> Callable[..., None]:
    """Add the reading flags to a command, which gets those that were given as its `reading` argument."""
    flags = [
        inspect.Parameter(
            name,
            inspect.Parameter.KEYWORD_ONLY,
            default=False if kind is bool else None,
            annotation=Annotated[
                kind, typer.Option(flag(name), metavar=metavar, help=meaning, rich_help_panel=panel)
            ],
        )
        for panel, options in _READING.items()
        for name, (kind, metavar, meaning) in options.items()
    ]
    signature = inspect.signature(command, eval_str=True)
    parameters = [own for own in signature.parameters.values() if own.name != "reading"] + flags

    @wraps(command)
    def with_flags(**arguments: Any) -> None:
        given = {parameter.name: arguments.pop(parameter.name) for parameter in flags}
        command(**arguments, reading={name: value for name, value in given.items() if value})

    with_flags.__signature__ = signature.replace(parameters=parameters)  # type: ignore[attr-defined]
    with_flags.__annotations__ = {parameter.name: parameter.annotation for parameter in parameters}
    return with_flags
