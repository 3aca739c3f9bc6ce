"""What `simulate` and `generate` return, and how both write their folders."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from importlib.metadata import version
from importlib.util import find_spec
from pathlib import Path
from typing import Any

import polars as pl

from ringtrue.core.errors import ExternalError, InputError
from ringtrue.core.folders import Folder
from ringtrue.simulation.drawing import Drawing, Drawn, Task
from ringtrue.simulation.platforms import Platform
from ringtrue.simulation.settings import ModelSettings
from ringtrue.simulation.store import Store
from ringtrue.workflows.shown import Shown

WORK = "work"


@dataclass(frozen=True, repr=False)
class DryRun(Shown):
    n_prompts: int
    prompt_tokens: int  # estimated for a server
    prompt: str  # the first, in full


@dataclass(frozen=True, repr=False, eq=False)
class _Written(Shown):
    folder: Path
    record: Mapping[str, Any] = field(compare=False)
    prompts: pl.DataFrame
    rejected: pl.DataFrame


@dataclass(frozen=True, repr=False, eq=False)
class SimulationResult(_Written):
    observed: pl.DataFrame
    reference: pl.DataFrame
    candidates: pl.DataFrame
    personas: pl.DataFrame


@dataclass(frozen=True, repr=False, eq=False)
class GenerationResult(_Written):
    posts: pl.DataFrame


def source_name(settings: ModelSettings, variant: str | None) -> str:
    model = Path(settings.model).resolve().name if settings.model in (".", "..") else settings.model
    return " ".join(filter(None, [model.rstrip("/").rpartition("/")[2], variant]))


def describe_prompting(settings: ModelSettings, drawing: Drawing, platform: Platform) -> str:
    kind, other = ("an instruct", "base") if drawing.engine.instruct else ("a base", "instruct")
    ends = ["at the first line break"] if platform.one_line else []
    ends += [f"within {platform.max_characters} characters"] if platform.max_characters else []
    return (
        f"{settings.model} is prompted as {kind} model"
        + (f" (or give --kind {other})" if settings.kind == "auto" else "")
        + f", for {platform.name}."
        + (f" A post ends {' and '.join(ends)}." if ends else "")
    )


def plan(drawing: Drawing, tasks: Sequence[Task], preface: Sequence[str], *, exact: bool) -> DryRun:
    fits = [(task, cuts) for task in tasks if (cuts := drawing.fit(task)) is not None]
    if not fits:
        raise _too_long(drawing.sampling.max_new_tokens)
    prompts = [task.prompt(cuts) for task, cuts in fits]
    tokens = sum(map(drawing.engine.count_tokens, prompts))
    calls = sum(-(-task.wanted // (drawing.listed or 1)) for task, _ in fits)
    lines = [
        *preface,
        f"{len(prompts):,} prompts of {'' if exact else 'roughly '}{tokens:,} tokens in all. {calls:,} "
        f"completions of at most {calls * drawing.sampling.max_new_tokens:,} tokens, before redrawing.",
        *_fitting(sum(cuts > 0 for _, cuts in fits), len(tasks) - len(fits)),
        f"\nThe first prompt:\n\n{prompts[0]}",
    ]
    return DryRun("\n".join(lines), len(prompts), tokens, prompts[0])


def _too_long(max_new_tokens: int) -> InputError:
    return InputError(
        f"No prompt fits the model's context with {max_new_tokens:,} tokens left for the answer. "
        "Lower --max-new-tokens, or give the model a longer context."
    )


def _fitting(shortened: int, too_long: int) -> Iterator[str]:
    if shortened:
        yield f"{shortened:,} prompts lose examples to fit the model's context."
    if too_long:
        yield f"{too_long:,} prompts do not fit the model's context even without examples, and are left out."


def describe_counts(counts: Mapping[str, Any]) -> Iterator[str]:
    reasons = ", ".join(f"{reason} {count:,}" for reason, count in counts["rejected"].items())
    yield (
        f"Rejected {sum(counts['rejected'].values()):,} of {counts['drawn']:,} drawn "
        f"({counts['rejection_rate'] or 0:.1%}){': ' if reasons else ''}{reasons}."
    )
    if counts["trimmed"]:
        yield f"{counts['trimmed']:,} ran past a limit and were trimmed to their last whole sentence."
    yield from _fitting(counts["shortened"], counts["too_long"])
    if short := counts.get("messages_short_of_candidates"):
        yield (
            f"{short:,} of {counts['prompts']:,} messages have fewer candidates than were asked for, "
            f"and {counts['messages_without_candidates']:,} have none."
        )


def require_output(counts: Mapping[str, Any], drawing: Drawing, store: Store) -> None:
    """A run that made nothing must not replace the tables of one that did."""
    if not counts["drawn"]:
        raise _too_long(drawing.sampling.max_new_tokens)
    if counts["rejection_rate"] == 1:
        cut = {"cut_off", "unfinished_thinking"} & set(counts["rejected"])
        raise ExternalError(
            f"The model wrote nothing usable. {next(describe_counts(counts))} Its attempts are in "
            f"{store.folder}. {'Raise --max-new-tokens' if cut else 'Check --kind'}, or choose another model."
        )


def log_tables(outcomes: Sequence[Drawn], name: str) -> dict[str, pl.DataFrame]:
    """The prompts and the rejects, with the task's name in the column `name`."""
    text, number = pl.String, pl.Int64
    prompts = [
        (each["name"], each["prompt"], each["left_out"], each["too_long"], each["key"]) for each in outcomes
    ]
    rejects = [
        (each["name"], verdict["text"], verdict["reason"], verdict["seed"])
        for each in outcomes
        for verdict in each["verdicts"]
        if verdict["reason"]
    ]
    return {
        "prompts": pl.DataFrame(
            prompts,
            {name: text, "prompt": text, "left_out": number, "too_long": pl.Boolean, "key": text},
            orient="row",
        ),
        "rejected": pl.DataFrame(
            rejects, {name: text, "text": text, "reason": text, "seed": number}, orient="row"
        ),
    }


def library_versions(settings: ModelSettings) -> dict[str, str]:
    names = ("openai",) if settings.server else ("torch", "transformers", "peft")
    return {name: version(name) for name in names if find_spec(name)}


def claim_run(folder: Folder, tables: Sequence[str], inputs: Sequence[Path] = ()) -> None:
    folder.claim([*(f"{name}.csv" for name in tables), f"{WORK}/.ours"], inputs)


def save_run(folder: Folder, tables: Mapping[str, pl.DataFrame], record: Mapping[str, Any]) -> None:
    """A run's tables are replaced together at its end. Until then, its work goes to the store."""
    with folder.staged({**record, "rows": {name: len(table) for name, table in tables.items()}}) as stage:
        for name, table in tables.items():
            table.write_csv(stage / f"{name}.csv")
