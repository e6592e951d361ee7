import { execFileSync } from "node:child_process";
import { join } from "node:path";
import { ROOT } from "./server.js";

/** The folder with the programs of a tool that is pinned in tools/. It is installed if need be. */
export function pinnedTool(registry, name) {
  return execFileSync(join(ROOT, "scripts/tool"), [registry, name], { encoding: "utf8" }).trim();
}
