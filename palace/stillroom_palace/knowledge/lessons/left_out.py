"""Files that the agent keeps leaving out, told by what it edits when asked and not by the words of asking."""

from bisect import bisect_right
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence, Set
from pathlib import PureWindowsPath

from stillroom_palace.knowledge.language.phrasing import words_of
from stillroom_palace.knowledge.lessons.likeness import FEWEST_SESSIONS, Group, Request, sessions
from stillroom_palace.knowledge.lessons.work import Edit


def groups(messages: Sequence[Request], clauses: Sequence[Request], edits: Sequence[Edit]) -> Iterator[Group]:
    """Yield the requests that came after other edits, and led to one sort of file alone.

    A sort counts only if that is how it mostly comes to be edited. A folder says less than a name, so it comes
    last, and must be asked for by its name.
    """
    asked: dict[str, list[Request]] = defaultdict(list)
    touched: dict[str, set[str]] = defaultdict(set)
    for request, paths in _turns(messages, edits):
        sorts, earlier = list(map(_sorts, paths)), touched[request.session_id]
        for sort in set.intersection(*sorts) - earlier if earlier else ():
            asked[sort].append(request)
        earlier.update(*sorts)
    editing = Counter(sort for sorts in touched.values() for sort in sorts)
    for sort in sorted(asked, key=lambda sort: (sort.endswith("/"), -len(asked[sort]), sort)):
        if 2 * sessions(asked[sort]) > editing[sort] >= FEWEST_SESSIONS:
            named = words_of(sort) if sort.endswith("/") else words_of(sort) | _shared(asked[sort])
            found = _asking_clauses(asked[sort], clauses, named)
            if sessions(found) >= FEWEST_SESSIONS:
                yield Group(found)


def _turns(messages: Sequence[Request], edits: Iterable[Edit]) -> list[tuple[Request, set[str]]]:
    """Return each message that edits followed, with their paths, oldest first."""
    by_session: dict[str, list[Request]] = defaultdict(list)
    for message in sorted(messages, key=lambda message: message.authored_at):
        by_session[message.session_id].append(message)
    edited: dict[Request, set[str]] = defaultdict(set)
    for edit in edits:
        said = by_session[edit.session_id]
        if before := bisect_right(said, edit.authored_at, key=lambda message: message.authored_at):
            edited[said[before - 1]].add(edit.path)
    return sorted(edited.items(), key=lambda turn: turn[0].authored_at)


def _sorts(path: str) -> set[str]:
    """Return a file's name, its folder, and a double ending such as `.stories.tsx`."""
    file = PureWindowsPath(path)
    return {file.name, f"{file.parent.name}/", *(["".join(file.suffixes[-2:])] if file.suffixes[1:] else [])}


def _shared(asked: Sequence[Request]) -> set[str]:
    holders = Counter(word for message in asked for word in message.words)
    return {word for word, count in holders.items() if count > 1}


def _asking_clauses(asked: Sequence[Request], clauses: Sequence[Request], named: Set[str]) -> list[Request]:
    """Return of each message the clause that holds most of these words. A mere "yes" has none."""
    entries = {message.entry for message in asked}
    naming = [clause for clause in clauses if clause.entry in entries and clause.words & named]
    naming.sort(key=lambda clause: (clause.may_ask, len(clause.words & named)))
    return list({clause.entry: clause for clause in naming}.values())
