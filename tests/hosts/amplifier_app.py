"""A small Amplifier application: real sessions, loader and validators, around a scripted provider.

Run as a program, it reads a plan as JSON on stdin and reports on stdout. See `amplifier.py`.
"""

import asyncio
import atexit
import json
import os
import socket
import subprocess
import sys
import uuid
from pathlib import Path
from types import SimpleNamespace

import yaml
from amplifier_core import AmplifierSession, ToolResult
from amplifier_core.message_models import ChatResponse, TextBlock, ToolCall, ToolCallBlock

CHECKOUT = Path(__file__).parents[2]
STAND_INS = Path(__file__).parent / "amplifier_modules"


def behavior(name):
    """Compose a behavior as foundation does: includes first, and sources from the declaring file."""
    path = CHECKOUT / "behaviors" / f"{name}.yaml"
    declared = yaml.safe_load(path.read_text(encoding="utf-8"))
    composed = {"hooks": {}, "tools": {}, "agents": {}}
    for include in declared.get("includes", []):
        composed = behavior(include["bundle"].removeprefix("stillroom:behaviors/"))
    for section in ("hooks", "tools"):
        for entry in declared.get(section, []):
            composed[section][entry["module"]] = {**entry, "source": str(path.parent / entry["source"])}
    composed["agents"] |= {agent: {} for agent in declared.get("agents", {}).get("include", [])}
    return composed


class Resolver:
    def resolve(self, module_id, source_hint=None, profile_hint=None):
        return SimpleNamespace(resolve=lambda: Path(source_hint or STAND_INS / module_id).resolve())


class Provider:
    """Each step is a reply, a `{"tool", "input"}` call, or a list of a text and a call."""

    name = "scripted"

    def __init__(self, steps):
        self.steps, self.requests = list(steps), []

    async def complete(self, request, **options):
        self.requests.append([message.model_dump(exclude_none=True) for message in request.messages])
        step = self.steps.pop(0) if self.steps else "Done."
        parts = step if isinstance(step, list) else [step]
        calls = [
            ToolCall(id=f"call_{uuid.uuid4().hex}", name=part["tool"], arguments=part["input"])
            for part in parts
            if isinstance(part, dict)
        ]
        content = [TextBlock(text=part) for part in parts if isinstance(part, str)]
        content += [ToolCallBlock(id=call.id, name=call.name, input=call.arguments) for call in calls]
        return ChatResponse(content=content, tool_calls=calls)


class App:
    """One session and its children. `plan` is described at `Amplifier.run`."""

    def __init__(self, plan, project):
        self.plan, self.project = plan, project
        self.children = []

    async def open(self, steps, **identity):
        composed = behavior(self.plan.get("behavior", "memory"))
        for module in self.plan.get("without", []):
            del composed["hooks"][module]
        for module, config in self.plan.get("config", {}).items():
            composed["tools" if module.startswith("tool") else "hooks"][module]["config"] = config
        own = {"orchestrator": "scripted_loop", "context": "listed_context", **self.plan.get("session", {})}
        modules = {section: list(composed[section].values()) for section in ("hooks", "tools")}
        session = AmplifierSession({"session": own, "agents": composed["agents"], **modules}, **identity)
        coordinator, provider = session.coordinator, Provider(steps)
        await coordinator.mount("module-source-resolver", Resolver())
        coordinator.register_capability("session.working_dir", self.project)
        if self.plan.get("spawn", True):
            coordinator.register_capability("session.spawn", self.spawn)
        await session.initialize()
        await coordinator.mount("providers", provider, name=provider.name)

        async def delegate(arguments):
            answer = await self.spawn(arguments["agent"], arguments["instruction"], session, {})
            return ToolResult(output={"response": answer["output"]})

        for name, execute in (("bash", self.bash), ("read_file", self.read_file), ("delegate", delegate)):
            await coordinator.mount("tools", SimpleNamespace(name=name, execute=execute), name=name)
        return session, provider

    async def spawn(self, agent_name, instruction, parent_session, agent_configs):
        child_id = f"{uuid.uuid4().hex}_{agent_name.replace(':', '-')}"
        steps = self.plan.get("agents", {}).get(agent_name, [])
        child, provider = await self.open(steps, session_id=child_id, parent_id=parent_session.session_id)
        output = await child.execute(instruction)
        await child.cleanup()
        self.children.append({"agent": agent_name, "session_id": child_id, "requests": provider.requests})
        return {"output": output, "session_id": child_id}

    async def bash(self, arguments):
        done = subprocess.run(
            arguments["command"], shell=True, cwd=self.project, capture_output=True, text=True
        )
        output = {"stdout": done.stdout, "stderr": done.stderr, "returncode": done.returncode}
        return ToolResult(success=done.returncode == 0, output=output)

    async def read_file(self, arguments):
        return ToolResult(
            output={**arguments, "content": Path(self.project, arguments["file_path"]).read_text()}
        )

    async def run(self):
        session, provider = await self.open(self.plan.get("steps", []))
        coordinator = session.coordinator
        context, palace = coordinator.get("context"), coordinator.get("tools").get("palace")
        handlers = [name for names in coordinator.hooks.list_handlers().values() for name in names]
        await context.set_messages(self.plan.get("history", []))
        for prompt in self.plan.get("prompts", []):
            if prompt == "/compact":
                await context.set_messages([{"role": "user", "content": "A summary of the dugong talk."}])
                await coordinator.hooks.emit("context:compaction", {})
            else:
                await session.execute(prompt)
        messages = await context.get_messages()
        await session.cleanup()
        return {
            "session_id": session.session_id,
            "requests": provider.requests,
            "messages": messages,
            "children": self.children,
            "handlers": handlers,
            "schema": palace and palace.input_schema,
        }


async def main():
    plan = json.load(sys.stdin)
    if [name for _, name in socket.if_nameindex()] != ["lo"]:
        sys.exit("refusing to run the host: there are interfaces other than loopback")
    json.dump([await App(session, plan["project"]).run() for session in plan["sessions"]], sys.stdout)


if __name__ == "__main__":
    asyncio.run(main())
    sys.stdout.flush()
    # amplifier_core's native threads can crash the interpreter's teardown. This ends the process just before
    # it, once Python has waited for the hooks' threads.
    atexit.register(os._exit, 0)
