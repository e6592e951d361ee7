// Web Push as a push service sees it, and what a notification's buttons can and cannot do.
import assert from "node:assert/strict";
import { createHmac } from "node:crypto";
import { test } from "node:test";
import {
  briefing,
  editStorage,
  followUp,
  mintToken,
  ok,
  openAsk,
  ownServer,
  question,
  readAsk,
  refused,
  reply,
  review,
  sharedServer,
  until,
} from "../support/index.js";
import { addPhone, addWebhook, channelOf, drained, lastError, prefer, press, QUICK } from "./receivers.js";

const server = sharedServer(QUICK);

test("a push is encrypted for the browser and signed with the space's key", async (t) => {
  const phone = await addPhone(t, server.api);
  const input = question({ project: "shop", agent: "checkout", options: ["A", "B", "C", "D"] });
  const id = await openAsk(server.api, input);

  const { buttons, ...alert } = await phone.read(1);
  const url = `${server.url}/w/default/asks/${id}`;
  assert.deepEqual(alert, { title: "shop: question from checkout", body: input.question, url, tag: `${id}_0` });
  assert.deepEqual(
    buttons.map(({ label }) => label),
    ["A", "B", "C"],
  );

  const { method, url: path, headers } = phone.requests[0];
  assert.deepEqual(
    [method, path, headers["content-encoding"], headers.ttl],
    ["POST", "/push/abc", "aes128gcm", "86400"],
  );
  assert.match(headers.topic, /^[\w-]{1,32}$/);
  assert.match(phone.claims.sub, /^(mailto|https):/);
  assert.ok(phone.claims.exp <= Date.now() / 1000 + 86_400);
});

test("each push has a salt and a key of its own", async (t) => {
  const phone = await addPhone(t, server.api);
  for (const count of [1, 2]) {
    assert.deepEqual(ok(await server.api.post(`/channels/${phone.id}/test`)), { delivered: true });
    assert.match((await phone.read(count)).body, /test/);
  }
  const [first, second] = phone.requests.map(({ body }) => body);
  assert.notDeepEqual(first.subarray(0, 16), second.subarray(0, 16));
  assert.notDeepEqual(first.subarray(21, 86), second.subarray(21, 86));
});

test("only a question with one answer has buttons", async (t) => {
  const phone = await addPhone(t, server.api);
  for (const [index, input] of [review(), briefing(), question({ multiple: true })].entries()) {
    await openAsk(server.api, input);
    const { body, buttons } = await phone.read(index + 1);
    assert.deepEqual({ body, buttons }, { body: input.title ?? input.question, buttons: [] });
  }
});

test("hidden text leaves only the project and the link", async (t) => {
  const phone = await addPhone(t, server.api);
  await prefer(server.api, { hideText: true });
  t.after(() => prefer(server.api, {}));
  const id = await openAsk(server.api, question({ question: "Fire Bob?", agent: "secret-branch" }));
  const { tag: _tag, ...alert } = await phone.read(1);
  const url = `${server.url}/w/default/asks/${id}`;
  assert.deepEqual(alert, { title: "demo: question", body: "A question is waiting for you.", url, buttons: [] });
});

test("a button is good for its own turn only, and the agent's answer brings new ones", async (t) => {
  const phone = await addPhone(t, server.api);
  const askId = await openAsk(server.api);
  const stale = (await phone.read(1)).buttons[0].token;
  await reply(server.api, askId, followUp());
  ok(await server.api.put("/agent/follow-ups", { askId, answer: "Red is on fire.", waitSeconds: 0 }));

  const { body, buttons } = await phone.read(2);
  assert.match(body, /Red is on fire/);
  refused(await press(server, stale), 409, "ask.moved");
  assert.deepEqual(ok(await press(server, buttons[1].token)), { selected: "Blue" });
  assert.deepEqual((await readAsk(server.api, askId)).thread[2].reply.selected, ["Blue"]);
});

test("a button's token cannot be altered, fetched, used as a credential or signed by a webhook", async (t) => {
  const [phone, hook] = [await addPhone(t, server.api), await addWebhook(t, server.api)];
  const id = await openAsk(server.api);
  const { token } = (await phone.read(1)).buttons[0];
  const parts = token.split(".");
  for (const [index, value] of [
    [0, "0".repeat(64)],
    [3, "1"],
    [4, "1"],
    [5, "9999999999999"],
    [6, ""],
  ]) {
    refused(await press(server, parts.with(index, value).join(".")), 401, "auth.unauthorized");
  }
  refused(await press(server, "nonsense"), 401, "auth.unauthorized");
  const claims = parts
    .with(1, Number(parts[1]) + 1)
    .slice(0, 6)
    .join(".");
  const signature = createHmac("sha256", Buffer.from(hook.secret.slice(6), "base64"))
    .update(claims)
    .digest("base64url");
  refused(await press(server, `${claims}.${signature}`), 401, "auth.unauthorized");
  assert.equal((await server.as(null).get(`/buttons?token=${token}`)).status, 405);
  assert.equal((await server.as(token).get(`/asks/${id}`)).status, 401);
  assert.deepEqual((await readAsk(server.api, id)).thread, []);
});

test("a button expires after a day", async (t) => {
  const own = await ownServer(t, QUICK);
  const phone = await addPhone(t, own.api);
  await openAsk(own.api);
  const parts = (await phone.read(1)).buttons[0].token.split(".");
  assert.equal(Math.round((parts[5] - Date.now()) / 3_600_000), 24);

  const { key } = await editStorage(own, (db) => db.prepare("SELECT key FROM channels").get());
  const expiringAt = (at) => {
    const claims = parts.with(5, at).slice(0, 6).join(".");
    return `${claims}.${createHmac("sha256", Buffer.from(key, "hex")).update(claims).digest("base64url")}`;
  };
  refused(await press(own, expiringAt(Date.now() - 1)), 401, "auth.unauthorized");
  ok(await press(own, expiringAt(Date.now() + 600_000)));
});

test("revoking a device ends its pushes and its buttons", async (t) => {
  const device = await mintToken(server.api, "edit");
  const phone = await addPhone(t, server.as(device.token));
  await openAsk(server.api);
  const { token } = (await phone.read(1)).buttons[0];
  ok(await server.api.delete(`/tokens/${device.id}`), 204);
  assert.equal(await channelOf(server.api, phone.id), undefined);
  refused(await press(server, token), 401, "auth.unauthorized");
});

test("sending a subscription again makes no second channel", async (t) => {
  const phone = await addPhone(t, server.api);
  const again = await server.api.post("/channels", { type: "webpush", subscription: phone.subscription });
  assert.equal(ok(again, 201).id, phone.id);
});

for (const status of [404, 410]) {
  test(`a ${status} removes the subscription`, async (t) => {
    const phone = await addPhone(t, server.api, () => [status]);
    await openAsk(server.api);
    await until(async () => !(await channelOf(server.api, phone.id)));
    assert.equal(phone.requests.length, 1);
  });
}

test("a 503 or a 406 is tried again as the same notification, and a 403 is not", async (t) => {
  const statuses = [503, 406, 201, 403];
  const phone = await addPhone(t, server.api, () => [statuses.shift()]);
  await openAsk(server.api);
  assert.equal((await phone.read(1)).tag, (await phone.read(3)).tag);
  await drained(server.api, phone.id);
  await openAsk(server.api);
  assert.match(await lastError(server.api, phone.id), /403/);
  await drained(server.api, phone.id);
  assert.equal(phone.requests.length, 4);
});
