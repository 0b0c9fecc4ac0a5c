"""Keeping a masked value masked when its session repeats it with no name beside it."""

from __future__ import annotations

import os
import time

from stillroom_events.home import Home, file_name, remove
from stillroom_events.masking.names import word_set

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable

MARKER = "[masked:secret]"
_LONGEST, _KEPT_S = 300, 86400
# Defaults that everyone knows, and that mostly mean something else when they come again.
_COMMON = word_set(
    "password postgres postgresql secret changeme example default testing development localhost rabbitmq"
)
_MARKS = bytes(range(128)).translate(None, b"abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789")
_WORDS = bytes.maketrans(_MARKS, b" " * len(_MARKS))


def worth_following(masked: str, kind: str) -> list[str]:
    """Return the parts of a masked text that would give it away if they came again."""
    values = [masked]
    if kind == "private":
        inner = masked[len("<private>") :]
        inner = (inner[: -len("</private>")] if inner.lower().endswith("</private>") else inner).strip()
        words = (word.strip("\"'`.,;:()").rpartition("=")[2] for word in inner.split())
        values = [inner, *(word for word in words if "@" in word or any(map(str.isdigit, word)))][:50]
    return [
        value
        for value in values
        if (4 if kind == "private" and value is values[0] else 6) <= len(value) <= _LONGEST
        and value.lower() not in _COMMON
        and "[masked:" not in value
        and value not in "[masked:private] [masked:password]"
        and any(map(str.isalnum, value))
    ]


def without(text: str, values: Iterable[str]) -> str:
    """Mask each value where it is not part of a longer word."""
    for value in sorted((value for value in values if value in text), key=lambda value: (-len(value), value)):
        first, *rest = text.split(value)
        kept = [first]
        for piece in rest:
            before = kept[-1][-2:]
            is_joined = _is_letter(before[-1:]) and before not in ("-p", "\\n")
            is_inside = (is_joined or _is_letter(piece[:1])) and (len(value) < 10 or value.isalpha())
            kept += [value if is_inside else MARKER, piece]
        text = "".join(kept)
    return text


def _is_letter(character: str) -> bool:
    return character.isascii() and character.isalnum()


class Fingerprints:
    """What one hook process tells the next: short salted hashes, gone when the session ends or after a day."""

    def __init__(self, home: Home, session_id: str) -> None:
        self._home = home
        self._folder = home.join("run", "masked")
        self._path = os.path.join(self._folder, file_name(session_id))

    def add(self, values: Iterable[str]) -> None:
        lines = []
        for value in values:
            salt, whole = os.urandom(8), _encoded(value)
            end = whole.translate(_WORDS).rstrip()
            # A value is looked for by its last word, of which one byte's worth is kept.
            mark = _mark(end.split()[-1])
            lines.append(f"{mark} {len(end)} {len(whole)} {salt.hex()} {_hash(whole, salt)}\n")
        if lines:
            self._home.folder("run", "masked")
            with open(os.open(self._path, os.O_WRONLY | os.O_CREAT | os.O_APPEND, 0o600), "w") as file:
                file.write("".join(lines))

    def found_in(self, text: str) -> set[str]:
        prints: dict[int, list[tuple[int, int, bytes, str]]] = {}
        try:
            with open(self._path) as file:
                for line in file:
                    mark, before, size, salt, hashed = line.split()
                    prints.setdefault(int(mark), []).append(
                        (int(before), int(size), bytes.fromhex(salt), hashed)
                    )
        except (OSError, ValueError):
            pass  # Mostly there is no file. The worker masks what a damaged one lets through.
        found: set[str] = set()
        if not prints:
            return found
        whole = _encoded(text)
        shape = whole.translate(_WORDS) + b" "
        ends = {word[-4:] for word in shape.split()}
        for word in ends:
            wanted, at = prints.get(_mark(word)), -1
            while wanted and (at := shape.find(word + b" ", at + 1)) >= 0:
                for lead, length, key, expected in wanted:
                    candidate = whole[max(0, at + len(word) - lead) : at + len(word) - lead + length]
                    if _hash(candidate, key) == expected:
                        found.add(candidate.decode(errors="replace"))
        return found

    def expire(self, *, ended: bool = False) -> None:
        if ended:
            remove(self._path)
        try:
            with os.scandir(self._folder) as files:
                for file in files:
                    if file.stat().st_mtime < time.time() - _KEPT_S:
                        remove(file.path)
        except FileNotFoundError:
            pass


def _encoded(text: str) -> bytes:
    return text.encode(errors="replace")


def _mark(word: bytes) -> int:
    return int.from_bytes(word[-4:]) % 251


def _hash(value: bytes, salt: bytes) -> str:
    # Not hashlib, which loads OpenSSL.
    from _blake2 import blake2b

    return blake2b(value, key=salt, digest_size=4).hexdigest()
