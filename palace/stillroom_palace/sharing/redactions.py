"""Settling two accounts of one text, from which different machines have redacted different things."""

import re
from difflib import SequenceMatcher

MASK = "[masked:"
_PIECE = re.compile(r"\[masked:[^\]\s]*\]|\w+|\W")


def combined(mine: str, theirs: str) -> str:
    """Keep only what both still say, with a mask wherever either has one."""
    if mine == theirs:
        return mine
    ours, others, kept = _PIECE.findall(mine), _PIECE.findall(theirs), []
    for change, start, end, other_start, other_end in SequenceMatcher(None, ours, others).get_opcodes():
        if change == "equal":
            kept += ours[start:end]
        else:
            sides = ours[start:end], others[other_start:other_end]
            masks = [[piece for piece in side if piece.startswith(MASK)] for side in sides]
            kept += masks[0] or masks[1]
    return "".join(kept) or f"{MASK}secret]"
