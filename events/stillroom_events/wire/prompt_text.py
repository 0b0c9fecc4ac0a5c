"""Text that is bound for a model's context: what it costs, and what it must not hold."""

import math
import re

from stillroom_events.wire.fence import TAG

ANSI = re.compile(r"(?:\x1b\[|\x9b)[0-?]*[ -/]*[@-~]|\x1b\][^\x07\x1b\n]*(?:\x07|\x1b\\)|\x1b[()][0-~]")
# Control characters, and the invisible ones that hide or reorder text. Joiners stay: some scripts need them.
UNSEEN = re.compile(
    "[\x00-\x08\x0e-\x1f\x7f-\x84\x86-\x9f\xad\u061c\u200b\u200e\u200f\u202a-\u202e\u2060-\u206f\ufeff"
    "\ud800-\udfff\U000e0000-\U000e007f]"
)
_GAP = r"[\W_]*"
# The fence's tag, and the tag that a host wraps around a hook's output.
_TAG_NAMES = "|".join(_GAP.join(name.replace("-", "")) for name in (TAG, "system-reminder"))
_TAG_BRACKET = re.compile(rf"[<＜﹤](?=(?:[^\w<＜﹤]|_)*(?:{_TAG_NAMES}))", re.IGNORECASE)
_PIECE = re.compile(r"[A-Z]?[a-z]{1,6}|[A-Z]{1,2}|[0-9]{1,2}|\S|\n")


def estimate_tokens(text: str) -> int:
    """Estimate on the high side. Each sign costs a token, and other scripts cost by their bytes."""
    return len(_PIECE.findall(text)) + math.ceil((len(text.encode(errors="replace")) - len(text)) / 3)


def visible(text: str) -> str:
    return UNSEEN.sub("", ANSI.sub("", text))


def without_tags(text: str) -> str:
    """Disarm the tags that would end a fence. The text must already be `visible`."""
    return _TAG_BRACKET.sub("‹", text)


def defused(text: str) -> str:
    """Return text that can hide nothing, and cannot pose as a fence or a host's notice."""
    return without_tags(visible(text))
