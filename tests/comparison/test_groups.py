import numpy as np
import polars as pl
import pytest
from fixtures.societies import analysed
from scipy import stats

import ringtrue
from ringtrue.comparison.questions import groups
from ringtrue.stats.ratios import fieller


def people(means, seed, authors=20, posts=4):
    """Each group's authors differ from each other, and their posts around that."""
    rng, rows = np.random.default_rng(seed), []
    for party, mean in means.items():
        for author in range(authors[party] if isinstance(authors, dict) else authors):
            values = mean + 0.3 * rng.normal() + 0.5 * rng.normal(size=posts)
            rows += [{"author": f"{party}{seed}-{author}", "party": party, "x": each} for each in values]
    return pl.DataFrame(rows).with_columns(text=pl.lit("a post"))


def contrasts(real, made, **options):
    found = analysed(groups, real, made, group="party", measure="x", **options)
    return found, found["groups"].filter(measure="x").to_dicts()


@pytest.mark.parametrize(
    ("real", "made", "outcome"),
    [
        (1, 2, "exaggerated"),
        (-1, -2, "exaggerated"),
        (1, 0, "flattened"),
        (1, -1, "reversed"),
        (0, 1, "invented"),
        (1, 1, "not_shown"),
    ],
)
def test_each_planted_distortion_is_named(real, made, outcome):
    # The whole simulation is also off by 3, which is no distortion of groups.
    found, (row,) = contrasts(
        people({"right": 0, "left": real}, 0), people({"right": 3, "left": 3 + made}, 1)
    )
    assert (row["group"], row["versus"], row["outcome"]) == ("left", "right", outcome)
    assert found["verdict"]["outcome"] == ("not_shown" if real == made else "distorted")
    assert row["ratio"] is None if not real else row["ratio_low"] < made / real < row["ratio_high"]


def test_the_excess_equals_a_hand_calculation_on_the_authors_means():
    sides = people({"a": 1, "b": 0}, 0), people({"a": 2, "b": 0}, 1)
    cells = [
        side.filter(party=party).group_by("author").agg(pl.mean("x"))["x"] for side in sides for party in "ab"
    ]
    row = contrasts(*sides)[1][0]
    excess, error = (
        np.dot([-1, 1, 1, -1], [each.mean() for each in cells]),
        np.sqrt(sum(each.var() / 20 for each in cells)),
    )
    assert row["excess"] == pytest.approx(excess)
    assert row["excess_high"] - excess == pytest.approx(stats.t.ppf(0.975, 76) * error, rel=0.002)


def test_fiellers_interval_covers_and_its_ends_are_where_a_t_test_turns():
    rng, covered = np.random.default_rng(0), []
    for _ in range(1000):
        bottom = rng.normal(1, 1, 30)
        top = 0.5 + 0.3 * (bottom - 1) + rng.normal(0, 1, 30)
        ratio = fieller(top.mean(), bottom.mean(), np.cov(top, bottom) / 30, 29)
        covered.append(ratio.low < 0.5 < ratio.high)
    assert 0.93 < np.mean(covered) < 0.97
    assert [
        stats.ttest_1samp(top - end * bottom, 0).pvalue for end in (ratio.low, ratio.high)
    ] == pytest.approx([0.05] * 2)


def test_another_mix_of_the_rest_is_no_distortion_and_the_worst_group_is_named():
    means = {"a": 0, "b": 0, "c": 4}
    found, rows = contrasts(people(means, 0), people(means, 1, {"a": 20, "b": 60, "c": 10}))
    assert [(row["versus"], row["outcome"]) for row in rows] == [("rest", "not_shown")] * 3
    assert not found["group_gaps"]["clearly_worst"].any()
    found, _ = contrasts(
        people(means, 0),
        people(means | {"b": 1.5}, 1).with_columns(pl.when(pl.int_range(pl.len()) > 0).then("x")),
    )
    assert "The group imitated worst is b." in found["verdict"]["sentence"]


def test_groups_are_compared_within_events():
    def side(seed, few, many):
        flood, vote = (
            people({"a": 0, "b": 0}, seed, {"a": many, "b": few}),
            people({"a": 3, "b": 3}, seed + 9, {"a": few, "b": many}),
        )
        return pl.concat([flood.with_columns(event=pl.lit("flood")), vote.with_columns(event=pl.lit("vote"))])

    real, made = side(0, 20, 20), side(1, 8, 32)
    stray = people({"other": 0}, 5, 2, 1).with_columns(event=pl.lit("flood"))
    assert contrasts(real, made)[1][0]["outcome"] == "not_shown"
    verdict = contrasts(real.vstack(stray), made.vstack(stray))[0]["verdict"]
    assert "want of authors on a side: other" in verdict["sentence"]
    # The mixes differ within each event, though over both they are the same.
    assert verdict["outcome"] == "distorted" and "vote, 50% of real posts and 80% of" in verdict["sentence"]
    # Each event has one group here, and the simulation has them in another mix.
    real, made = (each.with_columns(event=pl.col("event") + pl.col("party")) for each in (real, made))
    assert contrasts(real, made)[1][0]["outcome"] == "not_shown"


@pytest.mark.parametrize(
    ("made", "words"),
    [
        (people({"a": 9, "b": 0}, 1, 4, 40), "needs 8 authors"),
        (people({"x": 0, "y": 0}, 1), "share no value of party"),
    ],
)
def test_too_few_authors_or_groups_are_untested_and_not_alike(made, words):
    verdict = contrasts(people({"a": 0, "b": 0}, 0), made)[0]["verdict"]
    assert verdict["outcome"] == "untested" and words in verdict["sentence"]


def test_a_missing_group_is_a_distortion():
    found, _ = contrasts(people({"a": 0, "b": 0}, 0), people({"a": 0}, 1))
    assert found["verdict"]["outcome"] == "distorted"
    assert found["group_shares"].select("group", "observed", "synthetic", "outcome").rows() == [
        ("a", pytest.approx(0.5), pytest.approx(1), "distorted"),
        ("b", pytest.approx(0.5), 0, "distorted"),
    ]


def test_an_author_table_as_people_type_it_gives_the_same_and_counts_who_is_missing(tmp_path):
    sides = people({"a": 1, "b": 0}, 0), people({"a": 2, "b": 0}, 1)
    table = (
        pl.concat(sides)
        .select(User=pl.col("author").str.to_uppercase(), Party=pl.col("party") + " ")
        .unique()
    )
    table.write_csv(tmp_path / "people.csv", separator=";")
    bare = [side.drop("party") for side in sides]
    assert contrasts(*bare, author_table=tmp_path / "people.csv")[1] == contrasts(*sides)[1]
    notes = contrasts(*bare, author_table=table.filter(pl.col("User") != "A0-0"))[0]["notes"]
    assert "no Party for 1 author" in notes and "4 posts that have none" in notes
    with pytest.raises(ringtrue.InputError, match="'a0-0' has more than one Party"):
        contrasts(*bare, author_table=table.vstack(pl.DataFrame({"User": "a0-0", "Party": "b"})))


def test_an_author_in_two_groups_is_counted_and_hundreds_of_groups_are_refused():
    real, made = people({"a": 0, "b": 0}, 0), people({"a": 0, "b": 0}, 1)
    torn = real.with_columns(party=pl.when(pl.int_range(pl.len()) == 0).then(pl.lit("B")).otherwise("party"))
    assert "1 author wrote in more than one group" in contrasts(torn, made)[0]["notes"]
    with pytest.raises(ringtrue.InputError, match="--group party has 320 values"):
        contrasts(real.with_columns(party="x"), made.with_columns(party="x"))
