"""What a shell command line runs. Anything that cannot be read with certainty yields nothing."""

import re
import shlex
from dataclasses import dataclass
from functools import lru_cache

_HEREDOC = re.compile(r"<<-? ?(['\"]?)(\w{1,80}+)\1([^\n]{0,1000}+)\n.*?(?:\n[ \t]*\2\b|\Z)", re.DOTALL)
_REDIRECTION = re.compile(r"(?<!\S)(?:\d?>&\d|[\d&]?>>? ?[\w./~$-]+)")
_OPERATORS = "();|&\n"
_PROGRAM = re.compile(r"(?=[^A-Za-z]*[A-Za-z])[\w.+-]+")
_SUBCOMMAND = re.compile(r"[a-z][a-z0-9:_-]*")
_TESTS = re.compile(r"(?<!la)test|spec\b|jest")
_TEST_TASK = re.compile(r"test(?::\S+)?|pytest|jest|vitest|rspec")
_INTERPRETER = re.compile(r"(?:ba|z)?sh|python[\d.]*|node|ruby|php")
_WRAPPER = re.compile(
    r"(?:\w+=\S*|sudo|time|env|npx|bunx|uvx|timeout \d\w*|(?:uv|poetry|pdm|pipenv) run|(?:bundle|pnpm) exec"
    r"|(?:\S*/)?python[\d.]* -m) (?!-)"
)
_GRAMMAR = frozenset({"if", "for", "while", "until", "case", "function", "{"})
_HAS_SUBCOMMANDS = re.compile(
    r"git|gh|npm|pnpm|yarn|bun|deno|uv|pip3?|poetry|pdm|cargo|go|docker|kubectl|make|just|ruff|biome|brew"
    r"|apt(?:-get)?|bundle|composer|dotnet|gradlew?|mvn|terraform|prisma|rails|alembic"
)
# They look around or set the scene: no news for the graph, and no fix for anything.
_IDLE = re.compile(
    r"cd|pwd|ls|cat|head|tail|less|grep|rg|find|fd|tree|wc|echo|printf|which|type|file|stat|du|df|ps|pgrep|lsof|sort"
    r"|uniq|cut|awk|jq|diff|date|sleep|true|test|set|source|export|git (?:status|log|diff|show|branch|add|rev-parse)"
)
# With this option, so do these.
_ONLY_ASKS = {"sed": "-n", "command": "-v", "kill": "-0"}
# After a pipe, these too only reshape what is printed.
_FILTER = re.compile(
    r"sed|tr|column|nl|tac|rev|more|paste|fold|xxd|base64|yq|json\.tool|python[\d.]*|node|perl"
)
_IN_PLACE = re.compile(r"(?:g?sed|perl) (?:-\w+ )?-[A-Za-z]{0,3}i")
# The options after which a search runs a command on what it finds.
_RUNS = {"find": ("-exec", "-execdir", "-ok", "-okdir"), "fd": ("-x", "-X", "--exec", "--exec-batch")}
_XARGS_OPTION_WITH_VALUE = re.compile(r"-[adEILnPs]")
# Launchers within launchers are followed this far.
_MOST_WORDS = 100


