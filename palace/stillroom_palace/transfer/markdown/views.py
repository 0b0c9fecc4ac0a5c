"""The derived files of the Markdown tree: links and short quotations, which are never filed again.

What they show and no palace could work out again, such as a stated fact, also stands in a comment for `mine`.
"""

import sqlite3
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from heapq import nlargest
from itertools import chain

from stillroom_events.operations.upkeep import Timeline
from stillroom_palace.knowledge.curation import speech
from stillroom_palace.knowledge.graph import tunnels
from stillroom_palace.store.drawers import iso
from stillroom_palace.store.tables import uses as tables
from stillroom_palace.transfer.jsonl import rows
from stillroom_palace.transfer.markdown import names, places
from stillroom_palace.transfer.markdown.names import AUDIT
from stillroom_palace.transfer.markdown.notation import data, front_matter, inline, link, stamped
from stillroom_palace.upkeep import closets, timeline

_MILESTONES, _DECISIONS, _QUOTED = 5000, 200, 240
_FROM = "JOIN drawers d ON d.id = s.drawer JOIN entries e ON e.id = d.entry WHERE e.wing = ?"
_NEWEST = "ORDER BY e.authored_at DESC, d.drawer_id"
_PREFERENCES = f"""
    SELECT d.drawer_id, d.text, s.start, s.end FROM preferences JOIN statements s USING (drawer, start) {_FROM}
    AND NOT EXISTS (SELECT 1 FROM supersessions x WHERE x.drawer = s.drawer AND x.start >= s.start AND x.start < s.end)
    AND NOT EXISTS (SELECT 1 FROM withdrawn w WHERE w.drawer = s.drawer AND w.start = s.start)
    {_NEWEST}, s.start
"""
_JUDGED = f"SELECT d.drawer_id, d.text FROM standing s {_FROM} AND {{}} {_NEWEST}"
_ANSWERS = f"""
    SELECT d.drawer_id, d.text, e.kind FROM entries e JOIN drawers d ON d.entry = e.id AND d.part = 0
    WHERE e.wing = ? AND e.kind = 'feedback' {_NEWEST}
"""
_FACTS = "SELECT * FROM dated_facts WHERE origin = 'stated' AND wing IS ? ORDER BY subject_id, valid_from, id"
_WINGS_OF_FACTS = """
    SELECT DISTINCT wing FROM facts WHERE origin = 'stated' AND (:wing IS NULL OR wing IS NULL OR wing = :wing)
    ORDER BY wing
"""
_CONFLICTS = "SELECT * FROM conflicts WHERE wing = ? ORDER BY conflict_id"
_CLAIM = """
    SELECT d.drawer_id, d.text, c.start, c.end FROM claims c JOIN drawers d ON d.id = c.drawer
    WHERE c.drawer = ? AND c.start = ?
"""

# A line, perhaps with the row that it shows.
Bullet = str | tuple[str, Mapping[str, object]]
Section = tuple[str, Iterable[Bullet]]


