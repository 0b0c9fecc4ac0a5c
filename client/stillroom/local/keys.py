"""The API's keys: the owner's, and named ones, of which only a hash is kept."""

import hashlib
import hmac
import os
import secrets
import tempfile
from contextlib import suppress
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path

from pydantic import ValidationError

from stillroom_events.errors import StillroomError
from stillroom_events.home import Home, sync, sync_descriptor
from stillroom_events.operations.keys import KeyAdd, KeyAdded, KeyList, KeyRevoke, KeyRevoked, Keys, NamedKey

# By this, masking knows a key wherever it turns up.
_PREFIX = "stillroom_key_"
_FOLDER = "keys"


@dataclass(frozen=True)
class Access:
    """Which key it is, and what it may do."""

    read_only: bool
    # None for the owner's key.
    name: str | None = None


class _Stored(NamedKey):
    sha256: str


class Keyring:
    def __init__(self, home: Home, configured: str) -> None:
        self._home = home
        self.owner_file = None if configured else home.join("api-key")
        self.owner_key = configured or _generated(home, Path(home.join("api-key")))

    def access(self, key: str) -> Access | None:
        """Return what a key may do. Named keys are read each time, so revoking one needs no restart."""
        digest = _digest(key)
        if hmac.compare_digest(digest, _digest(self.owner_key)):
            return Access(read_only=False)
        for named in _stored(self._home)[0]:
            if hmac.compare_digest(digest.encode(), named.sha256.encode()):
                return Access(named.read_only, named.name)
        return None


def add(home: Home, request: KeyAdd) -> KeyAdded:
    key, now = _new_key(), datetime.now(UTC).isoformat(timespec="seconds")
    stored = _Stored(name=request.name, read_only=request.read_only, created_at=now, sha256=_digest(key))
    if not _create(Path(home.folder(_FOLDER), f"{request.name}.json"), stored.model_dump_json()):
        raise StillroomError(f"there is a key {request.name!r} already; revoke it or choose another name")
    return KeyAdded(key=key, **stored.model_dump(exclude={"sha256"}))


def listing(home: Home, request: KeyList) -> Keys:
    found, damaged = _stored(home)
    return Keys(
        keys=[NamedKey(**named.model_dump(exclude={"sha256"})) for named in found],
        warnings=[f"{path} is damaged, so its key is refused" for path in damaged],
    )


def revoke(home: Home, request: KeyRevoke) -> KeyRevoked:
    try:
        os.unlink(home.join(_FOLDER, f"{request.name}.json"))
    except FileNotFoundError:
        # Not quoted: someone may have given the key itself.
        raise StillroomError("there is no key of that name; `stillroom key-list` shows them") from None
    sync(home.join(_FOLDER))
    return KeyRevoked(name=request.name)


def _stored(home: Home) -> tuple[list[_Stored], list[Path]]:
    found, damaged = [], []
    for path in sorted(Path(home.join(_FOLDER)).glob("*.json")):
        try:
            found.append(_Stored.model_validate_json(path.read_bytes()))
        except (OSError, ValidationError):
            damaged.append(path)
    return found, damaged


def _generated(home: Home, path: Path) -> str:
    home.folder()
    if not path.exists():
        _create(path, f"{_new_key()}\n")
    key = path.read_text(encoding="ascii", errors="replace").strip()
    if not (key and key.isascii() and key.isprintable()):
        raise StillroomError(f"{path} holds no key; delete it to have a new one made")
    return key


def _create(path: Path, content: str) -> bool:
    """Write a private file whole, unless it exists. Of two that race, one wins."""
    with tempfile.NamedTemporaryFile("w", encoding="utf-8", dir=path.parent, suffix=".draft") as draft:
        draft.write(content)
        draft.flush()
        sync_descriptor(draft.fileno())
        with suppress(FileExistsError):
            os.link(draft.name, path)
            sync(path.parent)
            return True
    return False


def _new_key() -> str:
    return _PREFIX + secrets.token_hex(24)


def _digest(key: str) -> str:
    # A key is random, not a password, so a fast hash is enough.
    return hashlib.sha256(key.encode()).hexdigest()
