import assert from "node:assert/strict";
import { execFile } from "node:child_process";
import { join } from "node:path";
import { test } from "node:test";
import { promisify } from "node:util";
import { arrived, delivered, MODERN, question, RED, reply, sharedServer } from "../support/index.js";

const server = sharedServer();

for (const [mode, expectedRevision] of [
  ["auto", MODERN],
  ["legacy", "2025-11-25"],
]) {
  test(`the Python SDK completes an ask over ${expectedRevision}`, async () => {
    const python = process.env.LOOPBACK_TEST_PYTHON;
    assert.ok(python, "LOOPBACK_TEST_PYTHON must name a Python that has the package `mcp`; `make test-node` sets it");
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
