"""The `generate` verb: a public's posts about an event, from its brief."""

from collections.abc import Mapping, Sequence
from dataclasses import asdict
from pathlib import Path
from typing import Any

import polars as pl

from ringtrue.core import options as option
from ringtrue.core.files import expanded
from ringtrue.core.folders import Folder
from ringtrue.core.options import with_help
from ringtrue.core.progress import note, quietly
from ringtrue.core.record import GENERATION_FILE
from ringtrue.core.schema import POST_SCHEMA
from ringtrue.core.tables import Frame
from ringtrue.simulation.drawing import tally, valid
from ringtrue.simulation.public import Batch, Brief, PublicSimulation, read_brief
from ringtrue.simulation.settings import GenerateSettings, from_keywords, validated
from ringtrue.simulation.store import Store
from ringtrue.workflows import simulation_results as runs
from ringtrue.workflows.simulation_results import WORK, DryRun, GenerationResult

_TABLES = ("posts", "prompts", "rejected")
_FURTHER = {"role": pl.String, "stance": pl.String, "probability": pl.Float64, "batch": pl.String}


@with_help(option.GENERATE)
def generate(
    brief: str | Path | Mapping[str, Any],
    *,
    model: str | Path,
    out: str | Path = option.GENERATE_OUT.default,
    n_posts: int | None = None,
    verbalized: int | None = None,
    platform: str | None = None,
    one_line: bool | None = None,
    server: str | None = None,
    kind: str = option.KIND.default,
    context: int | None = None,
    prompts: str | Path | None = None,
    temperature: float = option.TEMPERATURE.default,
    top_p: float = option.TOP_P.default,
    top_k: int = option.TOP_K.default,
    max_new_tokens: int = option.MAX_NEW_TOKENS.default,
    reasoning_effort: str | None = None,
    extra_body: Mapping[str, Any] | None = None,
    dtype: str = option.DTYPE.default,
    concurrency: int = option.CONCURRENCY.default,
    timeout: float = option.TIMEOUT.default,
    protocol: str = option.PROTOCOL.default,
    seed: int = option.SEED.default,
    device: str = option.DEVICE.default,
    dry_run: bool = False,
    quiet: bool = False,
) -> GenerationResult | DryRun:
    """Have a model write a public's posts about an event, with roles and stances in the brief's shares.

    `brief` is a TOML file, or a dict with its keys. No real post enters a prompt. `verbalized=5` asks for
    five posts and their probabilities in each call, which tends to vary them more. The same call resumes.
    """
    keywords = {
        name: value for name, value in locals().items() if name not in ("brief", "out", "dry_run", "quiet")
    }
    settings = from_keywords(GenerateSettings, keywords)
    if isinstance(brief, Mapping):
        event = validated(Brief, {"name": "event", **brief}, "the brief")
    else:
        event = read_brief(expanded(brief))
    with quietly(quiet):
        return plan_generation(event, settings) if dry_run else run_generation(event, settings, expanded(out))


def _describe(public: PublicSimulation) -> list[str]:
    return [
        f"{sum(public.quotas.values()):,} posts about {public.brief.name}, "
        f"in {len(public.quotas):,} groups by role and stance.",
        *public.template.notes,
        runs.describe_prompting(public.settings, public.drawing, public.platform),
    ]


def plan_generation(brief: Brief, settings: GenerateSettings) -> DryRun:
    public = PublicSimulation(brief, settings)
    tasks = [task for _, task in public.tasks(public.quotas)]
    return runs.plan(public.drawing, tasks, _describe(public), exact=not settings.server)


def run_generation(
    brief: Brief, settings: GenerateSettings, folder: Path, *, work: Path | None = None
) -> GenerationResult:
    output, store = Folder(folder, GENERATION_FILE), Store(work or folder / WORK)
    runs.claim_run(output, _TABLES)
    public = PublicSimulation(brief, settings)
    notes = _describe(public)
    note("\n".join(notes))
    engine = public.drawing.engine.describe()
    with output.held(wait=True):
        batches = public.run(store)
        outcomes = [batch.drawn for batch in batches]
        posts = _posts(
            batches, brief.name, runs.source_name(settings, "verbalized" if settings.verbalized else None)
        )
        counts = tally(outcomes) | {"wanted": sum(public.quotas.values()), "posts": posts.height}
        runs.require_output(counts, public.drawing, store)
        tables = {"posts": posts, **runs.log_tables(outcomes, "batch")}
        record = {
            "settings": settings.model_dump(mode="json"),
            "brief": brief.model_dump(mode="json"),
            "versions": runs.library_versions(settings),
            "platform": asdict(public.platform),
            "engine": engine,
            "counts": counts,
            "notes": notes,
        }
        runs.save_run(output, tables, record)
    lines = [
        f"Wrote {posts.height:,} posts to {folder}.",
        *runs.describe_counts(counts),
        *runs.describe_usage(counts),
    ]
    if short := counts["wanted"] - posts.height:
        lines.append(f"That is {short:,} fewer than asked for, so roles and stances may miss their shares.")
    frames = {name: Frame(table) for name, table in tables.items()}
    return GenerationResult("\n".join(lines), folder, record, **frames)


def _posts(batches: Sequence[Batch], event: str, source: str) -> pl.DataFrame:
    rows = [
        {
            "id": f"{batch.drawn['name']}/{number}",
            "text": verdict["text"],
            "event": event,
            "source": source,
            **batch.group._asdict(),
            "probability": verdict.get("probability"),
            "batch": batch.drawn["name"],
        }
        for batch in batches
        for number, verdict in enumerate(valid(batch.drawn), start=1)
    ]
    return pl.from_dicts(rows, {**POST_SCHEMA, **_FURTHER})
