"""Prompt templates. A user's folder may replace any of them, for all platforms or for one."""

import re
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
