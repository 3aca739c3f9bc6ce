"""The methods paragraph on a study's simulated users."""

from collections.abc import Iterator

from ringtrue.core.record import AuditRecord, StudyFindings
from ringtrue.core.settings import QUICK
from ringtrue.core.words import counted, label, listed
from ringtrue.report.methods import QUICK_DETECTOR, filter_sentences, held_out_sentence
from ringtrue.report.study.grid import SELECTIONS, Grid

_RULES = {
    "first": "the first valid candidate",
    "forest": "the one that a random forest found most human",
    "population": "a set distributed like the reference replies, chosen within blocks of authors",
    "cosine": "the one closest to the real reply (an oracle)",
}


def briefs_sentence(findings: StudyFindings) -> str:
    models = (
        findings.tables["cells"].filter(kind="generate", status="done")["model"].unique(maintain_order=True)
    )
    names = listed([label(model, 80) for model in models], 20)
    return (
        f"The posts of {names} were generated from each event’s description, without any real post."
        * bool(names)
    )


def users_paragraph(findings: StudyFindings, grids: list[Grid]) -> str:
    record = findings.record["users"]
    return " ".join(_sentences(record, grids)) if record and grids else ""


def _sentences(record: AuditRecord, grids: list[Grid]) -> Iterator[str]:
    settings, cells = record["settings"], [cell for grid in grids for cell in grid.cells]
    models, recipes = (list(dict.fromkeys(cell[name] for cell in cells)) for name in ("model", "recipe"))
    yield (
        f"We simulated the users of {counted(len(grids), 'data set')} with "
        f"{listed([label(model, 80) for model in models], 20)}, "
        f"using ringtrue {record['versions']['ringtrue']} "
        f"({settings['protocol']} protocol, seed {settings['seed']}) and the recipes {listed(recipes, 20)} "
        "(Pagan et al., 2025). Each author’s replies were split, and no test reply reached a prompt."
    )
    used = {cell["selection"] for cell in cells}
    yield f"Of each message’s candidates we kept {'; or '.join(_RULES[n] for n in SELECTIONS if n in used)}."
    if "forest" in used:
        learned = (
            "the very replies that it was judged against (an oracle)"
            if settings["protocol"] == "paper"
            else "training replies"
        )
        yield f"The forest learned from {learned}; unlike CHAT’s, it did not see toxicity."
    if used & {"forest", "population"}:
        yield "Figures that a selection optimised are marked, and are no evidence of realism."
    yield from filter_sentences(record)
    detectors = dict.fromkeys(cell["detector"] for cell in cells if cell["accuracy"] is not None)
    if names := [QUICK_DETECTOR if name == QUICK else f"fine-tuned {name}" for name in detectors]:
        yield f"Detectability is the balanced accuracy of {' or '.join(names)}."
        if settings["split"] == "row":
            yield "We give its mean and standard deviation over three stratified 80/20 splits by row."
        else:
            yield held_out_sentence(record, grids[0].findings.tables["detection"].drop_nulls("selection"))
    for model in record["models"]:
        if model["role"] == "similarity":
            yield (
                f"Fidelity is the median cosine between embeddings by {model['name']} of a reply and the "
                "real one (Reimers and Gurevych, 2019)."
            )
            break
    if len(recipes) > 1:
        yield "Each model’s best recipe was chosen on half of the authors and is reported on the other half."
    if missing := [label(each["measure"]) for each in record["not_measured"]]:
        yield f"We did not measure {' or '.join(dict.fromkeys(missing))}."
