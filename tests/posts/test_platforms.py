import bz2
import gzip
import pickle
import sqlite3
from contextlib import closing

import pytest
from xopen import xopen

import ringtrue
from ringtrue import InputError
from ringtrue.posts.joining.reading import read_posts
from ringtrue.posts.options import ReadOptions


def read(*paths, **options):
    reading = read_posts(list(paths), ReadOptions.of(options))
    return reading.posts, reading.inputs[0]


def test_reddit_replies_find_parents_in_other_files(export):
    posts, record = read(export("reddit_comments.jsonl"), export("reddit_submissions.jsonl"))
    assert record["format"] == "Reddit"
    assert posts.select("id", "author", "parent_text").rows() == [
        ("t1_c1", "ann_lee", "What should I plant?\n\nSmall balcony."),
        ("t1_c2", "Bo-Chen", "Tomatoes, always."),
        ("t1_c3", None, "New bike day"),
        ("t1_c4", "AutoModerator", "u/ann_lee is right &amp; proper"),  # 434 is c2 in base 36
        ("t3_s1", "cyrus9", None),
        ("t3_s2", "dagny", None),
    ]
    assert posts["time"][:3].to_list() == [
        "2023-11-14T22:13:20Z",
        "2023-11-15T23:13:20Z",
        "2023-11-17T05:46:40Z",
    ]


@pytest.mark.parametrize("suffix", ["gz", "bz2", "zst"])
def test_format_and_compression_are_told_by_content(export, tmp_path, suffix):
    with xopen(tmp_path / "RC_2023-11", "wb", format=suffix, threads=0) as stream:
        stream.write(export("reddit_comments.jsonl").read_bytes())
    assert read(tmp_path / "RC_2023-11")[0].equals(read(export("reddit_comments.jsonl"))[0])


def test_x_pages(export):
    posts, record = read(export("x_pages.jsonl"))
    assert posts.select("text", "author", "parent_text", "kind", "source").rows() == [
        ("The start of a long post, and its end.", "annlee", None, "post", None),
        ("@outsider no, ask @AnnLee", "bochen", "Is the bridge shut?", "comment", None),
        ("Worth reading", "13", None, "quote", None),
    ]
    assert (record["rows"], record["dropped"]) == (4, {"retweet": 1})


def test_x_files_that_overlap(export):
    posts, record = read(export("x_pages.jsonl"), export("x_flat.jsonl"))
    assert record["dropped"] == {"retweet": 1, "repeated id": 1}
    assert posts.select("author", "parent_text").row(-1) == ("bochen", "Is the bridge shut?")


def test_jetstream_keeps_the_last_edit(export):
    posts, record = read(export("jetstream.jsonl"))
    assert posts.select("text", "author", "parent_text", "time").rows() == [
        ("First light", "did:plc:aaa111", None, "2024-03-01T07:00:00Z"),
        ("Lovely, @ann.bsky.social", "did:plc:bbb222", "First light", None),
    ]
    assert record["dropped"] == {"not a post": 3, "repeated id": 1}


def test_bluesky_feed(export):
    posts, _ = read(export("bluesky_feed.json"))
    assert posts.select("author", "parent_text").rows() == [
        ("bochen.example.org", "First light"),
        ("ann.bsky.social", None),
    ]


def test_telegram_chats_number_their_messages_apart(export):
    posts, record = read(export("telegram.json"))
    assert posts.select("id", "text", "author", "parent_text", "channel").rows() == [
        ("7:2", "See this!", "Ann Lee", None, "Ann Lee"),
        ("7:4", "Again, Ann Lee?", "user9", "Rain tomorrow", "Ann Lee"),
        ("9:2", "Seeds are in", "Bo Chen", None, "Allotments"),
        ("9:3", "Seen it", "Bo Chen", "See this!", "Allotments"),
    ]
    assert posts["time"][0] == "2024-01-01T10:00:00Z"  # `date` is the exporter's local time
    assert record["dropped"] == {"service message": 1, "forwarded": 1}


