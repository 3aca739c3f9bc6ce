"""What makes the comparison doubtful: the flagged checks, each stated once."""

from dataclasses import dataclass

from ringtrue.comparison.analyses.checks import CHECKS, Check
from ringtrue.comparison.analyses.examples import EXAMPLES
from ringtrue.core.schema import POOLED
from ringtrue.core.words import label, listed, sentence, shortened
from ringtrue.report.page import Quote
from ringtrue.report.source import Source

_TITLES = {
    "copying": "Copying",
    "templates": "Templates",
    "artefacts": "One-sided artefacts",
    "sample_size": "Sample size",
    "language": "Language",
    "dependence": "Dependence",
    "twins": "Twins",
    "relevance": "Relevance",
}


@dataclass(frozen=True)
class Doubt:
    title: str
    message: str
    quotes: list[Quote]


def check_title(check: str) -> str:
    return _TITLES.get(check, check)


def doubts(sources: list[Source]) -> list[Doubt]:
    flagged: dict[str, list[tuple[Source, Check]]] = {}
    for source in sources:
        for row in source.rows(CHECKS) + source.event_rows(CHECKS):
            if row["flagged"]:
                flagged.setdefault(row["check"], []).append((source, row))
    return [_doubt(check, cases, len(sources)) for check, cases in flagged.items()]


def _doubt(check: str, cases: list[tuple[Source, Check]], source_count: int) -> Doubt:
    """Worded by its worst case; the other events and sources are only named."""
    source, first = max(cases, key=lambda case: (case[1]["event"] == POOLED, case[1]["severity"] or 0))
    own = [row for each, row in cases if each is source]
    title = check_title(check) + (f" in {label(first['event'])}" if first["event"] != POOLED else "")
    title += f", for {source.title}" if source_count > 1 else ""
    parts = list(dict.fromkeys(sentence(row["message"]) for row in own if row["event"] == first["event"]))
    events = list(dict.fromkeys(label(row["event"]) for row in own if row["event"] != first["event"]))
    if events and len(events) < len(source.events):
        parts.append(f"{'Flagged' if first['event'] == POOLED else 'Also flagged'} in {listed(events, 4)}.")
    others = list(dict.fromkeys(each.title for each, _ in cases if each is not source))
    if others:
        everyone = len(others) == source_count - 1 > 2
        parts.append(f"Also flagged for {'every other source' if everyone else listed(others, 4)}.")
    examples = source.rows(EXAMPLES) + source.event_rows(EXAMPLES)
    texts = dict.fromkeys(
        (row["side"], row["text"]) for row in examples if row["kind"] == check and row["text"]
    )
    return Doubt(title, " ".join(parts), [Quote(side, shortened(text, 160)) for side, text in texts][:2])
