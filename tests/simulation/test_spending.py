"""What a paid server is asked for never passes what was announced, and no answer is paid for twice."""

import itertools
import os
import re
import signal
import threading
import time

import polars as pl
import pytest
from fixtures.faulty_server import error, rewrite

import ringtrue


def one_at_a_time(fault=lambda body, answer: None):
    def served(body, answer):
        del answer["choices"][1:]
        return fault(body, answer) if body["is_work"] else None

    return served


def announced(capsys):
    return int(re.search(r"at most ([\d,]+) requests", capsys.readouterr().err)[1].replace(",", ""))


def test_one_good_answer_does_not_switch_the_guard_off(simulate, server):
    numbers = itertools.count()
    server.fault = one_at_a_time(
        lambda body, answer: rewrite(answer, "", "length") if next(numbers) % 25 else None
    )
    with pytest.raises(ringtrue.ExternalError, match=r"\d+ of \d+ answers spent all 300 tokens on thinking"):
        simulate(n_candidates=20, concurrency=2)
    assert len(server.work) < 50  # of 120 in the first round


@pytest.mark.parametrize("loses_answers", [False, True])
def test_the_ceiling_holds_with_redraws_retries_and_the_probe(simulate, server, capsys, loses_answers):
    planned, tried = simulate(dry_run=True), set()

    def fault(body, answer):
        if loses_answers and body["seed"] not in tried:
            tried.add(body["seed"])
            return 200, b'{"choices": [{"mess', {}
        return rewrite(answer, "half a sent", "length")

    server.fault = one_at_a_time(fault)
    with pytest.raises(ringtrue.ExternalError, match="its ceiling" if loses_answers else "cut_off 150"):
        simulate()
    assert 150 < len(server.requests) <= planned.max_requests == announced(capsys)
    assert sum(body["max_tokens"] for body in server.work) <= planned.max_completion_tokens


def test_the_ceiling_of_generate_holds_for_replacing_duplicates_too(server, tmp_path, capsys):
    brief = {"description": "The river has flooded the lower town.", "n_posts": 10}
    options = {"model": "model", "server": server.url, "out": tmp_path / "out"}
    planned = ringtrue.generate(brief, dry_run=True, **options)
    server.fault = one_at_a_time(
        lambda body, answer: rewrite(answer, "the same again", "length" if body["seed"] % 3 else "stop")
    )
    with pytest.raises(ringtrue.ExternalError, match="its ceiling"):
        ringtrue.generate(brief, **options)
    assert len(server.requests) <= planned.max_requests == announced(capsys)


@pytest.mark.parametrize("stop", ["quota", "interruption"])
def test_a_stopped_run_keeps_every_answer(simulate, server, tmp_path, stop):
    def flawed(body, answer):
        return rewrite(answer, "half a sent", "length") if body["seed"] % 4 == 0 else None

    server.fault = one_at_a_time(flawed)
    whole, needed, server.requests = simulate("whole"), len(server.work), []
    numbers, answered = itertools.count(), []

    def fault(body, answer):
        if (number := next(numbers)) >= 14 and stop == "quota":
            return 429, {"error": {"code": "insufficient_quota"}}, {}
        if number == 14:
            os.kill(os.getpid(), signal.SIGINT)
            time.sleep(0.2)  # so that this answer comes after the run has ended
        answered.append(body["seed"])
        return flawed(body, answer)

    server.fault = one_at_a_time(fault)
    with pytest.raises(ringtrue.ExternalError if stop == "quota" else KeyboardInterrupt):
        simulate(concurrency=4)
    for thread in threading.enumerate():
        if thread.name.startswith("ThreadPoolExecutor"):
            thread.join(2)
    server.fault, server.requests = one_at_a_time(flawed), []
    resumed = simulate()
    assert len(answered) + len(server.work) == needed
    assert resumed.candidates.equals(whole.candidates) and resumed.record["counts"] == whole.record["counts"]
    assert not list(tmp_path.glob("out/work/drafts/*"))


def gemini_limit(quota, pause):
    details = [
        {"@type": "type.googleapis.com/google.rpc.QuotaFailure", "violations": [{"quotaId": quota}]},
        {"@type": "type.googleapis.com/google.rpc.RetryInfo", "retryDelay": f"{pause}s"},
    ]
    return 429, [{"error": {"code": 429, "message": "Over the quota.", "details": details}}], {}


def test_geminis_pause_is_kept_and_its_daily_quota_is_not_retried(simulate, server):
    limit = gemini_limit("GenerateRequestsPerMinutePerProjectPerModel", 0.312345678)
    server.fault = lambda body, answer: limit if len(server.requests) == 1 else None
    simulate()
    assert server.requests[1]["at"] - server.requests[0]["at"] >= 0.3
    limit, server.requests = gemini_limit("GenerateRequestsPerDayPerProjectPerModel-FreeTier", 0), []
    with pytest.raises(ringtrue.ExternalError, match=r"quota .* is used up"):
        simulate()
    assert len(server.requests) == 1


def test_a_request_that_others_crowd_out_of_a_rate_limit_waits_its_turn(simulate, server):
    def fault(body, answer):
        if body["asked"] != server.work[0]["asked"]:
            return time.sleep(0.02)
        return (
            error(429, "slow down")
            if sum(each["seed"] != body["seed"] for each in server.work) < 50
            else None
        )

    server.fault = one_at_a_time(fault)
    assert simulate(concurrency=2, n_candidates=10).candidates.height == 60


def test_labelling_stops_a_model_that_only_thinks(server, capsys):
    posts = [pl.DataFrame({"text": [f"{side} post number {n}" for n in range(60)]}) for side in ("a", "b")]
    server.fault = one_at_a_time(lambda body, answer: rewrite(answer, "<thought>Is it in favour", "length"))
    with pytest.raises(ringtrue.ExternalError, match="thinks less"):
        ringtrue.rate(*posts, ask="Build the dam.", n_items=40, model="thinker", server=server.url)
    assert len(server.work) < 40 and announced(capsys) == 2 * 120 + 50
