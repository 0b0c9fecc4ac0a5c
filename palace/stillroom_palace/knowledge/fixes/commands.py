"""What makes two commands the same, or one a corrected form of the other."""

import re
from collections import Counter
from difflib import get_close_matches
from itertools import pairwise

from stillroom_palace.knowledge.calls.shell import Line, parse, without_documents

_INLINE_SCRIPT = re.compile(r"python[\d.]* -c$|(?:node|ruby) -e$")
_ONLY_REPORTING = re.compile(r"-[vqxs]+|--(?:verbose|quiet|silent|no-header|no-color|(?:tb|color)=\w+)")
_PLUMBING = re.compile(r"\s(?:\d?>&\d|2> ?/dev/null|\| ?(?:tail|head)(?: -n)?(?: -?\d+)?|\\\n)(?=\s|$|;)")
_DOES_NOTHING = {"-h", "--help", "help", "--version", "--dry-run", "--list", "--listTests", "--collect-only"}
_ASKS_ITS_VERSION = (("-v",), ("-V",), ("--version",), ("version",))
_PAUSE = re.compile(r"^\s*sleep [\d.]+m? ?(?:&&|;)")
_SELECTS = re.compile(r"(?!(?:test|run|exec)$)[^-]|--(?!tb=|color=)[\w-]+=")
_UP_TO_SCRIPT = re.compile(r"^.*?(?<!\S)test(?::\S+)?(?!\S)")
_LONGEST_COMPARED = 300


def only_probes(line: Line, failed: Line) -> bool:
    """Tell whether a command looks into a failure, by a script of its own or by running a part again."""
    failing = {command.name for command in failed.work}
    return not line.has_effect and all(
        (command.name in failing and command.runs_tests)
        or _INLINE_SCRIPT.match(" ".join(command.words[:2]))
        or command.words[1:] in _ASKS_ITS_VERSION
        for command in line.work
    )


def purpose(line: Line) -> set[tuple[str, ...]]:
    """Return what a command line sets out to do, apart from how it is launched and how much it prints."""
    return {
        # A second try at a commit often has another message.
        (command.name, *(word for word in command.arguments if word == "--no-verify"))
        if command.name == "git commit"
        else tuple(word for word in command.words if not _ONLY_REPORTING.fullmatch(word))
        for command in line.work
    }


def words(command: str) -> list[str]:
    """Return a command's words as typed, quotes and all, without what only waits or trims its output."""
    return _PLUMBING.sub("", _PAUSE.sub("", without_documents(command))).split()[:_LONGEST_COMPARED]


def difference(failed: str, passed: str) -> tuple[set[str], set[str]]:
    """Return the words that were dropped, and those that were added."""
    before, after = (
        Counter(word for word in words(command) if not _ONLY_REPORTING.fullmatch(word))
        for command in (failed, passed)
    )
    return set(before - after), set(after - before)


def corrects(failed: str, passed: str, error: str, *, is_verdict: bool) -> bool:
    """Tell whether `passed` is `failed` put right, rather than something else. `error` is one line."""
    dropped, added = difference(failed, passed)
    kept = set(words(failed)) & set(words(passed))
    if not (dropped or added) or _does_nothing(words(passed), added):
        return False
    if not dropped:
        # After a verdict, more arguments only choose tests that pass.
        return not is_verdict or passed.endswith(failed) or words(passed)[0] != words(failed)[0]
    if all(any(new.strip("\"'").startswith(old) for new in added) for old in dropped):
        return bool(kept)
    # A misspelt target or subcommand, which the error names.
    if (
        kept
        and len(added) == len(dropped)
        and all(_is_respelt(old, added) and _names(error, old) for old in dropped)
    ):
        return True
    # With nothing kept but the program, it is about something else.
    if len(kept - set(words(failed)[:1] if added else ())) < max(1, min(len(dropped), len(added)) - 1):
        return False
    is_blamed = any((bare := word.strip("\"'-")) and _names(error, bare) for word in dropped)
    is_close = len(kept) > (2 * max(len(dropped), len(added)) if added else len(dropped))
    return is_blamed or (is_close and not is_verdict)


def runs_the_same_tests(failed: str, passed: str) -> bool:
    """Tell whether the same selection was given to another launcher. Another selection would only mend a slip."""
    before, after = parse(failed).work, parse(passed).work
    if [command.words[:2] for command in before] == [command.words[:2] for command in after]:
        return False
    chosen = {word for command in before for word in command.words[1:] if _SELECTS.match(word)}
    # What comes before a script's name belongs to the launcher, and may go.
    selection = _UP_TO_SCRIPT.sub("", " ".join(before[-1].words[1:])).split() if before else []
    if any(word in chosen and word[0] != "-" and word not in passed for word in selection):
        return False
    runs = (command for command in after if command.runs_tests)
    return any(chosen & set(run.words) and not _DOES_NOTHING & set(run.words) for run in runs)


def _does_nothing(command: list[str], added: set[str]) -> bool:
    """Before a new value, `-h` names a host."""
    names_a_host = any(
        flag == "-h" and value[0].isalnum() and value in added for flag, value in pairwise(command)
    )
    return bool(_DOES_NOTHING & (added - {"-h"} if names_a_host else added))


def _is_respelt(word: str, added: set[str]) -> bool:
    return word.isalpha() and bool(get_close_matches(word, added, 1, 0.8))


def _names(error: str, word: str) -> bool:
    return bool(re.search(rf"(?<![\w/.]){re.escape(word)}(?![\w/])", error))
