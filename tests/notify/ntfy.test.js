// Against a real ntfy server.
import assert from "node:assert/strict";
import { randomUUID } from "node:crypto";
import { after, test } from "node:test";
import {
  connectAgent,
  delivered,
  ok,
  openAsk,
  question,
  readAsk,
  refused,
  reply,
  resultOf,
  send,
  sharedServer,
  until,
} from "../support/index.js";
import { channelOf, drained, LOCAL, lastError, QUICK, startNtfy, startReceiver } from "./receivers.js";

const ntfy = await startNtfy();
after(ntfy.stop);
const server = sharedServer(QUICK);

async function addTopic(t, api, fields) {
  const topic = randomUUID();
  const { id } = ok(await api.post("/channels", { type: "ntfy", url: ntfy.url, topic, ...fields }), 201);
  t.after(() => api.delete(`/channels/${id}`));
  const messages = () => ntfy.messages(topic);
  return { id, messages, nth: (count) => until(async () => (await messages())[count - 1], `message ${count}`) };
}

const tap = ({ url, method, headers, body }, more) => send(url, { method, headers: { ...headers, ...more }, body });

test("a button answers the waiting agent once, and the notification is then cleared", async (t) => {
  const topic = await addTopic(t, server.api);
  const input = question({ project: "shop" });
  const call = (await connectAgent(server, { t })).call("ask_question", input);

  const message = await topic.nth(1);
  assert.deepEqual([message.title, message.message], ["shop: question", input.question]);
  const [red, blue] = message.actions;
  assert.deepEqual([red.label, blue.label, blue.method], ["Red", "Blue", "POST"]);

  ok(await tap(blue));
  const { askId, reply: answer } = resultOf(await call);
  assert.deepEqual(answer.selected, ["Blue"]);
  assert.equal(message.click, `${server.url}/w/default/asks/${askId}`);

  const answered = await delivered(server.api, askId);
  assert.equal(answered.thread[0].via, "ntfy notification");
  ok(await tap(blue));
  refused(await tap(red), 409, "ask.closed");
  assert.deepEqual(await readAsk(server.api, askId), answered);

  await drained(server.api, topic.id);
  const events = (await topic.messages()).map(({ event, sequence_id }) => [event, sequence_id]);
  assert.deepEqual(events, [
    ["message", `${askId}_0`],
    ["message_clear", `${askId}_0`],
  ]);
});

test("ntfy's web app can press a button from its own origin", async (t) => {
  const topic = await addTopic(t, server.api);
  await openAsk(server.api);
  const response = await tap((await topic.nth(1)).actions[0], { origin: ntfy.url, "content-type": "text/plain" });
  ok(response);
  assert.equal(response.headers["access-control-allow-origin"], ntfy.url);
});

test("a withdrawal clears the notification", async (t) => {
  const topic = await addTopic(t, server.api);
  const askId = await openAsk(server.api);
  await topic.nth(1);
  ok(await server.api.post("/agent/withdrawals", { askId }));
  assert.equal((await topic.nth(2)).event, "message_clear");
});

test("an ask's text stays text", async (t) => {
  const topic = await addTopic(t, server.api);
  const encoded = "=?utf-8?q?=22x?=";
  const labels = [encoded, 'a", b; c=d', "日本語 🎉"];
  const text = "**Bold** <b>{{.x}}</b>\r\nX-Priority: 1";
  await openAsk(server.api, question({ project: encoded, question: text, options: labels }));
  const { title, message, actions, priority, content_type } = await topic.nth(1);
  const visible = (shown) => shown.replaceAll("\u2060", "");
  assert.deepEqual([visible(title), message], [`${encoded}: question`, text.replace("\r\n", " ")]);
  assert.deepEqual(
    actions.map(({ label }) => visible(label)),
    labels,
  );
  assert.deepEqual([priority, content_type], [4, undefined]);
});

test("a server that cannot clear keeps its channel, and gets the access token", async (t) => {
  const old = await startReceiver(t, ({ method }) => [method === "PUT" ? 404 : 200]);
  const { id } = await addTopic(t, server.api, { url: old.url, token: "tk_abc" });
  const askId = await openAsk(server.api);
  await old.nth(1);
  await reply(server.api, askId);
  await old.nth(2);
  await drained(server.api, id);
  assert.equal((await channelOf(server.api, id)).lastError, undefined);
  assert.deepEqual(
    old.requests.map(({ headers }) => headers.authorization),
    ["Bearer tk_abc", "Bearer tk_abc"],
  );
});

test("a refused token stays on show after the ask is answered", async (t) => {
  const locked = await startReceiver(t, () => [403]);
  const { id } = await addTopic(t, server.api, { url: locked.url });
  const askId = await openAsk(server.api);
  const error = await lastError(server.api, id);
  await reply(server.api, askId);
  await drained(server.api, id);
  assert.equal((await channelOf(server.api, id)).lastError, error);
});

test("a summary is cleared with the last of its asks", async (t) => {
  await server.restart({ ...LOCAL, LOOPBACK_NOTIFY_SECOND_MS: "1000" });
  const topic = await addTopic(t, server.api);
  const ids = await Promise.all([openAsk(server.api), openAsk(server.api)]);
  const summary = await topic.nth(1);
  assert.equal(summary.title, "demo: 2 asks are waiting");
  for (const [index, id] of ids.entries()) {
    await reply(server.api, id);
    await drained(server.api, topic.id);
    assert.equal((await topic.messages()).length, index + 1);
  }
  assert.equal((await topic.nth(2)).sequence_id, summary.sequence_id);
});

test("links and buttons move to a public address that is set later", async (t) => {
  const topic = await addTopic(t, server.api);
  const origin = `http://localhost:${server.port}`;
  await server.restart({ ...QUICK, LOOPBACK_PUBLIC_URL: origin });
  const id = await openAsk(server.api);
  const { click, actions } = await topic.nth(1);
  assert.deepEqual([click, actions[0].url], [`${origin}/w/default/asks/${id}`, `${origin}/api/v1/buttons`]);
});
