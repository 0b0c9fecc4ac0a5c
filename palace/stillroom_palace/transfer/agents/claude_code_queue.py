"""What the user types while Claude Code is working.

It waits in a queue. Some versions then write it as a turn or an attachment, and others only take it off the queue.
"""

from itertools import islice
from pathlib import Path

from stillroom_palace.model.entries import Content, Skip, digest, storable
from stillroom_palace.store.cursors import Cursor
from stillroom_palace.transfer.agents.claude_code_wording import user_text
from stillroom_palace.transfer.reading import jsonl, turns
from stillroom_palace.transfer.reading.jsonl import Row, text_field

# Begins the id of a prompt that has no row of its own.
QUEUED = "queued:"
_LONGEST_QUEUE = 200
_ROWS_AHEAD = 200


class Queue:
    """The saved state holds places in the file and hashes, and none of the user's words."""

    def __init__(self, path: Path, cursor: Cursor) -> None:
        self._path, self._cursor = path, cursor
        # For each item: where its row starts, the hash of its words, and whether they still lack a row.
        self._waiting: list[tuple[int, str, bool]] = cursor.state.setdefault("waiting", [])
        self._absorbed: list[str] = cursor.state.setdefault("absorbed", [])

    def follow(self, row: Row, offset: int) -> Row | None:
        """Take in a `queue-operation` row. Return a user's row if a prompt reached the model without one."""
        key = _key(row.get("content"))
        match row.get("operation"):
            case "enqueue":
                self._waiting.append((offset, key, bool(key)))
                del self._waiting[:-_LONGEST_QUEUE]
            case "popAll":
                self._waiting.clear()
            case "dequeue":
                del self._waiting[:1]
            case "remove":
                # Early versions give neither the words nor a reason, and always mean the oldest.
                places = (n for n, item in enumerate(self._waiting) if "content" not in row or item[1] == key)
                if (place := next(places, None)) is not None:
                    offset, key, lacks_row = self._waiting.pop(place)
                    if lacks_row and row.get("reason") in (None, "absorbed_mid_turn"):
                        return self._absorb(offset, key)
        return None

    def is_repeat(self, row: Row) -> bool:
        """Take in a turn. Tell whether it is the late row of a prompt that `follow` has already given."""
        if row["type"] == "assistant":
            self._absorbed.clear()
        elif (self._waiting or self._absorbed) and (key := _key(row["message"].get("content"))):
            if key in self._absorbed:
                self._absorbed.remove(key)
                return True
            for place, (offset, waiting, lacks_row) in enumerate(self._waiting):
                if lacks_row and waiting == key:
                    self._waiting[place] = (offset, key, False)
                    break
        return False

    def _absorb(self, offset: int, key: str) -> Row | None:
        queued = next(iter(self._rows(offset, 1)), {})
        if _key(queued.get("content")) != key or self._has_row_ahead(key):
            return None
        self._absorbed.append(key)
        own_id = f"{QUEUED}{queued.get('timestamp')}:{offset}"
        return {**queued, "type": "user", "uuid": own_id, "message": {"content": queued["content"]}}

    def _has_row_ahead(self, key: str) -> bool:
        """A row of its own is the better record: it says who sent it, and a fork's copy has its id."""
        for row in self._rows(self._cursor.offset, _ROWS_AHEAD):
            said = turns.mapping(row.get("message")).get("content") if row.get("type") == "user" else None
            if _key(said or turns.mapping(row.get("attachment")).get("prompt")) == key:
                return True
        return False

    def _rows(self, offset: int, count: int) -> list[Row]:
        """Return the rows from there, as far as the next reply."""
        found = []
        for row in islice(jsonl.rows(self._path, Cursor(offset)), count):
            if not isinstance(row, Skip):
                found.append(row)
                if row.get("type") == "assistant":
                    break
        return found


def _key(content: object) -> str:
    """Return a hash of the user's words, or nothing if the host queued this itself."""
    said = [user_text(text_field(block, "text")) for block in turns.blocks(content)]
    words = "\n".join(item.text for item in said if isinstance(item, Content) and item.role == "user").strip()
    # Early versions queue the end of a background task as bare JSON.
    is_notice = words.startswith("{") and "task_id" in turns.mapping(words)
    return digest(storable(words))[:8].hex() if words and not is_notice else ""
