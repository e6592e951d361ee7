// A server whose clock a test sets, for what would take real minutes or would race a real clock.
import { readFileSync } from "node:fs";
import { alteredBundle } from "./bundle.js";
import { ok } from "./http.js";

const WRAPPER = readFileSync(new URL("clocked-worker.js", import.meta.url), "utf8");

/** A bundle, for LOOPBACK_BUNDLE, whose clock reads `time` at this moment and runs on from there. */
export function clockedBundle({ time = Date.now(), from } = {}) {
  return alteredBundle({ from, wrapper: `const FIRST_SHIFT_MS = ${time - Date.now()};\n${WRAPPER}` });
}

const order = async (server, value) => ok(await server.api.get("/clock", { headers: { "test-clock": value } }), 204);

/** Moves such a server's clock on, until it restarts. What falls due runs at the space's next operation or alarm. */
export const advanceClock = (server, ms) => order(server, `${ms}`);

/** From now on, only `advanceClock` moves it. */
export const stopClock = (server) => order(server, "stop");
