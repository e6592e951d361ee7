// The roster and messages, with real bridges.
import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { mkdirSync } from "node:fs";
import { join } from "node:path";
import { describe, test } from "node:test";
import { proxyTo } from "../inbox/proxy.js";
import {
  arrived,
  BINARY,
  messagesWhen,
  newMachine,
  ok,
  png,
  question,
  RED,
  refused,
  reply,
  sharedServer,
  tell,
  upload,
  watch,
} from "../support/index.js";

const server = sharedServer();
const texts = (bridge) => bridge.messages.map(({ text }) => text);

describe("the roster", { concurrency: true }, () => {
  test("shows an agent from its start to its end, live", async (t) => {
    const [machine, watcher] = [await newMachine(t, server), await watch(server, { t })];
    mkdirSync(join(machine.root, "till"));
    execFileSync("git", ["init", "--quiet", "--initial-branch=fix/login"], { cwd: join(machine.root, "till") });
    const bridge = await machine.startBridge({ folder: "till" });
    const agent = await bridge.agentWhen();
    assert.partialDeepStrictEqual(agent, {
      name: "till",
      state: "working",
      client: "tester",
      project: "till",
      branch: "fix/login",
    });
    const becomes = (state) => watcher.next((frame) => frame.agent?.id === agent.id && frame.agent.state === state);

    const input = question();
    const call = bridge.call("ask_question", input);
    await becomes("waiting");
    const ask = await arrived(server.api, input);
    assert.deepEqual([ask.agentId, ask.branch], [agent.id, "fix/login"]);
    await Promise.all([call, reply(server.api, ask.id)]);
    await becomes("working");
    ok(await server.api.patch(`/agents/${agent.id}`, { name: " Login\n" }));
    await bridge.end();
    assert.equal((await becomes("gone")).agent.name, "Login");
    assert.equal(ok(await server.api.get(`/agents/${agent.id}`)).asks[0].id, ask.id);
    assert.ok((await (await watch(server, { t })).next("agents")).items.some(({ id }) => id === agent.id));
  });

  test("shows a killed agent as gone", async (t) => {
    const bridge = await (await newMachine(t, server)).startBridge();
    const { id } = await bridge.agentWhen();
    refused(await server.api.delete(`/agents/${id}`), 409, "agent.running");
    await bridge.kill();
    await bridge.agentWhen(({ state }) => state === "gone");
    ok(await server.api.delete(`/agents/${id}`), 204);
  });

  test("takes a resumed conversation for the same agent, which gets what it was told meanwhile", async (t) => {
    const machine = await newMachine(t, server);
    const options = { folder: "resumed", client: "claude-code", env: { CLAUDE_CODE_SESSION_ID: "one" } };
    const first = await machine.startBridge(options);
    const { id } = await first.agentWhen();
    await first.end();
    await tell(server.api, id, "Welcome back");
    const other = await machine.startBridge({ ...options, env: { CLAUDE_CODE_SESSION_ID: "two" } });
    await other.call("list_asks", {});
    const resumed = await machine.startBridge(options);
    await resumed.call("list_asks", {});
    assert.deepEqual([texts(other), texts(resumed)], [[], ["Welcome back"]]);
  });
});

describe("a message", { concurrency: true }, () => {
  for (const upgrades of [true, false]) {
    test(`ends a waiting call early, ${upgrades ? "on a socket" : "by polling"}`, async (t) => {
      const { url } = await proxyTo(t, server, { upgrades });
      const [bridge, input] = [await (await newMachine(t, server, { url })).startBridge(), question()];
      const call = bridge.call("ask_question", input);
      const { id, agentId } = await arrived(server.api, input);
      const bytes = png();
      const sent = await tell(server.api, agentId, "Use <blue>", {
        images: [await upload(server.api, { bytes, route: "/uploads" })],
      });
      const result = await call;
      assert.partialDeepStrictEqual(result, {
        askId: id,
        state: "pending",
        messages: [{ id: sent.id, text: "Use <blue>", from: "owner" }],
      });
      assert.match(result.text, /^Message from the person \(owner\).*\nUse <blue>/);
      assert.equal(result.content[1].data, bytes.toString("base64"));
      await messagesWhen(server.api, agentId);
      await reply(server.api, id);
      assert.deepEqual((await bridge.call("wait_for_reply", { askIds: [id] })).reply, RED);
      assert.equal(bridge.messages.length, 1);
    });
  }

  test("comes with the next result of any tool, in order, unless it was taken back", async (t) => {
    const bridge = await (await newMachine(t, server)).startBridge();
    const { id } = await bridge.agentWhen();
    const sent = [];
    for (const text of ["One", "Two", "Three"]) sent.push(await tell(server.api, id, text));
    assert.equal(ok(await server.api.delete(`/agents/${id}/messages/${sent[1].id}`)).state, "taken_back");
    await bridge.call("open_inbox", {});
    await bridge.call("list_asks", {});
    assert.deepEqual(texts(bridge), ["One", "Three"]);
    refused(await server.api.delete(`/agents/${id}/messages/${sent[0].id}`), 409, "message.collected");
  });

  test("is sent by `loopback tell`, to an agent that `loopback agents` lists", async (t) => {
    const machine = await newMachine(t, server);
    const bridge = await machine.startBridge({ folder: "Kiosk" });
    await bridge.agentWhen();
    const env = { ...machine.env, LOOPBACK_TOKEN: server.token };
    const run = (...verb) => execFileSync(BINARY, verb, { env, encoding: "utf8", stdio: "pipe" });
    assert.match(run("agents"), /Kiosk +working +\d+s +tester/);
    assert.match(run("tell", " kiosk ", "Skip", "it"), /when it next calls Loopback/);
    assert.throws(() => run("tell", "nobody", "Hello"), /no agent has that name/);
    await bridge.call("list_asks", {});
    assert.deepEqual(texts(bridge), ["Skip it"]);

    assert.match(run("away", "2H", "--note", "Lunch"), /away until/);
    assert.equal(JSON.parse(run("away", "--json")).away.note, "Lunch");
    assert.match(run("away", "off"), /here/);
    assert.throws(() => run("away", "soonish"), /45m or 2h/);
  });
});
