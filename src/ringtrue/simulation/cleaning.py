"""From what a model wrote to a post, or to the reason why it is none."""

import json
import re
from collections.abc import Container, Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import NotRequired, TypedDict

from ringtrue.measures.copies import Originals
from ringtrue.posts.text.answers import after_thinking, is_refusal, whole_sentences
from ringtrue.simulation.engines.engine import Completion

_KINDS = "reply|response|answer|post|tweet|comment|message|description"
_PREAMBLE = re.compile(
    rf"\s*(?:(?:sure|okay|ok|certainly|of course)\W{{1,3}})?here(?:['’]s| is) [^\n:.?]{{0,30}}"
    rf"\b(?:{_KINDS})\b[^\n:]{{0,80}}:[ *]*",
    re.IGNORECASE,
)
_LABEL = re.compile(
    rf"\s*(?:[*#]+ ?)?(?:(?:my|your) )?(?:{_KINDS}|assistant|user)\**:(?:\*\*)?(?=\s|$)", re.IGNORECASE
)
# Our prompt ends in "Message: …" and "Reply:", which an instruct model may write again before its reply.
_RESTATED = re.compile(r"\s*\**Message\**:[^\n]*\n\s*(?=\**(?:Reply|Answer|Response)\**:)")
_MAYBE_RESTATED = re.compile(r"\s*\**Message\**:[^\n]*\n\s*[\w*]{0,12}")
_BULLET = re.compile(r"\s*- +(?!.*\n\s*- )", re.DOTALL)  # our prompt lists its examples so
_QUOTED = re.compile(
    r"\"([^\"]*)\"|“([^“”]*)”|«([^«»]*)»|„([^„“”]*)[“”]|「([^「」]*)」|'((?:[^']|(?<=\w)'(?=\w))*)'"
)


class Cleaned(TypedDict):
    text: str
    seed: int
    reason: str | None  # why it was rejected
    trimmed: bool
    probability: NotRequired[float]  # the model's own, in verbalized sampling


@dataclass(frozen=True)
class Ending:
    instruct: bool
    one_line: bool = False
    max_characters: int | None = None
    labels: tuple[str, ...] = ()

    @property
    def stops(self) -> tuple[str, ...]:
        # An instruct model may think, or introduce its reply, on lines of their own.
        if self.instruct:
            return ()
        return ("\n",) if self.one_line else tuple(f"\n{label}" for label in self.labels)

    def split(self, answer: str) -> tuple[str, bool]:
        """The post that `answer` starts with, and whether its end has been passed."""
        if self.instruct and (preamble := _PREAMBLE.match(answer)):
            answer = answer[preamble.end() :]
        if self.instruct and (restated := _RESTATED.match(answer)):
            answer = answer[restated.end() :]
        is_open = self.instruct and _MAYBE_RESTATED.fullmatch(answer)
        if (self.instruct or not answer.lstrip(" ").startswith("\n")) and (label := _LABEL.match(answer)):
            answer = answer[label.end() :]
        answer = answer.lstrip() if self.instruct else answer
        stops = ["\n"] if self.one_line else [f"\n{label}" for label in self.labels]
        ends = [answer.index(stop) for stop in stops if stop in answer]
        return answer[: min(ends, default=None)].lstrip(), bool(ends) and not is_open

    def has_ended(self, text: str) -> bool:
        post, ended = self.split(after_thinking(text) or "")
        # The slack is for quotes around the post, and for seeing that its last sentence is over.
        return ended or len(post) > (self.max_characters or len(post)) + 3


class Screen:
    """Judges the completions of one prompt."""

    def __init__(
        self,
        ending: Ending,
        prompt: str,
        parent: str | None,
        examples: Sequence[str],
        learned: Container[str] = (),
    ) -> None:
        self._ending = ending
        self._originals: dict[str, Originals | Container[str]] = {
            "copies_parent": Originals([parent] if parent else [], shortest=0),
            # Anyone may say "thank you" twice.
            "copies_example": Originals(examples, shortest=3),
            "prompt_echo": Originals(prompt.splitlines(), shortest=3),
            "copies_training": learned,
        }

    def judge(self, completion: Completion) -> Cleaned:
        answer = after_thinking(completion.text)
        if answer is None or completion.refused:
            reason = "refusal" if completion.refused else "unfinished_thinking"
            return Cleaned(text=completion.text, seed=completion.seed, reason=reason, trimmed=False)
        post, ended = self._ending.split(answer)
        cut_off = completion.cut_off and not ended
        if self._ending.instruct and (bullet := _BULLET.match(post)):
            post = post[bullet.end() :]
        if quoted := _QUOTED.fullmatch(post.strip()):
            post, cut_off = quoted[quoted.lastindex or 0], False
        limit = self._ending.max_characters or len(post)
        trimmed = bool(post.strip()) and (cut_off or len(post.strip()) > limit)
        if trimmed:
            if (whole := whole_sentences(post, limit)) is None:
                return Cleaned(text=post, seed=completion.seed, reason="cut_off", trimmed=False)
            post = whole
        post = post.strip()
        return Cleaned(text=post, seed=completion.seed, reason=self._fault(post), trimmed=trimmed)

    def _fault(self, post: str) -> str | None:
        if not post:
            return "empty"
        if is_refusal(post, instruct=self._ending.instruct):
            return "refusal"
        return next((reason for reason, texts in self._originals.items() if post in texts), None)


def judge_list(completion: Completion, screen: Screen) -> list[Cleaned]:
    """For an answer that lists several posts with their probabilities (arXiv 2510.01171).

    Each whole object gets a verdict, so that a list which is cut off still gives those before the cut.
    """
    answer = after_thinking(completion.text)
    if answer is None or not answer.strip() or completion.refused:
        return [screen.judge(completion)]
    verdicts = []
    for opening in re.finditer(r'\{\s*"(?:text|probability)"', answer):
        with suppress(ValueError, TypeError, KeyError, RecursionError, OverflowError):
            entry, _ = json.JSONDecoder(strict=False).raw_decode(answer, opening.start())
            text, probability = entry["text"], float(entry["probability"])
            # Encoding refuses half of an escaped emoji, and the dots are the prompt's placeholder.
            if isinstance(text, str) and text.encode().strip(b". ") and 0 <= probability <= 1:
                verdict = screen.judge(Completion(text, completion.seed))
                verdict["probability"] = probability
                verdicts.append(verdict)
    return verdicts or [Cleaned(text=answer, seed=completion.seed, reason="malformed", trimmed=False)]
