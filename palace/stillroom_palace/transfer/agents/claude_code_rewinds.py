"""Finding the turns that the user went back on.

A transcript is a tree: each row names its parent. It also forks for parallel calls, progress rows and retries, so
only one shape counts as a rewind: two prompts that follow the same message.
"""

from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path

from stillroom_palace.model.entries import Abandoned, Skip, digest
from stillroom_palace.store.cursors import Cursor
from stillroom_palace.transfer.reading import jsonl, turns
from stillroom_palace.transfer.reading.jsonl import Row, text_field

# The saved state stays small. A longer turn only costs a reading of the whole tree.
_LONGEST_TURN = 2000
# The host answers these itself, and hangs them on whichever row it last showed.
_NO_PROMPT = ("<command-name>", "<local-command-", "<bash-", "<task-notification", "[Request interrupted")


@dataclass(slots=True, eq=False)
class _Node:
    parent: "_Node | None"
    # The nearest message above it.
    follows: "_Node | None"
    is_message: bool
    is_prompt: bool
    session_id: str
    lines: list[int]
    agent: str


class Rewinds:
    """Follows the current turn from row to row, and reads the tree only when a prompt does not continue it."""

    def __init__(self, path: Path, cursor: Cursor) -> None:
        self._path, self._cursor = path, cursor
        self._turn: dict[str, int] = cursor.state.setdefault("turn", {})
        self._tree, self._tree_cursor = _Tree(), Cursor()

    def after(self, row: Row) -> Abandoned | None:
        """Return all that is abandoned as of this row, if the row may have changed that."""
        if not _is_node(row):
            return None
        continues = _short(_parent(row)) in self._turn
        if is_prompt := _is_prompt(row):
            self._turn.clear()
        if is_prompt or (continues and len(self._turn) < _LONGEST_TURN):
            self._turn[_short(row["uuid"])] = 0
        return self._read_tree() if is_prompt and not continues else None

    def _read_tree(self) -> Abandoned | None:
        for row in jsonl.rows(self._path, self._tree_cursor):
            if not isinstance(row, Skip):
                self._tree.add(row, self._tree_cursor.line)
            if self._tree_cursor.offset >= self._cursor.offset:
                break
        return self._tree.abandoned()


class _Tree:
    def __init__(self) -> None:
        self._nodes: dict[str, _Node] = {}
        self._last: _Node | None = None
        self._is_linked = False
        self._followed: set[_Node | None] = set()
        self._has_forked = False

    def add(self, row: Row, line: int) -> None:
        if not _is_node(row):
            # Such as a queued prompt. It shares the fate of the row before it.
            if self._last:
                self._last.lines.append(line)
            return
        if row["uuid"] in self._nodes:
            return
        is_prompt, parent = _is_prompt(row), self._nodes.get(_parent(row))
        self._is_linked = self._is_linked or parent is not None
        starts_over = is_prompt and not _parent(row) and self._is_linked
        if parent is None and not starts_over:
            # A chain that breaks, as at a compaction, goes on from where the file stood.
            parent = self._last
        follows = parent if parent is None or parent.is_message else parent.follows
        is_message = is_prompt or row.get("type") == "assistant" or _has_result(row)
        agent = text_field(row.get("toolUseResult"), "agentId") or text_field(row.get("data"), "agentId")
        node = _Node(parent, follows, is_message, is_prompt, text_field(row, "sessionId"), [line], agent)
        self._nodes[row["uuid"]] = self._last = node
        if is_prompt:
            self._has_forked = self._has_forked or follows in self._followed
            self._followed.add(follows)

    def abandoned(self) -> Abandoned | None:
        if not self._has_forked:
            return None
        live, node = set[_Node](), self._last
        while node:
            live.add(node)
            node = node.parent
        forks = {(node.follows, node.session_id) for node in live if node.is_prompt}
        left: set[_Node] = set()
        for node in self._nodes.values():
            is_rival = node.is_prompt and node not in live and (node.follows, node.session_id) in forks
            if is_rival or node.parent in left:
                left.add(node)
        return Abandoned(
            frozenset(line for node in left for line in node.lines),
            frozenset(node.agent for node in left) - {node.agent for node in live} - {""},
        )


def _is_node(row: Row) -> bool:
    return "parentUuid" in row and bool(text_field(row, "uuid")) and not row.get("isSidechain")


def _parent(row: Row) -> str:
    return text_field(row, "parentUuid") or text_field(row, "logicalParentUuid")


def _blocks(row: Row) -> list[Row]:
    message = row.get("message")
    return turns.blocks(message.get("content")) if isinstance(message, dict) else []


def _has_result(row: Row) -> bool:
    return any(block.get("type") == "tool_result" for block in _blocks(row))


def _is_prompt(row: Row) -> bool:
    if row.get("type") != "user" or row.get("isMeta") or row.get("isCompactSummary") or _has_result(row):
        return False
    return not any(text_field(block, "text").lstrip().startswith(_NO_PROMPT) for block in _blocks(row))


# A row's parent is mostly the row before it.
@lru_cache(8)
def _short(uuid: str) -> str:
    return digest(uuid)[:5].hex()
