// The ways real clients give up on a call, with minutes scaled down to seconds.
import assert from "node:assert/strict";
import { describe, test } from "node:test";
import {
  arrived,
  askWhen,
  cardsFor,
  connectAgent,
  DISMISSED,
  delivered,
  ERAS,
  followUp,
  mintToken,
  modernCaller,
  ok,
  openAsk,
  ownServer,
  QUICK_LAP,
  question,
  RED,
  readAsk,
  reply,
  resultOf,
  sharedServer,
  sleep,
  textOf,
  toolRefused,
  until,
  watch,
} from "../support/index.js";

// An unknown client's budget is 1 s here.
const SCALED = { ...QUICK_LAP, LOOPBACK_WAIT_SECONDS: "1" };
const server = sharedServer(SCALED);
const asking = (input, more) => ({ name: "ask_question", arguments: input, ...more });

describe("a client with a time limit", { concurrency: true }, () => {
  for (const era of ERAS) {
    test(`is kept on the line by progress (${era})`, async (t) => {
      const agent = await connectAgent(server, { t, era, name: "opencode" });
      const input = question();
      let laps = 0;
      const call = agent.call("ask_question", input, { resetTimeoutOnProgress: true, onprogress: () => laps++ });
      const { id } = await arrived(server.api, input);
      await until(() => laps >= 8, "twice the budget of a client without progress");
      await reply(server.api, id);
      assert.deepEqual(resultOf(await call).reply, RED);
    });

    test(`without progress, is told in time that the ask is still open (${era})`, async (t) => {
      const agent = await connectAgent(server, { t, era, name: "opencode" });
      const { askId, state } = resultOf(await agent.call("ask_question", question()));
      assert.equal(state, "pending");
      await reply(server.api, askId);
      assert.deepEqual(resultOf(await agent.call("wait_for_reply", { askIds: [askId] })).reply, RED);
    });

    test(`that asks five times makes one card and leaves its draft alone (${era})`, async (t) => {
      const agent = await connectAgent(server, { t, era, headers: { "loopback-wait": "600" } });
      const input = question({ agent: "first" });
      let id;
      for (let attempt = 0; attempt < 5; attempt++) {
        const timeout = new AbortController();
        const call = agent.call("ask_question", input, { signal: timeout.signal });
        ({ id } = await arrived(server.api, input));
        if (attempt === 0) ok(await server.api.put(`/asks/${id}/draft`, { text: "Probably re" }), 204);
        timeout.abort();
        await assert.rejects(call);
        await askWhen(server.api, id, (ask) => !ask.waiting);
      }
      const pending = await agent.call("ask_question", { ...input, agent: "second", waitSeconds: 0 });
      assert.deepEqual(
        (await cardsFor(server.api, input)).map((ask) => ask.agent),
        ["second", "first"],
      );
      assert.deepEqual(ok(await server.api.get(`/asks/${id}/draft`)), { text: "Probably re" });

      await reply(server.api, id, DISMISSED);
      const dismissed = await agent.call("ask_question", input);
      assert.deepEqual([/wait_for_reply/.test(textOf(pending)), /dismissed/.test(textOf(pending))], [true, false]);
      assert.deepEqual([/wait_for_reply/.test(textOf(dismissed)), /dismissed/.test(textOf(dismissed))], [false, true]);
    });
  }
});

describe("the continuation", { concurrency: true }, () => {
  const round = async (params, options) => (await modernCaller(server, options).request("tools/call", params)).result;

  test("sends a client round eight times and then says `pending`", async () => {
    const params = asking(question());
    let rounds = 0;
    let result = await round(params);
    for (; result.resultType === "input_required"; rounds++) {
      assert.equal(result.inputRequests, undefined);
      result = await round({ ...params, requestState: result.requestState });
    }
    assert.deepEqual(
      [rounds, resultOf(result).state, (await cardsFor(server.api, params.arguments)).length],
      [8, "pending", 1],
    );
  });

  test("is not used when the caller chose its wait", async () => {
    assert.equal(resultOf(await round(asking(question({ waitSeconds: 1 })))).state, "pending");
    assert.equal(resultOf(await round(asking(question()), { headers: { "loopback-wait": "1" } })).state, "pending");
  });

  test("is followed by the official client without its caller noticing", async (t) => {
    const input = question();
    const call = (await connectAgent(server, { t })).call("ask_question", input);
    const { id } = await arrived(server.api, input);
    await sleep(1500);
    await reply(server.api, id);
    assert.deepEqual(resultOf(await call).reply, RED);
  });

  test("makes no move of its own", async () => {
    const askId = await openAsk(server.api);
    await reply(server.api, askId, followUp("First?"));
    const params = { name: "answer_follow_up", arguments: { askId, answer: "Because.", turn: 1 } };
    const { requestState } = await round(params);
    await reply(server.api, askId, followUp("Second?"));
    for (let repeat = 0; repeat < 2; repeat++) {
      assert.deepEqual(resultOf(await round({ ...params, requestState })).reply, followUp("Second?"));
      assert.equal((await delivered(server.api, askId)).thread.length, 3);
    }
  });

  test("refuses a state that it cannot read, and opens nothing", async () => {
    const input = question();
    const { error } = await modernCaller(server).request("tools/call", asking(input, { requestState: "garbled" }));
    assert.equal(error.code, -32602);
    assert.deepEqual(await cardsFor(server.api, input), []);
  });

  test("survives a crash between rounds, and is no key to someone else's ask", async (t) => {
    const tokens = {
      ada: "ada-9876543210-zyxwvutsrqponmlkjihgfedcba",
      bea: "bea-0123456789-abcdefghijklmnopqrstuvwxyz",
    };
    const own = await ownServer(t, { ...SCALED, LOOPBACK_TOKENS: JSON.stringify(tokens) }, { token: tokens.ada });
    const params = asking(question());
    const { requestState } = (await modernCaller(own).request("tools/call", params)).result;
    await own.restart();
    const [{ id }] = await cardsFor(own.api, params.arguments);
    await reply(own.api, id);
    const resume = async (token) =>
      (await modernCaller(own, { token }).request("tools/call", { ...params, requestState })).result;
    toolRefused(await resume((await mintToken(own.as(tokens.bea), "agent")).token), "not_found");
    const { askId, reply: got } = resultOf(await resume());
    assert.deepEqual([askId, got], [id, RED]);
  });
});

test("an answer given after the connection dropped outlives a crash, shown as undelivered until it is collected", async (t) => {
  const own = await ownServer(t, QUICK_LAP);
  const input = question();
  const stream = await modernCaller(own).begin("tools/call", asking(input));
  const { id } = await arrived(own.api, input);
  stream.abort();
  await askWhen(own.api, id, (ask) => !ask.waiting);
  await reply(own.api, id);
  await own.restart();

  const inbox = await watch(own, { t });
  const [summary] = (await inbox.replayed()).asks;
  assert.deepEqual(
    [summary.outcome, Boolean(summary.delivered), (await readAsk(own.api, id)).thread[0].deliveredAt],
    ["answered", false, undefined],
  );
  const result = resultOf((await modernCaller(own).request("tools/call", asking({ ...input, waitSeconds: 0 }))).result);
  assert.deepEqual([result.askId, result.reply, result.redelivered], [id, RED, undefined]);
  await inbox.next(({ ask }) => ask?.delivered);
});
