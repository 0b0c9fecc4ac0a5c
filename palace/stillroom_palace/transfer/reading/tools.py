"""Tool calls and their results as text, the same whichever host or route reports them."""

import re
from collections.abc import Iterator
from dataclasses import dataclass

from stillroom_events.hosts import OWN_AGENTS
from stillroom_events.masking import mask, mask_fields
from stillroom_events.masking.outputs import PATH_FIELDS, TARGET_FIELDS, in_output
from stillroom_events.operations import OPERATIONS
from stillroom_events.wire.amplifier_messages import OWN_TOOL
from stillroom_palace.model.entries import Content, Kind, Skip, masked, storable, well_formed
from stillroom_palace.model.foresight import knowing

RECALLED = Skip("recalled_memory")
LONGEST_TARGET = 1000

# The kinds of a tool's call and of its result, by its name in lower case.
_KINDS = {
    name: kinds
    for names, kinds in (
        ("edit multiedit notebookedit write edit_file write_file apply_patch", (Kind.EDIT, Kind.RECEIPT)),
        ("replace strreplace patch create", (Kind.EDIT, Kind.RECEIPT)),
        ("read notebookread read_file readfile read_many_files view", (Kind.CALL, Kind.READ)),
        ("todo todowrite taskcreate taskupdate update_plan write_todos", (Kind.TODO, Kind.RECEIPT)),
        ("exitplanmode", (Kind.PLAN, Kind.RECEIPT)),
        ("agent subagent task sendmessage delegate spawn_agent invoke_agent", (Kind.DELEGATION, Kind.OUTPUT)),
        ("askuserquestion", (Kind.CALL, Kind.FEEDBACK)),
    )
    for name in names.split()
}
_AGENT_FIELDS = ("subagent_type", "agent_type", "agent")
_PATCHED_FILE = re.compile(r"^\*\*\* (?:Add|Update|Delete) File: (.+)", re.MULTILINE)
_REFUSAL = "The user doesn't want to proceed with this tool use."
_GIVES_A_REASON = re.compile(r"the user said:|reason for the rejection:")
# The commands whose output can be told from that of others.
_SHAPES = {
    **dict.fromkeys(
        ("search", "get", "drawers"),
        re.compile(r"(?m)^.{0,300}  \[[\da-f]{16}\]\r?$(?:\n(?:    .*|\r?$))*\n?"),
    ),
    "recap": re.compile(
        r"(?m)^(?:Asked|Last asked|Done|Said before the work was cut off|Edited|(?:Open|Decided) \(.*?\)): .*\n?"
    ),
}
_RESHAPED = re.compile(
    r"stillroom [^;&\n]{0,1000}?(?:--json|\|(?!\|| ?head))|stillroom +--json|\$\(stillroom"
    # Into a file that a later step may show in part, or through a pipe at the end of a group or loop.
    r"|stillroom [^;&\n]{0,1000}?(?<!2)>(?!>? ?/dev/null)|stillroom (?s:.*)(?:[)}]|\bdone)\s*\|(?!\|| ?head)"
)
_QUOTED = re.compile(r"""<<-? ?['"]?(\w++).*?(?:\n\1\b|\Z)|'[^']*+'|"(?:[^"\\]|\\.)*+\"""", re.DOTALL)
_SETS_THE_SCENE = re.compile(r"\s*(?:$|[)}]|(?:cd|export|source|for|done|fi|true|sleep)\b|echo\b[^>]*$)")
_BETWEEN_STEPS = re.compile(r"&&|\|\||[;\n]|(?<![>|])&(?!>)")
_TO_FORGET = re.compile(
    r"""(stillroom +(?:--json +)?forget\b)(?:'[^']*+'|"(?:[^"\\]|\\.)*+"|\\\n|[^;&|\n])*+"""
)
_COMMAND = re.compile(
    r"(?:^|[;&|({\n]|\b(?:if|do|then|else|run|uvx|env|exec|time|xargs|timeout \w+) |-m )"
    r"\s*(?:\w+=\S* +){0,8}(?:[\w.~/$-]{0,200}/)?stillroom +(?:--json +)?([a-z-]+)"
)


@dataclass(frozen=True, slots=True)
class Call:
    """What a result needs to know about its call."""

    tool: str
    target: str | None
    room: str
    # It consults the palace, so filing it would store what is already there.
    own: bool


UNKNOWN_CALL = Call("tool", None, "tool", False)


