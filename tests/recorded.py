"""A session recorded from the real Claude Code: its hook payloads and transcripts, with long text trimmed."""

import json
from pathlib import Path

SAMPLES = Path(__file__).parent / "samples" / "claude-code"
SESSION = "3ae1d960-a398-440a-a4d0-70271e1edd11"
LONG_OUTPUT = "".join(f"{number}\n" for number in range(1, 1001))


class Recording:
    """The session laid out under `folder` as the host does it, with a fork of it alongside."""

    def __init__(self, folder, project):
        self._project = str(project)
        self.transcript = folder / f"{SESSION}.jsonl"
        self.fork = folder / "0f0f0f0f-fork.jsonl"
        self.subagent = folder / SESSION / "subagents" / "agent-a6d66b4aa9142930a.jsonl"
        files = {
            self.transcript: self._text("session.jsonl"),
            self.fork: "".join(
                json.dumps({**json.loads(line), "sessionId": self.fork.stem}) + "\n"
                for line in self._text("session.jsonl").splitlines()
            ),
            self.subagent: self._text("subagent.jsonl"),
            folder / SESSION / "tool-results" / "bmhejeo9j.txt": LONG_OUTPUT,
        }
        for path, text in files.items():
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_text(text, encoding="utf-8")

    def payloads(self):
        """The payloads, without their transcript paths, so that only their own text is captured."""
        rows = map(json.loads, self._text("payloads.jsonl").splitlines())
        return [{key: value for key, value in row.items() if "transcript_path" not in key} for row in rows]

    def _text(self, name):
        return (SAMPLES / name).read_text("utf-8").replace("/home/dev/project", self._project)
