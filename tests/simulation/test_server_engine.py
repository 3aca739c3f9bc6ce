import itertools
import json
import os
import socket
import subprocess
import sys
import time
import urllib.request
from collections import Counter
from pathlib import Path

import pytest
from fixtures.faulty_server import error, rewrite

import ringtrue
from ringtrue.simulation.settings import check_address, is_this_machine

KEY = "sk-test-0123456789abcdef"


@pytest.fixture
def simulate(replies, server, tmp_path):
    folders = (tmp_path / f"out{number}" for number in itertools.count())

    def run(**options):
        usual = {
            "model": "model",
            "server": server.url,
            "out": next(folders),
            "n_replies": 2,
            "n_candidates": 5,
        }
        return ringtrue.simulate(replies, **usual | options)

    return run


def assert_complete(result):
    assert result.candidates.height == result.candidates["text"].n_unique() == 30


@pytest.fixture(scope="module")
def transformers_serve(tiny):
    with socket.socket() as free:
        free.bind(("127.0.0.1", 0))
        port = free.getsockname()[1]
    command = [Path(sys.executable).with_name("transformers"), "serve", tiny["instruct"], "--device", "cpu"]
    command += ["--host", "127.0.0.1", "--port", str(port)]
    offline = os.environ | {"HF_HUB_DISABLE_UPDATE_CHECK": "1", "HF_HUB_OFFLINE": "1"}
    direct = urllib.request.build_opener(urllib.request.ProxyHandler({}))
    with subprocess.Popen(command, env=offline) as process:
        try:
            deadline = time.monotonic() + 600
            while True:
                try:
                    direct.open(f"http://127.0.0.1:{port}/health", timeout=5).close()
                    break
                except OSError:
                    assert process.poll() is None and time.monotonic() < deadline
                    time.sleep(0.2)
            yield f"http://127.0.0.1:{port}"
        finally:
            process.terminate()


@pytest.mark.parametrize("kind", ["instruct", "base"])
def test_a_real_server_gives_n_varied_candidates(simulate, transformers_serve, tiny, kind):
    result = simulate(server=transformers_serve, model=tiny["instruct"], kind=kind, max_new_tokens=24)
    assert_complete(result)
    assert not result.candidates["text"].str.contains("\n").any()
    observed = result.record["engine"]["observed"]
    assert "top_k" in result.record["engine"]["refused"] and "generation_config" in observed["fields_sent"]
    assert (observed["choices_per_request"], observed["not_applied"]) == (1, [])


def test_every_sampling_setting_is_sent(simulate, server):
    simulate(kind="base")
    expected = {"temperature": 0.8, "top_p": 0.9, "top_k": 50, "min_p": 0, "max_tokens": 300, "stop": ["\n"]}
    assert all(expected.items() <= {name: body[name] for name in expected}.items() for body in server.work)
    assert all("prompt" in body and "messages" not in body for body in server.work)


def test_failed_requests_lose_nothing_and_duplicate_nothing(simulate, server):
    clean = simulate()
    faults = [
        lambda: error(429, "slow down"),
        lambda: error(500, "oops"),
        lambda: time.sleep(1.5),
        lambda: (200, {"choices": []}, {}),
        lambda: (200, b'{"choices": [{"mess', {}),
        lambda: (200, b"", {"Content-Length": 500}),
    ]
    tries = Counter()

    def fault(body, answer):
        tries[body["asked"]] += 1
        number = tries[body["asked"]] - 1
        return faults[number]() if body["is_work"] and number < len(faults) else None

    server.fault = fault
    assert simulate(timeout=1).candidates.equals(clean.candidates)
    assert sorted(tries[prompt] for prompt in clean.prompts["prompt"])[0] >= 7


def test_empty_and_cut_off_replies_are_rejected_and_drawn_again(simulate, server):
    rounds = Counter()

    def fault(body, answer):
        rounds[body["asked"]] += 1
        if body["is_work"] and rounds[body["asked"]] == 1:
            rewrite({"choices": answer["choices"][:2]}, None)
            rewrite({"choices": answer["choices"][2:3]}, "half a sent", "length")

    server.fault = fault
    result = simulate()
    assert_complete(result)
    assert (
        Counter(result.rejected["reason"])
        == result.record["counts"]["rejected"]
        == {"empty": 12, "cut_off": 6}
    )
    assert result.record["counts"]["rejection_rate"] == 18 / 48


def test_copies_of_examples_are_rejected_for_five_rounds(simulate, server):
    def fault(body, answer):
        if body["is_work"]:
            rewrite({"choices": answer["choices"][:1]}, body["asked"].split("\n- ")[1])

    server.fault = fault
    result = simulate(recipe="examples")
    assert result.record["counts"]["rejected"] == {"copies_example": 30} and result.candidates.height == 24
    assert "6 of 6 messages have fewer candidates" in result.summary


