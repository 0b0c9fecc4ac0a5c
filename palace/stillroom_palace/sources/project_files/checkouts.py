"""A project's other checkouts: the places it has moved from, its clones and its worktrees.

A file has one set of passages, which follow it to the checkout that is mined last.
"""

import sqlite3
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from stillroom_palace.entries import well_formed
from stillroom_palace.sources.project_files import versions
from stillroom_palace.store import wings

# A worktree goes by its main checkout's folder, so its own is noted as `checkout:<path>`.
_NOTE = "INSERT INTO projects VALUES (?, ?) ON CONFLICT DO UPDATE SET wing = excluded.wing WHERE wing != excluded.wing"
_FOLDERS = """
    SELECT substr(identity, instr(identity, ':') + 1), wing FROM projects
    WHERE identity LIKE 'folder:%' OR identity LIKE 'checkout:%'
"""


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
        own = wings.find(db, str(root)) if wing_override else wings.assign(db, str(root))
        if not wing_override and (root / ".git").is_file():
            db.execute(_NOTE, (well_formed(f"checkout:{root}"), own))
        root = Path(well_formed(str(root)))
        known = [(Path(folder), wing) for folder, wing in db.execute(_FOLDERS)]
        ours = {folder for folder, wing in known if wing == own and folder != root}
        others = [folder for folder in sorted(ours) if versions.any_below(db, folder)]
        return cls(root, wing_override or own or wings.GENERAL, others, frozenset([root, *dict(known)]))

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
