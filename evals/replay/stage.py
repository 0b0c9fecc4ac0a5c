"""The host's side of a replay: a checkout, growing transcripts, and a Stillroom whose hooks it fires."""

import json
import os
import re
import shutil
import subprocess
import sys
import time
from collections import Counter
from collections.abc import Iterator, Mapping
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import IO

from evals.replay import histories
from evals.replay.clock import Clock
from evals.replay.processes import END_OF_ANSWER
from evals.replay.steps import Step
from stillroom import Client, StillroomError
from stillroom_events.home import Home
from stillroom_events.settings import DEFAULT_MODEL
from stillroom_events.wire import channel

_REPOSITORY = Path(__file__).parents[2]
# The scheduler waits in real time, so it would start a pass at another step in each run.
_UNSCHEDULED = {f"{name}_schedule": "off" for name in ("garden", "decay", "check")}
_STUCK_S = 30
_DEGRADED = ("mempalace_unavailable", "too_late", "no_embedding", "hook_error")


class Checkout:
    """A git repository without files, on the branch that the transcript names."""

    def __init__(self, path: Path) -> None:
        self.path, self._branch = path, "main"
        shutil.rmtree(path, ignore_errors=True)
        path.mkdir(parents=True)
        self._git("init", "--initial-branch", self._branch)
        self._git("-c", "user.name=replay", "-c", "user.email=", "commit", "--allow-empty", "-m", "Begin")

    def switch(self, branch: str) -> None:
        if not branch or branch == self._branch:
            return
        if branch == "HEAD":
            self._git("checkout", "--detach")
        else:
            try:
                self._git("checkout", "-B", branch)
            except subprocess.CalledProcessError:
                # `fix` and `fix/typo` cannot both exist, so the older one must have been deleted.
                self._git("checkout", "--detach")
                for other in self._git("for-each-ref", "--format=%(refname:short)", "refs/heads").split():
                    if other.startswith(f"{branch}/") or branch.startswith(f"{other}/"):
                        self._git("branch", "-D", other)
                self._git("checkout", "-B", branch)
        self._branch = branch

    def _git(self, *words: str) -> str:
        plain = {"PATH": os.environ["PATH"], "GIT_CONFIG_NOSYSTEM": "1"}
        return subprocess.check_output(
            ["git", *words], cwd=self.path, env=plain, stderr=subprocess.PIPE, text=True
        )


