// What only Codex does. Part of clients.js.
import assert from "node:assert/strict";
import { describe, test } from "node:test";
import { askWhen, question, tell, unique } from "../support/index.js";
import { CLIENTS, setUp } from "./scene.js";

const NAME = "codex";
const isWakeable = ({ state, canWake }) => state === "idle" && canWake;

describe("only codex", () => {
  test("two terminals of one daemon in one folder are two agents, each woken by its own message", async (t) => {
    const scene = await setUp(t, NAME, () => []);
    const agents = [];
    for (const words of ["Apples", "Pears"]) {
      await (await scene.terminal()).prompt(words);
      const { id } = await scene.agentWhen((agent) => isWakeable(agent) && agent.id !== agents[0]?.id);
      agents.push({ id, words });
    }
    for (const { id, words } of agents) {
      const message = unique("For one");
      await tell(scene.user.api, id, message);
      assert.deepEqual([...new Set((await scene.modelHears(message)).match(/"(Apples|Pears)"/g))], [`"${words}"`]);
    }
  });

  test("without its daemon, it is woken too", async (t) => {
    const [scene, message] = [await setUp(t, NAME, () => []), unique("Wake up")];
    await (await scene.terminal("codex --no-daemon")).prompt();
    await tell(scene.user.api, (await scene.agentWhen(isWakeable)).id, message);
    await scene.modelHears(message);
  });

  test("a subagent that asks is an agent of its own", async (t) => {
    const input = question({ waitSeconds: 0 });
    const script = (request) => [request.includes("Delegate") ? CLIENTS[NAME].delegating : ["ask_question", input]];
    const scene = await setUp(t, NAME, script);
    await (await scene.terminal()).prompt("Delegate");
    const root = await scene.agentWhen(isWakeable);
    const helper = await scene.agentWhen(({ id, state }) => id !== root.id && state === "idle");
    assert.deepEqual([helper.canWake, (await scene.asksOf(helper.id)).length], [false, 1]);
  });

  test("interrupting a turn withdraws the prompt that was in the inbox", async (t) => {
    const scene = await setUp(t, NAME, () => [CLIENTS[NAME].guarded]);
    await scene.user.ok(["away", "1h"]);
    const terminal = await scene.terminal();
    await terminal.prompt();
    const { id } = await scene.user.waitingAsk("touch made");
    await terminal.pressUntil(["\x1b"], () => scene.agentWhen(isWakeable));
    await askWhen(scene.user.api, id, ({ closedReason }) => closedReason === "withdrawn");
    assert.equal(scene.made(), false);
  });
});
