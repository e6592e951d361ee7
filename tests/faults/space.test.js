// A blocked call while its space sleeps, crashes, hangs up or is redeployed. The Worker lives on.
import assert from "node:assert/strict";
import { connect } from "node:net";
import { describe, test } from "node:test";
import {
  arrived,
  askWhen,
  attached,
  cardsFor,
  connectAgent,
  delivered,
  ERAS,
  later,
  modernCaller,
  ok,
  openAsk,
  question,
  RED,
  raise,
  readAsk,
  reply,
  resultOf,
  sleep,
  TASKS,
  until,
  watch,
} from "../support/index.js";
import { meddle, meddledServer } from "./meddling.js";

/** One blocked call through each door. `finish` replies to them and checks that each gets its reply. */
async function blockedCalls(t, server) {
  const inputs = [question(), question(), question()];
  const calls = [later(server.api.put("/agent/questions", inputs[0]).then(ok))];
  for (const era of ERAS) {
    const agent = await connectAgent(server, { t, era, headers: { "loopback-wait": "600" } });
    calls.push(later(agent.call("ask_question", inputs[calls.length], { timeout: 600_000 }).then(resultOf)));
  }
  const ids = [];
  for (const input of inputs) ids.push((await arrived(server.api, input)).id);
  async function finish() {
    for (const [index, id] of ids.entries()) {
      assert.equal((await cardsFor(server.api, inputs[index])).length, 1);
      await reply(server.api, id);
      const result = await calls[index];
      assert.deepEqual(
        [result.askId, result.reply, result.rejoined, result.redelivered],
        [id, RED, undefined, undefined],
      );
      await delivered(server.api, id);
    }
  }
  return { ids, finish };
}

describe("a wait", { concurrency: true }, () => {
  test("lets the space hibernate, and survives it", async (t) => {
    const server = await meddledServer(t);
    const { ids, finish } = await blockedCalls(t, server);
    const watcher = await watch(server, { t });
    const { births } = await meddle(server, "count");
    // workerd evicts an object after 10 idle seconds, unless it holds a timer or a request.
    for (let nap = 1; (await meddle(server, "count")).births === births; nap++) {
      assert.ok(nap <= 3, "the space never slept");
      await sleep(nap * 12_000);
      assert.equal((await readAsk(server.api, ids[0])).waiting, true);
    }
    await finish();
    await watcher.next(({ ask }) => ask?.delivered);
  });

  test("by a task is shown until its polls stop, through hibernation", async (t) => {
    const server = await meddledServer(t);
    const id = await openAsk(server.api);
    const watcher = await watch(server, { t, version: 1 });
    const polled = Date.now();
    await modernCaller(server, { capabilities: TASKS }).request("tasks/get", { taskId: `${id}:0` });
    await watcher.next(({ ask }) => ask?.waiting === true);
    const { type, ask } = await watcher.next();
    assert.deepEqual([type, ask.waiting, ask.status], ["ask.updated", false, "awaiting_human"]);
    assert.ok(Date.now() - polled >= 12_000);
  });

  for (const order of ["crash", "hang-up"]) {
    test(`survives ${order} after ${order}`, async (t) => {
      const server = await meddledServer(t);
      const { ids, finish } = await blockedCalls(t, server);
      for (let count = 0; count < 3; count++) {
        for (const id of ids) await attached(server.api, id);
        await meddle(server, order);
      }
      await finish();
    });
  }

  test("outlasts an unreachable space, and is `pending` if its budget ends first", async (t) => {
    const server = await meddledServer(t);
    const { finish } = await blockedCalls(t, server);
    const input = question({ waitSeconds: 5 });
    const short = later(server.api.put("/agent/questions", input));
    const { id } = await arrived(server.api, input);
    await meddle(server, "cut-off");
    await meddle(server, "crash");
    const { askId, state } = ok(await short);
    assert.deepEqual([askId, state], [id, "pending"]);
    await meddle(server, "restore");
    await finish();
  });

  test("survives a deploy, which closes the older build's event sockets", async (t) => {
    const server = await meddledServer(t);
    const { finish } = await blockedCalls(t, server);
    const older = [await watch(server, { t, version: 1 }), await watch(server, { t })];
    await meddle(server, "deploy");
    const newer = await watch(server, { t, version: 1 });
    const id = await openAsk(server.api);
    assert.equal((await newer.next("ask.opened")).ask.id, id);
    for (const socket of older) {
      assert.equal((await socket.closed()).code, 1012);
      assert.ok(!JSON.stringify(socket.frames).includes(id));
    }
    await finish();
  });
});

// An HTTP client throws away a body that does not end. Were its reply counted as delivered, the retry would ask again.
test("an HTTP call's response has ended before its reply is confirmed as delivered", async (t) => {
  const server = await meddledServer(t);
  const input = question();
  let result;
  later(
    server.api.put("/agent/questions", input).then((response) => {
      result = ok(response);
    }),
  );
  const { id } = await arrived(server.api, input);
  await meddle(server, "freeze at delivery");
  later(reply(server.api, id));
  await until(() => server.output.includes("frozen"), "the confirmation");
  await until(() => result, "the response to end", 10_000);
  await server.kill();
  assert.deepEqual(result.reply, RED);
});

test("a client that goes while the space is answering its upgrade leaves no socket to take its reply", async (t) => {
  const server = await meddledServer(t);
  const input = question();
  const body = JSON.stringify(input);
  await meddle(server, "dawdle 1000");
  const socket = connect(new URL(server.url).port, "127.0.0.1");
  socket.write(
    `PUT /api/v1/agent/questions HTTP/1.1\r\nHost: 127.0.0.1\r\nAuthorization: Bearer ${server.token}\r\n` +
      `Content-Length: ${body.length}\r\n\r\n${body}`,
  );
  await until(() => server.output.includes("dawdling"), "the upgrade");
  socket.resetAndDestroy();
  await meddle(server, "dawdle 0");
  const id = await openAsk(server.api, input);
  await askWhen(server.api, id, ({ waiting }) => !waiting);
  await reply(server.api, id);
  assert.partialDeepStrictEqual(await raise(server.api, input), { askId: id, reply: RED });
});

test("a space does nothing that a Worker of the first release asks of it", async (t) => {
  const server = await meddledServer(t);
  const id = await openAsk(server.api);
  const caller = { actor: { id: "owner" }, levels: ["admin"], expires_at: null, token: null };
  const pass = { credential: { Verified: { space: "default", caller } }, need: ["admin"] };
  const call = JSON.stringify({ Gated: [pass, { Erase: { confirm: "default" } }] });
  for (const path of ["call", "wait", "events"]) {
    const { status, problem } = await meddle(server, `forward ${path} ${btoa(call)}`);
    assert.deepEqual([status, /different releases/.test(problem.message)], [500, true]);
  }
  assert.equal((await readAsk(server.api, id)).status, "awaiting_human");
});
