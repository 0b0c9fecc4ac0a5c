"""A project's other checkouts: the places it has moved from, its clones and its worktrees.

A file has one set of passages, which follow it to the checkout that is mined last.
"""

import sqlite3
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from stillroom_palace.model.entries import well_formed
from stillroom_palace.store import wings
from stillroom_palace.transfer.files import versions

# A checkout is noted as `checkout:` with its folder and its project's identities, which outlast a move.
# Its wing says nothing of this, since unrelated projects may share one.
_CHECKOUT, _APART = "checkout:", "\x1f"


@dataclass(frozen=True)
class Checkout:
    root: Path
    # Where its files go, which for one `mine` may be another wing than the project's.
    wing: str
    others: list[Path]
    # Of every project, since one may lie inside another.
    all_roots: frozenset[Path]

    @classmethod
    def at(cls, db: sqlite3.Connection, root: Path, wing_override: str | None) -> "Checkout":
        own = wings.claimed(db, str(root)) if wing_override else wings.assign(db, str(root))
        identities, here = wings.identities(str(root)), well_formed(str(root))
        note = _APART.join([here, *identities])
        notes = wings.noted(db, _CHECKOUT)
        roots, related = {here, *wings.folders(db)}, set()
        for noted in notes:
            folder, *theirs = noted.split(_APART)
            roots.add(folder)
            if folder == here and (noted, notes[noted]) != (note, own):
                wings.drop(db, _CHECKOUT + noted)
            elif folder != here and not set(theirs).isdisjoint(identities):
                related.add(Path(folder))
        if own:
            wings.put(db, _CHECKOUT + note, own)
        others = [folder for folder in sorted(related) if versions.any_below(db, folder)]
        return cls(Path(here), wing_override or own or wings.GENERAL, others, frozenset(map(Path, roots)))

    def take_over(self, db: sqlite3.Connection, path: Path) -> None:
        """Make this the place of the passages that the same file has in other checkouts."""
        for other in self.others:
            there = other / path.relative_to(self.root)
            if self._belongs(there, other):
                versions.move(db, str(there), str(path), self.wing)

    def current_elsewhere(self, db: sqlite3.Connection, folder: Path) -> Iterator[Path]:
        """Yield where the files that other checkouts have in this folder would lie here."""
        for other in self.others:
            for there in map(Path, versions.current_below(db, other / folder.relative_to(self.root))):
                if self._belongs(there, other):
                    yield self.root / there.relative_to(other)

    def _belongs(self, path: Path, root: Path) -> bool:
        return next(above for above in path.parents if above in self.all_roots) == root
