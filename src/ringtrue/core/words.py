"""Numbers and lists as people read them. A missing value is a dash, never `nan` or `None`."""

import math
import re
import unicodedata
from collections import Counter
from collections.abc import Mapping, Sequence
from itertools import dropwhile, takewhile
from typing import Any, TypeGuard

MISSING = "–"
# Control characters act on a terminal and are invalid in XML; the others reverse the text after them.
_UNPRINTABLE = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff\ufffe\uffff]")


def known(value: float | None) -> TypeGuard[float]:
    return value is not None and math.isfinite(value)


def fixed(value: float | None, decimals: int = 2, *, signed: bool = False) -> str:
    if not known(value):
        return MISSING
    text = f"{abs(value):,.{decimals}f}"
    if not text.strip("0."):
        return text
    return "−" + text if value < 0 else ("+" if signed else "") + text


def number(value: float | None, digits: int = 3, *, signed: bool = False) -> str:
    """To `digits` significant digits, but with every digit before the point and at most five after it."""
    if not known(value) or value == 0:
        return fixed(value, 0)
    return fixed(value, _decimals(value, digits), signed=signed)


def alike(*values: float | None) -> list[str]:
    """Numbers to be compared, all with the decimals that the largest needs."""
    largest = max((abs(value) for value in values if known(value)), default=0)
    return [fixed(value, _decimals(largest, 3) if value else 0) for value in values]


def _decimals(value: float, digits: int) -> int:
    exponent = int(f"{value:.{digits - 1}e}".partition("e")[2])
    return min(max(digits - 1 - exponent, 0), 5)


def plain(value: float | None) -> str:
    """A number without trailing zeros, as on an axis."""
    text = number(value)
    return text.rstrip("0").rstrip(".") if "." in text else text


def percent(share: float | None) -> str:
    """Whole percents, with a decimal near none and near all."""
    if not known(share):
        return MISSING
    if 0 < share < 0.0005:
        return "<0.1%"
    if 0.9995 <= share < 1:
        return ">99.9%"
    return fixed(100 * share, 1 if 0 < share < 0.01 or 0.9905 <= share < 1 else 0) + "%"


def p_value(value: float | None) -> str:
    return "<0.001" if known(value) and value < 0.001 else fixed(value, 3)


def span(low: str, high: str) -> str:
    return MISSING if MISSING in (low, high) else f"{low} to {high}"


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def listed(names: Sequence[str], limit: int = 6, conjunction: str = "and") -> str:
    """`a, b and c`; a longer list than `limit` ends with how many more there are."""
    if len(names) > limit:
        names = [*names[: limit - 1], f"{len(names) - limit + 1:,} more"]
    return f" {conjunction} ".join(filter(None, [", ".join(names[:-1]), *names[-1:]]))


def sentence(text: str | None) -> str:
    text = (text or "").strip()
    return text[:1].upper() + text[1:] + ("" if text.endswith((".", "!", "?")) or not text else ".")


def printable(text: str) -> str:
    return _UNPRINTABLE.sub("\N{REPLACEMENT CHARACTER}", text.replace("\r\n", "\n"))


def shortened(text: str, limit: int) -> str:
    return text if len(text) <= limit else text[: limit - 1].rstrip() + "…"


def uncertainty(row: Mapping[str, Any]) -> str:
    """The interval of an accuracy or, failing that, its spread over seeds."""
    if known(row.get("accuracy_sd")) and not known(row.get("accuracy_low")):
        return f"SD {fixed(100 * row['accuracy_sd'], 1)} points"
    interval = span(percent(row.get("accuracy_low")), percent(row.get("accuracy_high")))
    return "" if interval == MISSING else interval


def distinct_labels(names: Sequence[str], limit: int) -> dict[str, str]:
    """A `label` for each name. Names that it would cut to the same one show the part where they differ."""
    labels = {name: label(name, limit) for name in names}
    for shared in [each for each, count in Counter(labels.values()).items() if count > 1]:
        alike = [name for name in labels if labels[name] == shared]
        same = takewhile(lambda letters: len(set(letters)) == 1, zip(*alike, strict=False))
        start = max(len(list(same)) - limit // 4, 0)
        for name in alike:
            labels[name] = shortened(
                label(f"…{_from_letter(name[start:])}" if start else name, len(name) + 1), limit
            )
    repeats = Counter(labels.values())
    return {
        name: f"{shown} ({number})" if repeats[shown] > 1 else shown
        for number, (name, shown) in enumerate(labels.items(), 1)
    }


def label(name: str, limit: int = 60) -> str:
    """A user's name for something, on one line and of bounded length. Both its ends are kept."""
    name = printable(" ".join(name.split()))
    return name if len(name) <= limit else f"{name[: limit // 2]}…{_from_letter(name[1 - limit // 2 :])}"


def _from_letter(end: str) -> str:
    """A vowel sign or an accent that was cut from its letter would be drawn on a dotted circle."""
    return "".join(dropwhile(lambda each: unicodedata.category(each).startswith("M"), end))


def duration(seconds: float) -> str:
    units = {"days": 86_400, "hours": 3600, "minutes": 60}
    name = next((name for name, size in units.items() if seconds >= 2 * size), "seconds")
    return f"{plain(seconds / units.get(name, 1))} {name}"
