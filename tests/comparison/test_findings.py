"""The findings name a planted fault's cause, once, and give real people none."""

import json

import artefacts
import dealing
import findings
import numpy as np
import planting
import polars as pl
import pytest
import trials
import unsettling
from fixtures.threaded import POSTS

import ringtrue
from ringtrue.comparison.checks.marks import marked

TRIALS = {trial.deal: trial for trial in (*trials.FAIR, *trials.FAULTS)}
TEXT = pl.col("text")


def halves(seed=0):
    return dealing.by_author(POSTS.select("text", "author"), np.random.default_rng(seed))[:2]


def audit(real, made, **options):
    with findings.asking(["equivalent"]):
        return ringtrue.audit(real, made, no_models=True, quiet=True, **options)


def test_every_fault_of_the_trials_has_a_cause():
    assert [trial.deal.__name__ for trial in trials.FAULTS if not findings.causes(trial)] == []


@pytest.mark.parametrize(
    "deal",
    [
        planting.mostly_api_errors,
        planting.stock_post,
        planting.unlike_runs,
        planting.one_run_with_a_catchphrase,
        planting.opposite_moods,
        planting.caricature,
        planting.instant_replies,
        unsettling.late_collapse,
        unsettling.spreading_hashtags,
        unsettling.outage_in_the_middle,
        unsettling.one_loud_agent,
    ],
    ids=lambda deal: deal.__name__,
)
def test_one_cause_is_one_finding(deal):
    real, made, options = deal(POSTS, np.random.default_rng(0))
    with findings.asking(
        findings.rivals(TRIALS[deal]) - {"detectable", "persons", "subjects"} | {"equivalent"}
    ):
        found = ringtrue.audit(real, made, no_models=True, quiet=True, **options).findings
    assert set(found["finding"]) == findings.causes(TRIALS[deal]) and found["rank"].to_list() == [1]


def test_real_people_get_none():
    result = ringtrue.audit(*halves(), no_models=True, quiet=True)
    assert result.findings.is_empty() and "No finding" in str(result)


def test_longer_posts_are_not_also_more_characters_sentences_and_punctuation():
    real, made = halves()
    result = audit(
        real,
        made.with_columns(
            pl.format("{} {} {}", TEXT, TEXT.shift(1), TEXT.shift(2)).alias("text")
        ).drop_nulls()[::3],
    )
    assert result.equivalence.filter(outcome="different").height > 3
    (row,) = result.findings.to_dicts()
    means = result.gaps.filter(measure="word_count").select("mean_observed", "mean_synthetic").row(0)
    assert row["finding"] == "length" and "The real median is" in row["advice"]
    assert row["sentence"] == "Real posts average {:.1f} words, and simulated posts {:.1f}.".format(*means)


def test_a_fault_beside_a_broken_pipeline_is_still_listed():
    real, made = halves()
    broken = pl.when(pl.int_range(pl.len()) % 3 == 0).then(pl.lit("Error: no quota"))
    tagged = made.with_columns(text=broken.otherwise(TEXT.str.replace(" ", " #one #two ")))
    assert audit(real, tagged).findings["finding"].to_list()[:1] == ["failed_generations"]
    assert "conventions" in audit(real, tagged).findings["finding"]
    assert audit(real, made.with_columns(text=broken.otherwise(TEXT))).findings.height == 1


def test_a_measure_out_of_focus_is_no_finding_by_itself():
    real, made = halves()
    tagged = made.with_columns(TEXT.str.replace(" ", " #one "))
    assert audit(real, tagged, focus="sentiment").findings.is_empty()


@pytest.mark.parametrize("name", artefacts.PLANTED)
@pytest.mark.parametrize("side", [0, 1])
def test_an_artefact_in_a_tenth_of_one_side_is_named(name, side):
    sides = list(halves())
    sides[side] = artefacts.plant(sides[side], name, np.random.default_rng(1))
    assert name in artefacts.named(*sides)


def test_halves_raise_no_artefact():
    assert not any(artefacts.named(*halves(seed)) for seed in range(3))


def test_neither_one_persons_habit_nor_escaped_emoji_are_artefacts():
    real, made = halves()
    is_busiest = pl.col("author") == made["author"].mode().min()
    made = pl.concat([made, *[made.filter(is_busiest)] * 2])
    broken = pl.when(is_busiest).then(TEXT.str.replace(" ", "\n")).otherwise(TEXT)
    emoji = pl.when(pl.int_range(pl.len()) % 8 == 0).then(pl.lit(" <U+0001F44D>")).otherwise(pl.lit(""))
    assert not artefacts.named(real, made.with_columns(text=broken + emoji))


def test_an_artefact_is_counted_on_both_sides_with_what_it_distorts():
    real, made = (side[:400] for side in halves())
    glued = pl.when(pl.int_range(pl.len()) < 120).then(TEXT + " and so on.Then more").otherwise(TEXT)
    result = audit(real, made.with_columns(text=glued))
    row = result.artefacts.filter(artefact="lost space").row(0, named=True)
    assert (row["observed"], row["synthetic"], row["flagged"]) == (0, pytest.approx(0.3), True)
    assert "sentence_count" in row["distorts"]
    first = result.findings.row(0, named=True)
    assert first["finding"] == "artefacts" and "0% of real posts and 30% of simulated" in first["sentence"]
    assert "distorts the measures of sentences" in first["sentence"]


