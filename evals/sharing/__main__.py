"""Machines that share through a real PostgreSQL: a campaign of faults, and measurements."""

import argparse
import json
import os
import sys
from pathlib import Path
from typing import Any

from evals.environment import use_defaults
from evals.sharing import measures
from evals.sharing.campaign import Campaign
from evals.sharing.team import Team
from stillroom_events.home import Home


def _report(title: str, figures: dict[str, Any]) -> None:
    rounded = {
        name: round(value, 3) if isinstance(value, float) else value for name, value in figures.items()
    }
    print(f"{title}: {json.dumps(rounded)}", flush=True)


def main() -> int:
    parser = argparse.ArgumentParser(prog="python -m evals.sharing", description=__doc__)
    add = parser.add_argument
    add("part", choices=("faults", "live", "large", "recall"))
    add("--data", type=Path, metavar="DIR", help="the benchmarks' data, for `large` and `recall`")
    add("--palace", type=Path, metavar="HOME", help="a stopped home with real sessions, for `large`")
    add("--drawers", type=int, default=100_000, help="in the wing that a machine joins")
    add("--in-all", type=int, default=1_000_000, metavar="DRAWERS", help="on the server")
    add("--faults", type=int, default=200)
    add("--seed", type=int, default=0)
    add("--no-model", action="store_true", help="run the faults without vectors, which is quicker")
    options = parser.parse_args()
    if options.part in ("large", "recall") and not options.data:
        parser.error(f"{options.part} needs --data")
    if options.part == "large" and not (options.palace and Path(Home(options.palace).palace).is_file()):
        parser.error("large needs --palace, with a palace in it")
    with Team() as team:
        use_defaults()
        if options.part == "faults":
            os.environ["PYTHONPATH"] = str(Path(__file__).with_name("skewed"))
            if options.no_model:
                os.environ.update(HF_HUB_OFFLINE="1", HF_HOME=str(team.root / "no-models"))
            _report("campaign", outcome := Campaign(team, options.seed).run(options.faults))
            return int(bool(outcome["findings"]))
        if options.part == "live":
            _report("a decision reaches another briefing", measures.live(team))
        elif options.part == "recall":
            _report("the coding questions", measures.recall(team, options.data.resolve()))
        else:
            data, sizes = options.data.resolve(), (options.drawers, options.in_all)
            for title, figures in measures.large(team, data, options.palace, *sizes):
                _report(title, figures)
    return 0


if __name__ == "__main__":
    sys.exit(main())
