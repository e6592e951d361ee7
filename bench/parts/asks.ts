// Latency, CPU and throughput of whole asks, against the floor.
import { setTimeout as sleep } from "node:timers/promises";
import type { Client } from "../client.ts";
import { cpuMs } from "../processes.ts";
import { compared, type Row } from "../report.ts";
import { LARGE_REVIEW, QUESTION, type Sample } from "../samples.ts";
import { FLOOR, LOOPBACK, serve } from "../server.ts";
import { inParallel, interleaved, timed } from "../stats.ts";

const AGENTS = 32;
/** Long enough for a server to finish with one ask before the other server's turn. */
const SETTLE_MS = 5;

type Side = { pid: number; client: Client };

/** Measures both servers in turn, once their code is warm. */
async function versusFloor<Result>(
  warmUp: { sample: Sample; asks: number },
  rounds: number,
  measure: (side: Side) => Promise<Result>,
): Promise<{ ours: Result[]; yardstick: Result[] }> {
  await using loopback = await serve(LOOPBACK);
  await using floor = await serve(FLOOR);
  const sides = {
    ours: { pid: loopback.pid, client: await loopback.client().watch() },
    yardstick: { pid: floor.pid, client: await floor.client().watch() },
  };
  await interleaved(sides, 1, ({ client }) => inParallel(warmUp.asks, 8, () => client.wholeAsk(warmUp.sample)));
  const samplesOf = await interleaved(sides, rounds, async (side) => {
    await sleep(SETTLE_MS);
    return measure(side);
  });
  return { ours: samplesOf("ours"), yardstick: samplesOf("yardstick") };
}

const WARM_QUESTIONS = { sample: QUESTION, asks: 1000 };

export async function latency(): Promise<Row[]> {
  const { ours, yardstick } = await versusFloor(WARM_QUESTIONS, 300, async ({ client }) => {
    const { askMs, answer } = await client.ask(QUESTION);
    await sleep(SETTLE_MS);
    return { askMs, replyMs: await answer() };
  });
  const row = (measure: string, key: "askMs" | "replyMs", limit: number) =>
    compared({ measure, unit: "ms", limit, ours: ours.map((s) => s[key]), yardstick: yardstick.map((s) => s[key]) });
  return [
    row("Reply sent → agent has the result", "replyMs", 1.25),
    row("Tool call sent → inbox has the ask", "askMs", 1.5),
  ];
}

/** A sample is the mean of a batch, so that work done now and then (indexing, collecting garbage) is in it. */
function cpuPerAsk(sample: Sample, batch: number) {
  return async ({ pid, client }: Side) => {
    const before = cpuMs(pid);
    await inParallel(batch, 1, () => client.wholeAsk(sample));
    await sleep(SETTLE_MS);
    return (cpuMs(pid) - before) / batch;
  };
}

export async function cpu(): Promise<Row[]> {
  const samples = await versusFloor(WARM_QUESTIONS, 15, cpuPerAsk(QUESTION, 48));
  return [compared({ measure: "Server CPU for a whole ask", unit: "ms", limit: 1.5, ...samples })];
}

export async function throughput(): Promise<Row[]> {
  const batch = 8 * AGENTS;
  const samples = await versusFloor(WARM_QUESTIONS, 7, async ({ client }) => {
    return (1000 * batch) / (await timed(() => inParallel(batch, AGENTS, () => client.wholeAsk(QUESTION))));
  });
  return [compared({ measure: `Asks a second with ${AGENTS} agents`, unit: "/s", limit: 1.5, rate: true, ...samples })];
}

export async function review(): Promise<Row[]> {
  const samples = await versusFloor({ sample: LARGE_REVIEW, asks: 150 }, 11, cpuPerAsk(LARGE_REVIEW, 16));
  return [compared({ measure: "Server CPU for a 200 KB review", unit: "ms", limit: 2, ...samples })];
}
