"""Handshake's live half: does memory that the worker holds come back through each installed surface?"""

import json
import os
import threading
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass

from stillroom.connection import Ask
from stillroom.local.diagnosis import surfaces
from stillroom.local.diagnosis.surfaces import Errand, NotTried
from stillroom_events.errors import StillroomError
from stillroom_events.exclusion import Exclusion
from stillroom_events.home import Home
from stillroom_events.home.config import Config
from stillroom_events.home.project import ELSEWHERE
from stillroom_events.masking import mask
from stillroom_events.operations.diagnosis import Category, Diagnose, Reading
from stillroom_events.readings import brief, category, reading

_WINGS_TRIED = 5
_SKIPPED = "live calls were skipped, on request or for a read-only key"
_NO_AGENT = "no agent could be called, and the event log holds too few live sessions; `stillroom install` connects one"
_HTTP = "live_http"
# However many requests a server gets, it starts one set of programs at a time.
_turn = threading.Lock()


@dataclass(frozen=True)
class _Surface:
    name: str
    label: str
    call: Callable[[Errand], str]
    remedy: str


_REINSTALL = "run `stillroom doctor`, then `stillroom install claude-code` or install the plugin again"
_SURFACES = (
    _Surface("live_hooks", "Claude Code's hooks", surfaces.hooks, _REINSTALL),
    _Surface("live_mcp", "the MCP server", surfaces.mcp_server, _REINSTALL),
    _Surface(
        "live_amplifier", "Amplifier's tool", surfaces.amplifier_tool, "add the bundle to Amplifier again"
    ),
    _Surface(_HTTP, "the HTTP server", surfaces.http_server, "stop it, and run `stillroom serve` again"),
)


@dataclass(frozen=True)
class _Known:
    """What the worker itself answers. A surface is held to that, so weak recall is not blamed on it."""

    errand: Errand
    briefed: list[str]
    found: list[str]


def with_live_calls(logged: Category, home: Home, request: Diagnose, ask: Ask) -> Category:
    """Return the category with a reading for each surface in front of the event log's."""
    known = None if request.skip_live else _known(home, request.wing, ask)
    if known is None:
        reason = _SKIPPED if request.skip_live else "the palace holds nothing to ask for"
        outcomes = [(_reading(surface, None, reason), "") for surface in _SURFACES]
    else:
        with _turn, ThreadPoolExecutor(len(_SURFACES), "surface") as pool:
            # A hook gives up quickly, so it must not share the processor with the other programs' start.
            hooks, *others = _SURFACES
            outcomes = [_try(hooks, known)]
            outcomes += pool.map(lambda surface: _try(surface, known), others)
    faults = [fault for _, fault in outcomes if fault]
    readings = [*(each for each, _ in outcomes), *logged.readings]
    found = category("handshake", readings, [*faults, *logged.examples], _NO_AGENT)
    # The viewer starts the HTTP server, so its answer does not show that any model gets memory.
    by_agents = [each for each in readings if each.name != _HTTP]
    if found.status == "good" and category("handshake", by_agents).status != "good":
        return found.model_copy(update={"status": "not measurable", "reason": _NO_AGENT})
    return found


def _known(home: Home, wing: str | None, ask: Ask) -> _Known | None:
    plan, searchable = ask("rooms", {"wing": wing}), None
    for name in sorted(plan["wings"], key=lambda name: -sum(plan["wings"][name].values()))[:_WINGS_TRIED]:
        if any(map(Exclusion(Config(home).items("exclude")).covers, plan["folders"].get(name, []))):
            continue  # Agents are refused it.
        # A stand-in, so that no hook reads or writes in the project's folder.
        project = ELSEWHERE + json.dumps([plan["folders"].get(name, [os.sep + name])[0], ""])
        briefed = ask("wake-up", {"project": project})["drawer_ids"]
        for drawer in ask("drawers", {"wing": name, "limit": 1})["drawers"]:
            search = {"query": brief(drawer["text"], 200) or name, "wing": name}
            found = [hit["drawer_id"] for hit in ask("search", {**search, "limit": 3})["results"]]
            known = _Known(Errand(home, project, search), briefed, found)
            if briefed and found:
                return known
            searchable = searchable or (known if found else None)
    return searchable


def _try(surface: _Surface, known: _Known) -> tuple[Reading, str]:
    expected = known.briefed if surface.call is surfaces.hooks else known.found
    if not expected:
        return _reading(surface, None, "no wing has a briefing to ask for"), ""
    try:
        answer = surface.call(known.errand)
        if not any(drawer_id in answer for drawer_id in expected):
            raise StillroomError(f"the answer lacks the drawer {expected[0]}: {brief(answer, 120)}")
    except NotTried as reason:
        return _reading(surface, None, str(reason)), ""
    except (StillroomError, OSError) as error:
        return _reading(surface, 0), f"Through {surface.label}: {mask(str(error))}"
    return _reading(surface, 1), ""


def _reading(surface: _Surface, value: int | None, reason: str | None = None) -> Reading:
    return reading(
        surface.name,
        f"Memory returned by {surface.label}",
        value,
        unit="share",
        sample=int(value is not None),
        better="higher",
        threshold=1,
        next_step=surface.remedy,
        reason=reason,
    )
