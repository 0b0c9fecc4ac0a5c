"""What a call says about its output: `printenv DB_PASSWORD` prints a secret with no name beside it."""

from __future__ import annotations

from stillroom_events.masking.names import AMBIGUOUS, compiled, secrecy

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator

    from stillroom_events.masking.patterns import Span

PATH_FIELDS = ("file_path", "filePath", "absolute_path", "notebook_path", "path")
TARGET_FIELDS = ("command", "pattern", *PATH_FIELDS, "url", "query")
_HINTS = ("pass", "secret", "token", "key", "vault", "op read", "mnemonic", "pw", "credential")
_PRINTS_SECRET = (
    r"\b(?:vault (?:kv get|read)|op read|(?:go)?pass show|bw get password|gh auth token"
    r"|print-(?:access|identity)-token"
    r"|get-login-password|get-secret-value|secrets versions access|keyvault secret show|secret-tool lookup"
    r"|doppler secrets get|find-\w+-password"
    r"|(?:kubectl|oc)\b[^\n;&|]{0,200} get secrets?\b[^\n;&]{0,200}(?:\.data|base64))"
)
_NAMED = (
    r"\b(?:printenv|config(?::| )get|configure get|output(?: -raw)?) ([\w.:/-]+)"
    r"""|\b(?:echo|printf)(?: -n| ["']?%s\S{0,4})? ["']?\$\{?(\w+)\}?["']?(?=\s*(?:$|[;&\n]|\| ?base64))"""
    r"""|\b(?:jq|yq) (?:-r )?["']?[\w.]*\.(\w+)["']?(?!\S)"""
)
_READ = (
    r"""(?:^(?=\S*[/\\.]\S+$)|\b(?:cat|head|tail|less|base64 -d)(?: -\w+(?: \d+)?)* )["']?([\w~$./\\:-]+)"""
)
# A line's number from a file reader, then a lone value or a row of a table.
_ROW = r"(?m)^(?: {0,9}\d{1,7}[→\t])?(?:([\w.-]{1,80}) {2,80}+)?(\S[^\r\n]*)"
_NO_VALUE = (
    r"(?i)[=-]{2,}(?: |$)|(?:/?[\w.-]+/)+[\w.-]+\.[a-z]{2,4}(?::|$)"
    r"|[{}\[\]],?$|</?[\w-]+>|exit code|error\b|warning\b"
    r"|\(?no (?:output|value)|\(\w+ completed|[\w/]+: \S+ |#"
    r"|(?:value|null|true|false|n/a|<nil>|ok|done|(?:un|not )?set)$|secret/|\""
)
_METADATA = ("created_time", "custom_metadata", "deletion_time", "destroyed", "version", "refresh_interval")


def in_output(target: str, output: str) -> Iterator[Span]:
    """`target` is the call's command, or the path that it read."""
    lowered = target.lower()
    if not any(hint in lowered for hint in _HINTS):
        return
    # A document or a message only mentions a command.
    target = compiled(r"""(?s)<<-? ?['"]?(\w++).*?(?:\n\1\b|\Z)| -m "[^"]*+\"""").sub("", target)
    if "pgpass" in lowered:
        for row in compiled(
            r"(?m)^(?:[^\s:#]|(?<=\d)\t| (?=[ \d]))+:[\d*]+:[^\s:]+:[^\s:]+:([^\r\n]+)"
        ).finditer(output):
            yield *row.span(1), "password"
    elif _prints_secret(target):
        is_alone = not compiled(r"&&|;|\n").search(target) and output.strip().count("\n") == 0
        for row in compiled(_ROW).finditer(output):
            value = row[2].rstrip()
            is_value = " " not in value or is_alone or (row[1] and "vault" in lowered)
            is_named = compiled(r"[A-Za-z_]\w*=[^=]|.*\[masked:").match(value)
            if is_value and not is_named and row[1] not in _METADATA and not compiled(_NO_VALUE).match(value):
                yield row.start(2), row.start(2) + len(value), "secret"


def _prints_secret(target: str) -> bool:
    if compiled(_PRINTS_SECRET).search(target):
        return True
    names = (found[found.lastindex or 0] for found in compiled(_NAMED).finditer(target))
    if any(secrecy(name) or "mnemonic" in name.lower() for name in names):
        return True
    return any(_holds_secret(found[1].replace("\\", "/")) for found in compiled(_READ).finditer(target))


def _holds_secret(path: str) -> bool:
    folder, _, name = path.rpartition("/")
    name = name.lstrip(".").removesuffix(".txt")
    if "." in name:
        return name.endswith((".secret", ".token", ".password"))
    if name == "passwd":
        return False
    strength = secrecy(name)
    return folder.endswith("secrets") or name.endswith("token") or strength not in (None, AMBIGUOUS)
