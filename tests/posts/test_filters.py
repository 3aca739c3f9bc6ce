import polars as pl
import pytest

from ringtrue import InputError, read
from ringtrue.posts.joining.reading import read_posts
from ringtrue.posts.options import ReadOptions


@pytest.mark.parametrize(
    ("options", "kept", "dropped"),
    [
        ({"where": "subreddit=Gardening"}, "c1 c2 c4", {"--where subreddit=Gardening": 1}),
        ({"where": ["score=0", "score=3"]}, "c1 c3", {"--where score=0 or score=3": 2}),
        ({"where": "stickied!=true"}, "c1 c2 c3", {"--where stickied!=true": 1}),
        ({"since": "2023-11-15", "until": "2023-11-17"}, "c2 c3", {"outside the date window": 2}),
        ({"exclude_author": "u/automoderator"}, "c1 c2 c3", {"excluded author": 1}),
        ({"lexicon": ["tomato*", "THE  rules", "prop", "c++"]}, "c1 c4", {"no lexicon term": 2}),
    ],
)
def test_each_filter_is_counted(export, options, kept, dropped):
    reading = read_posts(export("reddit_comments.jsonl"), ReadOptions.of(options))
    assert reading.posts["id"].to_list() == [f"t1_{id}" for id in kept.split()]
    assert (reading.inputs[0]["rows"], reading.inputs[0]["dropped"]) == (4, dropped)


def test_a_reply_keeps_the_parent_that_a_filter_drops(export):
    files = export("reddit_comments.jsonl"), export("reddit_submissions.jsonl")
    assert read(*files, where="kind=comment", until="2023-11-15", exclude_author="ann_lee")[
        "parent_text"
    ].to_list() == ["Tomatoes, always."]


def test_language_spares_posts_too_short_to_tell():
    posts = [
        "lol",
        "ok",
        "That is not what the council promised us.",
        "Das hat der Stadtrat so nicht versprochen.",
    ]
    assert read(posts, language="en")["text"].to_list() == posts[:3]
    with pytest.raises(InputError, match="no language code 'english'"):
        read(posts, language="English")


def test_duplicates_are_found_in_prepared_text_within_source_and_event():
    frame = pl.DataFrame(
        {"text": ["R&amp;D https://t.co/a", "RT @ann: R&D", "R&D", "r&d", "", ""], "event": list("aabaaa")}
    )
    assert read(frame, drop_duplicates=True)["id"].to_list() == ["1", "3", "4"]


@pytest.mark.parametrize("batch_rows", [1, 100])
def test_a_filter_passes_over_a_source_without_the_column(saved, monkeypatch, batch_rows):
    monkeypatch.setattr("ringtrue.posts.formats.delimited.BATCH_ROWS", batch_rows)
    path = saved(
        "both.csv",
        "text,source,topic,time\nno topic,real,,2024-01-05\nkept,real,x,2024-01-05\n"
        "other topic,real,y,2024-01-05\n"
        "undated,real,x,\nearly,real,x,2023-01-01\nmade,gpt,,\n",
    )
    reading = read_posts(path, ReadOptions.of({"where": {"topic": "x"}, "since": "2024-01-01"}))
    assert reading.posts["text"].to_list() == ["kept", "made"]
    assert reading.inputs[0]["dropped"] == {"--where topic=x": 2, "outside the date window": 1, "no time": 1}
    assert [note.endswith(": gpt.") for note in reading.inputs[0]["notes"]] == [True, True]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"where": "topik=x"}, "no column 'topik' for --where"),
        ({"where": "topic=z"}, "No post is left.*Values of topic: 'x'"),
        ({"where": "topic"}, "COLUMN=VALUE"),
        ({"since": "2024-01-01"}, "no dates for --since"),
        ({"since": "01/02/2024"}, "Write it as 2024-01-31"),
        ({"period": "day"}, "without dates"),
        ({"period": "fortnight"}, "Cannot understand --period"),
        ({"lexicon": "missing.txt"}, "Cannot read --lexicon missing.txt"),
    ],
)
def test_slips(options, message):
    with pytest.raises(InputError, match=message):
        read(pl.DataFrame({"text": ["a"], "topic": ["x"]}), **options)


def test_stated_options_can_be_given_again(saved):
    options = ReadOptions.of(
        {"where": "a!=b", "until": "2024-01-31", "lexicon": saved("terms.txt", "a\n\nb\n"), "period": 4}
    )
    assert options.stated() == {
        "where": ["a!=b"],
        "until": "2024-01-31T23:59:59Z",
        "lexicon": ["a", "b"],
        "period": "4",
    }
    assert ReadOptions.of(options.stated()) == options


def test_periods(export):
    def events(name, period):
        return read(export(name), period=period)["event"].to_list()

    assert events("reddit_comments.jsonl", "day") == ["2023-11-14", "2023-11-15", "2023-11-17", "2023-11-18"]
    assert events("reddit_comments.jsonl", "week") == ["2023-W46"] * 4
    assert events("reddit_comments.jsonl", 2) == ["period 1", "period 1", "period 2", "period 2"]
    assert events("oasis.db", "10steps") == ["steps 00-09", *["steps 10-19"] * 3]


def test_the_lexicon_is_matched_on_prepared_text():
    posts = [
        "the mayor’s plan",
        "the mayor's plan",
        "R&amp;D",
        "cafe\u0301 open",
        "see https://a.org/mayor's",
    ]
    posts += ["at https://bikes.org/map", "no term"]
    kept = read(posts, lexicon=["Mayor‘s", "r&d", "café", "bikes.org"])["id"].to_list()
    assert kept == ["1", "2", "3", "4", "6"]


@pytest.mark.parametrize(
    ("name", "content", "encoding"),
    [
        ("terms.txt", '"town hall"\r\ncafé\r\n', "utf-16"),
        ("terms.txt", "“town hall”\ncafé", "cp1252"),
        ("terms.csv", 'Term;weight\n"town hall";1\n;\ncafé;2\n', "utf-8-sig"),
        ("terms.csv", "town hall,,\ncafé,,\n", "utf-8"),
        ("terms.json", '["town hall",\n"café"]', "utf-8"),
    ],
)
def test_a_lexicon_as_people_save_it(saved, name, content, encoding):
    options = ReadOptions.of({"lexicon": saved(name, content, encoding), "encoding": "cp1252"})
    assert options.lexicon == ("town hall", "café")


def test_a_lexicon_finds_its_terms_however_they_are_typed(tmp_path):
    (tmp_path / "terms.txt").write_text("vote\n❤\ufe0f\nno–go\n", encoding="utf-8")
    texts = ["𝐕𝐨𝐭𝐞 now", "ｖｏ\u200bｔｅ", "I ❤ it", "a no-go area", "devoted"]
    assert read(texts, lexicon=tmp_path / "terms.txt", quiet=True)["text"].to_list() == texts[:-1]
