"""The settings of a simulation and the checks of their values, as models that a study file can embed."""

import ipaddress
import json
import re
from collections.abc import Mapping
from pathlib import Path
from typing import Annotated, Any, Literal, Self, TypeVar
from urllib.parse import urlsplit

from pydantic import (
    AfterValidator,
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    JsonValue,
    SerializerFunctionWrapHandler,
    ValidationError,
    field_serializer,
    model_serializer,
    model_validator,
)

from ringtrue.core import options as option
from ringtrue.core.errors import InputError
from ringtrue.core.options import ProtocolName, Usual


def check_address(url: str) -> str:
    """The API's base URL. It is stored with the results, so it may hold no secret."""
    try:
        parts = urlsplit(url)
        usable = parts.scheme in ("http", "https") and parts.hostname and parts.port != 0
    except ValueError:
        usable = False
    if not usable or not url.isprintable() or " " in url:
        raise ValueError("give a URL such as http://127.0.0.1:8000/v1")
    if "@" in parts.netloc or parts.query or parts.fragment:
        raise ValueError("the URL may hold no password or query. Put the key in OPENAI_API_KEY")
    path = parts.path.rstrip("/").removesuffix("/completions").removesuffix("/chat")
    return f"{parts.scheme}://{parts.netloc}{path or '/v1'}"


def is_this_machine(url: str) -> bool:
    """Judged by the URL alone: looking a name up would already tell the network something."""
    host = urlsplit(url).hostname or ""
    try:
        address = ipaddress.ip_address(host)
    except ValueError:
        return host.removesuffix(".") == "localhost"
    return address.is_loopback or address.is_unspecified


# Fields that ringtrue sets, and the option for each. A record that gave another value would be false.
_OWN_FIELDS = {
    "model": "--model",
    "messages": "--prompts",
    "prompt": "--prompts",
    "n": "--n-candidates",
    "seed": "--seed",
    "stop": "--one-line",
    "temperature": "--temperature",
    "top_p": "--top-p",
    "top_k": "--top-k",
    "max_tokens": "--max-new-tokens",
    "max_completion_tokens": "--max-new-tokens",
    "reasoning_effort": "--reasoning-effort",
}
_SECRET = re.compile(r'"[\w-]*(?:api[_-]?key|authorization|password|secret|access[_-]token)":', re.IGNORECASE)


def parse_fields(given: Any) -> Any:
    """A table as it is; from the shell, each `KEY=VALUE` or JSON object."""
    if not isinstance(given, str | list | tuple):
        return given
    fields: dict[str, Any] = {}
    for entry in map(str, [given] if isinstance(given, str) else given):
        name, equals, value = entry.partition("=")
        if entry.lstrip().startswith("{"):
            fields |= _json_or_text(entry.strip())
        elif equals and name.strip():
            fields[name.strip()] = _json_or_text(value.strip())
        else:
            raise ValueError("write each field as KEY=VALUE")
    return fields


def _json_or_text(value: str) -> Any:
    try:
        return json.loads(value)
    except ValueError:
        if value.startswith(("{", "[")) or value in ("True", "False", "None"):
            raise ValueError(
                """a value is not JSON. Write true, false and null, and quote it as in 'KEY={"a": true}'"""
            ) from None
        return value


def check_fields(fields: Mapping[str, Any]) -> Mapping[str, Any]:
    for name in fields.keys() & _OWN_FIELDS.keys():
        raise ValueError(f"ringtrue sets `{name}` itself. Use {_OWN_FIELDS[name]}")
    if fields.get("stream"):
        raise ValueError("ringtrue reads whole answers. Leave out `stream`")
    if _SECRET.search(json.dumps(fields, allow_nan=False)):
        raise ValueError("it is stored with the results, so it may hold no key. Put that in OPENAI_API_KEY")
    return fields


