import re

import polars as pl
import pytest

import ringtrue


def select(pool, reference, **options):
    return ringtrue.select(pool, reference=reference, **{"no_models": True, "quiet": True} | options)


@pytest.fixture(scope="module")
def chosen(data):
    return select(*data[:2])


def test_first_takes_the_first(data):
    assert select(data[0], None, method="first")["id"].to_list() == [f"{name}-0" for name in data[2]["id"]]


def test_the_forest_avoids_what_people_never_do(data):
    assert not select(*data[:2], method="forest")["text"].str.contains("WOW").any()


def test_population_matches_a_share_and_takes_no_copy(data, chosen):
    assert chosen["pair"].to_list() == data[2]["pair"].to_list()
    assert chosen["text"].str.ends_with("?").mean() == pytest.approx(0.3, abs=0.1)
    assert (
        not chosen["text"].str.contains("WOW").any() and not (chosen["text"] == chosen["parent_text"]).any()
    )
    assert chosen["block"].n_unique() == 5 and chosen.n_unique(["author", "block"]) == 10


def test_a_block_is_chosen_without_sight_of_the_others_or_of_row_order(data, chosen):
    own = chosen.filter(block="1")
    pool = data[0].filter(pl.col("author").is_in(own["author"].implode()) | ~pl.col("id").str.ends_with("-3"))
    again = select(pool.reverse(), data[1].reverse())
    assert sorted(again.filter(block="1")["id"]) == sorted(own["id"])


def test_true_replies_in_the_reference_are_not_learned_from(data, chosen):
    assert select(data[0], pl.concat(data[1:]))["id"].equals(chosen["id"])


def test_an_audit_against_the_reference_is_refused_and_a_fair_one_is_marked(data, chosen):
    with pytest.raises(ringtrue.InputError, match="learned from 300 of the observed posts"):
        ringtrue.audit(data[1], chosen, no_models=True, quiet=True)
    fair = ringtrue.audit(data[2], chosen, no_models=True, quiet=True)
    assert fair.record["split_by"] == {"synthetic": "block"}
    assert fair.detection.filter(comparison="synthetic")["optimised"].all()


def test_a_pool_without_pairs_gives_a_subset(data):
    kept = select(data[0].select("text"), data[1], size=60)
    assert len(kept) == kept["id"].n_unique() == 60 and not kept["text"].str.contains("WOW").any()


def test_the_oracle_finds_the_true_reply_and_is_labelled(data):
    truths = data[2].head(12)
    pool = pl.concat([data[0].head(72), truths.with_columns(source=pl.lit("model"))])
    found = select(pool, truths, method="cosine", no_models=False)
    assert found["text"].equals(truths["text"])
    assert ringtrue.audit(truths, found, no_models=True, quiet=True).record["oracles"] == ["synthetic"]


def test_with_embeddings_population_still_matches(data):
    found = select(data[0], data[1].gather_every(2), no_models=False)
    assert len(found) == 100 and found["text"].str.contains("WOW").mean() < 0.05
    assert "similarity" in found["optimised"][0].split()


def test_the_command_reports_overlap_against_chance(data, command_in_process, tmp_path):
    data[0].write_csv(tmp_path / "pool.csv")
    data[1].write_csv(tmp_path / "real.csv")
    run = command_in_process(
        "select", "pool.csv", "--reference", "real.csv", "--method", "forest", "--out", "c.csv"
    )
    assert "0.0% of 100 messages; chance is 16.7%" in run.stderr
    assert pl.read_csv(tmp_path / "c.csv")["source"].to_list() == ["model"] * 100


def test_one_message_at_a_time_is_warned_of_and_its_rows_share_out_the_reference(data, capsys):
    pools = data[0].head(12).partition_by("pair")
    rows = pl.concat(select(pool, data[1]) for pool in pools)
    assert capsys.readouterr().err.count("use ringtrue.Selector") == 2
    assert rows["reference"].str.len_chars().max() < 800 and rows["reference"].n_unique() == 2
    with pytest.raises(ringtrue.InputError, match="learned from"):
        ringtrue.audit(data[1], rows, no_models=True, quiet=True)


def test_every_message_that_gets_no_reply_is_counted_even_in_a_quiet_run(data, capsys):
    pair, text = pl.col("pair"), pl.col("text")
    texts = pl.when(pair == "r0-0").then(None).when(pair == "r0-4").then(pl.lit("[deleted]")).otherwise(text)
    pool = data[0].with_columns(text=texts, keep=(pair != "r1-0").cast(pl.Int8))
    assert len(select(pool, None, method="first", where="keep=1")) == 97
    said = capsys.readouterr().err
    assert sum(map(int, re.findall(r"no reply is chosen for (\d+) of", said))) == 3
    assert all(f"'{name}'" in said for name in ("r0-0", "r0-4", "r1-0"))


@pytest.mark.parametrize("column", ["source", "run", "event"])
def test_a_message_is_lost_for_one_source_though_another_answers_it(data, capsys, column):
    pool = pl.concat(
        data[0].with_columns(pl.lit(name).alias(column), id=name + pl.col("id")) for name in "ab"
    ).with_columns(keep=((pl.col(column) == "a") | (pl.col("pair") != "r1-0")).cast(pl.Int8))
    assert len(select(pool, None, method="first", where="keep=1")) == 199
    assert "no reply is chosen for 1 of 200 messages" in capsys.readouterr().err
    assert len(select(pool, None, method="first", where=f"{column}=a")) == 100
    assert "no reply is chosen" not in capsys.readouterr().err
