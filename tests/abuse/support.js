import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { join } from "node:path";
import {
  APPROVED,
  arrived,
  connectAgent,
  filesShown,
  modernCaller,
  newMachine,
  ok,
  ownServer,
  question,
  RED,
  readAsk,
  reply,
  repositoryAt,
  resultOf,
  tell,
} from "../support/index.js";

/** `make abuse-test` runs these at full size; `make test` runs them small. */
export const FULL = process.env.ABUSE_TEST === "full";
/** Every test ends, whatever the server does. */
export const CAPPED = { timeout: FULL ? 600_000 : 240_000 };

const MEMORY_CAP_MIB = 1024;

export function residentMiB(server) {
  const sizes = execFileSync("ps", ["-o", "rss=", "-p", server.processIds().join()], { encoding: "utf8" });
  return sizes.split("\n").reduce((total, size) => total + Number(size), 0) / 1024;
}

/**
 * A server that is killed, failing the test, if it outgrows the cap. workerd enforces no limit of its own, and
 * reserves far more address space than `ulimit -v` could allow.
 */
export async function cappedServer(t, settings) {
  let watchdog;
  t.after(() => clearInterval(watchdog));
  const server = await ownServer(t, { LOOPBACK_ASKS_PER_MINUTE: "0", ...settings });
  watchdog = setInterval(() => {
    const used = residentMiB(server);
    if (used < MEMORY_CAP_MIB) return;
    clearInterval(watchdog);
    server.discard();
    assert.fail(`the server grew to ${Math.round(used)} MiB`);
  }, 1000);
  return server;
}

/** Another agent asks and waits. The function that it gives answers, and checks that the agent got the reply. */
export async function bystander(t, server) {
  const [agent, input] = [await connectAgent(server, { t, headers: { "loopback-wait": "600" } }), question()];
  // The SDK would give up after a minute, which the abuse may outlast.
  const call = agent.call("ask_question", input, { timeout: CAPPED.timeout });
  const { id } = await arrived(server.api, input);
  return async () => {
    await reply(server.api, id);
    assert.partialDeepStrictEqual(resultOf(await call), { askId: id, state: "replied", reply: RED });
    assert.doesNotMatch(server.output, /workerd ended|Reinitializing/);
  };
}

/** The same behind a bridge, with a review from the disk and then a message. */
async function bridgedBystander(t, server) {
  const machine = await newMachine(t, server);
  repositoryAt(join(machine.root, "shop"), { "a.txt": "old\n" }).write({ "a.txt": "new\n" });
  const bridge = await machine.startBridge({ folder: "shop" });
  const input = { title: "The change", content: [{ type: "changes" }], waitSeconds: 0 };
  const { askId } = await bridge.call("request_review", input);
  const waiting = bridge.call("wait_for_reply", { askIds: [askId] });
  const agent = await bridge.agentWhen(({ state }) => state === "waiting");
  return async () => {
    await tell(server.api, agent.id, "Nearly there");
    assert.equal((await waiting).messages[0].text, "Nearly there");
    const [shown] = (await readAsk(server.api, askId)).prompt.content;
    assert.deepEqual(await filesShown(server.api, askId, shown), { "a.txt": ["old\n", "new\n"] });
    await reply(server.api, askId, APPROVED);
    assert.deepEqual((await bridge.call("wait_for_reply", { askIds: [askId] })).reply, APPROVED);
    await bridge.end();
  };
}

/** Two agents wait all through `abuse`, and another asks and is answered while it runs. */
export async function undisturbedBy(t, server, abuse) {
  const [finish, finishBridged] = [await bystander(t, server), await bridgedBystander(t, server)];
  await Promise.all([abuse(), bystander(t, server).then((finish) => finish())]);
  await finishBridged();
  await finish();
}

/** Runs `task` `count` times, a few at once, and gives the results. */
export async function inBatches(count, task) {
  const results = [];
  while (results.length < count) {
    results.push(...(await Promise.all(Array.from({ length: Math.min(20, count - results.length) }, task))));
  }
  return results;
}

export const waits = async (server) => ok(await server.api.get("/activity")).waits;

/** Resolves once the ask is stored, with the call still open. */
export function beginAsking(server) {
  const caller = modernCaller(server, { headers: { "loopback-wait": "600" } });
  return caller.begin("tools/call", { name: "ask_question", arguments: question() });
}
