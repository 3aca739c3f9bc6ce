"""The public interface only grows."""

import dataclasses
import inspect
from pathlib import Path

import typer

import ringtrue
from ringtrue.cli.commands import app
from ringtrue.comparison.study_tables import AUDIT_TABLES, STUDY_TABLES
from ringtrue.posts.options import ReadingKeywords
from ringtrue.simulation.settings import Lora, Sampling
from ringtrue.studies import design
from ringtrue.workflows.simulation_results import DryRun, GenerationResult, SimulationResult
from ringtrue.workflows.study_result import StudyPlan, StudyResult

LIST = Path(__file__).with_name("interface.txt")


def arguments(name, function):
    for place, each in enumerate(inspect.signature(function).parameters.values()):
        if each.kind is each.VAR_KEYWORD:
            yield from (f"python {name}({keyword})" for keyword in ReadingKeywords.__annotations__)
        else:
            position = "" if each.kind is each.KEYWORD_ONLY else f"{place}: "
            default = "" if each.default is each.empty else f"={each.default!r}"
            yield f"python {name}({position}{each.name}{default})"


def python():
    for name in ringtrue.__all__:
        yield f"python {name}"
        if inspect.isfunction(function := getattr(ringtrue, name)):
            yield from arguments(name, function)
    yield from arguments("AuditResult.save", ringtrue.AuditResult.save)
    for result in (ringtrue.AuditResult, StudyResult, StudyPlan, SimulationResult, GenerationResult, DryRun):
        names = {*dir(result), *(field.name for field in dataclasses.fields(result))}
        yield from (f"python {result.__name__}.{name}" for name in names if not name.startswith("_"))


def shell():
    for name, command in typer.main.get_command(app).commands.items():
        for each in command.params:
            yield from (f"shell {name} {flag}" for flag in (*each.opts, *each.secondary_opts))


def study_keys():
    parts = design.Study, design.Auditing, design.Simulation, design.Model, design.Event, design.Resources
    for part in (*parts, Sampling, Lora):
        yield from (f"study {part.__name__.lower()}.{key}" for key in part.model_fields)


def columns():
    for folder, tables in (("audit", AUDIT_TABLES), ("study", STUDY_TABLES)):
        for name, schema in tables.items():
            # An audit's `oracle` comes last, after any column that is added.
            own = {name: kind for name, kind in schema.items() if (folder, name) != ("audit", "oracle")}
            for place, (column, kind) in enumerate(own.items()):
                yield f"table {folder}/{name} {place}: {column} {kind}"
    for verb, table in (
        ("read", ringtrue.read(["A post."], quiet=True)),
        ("score", ringtrue.score(["A post."], no_models=True, quiet=True)),
    ):
        yield from (f"table {verb} {column} {kind}" for column, kind in table.schema.items())


def interface():
    return {*python(), *shell(), *study_keys(), *columns()}


def test_nothing_that_was_promised_is_gone_or_changed():
    assert set(LIST.read_text().splitlines()) - interface() == set()


def test_all_that_is_public_is_on_the_list():
    assert interface() - set(LIST.read_text().splitlines()) == set(), f"Run: python {__file__}"


if __name__ == "__main__":
    LIST.write_text("\n".join(sorted({*LIST.read_text().splitlines(), *interface()})) + "\n")
