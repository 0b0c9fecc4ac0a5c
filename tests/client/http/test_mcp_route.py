"""MCP over streamable HTTP, as the official client sees it."""

import asyncio

import httpx2
import mcp
import pytest
from mcp import types
from mcp.client.streamable_http import streamable_http_client

from stillroom import Client

pytestmark = pytest.mark.parametrize("mode", ["auto", "legacy"])


def talk(served, key, conversation, **options):
    async def run():
        async with (
            httpx2.AsyncClient(
                headers={"Authorization": f"Bearer {key}"}, timeout=120, trust_env=False
            ) as http,
            mcp.Client(streamable_http_client(f"{served.url}/mcp", http_client=http), **options) as client,
        ):
            return await conversation(client)

    return asyncio.run(run())


def test_a_read_only_key_gets_the_tools_that_read(served, reader, wing, mode):
    async def writing(client):
        assert "general" in (await client.call_tool("remember", {"text": f"rowan {wing}"})).content[0].text

    async def reading(client):
        assert {tool.name for tool in (await client.list_tools()).tools} == {
            "search",
            "get",
            "browse",
            "facts",
        }
        assert (await client.call_tool("remember", {"text": "rowan"})).is_error
        assert f"rowan {wing}" in (await client.call_tool("search", {"query": wing})).content[0].text

    talk(served, served.key, writing, mode=mode)
    talk(served, reader.headers["X-API-Key"], reading, mode=mode)


def test_an_excluded_projects_wing_is_closed(served, wing, mode):
    (folder := served.rig.root / wing).mkdir()
    Client(served.rig.home, project=folder).call("remember", text=f"merger {wing}")

    async def finds(client):
        return f"merger {wing}" in (await client.call_tool("search", {"query": wing})).content[0].text

    assert talk(served, served.key, finds, mode=mode)
    settings = (served.rig.home / "config.toml").read_text()
    served.rig.configure(f'exclude = ["{folder}"]\n{settings}')
    try:
        assert not talk(served, served.key, finds, mode=mode)
        assert served.call("search", query=wing, wing=wing)["results"]
    finally:
        served.rig.configure(settings)


def test_erasing_needs_the_users_word(served, wing, mode):
    drawer = served.call("remember", text=f"hawthorn {wing}", wing=wing)["drawer_id"]

    def survives(answer):
        async def asked(context, question):
            assert drawer in question.message
            return answer

        async def forgetting(client):
            await client.call_tool("forget", {"drawer_ids": [drawer]})

        talk(served, served.key, forgetting, mode=mode, elicitation_callback=asked if answer else None)
        return served.http.post("/api/get", json={"drawer_id": drawer}).is_success

    assert survives(None) and survives(types.ElicitResult(action="decline"))
    assert not survives(types.ElicitResult(action="accept", content={"confirm": True}))
