"""`python -m evals.scale DATA_FOLDER --work DIR`. The work folder keeps the palaces between runs."""

import argparse
import json
import statistics
import subprocess
import sys
import threading
import time
import uuid
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, datetime
from functools import partial
from pathlib import Path

import numpy as np
import psutil

from evals.recall.product import running
from evals.scale import history, palaces
from evals.timing import seconds, start_python
from stillroom import Client
from stillroom.hosts import installed_command
from stillroom_events.home import Home
from stillroom_palace.index.matrix import stored_after
from stillroom_palace.index.onnx_model import OnnxMiniLM
from stillroom_palace.palace import Palace
from stillroom_palace.recall.search.query import understand
from stillroom_palace.recall.search.scope import Filters, Scope
from stillroom_palace.recall.search.signals import Meaning, Words, best

Figures = dict[str, float]

CALLERS = 16


def resident_mb(pid: int) -> float:
    worker = psutil.Process(pid)
    return sum(process.memory_info().rss for process in (worker, *worker.children(recursive=True))) / 1e6


def p95(samples: Sequence[float]) -> float:
    return statistics.quantiles(samples, n=20)[-1]


def mining(data: Path, folder: Path, drawers: int) -> Figures:
    """Mine into an empty palace, with no vectors to compute."""
    wings = palaces.write_transcripts(data, folder / "transcripts", drawers)
    with running(folder / "home", {"embed_roles": "note"}) as client:
        pid = client.call("drain")["worker"]["pid"]
        peak, done = [resident_mb(pid)], threading.Event()

        def watch() -> None:
            while not done.wait(0.25):
                peak.append(resident_mb(pid))

        threading.Thread(target=watch, daemon=True).start()
        elapsed = sum(seconds(lambda w=wing: client.call("mine", paths=[w], wing=w.name)) for wing in wings)
        done.set()
    return {"mining, s": elapsed, "mining, peak MB": max(peak)}


def searching(client: Client, queries: Sequence[str]) -> Figures:
    figures = {}
    for name, scope in (("palace-wide", {"all": True}), ("one wing", {"wing": "wing-0"})):
        client.call("search", query="warm up", **scope)
        times = [seconds(lambda q=query, s=scope: client.call("search", query=q, **s)) for query in queries]
        start = statistics.median(seconds(start_python) for _ in range(21))
        figures |= {
            f"search p95 {name}, ms": p95(times) * 1000,
            f"search p95 {name}, starts": p95(times) / start,
        }
    return figures


def searching_at_once(client: Client, queries: Sequence[str]) -> Figures:
    def search(query: str) -> object:
        return client.call("search", query=query, all=True)

    figures = {}
    for callers in (1, CALLERS):
        with ThreadPoolExecutor(callers) as pool:
            elapsed = seconds(lambda: list(pool.map(search, queries)))
        figures[f"searches a second, {callers} at once"] = len(queries) / elapsed
    return figures


def prompting_during_import(client: Client, data: Path, folder: Path, queries: Sequence[str]) -> Figures:
    project, batch = folder / "wing-0", folder / f"import-{uuid.uuid4().hex[:8]}"
    project.mkdir(exist_ok=True)
    palaces.write_transcripts(data, batch, 5000)
    # A search waits for the model. Without it the first prompts would time the worker's start, not the import.
    client.call("search", query="warm up", all=True)
    hooks, starts = [], []
    with ThreadPoolExecutor(1) as pool:
        importing = pool.submit(client.call, "mine", paths=[batch], wing="imported")
        for query in queries:
            payload = {"hook_event_name": "UserPromptSubmit", "session_id": batch.name, "cwd": str(project)}
            command, given = (
                [installed_command("stillroom-hook"), "claude-code"],
                {**payload, "prompt": query},
            )
            starts.append(seconds(start_python))
            started = time.perf_counter()
            subprocess.run(command, input=json.dumps(given).encode(), capture_output=True, check=True)
            hooks.append(time.perf_counter() - started)
            if importing.done():
                break
        importing.result()
    skips = client.call("events", session=batch.name, hook="interject", limit=1000)["events"]
    if any(event["data"].get("reason") in ("mempalace_unavailable", "too_late") for event in skips):
        sys.exit("cannot measure: a hook gave up on the worker")
    return {"prompt hook p95 during import, starts": p95(hooks) / statistics.median(starts)}


def vector_recall(home: Path, queries: Sequence[str]) -> Figures:
    """Compare the cosines that a palace-wide search works with, and Chroma's nearest, with a float32 scan."""
    palace, model = Palace(Home(home)), OnnxMiniLM(download=True)
    while palace.index.catch_up():
        pass
    scope, by_search, by_chroma = Scope(palace.catalog, Filters()), [], []
    with palace.database.reading() as db:
        palace.matrix.catch_up(db)
        numbers, blocks = zip(*stored_after(db, 0, 10_000), strict=True)
        ids, vectors = np.concatenate(numbers), np.concatenate(blocks)
        for text in queries:
            query = understand(text, datetime.now(UTC))
            [embedding] = model.embed([query.embedded_text], query=True)
            exact = set(ids[best(vectors @ embedding.vector, 10)].tolist())
            cosines = Meaning.match(palace, scope, embedding, partial(Words.match, db, scope, query)).cosine
            found = list(dict.fromkeys(scope.columns.vector[best(cosines, 500)].tolist()))[:10]
            by_search.append(len(exact.intersection(found)) / 10)
            # An index that has failed its trial gives no shortlist.
            shortlist = palace.index.nearest(embedding.vector, 400)
            by_chroma.append(float("nan") if shortlist is None else len(exact.intersection(shortlist)) / 10)
    palace.close()
    return {
        "vector recall@10": statistics.mean(by_search),
        "the same, Chroma's top 400": statistics.mean(by_chroma),
    }


def measure(data: Path, folder: Path, drawers: int) -> Figures:
    home, kept, queries = folder / "home", folder / "mining.json", palaces.queries(data)
    if not kept.exists():
        kept.write_text(json.dumps(mining(data, folder, drawers)), "utf-8")
    palaces.give_vectors(home)
    figures: Figures = json.loads(kept.read_bytes())
    with running(home, {}) as client:
        figures["drawers"] = client.call("drain")["drawers"]
        client.call("stop")
        figures["start to first briefing, s"] = seconds(lambda: client.call("wake-up", wing="wing-0"))
        client.call("stop")
        figures["start to first search, s"] = seconds(
            lambda: client.call("search", query=queries[0], all=True)
        )
        pid = client.call("drain")["worker"]["pid"]
        figures |= searching(client, queries) | searching_at_once(client, queries)
        figures["memory with Redis, MB"] = resident_mb(pid)
    figures |= vector_recall(home, queries[::3])
    with running(home, {}) as client:
        client.call("drain")
        figures |= prompting_during_import(client, data, folder, queries)
        return figures | history.measure(client, home, folder)


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m evals.scale", description=__doc__)
    parser.add_argument("data", type=Path, metavar="DATA_FOLDER")
    parser.add_argument("--work", type=Path, required=True)
    parser.add_argument("--sizes", type=int, nargs="+", default=[15_000, 150_000])
    options = parser.parse_args()
    columns = [measure(options.data, options.work.resolve() / str(size), size) for size in options.sizes]
    for name in columns[0]:
        print(f"{name:<40}" + "".join(f"{figures[name]:>12,.3f}" for figures in columns))


if __name__ == "__main__":
    main()
