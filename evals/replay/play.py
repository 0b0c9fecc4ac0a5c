"""Playing one project's sessions, interleaved as they happened."""

import fcntl
import heapq
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path

from tqdm import tqdm

from evals.replay import histories, steps
from evals.replay.record import Moment, Played, Run
from evals.replay.stage import Checkout, staged

_CAPTURES = ("Stop", "SessionEnd")
# The most that the record keeps of a text. A failure is kept whole, since its error may stand anywhere.
_KEPT = {"prompt": 4000, "notice": 300, "said": 1000, "call": 300}


@dataclass(frozen=True)
class Plan:
    # Holds the checkouts and the vectors. Paths are part of what is embedded, so it is the same in each run.
    cache: Path
    filed_only: int = 10
    sessions: int | None = None
    settings: Mapping[str, str] = field(default_factory=dict)


def play(project: str, history: Path, folder: Path, plan: Plan) -> Run:
    """Replay a history into a new palace in `folder`."""
    plan.cache.mkdir(parents=True, exist_ok=True, mode=0o700)
    with (plan.cache / f"{project}.lock").open("w") as turn:
        fcntl.flock(turn, fcntl.LOCK_EX)
        checkout = Checkout(plan.cache / "src" / project)
        sessions = histories.read(history, checkout.path)[: plan.sessions]
        timeline = list(heapq.merge(*map(steps.of, sessions), key=lambda step: step.at))
        filed_only = {session.id for session in sessions[: plan.filed_only]}
        played: dict[str, Played] = {}
        with staged(folder, checkout, sessions[0].began, plan.cache, plan.settings) as stage:
            for step in tqdm(timeline, project, unit=" steps", leave=False, disable=None):
                if (session := played.get(step.session.id)) is None:
                    session = Played(
                        id=step.session.id, branch=step.branch, filed_only=step.session.id in filed_only
                    )
                    played[session.id] = session
                fires = step.event in _CAPTURES if session.filed_only else bool(step.event)
                if fires and step.kind in ("start", "prompt"):
                    stage.settle()
                injected = stage.fire(step) if fires else ""
                if injected or step.kind not in ("success", "compaction", "end"):
                    session.moments.append(_moment(step, injected, checkout.path))
            return Run(project=project, sessions=list(played.values()), warnings=stage.warnings())


def _moment(step: steps.Step, injected: str, checkout: Path) -> Moment:
    def as_it_was(text: str) -> str:
        return text.replace(str(checkout), step.session.root).encode(errors="replace").decode()

    return Moment(
        kind=step.kind,
        id=step.id,
        at=step.at,
        text=as_it_was(step.text)[: _KEPT.get(step.kind)],
        command=as_it_was(step.command),
        injected=as_it_was(injected),
    )
