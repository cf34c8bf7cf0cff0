"""The official Python client, current or 1.x, against a real Remit. `sdk_clients.py` runs it."""

import asyncio
import contextlib
import json
import sys
from importlib.metadata import version
from urllib.parse import parse_qsl, urlsplit

import mcp
from mcp.client.auth import OAuthClientProvider
from mcp.client.stdio import stdio_client
from mcp.client.streamable_http import streamable_http_client
from mcp.shared import auth

CURRENT = not version("mcp").startswith("1.")
if CURRENT:
    import httpx2 as httpx
else:
    import httpx

JOB = json.loads(sys.argv[1])


class Memory:
    tokens = client = None

    async def get_tokens(self):
        return self.tokens

    async def set_tokens(self, tokens):
        self.tokens = tokens

    async def get_client_info(self):
        return self.client

    async def set_client_info(self, client):
        self.client = client


def oauth():
    returned = {}

    async def consent(url):
        async with httpx.AsyncClient(headers=JOB["browser"], trust_env=False) as browser:
            assert "Allow" in (await browser.get(url)).text
            reply = await browser.post(url, data=JOB["consent"])
        returned.update(parse_qsl(urlsplit(reply.headers["location"]).query))

    async def code():
        if CURRENT:
            return auth.AuthorizationCodeResult(**returned)
        return returned["code"], returned["state"]

    details = auth.OAuthClientMetadata(client_name="SDK", redirect_uris=["http://localhost:1/back"])
    return OAuthClientProvider(JOB["url"], details, Memory(), consent, code)


async def elicit(context, params):
    content = None if getattr(params, "mode", "") == "url" else {"vendor": "Asked For"}
    return mcp.types.ElicitResult(action="accept", content=content)


@contextlib.asynccontextmanager
async def connected(way, mode):
    async with contextlib.AsyncExitStack() as stack:
        if way == "stdio":
            command, *arguments = JOB["command"]
            transport = stdio_client(mcp.StdioServerParameters(command=command, args=arguments))
        else:
            bearer = {"headers": {"Authorization": f"Bearer {JOB['token']}"}}
            options = {"auth": oauth()} if way == "oauth" else bearer
            http = await stack.enter_async_context(httpx.AsyncClient(trust_env=False, **options))
            transport = streamable_http_client(JOB["url"], http_client=http)
        if CURRENT:
            client = mcp.Client(transport, mode=mode, elicitation_callback=elicit)
            yield await stack.enter_async_context(client)
        else:
            reading, writing, *_ = await stack.enter_async_context(transport)
            session = mcp.ClientSession(reading, writing, elicitation_callback=elicit)
            await (await stack.enter_async_context(session)).initialize()
            yield session


async def drive(client):
    """The client itself checks each result against the tool's output schema."""
    assert {name for name, _, _ in JOB["calls"]} <= {
        t.name for t in (await client.list_tools()).tools
    }
    for name, arguments, expected in JOB["calls"]:
        result = (await client.call_tool(name, arguments)).model_dump(by_alias=True)
        found = "error" if result["isError"] else result["structuredContent"].get("status", "ok")
        assert expected in (found, "any"), (name, result)
    for resource in (await client.list_resources()).resources:
        assert (await client.read_resource(resource.uri)).contents
    for prompt in (await client.list_prompts()).prompts:
        assert (await client.get_prompt(prompt.name)).messages


async def main():
    for mode in ("auto", "legacy") if CURRENT else ("legacy",):
        for way in ("http", "stdio", "oauth"):
            async with connected(way, mode) as client:
                await drive(client)
            print(f"ok: Python {version('mcp')}, {mode}, {way}")


asyncio.run(main())
