import json
from collections import Counter

import pytest
from hypothesis import given
from hypothesis import strategies as st

import ringtrue
from ringtrue.simulation.public import Brief

BRIEF = """
description = "The council has closed the bridge over the river for a year."
platform = "twitter"
n_posts = 30

[roles]
"a commuter" = 0.7
"a shopkeeper" = 0.3

[stances]
angry = 50
relieved = 50
"""
ENGLISH = "I really do not know what the council was thinking when it did this, says neighbour {}."
GERMAN = "Ich weiß wirklich nicht, was sich der Stadtrat dabei gedacht hat, sagt Nachbar {}."


@pytest.fixture
def generate(tmp_path, server):
    def run(brief=BRIEF, **options):
        (tmp_path / "bridge.toml").write_bytes(
            brief if isinstance(brief, bytes) else brief.encode("utf-8-sig")
        )
        usual = {"model": "model", "server": server.url, "out": tmp_path / "out"}
        return ringtrue.generate(tmp_path / "bridge.toml", **usual | options)

    return run


def answer_with(server, write):
    def fault(body, answer):
        for index, choice in enumerate(answer["choices"] if body["is_work"] else []):
            choice["message"]["content"] = write(body["seed"] + index)

    server.fault = fault


@pytest.mark.parametrize("kind", ["base", "instruct"])
def test_a_local_model_writes_a_public_in_the_given_shares(generate, tiny, kind):
    result = generate(model=tiny[kind], server=None, max_new_tokens=24)
    assert Counter(result.posts["role"]) == {"a commuter": 21, "a shopkeeper": 9}
    assert Counter(result.posts["stance"]) == {"angry": 15, "relieved": 15}
    posts = ringtrue.read(result.folder / "posts.csv", quiet=True)
    assert posts["text"].n_unique() == 30 and set(posts["event", "source"].rows()) == {("bridge", kind)}
    for role, stance, prompt in result.posts.join(result.prompts, on="batch")[
        "role", "stance", "prompt"
    ].rows():
        assert role in prompt and stance in prompt and "closed the bridge" in prompt


def test_duplicates_and_other_languages_are_counted_and_replaced(generate, server):
    odd = {0: ENGLISH.format("zero"), 1: GERMAN.format("eins")}
    answer_with(server, lambda seed: odd.get(seed % 8, ENGLISH.format(seed)))
    result = generate()
    assert result.posts["text"].n_unique() == 30 and not result.posts["text"].str.contains("Ich").any()
    assert (
        set(result.record["counts"]["rejected"])
        == set(result.rejected["reason"])
        == {"duplicate", "other_language"}
    )
    sent = len(server.work)
    assert generate().posts.equals(result.posts) and len(server.work) == sent


def test_a_public_that_cannot_be_filled_says_so(generate, server):
    answer_with(server, lambda seed: ENGLISH.format(seed % 2))
    assert "28 fewer than asked for" in generate().summary


def test_verbalized_sampling_takes_several_posts_from_a_call(generate, server):
    def write(seed):
        return json.dumps(
            [{"text": ENGLISH.format(f"{seed}/{n}"), "probability": n / 10} for n in range(1, 6)]
        )

    answer_with(server, write)
    result = generate(verbalized=5)
    assert result.posts.height == 30 and set(result.posts["probability"]) == {0.1, 0.2, 0.3, 0.4, 0.5}
    assert sum(body.get("n", 1) for body in server.work) == 7  # for groups of 11, 10, 4 and 5
    assert server.work[0]["max_tokens"] == 1500 and "Draw 5 of their posts" in server.work[0]["asked"]
    assert set(result.posts["source"]) == {"model verbalized"}


def test_a_model_that_writes_nothing_usable_keeps_the_earlier_posts(generate, server):
    answer_with(server, ENGLISH.format)
    posts = generate().folder / "posts.csv"
    before = posts.read_bytes()
    with pytest.raises(ringtrue.ExternalError, match="malformed"):
        generate(verbalized=5)
    assert posts.read_bytes() == before


def test_a_dry_run_contacts_no_server(command_in_process, server, tmp_path):
    (tmp_path / "bridge.toml").write_text(BRIEF)
    done = command_in_process(
        "generate", "bridge.toml", "--model", "model", "--server", server.url, "--dry-run"
    )
    assert "30 posts about bridge" in done.stdout and "You are a commuter. Your stance" in done.stdout
    assert not server.requests and not (tmp_path / "ringtrue-generate").exists()


@pytest.mark.parametrize(
    ("brief", "advice"),
    [
        (BRIEF.replace("0.7", "0.5"), "roles: the shares add up to 0.8"),
        (BRIEF.replace("description", "descripton"), "descripton: there is no such setting"),
        (BRIEF.replace("n_posts = 30", 'language = "english"'), "ISO 639"),
        ("description = closed", "is not TOML"),
        (BRIEF.encode("utf-16"), "not UTF-8"),
    ],
)
def test_a_bad_brief_is_refused(generate, brief, advice):
    with pytest.raises(ringtrue.InputError, match=f"bridge.toml.*{advice}"):
        generate(brief)


WEIGHTS = st.lists(st.integers(0, 20), min_size=1, max_size=5).filter(any)


@given(WEIGHTS, WEIGHTS, st.integers(1, 500))
def test_both_sets_of_shares_are_met_to_one_post(roles, stances, total):
    shares = [{f"g{number}": each / sum(own) for number, each in enumerate(own)} for own in (roles, stances)]
    quotas = Brief(name="a", description="b", roles=shares[0], stances=shares[1]).quotas(total)
    assert sum(quotas.values()) == total
    for side, wanted in enumerate(shares):
        for name, share in wanted.items():
            assert (
                abs(sum(count for group, count in quotas.items() if group[side] == name) - share * total) < 1
            )


def test_a_folder_of_prompts_without_its_template_says_so(generate, server, tmp_path):
    answer_with(server, ENGLISH.format)
    (tmp_path / "post_base.txt").write_text("{{ description }} {{ role }} {{ stance }}")
    assert "holds no post_instruct.txt" in " ".join(generate(prompts=tmp_path, n_posts=2).record["notes"])
    assert "holds no" not in str(generate(prompts=tmp_path, kind="base", dry_run=True))
