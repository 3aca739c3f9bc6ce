import polars as pl
import pytest

from ringtrue import InputError, read
from ringtrue.posts.joining.sides import read_sides
from ringtrue.posts.options import ReadOptions


def sides(observed, synthetic=None, source=None, value=None, **options):
    return read_sides(
        observed, synthetic, source=source, observed_value=value, options=ReadOptions.of(options)
    )


def test_sources_are_named_by_stem_or_by_their_own_column(saved):
    files = [
        saved("llama.csv", "text,source\na,only one\n"),
        saved("small/out.txt", "b"),
        saved("large/out.txt", "c"),
        saved("mixed.csv", "text,source\nd,gpt\ne,claude\n"),
    ]
    assert sides(["real"], files).synthetic["source"].to_list() == [
        "llama",
        "small/out",
        "large/out",
        "gpt",
        "claude",
    ]
    assert sides(["real"], ["made"]).synthetic["source"].to_list() == ["synthetic"]
    with pytest.raises(InputError, match="given twice"):
        sides(["real"], [files[0], files[0]])


def test_files_of_one_source_are_runs_whose_ids_stay_apart(saved):
    runs = [saved(f"{name}.csv", f"id,text,parent_id\n1,{name} asks,\n2,{name} answers,1\n") for name in "ab"]
    made = sides(["real"], {"gpt": runs, "other": ["x"]}).synthetic
    assert made.select("id", "parent_id", "parent_text", "source", "run").rows() == [
        ("a:1", None, None, "gpt", "a"),
        ("a:2", "a:1", "a asks", "gpt", "a"),
        ("b:1", None, None, "gpt", "b"),
        ("b:2", "b:1", "b asks", "gpt", "b"),
        ("1", None, None, "other", None),
    ]


def test_row_numbers_are_nobody_s_parent(saved):
    numbered = saved("numbered.csv", "text\nunrelated\n")
    replies = saved("replies.csv", "id,text,parent_id\n50,a reply,1\n")
    assert read(numbered, replies)["parent_text"].to_list() == [None, None]
    read(numbered, set="event=one", out=numbered.with_name("one.csv"))
    read(replies, set="event=two", out=numbered.with_name("two.csv"))
    assert read(numbered.with_name("one.csv"), numbered.with_name("two.csv"))["parent_text"].to_list() == [
        None,
        None,
    ]


def test_one_file_with_both_sides(saved):
    path = saved("both.csv", "text;account.type\na;human\nb;bot\nc;Human \nd;\n")
    both = sides(path, source="account.type", value="human")
    assert (both.observed["text"].to_list(), both.synthetic["source"].to_list()) == (["a", "c"], ["bot"])
    assert both.inputs[0]["dropped"] == {"no source": 1}
    for arguments, message in [
        ({}, "needs two sides"),
        ({"source": "account.type"}, "--observed which source .* 'human', 'bot'"),
        ({"source": "account.type", "value": "people"}, "No row .* 'people'"),
        ({"source": "type", "value": "human"}, "no column 'type' for --source"),
    ]:
        with pytest.raises(InputError, match=message):
            sides(path, **arguments)


def test_wide_rows_share_a_pair_that_no_other_file_has(saved):
    first = read(
        saved("a.csv", "asked,real,gpt\nTea?,ok,Certainly\nCake?,no,\n"), wide=["real", "gpt"], parent="asked"
    )
    second = read(saved("b.csv", "asked,real,gpt\nRain?,yes,Indeed\n"), wide=["real", "gpt"])
    assert first.select("text", "parent_text", "source").rows() == [
        ("ok", "Tea?", "real"),
        ("Certainly", "Tea?", "gpt"),
        ("no", "Cake?", "real"),
        ("", "Cake?", "gpt"),
    ]
    assert pl.concat([first["pair"], second["pair"]]).rle_id().to_list() == [0, 0, 1, 1, 2, 2]
    assert first["pair"][0] != second["pair"][0] and first["id"].is_unique().all()


def test_pairs_numbered_in_each_event_stay_apart():
    frame = pl.DataFrame({"text": ["a", "b"], "pair": [1, 1], "event": ["x", "y"]})
    both = sides(frame, frame)
    assert both.observed["pair"].to_list() == both.synthetic["pair"].to_list() == ["x:1", "y:1"]


def test_chat_results_need_no_flag(export):
    both = sides(export("chat_results.json"))
    assert both.observed["text"].to_list() == ["tea obv", "neither"]
    assert set(both.synthetic["source"]) == {"response", "ML_best_response", "cosine_best_response"}
    assert both.inputs[0]["dropped"] == {"pool of candidates": 3}


def test_a_window_passes_over_the_side_without_dates(export):
    both = sides(
        export("reddit_comments.jsonl"), export("oasis.db"), since="2023-11-16", where="subreddit=gardening"
    )
    assert (both.observed.height, both.synthetic.height) == (1, 4)
    assert sum("was not applied" in note for note in both.inputs[1]["notes"]) == 2


def test_equal_parts_line_steps_up_with_dates(export):
    both = sides(export("reddit_comments.jsonl"), export("oasis.db"), period=2)
    assert both.observed["event"].to_list() == ["period 1", "period 1", "period 2", "period 2"]
    assert both.synthetic["event"].to_list() == ["period 1", "period 2", "period 2", "period 2"]
    with pytest.raises(InputError, match=r"cannot cut the source 'oasis'.*--period 4"):
        sides(export("reddit_comments.jsonl"), export("oasis.db"), period="day")


def test_an_undated_reply_takes_the_period_of_its_pair():
    real = pl.DataFrame({"text": ["a", "b"], "pair": ["p", "q"], "time": ["2024-01-31", "2024-02-01"]})
    made = pl.DataFrame({"text": ["c", "d"], "pair": ["q", "p"]})
    assert sides(real, made, period="month").synthetic["event"].to_list() == ["2024-02", "2024-01"]


def test_an_empty_side(saved):
    with pytest.raises(InputError, match=r"no posts in .*empty\.csv"):
        sides(["real"], saved("empty.csv", "text\n"))
