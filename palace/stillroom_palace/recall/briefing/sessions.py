"""Which sessions a briefing speaks of."""

import sqlite3
from dataclasses import dataclass

from stillroom_palace.knowledge.language.small_talk import is_small_talk
from stillroom_palace.model.entries import Kind
from stillroom_palace.recall.briefing.items import Scope
from stillroom_palace.store.queries.conversation import latest
from stillroom_palace.store.queries.record import moment

_FURTHEST = 500


@dataclass(frozen=True, slots=True)
class Session:
    id: str | None
    branch: str | None
    last_at: float


def recent(scope: Scope) -> list[Session]:
    """Return the sessions in which something was asked or done, newest first: programs' only if no person has one."""
    db, wing = scope.db, scope.wing
    for headless in (False, True):
        signs = [row for row in prompts(scope, None, headless=headless) if not is_small_talk(row["text"])]
        signs += latest(db, wing, Kind.EDIT, "tool", 1, headless=headless)
        if signs:
            break
    # With no request on record, as when capture began mid-session, the answers are all there is.
    if not signs and not latest(db, wing, Kind.MESSAGE, "user", 1):
        signs = latest(db, wing, Kind.MESSAGE, "assistant", 1)
    found: dict[str | None, Session] = {}
    for sign in sorted(signs, key=moment, reverse=True):
        found.setdefault(sign["session_id"], Session(sign["session_id"], sign["branch"], sign["authored_at"]))
    return list(found.values())


def prompts(scope: Scope, session_id: str | None, *, headless: bool | None = None) -> list[sqlite3.Row]:
    """Return the user's messages, and the approved plans that the host sent in their name, newest first."""
    found = latest(scope.db, scope.wing, Kind.MESSAGE, "user", _FURTHEST, session_id, headless=headless)
    found += latest(scope.db, scope.wing, Kind.PLAN, "assistant", 20, session_id, headless=headless)
    return sorted(found, key=moment, reverse=True)
