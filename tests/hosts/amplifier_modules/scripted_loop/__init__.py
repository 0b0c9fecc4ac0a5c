"""An orchestrator with the events and injection rules of loop-streaming, which is not on PyPI."""

import json

from amplifier_core.message_models import ChatRequest, Message

__amplifier_module_type__ = "orchestrator"


class Loop:
    async def execute(self, prompt, context, providers, tools, hooks, coordinator=None):
        waiting = []

        async def emit(event, data):
            result = await hooks.emit(event, data)
            result = await coordinator.process_hook_result(result, event, data.get("tool_name", "loop"))
            if result.action == "inject_context" and result.ephemeral and event != "tool:pre":
                waiting.append({"role": result.context_injection_role, "content": result.context_injection})

        await emit("prompt:submit", {"prompt": prompt})
        await context.add_message({"role": "user", "content": prompt})
        name, provider = next(iter(providers.items()))
        for turn in range(1, 500):
            await emit("provider:request", {"provider": name, "iteration": turn})
            view = await context.get_messages_for_request() + waiting
            waiting.clear()
            reply = await provider.complete(ChatRequest(messages=[Message(**message) for message in view]))
            blocks = [block.model_dump(exclude_none=True) for block in reply.content]
            await context.add_message({"role": "assistant", "content": blocks})
            if not reply.tool_calls:
                break
            for call in reply.tool_calls:
                data = {"tool_name": call.name, "tool_call_id": call.id, "tool_input": call.arguments}
                await emit("tool:pre", data)
                result = await tools[call.name].execute(call.arguments)
                await emit("tool:post", {**data, "result": result.model_dump()})
                output = json.dumps(result.model_dump())
                await context.add_message({"role": "tool", "tool_call_id": call.id, "content": output})
        await hooks.emit("orchestrator:complete", {"turn_count": turn, "status": "success"})
        return "".join(block.get("text", "") for block in blocks)


async def mount(coordinator, config=None):
    await coordinator.mount("orchestrator", Loop())
