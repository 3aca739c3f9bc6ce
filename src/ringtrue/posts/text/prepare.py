"""The one preparation of text, for both sides: what is done to one side only becomes a tell.

Each step removes what a platform or an export added, and is narrow enough to spare what a person typed.
"""

import html
import re
from collections.abc import Callable
from html.entities import html5

import polars as pl

from ringtrue.posts.text.chunks import map_chunks

# What Python's str.split takes for white space. The regex engine's own \s lacks \x1c to \x1f.
SPACE = (
    " \t\n\v\f\r\x1c\x1d\x1e\x1f\x85\xa0\u1680\u2000\u2001\u2002\u2003\u2004\u2005\u2006\u2007\u2008"
    "\u2009\u200a\u2028\u2029\u202f\u205f\u3000"
)

# R on Windows writes characters outside its code page as <U+0001F62D>.
_CODE_POINT = r"<U\+((?:000[0-9A-F]|0010)?[0-9A-F]{4})>"
# The semicolon is required, or "this&nothing" would hold a "¬". Reddit escapes twice.
_ENTITY = r"&(?:amp;)*([A-Za-z][A-Za-z0-9]{1,30};|#[0-9]{1,7};|#[xX][0-9A-Fa-f]{1,6};)"
# How UTF-8 looks when read as Latin-1, Windows-1252, Mac Roman or Windows-1251. ftfy has the last word.
_TRAIL = r"[\x80-\xbf€‚ƒ„…†‡ˆ‰Š‹ŒŽ‘’“”•–—˜™š›œžŸ]"
_MOJIBAKE = (
    rf"[\x80-\x9f]|[Â-ß]{_TRAIL}|[à-ô]{_TRAIL}{{2}}|â€|ðŸ|[ÂÃ] "
    r"|‚[^\x00-\x7f]{2}|Ô∏|[√¬][^\x00-\x7f]|\uf8ffü|вЂ|рџ|[РС][^\x00-\x7fА-яЁё]"
)

_ESCAPED_BREAK = re.compile(r"(?:\\{1,2}r)?\\{1,2}n(?=([a-z])?)")
_PATH_OR_LATEX = re.compile(r"\b[A-Za-z]:\\(?!n[^a-z]|r\\n)|\\(?![nrt])[A-Za-z]|\\n(?:eq|abla|u)\b")

# Only HTML's own names, and attributes only with a value: "<username>" and "a <b and c> d" are text.
_ATTRIBUTES = r"(?:\s+[a-z:-]+=[^<>]*)?\s*/?>"
_INLINE = "abbr|b|big|cite|code|del|em|font|i|img|ins|mark|s|small|span|strike|strong|sub|sup|tt|u|wbr"
_BLOCK = "blockquote|body|br|center|dd|div|dl|dt|h[1-6]|hr|html|iframe|li|ol|p|pre|table|tbody|td|th|tr|ul"

# An address ends before closing punctuation, an emoji or a script that is written without spaces.
_LAST = r"0-9a-z\p{Latin}\p{Cyrillic}\p{Greek}\p{Arabic}\p{Hebrew}/=_#%&+~@$\-"
_INNER = rf"[{_LAST}.,;:!?'*|]"
_REST = rf"(?:(?:{_INNER}|\({_INNER}*\))*(?:[{_LAST}]|\({_INNER}*\)))?(?:\.?…)?"
_SITE = r"(?:[a-z0-9-]+\.)+(?:com|org|net|edu|gov|io|ly|co\.uk)|t\.co|youtu\.be"
_HOST = rf"(?-u:\b)(?:www\.[a-z0-9-]+\.[a-z0-9]|(?:{_SITE})/)"
_URL = rf"(?:(?:https?|ftp)://|{_HOST}){_REST}"
_LINK = rf"(?:{_URL}|<url>|(?-i:\[URL\]|HTTPURL))"
_BRACKETED_LINK = rf"(?:\({_LINK}\)|<{_LINK}>|{_LINK})"
_ANCHOR = r"<a\s[^<>]*href=[^<>]*>"
_TARGET = r"\((?:https?://|www\.)(?:[^\s()]|\([^\s()]*\))*\)"

_RETWEET = r"^(?:\s*RT @[\w.@-]+(?::|[ \t]*\n))+"

# What an agent that is told to pass gives: nothing, empty quotes, or a stage direction.
_PASS = (
    r"silence|(?:(?:stays?|remains?) )?silent|says nothing|no (?:response|reply|post|comment|action)|"
    r"empty(?: string| response| message)?|pass|skip|do[ _]nothing"
)
_SILENCE = rf"""(?i)^\s*(?:\\?["'`“„«]\s*(?:\\?["'`“”»]\s*)+|[\[(<]\s*(?:{_PASS})\s*[\])>]|do_nothing)?\s*$"""

