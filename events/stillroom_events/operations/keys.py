"""Operations on the named keys of the HTTP API. They are local, so no key can reach them."""

from typing import Annotated

from pydantic import Field

from stillroom_events.operations.base import Operation, Positional, Request, Result, Shape

KeyName = Annotated[
    str,
    Positional,
    Field(pattern=r"^[A-Za-z0-9][A-Za-z0-9._-]{0,63}$", description="The key's name, such as `laptop`."),
]


class KeyAdd(Request):
    """Make a key for the HTTP API. It is shown only this once."""

    name: KeyName
    read_only: bool = Field(False, description="Let it only read.")


class NamedKey(Shape):
    name: str
    read_only: bool
    created_at: str


class KeyAdded(Result, NamedKey):
    key: str


class KeyList(Request):
    """List the named keys of the HTTP API."""


class Keys(Result):
    keys: list[NamedKey]


class KeyRevoke(Request):
    """Revoke a named key. A running server refuses it at once."""

    name: KeyName


class KeyRevoked(Result):
    name: str


KEY_ADD = Operation("key-add", KeyAdd, KeyAdded, "write", "Serving", local=True)
KEY_LIST = Operation("key-list", KeyList, Keys, "read", "Serving", local=True)
KEY_REVOKE = Operation("key-revoke", KeyRevoke, KeyRevoked, "write", "Serving", local=True)