def test_silences_are_failed_generations():
    real, made = halves()
    silent = pl.when(pl.int_range(pl.len()) % 5 == 0).then(pl.lit('""')).otherwise(TEXT)
    row = audit(real, made.with_columns(text=silent)).findings.row(0, named=True)
    assert row["finding"] == "failed_generations" and "20% of simulated posts were empty" in row["sentence"]


def test_a_phrase_names_nobody_and_is_not_shared():
    real, made = halves()
    name = real["author"][0]
    signed = pl.when(pl.int_range(pl.len()) % 4 == 0).then(TEXT + f" [zxq for {name}]").otherwise(TEXT)
    said = audit(real, made.with_columns(text=signed)).findings["sentence"][0]
    assert "zxq" in said and name not in said
    shared = audit(real, made.with_columns(text=signed), no_examples=True)
    assert "end with the same words" in shared.findings["sentence"][0]
    assert "zxq" not in str(shared) + str(shared.artefacts.rows()) + str(shared.checks.rows())


def test_answers_that_a_batch_lost_are_failed_generations(tmp_path):
    real, made = halves()

    def line(number, text):
        choice = {"message": {"content": text}, "finish_reason": "stop" if number % 4 else "content_filter"}
        return json.dumps(
            {"custom_id": f"r{number}", "response": {"status_code": 200, "body": {"choices": [choice]}}}
        )

    (file := tmp_path / "batch.jsonl").write_text(
        "\n".join(line(*each) for each in enumerate(made["text"][:400]))
    )
    result = audit(real, file)
    assert result.counts.filter(status="filtered")["posts"].to_list() == [100]
    assert result.findings["finding"][0] == "failed_generations" and "25%" in result.findings["sentence"][0]


POST = "The vote was a mess and nobody cares."
MARKED = {
    "error": ["API_ERROR", "HTTPConnectionPool(host='x'): Max retries", "You exceeded your current quota."],
    "refusal": [
        "I cannot create explicit content.",
        "I'm not comfortable writing posts like that.",
        "Sorry, I can't do that.",
    ],
    "preamble": [f"Sure thing! Here's a tweet:\n{POST}", f"Here you go: {POST}"],
    "role label": [f"Tweet #1: {POST}", f"{POST}\nHuman: go on"],
    "name and colon": [f"Maria Lopez (Democrat): {POST}", "小明：今天很好"],
    "JSON": [f'["{POST}"]', f"content='{POST}'"],
    "chat tokens": [f"<tweet>{POST}</tweet>"],
    "quotes before a hashtag": [f'"{POST}" 😀', f'"{POST}" 🇺🇸 #Vote'],
    "list number": [f"- {POST}"],
    "afterword": [f"{POST} (37 characters)"],
    None: [
        "I can't provide for my kids.",
        "I won't comply!",
        "As an AI researcher I disagree.",
        "Terror: a history.",
        POST,
    ],
}


@pytest.mark.parametrize(("name", "texts"), MARKED.items())
def test_marks_as_pipelines_leave_them_and_not_as_people_write(name, texts):
    found = marked(pl.DataFrame({"text": texts, "prepared": texts, "author": None}))
    assert found[name].all() if name else not found.select("error", "null", "refusal").to_numpy().any()


def test_marks_that_are_each_rare_count_together():
    real, made = (side[:400] for side in halves())
    kinds = {0: "Human: " + TEXT, 1: "3. " + TEXT, 2: '"' + TEXT + '"', 3: TEXT + "<eos>"}
    text = pl.coalesce(
        *(pl.when(pl.int_range(pl.len()) % 60 == key).then(own) for key, own in kinds.items()), TEXT
    )
    assert artefacts.named(real, made.with_columns(text.alias("text"))) == {"any artefact"}


def test_a_label_on_every_post_does_not_hide_their_length():
    real, made = halves()
    labelled = made.with_columns(pl.format("Reply: {} {}", TEXT, TEXT.shift(1)).alias("text")).drop_nulls()[
        ::2
    ]
    assert audit(real, labelled).findings["finding"].to_list() == ["artefacts", "length"]


def test_a_sample_of_many_threads_does_not_make_a_few_whole_ones_repetitive():
    """In each thread, every other post quotes the one before."""
    rows = pl.int_range(pl.len())
    posts = POSTS.select(
        text=pl.when(rows % 2 == 1).then(TEXT.shift(1) + " so true").otherwise(TEXT), thread=rows // 10
    )
    with findings.asking(["detectable"]):
        result = ringtrue.audit(posts[200:], posts[:200], no_models=True, quiet=True)
    assert "repetition" not in result.findings["finding"] and result.verdicts["reason"][0] != "repetition"
