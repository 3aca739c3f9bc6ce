"""A local model's side of text: its tokens, its chat template, and how it ends a turn."""

from collections.abc import Sequence
from datetime import datetime
from typing import Any

from ringtrue.models.files import ModelFiles
from ringtrue.models.loading import load_tokenizer
from ringtrue.posts.text.answers import THINKING


class PromptTokenizer:
    def __init__(
        self, files: ModelFiles, *, kind: str, chat_template: bool, effort: str | None = None
    ) -> None:
        self._tokenizer: Any = load_tokenizer(files)
        template = self._tokenizer.chat_template
        self.instruct = bool(template) if kind == "auto" else kind == "instruct"
        self.chat = self.instruct and chat_template and bool(template)
        self._effort: dict[str, Any] = {}
        self.takes_effort = False
        if effort:
            usual = self.render("?")
            # The two names that templates read.
            self._effort = {"reasoning_effort": effort, "enable_thinking": effort != "none"}
            self.takes_effort = self.render("?") != usual
        marks = [pair for pair in THINKING.items() if any(mark in str(template) for mark in pair)]
        self._opens, self._closes = marks[0] if marks else next(iter(THINKING.items()))
        # A template that does not want thinking closes the thought itself.
        self.thinks = self.instruct and bool(marks) and not self.render("?").rstrip().endswith(self._closes)
        # Some models' marks of thinking are special tokens, and without them it would pass for the post.
        self._unwritten = {
            number
            for number, token in self._tokenizer.added_tokens_decoder.items()
            if token.special and not any(token.content in mark for pair in THINKING.items() for mark in pair)
        }
        self.end_tokens = _end_tokens(files, self._tokenizer.eos_token_id)

    def render(self, prompt: str, answer: str | None = None) -> str:
        """The text that the model reads."""
        if not self.chat:
            return prompt + (answer or "")
        turns = [{"role": "user", "content": prompt}]
        turns += [] if answer is None else [{"role": "assistant", "content": answer}]
        return self._tokenizer.apply_chat_template(
            turns,
            tokenize=False,
            add_generation_prompt=answer is None,
            # Some templates print today's date, and tomorrow's resumed run would be another.
            strftime_now=datetime(2025, 1, 1).strftime,
            **self._effort,
        )

    def encode(self, prompt: str) -> list[int]:
        return self._tokenizer.encode(self.render(prompt), add_special_tokens=not self.chat, verbose=False)

    def encode_answer(self, answer: str, ending: str) -> list[int]:
        """The tokens that should follow a prompt's: the answer, and what ends it."""
        if self.chat:
            closing = self.render("?", "ANSWER").rpartition("ANSWER")[2]
            # Where the template has opened a thought, an answer that did not close it would be all thinking.
            text = (f"\n{self._closes}\n\n" if self.opening("?") else "") + answer
            text += closing.rstrip() or self._tokenizer.eos_token
            return self._tokenizer.encode(text, add_special_tokens=False, verbose=False)
        # Alone, some tokenizers would put a space of their own before it.
        anchor = self._tokenizer.encode(":", add_special_tokens=False)
        whole = self._tokenizer.encode(f": {answer}{ending}", add_special_tokens=False, verbose=False)
        return whole[len(anchor) :]

    def encode_with_places(self, document: str) -> tuple[list[int], list[tuple[int, int]]]:
        """A base model's tokens, and the characters at which each starts and ends."""
        encoded = self._tokenizer(document, return_offsets_mapping=True, verbose=False)
        return encoded["input_ids"], encoded["offset_mapping"]

    def decode(self, tokens: Sequence[int]) -> str:
        written = [token for token in map(int, tokens) if token not in self._unwritten]
        return self._tokenizer.decode(written, clean_up_tokenization_spaces=False)

    def opening(self, prompt: str) -> str:
        """The think tag that a template has opened on the model's behalf."""
        return self._opens if self.chat and self.render(prompt).rstrip().endswith(self._opens) else ""

    def is_answer(self, text: str) -> bool:
        """False while the text so far may be thinking, whose line breaks end nothing."""
        return not self.thinks or self._closes in text


def _end_tokens(files: ModelFiles, own: int | None) -> set[int]:
    found = {own}
    for name in ("config.json", "generation_config.json"):
        if (files.path / name).is_file():
            named = files.read_json(name).get("eos_token_id")
            found |= set(named) if isinstance(named, list) else {named}
    return {token for token in found if token is not None}