def test_youtube(export):
    assert read(export("youtube.json"))[0].select("text", "parent_text", "video_id").rows() == [
        ("Nice <3", None, "vid1"),
        ("@ann-lee it's at 1:02\n<b>", "Nice <3", "vid1"),
    ]


def test_convokit_folder_in_both_spellings(export):
    assert read(export("convokit"))[0].select("author", "parent_text", "subreddit", "source").rows() == [
        ("annlee", None, "town", None),
        ("bochen", "Who has a ladder?", None, None),
    ]


def test_oasis_is_read_without_a_trace(export, tmp_path):
    path = export("oasis.db")
    before = path.read_bytes()
    posts, record = read(path)
    assert posts.select("id", "text", "author", "parent_text", "step", "time").rows() == [
        ("post:1", "Markets open today.", "annlee", None, "0", None),
        ("post:3", "About time.", "bochen", "Markets open today.", "12", None),
        ("comment:1", "Quite so.", "annlee", "About time.", "19", None),
        ("comment:2", "Thanks for sharing.", "annlee", "Markets open today.", "19", None),
    ]
    assert record["dropped"] == {"repost": 1}
    assert path.read_bytes() == before and list(tmp_path.iterdir()) == [path]


def test_oasis_that_is_still_running(export):
    with closing(sqlite3.connect(export("oasis.db"))) as simulation:
        simulation.execute("UPDATE post SET created_at = '2024-02-03 04:05:06.789'")
        simulation.execute("DELETE FROM comment")
        simulation.commit()
        assert read(export("oasis.db"))[0]["time"].to_list() == ["2024-02-03T04:05:06Z"] * 2


def test_y_social_pages_are_parents_but_not_posts(export):
    posts, record = read(export("ysocial.db"))
    assert posts.select("text", "author", "parent_text", "step").rows() == [
        ("Finally!", "annlee", "Bridge reopens.", "5"),
        ("Good news, all.", "annlee", None, "49"),
    ]
    assert record["dropped"] == {"page account": 1, "repost": 1}


def test_chat_results(export):
    posts, _ = read(export("chat_results.json"))
    assert posts.head(6).select("source", "text", "selection").rows() == [
        ("human", "tea obv", None),
        ("response", "I prefer tea.", "first"),
        ("ML_best_response", "Coffee!", "forest"),
        ("cosine_best_response", "I prefer tea.", "cosine"),
        ("candidates", "I prefer tea.", None),
        ("candidates", "Coffee!", None),
    ]
    assert posts["pair"].n_unique() == 2 and posts["text"][-1] == "Dogs."


def test_chat_data(saved):
    path = saved("data.csv", "username,message,reply_to,training\nann,tea obv,Tea or coffee?,1\n")
    assert read(path)[0].select("author", "text", "parent_text", "training").rows() == [
        ("ann", "tea obv", "Tea or coffee?", "1")
    ]


