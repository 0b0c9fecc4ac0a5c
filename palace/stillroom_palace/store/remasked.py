"""Knowing a record that was filed or forgotten with other masks or wording, which give it other hashes."""

import re
import sqlite3
from dataclasses import replace

from stillroom_events.masking import mask_as_format_1
from stillroom_events.wire.fence import without_recalled
from stillroom_palace.model.entries import Content, Origin, Skip, is_plain, stored_text, well_formed
from stillroom_palace.store import copies, entries, tombstones
from stillroom_palace.store.filing import DUPLICATE, FORGOTTEN, copy_of, slot_of

_SAME_CALL = """
    SELECT 1 FROM entries e JOIN drawers d ON d.entry = e.id
    WHERE e.slot = ? AND NOT e.from_hook AND e.source_line IS ? AND (? OR e.authored_at = ?)
        AND (? OR instr(d.text, '[masked:'))
"""
_RESULTS = """
    SELECT group_concat(d.text, '') FROM entries e CROSS JOIN drawers d ON d.entry = e.id
    WHERE e.slot = ? AND NOT e.from_hook AND e.authored_at = ? GROUP BY e.id
"""
_HOW_IT_ENDED = re.compile(r"\A(?:Exit code|Ended by signal) .*")
_FROM_HOOK = "SELECT 1 FROM entries WHERE slot = ? AND from_hook"


def _is_held(db: sqlite3.Connection, slot: bytes, result: Content, origin: Origin) -> bool:
    """An earlier reader may have left the output in its host's wrapping. One that has grown since is news."""
    held = db.execute(_RESULTS, (slot, origin.authored_at))
    return any(_HOW_IT_ENDED.sub("", stored_text(result)).strip() in text for (text,) in held)


def known(db: sqlite3.Connection, read: Content, hidden: Content, origin: Origin) -> Skip | None:
    """`read` is the content as its source gave it, and `hidden` is without its session's repeated secrets."""
    if origin.record_id is None:
        return None
    if read.call_id:
        # A call's slot is not made of its words, so its tombstone holds as it is.
        slot, has_masks = slot_of(read, origin, ""), "[masked:" in hidden.text
        if not (has_masks or entries.next_nth(db, slot)):
            return None
        place = (slot, origin.source_line, not origin.dated, origin.authored_at)
        in_fork = has_masks and copies.has(db, slot)
        has_result = read.is_result and origin.dated and _is_held(db, slot, hidden, origin)
        if not (in_fork or has_result or db.execute(_SAME_CALL, (*place, True)).fetchone()):
            return None
        text = stored_text(hidden)
        if copies.has(db, copy_of(hidden, origin, slot, text)):
            return None
        if in_fork or has_result or db.execute(_SAME_CALL, (*place, "[masked:" in text)).fetchone():
            return Skip(DUPLICATE)
        return None
    if not is_plain(earlier := without_recalled(well_formed(read.text))):
        earlier = mask_as_format_1(earlier)
    if earlier == stored_text(hidden):
        return None
    slot = slot_of(read, origin, earlier)
    if tombstones.bars(db, slot, replace(read, text=earlier), origin):
        return Skip(FORGOTTEN)
    is_filed = copies.has(db, copy_of(read, origin, slot, earlier))
    return Skip(DUPLICATE) if is_filed or db.execute(_FROM_HOOK, (slot,)).fetchone() else None
