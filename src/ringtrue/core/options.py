"""Every option's type, default and help, but for those that are fields of `AuditSettings` and `ReadOptions`.

Imports nothing slow, so that `ringtrue --help` answers at once.
"""

import operator
from collections.abc import Callable, Iterable, Mapping, Sequence
from copy import copy
from dataclasses import dataclass, field, fields, replace
from difflib import get_close_matches
from functools import partial
from inspect import Parameter, signature
from numbers import Integral
from pathlib import Path
from textwrap import fill
from typing import Any, Literal, TypeVar, get_origin

from ringtrue.core.errors import InputError

_Function = TypeVar("_Function", bound=Callable[..., Any])

ProtocolName = Literal["default", "paper"]
Split = Literal["random", "time", "given", "thread"]
Dtype = Literal["auto", "float32", "bfloat16", "float16"]
ModelKind = Literal["auto", "base", "instruct"]

REQUIRED: Any = ...


@dataclass(frozen=True)
class Option:
    name: str  # the keyword in Python and the key in a study file
    kind: Any  # as the shell reads it; a list may repeat
    default: Any
    metavar: str | None
    help: str
    panel: str | None = None  # its heading on the help page
    opposite: str | None = None  # the flag that turns it off
    parse: Callable[[Any], Any] = lambda value: value  # checks what was given, and returns the setting
    is_input: bool = False  # it names or holds the user's data, so it is not stored with the settings
    in_study: bool = True  # whether it is a key of `[audit]`


def setting(
    kind: Any, metavar: str | None, help: str, panel: str | None = None, *, default: Any = ..., **more: Any
) -> Any:
    """A field of a dataclass that is an option too, under the field's name unless `more` has another."""
    unset = False if kind is bool else () if get_origin(kind) is list else None
    option = Option(more.pop("name", ""), kind, unset, metavar, help, panel, **more)
    return shared_setting(option, unset if default is ... else default)


def shared_setting(option: Option, default: Any) -> Any:
    return field(default_factory=partial(copy, default), metadata={"option": option})


def options_of(settings: Any) -> dict[str, Option]:
    """By the name of the field, for a dataclass of settings."""
    declared = ((each.name, each.metadata["option"]) for each in fields(settings) if each.metadata)
    return {name: replace(option, name=option.name or name) for name, option in declared}


def parsed(settings: Any, given: Mapping[str, Any]) -> dict[str, Any]:
    """The fields that these keywords set. None stands for an option that was not given."""
    options = {option.name: (name, option) for name, option in options_of(settings).items()}
    found = {}
    for keyword, value in given.items():
        if keyword not in options:
            close = get_close_matches(keyword, options, n=1)
            hint = f"Did you mean {close[0]!r}?" if close else f"The options are: {', '.join(options)}."
            raise InputError(f"There is no option {keyword!r}. {hint}")
        if value is not None:
            name, option = options[keyword]
            found[name] = option.parse(value)
    return found


def as_names(value: Any) -> tuple[str, ...]:
    """One value or several, as strings."""
    values = value if isinstance(value, Iterable) and not isinstance(value, str) else [value]
    return tuple(str(item).lower() if isinstance(item, bool) else str(item) for item in values)


def whole_number(name: str, least: int, value: Any) -> int:
    if not isinstance(value, Integral) or int(value) < least:
        raise InputError(f"--{name} must be a whole number of at least {least}, not {value!r}.")
    return int(value)


def flag(option: str) -> str:
    return "--" + option.replace("_", "-")


def switch(name: str, help: str, panel: str | None = None) -> Option:
    return Option(name, bool, False, None, help, panel)


def with_help(options: Sequence[Option]) -> Callable[[_Function], _Function]:
    """Add the options to a verb's docstring, and to its signature those that it takes as `**options`."""

    def add(verb: _Function) -> _Function:
        lines = (
            fill(f"{each.name}: {each.help}", 110, initial_indent=" " * 8, subsequent_indent=" " * 12)
            for each in options
        )
        verb.__doc__ = "\n".join([verb.__doc__ or "", "    Options:", *lines])
        own = signature(verb)
        further = [
            Parameter(each.name, Parameter.KEYWORD_ONLY, default=each.default)
            for each in options
            if each.name not in own.parameters
        ]
        parameters = sorted([*own.parameters.values(), *further], key=lambda each: each.kind)
        verb.__signature__ = own.replace(parameters=parameters)  # type: ignore[attr-defined]
        return verb

    return add


SEED = Option("seed", int, 0, "N", "Seed of everything random.", parse=partial(whole_number, "seed", 0))
DEVICE = Option("device", str, "auto", "NAME", "Where models run: auto, cpu, cuda, cuda:N or mps.")
PROTOCOL = Option("protocol", str, "default", "NAME", "default, or paper for the published procedures.")
QUIET = switch("quiet", "Print no notes or progress.")
NO_MODELS = Option(
    "no_models", bool, False, None, "Load no neural model to measure or select with.", parse=operator.not_
)
LATEX = switch("latex", "Write the tables as LaTeX too.")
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


