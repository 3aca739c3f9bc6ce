"""The ways of particular services, each as its documentation or source gives them."""

import json
from collections import Counter

import pytest
from fixtures.faulty_server import error, rewrite

import ringtrue


def like_gpt_5(thinking):
    """It thinks unseen for `thinking(body)` tokens, and answers with an error if that is all it may write."""

    def fault(body, answer):
        ours = ("top_k", "min_p", "repeat_penalty", "repetition_penalty", "generation_config", "max_tokens")
        if name := next((name for name in (*ours, "temperature", "top_p") if name in body), None):
            return error(400, f"Unsupported parameter: '{name}' is not supported with this model.")
        if (limit := body["max_completion_tokens"]) < 16:
            return error(400, "Invalid 'max_output_tokens': integer below minimum value.")
        if body.get("n", 1) > 8:
            return error(400, "Invalid 'n': integer above maximum value.")
        if limit == 16 and thinking(body):
            return error(
                400, "Could not finish the message because max_tokens or model output limit was reached."
            )
        if thinking(body) >= limit:
            rewrite(answer, "", "length")
        return None

    return fault


def test_the_probe_passes_a_model_that_needs_16_tokens_and_thinks_unseen(simulate, server):
    server.fault = like_gpt_5(lambda body: 100)
    result = simulate()
    assert result.candidates.height == 30
    assert (result.record["engine"]["observed"]["choices_per_request"], len(server.work)) == (8, 6)


def test_a_model_that_only_thinks_is_stopped_early_and_a_lower_effort_mends_it(simulate, server):
    """The probe's short question needs little thought, and a real message much."""
    server.fault = like_gpt_5(
        lambda body: 0 if "reasoning_effort" in body else 900 if body["is_work"] else 50
    )
    with pytest.raises(ringtrue.ExternalError, match=r"all 300 tokens on thinking\. Give --reasoning-effort"):
        simulate(concurrency=1, n_candidates=8)
    assert len(server.work) == 3  # of 30
    result = simulate(reasoning_effort="Minimal", recipe="persona")
    assert result.candidates.height == 30
    assert {body["reasoning_effort"] for body in server.work[3:]} == {"minimal"}


def test_added_fields_are_sent_recorded_and_never_dropped(simulate, server):
    fields = {"chat_template_kwargs": {"enable_thinking": False}, "min_p": 0.1, "tier": "flex"}
    typed = ['chat_template_kwargs={"enable_thinking": false}', '{"min_p": 0.1}', "tier=flex"]
    assert simulate(extra_body=typed).record["settings"]["extra_body"] == fields
    assert all({name: body[name] for name in fields} == fields for body in server.work)
    server.fault = lambda body, answer: error(400, "Unknown: min_p") if "min_p" in body else None
    with pytest.raises(ringtrue.ExternalError, match="min_p, tier, which you added"):
        simulate(extra_body=fields)


@pytest.mark.parametrize(
    ("fields", "message"),
    [
        ({"temperature": 1}, "Use --temperature"),
        ({"stream": True}, "whole answers"),
        ({"auth": {"api_key": "hunter2"}}, "OPENAI_API_KEY"),
        (["think=False"], "not JSON"),
        (["a={b: 1}"], "not JSON"),
        (["think"], "KEY=VALUE"),
    ],
)
def test_a_field_that_cannot_be_added(simulate, fields, message):
    with pytest.raises(ringtrue.InputError, match=message) as refusal:
        simulate(extra_body=fields)
    assert "hunter2" not in str(refusal.value)


def test_a_dry_run_gives_the_requests_and_a_run_the_tokens_that_it_took(simulate, server, capsys):
    options = {"recipe": "persona", "max_new_tokens": 100}
    planned = simulate(dry_run=True, **options)
    assert not server.requests
    billed = Counter()

    def fault(body, answer):
        del answer["choices"][1:]
        # As Gemini gives it: seven tokens of thinking that only the total holds.
        answer["usage"]["total_tokens"] = sum(answer["usage"].values()) + 7
        billed.update(answer["usage"] if body["is_work"] else {})

    server.fault = fault
    result = simulate(**options)
    assert len(server.work) == 33 and "drawn again: 33 requests, 3,450 completion tokens" in str(planned)
    assert planned.max_requests == 5 * 33 + 2 * 50
    assert "for one request: 9 requests" in str(planned) and "take 30 requests" in capsys.readouterr().err
    read, written = billed["prompt_tokens"], billed["total_tokens"] - billed["prompt_tokens"]
    said = (
        f"It took {read:,} prompt and {written:,} completion tokens (231 of them thinking), in 33 requests."
    )
    assert said in result.summary and said in simulate(**options).summary
    assert result.record["counts"]["usage"]["requests"] == 30


