import assert from "node:assert/strict";
import { once } from "node:events";
import { request } from "node:http";
import { describe, test } from "node:test";
import {
  APPROVED,
  briefing,
  collect,
  DISMISSED,
  exchange,
  followUp,
  markdown,
  modernCaller,
  ok,
  openAsk,
  ownServer,
  question,
  raise,
  read,
  readAsk,
  refused,
  reply,
  responded,
  review,
  sharedServer,
  toolRefused,
  watch,
} from "../support/index.js";

const KIB = 1024;
const MIB = 1024 * KIB;
const server = sharedServer();
const sizeOf = (value) => Buffer.byteLength(JSON.stringify(value));

describe("a body past 2 MiB", () => {
  /** Sends `bytes` of a body that never ends, so only a server that stops reading can answer. */
  async function unfinished(method, path, headers, bytes) {
    const sending = request(server.url + path, {
      method,
      agent: false,
      headers: { authorization: `Bearer ${server.token}`, "content-type": "application/json", ...headers },
    });
    sending.on("error", () => {});
    sending.write(Buffer.alloc(bytes, " "));
    const [response] = await once(sending, "response");
    return read(response).finally(() => sending.destroy());
  }

  for (const [method, path] of [
    ["PUT", "/api/v1/agent/questions"],
    ["POST", "/api/v1/import"],
    ["POST", "/api/v1/sign-ins/redeem"],
    ["POST", "/mcp"],
  ]) {
    test(`is refused before it ends on ${path}`, async () => {
      refused(await unfinished(method, path, { "content-length": `${500 * MIB}` }, 1), 413, "request.too_large");
      refused(await unfinished(method, path, {}, 2 * MIB + 1), 413, "request.too_large");
    });
  }
});

test("deep nesting is refused, also inside a string", async () => {
  const deep = "[".repeat(50_000) + "]".repeat(50_000);
  const id = await openAsk(server.api);
  refused(await server.api.post(`/asks/${id}/reply`, Buffer.from(deep)), 400, "request.invalid");
  refused(await server.api.put(`/asks/${id}/draft`, Buffer.from(deep)), 400, "request.invalid");
  const quoted = `${'[{"a":'.repeat(20_000)}1${"}]".repeat(20_000)}`;
  refused(await server.api.put("/agent/reviews", review({ content: quoted, waitSeconds: 0 })), 400, "request.invalid");
  assert.equal(
    (
      await exchange(
        server,
        `{"jsonrpc":"2.0","id":1,"method":"tools/call","params":{"name":"open_inbox","arguments":{"askId":${deep}}}}`,
      )
    ).status,
    400,
  );
});

test("an opening and an answer are measured in bytes of JSON, up to 256 KiB", async () => {
  const askId = await openAsk(server.api, question({ context: "x".repeat(255 * KIB) }));
  refused(
    await server.api.put("/agent/questions", question({ context: "é".repeat(128 * KIB) })),
    422,
    "content.invalid",
  );
  await reply(server.api, askId, followUp());
  const answering = (text) =>
    server.api.put("/agent/follow-ups", {
      askId,
      answer: "See below.",
      content: [markdown(text)],
      turn: 1,
      waitSeconds: 0,
    });
  refused(await answering("x".repeat(256 * KIB)), 422, "content.invalid");
  ok(await answering("x".repeat(255 * KIB)));
});

test("a reply may be 64 KiB and not a byte more", async () => {
  const id = await openAsk(server.api, review());
  const sized = (bytes) => ({ ...APPROVED, note: "x".repeat(bytes - sizeOf({ ...APPROVED, note: "" })) });
  refused(await server.api.post(`/asks/${id}/reply`, sized(64 * KIB + 1)), 422, "reply.invalid", "64");
  await reply(server.api, id, sized(64 * KIB));
});

