"""What the capture module adds to a tool call in a real Amplifier session: `python -m evals.amplifier_capture`.

Sessions with and without the module take turns. `emit` is the time for which the host awaits `tool:post`.
`stall` is the event loop's longest pause in the next moments, while the capture is masked and queued.
"""

import asyncio
import json
import os
import statistics
import sys
import tempfile
import time
from typing import Any

from stillroom import Client
from tests.hosts.amplifier_app import App

TARGET_MS = 5.0
ROUNDS = 100
SIZES = (1_000, 30_000)
HISTORY = 1_000
_TICKS = 60


async def sample(session: Any, number: int, size: int) -> tuple[float, float]:
    lines = (f"tests/test_{number}.py::test_token_{line} PASSED\n" for line in range(size // 30))
    output = {"stdout": "".join(lines)[:size], "stderr": "", "returncode": 0}
    event = {
        "tool_name": "bash",
        "tool_call_id": f"call_{size}_{number}",
        "tool_input": {"command": "pytest -v"},
        "result": {"success": True, "output": output, "error": None},
    }
    started = time.perf_counter()
    await session.coordinator.hooks.emit("tool:post", event)
    emit_s, stall_s = time.perf_counter() - started, 0.0
    for _ in range(_TICKS):
        started = time.perf_counter()
        await asyncio.sleep(0.001)
        stall_s = max(stall_s, time.perf_counter() - started - 0.001)
    return emit_s * 1000, stall_s * 1000


async def measure(project: str) -> dict[str, dict[str, float]]:
    sessions = []
    for without in ([], ["hooks-stillroom-capture"]):
        session, _ = await App({"behavior": "capture-only", "without": without}, project).open([])
        history = [{"role": "user", "content": f"Turn {turn}."} for turn in range(HISTORY)]
        await session.coordinator.get("context").set_messages(history)
        await session.execute("Run the tests.")
        sessions.append(session)
    report = {}
    for size in SIZES:
        rounds = [[await sample(session, number, size) for session in sessions] for number in range(ROUNDS)]
        added = [captured[0] - bare[0] for captured, bare in rounds]
        report[f"{size} characters"] = {
            "added_emit_median_ms": round(statistics.median(added), 2),
            "added_emit_p95_ms": round(statistics.quantiles(added, n=20)[-1], 2),
            "stall_median_ms": round(statistics.median(captured[1] for captured, _ in rounds), 2),
            "stall_median_without_ms": round(statistics.median(bare[1] for _, bare in rounds), 2),
        }
    for session in sessions:
        await session.cleanup()
    return report


def main() -> None:
    with tempfile.TemporaryDirectory() as folder:
        os.environ["STILLROOM_HOME"] = os.path.join(folder, "home")
        client = Client()
        try:
            client.call("drain")
            report = asyncio.run(measure(folder))
            drawers = client.call("status")["drawers"]
        finally:
            client.call("stop")
    print(json.dumps({**report, "drawers": drawers}, indent=2))
    slowest = max(row["added_emit_median_ms"] for row in report.values())
    sys.exit(0 if drawers >= ROUNDS and slowest < TARGET_MS else 1)


if __name__ == "__main__":
    main()