RECIPE_PARTS = ("persona", "examples", "retrieval", "finetune")
# The settings that only one part of a recipe uses.
NEEDS_PART = {
    "n_examples": "examples",
    "persona_model": "persona",
    "persona_server": "persona",
    "lora": "finetune",
}
FITTED = "fitted"
FITTED_RATE = 1e-3
# What `fitted` takes where the user gives nothing. It chooses its temperature.
_FITTED_DEFAULTS: dict[str, dict[str, float]] = {
    "sampling": {"top_p": 1.0, "top_k": 0},
    "lora": {"dropout": 0.0, "lr": FITTED_RATE, "authors": 1000},
}
# They change how fast output comes, and nothing else. Every other setting enters the keys of the work.
NO_EFFECT = frozenset({"concurrency", "timeout"})
# Settings that release 0.1.0 lacked. At their defaults they are not written down, so its keys still hold.
_LATER = ("reasoning_effort", "extra_body", "dtype")


def parse_recipe(recipe: str) -> str:
    """The recipe's one spelling: `fitted`, `baseline`, or its parts in the order of the paper's ladder."""
    parts = {part.strip().lower() for part in recipe.split("+")} - {""}
    if FITTED in parts:
        if len(parts) > 1:
            raise ValueError(
                "`fitted` is a whole recipe, with examples and training of its own. Give it alone"
            )
        return FITTED
    if not parts or parts - {"baseline", *RECIPE_PARTS}:
        raise ValueError(
            f"{recipe!r} is not `fitted`, `baseline`, nor parts joined by +: {'+'.join(RECIPE_PARTS)}"
        )
    return "+".join(part for part in RECIPE_PARTS if part in parts) or "baseline"


def has_part(recipe: str, part: str) -> bool:
    return part in (("fitted", "examples", "finetune") if recipe == FITTED else recipe.split("+"))


Count = Annotated[int, Field(ge=1)]
Name = Annotated[str, Field(min_length=1)]
Recipe = Annotated[str, AfterValidator(parse_recipe)]
Address = Annotated[str, AfterValidator(check_address)]
Fields = Annotated[dict[str, JsonValue], BeforeValidator(parse_fields), AfterValidator(check_fields)]


class Strict(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False, str_strip_whitespace=True)


class Sampling(Strict):
    temperature: float = Field(default=float(option.TEMPERATURE.default), ge=0)  # 0 is greedy
    top_p: float = Field(default=float(option.TOP_P.default), gt=0, le=1)
    top_k: int = Field(default=int(option.TOP_K.default), ge=0)  # 0 is off
    max_new_tokens: Count = option.MAX_NEW_TOKENS.default


class Lora(Strict):
    r: Count = 16
    alpha: float = Field(default=32.0, gt=0)
    dropout: float = Field(default=0.1, ge=0, lt=1)
    lr: float = Field(default=1e-4, gt=0)
    epochs: Count = 1
    batch: Count = 8
    authors: Count = 60  # who share one adapter
    replies: Count = 200  # of each author, at most


class Prompting(Strict):
    """Where a model runs, and how it is prompted and sampled."""

    server: Address | None = None
    kind: option.ModelKind = option.KIND.default
    context: Count | None = None  # tokens; None asks the model or the server
    sampling: Sampling = Sampling()
    one_line: bool | None = None
    prompts: Path | None = None  # a folder of templates that replace ours
    concurrency: int = Field(default=option.CONCURRENCY.default, ge=1, le=1024)
    timeout: float = Field(default=option.TIMEOUT.default, gt=0, le=86_400)
    reasoning_effort: Annotated[Name, AfterValidator(str.lower)] | None = (
        None  # each model has its own levels
    )
    extra_body: Fields = {}
    dtype: option.Dtype = option.DTYPE.default


class Splitting(Strict):
    """In a study the same for every model, so that all answer the same messages."""

    split: Literal["auto", option.Split] = option.SPLIT.default
    n_authors: Count | None = None
    n_replies: Count = option.N_REPLIES.default


