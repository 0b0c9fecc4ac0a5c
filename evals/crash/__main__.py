"""`python -m evals.crash`: print a campaign's figures, and exit 1 if a guarantee was broken."""

import argparse
import json
import sys
import tempfile
from pathlib import Path

from evals.crash import campaign


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--faults", type=int, default=200)
    parser.add_argument(
        "--seed", type=int, default=1, help="Fixes the faults and texts, but not their timing."
    )
    parser.add_argument(
        "--no-mount", action="store_true", help="Limit file sizes instead of filling a tmpfs."
    )
    options = parser.parse_args()
    with tempfile.TemporaryDirectory(prefix="crash-") as root:
        figures = campaign.run(Path(root), options.faults, options.seed, mount=not options.no_mount)
    print(json.dumps(figures, indent=2))
    return 1 if figures["problems"] else 0


if __name__ == "__main__":
    sys.exit(main())
