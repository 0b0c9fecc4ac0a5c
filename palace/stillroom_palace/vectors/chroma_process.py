"""The process that holds Chroma open.

Chroma keeps the GIL while it writes, and a damaged index can crash its loader. Here, neither can touch
the worker. The process answers calls on one socket, and ends when that closes.
"""

import os
import sys
from multiprocessing.connection import Connection


def serve(folder: str, connection: Connection) -> None:
    # Importing Chroma reads the working directory's `.env`, and its settings come from the environment.
    os.chdir(folder)
    for name in [name for name in os.environ if name.upper().startswith("CHROMA")]:
        del os.environ[name]
    import chromadb
    import numpy as np
    from chromadb.config import Settings

    client = chromadb.PersistentClient(folder, Settings(anonymized_telemetry=False))
    collection = client.get_or_create_collection(
        "drawers", embedding_function=None, configuration={"hnsw": {"space": "cosine", "num_threads": 1}}
    )
    while True:
        try:
            action, vectors, detail = connection.recv()
        except (EOFError, ConnectionError):
            return
        if action == "add":
            collection.upsert(ids=[str(number) for number in detail], embeddings=vectors)
            connection.send([])
        elif action == "check":
            # Loading the graph is part of the check: a damaged one can crash this process.
            collection.query(query_embeddings=vectors[:1], n_results=1, include=[])
            held = collection.get([str(number) for number in detail], include=["embeddings"])
            copies = dict(zip(map(int, held["ids"]), np.asarray(held["embeddings"]), strict=True))
            pairs = zip(detail, vectors, strict=True)
            connection.send(
                [[n for n, vector in pairs if n in copies and np.allclose(copies[n], vector, atol=1e-3)]]
            )
        else:
            found = collection.query(query_embeddings=vectors, n_results=detail, include=[])
            connection.send([[int(number) for number in ids] for ids in found["ids"]])


if __name__ == "__main__":
    os.nice(5)
    serve(sys.argv[1], Connection(int(sys.argv[2])))
