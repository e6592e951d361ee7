// Blocking calls through the HTTP twins: budgets, delivery, turns, and the tools that collect and withdraw.
import assert from "node:assert/strict";
import { randomUUID } from "node:crypto";
import { once } from "node:events";
import { describe, test } from "node:test";
import {
  APPROVED,
  arrived,
  askWhen,
  attached,
  collect,
  delivered,
  followUp,
  later,
  markdown,
  mentioned,
  modernCaller,
  ok,
  openAsk,
  ownServer,
  QUICK_LAP,
  question,
  RED,
  raise,
  readAsk,
  refused,
  reply,
  resultOf,
  review,
  sharedServer,
  until,
  watch,
} from "../support/index.js";

const server = sharedServer(QUICK_LAP);
const answer = (askId, words, fields) =>
  server.api.put("/agent/follow-ups", { askId, answer: words, waitSeconds: 0, ...fields });
const threadLength = async (id) => (await readAsk(server.api, id)).thread.length;

/** An ask whose follow-up the agent has received. */
async function followedUp() {
  const id = await openAsk(server.api, review());
  await reply(server.api, id, followUp("First?"));
  await collect(server.api, id);
  await delivered(server.api, id);
  return id;
}

describe("a tool's HTTP route", () => {
  test("sends its status at once, spaces while it waits, and then the tool's result", async () => {
    const input = question();
    const response = await server.api.begin("PUT", "/agent/questions", input, {
      headers: { "accept-encoding": "gzip, br" },
    });
    assert.deepEqual([response.statusCode, response.headers["content-encoding"]], [200, "identity"]);
    let text = "";
    response.on("data", (chunk) => {
      text += chunk;
    });
    const ended = once(response, "end");
    await until(() => text.length >= 2);
    assert.equal(text.trim(), "");
    const { id } = await arrived(server.api, input);
    await reply(server.api, id);
    await ended;
    const result = JSON.parse(text);
    assert.deepEqual([result.askId, result.state, result.reply, result.turn], [id, "replied", RED, 1]);

    const other = question({ waitSeconds: 0 });
    const viaTool = () => modernCaller(server).request("tools/call", { name: "ask_question", arguments: other });
    await reply(server.api, resultOf((await viaTool()).result).askId);
    const { rejoined, ageSeconds, ...same } = resultOf((await viaTool()).result);
    assert.deepEqual(
      [rejoined, typeof ageSeconds, Object.keys(same).sort()],
      [true, "number", Object.keys(result).sort()],
    );
  });

  test("refuses with a status", async () => {
    refused(await answer(randomUUID(), "Because."), 404, "not_found");
    refused(await answer(await openAsk(server.api), "Because.", { waitSeconds: undefined }), 409, "ask.human_turn");
  });

  test("that is dropped leaves the ask open and the reply undelivered", async () => {
    const input = question();
    const response = await server.api.begin("PUT", "/agent/questions", input);
    const { id } = await arrived(server.api, input);
    // The reply lands before the server has had a lap in which to notice.
    response.destroy();
    await reply(server.api, id);
    assert.equal((await askWhen(server.api, id, (ask) => !ask.waiting)).thread[0].deliveredAt, undefined);
    const again = await raise(server.api, input);
    assert.deepEqual([again.askId, again.reply], [id, RED]);
  });
});

describe("budgets", () => {
  const waitingFor = (seconds, input = question()) =>
    server.api.put("/agent/questions", input, { headers: { "loopback-wait": seconds } });

  test("waitSeconds ends the call no sooner than it says, and leaves the ask open", async () => {
    const started = performance.now();
    const { askId, state } = await raise(server.api, question({ waitSeconds: 1 }));
    assert.ok(performance.now() - started >= 950);
    assert.equal(state, "pending");
    const ask = await askWhen(server.api, askId, ({ waiting }) => !waiting);
    assert.deepEqual([ask.status, ask.updatedAt], ["awaiting_human", ask.createdAt]);
  });

  test("Loopback-Wait caps waitSeconds", async () => {
    for (const seconds of ["0", "1"])
      assert.equal(ok(await waitingFor(seconds, question({ waitSeconds: 1e12 }))).state, "pending");
  });

  test("a Loopback-Wait that is not 0 to 86400 whole seconds is named", async () => {
    for (const seconds of ["soon", "-1", "1.5", "86401"])
      refused(await waitingFor(seconds), 400, "request.invalid", /Loopback-Wait/i);
  });

  test("past the most calls it can hold, a server answers `pending` at once", async (t) => {
    const small = await ownServer(t, { LOOPBACK_MAX_WAITS: "1" });
    const input = question();
    const held = later(small.api.put("/agent/questions", input));
    const { id } = await arrived(small.api, input);
    const extra = ok(await small.api.put("/agent/questions", question()));
    assert.equal((await readAsk(small.api, extra.askId)).status, "awaiting_human");
    assert.equal(extra.state, "pending");
    await reply(small.api, id);
    assert.deepEqual(ok(await held).reply, RED);
  });
});

