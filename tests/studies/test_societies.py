import polars as pl
import pytest
from fixtures.societies import threads

import ringtrue
from ringtrue.studies.design import read_design
from ringtrue.studies.events import read_event

EVENT = """
[[event]]
name = "{0}"
observed = "{0}.csv"
synthetic = {{ trees = "{0}_trees.csv", stars = "{0}_stars.csv" }}
author_table = "people.csv"
"""


def test_a_study_collects_conversations_persons_and_groups_and_sets_its_sources_side_by_side(tmp_path):
    real = {"flood": threads(14), "vote": threads(14, seed=1)}
    for number, (name, posts) in enumerate(real.items()):
        made = threads(14, seed=2 + number)
        posts.write_csv(tmp_path / f"{name}.csv")
        made.write_csv(tmp_path / f"{name}_trees.csv")
        made.with_columns(parent_id="root").write_csv(tmp_path / f"{name}_stars.csv")
    people = pl.DataFrame(
        {"author": [f"writer{number}" for number in range(25)], "party": ["a", "b"] * 12 + ["a"]}
    )
    people.write_csv(tmp_path / "people.csv")
    design = tmp_path / "study.toml"
    design.write_text('[audit]\nno_models = true\ngroup = "party"\n' + "".join(map(EVENT.format, real)))

    result = ringtrue.study(design, out=tmp_path / "out", quiet=True)
    sizes = result.conversations.filter(source="trees", statistic="size")
    expected = {name: len(posts) / 14 for name, posts in real.items()}
    assert dict(sizes.select("event", "mean_observed").rows()) == pytest.approx(
        expected | {"all": sum(expected.values()) / 2}
    )
    outcomes = dict(result.verdicts.filter(question="conversations").select("source", "outcome").rows())
    assert outcomes == {"trees": "undecided", "stars": "different"}
    assert set(result.groups["source"]) == set(result.persons["source"]) == {"trees", "stars"}
    assert "The other questions" in (tmp_path / "out/report.html").read_text(encoding="utf-8")


def test_a_models_replies_take_their_authors_groups(replies, tiny, tmp_path):
    replies.write_csv(tmp_path / "replies.csv")
    pl.DataFrame({"author": ["user0", "user1", "user2"], "party": ["a", "b", "a"]}).write_csv(
        tmp_path / "people.csv"
    )
    (tmp_path / "study.toml").write_text(
        '[audit]\nno_models = true\ngroup = "party"\n'
        '[simulation]\nrecipes = ["baseline"]\nselections = ["first"]\n'
        "n_candidates = 1\nsampling = { max_new_tokens = 24 }\n"
        '[[event]]\nname = "forum"\nobserved = "replies.csv"\nauthor_table = "people.csv"\n'
        f'[[model]]\nname = "{tiny["base"]}"\n'
    )
    groups = ringtrue.study(tmp_path / "study.toml", out=tmp_path / "out", quiet=True).groups
    assert groups.select("recipe", "group", "versus", "outcome").unique().rows() == [
        ("baseline", "a", "b", "untested")
    ]


@pytest.mark.parametrize(("protocol", "kept"), [("default", 40), ("paper", 44)])
def test_a_study_reads_runs_and_steps_and_follows_its_protocol(protocol, kept, tmp_path):
    posts = pl.DataFrame({"text": [f"Remark number {number}." for number in range(40)]})
    pl.concat([posts, pl.DataFrame({"text": ["Deleted by user"] * 4})]).write_csv(tmp_path / "real.csv")
    posts.with_columns(world=pl.int_range(40) // 20, round=pl.int_range(40)).write_csv(tmp_path / "made.csv")
    (tmp_path / "study.toml").write_text(
        f'protocol = "{protocol}"\n[[event]]\nname = "forum"\nrun = "world"\n'
        'observed = "real.csv"\nsynthetic = { agents = "made.csv" }\n'
    )
    design = read_design(tmp_path / "study.toml", {})
    tables = read_event(design, design.study.event[0]).sides.tables
    assert tables["observed"].height == kept
    assert tables["synthetic"].select("run", "step").row(-1) == ("1", "39")
