// Managing channels: who may, what is refused, and the command.
import assert from "node:assert/strict";
import { after, test } from "node:test";
import { User } from "../cli/support.js";
import { ADMIN_TOKEN, mintToken, ok, openAsk, ownServer, refused, sharedServer } from "../support/index.js";
import { addPhone, addWebhook, channelOf, lastError, QUICK, startPushService } from "./receivers.js";

const TOKENS = { ada: `${ADMIN_TOKEN}-ada`, bob: `${ADMIN_TOKEN}-bob` };
const server = sharedServer({ ...QUICK, LOOPBACK_TOKENS: JSON.stringify(TOKENS) }, { token: TOKENS.ada });
const receiver = await startPushService({ after });
const topic = (name, fields) => ({ type: "ntfy", url: receiver.url, topic: name, ...fields });

async function editor(t, person) {
  const { id, token } = await mintToken(server.as(TOKENS[person]), "edit");
  t.after(() => server.api.delete(`/tokens/${id}`));
  return server.as(token);
}

test("plain HTTP and loopback need the operator's setting, when added and when sent", async (t) => {
  const own = await ownServer(t, QUICK);
  const hook = await addWebhook(t, own.api);
  await own.restart({ LOOPBACK_ALLOW_PRIVATE_ENDPOINTS: undefined });
  for (const url of [hook.url, hook.url.replace("http:", "https:")]) {
    const subscription = { ...receiver.subscription, endpoint: url };
    for (const body of [{ type: "webhook", url }, topic("desk", { url }), { type: "webpush", subscription }]) {
      refused(await own.api.post("/channels", body), 400, "request.invalid", "LOOPBACK_ALLOW_PRIVATE_ENDPOINTS");
    }
  }
  await openAsk(own.api);
  assert.match(await lastError(own.api, hook.id), /LOOPBACK_ALLOW_PRIVATE_ENDPOINTS/);
  assert.deepEqual(hook.requests, []);
});

test("bad input is refused by field", async () => {
  const { subscription } = receiver;
  const withKeys = (keys) => ({
    type: "webpush",
    subscription: { ...subscription, keys: { ...subscription.keys, ...keys } },
  });
  for (const [body, field] of [
    [{ type: "sms" }, "type"],
    [{ type: "webhook" }, "url"],
    [{ type: "webhook", url: receiver.url.replace("http", "ftp") }, "url"],
    [{ type: "webhook", url: receiver.url.replace("//", "//ada:pw@") }, "password"],
    [topic("a/b"), "topic"],
    [topic("desk", { token: "a\r\nX-Title: b" }), "token"],
    [withKeys({ p256dh: Buffer.alloc(65, 4).toString("base64url") }), "p256dh"],
    [withKeys({ auth: "AAAA" }), "auth"],
  ]) {
    refused(await server.api.post("/channels", body), 400, "request.invalid", field);
  }
  assert.deepEqual(ok(await server.api.get("/channels")).items, []);
});

test("an editor has their own push and ntfy channels, and no one else's", async (t) => {
  const [ada, bob] = [await editor(t, "ada"), await editor(t, "bob")];
  refused(await bob.post("/channels", { type: "webhook", url: receiver.url }), 403, "auth.forbidden");
  const hook = await addWebhook(t, server.api);
  const { id } = ok(await bob.post("/channels", topic("bobs-secret")), 201);

  assert.deepEqual(ok(await ada.get("/channels")).items, []);
  for (const other of [id, hook.id]) {
    refused(await ada.post(`/channels/${other}/test`), 404, "not_found");
    refused(await ada.delete(`/channels/${other}`), 404, "not_found");
  }
  assert.equal((await channelOf(bob, id)).url, `${receiver.url}/bobs-secret`);
  assert.equal((await channelOf(server.api, id)).url, receiver.url);
  ok(await server.api.delete(`/channels/${id}`), 204);
});

test("signing out ends a browser's pushes and keeps the topic that it added", async (t) => {
  const browser = await editor(t, "ada");
  await addPhone(t, browser);
  const { id } = ok(await browser.post("/channels", topic("kept")), 201);
  ok(await browser.delete("/session"), 204);
  assert.deepEqual(
    ok(await server.api.get("/channels")).items.map((channel) => channel.id),
    [id],
  );
  ok(await server.api.delete(`/channels/${id}`), 204);
});

test("a person has at most 20 channels", async (t) => {
  const bob = await editor(t, "bob");
  for (let count = 0; count < 20; count++) ok(await bob.post("/channels", topic(`t${count}`)), 201);
  refused(await bob.post("/channels", topic("more")), 429, "space.full", "20");
  ok(await bob.post("/channels", topic("t0")), 201);
});

test("loopback notify adds, lists, tests, sets and removes", async (t) => {
  const user = new User();
  t.after(() => user.dispose());
  Object.assign(user.env, { LOOPBACK_URL: server.url, LOOPBACK_TOKEN: TOKENS.ada, TZ: "Europe/Lisbon" });

  assert.match(await user.ok(["notify", "add", "webhook", `${receiver.url}/hook`, "--name", "Chat"]), /^whsec_\S+\n$/);
  const { id } = await user.json(["notify", "add", "ntfy", `${receiver.url}/desk/`]);
  await user.fails(["notify", "add", "ntfy", receiver.url], /topic/);
  assert.equal(await user.ok(["notify", "test"]), "Chat: delivered.\nntfy: delivered.\n");
  assert.equal(JSON.parse(receiver.requests.at(-1).body).topic, "desk");

  receiver.answer = () => [500];
  await user.fails(["notify", "test", " chat "], /Chat: .*500/);
  assert.match(await user.ok(["notify", "list"]), /webhook +Chat .*\/hook +.*500/);

  await user.ok(["notify", "set", "--quiet", "10pm - 7am", "--asks", "ALL"]);
  const quietHours = { from: "22:00", to: "07:00", timeZone: "Europe/Lisbon" };
  assert.deepEqual(await user.json(["notify", "set", "--text", "hidden"]), {
    allAsks: true,
    hideText: true,
    quietHours,
  });
  assert.equal((await user.json(["notify", "set", "--quiet", "off"])).quietHours, undefined);

  for (const channel of ["chat", id]) await user.ok(["notify", "remove", channel]);
  assert.deepEqual(await user.json(["notify", "list"]), []);
  await user.fails(["notify", "remove", "chat"], /no channel/);
});
