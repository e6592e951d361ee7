"""Asks one question with the official Python SDK and prints the structured result: ask.py URL TOKEN MODE ARGUMENTS"""

import asyncio
import json
import sys

import httpx2
from mcp import Client
from mcp.client.streamable_http import streamable_http_client


async def ask(url: str, token: str, mode: str, arguments: str) -> None:
    headers = {"Authorization": f"Bearer {token}"}
    async with httpx2.AsyncClient(headers=headers, timeout=120, trust_env=False) as http:
        async with Client(streamable_http_client(url, http_client=http), mode=mode) as client:
            result = await client.call_tool("ask_question", json.loads(arguments))
            print(json.dumps({"revision": client.protocol_version, "result": result.structured_content}))


asyncio.run(ask(*sys.argv[1:]))
