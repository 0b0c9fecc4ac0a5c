"""Habits: what the user asks for or corrects in session after session, whatever the session is about."""

import re
import sqlite3
from collections import Counter, defaultdict
from collections.abc import Sequence
from itertools import chain, combinations

from stillroom_palace.knowledge.language import phrasing
from stillroom_palace.knowledge.language.phrasing import words_of
from stillroom_palace.knowledge.lessons import left_out, likeness, recurrences
from stillroom_palace.knowledge.lessons.lesson import Lesson
from stillroom_palace.knowledge.lessons.likeness import FEWEST_SESSIONS, Group, Request, sessions
from stillroom_palace.knowledge.lessons.recurrences import Evidence
from stillroom_palace.knowledge.lessons.requests import LONG_MESSAGE
from stillroom_palace.knowledge.lessons.work import Turn, Work
from stillroom_palace.model.quoting import Quotation

_ALIKE = 0.52
_MOST_QUOTED, _QUOTED_CHARS = 3, 150
_MOST_WEIGHED = 30
_SAME_REQUEST, _SAME_WORDING = 0.7, 0.5
_MANY_SESSIONS = 6
# As a share of all sessions.
_OFTEN = 1 / 6
# What a session is about stands in this much of its first message.
_TASK_CHARS = 200
# A reply with fewer words, such as "Done.", cannot show what a request was about.
_TERSE = 4
_DOCUMENT = re.compile(r"[A-Z_-]+|.+\.(?i:md|mdx|rst|txt|adoc|org)")
_GRAVE_COMMAND = re.compile(
    r"git (?:commit|push|pull|merge|rebase|reset|clean|checkout|switch)\b|git branch -[dD]|rm "
    r"|gh pr (?:create|merge|close)|(?:\S+ ){0,3}\S*(?:deploy|publish|delete|destroy)"
)


def find(db: sqlite3.Connection, wing: str) -> list[Lesson]:
    """Return the wing's habits, best first."""
    return [
        Lesson("habit", habit.occurrences, _quotations(habit.asked), habit.usual_moment)
        for habit in recurrences.load(db, wing, "habit")
    ]


def _quotations(asked: Sequence[sqlite3.Row]) -> list[Quotation]:
    """Quote different wordings, the most typical first."""
    quoted: dict[tuple[str, ...], Quotation] = {}
    for row in asked:
        chars = len(row["text"]) + sum(len(quotation.text) for quotation in quoted.values())
        if len(quoted) == _MOST_QUOTED or (len(quoted) > 1 and chars > _QUOTED_CHARS):
            break
        quotation = Quotation(row["drawer_id"], row["authored_at"], "asked", row["text"])
        quoted.setdefault(phrasing.wording(row["text"]), quotation)
    return list(quoted.values())


def detect(clauses: Sequence[Request], work: Work) -> list[list[Evidence]]:
    """Return the evidence of each habit, best first. After a change, raise `requests.VERSION`."""
    usable = [
        one
        for one in _typed(clauses)
        if not (phrasing.asks_for_grave_deed(one.text) or phrasing.only_reports(one.text))
    ]
    habits: list[Group] = []
    for group in likeness.groups(usable, _ALIKE):
        # A loose group may be a topic with a habit inside it.
        for candidate in chain([group], likeness.groups(group.requests, _SAME_REQUEST)):
            subject = candidate.subject
            is_new = all(2 * len(subject & habit.subject) < len(subject) for habit in habits)
            if is_new and _is_beyond_chance(candidate, work) and _is_habit(candidate, work):
                habits.append(candidate)
                if candidate is group:
                    break
    for group in left_out.groups(usable, work):
        if not any(_overlap(group, habit) for habit in habits):
            habits.append(group)
    habits.sort(key=lambda habit: -sessions(habit.requests))
    return [[Evidence.of(one, work.moment(one)) for one in _plainest_first(habit)] for habit in habits]


def _overlap(group: Group, habit: Group) -> bool:
    entries = {one.entry for one in habit.requests}
    return bool(group.subject & habit.subject) or _most([one.entry in entries for one in group.requests])


def _plainest_first(habit: Group) -> list[Request]:
    subject = habit.subject
    return sorted(habit.requests, key=lambda one: len(one.words ^ subject))


def _typed(clauses: Sequence[Request]) -> list[Request]:
    """Leave out templates: what comes again word for word in a long message, or several clauses at a time."""
    sessions_of = defaultdict(set)
    for clause in clauses:
        sessions_of[clause.text].add(clause.session_id)
    repeated = {one for one in clauses if len(sessions_of[one.text]) > 1}
    in_entry = Counter(one.entry for one in repeated)
    return [
        one
        for one in clauses
        if not one.text.startswith("/")
        and not one.text.endswith((":", "："))
        and not (one in repeated and (one.chars > LONG_MESSAGE or in_entry[one.entry] > 2))
    ]


