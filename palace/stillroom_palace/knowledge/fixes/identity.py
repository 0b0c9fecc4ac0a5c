"""What makes two errors the same, and what kind of error one is."""

import re
from enum import StrEnum
from itertools import takewhile

from stillroom_palace.knowledge.calls.shell import Line
from stillroom_palace.model.entries import digest
from stillroom_palace.model.quoting import inert

_MOST_LINES = 3
_LONGEST_LINE = 400
_EXIT = re.compile(r"Exit code \d+\s*")
# A test runner may call that success, so the agent can make this mistake in session after session.
_RAN_NOTHING = re.compile(
    r"(?im)^[ =]*no (?:test|example)s? (?:files |were )?(?:found|ran|executed|matched)\b.*"
)
_RAN_SOME = re.compile(r"(?m)\b[1-9]\d* (?:passed|passing|failed|failing|examples?)\b|^\s*(?:PASS|ok)\b")
_CUE = re.compile(
    r"err|exception|fa[it]|not |no such|no module|denied|refused|panic|conflict|^E  |[×✖✗❌]|[a-z]\d{3} ",
    re.I,
)
_TELLING = re.compile(
    r"\b\w*(?:Error|Exception)(?: \[\w+\])?: \S|(?i:\b(?:error|fatal|panic)(?:\[[\w-]+\]| \w*\d+)?: +\S)"
    r"|^(?:E  +\S|FAILED |FAIL:? |--- FAIL|ERROR |CONFLICT |npm (?:ERR!|error) |[×✖✗❌] )|panicked at"
    r"|(?:^|:\d+: )[A-Z]{1,4}\d{3} |^ERR_[A-Z_]+ "
    r"|(?i:command not found|no such file or directory|permission denied|connection refused|no module named)"
)
# Some compilers, such as Go's, give a place and a complaint, and never say "error".
_DIAGNOSTIC = re.compile(r"\S+\.\w{1,5}:\d+:\d+: (?!(?i:warning|note|info|help|hint|remark)\b)[A-Za-z\"']")
# A test runner's list of what failed, which differs from run to run for one cause.
_ROLL_CALL = re.compile(r"FAIL|--- FAIL|ERROR (?:collecting|\S+$|\S+ - )")
# They say that something failed, and not what.
_SUMMARY = re.compile(
    r"(?i)exit (?:code|status)|exited with|failed to push some refs|complete log of this run|command failed"
    r"|some errors were emitted|\d+ (?:problems?|errors?)\b|(?:job|script|recipe) \S+ failed|could not compile"
    r"|^\W*Traceback|aborting due to|^npm \S+ (?:code|syscall|path|command|errno)|ELIFECYCLE|^[=_⎯-]{3,} |^\W*error\W*$"
)
_ANNOUNCES = re.compile(r"(?i)\W*+(?:[\w:\]]++ ){0,2}[\w:]*(?:error|exception|went wrong) ?:")
_FAILED_TEST = re.compile(r"FAILED |FAIL\b|--- FAIL")
# They come before such a heading.
_SAYS_ONLY_THAT = re.compile(r"^(?:FAIL|Failure)")
# What is left of a failure when `tail` has cut off its cause.
_VERDICT = re.compile(
    r"(?<![\w.])[1-9]\d{0,6} (?:failed|failing|errors?)\b(?! (?:\(\d+ )?fixed)|could not compile|: \*\*\* \["
)
# They print nothing that could be taken for an error.
_SCENE_SETTERS = ("cd", "echo", "export", "set", "sleep", "source", "true")
# Here the file's name is all that tells one error from another.
_ABOUT_A_FILE = re.compile(r"(?i)no such file|not found|cannot find|permission denied|^FAIL|^CONFLICT")
_PATH = re.compile(
    r"(?<![\w@.~/\\+-])(?:[A-Z]:|[\w.~+-]*)(?:[/\\](?:[\w.@+*$-]|\[[\w.\[-]+\]+|\([\w.]+\)(?=/))+)+/?"
)
_PATH_LIKE = re.compile(r"\w/|/\w|\*")
_VARYING = [
    (re.compile(pattern), replacement)
    for pattern, replacement in (
        (r"\d{4}[-/]\d\d[-/]\d\d(?:[T ]\d\d:[\d:.,]+(?:Z|[+-]\d\d:?\d\d)?)?|\b\d\d?:\d\d:\d\d[.,\d]*", "#"),
        (r"(?i)\b0x[\da-f]+|\b[\da-f]{8}-[\da-f-]{27}|\b(?=[a-f]*\d)[\da-f]{7,}\b", "#"),
        # A port below 32768 names a service, and stays.
        (
            r"(?:\b(?:\d{1,3}\.){3}\d{1,3}|\blocalhost|\[?::1\]?)(?::(?:[4-6]\d{4}|3[3-9]\d{3})\b)?:?",
            "# port ",
        ),
        (r"\b(?:\d+m ?)?\d[\d.]* ?(?:[mnµu]?s|sec(?:ond)?s?|min(?:ute)?s?)\b", "#"),
        (r"(?i)\b(line|column|pid|process|thread|worker|attempt)[ =:#]*\d+", r"\1 #"),
        (r":\d+(?::\d+)?\b|\(\d+,\d+\)|\[\d+\]", ""),
        (r"(?i)(?<!port )(?<!error )(?<!code )(?<![\w-])\d{4,}\b", "#"),
    )
]
# What runs several jobs puts each one's name before its lines, as in `[CI/test-1] | ` or `web-1 | `.
_JOB = re.compile(r"^(?:[^|\]]{0,60}\]|[A-Za-z][\w.-]{0,60}) \| ")
# A marker, or the shell's name and line. zsh calls itself `(eval)` when a host runs a command.
_SPEAKER = re.compile(r"^(?:(?:E|[×✖✗❌]|\S*(?:ba|z|da|\b)sh:(?: line \d+:|\s?\d+:)?) |\(eval\):(?:\d+: )?)")
_SOURCE_FILE = re.compile(r"^[\w.-]+\.\w{1,4}(?=[:(]\d)")
# Plainer words than a compiler's. They count only in a short output, where little else can be meant.
_TROUBLE = re.compile(
    r"(?i)(?<![\w/.-])(?:errors?|fatal|failed|cannot|can't|could(?: not|n't)|unable|no (?:such|rule|match(?:es)?)"
    r"|denied|not (?:\w+able|found|an?|allowed|permitted|recognized|supported|installed|logged)|refus\w+|rejected"
    r"|blocked|illegal|invalid|unknown|unrecognized|unexpected|missing|timed out|too many|already)(?![\w/-])"
)
_REMARK = re.compile(r"(?i)\$ |> |(?:\S+ )?(?:warn(?:ing)?|hint|note|info)\b")
_REFUSED = re.compile(
    r"(?i)\b(?:blocked|not allowed|forbidden|prohibit(?:s|ed)|refus(?:es|ing|ed) to|been denied|denied (?:by|this)"
    r"|protected branch|hook (?:\w+ )?(?:error|declined|denied)|by (?:\w+ ){0,2}(?:policy|permission settings))\b"
)
_UNKNOWN = re.compile(r"(?i)\b(?:unknown|no such|not found|does not exist)\b")
_HELPER = re.compile(r"(?i)skill|agent")
_NAME_GIVEN = re.compile(r"(?m)^(?:(?:skill|agent|subagent)(?:_type|_name)?|name): ([\w:-]+)$")
# A remote service says "forbidden" or "not allowed" too, and is not the user's guard.
_GUARD = re.compile(r"(?i)\b(?:hook|policy|permission (?:to use|settings)|execution blocked)\b")
_FINDING = re.compile(r"(?i)\S+\.\w{1,5}[:(]\d+[:,]\d+|\bassert|\bexpect\(|\bfailing tests")
_CHECK = re.compile(
    r"(?i)test|lint|check|spec\b|build|\bgit (?:commit|push)|\b(?:vet|tsc|jest|mypy|ruff|clippy|make|ci|verify)\b"
)
_SHORT_OUTPUT = 20
_SYMPTOM_WORDS = 10
_LOCATION = re.compile(r"^…(?:\(\))?:? ")
_FILE_NAME = re.compile(r"(?<![\w.-])[\w.-]*\w\.[a-z]{1,4}(?![\w.(-])")
_WORD = re.compile(r"-{0,2}[^\W_][\w@/.-]*")


