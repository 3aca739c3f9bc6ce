"""Finding a lexicon's terms in posts, however either is typed or encoded."""

import re
from collections.abc import Sequence

import polars as pl

from ringtrue.posts.names import UNSPACED_SCRIPT
from ringtrue.posts.text.normalising import normalised
from ringtrue.posts.text.prepare import prepare

_SPACED_SCRIPT = rf"(?!{UNSPACED_SCRIPT})\w"
_ADDRESS = re.compile(r"\w[./]\w|://")


class Lexicon:
    def __init__(self, terms: Sequence[str]) -> None:
        prepared = normalised(prepare(pl.Series(terms, dtype=pl.String))["prepared"])
        # Preparing removes links, so a term that may be part of one is also sought in the text as written.
        addresses = [
            term for term, left in zip(terms, prepared, strict=True) if not left or _ADDRESS.search(term)
        ]
        self._in_prepared, self._in_written = _patterns(list(filter(None, prepared))), _patterns(addresses)

    def found_in(self, text: pl.Series) -> pl.Series:
        found = pl.repeat(False, text.len(), eager=True)
        prepared = normalised(prepare(text)["prepared"])
        for patterns, posts in ((self._in_prepared, prepared), (self._in_written, text)):
            for pattern in patterns:
                found |= posts.str.contains(pattern)
        return found


def _patterns(terms: Sequence[str]) -> list[str]:
    """Whole words in any letter case; a final `*` stands for any ending."""
    patterns = []
    for term in terms:
        stem = term.rstrip("*") or term
        start = r"\b" if re.match(_SPACED_SCRIPT, stem) else ""
        end = r"\b" if re.match(_SPACED_SCRIPT, term[-1]) else ""
        patterns.append(start + r"\s+".join(map(pl.escape_regex, stem.split())) + end)
    # In groups, since one pattern may not grow without bound.
    return ["(?i)" + "|".join(patterns[start : start + 200]) for start in range(0, len(patterns), 200)]
