import { readFileSync } from "node:fs";
import { join } from "node:path";
import { gzipSync } from "node:zlib";
import { compared, figure, type Row } from "../report.ts";
import { QUESTION } from "../samples.ts";
import { FLOOR, LOOPBACK, serve } from "../server.ts";
import { interleaved } from "../stats.ts";

const WASM_KB_MAX = 700;

/** From starting the command on an empty data folder until an ask has been made, answered and returned. */
export async function timeToFirstAnswer(bundle: string): Promise<number> {
  const startedAt = performance.now();
  await using server = await serve(bundle);
  await (await server.client().watch()).wholeAsk(QUESTION);
  return performance.now() - startedAt;
}

export async function start(): Promise<Row[]> {
  const samplesOf = await interleaved({ ours: LOOPBACK, yardstick: FLOOR }, 16, timeToFirstAnswer);
  const wasmKB = gzipSync(readFileSync(join(LOOPBACK, "worker/index_bg.wasm"))).length / 1000;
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
      measure: "Wasm, gzipped",
      result: `${figure(wasmKB)} KB`,
      target: `≤ ${WASM_KB_MAX} KB`,
      met: wasmKB <= WASM_KB_MAX,
    },
  ];
}