def _is_beyond_chance(group: Group, work: Work) -> bool:
    """Among many remarks on one of the project's topics, a few are always alike."""
    asked = sessions(group.requests)
    if asked >= work.mentioning(group.subject) / (3 if asked >= _MANY_SESSIONS else 1.5):
        return True
    wordings = [set(phrasing.wording(one.text)) for one in group.requests[:_MOST_WEIGHED]]
    return _most(
        [len(one & other) >= _SAME_WORDING * len(one | other) for one, other in combinations(wordings, 2)]
    )


def _is_habit(group: Group, work: Work) -> bool:
    asked = list({one.entry: one for one in group.requests[:_MOST_WEIGHED]}.values())
    if not _is_asked_for(asked, work):
        return False
    subject = group.subject
    turns = [work.after(one) for one in asked]
    if _keep_document(turns, subject):
        return True
    # A word that they merely have in common, among much else, is a topic.
    holders = Counter(word for one in asked for word in one.words)
    recurring = {word for word, count in holders.items() if count >= max(2, len(asked) / 2)}
    if not _most([phrasing.is_mostly(one.text, recurring) for one in asked]):
        return False
    if _most([*map(_does_grave_deed, turns)]):
        return False
    asides = [one for one in asked if _is_aside(one, subject, work)]
    if sessions(asides) < FEWEST_SESSIONS or 2 * len(asides) <= len(asked):
        return False
    if not _is_left_undone(asides, subject, work):
        return False
    # Assent and small talk leave no trace in the work that follows, or none that other turns lack.
    if _most([phrasing.is_request(one.text) for one in asked]):
        return _most([bool(subject & turn.words) or len(words_of(turn.reply)) < _TERSE for turn in turns])
    others = work.otherwise(group.requests)
    return any(_marks(word, turns, others) for word in subject)


def _is_asked_for(asked: Sequence[Request], work: Work) -> bool:
    """A correction is often put as a remark. That counts if it led to edits, and others ask outright."""
    heeded = [one for one in asked if one.may_ask or work.after(one).edited]
    return 3 * sum(one.may_ask for one in asked) >= len(asked) and sessions(heeded) >= FEWEST_SESSIONS


def _keep_document(turns: Sequence[Turn], subject: set[str]) -> bool:
    """Keeping a document current is a habit even when a session is opened for it."""
    edits = Counter(name for turn in turns for name in turn.edited if _DOCUMENT.fullmatch(name))
    return any(
        times >= FEWEST_SESSIONS
        and 2 * times > len(turns)
        and _most([word in subject for word in words_of(name.partition(".")[0])])
        for name, times in edits.items()
    )


def _does_grave_deed(turn: Turn) -> bool:
    """This tells a request to commit or delete in any language: it is all that the agent did."""
    commands = [" ".join(command.words) for run in turn.runs for command in run.commands]
    return not turn.edited and any(map(_GRAVE_COMMAND.match, commands))


def _is_aside(request: Request, subject: set[str], work: Work) -> bool:
    """Tell whether the session was about something else."""
    entry, text = work.opening(request)
    if entry == request.entry:
        text = text.partition(request.text)[0]
    task = words_of(text[:_TASK_CHARS])
    return bool(task or entry != request.entry) and 2 * len(subject & task) < len(subject)


def _is_left_undone(asked: Sequence[Request], subject: set[str], work: Work) -> bool:
    """Tell what the agent keeps leaving out, or getting wrong, from remarks on what it was working on."""
    if _most([one.is_refusal or phrasing.restrains(one.text) for one in asked]):
        return True
    # An agent that runs the tests in every turn may still have written none.
    bare = [one for one in asked if one.words <= subject and phrasing.is_request(one.text)]
    if sessions(bare) >= max(FEWEST_SESSIONS, work.sessions * _OFTEN):
        return True

    def is_new(request: Request) -> bool:
        before, after = work.before(request), work.after(request)
        return bool(subject - before.words or subject & (after.file_words - before.file_words))

    return 2 * sessions(list(filter(is_new, asked))) > sessions(asked)


def _marks(word: str, turns: Sequence[Turn], others: Sequence[Turn]) -> bool:
    """Tell whether a word shows in most of these turns, and less often in others."""
    share = sum(word in turn.words for turn in turns) / len(turns)
    return share > 0.5 and share >= 1.5 * sum(word in turn.words for turn in others) / (len(others) + 1)


def _most(findings: Sequence[bool]) -> bool:
    return 2 * sum(findings) > len(findings)
