// States that take an hour or a month to reach, made by winding back the times in a stopped server's database.
import assert from "node:assert/strict";
import { before, test } from "node:test";
import {
  cardsFor,
  editStorage,
  modernCaller,
  ok,
  openAsk,
  ownServer,
  png,
  putImage,
  question,
  RED,
  raise,
  readAsk,
  refused,
  reply,
  review,
  sharedServer,
  TASKS,
  until,
  upgrade,
  upload,
} from "../support/index.js";

const MINUTE = 60_000;
const DAY = 24 * 60 * MINUTE;
const server = sharedServer({ LOOPBACK_RETENTION_DAYS: "30" });
const poll = async (id) =>
  (await modernCaller(server, { capabilities: TASKS }).request("tasks/get", { taskId: `${id}:0` })).result;
const inputs = {
  lapsed: question(),
  recent: question(),
  keyed: question({ key: "lasting" }),
  answered: question(),
  overdue: question({ expiresInSeconds: 600 }),
};
const ids = {};
const kept = {};

before(async () => {
  await server.ready;
  const { api } = server;
  for (const [name, input] of Object.entries(inputs)) ids[name] = await openAsk(api, input);
  for (const name of ["young", "older", "old", "stillOpen"]) ids[name] = await openAsk(api);
  kept.shown = await upload(api);
  kept.retired = await upload(api);
  kept.unshown = await upload(api);
  kept.drafted = await upload(api, { route: "/uploads" });
  const showing = (uploadId) => openAsk(api, review({ content: [{ type: "image", uploadId }] }));
  ids.retained = await showing(kept.shown);
  ids.retired = await showing(kept.retired);
  for (const id of [ids.retained, ids.retired]) await reply(api, id, { outcome: "approved" });
  await reply(api, ids.answered);
  ok(await api.put(`/asks/${ids.stillOpen}/draft`, { images: [kept.drafted] }), 204);
  kept.uploadTicket = ok(await api.post("/agent/uploads", { contentType: "image/png" }), 201);
  kept.eventTicket = ok(await api.post("/events/tickets"), 201).ticket;
  kept.code = ok(await api.post("/sign-ins", {}), 201).code;

  await editStorage(server, (database) => {
    const age = (column, ms, ...names) => {
      for (const name of names)
        database.prepare(`UPDATE asks SET ${column} = ${column} - ? WHERE id = ?`).run(ms, ids[name]);
    };
    age("wait_stamp", 60 * MINUTE + 1000, "lapsed", "keyed", "answered");
    age("wait_stamp", 50 * MINUTE, "recent");
    age("expires_at", 11 * MINUTE, "overdue");
    age("created_at", 5 * MINUTE, "older");
    age("created_at", 45 * MINUTE, "old");
    age("created_at", 99 * DAY, "stillOpen");
    age("closed_at", 29 * DAY, "retained");
    age("closed_at", 31 * DAY, "retired");
    database.exec(`UPDATE tickets SET expires_at = expires_at - ${MINUTE + 1000}`);
    database.exec(`UPDATE uploads SET created_at = created_at - ${15 * MINUTE + 1000} WHERE state = 'pending'`);
    database.exec(`UPDATE uploads SET created_at = created_at - ${2 * DAY} WHERE state = 'stored'`);
    const hasten = database.prepare("UPDATE jobs SET due_at = due_at - ? WHERE subject = ?");
    hasten.run(11 * MINUTE, ids.overdue);
    for (const id of [kept.unshown, kept.drafted]) hasten.run(2 * DAY, id);
  });
});

test("an expiry that fell due while the server was down comes before any reply", async () => {
  refused(await server.api.post(`/asks/${ids.overdue}/reply`, RED), 409, "ask.closed");
  assert.equal((await readAsk(server.api, ids.overdue)).closedReason, "expired");
});

test("after an hour with no call, the same words are a new ask that supersedes the stale card", async () => {
  const fresh = await openAsk(server.api, inputs.lapsed);
  const { closedReason, supersededBy } = await readAsk(server.api, ids.lapsed);
  assert.deepEqual([closedReason, supersededBy], ["superseded", fresh]);
  assert.deepEqual(
    (await cardsFor(server.api, inputs.lapsed)).map(({ id }) => id),
    [fresh],
  );
  assert.equal((await raise(server.api, inputs.answered)).askId, ids.answered, "but an answer is never skipped");
});

test("within the hour, or with a key, they are the same ask", async () => {
  for (const name of ["recent", "keyed"]) assert.equal(await openAsk(server.api, inputs[name]), ids[name]);
});

test("older tasks are polled less often", async () => {
  const tasks = [await poll(ids.young), await poll(ids.older), await poll(ids.old)];
  assert.deepEqual(
    tasks.map(({ pollIntervalMs }) => pollIntervalMs),
    [2000, 10_000, 30_000],
  );
});

test("tickets and sign-in codes lapse", async () => {
  refused(await upgrade(server, { ticket: kept.eventTicket }), 401, "auth.unauthorized");
  refused(await server.as(undefined).post("/sign-ins/redeem", { code: kept.code }), 401, "auth.unauthorized");
  refused(await putImage(kept.uploadTicket, png()), 410, "upload.expired");
});

test("only old closed asks and uploads that nothing shows are swept", async () => {
  // The alarm was set before the times were edited. An expiry makes the space set it again.
  await openAsk(server.api, question({ expiresInSeconds: 1 }));
  for (const path of [`/asks/${ids.retired}`, `/files/${kept.retired}`, `/files/${kept.unshown}`]) {
    await until(async () => (await server.api.get(path)).status === 404, `${path} to go`);
  }
  for (const path of [
    `/asks/${ids.retained}`,
    `/asks/${ids.stillOpen}`,
    `/files/${kept.shown}`,
    `/files/${kept.drafted}`,
  ])
    ok(await server.api.get(path));
});

test("a poll rewrites the wait stamp only once it is a minute old", async (t) => {
  const own = await ownServer(t);
  const asks = [await openAsk(own.api), await openAsk(own.api)];
  const stamps = (database) =>
    database
      .prepare("SELECT wait_stamp FROM asks ORDER BY number")
      .all()
      .map((row) => row.wait_stamp);
  const wound = await editStorage(own, (database) => {
    database.exec("UPDATE asks SET wait_stamp = wait_stamp - CASE number WHEN 1 THEN 10000 ELSE 90000 END");
    return stamps(database);
  });
  for (const id of asks) await modernCaller(own, { capabilities: TASKS }).request("tasks/get", { taskId: `${id}:0` });
  const polled = await editStorage(own, stamps);
  assert.deepEqual([polled[0] === wound[0], polled[1] >= wound[1] + 90_000], [true, true]);
});
