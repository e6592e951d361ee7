import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import {
  arrived,
  connectAgent,
  modernCaller,
  ok,
  ownServer,
  question,
  RED,
  reply,
  resultOf,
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
  const call = agent.call("ask_question", input);
  const { id } = await arrived(server.api, input);
  return async () => {
    await reply(server.api, id);
    assert.partialDeepStrictEqual(resultOf(await call), { askId: id, state: "replied", reply: RED });
    assert.doesNotMatch(server.output, /workerd ended|Reinitializing/);
  };
}

/** One agent waits all through `abuse`, and another asks and is answered while it runs. */
export async function undisturbedBy(t, server, abuse) {
  const finish = await bystander(t, server);
  await Promise.all([abuse(), bystander(t, server).then((finish) => finish())]);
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
