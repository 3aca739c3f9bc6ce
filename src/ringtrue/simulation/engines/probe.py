"""A few short requests before a run, to learn what a server really does. None holds a real post."""

import re
from contextlib import suppress
from dataclasses import dataclass
from typing import Any, NamedTuple
from urllib.parse import urlsplit

from ringtrue.core.errors import ExternalError, InputError
from ringtrue.core.progress import warn
from ringtrue.posts.text.answers import after_thinking, only_closes_thinking
from ringtrue.simulation.engines.connection import Connection, Filtered, Refusal
from ringtrue.simulation.engines.dialect import Choice, Dialect, ServerAnswer
from ringtrue.simulation.engines.engine import Usage
from ringtrue.simulation.engines.spending import THINKING_FIX
from ringtrue.simulation.settings import ModelSettings, Sampling

_OLLAMA_FINGERPRINT, _OLLAMA_PORT = "fp_ollama", 11434
_OLLAMA_CONTEXT = 4096  # its default, unless the machine has a large GPU


class Ollama(NamedTuple):
    """What Ollama does behind its OpenAI-compatible API, which only its own API tells."""

    context: int | None
    has_template: bool | None  # which it puts around every prompt, even a raw one; None if unknown
    parameters: dict[str, float] | None  # those that the model's Modelfile sets


def _weights(shown: dict[str, Any]) -> set[str]:
    return set(re.findall(r"^FROM (.+)", str(shown.get("modelfile", "")), re.MULTILINE))


def ask_ollama(connection: Connection, model: str) -> Ollama:
    """The model must have answered once, since Ollama chooses the context when it loads one."""
    url = urlsplit(connection.url)
    api = f"{url.scheme}://{url.netloc}{url.path.removesuffix('/v1')}/api"
    shown, running = connection.look_up(f"{api}/show", {"model": model}), connection.look_up(f"{api}/ps")
    parameters = {}
    for line in str(shown.get("parameters", "")).splitlines():
        with suppress(ValueError):
            name, value = line.split()
            parameters[name] = float(value)
    names = {model.lower(), f"{model.lower()}:latest"}
    listed = running.get("models") or ()
    # A copy made from a Modelfile shares its original's weights, and is listed under whichever came first.
    loaded = [each for each in listed if str(each.get("name")).lower() in names] or [
        each
        for each in listed
        if _weights(shown) & _weights(connection.look_up(f"{api}/show", {"model": each.get("name")}))
    ]
    context = (loaded[0].get("context_length") if loaded else None) or parameters.get("num_ctx")
    added = re.sub(r"\{\{.*?\}\}", "", str(shown.get("template", "")), flags=re.DOTALL).strip()
    rendered = re.search(r"^RENDERER ", str(shown.get("modelfile", "")), re.MULTILINE)
    return Ollama(
        context=int(context) if context else None,
        has_template=bool(added or rendered or shown.get("system")) if shown else None,
        parameters=parameters if shown else None,
    )


_OPEN = {True: "Make up six odd words.", False: "Some odd words:"}  # by whether the model chats
_FEWEST_TOKENS = 16  # OpenAI's reasoning models refuse a lower limit
_FREE = Sampling(temperature=1.0, top_p=1.0, top_k=50, max_new_tokens=_FEWEST_TOKENS)
_SEED_STEP = 10_007


@dataclass
class ServerTraits:
    served: dict[str, Any] | None  # what the server says that it runs
    context: int | None
    truncates: bool  # drops the start of a long prompt without a word
    choices: int  # that one request can bring
    ignored: list[str]  # settings that were asked for and do not apply
    thinks: bool
    opens_thinking: bool  # its template writes the opening tag, so the answer has only the closing one


