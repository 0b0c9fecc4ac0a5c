"""`python -m evals.replay FOLDER...`: play Claude Code histories through the hooks, and print the figures."""

import argparse
import os
import sys
import tarfile
import tempfile
from collections.abc import Iterator
from pathlib import Path

from pydantic import ValidationError

from evals.replay import histories, labels, processes, report
from evals.replay.play import Plan, play
from evals.replay.record import Run
from stillroom_events import settings
from stillroom_events.errors import StillroomError

_RECORD = "run.json"


def main() -> None:
    cache = Path(tempfile.gettempdir(), f"replay-{os.getuid()}").resolve()
    parser = argparse.ArgumentParser(prog="python -m evals.replay", description=__doc__)
    option = parser.add_argument
    option(
        "folders", nargs="+", type=Path, help="a project's transcripts, a folder of those, or a tar archive"
    )
    option("--out", type=Path, default=cache / "runs", help="gets a folder for each project (%(default)s)")
    option("--filed-only", type=_count, default=10, metavar="N", help="the first sessions, not measured (10)")
    option("--sessions", type=_count, metavar="N", help="play only the first N sessions")
    option("--set", action="append", default=[], metavar="SETTING=VALUE", help="change one of Stillroom's")
    option("--labels", action="append", default=[], type=Path, metavar="FILE", help="for Idle and Worth")
    option("--score", action="store_true", help="the folders hold finished runs: score them again")
    asked = parser.parse_args()
    try:
        labelled = labels.read(asked.labels)
        plan = Plan(cache, asked.filed_only, asked.sessions or None, _settings(asked.set))
        runs = _finished(asked.folders) if asked.score else _played(asked.folders, asked.out.resolve(), plan)
        for run, folder in runs:
            report.write(run, labelled, folder)
            print(f"{report.summary(run, labelled)}\n  Read {folder / 'page.html'} or page.txt\n", flush=True)
    except (StillroomError, OSError, tarfile.TarError) as error:
        sys.exit(f"replay: {error}")


def _count(text: str) -> int:
    if not text.isdecimal():
        raise argparse.ArgumentTypeError(f"{text} is not a number of sessions")
    return int(text)


def _settings(pairs: list[str]) -> dict[str, str]:
    given = {name: value for name, _, value in (pair.partition("=") for pair in pairs)}
    if unknown := given.keys() - settings.Settings.model_fields.keys():
        raise StillroomError(f"there is no setting named {min(unknown)}")
    settings.parse(given)
    return given


def _played(paths: list[Path], out: Path, plan: Plan) -> Iterator[tuple[Run, Path]]:
    processes.be_patient()
    with tempfile.TemporaryDirectory() as scratch:
        projects: dict[str, Path] = {}
        for path in paths:
            if not (found := list(histories.projects(path, Path(scratch)))):
                raise StillroomError(f"{path} holds no transcripts")
            for name, history in found:
                if projects.setdefault(name, history) != history:
                    raise StillroomError(f"two projects are named {name}; replay them one at a time")
        for name, history in projects.items():
            folder = out / name
            # An earlier run's palace is removed, and nothing else may be.
            if any(folder.glob("*")) and not (folder / "clock").exists():
                raise StillroomError(f"{folder} is not an earlier run; choose another --out")
            run = play(name, history, folder, plan)
            (folder / _RECORD).write_text(run.model_dump_json(), "utf-8")
            yield run, folder


def _finished(paths: list[Path]) -> Iterator[tuple[Run, Path]]:
    for path in paths:
        if not (records := [*path.glob(_RECORD), *sorted(path.glob(f"*/{_RECORD}"))]):
            raise StillroomError(f"{path} holds no finished run")
        for record in records:
            try:
                yield Run.model_validate_json(record.read_bytes()), record.parent
            except ValidationError:
                raise StillroomError(f"{record} is not the record of a run") from None


if __name__ == "__main__":
    main()
