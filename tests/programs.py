"""Programs that tests need and pip cannot install."""

import os
import shutil
from typing import NoReturn

import pytest

# Read at import, before any fixture clears the STILLROOM_ variables.
_CHOSEN = {key: value for key, value in os.environ.items() if key.startswith("STILLROOM_TEST_")}


def require(name: str) -> str:
    """The program's absolute path, from STILLROOM_TEST_<NAME> or else PATH."""
    variable = "STILLROOM_TEST_" + name.upper().replace("-", "_")
    # `ip` lives in sbin, which an ordinary user's PATH may lack.
    search = os.pathsep.join([*os.get_exec_path(), "/usr/sbin", "/sbin"])
    path = shutil.which(_CHOSEN.get(variable) or name, path=search)
    if path is None:
        unavailable(f"{name} is not installed: put it on PATH or set {variable}")
    return os.path.abspath(path)


def unavailable(reason: str) -> NoReturn:
    """Skip on a laptop. Fail in CI, where a skip would hide a broken set-up."""
    if os.environ.get("CI") == "true":
        pytest.fail(reason, pytrace=False)
    pytest.skip(reason)
