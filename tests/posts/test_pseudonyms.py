import re

import polars as pl
import pytest

from ringtrue import InputError, read
from ringtrue.posts.text.mentions import MENTION, NameFinder

NAMES = r"(?i)ann[-_ .]?(lee|bsky)|bo[- ]?chen|cyrus9|outsider|automoderator|aaa111|bbb222|1700000000000000"


@pytest.mark.parametrize(
    "name",
    [
        *("reddit_comments.jsonl", "x_pages.jsonl", "jetstream.jsonl", "bluesky_feed.json", "telegram.json"),
        *("youtube.json", "convokit", "chat_results.json", "oasis.db", "ysocial.db"),
    ],
)
def test_no_name_is_left_in_any_column(export, tmp_path, name):
    plain = read(export(name))
    hidden = read(export(name), pseudonymise=True, key=tmp_path / "key")
    assert re.search(NAMES, plain.write_csv()) and not re.search(NAMES, hidden.write_csv())
    assert hidden["author"].n_unique() == plain["author"].n_unique()
    joins = [posts["parent_id"].is_in(posts["id"].implode()).to_list() for posts in (plain, hidden)]
    assert joins[0] == joins[1]


def test_one_person_has_one_pseudonym(tmp_path):
    frame = pl.DataFrame(
        {
            "author": ["@Ann_Lee", "Mayor"],
            "text": [
                "I met @mayor",
                "@ann_lee u/ANN_LEE ann_lee: x.com/Ann_Lee/status 好@ann_lee \\n@ann_lee",
            ],
            "bio": ["Ann, 34, Leeds", ""],
            "user_id": [5, 6],
            "likes": [5, 6],
        }
    )
    posts = read(frame, pseudonymise=True, key=tmp_path / "key", keep_names=["mayor"])
    ann = posts["author"][0]
    assert re.fullmatch(r"user_[a-z2-7]{16}", ann) and posts["author"][1] == "Mayor"
    assert posts["text"].to_list() == [
        "I met @mayor",
        f"@{ann} u/{ann} {ann}: x.com/{ann}/status 好@{ann} \\n@{ann}",
    ]
    assert posts.columns[9:] == ["likes"]


def test_the_key_decides(tmp_path, saved):
    def hidden(key):
        return read(["hello @ann"], pseudonymise=True, key=key)["text"][0]

    assert hidden(tmp_path / "one") == hidden(tmp_path / "one") != hidden(tmp_path / "two")
    assert (tmp_path / "one").stat().st_mode & 0o077 == 0
    # printf name:ann | openssl dgst -sha256 -hmac 0123456789abcdef -binary | head -c 10 | base32
    assert hidden(saved("known", "0123456789abcdef\n")) == "hello @user_zdbl76vinwcnyv2w"
    with pytest.raises(InputError, match="could be guessed"):
        hidden(saved("short", "secret"))


def test_mentions_are_the_same_for_polars_and_python():
    text = "@ann, (@ann.bsky.social). /u/bo-chen ann@example.org menu/item @bo.See you"
    expected = ["@ann", "@ann.bsky.social", "u/bo-chen", "@bo"]
    assert re.findall(MENTION, text) == pl.Series([text]).str.extract_all(MENTION)[0].to_list() == expected


def test_masking_takes_whole_names_only():
    texts = ["Ann Lee and @anyone saw the banner", "İpek, STRASSE and Straße: thanks @ann.see you"]
    finder = NameFinder(["ann lee", "Ann", "the", "İpek", "Straße"])
    assert [finder.rewrite(text, lambda _: "[name]") for text in texts] == [
        "[name] and @[name] saw the banner",
        "[name], [name] and [name]: thanks @[name].see you",
    ]
