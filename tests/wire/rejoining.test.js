// When two calls are one ask, and how an ask ends without a reply.
import assert from "node:assert/strict";
import { describe, test } from "node:test";
import { advanceClock, clockedBundle } from "../support/clock.js";
import {
  APPROVED,
  arrived,
  askWhen,
  cardsFor,
  collect,
  delivered,
  followUp,
  later,
  mentioned,
  mintToken,
  modernCaller,
  ok,
  openAsk,
  ownServer,
  question,
  RED,
  raise,
  readAsk,
  refused,
  reply,
  resultOf,
  review,
  sharedServer,
  unique,
  watch,
} from "../support/index.js";

const ADA = "ada-9876543210-zyxwvutsrqponmlkjihgfedcba";
const BEA = "bea-0123456789-abcdefghijklmnopqrstuvwxyz";
const server = sharedServer({ LOOPBACK_TOKENS: JSON.stringify({ ada: ADA, bea: BEA }) }, { token: ADA });

describe("without a key", () => {
  test("the same words from the same client and person are one ask", async () => {
    const input = question({ waitSeconds: 0 });
    const ask = async (name, version, token) =>
      resultOf(
        (
          await modernCaller(server, { client: { name, version }, token }).request("tools/call", {
            name: "ask_question",
            arguments: input,
          })
        ).result,
      );
    const first = await ask("editor", "1");
    const upgraded = await ask("editor", "2");
    assert.deepEqual([first.rejoined, upgraded.askId, upgraded.rejoined], [undefined, first.askId, true]);
    await ask("terminal", "1");
    await ask("editor", "1", BEA);
    assert.equal((await cardsFor(server.api, input)).length, 3);
  });

  test("another agent label, project, option order or stored token is another ask", async () => {
    const input = question();
    const variants = [
      input,
      { ...input, agent: "branch-a" },
      { ...input, agent: "branch-b" },
      { ...input, project: "other" },
      { ...input, options: input.options.toReversed() },
    ];
    const ids = await Promise.all(variants.map((variant) => openAsk(server.api, variant)));
    for (let count = 0; count < 2; count++)
      ids.push(await openAsk(server.as((await mintToken(server.api, "agent")).token), input));
    assert.equal(new Set(ids).size, 7);
    assert.equal((await readAsk(server.api, ids[1])).agent, "branch-a");
  });

  test("calls that race make one card", async () => {
    const input = question();
    const results = await Promise.all(Array.from({ length: 10 }, () => raise(server.api, input)));
    assert.equal(new Set(results.map(({ askId }) => askId)).size, 1);
    assert.equal(results.filter(({ rejoined }) => !rejoined).length, 1);
  });

  test("an approval is handed over once; after that the same words are a new ask", async () => {
    const input = review();
    const id = await openAsk(server.api, input);
    await reply(server.api, id, APPROVED);
    const collected = await raise(server.api, input);
    assert.deepEqual([collected.askId, collected.reply], [id, APPROVED]);
    await delivered(server.api, id);
    const fresh = await raise(server.api, input);
    assert.notEqual(fresh.askId, id);
    assert.equal(fresh.state, "pending");
  });

  test("a rejoin follows the latest round", async () => {
    const input = question();
    const askId = await openAsk(server.api, input);
    await reply(server.api, askId, followUp());
    ok(await server.api.put("/agent/follow-ups", { askId, answer: "Because.", turn: 1, waitSeconds: 0 }));
    const { state, turn } = await raise(server.api, input);
    assert.deepEqual([state, turn], ["pending", 2]);
  });
});

