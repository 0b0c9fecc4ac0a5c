"""For `diagnose`: mount the `palace` tool as Amplifier would, make the call on stdin, and print its result."""

import asyncio
import json
import sys

from amplifier_core import AmplifierSession

from stillroom.amplifier.tool import PalaceTool, mount
from stillroom_events.home import probes


async def main() -> None:
    # The session is never started, so these two modules are only named.
    plan = {"session": {"orchestrator": "none", "context": "none"}}
    coordinator = AmplifierSession(plan, session_id=probes.SESSION_PREFIX).coordinator
    await mount(coordinator)
    result = await coordinator.get("tools")[PalaceTool.name].execute(json.load(sys.stdin))
    if not result.success:
        sys.exit(result.error["message"])
    print(json.dumps(result.output))


if __name__ == "__main__":
    asyncio.run(main())
