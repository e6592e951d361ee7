// Webhooks, and through them the outbox: retries, order, and independence of channels.
import assert from "node:assert/strict";
import { test } from "node:test";
import { Webhook } from "standardwebhooks";
import {
  collect,
  editStorage,
  followUp,
  ok,
  openAsk,
  ownServer,
  question,
  RED,
  reply,
  sharedServer,
  until,
} from "../support/index.js";
import { addWebhook, channelOf, drained, LOCAL, lastError, QUICK, startReceiver } from "./receivers.js";

const server = sharedServer(QUICK);
const verified = (hook, { body, headers }) => new Webhook(hook.secret).verify(body.toString(), headers);
const eventsOf = (hook) => hook.requests.map((request) => verified(hook, request));
const idOf = ({ headers }) => headers["webhook-id"];

test("opened, replied and closed arrive signed and in order", async (t) => {
  const hook = await addWebhook(t, server.api);
  const input = question({ question: "Größe? 🎉" });
  const askId = await openAsk(server.api, input);
  await openAsk(server.api, input);
  await reply(server.api, askId, followUp());
  ok(await server.api.put("/agent/follow-ups", { askId, answer: "So.", waitSeconds: 0 }));
  await reply(server.api, askId);
  await collect(server.api, askId);
  await drained(server.api, hook.id);

  const events = eventsOf(hook);
  assert.deepEqual(
    events.map(({ type, data }) => [type, data.ask.status, data.entry?.reply]),
    [
      ["ask.opened", "awaiting_human", undefined],
      ["ask.replied", "awaiting_agent", followUp()],
      ["ask.replied", "closed", RED],
      ["ask.closed", "closed", undefined],
    ],
  );
  const { space, url, ask } = events[0].data;
  assert.deepEqual([space, url, ask.title], ["default", `${server.url}/w/default/asks/${askId}`, input.question]);
  assert.equal(new Set(hook.requests.map(idOf)).size, 4);
  assert.throws(() => verified(hook, { ...hook.requests[0], body: hook.requests[1].body }));
  assert.ok(!(await server.api.get("/channels")).text.includes(hook.secret.slice(6)));
});

test("an expiry is a close without a reply", async (t) => {
  const hook = await addWebhook(t, server.api);
  await openAsk(server.api, question({ expiresInSeconds: 1 }));
  const { type, data } = verified(hook, await hook.nth(2));
  assert.deepEqual([type, data.ask.closedReason], ["ask.closed", "expired"]);
});

test("hideText leaves the title and the reply out", async (t) => {
  const hook = await addWebhook(t, server.api, { hideText: true });
  const id = await openAsk(server.api, question({ question: "A secret?" }));
  await reply(server.api, id, { ...RED, text: "secret" });
  await hook.nth(3);
  assert.doesNotMatch(JSON.stringify(eventsOf(hook)), /secret|Red/);
});

test("with the receiver down and the server killed, the event arrives under the same id", async (t) => {
  const own = await ownServer(t, QUICK);
  const hook = await addWebhook(t, own.api, { answer: () => [503] });
  const id = await openAsk(own.api);
  const refusedOnce = await hook.nth(1);
  hook.down();
  await until(async () => /reached/.test(await lastError(own.api, hook.id)));
  await own.kill();

  const before = hook.requests.length;
  hook.answer = () => [204];
  await hook.up();
  // No request wakes the space: its alarm has to.
  await own.start();
  const arrived = await hook.nth(before + 1);
  assert.equal(idOf(arrived), idOf(refusedOnce));
  assert.equal(verified(hook, arrived).data.ask.id, id);
  await drained(own.api, hook.id);
  assert.equal((await channelOf(own.api, hook.id)).lastError, undefined);
});

test("an attempt that a crash cuts short is made again", async (t) => {
  const own = await ownServer(t, QUICK);
  const hook = await addWebhook(t, own.api, { answer: () => undefined });
  await openAsk(own.api);
  await hook.nth(1);
  hook.answer = () => [204];
  await own.restart();
  assert.equal(idOf(await hook.nth(2)), idOf(hook.requests[0]));
});

test("retries back off, and wait for Retry-After", async (t) => {
  const answers = [[500], [500], [500], [429, { "retry-after": "2" }]];
  const hook = await addWebhook(t, server.api, { answer: () => answers.shift() ?? [200] });
  await reply(server.api, await openAsk(server.api));
  await drained(server.api, hook.id);
  for (const [index, least] of [100, 200, 400, 2000].entries()) {
    const gap = hook.requests[index + 1].at - hook.requests[index].at;
    assert.ok(gap >= least - 5, `retry ${index + 1} came after ${gap} ms`);
  }
  assert.deepEqual(
    eventsOf(hook)
      .slice(4)
      .map(({ type }) => type),
    ["ask.opened", "ask.replied", "ask.closed"],
  );
});

