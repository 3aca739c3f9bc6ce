"""How one server wants to be asked. Servers that all call themselves OpenAI-compatible differ silently."""

import json
import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from ringtrue.core.streams import without_surrogates
from ringtrue.posts.text.answers import BLOCKED, visible
from ringtrue.simulation.engines.connection import Connection, Refusal, is_filtered
from ringtrue.simulation.engines.engine import Usage
from ringtrue.simulation.settings import Sampling

# Sent so that no default of the server or the model applies. The last two are spellings of one setting.
NEUTRAL = {
    "min_p": 0.0,
    "presence_penalty": 0.0,
    "frequency_penalty": 0.0,
    "repeat_penalty": 1.0,
    "repetition_penalty": 1.0,
}
_OPTIONAL = ("temperature", "top_p", "top_k", "seed", "stop", "max_tokens", "generation_config", *NEUTRAL)
_NOT_OPENAI = {"top_k", "min_p", "repeat_penalty", "repetition_penalty", "generation_config"}
# What a refusal that names no field may mean, in the order in which it is left out.
_SUSPECTS = (_NOT_OPENAI, set(NEUTRAL), {"seed"})

FILTERED = "content_filter"
_BLOCKED = re.compile(BLOCKED, re.IGNORECASE)
# OpenAI answers with this error, and no choice, where a model has thought up to the token limit.
_RAN_OUT = "model output limit was reached"


class Choice(NamedTuple):
    text: str
    reasoning: str  # where the server gives it apart
    finish: str | None


class ServerAnswer(NamedTuple):
    choices: list[Choice]
    usage: Usage
    fingerprint: str | None = None


@dataclass
class Dialect:
    connection: Connection
    model: str
    chat: bool
    fields: Mapping[str, Any] = field(default_factory=dict)  # the user's own, which are never left out
    refused: set[str] = field(default_factory=set)

    def body(
        self, prompt: str, sampling: Sampling, seed: int, n: int, stops: tuple[str, ...]
    ) -> dict[str, Any]:
        drawing = {"temperature": sampling.temperature, "top_p": sampling.top_p, "top_k": sampling.top_k}
        body: dict[str, Any] = {
            "model": self.model,
            **({"messages": [{"role": "user", "content": prompt}]} if self.chat else {"prompt": prompt}),
            **drawing,
            **NEUTRAL,
            "seed": seed,
            "max_completion_tokens"
            if "max_tokens" in self.refused
            else "max_tokens": sampling.max_new_tokens,
            **({"n": n} if n > 1 else {}),
            **({"stop": list(stops[:4])} if stops else {}),
        }
        if "top_k" in self.refused:
            # `transformers serve` takes top-k only here, and without `do_sample` it ignores the temperature.
            inner = {
                "do_sample": sampling.temperature > 0,
                "top_k": sampling.top_k,
                "repetition_penalty": 1.0,
            }
            body["generation_config"] = json.dumps(inner)
        return {name: value for name, value in body.items() if name not in self.refused} | dict(self.fields)

    def ask(
        self, prompt: str, sampling: Sampling, seed: int, n: int = 1, stops: tuple[str, ...] = ()
    ) -> ServerAnswer:
        path = "/chat/completions" if self.chat else "/completions"
        body = self.body(prompt, sampling, seed, n, stops)
        try:
            return self.connection.request(path, body, self._parse, n * sampling.max_new_tokens)
        except Refusal as refusal:
            if _RAN_OUT not in refusal.cause:
                raise
            return ServerAnswer([Choice("", "", "length")] * n, Usage(requests=1, uncounted_requests=1))

    def negotiate(self, prompt: str, sampling: Sampling) -> ServerAnswer:
        """Ask, leaving out each field that the server names in a refusal, until it answers."""
        stops = () if self.chat else ("\n\n\n",)
        while True:
            try:
                return self.ask(prompt, sampling, 0, stops=stops)
            except Refusal as refusal:
                ours = self.body(prompt, sampling, 0, 1, stops).keys() - self.fields.keys()
                words = set(re.findall(r"\w+", refusal.cause))
                named = words & ours & set(_OPTIONAL)
                # Claude takes either of temperature and top-p, and the temperature matters more.
                named = named - {"temperature"} or named
                if not (named or words & self.fields.keys()):
                    # Gemini says only "Penalty is not enabled for this model".
                    penalties = {
                        name for name in NEUTRAL if "penalty" in name and "penalt" in refusal.cause.lower()
                    }
                    named = next((ours & each for each in (penalties, *_SUSPECTS) if ours & each), set())
                if refusal.status not in (400, 422) or not named:
                    raise
                self.refused |= named

    def _parse(self, answer: Any) -> ServerAnswer:
        listed = sorted(answer["choices"], key=lambda choice: choice.get("index") or 0)
        if not listed:
            raise ValueError("no choices")
        return ServerAnswer(
            list(map(self._choice, listed)),
            _usage(answer.get("usage") or {}),
            answer.get("system_fingerprint"),
        )

    def _choice(self, choice: Any) -> Choice:
        finish = choice.get("finish_reason")
        # A blocked answer, or one that was all thinking, may have no message at all.
        message = (choice.get("message") if self.chat else {"content": choice.get("text")}) or {}
        if not (finish or message.get("content") is not None or choice.get("message")):
            raise ValueError("neither text nor a reason for its lack")
        reasons = (str(reason) for reason in (finish, choice.get("native_finish_reason")))
        if message.get("refusal") or is_filtered(choice.get("error")) or any(map(_BLOCKED.match, reasons)):
            finish = FILTERED
        reasoning = message.get("reasoning") or message.get("reasoning_content") or ""
        text = message.get("content") or message.get("refusal") or ""
        if isinstance(text, list):  # Mistral's reasoning models
            thoughts = (part["thinking"] for part in text if "thinking" in part)
            reasoning += "".join(each if isinstance(each, str) else visible(each) for each in thoughts)
            text = visible(text)
        return Choice(without_surrogates(text), without_surrogates(reasoning), finish)


def _usage(stated: Any) -> Usage:
    prompt, completion, total = (
        int(stated.get(f"{part}_tokens") or 0) for part in ("prompt", "completion", "total")
    )
    # Gemini bills its thinking, and counts it in the total only.
    hidden = max(0, total - prompt - completion)
    thinking = int((stated.get("completion_tokens_details") or {}).get("reasoning_tokens") or hidden)
    return Usage(1, prompt, completion + hidden, thinking, uncounted_requests=int(not prompt))
