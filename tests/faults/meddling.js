// The tests' side of meddler.js.
import { readFileSync } from "node:fs";
import { alteredBundle } from "../support/bundle.js";
import { ok, ownServer, QUICK_LAP } from "../support/index.js";

const LOOPBACK_BUNDLE = alteredBundle({ wrapper: readFileSync(new URL("meddler.js", import.meta.url), "utf8") });

export function meddledServer(t, settings) {
  return ownServer(t, { ...QUICK_LAP, LOOPBACK_BUNDLE, ...settings });
}

export async function meddle(server, order) {
  return ok(await server.api.get("/meddle", { headers: { meddle: order } }));
}
