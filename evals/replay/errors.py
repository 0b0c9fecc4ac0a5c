"""What counts as the same error. It shares nothing with the product, which it is there to judge."""

import re

_WORDS = 5
_COLOUR = re.compile(r"\x1b\[[0-9;?]*[A-Za-z]")
_QUOTES = re.compile(r"""[\s"'`‘’“”()\[\]{}<>,;=|]+""")
_PATH_OR_FILE = re.compile(r"[/\\]|\w\.[A-Za-z]|^\.\w")
_WORD = re.compile(r"[^\W\d_]+")
# A script runner's echo of its command, an excerpt of source code, and the host's own line.
_NOT_OUTPUT = re.compile(r"\s*(?:[$>] |\d+ +[│|]|(?:raise|throw|return) |Exit code \d+\s*$)")
_MISUSE = (
    r"not found|no such|no matches|no module|not recognized|unrecognized|unknown (?:\w+ )?(?:option|flag|\w*command)"
    r"|illegal option|invalid option|unexpected argument|missing script|denied|refused|blocked|not allowed"
)
_TROUBLE = re.compile(
    rf"\b(?:{_MISUSE}|\w*errors?|err|\w*exception|fail(?:s|ed|ure|ures)?|fatal|panic(?:ked)?|cannot|can t|unable"
    r"|(?:could|does|did|is|are) ?n(?:o| )t|invalid|illegal|unknown|unexpected|undefined|missing|rejected|conflict"
    r"|ignored|aborted|aborting|timed out|already exists)\b"
)
_CHECK = re.compile(
    r"\b(?:tests?|spec|lint|\w+lint|check|typecheck|vet|clippy|fmt|format|pytest|jest|vitest|rspec|mypy|ruff|tsc)\b"
)
_CHECK_REPORT = re.compile(
    r"\b\d+ (?:tests? )?(?:fail(?:ed|ing|ures?)?|problems?)\b|\bFound \d+ (?:errors?|warnings?)|^(?:--- )?FAIL\b"
    r"|\.\w+[:(]\d+[:,]\d+\)?:? +(?:- )?(?:error|warning)",
    re.MULTILINE,
)
_ARGUMENTS = re.compile(r"""<<.*|"[^"]*"|'[^']*'|\s--?\w[\w-]*""", re.DOTALL)


def words(line: str) -> str:
    """Return a line's words, without paths, file names and numbers."""
    tokens = _QUOTES.split(_COLOUR.sub("", line).lower())
    return " ".join(
        word for token in tokens if not _PATH_OR_FILE.search(token) for word in _WORD.findall(token)
    )


def trouble_line(output: str) -> str | None:
    lines = _COLOUR.sub("", output).splitlines()
    return next(
        (line.strip() for line in lines if not _NOT_OUTPUT.match(line) and _TROUBLE.search(words(line))), None
    )


def error(line: str) -> str:
    return " ".join(words(line).split()[:_WORDS])


def quotes(text: str, error: str) -> bool:
    return any(f" {error} " in f" {words(line)} " for line in text.splitlines())


def is_ordinary(command: str, output: str) -> bool:
    """Tell whether tests or a linter ran and found fault, as opposed to being called in the wrong way."""
    if _CHECK_REPORT.search(_COLOUR.sub("", output)):
        return True
    trouble = words(trouble_line(output) or "")
    # A commit hook's check is named only in the output.
    named = _CHECK.search(words(_ARGUMENTS.sub("", command))) or _CHECK.search(trouble)
    return bool(named) and not re.search(_MISUSE, trouble)
