"""The capture job, as a hook makes it and the worker reads it. Queued jobs last, so a new field needs a default."""

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import dataclass_transform
else:

    def dataclass_transform(**options):
        return lambda base: base


@dataclass_transform(kw_only_default=True)
class Fields:
    """Typed like a dataclass, whose import would cost more than a whole hook. `vars` has the given fields."""

    def __init__(self, **fields: object) -> None:
        vars(self).update(fields)


class Happening(Fields):
    """A "message", or a "tool" call with its output."""

    type: str
    text: str
    role: str = "assistant"
    turn: str = ""
    id: str = ""
    name: str = ""
    input: object = None
    failed: bool = False

    def has_chars(self, least: int) -> bool:
        return len(self.text) >= least or len(str(vars(self))) >= least


class Capture(Fields):
    host: str
    session_id: str
    project: str
    at: float
    agent_id: str | None = None
    transcripts: tuple[str, ...] = ()
    happenings: tuple[Happening, ...]
    branch: str | None = None
    headless: bool = False
    ended: bool = False
    # The session's own settings, which the worker cannot see.
    emit_events: bool = True
    exclude: tuple[str, ...] = ()
    handoff: bool = True
    handoff_emit_events: bool = True


def said(role: str, text: str, turn: str = "") -> Happening:
    return Happening(type="message", role=role, text=text, turn=turn)


def used_tool(call_id: str, name: str, arguments: object, output: str, *, failed: bool) -> Happening:
    return Happening(type="tool", id=call_id, name=name, input=arguments, text=output, failed=failed)
