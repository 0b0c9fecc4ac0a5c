"""Routines: requests that keep coming, with the commands that carried them out."""

import re
import sqlite3
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from statistics import median

from stillroom_palace.index import scripts
from stillroom_palace.index.embedding import Embedder
from stillroom_palace.knowledge.calls import safeguards
from stillroom_palace.knowledge.calls.shell import Command
from stillroom_palace.knowledge.language import phrasing
from stillroom_palace.knowledge.lessons import likeness, recurrences, requests
from stillroom_palace.knowledge.lessons.lesson import Lesson
from stillroom_palace.knowledge.lessons.likeness import FEWEST_SESSIONS, Group, Request, sessions
from stillroom_palace.knowledge.lessons.recurrences import Evidence, Recurrence
from stillroom_palace.knowledge.lessons.work import Run, Turn, Work
from stillroom_palace.model.quoting import Quotation, shortened
from stillroom_palace.store.queries.asked import in_drawer

_ALIKE = 0.54
# Long messages go by words, and any two about one project share many.
_SAME_TEMPLATE = 0.8
_MOST_COMMANDS, _LONGEST_COMMAND = 4, 400
_NEWEST_TURNS, _NEWEST_LONG = 20, 200
_REQUEST_TOKENS = 25
_COMPARED_CHARS = 3000
_SLASH_COMMAND = re.compile(r"\s*(/[\w:-]+)(?:\s|$)")
_VARIABLE = re.compile(r"\b[0-9a-f]{7,40}\b|\d+")
# No agent needs to be told how to commit, change branches or move files.
_EVERYDAY = re.compile(r"git(?! tag).*|mkdir|rm|mv|cp|touch|chmod|kill|pkill|sed")
# A comment, a message or a here-document holds that one time's text.
_ONE_OFF = re.compile(r"^\s*#|<<|--body\b|\bbody=", re.MULTILINE)


def find(db: sqlite3.Connection, wing: str) -> list[Lesson]:
    """Return the wing's routines, best first."""
    return [_lesson(routine) for routine in recurrences.load(db, wing, "routine") if routine.ran]


def matching(
    db: sqlite3.Connection, wing: str, prompt: str, embedder: Embedder | None, session_id: str | None
) -> Lesson | None:
    """Return the routine that a prompt asks for again, unless this session has run its commands already."""
    words, name = phrasing.words_of(prompt[:_COMPARED_CHARS]), _slash_command(prompt)
    asking = Request(0, "", 0, 0, 0, "", 0, False, len(prompt), prompt, words, None)
    best, best_score = None, _ALIKE
    for routine in recurrences.load(db, wing, "routine"):
        if not routine.ran or any(row["session_id"] == session_id for row in routine.ran):
            continue
        if name or _slash_command(routine.asked[0]["text"]):
            if name == _slash_command(routine.asked[0]["text"]):
                return _lesson(routine)
            continue
        rows = (in_drawer(db, row["drawer"]) for row in routine.asked[:_NEWEST_TURNS])
        # The prompt itself may have been filed already.
        earlier = [requests.of_row(db, row) for row in rows if row and row["session_id"] != session_id]
        subject = Group(earlier).subject
        if sessions(earlier) < FEWEST_SESSIONS - 1 or 2 * len(words & subject) <= len(subject):
            continue
        is_long = len(prompt) > requests.LONG_MESSAGE
        if embedder and asking.vector is None and not is_long and scripts.is_readable(prompt, embedder):
            asking = replace(asking, vector=likeness.vectors(embedder, [prompt])[0])
        # The second closest, so that one odd wording attracts nothing.
        score = sorted(likeness.between([asking], earlier)[0])[-2]
        if score >= max(best_score, _SAME_TEMPLATE if is_long else 0):
            best, best_score = routine, score
    return _lesson(best) if best else None


def _lesson(routine: Recurrence) -> Lesson:
    first = routine.asked[0]
    asked = Quotation(
        first["drawer_id"], first["authored_at"], "asked", shortened(first["text"], _REQUEST_TOKENS)
    )
    ran = [Quotation(row["drawer_id"], row["authored_at"], "ran", row["text"]) for row in routine.ran]
    return Lesson(
        "routine", routine.occurrences, [asked, *ran], "numbers and names are those of an earlier time"
    )