DEMO_MODELS = Option(
    "models",
    bool,
    False,
    None,
    "Also measure toxicity and meaning, whose models must be downloaded.",
    None,
    "--no-models",
)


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


_SHEETS, _ANSWERS = "Writing sheets", "Reading answers"
_ASKING = "Labelling positions"
N_ITEMS = Option("n_items", int, 100, "N", "Posts on a sheet, of which half are real.", _SHEETS)
N_RATERS = Option("n_raters", int, 5, "N", "Sheets to write: the same posts, in different orders.", _SHEETS)
RATE = (
    replace(AUDIT_OUT, default="ringtrue-rate"),
    N_ITEMS,
    N_RATERS,
    Option(
        "ask",
        str,
        None,
        "CLAIM",
        "Ask for each post's position on this claim, and not who wrote it.",
        _ASKING,
    ),
    Option(
        "model", str, None, "NAME", "A language model that labels up to 2,000 posts a side as well.", _ASKING
    ),
    Option("server", str, None, "URL", "The OpenAI-compatible server that runs it.", _ASKING),
    Option(
        "answers",
        list[Path],
        (),
        "FILE...",
        "Filled sheets, or one table of rater, item, source and answer.",
        _ANSWERS,
    ),
    Option("key", Path, None, "FILE", "The key.csv that was written with the sheets.", _ANSWERS),
    Option(
        "source", str, None, "COLUMN", "In one table of both sides, the column that says who wrote each post."
    ),
    Option("observed", str, None, "VALUE", "The source which marks real people."),
    switch("no_examples", "Number the raters, items and files, so that the results can be shared."),
    SEED,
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


class Usual:
    """Marks a default that a recipe may replace. The same number, given by the user, is kept."""


class _UsualFloat(float, Usual): ...


class _UsualInt(int, Usual): ...


_WORK, _MODEL, _SAMPLING, _SERVER = "What to write", "Model and prompts", "Sampling", "Server"
KIND = Option(
    "kind",
    str,
    "auto",
    "NAME",
    "base, instruct, or auto: instruct if it has a chat template or is served.",
    _MODEL,
)
TEMPERATURE = Option(
    "temperature", float, _UsualFloat(0.8), "X", "0 is greedy. The recipe fitted chooses its own.", _SAMPLING
)
TOP_P = Option("top_p", float, _UsualFloat(0.9), "X", "1 is off, as in the recipe fitted.", _SAMPLING)
TOP_K = Option("top_k", int, _UsualInt(50), "N", "0 is off, as in the recipe fitted.", _SAMPLING)
MAX_NEW_TOKENS = Option(
    "max_new_tokens", int, 300, "N", "Most tokens in one post, thinking included.", _SAMPLING
)
DTYPE = Option(
    "dtype", str, "auto", "NAME", "A local model's precision: auto, float32, bfloat16 or float16.", _MODEL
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
    Option(
        "reasoning_effort",
        str,
        None,
        "LEVEL",
        "How much a reasoning model thinks, such as none or low.",
        _SAMPLING,
    ),
    Option(
        "extra_body",
        list[str],
        None,
        "KEY=VALUE",
        "A further field of each request; VALUE may be JSON.",
        _SERVER,
    ),
    DTYPE,
    switch("dry_run", "Count the requests and tokens, show one prompt, and stop."),
    *(*SAMPLING, CONCURRENCY, TIMEOUT, PROTOCOL, SEED, DEVICE, QUIET),
)

RECIPE = Option(
    "recipe",
    str,
    "baseline",
    "PARTS",
    "fitted, baseline, or any of persona+examples+retrieval+finetune.",
    _WORK,
)
N_REPLIES = Option("n_replies", int, 20, "N", "Test messages for each author.", _WORK)
N_CANDIDATES = Option("n_candidates", int, 20, "N", "Candidates for each message.", _WORK)
N_EXAMPLES = Option("n_examples", int, 10, "N", "Examples in a prompt.", _WORK)
SPLIT = Option(
    "split",
    str,
    "auto",
    "HOW",
    "thread, random, time, given by a column named training, or auto: thread if the threads allow it.",
    _WORK,
)
SIMULATE = (
    *(SIMULATE_OUT, RECIPE, N_REPLIES, N_CANDIDATES, N_EXAMPLES, SPLIT, *_WRITING),
    Option(
        "label", str, None, "NAME", "The source of this run's posts; usually its model and recipe.", _WORK
    ),
    Option("author_table", Path, None, "FILE", "A row for each author, for the output and templates.", _WORK),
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
