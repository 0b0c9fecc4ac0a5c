"""On the campaign's PYTHONPATH: a worker dies when it opens `poison.jsonl`, as in a crash of native code.

With `CAMPAIGN_RUNS_CHROMA`, it also keeps Chroma running for the faults to strike, as in a large palace.
"""

import sys

if "stillroom_workers" in sys.orig_argv:
    import os
    import signal
    from pathlib import Path

    _open = Path.open

    def _open_or_die(path, *arguments, **options):
        if path.name == "poison.jsonl":
            os.kill(os.getpid(), signal.SIGKILL)
        return _open(path, *arguments, **options)

    Path.open = _open_or_die

    if os.environ.get("CAMPAIGN_RUNS_CHROMA"):
        from stillroom_workers.runtime import libraries

        libraries.configure()
        from stillroom_palace.index import idleness, nearest

        nearest.NEEDED_FROM = 0
        idleness.LastUse.is_recent = True
