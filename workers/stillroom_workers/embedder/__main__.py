"""`stillroom embedder`."""

import json
import os
import signal
import sys
from typing import NoReturn

from stillroom_events import settings
from stillroom_events.errors import StillroomError
from stillroom_events.home import Home, config
from stillroom_workers.runtime import libraries


def main() -> NoReturn:
    as_json, status = "--json" in sys.argv, 0
    for number in (signal.SIGTERM, signal.SIGINT):
        signal.signal(number, signal.SIG_DFL)
    libraries.configure()
    from stillroom_workers.embedder.borrower import Borrower

    try:
        own = settings.for_worker(Home())
        # It works for whichever palace the queue belongs to, so also for one that this home relayed to.
        named = {**config.from_file(Home()), **config.from_environment()}.get("redis_url", "")
        borrower = Borrower(settings.parse({"redis_url": named}).redis_url, own.embedding_model)
        for number in (signal.SIGTERM, signal.SIGINT):
            signal.signal(number, lambda *_: borrower.stopping.set())
        print(
            f"Stillroom embedder {os.getpid()} runs {own.embedding_model}. Ctrl-C stops it.", file=sys.stderr
        )
        borrower.run()
        count = borrower.embedded
        print(json.dumps({"embedded": count}) if as_json else f"Texts embedded: {count:,}")
    except StillroomError as error:
        status = 1
        if as_json:
            print(json.dumps({"error": str(error)}))
        print(f"stillroom: {error}", file=sys.stderr)
    sys.stdout.flush()
    # A thread that is still in the model would keep a normal exit from finishing.
    os._exit(status)


if __name__ == "__main__":
    main()
