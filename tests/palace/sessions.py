"""Sessions filed straight into a palace, for the tests of what is derived from tool calls."""

from itertools import count

from stillroom_palace.knowledge import derived
from stillroom_palace.model.entries import Content, Kind, Origin
from stillroom_palace.transfer.ingest import Ingest
from stillroom_palace.transfer.reading.base import Record
from stillroom_palace.transfer.reading.tools import describe_call, describe_result

MORNING = 1_741_165_200  # 2025-03-05 09:00 UTC
_calls = count()


def said(role, text):
    return [Content(role, Kind.MESSAGE, text)]


def tool(name, output, failed, **arguments):
    call_id = f"call{next(_calls)}"
    call, content = describe_call(call_id, name, arguments)
    return [content, describe_result(call_id, call, output, failed=failed)]


def run(command, output="ok"):
    return tool("Bash", output, False, command=command)


def fail(command, output):
    return tool("Bash", f"Exit code 1\n{output}", True, command=command)


def edit(path, new="new", output="The file has been updated.", failed=False):
    return tool("Edit", output, failed, file_path=path, old_string="old", new_string=new)


class Sessions:
    def __init__(self, palace, start=MORNING):
        self.palace, self._clock = palace, count(start)

    def file(self, *steps, session="s1", wing="shop", agent=None, backwards=False):
        """File one record at a time, with the passes keeping up as they do in a live session."""
        moments = [(next(self._clock), content) for step in steps for content in step]
        for at, content in reversed(moments) if backwards else moments:
            Ingest(self.palace, wing=wing).records([Record(Origin(at, f"r{at}", session, agent), [content])])
            self.settle()

    def settle(self):
        while derived.catch_up(self.palace):
            pass
