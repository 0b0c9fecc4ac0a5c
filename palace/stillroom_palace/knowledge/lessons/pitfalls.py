"""Pitfalls: errors met in two or more sessions, each with the call that failed and the call that then worked."""

import sqlite3
from collections import defaultdict
from collections.abc import Iterator, Sequence

from stillroom_palace.knowledge.calls import shell, tool_uses
from stillroom_palace.knowledge.fixes import failures, quotations
from stillroom_palace.knowledge.fixes.identity import Nature
from stillroom_palace.knowledge.fixes.remedies import Mend
from stillroom_palace.knowledge.lessons.lesson import Lesson, Occurrence, trace_of
from stillroom_palace.model.entries import Kind
from stillroom_palace.store.queries import record, tool_calls

_FEWEST_SESSIONS = 2
_LATELY = 3
_MOST_ERRORS = 60
_MOST_FAILURES = 300
_RECURRING = """
    SELECT symptom FROM failures WHERE wing = ? GROUP BY symptom HAVING count(DISTINCT session_id) >= ?
    ORDER BY max(authored_at) DESC LIMIT ?
"""
_CORRECTED_ALIKE = """
    SELECT change FROM failures WHERE wing = ? AND mend = 'changed' AND nature != 'verdict' GROUP BY change
    HAVING count(DISTINCT session_id) >= ? AND count(DISTINCT symptom) > 1 ORDER BY max(authored_at) DESC LIMIT ?
"""


def find(db: sqlite3.Connection, wing: str) -> list[Lesson]:
    symptoms = db.execute(_RECURRING, (wing, _FEWEST_SESSIONS, _MOST_ERRORS)).fetchall()
    by_remedy: dict[bytes, Lesson] = {}
    for rows in sorted((met(db, wing, symptom) for (symptom,) in symptoms), key=_sessions, reverse=True):
        mended = usual_remedy(rows)
        # What passes when it is run again cannot be avoided, so it is told only when it comes.
        if not (mended and mended[0]["mend"] == Mend.RETRIED) and (lesson := among(db, rows)):
            # A check's several complaints are one lesson if one step mends them all.
            is_a_check = mended and _most(rows, Nature.VERDICT)
            by_remedy.setdefault(mended[0]["change"] if is_a_check else rows[0]["symptom"], lesson)
    taught = {each.drawer for lesson in by_remedy.values() for each in lesson.occurrences}
    others = (rows for rows in corrected_alike(db, wing) if taught.isdisjoint(row["drawer"] for row in rows))
    return [*by_remedy.values(), *filter(None, (among(db, rows) for rows in others))]


def corrected_alike(db: sqlite3.Connection, wing: str) -> Iterator[list[sqlite3.Row]]:
    """An error often repeats the call's own arguments, and so differs each time. The same correction joins those."""
    for (change,) in db.execute(_CORRECTED_ALIKE, (wing, _FEWEST_SESSIONS, _MOST_ERRORS)).fetchall():
        by_program: dict[str, list[sqlite3.Row]] = defaultdict(list)
        for row in reversed(tool_calls.corrected_by(db, wing, change, _MOST_FAILURES)):
            # One and the same option means something else to each program.
            for command in shell.parse(row["target"]).commands[-1:]:
                by_program[command.words[0]].append(row)
        yield from (rows for rows in by_program.values() if _sessions(rows) >= _FEWEST_SESSIONS)


def met(db: sqlite3.Connection, wing: str, symptom: bytes) -> list[sqlite3.Row]:
    """Return the failures with this error, oldest first."""
    return tool_calls.failed_with(db, wing, symptom, _MOST_FAILURES)[::-1]


