"""Every option's type, default and help. The shell, Python and a study file all take them from here.

Imports nothing slow, so that `ringtrue --help` answers at once.
"""

from collections.abc import Callable
from dataclasses import dataclass, replace
from pathlib import Path
from textwrap import fill
from typing import Any, Literal, TypeVar

_Function = TypeVar("_Function", bound=Callable[..., Any])

ProtocolName = Literal["default", "paper"]
Split = Literal["random", "time", "given"]
ModelKind = Literal["auto", "base", "instruct"]

REQUIRED: Any = ...
DEFAULT_SAMPLE = 2000
DEFAULT_MARGIN = 0.2


@dataclass(frozen=True)
class Option:
    name: str  # the keyword in Python and the key in a study file
    kind: Any  # as the shell reads it; a list may repeat
    default: Any
    metavar: str | None
    help: str
    panel: str | None = None  # its heading on the help page
    opposite: str | None = None  # the flag that turns it off


def flag(option: str) -> str:
    return "--" + option.replace("_", "-")


def switch(name: str, help: str, panel: str | None = None) -> Option:
    return Option(name, bool, False, None, help, panel)


def with_help(options: tuple[Option, ...]) -> Callable[[_Function], _Function]:
    """Add the options' help to a verb's docstring."""

    def add(verb: _Function) -> _Function:
        lines = (
            fill(f"{each.name}: {each.help}", 110, initial_indent=" " * 8, subsequent_indent=" " * 12)
            for each in options
        )
        verb.__doc__ = "\n".join([verb.__doc__ or "", "    Options:", *lines])
        return verb

    return add


SEED = Option("seed", int, 0, "N", "Seed of everything random.")
DEVICE = Option("device", str, "auto", "NAME", "Where models run: auto, cpu, cuda, cuda:N or mps.")
PROTOCOL = Option("protocol", str, "default", "NAME", "default, or paper for the published procedures.")
QUIET = switch("quiet", "Print no notes or progress.")
NO_MODELS = switch("no_models", "Load no neural model to measure or select with.")
LATEX = switch("latex", "Write the tables as LaTeX too.")
CLASSIFIER = Option("classifier", list[str], (), "NAME=MODEL:LABEL", "Measure with a text classifier too.")
_FOLDER = Option("out", Path, None, "FOLDER", "Where to write. Only ringtrue's own files are replaced.")
_FILE = Option("out", Path, None, "FILE", "The table to write: .csv, .tsv, .jsonl, .json or .parquet.")
AUDIT_OUT, DEMO_OUT, SIMULATE_OUT, GENERATE_OUT, STUDY_OUT = (
    replace(_FOLDER, default=f"ringtrue-{verb}")
    for verb in ("audit", "demo", "simulate", "generate", "study")
)
# In Python these verbs return their table, and write it only when asked.
READ_OUT, SCORE_OUT, SELECT_OUT = (
    replace(_FILE, default=f"{name}.csv") for name in ("posts", "scores", "chosen")
)

_OWN, _CLOSE = "Your own measures", "Close enough, and did a change help"
OWN_MEASURES = (
    Option("measure", list[str], (), "COLUMN", "A column of numbers to take as a measure.", _OWN),
    Option("category", list[str], (), "COLUMN", "A column of labels; each label's share is a measure.", _OWN),
    Option("dictionary", list[Path], (), "FILE", "A LIWC .dic, or a table of `category` and `term`.", _OWN),
)
AUDIT = (
    Option(
        "source", str, None, "COLUMN", "In one table of both sides, the column that says who wrote each row."
    ),
    Option("observed", str, None, "VALUE", "The value of that column which marks real people."),
    Option(
        "sample",
        int,
        None,
        "N",
        f"Posts a side for detectors and neural measures; usually {DEFAULT_SAMPLE:,}.",
    ),
    Option(
        "detector",
        str,
        None,
        "NAME",
        "A Hugging Face encoder to fine-tune as a detector. Slow without a GPU.",
    ),
    CLASSIFIER,
    *OWN_MEASURES,
    Option(
        "margin",
        list[str],
        (),
        "[NAME=]X",
        f"The largest gap that is close enough, in standard deviations; usually {DEFAULT_MARGIN}.",
        _CLOSE,
    ),
    Option("focus", list[str], (), "NAME", "A measure that must be close enough; all if left out.", _CLOSE),
    Option("against", str, None, "SOURCE", "Say what every other source changed against this one.", _CLOSE),
    Option(
        "yardstick", list[Path], (), "FILE", "Other real posts, whose gaps show what a gap means.", _CLOSE
    ),
    switch("keep_scores", "Add the table `scores`: each post's measures, without its text."),
    switch("no_examples", "Leave out all post text, names and paths, so that the result can be shared."),
    *(PROTOCOL, NO_MODELS, SEED, DEVICE, QUIET),
)
DEMO_MODELS = Option(
    "models",
    bool,
    False,
    None,
    "Also measure toxicity and meaning, whose models must be downloaded.",
    None,
    "--no-models",
)
SCORE = SCORE_OUT, CLASSIFIER, *OWN_MEASURES, PROTOCOL, NO_MODELS, DEVICE, QUIET

