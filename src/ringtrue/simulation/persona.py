"""A description of each author, which an instruct model writes from their training replies."""

from collections.abc import Mapping, Sequence
from typing import Any

from ringtrue.core.errors import ExternalError, InputError
from ringtrue.core.progress import warn
from ringtrue.simulation.cleaning import Ending
from ringtrue.simulation.drawing import ROUNDS, Drawing, Task, tally, valid
from ringtrue.simulation.engines import open_engine
from ringtrue.simulation.engines.spending import Size
from ringtrue.simulation.prompts import Platform, Template
from ringtrue.simulation.settings import ModelSettings, Sampling, SimulateSettings
from ringtrue.simulation.split import Reply
from ringtrue.simulation.store import Store

SAMPLING = Sampling(temperature=0.4, max_new_tokens=150)
_REPLIES = 30
_CHARACTERS = 200
_THINKING_TOKENS = 1000


def persona_settings(settings: SimulateSettings) -> ModelSettings:
    """Takes nothing from the recipe, the sampling or the protocol, so that all of them share personas."""
    is_own = settings.persona_model in (None, settings.model) and settings.persona_server is None
    return ModelSettings(
        model=settings.persona_model or settings.model,
        server=settings.persona_server or settings.server,
        kind=settings.kind if is_own else "auto",
        context=settings.context if is_own else None,
        reasoning_effort=settings.reasoning_effort if is_own else None,
        extra_body=settings.extra_body if is_own else {},
        dtype=settings.dtype,
        device=settings.device,
        concurrency=settings.concurrency,
        timeout=settings.timeout,
    )


class PersonaWriter:
    def __init__(self, settings: SimulateSettings, platform: Platform, *, second_person: bool) -> None:
        own = persona_settings(settings)
        self._engine = open_engine(own)
        if not self._engine.instruct:
            raise InputError(
                f"A persona is written by an instruct model, and {own.model} is a base model. Name one with "
                "--persona-model, such as meta-llama/Llama-3.1-8B-Instruct or, for a quick trial, "
                "HuggingFaceTB/SmolLM2-135M-Instruct."
            )
        self.template = Template("persona", settings.prompts, platform.key)
        self._values = {"platform": platform.name, "second_person": second_person}
        self._seed = settings.seed

    def _task(self, author: str, replies: Sequence[Reply]) -> Task:
        texts = [" ".join(reply.text.split())[:_CHARACTERS] for reply in replies[:_REPLIES]]
        return Task(
            name=author,
            wanted=1,
            prompt=lambda cuts: self.template.render(replies=texts[: len(texts) - cuts], **self._values),
            optional=len(texts) - 1,
        )

    def _drawing(self, *, thinks: bool) -> Drawing:
        tokens = SAMPLING.max_new_tokens + (_THINKING_TOKENS if thinks else 0)
        sampling = SAMPLING.model_copy(update={"max_new_tokens": tokens})
        return Drawing(self._engine, sampling, Ending(instruct=True), self._seed)

    def size(self, training: Mapping[str, Sequence[Reply]]) -> tuple[Size, Size]:
        """Their first round on a server, and their ceiling, which allows for a model that thinks."""
        tasks = [self._task(author, replies) for author, replies in training.items() if replies]
        first = self._drawing(thinks=False).size(tasks, 1)
        # A prompt may fit only where no room is needed for thinking.
        ceilings = (self._drawing(thinks=thinks).ceiling(tasks) for thinks in (False, True))
        return first, Size(*map(max, *ceilings))

    def write(
        self, training: Mapping[str, Sequence[Reply]], store: Store
    ) -> tuple[dict[str, str], dict[str, Any]]:
        """Each author's persona, and a record of the writing."""
        engine = self._engine.describe()
        tasks = [self._task(author, replies) for author, replies in training.items() if replies]
        outcomes = self._drawing(thinks=engine["observed"]["thinks"]).draw(tasks, store, "personas")
        personas = {
            each["name"]: " ".join(valid(each)[0]["text"].split()) for each in outcomes if valid(each)
        }
        if not personas:
            raise ExternalError(
                f"{engine['model']} wrote no usable persona in {ROUNDS} rounds, or its context is too short. "
                f"Its attempts are in {store.folder / 'personas'}. Choose another with --persona-model."
            )
        counts = tally(outcomes)
        if lacking := len(training) - len(personas):
            blocked = counts["filtered_prompts"]
            warn(
                f"{lacking:,} of {len(training):,} authors got no usable persona, and go without one."
                + (f" A content filter blocked {blocked:,} of them." if blocked else "")
            )
        return personas, {"engine": engine, "authors_without": lacking, **counts}
