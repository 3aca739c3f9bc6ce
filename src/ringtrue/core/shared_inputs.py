"""What a folder for sharing says of its inputs and of how they were read. All else of them is withheld."""

import re
from collections import Counter
from collections.abc import Collection, Mapping, Sequence
from typing import Any

from ringtrue.core.record import InputRecord
from ringtrue.core.vocabulary import WITHHELD, Vocabulary, own_text

# Their values are dates, codes and switches, which the reader has checked.
PLAIN_READING = ("encoding", "no_header", "time_zone", "since", "until", "drop_duplicates", "period")

# A reader's note may quote any cell, so only these phrases of it are kept. N stands for a count.
_PHRASES = (
    r"(?:N of its|Its) times were left as they are",
    r"Its times are small whole numbers, and were read as simulation steps\.",
    r"Its times name no zone, and were taken as UTC\. --time-zone gives theirs\.",
    r"Its dates were read as (?:day|month)-first\.",
    r"N posts have an invalid time, left empty\.",
    r"Skipped N rows? (?:above the header|that are empty or repeat the header)\.",
    r"Rows with too few cells, the first on line N, were filled up\.",
    r"Its ids were rounded by a spreadsheet",
    r"(?:^--where|^--exclude-author|^The date window)",
    r"was not applied to (?:it, since it has|the sources that have) no (?:dates|authors|such column)\.?",
    r"All of it counts as real, although it has several sources",
    r"were joined with those in another file\.",
    r"The same pairs occur in several events, and were kept apart by event\.",
    r"N synthetic posts took their (?:event|period) from the real post of their pair\.",
    r"N of its authors share a name, so their account's id was added\.",
    r"Its conversations were not built, as it has over N rows before filtering\.",
    r"It is a yardstick, so no filter and no event applies to it\.",
    r"It is the reference for telling persons apart, and no filter applies to it\.",
    r"It has N of the key’s N items\.",
    r"Left out N repeats? of a rater’s own answer\.",
    r"was not read, but seems to hold N answers?\.",
    r"hold the same answers in the same order\. If one is a copy, leave it out\.",
    r"--observed had no effect, since the key says which items are real\.",
)
_KNOWN = re.compile("({})".format("|".join(_PHRASES).replace("N", r"(?<!\S)\d{1,3}(?:,\d{3})*")))


def reading_notes(notes: Sequence[str]) -> list[str]:
    kept = []
    for note in notes:
        # What was split at is in the odd places.
        pieces = [piece if place % 2 else WITHHELD for place, piece in enumerate(_KNOWN.split(note)) if piece]
        if pieces != [WITHHELD]:
            kept.append(" ".join(pieces))
    if count := len(notes) - len(kept):
        kept.append(f"Notes on reading withheld, as they may quote the inputs: {count:,}.")
    return kept


def shared_inputs(inputs: Sequence[InputRecord], first: int = 1) -> list[InputRecord]:
    """Each under a number in place of its name. Its hash still says which file it was."""
    own = Vocabulary()
    return [
        InputRecord(
            name=f"input {number}",
            format=own.text(each["format"]),
            sha256=each["sha256"],
            rows=each["rows"],
            columns=own.value(each["columns"]),
            dropped=_dropped(each["dropped"]),
            notes=reading_notes(each["notes"]),
        )
        for number, each in enumerate(inputs, first)
    ]


def _dropped(dropped: Mapping[str, int]) -> dict[str, int]:
    """Every count stays. A reason does if ringtrue gives it word for word."""
    counts = Counter[str]()
    for reason, count in dropped.items():
        unknown = f"--where {WITHHELD}" if reason.startswith("--where") else WITHHELD
        counts[reason if f'"{reason}"' in own_text() else unknown] += count
    return dict(counts)


def only(options: Mapping[str, Any], names: Collection[str]) -> dict[str, Any]:
    """Of any other option, only that it was set."""
    return {
        name: value if name in names or value in (None, [], {}) else WITHHELD
        for name, value in options.items()
    }
