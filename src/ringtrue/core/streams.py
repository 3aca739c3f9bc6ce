"""Printing text and results, even to a stream whose encoding lacks some characters, as on Windows."""

import codecs
import io
import os
import sys
from dataclasses import dataclass
from html import escape
from typing import IO

_ERRORS = "ringtrue"
# The signs of our own text. As an escape, a minus sign would run into its number.
_PLAIN = {"−": "-", "–": "-", "—": "-", "→": "->", "≥": ">=", "≤": "<=", "≈": "~", "±": "+/-", "×": "x"}
_PLAIN |= {"‘": "'", "’": "'", "“": '"', "”": '"', "…": "...", "·": "|", "†": "(+)"}


def _spelled_out(error: UnicodeError) -> tuple[str, int]:
    assert isinstance(error, UnicodeEncodeError)
    lacking = error.object[error.start : error.end].translate(str.maketrans(_PLAIN))
    return lacking.encode("ascii", "backslashreplace").decode(), error.end


codecs.register_error(_ERRORS, _spelled_out)


def encodable(text: str, stream: IO[str] | None = None) -> str:
    """As `stream`, by default standard output, can take it. A library must not alter the stream."""
    encoding = getattr(stream or sys.stdout, "encoding", None) or "utf-8"
    return text.encode(encoding, _ERRORS).decode(encoding)


def accept_any_text() -> None:
    """Let standard output and standard error take any text. For the command, whose streams they are."""
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            # A terminal shows only its own encoding. A file or a pipe gets that of all our other files.
            is_set = stream.isatty() or "PYTHONIOENCODING" in os.environ
            stream.reconfigure(encoding=None if is_set else "utf-8", errors=_ERRORS)


def without_surrogates(text: str) -> str:
    """JSON and Python can carry half of an emoji, which no file or table can."""
    return text.encode(errors="replace").decode()


def has_surrogate(text: str) -> bool:
    return without_surrogates(text) != text


@dataclass(frozen=True, repr=False)
class Shown:
    """A result that shows itself as a few lines of text."""

    summary: str

    def __repr__(self) -> str:
        return encodable(self.summary)

    def _repr_html_(self) -> str:
        return f'<pre style="white-space: pre-wrap">{escape(self.summary)}</pre>'
