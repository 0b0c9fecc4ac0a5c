"""Where recent sessions left off."""

import re
import sqlite3
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import groupby

from stillroom_palace.briefing.items import Item, Section, latest, quote
from stillroom_palace.briefing.lapsed import standing_text
from stillroom_palace.entries import Kind

_SESSIONS = 4
_FURTHEST = 500
_TURNS = 4
_SHORT_SESSION_CHARS = 3000
_SMALL_TALK = re.compile(
    r"(?:\b(?:hi|hello|hey|there|claude|good|morning|night|ok|okay|k|yes|yeah|yep|y|no|nope|n|sure|thanks?|thx|ty"
    r"|you|please|go|ahead|on|continue|proceed|do|it|that|that's|all|for|now|today|great|nice|cool|perfect|fine"
    r"|excellent|awesome|work|job|looks|sounds|lgtm|done|bye|exit|quit|test|testing|ping|warm|up|warmup|very|much"
    r"|keep|going|got|how|are|again|\d)\b|你好|好的?|谢谢|继续|可以|是的|嗯|\W)*+",
    re.IGNORECASE,
)
_COURTESY = re.compile(
    r"\W*(?:you're welcome|you are welcome|glad|happy to help|no problem|any ?time|hi|hello"
    r"|no response requested|api error|不客气)\b",
    re.IGNORECASE,
)
_ANNOUNCEMENT = re.compile(r"(?:^|[.!] )(?:now,? |first,? )?(?:let me(?! know)|let's|i'll)\b", re.IGNORECASE)


@dataclass(frozen=True, slots=True)
class Session:
    id: str | None = None
    # The last request and the last answer, then the turns before them, newest first.
    closing: Sequence[Item] = ()
    before: Sequence[Item] = ()
    # Everything of substance, if the session was short.
    whole: Sequence[Item] = ()


def recent(db: sqlite3.Connection, wing: str, own: str | None) -> list[Session]:
    """Return the sessions in which something was asked or done: the one being briefed, then the newest."""
    signs: list[sqlite3.Row] = []
    for scope in (own, None) if own else (None,):
        found = _messages(db, wing, "user", scope, 20 if scope else 80)
        found += latest(db, wing, Kind.EDIT, "tool", 1, scope)
        signs += sorted(found, key=_moment, reverse=True)
    # With no request on record, as when capture began mid-session, the answers are all there is.
    if not signs and not latest(db, wing, Kind.MESSAGE, "user", 1):
        signs = latest(db, wing, Kind.MESSAGE, "assistant", 1)
    ids = list(dict.fromkeys(sign["session_id"] for sign in signs))[:_SESSIONS]
    return [_earlier(db, wing, id_) if n else _last(db, wing, id_) for n, id_ in enumerate(ids)]


def _last(db: sqlite3.Connection, wing: str, session_id: str | None) -> Session:
    def items(turns: Sequence[sqlite3.Row], tokens: int) -> list[Item]:
        return [
            quote(Section.LEFT_OFF, turn, turn["role"], standing_text(db, turn), tokens) for turn in turns
        ]

    requests = _messages(db, wing, "user", session_id, 20)
    answers = _messages(db, wing, "assistant", session_id, 60)
    dialogue = sorted(requests + answers, key=_moment, reverse=True)
    # Of the assistant's messages in one turn, the last is the answer; the others report progress.
    turns = [next(run) for _, run in groupby(dialogue, key=lambda turn: turn["role"])]
    before = [turn for turn in turns[: 2 * _TURNS] if turn not in (*requests[:1], *answers[:1])]
    is_short = sum(turn["chars"] for turn in dialogue) <= _SHORT_SESSION_CHARS and len(dialogue) <= 12
    closing = items(requests[:1], 150) + items(answers[:1], 280)
    return Session(session_id, closing, items(before, 100), items(dialogue, 600) if is_short else ())


def _earlier(db: sqlite3.Connection, wing: str, session_id: str | None) -> Session:
    turns = [turn for role in ("user", "assistant") for turn in _messages(db, wing, role, session_id, 4)[:1]]
    closing = [quote(Section.EARLIER, turn, turn["role"], standing_text(db, turn), 80) for turn in turns]
    # The answer to a request that has lapsed would only bring it back.
    return Session(session_id, closing if all(item.quotation.text for item in closing) else ())


def _messages(
    db: sqlite3.Connection, wing: str, role: str, session_id: str | None, limit: int
) -> list[sqlite3.Row]:
    """Return the messages of substance among the latest, looking further back only if there is none."""
    for reach in (limit, _FURTHEST):
        turns = latest(db, wing, Kind.MESSAGE, role, reach, session_id)
        found = [
            t
            for t in turns
            if (not is_small_talk(t["text"]) if role == "user" else is_substantial(t["text"]))
        ]
        if found or len(turns) < reach:
            break
    return found


def _moment(entry: sqlite3.Row) -> tuple[float, int]:
    return entry["authored_at"], entry["id"]


def is_small_talk(text: str) -> bool:
    return len(text) < 80 and bool(_SMALL_TALK.fullmatch(text.replace("'s", "")))


def is_substantial(answer: str) -> bool:
    """Tell an answer from a courtesy, and from the line that announces a tool call."""
    text = answer.strip()
    if len(text) > 300:
        return True
    if text.endswith(":"):
        return False
    if _COURTESY.match(text) and len(text) < 120:
        return False
    # A finding that ends with an announcement is still a finding.
    announcement = _ANNOUNCEMENT.search(text)
    if announcement and announcement.start() < 60 and not re.search(r"\b(?:because|instead|with)\b", text):
        return False
    return not is_small_talk(text)
