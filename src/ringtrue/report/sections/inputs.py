"""What was read, what was dropped, and with which settings."""

from collections.abc import Iterator
from typing import Any

from ringtrue.comparison.tables import COUNTS
from ringtrue.core.record import AuditRecord, Results
from ringtrue.core.schema import POOLED
from ringtrue.core.words import MISSING, fixed, label, listed, shortened
from ringtrue.report.page import Block, Footnote, PageTable
from ringtrue.report.source import Source

_ROWS = 60
_NOTES = 100
_CHARACTERS = 2000


def blocks(results: Results, sources: list[Source]) -> Iterator[Block]:
    record = results.record
    yield from sharing(record.get("labels"))
    yield from notes(record["notes"], record)
    yield _counts(results, sources)
    yield from record_tables(record)
    # An author's name never appears on the page.
    reading = {key: "yes" if key == "exclude_author" else value for key, value in record["reading"].items()}
    names = {key: key.replace("_", " ").replace("lexicon", "seed lexicon").capitalize() for key in reading}
    cells = [
        {"Option": names[key], "Value": shortened(_shown(reading[key]), 2 * _CHARACTERS)} for key in reading
    ]
    yield PageTable("filters", "Filters and reading options", cells, text_columns=2)
    cells = [
        {"Name": key, "Value": _shown(value)}
        for key, value in (record["settings"] | record["versions"]).items()
    ]
    yield PageTable("settings", "Settings and versions", cells, text_columns=2, folded=True)


def sharing(labels: list[str] | None) -> Iterator[str]:
    if labels is not None:
        names = listed([f"“{label(each)}”" for each in labels], _NOTES) or "none"
        yield (
            "This folder was written for sharing. Posts, ids, the names of people and files, and the values "
            f"of filters are withheld. The labels that it takes from the inputs and options: {names}."
        )


def notes(own: list[str], record: AuditRecord | None) -> Iterator[Footnote]:
    """These notes, then those on the record's inputs."""
    inputs = record["inputs"] if record else []
    reading = (f"{label(each['name'], 80)}: {note}" for each in inputs for note in each["notes"])
    distinct = list(dict.fromkeys([*own, *reading]))
    yield from (Footnote(shortened(note, _CHARACTERS)) for note in distinct[:_NOTES])
    if len(distinct) > _NOTES:
        yield Footnote(f"The JSON file has all {len(distinct):,} notes.")


def _bounded(name: str, title: str, cells: list[dict[str, str]], text_columns: int) -> PageTable:
    caption = f"The first {_ROWS} of {len(cells):,} rows; the folder has them all." if cells[_ROWS:] else ""
    return PageTable(name, title, cells[:_ROWS], caption, text_columns)


def _reasons(dropped: dict[str, int]) -> str:
    return "; ".join(f"{label(reason)}: {count:,}" for reason, count in dropped.items() if count) or "none"


def _counts(results: Results, sources: list[Source]) -> PageTable:
    cells, events = [], results.record["events"]
    # Every source is compared with the same observed posts, which are listed once.
    sides = [("Observed", "observed", sources[0])] + [
        (f"Synthetic: {each.title}", "synthetic", each) for each in sources
    ]
    for event in [POOLED, *events][:_ROWS]:
        for title, side, source in sides[:_ROWS]:
            rows = {row["status"]: row for row in source.rows(COUNTS, event) if row["side"] == side}
            if kept := rows.pop("kept", None):
                dropped = _reasons({status: row["posts"] for status, row in rows.items()})
                own = {
                    "Side": title,
                    "Dropped": dropped,
                    "Kept": fixed(kept["posts"], 0),
                    "Authors": fixed(kept["authors"], 0),
                }
                cells.append({"Event": label(event)} | own if events else own)
    caption = "counts.csv has them all." if len(sides) * (1 + len(events)) > _ROWS else ""
    return PageTable("counts", "Posts kept and dropped", cells[:_ROWS], caption, 3 if events else 2)


def record_tables(record: AuditRecord, prefix: str = "") -> Iterator[PageTable]:
    cells = [
        {
            "Input": f"{label(each['name'], 80)} ({each['format']})",
            "Columns taken": "; ".join(f"{role}: {label(name)}" for role, name in each["columns"].items()),
            "Left out in reading": shortened(_reasons(each["dropped"]), _CHARACTERS),
            "Rows": fixed(each["rows"], 0),
        }
        for each in record["inputs"]
    ]
    yield _bounded(f"{prefix}inputs", "Inputs", cells, 3)
    cells = [
        {"Used for": label(each["role"]), "Model": label(each["name"], 80), "Revision": each["revision"][:12]}
        | {"Posts cut short": fixed(each["truncated"], 0)}
        for each in record["models"]
    ]
    yield _bounded(f"{prefix}models", "Models", cells, 3)


def _shown(value: Any) -> str:
    if isinstance(value, dict):
        return "; ".join(f"{key}: {_shown(each)}" for key, each in value.items())
    if isinstance(value, list | tuple):
        return listed([_shown(each) for each in value], 200) or MISSING
    if isinstance(value, bool):
        return "yes" if value else "no"
    return MISSING if value is None else str(value)