def among(db: sqlite3.Connection, rows: Sequence[sqlite3.Row]) -> Lesson | None:
    """Return the pitfall that the failures with one error make, if they do."""
    if _sessions(rows) < _FEWEST_SESSIONS:
        return None
    mended = usual_remedy(rows)
    if _is_ordinary(rows, mended) or not (mended or _most(rows, Nature.MISTAKE, Nature.REFUSAL)):
        return None
    # It comes and goes, and nothing was found to do about it.
    if not mended and 2 * sum(row["mend"] == Mend.RETRIED for row in rows) >= len(rows):
        return None
    example = min(mended or rows[-1:], key=lambda row: (len(row["target"] or "") // 40, -row["authored_at"]))
    if _is_over(db, rows[-1], example):
        return None
    occurrences = [Occurrence(r["drawer"], r["drawer_id"], r["session_id"], r["authored_at"]) for r in rows]
    remark = "refused by a guard, so do not work round it" if example["nature"] == Nature.REFUSAL else ""
    quoted = quotations.of_pitfall(db, example, is_mended=bool(mended))
    return Lesson("pitfall", occurrences, quoted, remark, _trace(db, example) if mended else frozenset())


def _trace(db: sqlite3.Connection, mended: sqlite3.Row) -> frozenset[str]:
    """Return the words by which a later command shows the same remedy."""
    if mended["mend"] not in (Mend.CHANGED, Mend.PREPARED):
        return frozenset()
    steps = failures.steps_of(db, mended) if mended["mend"] == Mend.PREPARED else []
    remedy = (steps[-1] if steps else record.drawer(db, mended["success"]))["target"]
    # What mends by leaving a word out shows only in the rest.
    return trace_of(remedy) - trace_of(mended["target"]) or trace_of(remedy)


def usual_remedy(rows: Sequence[sqlite3.Row]) -> list[sqlite3.Row]:
    """Return the failures that were mended in the way that worked in most of the latest sessions."""
    if any(row["nature"] == Nature.REFUSAL for row in rows):
        return []
    by_change: dict[bytes, list[sqlite3.Row]] = defaultdict(list)
    for row in rows:
        if row["success"]:
            by_change[row["change"]].append(row)
    # Steps that came before one success may be chance, while a corrected call speaks for itself.
    ways = [way for way in by_change.values() if way[0]["mend"] == Mend.CHANGED or _sessions(way) > 1]
    ways = ways or [way for way in by_change.values() if way[0]["mend"] == Mend.PREPARED]
    # A first workaround gives way to what later sessions settled on.
    lately = list(dict.fromkeys(row["session_id"] for row in reversed(rows) if row["success"]))[:_LATELY]

    def standing(way: list[sqlite3.Row]) -> tuple[int, float]:
        return len({row["session_id"] for row in way}.intersection(lately)), way[-1]["authored_at"]

    return max(ways, key=standing, default=[])


def _is_ordinary(rows: Sequence[sqlite3.Row], usual: Sequence[sqlite3.Row]) -> bool:
    """A check that fails for a new reason each time is mended in a new way each time."""
    faulted = [row for row in rows if row["nature"] == Nature.VERDICT or row["mend"] == Mend.EDITED]
    if 2 * len(faulted) <= len(rows):
        return False
    return _sessions(usual) < max(2, _sessions(rows) / 3) or usual[0]["mend"] == Mend.RETRIED


def _is_over(db: sqlite3.Connection, last: sqlite3.Row, example: sqlite3.Row) -> bool:
    """Tell whether a call that never used to work has worked since, as when a missing program was installed."""
    if example["mend"] not in (None, Mend.CHANGED):
        return False
    if not example["target"]:
        again = tool_calls.made_again(db, last, failures.asked_by(db, last))
        results = (tool_uses.result_of(db, call) for call in again)
        return any(result and result["kind"] != Kind.ERROR for result in results)
    first_passed = tool_calls.first_passed(db, example["drawer"])
    return first_passed is not None and first_passed > last["authored_at"]


def _most(rows: Sequence[sqlite3.Row], *natures: Nature) -> bool:
    return 2 * sum(row["nature"] in natures for row in rows) >= len(rows)


def _sessions(rows: Sequence[sqlite3.Row]) -> int:
    return len({row["session_id"] for row in rows})
