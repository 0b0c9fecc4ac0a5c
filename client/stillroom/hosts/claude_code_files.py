"""The files that an install puts in Claude Code's folder: the agents, the skills and a link for the plugin."""

import os
import re
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from stillroom_events.errors import StillroomError
from stillroom_events.home import write_atomically

_MARK = b"<!-- `stillroom install` replaces and `stillroom uninstall` removes this file while it has this line. -->"
# The plugin's launcher stands aside while this leads to a hook.
_LINK = ".stillroom-hook"
_PATTERNS = ("agents/stillroom-*.md", "skills/stillroom*/SKILL.md", "skills/verify-docs/SKILL.md")


def install(folder: Path, hook: Path, warnings: list[str]) -> bool:
    """Bring the files up to date, and say whether any changed."""
    wanted, link = dict(_wanted(folder)), folder / _LINK
    with _reported():
        changed = _remove([path for path in _ours(folder) if path not in wanted])
        for path, content in wanted.items():
            found = path.read_bytes() if path.exists() else None
            if found is not None and _MARK not in found:
                warnings.append(f"{path} is yours, and was kept")
            elif found != content:
                path.parent.mkdir(parents=True, exist_ok=True)
                write_atomically(str(path), content)
                changed = True
        if not link.is_symlink() or link.readlink() != hook:
            link.unlink(missing_ok=True)
            link.symlink_to(hook)
            changed = True
    return changed


def uninstall(folder: Path) -> bool:
    with _reported():
        changed = _remove(_ours(folder))
        if linked := (folder / _LINK).is_symlink():
            (folder / _LINK).unlink()
    return changed or linked


def _wanted(folder: Path) -> Iterator[tuple[Path, bytes]]:
    package = Path(__file__).parent.parent
    # A wheel carries the bundle inside the package. An editable install uses the checkout's.
    bundle = package / "bundle" if (package / "bundle").is_dir() else package.parents[1] / "bundle"
    for source in sorted(bundle.glob("agents/*.md")):
        # A user's agents share one namespace, where a plugin's get its name as a prefix.
        content = re.sub(rb"(?m)^name: ", b"name: stillroom-", source.read_bytes(), count=1)
        yield folder / "agents" / f"stillroom-{source.name}", b"%s\n%s\n" % (content, _MARK)
    for source in sorted(bundle.glob("skills/*/SKILL.md")):
        yield folder / source.relative_to(bundle), b"%s\n%s\n" % (source.read_bytes(), _MARK)


def _ours(folder: Path) -> list[Path]:
    found = (path for pattern in _PATTERNS for path in folder.glob(pattern))
    return [path for path in found if path.is_file() and _MARK in path.read_bytes()]


def _remove(paths: list[Path]) -> bool:
    for path in paths:
        path.unlink()
        # Only empty folders go, and never Claude Code's own.
        with suppress(OSError):
            os.rmdir(path.parent)
            if path.name == "SKILL.md":
                os.rmdir(path.parents[1])
    return bool(paths)


@contextmanager
def _reported() -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise StillroomError(f"cannot change {error.filename}: {error.strerror}") from error
