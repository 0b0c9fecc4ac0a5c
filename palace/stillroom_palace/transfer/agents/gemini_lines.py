"""The messages of a Gemini CLI chat in JSON Lines, without the copies that the file holds of them.

When Gemini CLI compresses a chat or loads a saved one, it writes the turns that it keeps again, with new ids and
times. Only the line after them shows it: a `$patch` that removes the originals, or a `$set` of all messages.
"""

from collections.abc import Iterator
from pathlib import Path

from stillroom_events.wire.gemini_wording import THANKS_FOR_SUMMARY
from stillroom_palace.model.entries import Skip
from stillroom_palace.store.cursors import Cursor
from stillroom_palace.transfer.reading import jsonl, turns
from stillroom_palace.transfer.reading.jsonl import Row, text_field

# Its row takes back the message that it names, and all since.
REWIND = "$rewindTo"
_AMENDMENT = Skip("amendment")

# With the number of its line.
Numbered = tuple[int, Row]


def messages(path: Path, cursor: Cursor) -> Iterator[tuple[int, Row | Skip]]:
    said = _Said()
    doubtful: list[Numbered] = []
    for row in jsonl.rows(path, cursor):
        if isinstance(row, Skip):
            yield cursor.line, row
        elif "type" in row:
            doubtful.append((cursor.line, row))
            if not _may_be_copy(row):
                yield from said.originals(doubtful)
                doubtful = []
        elif REWIND in row:
            yield from said.originals(doubtful)
            yield cursor.line, row
            doubtful = []
        else:
            restated = turns.blocks(turns.mapping(row.get("$set")).get("messages"))
            removed = turns.mapping(row.get("$patch")).get("removeIds")
            if restated or removed:
                start = _first_copy(doubtful, removed if isinstance(removed, list) else [])
                yield from said.originals(doubtful[:start])
                yield from said.sifted([*doubtful[start:], *((cursor.line, message) for message in restated)])
                doubtful = []
            if not restated:
                yield cursor.line, _AMENDMENT if "$patch" in row else turns.BOOKKEEPING
    yield from said.originals(doubtful)


def texts(content: object) -> list[str]:
    return [text_field(part, "text") for part in turns.blocks(content) if not part.get("thought")]


def _may_be_copy(message: Row) -> bool:
    """A reply is recorded as one text when it arrives, and copied as a list of parts."""
    return message["type"] == "user" or isinstance(message.get("content"), list)


def _first_copy(run: list[Numbered], removed: list[object]) -> int:
    """A prompt that got no reply looks like a copy. But copies have a reply among them, and are not removed."""
    if all(message["type"] == "user" for _, message in run):
        return len(run)
    gone = {its_id for its_id in removed if isinstance(its_id, str)}
    return next((n for n, (_, message) in enumerate(run) if text_field(message, "id") not in gone), len(run))


class _Said:
    """Hashes of the texts so far. A copy may join several messages, so each part counts alone too."""

    def __init__(self) -> None:
        self._hashes: set[int] = set()

    def originals(self, run: list[Numbered]) -> list[Numbered]:
        for _, message in run:
            self._note(message)
        return run

    def sifted(self, run: list[Numbered]) -> Iterator[tuple[int, Row | Skip]]:
        thanks = [_is_thanks(message) for _, message in run]
        for (line, message), is_thanks, is_thanked in zip(run, thanks, [*thanks[1:], False], strict=False):
            if is_thanks or (is_thanked and message.get("type") == "user"):
                yield line, turns.SUMMARY
            else:
                yield line, _AMENDMENT if self._has(message) else message
        # Only now, because a chat that is loaded from elsewhere may say "yes" twice.
        for _, message in run:
            self._note(message)

    def _note(self, message: Row) -> None:
        whole, parts = _hashed(message)
        self._hashes.update(parts, [whole])

    def _has(self, message: Row) -> bool:
        if message.get("toolCalls"):
            # It is no copy, or it has kept its id and will be known by that.
            return False
        whole, parts = _hashed(message)
        return bool(parts) and (whole in self._hashes or self._hashes.issuperset(parts))


def _is_thanks(message: Row) -> bool:
    return message.get("type") == "gemini" and texts(message.get("content")) == [THANKS_FOR_SUMMARY]


def _hashed(message: Row) -> tuple[int, list[int]]:
    speaker, parts = text_field(message, "type"), texts(message.get("content"))
    whole = hash((speaker, "".join(parts).strip()))
    return whole, [hash((speaker, part.strip())) for part in parts if part.strip()]