class Imitating(Strict):
    n_candidates: int = Field(default=option.N_CANDIDATES.default, ge=1, le=1000)
    n_examples: Count = option.N_EXAMPLES.default
    persona_model: Name | None = None  # None takes `model`
    persona_server: Address | None = None  # None takes `server`
    lora: Lora = Lora()


class Seeded(Strict):
    protocol: ProtocolName = option.PROTOCOL.default
    seed: int = option.SEED.default
    device: str = option.DEVICE.default


class ModelSettings(Prompting, Seeded):
    model: Name
    platform: Name | None = None

    @model_serializer(mode="wrap")
    def _without_unused_later_settings(self, dump: SerializerFunctionWrapHandler) -> dict[str, Any]:
        unused = {name for name in _LATER if getattr(self, name) == Prompting.model_fields[name].default}
        return {name: value for name, value in dump(self).items() if name not in unused}


class GenerateSettings(ModelSettings):
    n_posts: Count | None = None  # None takes the brief's
    verbalized: int | None = Field(default=None, ge=2, le=50)  # posts asked for in one call


class SimulateSettings(ModelSettings, Splitting, Imitating):
    recipe: Recipe = option.RECIPE.default

    def uses(self, part: str) -> bool:
        return has_part(self.recipe, part)

    @property
    def chooses_temperature(self) -> bool:
        return self.recipe == FITTED and "temperature" not in self.sampling.model_fields_set

    @model_validator(mode="before")
    @classmethod
    def _with_defaults_of_fitted(cls, given: dict[str, Any]) -> dict[str, Any]:
        if str(given.get("recipe")).lower().strip("+ ") != FITTED:
            return given
        tables = {name: given.get(name, {}) for name in _FITTED_DEFAULTS}
        filled = {
            name: {**_FITTED_DEFAULTS[name], **own}
            for name, own in tables.items()
            if isinstance(own, Mapping)
        }
        # Any model is trained to continue a page of replies, so none needs its chat template.
        return given | filled | {"kind": "base"}

    @field_serializer("sampling")
    def _without_a_temperature_to_choose(self, sampling: Sampling) -> dict[str, Any]:
        return sampling.model_dump(exclude={"temperature"} if self.chooses_temperature else None)

    @model_validator(mode="after")
    def _finetune_is_local(self) -> Self:
        if self.server and self.uses("finetune"):
            raise ValueError(
                f"`{FITTED if self.uses(FITTED) else 'finetune'}` trains the model's weights, which a server "
                "does not hand out. Leave out the server, or that part of the recipe"
            )
        return self


_Model = TypeVar("_Model", bound=BaseModel)


def validated(schema: type[_Model], values: Mapping[str, Any], subject: str) -> _Model:
    """`values` as `schema`, or an InputError that names each mistake and never echoes a value."""
    try:
        return schema.model_validate(values)
    except ValidationError as error:
        mistakes = []
        for mistake in error.errors():
            place = ".".join(str(step) for step in mistake["loc"] if step != "sampling")
            cause = "there is no such setting" if mistake["type"] == "extra_forbidden" else mistake["msg"]
            cause = cause.removeprefix("Value error, ").replace("Input should", "it should")
            mistakes.append(f"{place}: {cause}" if place else cause)
        raise InputError(f"Check {subject}. {'; '.join(mistakes)}.") from None


def from_keywords(schema: type[_Model], keywords: Mapping[str, Any]) -> _Model:
    """Settings from a verb's flat keywords, of which None leaves the default."""
    given = {name: value for name, value in keywords.items() if not isinstance(value, Usual | None)}
    sampling = {name: given.pop(name) for name in Sampling.model_fields if name in given}
    if isinstance(given.get("model"), Path):
        given["model"] = str(given["model"])
    return validated(schema, {**given, "sampling": sampling}, "the options")
