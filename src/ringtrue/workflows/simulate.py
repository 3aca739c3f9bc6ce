"""The `simulate` verb: candidate replies for real people's test messages."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import asdict
from pathlib import Path
from typing import Annotated, Any

import polars as pl
from pydantic import Field
from typing_extensions import TypedDict  # pydantic can check this one before Python 3.12

from ringtrue.core import options as option
from ringtrue.core.files import expanded
from ringtrue.core.folders import Folder
from ringtrue.core.options import flag, with_help
from ringtrue.core.progress import note, quietly
from ringtrue.core.record import SIMULATION_FILE, InputRecord
from ringtrue.core.tables import Frame
from ringtrue.posts.joining.authors import AuthorTable
from ringtrue.posts.joining.reading import files_of, read_real
from ringtrue.posts.options import READING, Data, ReadOptions
from ringtrue.simulation.drawing import tally, valid
from ringtrue.simulation.persona import SAMPLING
from ringtrue.simulation.recipe import attributes_of
from ringtrue.simulation.settings import FITTED, NEEDS_PART, SimulateSettings, from_keywords
from ringtrue.simulation.split import MIN_REPLIES, as_begun, begun_earlier, remember_begun
from ringtrue.simulation.store import Store
from ringtrue.simulation.users import Simulated, UserSimulation
from ringtrue.workflows import simulation_results as runs
from ringtrue.workflows.simulation_results import WORK, DryRun, SimulationResult

_TABLES = ("observed", "reference", "candidates", "personas", "prompts", "rejected")


class _Finished(TypedDict):
    """What a rerun reads of a run's record."""

    settings: dict[str, Any]
    inputs: Annotated[list[InputRecord], Field(min_length=1)]


@with_help((*option.SIMULATE, *READING))
def simulate(
    replies: Data,
    *,
    model: str | Path,
    recipe: str = option.RECIPE.default,
    out: str | Path = option.SIMULATE_OUT.default,
    label: str | None = None,
    author_table: Data | None = None,
    n_authors: int | None = None,
    n_replies: int = option.N_REPLIES.default,
    n_candidates: int = option.N_CANDIDATES.default,
    n_examples: int = option.N_EXAMPLES.default,
    split: str = option.SPLIT.default,
    platform: str | None = None,
    one_line: bool | None = None,
    persona_model: str | None = None,
    persona_server: str | None = None,
    lora: Mapping[str, float | str] | None = None,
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
    **reading: Any,
) -> SimulationResult | DryRun:
    """Have a model answer the messages that real people answered, as those people.

    The replies are split 80/20, by thread where the threads allow it. The `recipe` says what the model learns
    from the larger part: nothing (`baseline`), any of `persona+examples+retrieval+finetune`, or `fitted`,
    which trains it on pages of replies. It then writes `n_candidates` replies to each of an author's
    `n_replies` messages in the smaller part.

    The model runs in this process unless `server` names an OpenAI-compatible one. Each finished message is
    stored under `out`, and the same call resumes. `dry_run` counts the work and shows a prompt instead.
    """
    keywords = {
        name: value
        for name, value in locals().items()
        if name not in ("replies", "out", "label", "author_table", "dry_run", "quiet", "reading")
    }
    settings = from_keywords(SimulateSettings, keywords)
    options, folder = ReadOptions.of(reading, settings.protocol), expanded(out)
    with quietly(quiet):
        if not dry_run:
            runs.claim_run(
                Folder(folder, SIMULATION_FILE), _TABLES, [*files_of(replies), *files_of(author_table)]
            )
        begun = _earlier_splits(folder, replies, options)
        read = read_real(
            replies, as_begun(options, settings.split, begun), needs_time=settings.split == "time"
        )
        table = None if author_table is None else AuthorTable.read(author_table, options)
        attributes = attributes_of(table, read.posts) if table else None
        if dry_run:
            return plan_simulation(read.posts, settings, attributes, was_random="random" in begun)
        return run_simulation(
            read.posts,
            settings,
            folder,
            inputs=[*read.inputs, *([table.record] if table else [])],
            reading=options.stated(),
            label=label,
            attributes=attributes,
        )


def _key(inputs: Sequence[InputRecord]) -> str:
    """Of the first input, which holds replies."""
    return inputs[0]["sha256"]


def _earlier_splits(folder: Path, replies: Data, options: ReadOptions) -> list[str]:
    if not _begun_earlier(folder, "any"):  # which spares other folders a second reading
        return []
    with quietly(True):
        key = _key(read_real(replies, options).inputs)
    return _begun_earlier(folder, key).get(key, [])


def _begun_earlier(folder: Path, key: str) -> dict[str, list[str]]:
    finished = []
    if (folder / SIMULATION_FILE).exists():  # only a run that finished says what it split, and how
        record = Folder(folder, SIMULATION_FILE).record(_Finished)
        key, finished = _key(record["inputs"]), [str(record["settings"].get("split"))]
    return begun_earlier(Store(folder / WORK), [key], finished)


def plan_simulation(
    posts: pl.DataFrame,
    settings: SimulateSettings,
    attributes: pl.DataFrame | None = None,
    *,
    was_random: bool = False,
) -> DryRun:
    """Loads no weights, contacts no server and writes nothing."""
    simulation = UserSimulation(posts, settings, attributes, was_random=was_random)
    preface, personas = list(_describe(simulation)), {}
    if settings.uses("persona"):
        personas = dict.fromkeys(simulation.split.training, "[persona]")
        preface.append(
            f"{len(personas):,} personas are needed first. Each adds up to {SAMPLING.max_new_tokens} tokens "
            "to its author's prompts."
        )
    is_served = settings.server or settings.persona_server
    size = simulation.writer.size(simulation.split.training) if simulation.writer and is_served else None
    tasks = simulation.tasks(personas)
    return runs.plan(simulation.drawing, tasks, preface, exact=not settings.server, personas=size)


