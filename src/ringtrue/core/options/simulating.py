"""The options of `simulate`, `generate` and `select`."""

from pathlib import Path

from ringtrue.core.options.common import (
    DEVICE,
    GENERATE_OUT,
    NO_MODELS,
    PROTOCOL,
    QUIET,
    REQUIRED,
    SEED,
    SELECT_OUT,
    SIMULATE_OUT,
    Option,
    switch,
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
