"""The methods paragraph on a study's simulated users."""

from collections.abc import Iterator

import polars as pl

from ringtrue.core.record import AuditRecord, Results, StudyResults
from ringtrue.core.schema import POOLED
from ringtrue.core.words import counted, label, listed
from ringtrue.report import methods
from ringtrue.report.study.grid import Grid
from ringtrue.selection.methods import METHODS
from ringtrue.simulation.settings import FITTED


def briefs_sentence(results: StudyResults) -> str:
    models = (
        results.tables["cells"].filter(kind="generate", status="done")["model"].unique(maintain_order=True)
    )
    names = listed([label(model, 80) for model in models], 20)
    return (
        f"The posts of {names} were generated from each event’s description, without any real post."
        if names
        else ""
    )


def users_paragraph(results: StudyResults, grids: list[Grid]) -> str:
    record = results.record["users"]
    return " ".join(_sentences(record, grids)) if record and grids else ""


def _sentences(record: AuditRecord, grids: list[Grid]) -> Iterator[str]:
    settings, cells = record["settings"], [cell for grid in grids for cell in grid.cells]
    models = list(dict.fromkeys(cell["model"] for cell in cells))
    recipes = list(dict.fromkeys(cell["recipe"] for cell in cells))
    yield (
        f"We simulated the users of {counted(len(grids), 'data set')} with "
        f"{listed([label(model, 80) for model in models], 20)}, using {methods.release(record)} and the "
        f"recipes {listed(recipes, 20)}{'' if recipes == [FITTED] else ' (Pagan et al., 2025)'}. "
        "No test reply reached a prompt."
    )
    if FITTED in recipes:
        yield (
            f"The recipe {FITTED} is ringtrue’s own: it fine-tunes the model on training replies, and "
            "may raise the odds of each author’s own words. Training replies that were set aside chose how "
            "far, and the temperature where the study sets none. The model’s attention to a message may be "
            "tuned to give the training replies’ relevance, so a like relevance is no independent evidence."
        )
    used = [method for method in METHODS if any(cell["selection"] == method.name for cell in cells)]
    yield f"Of each message’s candidates we kept {'; or '.join(method.rule for method in used)}."
    for method in (each for each in used if each.reference == "others"):
        is_oracle = method.sees_answers(settings["protocol"])
        learned = (
            "the very replies that it was judged against (an oracle)" if is_oracle else "training replies"
        )
        yield f"The {method.name} selection learned from {learned}."
    if any(method.aims for method in used):
        yield "Figures that a selection optimised are marked, and are no evidence of realism."
    tables = {
        name: table.drop_nulls("selection").with_columns(event=pl.lit(POOLED))
        for name, table in grids[0].results.tables.items()
    }
    for part in (
        methods.filter_sentences,
        methods.language_sentences,
        methods.question_sentences,
        methods.similarity_sentences,
    ):
        yield from part(Results(tables, record))
    if len(recipes) > 1:
        yield "Each model’s best recipe was chosen on half of the authors and is reported on the other half."
    yield from methods.missing_sentences(record)