class Nature(StrEnum):
    # The user's own guard would not let it through.
    REFUSAL = "refusal"
    # A test, linter or compiler did its job, and found fault with the code.
    VERDICT = "verdict"
    # The call itself went wrong, and said so.
    MISTAKE = "mistake"
    # It may only be an answer, as when `ls` finds no file.
    UNCLEAR = "unclear"


def telling_lines(output: str) -> list[str]:
    """Return the first lines that say what went wrong."""
    found: dict[str, str] = {}
    listed: dict[str, str] = {}
    for raw in output.splitlines():
        located = _DIAGNOSTIC.match(raw := raw[:_LONGEST_LINE])
        if located or _CUE.search(raw):
            line = inert(re.sub(r"^E  +", "ERROR ", raw))
            if (located or _TELLING.search(line)) and not _SUMMARY.search(line):
                (listed if _ROLL_CALL.match(raw.lstrip()) else found).setdefault(
                    _steady(inert(raw)), inert(raw)
                )
        if len(found) == _MOST_LINES:
            break
    return list((found or listed).values())[:_MOST_LINES]


def error_lines(output: str) -> list[str]:
    """Return the lines that identify a failure, or none if it has no identity."""
    lines = telling_lines(output) or no_tests_line(output).splitlines()
    # Without an exit code, the text may be the host's or the user's refusal.
    if not lines and (code := _EXIT.match(output)):
        rest = (inert(line[:_LONGEST_LINE]) for line in output[code.end() :].splitlines()[-40:])
        lines = [line for line in rest if re.search(r"\w", line) and not _SUMMARY.search(line)][-_MOST_LINES:]
    words = re.findall(r"[A-Za-z]{2,}|[^\W\d_a-zA-Z]", " ".join(map(_steady, lines)))
    fewest = 2 if any(map(_DIAGNOSTIC.match, lines)) else 3
    return lines if len(words) >= fewest else []


