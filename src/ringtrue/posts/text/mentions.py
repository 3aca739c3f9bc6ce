"""Finding people's names in text: mentions, links to profiles, and authors named without an @."""

import re
from collections import defaultdict
from collections.abc import Callable, Collection, Iterable

import polars as pl

from ringtrue.posts.names import UNSPACED_SCRIPT

# For Polars and for `re`. A dotted handle ends in a lower-case domain; `\B` rules out e-mail addresses.
MENTION = r"\B@(?:(?:[A-Za-z0-9][A-Za-z0-9-]*\.)+[a-z]{2,}\b|\w+)|\b[uU]/[A-Za-z0-9_-]{2,}"
PSEUDONYM = r"user_[a-z2-7]{16}"
ANYONE = "user"  # for any name. Unlike "[name]", it does not look like a model's unfilled template
# Hiding names casts a wider net than counting them: "RT@ann", and a mention right after a literal \n.
_ANY_MENTION = rf"{MENTION}|@\w+\b(?![\w-]*\.\w)|(?:(?<=\\n)|(?<![A-Za-z0-9_]))@\w+(?:[.-]\w+)*"

_PROFILE = (
    r"\b(?:(?:twitter|x)\.com|t\.me|reddit\.com/user|bsky\.app/profile|youtube\.com/(?:channel|user|c))/"
)
# Where no space parts a name from the next word or from a Korean particle, a name may start at any letter.
_JOINED = f"{UNSPACED_SCRIPT.strip('[]')}가-힣"
_SPACED = rf"[^\W_{_JOINED}]"
_WORD = re.compile(rf"{_SPACED}+|[^\W_]")
_WITHIN_A_WORD = re.compile(rf"[^{_JOINED}]{_SPACED}")
_SHORT_NAME = re.compile("[\u3400-\u9fff가-힣]{2}")
_PLACES = re.compile(
    rf"(?P<mention>{_ANY_MENTION})|(?P<profile>(?i:{_PROFILE}))(?P<handle>[\w:-]+(?:\.[\w-]+)*)"
    rf"|(?P<did>\bdid:(?:plc|web):[\w-]+(?:\.[\w-]+)*)|{_WORD.pattern}"
)
_CORE = re.compile(r"[^\W_](?:.*[^\W_])?", re.DOTALL)
# Someone on every large platform has taken each of these as a name. In a sentence they name nobody.
# It leaves out stop words that are also first names, such as "will" and "may".
_NOBODYS_NAME = frozenset(
    "about all also and any are because been but can com could did does for from had has have her here him "  # noqa: SIM905
    "his how http https into its just like more not now one only org our out she should some than that the "
    "their them then there these they this too very was were what when where which who why with would www "
    "yes you your".split()
)


def identity(name: str) -> str:
    """One spelling of a name for author and mention alike."""
    return re.sub(r"^(?:@|/?u/)", "", name.strip().casefold())


def _first_word(name: str) -> str:
    # After folding, which can split a word: "İ" becomes a letter and a mark.
    return "".join(_WORD.findall(name.casefold())[:1])


class NameFinder:
    """Rewrites every mention, and each of `authors` that stands as a whole word, in any letter case.

    A name under three characters (two in Chinese or Korean), a small number or a function word is found
    only as a mention.
    """

    def __init__(self, authors: Collection[str], among: Iterable[str] | None = None) -> None:
        """`among` holds all the texts to be rewritten, so that the other names need no memory."""
        self._by_first_word: dict[str, list[tuple[str, str]]] = defaultdict(list)
        words = (
            None if among is None else {_first_word(word) for text in among for word in _WORD.findall(text)}
        )
        if words is not None:  # most names are plain, and are ruled out at once
            names = pl.Series(list(authors), dtype=pl.String)
            first = names.str.to_lowercase().str.extract(r"^([a-z0-9]+)[a-z0-9_ .-]*$")
            authors = names.filter(first.is_null() | first.is_in(list(words))).to_list()
        self._known = {name for name in map(identity, authors) if words is None or _first_word(name) in words}
        for name in sorted(self._known, key=lambda name: (-len(name), name)):
            core = match[0] if (match := _CORE.search(name)) else ""
            shortest = 6 if core.isdigit() else 2 if _SHORT_NAME.match(core) else 3
            if len(core) >= shortest and core not in _NOBODYS_NAME:
                self._by_first_word[_first_word(core)].append((core, name))

    def rewrite(self, text: str, replacement: Callable[[str], str | None]) -> str:
        """`replacement` gets a name's `identity`, and returns None to leave it as it is."""
        pieces, done, position = [], 0, 0
        while match := _PLACES.search(text, position):
            position = match.end()
            if found := self._name_at(text, match):
                start, position, name = found
                if (new := replacement(name)) is not None:
                    pieces += [text[done:start], new]
                    done = position
        return "".join([*pieces, text[done:]])

    def hide(self, text: str) -> str:
        """With one word for every name and every pseudonym."""
        return re.sub(PSEUDONYM, ANYONE, self.rewrite(text, lambda _: ANYONE))

    def _name_at(self, text: str, match: re.Match[str]) -> tuple[int, int, str] | None:
        if match.lastgroup is None:
            return self._author_at(text, match.start(), match[0])
        if match.lastgroup != "mention":
            return *match.span(match.lastgroup), identity(match[match.lastgroup])
        start, end = match.start() + (1 if match[0][0] == "@" else 2), match.end()
        handle = text[start:end]
        first_word = _WORD.match(handle)
        author = first_word and self._author_at(text, start, first_word[0])
        if author and author[1] > end:  # "@Ann Lee", "@ann-lee"
            return author
        before_dot = handle.partition(".")[0]
        if (
            identity(handle) not in self._known
            and identity(before_dot) in self._known
            and handle.count(".") == 1
        ):
            handle = before_dot  # "thanks @ann.see you"
        return start, start + len(handle), identity(handle)

    def _author_at(self, text: str, start: int, word: str) -> tuple[int, int, str] | None:
        for core, name in self._by_first_word.get(_first_word(word), ()):
            # Case folding can lengthen a name ("ß"), so its end in the text is looked for.
            for end in range(start + len(core), start + len(core) // 2, -1):
                if text[start:end].casefold() == core and not _WITHIN_A_WORD.match(text, end - 1):
                    return start, min(end, len(text)), name
        return None


def parts_of(names: Collection[str]) -> list[str]:
    """Each name, with the words that it is made of: `AnnLee_77` also gives `Ann` and `Lee`."""
    whole = pl.Series(list(names), dtype=pl.String)
    words = whole.str.replace_all(r"[\P{L}]+", " ")
    return [*whole, *words, *words.str.replace_all(r"(\p{Ll})(\p{Lu})", "$1 $2")]
