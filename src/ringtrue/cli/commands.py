"""The commands. Each imports its workflow only when it runs, so that `--help` answers at once."""

import sys
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Annotated, Any

import typer
from typer import Argument

import ringtrue
from ringtrue.cli.flags import Command, Group, with_flags
from ringtrue.core import options
from ringtrue.core.settings import AUDIT_OPTIONS, SCORE_OPTIONS
from ringtrue.core.version import VERSION
from ringtrue.core.words import printable
from ringtrue.posts.options import READING, conditions

_UNMET = 4  # the exit code of --require


def _load_early() -> None:
    """The language identifier takes half a second, which another core can spend during the imports."""
    from ringtrue.posts.text.language import load_identifier

    load_identifier()


def demo(**given: Any) -> None:
    """Audit the bundled example: invented posts, model-written on both sides."""
    _load_early()
    from ringtrue.workflows.results import audit_folder

    with audit_folder(given.pop("out")) as out:
        result = ringtrue.demo(no_models=not given.pop("models"), **given)
        print(f"{result}\n\nReport: {result.save(out)}")


def audit(
    posts: Annotated[
        Path, Argument(metavar="OBSERVED", help="Real posts or, with --source, a file with both sides.")
    ],
    synthetic: Annotated[
        list[Path] | None,
        Argument(metavar="SYNTHETIC", help="Generated posts. Each file is a source, named by its stem."),
    ] = None,
    **given: Any,
) -> None:
    """Compare synthetic posts with real ones, and write a report."""
    _load_early()
    from ringtrue.workflows.audit import input_files
    from ringtrue.workflows.results import audit_folder

    latex = given.pop("latex")
    with audit_folder(given.pop("out"), input_files(posts, synthetic, given)) as out:
        result = ringtrue.audit(posts, synthetic or None, **given)
        print(f"{result}\n\nReport: {result.save(out, latex=latex)}")
    if result.unmet:
        print(printable("\n  ".join(["Required, but not passed:", *result.unmet])), file=sys.stderr)
        raise typer.Exit(_UNMET)


def rate(
    files: Annotated[
        list[Path] | None,
        Argument(metavar="OBSERVED SYNTHETIC", help="Real posts, then a file for each synthetic source."),
    ] = None,
    **given: Any,
) -> None:
    """Write blinded sheets for human judges or, with --answers, report how well they judged."""
    files = files or []
    if given.get("answers"):
        # The shell hands `--answers sheets/*.csv` over as one option and further arguments.
        result = ringtrue.rate(answers=[*given.pop("answers"), *files], **given)
        print(f"{result}\n\nReport: {Path(given['out'], 'report.html')}")
    else:
        print(ringtrue.rate(files[0] if files else None, files[1:] or None, **given))


def score(
    files: Annotated[list[Path], Argument(metavar="FILE", help="Posts, in any readable format.")],
    **given: Any,
) -> None:
    """Write every measure of every row, in input order."""
    from ringtrue.workflows.score import score_lazily

    score_lazily(files, **given)


def convert(
    files: Annotated[
        list[Path],
        Argument(metavar="FILE", help="Tables, platform exports or simulators' databases.", readable=False),
    ],
    **given: Any,
) -> None:
    """Write any readable input as the posts table, with replies joined to their parents."""
    ringtrue.read(files, **given)


def simulate(
    replies: Annotated[
        list[Path],
        Argument(metavar="REPLIES", help="Real replies, each with its author and its parent's text."),
    ],
    **given: Any,
) -> None:
    """Have a model answer the messages that real people answered, as those people."""
    lora = {setting.column: setting.value for setting in conditions(given.pop("lora", []), "--lora")}
    print(ringtrue.simulate(replies, lora=lora, **given))


def generate(
    brief: Annotated[
        Path, Argument(metavar="BRIEF", help="A TOML file that describes the event and its public.")
    ],
    **given: Any,
) -> None:
    """Have a model write a public's posts about an event, from its description."""
    print(ringtrue.generate(brief, **given))


def select(
    candidates: Annotated[Path, Argument(metavar="CANDIDATES", help="Several replies for each pair.")],
    **given: Any,
) -> None:
    """Choose one candidate for each message, so that the chosen replies are like real ones."""
    ringtrue.select(candidates, **given)


def study(
    file: Annotated[Path, Argument(metavar="STUDY", help="A TOML file of events and models.")], **given: Any
) -> None:
    """Run many events, models, recipes and selections, and write one report. The same command resumes."""
    from ringtrue.workflows.results import StudyResult

    print(result := ringtrue.study(file, **given))
    if isinstance(result, StudyResult):
        print(f"\nReport: {Path(given['out'], 'report.html')}")
        if failed := result.cells.filter(status="failed").height:
            raise ringtrue.ExternalError(
                f"{failed:,} of the cells failed. The same command tries them again."
            )


def download(
    study: Annotated[
        Path | None, Argument(metavar="STUDY", help="A study file. Without one, an audit's models.")
    ] = None,
    **given: Any,
) -> None:
    """Fetch the models now, so that later runs need no internet access."""
    ringtrue.download(study, **given)


app = typer.Typer(cls=Group, no_args_is_help=True, add_completion=False, pretty_exceptions_enable=False)
_COMMANDS: dict[Callable[..., None], Sequence[options.Option]] = {
    demo: (options.DEMO_OUT, options.DEMO_MODELS, options.SEED, options.QUIET),
    audit: (options.AUDIT_OUT, options.LATEX, *AUDIT_OPTIONS, options.QUIET, *READING),
    rate: (*options.RATE, *READING),
    score: (options.SCORE_OUT, *SCORE_OPTIONS, options.QUIET, *READING),
    convert: (*options.READ, *READING),
    simulate: (*options.SIMULATE, *READING),
    generate: options.GENERATE,
    select: (*options.SELECT, *READING),
    study: options.STUDY,
    download: options.DOWNLOAD,
}
for _command, _options in _COMMANDS.items():
    app.command(cls=Command)(with_flags(_command, _options))


def _print_version(wanted: bool) -> None:
    if wanted:
        print(f"ringtrue {VERSION}")
        raise typer.Exit


@app.callback()
def _root(
    version: Annotated[
        bool, typer.Option("--version", callback=_print_version, is_eager=True, help="Print the version.")
    ] = False,
) -> None:
    """Measure how far LLM-written posts are from real people's, see where they differ, and close the gap."""