def symptom_line(output: str) -> str:
    """Return the first line that says what the trouble is. A short output in any language has its first line."""
    lines = _worded_lines(output)
    telling = telling_lines(output)
    if not telling and (nothing := no_tests_line(output)):
        return nothing
    # What follows a guard's refusal, or a list of failed tests, only elaborates.
    first = next((line for line in lines[:_SHORT_OUTPUT] if _TROUBLE.search(line) or is_refusal(line)), "")
    is_settled = is_refusal(first) or bool(_FAILED_TEST.match(first))
    if not is_settled and (announced := _announced(lines, telling)):
        return announced
    if len(lines) > _SHORT_OUTPUT or "Traceback (most recent" in output:
        if telling:
            return telling[0]
        candidates = [line for line in lines[:3] + lines[-3:] if _TROUBLE.search(line)]
    else:
        stated = [] if is_settled else [line for line in telling if not _ROLL_CALL.match(line)]
        candidates = [*stated, *(line for line in lines if line in telling or _TROUBLE.search(line))] or lines
    for line in candidates:
        if not (_SUMMARY.search(line) or _REMARK.match(line)) and len(_symptom_words(line)) > 1:
            return line
    return ""


def heading_line(output: str, line: str) -> str:
    """Return the first line of a short output that speaks of trouble, if `line`, its `symptom_line`, comes later."""
    lines = _worded_lines(output)
    before = lines[: lines.index(line)] if line in lines and len(lines) <= _SHORT_OUTPUT else []
    return next((each for each in before if _TROUBLE.search(each) and not _REMARK.match(each)), "")


def _announced(lines: list[str], telling: list[str]) -> str:
    """Return what stands under a bare heading such as "What went wrong:", and of nested causes the deepest."""
    for n, line in enumerate(lines[:-1]):
        if _ANNOUNCES.fullmatch(line) and not lines[n + 1].endswith(":"):
            return [lines[n + 1], *takewhile(lambda cause: cause.startswith("> "), lines[n + 2 :])][-1]
        if line in telling and not _SAYS_ONLY_THAT.search(line):
            break
    return ""


def symptom_key(wing: str, line: str) -> bytes:
    return digest(wing, *_symptom_words(line)[:_SYMPTOM_WORDS])


def symptom_keys_within(wing: str, text: str) -> list[bytes]:
    """Return the key of each error that a person's text may hold, pasted whole or in mid-sentence."""
    keys = []
    for line in _worded_lines(text):
        words = _symptom_words(line)[: 4 * _SYMPTOM_WORDS]
        keys += [symptom_key(wing, line)] if len(words) > 1 else []
        for length in range(_SYMPTOM_WORDS, 2, -1) if _TROUBLE.search(line) or _TELLING.search(line) else ():
            keys += [digest(wing, *words[start : start + length]) for start in range(len(words) - length + 1)]
    return keys


def are_alike(line: str, other: str) -> bool:
    ours, theirs = set(_symptom_words(line)), set(_symptom_words(other))
    return len(ours & theirs) > 2 and 2 * len(ours & theirs) >= len(ours | theirs)


def is_part_of(typed: str, line: str) -> bool:
    return f" {' '.join(_symptom_words(typed))} " in f" {' '.join(_symptom_words(line))} "


