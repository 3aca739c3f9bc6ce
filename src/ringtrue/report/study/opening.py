"""A study's first screen, which the page, the notebook and the terminal share."""

from dataclasses import dataclass

from ringtrue.core.record import StudyResults
from ringtrue.core.settings import CHANCE
from ringtrue.core.words import counted, fixed, label, listed, percent, shortened, uncertainty
from ringtrue.report.overview import not_measured
from ringtrue.report.sections.advice import Advice, advice
from ringtrue.report.sections.checks import Doubt, doubts
from ringtrue.report.source import Source, detector_title
from ringtrue.report.study.grid import Grid, StudyCell, grids_of

_FAILURES, _ADVISED = 5, 3
_SHARING = "This folder can be shared. The folder beside it whose name ends in -work holds every post."


@dataclass(frozen=True)
class Opening:
    title: str
    facts: list[str]
    failures: list[str]
    answers: list[str]  # one paragraph for each event with simulated users
    advice: list[Advice]  # for the simulation of each event that is hardest to detect
    doubts: list[Doubt]
    not_measured: list[tuple[str, str]]
    sharing: str


def opening(results: StudyResults) -> Opening:
    record, grids = results.record, grids_of(results)
    facts = [counted(len(record["events"]), "event")]
    if record["publics"]:
        facts.append(counted(len(record["publics"]["sources"]), "synthetic public"))
    if len(cells := results.tables["counts"].drop_nulls("selection")):
        facts += [counted(cells[name].n_unique(), name) for name in ("model", "recipe", "selection")]
    facts += ["paper protocol"] if record["design"]["protocol"] == "paper" else []
    return Opening(
        title=label(record["name"], 90),
        facts=facts,
        failures=_failures(results),
        answers=list(map(_answer, grids)),
        advice=[advice(each, named=True) for grid in grids[:_ADVISED] if (each := _hardest(grid))],
        doubts=doubts([source for grid in grids for source in grid.sources.values()]),
        not_measured=not_measured(record["users"]) if record["users"] else [],
        sharing=_SHARING if record["design"]["audit"]["no_examples"] else "",
    )


def _failures(results: StudyResults) -> list[str]:
    cells = results.tables["cells"]
    failed, skipped = cells.filter(status="failed").to_dicts(), cells.filter(status="skipped").height
    lines = [
        f"Failed: {row['kind']} {label(row['source'] or 'the files', 90)}, on {label(row['event'])}. "
        + shortened(row["message"], 400)
        for row in failed[:_FAILURES]
    ]
    if failed:
        rest = f"{counted(len(failed), 'cell')} failed and {skipped:,} could not run for it"
        lines.append(f"The study is incomplete: {rest}. cells.csv lists them.")
    return lines


def _hardest(grid: Grid) -> Source | None:
    """Of those whose figure is evidence, where there are any."""

    def order(cell: StudyCell) -> tuple[bool, float]:
        return bool(cell["oracle"] or cell["optimised"]), cell["accuracy"] or 1

    return grid.sources[min(grid.cells, key=order)["source"]] if grid.cells else None


def _answer(grid: Grid) -> str:
    tested = [cell for cell in grid.cells if cell["accuracy"] is not None]
    if not tested:
        return f"On {label(grid.event)}, no detector could be tested."
    # An oracle, or a selection that aimed at this detector, is no evidence of realism.
    fair = [cell for cell in tested if not (cell["oracle"] or cell["optimised"])]
    parts = []
    if fair:
        lowest, highest = (pick(fair, key=lambda cell: cell["accuracy"]) for pick in (min, max))
        sorts = _figure(grid, lowest)
        sorts = sorts if lowest is highest else f"from {sorts} to {_figure(grid, highest)}"
        name = detector_title(lowest["detector"]).replace("Quick", "the quick")
        parts.append(
            f"On {label(grid.event)}, {name}’s accuracy was {sorts}, where {percent(CHANCE)} is chance."
        )
    if aimed := [cell for cell in tested if cell["optimised"] and not cell["oracle"]]:
        cell = min(aimed, key=lambda cell: cell["accuracy"])
        parts.append(
            f"Selection against this detector, which flatters the figure, reached {_figure(grid, cell)}."
        )
    if medians := [cell["median"] for cell in grid.cells if cell["median"] and not cell["oracle"]]:
        ends = dict.fromkeys((fixed(min(medians)), fixed(max(medians))))
        parts.append(f"The median cosine to the real reply was {' to '.join(ends)}.")
    if seeing := dict.fromkeys(cell["selection"] for cell in tested if cell["oracle"]):
        parts.append(f"Left aside here, for having seen the real replies: {listed(list(seeing))}.")
    if untested := sum(cell["outcome"] == "untested" for cell in grid.cells):
        parts.append(
            f"For {untested:,} of the {len(grid.cells):,} audits no test was possible, so their accuracies "
            "support no claim; verdicts.csv says why."
        )
    if len(tested) > 2:
        parts.append("The lowest of many figures owes something to chance.")
    return " ".join(parts)


def _figure(grid: Grid, cell: StudyCell) -> str:
    details = filter(None, [uncertainty(cell), grid.cell_title(cell)])
    return f"{percent(cell['accuracy'])} ({'; '.join(details)})"
