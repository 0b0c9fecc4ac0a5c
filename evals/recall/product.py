"""Stillroom as it ships: `mine`, `drain`, `search` and the prompt hook."""

import json
import os
import sqlite3
import subprocess
import time
import uuid
from collections.abc import Iterator, Mapping, Sequence
from contextlib import closing, contextmanager
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any
from unittest import mock

from evals.environment import with_only
from evals.recall.corpus import Corpus, Question
from evals.recall.metrics import BUDGET, MOST_SESSIONS, Passage, first_sessions
from evals.recall.scoring import Answer, Row
from evals.timing import cpu_seconds
from stillroom import Client, StillroomError
from stillroom.hosts import installed_command
from stillroom_events.home import Home

_DEPTHS = (200, 5000)
_EXPLAINED_QUESTIONS = 150


@contextmanager
def running(home: Path, settings: Mapping[str, str]) -> Iterator[Client]:
    """A palace with these settings and none of the caller's own."""
    with mock.patch.dict(os.environ, with_only(**{**settings, "home": str(home)}), clear=True):
        client = Client(home=home)
        # An interrupted run may have left a worker with other settings.
        client.call("stop")
        _clear_uses(Path(Home(home).palace))
        try:
            yield client
        finally:
            client.call("stop")


def _clear_uses(palace: Path) -> None:
    """A reminder counts as a use, so an earlier run would lift the very drawers that these questions want."""
    if palace.exists():
        with closing(sqlite3.connect(palace)) as db, db:
            db.execute("DELETE FROM standing")


def mine(client: Client, corpus: Corpus) -> float | None:
    """Return the CPU seconds of the worker and its children, if the palace was empty."""
    was_empty = not client.call("status")["drawers"]
    for wing, folder in corpus.folders.items():
        if failed := client.call("mine", paths=[str(folder)], wing=wing)["failed_files"]:
            raise StillroomError(f"could not mine {failed[0]['path']}: {failed[0]['reason']}")
    pid = client.call("drain")["worker"]["pid"]
    return cpu_seconds(pid) if was_empty else None


def with_wings(client: Client, questions: Sequence[Question]) -> list[Question]:
    projects = {question.project for question in questions if question.project and not question.wing}
    wings = {project: client.call("wake-up", project=project)["wing"] for project in projects}
    return [replace(q, wing=wings[q.project]) if q.project and not q.wing else q for q in questions]


@dataclass(frozen=True)
class Search:
    client: Client
    # Collects what the searches warn of: a figure from a degraded search must say so.
    warnings: set[str]
    everywhere: bool = False
    without: str | None = None

    def ranked(self, question: Question) -> Answer:
        for limit in _DEPTHS:
            answer = self._answer(question, limit=limit)
            if (
                len(answer.passages) < limit
                or len(first_sessions(answer.passages, MOST_SESSIONS)) == MOST_SESSIONS
            ):
                break
        return answer

    def within_budget(self, question: Question) -> Answer:
        return self._answer(question, max_chars=BUDGET)

    def flagged(self, questions: Sequence[Question]) -> Row:
        row = Row("stillroom, weak matches")
        for question in questions:
            started = time.perf_counter()
            weak = self._found(question, max_chars=BUDGET)["weak_match"]
            row.add(f"{'answerable' if question.answerable else 'unanswerable'} flagged", question, weak)
            row.seconds.append(time.perf_counter() - started)
        return row

    def stages(self, questions: Sequence[Question]) -> list[str]:
        """The ranking stages that hits name in their explanations."""
        spread = questions[:: len(questions) // _EXPLAINED_QUESTIONS + 1]
        hits = (hit for question in spread for hit in self._hits(question, explain=True, max_chars=BUDGET))
        return list(dict.fromkeys(stage for hit in hits for stage in hit["why"]))

    def _answer(self, question: Question, **arguments: Any) -> Answer:
        started = time.perf_counter()
        hits = self._hits(question, **arguments)
        return Answer(
            [Passage(hit["text"], hit["session_id"]) for hit in hits], time.perf_counter() - started
        )

    def _hits(self, question: Question, **arguments: Any) -> list[dict[str, Any]]:
        return list(self._found(question, **arguments)["results"])

    def _found(self, question: Question, **arguments: Any) -> dict[str, Any]:
        arguments |= {"all": True} if self.everywhere or not question.wing else {"wing": question.wing}
        if self.without:
            arguments["without"] = [self.without]
        found = self.client.call("search", query=question.query, asked_at=question.asked_at, **arguments)
        self.warnings.update(found["warnings"])
        return dict(found)


def interject(client: Client, questions: Sequence[Question], warnings: set[str]) -> Row:
    """Send each question to the prompt hook as the first prompt of a new session."""
    row, drawers = Row("stillroom, prompt hook"), client.call("status")["drawers"]
    for question in questions:
        started = time.perf_counter()
        injected = _prompt_hook(question, warnings)
        row.seconds.append(time.perf_counter() - started)
        if question.answerable:
            row.add("interject useful", question, any(text in injected for text in question.evidence))
            row.add("interject fired", question, bool(injected))
        else:
            row.add("interject false", question, bool(injected))
    if client.call("drain")["drawers"] != drawers:
        raise StillroomError("the hook filed the test prompts; remove this palace from the work folder")
    return row


def _prompt_hook(question: Question, warnings: set[str]) -> str:
    payload = {
        "hook_event_name": "UserPromptSubmit",
        "session_id": str(uuid.uuid4()),
        "cwd": question.project,
        "prompt": question.query,
    }
    done = subprocess.run(
        [installed_command("stillroom-hook"), "claude-code"],
        input=json.dumps(payload),
        # A pause stops capture but not recall, so no prompt can answer a later one.
        env={**os.environ, "STILLROOM_PAUSED": "1", "CLAUDE_PROJECT_DIR": str(question.project)},
        capture_output=True,
        encoding="utf-8",
        check=True,
    )
    warnings.update(done.stderr.splitlines())
    return str(json.loads(done.stdout or "{}").get("hookSpecificOutput", {}).get("additionalContext", ""))
