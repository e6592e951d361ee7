// Latency, CPU and throughput of whole asks, through the bridge and directly, against the floor.
import { setTimeout as sleep } from "node:timers/promises";
import type { Caller, Client } from "../client.ts";
import { cpuMs } from "../processes.ts";
import { compared, type Row } from "../report.ts";
import { LARGE_REVIEW, QUESTION, type Sample } from "../samples.ts";
import { FLOOR, LOOPBACK, type Server, STORAGE, serve } from "../server.ts";
import { inParallel, interleaved, timed } from "../stats.ts";

const AGENTS = 32;
const WARM_UP_AGENTS = 8;
/** Long enough for a server to finish with one ask before the next server's turn. */
export const SETTLE_MS = 5;

/** Without `bridges`, its agents call directly. */
type Side = { pid: number; client: Client; bridges: Caller[] };
type Sides = Record<string, Side>;

async function warmed(server: Server, sample: Sample, asks: number, bridgeCount = 0): Promise<Side> {
  const [client, bridges] = [await server.client().watch(), [] as Caller[]];
  while (bridges.length < bridgeCount) bridges.push(await server.bridge());
  await inParallel(asks, WARM_UP_AGENTS, (_, lane) => client.wholeAsk(sample, bridges[lane]));
  return { pid: server.pid, client, bridges };
}

function inTurn<Result>(sides: Sides, rounds: number, measure: (side: Side) => Promise<Result>) {
  return interleaved(sides, rounds, (side) => sleep(SETTLE_MS).then(() => measure(side)));
}

async function latencies({ client, bridges }: Side) {
  const { askMs, answer } = await client.ask(QUESTION, bridges[0]);
  await sleep(SETTLE_MS);
  return { askMs, replyMs: await answer() };
}

/** A sample is the mean of a batch, so that work done now and then (indexing, collecting garbage) is in it. */
function cpuPerAsk(sample: Sample, batch: number) {
  return async ({ pid, client, bridges }: Side) => {
    const before = cpuMs(pid);
    await inParallel(batch, 1, () => client.wholeAsk(sample, bridges[0]));
    await sleep(SETTLE_MS);
    return (cpuMs(pid) - before) / batch;
  };
}

async function msPerAskOfMany({ client, bridges }: Side) {
  const batch = 8 * AGENTS;
  return (await timed(() => inParallel(batch, AGENTS, (_, lane) => client.wholeAsk(QUESTION, bridges[lane])))) / batch;
}

async function asksKept(where: string, storage: string): Promise<Row[]> {
  await using bridged = await serve(LOOPBACK, { storage });
  await using direct = await serve(LOOPBACK, { storage });
  await using floor = await serve(FLOOR, { storage });
  const sides = {
    Bridge: await warmed(bridged, QUESTION, 1000, AGENTS),
    Direct: await warmed(direct, QUESTION, 1000),
    floor: await warmed(floor, QUESTION, 1000),
  };
  const latenciesOf = await inTurn(sides, 300, latencies);
  const measures = [
    ["reply sent → agent has it", 1, 1.35, (side: string) => latenciesOf(side).map(({ replyMs }) => replyMs)],
    ["call sent → inbox has the ask", 1.5, 1.5, (side: string) => latenciesOf(side).map(({ askMs }) => askMs)],
    ["server CPU for an ask", 1.25, 1.75, await inTurn(sides, 15, cpuPerAsk(QUESTION, 48))],
    [`time for an ask with ${AGENTS} agents`, 1.25, 1.5, await inTurn(sides, 7, msPerAskOfMany)],
  ] as const;
  return measures.flatMap(([what, Bridge, Direct, samplesOf]) =>
    Object.entries({ Bridge, Direct }).map(([side, limit]) => {
      const measure = `${side}, ${where}: ${what}`;
      return compared({ measure, unit: "ms", limit, ours: samplesOf(side), yardstick: samplesOf("floor") });
    }),
  );
}

export async function asks(): Promise<Row[]> {
  const rows: Row[] = [];
  for (const [where, storage] of Object.entries(STORAGE)) rows.push(...(await asksKept(where, storage)));
  return rows;
}

export async function review(): Promise<Row[]> {
  await using loopback = await serve(LOOPBACK);
  await using floor = await serve(FLOOR);
  const sides = { ours: await warmed(loopback, LARGE_REVIEW, 150), floor: await warmed(floor, LARGE_REVIEW, 150) };
  const samplesOf = await inTurn(sides, 11, cpuPerAsk(LARGE_REVIEW, 16));
  const samples = { ours: samplesOf("ours"), yardstick: samplesOf("floor") };
  return [compared({ measure: "Direct: server CPU for a 200 KB review", unit: "ms", limit: 2, ...samples })];
}