def test_a_failure_keeps_the_finished_messages(simulate, server, tmp_path):
    server.fault = lambda body, answer: error(500, "gone") if len(server.work) > 4 else None
    with pytest.raises(ringtrue.ExternalError, match="keeps failing: HTTP 500, gone"):
        simulate(out=tmp_path / "out", concurrency=1)
    server.fault, server.requests = lambda body, answer: None, []
    assert_complete(simulate(out=tmp_path / "out"))
    assert len(server.work) == 2


def test_retry_after_is_honoured_and_an_empty_quota_is_not_retried(simulate, server):
    server.fault = lambda body, answer: (
        error(429, "wait", Retry_After=0.3) if len(server.requests) == 1 else None
    )
    simulate()
    assert server.requests[1]["at"] - server.requests[0]["at"] >= 0.3
    server.fault, server.requests = (
        lambda body, answer: (429, {"error": {"code": "insufficient_quota"}}, {}),
        [],
    )
    with pytest.raises(ringtrue.ExternalError, match="quota"):
        simulate()
    assert len(server.requests) == 1


def test_concurrency_is_bounded(simulate, server):
    server.fault = lambda body, answer: time.sleep(0.2 * body["is_work"])
    simulate(concurrency=3)
    assert server.most_busy == 3


@pytest.mark.parametrize("refuses", [True, False])
def test_a_limit_on_n_is_topped_up_with_unrelated_seeds(simulate, server, refuses):
    def fault(body, answer):
        del answer["choices"][2 if refuses else 1 :]
        return (
            error(400, "n is greater than the number of slots") if refuses and body.get("n", 1) > 2 else None
        )

    server.fault = fault
    assert_complete(simulate())
    assert len(server.work) == (18 if refuses else 30)


def test_a_server_that_does_not_sample_is_stopped_before_any_post_is_sent(simulate, server):
    server.fault = lambda body, answer: rewrite(answer, "always the same")
    with pytest.raises(ringtrue.ExternalError, match="whatever the seed"):
        simulate()
    assert not server.work


def test_refused_settings_are_left_out_recorded_and_announced(simulate, server, capsys):
    def fault(body, answer):
        unknown = ("top_k", "min_p", "repeat_penalty", "repetition_penalty", "generation_config")
        if name := next((name for name in (*unknown, "temperature") if name in body), None):
            return error(400, f"Unsupported parameter: '{name}'.")
        return error(400, "No 'max_tokens'. Use 'max_completion_tokens'.") if "max_tokens" in body else None

    server.fault = fault
    result = simulate(quiet=True)
    assert_complete(result)
    assert result.record["engine"]["observed"]["not_applied"] == ["temperature", "top_k"]
    assert server.work[0]["max_completion_tokens"] == 300
    assert "does not apply temperature, top_k" in capsys.readouterr().err


def test_a_server_like_ollama(simulate, server):
    server.listed = [{"id": "model:latest", "owned_by": "library"}]
    server.fault = lambda body, answer: rewrite(answer, lambda text: f"seed {body['seed']} gives this")
    engine = simulate().record["engine"]
    assert (engine["context"], engine["observed"]["not_applied"]) == (4096, ["top_k"])


@pytest.mark.parametrize(("is_seeded", "not_applied"), [(True, []), (False, ["top_k"])])
def test_top_k_is_seen_to_apply_where_the_likeliest_tokens_tie(simulate, server, is_seeded, not_applied):
    def tie(body, answer):
        rewrite(answer, lambda text: f"{text} {body['seed'] if is_seeded else len(server.requests)}")

    server.fault = tie
    assert simulate().record["engine"]["observed"]["not_applied"] == not_applied


def test_a_chat_template_around_a_raw_prompt_is_noticed(simulate, server):
    server.fault = lambda body, answer: answer["usage"].update(prompt_tokens=35)
    with pytest.raises(ringtrue.InputError, match="chat template around raw prompts"):
        simulate(kind="base")


@pytest.mark.parametrize("style", ["reasoning", "reasoning_content", "inline", "unopened"])
def test_thinking_is_removed_and_cut_off_thinking_is_a_failure(simulate, server, style):
    rounds = Counter()

    def fault(body, answer):
        rounds[body["asked"]] += 1
        cut = body["is_work"] and rounds[body["asked"]] == 1
        if style.startswith("reasoning"):
            rewrite(answer, None if cut else str, "length" if cut else "stop", **{style: "Hmm.\nSo."})
        else:
            start = "<think>Hmm.\nSo. " if style == "inline" else "Hmm.\nSo. "
            rewrite(
                answer, lambda text: start if cut else f"{start}</think>\n{text}", "length" if cut else "stop"
            )

    server.fault = fault
    result = simulate()
    assert_complete(result)
    assert not result.candidates["text"].str.contains("Hmm|think").any()
    assert result.record["counts"]["rejected"] == {"unfinished_thinking": 30}


