// node bench/profile.ts [bridge | review] [reply] prints where the CPU time of one ask goes, beside the floor's. With
// `reply`, only the time from a reply being sent until its agent has it. It needs Linux's perf, because most of that
// time is in workerd's own code, which the inspector cannot see into.
import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import type { Caller, Client } from "./client.ts";
import { SETTLE_MS } from "./parts/asks.ts";
import { family } from "./processes.ts";
import { LARGE_REVIEW, QUESTION } from "./samples.ts";
import { FLOOR, LOOPBACK, STORAGE, scratchFolder, serve } from "./server.ts";
import { inParallel } from "./stats.ts";

const SAMPLES_A_SECOND = 2000;
const isChosen = (word: string) => process.argv.includes(word);
const [sample, warmUp, asks] = isChosen("review") ? [LARGE_REVIEW, 150, 100] : [QUESTION, 1000, 720];

/** A stack belongs to the first of these that its innermost telling frame matches. */
const PLACES = Object.entries({
  "V8 compiling Wasm and JavaScript": /WorkerThread::Run|CompileLazy/,
  "Collecting garbage": /CollectGarbage/,
  "SQLite: commits": /startImplicitTxn/,
  "SQLite: statements": /SqlStorage::/,
  "The Worker's own code: Wasm and JavaScript": /perf-\d+\.map/,
  "Calls into the runtime: streams, sockets, fetch, timers": /Builtins_CallApi|HandleApiConstruct/,
});
const ELSEWHERE = "workerd between calls: HTTP, routing, the event loop";
const IN_BRIDGE = "The bridge's process";

type Span = { fromMs: number; toMs: number };

/** As perf's `monotonic` clock has it. */
const nowMs = () => Number(process.hrtime.bigint()) / 1e6;

async function replySpan(client: Client, bridge?: Caller): Promise<Span> {
  await sleep(SETTLE_MS);
  const { answer } = await client.ask(sample, bridge);
  await sleep(SETTLE_MS);
  const fromMs = nowMs();
  return { fromMs, toMs: fromMs + (await answer()) };
}

/** A stack begins with its process's id and its time in seconds. */
function isWithin(spans: Span[], stack: string): boolean {
  const atMs = Number(stack.match(/([\d.]+):/)?.[1]) * 1000;
  return spans.some(({ fromMs, toMs }) => fromMs <= atMs && atMs <= toMs);
}

function placeOf(stack: string): string {
  for (const frame of stack.split("\n")) {
    const place = PLACES.find(([, pattern]) => pattern.test(frame));
    if (place) return place[0];
  }
  return ELSEWHERE;
}

async function profile(bundle: string): Promise<Map<string, string[]>> {
  using folder = scratchFolder();
  await using server = await serve(bundle, { storage: STORAGE["in memory"] });
  const client = await server.client().watch();
  const bridge = isChosen("bridge") && bundle === LOOPBACK ? await server.bridge() : undefined;
  await inParallel(warmUp, 8, () => client.wholeAsk(sample, bridge));
  const file = join(folder.path, "perf.data");
  const options = [
    "record",
    "-qg",
    "--no-buildid-cache",
    "--clockid=monotonic",
    "-F",
    `${SAMPLES_A_SECOND}`,
    "-o",
    file,
    "-p",
    [...family(server.pid), ...(bridge ? [bridge.pid] : [])].join(),
  ];
  const perf = spawn("perf", options, { stdio: "inherit" });
  // perf gives no sign of having attached.
  await sleep(1000);
  const replies: Span[] = [];
  await inParallel(asks, 1, async () =>
    isChosen("reply") ? replies.push(await replySpan(client, bridge)) : client.wholeAsk(sample, bridge),
  );
  perf.kill("SIGINT");
  await once(perf, "exit");
  const printed = execFileSync("perf", ["script", "--no-inline", "-i", file, "-F", "pid,time,ip,sym,dso"], {
    maxBuffer: 2 ** 29,
  });
  const stacks = printed.toString().trim().split("\n\n");
  const counted = isChosen("reply") ? stacks.filter((stack) => isWithin(replies, stack)) : stacks;
  return Map.groupBy(counted, (stack) => (Number.parseInt(stack, 10) === bridge?.pid ? IN_BRIDGE : placeOf(stack)));
}

const profiles = [await profile(LOOPBACK), await profile(FLOOR)];
console.log("| CPU for one ask, ms | Loopback | Floor |\n|---|---|---|");
for (const place of [...PLACES.map(([name]) => name), ELSEWHERE, IN_BRIDGE]) {
  const ms = profiles.map((stacks) => ((stacks.get(place)?.length ?? 0) * 1000) / SAMPLES_A_SECOND / asks);
  console.log(`| ${place} | ${ms.map((each) => each.toFixed(2)).join(" | ")} |`);
}