def run_simulation(
    posts: pl.DataFrame,
    settings: SimulateSettings,
    folder: Path,
    *,
    inputs: Sequence[InputRecord],
    work: Path | None = None,
    reading: Mapping[str, Any] | None = None,
    label: str | None = None,
    attributes: pl.DataFrame | None = None,
) -> SimulationResult:
    """Runs that are given one `work` folder share their personas, adapters and messages."""
    output, store = Folder(folder, SIMULATION_FILE), Store(work or folder / WORK)
    begun = _begun_earlier(folder, _key(inputs))
    was_random = "random" in begun.get(_key(inputs), ())
    simulation = UserSimulation(posts, settings, attributes, was_random=was_random)
    notes = list(_describe(simulation))
    note("\n".join(notes))
    simulation.drawing.engine.describe()  # a dead server then leaves no folder behind
    with output.held(wait=True):
        remember_begun(store, begun)
        simulated = simulation.run(store)
        sizes = [len(valid(drawn)) for drawn in simulated.outcomes]
        counts = tally(simulated.outcomes) | {
            "candidates": sum(sizes),
            "messages_short_of_candidates": sum(size < settings.n_candidates for size in sizes),
            "messages_without_candidates": sizes.count(0),
        }
        runs.require_output(counts, simulation.drawing, store)
        tables = _tables(
            simulation, simulated, (label or "").strip() or runs.source_name(settings, settings.recipe)
        )
        record = {
            "settings": simulation.settings.model_dump(mode="json"),
            "reading": dict(reading or {}),
            "inputs": list(inputs),
            "versions": runs.library_versions(settings),
            "platform": asdict(simulation.platform),
            "split": simulation.split.counts,
            **simulated.record,
            "counts": counts,
            "notes": notes,
        }
        runs.save_run(output, tables, record)
    lines = *_summarise(counts, folder), *runs.describe_usage(counts, record["personas"])
    frames = {name: Frame(table) for name, table in tables.items()}
    return SimulationResult("\n".join(lines), folder, record, **frames)


def _describe(simulation: UserSimulation) -> Iterator[str]:
    counts, settings = simulation.split.counts, simulation.settings
    if unusable := counts["incomplete"] + counts["repeated"]:
        yield (
            f"Left out {unusable:,} of {counts['read']:,} rows: {counts['incomplete']:,} lack an author, "
            f"a text, a parent or what the split needs, and {counts['repeated']:,} repeat another."
        )
    yield (
        f"{counts['eligible_authors']:,} of {counts['authors']:,} authors are eligible, with at least "
        f"{MIN_REPLIES} replies. Simulating {counts['chosen_authors']:,}: "
        f"{counts['messages']:,} test messages and {counts['training']:,} training replies."
    )
    if short := counts["authors_short_of_messages"]:
        yield f"{short:,} authors have fewer than {settings.n_replies} test messages."
    if counts["withheld"] or counts["answers_test_reply"]:
        yield (
            f"To keep the test replies out of all prompts, {counts['withheld']:,} other training replies and "
            f"{counts['answers_test_reply']:,} test messages are not used."
        )
    if counts["authors_without_training"]:
        yield f"{counts['authors_without_training']:,} simulated authors have no training reply of their own."
    yield from simulation.chosen.describe()
    if simulation.languages and "language" in simulation.prompter.template.variables:
        yield f"The messages are in {simulation.languages.found}. A prompt asks for its message's language."
    is_shown = "attributes" in simulation.prompter.template.variables
    yield from simulation.attributes.describe(list(simulation.split.training), shown=is_shown)
    for name, part in NEEDS_PART.items():
        if not settings.uses(part) and getattr(settings, name) != SimulateSettings.model_fields[name].default:
            yield f"{flag(name)} has no effect, since the recipe has no `{part}`."
    if settings.uses(FITTED):
        yield f"--kind has no effect on the recipe {FITTED}."
    yield from simulation.prompter.template.notes
    if simulation.writer:
        yield from simulation.writer.template.notes
    yield runs.describe_prompting(settings, simulation.drawing, simulation.platform)


def _tables(simulation: UserSimulation, simulated: Simulated, source: str) -> dict[str, pl.DataFrame]:
    split = simulation.split
    observed = split.table(split.messages).with_columns(source=pl.lit("observed"))
    reference = split.table([reply for own in split.training.values() for reply in own])
    rows = [
        (f"{drawn['name']}/{number}", verdict["text"], drawn["name"], source)
        for drawn in simulated.outcomes
        for number, verdict in enumerate(valid(drawn), start=1)
    ]
    written = pl.DataFrame(rows, dict.fromkeys(("id", "text", "pair", "source"), pl.String), orient="row")
    candidates = written.join(observed.drop("id", "text", "source"), on="pair", maintain_order="left")
    personas = list(simulated.personas.items())
    posts = {
        "observed": observed,
        "reference": reference.with_columns(pair=pl.lit(None, pl.String), source=pl.lit("reference")),
        "candidates": candidates.select(observed.columns),
    }
    return {
        **{name: simulation.attributes.added_to(table) for name, table in posts.items()},
        "personas": pl.DataFrame(personas, {"author": pl.String, "persona": pl.String}, orient="row"),
        **runs.log_tables(simulated.outcomes, "pair"),
    }


def _summarise(counts: Mapping[str, Any], folder: Path) -> Iterator[str]:
    answered = counts["prompts"] - counts["messages_without_candidates"]
    yield f"Wrote {counts['candidates']:,} candidates for {answered:,} messages to {folder}."
    yield from runs.describe_counts(counts)
