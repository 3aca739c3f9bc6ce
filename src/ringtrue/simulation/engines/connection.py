"""Requests to one server: its key, retries, and plain messages for what cannot be retried."""

import json
import os
import random
import re
import threading
import time
from collections.abc import Callable, Mapping
from contextlib import suppress
from email.utils import parsedate_to_datetime
from typing import Any, TypeVar

import httpx2

from ringtrue.core.errors import ExternalError, InputError
from ringtrue.core.progress import warn
from ringtrue.core.version import VERSION
from ringtrue.simulation.engines.spending import Allowance
from ringtrue.simulation.settings import is_this_machine

KEY_VARIABLE = "OPENAI_API_KEY"
ATTEMPTS = 8
_ATTEMPTS_AT_A_LIMIT = 12  # which outlast any limit for a minute
FIRST_WAIT = 0.25  # seconds; it doubles eight times
_LONGEST_WAIT = 900
# Each service has its own words, and its own status, for a prompt or an answer that its filter blocked.
_FILTERED = re.compile(
    r"content[ _](?:filter|management|policy|exists risk)|usage (?:polic|guidelines)|prohibited_content"
    r"|requires moderation|(?:input|prompt) was flagged|flagged_input|data_inspection_failed",
    re.IGNORECASE,
)
_USED_UP = re.compile(r"insufficient_quota|quotaId\W+[\w-]*PerDay")
# Gemini sends no Retry-After. It gives the pause in the error's details, and others in their message.
_PAUSE = re.compile(r"(?:retryDelay\W+|(?:retry|try again) in )(\d+(?:\.\d+)?)s")

_Parsed = TypeVar("_Parsed")


class Refusal(ExternalError):
    """The server understood the request, and will not take it in this form."""

    def __init__(self, url: str, status: int, cause: str) -> None:
        super().__init__(f"{url} refused a request (HTTP {status}): {cause}")
        self.status, self.cause = status, cause


class Filtered(Refusal):
    """A content filter blocked this one prompt, or its answer."""


class _Failure(Exception):
    """An error that a server reported, by its status or inside an answer."""

    def __init__(self, status: int, body: object, retry_after: str | None = None) -> None:
        self.status, self.body, self.retry_after = status, body, retry_after


def is_filtered(error: object) -> bool:
    return bool(_FILTERED.search(str(error)))