def nature(command: str, output: str, line: str, *, only_looks: bool, is_hidden: bool) -> Nature:
    """`line` is the output's `symptom_line`."""
    lines = _worded_lines(output)
    is_long = len(lines) > _SHORT_OUTPUT
    if _FINDING.search(line) or _ROLL_CALL.match(line):
        return Nature.VERDICT
    if is_refusal(line):
        return Nature.REFUSAL
    if no_tests_line(line):
        return Nature.UNCLEAR
    if any(map(_FAILED_TEST.match, lines)):
        return Nature.VERDICT
    if (is_long or is_hidden) and _CHECK.search(command.partition("\n")[0]):
        return Nature.VERDICT
    if is_hidden or "no such file" in line.lower() or (only_looks and _is_about_its_files(line, command)):
        return Nature.UNCLEAR
    return Nature.MISTAKE if _TELLING.search(line) or _TROUBLE.search(line) else Nature.UNCLEAR


def _is_about_its_files(line: str, command: str) -> bool:
    given = (word.strip("\"';") for word in command.split()[1:] if word[0] != "-")
    return bool(_ABOUT_A_FILE.search(line)) or any(word in line for word in given if _PATH_LIKE.search(word))


def is_refusal(line: str) -> bool:
    return bool(_REFUSED.search(line))


def names_a_guard(line: str) -> bool:
    return bool(_GUARD.search(line))


def unknown_argument(line: str, arguments: str) -> str:
    """Return the argument that names the skill or agent which the error says is unknown."""
    named = re.findall(r"[\w:-]*\w", line) if _UNKNOWN.search(line) and _HELPER.search(line) else []
    return next((found[0] for found in _NAME_GIVEN.finditer(arguments) if found[1] in named), "")


def _worded_lines(output: str) -> list[str]:
    """Return the distinct lines, up to enough to know that the output is long. Hosts may give one twice."""
    raw = output.splitlines()
    ends = raw if len(raw) <= 6 * _SHORT_OUTPUT else raw[: 3 * _SHORT_OUTPUT] + raw[-3 * _SHORT_OUTPUT :]
    lines = dict.fromkeys(inert(line[:_LONGEST_LINE]) for line in ends)
    return [line for line in lines if re.search(r"[^\W\d]", line) and not _EXIT.fullmatch(line)]


def _symptom_words(line: str) -> list[str]:
    steady = _LOCATION.sub("", _steady(line))
    if not _ABOUT_A_FILE.search(line):
        steady = _FILE_NAME.sub("…", steady)
    words = [word.rstrip(".") for word in _WORD.findall(steady.casefold())]
    # A number of one or two digits is a count. A longer one that is left names a port or a status.
    words = [word for word in words if not (word.isdigit() and len(word) < 3)]
    if not steady.isascii() and len(words) == 1:
        return [*words[0]]
    # People leave out the label when they type an error.
    return words[1:] if len(words) > 2 and words[0] in ("error", "fatal") else words


def no_tests_line(output: str) -> str:
    """Return the line which says that no test ran, unless it may speak of one package among others."""
    found = _RAN_NOTHING.search(output) if output.count("\n") < _SHORT_OUTPUT else None
    return inert(found[0][:_LONGEST_LINE]).strip("= ") if found and not _RAN_SOME.search(output) else ""


def shows_failure(line: Line, output: str) -> bool:
    """Tell whether a line that exited with 0 has failed all the same."""
    if any(command.runs_tests for command in line.work) and no_tests_line(output):
        return True
    return line.hides_failure and bool(_VERDICT.search(output) or telling_lines(output))


def hidden_error(line: Line, output: str) -> list[str]:
    """Return the error of a line that `shows_failure`, unless it may only be showing a log or source code."""
    shows = any(command.idle and command.name not in _SCENE_SETTERS for command in line.commands)
    return error_lines(output) if line.work and not shows else []


def error_key(wing: str, lines: list[str]) -> bytes | None:
    return digest(wing, *sorted(set(map(_steady, lines)))) if lines else None


def error_name(lines: list[str]) -> str:
    return _steady(lines[0])[:160]


def _steady(line: str) -> str:
    """Return the line without what differs from one occurrence to the next."""
    keep_name = _ABOUT_A_FILE.search(line)
    line = _SOURCE_FILE.sub("…", _SPEAKER.sub("", _JOB.sub("", line)))
    line = _PATH.sub(lambda path: re.split(r"[/\\]", path[0].rstrip("/"))[-1] if keep_name else "…", line)
    for pattern, replacement in _VARYING:
        line = pattern.sub(replacement, line)
    return " ".join(line.split())
