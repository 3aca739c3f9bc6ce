"""WhatsApp's exported chats. A message starts with its time, in the style of the phone and its language."""

import re
from collections.abc import Iterable, Iterator

from ringtrue.core.schema import MAX_POST_CHARACTERS
from ringtrue.posts.names import PLACE, SKIP, Row
from ringtrue.posts.platforms.declaration import YES, Declared, Drop

_MARK = "\u200e"  # iOS puts it before all that the program itself says
_DATE = r"(?P<date>\d{1,4}\u200f?[./-] ?\d{1,2}\u200f?[./-] ?\d{1,4})"
_CLOCK = (
    r"(?:(?P<before>[^\d\s]{1,8}) ?)?(?P<clock>\d{1,2}[:.]\d\d(?:[:.]\d\d)?)(?P<after>\s?[^\d\]-]{1,14}?)?"
)
_STAMP = rf"{_DATE}\.?[,،]?\s{_CLOCK}"
_UNSEEN = "[\u200e\u200f\ufeff]*"
_STYLES = tuple(
    re.compile(_UNSEEN + style)
    for style in (
        rf"{_STAMP}\s[-–]\s",  # Android
        rf"\[{_STAMP}\]\s(?:- )?",  # iOS
        rf"{_STAMP}(?<=[\dM]):\s",  # older iOS
        rf"\[{_CLOCK},\s{_DATE}\]\s",  # copied from the web or desktop app
    )
)
_HALVES = {
    "am": "am|vorm|morgens|上午|早上|凌晨|清晨|午前|오전|ص|öö|damanhã|damadrugada",
    "pm": "pm|nachm|nachmittags|abends|下午|晚上|傍晚|午後|오후|م|ös|datarde|danoite",
}
# A notice has no sender, but may quote a group's name that holds a colon.
_SENDER = re.compile(r'(?P<author>[^:\n"“„«]{1,80}|[^:\n"“„]*["“„][^:\n"“”]*["”“][^:\n"“„]*):(?:\s|$)')
_FILE = r"[^\n]*\.\w{2,5}"
_ATTACHMENT = re.compile(
    rf"^{_MARK}?{_FILE} \((?:file attached|Datei angehängt|arquivo anexado|archivo adjunto|fichier joint)\)"
    rf"|^{_MARK}?[A-Z]{{3}}-\d{{8}}-WA\d+\.\w+ \([^()\n]+\)"
    rf"|^{_FILE}(?: • [^\n]*?)? {_MARK}[^\n]*|{_MARK}?<[^<>:\n]+: ?{_FILE}>"
    r"|^<(?:[^<>\d\n]{2,20} [^<>\d\n]{2,20}|[^\x00-\x7f]{3,12})>(?:$|\n)"
    r"|^(?:image|video|audio|sticker|GIF) omitted$"
)
_EDITED = re.compile(
    rf"\s*{_MARK}?<[^<>\n]*(?:edited|bearbeitet|edit[óa]\w*|modifi\w+|bewerkt)[^<>\n]*>$",
)
_DELETED = (
    r"^\x{200e}?(?:(?:This message was|You) deleted(?: this message)?(?: by admin.*| as admin)?"
    r"|Message deleted"
    r"|Diese Nachricht wurde gelöscht|Du hast diese Nachricht gelöscht|(?:Se eliminó|Eliminaste) este mensaje"
    r"|(?:Esta m|M)ensagem (?:foi )?apagada|Você apagou esta mensagem|Ce message a été supprimé"
    r"|Vous avez supprimé ce message|(?:Questo messaggio è stato|Hai) eliminato(?: questo messaggio)?"
    r"|Dit bericht is verwijderd|(?:U hebt|Je hebt) dit bericht verwijderd)\.?$"
)
_NOTICE = (
    r"^(?:\x{200e}|POLL:\n|[^:\n]{1,20}: https://maps\.google\.com/\?q=\S+$"
    r"|(?:null|Missed (?:voice|video) call"
    r"|Verpasster (?:Sprach|Video)anruf|live location shared|Live-Standort wird geteilt\."
    r"|Waiting for this message)$)"
)

WORKING = frozenset(["attachment"])
WHATSAPP = Declared(
    "WhatsApp",
    "A chat exported on Android or iOS, as text or zip",
    (),
    drops=(
        Drop("attachment", "attachment", YES, unless=Drop("", "text", r"\S")),
        Drop("deleted", "text", _DELETED),
        Drop("notice", "text", _NOTICE),
    ),
    note="On Android, deleted messages are known in English, Dutch, French, German, "
    "Italian, Portuguese and Spanish",
    without_text="no text",
)


def style_of(head: str) -> re.Pattern[str] | None:
    """How the messages of this text start, if it is a chat."""
    lines = [line for line in head[:50_000].splitlines() if line.strip()]
    for style in _STYLES:
        starts = [match for line in lines if (match := style.match(line))]
        is_chat = any(map(style.match, lines[:3])) and len(starts) > len(lines) / 20
        if is_chat and any(_SENDER.match(match.string, match.end()) for match in starts):
            return style
    return None


def messages(lines: Iterable[str], style: re.Pattern[str]) -> Iterator[tuple[Row, int]]:
    start, place, parts, size = None, 1, list[str](), 0
    for number, line in enumerate(lines, 1):
        line = line.rstrip("\r\n")
        if match := style.match(line):
            if start or any(parts):
                yield _message(start, "\n".join(parts), place), size
            start, place, parts, size = match, number, [line[match.end() :]], len(line)
        elif size <= 2 * MAX_POST_CHARACTERS:  # enough for it to be refused
            parts.append(line)
            size += len(line) + 1
    yield _message(start, "\n".join(parts), place), size


def _message(start: re.Match[str] | None, body: str, place: int) -> Row:
    sender = _SENDER.match(body)
    if not (start and sender):
        return {PLACE: place, SKIP: "notice", "text": None, "author": None, "time": None, "attachment": None}
    text, files = _ATTACHMENT.subn("", _EDITED.sub("", body[sender.end() :].rstrip()))
    if start.string.startswith(_MARK):
        # An attachment, which may have a caption.
        text, files = text.lstrip(" ").partition(_MARK)[0], 1
    return {
        PLACE: place,
        SKIP: None,
        "text": re.sub("[\u2068\u2069]", "", text).strip(),  # they stand around a mention
        "author": re.sub("[\u200e\u200f\u202a-\u202e]", "", sender["author"]).strip().lstrip("~\u202f\xa0 "),
        "time": _time(start),
        "attachment": bool(files),
    }


def _time(start: re.Match[str]) -> str:
    # With dashes and a short year, the year could be taken to come first.
    date = re.sub(r"^(\d\d?)-(\d\d?)-", r"\1/\2/", re.sub("[ \u200f]", "", start["date"]))
    words = re.sub(r"[\s.]", "", f"{start['before'] or ''}{start['after'] or ''}".lower())
    words = re.sub(r"^(?:klo?|um|à|às|at|alas?)$|uhr$", "", words)
    half = next((half for half, spellings in _HALVES.items() if re.fullmatch(spellings, words)), words)
    time = f"{date} {start['clock'].replace('.', ':')} {half}".strip()
    return time if time.isascii() else re.sub(r"\d", lambda digit: str(int(digit[0])), time)
