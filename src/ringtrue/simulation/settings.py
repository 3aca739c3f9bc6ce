"""The settings of a simulation, as models that a study file can embed."""

from collections.abc import Mapping
from pathlib import Path
from typing import Annotated, Any, Self, TypeVar

from pydantic import AfterValidator, BaseModel, ConfigDict, Field, ValidationError, model_validator

from ringtrue.core import options as option
from ringtrue.core.errors import InputError
from ringtrue.core.settings import ProtocolName
from ringtrue.simulation.engines.address import check_address

RECIPE_PARTS = ("persona", "examples", "retrieval", "finetune")
# The settings that only one part of a recipe uses.
NEEDS_PART = {
    "n_examples": "examples",
    "persona_model": "persona",
    "persona_server": "persona",
    "lora": "finetune",
}
# They change how fast output comes, and nothing else. Every other setting enters the keys of the work.
NO_EFFECT = frozenset({"concurrency", "timeout"})


def parse_recipe(recipe: str) -> str:
    """The recipe's one spelling: `baseline`, or its parts in the order of the paper's ladder."""
    parts = {part.strip().lower() for part in recipe.split("+")} - {""}
    if not parts or parts - {"baseline", *RECIPE_PARTS}:
        raise ValueError(f"{recipe!r} is not `baseline`, nor parts joined by +: {'+'.join(RECIPE_PARTS)}")
    return "+".join(part for part in RECIPE_PARTS if part in parts) or "baseline"


Count = Annotated[int, Field(ge=1)]
Name = Annotated[str, Field(min_length=1)]
Recipe = Annotated[str, AfterValidator(parse_recipe)]
Address = Annotated[str, AfterValidator(check_address)]


class Strict(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False, str_strip_whitespace=True)


class Sampling(Strict):
    temperature: float = Field(default=option.TEMPERATURE.default, ge=0)  # 0 is greedy
    top_p: float = Field(default=option.TOP_P.default, gt=0, le=1)
    top_k: int = Field(default=option.TOP_K.default, ge=0)  # 0 is off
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


class Splitting(Strict):
    """In a study the same for every model, so that all answer the same messages."""

    split: option.Split = option.SPLIT.default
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


class GenerateSettings(ModelSettings):
    n_posts: Count | None = None  # None takes the brief's
    verbalized: int | None = Field(default=None, ge=2, le=50)  # posts asked for in one call


class SimulateSettings(ModelSettings, Splitting, Imitating):
    recipe: Recipe = option.RECIPE.default

    def uses(self, part: str) -> bool:
        return part in self.recipe.split("+")

    @model_validator(mode="after")
    def _finetune_is_local(self) -> Self:
        if self.server and self.uses("finetune"):
            raise ValueError(
                "`finetune` trains the model's weights, which a server does not hand out. "
                "Leave out the server, or that part of the recipe"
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
    given = {name: value for name, value in keywords.items() if value is not None}
    sampling = {name: given.pop(name) for name in Sampling.model_fields if name in given}
    if isinstance(given.get("model"), Path):
        given["model"] = str(given["model"])
    return validated(schema, {**given, "sampling": sampling}, "the options")