def probe(dialect: Dialect, settings: ModelSettings) -> ServerTraits:
    url, sampling = dialect.connection.url, settings.sampling
    first = _first_answer(dialect, sampling)
    entry = _listed_model(dialect)
    meta = entry.get("meta") or {}
    context = min(
        filter(None, [settings.context, entry.get("max_model_len") or meta.get("n_ctx")]), default=None
    )
    is_ollama = (
        first.fingerprint == _OLLAMA_FINGERPRINT
        or entry.get("owned_by") == "library"
        or urlsplit(url).port == _OLLAMA_PORT
    )
    own = ask_ollama(dialect.connection, dialect.model) if is_ollama else None
    _check_template(dialect, first, own)
    ignored = sorted(dialect.refused & {"temperature", "top_p", "seed"})
    choices = 1
    unset = _unset_in_modelfile(dialect, sampling, own)
    if sampling.temperature > 0:
        varied = _require_sampling(dialect, sampling)
        choices = _most_choices(dialect, varied)
        if unset is None and sampling.top_k and not _applies_top_k(dialect, varied):
            ignored.append("top_k")
    if ignored := [*ignored, *(unset or ())]:
        lines = ", ".join(f"`PARAMETER {name} {value:g}`" for name, value in (unset or {}).items())
        warn(
            f"{url} does not apply {', '.join(ignored)}; its own behaviour stands in, and is recorded."
            + (
                f" In Ollama, create the model under a new name from a Modelfile with {lines}."
                if lines
                else ""
            )
        )
    if own:
        context = _context_in_ollama(url, context, own)
    trial = (
        _trial_of_thinking(dialect, context)
        if dialect.chat
        else ServerAnswer([Choice("", "", None)], Usage())
    )
    said = trial.choices[0]
    facts = {"id": entry.get("id"), "root": entry.get("root")} | {
        name: meta.get(name) for name in ("n_params", "size")
    }
    return ServerTraits(
        served={name: value for name, value in facts.items() if value} or None,
        context=context,
        truncates=is_ollama,
        choices=choices,
        ignored=ignored,
        thinks=bool(said.reasoning or trial.usage.thinking_tokens)
        or after_thinking(said.text) != said.text
        or (said.finish == "length" and not said.text)
        or "max_tokens" in dialect.refused,
        opens_thinking=only_closes_thinking(said.text),
    )


def require_open_account(dialect: Dialect, filtered: Filtered) -> None:
    """A suspended account is refused in the same words as a post, and would have every post counted so."""
    try:
        _texts(dialect, _FREE, 0)
    except Filtered:
        raise ExternalError(
            f"{filtered}. It now blocks a harmless prompt too, so check the account. Finished work is kept."
        ) from None


def _first_answer(dialect: Dialect, sampling: Sampling) -> ServerAnswer:
    """Settles which fields to send."""
    try:
        return dialect.negotiate(
            _OPEN[dialect.chat], sampling.model_copy(update={"max_new_tokens": _FEWEST_TOKENS})
        )
    except Refusal as refusal:
        hint = ", and give --kind base for a model without a chat template" if dialect.chat else ""
        if dialect.fields:
            hint += f". The request also had {', '.join(dialect.fields)}, which you added"
        raise ExternalError(f"{refusal}. Check the URL and the model's name{hint}.") from None


def _check_template(dialect: Dialect, first: ServerAnswer, own: Ollama | None) -> None:
    url, has_template = dialect.connection.url, own.has_template if own else None
    if dialect.chat and has_template is False:
        warn(f"{dialect.model} has no chat template in Ollama. If it is a base model, give --kind base.")
    if not dialect.chat and (has_template or first.usage.prompt_tokens > 3 * len(_OPEN[False].split()) + 3):
        other_way = (
            "make a copy of the model whose Modelfile has `TEMPLATE {{ .Prompt }}`"
            if own
            else "run the model without a server, in vLLM or in llama-server"
        )
        raise InputError(
            f"{url} puts a chat template around raw prompts to {dialect.model}, so it cannot continue a "
            f"document. Leave out --kind and --protocol, or {other_way}."
        )


def _context_in_ollama(url: str, given: int | None, own: Ollama) -> int:
    if own.context is None and given is None:
        warn(
            f"{url} does not tell its context, so {_OLLAMA_CONTEXT:,} tokens are assumed. "
            "Give --context if it has another."
        )
    elif own.context and given and given > own.context:
        warn(
            f"{url} has a context of {own.context:,} tokens, so that applies in place of --context. "
            "To raise it, set OLLAMA_CONTEXT_LENGTH where Ollama starts."
        )
    return min(filter(None, [given, own.context]), default=_OLLAMA_CONTEXT)


