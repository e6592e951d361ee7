import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { join } from "node:path";
import { test } from "node:test";
import { ROOT, send } from "../support/index.js";
import { newUser, succeeded } from "./support.js";

test("the package, installed from its tarball into an empty home, completes an ask", async (t) => {
  const user = newUser(t);
  const npm = (cwd, ...args) => execFileSync("npm", [...args, "--silent"], { cwd, encoding: "utf8" }).trim();
  const tarball = npm(ROOT, "pack", "--pack-destination", user.home);
  npm(user.home, "install", "--global", "--prefix", "tools", "--prefer-offline", "--no-audit", `./${tarball}`);
  user.binary = join(user.home, "tools/bin/loopback");
  // Neither Node nor anything of the checkout is within reach.
  user.env.PATH = join(user.home, "tools/bin");
  user.write("state/port", "0");

  const link = (await user.ok(["open"])).split("\n")[0];
  assert.match((await send(link)).text, /<script/);
  const { checks } = await user.json(["doctor"]);
  for (const name of ["workerd", "bundle"]) {
    assert.ok(checks.find((check) => check.name === name).detail.includes(user.home), name);
  }

  await user.start();
  const asking = user.begin(["ask", "Deploy?", "--option", "Yes", "--option", "No"]);
  await user.ok(["reply", (await user.waitingAsk("Deploy?")).id, "Yes"]);
  assert.equal(succeeded(await asking.done), "Yes\n");
});
