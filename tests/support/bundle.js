import { cpSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { buildSync } from "esbuild";
import { ROOT } from "./server.js";

export const STOCK_BUNDLE = process.env.LOOPBACK_BUNDLE ?? join(ROOT, "dist/bundle");

/**
 * A copy of a bundle, for LOOPBACK_BUNDLE, that is deployed in a way `loopback start` would not choose.
 * `manifest` is laid over its wrangler.json. `wrapper` is the source of a new main module, which imports the
 * real one as "./index.js".
 */
export function alteredBundle({ from = STOCK_BUNDLE, manifest, wrapper }) {
  const folder = mkdtempSync(join(tmpdir(), "loopback-bundle-"));
  process.on("exit", () => rmSync(folder, { recursive: true, force: true }));
  cpSync(from, folder, { recursive: true });
  const path = join(folder, "wrangler.json");
  const config = { ...JSON.parse(readFileSync(path, "utf8")), ...manifest };
  if (wrapper) {
    config.main = "worker/wrapped.js";
    buildSync({
      stdin: { contents: wrapper, resolveDir: join(folder, "worker") },
      outfile: join(folder, config.main),
      bundle: true,
      format: "esm",
      external: ["cloudflare:*", "*.wasm"],
      logLevel: "error",
    });
  }
  writeFileSync(path, JSON.stringify(config));
  return folder;
}