class Views:
    def __init__(self, db: sqlite3.Connection, wings: Sequence[str], only: str | None) -> None:
        self._db, self._wings, self._only = db, wings, only
        self._tunnels: dict[tuple[str, str], dict[tuple[str, str], str | None]] = defaultdict(dict)
        for tunnel in tunnels.find(db):
            rooms = [tunnel.room, *[tunnel.to_room or tunnel.room] * (len(tunnel.wings) - 1)]
            ends = [end for end in zip(tunnel.wings, rooms, strict=True) if self._is_exported(*end)]
            for end in ends:
                for other in ends:
                    if other != end:
                        self._tunnels[end].setdefault(other, tunnel.label)

    def room_closet(self, wing: str, room: str, halls: Sequence[str]) -> Iterator[str]:
        folder = names.room_path(wing, room)
        here = f"{folder}/{names.CLOSET}"
        yield from (front_matter({"wing": wing, "room": room}), "")
        yield from _page(
            f"{inline(room)} in {self._wing(wing, here)}",
            ("Summary", self._summary(wing, room, here)),
            ("Halls", (link(hall, f"{folder}/{hall}.md", here) for hall in names.HALLS if hall in halls)),
            ("Tunnels", self._tunnels_from(wing, room, here)),
        )

    def wing_closet(self, wing: str, rooms: Sequence[str]) -> Iterator[str]:
        here = f"{names.wing_path(wing)}/{names.CLOSET}"
        yield from (front_matter({"wing": wing}), "")
        yield from _page(
            inline(wing),
            ("Summary", self._summary(wing, None, here)),
            ("Rooms", (self._room(wing, room, here) for room in rooms)),
        )
        for type in ("project", "settlement"):
            yield from map(data, tables.exported(self._db, type, wing))

    def root_files(self) -> Iterator[tuple[str, Iterator[str]]]:
        """Yield the path and the lines of each file that spans the wings."""
        here = "user.md"
        yield here, _page("What the user prefers", *self._by_wing(_PREFERENCES, here))
        here = "project.md"
        wings = ("Wings", (self._wing(wing, here) for wing in self._wings))
        decided = [(f"Decided in {inline(wing)}", self._decisions(wing, here)) for wing in self._wings]
        yield here, _page("Projects", wings, *decided)
        here = names.REFERENCE
        stated = [
            (f"Facts of {inline(wing or 'every wing')}", self._facts(wing))
            for (wing,) in self._db.execute(_WINGS_OF_FACTS, {"wing": self._only})
        ]
        pinned = self._by_wing(_JUDGED.format("s.pinned"), here, "Pinned in ")
        page = _page("Reference", *stated, *pinned, ("Tunnels", self._all_tunnels(here)))
        yield here, chain(page, self._added_tunnels())
        here = "feedback.md"
        answers = self._by_wing(_ANSWERS, here, "Answers and refusals in ")
        useful = self._by_wing(_JUDGED.format("s.rating > 0"), here, "Rated useful in ")
        useless = self._by_wing(_JUDGED.format("s.rating < 0"), here, "Rated not useful in ")
        yield here, _page("The user's feedback", *answers, *useful, *useless)
        yield "timeline.md", _page("Timeline", *self._days("timeline.md"))
        yield AUDIT, _page("Contradictions", *self._conflicts())

    def _by_wing(self, query: str, here: str, title: str = "") -> Iterator[Section]:
        def quotations(wing: str) -> Iterator[str]:
            for row in self._db.execute(query, (wing,)):
                yield self._quote(row["drawer_id"], _stretch(row), here)

        return ((f"{title}{inline(wing)}", quotations(wing)) for wing in self._wings)

    def _summary(self, wing: str, room: str | None, here: str) -> Iterator[str]:
        for excerpt in closets.read(self._db, wing, room).excerpts:
            yield self._quote(excerpt.drawer_id, excerpt.text, here)

    def _decisions(self, wing: str, here: str) -> Iterator[str]:
        for span in timeline.decisions(self._db, wing, _DECISIONS):
            if not (span.drawer["superseded_by"] or span.drawer["outdated"]):
                yield self._quote(span.drawer["drawer_id"], span.text, here)

    def _facts(self, wing: str | None) -> Iterator[Bullet]:
        for fact in self._db.execute(_FACTS, (wing,)):
            bounds = (("from", fact["valid_from"]), ("until", fact["ended_at"]))
            held = " ".join(f"{word} {iso(at)[:10]}" for word, at in bounds if at is not None)
            triple = (
                f"“{inline(fact['subject'])}” {inline(fact['predicate'])} “{inline(fact['object'], _QUOTED)}”"
            )
            yield f"{triple} {held}".strip(), rows.as_row("fact", fact)

    def _days(self, here: str) -> Iterator[Section]:
        asked = Timeline.model_construct(since=None, before=None, limit=_MILESTONES)
        every = (
            (item.authored_at, -rank, item.drawer_id, item)
            for wing in self._wings
            for rank, item in enumerate(timeline.history(self._db, [wing], asked).items)
        )
        days: dict[str, list[str]] = defaultdict(list)
        for *_, item in nlargest(_MILESTONES, every, key=lambda found: found[:3]):
            when = places.of_drawer(self._db, item.drawer_id).link(here, item.authored_at[11:16])
            state = " (superseded)" if item.superseded_by else ""
            line = f"{when} {inline(item.wing)}, {item.kind}{state}: “{inline(item.text, _QUOTED)}”"
            days[item.authored_at[:10]].append(line)
        yield from days.items()

    def _conflicts(self) -> Iterator[Section]:
        for wing in self._wings:
            for row in self._db.execute(_CONFLICTS, (wing,)).fetchall():
                sides = [
                    f"{self._quote(claim['drawer_id'], _stretch(claim), AUDIT)} (`{claim['drawer_id']}`)"
                    for side in ("earlier", "later")
                    for claim in self._db.execute(_CLAIM, (row[side], row[f"{side}_start"]))
                ]
                settle = f"To settle it: `stillroom settle {row['conflict_id']} --keep DRAWER_ID`"
                yield f"Conflict {row['conflict_id']} in {inline(wing)}", [*sides, settle]

    def _tunnels_from(self, wing: str, room: str, here: str) -> Iterator[str]:
        for (to_wing, to_room), label in sorted(self._tunnels.get((wing, room), {}).items()):
            far = f"{self._room(to_wing, to_room, here)} in {inline(to_wing)}"
            yield f"{far}: {inline(label)}" if label else far

    def _all_tunnels(self, here: str) -> Iterator[str]:
        for (wing, room), ends in sorted(self._tunnels.items()):
            if (wing, room) < min(ends) or any(end > (wing, room) and end[1] != room for end in ends):
                far = ", ".join(self._tunnels_from(wing, room, here))
                yield f"{self._room(wing, room, here)} in {inline(wing)} ↔ {far}"

    def _added_tunnels(self) -> Iterator[str]:
        for row in tables.exported(self._db, "tunnel", self._only):
            if self._is_exported(row["wing"], row["room"]) and self._is_exported(
                row["to_wing"], row["to_room"]
            ):
                yield data(row)

    def _quote(self, drawer_id: str, text: str, here: str) -> str:
        place = places.of_drawer(self._db, drawer_id)
        voice = "user" if place.kind == "feedback" else place.role
        return f"{place.link(here)} {voice}: “{inline(text, _QUOTED)}”"

    def _wing(self, wing: str, here: str) -> str:
        return link(inline(wing), f"{names.wing_path(wing)}/{names.CLOSET}", here)

    def _room(self, wing: str, room: str, here: str) -> str:
        return link(inline(room), f"{names.room_path(wing, room)}/{names.CLOSET}", here)

    def _is_exported(self, wing: str, room: str) -> bool:
        query = "SELECT 1 FROM entries WHERE wing = ? AND room = ?"
        return wing in self._wings and self._db.execute(query, (wing, room)).fetchone() is not None


def _stretch(row: sqlite3.Row) -> str:
    found = dict(row)
    if words := "kind" in found and speech.prose(found["text"], found["kind"]):
        found["start"], found["end"] = words
    return str(found["text"][found.get("start") : found.get("end")])


def _page(title: str, *sections: Section) -> Iterator[str]:
    """Sections without items are left out."""
    yield from (stamped(f"# {title}"), "")
    is_empty = True
    for heading, items in sections:
        rest = iter(items)
        if (first := next(rest, None)) is not None:
            is_empty = False
            yield from (stamped(f"## {heading}"), "")
            for item in chain([first], rest):
                if isinstance(item, str):
                    yield stamped(f"- {item}")
                else:
                    yield from (stamped(f"- {item[0]}"), data(item[1]))
            yield ""
    if is_empty:
        yield from (stamped("Nothing so far."), "")
