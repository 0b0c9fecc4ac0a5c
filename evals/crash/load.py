"""Sessions, imports, notes and searches, with a ledger of what Stillroom acknowledged."""

import json
import random
import threading
import time
from dataclasses import dataclass, field
from datetime import UTC, datetime
from itertools import count
from pathlib import Path
from typing import Any

from evals.crash.stage import ANCHOR, Stage

SESSIONS = 8
_WORDS = "orders invoice cache retry schema deploy branch socket parser timeout ledger queue".split()
_TURNS_IN_AN_IMPORT = 25


@dataclass
class Ledger:
    """Every text carries one mark. Only lists, which threads can append to."""

    owed: list[str] = field(default_factory=list)
    hook_seconds: list[float] = field(default_factory=list)
    hooks_failed: list[str] = field(default_factory=list)
    hooks_refused: list[str] = field(default_factory=list)
    searches: list[str] = field(default_factory=list)
    commands_refused: list[str] = field(default_factory=list)


class Load:
    def __init__(self, stage: Stage, seed: int) -> None:
        self._stage, self._seed = stage, seed
        self.ledger, self.stopping = Ledger(), threading.Event()

    def session(self, number: int) -> None:
        """Odd sessions have no transcript, so nothing can make up for a job that the queue loses."""
        chance, name = random.Random(f"{self._seed} {number}"), f"session-{number}"
        transcript = None if number % 2 else self._stage.root / "transcripts" / f"{name}.jsonl"
        common = {
            "session_id": name,
            "cwd": str(self._stage.project),
            "transcript_path": str(transcript or ""),
        }
        self._hook({**common, "hook_event_name": "SessionStart", "source": "startup"})
        for turn in count():
            if self.stopping.wait(chance.uniform(0.5, 2.5)):
                break
            mark = f"mark{number}x{turn}"
            text = f"{mark} {' '.join(chance.choices(_WORDS, k=8))}"
            fields, rows = _turn(turn, mark, text)
            if transcript:
                self._write(transcript, name, mark, rows)
            if self._hook({**common, **fields}) or transcript:
                self.ledger.owed.append(mark)
        self._hook({**common, "hook_event_name": "SessionEnd"})

    def imports(self) -> None:
        for number in count():
            path = self._stage.root / "old" / f"old-{number}.jsonl"
            marks = [f"mark{100 + number}x{turn}" for turn in range(_TURNS_IN_AN_IMPORT)]
            for mark in marks:
                self._write(path, path.stem, mark, [("user", f"{mark} was said long ago")])
            self._owe(marks, "mine", str(path))
            self._owe([f"mark99x{number}"], "remember", f"mark99x{number} is worth a note")
            if self.stopping.wait(8):
                return

    def searches(self) -> None:
        while not self.stopping.wait(1):
            found = self._stage.command("search", "lighthouse keeper tide")
            right = found and ANCHOR in [hit["text"] for hit in found["results"]]
            self.ledger.searches.append("refused" if found is None else "right" if right else "wrong")

    def _owe(self, marks: list[str], name: str, argument: str) -> None:
        if self._stage.command(name, argument) is None:
            self.ledger.commands_refused.append(name)
        else:
            self.ledger.owed += marks

    def _hook(self, payload: dict[str, Any]) -> bool:
        """Return whether the hook acknowledged: it exited 0 and reported nothing."""
        started = time.monotonic()
        done = self._stage.run("stillroom-hook", "claude-code", stdin=json.dumps(payload).encode())
        self.ledger.hook_seconds.append(time.monotonic() - started)
        if done.returncode == 0 and not done.stderr:
            return True
        no_space = done.returncode == 0 and b"No space" in done.stderr and started < self._stage.full_until
        (self.ledger.hooks_refused if no_space else self.ledger.hooks_failed).append(done.stderr.decode())
        return False

    def _write(self, path: Path, session: str, mark: str, rows: list[tuple[str, Any]]) -> None:
        path.parent.mkdir(exist_ok=True)
        common = {
            "sessionId": session,
            "cwd": str(self._stage.project),
            "timestamp": datetime.now(UTC).isoformat(),
        }
        with path.open("a") as file:
            for role, content in rows:
                row = {**common, "type": role, "uuid": f"{mark}-{role}", "message": {"content": content}}
                file.write(json.dumps(row) + "\n")


def _turn(turn: int, mark: str, text: str) -> tuple[dict[str, Any], list[tuple[str, Any]]]:
    """Return a hook's fields, and the transcript's rows for the same thing."""
    if turn % 3 == 0:
        return {"hook_event_name": "UserPromptSubmit", "prompt": text}, [("user", text)]
    if turn % 3 == 2:
        return {"hook_event_name": "Stop", "last_assistant_message": text}, [("assistant", text)]
    call = {"type": "tool_use", "id": f"toolu_{mark}", "name": "Bash", "input": {"command": "make report"}}
    result = {"type": "tool_result", "tool_use_id": call["id"], "content": text}
    fields = {"tool_name": "Bash", "tool_use_id": call["id"], "tool_input": call["input"]}
    fields |= {"hook_event_name": "PostToolUse", "tool_response": {"stdout": text}}
    return fields, [("assistant", [call]), ("user", [result])]
