"""The posts that the detector is most and least sure of."""

from ringtrue.comparison.analyses.examples import EXAMPLES, Example
from ringtrue.core.words import percent, shortened
from ringtrue.report.page import Block, Quote, Quotes
from ringtrue.report.source import Source

_KINDS = {
    "most_sure": "The detector is surest of these",
    "least_sure": "It is least sure of these",
    "most_wrong": "It is most wrong about these",
}
_EACH_SIDE = 3
_CHARACTERS = 420


def blocks(source: Source) -> list[Block]:
    if not source.findings.record["settings"]["examples"]:
        return ["Example posts were left out on request."]
    rows = source.rows(EXAMPLES) + source.event_rows(EXAMPLES)
    groups = [Quotes(title, quotes(rows, kind)) for kind, title in _KINDS.items()]
    shown = [group for group in groups if group.quotes]
    return ["Author names and mentions are masked.", *shown] if shown else []


def quotes(rows: list[Example], kind: str) -> list[Quote]:
    return [
        Quote(side, shortened(row["text"], _CHARACTERS), _odds(row["probability_synthetic"]))
        for side in ("observed", "synthetic")
        for row in [row for row in rows if (row["kind"], row["side"]) == (kind, side) and row["text"]][
            :_EACH_SIDE
        ]
    ]


def _odds(probability: float | None) -> str:
    return (
        ""
        if probability is None
        else f"judged {percent(min(max(probability, 1e-9), 1 - 1e-9))} likely synthetic"
    )