describe("with a key", () => {
  test("the ask is the same for good, and its decision is marked as an earlier one", async () => {
    const input = review({ key: unique("deploy") });
    const id = await openAsk(server.api, input);
    await reply(server.api, id, APPROVED);
    assert.equal((await raise(server.api, input)).redelivered, undefined);
    await delivered(server.api, id);
    const again = await raise(server.api, { ...input, agent: "restarted", expiresInSeconds: 5 });
    assert.deepEqual([again.askId, again.reply, again.redelivered], [id, APPROVED, true]);
    mentioned(again.message.split(/[.:]\s/)[0], /earlier/i);
  });

  test("it spans clients and tokens, but not people or projects", async () => {
    const input = question({ key: unique("k"), waitSeconds: 0 });
    const id = await openAsk(server.api, input);
    const { result } = await modernCaller(server).request("tools/call", { name: "ask_question", arguments: input });
    assert.equal(resultOf(result).askId, id);
    assert.equal(await openAsk(server.as((await mintToken(server.api, "agent")).token), input), id);
    assert.notEqual(await openAsk(server.as(BEA), input), id);
    assert.notEqual(await openAsk(server.api, { ...input, project: "other" }), id);
    assert.notEqual(await openAsk(server.api, { ...input, key: unique("k") }), id);
  });

  test("other content under the same key is refused", async () => {
    const key = unique("k");
    await openAsk(server.api, question({ key }));
    refused(await server.api.put("/agent/questions", question({ key })), 409, "key.reused", "key");
    refused(await server.api.put("/agent/reviews", review({ key })), 409, "key.reused");
  });
});

describe("expiry", () => {
  test("it wakes the waiting call and is never a reply", async () => {
    const result = ok(await server.api.put("/agent/reviews", review({ expiresInSeconds: 1 })));
    assert.deepEqual([result.state, result.status, result.reply], ["expired", "closed", null]);
    const ask = await readAsk(server.api, result.askId);
    assert.deepEqual(
      [ask.closedReason, ask.thread, Date.parse(ask.expiresAt) - Date.parse(ask.createdAt)],
      ["expired", [], 1000],
    );
    refused(await server.api.post(`/asks/${ask.id}/reply`, APPROVED), 409, "ask.closed");
  });

  test("it happens with nobody calling, and is then collected like a reply", async (t) => {
    const watcher = await watch(server, { t });
    const input = question({ expiresInSeconds: 1 });
    const id = await openAsk(server.api, input);
    await watcher.next(({ ask }) => ask?.id === id && ask.closedReason === "expired");
    const { askId, state } = await raise(server.api, input);
    assert.deepEqual([askId, state], [id, "expired"]);
  });

  test("a rejoin does not move it", async () => {
    const input = question({ expiresInSeconds: 600 });
    const { id, expiresAt } = await readAsk(server.api, await openAsk(server.api, input));
    assert.equal(await openAsk(server.api, { ...input, expiresInSeconds: 9000 }), id);
    assert.equal((await readAsk(server.api, id)).expiresAt, expiresAt);
  });

  test("an ask answered in time keeps its answer", async (t) => {
    const own = await ownServer(t, { LOOPBACK_BUNDLE: clockedBundle() });
    const id = await openAsk(own.api, question({ expiresInSeconds: 600 }));
    await reply(own.api, id);
    await advanceClock(own, 601_000);
    assert.deepEqual((await collect(own.api, id)).reply, RED);
    assert.equal((await readAsk(own.api, id)).closedReason, undefined);
  });
});

describe("superseding", () => {
  test("a revision closes its open predecessor and wakes that call", async () => {
    const input = review();
    const call = later(server.api.put("/agent/reviews", input));
    const { id } = await arrived(server.api, input);
    const successor = await openAsk(server.api, review({ revises: id }));
    const { state, supersededBy, reply: none } = ok(await call);
    assert.deepEqual([state, supersededBy, none], ["superseded", successor, null]);
    const stale = await askWhen(server.api, id, (ask) => ask.status === "closed");
    assert.deepEqual([stale.closedReason, stale.supersededBy], ["superseded", successor]);
    refused(await server.api.post(`/asks/${id}/reply`, APPROVED), 409, "ask.closed");
    assert.equal((await readAsk(server.api, successor)).status, "awaiting_human");
  });

  test("another person's revision, or a refused one, closes nothing", async () => {
    const id = await openAsk(server.api, review());
    await openAsk(server.as(BEA), review({ revises: id }));
    refused(
      await server.api.put("/agent/reviews", review({ revises: id, content: [{ type: "image", uploadId: "none" }] })),
      422,
      "content.invalid",
    );
    assert.equal((await readAsk(server.api, id)).status, "awaiting_human");
  });
});
