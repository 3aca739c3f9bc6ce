"""The remark under the first screen’s chart: one source’s baselines, or the ranking of several."""

from ringtrue.comparison.detectors.accuracy import Detection
from ringtrue.core.settings import LENGTH
from ringtrue.core.tables import is_listed
from ringtrue.core.words import listed, percent
from ringtrue.report.sections.ranking import ranked
from ringtrue.report.source import DAGGER, Source


def remark(sources: list[Source]) -> str:
    return _baselines(sources[0]) if len(sources) == 1 else _ranking(sources)


def _baselines(source: Source) -> str:
    sentences = {
        (LENGTH, "synthetic"): "Length alone gives {}.",
        (source.detector, "floor"): "On two halves of the real posts, the detector scores {}.",
    }
    rows = ((text, source.detections.get(key)) for key, text in sentences.items())
    return " ".join(text.format(_scored(row)) for text, row in rows if row and row["accuracy"] is not None)


def _scored(row: Detection) -> str:
    """With few authors a baseline can be far from 50% by chance, which only its interval shows."""
    low, high = row["accuracy_low"], row["accuracy_high"]
    return percent(row["accuracy"]) + ("" if None in (low, high) else f" ({percent(low)} to {percent(high)})")


def _ranking(sources: list[Source]) -> str:
    order = ranked(sources)
    if len(order) < 2:
        return "The sources could not be ranked."
    first, best = order[0]
    ties = [source.marked_title for source, _ in order[1:] if is_listed(source.name, best["tied_with"])]
    if not ties:
        parts = [f"The hardest to detect is {first.marked_title}."]
    elif len(order) == 2:
        parts = ["The difference between the two ranked sources is within noise."]
    else:
        parts = [f"The hardest to detect, {first.marked_title}, is within noise of {listed(ties, 4)}."]
    names = {source.name for source, _ in order}
    if unranked := [source.title for source in sources if source.name not in names]:
        parts.append(f"The ranking leaves out {listed(unranked)}.")
    if optimised := [source.title for source, row in order if row["optimised"]]:
        parts.append(f"The figure flatters {listed(optimised)}, selected against this detector ({DAGGER}).")
    return " ".join(parts)