test("a thread stops growing at 1 MiB, but can still be closed", async () => {
  const askId = await openAsk(server.api, review());
  const grow = async () => {
    const { status, thread } = await readAsk(server.api, askId);
    if (status === "awaiting_human") return server.api.post(`/asks/${askId}/reply`, followUp("q".repeat(60 * KIB)));
    return server.api.put("/agent/follow-ups", {
      askId,
      answer: "a".repeat(104 * KIB),
      turn: thread.length,
      waitSeconds: 0,
    });
  };
  // Six rounds make 984 KiB, so the next follow-up is the entry that does not fit.
  for (let entry = 0; entry < 12; entry++) ok(await grow());
  refused(await grow(), 422, "reply.invalid");
  assert.equal((await reply(server.api, askId, { ...APPROVED, note: "n".repeat(60 * KIB) })).status, "closed");
});

test("a thread stops growing at 2,000 entries", async () => {
  const points = Array.from({ length: 50 }, (_, index) => `${index + 1}`);
  const askId = await openAsk(server.api, briefing({ sections: [{ points: points.map((title) => ({ title })) }] }));
  const answers = points.map((point) => ({ point, answer: "Yes." }));
  const round = async (count) => {
    await reply(server.api, askId, responded({ point: "1", text: "More?" }));
    return server.api.put("/agent/briefing-answers", { askId, answers, turn: count * 51 + 1, waitSeconds: 0 });
  };
  for (let count = 0; count < 39; count++) ok(await round(count));
  refused(await round(39), 422, "content.invalid");
  assert.equal((await reply(server.api, askId, DISMISSED)).thread.length, 39 * 51 + 2);
});

test("new asks are rate limited for each credential, and a rejoin is free", async (t) => {
  const tokens = { ada: "ada-9876543210-zyxwvutsrqponmlkjihgfedcba", bea: "bea-0123456789-abcdefghijklmnopqrstuvwxyz" };
  const strict = await ownServer(
    t,
    { LOOPBACK_TOKENS: JSON.stringify(tokens), LOOPBACK_ASKS_PER_MINUTE: "3" },
    { token: tokens.ada },
  );
  const first = question();
  for (const input of [first, first, first, question(), question()]) await raise(strict.api, input);
  const limited = await strict.api.put("/agent/questions", question({ waitSeconds: 0 }));
  refused(limited, 429, "request.rate_limited");
  assert.match(limited.headers["retry-after"], /^[1-9]\d?$/);
  const overMcp = async () =>
    (
      await modernCaller(strict).request("tools/call", {
        name: "ask_question",
        arguments: question({ waitSeconds: 0 }),
      })
    ).result;
  for (let count = 0; count < 3; count++) assert.ok(!(await overMcp()).isError, "another client is not locked out");
  toolRefused(await overMcp(), "request.rate_limited");
  const { askId, rejoined } = await raise(strict.api, first);
  assert.equal(rejoined, true);
  await reply(strict.api, askId);
  await collect(strict.api, askId);
  await raise(strict.as(tokens.bea));
});

test("a snapshot and a history page stay within 4 MiB", async (t) => {
  const full = await ownServer(t);
  await reply(full.api, await openAsk(full.api));
  const ids = [];
  for (let count = 0; count < 20; count++)
    ids.push(await openAsk(full.api, question({ context: "x".repeat(250 * KIB) })));
  const snapshot = ok(await full.api.get("/snapshot"));
  assert.ok(sizeOf(snapshot) <= 4 * MIB);
  assert.deepEqual(
    [snapshot.truncated, snapshot.recent, snapshot.open.map(({ id }) => id)],
    [true, [], ids.slice(0, 16).reverse()],
  );
  assert.equal((await (await watch(full, { t, version: 1 })).next()).snapshot.truncated, true);

  for (const id of ids) await reply(full.api, id);
  const first = ok(await full.api.get("/asks?limit=100"));
  const second = ok(await full.api.get(`/asks?limit=100&before=${first.nextBefore}`));
  assert.deepEqual([first.items.length, second.items.length, second.nextBefore], [16, 5, undefined]);
});
