"""Prompt templates, and the platforms that they name. A user's folder may replace any template."""

import re
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from jinja2 import StrictUndefined, TemplateSyntaxError, meta
from jinja2.sandbox import ImmutableSandboxedEnvironment

from ringtrue.core.errors import InputError
from ringtrue.core.files import expanded

OURS = Path(__file__).parent
_NO_COLUMN = "no --author-table gives the column"

# Sandboxed, since a study's templates are passed around with it. Posts are only ever values.
_environment = ImmutableSandboxedEnvironment(undefined=StrictUndefined, trim_blocks=True, lstrip_blocks=True)


def _replacements(folder: Path) -> dict[str, Path]:
    if not folder.is_dir():
        raise InputError(f"--prompts {folder} is not a folder. Copy the templates in {OURS} into one.")
    names = sorted(path.stem for path in OURS.glob("*.txt"))
    found = {path.name.lower(): path for path in folder.iterdir() if path.suffix.lower() == ".txt"}
    if not found or any(name.partition(".")[0] not in names for name in found):
        raise InputError(
            f"{folder} holds {', '.join(sorted(found)) or 'no .txt file'}. Templates are named NAME.txt or "
            f"NAME.PLATFORM.txt, where NAME is one of: {', '.join(names)}."
        )
    return found


class Template:
    def __init__(self, name: str, folder: Path | None, platform: str) -> None:
        found = _replacements(expanded(folder)) if folder else {}
        own = found.get(f"{name}.{platform}.txt") or found.get(f"{name}.txt")
        self.path = own or OURS / f"{name}.txt"
        is_lacking = folder is not None and own is None
        self.notes = (
            [f"--prompts {folder} holds no {name}.txt, so the built-in one is used."] if is_lacking else []
        )
        try:
            source = self.path.read_text(encoding="utf-8-sig")
            self._template = _environment.from_string(source)
        except TemplateSyntaxError as error:
            raise InputError(f"{self.path}, line {error.lineno}: {error.message}") from error
        except (OSError, ValueError) as error:
            raise InputError(f"Cannot read {self.path}: {error}. Save it as UTF-8 text.") from error
        self.variables = meta.find_undeclared_variables(_environment.parse(source))
        # A model that starts a line with one of these has begun the next turn.
        self.labels = tuple(dict.fromkeys(re.findall(r"^\w[\w ]{0,19}:", source, re.MULTILINE)))

    def render(self, **values: Any) -> str:
        try:
            # After a trailing space, a model has to start with a piece of a word.
            return self._template.render(values).strip()
        except Exception as error:  # a template's expressions can raise anything
            columns = vars(values["attributes"]) if "attributes" in values else {}
            names = [*values, *(f"attributes[{column!r}]" for column in columns)]
            cause = str(error).replace("'types.SimpleNamespace object' has no attribute", _NO_COLUMN)
            raise InputError(f"{self.path}: {cause}. It can use: {', '.join(names)}.") from error


@dataclass(frozen=True)
class Platform:
    key: str  # as in a template's name: reply_base.twitter.txt
    name: str
    one_line: bool = False
    max_characters: int | None = None

    def variables(self) -> dict[str, object]:
        return {"platform": self.name, "one_line": self.one_line, "max_characters": self.max_characters}


_PLATFORMS = {
    platform.key: platform
    for platform in (
        Platform("twitter", "Twitter", max_characters=280),
        Platform("bluesky", "Bluesky", max_characters=300),
        Platform("reddit", "Reddit"),
        Platform("youtube", "YouTube"),
        Platform("telegram", "Telegram"),
        Platform("forum", "a discussion forum"),
        Platform("chat", "a chat channel", one_line=True),
    )
}
_ALIASES = {"x": "twitter", "irc": "chat"}


def find_platform(name: str | None, *, one_line: bool | None, usually_one_line: bool = False) -> Platform:
    """Any other name goes into the prompt as it is, and `usually_one_line` says how its posts end."""
    key = (name or "").lower()
    platform = _PLATFORMS.get(_ALIASES.get(key, key)) or Platform(
        key, name or "social media", usually_one_line
    )
    return platform if one_line is None else replace(platform, one_line=one_line)
