"""`--require`: the questions that a simulation must pass, for a script that reruns it."""

from collections.abc import Iterator

from ringtrue.comparison.question import ANSWERS, PASS, VERDICTS
from ringtrue.comparison.questions import QUESTIONS
from ringtrue.comparison.reviews.progress import BETTER, CHANGE, PROGRESS
from ringtrue.core.errors import InputError
from ringtrue.core.record import Results
from ringtrue.core.settings import AuditSettings
from ringtrue.core.words import label


def check_required(settings: AuditSettings) -> None:
    known = [*(each.name for each in QUESTIONS), CHANGE]
    for name in settings.require:
        if name not in known:
            raise InputError(f"There is no question {name!r} for --require. Give one of: {', '.join(known)}.")
    if CHANGE in settings.require and not settings.against:
        raise InputError(f"--require {CHANGE} needs a baseline. Name it with --against.")


def unmet(results: Results) -> Iterator[str]:
    """A sentence for each source and required question without a pass. The baseline of a change is exempt."""
    settings = results.record["settings"]
    required, baseline = settings.get("require", ()), settings.get("against")
    for row in results.tables[VERDICTS.name].to_dicts():
        if row["question"] in required and row["source"] != baseline and row["standing"] != PASS:
            yield f"{label(row['source'])}, {row['question']}: {ANSWERS[row['standing']]}. {row['brief']}"
    for row in results.tables[PROGRESS.name].to_dicts() if CHANGE in required else ():
        if row["outcome"] != BETTER:
            answer = row["outcome"].replace("_", " ").capitalize()
            yield f"{label(row['source'])}, {CHANGE}: {answer}. {row['sentence']}"