def test_a_study_takes_the_new_keys_and_gives_its_size(replies, server, tmp_path):
    replies.write_csv(tmp_path / "replies.csv")
    (study := tmp_path / "study.toml").write_text(f"""
        event = {{ name = "a", observed = "replies.csv" }}
        simulation = {{ n_replies = 2, n_candidates = 2, extra_body = {{ tier = "flex" }} }}
        [model]
        name = "model"
        server = "{server.url}"
        reasoning_effort = "low"
        variants.other.extra_body.provider.order = ["x"]
    """)
    options = {"out": tmp_path / "out", "no_models": True, "quiet": True}
    planned = ringtrue.study(study, dry_run=True, **options)
    assert "model [other], on a server, with redrawing: at most 110 requests" in str(planned)
    ringtrue.study(study, **options)
    sent = {(body["reasoning_effort"], body["tier"], str(body.get("provider"))) for body in server.work}
    assert sent == {("low", "flex", "None"), ("low", "flex", "{'order': ['x']}")}


def test_claude_keeps_its_temperature(simulate, server):
    both = "`temperature` and `top_p` cannot both be specified for this model. Please use only one."
    server.fault = lambda body, answer: error(400, both) if {"temperature", "top_p"} <= body.keys() else None
    assert simulate().record["engine"]["observed"]["not_applied"] == ["top_p"]
    assert {body["temperature"] for body in server.work} == {0.8}


def test_openrouter_quotes_the_provider_that_refused_a_setting(simulate, server):
    raw = json.dumps({"error": {"message": "Unsupported parameter: 'seed'"}})
    refusal = {"error": {"code": 400, "message": "Provider returned error", "metadata": {"raw": raw}}}
    server.fault = lambda body, answer: (200, refusal, {}) if "seed" in body else None
    assert simulate(temperature=0).record["engine"]["refused"] == ["seed"]


FLAGGED = {"code": 403, "message": "m requires moderation on OpenAI.", "metadata": {"flagged_input": "..."}}
FRAGMENT = {"content": "They should all be. And then"}
BLOCKS = {
    "gemini": (200, {"choices": [{"index": 0, "finish_reason": "content_filter: PROHIBITED_CONTENT"}]}),
    "gemini midway": (200, {"choices": [{"message": FRAGMENT, "finish_reason": "content_filter: OTHER"}]}),
    "gemini natively": (200, {"choices": [{"message": FRAGMENT, "finish_reason": "SAFETY"}]}),
    "claude": (200, {"choices": [{"message": FRAGMENT, "finish_reason": "refusal"}]}),
    "openrouter": (403, {"error": FLAGGED}),
    "openrouter late": (200, {"error": FLAGGED}),
    "openrouter midway": (
        200,
        {"choices": [{"message": FRAGMENT, "finish_reason": "error", "error": FLAGGED}]},
    ),
    "azure": (400, {"error": {"code": "content_filter", "message": "The response was withheld."}}),
}


@pytest.mark.parametrize("service", BLOCKS)
def test_a_filter_blocks_one_message_and_the_run_gives_the_rate(simulate, server, service):
    def fault(body, answer):
        if body["is_work"] and body["asked"] == server.work[0]["asked"]:
            return *BLOCKS[service], {}
        return None

    server.fault = fault
    result = simulate()
    assert (result.candidates.height, set(result.rejected["reason"])) == (25, {"refusal"})
    assert "blocked 5 answers (16.7%), and left 1 of 6 prompts (16.7%) without any" in result.summary


