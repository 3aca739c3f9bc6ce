import html
import sys

import ftfy
import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from ringtrue.posts.text.prepare import SPACE, prepare


def prepared(text):
    return prepare(pl.Series([text], dtype=pl.String)).row(0)


@pytest.mark.parametrize(
    "text",
    [
        "a < b and c > d",
        "if a<b and c>d then",
        "x<b and c=d or e>f",
        "I <3 you >_< -->",
        "run <command> as <username> </sarcasm>",
        "<think>hm</think> fine",
        r"C:\new",
        r"it is in C:\Program Files\nodejs or \\nas\share",
        r"so $a \neq b$",
        r"¯\_(ツ)_/¯ \o/",
        "“Curly” ‘quotes’ — and… ﬁne ｗｉｄｅ",
        "👨‍👩‍👧 🇺🇸 ❤️ 1️⃣",
        "café… NÃO é “você” Grüße Привет, Сергей",
        "AT&T, R&D; this&nothing &copy &notaname;",
        "Awww.That is sweet. www. is a prefix, http is a protocol",
        "write to ann@example.com about Amazon.com and/or file.txt",
        "RT if you agree",
        "I saw RT @ann: hello",
        "Two  spaces.\n\nTwo lines.\tA tab",
        "@Ann #Vote u/bob [sic](really) **bold**",
        "NA",
        "null",
        "None",
        "it was [deleted] later",
    ],
)
def test_what_a_person_typed_is_untouched(text):
    assert prepared(text) == (text, 0, None)


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("a &amp; b &lt;3 it&#39;s &#x1F600;", "a & b <3 it's 😀"),
        ("&amp;gt; twice &amp;amp; more", "> twice & more"),
        ("one\n\n&amp;#x200B;\n\ntwo", "one\n\n\n\ntwo"),
        ("sad <U+0001F62D><U+FE0F>", "sad 😭\ufe0f"),
        ("<U+D83D><U+DE00> <U+D83D> <U+00110000>", "😀 \ufffd <U+00110000>"),
        ("itâ<U+0080><U+0099>s", "it’s"),
        ("it‚Äôs a caf√©", "it’s a café"),
        ("itâ€™s sad ðŸ˜¢", "it’s sad 😢"),
        ("<b>bold</b> <SPAN class='x'>text</SPAN><br/>next", "bold text\nnext"),
        ("<p>one</p><p>two</p>", "one\n\ntwo"),
        ("&lt;i&gt;typed&lt;/i&gt;", "typed"),
        ('look <img src="https://example.com/a.png">', "look"),
        ('<a href="https://example.com/tags/x">#<span>vote</span></a> now', "#vote now"),
        ("RT @ann: RT @bob.bsky.social: hello", "hello"),
        ("RT @ann@example.social\nhello", "hello"),
        (r"one\ntwo\r\n\nThree", "one\ntwo\n\nThree"),
        (r"Plan B:\nWait\nand see", "Plan B:\nWait\nand see"),
        (r"open C:\new\nThen wait", "open C:\\new\nThen wait"),
        ("\ufeff one\r\ntwo\r\n", "one\ntwo"),
    ],
)
def test_residue_is_undone(text, expected):
    assert prepared(text) == (expected, 0, None)


@pytest.mark.parametrize("encoding", ["latin-1", "cp1252", "mac_roman", "cp1251"])
@pytest.mark.parametrize("text", ["it’s fine", "so sad 😭", "déjà vu", "❤️ 👍", "Привет, мир"])
def test_a_wrong_encoding_is_mended_wherever_ftfy_can(text, encoding):
    broken = "".join(bytes([byte]).decode(encoding, "ignore") or chr(byte) for byte in text.encode())
    assert prepared(broken)[0] == ftfy.fix_encoding(broken)


@pytest.mark.parametrize(
    ("text", "expected", "links"),
    [
        ("see https://t.co/a1 and HTTP://Example.com/a?b=1&amp;c=2 too", "see and too", 2),
        ("https://t.co/a https://t.co/b first\nhttps://t.co/c second", "first\nsecond", 3),
        ("See www.example.com/a, or example.org/b.", "See, or.", 2),
        ("look pic.twitter.com/abc", "look", 1),
        ("cut https://t.co/ab…", "cut", 1),
        ("glued:https://t.co/a😀 https://t.co/b漢字", "glued:😀漢字", 2),
        ("a (https://example.com/Foo_(bar)) b <https://example.com> c", "a b c", 2),
        ("(see https://example.com/é)", "(see)", 1),
        ("read [this](https://example.com/a_(b)) now", "read this now", 1),
        ("read [https://example.com](https://example.com) now", "read now", 1),
        ('read <a href="https://example.com">this</a> now', "read this now", 1),
        ('read <a href="https://example.com"><span>https://</span>example.com</a> now', "read now", 1),
        ("a <URL> b HTTPURL c &lt;url&gt;", "a b c", 3),
    ],
)
def test_links_are_counted_and_leave_no_gap(text, expected, links):
    assert prepared(text) == (expected, links, None)


def test_each_dropped_post_has_its_reason():
    posts = pl.Series(["ok", None, " \n\xa0", "<br>", " [deleted] ", "[removed]", "https://t.co/a"])
    reasons = [None, "empty", "empty", "empty", "deleted", "removed", "link only"]
    assert prepare(posts)["dropped"].to_list() == reasons
    assert posts[4] == " [deleted] "


def test_no_posts():
    schema = {"prepared": pl.String, "link_count": pl.Int32, "dropped": pl.String}
    assert prepare(pl.Series([])).schema == schema


def test_space_is_pythons():
    assert set(SPACE) == {character for character in map(chr, range(sys.maxunicode)) if character.isspace()}


PARTS = ["a", "Bé", " ", "\n", "<", ">", "<b>", "'", '"', " & ", "😀", "’", " https://t.co/a ", "@ann", "."]


@given(st.lists(st.sampled_from(PARTS)).map("".join))
def test_a_side_that_its_platform_escaped_ends_like_one_that_it_did_not(text):
    exported = html.escape(text).replace("\n", "\\n").replace("😀", "<U+0001F600>")
    assert prepared(exported) == prepared(text)


@settings(max_examples=30)
@given(st.lists(st.text()))
def test_any_text_gets_a_row_that_does_not_depend_on_the_others(texts):
    assert prepare(pl.Series(texts, dtype=pl.String)).rows() == [prepared(text) for text in texts]
