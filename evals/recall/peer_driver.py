"""Runs in MemPalace's own Python, and answers one JSON request a line.

One process mines every wing, so that MemPalace pays for its imports and its model once, as the worker does.
"""

import json
import os
import sys
import time
from importlib import import_module
from typing import Any


def mine(palace: str, folder: str, wing: str) -> dict[str, Any]:
    # Stillroom reads the subagents' transcripts, so MemPalace gets them too.
    sys.argv = ["mempalace", "--palace", palace, "mine", folder, "--mode", "convos", "--wing", wing]
    sys.argv += ["--include-subagents", "--direct"]
    import_module("mempalace.cli").main()
    return {"cpu_seconds": sum(os.times()[:4])}


def search(palace: str, query: str, wing: str | None, depth: int) -> dict[str, Any]:
    search_memories = import_module("mempalace.searcher").search_memories
    started = time.perf_counter()
    found = search_memories(query, palace, wing=wing, n_results=depth, candidate_strategy="union")
    seconds = time.perf_counter() - started
    if found.get("error"):
        raise SystemExit(found["error"])
    return {"hits": [(hit["text"], hit["source_file"]) for hit in found["results"]], "seconds": seconds}


def main() -> None:
    # MemPalace prints as it works, so the replies get a descriptor of their own.
    with os.fdopen(os.dup(1), "w") as replies:
        os.dup2(2, 1)
        for line in sys.stdin:
            request = json.loads(line)
            reply = mine(**request) if "folder" in request else search(**request)
            print(json.dumps(reply), file=replies, flush=True)


if __name__ == "__main__":
    main()
