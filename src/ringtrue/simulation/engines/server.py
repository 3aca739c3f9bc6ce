"""Any OpenAI-compatible server."""

import re
from collections.abc import Iterable, Iterator
from concurrent.futures import FIRST_COMPLETED, Future, ThreadPoolExecutor, wait
from contextvars import copy_context
from dataclasses import replace
from functools import cached_property
from itertools import islice
from typing import Any

from ringtrue.core.errors import ExternalError
from ringtrue.posts.text.answers import is_cut_off, only_closes_thinking
from ringtrue.simulation.engines.connection import Connection, Filtered, Refusal
from ringtrue.simulation.engines.dialect import FILTERED, Choice, Dialect
from ringtrue.simulation.engines.engine import Completion, Decoding, Order, OrderT, Usage
from ringtrue.simulation.engines.probe import ServerTraits, probe, require_open_account
from ringtrue.simulation.engines.spending import Allowance, probe_size
from ringtrue.simulation.settings import ModelSettings

_TOO_LONG = re.compile(
    r"context[ _](?:size|length|window)|max_model_len|max(?:imum)? (?:model |prompt )?length|too long"
    r"|(?:input|prompt) (?:token count|length)|too many (?:input )?tokens|exceeded model token limit",
    re.IGNORECASE,
)


class ServerEngine:
    def __init__(self, settings: ModelSettings) -> None:
        self._settings = settings
        self.instruct = settings.kind != "base"
        self.context = settings.context
        self._bytes_per_token = 4
        self._allowance = Allowance(probe_size(settings.sampling.max_new_tokens))
        self._connection = Connection(str(settings.server), settings.timeout, self._allowance)
        effort = {"reasoning_effort": settings.reasoning_effort} if settings.reasoning_effort else {}
        chat = self.instruct and settings.protocol != "paper"
        self._dialect = Dialect(self._connection, settings.model, chat, settings.extra_body | effort)

    @cached_property
    def _traits(self) -> ServerTraits:
        traits = probe(self._dialect, self._settings)
        self.context = traits.context
        # Where an overlong prompt brings no error, the estimate is all that protects it.
        self._bytes_per_token = 3 if traits.truncates else 4
        return traits

    def describe(self) -> dict[str, Any]:
        traits = self._traits
        request = self._dialect.body("", self._settings.sampling, 0, 1, ())
        return {
            "model": self._settings.model,
            "server": self._settings.server,
            "served": traits.served,
            "chat_template": self._dialect.chat,
            "context": self.context,
            "refused": sorted(self._dialect.refused),
            **({"added_fields": self._dialect.fields} if self._dialect.fields else {}),
            "observed": {
                "thinks": traits.thinks,
                "not_applied": traits.ignored,
                "choices_per_request": traits.choices,
                "fields_sent": sorted(request),
            },
        }

    def count_tokens(self, prompt: str) -> int:
        """An estimate. The server's own count corrects it when a prompt is sent."""
        return -(-len(prompt.encode()) // self._bytes_per_token)

    def run(self, orders: Iterable[OrderT], decoding: Decoding) -> Iterator[OrderT]:
        self.describe()
        self._allowance.ceiling = decoding.ceiling or self._allowance.ceiling
        waiting, stopping = iter(orders), self._connection.stopping
        running: set[Future[OrderT]] = set()
        failure: BaseException | None = None
        pool = ThreadPoolExecutor(self._settings.concurrency)
        stopping.clear()
        try:
            while True:
                free = 0 if failure else self._settings.concurrency - len(running)
                for order in islice(waiting, free):
                    running.add(pool.submit(copy_context().run, self._fill, order, decoding))
                if not running:
                    break
                done, running = wait(running, return_when=FIRST_COMPLETED)
                # After a failure, what the other requests still bring is kept.
                yield from (future.result() for future in done if not future.exception())
                failure = failure or next(filter(None, (future.exception() for future in done)), None)
                if failure:
                    stopping.set()
        finally:
            stopping.set()
            pool.shutdown(wait=False)
        if failure:
            raise failure

    def _fill(self, order: OrderT, decoding: Decoding) -> OrderT:
        """The order takes each answer as it comes, so that none is lost if the next request fails."""
        wasted = Usage()  # on prompts that turned out too long
        while seeds := order.seeds():
            if self._connection.stopping.is_set():
                raise ExternalError("The run was stopped.")
            completions, usage = self._ask(order, seeds, decoding)
            if completions is None:
                wasted = wasted.plus(usage)
                order.shorten()
            else:
                order.take([replace(completions[0], usage=usage.plus(wasted)), *completions[1:]])
                wasted = Usage()
        return order

    def _ask(
        self, order: Order, seeds: list[int], decoding: Decoding
    ) -> tuple[list[Completion] | None, Usage]:
        """As many completions as one request brings; None if the prompt is too long."""
        n, tokens = min(self._traits.choices, len(seeds)), decoding.sampling.max_new_tokens
        try:
            answer = self._dialect.ask(order.prompt, decoding.sampling, seeds[0], n, decoding.stops)
        except Filtered as filtered:
            require_open_account(self._dialect, filtered)
            return [Completion("", seed, refused=True) for seed in seeds], Usage(requests=1)
        except Refusal as refusal:
            if refusal.status == 413 or _TOO_LONG.search(refusal.cause):
                self._allowance.refund(n * tokens)
                return None, Usage(requests=1)
            raise ExternalError(f"{refusal}. Finished work is kept; run again to resume.") from None
        if self.context and answer.usage.prompt_tokens + tokens > self.context:
            return None, answer.usage
        # Servers that take `n` give choice i the seed + i.
        return [
            self._completion(each, seeds[0] + i) for i, each in enumerate(answer.choices[:n])
        ], answer.usage

    def _completion(self, choice: Choice, seed: int) -> Completion:
        text, cut_off = choice.text, is_cut_off(choice.finish)
        if only_closes_thinking(text):
            self._traits.opens_thinking = True
        # Tokens that ran out and left no text at all went into thinking, though the server hides it.
        thinks = choice.reasoning or self._traits.thinks or (choice.finish == "length" and not text)
        if cut_off and not text.strip() and thinks:
            text = f"<think>{choice.reasoning}"
        elif cut_off and self._traits.opens_thinking:
            text = f"<think>{text}"
        return Completion(text, seed, cut_off, refused=choice.finish == FILTERED)