@dataclass(frozen=True, slots=True)
class Command:
    # Without what only launches it, such as `sudo` or `uv run`.
    words: tuple[str, ...]

    @property
    def name(self) -> str:
        """The program with its subcommand, as in `git commit` or `npm run build`."""
        program, *rest = self.words
        if not _HAS_SUBCOMMANDS.fullmatch(program):
            return program
        depth = 2 if rest[:1] in (["run"], ["compose"], ["pip"], ["pr"]) else 1
        while depth and not (len(rest) >= depth and all(map(_SUBCOMMAND.fullmatch, rest[:depth]))):
            depth -= 1
        return " ".join([program, *rest[:depth]])

    @property
    def arguments(self) -> tuple[str, ...]:
        return self.words[len(self.name.split()) :]

    @property
    def idle(self) -> bool:
        if self.name == "find" and "-delete" in self.words:
            return False
        if (launched := self._launched()) is not None:
            return (command := _command(launched)) is None or command.idle
        return bool(_IDLE.fullmatch(self.name)) or _ONLY_ASKS.get(self.name) in self.words

    @property
    def runs_tests(self) -> bool:
        """By its name or its script, and not by a folder that it is given. Git only passes on a hook's run."""
        scripts = self.arguments[:1] if _INTERPRETER.fullmatch(self.name) else ()
        names = [self.name, *(script.rpartition("/")[2] for script in scripts)]
        is_named = any(map(_TESTS.search, names)) or any(map(_TEST_TASK.fullmatch, self.arguments))
        return is_named and self.words[0] not in ("git", "gh") and not {"add", "install"} & set(self.words)

    def _launched(self) -> list[str] | None:
        """Return the words that `xargs` or a search runs for each item, if this is one that does."""
        program, *rest = self.words[:_MOST_WORDS]
        if program == "xargs":
            while rest and rest[0].startswith("-"):
                rest = rest[2 if _XARGS_OPTION_WITH_VALUE.fullmatch(rest[0]) else 1 :]
            return rest
        return next((rest[n + 1 :] for n, word in enumerate(rest) if word in _RUNS.get(program, ())), None)


@dataclass(frozen=True, slots=True)
class Line:
    commands: tuple[Command, ...] = ()
    # A pipe, `;` or `||` can turn a failure into exit code 0.
    hides_failure: bool = False
    # It writes a file, sets a variable or pipes into more than a filter, even if its commands are idle.
    has_effect: bool = False
    # It changes a file's text, as an editing tool would.
    edits: bool = False

    @property
    def work(self) -> list[Command]:
        return [command for command in self.commands if not command.idle]

    @property
    def only_looks(self) -> bool:
        """Such a line fails as a way of answering "no"."""
        return bool(self.commands) and not self.work


def without_documents(line: str) -> str:
    return _HEREDOC.sub(r"\3", line)


# The calls after a failure are read again as each next one comes.
@lru_cache(maxsize=512)
def parse(line: str) -> Line:
    line = without_documents(line).replace("\\\n", " ").strip()
    writes = any(not found.endswith(("/dev/null", "&1", "&2")) for found in _REDIRECTION.findall(line))
    lexer = shlex.shlex(re.sub(r"(?m)^\s*#.*", "", _REDIRECTION.sub("", line)), None, True, _OPERATORS)
    lexer.whitespace, lexer.whitespace_split, lexer.commenters = " \t\r", True, ""
    try:
        tokens = list(lexer)
    except ValueError:
        return Line()
    groups: list[list[str]] = [[]]
    piped: list[list[str]] = []
    current = groups[0]
    hides_failure = False
    for token in tokens:
        if token and not token.strip(_OPERATORS):
            operator = token.strip("()\n")
            hides_failure |= operator != "&&" and bool(token.strip("()"))
            current = []
            # What follows `||` may never have run, and what follows `|` is not what the line is about.
            if operator != "||":
                (piped if operator == "|" else groups).append(current)
        else:
            current.append(token)
    if any(group[0] in _GRAMMAR for group in groups if group):
        return Line()
    commands = tuple(command for group in groups if (command := _command(group)))
    exports = any(command.name == "export" for command in commands)
    edits = (writes and all(command.idle for command in commands)) or any(
        _IN_PLACE.match(" ".join(command.words[:3])) for command in commands
    )
    return Line(commands, hides_failure, writes or exports or not all(map(_only_filters, piped)), edits)


def _only_filters(words: list[str]) -> bool:
    command = _command(words)
    return command is None or command.idle or words[0] in _GRAMMAR or bool(_FILTER.fullmatch(command.name))


def _command(words: list[str]) -> Command | None:
    while wrapper := _WRAPPER.match(" ".join(word.replace(" ", "_") for word in words[:3])):
        words = words[wrapper[0].count(" ") :]
    while words[:1] == ["git"] and words[1:2] in (["-C"], ["-c"]):
        words = [words[0], *words[3:]]
    if not words or not _PROGRAM.fullmatch(program := words[0].rpartition("/")[2]):
        return None
    return Command((program, *words[1:]))
