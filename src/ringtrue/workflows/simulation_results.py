"""What `simulate` and `generate` return, and how both write their folders."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from importlib.metadata import version
from importlib.util import find_spec
from pathlib import Path
from typing import Any

import polars as pl

from ringtrue.core.errors import ExternalError, InputError
from ringtrue.core.folders import Folder
from ringtrue.core.streams import Shown
from ringtrue.core.table_files import write_posts
from ringtrue.simulation.drawing import Drawing, Drawn, Task
from ringtrue.simulation.engines.local import LocalEngine
from ringtrue.simulation.engines.spending import THINKING_FIX, Size, total
from ringtrue.simulation.prompts import Platform
from ringtrue.simulation.settings import ModelSettings
from ringtrue.simulation.store import Store

WORK = "work"


@dataclass(frozen=True, repr=False)
class DryRun(Shown):
    prompt_tokens: int  # estimated for a server
    prompt: str  # the first, in full
    # The ceiling on a server: with personas, probes, redrawing and retries.
    max_requests: int = 0
    max_prompt_tokens: int = 0
    max_completion_tokens: int = 0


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
        + "".join(f" {line}" for line in _without_effect(settings, drawing))
    )


def _without_effect(settings: ModelSettings, drawing: Drawing) -> Iterator[str]:
    if not isinstance(engine := drawing.engine, LocalEngine):
        if settings.dtype != "auto":
            yield "--dtype has no effect, since the server chooses the precision."
        return
    if settings.extra_body:
        yield "--extra-body has no effect without a server."
    if settings.reasoning_effort and not engine.tokenizer.takes_effort:
        yield "--reasoning-effort has no effect, since it changes nothing in this model's prompt."


def plan(
    drawing: Drawing,
    tasks: Sequence[Task],
    preface: Sequence[str],
    *,
    exact: bool,
    personas: tuple[Size, Size] | None = None,
) -> DryRun:
    """`exact` is false for a server. `personas` is their first round and ceiling, if a server writes them."""
    fits = [(task, cuts) for task in tasks if (cuts := drawing.fit(task)) is not None]
    if not fits:
        raise _too_long(drawing.sampling.max_new_tokens)
    prompts = [task.prompt(cuts) for task, cuts in fits]
    tokens = sum(map(drawing.engine.count_tokens, prompts))
    calls = sum(-(-task.wanted // (drawing.listed or 1)) for task, _ in fits)
    first, ceiling = personas or (Size(), Size())
    fewest, most = (total([first, Size() if exact else drawing.size(tasks, each)]) for each in (None, 1))
    ceiling = total([ceiling, Size() if exact else drawing.ceiling(tasks)])
    lines = [
        *preface,
        f"{len(prompts):,} prompts of {'' if exact else 'roughly '}{tokens:,} tokens in all. {calls:,} "
        f"completions of at most {calls * drawing.sampling.max_new_tokens:,} tokens, before redrawing.",
        *_on_a_server(fewest, most, ceiling, with_personas=bool(personas)),
        *_fitting(sum(cuts > 0 for _, cuts in fits), len(tasks) - len(fits)),
        f"\nThe first prompt:\n\n{prompts[0]}",
    ]
    return DryRun("\n".join(lines), tokens, prompts[0], *ceiling)


def _on_a_server(fewest: Size, most: Size, ceiling: Size, *, with_personas: bool) -> Iterator[str]:
    if most.requests:
        further = f"{'the personas, ' if with_personas else ''}the probe, redrawing and retries"
        yield f"On the server, with {further}: at most {ceiling}."
        yield f"If nothing is drawn again: {most}."
    if fewest != most:
        yield f"If it also gives all of a prompt's completions for one request: {fewest}."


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
    if filtered := counts.get("filtered"):
        blocked = counts["filtered_prompts"]
        yield (
            f"A content filter blocked {filtered:,} answers ({filtered / counts['drawn']:.1%}), and left "
            f"{blocked:,} of {counts['prompts']:,} prompts ({blocked / counts['prompts']:.1%}) without any. "
            "What it lets through is no random sample, so report these rates."
        )
    if "unfinished_thinking" in counts["rejected"]:
        yield f"Thinking that is cut off favours the answers that need little. {THINKING_FIX}"
    if counts["trimmed"]:
        yield f"{counts['trimmed']:,} ran past a limit and were trimmed to their last whole sentence."
    yield from _fitting(counts["shortened"], counts["too_long"])
    if short := counts.get("messages_short_of_candidates"):
        yield (
            f"{short:,} of {counts['prompts']:,} messages have fewer candidates than were asked for, "
            f"and {counts['messages_without_candidates']:,} have none."
        )


def describe_usage(*counts: Mapping[str, Any] | None) -> Iterator[str]:
    """Of a run's posts and its personas together."""
    used: Counter[str] = Counter()
    for each in filter(None, counts):
        used.update(each["usage"])
    if used["prompt_tokens"] or used["requests"]:
        yield (
            f"It took {used['prompt_tokens']:,} prompt and {used['completion_tokens']:,} completion tokens"
            + (f" ({used['thinking_tokens']:,} of them thinking)" if used["thinking_tokens"] else "")
            + (f", in {used['requests']:,} requests." if used["requests"] else ".")
        )
        if uncounted := used["uncounted_requests"]:
            yield f"That leaves out {uncounted:,} requests for which the server gave no count."
        if uncounted := used["uncounted_prompts"]:
            yield f"That leaves out {uncounted:,} prompts that an earlier release answered without counting."


def require_output(counts: Mapping[str, Any], drawing: Drawing, store: Store) -> None:
    """A run that made nothing must not replace the tables of one that did."""
    if not counts["drawn"]:
        raise _too_long(drawing.sampling.max_new_tokens)
    if counts["rejection_rate"] == 1:
        if "unfinished_thinking" in counts["rejected"]:
            fix = THINKING_FIX
        elif counts["filtered"]:
            fix = "The server's content filter blocked it. Choose another service, or a local model."
        else:
            change = "Raise --max-new-tokens" if "cut_off" in counts["rejected"] else "Check --kind"
            fix = f"{change}, or choose another model."
        raise ExternalError(
            f"The model wrote nothing usable. {next(describe_counts(counts))} Its attempts are in "
            f"{store.folder}. {fix}"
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
    names = ("httpx2",) if settings.server else ("torch", "transformers", "peft")
    return {name: version(name) for name in names if find_spec(name)}


def claim_run(folder: Folder, tables: Sequence[str], inputs: Sequence[Path] = ()) -> None:
    folder.claim([*(f"{name}.csv" for name in tables), f"{WORK}/.ours"], inputs)


def save_run(folder: Folder, tables: Mapping[str, pl.DataFrame], record: Mapping[str, Any]) -> None:
    """A run's tables are replaced together at its end. Until then, its work goes to the store."""
    with folder.staged({**record, "rows": {name: len(table) for name, table in tables.items()}}) as stage:
        for name, table in tables.items():
            write_posts(table, stage / f"{name}.csv")