def describe_call(call_id: str, tool: str, arguments: object) -> tuple[Call, Content | Skip]:
    found: set[str] = set()
    # The writer gets the masked call, and has no use for what was worked out on the way.
    with knowing({}):
        fields = (
            mask_fields(arguments, found, masked) if isinstance(arguments, dict) else {"input": arguments}
        )
    lead = next((name for name in TARGET_FIELDS if isinstance(fields.get(name), str)), None)
    target = storable(str(fields.pop(lead)), "tool") if lead else ""
    if lead == "command" and "forget" in _own_commands(target):
        # The call is filed after the erasure, and would bring the words back.
        target = _TO_FORGET.sub(r"\1 … ", target).rstrip()
    room = re.split(r"[/\\]", target)[-1] if lead in PATH_FIELDS else ""
    kind = _KINDS.get(tool.lower(), (Kind.CALL,))[0]
    own = (
        tool == OWN_TOOL
        # Each host has its own way to put an MCP server's name into a tool's.
        or (tool.startswith(("mcp_", "stillroom")) and "stillroom" in tool)
        or (lead == "command" and prints_memory(target) and not _does_more(target))
        or (kind is Kind.DELEGATION and any(fields.get(name) in OWN_AGENTS for name in _AGENT_FIELDS))
    )
    if own:
        return Call(tool, None, "tool", own), RECALLED
    room, start = (room or tool.lower())[:100] or "tool", target[:LONGEST_TARGET] or None
    text = "\n".join([f"{tool} {target}".rstrip(), *_lines("", fields)])
    content = Content("tool", kind, text, room, tool, start, call_id or None, secrets=frozenset(found))
    if lead == "command" and not _can_be_told_apart(target):
        # The call is work, and is kept. Its output would bring memory back in.
        return Call(tool, None, room, own=True), content
    return Call(tool, start, room, own=False), content


def describe_result(call_id: str, call: Call, output: str, *, failed: bool) -> Content | Skip:
    if call.own:
        return RECALLED
    for name in _printers(call.target or "") & _SHAPES.keys():
        output = _SHAPES[name].sub("", output)
    kind = _KINDS.get(call.tool.lower(), (Kind.CALL, Kind.OUTPUT))[1]
    if failed and output.startswith(_REFUSAL):
        kind = Kind.FEEDBACK if _GIVES_A_REASON.search(output) else Kind.RECEIPT
    elif failed:
        kind = Kind.ERROR
    found: set[str] = set()
    if call.target and any(in_output(call.target, output)):
        output = mask(output, "tool", found, call.target)
    return Content(
        "tool",
        kind,
        output,
        call.room,
        call.tool,
        call.target,
        call_id or None,
        is_result=True,
        secrets=frozenset(found),
    )


def locate(tool: str, arguments: object) -> Content:
    """Return a call's kind and path alone, for a quick look at where a session worked."""
    fields = arguments if isinstance(arguments, dict) else {}
    path = next((fields[name] for name in PATH_FIELDS if isinstance(fields.get(name), str)), "")
    kind = _KINDS.get(tool.lower(), (Kind.CALL,))[0]
    return Content("tool", kind, "", target=well_formed(path[:LONGEST_TARGET]))


def patched_file(patch: str) -> str | None:
    """Return the first file that a patch names."""
    return found[1].strip() if (found := _PATCHED_FILE.search(patch)) else None


def prints_memory(command: str) -> bool:
    return bool(_own_commands(command))


def _own_commands(command: str) -> set[str]:
    names = _COMMAND.findall(_as_run(command)) if "stillroom" in command else ()
    return {name for name in names if name in OPERATIONS and OPERATIONS[name].prints != "no_memory"}


def _as_run(command: str) -> str:
    """Leave out quoted text and documents, which only mention a command."""
    return _QUOTED.sub(lambda found: found[0] if "$(stillroom" in found[0] else "''", command)


def _printers(command: str) -> set[str]:
    return {name for name in _own_commands(command) if OPERATIONS[name].prints == "memory"}


def _can_be_told_apart(command: str) -> bool:
    """Tell whether any memory in the output will have a shape by which it can be left out."""
    if not (printers := _printers(command)):
        return True
    is_plain = len(command) <= LONGEST_TARGET and not _RESHAPED.search(_as_run(command).replace("2>&1", ""))
    return is_plain and printers <= _SHAPES.keys()


def _does_more(command: str) -> bool:
    # What follows our command in a pipe only reshapes its output, but what feeds it is work.
    starts = (step.partition("|")[0] for step in _BETWEEN_STEPS.split(_as_run(command)))
    return any(not (_COMMAND.search(start) or _SETS_THE_SCENE.match(start)) for start in starts)


def _lines(name: str, value: object) -> Iterator[str]:
    """Write arguments without JSON's escapes, so that their text stays verbatim and searchable."""
    if isinstance(value, dict):
        for key, inner in value.items():
            yield from _lines(key, inner)
    elif isinstance(value, list):
        for inner in value:
            yield from _lines(name, inner)
    elif value is not None:
        yield f"{name}:\n{value}" if "\n" in str(value) else f"{name}: {value}"
