"""What language models return, and the conversations that they are trained on."""

from collections.abc import Iterator
from typing import Any

from ringtrue.posts.names import Row, given
from ringtrue.posts.paths import parsed
from ringtrue.posts.platforms.declaration import FINISH, Declared, Drop
from ringtrue.posts.text.answers import BLOCKED, visible

_TURNS = ("conversations", "conversation", "messages")
_PROMPTS = ("system", "developer")
_TOOLS = ("tool", "function", "function_call", "function_response", "observation", "ipython")
_SPEAKERS = "~^(?:user|assistant|human|gpt|chatgpt)$"
_NO_TURNS = (
    Drop("system prompt", "from role speaker sender", f"^(?:{'|'.join(_PROMPTS)})$"),
    Drop("tool call", "from role speaker sender", f"^(?:{'|'.join(_TOOLS)})$"),
)


def _turns(record: Row, number: int) -> Iterator[Row]:
    """Each answers the last one that a person or a model said."""
    turns: list[Row] = next((record[name] for name in _TURNS if type(record.get(name)) is list), [])
    shared = {
        f"conversation_{name}" if name in ("id", "source", "name") else name: value
        for name, value in record.items()
        if type(value) not in (dict, list)
    }
    parent = None
    for place, turn in enumerate(turns, 1):
        id, text = turn.get("id") or f"{number}:{place}", _words(turn.get("value", turn.get("content")))
        row = shared | turn | {given("id"): id, given("parent_id"): parent, given("thread"): number}
        yield row | {"value" if "value" in turn else "content": text}
        if text and turn.get("from", turn.get("role")) not in (*_PROMPTS, *_TOOLS):
            parent = id


def _words(content: Any) -> Any:
    if type(content) is not list:
        return content
    return "\n".join(filter(None, (part if type(part) is str else part.get("text") for part in content)))


def _parts(content: str) -> str:
    """A model may itself have written a list in JSON, which then has none of a service's types."""
    parts = parsed(content)
    is_parts = type(parts) is list and all(type(part) is dict and "type" in part for part in parts)
    return visible(parts) if is_parts and (not parts or any(p["type"] in _PARTS for p in parts)) else content


def _in_body(*paths: str) -> str:
    return " ".join(f"{body}{path}" for path in paths for body in ("^response.body.", "^response.", "^"))


_PARTS = ("text", "message", "thinking", "redacted_thinking", "reasoning", "tool_use", "function_call")
_OPENAI_FINISH = f"finish_reason {_in_body('incomplete_details.reason')}"
_ANTHROPIC_FINISH = "result.message.stop_reason stop_reason"
_GEMINI_FINISH = "finishReason finish_reason"
GENERATED = (
    Declared(
        "OpenAI",
        "Batch output or saved completions, also from vLLM and other servers",
        (
            "custom_id id~^batch_req",
            "custom_id response.body",
            "choices.message.content",
            "choices.text object",
            "object~^response$ output",
        ),
        {
            "text": f"message.content text {_in_body('output')}",
            "id": "^custom_id ^id",
            # The day on which a post was generated is not the day that it simulates.
            "time": "",
            "custom_id": "^custom_id",
            "model": _in_body("model"),
            FINISH: _OPENAI_FINISH,
        },
        (
            Drop("failed request", "^error ^response.body.error"),
            Drop("failed request", "^response.status_code", "^[^2]"),
            Drop("refusal", f"message.refusal {_in_body('output[type=message].content[type=refusal].type')}"),
            Drop("filtered", f"{_OPENAI_FINISH} native_finish_reason", f"^(?:{BLOCKED})"),
        ),
        "Each choice is a post. `--pair custom_id` pairs them",
        within="response.body.choices response.choices choices",
        decode={"text": _parts},
        without_text="no text",
    ),
    Declared(
        "Anthropic",
        "The results of a message batch, or saved messages",
        ("custom_id result.type", "id~^msg_ type~^message$ role content"),
        {
            "text": "result.message.content content",
            "id": "custom_id id",
            "model": "result.message.model",
            FINISH: _ANTHROPIC_FINISH,
        },
        (
            Drop("failed request", "result.type", unless=Drop("", "result.type", "^succeeded$")),
            Drop("refusal", _ANTHROPIC_FINISH, "^refusal$"),
        ),
        decode={"text": _parts},
        without_text="no text",
    ),
    Declared(
        "Gemini",
        "Batch output or saved responses, also from Vertex AI",
        (
            "response.candidates.content.parts",
            "candidates.content.parts",
            "response.usageMetadata",
            "request.contents processed_time",
        ),
        {
            "text": "content.parts",
            "id": "^key ^metadata.key",
            "time": "",
            "key": "^key ^metadata.key",
            "model": "^response.modelVersion ^modelVersion ^response.model_version ^model_version",
            FINISH: _GEMINI_FINISH,
        },
        (
            Drop("failed request", "^error ^status", unless=Drop("", f"content.parts {_GEMINI_FINISH}")),
            Drop("filtered", _GEMINI_FINISH, f"^(?:{BLOCKED}|language)"),
            Drop("filtered", _in_body("promptFeedback.blockReason", "prompt_feedback.block_reason")),
        ),
        "Each candidate is a post. `--pair key` pairs them",
        within="response.candidates candidates",
        decode={"text": lambda parts: visible(parsed(parts) or [])},
        without_text="no text",
    ),
    Declared(
        "ShareGPT or chat messages",
        "Conversations as lists of `from` and `value`, or of `role` and `content`",
        tuple(
            f"{name}.{speaker}{_SPEAKERS} {name}.{text}"
            for name in _TURNS
            for speaker, text in (("from", "value"), ("role", "content"))
        ),
        {"text": "value content", "source": "from role"},
        _NO_TURNS,
        "Each turn answers the one before, and its speaker is its `source`",
        within=" ".join(_TURNS),
        unpack=_turns,
        is_fixed=False,
        without_text="no text",
    ),
    Declared(
        "Chat turns",
        "A table with a row for each turn",
        (
            *(f"{name}~^assistant$ {name}~^(?:user|system)$" for name in ("role", "speaker", "sender")),
            "from~^gpt$ value",
        ),
        {"text": "content value"},
        _NO_TURNS,
        is_fixed=False,
    ),
)
