"""The keys of the HTTP API."""

from collections.abc import Iterator

from stillroom.render.text import Result, renders


@renders("key-add")
def key_add(result: Result) -> Iterator[str]:
    # Alone, so that a shell can capture it.
    yield result["key"]


@renders("key-list")
def key_list(result: Result) -> Iterator[str]:
    for key in result["keys"]:
        yield f"{key['name']}  {'read-only' if key['read_only'] else 'read and write'}  {key['created_at']}"
    if not result["keys"]:
        yield "There are no named keys. `stillroom key-add NAME` makes one."


@renders("key-revoke")
def key_revoke(result: Result) -> Iterator[str]:
    yield f"Revoked {result['name']}."