@pytest.mark.parametrize("says_so", [True, False])
def test_a_prompt_too_long_for_the_server_loses_examples(simulate, server, says_so):
    def fault(body, answer):
        too_long = body["asked"].count("\n- ") > 6
        answer["usage"]["prompt_tokens"] = 900 if too_long else 100
        return error(400, "request exceeds the available context size") if too_long and says_so else None

    server.fault = fault
    server.listed = [{"id": "model", "max_model_len": None if says_so else 1000}]
    result = simulate(recipe="examples")
    assert_complete(result)
    assert set(result.prompts["left_out"]) == {4}


def test_a_content_filter_stops_one_message_only(simulate, server):
    def fault(body, answer):
        blocked = body["is_work"] and body["asked"] == server.work[0]["asked"]
        return error(400, "The prompt triggered our content management policy") if blocked else None

    server.fault = fault
    counts = simulate().record["counts"]
    assert (counts["candidates"], counts["messages_without_candidates"], list(counts["rejected"])) == (
        25,
        1,
        ["refusal"],
    )


def test_a_redirect_is_not_followed(simulate, server):
    server.fault = lambda body, answer: (307, b"", {"Location": f"{server.url}/elsewhere"})
    with pytest.raises(ringtrue.ExternalError, match="redirects"):
        simulate()
    assert len(server.requests) == 1


def test_the_key_is_sent_and_never_stored(simulate, server, monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", KEY)
    server.fault = lambda body, answer: rewrite(answer, lambda text: f"{text} {KEY}")
    result = simulate(recipe="persona")
    assert server.keys == {f"Bearer {KEY}"}
    assert not any(KEY.encode() in path.read_bytes() for path in result.folder.rglob("*") if path.is_file())


def test_a_wrong_key_and_a_dead_server_exit_with_3(
    command_in_process, replies, server, tmp_path, monkeypatch
):
    monkeypatch.setenv("OPENAI_API_KEY", KEY)
    replies.write_csv(tmp_path / "replies.csv")
    server.fault = lambda body, answer: error(401, f"Incorrect key: {KEY}")
    arguments = ("simulate", "replies.csv", "--model", "model", "--quiet", "--server")
    wrong = command_in_process(*arguments, server.url)
    with socket.socket() as silent:
        silent.bind(("127.0.0.1", 0))
        dead = command_in_process(*arguments, f"http://127.0.0.1:{silent.getsockname()[1]}")
    assert (wrong.returncode, dead.returncode) == (3, 3)
    assert "refused the key in OPENAI_API_KEY" in wrong.stderr and KEY not in wrong.stderr
    assert dead.stderr.startswith("Error: Cannot reach") and dead.stderr.count("\n") == 1
    assert not (tmp_path / "ringtrue-simulate").exists()


def test_the_command_passes_its_flags_on(command_in_process, replies, server, tmp_path):
    replies.rename({"author": "who"}).write_csv(tmp_path / "replies.csv")
    flags = ["--author", "who", "--n-candidates", 1, "--top-k", 7, "--multi-line", "--lora", "r=4"]
    done = command_in_process("simulate", "replies.csv", "--model", "model", "--server", server.url, *flags)
    assert done.returncode == 0 and "Wrote 12 candidates" in done.stdout
    settings = json.loads((tmp_path / "ringtrue-simulate/simulation.json").read_text())["settings"]
    assert (settings["sampling"]["top_k"], settings["one_line"], settings["lora"]["r"]) == (7, False, 4)


@pytest.mark.parametrize(
    ("host", "is_local"),
    [
        ("127.0.0.1:8000", True),
        ("LOCALHOST", True),
        ("[::1]:8000", True),
        ("0.0.0.0:8000", True),
        ("models.example", False),
        ("localhost.example", False),
        ("127.0.0.1.example", False),
        ("192.0.2.1", False),
    ],
)
def test_which_urls_are_this_machine(host, is_local):
    assert is_this_machine(check_address(f"http://{host}")) == is_local


@pytest.mark.parametrize("option", ["server", "persona_server"])
def test_even_a_quiet_run_warns_of_another_host(simulate, capsys, monkeypatch, option):
    monkeypatch.delattr("ringtrue.simulation.engines.connection.Connection.request")
    simulate(recipe="persona", dry_run=True, quiet=True)
    assert capsys.readouterr().err == ""
    simulate(**{option: "https://models.example/v1"}, recipe="persona", dry_run=True, quiet=True)
    assert "real people's posts to models.example, which is not this machine" in capsys.readouterr().err


def test_a_url_is_completed_and_may_hold_no_secret(simulate):
    for spelling in ("", "/", "/v1/", "/v1/chat/completions"):
        assert check_address(f"http://localhost:8000{spelling}") == "http://localhost:8000/v1"
    for url in ("http://me:hunter2@127.0.0.1/v1", "http://127.0.0.1/v1?key=hunter2"):
        with pytest.raises(ringtrue.InputError, match="OPENAI_API_KEY") as refusal:
            simulate(server=url, dry_run=True)
        assert "hunter2" not in str(refusal.value)
