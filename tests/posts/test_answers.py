"""A service's batch output is cleaned as a simulation's own answers are."""

import json

import polars as pl
import pytest

from ringtrue.core.errors import InputError
from ringtrue.posts.joining.reading import read_posts
from ringtrue.posts.options import ReadOptions


def chat(text, end):
    finish = {"done": "stop", "cut": "length", "blocked": "content_filter"}[end]
    body = {"choices": [{"message": {"content": text}, "finish_reason": finish}]}
    return {"response": {"status_code": 200, "body": body}}


def mistral(text, end):
    thought = {"type": "thinking", "thinking": [{"type": "text", "text": "They garden."}]}
    return chat([thought, {"type": "text", "text": text}], end)


def responses(text, end):
    said = {"commentary": "Let me look at the thread.", "final_answer": text}
    output = [{"type": "reasoning", "summary": []}] + [
        {"type": "message", "phase": phase, "content": [{"type": "output_text", "text": words}]}
        for phase, words in said.items()
    ]
    reason = {"cut": "max_output_tokens", "blocked": "content_filter"}.get(end)
    body = {"output": output, "incomplete_details": reason and {"reason": reason}}
    return {"response": {"status_code": 200, "body": body}}


def anthropic(text, end):
    content = [{"type": "thinking", "thinking": "They garden."}, {"type": "text", "text": text}]
    stop = {"done": "end_turn", "cut": "max_tokens", "blocked": "refusal"}[end]
    return {"result": {"type": "succeeded", "message": {"content": content, "stop_reason": stop}}}


def gemini(text, end):
    parts = [{"text": "They garden.", "thought": True}, {"text": text}]
    finish = {"done": "STOP", "cut": "MAX_TOKENS", "blocked": "SAFETY"}[end]
    return {"response": {"candidates": [{"content": {"parts": parts}, "finishReason": finish}]}}


@pytest.fixture
def read(tmp_path):
    def read(records, **options):
        path = tmp_path / "batch.jsonl"
        lines = (json.dumps({"custom_id": f"r{number}"} | each) for number, each in enumerate(records))
        path.write_text("\n".join(lines))
        return read_posts(path, ReadOptions(**options))

    return read


@pytest.mark.parametrize("batch_rows", [2, 100])
@pytest.mark.parametrize("service", [chat, mistral, responses, anthropic, gemini])
def test_only_finished_answers_are_posts(read, monkeypatch, service, batch_rows):
    monkeypatch.setattr("ringtrue.posts.formats.scan.BATCH_ROWS", batch_rows)
    answers = [
        ("Those slugs should all", "blocked"),
        ("Cover the beans", "done"),
        ("<think>They want a tip.</think>\nWater at dawn", "done"),
        ("<thought>They want a tip. So", "cut"),
        ("", "cut"),
        ("Frost again. I had only just", "cut"),
        ("I had only just", "cut"),
        ("I'm sorry, but I can't assist with that.", "done"),
        ('[{"text": "Mulch", "type": "tip"}]', "done"),
    ]
    reading = read([service(*answer) for answer in answers])
    assert reading.posts["text"].to_list() == [
        "Cover the beans",
        "Water at dawn",
        "Frost again.",
        answers[-1][0],
    ]
    blocked = {"refusal": 2} if service is anthropic else {"refusal": 1, "filtered": 1}
    assert reading.inputs[0]["dropped"] == {"unfinished thinking": 2, "cut off": 1, **blocked}
    assert [note for note in reading.inputs[0]["notes"] if "answers" in note] == [
        "Of the model's answers, 1 lost their thinking; 1 were cut off, and keep their whole sentences."
    ]


def test_thinking_that_the_template_opened_is_no_post_when_it_is_cut_off(read):
    reading = read([chat("They want a tip. So I", "cut"), chat("A tip.</think>Water at dawn", "done")])
    assert reading.posts["text"].to_list() == ["Water at dawn"]


def test_a_frame_of_results_is_cleaned_too():
    rows = [{"custom_id": end} | anthropic("Frost again. I had", end) for end in ("cut", "blocked")]
    assert read_posts(pl.DataFrame(rows), ReadOptions()).posts["text"].to_list() == ["Frost again."]


@pytest.mark.parametrize("prompt", ["prompt", "request", "modelInput", "system_instruction"])
def test_no_hint_names_the_prompt(read, prompt):
    records = [
        {
            prompt: {"words": f"Write post {n} about your garden, in your own voice."},
            "got": {"words": "a b c"},
        }
        for n in range(3)
    ]
    with pytest.raises(InputError, match=r"hold sentences: 'got.words'\. "):
        read(records)
