import assert from "node:assert/strict";
import { existsSync, readdirSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import {
  ADMIN_TOKEN,
  arrived,
  connectAgent,
  png,
  question,
  RED,
  ROOT,
  reply,
  rest,
  resultOf,
  send,
  until,
  upload,
} from "../support/index.js";
import { newUser, succeeded } from "./support.js";

const WRANGLER = join(ROOT, "node_modules/wrangler/bin/wrangler.js");
// wrangler calls out for each of these unless told not to. The banner is what checks for updates.
const OFFLINE = {
  WRANGLER_SEND_METRICS: "false",
  WRANGLER_SEND_ERROR_REPORTS: "false",
  WRANGLER_HIDE_BANNER: "true",
  CLOUDFLARE_CF_FETCH_ENABLED: "false",
};

function wrangler(user, cwd, args, env) {
  return user.launch(process.execPath, [WRANGLER, ...args], { cwd, env: { ...OFFLINE, ...env } });
}

async function assertDeployable(user, cwd, env) {
  const out = join(user.home, "out");
  const printed = succeeded(await wrangler(user, cwd, ["deploy", "--dry-run", "--outdir", out], env).done);
  for (const binding of ["SPACE", "FILES", "CF_VERSION_METADATA"])
    assert.ok(printed.includes(`env.${binding}`), printed);
  assert.ok(readdirSync(out).some((name) => name.endsWith(".wasm")));
}

test("the checkout's wrangler.toml passes a dry run", async (t) => {
  // The Worker is built already, and other tests are running it, so make only prints its commands.
  await assertDeployable(newUser(t), ROOT, { MAKEFLAGS: "n" });
});

test("init writes a folder that passes a dry run, and upgrades it without touching its settings", async (t) => {
  const user = newUser(t);
  await user.ok(["init", "site"]);
  const edited = `${user.read("site/wrangler.toml")}\n# mine\n`;
  user.write("site/wrangler.toml", edited);
  const stale = user.write("site/inbox/old.js", "");
  await user.ok(["init", "site"]);
  assert.deepEqual([user.read("site/wrangler.toml"), existsSync(stale)], [edited, false]);
  await assertDeployable(user, join(user.home, "site"));

  const foreign = user.write("other/worker/mine.js", "");
  await user.fails(["init", "other"], /is not Loopback's/);
  assert.ok(existsSync(foreign));
});

test("an ask with an image completes under wrangler dev", async (t) => {
  const user = newUser(t);
  await user.ok(["init", "site"]);
  user.write("site/.dev.vars", `LOOPBACK_TOKEN=${ADMIN_TOKEN}\n`);
  const dev = wrangler(user, join(user.home, "site"), [
    "dev",
    "--ip",
    "127.0.0.1",
    "--port",
    "0",
    "--inspector-port",
    "0",
  ]);
  try {
    const [url] = await until(() => dev.stdout.match(/(?<=Ready on )http:[\w/.:]+/), "wrangler to serve", 120_000);
    const api = rest(`${url}/api/v1`, ADMIN_TOKEN);
    assert.match((await send(`${url}/w/default`)).text, /<script/);
    const input = question();
    const call = (await connectAgent({ url, token: ADMIN_TOKEN }, { t })).call("ask_question", input);
    const { id } = await arrived(api, input);
    const images = [await upload(api, { bytes: png(), route: "/uploads" })];
    await reply(api, id, { ...RED, images });
    assert.deepEqual(resultOf(await call).reply, { ...RED, images });
  } finally {
    dev.child.kill();
    await dev.done;
  }
});
