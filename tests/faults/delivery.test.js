// When a result counts as delivered, at the edges of how the Worker carries and writes it.
import assert from "node:assert/strict";
import { once } from "node:events";
import { text } from "node:stream/consumers";
import { test } from "node:test";
import {
  arrived,
  collect,
  delivered,
  later,
  modernCaller,
  ok,
  open,
  openAsk,
  png,
  question,
  RED,
  readAsk,
  reply,
  sharedServer,
  until,
  upload,
} from "../support/index.js";

const server = sharedServer({ LOOPBACK_ASKS_PER_MINUTE: "0", LOOPBACK_ALLOWED_HOSTS: "far.test" });
const waits = async () => ok(await server.api.get("/activity")).waits;

async function deliveredOf(ids) {
  const asks = await Promise.all(ids.map((id) => readAsk(server.api, id)));
  return asks.filter(({ thread }) => thread[0].deliveredAt).map(({ id }) => id);
}

/**
 * Has 60 clients hang up, each just before its reply, and returns the asks whose reply still counts as delivered.
 * The server hears of each hang-up at a different point in its work, so one client proves little.
 */
async function deliveredDespite(hangUp, headers) {
  const ids = [];
  const hangUps = async () => {
    for (let count = 0; count < 15; count++) {
      const input = question();
      const id = await openAsk(server.api, input);
      const { socket } = (await server.api.begin("PUT", "/agent/questions", input, { headers })).on("error", () => {});
      await once(hangUp(socket), "close");
      await reply(server.api, id);
      ids.push(id);
    }
  };
  await Promise.all([hangUps(), hangUps(), hangUps(), hangUps()]);
  await until(async () => (await waits()) === 0, "every call to end");
  return deliveredOf(ids);
}

// The reset reaches the server before the reply does, so no timer decides this.
test("no reply counts as delivered to a client that reset its connection just before it", async () => {
  assert.deepEqual(await deliveredDespite((socket) => socket.resetAndDestroy()), []);
});

// A plain close shows only when a write fails. Under this name the Worker allows for a network's round trip.
test("no reply counts as delivered to a client that closed its connection just before it", async () => {
  assert.deepEqual(await deliveredDespite((socket) => socket.destroy(), { host: "far.test" }), []);
});

// The Python SDK does this. Under another name than loopback's, the Worker waits longer before it confirms.
test("a distant client that hangs up as soon as it has the result has had it delivered", async () => {
  const input = question();
  const call = await modernCaller(server, { headers: { host: "far.test" } }).begin("tools/call", {
    name: "ask_question",
    arguments: input,
  });
  const { id } = await arrived(server.api, input);
  await reply(server.api, id);
  await until(() => call.messages.length > 0, "the result");
  call.abort();
  await delivered(server.api, id);
});

/**
 * A response with eight results and 23 MB in all, of which the kernel's buffers hold less than half. It is read just
 * far enough for one result to be delivered, and `start` is what was read.
 */
async function largeResults() {
  const bytes = png({ width: 840, height: 840, noise: true });
  const images = [await upload(server.api, { bytes, route: "/uploads" })];
  const ids = await Promise.all(Array.from({ length: 8 }, () => openAsk(server.api)));
  for (const id of ids) await reply(server.api, id, { ...RED, images });
  const batch = ids.map((id) => ({
    jsonrpc: "2.0",
    id,
    method: "tools/call",
    params: { name: "wait_for_reply", arguments: { askIds: [id] } },
  }));
  const headers = { authorization: `Bearer ${server.token}` };
  const response = await open(`${server.url}/mcp`, { method: "POST", headers, body: JSON.stringify(batch) });
  let start = "";
  response.setEncoding("utf8");
  while (messagesIn(start).length === 0) {
    await once(response, "readable");
    start += response.read() ?? "";
  }
  await delivered(server.api, messagesIn(start)[0].id);
  return { bytes, ids, response, start };
}

const messagesIn = (stream) => [...stream.matchAll(/^data: ([^\n]*)\n/gm)].map(([, json]) => JSON.parse(json));

test("large results that their client drops half way are left for the next call", async () => {
  const { ids, response } = await largeResults();
  response.destroy();
  await until(async () => (await waits()) === 0, "every call to let go");
  const taken = await deliveredOf(ids);
  const left = ids.filter((id) => !taken.includes(id));
  assert.ok(left.length >= ids.length / 2);
  const given = [];
  for (const _ of left) {
    const { askId } = await collect(server.api, ...ids);
    given.push(askId);
    await delivered(server.api, askId);
  }
  assert.deepEqual(given, left);
});

test("large results wait for a client that is not reading, and then reach it whole", async () => {
  const { bytes, ids, response, start } = await largeResults();
  // The server's work on a whole other ask gives it every chance to confirm what it should not.
  const other = await openAsk(server.api);
  await reply(server.api, other);
  await collect(server.api, other);
  await delivered(server.api, other);
  const early = await deliveredOf(ids);

  const messages = messagesIn(start + (await text(response)));
  assert.deepEqual(messages.map(({ id }) => id).sort(), ids.toSorted());
  const secondHalf = messages.slice(ids.length / 2).map(({ id }) => id);
  assert.deepEqual(
    secondHalf.filter((id) => early.includes(id)),
    [],
  );
  for (const { result } of messages) assert.ok(bytes.equals(Buffer.from(result.content[1].data, "base64")));
  for (const id of ids) await delivered(server.api, id);
});

// Up to 8 KiB, a message to or from the space goes in a header.
for (const characters of [10, 1200, 1400, 9000]) {
  test(`an ask and a reply of ${characters} mixed characters arrive unchanged`, async () => {
    const words = '語"😀\r\n\u0000é\\'.repeat(characters).slice(0, characters).toWellFormed().repeat(2);
    const [input, answer] = [question({ context: words }), { ...RED, text: words }];
    const call = later(server.api.put("/agent/questions", input));
    const ask = await arrived(server.api, input);
    assert.equal(ask.prompt.context, words);
    await reply(server.api, ask.id, answer);
    assert.deepEqual(ok(await call).reply, answer);
    await delivered(server.api, ask.id);

    // A result that is already there answers the upgrade itself.
    const other = await openAsk(server.api);
    await reply(server.api, other, answer);
    assert.partialDeepStrictEqual(await collect(server.api, other), { reply: answer, turn: 1 });
    await delivered(server.api, other);
  });
}
