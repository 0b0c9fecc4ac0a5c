"""The inside of the network namespace: serve the scripted API, run the host once, and report.

The plan arrives as JSON on stdin and the report leaves as JSON on stdout. See `claude_code.py`.
"""

import json
import subprocess
import sys

from tests.hosts import namespace
from tests.hosts.scripted_api import ScriptedAPI


def main():
    plan = namespace.enter()
    api = ScriptedAPI(plan["script"])
    done = subprocess.run(
        plan["argv"],
        cwd=plan["cwd"],
        env={**plan["env"], "ANTHROPIC_BASE_URL": api.url},
        stdin=subprocess.DEVNULL,
        capture_output=True,
        encoding="utf-8",
        timeout=180,
    )
    report = {"code": done.returncode, "stdout": done.stdout, "stderr": done.stderr, "requests": api.requests}
    json.dump(report, sys.stdout)


if __name__ == "__main__":
    main()
