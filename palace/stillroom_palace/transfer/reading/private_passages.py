"""Keeping a `<private>` passage whole where a host has cut a message into blocks, since each is masked alone."""

import re
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from stillroom_events.masking import is_quoted, mask
from stillroom_palace.model.entries import Content, Kind, Skip

_OPENING = "<private>"
_TAG = re.compile("<(/?)private>", re.IGNORECASE)
_SPOKEN = (Kind.MESSAGE, Kind.THINKING, Kind.DELEGATION)
_PROBE = "\n(end)"


def left_open(text: str, speaker: str = "user") -> int:
    """Return how many passages are still open where the text ends."""
    if not _TAG.search(text) or mask(text + _PROBE, speaker).endswith(_PROBE):
        return 0
    depth = 0
    for tag in _TAG.finditer(text):
        if not _is_mention(tag):
            depth = max(depth - 1, 0) if tag[1] else depth + 1
    return max(depth, 1)


def kept_whole(contents: Sequence[Content | Skip]) -> Sequence[Content | Skip]:
    """Join the blocks from an open tag onwards into one text, as a hook that sees the whole message has it."""
    # A plugin's mistakes are named later.
    if not isinstance(contents, list | tuple) or not any(map(_has_tag, contents)):
        return contents
    joined: list[Content | Skip] = []
    opened: dict[tuple[str, Kind], tuple[int, Content, list[str]]] = {}
    for item in contents:
        if not _is_spoken(item) or isinstance(item, Skip):
            joined.append(item)
        elif (item.role, item.kind) in opened:
            opened[item.role, item.kind][2].append(item.text)
        else:
            if left_open(item.text, item.speaker):
                opened[item.role, item.kind] = (len(joined), item, [item.text])
            joined.append(item)
    for place, first, texts in opened.values():
        joined[place] = replace(first, text="\n".join(texts))
    return joined


def continued(
    contents: Sequence[Content | Skip], message_id: str, state: dict[str, Any]
) -> list[Content | Skip]:
    """For hosts that give each block a record: reopen what the message's earlier records left open."""
    if not message_id:
        return list(contents)
    earlier, depths = state.pop("private", (None, {}))
    depths = depths if earlier == message_id else {}
    reopened: list[Content | Skip] = []
    for item in contents:
        if isinstance(item, Content) and item.text.strip() and (depth := depths.pop(item.kind.value, 0)):
            reopened.append(replace(item, text=f"{_OPENING * depth}\n{item.text}"))
        else:
            reopened.append(item)
    whole = list(kept_whole(reopened))
    for item in whole:
        if isinstance(item, Content) and _is_spoken(item) and (depth := left_open(item.text, item.speaker)):
            depths[item.kind.value] = depth
    if depths:
        state["private"] = (message_id, depths)
    return whole


def _is_spoken(item: object) -> bool:
    return isinstance(item, Content) and item.kind in _SPOKEN and isinstance(item.text, str)


def _has_tag(item: object) -> bool:
    return isinstance(item, Content) and _is_spoken(item) and _TAG.search(item.text) is not None


def _is_mention(tag: re.Match[str]) -> bool:
    return is_quoted(tag.string, *tag.span()) or tag.string.startswith(" tag", tag.end())