@pytest.mark.parametrize(
    ("answer", "message"),
    [
        (error(403, "This key may not use the model."), "OPENAI_API_KEY"),
        ((403, {"error": FLAGGED}, {}), "account"),
    ],
)
def test_a_403_for_every_prompt_is_no_filter(simulate, server, tmp_path, answer, message):
    server.fault = lambda body, _: answer if server.work else None
    with pytest.raises(ringtrue.ExternalError, match=message):
        simulate()
    assert not list(tmp_path.glob("out/work/messages/*"))


@pytest.fixture
def ollama(server):
    """The pages of Ollama 0.24 for a base model, whose owner is not `library` since it came from the Hub."""
    server.listed = [{"id": "model:latest", "owned_by": "someone"}]
    server.fault = lambda body, answer: answer.update(system_fingerprint="fp_ollama")
    server.pages["/api/ps"] = {"models": [{"name": "model:latest", "context_length": 32768}]}
    server.pages["/api/show"] = {"template": "{{ .Prompt }}", "parameters": 'stop   "<a b>"\ntop_k   50'}
    return server.pages["/api/show"]


def test_ollama_runs_a_base_model_in_the_context_that_it_reports(simulate, ollama, capsys):
    engine = simulate(kind="base").record["engine"]
    assert (engine["context"], engine["observed"]["not_applied"]) == (32768, ["repeat_penalty"])
    assert "with `PARAMETER repeat_penalty 1`." in capsys.readouterr().err
    ollama["parameters"] += "\nrepeat_penalty   1"
    engine = simulate(context=50_000).record["engine"]
    assert (engine["context"], engine["observed"]["not_applied"]) == (32768, [])
    said = capsys.readouterr().err
    assert "OLLAMA_CONTEXT_LENGTH" in said and "no chat template in Ollama" in said


def test_ollama_lists_a_copy_of_a_model_under_the_name_of_the_original(simulate, server, ollama):
    server.pages["/api/ps"] = {"models": [{"name": "original:latest", "context_length": 2048}]}
    ollama["modelfile"] = "# FROM model:latest\n\nFROM /models/blobs/sha256-bd40\n"
    assert simulate(kind="base", context=4000).record["engine"]["context"] == 2048


def test_ollama_cannot_continue_a_document_through_even_a_short_template(simulate, ollama):
    ollama["template"] = "[INST] {{ .Prompt }} [/INST]"
    with pytest.raises(ringtrue.InputError, match="Modelfile"):
        simulate(kind="base")


@pytest.mark.parametrize("words", ["Penalty is not enabled for this model", "That is not supported."])
def test_a_refusal_that_names_no_field(simulate, server, words):
    server.fault = lambda body, answer: error(400, words) if "presence_penalty" in body else None
    result = simulate()
    assert result.candidates.height == 30 and {body["temperature"] for body in server.work} == {0.8}
    assert result.record["engine"]["observed"]["not_applied"] == ([] if "Penalty" in words else ["top_k"])


def test_mistral_answers_in_parts(simulate, server):
    def fault(body, answer):
        for choice in answer["choices"]:
            thought = {"type": "thinking", "thinking": [{"type": "text", "text": "Hmm."}]}
            choice["message"]["content"] = [thought, {"type": "text", "text": choice["text"]}]

    plain, server.fault = simulate("plain"), fault
    result = simulate()
    assert result.candidates.equals(plain.candidates) and result.record["engine"]["observed"]["thinks"]


@pytest.mark.parametrize(
    "refusal",
    [
        error(400, "The input token count (9000) exceeds the maximum number of tokens allowed (8192)."),
        error(413, "Request Entity Too Large"),
    ],
)
def test_other_words_for_a_prompt_that_is_too_long(simulate, server, refusal):
    server.fault = lambda body, answer: refusal if body["asked"].count("\n- ") > 6 else None
    assert set(simulate(recipe="examples").prompts["left_out"]) == {4}


def test_thinking_that_an_earlier_release_stored_as_a_post_is_drawn_again(simulate, server, tmp_path):
    first, server.requests = simulate(), []
    for number, path in enumerate(tmp_path.glob("out/work/messages/*.json")):
        record = json.loads(path.read_text())
        record.pop("round", None)
        if number == 0:
            record["verdicts"][0]["text"] = "<thought>The user wants"
        path.write_text(json.dumps(record))
    assert simulate().candidates.equals(first.candidates) and len(server.work) == 1
