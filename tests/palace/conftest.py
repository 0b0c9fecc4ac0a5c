import tempfile
from contextlib import ExitStack, closing

import pytest

from stillroom_events.home import Home
from stillroom_palace.palace import Palace


@pytest.fixture
def new_palace(tmp_path):
    with ExitStack() as stack:
        yield lambda: stack.enter_context(closing(Palace(Home(tempfile.mkdtemp(dir=tmp_path)))))


@pytest.fixture
def palace(new_palace):
    return new_palace()


@pytest.fixture
def out(tmp_path):
    return tmp_path / "out"