def _cut(content):
    return content[: len(content) // 2]


LINES = "".join(f'{{"text": "post {number * 7919}"}}\n' for number in range(3000)).encode()


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a.jsonl.gz", _cut(gzip.compress(LINES)), "a.jsonl.gz is a truncated or damaged archive"),
        ("a.bz2", _cut(bz2.compress(LINES)), "a.bz2 is a truncated or damaged archive"),
        ("a.jsonl", LINES + b'{"text": "cut', "a.jsonl, line 3,001: broken JSON"),
        ("a.jsonl", b'{"text": "cut\n' + LINES, "a.jsonl, line 1: broken JSON"),
        ("a.jsonl", b'{"text": "a"}\n{"text": "\\ud83d"}', "a.jsonl, line 2: .* lone surrogate"),
        ("a.json", b'[\n{"text": "\\ude00"}]', "a.json, line 2: .* lone surrogate"),
        ("a.csv", b"text\nfine\n\xed\xa0\xbd\n", "a.csv, line 3: this is not valid UTF-8"),
        ("a.json", b"[" * 100_000, "a.json, line 1: .* nested deeper than the limit"),
        ("a.csv", pickle.dumps({"text": ["a"]}), "a.csv is a pickle.*read_pickle"),
        ("a", pickle.dumps(["a"], protocol=0), "a is a pickle"),
        ("a.csv", b"id,text\n1,fine\n2," + b"x" * 100_001, "a.csv, line 3: .* limit of 100,000 characters"),
        ("a.txt", b"fine\n" + b"x" * 300_000, "a.txt, line 2: .* limit of 100,000 characters"),
        ("a.xlsx", b"PK\3\4 and no more", "a.xlsx is a damaged workbook"),
        ("a.parquet", b"PAR1\0 and no more", "a.parquet is a damaged"),
        ("a.csv", b"", "a.csv is empty"),
        ("a", gzip.compress(b"X\n\0\0\0\3"), r"a is in R's own format.*readRDS\('.*a'\)"),
        ("a.RData", gzip.compress(b"RDX3\nX\n"), "a workspace in R's own format.*load"),
        ("a.sav", b"$FL2@(#) SPSS", "an SPSS file.*SAVE TRANSLATE"),
        ("a.dta", b"\x72\2\1\0", "a Stata file.*export delimited"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_bad_files_get_a_message(saved, name, content, message):
    with pytest.raises(InputError, match=message):
        ringtrue.read(saved(name, content))


def test_database_of_another_schema(tmp_path):
    with closing(sqlite3.connect(tmp_path / "shop.db")) as connection:
        connection.execute("CREATE TABLE post (postcode TEXT)")
    with pytest.raises(InputError, match=r"shop\.db has no table that holds sentences.*--sheet: 'post'"):
        ringtrue.read(tmp_path / "shop.db")


def test_too_many_posts(saved, monkeypatch):
    for module in ("joining.parts", "formats.scan"):
        monkeypatch.setattr(f"ringtrue.posts.{module}.MAX_POSTS", 3)
    path = saved("a.csv", "text,keep\n" + "one,yes\ntwo,no\n" * 2)
    with pytest.raises(InputError, match="over the limit of 3 posts"):
        ringtrue.read(path)
    assert ringtrue.read(path, where="keep=yes").height == 2


def test_agents_keep_their_attributes_but_no_credential(export, tmp_path):
    with closing(sqlite3.connect(export("ysocial.db"))) as simulation:
        columns = {"leaning": "left", "age": "41", "source": "panel", "profession": ""}
        columns |= {"email": "a@example.org", "password": "hunter2", "contact": "a@example.org"}
        for column, value in columns.items():
            simulation.execute(f"ALTER TABLE user_mgmt ADD {column} TEXT DEFAULT '{value}'")
    posts, _ = read(export("ysocial.db"))
    assert posts.columns[-4:] == ["leaning", "age", "author_source", "thread"]
    assert posts.row(0)[-4:-1] == ("left", "41", "panel") and "example.org" not in posts.write_csv()
    with closing(sqlite3.connect(export("oasis.db"))) as simulation:
        simulation.execute("ALTER TABLE user ADD bio TEXT DEFAULT 'I am Ann Lee'")
    assert read(export("oasis.db"))[0]["bio"].to_list() == ["I am Ann Lee"] * 4
    assert (
        "Ann Lee" not in ringtrue.read(export("oasis.db"), pseudonymise=True, key=tmp_path / "k").write_csv()
    )


def test_y_social_threads_follow_the_links(saved, tmp_path):
    rows = [(1, "Root", 7, -1, 1), (2, "Reply", 8, 1, 1), (3, "Deeper", 7, 2, 2), (4, "Other", 8, -1, 4)]
    columns = "id,tweet,user_id,comment_to,thread_id"
    with closing(sqlite3.connect(tmp_path / "run.db")) as run, run:
        run.executescript(f"CREATE TABLE post ({columns}); CREATE TABLE user_mgmt (id, username)")
        run.executemany("INSERT INTO post VALUES (?, ?, ?, ?, ?)", rows)
    table = saved("post.csv", "\n".join([columns, *(",".join(map(str, row)) for row in rows)]))
    for path in (table, tmp_path / "run.db"):
        assert read(path)[0].select("author", "parent_text", "thread").rows() == [
            ("7", None, "1"),
            ("8", "Root", "1"),
            ("7", "Reply", "1"),
            ("8", None, "4"),
        ]
