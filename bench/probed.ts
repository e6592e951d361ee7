import { join } from "node:path";
import { alteredBundle } from "../tests/support/bundle.js";
import type { Client } from "./client.ts";
import type { Counts } from "./probe.ts";
import { LOOPBACK } from "./server.ts";

/** Loopback with the probe round it. */
export function probedBundle(): string {
  const wrapper = `
    import Worker, { Space as Stock } from "./index.js";
    import { probedSpace, probedWorker } from ${JSON.stringify(join(import.meta.dirname, "probe.ts"))};
    export const Space = probedSpace(Stock);
    export default probedWorker(Worker);`;
  return alteredBundle({ from: LOOPBACK, manifest: {}, wrapper });
}

/** What the probe has counted since it was last asked. */
export async function takeCounts(client: Client): Promise<Counts> {
  return JSON.parse(await client.get("/probe"));
}
