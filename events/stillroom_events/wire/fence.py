"""The fence around recalled text. It marks the text as data, and keeps it from being captured again."""

TAG = "stillroom-memory"
OPENING, CLOSING = f"<{TAG}>", f"</{TAG}>"


def without_recalled(text: str) -> str:
    """Remove each fenced passage. A tag that does not stand on a line of its own is only a mention."""
    kept, position = [], 0
    while (start := text.find(f"{OPENING}\n", position)) >= 0 and (
        end := text.find(f"\n{CLOSING}", start)
    ) >= 0:
        kept.append(text[position:start])
        position = end + len(CLOSING) + 1
    return "".join(kept) + text[position:]
