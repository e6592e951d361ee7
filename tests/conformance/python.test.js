import assert from "node:assert/strict";
import { execFile } from "node:child_process";
import { join } from "node:path";
import { test } from "node:test";
import { promisify } from "node:util";
import { arrived, delivered, MODERN, pinnedTool, question, RED, reply, sharedServer } from "../support/index.js";

const python = process.env.LOOPBACK_TEST_PYTHON ?? join(pinnedTool("pypi", "mcp"), "python");
const server = sharedServer();

for (const [mode, expectedRevision] of [
  ["auto", MODERN],
  ["legacy", "2025-11-25"],
]) {
  test(`the Python SDK completes an ask over ${expectedRevision}`, async () => {
    const input = question();
    const run = promisify(execFile)(python, [
      join(import.meta.dirname, "ask.py"),
      `${server.url}/mcp`,
      server.token,
      mode,
      JSON.stringify(input),
    ]);
    const [{ stdout }, { id }] = await Promise.all([
      run,
      arrived(server.api, input).then(({ id }) => reply(server.api, id)),
    ]);
    const { revision, result } = JSON.parse(stdout);
    assert.deepEqual([revision, result.askId, result.reply], [expectedRevision, id, RED]);
    await delivered(server.api, id);
  });
}
