"""One writer for each queue. A second would take half of the jobs into another palace.

`stillroom:palace` says for good whose queue this is, so that it is safe while its writer is off. It also lists
the copies of the palace that have been succeeded, which lack what was filed since.
`stillroom:writer` is a lease, which also keeps out a copy of the same palace.
"""

import os
import socket
import time
from contextlib import suppress
from pathlib import Path
from typing import Any

from redis import RedisError

from stillroom_events.errors import StillroomError
from stillroom_events.home import Home, write_atomically

LEASE_S = 15
_OWNER, _LEASE = "stillroom:palace", "stillroom:writer"
_CLAIM = """
local palace, home, place, copy = unpack(redis.call('hmget', KEYS[1], 'palace', 'home', 'place', 'copy'))
if redis.call('hexists', KEYS[1], 'succeeded:' .. ARGV[5]) == 1 then return {'succeeded', place} end
if home and home ~= ARGV[2] then
    if redis.call('exists', KEYS[2]) == 1 then return {'running', place} end
    if palace ~= ARGV[1] then return {'foreign', place} end
    if copy ~= ARGV[5] then redis.call('hset', KEYS[1], 'succeeded:' .. copy, '') end
end
if home ~= ARGV[2] or palace ~= ARGV[1] or copy ~= ARGV[5] then
    redis.call('hset', KEYS[1], 'palace', ARGV[1], 'home', ARGV[2], 'place', ARGV[3], 'copy', ARGV[5])
end
redis.call('set', KEYS[2], ARGV[2], 'ex', ARGV[4])
return {}
"""
_RELEASE = "if redis.call('get', KEYS[1]) == ARGV[1] then redis.call('del', KEYS[1]) end"
_REFUSALS = {
    b"running": "already has a writer, in",
    b"foreign": "belongs to the palace in",
    b"succeeded": "has passed to a later copy of this palace, in",
}


class SecondWriter(StillroomError):
    pass


class Claim:
    def __init__(self, client: Any, home: Home, palace_id: str) -> None:
        self._client, self._palace_id = client, palace_id
        self._place = f"{socket.gethostname()}:{os.path.realpath(home.path)}".encode(errors="replace")
        token = _token(home)
        # Two machines can have one name, and a home that was copied has the same token.
        self._home_id = token + self._place
        # It outlasts a change of the machine's name, but not a `restore`.
        self._copy_id = b"%s:%d" % (token, os.stat(home.palace).st_ino)
        self._until = 0.0

    @property
    def held(self) -> bool:
        return time.monotonic() < self._until

    def renew(self) -> None:
        """Raises SecondWriter. While Redis does not answer, the claim runs out."""
        asked = time.monotonic()
        try:
            refusal = self._client.eval(
                _CLAIM, 2, _OWNER, _LEASE, self._palace_id, self._home_id, self._place, LEASE_S, self._copy_id
            )
        except RedisError:
            return
        if not refusal:
            self._until = asked + LEASE_S
            return
        self._until = 0.0
        reason, place = refusal
        if_gone = "" if reason == b"running" else f"; if that palace is gone, delete the key {_OWNER}"
        raise SecondWriter(
            f"the queue at `redis_url` {_REFUSALS[reason]} {place.decode(errors='replace')};"
            f" remove `redis_url`, or give this palace another database{if_gone}"
        )

    def release(self) -> None:
        if self.held:
            self._until = 0.0
            with suppress(RedisError):
                self._client.eval(_RELEASE, 1, _LEASE, self._home_id)


def _token(home: Home) -> bytes:
    path = Path(home.folder("run"), "writer-token")
    if not path.exists():
        write_atomically(str(path), os.urandom(8).hex().encode(), durable=True)
    return path.read_bytes()