def _unset_in_modelfile(dialect: Dialect, sampling: Sampling, own: Ollama | None) -> dict[str, float] | None:
    """The settings that Ollama drops from a request, where its Modelfile does not set them as we would."""
    if own is None or own.parameters is None:
        return None
    sent = dialect.body("", sampling, 0, 1, ())
    names = ("top_k", "min_p", "repeat_penalty") if sampling.temperature else ("repeat_penalty",)
    held = {"min_p": 0.0} | own.parameters  # of the three, only this one is off by default
    return {name: sent[name] for name in names if name in sent and held.get(name) != sent[name]}


def _listed_model(dialect: Dialect) -> dict[str, Any]:
    try:
        listing = dialect.connection.request("/models", None, lambda answer: answer)
    except ExternalError:
        return {}
    listed = listing.get("data") if isinstance(listing, dict) else None
    entries = [entry for entry in listed or [] if isinstance(entry, dict)]
    for entry in entries:
        if {dialect.model, f"{dialect.model}:latest"} & {entry.get("id"), *(entry.get("aliases") or ())}:
            return entry
    if len(entries) != 1:
        return {}
    # llama-server answers to any name.
    warn(f"{dialect.connection.url} serves only {entries[0].get('id')}, which answers as {dialect.model}.")
    return entries[0]


def _texts(dialect: Dialect, sampling: Sampling, number: int, n: int = 1) -> list[str]:
    answer = dialect.ask(_OPEN[dialect.chat], sampling, number * _SEED_STEP, n)
    return [choice.reasoning + choice.text for choice in answer.choices]


def _require_sampling(dialect: Dialect, sampling: Sampling) -> Sampling:
    """The shortest trial in which two seeds gave two texts."""
    # Thinking tends to open with the same words, and some servers hide it.
    longer = _FREE.model_copy(update={"max_new_tokens": max(sampling.max_new_tokens, 64)})
    for free in (_FREE, longer):
        seen: set[str] = set()
        for number in range(1, 5):
            seen |= set(_texts(dialect, free, number)) - {""}
            if len(seen) > 1:
                return free
    if not seen:
        raise ExternalError(
            f"{dialect.connection.url} gives only empty answers within {longer.max_new_tokens:,} tokens, as "
            f"a model does that spends them all on thinking. {THINKING_FIX}"
        )
    raise ExternalError(
        f"{dialect.connection.url} gives one text whatever the seed, so all candidates would be equal. "
        "Turn sampling on in the server, or give --temperature 0 to accept that."
    )


def _most_choices(dialect: Dialect, varied: Sampling) -> int:
    for n in (32, 16, 8, 4, 2):
        try:
            texts = _texts(dialect, _FREE, 1, n)
            # Some servers repeat one choice. Where short texts are all alike, a few long ones show it.
            if len(texts) > 1 and len(set(texts)) == 1 and varied != _FREE:
                return len(texts) if len(set(_texts(dialect, varied, 1, min(n, 4)))) > 1 else 1
        except Refusal:
            continue
        return len(texts) if len(set(texts)) > 1 else 1
    return 1


def _applies_top_k(dialect: Dialect, varied: Sampling) -> bool:
    if {"top_k", "generation_config"} <= dialect.refused:
        return False
    greedy = varied.model_copy(update={"top_k": 1})
    texts = [_texts(dialect, greedy, number)[0] for number in range(1, 4)]
    if len(set(texts)) < 3:  # two may differ by rounding, or by a fault
        return True
    # In bfloat16 the likeliest tokens often tie, and vLLM keeps them all. Top-k then shows in that it
    # changes the text of a seed which otherwise repeats.
    return _texts(dialect, varied, 1)[0] != texts[0] == _texts(dialect, greedy, 1)[0]


def _trial_of_thinking(dialect: Dialect, context: int | None) -> ServerAnswer:
    tokens = max(_FEWEST_TOKENS, min(400, (context or 800) // 2))
    sampling = _FREE.model_copy(update={"temperature": 0.3, "max_new_tokens": tokens})
    try:
        return dialect.ask("Is snow white? Say yes or no.", sampling, 0)
    except Refusal:
        return ServerAnswer([Choice("", "", None)], Usage())