describe("answering a follow-up", () => {
  test("the same answer sent twice is recorded once", async () => {
    const id = await followedUp();
    ok(await answer(id, "Because."));
    assert.equal(ok(await answer(id, "Because.", { content: [] })).state, "pending");
    refused(await answer(id, "Something else."), 409, "ask.human_turn");
    refused(await answer(id, "Because.", { content: [markdown("More.")] }), 409, "ask.human_turn");
    assert.equal(await threadLength(id), 2);
  });

  for (const unseen of [APPROVED, followUp("Second?")]) {
    test(`a reworded retry returns the unseen ${unseen.outcome} and records nothing`, async () => {
      const id = await followedUp();
      ok(await answer(id, "Because."));
      await reply(server.api, id, unseen);
      const result = ok(await answer(id, "As I said, because."));
      assert.deepEqual([result.reply, result.turn, await threadLength(id)], [unseen, 3, 3]);
      mentioned(result.message, /not (been )?(recorded|sent|added)|nothing was/i);
    });
  }

  test("`turn` pins the answer to the question that it answers", async () => {
    const id = await followedUp();
    for (const turn of [0, 2, 7]) refused(await answer(id, "Because.", { turn }), 409, "ask.moved");
    ok(await answer(id, "Because.", { turn: 1 }));
    await reply(server.api, id, followUp("Second?"));
    await collect(server.api, id);
    await delivered(server.api, id);

    const retry = ok(await answer(id, "Because.", { turn: 1 }));
    assert.deepEqual([retry.reply, retry.redelivered], [followUp("Second?"), true]);
    refused(await answer(id, "Other words.", { turn: 1 }), 409, "ask.moved");
    assert.equal(await threadLength(id), 3);
    assert.equal(ok(await answer(id, "Because.", { turn: 3 })).turn, 4);
  });
});

describe("wait_for_reply", () => {
  const three = () => Promise.all([1, 2, 3].map(() => openAsk(server.api)));

  test("waits on several asks and returns the one that is answered", async () => {
    const askIds = await three();
    const call = later(server.api.post("/agent/waits", { askIds }));
    for (const id of askIds) await attached(server.api, id);
    await reply(server.api, askIds[1]);
    const { askId, reply: got, remaining } = ok(await call);
    assert.deepEqual([askId, got, remaining], [askIds[1], RED, [askIds[0], askIds[2]]]);
    await askWhen(server.api, askIds[0], (ask) => !ask.waiting);
  });

  test("hands over undelivered results in the order listed, then waits on the rest", async () => {
    const askIds = await three();
    await reply(server.api, askIds[2]);
    await reply(server.api, askIds[1]);
    for (const id of askIds.slice(1)) {
      assert.equal((await collect(server.api, ...askIds)).askId, id);
      await delivered(server.api, id);
    }
    const { state, remaining } = await collect(server.api, ...askIds);
    assert.deepEqual([state, remaining], ["pending", askIds]);
  });

  test("with nothing to wait for, repeats the first ask's latest result", async () => {
    const [first, second] = [await followedUp(), await followedUp()];
    const result = ok(await server.api.post("/agent/waits", { askIds: [first, second] }));
    assert.deepEqual(
      [result.askId, result.reply, result.status, result.redelivered],
      [first, followUp("First?"), "awaiting_agent", true],
    );
  });

  test("never gives a reply from an earlier round", async () => {
    const id = await followedUp();
    ok(await answer(id, "Because."));
    const { state, turn } = await collect(server.api, id);
    assert.deepEqual([state, turn], ["pending", 2]);
  });

  test("names an unknown id, delivering nothing, and takes one to eight", async () => {
    const [known, unknown] = [await openAsk(server.api), randomUUID()];
    await reply(server.api, known);
    refused(await server.api.post("/agent/waits", { askIds: [known, unknown] }), 404, "not_found", unknown);
    assert.equal((await collect(server.api, known)).redelivered, undefined);
    for (const askIds of [[], Array.from({ length: 9 }, randomUUID)])
      refused(await server.api.post("/agent/waits", { askIds }), 400, "request.invalid", "askIds");
  });
});

describe("withdraw_ask", () => {
  const withdraw = async (askId, reason) => ok(await server.api.post("/agent/withdrawals", { askId, reason }));

  test("closes the ask, wakes its call and can be repeated", async () => {
    const input = question();
    const call = later(server.api.put("/agent/questions", input));
    const { id } = await arrived(server.api, input);
    assert.equal((await withdraw(id, "Found it in the docs")).state, "withdrawn");
    assert.equal(ok(await call).state, "withdrawn");
    const ask = await askWhen(server.api, id, ({ waiting }) => !waiting);
    assert.deepEqual([ask.status, ask.closedReason, ask.closedNote], ["closed", "withdrawn", "Found it in the docs"]);
    assert.equal((await withdraw(id, "Another reason")).state, "withdrawn");
    assert.deepEqual(await readAsk(server.api, id), ask);
    refused(await server.api.post(`/asks/${id}/reply`, RED), 409, "ask.closed");
  });

  test("works on the agent's turn too", async () => {
    assert.equal((await withdraw(await followedUp())).state, "withdrawn");
    refused(await server.api.post("/agent/withdrawals", { askId: randomUUID() }), 404, "not_found");
  });

  test("returns a reply that the agent has not seen", async () => {
    for (const unseen of [RED, followUp()]) {
      const id = await openAsk(server.api);
      await reply(server.api, id, unseen);
      const result = await withdraw(id);
      assert.deepEqual([result.state, result.reply], ["replied", unseen]);
    }
  });
});

test("activity counts open pages and waiting calls", async (t) => {
  const quiet = await ownServer(t);
  assert.deepEqual(ok(await quiet.api.get("/activity")), { pages: 0, waits: 0 });
  const input = question();
  const call = later(quiet.api.put("/agent/questions", input));
  const { id } = await arrived(quiet.api, input);
  await watch(quiet, { t });
  assert.deepEqual(ok(await quiet.api.get("/activity")), { pages: 1, waits: 1 });
  await reply(quiet.api, id);
  await call;
});
