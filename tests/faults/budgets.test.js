// The real budgets, to the second, on a server whose clock the test moves.
import assert from "node:assert/strict";
import { describe, test } from "node:test";
import { arrived, cardsFor, later, legacyCaller, openAsk, question, RED, reply, until } from "../support/index.js";
import { meddle, meddledServer } from "./meddling.js";

const START = Date.now();
const setClock = (server, seconds) => meddle(server, `clock ${START + seconds * 1000}`);

/** A blocked call: `beats()` counts its keep-alives, and `result` is how it ends. */
async function viaTool(server, input, { name, progress, headers }) {
  const caller = await legacyCaller(server, { client: { name, version: "1" }, headers });
  const stream = await caller.begin("tools/call", {
    name: "ask_question",
    arguments: input,
    _meta: progress && { progressToken: 1 },
  });
  return {
    beats: () => stream.comments.length + stream.messages.length,
    result: later(stream.done.then(({ result }) => result.structuredContent)),
  };
}

async function viaTwin(server, input, { headers }) {
  const response = await server.api.begin("PUT", "/agent/questions", input, { headers });
  let text = "";
  const collect = async () => {
    for await (const chunk of response) text += chunk;
    return JSON.parse(text);
  };
  return { beats: () => text.length, result: later(collect()) };
}

async function assertBudgets(server, budgets) {
  await setClock(server, 0);
  const calls = [];
  for (const [seconds, caller] of budgets)
    calls.push({ seconds, caller, ...(await (caller.name ? viaTool : viaTwin)(server, question(), caller)) });
  for (const [budget, group] of Map.groupBy(calls, ({ seconds }) => seconds)) {
    // A second keep-alive shows that the call did not end with the first.
    for (const early of [2, 1]) {
      const before = group.map(({ beats }) => beats());
      await setClock(server, budget - early);
      for (const [index, { beats, caller }] of group.entries())
        await until(() => beats() > before[index], `${JSON.stringify(caller)} to be waiting still`);
    }
    await setClock(server, budget);
    for (const { result } of group) assert.equal((await result).state, "pending");
  }
}

describe("with the clock in hand", { concurrency: true, timeout: 300_000 }, () => {
  test("each client gets its own budget", async (t) => {
    await assertBudgets(await meddledServer(t), [
      [50, { name: "some-other-client", progress: true }],
      [50, { name: "claude-code" }],
      [50, { name: "opencode" }],
      [120, { name: "codex-mcp-client", headers: { "loopback-wait": "120" } }],
      [280, { name: "codex-mcp-client" }],
      [570, { name: "gemini-cli-mcp-client" }],
      [600, {}],
      [3600, { name: "claude-code", progress: true }],
      [3600, { name: "opencode", progress: true }],
      [3600, { name: "Visual Studio Code - Insiders", progress: true }],
      [86_400, { name: "some-other-client", progress: true, headers: { "loopback-wait": "86400" } }],
    ]);
  });

  test("the free plan caps them all", async (t) => {
    await assertBudgets(await meddledServer(t, { LOOPBACK_PLAN: "free" }), [
      [280, { name: "codex-mcp-client" }],
      [600, { name: "claude-code", progress: true }],
      [600, { headers: { "loopback-wait": "86400" } }],
    ]);
  });

  test("an ask with a call attached can be rejoined after any time", async (t) => {
    const server = await meddledServer(t);
    await setClock(server, 0);
    const input = question();
    const call = await viaTwin(server, input, { headers: { "loopback-wait": "86400" } });
    const { id } = await arrived(server.api, input);
    await setClock(server, 5 * 3600);
    assert.equal(await openAsk(server.api, input), id);
    assert.equal((await cardsFor(server.api, input)).length, 1);
    await reply(server.api, id);
    assert.deepEqual((await call.result).reply, RED);
  });
});
