import assert from "node:assert/strict";
import { execFile } from "node:child_process";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { promisify } from "node:util";
import { ok, ownServer, ROOT, until } from "../support/index.js";

test("the example runs to its end, and all it did outlives a kill", async (t) => {
  const server = await ownServer(t);
  const env = { ...process.env, LOOPBACK_URL: server.url, LOOPBACK_TOKEN: server.token };
  await promisify(execFile)(process.execPath, [join(ROOT, "examples/walkthrough.ts")], { env, timeout: 120_000 });
  const snapshot = await until(async () => {
    const current = ok(await server.api.get("/snapshot"));
    return current.recent.every(({ thread, waiting }) => thread.at(-1).deliveredAt && !waiting) && current;
  });

  const asks = snapshot.recent.toReversed();
  assert.deepEqual(
    asks.map(({ kind, thread }) => [kind, ...thread.map((entry) => entry.reply?.outcome ?? "agent")]),
    [
      ["question", "answered"],
      ["review", "follow_up", "agent", "changes_requested"],
      ["review", "approved"],
      ["briefing", "responded", "agent", "responded"],
    ],
  );
  assert.equal(asks[2].revises, asks[1].id);
  const [diff, image] = asks[1].prompt.content;
  assert.match(diff.diff, /^diff --git /);

  await server.restart();
  assert.deepEqual(ok(await server.api.get("/snapshot")), snapshot);
  assert.deepEqual(
    (await server.api.get(`/files/${image.uploadId}`)).bytes,
    readFileSync(join(ROOT, "examples/sample.png")),
  );
});