test("an event that is always refused does not hold up the rest for good", async (t) => {
  const own = await ownServer(t, { ...LOCAL, LOOPBACK_NOTIFY_SECOND_MS: "1" });
  const hook = await addWebhook(t, own.api, { answer: ({ body }) => [body.includes("ask.opened") ? 400 : 200] });
  await reply(own.api, await openAsk(own.api));
  await until(() => eventsOf(hook).some(({ type }) => type === "ask.closed"));
});

test("an endpoint that hangs delays no ask, reply, expiry or other channel", async (t) => {
  const stuck = await addWebhook(t, server.api, { answer: () => undefined });
  const hook = await addWebhook(t, server.api);
  await openAsk(server.api, question({ expiresInSeconds: 1 }));
  await stuck.nth(1);
  await reply(server.api, await openAsk(server.api));
  await hook.nth(5);
  // All that happened before the first attempt had even timed out.
  const { lastError: error, pending } = await channelOf(server.api, stuck.id);
  assert.deepEqual([error, pending, stuck.requests.length], [undefined, 5, 1]);
  assert.match(await lastError(server.api, stuck.id), /in time/);
});

test("a redirect is a failure, and is not followed", async (t) => {
  const elsewhere = await startReceiver(t);
  const hook = await addWebhook(t, server.api, { answer: () => [307, { location: elsewhere.url }] });
  await openAsk(server.api);
  assert.match(await lastError(server.api, hook.id), /307.*redirect/);
  assert.match(ok(await server.api.post(`/channels/${hook.id}/test`)).error, /redirect/);
  assert.deepEqual(elsewhere.requests, []);
});

test("a test that gets through ends the backoff", async (t) => {
  const hook = await addWebhook(t, server.api, { answer: () => [503, { "retry-after": "3600" }] });
  await openAsk(server.api);
  await lastError(server.api, hook.id);
  hook.answer = () => [200];
  assert.deepEqual(ok(await server.api.post(`/channels/${hook.id}/test`)), { delivered: true });
  await drained(server.api, hook.id);
  assert.deepEqual(
    eventsOf(hook).map(({ type }) => type),
    ["ask.opened", "channel.test", "ask.opened"],
  );
});

test("an event is given up after three days, and a damaged channel harms no other", async (t) => {
  const own = await ownServer(t, QUICK);
  const later = () => [503, { "retry-after": "3600" }];
  const [hook, damaged] = [await addWebhook(t, own.api, { answer: later }), await addWebhook(t, own.api)];
  await openAsk(own.api);
  await lastError(own.api, hook.id);
  await drained(own.api, damaged.id);
  hook.answer = () => [200];
  await editStorage(own, (db) => {
    db.exec("UPDATE outbox SET created_at = created_at - 3 * 86400000, due_at = 0; UPDATE channels SET resume_at = 0");
    db.prepare("UPDATE channels SET target = '{' WHERE id = ?").run(damaged.id);
  });
  const id = await openAsk(own.api);
  await drained(own.api, hook.id);
  assert.deepEqual(
    eventsOf(hook)
      .slice(1)
      .map(({ data }) => data.ask.id),
    [id],
  );
  assert.match(await lastError(own.api, damaged.id), /damaged/);
});

test("the oldest event goes once 5,000 are queued behind it", async (t) => {
  const own = await ownServer(t, QUICK);
  const hook = await addWebhook(t, own.api, { answer: () => [503, { "retry-after": "3600" }] });
  await openAsk(own.api);
  await lastError(own.api, hook.id);
  await editStorage(own, (db) =>
    db.exec(`WITH RECURSIVE places (place) AS (SELECT 2 UNION ALL SELECT place + 1 FROM places WHERE place < 4999)
      INSERT INTO outbox SELECT channel, place, place, kind, ask, body, created_at, due_at, 0, NULL FROM outbox, places`),
  );
  for (const _ask of ["fills the queue", "overflows it"]) {
    await openAsk(own.api);
    assert.equal((await channelOf(own.api, hook.id)).pending, 5000);
  }
  assert.equal((await editStorage(own, (db) => db.prepare("SELECT min(number) AS n FROM outbox").get())).n, 2);
});
