// Whose ask is whose, and exact delivery through the bridge.
import assert from "node:assert/strict";
import { describe, test } from "node:test";
import { proxyTo } from "../inbox/proxy.js";
import { advanceClock, clockedBundle } from "../support/clock.js";
import {
  arrived,
  askWhen,
  attached,
  cardsFor,
  delivered,
  newMachine,
  ok,
  ownServer,
  question,
  RED,
  raise,
  readAsk,
  reply,
  sharedServer,
  sleep,
  until,
} from "../support/index.js";

const server = sharedServer();
const cards = (input, count) =>
  until(async () => {
    const found = await cardsFor(server.api, input);
    return found.length === count && found.every(({ waiting }) => waiting) && found;
  }, `${count} asks`);

describe("an agent's ask", { concurrency: true }, () => {
  test("is not answered for an agent in another worktree by the answer that a dead one left", async (t) => {
    const [machine, input] = [await newMachine(t, server), question()];
    const first = await machine.startBridge();
    first.call("ask_question", input);
    const { id } = await arrived(server.api, input);
    await first.kill();
    await reply(server.api, id);
    const result = await (await machine.startBridge()).call("ask_question", { ...input, waitSeconds: 0 });
    assert.deepEqual([result.state, result.askId === id], ["pending", false]);
    assert.equal((await readAsk(server.api, id)).thread[0].deliveredAt, undefined);
  });

  test("is never shared with another live agent, even in the same folder", async (t) => {
    const [machine, input] = [await newMachine(t, server), question()];
    const bridges = [await machine.startBridge({ folder: "shop" }), await machine.startBridge({ folder: "shop" })];
    const calls = bridges.map((bridge) => bridge.call("ask_question", input));
    const asks = await cards(input, 2);
    assert.notEqual(asks[0].agentId, asks[1].agentId);
    await reply(server.api, asks[0].id);
    await reply(server.api, asks[1].id, { outcome: "answered", selected: ["Blue"] });
    assert.deepEqual((await Promise.all(calls)).map(({ reply }) => reply.selected[0]).sort(), ["Blue", "Red"]);
  });

  test("is not inherited by an agent that ran beside it", async (t) => {
    const [machine, input] = [await newMachine(t, server), question({ waitSeconds: 0 })];
    const first = await machine.startBridge({ folder: "blog" });
    const { askId } = await first.call("ask_question", input);
    const neighbour = await machine.startBridge({ folder: "blog" });
    await first.end();
    await reply(server.api, askId);
    assert.equal((await neighbour.call("ask_question", input)).state, "pending");
  });

  test("goes to its successor at once, with the answer's age", async (t) => {
    const [machine, input] = [await newMachine(t, server), question()];
    const first = await machine.startBridge({ folder: "docs" });
    first.call("ask_question", input);
    const { id, agentId } = await arrived(server.api, input);
    await first.kill();
    await reply(server.api, id);
    const result = await (await machine.startBridge({ folder: "docs" })).call("ask_question", input);
    assert.partialDeepStrictEqual(result, { askId: id, reply: RED, rejoined: true });
    assert.match(result.text, new RegExp(`${result.ageSeconds} seconds? ago`));
    assert.notEqual((await delivered(server.api, id)).agentId, agentId);
  });

  test("goes to its successor after its bridge's record has grown and shrunk", async (t) => {
    const [machine, earlier, input] = [await newMachine(t, server), question(), question()];
    const first = await machine.startBridge({ folder: "docs" });
    first.call("ask_question", earlier);
    const answered = await arrived(server.api, earlier);
    await reply(server.api, answered.id);
    await delivered(server.api, answered.id);
    first.call("ask_question", input);
    const { id } = await arrived(server.api, input);
    await first.agentWhen(({ state }) => state === "waiting");
    await first.kill();
    await reply(server.api, id);
    const result = await (await machine.startBridge({ folder: "docs" })).call("ask_question", input);
    assert.partialDeepStrictEqual(result, { askId: id, reply: RED });
    assert.equal((await first.agentWhen(Boolean)).state, "gone");
  });

  test("is delivered once its silently dead link returns, and not before", async (t) => {
    const proxy = await proxyTo(t, server);
    const [bridge, input] = [await (await newMachine(t, server, { url: proxy.url })).startBridge(), question()];
    const call = bridge.call("ask_question", input);
    const { id } = await arrived(server.api, input);
    proxy.down = true;
    proxy.stall();
    const requests = proxy.requests.length;
    await reply(server.api, id);
    await until(() => proxy.requests.length > requests, "a ping to find the link dead");
    assert.equal((await readAsk(server.api, id)).thread[0].deliveredAt, undefined);
    proxy.down = false;
    const result = await call;
    assert.deepEqual([result.askId, result.reply, result.redelivered], [id, RED, undefined]);
    await delivered(server.api, id);
    assert.deepEqual(await cardsFor(server.api, input), []);
  });

  test("is made once though the response to its move is lost", async (t) => {
    const proxy = await proxyTo(t, server);
    const [bridge, input] = [await (await newMachine(t, server, { url: proxy.url })).startBridge(), question()];
    let lost = 0;
    proxy.losesResponse = ({ url }) => url.endsWith("/agent/calls") && lost++ < 2;
    const call = bridge.call("ask_question", input);
    const [{ id }] = await cards(input, 1);
    await reply(server.api, id);
    assert.deepEqual([(await call).askId, lost], [id, 3]);
  });

  test("is polled for where a proxy refuses sockets", async (t) => {
    const proxy = await proxyTo(t, server, { upgrades: false });
    const [bridge, input] = [await (await newMachine(t, server, { url: proxy.url })).startBridge(), question()];
    const call = bridge.call("ask_question", input);
    const { id } = await arrived(server.api, input);
    await bridge.agentWhen(({ state }) => state === "waiting");
    await sleep(1500);
    await reply(server.api, id);
    assert.deepEqual((await call).reply, RED);
    await delivered(server.api, id);
  });

  test("is rejoined after a cancellation, and asked anew once its answer has been written", async (t) => {
    const [bridge, input] = [await (await newMachine(t, server)).startBridge(), question()];
    const cancelled = bridge.call("ask_question", input);
    const { id } = await arrived(server.api, input);
    cancelled.cancel();
    await askWhen(server.api, id, ({ waiting }) => !waiting);
    const repeat = bridge.call("ask_question", input);
    await attached(server.api, id);
    const [{ askId }] = await Promise.all([repeat, reply(server.api, id)]);
    const next = await bridge.call("ask_question", { ...input, waitSeconds: 0 });
    assert.deepEqual([askId, next.state, next.askId === id], [id, "pending", false]);
  });

  test("can be reached by another agent's key, which is told whose it is and delivers nothing", async (t) => {
    const [machine, input] = [await newMachine(t, server), question({ key: "shared" })];
    const [owner, guest] = [await machine.startBridge(), await machine.startBridge()];
    const { askId } = await owner.call("ask_question", { ...input, waitSeconds: 0 });
    const call = guest.call("ask_question", input);
    await attached(server.api, askId);
    await reply(server.api, askId);
    assert.partialDeepStrictEqual(await call, { askId, reply: RED, owner: (await owner.agentWhen()).name });
    await guest.call("list_asks", {});
    assert.equal((await readAsk(server.api, askId)).thread[0].deliveredAt, undefined);
    const own = await owner.call("wait_for_reply", { askIds: [askId] });
    assert.deepEqual([own.reply, own.owner, own.redelivered], [RED, undefined, undefined]);
    await delivered(server.api, askId);
  });
});

