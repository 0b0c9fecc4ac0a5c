"""MemPalace in its best mode, in a scratch home, with one wing for each of Stillroom's."""

import json
import os
import shutil
import subprocess
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from huggingface_hub import hf_hub_download

from evals.recall.corpus import Corpus, Question, files_by_project, opaque_id, project_of
from evals.recall.metrics import Passage, cut_to_budget
from evals.recall.scoring import Answer
from stillroom import StillroomError

_MODEL = "Xenova/all-MiniLM-L6-v2"
_MODEL_FILES = (
    "onnx/model.onnx",
    "config.json",
    "special_tokens_map.json",
    "tokenizer.json",
    "tokenizer_config.json",
    "vocab.txt",
)
_SESSION_DEPTH, _BUDGET_DEPTH = 100, 30


class MemPalace:
    def __init__(self, folder: Path, driver: "subprocess.Popen[str]") -> None:
        self._folder, self._driver = folder, driver
        self._projects: dict[str, str] = {}
        # Its searches are slow and do not change with Stillroom, so they are kept until it mines again.
        self._answers = folder / "answers"
        self.reused = 0

    def mine(self, corpus: Corpus) -> float | None:
        """Return its CPU seconds, if the palace was empty."""
        was_empty, cpu_seconds = not (self._folder / "palace").exists(), None
        for wing, transcripts in self._wings(corpus).items():
            if not (done := self._folder / f"{wing}.mined").exists():
                shutil.rmtree(self._answers, ignore_errors=True)
                cpu_seconds = self._ask(folder=str(transcripts), wing=wing)["cpu_seconds"]
                done.touch()
        self._answers.mkdir(exist_ok=True)
        return cpu_seconds if was_empty else None

    def ranked(self, question: Question) -> Answer:
        return self._search(question, _SESSION_DEPTH)

    def within_budget(self, question: Question) -> Answer:
        answer = self._search(question, _BUDGET_DEPTH)
        return Answer(cut_to_budget(answer.passages), answer.seconds)

    def _wings(self, corpus: Corpus) -> dict[str, Path]:
        """It files a whole folder in one wing, so each project's transcripts are copied to a folder."""
        wings = {_slug(wing): folder for wing, folder in corpus.folders.items() if wing}
        if mixed := corpus.folders.get(None):
            for project, paths in files_by_project(mixed).items():
                wing = self._projects[project] = _slug(project)
                wings[wing] = self._folder / "transcripts" / wing
                for path in paths:
                    if not (copy := wings[wing] / path.relative_to(mixed)).exists():
                        copy.parent.mkdir(parents=True, exist_ok=True)
                        shutil.copyfile(path, copy)
        return wings

    def _search(self, question: Question, depth: int) -> Answer:
        if self._projects:
            wing = self._projects.get(project_of(question.project)) if question.project else None
        else:
            wing = _slug(str(question.wing))
        kept = self._answers / f"{opaque_id(question.query, wing, depth)}.json"
        if kept.exists():
            self.reused += 1
        else:
            draft = kept.with_suffix(".draft")
            draft.write_text(json.dumps(self._ask(query=question.query, wing=wing, depth=depth)), "utf-8")
            draft.replace(kept)
        found = json.loads(kept.read_bytes())
        # A transcript is named after its session.
        return Answer([Passage(text, Path(source).stem) for text, source in found["hits"]], found["seconds"])

    def _ask(self, **request: Any) -> Any:
        assert self._driver.stdin and self._driver.stdout
        print(
            json.dumps({"palace": str(self._folder / "palace"), **request}),
            file=self._driver.stdin,
            flush=True,
        )
        if not (reply := self._driver.stdout.readline()):
            raise StillroomError(f"MemPalace failed; see {self._folder / 'output.log'}")
        return json.loads(reply)


@contextmanager
def running(python: str, folder: Path) -> Iterator[MemPalace]:
    model = folder / "home" / ".cache/chroma/onnx_models/all-MiniLM-L6-v2/onnx"
    model.mkdir(parents=True, exist_ok=True)
    for name in _MODEL_FILES:
        if not (copy := model / Path(name).name).exists():
            shutil.copyfile(hf_hub_download(_MODEL, name), copy)
    environment = {"PATH": os.environ["PATH"], "HOME": str(folder / "home"), "ANONYMIZED_TELEMETRY": "False"}
    command = [python, "-I", "-X", "utf8", str(Path(__file__).with_name("peer_driver.py"))]
    with (
        (folder / "output.log").open("ab") as log,
        subprocess.Popen(
            command,
            env=environment,
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=log,
            encoding="utf-8",
        ) as driver,
    ):
        yield MemPalace(folder, driver)


def _slug(name: str) -> str:
    """A wing name that MemPalace neither rejects nor rewrites."""
    return f"wing{opaque_id(name)[:8]}"
