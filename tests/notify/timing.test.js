// Who is told, and when. Most of this runs at the real pace, where nothing can slip through by being late.
import assert from "node:assert/strict";
import { test } from "node:test";
import { advanceClock, clockedBundle, stopClock } from "../support/clock.js";
import {
  ADMIN_TOKEN,
  arrived,
  connectAgent,
  ok,
  openAsk,
  ownServer,
  question,
  refused,
  reply,
  resultOf,
  sharedServer,
  watch,
} from "../support/index.js";
import { addPhone, addWebhook, channelOf, drained, LOCAL, prefer, QUICK } from "./receivers.js";

const TOKENS = { ada: `${ADMIN_TOKEN}-ada`, bob: `${ADMIN_TOKEN}-bob` };
const server = sharedServer({ ...LOCAL, LOOPBACK_TOKENS: JSON.stringify(TOKENS) }, { token: TOKENS.ada });
const ada = () => server.as(TOKENS.ada);
const bob = () => server.as(TOKENS.bob);

async function openTab(t, on, ...presence) {
  const tab = await watch(on, { t });
  await tab.replayed();
  for (const active of presence) tab.send({ type: "presence", active });
  await tab.drain();
  return tab;
}

/** Bob, with no tab open, hears of everything. Once he has, an alert that was not held has gone out too. */
async function addWitness(t) {
  await prefer(bob(), { allAsks: true });
  t.after(() => prefer(bob(), {}));
  return addPhone(t, bob());
}

async function assertHeld(phone, pending) {
  assert.equal((await channelOf(ada(), phone.id)).pending, pending);
  assert.deepEqual(phone.requests, []);
}

test("with an agent connected and the tab hidden, exactly one push names the project and links to the ask", async (t) => {
  const phone = await addPhone(t, ada());
  await openTab(t, server, true, false);
  await openTab(t, server);
  const [agent, input] = [await connectAgent(server, { t }), question({ project: "billing" })];
  agent.call("ask_question", input);
  const { id } = await arrived(ada(), input);

  const { title, url } = await phone.read(1);
  assert.match(title, /billing/);
  assert.equal(url, `${server.url}/w/default/asks/${id}`);

  assert.equal(resultOf(await agent.call("ask_question", { ...input, waitSeconds: 0 })).askId, id);
  await drained(ada(), phone.id);
  await reply(ada(), id);
  await drained(ada(), phone.id);
  assert.equal(phone.requests.length, 1);
});

test("a rejoin pushes nothing", async (t) => {
  const input = question();
  await openAsk(ada(), input);
  const phone = await addPhone(t, ada());
  assert.equal(ok(await ada().put("/agent/questions", { ...input, waitSeconds: 0 })).rejoined, true);
  await assertHeld(phone, 0);
});

test("a person who is using the inbox and answers is never pushed", async (t) => {
  const [phone, witness] = [await addPhone(t, ada()), await addWitness(t)];
  await openTab(t, server, true);
  const id = await openAsk(ada());
  await witness.nth(1);
  await drained(bob(), witness.id);
  await assertHeld(phone, 1);
  await reply(ada(), id);
  await assertHeld(phone, 0);
});

test("an ask that they leave for a minute is pushed after all", async (t) => {
  const own = await ownServer(t, QUICK);
  const phone = await addPhone(t, own.api);
  await openTab(t, own, true);
  const askedAt = Date.now();
  await openAsk(own.api);
  assert.ok((await phone.nth(1)).at - askedAt >= 60 * 20);
});

test("a person hears only of their own agents' asks by default", async (t) => {
  const [hers, his] = [await addPhone(t, ada()), await addPhone(t, bob())];
  const id = await openAsk(bob());
  await assertHeld(hers, 0);
  assert.equal((await his.read(1)).tag, `${id}_0`);
});

test("a burst becomes one summary", async (t) => {
  const own = await ownServer(t, { ...QUICK, LOOPBACK_BUNDLE: clockedBundle() });
  const phone = await addPhone(t, own.api);
  const projects = [..."aaaaaabbbccd"].map((letter) => `app-${letter}`);
  await stopClock(own);
  for (const project of projects) await openAsk(own.api, question({ project }));
  await advanceClock(own, 2 * 20);
  const { title, body, url, buttons } = await phone.read(1);
  assert.deepEqual([title, url, buttons], ["12 asks are waiting", `${own.url}/w/default`, []]);
  assert.match(body, /^app-a: Which.*5 more\)\napp-b: .*\napp-c: .*\n1 more in other projects$/);
  await drained(own.api, phone.id);
  assert.equal(phone.requests.length, 1);
});

test("quiet hours are those of the person's time zone, and what they held comes as one", async (t) => {
  const [phone, witness] = [await addPhone(t, ada()), await addWitness(t)];
  const timeZone = "Asia/Kathmandu";
  const clock = (minutes) =>
    new Date(Date.now() + minutes * 60_000).toLocaleTimeString("en-GB", { timeZone, timeStyle: "short" });
  const quietHours = { from: clock(-5), to: clock(5), timeZone };
  await prefer(ada(), { quietHours });
  t.after(() => prefer(ada(), {}));

  const ids = await Promise.all([1, 2, 3].map(() => openAsk(ada())));
  await witness.nth(1);
  await drained(bob(), witness.id);
  await assertHeld(phone, 3);
  await reply(ada(), ids[0]);
  await prefer(ada(), { quietHours: { ...quietHours, timeZone: "America/St_Johns" } });
  assert.equal((await phone.read(1)).title, "demo: 2 asks are waiting");

  const unknown = { quietHours: { ...quietHours, timeZone: "Mars/Olympus" } };
  refused(await ada().put("/channels/preferences", unknown), 400, "request.invalid", "timeZone");
});

test("with 500 old asks, a restart, every client reconnecting and an import send nothing", async (t) => {
  const own = await ownServer(t, { ...QUICK, LOOPBACK_ASKS_PER_MINUTE: "0" });
  const inputs = Array.from({ length: 500 }, () => question());
  const askAll = async (from = 0, to = 500) => {
    for (let at = from; at < to; at += 25) {
      await Promise.all(inputs.slice(at, at + 25).map((input) => openAsk(own.api, input)));
    }
  };
  // Some are older than the channel, and some it has announced.
  await askAll(0, 450);
  const phone = await addPhone(t, own.api);
  await askAll(450);
  await drained(own.api, phone.id);
  const hook = await addWebhook(t, own.api);
  const told = phone.requests.length;
  const exported = (await own.api.get("/export")).bytes;

  await own.restart();
  await watch(own, { t, version: 1 });
  await openTab(t, own);
  await askAll();
  assert.deepEqual(
    ok(await own.api.get("/channels")).items.map(({ pending }) => pending),
    [0, 0],
  );
  assert.deepEqual([phone.requests.length, hook.requests.length], [told, 0]);

  ok(await own.api.delete("/space?confirm=default"), 204);
  assert.deepEqual(ok(await own.api.get("/channels")).items, []);
  const fresh = [await addPhone(t, own.api), await addWebhook(t, own.api)];
  const headers = { "content-type": "application/x-ndjson" };
  assert.equal(ok(await own.api.post("/import", exported, { headers })).imported, 500);
  for (const { id, requests } of fresh) assert.deepEqual([(await channelOf(own.api, id)).pending, requests], [0, []]);
});
