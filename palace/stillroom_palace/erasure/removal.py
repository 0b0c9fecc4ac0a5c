"""Taking text out of one entry, along with everything that was derived from it."""

import json
import sqlite3
from collections.abc import Mapping
from dataclasses import replace
from typing import Any, NamedTuple

from stillroom_events.masking import mask
from stillroom_palace.erasure import redaction, traces
from stillroom_palace.erasure.order import Order
from stillroom_palace.erasure.selection import has_telling_branch, has_telling_label, has_telling_tool
from stillroom_palace.knowledge.curation import statements
from stillroom_palace.knowledge.graph.entities import normalise
from stillroom_palace.knowledge.graph.vocabulary import STATED
from stillroom_palace.model.entries import RESULT_KINDS, Content, Kind, Origin, digest
from stillroom_palace.store import copies, entries, forgotten_lines, tombstones
from stillroom_palace.store.drawers import last_number
from stillroom_palace.store.filing import Filing, slot_of
from stillroom_palace.store.tables import uses as tables


class _Label(NamedTuple):
    target: str | None
    room: str
    tool: str | None

    @classmethod
    def of(cls, entry: sqlite3.Row) -> "_Label":
        return cls(entry["target"], entry["room"], entry["tool"])

    @classmethod
    def plain(cls, tool: str | None) -> "_Label":
        return cls(None, tombstones.plain_room(tool), tool)


def carry_out(filing: Filing, order: Order, condemned: sqlite3.Row | Mapping[str, Any]) -> None:
    db = filing.db
    entry = entries.by_number(db, condemned["entry"])
    parts = entries.parts(db, entry["id"])
    before = {row["part"]: row["text"] for row in parts}
    label, name = _Label.of(entry), (entry["slot"].hex(), entry["nth"])
    if order.action == "redact":
        after = redaction.masked(parts)
        label = _Label(label.target and mask(label.target), mask(label.room), label.tool)
        # A target is cut short, and may end in half a secret that no pattern knows.
        if _is_call(entry) and label.target and label.target not in "".join(after.values()):
            label = _Label.plain(label.tool)
    else:
        # If a fuller version has replaced the one that was chosen, its parts are not those that were meant.
        going = set(json.loads(condemned["parts"]) if entry["chars"] == condemned["chars"] else before)
        after = {part: text for part, text in before.items() if part not in going}
        lost_target = _is_call(entry) and label.target and label.target not in "".join(after.values())
        if has_telling_tool(order, label.tool) or traces.left(db, order, "tool", *name):
            label = _Label.plain(tombstones.UNNAMED_TOOL)
        elif lost_target or has_telling_label(order, entry) or traces.left(db, order, "label", *name):
            label = _Label.plain(label.tool)
        traces.leave(db, order, "entry", *name)
        for text in after.values():
            traces.leave(db, order, "spared", text)
        if label != _Label.of(entry):
            traces.leave(db, order, "label" if label.tool == entry["tool"] else "tool", *name)
    if has_telling_branch(order, entry) or traces.left(db, order, "branch", *name):
        traces.leave(db, order, "branch", *name)
        entries.change(db, entry["id"], branch=None)
    if order.action == "prune" and entry["kind"] == Kind.FILE and not after:
        # It went for being outdated, which it no longer is if its file holds it again.
        copies.release(db, entry["id"])
        tombstones.bury_name(db, tombstones.PRUNED, entry["slot"].hex())
    elif after != before and (order.action == "redact" or not order.replayed):
        # Redacted text would come back masked, and so under other hashes than it has now.
        reworded = order.action == "redact"
        _bury(db, entry, "".join((after if reworded else before).values()), reworded=reworded)
        if order.action == "forget" and entry["kind"] in forgotten_lines.KINDS and entry["source_file"]:
            _bury_lines(db, order, entry, [row for row in parts if row["part"] not in after])
    if _is_call(entry) and label != _Label.of(entry):
        _relabel_results(filing, entry, label)
    _rewrite(filing, entry, parts, after, label)
    if not after and entry["agent_id"] is None:
        _refile_proposal(filing, entry)


def _is_call(entry: sqlite3.Row) -> bool:
    return entry["tool"] is not None and entry["kind"] not in RESULT_KINDS


def _bury(db: sqlite3.Connection, entry: sqlite3.Row, text: str, *, reworded: bool) -> None:
    content = Content(entry["role"], Kind(entry["kind"]), text, call_id=entry["call_id"])
    content = replace(content, is_result=entry["kind"] in RESULT_KINDS)
    record_id = None if entry["from_hook"] else entry["slot"].hex()
    origin = Origin(entry["authored_at"], record_id, entry["session_id"], entry["agent_id"])
    for slot in {entry["slot"], slot_of(content, origin, text)}:
        tombstones.bury(db, slot, content, origin, reworded=reworded)


