"""Where recent sessions left off."""

import re
import sqlite3
from dataclasses import dataclass

from stillroom_palace.briefing.items import Item, Section, latest, quote, text_of
from stillroom_palace.entries import Kind

_SESSIONS = 4
_TURNS = 30
_SMALL_TALK = re.compile(
    r"(?:\b(?:hi|hello|hey|there|claude|good|morning|night|ok|okay|k|yes|yeah|yep|y|no|nope|n|sure|thanks?|thx|ty"
    r"|you|please|go|ahead|on|continue|proceed|do|it|that|that's|all|for|now|today|great|nice|cool|perfect|fine"
    r"|excellent|awesome|work|job|looks|sounds|lgtm|done|bye|exit|quit|test|testing|ping|warm|up|warmup|very|much"
    r"|keep|going|got|how|are|again|\d)\b|你好|好的?|谢谢|继续|可以|是的|嗯|\W)*+",
    re.IGNORECASE,
)
_COURTESY = re.compile(
    r"\W*(?:you're welcome|you are welcome|glad|happy to help|no problem|any ?time|hi|hello|no response requested"
    r"|api error|不客气)\b",
    re.IGNORECASE,
)
_ANNOUNCEMENT = re.compile(
    r"(?:^|[.!] )(?:now,? |first,? )?(?:let me(?! know)|let's|i'll)\b|:$", re.IGNORECASE
)


@dataclass(frozen=True, slots=True)
class Session:
    id: str | None
    # The last request and the last answer, then the turns before them, newest first.
    closing: list[Item]
    before: list[Item]


def recent(db: sqlite3.Connection, wing: str, own: str | None) -> list[Session]:
    """Return the sessions in which something was asked, newest first but for the one being briefed."""
    asked = latest(db, wing, Kind.MESSAGE, "user", _TURNS, own) if own else []
    asked += latest(db, wing, Kind.MESSAGE, "user", 300)
    # With no request on record, as when capture began mid-session, the answers are all there is.
    turns = asked or latest(db, wing, Kind.MESSAGE, "assistant", 1)
    ids: list[str | None] = []
    for turn in turns:
        if len(ids) < _SESSIONS and turn["session_id"] not in ids and not _is_small_talk(turn["text"]):
            ids.append(turn["session_id"])
    return [_session(db, wing, id_, Section.EARLIER if n else Section.LEFT_OFF) for n, id_ in enumerate(ids)]


def _session(db: sqlite3.Connection, wing: str, session_id: str | None, section: Section) -> Session:
    asked, answered = (
        latest(db, wing, Kind.MESSAGE, role, _TURNS, session_id) for role in ("user", "assistant")
    )
    requests = [turn for turn in asked if not _is_small_talk(turn["text"])]
    answers = [turn for turn in answered if _is_substantial(turn["text"])]

    def items(turns: list[sqlite3.Row], tokens: int) -> list[Item]:
        return [quote(section, turn, turn["role"], text_of(db, turn), tokens) for turn in turns]

    if section is Section.EARLIER:
        return Session(session_id, items(requests[:1], 60) + items(answers[:1], 70), [])
    before = sorted(requests[1:6] + answers[1:6], key=lambda turn: (turn["authored_at"], turn["id"]))[::-1]
    return Session(session_id, items(requests[:1], 150) + items(answers[:1], 280), items(before, 110))


def _is_small_talk(text: str) -> bool:
    return len(text) < 80 and bool(_SMALL_TALK.fullmatch(text.replace("'s", "")))


def _is_substantial(answer: str) -> bool:
    """Tell an answer from a courtesy, and from the line that announces a tool call."""
    text = answer.strip()
    if len(text) > 300:
        return True
    announces = _ANNOUNCEMENT.search(text) and not re.search(r"\b(?:because|instead|go with)\b", text)
    return not (announces or _COURTESY.match(text) or _is_small_talk(text))
