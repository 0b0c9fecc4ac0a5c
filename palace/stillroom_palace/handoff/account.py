"""An account of one session, in its own words: asked, done, files touched, left open and decided."""

import os
import re
import sqlite3
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from datetime import datetime

from stillroom_events.operations.coordination import Recapped, Remark
from stillroom_palace.knowledge.calls import changes
from stillroom_palace.knowledge.curation import speech
from stillroom_palace.knowledge.language.small_talk import is_small_talk, is_substantial
from stillroom_palace.knowledge.language.wording import Category
from stillroom_palace.knowledge.tasks import reading
from stillroom_palace.model.entries import Kind
from stillroom_palace.recall.briefing import left_open, open_work, sessions, statements, task
from stillroom_palace.recall.briefing.items import Scope
from stillroom_palace.recall.briefing.lapsed import standing_text
from stillroom_palace.store.drawers import iso
from stillroom_palace.store.queries import decided, record, tool_calls, turns
from stillroom_palace.store.queries.conversation import latest

_FURTHEST = 1000
_OPEN_ITEMS = 5
# One exchange shorter than this, with nothing done or decided, is not worth handing over.
_TRIVIAL_CHARS = 100

_CUTS = re.compile(r"\[…\](?: ?\[…\])+")


@dataclass(frozen=True, slots=True)
class Account:
    """A recap as one checkout sees it."""

    session_id: str
    told: Recapped
    files: list[str]

    @property
    def at(self) -> int:
        """When it last said or did something, so that a repeated end changes nothing."""
        return int(datetime.fromisoformat(self.told.last_at).timestamp()) if self.told.last_at else 0


def in_checkout(told: Recapped, session_id: str, root: str) -> Account | None:
    """Return the account for the checkout at `root`, or None if the session was trivial. It needs no palace."""
    paths = [os.path.realpath(os.path.join(root, target)) for target in told.edited if "\0" not in target]
    files = list(
        dict.fromkeys(os.path.relpath(path, root) for path in paths if path.startswith(root + os.sep))
    )
    return None if told.trivial and not files else Account(session_id, told, files)


def on_record(db: sqlite3.Connection, wing: str, session_ids: Iterable[str]) -> list[str]:
    return [session_id for session_id in session_ids if turns.has_session(db, session_id, wing)]


def recap(db: sqlite3.Connection, wing: str, session_id: str) -> Recapped:
    """Apart from the decisions, it leaves out what has been replaced or resolved since."""
    scope = Scope(db, wing)
    requests = [turn for turn in sessions.prompts(scope, session_id) if not is_small_talk(turn["text"])]
    answers = latest(db, wing, Kind.MESSAGE, "assistant", _FURTHEST, session_id)
    answer = next((turn for turn in answers if is_substantial(turn["text"])), None)
    edits = latest(db, wing, Kind.EDIT, "tool", 1, session_id)
    calls = latest(db, wing, Kind.CALL, "tool", 1, session_id) + edits
    times = [entry["authored_at"] for entry in (*requests, *answers, *calls)]
    openings = [turn for each in reading.of_session(db, wing, session_id) for turn in each.requests]
    # Where nothing was done, there is no task for later words to steer.
    openings = [turn for turn in openings if not turn["rewound"]] if calls else requests[::-1]
    asked = {turn["text"]: task.in_brief(scope, turn)[1] for turn in (*openings[:1], *openings[-1:])}
    # The answer to a request that has lapsed would only bring it back.
    has_lapsed = bool(openings) and not asked[openings[-1]["text"]]
    told = Recapped(
        last_at=iso(max(times)) if times else None,
        asked=list(filter(None, asked.values())),
        done=standing_text(scope, answer) if answer and not has_lapsed else "",
        finished=answer is not None and _follows(answer, requests + edits),
        edited=changes.files(db, tool_calls.edits_made(db, session_id)),
        left_open=_left_open(scope, session_id),
        decisions=list(_decisions(db, wing, session_id)),
    )
    worked = bool(requests and calls)
    talked = bool(requests and answer) and sum(map(len, [*told.asked, told.done])) >= _TRIVIAL_CHARS
    told.trivial = not (worked or talked or told.left_open or told.decisions)
    # A bare "Done." says little, but work that ends with it was not cut off.
    is_closed = answers and is_small_talk(answers[0]["text"]) and _follows(answers[0], requests + calls)
    if is_closed and told.done and not told.finished:
        told.done, told.finished = answers[0]["text"], True
    return told


def _follows(answer: sqlite3.Row, others: Iterable[sqlite3.Row]) -> bool:
    return all(other["authored_at"] <= answer["authored_at"] for other in others)


def _left_open(scope: Scope, session_id: str) -> list[Remark]:
    items = [
        *open_work.unfinished_tasks(scope, session_id),
        *left_open.by_the_user(scope, [session_id]),
        *left_open.by_the_user(scope, [session_id], headless=True),
        *left_open.by_the_assistant(scope, session_id),
        *open_work.failing_command(scope, session_id),
    ]
    return [
        Remark(
            at=iso(quoted.authored_at),
            speaker=quoted.speaker,
            text=_only(scope.db, Category.OPEN, quoted.drawer_id, quoted.text),
        )
        for quoted in (item.quotation for item in items)
        if quoted.text
    ][:_OPEN_ITEMS]


def _decisions(db: sqlite3.Connection, wing: str, session_id: str) -> Iterator[Remark]:
    for row in decided.in_session(db, wing, session_id):
        is_short = row["kind"] == Kind.MESSAGE and row["chars"] <= statements.SHORT_MESSAGE
        whole = is_short and row["role"] == "user" and speech.own_words(row["text"]) == row["text"].strip()
        text = row["text"] if whole else row["text"][row["start"] : row["end"]]
        text = _only(db, Category.DECISION, row["drawer_id"], text)
        yield Remark(at=iso(row["authored_at"]), speaker=statements.speaker_of(row), text=text)


def _only(db: sqlite3.Connection, category: Category, drawer_id: str, quoted: str) -> str:
    """A short message is quoted whole for its context, but a statement of another kind is no context."""
    rest, others = quoted, "SELECT drawer, start, end FROM statements WHERE drawer = ? AND category != ?"
    for drawer, start, end in db.execute(others, (record.number_of(db, drawer_id), category)):
        rest = rest.replace(record.drawer(db, drawer)["text"][start:end], "[…]")
    return _CUTS.sub("[…]", rest).removeprefix("[…]").removesuffix("[…]").strip() or quoted
