import assert from "node:assert/strict";
import { Client, StreamableHTTPClientTransport } from "@modelcontextprotocol/client";
import { mentioned } from "./http.js";
import { later } from "./wait.js";

export const MODERN = "2026-07-28";
export const LEGACY_REVISIONS = ["2025-03-26", "2025-06-18", "2025-11-25"];
export const ERAS = ["legacy", "modern"];

/**
 * The official MCP client, connected: `{client, call(name, args, requestOptions), close()}`.
 * With `t` it is closed when that test ends. The client checks each result against the tool's output schema.
 */
export async function connectAgent(
  server,
  { t, era = "modern", token = server.token, name = "loopback-test", version = "1.0.0", headers, options } = {},
) {
  const client = new Client(
    { name, version },
    { versionNegotiation: { mode: era === "modern" ? { pin: MODERN } : "legacy" }, ...options },
  );
  const requestInit = { headers: { authorization: `Bearer ${token}`, ...headers } };
  await client.connect(new StreamableHTTPClientTransport(new URL("/mcp", server.url), { requestInit }));
  t?.after(() => client.close());
  await client.listTools();
  return {
    client,
    call: (tool, args, requestOptions) => later(client.callTool({ name: tool, arguments: args }, requestOptions)),
    close: () => client.close(),
  };
}

export function textOf(result) {
  return result.content[0].text;
}

/** Asserts that a tool succeeded and returns its `structuredContent`. */
export function resultOf(result) {
  assert.ok(!result.isError, `the tool refused: ${JSON.stringify(result.content).slice(0, 400)}`);
  return result.structuredContent;
}

/** Asserts that a tool refused, in prose that matches each of `mentions`. */
export function toolRefused(result, ...mentions) {
  assert.equal(result.isError, true, `expected a refusal: ${JSON.stringify(result).slice(0, 400)}`);
  assert.equal(result.structuredContent, undefined);
  for (const mention of mentions) mentioned(textOf(result), mention);
  return textOf(result);
}
