"""The dependencies that a package manager's command adds or removes."""

import re
from collections.abc import Iterator

from stillroom_palace.knowledge.calls.shell import Command

_MANAGERS = r"(?:npm|pnpm|yarn|bun|uv|uv pip|pip3?|poetry|pdm|cargo|bundle|composer|go)"
_ADDS = re.compile(rf"(?!(?:cargo|go|bundle) install){_MANAGERS} (?:add|install|i|get|require)")
_REMOVES = re.compile(rf"{_MANAGERS} (?:remove|uninstall|rm)")
_NOT_THE_PROJECTS = frozenset({"-g", "--global", "--user", "--dry-run", "--help", "-h"})
# Any other flag may take a value, which must not pass for a package.
_PLAIN_FLAG = re.compile(r"-[DUEOPSdqvy]+|--(?:save[\w-]*|dev|upgrade|quiet|exact|yes|force|no-[\w-]+|.*=.*)")
_REQUIREMENT = re.compile(r"((?:@[\w.-]+/)?[A-Za-z][\w./-]*)(?:\[[\w,-]*\])?(?:[@=<>~!^:][^/]*)?")
_FILE = re.compile(r".*\.(?:txt|whl|tgz|gz|zip|toml)|.*/")
_INSTALLERS = ("pip", "setuptools", "wheel")


def added(command: Command) -> list[str]:
    return list(_named(command)) if _ADDS.fullmatch(command.name) else []


def removed(command: Command) -> list[str]:
    return list(_named(command)) if _REMOVES.fullmatch(command.name) else []


def _named(command: Command) -> Iterator[str]:
    if _NOT_THE_PROJECTS.intersection(command.arguments):
        return
    is_value = False
    for word in command.arguments:
        found = None if is_value else _REQUIREMENT.fullmatch(word)
        if found and not _FILE.fullmatch(found[1]) and found[1] not in _INSTALLERS:
            yield found[1]
        is_value = word.startswith("-") and not _PLAIN_FLAG.fullmatch(word)
