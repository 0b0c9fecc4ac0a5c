"""Files that the agent keeps leaving out, told by what it edits when asked, however unlike the wordings are."""

from bisect import bisect_right
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from pathlib import PureWindowsPath

from stillroom_palace.knowledge.language import phrasing
from stillroom_palace.knowledge.lessons.likeness import FEWEST_SESSIONS, Group, Request, sessions
from stillroom_palace.knowledge.lessons.work import Work

# Of the sessions in which the user names the file at all. One that is named far more often is a topic.
_MOSTLY = 0.6
_DESCRIBES = (
    ".md",
    ".mdx",
    ".rst",
    ".txt",
    ".adoc",
    ".yaml",
    ".yml",
    ".json",
    ".xml",
    ".po",
    ".proto",
    ".sql",
)


def groups(clauses: Sequence[Request], work: Work) -> Iterator[Group]:
    """Yield the requests that came after other edits, named one sort of file, and led to that sort alone.

    A sort counts only if that is how it mostly comes to be edited.
    """
    asked: dict[str, list[Request]] = defaultdict(list)
    touched: dict[str, set[str]] = defaultdict(set)
    for message, paths in _edited(work):
        sorts = list(map(_sorts, paths))
        if message.session_id in touched:
            for sort in set.intersection(*sorts) - touched[message.session_id]:
                asked[sort].append(message)
        touched[message.session_id].update(*sorts)
    editing = Counter(sort for sorts in touched.values() for sort in sorts)
    for sort, messages in sorted(asked.items()):
        if 2 * sessions(messages) > editing[sort] >= FEWEST_SESSIONS and any(map(_may_ask, messages)):
            for word in sorted(phrasing.words_of(sort)):
                naming = _naming(word, messages, clauses)
                if sessions(naming) >= max(FEWEST_SESSIONS, _MOSTLY * work.mentioning({word})):
                    yield Group(naming)


def _edited(work: Work) -> list[tuple[Request, set[str]]]:
    """Return each message that edits followed, with their paths, oldest first."""
    by_session: dict[str, list[Request]] = defaultdict(list)
    for message in sorted(work.messages, key=lambda message: message.authored_at):
        by_session[message.session_id].append(message)
    edited: dict[Request, set[str]] = defaultdict(set)
    for session_id, at, path in work.edits():
        if before := bisect_right(by_session[session_id], at, key=lambda message: message.authored_at):
            edited[by_session[session_id][before - 1]].add(path)
    return sorted(edited.items(), key=lambda turn: turn[0].authored_at)


def _sorts(path: str) -> set[str]:
    """Return what goes along with code: a document's or data file's name, or an ending such as `.stories.tsx`.

    Requests that lead to one file of code are on its topic, and a tool's settings may hold a safeguard.
    """
    file = PureWindowsPath(path)
    if file.name.startswith(".") or ".config" in file.suffixes:
        return set()
    names = {file.name} if file.suffix.lower() in _DESCRIBES else set()
    return names | ({"".join(file.suffixes[-2:])} if file.suffixes[1:] else set())


def _may_ask(message: Request) -> bool:
    """Only in English can a report be told from a request."""
    return phrasing.is_request(message.text) or not phrasing.is_english(message.text)


def _naming(word: str, messages: Sequence[Request], clauses: Sequence[Request]) -> list[Request]:
    entries = {message.entry for message in messages}
    return list({one.entry: one for one in clauses if one.entry in entries and word in one.words}.values())
