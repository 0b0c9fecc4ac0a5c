"""Which of a project's files are worth reading, and why the others are not."""

import os
import re
import subprocess
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from fnmatch import translate
from pathlib import Path, PurePath

from pathspec import GitIgnoreSpec

from stillroom_events.home.project import common_git_dir

LARGEST_BYTES = 1_000_000
IGNORED, OTHER_FORMAT, _SIDE_FILE = "ignored", "other_format", "history_side_file"
_MINIFIED_LINE = 1000
_PROSE = (".md", ".markdown", ".mdx", ".rst", ".txt", ".adoc", ".org", ".tex")
_NEVER_WALKED = frozenset(
    ".git .hg .svn node_modules __pycache__ .mypy_cache .pytest_cache .ruff_cache .tox".split()
)
_SECRET_FOLDERS = frozenset(".ssh .gnupg .aws .kube .docker .secrets".split())
# A virtual environment and a palace, whatever their folders are called.
_MARKS_OF_TOOLS = ("pyvenv.cfg", "palace.sqlite3")


def _any_of(patterns: str) -> re.Pattern[str]:
    return re.compile("|".join(map(translate, patterns.split())), re.IGNORECASE)


_SECRET = _any_of(
    """.env .env.* .env-* *.env .envrc .dev.vars *.pem *.key *.p8 *.p12 *.pfx *.jks *.keystore *.ppk *.kdbx *.gpg
    id_rsa* id_dsa* id_ecdsa* id_ed25519* .netrc _netrc .npmrc .pypirc .pgpass .htpasswd .git-credentials
    .dockercfg .vault-token kubeconfig *.tfvars *.tfvars.json *.tfstate *.tfstate.* *.secret *.secrets
    client_secret*.json service[-_]account*.json"""
)
# `secrets.py` is code about secrets, and `secrets.yaml` holds them.
_SECRET_DATA = re.compile(
    r"(?:.*[._-])?(?:secrets?|credentials?|passwords?)(?:(?:\.\w+)?\.(?:json|ya?ml|toml|ini|txt|csv|xml|conf|cfg|properties))?",
    re.IGNORECASE,
)
_LOCK = _any_of(
    "*.lock *.lockb *.lockfile *-lock.json *-lock.yaml *.lock.json *.lock.hcl npm-shrinkwrap.json go.sum"
)
_MINIFIED = _any_of("*.min.js *.min.mjs *.min.css *.js.map *.css.map")


def is_secret(path: PurePath) -> bool:
    named = _SECRET.match(path.name) or _SECRET_DATA.fullmatch(path.name)
    return bool(named) or path.parent.name in _SECRET_FOLDERS


def reason_by_name(path: Path) -> str | None:
    if is_secret(path):
        return "secret_file"
    if path.name.endswith(".meta.json") and os.path.exists(str(path).removesuffix("meta.json") + "jsonl"):
        return _SIDE_FILE
    # A log of records, or a history that no source can read. Neither is text to quote.
    if path.suffix == ".jsonl":
        return "unknown_format"
    return "lock_file" if _LOCK.match(path.name) else "minified" if _MINIFIED.match(path.name) else None


def reason_by_text(path: Path, text: str) -> str | None:
    if "\0" in text:
        return "binary"
    if not text.strip():
        return "empty"
    # Prose is often written a paragraph to a line.
    is_minified = path.suffix.lower() not in _PROSE and len(text) > _MINIFIED_LINE * (text.count("\n") + 1)
    return "minified" if is_minified else None


