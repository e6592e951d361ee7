import assert from "node:assert/strict";
import { execFile } from "node:child_process";
import { cpSync, mkdirSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { delimiter, join } from "node:path";
import { test } from "node:test";
import { promisify } from "node:util";
import { ROOT } from "../support/index.js";

/** Runs a script in three shells at once, in a checkout that has only the set-up scripts, and gives what was logged. */
async function loggedByThree(t, script, { npm = "" } = {}) {
  const folder = mkdtempSync(join(tmpdir(), "loopback-set-up-"));
  t.after(() => rmSync(folder, { recursive: true }));
  for (const path of ["scripts", "tools/conda", "Cargo.toml", "package-lock.json"])
    cpSync(join(ROOT, path), join(folder, path), { recursive: true });
  mkdirSync(join(folder, "bin"));
  writeFileSync(join(folder, "bin/npm"), `#!/bin/sh\n${npm}`, { mode: 0o755 });
  const PATH = [join(folder, "bin"), process.env.PATH].join(delimiter);
  const env = { ...process.env, PATH, XDG_CACHE_HOME: join(folder, "cache") };
  await Promise.all([1, 2, 3].map(() => promisify(execFile)("bash", ["-ec", script], { cwd: folder, env })));
  return readFileSync(join(folder, "log"), "utf8").trim().split("\n");
}

const ONCE_THEN_USED = ["installed", "used", "used", "used"];

test("commands that start together install a tool once, and wait for it", async (t) => {
  const script = `source scripts/cache.sh
    slowly() { mkdir -p "$1"; sleep 0.5; echo installed >>log; }
    cached "$cache/tool" slowly
    echo used >>log`;
  assert.deepEqual(await loggedByThree(t, script), ONCE_THEN_USED);
});

test("commands that start together install the npm packages once, and wait for them", async (t) => {
  const npm = "sleep 0.5; echo installed >>log; mkdir -p node_modules; touch node_modules/.package-lock.json";
  assert.deepEqual(await loggedByThree(t, "scripts/with-tools echo used >>log", { npm }), ONCE_THEN_USED);
});
