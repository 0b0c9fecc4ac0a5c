"""Where things go in the Markdown tree. A name never leaves its folder, and no two are alike on any disk."""

import re
import unicodedata

from stillroom_palace.model.entries import digest

HALLS = ("facts", "events", "discoveries", "preferences", "advice")
ROOT_FILES = ("user.md", "project.md", "reference.md", "feedback.md", "timeline.md")
REFERENCE = "reference.md"
CLOSET = "_closet.md"
AUDIT = "audits/contradictions.md"

_PLAIN = re.compile(r"[a-z0-9](?:[a-z0-9._-]{0,58}[a-z0-9])?")
# Windows' devices, and the folders that have a meaning to us or that tools pass over.
_RESERVED = re.compile(r"(?:con|prn|aux|nul|com\d|lpt\d)(?:\..*)?|drawers|rooms|halls|node_modules")


def folder(name: str) -> str:
    """A plain name is kept. Any other gets `--` and its hash, which no plain name has."""
    if _PLAIN.fullmatch(name) and "--" not in name and not _RESERVED.fullmatch(name):
        return name
    return f"{slug(name) or 'unnamed'}--{digest(ascii(name))[:6].hex()}"


def slug(text: str) -> str:
    """Return the first words, in at most 48 bytes."""
    words = re.findall(r"[^\W_]+", unicodedata.normalize("NFKC", text[:200].casefold()).lower())
    whole = "-".join(words).encode()
    cut = whole if len(whole) <= 48 else whole[:48].rsplit(b"-", 1)[0]
    return cut.decode(errors="ignore")


def wing_path(wing: str) -> str:
    return f"wings/{folder(wing)}"


def room_path(wing: str, room: str) -> str:
    return f"{wing_path(wing)}/{folder(room)}"
