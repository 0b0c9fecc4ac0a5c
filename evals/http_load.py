"""`python -m evals.http_load HOME DATA_FOLDER`: search a copy of a palace over HTTP, from many clients at once.

It exits with 1 if any request fails or any reply has a warning.
"""

import argparse
import http.client
import json
import os
import secrets
import statistics
import subprocess
import sys
import tempfile
import time
from collections import Counter
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, contextmanager
from pathlib import Path
from urllib.parse import urlsplit

from evals.recall.product import running
from evals.scale import palaces
from stillroom.hosts import installed_command
from stillroom.local.care import palace_file

# The seconds that a search took, and what was wrong with it.
Outcome = tuple[float, str | None]


@contextmanager
def serving(key: str) -> Iterator[str]:
    command = [str(installed_command("stillroom")), "serve", "--port", "0", "--json"]
    with subprocess.Popen(
        command, stdout=subprocess.PIPE, env={**os.environ, "STILLROOM_API_KEY": key}
    ) as server:
        try:
            assert server.stdout
            yield urlsplit(json.loads(server.stdout.readline())["url"]).netloc
        finally:
            server.terminate()


def searches(address: str, key: str, queries: Sequence[str]) -> list[Outcome]:
    """Be one client, which keeps its connection and asks again as soon as it has an answer."""
    outcomes = []
    with closing(http.client.HTTPConnection(address, timeout=60)) as connection:
        for query in queries:
            began = time.perf_counter()
            try:
                connection.request("POST", "/api/search", json.dumps({"query": query}), {"X-API-Key": key})
                found = json.load(connection.getresponse())
                fault = (
                    found.get("error")
                    or "; ".join(found["warnings"])
                    or (None if found["results"] else "no hit")
                )
            except (OSError, ValueError, http.client.HTTPException) as error:
                fault = repr(error)
                connection.close()
            outcomes.append((time.perf_counter() - began, fault))
    return outcomes


def measure(address: str, key: str, queries: Sequence[str], clients: int) -> dict[str, object]:
    began = time.perf_counter()
    with ThreadPoolExecutor(clients) as pool:
        shares = pool.map(lambda number: searches(address, key, queries[number::clients]), range(clients))
        times, faults = zip(*(outcome for share in shares for outcome in share), strict=True)
    return {
        "clients": clients,
        "requests": len(times),
        "per_second": round(len(times) / (time.perf_counter() - began), 1),
        "p50_ms": round(statistics.median(times) * 1000),
        "p95_ms": round(statistics.quantiles(times, n=20)[-1] * 1000),
        "errors": dict(Counter(filter(None, faults))),
    }


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("home", type=Path, help="A palace's folder, such as one that evals.scale made.")
    parser.add_argument("data", type=Path, help="The benchmarks' data, for its questions.")
    parser.add_argument("--clients", type=int, default=16)
    parser.add_argument("--requests", type=int, default=800)
    options = parser.parse_args()
    questions, key = palaces.queries(options.data), secrets.token_hex()
    queries = [questions[number % len(questions)] for number in range(options.requests)]
    with tempfile.TemporaryDirectory() as scratch:
        palace_file.copy(options.home / "palace.sqlite3", Path(scratch, "palace.sqlite3"))
        # Upkeep that has come due would run in the middle of the measurement.
        quiet = {f"{name}_schedule": "off" for name in ("garden", "decay", "check")}
        with running(Path(scratch), quiet) as client, serving(key) as address:
            drawers = client.call("drain")["drawers"]
            searches(address, key, queries[:5])
            runs = [measure(address, key, queries[:100], 1), measure(address, key, queries, options.clients)]
    for run in runs:
        print(json.dumps({"drawers": drawers, **run}))
    return int(any(run["errors"] for run in runs))


if __name__ == "__main__":
    sys.exit(main())
