import asyncio
import os
import sys
from contextlib import closing

from mcp import Client, StdioServerParameters

from docmill.runtime import Runtime
from docmill.server.mcp import create_server
from tests.support.site import prose

HANDBOOK = f"""# Handbook

## Travel

A taxi fare is refunded within thirty days.

{prose(1, 80)}

The last word on travel.

## Parking

Bicycles go in the cellar.
"""


def test_the_sdk_client_lists_and_calls_the_tools_under_a_key(service, site):
    site.write("open/handbook.md", HANDBOOK)
    site.write("closed/pay.md", "The taxi fare of the director is zanzibar.")
    site.ingest("open", tenant="acme")
    site.ingest("closed", tenant="acme", roles=["board"])
    [secret] = site.mill.search("taxi", tenant="acme", roles=["board"], documents=["pay.md"]).hits
    variables = {**os.environ, "DOCMILL_KEY": service.key(tenant="acme", roles=[], write=False)}
    command = StdioServerParameters(
        command=sys.executable, args=["-m", "docmill", "mcp"], env=variables
    )

    async def talk():
        async with Client(command) as client:

            async def call(name, **arguments):
                return (await client.call_tool(name, arguments)).structured_content

            tools = (await client.list_tools()).tools
            assert {tool.name for tool in tools} == {"search", "ask", "read_section"}
            assert not any({"tenant", "roles"} & set(t.input_schema["properties"]) for t in tools)

            hits = (await call("search", query="taxi fare", k=50, roles=["board"]))["hits"]
            assert {hit["document"] for hit in hits} == {"handbook.md"}
            answer = await call("ask", question="When is a taxi fare refunded?")
            assert "thirty days" in answer["answer"]

            first = await call("read_section", block_id=answer["citations"][0]["block_id"])
            rest = await call("read_section", block_id=first["next"], onward=True)
            text = " ".join(block["text"] for block in first["blocks"] + rest["blocks"])
            assert text.count("thirty days") == text.count("last word") == 1
            assert "Bicycles" not in text and rest["next"] is None

            hidden = await client.call_tool("read_section", {"block_id": secret.id})
            unknown = await client.call_tool("read_section", {"block_id": "nonsense"})
            assert hidden.is_error and hidden.content == unknown.content

            site.sql("DELETE FROM docmill.keys")
            refused = await client.call_tool("search", {"query": "taxi"})
            assert refused.is_error and "key" in refused.content[0].text

    async def read_as_the_board(runtime):
        async with Client(create_server(runtime, lambda: ("acme", ["board"]))) as client:
            return await client.call_tool("read_section", {"block_id": secret.id})

    asyncio.run(talk())
    with closing(Runtime(site.mill.settings)) as runtime:
        assert "zanzibar" in asyncio.run(read_as_the_board(runtime)).content[0].text


def test_a_key_cannot_be_widened_by_options(site, monkeypatch):
    monkeypatch.setenv("DOCMILL_KEY", "any")
    result = site.command("mcp", "--role", "board")
    assert result.returncode and "DOCMILL_KEY decides" in result.stderr
