"""`python -m evals.linear`: check that the masker and our parsers take linear time on hostile text.

Each reads a repeated fragment at two lengths. Eight times the text may cost at most 24 times the CPU
time, where a quadratic reader would take 64.
"""

import sys
import time
from collections.abc import Callable
from contextlib import suppress
from datetime import UTC, datetime

from stillroom_events import periods, quickjson
from stillroom_events.masking import mask
from stillroom_events.wire.fence import without_recalled
from stillroom_palace.knowledge.calls import shell
from stillroom_palace.knowledge.curation import findings
from stillroom_palace.knowledge.fixes.identity import error_lines
from stillroom_palace.knowledge.language.sentences import sentences
from stillroom_palace.model import passages, terms
from stillroom_palace.transfer.agents.claude_code_wording import user_text


def _payload(text: str) -> None:
    with suppress(ValueError):
        quickjson.too_deep(quickjson.loads(text.encode()))


READERS: dict[str, Callable[[str], object]] = {
    "masker": mask,
    "fences": without_recalled,
    "payload": _payload,
    "host wording": user_text,
    "passages": passages.split,
    "terms": terms.terms,
    "periods": lambda text: periods.find(text, datetime(2026, 3, 1, tzinfo=UTC)),
    "sentences": lambda text: list(sentences(text, 0, len(text))),
    "statements": lambda text: list(findings.statements(text, "message", "user")),
    "commands": shell.parse,
    "errors": error_lines,
}
FRAGMENTS = [
    *"a A 1 aA a. a- a/ a_ . ! * ( [ { < \" ' ` \\ $( = : 回 eyJ sk- ghp_ a@ a://a: <a> <<a &&".split(),
    *[" ", "\n", "\t", "a ", "a\n", "\x1b[", "```\n", "- ", "password=", "password: '", "token ", "--token "],
    *["<private>", "-----BEGIN PRIVATE KEY-----", "Authorization: ", "<system-reminder>", "<command-name>"],
    *[
        "config set ",
        "config set key",
        "secret set ",
        "env('key', '",
        "requirepass ",
        "echo a |--password-stdin ",
    ],
    *[
        "name: password\n",
        "name: key value: a1 ",
        "password: {",
        "password:\n",
        "password=(\n1:",
        "key>a",
        "a:@tcp(",
    ],
    *["http://a1", "LS0tLS1CRUdJTi", "az login -p ", "\n-----END PRIVATE KEY-----", "--password\n"],
    *["xargs ", "find -exec ", "| xargs -n ", "a.go:1:"],
    *["last ", "in march ", "2 days ", "we decided to use ", "error: ", "cat <<EOF\n", "A=1 ", "sudo "],
]
SHORT, TIMES, MOST = 2000, 8, 24
# Below this, the clock's noise outweighs the reader.
_FELT_S = 0.02


def _cost(read: Callable[[str], object], fragment: str, length: int) -> float:
    costs = []
    # The last character makes a pattern fail late, which is when it backtracks. Two keep a cache from answering.
    for last in "\u00a7\u00b6":
        text = fragment * (length // len(fragment)) + last
        started = time.process_time()
        read(text)
        costs.append(time.process_time() - started)
    return min(costs)


def main() -> int:
    failures = 0
    for name, read in READERS.items():
        slowest = 0.0
        for fragment in FRAGMENTS:
            short, long = (_cost(read, fragment, length) for length in (SHORT, SHORT * TIMES))
            slowest = max(slowest, long)
            if long > _FELT_S and long > MOST * short:
                failures += 1
                print(f"NOT LINEAR: {name} on {fragment!r}: {short * 1000:.1f} ms, then {long * 1000:.0f} ms")
        print(f"{name:14}at most {slowest * 1000:.0f} ms for {SHORT * TIMES:,} characters", flush=True)
    return 1 if failures else 0


if __name__ == "__main__":
    sys.exit(main())