class Stage:
    def __init__(
        self, folder: Path, checkout: Checkout, clock: Clock, hooks: tuple[IO[bytes], IO[bytes]]
    ) -> None:
        self._home, self._checkout, self._clock = folder / "home", checkout, clock
        self._payloads, self._answers = hooks
        self._transcripts = folder / "transcripts" / re.sub(r"[^A-Za-z0-9]", "-", str(checkout.path))
        self._transcripts.mkdir(parents=True)
        self._written: Counter[str] = Counter()
        self._client = Client(home=self._home)

    def fire(self, step: Step) -> str:
        """Bring everything up to this step, fire its hook, and return what that injects."""
        self._clock.move_to(step.at)
        self._checkout.switch(step.branch)
        payload = {
            "hook_event_name": step.event,
            "session_id": step.session.id,
            "transcript_path": str(self._write_transcript(step)),
            "cwd": str(self._checkout.path),
            **step.fields,
        }
        self._payloads.write(json.dumps(payload).encode() + b"\n")
        self._payloads.flush()
        answer = b""
        while (line := self._answers.readline()) != END_OF_ANSWER:
            if not line:
                raise StillroomError(f"the hooks stopped; see {self._home.with_name('processes.log')}")
            answer += line
        if step.kind in ("start", "compaction"):
            self._date_marks(step)
        return str(json.loads(answer or "{}").get("hookSpecificOutput", {}).get("additionalContext", ""))

    def settle(self) -> None:
        """Let the worker finish, as it would while a person reads and types."""
        pending = ""
        while True:
            try:
                self._client.call("drain", timeout=_STUCK_S)
                return
            except StillroomError as error:
                # The clock stands still, so a job that failed would wait for its retry for ever.
                if str(error) == pending:
                    raise StillroomError(f"{error}; see the events in {self._home}") from None
                pending = str(error)

    def warnings(self) -> list[str]:
        """Name whatever made this run differ from that of a healthy installation."""
        self.settle()
        state = self._client.call("status")
        events = self._client.call("events", limit=100_000)["events"]
        troubles = Counter(
            f"{event['event']} ({reason})"
            for event in events
            if (reason := (event.get("data") or {}).get("reason")) in _DEGRADED
            or event["event"].endswith("_failed")
        )
        troubles["dead letter"] = state["queue"]["dead"]
        return [*state["warnings"], *(f"{count} × {what}" for what, count in troubles.items() if count)]

    def _write_transcript(self, step: Step) -> Path:
        session = step.session
        path, beside = self._transcripts / session.source.name, session.source.with_suffix("")
        # Saved outputs are read only once a row names them. Subagents' transcripts wait for the end.
        if not path.exists() and (beside / "tool-results").is_dir():
            shutil.copytree(beside / "tool-results", path.with_suffix("") / "tool-results")
        for source in beside.glob("subagents/*.json*") if step.kind == "end" else ():
            (copy := path.with_suffix("") / "subagents" / source.name).parent.mkdir(
                parents=True, exist_ok=True
            )
            text = source.read_text("utf-8", errors="replace")
            copy.write_text(histories.moved(text, session.root, self._checkout.path), "utf-8")
        with path.open("a") as file:
            file.writelines(
                json.dumps(row) + "\n" for row in session.rows[self._written[session.id] : step.written]
            )
        self._written[session.id] = step.written
        return path

    def _date_marks(self, step: Step) -> None:
        """A hook marks a compaction or a fork by a file's time, which the kernel takes from the real clock."""
        for what in ("compacted", "forked"):
            mark = Path(Home(self._home).context_file(step.session.id, what))
            if mark.exists() and mark.stat().st_mtime > step.at:
                os.utime(mark, (step.at, step.at))


@contextmanager
def staged(
    folder: Path, checkout: Checkout, began: float, cache: Path, settings: Mapping[str, str]
) -> Iterator[Stage]:
    """Run a Stillroom with an empty palace in `folder`, and none of the caller's own settings."""
    home = folder / "home"
    for earlier in (home, folder / "transcripts"):
        shutil.rmtree(earlier, ignore_errors=True)
    home.mkdir(parents=True, mode=0o700)
    (clock := Clock(folder / "clock")).move_to(began)
    model = re.sub(r"\W", "-", settings.get("embedding_model", DEFAULT_MODEL))
    own = {**_UNSCHEDULED, **settings, "home": str(home)}
    environment = {
        **{
            name: value
            for name, value in os.environ.items()
            if not name.startswith(("STILLROOM_", "CLAUDE_"))
        },
        **{f"STILLROOM_{name.upper()}": value for name, value in own.items()},
        "CLAUDE_PROJECT_DIR": str(checkout.path),
    }
    with ExitStack() as stack:
        log = stack.enter_context((folder / "processes.log").open("wb"))

        def start(role: str) -> subprocess.Popen[bytes]:
            files = (folder / "clock", cache / f"{model}.sqlite3")
            command = [sys.executable, "-m", "evals.replay.processes", role, *map(str, files)]
            pipe = subprocess.PIPE if role == "hooks" else subprocess.DEVNULL
            return stack.enter_context(
                subprocess.Popen(
                    command, cwd=_REPOSITORY, env=environment, stdin=pipe, stdout=pipe, stderr=log
                )
            )

        worker, hooks = start("worker"), start("hooks")
        stack.callback(worker.terminate)
        stack.callback(Client(home=home).call, "stop")
        while worker.poll() is None and not channel.nudge(Home(home)):
            time.sleep(0.05)
        assert hooks.stdin and hooks.stdout
        if worker.poll() is None:
            yield Stage(folder, checkout, clock, (hooks.stdin, hooks.stdout))
        # A hook would have started another, on the real clock.
        if worker.poll() is not None:
            raise StillroomError(f"the worker stopped; see {log.name}")