@dataclass(frozen=True)
class _Rules:
    """The ignore files in force in one folder, each with the folder that it speaks of. The nearest comes first."""

    specs: tuple[tuple[Path, GitIgnoreSpec], ...] = ()

    def entering(self, folder: Path) -> "_Rules":
        specs, files = self.specs, [folder / ".gitignore"]
        if (folder / ".git").exists() and (git_dir := common_git_dir(str(folder))):
            # A repository within another answers to its own rules alone.
            specs, files = (), [_personal_ignore_file(folder), Path(git_dir, "info", "exclude"), *files]
        for file in files:
            if file.is_file() and not file.is_symlink():
                lines = file.read_text("utf-8-sig", errors="surrogateescape").split("\n")
                specs = ((folder, GitIgnoreSpec.from_lines(filter(_is_pattern, lines))), *specs)
        return _Rules(specs)

    def ignores(self, path: Path, *, is_folder: bool) -> bool:
        for folder, spec in self.specs:
            below = "/".join(path.parts[len(folder.parts) :]) + ("/" if is_folder else "")
            if (verdict := spec.check_file(below).include) is not None:
                return verdict
        return False


def _personal_ignore_file(checkout: Path) -> Path:
    """Where people list the private files that they keep in every repository."""
    named = b""
    with suppress(OSError, subprocess.TimeoutExpired):
        command = ["git", "config", "--path", "--get", "core.excludesFile"]
        named = subprocess.run(command, cwd=checkout, capture_output=True, timeout=5).stdout.rstrip(b"\n")
    usual = Path(os.environ.get("XDG_CONFIG_HOME") or Path.home() / ".config", "git", "ignore")
    # Dotfiles are often links.
    return Path(os.path.realpath(checkout / os.fsdecode(named) if named else usual))


def _is_pattern(line: str) -> bool:
    # Git passes over a line that it cannot read.
    try:
        GitIgnoreSpec.from_lines([line])
    except (ValueError, re.error):
        return False
    return True


def walk(root: Path, is_claimed: Callable[[Path], bool]) -> Iterator[tuple[Path, str | OSError | None]]:
    """Yield each file below a folder, with the reason to leave it out if its place gives one.

    A folder that is left out is yielded in place of its files. No link is followed: what one points to is
    either outside the project, or is found under its own name. `is_claimed` tells what another source reads.
    """
    rules = _Rules()
    checkout = next((folder for folder in (root, *root.parents) if (folder / ".git").exists()), root)
    if common_git_dir(str(root)):
        for folder in reversed(root.parents):
            if folder.is_relative_to(checkout):
                rules = rules.entering(folder)
    # Whoever names an ignored folder wants it read.
    yield from _below(root, _Rules() if rules.ignores(root, is_folder=True) else rules, is_claimed)


def _below(
    folder: Path, rules: _Rules, is_claimed: Callable[[Path], bool]
) -> Iterator[tuple[Path, str | OSError | None]]:
    try:
        rules = rules.entering(folder)
        children = sorted(os.scandir(folder), key=lambda child: child.name)
    except OSError as error:
        yield folder, error
        return
    for child in children:
        path, is_folder = Path(child.path), child.is_dir(follow_symlinks=False)
        if child.name == ".git":
            continue
        if child.is_symlink():
            yield path, "symlink"
        elif not (is_folder or child.is_file()):
            yield path, "special_file"
        elif rules.ignores(path, is_folder=is_folder):
            # A history that an agent keeps in the project is usually ignored, and still wanted.
            yield path, OTHER_FORMAT if not is_folder and is_claimed(path) else IGNORED
        elif is_folder and (reason := _reason_for_folder(path)):
            yield path, reason
        elif is_claimed(path):
            yield path, OTHER_FORMAT
        elif is_folder:
            yield from _below(path, rules, is_claimed)
        else:
            yield path, None


def _reason_for_folder(path: Path) -> str | None:
    if path.name in _SECRET_FOLDERS:
        return "secret_file"
    if path.name == "tool-results" and os.path.exists(f"{path.parent}.jsonl"):
        return _SIDE_FILE
    is_tools = path.name in _NEVER_WALKED or any(os.path.exists(path / mark) for mark in _MARKS_OF_TOOLS)
    return IGNORED if is_tools else None