def detect(messages: Sequence[Request], work: Work) -> list[list[Evidence]]:
    """Return the evidence of each routine, best first. After a change, raise `requests.VERSION`."""
    found: list[tuple[list[Request], list[Run]]] = []
    for group in sorted(_groups(messages), key=lambda group: -sessions(group.requests)):
        same = (asked for asked, runs in found if _is_same_routine(group, asked, runs, work))
        if asked := next(same, None):
            asked.extend(group.requests)
        elif runs := _commands(group.requests, work):
            found.append((list(group.requests), runs))
    return [
        [*(Evidence.of(one, work.moment(one)) for one in asked), *(Evidence(run.drawer) for run in runs)]
        for asked, runs in found
    ]


def _is_same_routine(group: Group, asked: Sequence[Request], runs: Sequence[Run], work: Work) -> bool:
    """Tell whether other wordings have the same subject and were carried out in the same way."""
    if len(group.subject & Group(asked).subject) < 2:
        return False
    shapes = {shape for run in runs for shape in _shapes(run)}
    sample = group.requests[:_NEWEST_TURNS]
    return 2 * sum(bool(shapes & _all_shapes(work.after(one))) for one in sample) > len(sample)


def _groups(messages: Sequence[Request]) -> Iterator[Group]:
    by_name = defaultdict(list)
    for message in messages:
        by_name[_slash_command(message.text)].append(message)
    typed = by_name.pop("", [])
    yield from (Group(named) for named in by_name.values() if sessions(named) >= FEWEST_SESSIONS)
    long = [one for one in typed if one.chars > requests.LONG_MESSAGE]
    yield from likeness.groups([one for one in typed if one.chars <= requests.LONG_MESSAGE], _ALIKE)
    yield from likeness.groups(long[:_NEWEST_LONG], _SAME_TEMPLATE)


def _commands(asked: Sequence[Request], work: Work) -> list[Run]:
    """Return the latest run of each command that passed in most of these sessions, and is seldom run otherwise."""
    newest = sorted(asked, key=lambda one: -one.authored_at)[:_NEWEST_TURNS]
    latest: dict[str, Run] = {}
    places: dict[str, dict[str, int]] = defaultdict(dict)
    for request in newest:
        for place, run in enumerate(work.after(request).runs):
            for shape in _shapes(run) if run.passed and _can_be_offered(run) else ():
                latest.setdefault(shape, run)
                places[shape].setdefault(request.session_id, place)
    needed = max(FEWEST_SESSIONS - 1, sessions(newest) * 0.4)
    if not (recurring := [shape for shape in places if len(places[shape]) >= needed]):
        return []
    others = [_all_shapes(turn) for turn in work.otherwise(asked) if turn.runs]
    peculiar = [
        shape
        for shape in recurring
        if len(places[shape]) / sessions(newest)
        >= 3 * sum(shape in other for other in others) / (len(others) + 1)
    ]
    if not any(len(places[shape]) >= max(FEWEST_SESSIONS, sessions(newest) / 2) for shape in peculiar):
        return []
    chosen = sorted(peculiar, key=lambda shape: (-len(places[shape]), shape))[:_MOST_COMMANDS]
    chosen.sort(key=lambda shape: median(places[shape].values()))
    return list({latest[shape].drawer: latest[shape] for shape in chosen}.values())


def _can_be_offered(run: Run) -> bool:
    return (
        len(run.text) <= _LONGEST_COMMAND
        and not _ONE_OFF.search(run.text)
        and not safeguards.bypasses(run.text)
    )


def _all_shapes(turn: Turn) -> set[str]:
    return {shape for run in turn.runs for shape in _shapes(run)}


def _shapes(run: Run) -> list[str]:
    return [_shape(command) for command in run.commands if not _EVERYDAY.fullmatch(command.name)]


def _shape(command: Command) -> str:
    """Return what stays the same from one time to the next: the command, and what it is first given."""
    given = [word for word in command.arguments[:1] if not word.startswith("-") and " " not in word]
    if command.name != command.words[0] and command.name.count(" ") > 1:
        given = []
    return _VARIABLE.sub("0", " ".join([command.name, *given]))


def _slash_command(text: str) -> str:
    found = _SLASH_COMMAND.match(text)
    return found[1] if found else ""