LINK_ONLY, EMPTY, DELETED, REMOVED = "link only", "empty", "deleted", "removed"  # why a post is dropped


def is_silent(text: pl.Expr) -> pl.Expr:
    """Whether a turn is empty, or only marks that its speaker said nothing."""
    return text.str.contains(_SILENCE)


def prepare(text: pl.Series) -> pl.DataFrame:
    """One row for each post: `prepared`, `link_count` and `dropped` (null, or the reason)."""
    return pl.concat(map_chunks(_prepare_chunk, text.cast(pl.String), "Preparing text"))


def _prepare_chunk(text: pl.Series) -> pl.DataFrame:
    text = text.fill_null("")
    text = with_code_points(text)
    text = _mend(text, _ENTITY, _undo_entities)
    text = _mend(text, _MOJIBAKE, _undo_mojibake)
    text = _mend(text, r"\\n", _undo_escaped_breaks)
    # Reddit's editor fills blank lines with a zero-width space.
    text = text.str.replace_all(r"\r\n?", "\n").str.replace_all(r"(?m)^[\u200b\ufeff]+", "")
    marked_up = text.str.contains(r"<|\]\(").arg_true()
    if len(marked_up):
        text = text.scatter(marked_up, _remove_markup(text.gather(marked_up)))
    link_count = text.str.count_matches(f"(?i){_LINK}").cast(pl.Int32)
    linked = (link_count > 0).arg_true()
    if len(linked):
        text = text.scatter(linked, _remove_links(text.gather(linked)))
    text = text.str.replace(_RETWEET, "").str.strip_chars(SPACE)
    return pl.DataFrame({"prepared": text, "link_count": link_count}).with_columns(dropped=_reason())


def _reason() -> pl.Expr:
    text = pl.col("prepared")
    return (
        pl.when((text == "") & (pl.col("link_count") > 0))
        .then(pl.lit(LINK_ONLY))
        .when(is_silent(text))
        .then(pl.lit(EMPTY))
        .when(text == "[deleted]")
        .then(pl.lit(DELETED))
        .when(text == "[removed]")
        .then(pl.lit(REMOVED))
    )


def with_code_points(text: pl.Series) -> pl.Series:
    """With the characters that R wrote as numbers."""
    return _mend(text, _CODE_POINT, _undo_code_points)


def _mend(text: pl.Series, sign: str, repair: Callable[[str], str]) -> pl.Series:
    """Run a repair, at Python's speed, on the few posts that show its sign."""
    rows = text.str.contains(sign).arg_true()
    if rows.is_empty():
        return text
    return text.clone().scatter(rows, [repair(post) for post in text.gather(rows).to_list()])


def _undo_code_points(post: str) -> str:
    post = re.sub(_CODE_POINT, lambda match: chr(int(match[1], 16)), post)
    # An emoji may be written as two surrogates.
    return post.encode("utf-16", "surrogatepass").decode("utf-16", "replace")


def _undo_entities(post: str) -> str:
    def character(match: re.Match[str]) -> str:
        name = match[1]
        return html.unescape(f"&{name}") if name in html5 or name.startswith("#") else f"&{name}"

    return re.sub(_ENTITY, character, post)


def _undo_mojibake(post: str) -> str:
    # Slow to import, and most corpora never need it. fix_text would also straighten quotes.
    from ftfy import fix_encoding

    return fix_encoding(post)


def _undo_escaped_breaks(post: str) -> str:
    r"""Turn a literal \n into a line break, unless it starts a word in a post with paths or LaTeX."""
    spare_words = _PATH_OR_LATEX.search(post) is not None
    return _ESCAPED_BREAK.sub(lambda match: match[0] if spare_words and match[1] else "\n", post)


def _remove_markup(text: pl.Series) -> pl.Series:
    """Remove tags. An HTML or Markdown link leaves its label and one placeholder, to be counted."""
    return (
        text.str.replace_all(rf"(?i)</?(?:{_INLINE}){_ATTRIBUTES}", "")
        .str.replace_all(rf"(?i){_ANCHOR}([@#][^<>\s]+)</a>", "${1}")
        .str.replace_all(rf"(?i){_ANCHOR}{_URL}\.*</a>|\[{_URL}\]{_TARGET}", "<URL>")
        .str.replace_all(rf"(?i){_ANCHOR}([^<>]*)</a>|\[([^\[\]]*)\]{_TARGET}", "${1}${2} <URL>")
        .str.replace_all(rf"(?i)</?a{_ATTRIBUTES}", "")
        .str.replace_all(rf"(?i)</?(?:{_BLOCK}){_ATTRIBUTES}\n?", "\n")
    )


def _remove_links(text: pl.Series) -> pl.Series:
    # A link takes one gap with it: a doubled space would show a detector where it stood.
    return text.str.replace_all(rf"(?im)^(?:{_BRACKETED_LINK} *)+| *{_BRACKETED_LINK}", "")