test("a repeat 61 minutes after the cut gets the saved answer and its age, with or without a bridge", async (t) => {
  const clocked = await ownServer(t, { LOOPBACK_BUNDLE: clockedBundle() });
  const bridge = await (await newMachine(t, clocked)).startBridge();
  for (const ask of [(input) => bridge.call("ask_question", input), (input) => raise(clocked.api, input)]) {
    const input = question({ waitSeconds: 0 });
    const { askId } = await ask(input);
    await reply(clocked.api, askId);
    await advanceClock(clocked, 61 * 60_000);
    const result = await ask(input);
    assert.deepEqual([result.askId, result.reply, Math.floor(result.ageSeconds / 60)], [askId, RED, 61]);
    assert.match(result.message, /61 minutes ago.*has not changed/);
  }
});

test("a bridged call outlasts a crash of the server, and fills in its project", async (t) => {
  const own = await ownServer(t);
  const bridge = await (await newMachine(t, own)).startBridge({ folder: "shop" });
  const { tools } = await bridge.request("tools/list", {});
  assert.deepEqual(tools.find(({ name }) => name === "ask_question").inputSchema.required, ["question"]);
  const input = question({ project: null });
  const call = bridge.call("ask_question", input);
  const { id, project, agent } = await arrived(own.api, input);
  assert.deepEqual([project, agent], ["shop", "shop"]);
  await own.restart();
  await reply(own.api, id);
  assert.deepEqual((await call).reply, RED);
  await delivered(own.api, id);
});

test("revoking its token ends a bridge's wait", async (t) => {
  const [machine, input] = [await newMachine(t, server), question()];
  const call = (await machine.startBridge()).call("ask_question", input);
  await arrived(server.api, input);
  ok(await server.api.delete(`/tokens/${machine.tokenId}`), 204);
  assert.match((await call).text, /auth\.unauthorized/);
});
