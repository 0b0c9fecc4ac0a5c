"""The process that reads MemPalace's vectors. Opening an index can rewrite it or crash, so it gets a copy."""

import os
import sys

import numpy as np

from stillroom_palace.model.entries import digest

_PAGE = 2000


def dump(folder: str, collection_name: str) -> None:
    """Write `digests` and `vectors` in the folder: each text's digest, and its vector in the same place."""
    # Importing Chroma reads the working directory's `.env`, and its settings come from the environment.
    os.chdir(folder)
    for name in [name for name in os.environ if name.upper().startswith("CHROMA")]:
        del os.environ[name]
    import chromadb
    from chromadb.config import Settings

    client = chromadb.PersistentClient("palace", Settings(anonymized_telemetry=False))
    collection = client.get_collection(collection_name, embedding_function=None)
    with open("digests", "wb") as digests, open("vectors", "wb") as vectors:
        for offset in range(0, collection.count(), _PAGE):
            page = collection.get(limit=_PAGE, offset=offset, include=["documents", "embeddings"])
            digests.writelines(digest(text) for text in page["documents"] or [])
            vectors.write(np.asarray(page["embeddings"], np.float32).tobytes())


if __name__ == "__main__":
    os.nice(5)
    dump(*sys.argv[1:])
