"""The entries around others on the server. An answer often shares no word with the question that recalls it."""

from collections import defaultdict
from collections.abc import Mapping
from heapq import nlargest
from itertools import groupby

from stillroom_events import ids
from stillroom_palace.sharing.items import TOOL, Item
from stillroom_workers.postgres.server import Server

# A wing and a key.
Place = tuple[str, str]

_DIALOGUE, _TOOL_TEXTS = 35, 30
_SAME_THREAD = "FROM stillroom.items WHERE wing = lead.wing AND thread = lead.thread"
# A task runs from a request to the next. Only the index is read, and only so much of a very long task.
_TASKS = f"""
    WITH tasks AS (
        SELECT DISTINCT lead.wing, lead.thread, coalesce(opening.said_at, '-inf') AS since,
            coalesce(opening.line, 0) AS first, coalesce(next.said_at, 'inf') AS until, next.line AS last
        FROM unnest(%s::text[], %s::text[]) leads (wing, key) JOIN stillroom.items lead USING (wing, key)
        LEFT JOIN LATERAL (
            SELECT said_at, line {_SAME_THREAD} AND step = 'request' AND (said_at, line) <= (lead.said_at, lead.line)
            ORDER BY said_at DESC, line DESC LIMIT 1
        ) opening ON true LEFT JOIN LATERAL (
            SELECT said_at, line {_SAME_THREAD} AND step = 'request' AND (said_at, line) > (lead.said_at, lead.line)
            ORDER BY said_at, line LIMIT 1
        ) next ON true
    )
    SELECT number, wing, key, step, call_id FROM (SELECT *, row_number() OVER () AS number FROM tasks) lead, LATERAL (
        SELECT key, step, call_id, said_at, line {_SAME_THREAD}
        AND (said_at, line) >= (since, first) AND (said_at, line) < (until, last) ORDER BY said_at, line LIMIT 600
    ) steps ORDER BY number, said_at, line, key
"""
_OWNING = "SELECT * FROM stillroom.owning(%s) WHERE wing = ANY(%s)"
_AROUND = f"""
    SELECT lead.wing, near.key FROM stillroom.items lead, LATERAL (
        (SELECT key {_SAME_THREAD} AND (said_at, line) <= (lead.said_at, lead.line)
         ORDER BY said_at DESC, line DESC, key DESC LIMIT %(most)s)
        UNION (SELECT key {_SAME_THREAD} AND (said_at, line) >= (lead.said_at, lead.line)
         ORDER BY said_at, line, key LIMIT %(most)s)
    ) near WHERE lead.wing = %(wing)s AND lead.key = %(key)s
"""


def of_drawer(server: Server, wings: list[str], typed: str, count: int) -> tuple[str, dict[str, list[Item]]]:
    """Return the whole id that was meant, and its entry with `count` on each side. Without one, no entries."""
    owners = {id: (wing, key) for id, wing, key in server.connection.execute(_OWNING, (typed.lower(), wings))}
    if (drawer_id := ids.meant("drawer", typed, owners)) is None:
        return typed, {}
    wing, key = owners[drawer_id]
    near = server.connection.execute(_AROUND, {"wing": wing, "key": key, "most": count + 1})
    return drawer_id, server.entries({(wing, key), *near}, "")


def likeliest(server: Server, strength: Mapping[Place, float], matches: list[Place]) -> set[Place]:
    """Return the matches, the best of what was said and done in their tasks, and the requests behind them."""
    leads = [[wing for wing, _ in matches], [key for _, key in matches]]
    spoken: dict[Place, float] = {}
    tool_text: dict[Place, float] = {}
    openings: dict[Place, Place] = {}
    for _, rows in groupby(server.connection.execute(_TASKS, leads).fetchall(), lambda row: row[0]):
        task = {(wing, key): (step, call_id) for _, wing, key, step, call_id in rows}
        for place, score in _scores(task, defaultdict(float, {p: strength.get(p, 0) for p in task})).items():
            (tool_text if task[place][0] == TOOL else spoken)[place] = score
        openings |= dict.fromkeys(task, next(iter(task)))
    # Tool text has no vector, so any talk on the topic would crowd it out of a shared list.
    chosen = {
        *matches,
        *nlargest(_DIALOGUE, spoken, spoken.__getitem__),
        *nlargest(_TOOL_TEXTS, tool_text, tool_text.__getitem__),
    }
    return chosen | {openings[place] for place in chosen if place in openings}


def _scores(task: dict[Place, tuple[str, str | None]], strength: Mapping[Place, float]) -> dict[Place, float]:
    """Like a palace's first pass, count the turns beside an entry, the other half of its call, and its task."""
    peak, dialogue = max(strength.values()), [place for place, (step, _) in task.items() if step != TOOL]
    scores, halves, before = {}, dict[str, Place](), None
    for place, (step, call_id) in task.items():
        scores[place] = 10 * strength[place] + 3 * peak + (3 * strength[before] if before else 0)
        if call_id and (other := halves.setdefault(call_id, place)) != place:
            scores[place] += 4 * strength[other]
            scores[other] += 4 * strength[place]
        if step != TOOL:
            if before:
                scores[before] += strength[place]
            before = place
    if dialogue:
        # The closing reply tells what came of the request.
        scores[dialogue[-1]] += 3 * strength[dialogue[0]]
    return scores
