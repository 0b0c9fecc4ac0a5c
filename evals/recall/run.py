"""One set through each chosen system. The work folder keeps palaces, so vectors are computed once."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from evals.recall import baselines, peer, product
from evals.recall.corpus import Corpus, Question
from evals.recall.report import Report
from evals.recall.scoring import System, score
from stillroom import Client, StillroomError

SYSTEMS = ("stillroom", "vectors", "bm25", "mempalace")


@dataclass(frozen=True)
class Plan:
    systems: Sequence[str]
    settings: Mapping[str, str]
    ablate: bool
    mempalace_python: str


class Run:
    def __init__(self, corpus: Corpus, folder: Path, plan: Plan) -> None:
        self._corpus, self._folder, self._plan = corpus, folder, plan
        self._report = Report(corpus.name, {**corpus.settings, **plan.settings})

    def measure(self) -> Report:
        if set(self._plan.systems) - {"mempalace"}:
            self._over_own_drawers()
        if "mempalace" in self._plan.systems:
            with peer.running(self._plan.mempalace_python, self._folder / "mempalace") as mempalace:
                self._keep_cpu("mempalace", mempalace.mine(self._corpus))
                self._score("mempalace", mempalace, self._corpus.questions)
            if mempalace.reused:
                self._report.notes.add(f"{mempalace.reused} of MemPalace's searches are from an earlier run")
        return self._report

    def _over_own_drawers(self) -> None:
        home, systems = self._folder / "stillroom", self._plan.systems
        with product.running(home, self._report.settings) as client:
            self._keep_cpu("stillroom", product.mine(client, self._corpus))
            questions = product.with_wings(client, self._corpus.questions)
            if lost := sum(q.answerable and not q.wing for q in questions):
                self._report.notes.add(f"{lost} questions have no wing and were searched in all")
            if "stillroom" in systems:
                self._stillroom(client, questions)
            if "vectors" in systems:
                try:
                    self._score("vectors", baselines.Vectors(home), questions)
                except baselines.OtherModel:
                    self._report.notes.add("no row for vectors alone: the palace uses another model")
            if "bm25" in systems:
                self._score("bm25", baselines.Bm25(home), questions)
            if "stillroom" in systems and self._corpus.name == "coding":
                prompts = [question for question in questions if question.project]
                if left_out := len(questions) - len(prompts):
                    self._report.notes.add(
                        f"{left_out} questions have no project and were not sent to the hook"
                    )
                if prompts:
                    self._report.rows.append(product.interject(client, prompts, self._report.notes))

    def _stillroom(self, client: Client, questions: Sequence[Question]) -> None:
        notes = self._report.notes
        self._score("stillroom", product.Search(client, notes), questions)
        if self._corpus.name in ("coding", "histories"):
            self._report.rows.append(product.Search(client, notes).flagged(questions))
            self._score("stillroom, all wings", product.Search(client, notes, everywhere=True), questions)
        if self._plan.ablate:
            if not (stages := product.Search(client, notes).stages(questions)):
                raise StillroomError("no hit named a ranking stage, so there is nothing to switch off")
            for stage in stages:
                self._score(f"without {stage}", product.Search(client, notes, without=stage), questions)

    def _score(self, name: str, system: System, questions: Sequence[Question]) -> None:
        if (row := score(name, system, self._corpus.name, questions)).scores:
            self._report.rows.append(row)

    def _keep_cpu(self, system: str, measured: float | None) -> None:
        """Only an empty palace shows what mining costs, so the figure stays in the palace's folder."""
        if self._corpus.name != "coding":
            return
        kept = self._folder / system / "mining-cpu-seconds"
        if measured is not None:
            kept.write_text(f"{measured:.2f}\n", "utf-8")
        elif kept.exists():
            self._report.notes.add(f"{system}'s CPU figure is from the run that first filled its palace")
        if kept.exists():
            self._report.mining_cpu_seconds[system] = float(kept.read_bytes())
