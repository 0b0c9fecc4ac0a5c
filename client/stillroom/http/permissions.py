"""What a caller over HTTP may ask for. It follows from the marks in the declarations."""

import os
import re
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

from stillroom.http.replies import Refused
from stillroom.local.keys import Access
from stillroom_events.coordination.folder import checkout
from stillroom_events.errors import StillroomError
from stillroom_events.home import Home
from stillroom_events.operations.base import Operation, Reach

_OUTSIDE = "outside the folders that the server's `http_folders` setting allows"
_PYTHON = re.compile(r"python[\d.]*t?")


def is_served(operation: Operation[Any, Any]) -> bool:
    return operation.served or not operation.local


class Permissions:
    def __init__(self, home: Home, folders: Sequence[str]) -> None:
        self._home = _real(home.path)
        expanded = [os.path.expanduser(folder) for folder in folders]
        if not all(map(os.path.isabs, expanded)):
            raise StillroomError("bad setting `http_folders`: give absolute paths")
        self._folders = [_real(folder) for folder in expanded]

    def check(self, access: Access, operation: Operation[Any, Any], arguments: dict[str, Any]) -> None:
        if not is_served(operation):
            raise Refused(403, f"only on the server's own machine: run `stillroom {operation.name}` there")
        if access.read_only and operation.access != "read":
            raise Refused(403, f"the key is read-only, and {operation.name} writes")
        try:
            request = operation.parse(arguments)
        except StillroomError as error:
            raise Refused(422, str(error)) from None
        for name, field in operation.request.model_fields.items():
            value = getattr(request, name)
            if value is None or value is False:
                continue
            if Reach.MACHINE in field.metadata:
                raise Refused(403, f"`{name}` works only on the server's own machine")
            if Reach.RECORDS in field.metadata and access.read_only:
                raise Refused(403, f"the key is read-only, and `{name}` makes {operation.name} write")
            if Reach.PROJECT in field.metadata:
                self._check_project(name, value)
            if Reach.PATH in field.metadata:
                for path in value if isinstance(value, list) else [value]:
                    self._check_tree(name, path)

    def allows_project(self, folder: str) -> bool:
        try:
            self._check_project("project", folder)
        except Refused:
            return False
        return True

    def _check_project(self, name: str, given: str) -> None:
        top = checkout(str(self._resolved(name, given)))
        if top and not self._allows(Path(top)):
            raise Refused(403, f"`{name}` is in a checkout that starts {_OUTSIDE}")

    def _check_tree(self, name: str, given: str) -> None:
        waiting, seen = [self._resolved(name, given)], set()
        while waiting:
            if (root := waiting.pop()) in seen:
                continue
            seen.add(root)
            if self._home.is_relative_to(root):
                raise Refused(403, f"`{name}` reaches Stillroom's own folder")
            for link in _links(root):
                target = _real(link)
                # Every virtual environment links to its interpreter, and nothing reads that.
                if (
                    _PYTHON.fullmatch(os.path.basename(link))
                    and _PYTHON.fullmatch(target.name)
                    and target.is_file()
                ):
                    continue
                if not self._allows(target):
                    raise Refused(403, f"`{name}` holds a link that leads {_OUTSIDE}: {link}")
                waiting.append(target)

    def _resolved(self, name: str, given: str) -> Path:
        # The same answer whether or not it exists.
        try:
            if os.path.isabs(given) and self._allows(real := _real(given)):
                return real
        except ValueError:
            pass  # No file can have this name.
        raise Refused(403, f"`{name}` is not an absolute path, or is {_OUTSIDE}")

    def _allows(self, real: Path) -> bool:
        return any(map(real.is_relative_to, self._folders)) and not real.is_relative_to(self._home)


def _real(path: str) -> Path:
    return Path(os.path.realpath(path))


def _links(root: Path) -> Iterator[str]:
    for folder, folders, files in os.walk(root):
        yield from filter(os.path.islink, (os.path.join(folder, name) for name in folders + files))
