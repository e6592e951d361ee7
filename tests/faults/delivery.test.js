// When a result counts as delivered, at the edges of how the Worker carries and writes it.
import assert from "node:assert/strict";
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
  sleep,
  until,
  upload,
} from "../support/index.js";

const server = sharedServer({ LOOPBACK_ASKS_PER_MINUTE: "0", LOOPBACK_ALLOWED_HOSTS: "far.test" });
const waits = async () => ok(await server.api.get("/activity")).waits;
const isDelivered = async (id) => Boolean((await readAsk(server.api, id)).thread[0].deliveredAt);

// The hang-up races the Worker's timers, so one client proves little.
test("no reply counts as delivered to any of 200 clients that hung up just before it", async () => {
  const ids = [];
  const hangUps = async () => {
    for (let count = 0; count < 50; count++) {
      const input = question();
      const id = await openAsk(server.api, input);
      (await server.api.begin("PUT", "/agent/questions", input)).destroy();
      await reply(server.api, id);
      ids.push(id);
    }
  };
  await Promise.all([hangUps(), hangUps(), hangUps(), hangUps()]);
  await until(async () => (await waits()) === 0, "every call to end");
  const wrong = [];
  for (const id of ids) if (await isDelivered(id)) wrong.push(id);
  assert.deepEqual(wrong, []);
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

/** A response, as yet unread, with eight results and 23 MB in all: far more than the kernel's buffers hold. */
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
  return { bytes, ids, response };
}

test("large results that their client drops half way are left for the next call", async () => {
  const { ids, response } = await largeResults();
  await sleep(1500);
  response.destroy();
  await until(async () => (await waits()) === 0, "every call to let go");
  const undelivered = [];
  for (const id of ids) if (!(await isDelivered(id))) undelivered.push(id);
  assert.ok(undelivered.length >= ids.length / 2);
  const given = [];
  for (const _ of undelivered) {
    const { askId } = await collect(server.api, ...ids);
    given.push(askId);
    await delivered(server.api, askId);
  }
  assert.deepEqual(given, undelivered);
});

test("large results wait for a client that is not reading, and then reach it whole", async () => {
  const { bytes, ids, response } = await largeResults();
  await sleep(3000);
  const early = (await Promise.all(ids.map(isDelivered))).filter(Boolean);
  assert.ok(early.length <= ids.length / 2, `${early.length} results counted as delivered unread`);

  const messages = [...(await text(response)).matchAll(/^data: (.*)$/gm)].map(([, json]) => JSON.parse(json));
  assert.deepEqual(messages.map(({ id }) => id).sort(), ids.toSorted());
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
