"""The process that holds Chroma open, or that talks to its server.

Chroma keeps the GIL while it writes, a damaged index can crash its loader, and its HTTP client never times
out. Here, none of that can touch the worker. The process answers calls on one socket, and ends when that closes.
"""

import os
import sys
from multiprocessing.connection import Connection
from typing import Any
from urllib.parse import urlsplit

# With Chroma's defaults, a tight cluster's members link only to each other, and a search that enters one stays there.
GRAPH = {"space": "cosine", "max_neighbors": 32, "ef_construction": 400, "ef_search": 2000}


class _Index:
    def __init__(self, client: Any, name: str) -> None:
        self._client, self._name = client, name
        self._open()

    def _open(self) -> None:
        self._collection = self._client.get_or_create_collection(
            self._name, embedding_function=None, configuration={"hnsw": {**GRAPH, "num_threads": 1}}
        )

    def clear(self, vectors: Any, detail: None) -> list[list[int]]:
        self._client.delete_collection(self._name)
        self._open()
        return []

    def add(self, vectors: Any, ids: list[int]) -> list[list[int]]:
        self._collection.upsert(ids=[str(number) for number in ids], embeddings=vectors)
        return []

    def check(self, vectors: Any, ids: list[int]) -> list[list[int]]:
        import numpy as np

        # Loading the graph is part of the check: a damaged one can crash this process.
        self.query(vectors[:1], 1)
        held = self._collection.get([str(number) for number in ids], include=["embeddings"])
        copies = dict(zip(map(int, held["ids"]), np.asarray(held["embeddings"]), strict=True))
        pairs = zip(ids, vectors, strict=True)
        return [[n for n, vector in pairs if n in copies and np.allclose(copies[n], vector, atol=1e-3)]]

    def query(self, vectors: Any, count: int) -> list[list[int]]:
        found = self._collection.query(query_embeddings=vectors, n_results=count, include=[])
        return [[int(number) for number in ids] for ids in found["ids"]]


def serve(folder: str, connection: Connection, url: str = "", name: str = "drawers") -> None:
    # Importing Chroma reads the working directory's `.env`, and its settings come from the environment.
    os.chdir(folder)
    for variable in [variable for variable in os.environ if variable.upper().startswith("CHROMA")]:
        del os.environ[variable]
    import chromadb
    from chromadb.config import Settings
    from chromadb.errors import ChromaError

    settings = Settings(anonymized_telemetry=False)
    if url:
        secure = urlsplit(url).scheme == "https"
        client = chromadb.HttpClient(url.rstrip("/"), 443 if secure else 80, secure, settings=settings)
    else:
        client = chromadb.PersistentClient(folder, settings)
    index = _Index(client, name)
    while True:
        try:
            action, vectors, detail = connection.recv()
        except (EOFError, ConnectionError):
            return
        try:
            connection.send(getattr(index, action)(vectors, detail))
        except ChromaError as error:
            print(f"Chroma failed with {error!r}", file=sys.stderr)
            connection.send(None)


if __name__ == "__main__":
    os.nice(5)
    sys.tracebacklimit = 0
    serve(sys.argv[1], Connection(int(sys.argv[2])), *sys.argv[3:])
