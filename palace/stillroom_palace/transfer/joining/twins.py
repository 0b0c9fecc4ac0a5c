"""Wings of one repository: joined where the transcripts prove it, and otherwise named."""

import os
import shlex
import sqlite3
from collections import defaultdict
from collections.abc import Iterator, Set

from stillroom_palace.palace import Palace
from stillroom_palace.store import wings
from stillroom_palace.store.working_copies import is_named_after, last_name, same_remote
from stillroom_palace.transfer.joining import evidence, merging

_ENOUGH_COMMITS = 2


def join(palace: Palace, older: Set[str]) -> list[str]:
    """Join the wings that an import has opened to their projects, and say which. Older wings keep their names."""
    with palace.database.reading() as db:
        folders, remotes = wings.folders_by_wing(db), wings.remotes_by_wing(db)
        strays = [wing for wing in folders if _is_stray(folders[wing], remotes.get(wing))]
        if not (opened := set(strays) - older):
            return []
        shown = {wing: evidence.gather(db, wing, folders[wing][0]) for wing in strays}
        worktrees = {wing: evidence.worktrees(db, wing, folders[wing]) for wing in folders}
    remotes |= {wing: [found.remote] for wing, found in shown.items() if found.remote}

    def is_proven(wing: str, other: str) -> bool:
        if not worktrees[other].isdisjoint(folders[wing]):
            return True
        if wing in remotes and other in remotes:
            return any(same_remote(remotes[wing][0], theirs) for theirs in remotes[other])
        # Projects from one template have commits in common too, but not their name.
        is_namesake = other in shown and last_name(folders[wing][0]) == last_name(folders[other][0])
        return is_namesake and len(shown[wing].commits & shown[other].commits) >= _ENOUGH_COMMITS

    groups = {wing: {wing} for wing in folders}
    for wing in sorted(opened):
        for other in folders:
            if other not in groups[wing] and is_proven(wing, other):
                both = groups[wing] | groups[other]
                groups.update(dict.fromkeys(both, both))
    told = []
    for wing in sorted(opened):
        into = min(groups[wing], key=lambda name: (name in opened, len(name), name))
        if into != wing:
            merging.merge(palace, wing, into)
            told.append(
                f"sessions in {folders[wing][0]} are of the same repository as {into!r}, and joined it"
            )
        if remote := shown[wing].remote:
            with palace.database.writing() as db:
                wings.note_remote(db, remote, into)
    return told


def likely(db: sqlite3.Connection) -> Iterator[str]:
    """Name the wings whose folders are gone and that are called like another, with the command that joins them."""
    folders, remotes = wings.folders_by_wing(db), wings.remotes_by_wing(db)
    strays = {wing for wing in folders if _is_stray(folders[wing], remotes.get(wing))}
    twins: dict[str, list[str]] = defaultdict(list)
    ranked = sorted((w for w in folders if wings.exists(db, w)), key=lambda w: (w in strays, len(w), w))
    for place, wing in enumerate(ranked):
        alike = (other for other in ranked[:place] if _look_alike(folders[wing][0], folders[other]))
        if wing in strays and (into := next(alike, None)):
            twins[into].append(wing)
    for into, names in twins.items():
        commands = "; ".join(shlex.join(["stillroom", "wing-merge", name, into]) for name in names)
        yield f"{', '.join(map(repr, names))} may be the same project as {into!r}. If so, run `{commands}`"


def _is_stray(folders: list[str], remotes: list[str] | None) -> bool:
    return not remotes and not any(map(os.path.isdir, folders))


def _look_alike(folder: str, others: list[str]) -> bool:
    return any(
        last_name(folder) == last_name(other)
        or (os.path.dirname(folder) == os.path.dirname(other) and is_named_after(folder, other))
        for other in others
    )
