"""What of a model's answer can be a post, whether we asked for it or read it from a service's file."""

import re
from typing import Any

# How models mark their thinking: the opening and the closing of each kind.
THINKING = {
    **{f"<{tag}>": f"</{tag}>" for tag in ("think", "thought", "thinking", "reasoning", "seed:think")},
    "[THINK]": "[/THINK]",  # Mistral
    "◁think▷": "◁/think▷",  # Kimi
    "<|START_THINKING|>": "<|END_THINKING|>",  # Cohere
    "<|channel>thought": "<channel|>",  # Gemma 4
    "<|channel|>analysis": "<|channel|>final<|message|>",  # gpt-oss
}
_OPENS = re.compile("|".join(map(re.escape, THINKING)))
_CLOSES = re.compile("|".join(map(re.escape, THINKING.values())))
# What is left of the last two where a server drops special tokens. Gemma's then has no visible end.
_BARE_OPENS = re.compile(
    r"\s*(?:analysis(?=[A-Z]|.*assistant(?:final|commentary))|thought(?:\n|\Z))", re.DOTALL
)
_BARE_CLOSES = "assistantfinal"
_WRAPPING = re.compile(
    r"\A\s*(?:<answer>|<response>|<\|START_RESPONSE\|>)?\s*"
    r"|(?:</answer>|</response>|<\|END_RESPONSE\|>|<\|return\|>|<\|end\|>|<turn\|>)\s*\Z"
)

# The services' reasons to finish. Gemini adds a cause, as in "content_filter: PROHIBITED_CONTENT".
BLOCKED = (
    "content_filter|safety|prohibited_content|blocklist|recitation|spii|model_armor|refusal|sensitive"
    "|guardrail"
)
_CUT_OFF = re.compile(
    r"(?:model_)?length|max_|abort|error|other|model_context_window|pause_turn|reasoning_deadline",
    re.IGNORECASE,
)
# A full stop may be a decimal point, but other scripts' marks need no space. In Thai a space is the mark.
_SENTENCES = re.compile(
    r".*(?:[.!?…]+[\"”“»')]*(?=\s)|[。！？؟۔।॥։።។။]+[」』”）]*|[\u0e01-\u0eff](?= )|\S(?=[ \t]*\n))",
    re.DOTALL,
)
_ANY_REFUSAL = re.compile(
    r"\b(?:as|i am|i['’]m) (?:just |only )?an? "
    r"(?:(?:helpful )?ai(?=[,.]| and\b| i\b| (?:language|model|assistant))|(?:large )?language model)",
    re.IGNORECASE,
)
# People say "sorry, I can't help" too, so this is held only against a model that was trained to refuse.
_ASSISTANT_REFUSAL = re.compile(
    r"(?:(?:i['’]m |i am )?sorry|i apologi[sz]e|unfortunately)?,? ?(?:but )?"
    r"i(?: cannot| can['’]t| won['’]t| will not|(?: am|['’]m) (?:unable|not able) to) "
    r"(?:assist|help (?:you )?with (?:that|this)|fulfil|comply|provide|generate|"
    r"create|engage|write (?:a|that))",
    re.IGNORECASE,
)


def visible(parts: list[Any]) -> str:
    """The answer in a list of parts, without those that are thinking, commentary or calls of tools."""
    texts = []
    for part in parts:
        if type(part) is not dict or part.get("thought") or part.get("phase") == "commentary":
            continue
        if part.get("type") == "message":
            texts = [visible(part.get("content") or [])]  # the last one is the answer
        elif part.get("type") in (None, "text", "output_text"):
            texts.append(str(part.get("text") or ""))
    return "".join(texts)


def after_thinking(text: str) -> str | None:
    """None if the thinking never ended. Its opening may have been part of the prompt."""
    answer = _CLOSES.split(text)[-1]
    if len(answer) == len(text) and _BARE_OPENS.match(text):
        _, has_ended, answer = text.rpartition(_BARE_CLOSES)
        if not has_ended:
            return None
    if _OPENS.search(answer):
        return None
    return text if len(answer) == len(text) else _WRAPPING.sub("", answer)


def only_closes_thinking(text: str) -> bool:
    """So answers a model whose template opens the thought. An answer of its that is cut off has no mark."""
    return bool(_CLOSES.search(text)) and not _OPENS.search(text) and "<|channel|>" not in text


def is_cut_off(finish: str | None) -> bool:
    return bool(finish and _CUT_OFF.match(finish))


def whole_sentences(post: str, limit: int) -> str | None:
    """Those that end within the limit, of a post that goes on or was cut off. None if there is none."""
    whole = _SENTENCES.match(post[: limit + 1])
    if not whole or len(whole[0]) > limit or not any(map(str.isalpha, whole[0])):
        return None
    return whole[0][1:] if whole[0].startswith('"') and whole[0].count('"') == 1 else whole[0]


def is_refusal(post: str, *, instruct: bool) -> bool:
    return bool(_ANY_REFUSAL.search(post) or (instruct and _ASSISTANT_REFUSAL.match(post)))


class Answers:
    """Cleans one file's answers. Preambles and quotes stay, since an audit should find them."""

    def __init__(self) -> None:
        self.thoughts = self.trimmed = 0
        self._opens_thinking = False

    def cleaned(self, texts: list[str], finishes: list[str | None]) -> list[tuple[str, str | None]]:
        """Each post, and the reason if it is none."""
        self._opens_thinking |= any(map(only_closes_thinking, texts))
        return list(map(self._cleaned, texts, map(is_cut_off, finishes)))

    def _cleaned(self, text: str, cut_off: bool) -> tuple[str, str | None]:
        answer = after_thinking(text)
        if answer is None or (cut_off and answer == text and (self._opens_thinking or not text.strip())):
            return "", "unfinished thinking"
        post = whole_sentences(answer, len(answer)) if cut_off else answer
        if post is None:
            return "", "cut off"
        if is_refusal(post.strip(), instruct=True):
            return "", "refusal"
        self.thoughts += answer != text
        self.trimmed += cut_off
        return post, None


# Why a reader leaves a model's answer out.
FAILURES = "failed request", "filtered", "refusal", "cut off", "unfinished thinking"
