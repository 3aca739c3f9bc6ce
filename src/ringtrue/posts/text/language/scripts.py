"""Which script a post is written in and, for Chinese, in which form of it."""

from collections.abc import Sequence

import numpy as np
import polars as pl
from numpy.typing import NDArray

from ringtrue.posts.text.language.entries import entries

LATIN, CHINESE, JAPANESE = "Latin", "Han", "Hiragana"
_UNLISTED = "Unknown"
_KANA = r"\p{Hiragana}\p{Katakana}"
_SYLLABLE = r"[\p{Han}가-힣]"  # a word even alone
_HEADLINE = 12  # characters; Japanese does without kana for no longer
SIMPLIFIED, TRADITIONAL = -1, 1


def _letters() -> dict[str, str]:
    """The content of a character class for each script. Kana count as Han until the two are told apart."""
    names = dict.fromkeys(one.script for one in entries().values() if one.script not in (JAPANESE, _UNLISTED))
    letters = {name: rf"\p{{{name}}}" for name in names} | {CHINESE: rf"\p{{Han}}{_KANA}ー"}
    return letters | {_UNLISTED: rf"\p{{L}}--[\p{{Common}}{''.join(letters.values())}]"}


def scripts_of(texts: pl.Series, is_japanese: bool | None = None) -> pl.Series:
    """The script that takes most of each text's bytes, which favours the others over borrowed Latin words.

    A lone letter, as in ¯\\_(ツ)_/¯, shows none. A few Han characters are Japanese if `is_japanese`, or
    by default if more of the texts are Japanese than Chinese.
    """
    scripts = pl.select(pl.when(texts.str.contains(r"\p{Latin}{2}")).then(pl.lit(LATIN))).to_series()
    rows = texts.str.contains(rf"[\p{{L}}--\p{{Latin}}--\p{{Common}}][\p{{L}}\p{{M}}]|{_SYLLABLE}").arg_true()
    if rows.is_empty():
        return scripts
    own = texts.gather(rows)
    present = "".join(set(own.str.join("").item()))
    letters = {
        name: each for name, each in _letters().items() if pl.Series([present]).str.contains(f"[{each}]")[0]
    }
    sizes = np.column_stack(
        [_bytes_of(own, f"[{each}]{{2,}}|[[{each}]&&{_SYLLABLE}]") for each in letters.values()]
    )
    names = np.array(list(letters), dtype=object)[sizes.argmax(axis=1)]
    if CHINESE in letters:
        han, kana = _bytes_of(own, r"\p{Han}+"), _bytes_of(own, f"[{_KANA}]+")
        is_either = names == CHINESE
        has_kana = is_either & (10 * kana > han)  # Chinese writers borrow の
        if 2 * has_kana.sum() > is_either.sum() if is_japanese is None else is_japanese:
            has_kana |= is_either & (han < 3 * _HEADLINE)
        names[has_kana] = JAPANESE
    names[sizes.max(axis=1) == 0] = None
    return scripts.scatter(rows, pl.Series(names.tolist(), dtype=pl.String))


def _bytes_of(texts: pl.Series, pattern: str) -> np.ndarray:
    return (texts.str.len_bytes() - texts.str.replace_all(pattern, "").str.len_bytes()).to_numpy()


def in_other_scripts(texts: pl.Series) -> int:
    """How many texts hold a word in another script than Latin. Quick enough for every post."""
    beyond_ascii = texts.filter(texts.str.len_bytes() > texts.str.len_chars())
    return int(beyond_ascii.str.contains(r"[\u0370-\u1cff\u3040-\ud7af]{4}").sum())


def chinese_forms(texts: Sequence[str]) -> NDArray[np.intp]:
    """`SIMPLIFIED` or `TRADITIONAL` for each text, or 0 if it reads the same in both.

    GB 2312 is the standard set of simplified characters, and Big5 that of traditional ones. The one that
    holds more of a text's characters gives its form.
    """
    return np.sign([_held(text, "big5") - _held(text, "gb2312") for text in texts]).astype(np.intp)


def _held(text: str, encoding: str) -> int:
    return sum("\u4e00" <= each <= "\u9fff" for each in text.encode(encoding, "ignore").decode(encoding))
