"""`everask mcp`, through the SDK's own client."""

import asyncio
import os
import sys
from concurrent.futures import ThreadPoolExecutor

from mcp import Client, StdioServerParameters


async def converse(folder):
    arguments = ["-m", "everask", "mcp", "-w", str(folder), "--user", "bo"]
    async with Client(
        StdioServerParameters(command=sys.executable, args=arguments, env=dict(os.environ))
    ) as client:

        async def call(tool, **arguments):
            return (await client.call_tool(tool, arguments)).structured_content

        assert {tool.name for tool in (await client.list_tools()).tools} == {"ask", "schema", "feedback"}
        assert "call sign" in [entry["label"] for entry in (await call("schema"))["properties"]]
        unsure = await call("ask", question="How do I hail Petrel?")
        assert (unsure["confident"], unsure["reason"]) == (False, 'I couldn\'t place "hail".')
        refused = await client.call_tool("feedback", {"reply": unsure["reply"]})
        assert refused.is_error
        assert "exactly one" in refused.content[0].text
        lesson = (await call("feedback", reply=unsure["reply"], answers=["KX-4411"]))["lesson"]
        assert (lesson["user"], lesson["reading"]) == ("bo", "the call sign of Petrel")
        sure = await call("ask", question="And Sea Lark?", after=unsure["reply"])
        assert (sure["confident"], sure["candidates"][0]["rows"]) == (True, [["KX-4410"]])


def test_an_assistant_asks_sees_the_schema_and_gives_feedback(folder):
    with ThreadPoolExecutor(1) as thread:  # Playwright may have an event loop in this one
        thread.submit(asyncio.run, converse(folder)).result()
