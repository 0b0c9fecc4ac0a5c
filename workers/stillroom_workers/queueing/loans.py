"""What the writer and its embedders say to each other through Redis."""

from typing import Any

from dramatiq.brokers.redis import RedisBroker
from pydantic import BaseModel, ConfigDict

from stillroom_events.wire import jobs
from stillroom_palace.index.embedding import Packed

QUEUE, ACTOR = "stillroom-embed", "embed"
# Each embedder, with the time until which it counts as alive. It is Redis's time, as machines' clocks differ.
_ROLL = "stillroom:embedders"
ANNOUNCE_EVERY_S, _ALIVE_S = 2.0, 8


class _Message(BaseModel):
    model_config = ConfigDict(ser_json_bytes="base64", val_json_bytes="base64")


class Loan(_Message):
    loan_id: str
    model_name: str
    fingerprint: bytes
    texts: list[str]


class Returned(_Message):
    loan_id: str
    # None if the model failed on one of the texts.
    embeddings: list[Packed] | None


def broker(client: Any) -> RedisBroker:
    return RedisBroker(client=client, middleware=[], namespace=jobs.NAMESPACE)  # type: ignore[no-untyped-call]


def clear(client: Any) -> None:
    client.delete(jobs.ids_key(QUEUE), jobs.messages_key(QUEUE))


def announce(client: Any, embedder_id: str) -> None:
    now, _ = client.time()
    client.pipeline().zremrangebyscore(_ROLL, 0, now).zadd(_ROLL, {embedder_id: now + _ALIVE_S}).execute()


def withdraw(client: Any, embedder_id: str) -> None:
    client.zrem(_ROLL, embedder_id)


def embedders(client: Any) -> set[bytes]:
    now, _ = client.time()
    return set(client.zrangebyscore(_ROLL, now, "inf"))
