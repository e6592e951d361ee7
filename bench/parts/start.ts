import { statSync } from "node:fs";
import { join } from "node:path";
import { compared, figure, type Row } from "../report.ts";
import { QUESTION } from "../samples.ts";
import { FLOOR, LOOPBACK, serve } from "../server.ts";
import { interleaved } from "../stats.ts";

/** Cloudflare's limit on a Worker's size. */
const WASM_MIB_MAX = 63.9;

/** From starting the command on an empty data folder until an ask has been made, answered and returned. */
export async function timeToFirstAnswer(bundle: string): Promise<number> {
  const startedAt = performance.now();
  await using server = await serve(bundle);
  await (await server.client().watch()).wholeAsk(QUESTION);
  return performance.now() - startedAt;
}

export async function start(): Promise<Row[]> {
  const samplesOf = await interleaved({ ours: LOOPBACK, yardstick: FLOOR }, 16, timeToFirstAnswer);
  const wasmMiB = statSync(join(LOOPBACK, "worker/index_bg.wasm")).size / 2 ** 20;
  return [
    compared({
      measure: "Process start → first answered tool call",
      unit: "ms",
      limit: 2,
      // The first round fills the page cache.
      ours: samplesOf("ours").slice(1),
      yardstick: samplesOf("yardstick").slice(1),
    }),
    {
      measure: "Wasm",
      result: `${figure(wasmMiB)} MiB`,
      target: `≤ ${WASM_MIB_MAX} MiB`,
      met: wasmMiB <= WASM_MIB_MAX,
    },
  ];
}