_NAMES = "Pseudonyms"
READ = (
    READ_OUT,
    Option("set", list[str], (), "COLUMN=VALUE", "Stamp every row."),
    Option("wide", list[str], (), "COLUMN", "One writer's column, in a table with one row for each message."),
    switch("pseudonymise", "Replace authors, mentions and ids by keyed hashes.", _NAMES),
    Option(
        "key",
        Path,
        None,
        "FILE",
        "The private key; made if missing. By default, one in your configuration folder.",
        _NAMES,
    ),
    Option("keep_names", Path, (), "FILE", "Names that stay, one a line: public figures.", _NAMES),
    QUIET,
)

METHOD = Option(
    "method", str, "population", "NAME", "Such as population, forest, first, or cosine (an oracle)."
)
SELECT = (
    Option(
        "reference", Path, None, "FILE", "Real replies that no audit will use; for an oracle, the true ones."
    ),
    METHOD,
    Option("size", int, None, "N", "Posts to keep of each source, from a pool with no pairs."),
    SELECT_OUT,
    Option("compare", list[Path], (), "FILE", "Give the overlap with this selection from the same pool."),
    *(PROTOCOL, NO_MODELS, SEED, DEVICE, QUIET),
)

_WORK, _MODEL, _SAMPLING, _SERVER = "What to write", "Model and prompts", "Sampling", "Server"
KIND = Option(
    "kind",
    str,
    "auto",
    "NAME",
    "base, instruct, or auto: instruct if it has a chat template or is served.",
    _MODEL,
)
TEMPERATURE = Option("temperature", float, 0.8, "X", "0 is greedy.", _SAMPLING)
TOP_P = Option("top_p", float, 0.9, "X", "1 is off.", _SAMPLING)
TOP_K = Option("top_k", int, 50, "N", "0 is off.", _SAMPLING)
MAX_NEW_TOKENS = Option(
    "max_new_tokens", int, 300, "N", "Most tokens in one post, thinking included.", _SAMPLING
)
CONCURRENCY = Option("concurrency", int, 8, "N", "Most requests at once.", _SERVER)
TIMEOUT = Option("timeout", float, 300.0, "SECONDS", "How long to wait for one answer.", _SERVER)
SAMPLING = TEMPERATURE, TOP_P, TOP_K, MAX_NEW_TOKENS
_WRITING = (
    Option(
        "platform",
        str,
        None,
        "NAME",
        "twitter, bluesky, reddit, youtube, telegram, forum, chat, or any words.",
        _WORK,
    ),
    Option("one_line", bool, None, None, "Whether a line break ends a post.", _WORK, "--multi-line"),
    Option(
        "model", str, REQUIRED, "NAME", "A Hugging Face name, a folder, or the server's name for it.", _MODEL
    ),
    KIND,
    Option("context", int, None, "N", "Most tokens of prompt and answer together.", _MODEL),
    Option("prompts", Path, None, "FOLDER", "Templates that replace ringtrue's.", _MODEL),
    Option(
        "server",
        str,
        None,
        "URL",
        "An OpenAI-compatible server. Its key is read from OPENAI_API_KEY.",
        _SERVER,
    ),
    switch("dry_run", "Count the prompts and tokens, show one, and stop."),
    *(*SAMPLING, CONCURRENCY, TIMEOUT, PROTOCOL, SEED, DEVICE, QUIET),
)

RECIPE = Option(
    "recipe", str, "baseline", "PARTS", "baseline, or any of persona+examples+retrieval+finetune.", _WORK
)
N_REPLIES = Option("n_replies", int, 20, "N", "Test messages for each author.", _WORK)
N_CANDIDATES = Option("n_candidates", int, 20, "N", "Candidates for each message.", _WORK)
N_EXAMPLES = Option("n_examples", int, 10, "N", "Examples in a prompt.", _WORK)
SPLIT = Option("split", str, "random", "HOW", "random, time, or given by a column named training.", _WORK)
SIMULATE = (
    *(SIMULATE_OUT, RECIPE, N_REPLIES, N_CANDIDATES, N_EXAMPLES, SPLIT, *_WRITING),
    Option(
        "label", str, None, "NAME", "The source of this run's posts; usually its model and recipe.", _WORK
    ),
    Option("n_authors", int, None, "N", "Authors to simulate; all if left out.", _WORK),
    Option(
        "persona_model", str, None, "NAME", "The instruct model that writes personas, if another.", _MODEL
    ),
    Option("persona_server", str, None, "URL", "The persona model's server, if another.", _SERVER),
    Option(
        "lora",
        list[str],
        None,
        "KEY=VALUE",
        "r, alpha, dropout, lr, epochs, batch, authors or replies.",
        _MODEL,
    ),
)
GENERATE = (
    GENERATE_OUT,
    Option("n_posts", int, None, "N", "Posts to write, if not the brief's number.", _WORK),
    Option(
        "verbalized",
        int,
        None,
        "N",
        "Ask for N posts and their probabilities in each call, for variety.",
        _WORK,
    ),
    *_WRITING,
)

_OVERRIDES = [
    replace(each, default=None, help=f"{each.help} Wins over the file's.")
    for each in (PROTOCOL, SEED, DEVICE)
]
STUDY = (
    STUDY_OUT,
    switch("slurm", "Run the cells as SLURM job arrays. The nodes must share the folder."),
    switch("dry_run", "Check the file and its inputs, count the work, and stop."),
    *(LATEX, NO_MODELS, *_OVERRIDES, QUIET),
)
DOWNLOAD = (
    Option("model", list[str], (), "NAME", "A further Hugging Face model to fetch."),
    _OVERRIDES[0],
    QUIET,
)
