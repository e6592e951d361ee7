import assert from "node:assert/strict";
import { rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";

// The helpers read which command to start as they load.
process.env.CONFINED_BINARY = process.env.LOOPBACK_TEST_BINARY ?? join(import.meta.dirname, "../../dist/bin/loopback");
process.env.LOOPBACK_TEST_BINARY = join(import.meta.dirname, "on-small-disk");
const { arrived, askWhen, collect, later, ok, openAsk, ownServer, question, RED, refused, reply, sleep, watch } =
  await import("../support/index.js");

test("on a full disk reads work, and writes are refused by name", { skip: process.platform !== "linux" }, async (t) => {
  const server = await ownServer(t);
  const { api } = server;
  const answered = await openAsk(api);
  await reply(api, answered);
  const input = question();
  const waiting = later(api.put("/agent/questions", input));
  const { id } = await arrived(api, input);
  const due = await openAsk(api, question({ expiresInSeconds: 2 }));

  const filler = `/proc/${server.processIds()[0]}/root${server.data}/filler`;
  assert.throws(() => writeFileSync(filler, Buffer.alloc(8 << 20)), { code: "ENOSPC" });
  // The last page of the log may have room for a small write.
  await api.put("/agent/questions", question({ context: "x".repeat(100_000), waitSeconds: 0 }));
  await sleep(2000);

  assert.equal(ok(await api.get("/snapshot")).recent.at(-1).id, answered);
  assert.match((await api.get("/export")).text, new RegExp(answered));
  assert.deepEqual((await collect(api, answered)).reply, RED);
  await watch(server, { t });
  refused(await api.post(`/asks/${id}/reply`, RED), 507, "storage.full", /disk/);
  refused(await api.put("/agent/questions", question()), 507, "storage.full", /disk/);

  rmSync(filler);
  await reply(api, id);
  assert.deepEqual(ok(await waiting).reply, RED);
  await askWhen(api, due, ({ closedReason }) => closedReason === "expired");
});