def _bury_lines(db: sqlite3.Connection, order: Order, entry: sqlite3.Row, parts: list[sqlite3.Row]) -> None:
    """An id or a pattern is aimed at words, wherever they turn up. A wing or a date is aimed at a place."""
    scopes = forgotten_lines.Scopes.of(entry["wing"], entry["source_file"])
    barred = [scopes.file]
    if order.pattern or order.drawer_ids:
        barred.append(scopes.wing if order.wing else scopes.anywhere)
    for run in redaction.unbroken_runs(parts):
        for text in forgotten_lines.readings(
            "".join(row["text"] for row in run), entry["kind"], run[0]["part"]
        ):
            forgotten_lines.bury(db, text, barred, order.finds)


def _relabel_results(filing: Filing, call: sqlite3.Row, label: _Label) -> None:
    """A result repeats its call's tool, target and room."""
    slot = digest(call["session_id"], call["call_id"], True)
    for result in entries.in_slot(filing.db, slot):
        _refile(filing, result, label)


def _refile_proposal(filing: Filing, answer: sqlite3.Row) -> None:
    """A proposal is the user's decision only for as long as the answer to it is on record."""
    db = filing.db
    for proposer in statements.proposers(db, [answer], last_number(db)):
        entry = entries.by_number(db, proposer["entry"])
        _refile(filing, entry, _Label.of(entry))


def _refile(filing: Filing, entry: sqlite3.Row, label: _Label) -> None:
    parts = entries.parts(filing.db, entry["id"])
    _rewrite(filing, entry, parts, {row["part"]: row["text"] for row in parts}, label)


def _rewrite(
    filing: Filing, entry: sqlite3.Row, parts: list[sqlite3.Row], after: Mapping[int, str], label: _Label
) -> None:
    """Leave an entry with only these texts.

    What is derived from an entry hangs on any of its drawers. So those that stay are filed again under new
    numbers, which drops all of it and has every pass read them afresh. Their ids do not change.
    """
    db = filing.db
    staying = [(row, _belongings(db, row["id"])) for row in parts if row["part"] in after]
    for row in parts:
        _dissolve_cluster(db, row["id"])
    if not staying:
        filing.remove(entry["id"])
        return
    filing.remove_drawers(entry["id"])
    # Doctor and backup take an entry that is shorter than its `chars` for damage.
    chars = sum(map(len, after.values()))
    call_id = entry["call_id"]
    if label.tool != entry["tool"]:
        call_id = tombstones.plain_call_id(call_id, entry["tool"])
    entries.change(db, entry["id"], **label._asdict(), call_id=call_id, chars=chars)
    for row, (hanging, vector, citing) in staying:
        text = after[row["part"]]
        drawer = filing.add_drawer(
            entry["id"], row["drawer_id"], row["part"], text, entry["role"], entry["kind"]
        )
        for table, column, kept in hanging:
            tables.insert(db, table, {**dict(kept), column: drawer})
        if text == row["text"]:
            db.execute("UPDATE embeddings SET vector = ? WHERE drawer = ?", (vector, drawer))
        db.executemany("UPDATE facts SET source = ? WHERE id = ?", [(drawer, fact) for fact in citing])


def _belongings(
    db: sqlite3.Connection, drawer: int
) -> tuple[list[tuple[str, str, sqlite3.Row]], int | None, list[int]]:
    """Return what a drawer must keep: the rows that hang on it, its vector, and the stated facts that cite it."""
    vector = db.execute("SELECT vector FROM embeddings WHERE drawer = ?", (drawer,)).fetchone()
    citing = db.execute("SELECT id FROM facts WHERE source = ? AND +origin = ?", (drawer, STATED))
    return tables.hanging_on(db, drawer), vector and vector[0], [fact for (fact,) in citing]


def _dissolve_cluster(db: sqlite3.Connection, drawer: int) -> None:
    """A cluster's label has words from all its members. The next garden pass forms it again."""
    if member := db.execute("SELECT cluster FROM clustered WHERE drawer = ?", (drawer,)).fetchone():
        named = {"name": normalise(member["cluster"]), "stated": STATED}
        db.execute(
            "DELETE FROM facts WHERE (subject_id = :name OR object_id = :name) AND +origin != :stated", named
        )
        db.execute("DELETE FROM clustered WHERE cluster = ?", (member["cluster"],))