class Connection:
    def __init__(self, url: str, timeout: float, allowance: Allowance) -> None:
        self.url, self._timeout, self.allowance = url, timeout, allowance
        self._key = os.environ.get(KEY_VARIABLE, "").strip()
        if not (self._key.isascii() and self._key.isprintable()):
            raise InputError(f"{KEY_VARIABLE} holds characters that no key has. Set it again.")
        self._client = httpx2.Client(
            base_url=url,
            headers={"Authorization": f"Bearer {self._key or 'none'}", "User-Agent": f"ringtrue/{VERSION}"},
            timeout=timeout,
            limits=httpx2.Limits(max_connections=None),  # --concurrency sets the limit
            # Neither a redirect nor a proxy may take posts that are meant for this machine somewhere else.
            follow_redirects=False,
            trust_env=not is_this_machine(url),
        )
        self._has_answered = False
        self._successes = 0
        self.stopping = threading.Event()

    def request(
        self, path: str, body: Mapping[str, Any] | None, parse: Callable[[Any], _Parsed], tokens: int = 0
    ) -> _Parsed:
        """An answer that `parse` cannot read is asked for again. Each attempt sends the very same request.

        `tokens` is the most that it can make a model write.
        """
        attempt, successes = 0, self._successes
        while True:
            attempt, most = attempt + 1, ATTEMPTS
            wait = FIRST_WAIT * 2 ** min(attempt - 1, 8) * random.uniform(0.75, 1.25)
            self.allowance.spend(tokens)
            try:
                parsed = parse(self._send(path, body))
                self._successes += 1
                return parsed
            except _Failure as error:
                failure = self._transient(error.status, error.body)
                self.allowance.refund(tokens)
                wait = max(
                    wait, _retry_after(error.retry_after), *map(float, _PAUSE.findall(str(error.body)))
                )
                if error.status == 429:
                    most = _ATTEMPTS_AT_A_LIMIT
                    if (
                        successes != self._successes
                    ):  # our other requests have used the limit, so it does lift
                        attempt, successes = min(attempt, ATTEMPTS - 1), self._successes
            except httpx2.TimeoutException:
                failure = f"no answer in {self._timeout:g} s; raise --timeout or lower --concurrency"
            except httpx2.HTTPError as error:
                failure = self._plain(str(error))
                if isinstance(error, httpx2.ConnectError):
                    self.allowance.refund(tokens)
                if not self._has_answered and attempt == 3:
                    raise ExternalError(
                        f"Cannot reach {self.url}: {failure}. Check that the server is running, and its URL."
                    ) from None
            except (ValueError, LookupError, TypeError, AttributeError):
                failure = "its answer was empty, cut off, or not in OpenAI's format"
            if wait > _LONGEST_WAIT:
                failure += f"; it asks for a pause of {wait:,.0f} s"
                break
            if attempt < most and wait > 10:
                warn(f"{self.url}: {failure}. Trying again in {wait:.0f} s.")
            if attempt >= most or self.stopping.wait(wait):
                break
        raise ExternalError(
            f"{self.url} keeps failing: {failure}. Finished work is kept; run again to resume."
        )

    def look_up(self, path: str, body: Mapping[str, Any] | None = None) -> dict[str, Any]:
        """What a server says about itself, or nothing. Many have no such page, so it is asked once."""
        with suppress(_Failure, httpx2.HTTPError, ValueError):
            if isinstance(answer := self._send(path, body), dict):
                return answer
        return {}

    def _send(self, path: str, body: Mapping[str, Any] | None) -> Any:
        response = self._client.request("GET" if body is None else "POST", path, json=body)
        self._has_answered = True
        if not response.is_success:
            raise _Failure(response.status_code, _error(response.text), response.headers.get("retry-after"))
        answer = json.loads(self._without_key(response.text))
        # OpenRouter has already sent 200 when the provider behind it fails.
        if isinstance(answer, dict) and (inner := answer.get("error")) and not answer.get("choices"):
            code = inner.get("code") if isinstance(inner, dict) else None
            raise _Failure(code if isinstance(code, int) and 400 <= code < 600 else 502, inner)
        return answer

    def _transient(self, status: int, body: object) -> str:
        """Describes a failure that may pass, and raises any other."""
        cause = self._plain(_reason(body) or "no reason given")
        if status != 401 and is_filtered(body):
            raise Filtered(self.url, status, cause) from None
        if status in (401, 403):
            lack = f"refused the key in {KEY_VARIABLE}" if self._key else f"needs a key in {KEY_VARIABLE}"
            raise ExternalError(f"{self.url} {lack} (HTTP {status}: {cause}). Set that variable.") from None
        if status == 402 or _USED_UP.search(str(body)):
            raise ExternalError(
                f"The quota at {self.url} is used up: {cause}. Finished work is kept; run again to resume."
            ) from None
        if status < 400:
            raise ExternalError(
                f"{self.url} redirects elsewhere, and is not followed. Give its final URL."
            ) from None
        if status < 500 and status not in (408, 409, 429):
            raise Refusal(self.url, status, cause) from None
        return f"HTTP {status}, {cause}"

    def _without_key(self, text: str) -> str:
        # Servers quote a wrong key back. A short one is a placeholder such as "ollama", and also a word.
        return text.replace(self._key, "[key]") if len(self._key) >= 16 else text

    def _plain(self, message: str) -> str:
        message = message.replace(self._key, "[key]") if len(self._key) >= 6 else message
        return " ".join("".join(char if char.isprintable() else " " for char in message).split())[
            :400
        ].rstrip(".")


def _error(text: str) -> object:
    """What a server wrote with a failure's status, which need not be JSON."""
    with suppress(ValueError, RecursionError):
        body = json.loads(text)
        return body.get("error", body) if isinstance(body, dict) else body
    return text


def _reason(body: object) -> str:
    if isinstance(body, list) and len(body) == 1:  # Gemini
        return _reason(body[0])
    if not isinstance(body, dict):
        return str(body or "")
    metadata = body.get("metadata")
    # OpenRouter says only "Provider returned error", and puts the provider's own words here.
    quoted = metadata.get("raw", "") if isinstance(metadata, dict) else ""
    detail = body.get("message") or body.get("detail") or _reason(body.get("error")) or body
    return f"{detail} {quoted}"


def _retry_after(header: str | None) -> float:
    with suppress(ValueError, TypeError):
        return float(header or 0)
    with suppress(ValueError, TypeError):
        return parsedate_to_datetime(header or "").timestamp() - time.time()
    return 0
