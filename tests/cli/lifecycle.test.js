import assert from "node:assert/strict";
import { execFileSync, spawnSync } from "node:child_process";
import { once } from "node:events";
import { existsSync, readdirSync, statSync } from "node:fs";
import { createServer } from "node:net";
import { join } from "node:path";
import { test } from "node:test";
import { alteredBundle } from "../support/bundle.js";
import { ok, openAsk, readAsk, reply, rest, send, until, watch } from "../support/index.js";
import { newUser, succeeded } from "./support.js";

function workerdOf(pid) {
  const table = execFileSync("ps", ["-A", "-o", "pid=,ppid=,args="], { encoding: "utf8" });
  const row = table.split("\n").find((line) => line.trim().split(/\s+/)[1] === `${pid}` && line.includes(" serve "));
  return row && { pid: Number.parseInt(row, 10), args: row };
}

function isAlive(pid) {
  return /^[^Z]/.test(spawnSync("ps", ["-o", "stat=", "-p", `${pid}`], { encoding: "utf8" }).stdout.trim());
}

/** Another program's port. It keeps what it is sent. */
async function stranger(t, port = 0) {
  const heard = [];
  const server = createServer((socket) => socket.on("data", (chunk) => socket.end(`${heard.push(`${chunk}`)}\n`)));
  await once(server.listen(port, "127.0.0.1"), "listening");
  t.after(() => server.close());
  return { port: server.address().port, heard };
}

test("start, status, list, logs and stop agree, and a restart keeps the port and the asks", async (t) => {
  const user = newUser(t);
  const absent = await user.run(["status", "--json"]);
  assert.deepEqual([absent.code, JSON.parse(absent.stdout)], [1, { running: false }]);

  const started = await user.start();
  const id = await openAsk(user.api);
  assert.deepEqual(await user.json(["status"]), { ...started, running: true, pages: 0, waits: 0 });
  assert.deepEqual(await user.json(["start"]), started);
  assert.deepEqual(await user.json(["list"]), [started]);
  await user.fails(["start", "--idle", "5"], /already running/);
  assert.ok((await user.ok(["logs"])).includes(started.url));

  await user.ok(["stop"]);
  assert.equal((await user.run(["status"])).code, 1);
  assert.deepEqual(await user.json(["list"]), []);
  await user.ok(["stop"]);

  assert.equal((await user.json(["start"])).url, started.url);
  assert.equal((await readAsk(user.api, id)).status, "awaiting_human");
});

test("state is private, and the token is in no process's arguments and no other file", async (t) => {
  const user = newUser(t);
  const { pid } = await user.start();
  assert.equal(statSync(user.data).mode & 0o777, 0o700);
  for (const name of readdirSync(user.data)) {
    const stats = statSync(join(user.data, name));
    assert.equal(stats.mode & 0o077, 0, name);
    if (stats.isFile() && name !== "token") assert.ok(!user.read(`state/${name}`).includes(user.token), name);
  }
  assert.ok(workerdOf(pid));
  assert.ok(!execFileSync("ps", ["-A", "-ww", "-o", "args="], { encoding: "utf8" }).includes(user.token));
});

test("a stale runtime file is cleaned up, and whoever has its pid and port is left alone", async (t) => {
  const user = newUser(t);
  const bystander = user.launch("sleep", ["600"]).child;
  const { port, heard } = await stranger(t);
  const stale = { pid: bystander.pid, url: `http://127.0.0.1:${port}`, controlPort: port, key: "0" };
  for (const contents of [JSON.stringify(stale), "{ cut off", ""]) {
    const file = user.write("state/runtime.json", contents);
    assert.equal((await user.run(["status"])).code, 1);
    assert.ok(!existsSync(file));
    user.write("state/runtime.json", contents);
    assert.match(await user.ok(["stop", "--force"]), /not running/);
  }
  user.write("state/runtime.json", JSON.stringify(stale));
  assert.notEqual((await user.start()).pid, bystander.pid);
  assert.ok(isAlive(bystander.pid));
  assert.deepEqual(heard, []);
});

test("a listener that cannot give the proof is not taken for the server", async (t) => {
  const user = newUser(t);
  await user.start();
  const runtime = user.read("state/runtime.json");
  const { port, heard } = await stranger(t);
  for (const change of [{ controlPort: port }, { key: "another" }]) {
    user.write("state/runtime.json", JSON.stringify({ ...JSON.parse(runtime), ...change }));
    await Promise.all([["status"], ["stop", "--force"]].map((verb) => user.fails(verb, /not answering/)));
  }
  user.write("state/runtime.json", runtime);
  await user.ok(["status"]);
  assert.ok(heard.length > 0);
  for (const secret of [user.token, JSON.parse(runtime).key]) assert.ok(!heard.join().includes(secret));
});

test("a paused server is not answering, which is not the same as not running", async (t) => {
  async function whilePaused(pidOf, check) {
    const user = newUser(t);
    const started = await user.start();
    const pid = pidOf(started);
    process.kill(pid, "SIGSTOP");
    try {
      const [words, json, doctor] = await Promise.all([
        user.run(["status"]),
        user.run(["status", "--json"]),
        user.run(["doctor"]),
        check?.(user),
      ]);
      assert.deepEqual([words.code, words.stdout], [1, "Loopback is not answering.\n"]);
      assert.deepEqual(JSON.parse(json.stdout), { running: true, answering: false });
      assert.match(doctor.stdout, /server +fault/);
    } finally {
      process.kill(pid, "SIGCONT");
    }
    assert.deepEqual(await user.json(["list"]), [started]);
  }
  const otherVerbs = (user) =>
    Promise.all([
      ...[["inbox"], ["start"], ["stop"]].map((verb) => user.fails(verb, /not answering.*paused/)),
      user.run(["list"]).then(({ stderr }) => assert.match(stderr, /not answering/)),
    ]);
  await Promise.all([whilePaused(({ pid }) => pid, otherVerbs), whilePaused(({ pid }) => workerdOf(pid).pid)]);
});

test("a taken port is named, whether it was asked for or kept", async (t) => {
  const user = newUser(t);
  const { port, heard } = await stranger(t);
  const message = new RegExp(`another program is using port ${port}`);
  await user.fails(["start", "--port", `${port}`], message);
  user.write("state/port", `${port}\n`);
  await user.fails(["open", "--no-browser"], message);
  assert.notEqual(new URL((await user.start()).url).port, `${port}`);
  assert.deepEqual(heard, []);
});

test("several starts at once make one server", async (t) => {
  const user = newUser(t);
  const started = await Promise.all([1, 2, 3, 4].map(() => user.json(["start", "--port", "0"])));
  assert.equal(new Set(started.map(({ pid, url }) => `${pid} ${url}`)).size, 1);
  await user.fails(["start", "--foreground"], /already running/);
  await user.ok(["stop"]);
  assert.deepEqual(await user.json(["list"]), []);
});

test("stop refuses while an agent waits; forced, the agent still gets its answer after a restart", async (t) => {
  const user = newUser(t);
  await user.start();
  const asking = user.begin(["ask", "Which colour?", "-o", "Red", "-o", "Blue"]);
  const { id } = await user.waitingAsk("Which colour?");
  await user.fails(["stop"], /1 agent is waiting/);
  await user.restart();
  await reply(user.api, id);
  assert.equal(succeeded(await asking.done), "Red\n");
  assert.equal(ok(await user.api.get("/snapshot")).open.length, 0);
});

test("workerd is restarted when it dies, and does not outlive its parent", async (t) => {
  const user = newUser(t);
  const { pid } = await user.start();
  const id = await openAsk(user.api);
  const first = workerdOf(pid).pid;
  process.kill(first, "SIGKILL");
  const second = await until(() => workerdOf(pid)?.pid !== first && workerdOf(pid)?.pid, "a new workerd");
  assert.equal((await readAsk(user.api, id)).id, id);

  process.kill(pid, "SIGKILL");
  await until(() => !isAlive(second), "workerd to end");
  assert.equal((await user.run(["status"])).code, 1);
});

test("a waiting command starts a server that crashed", async (t) => {
  const user = newUser(t);
  const { pid } = await user.start();
  const asking = user.begin(["ask", "Which colour?", "-o", "Red", "-o", "Blue"]);
  const { id } = await user.waitingAsk("Which colour?");
  process.kill(pid, "SIGKILL");
  await until(async () => (await user.json(["list"])).some((server) => server.pid !== pid), "a new server");
  await reply(user.api, id);
  assert.equal(succeeded(await asking.done), "Red\n");
});

test("--owner-pid stops the server when that process ends", async (t) => {
  const user = newUser(t);
  const owner = user.launch("sleep", ["600"]);
  const { pid } = await user.start("--owner-pid", `${owner.child.pid}`);
  owner.child.kill();
  await until(() => !isAlive(pid), "the server to stop");
  await user.fails(["start", "--owner-pid", `${owner.child.pid}`], /not a running process/);
});

// It reports a page until the test has attached its own, and from then on logs each look at who is attached.
const BUSY_AT_FIRST = `
import Worker from "./index.js";
export * from "./index.js";
let attached = false;
export default {
  async fetch(request, env, ctx) {
    const isLook = request.url.endsWith("/activity");
    if (isLook && !attached) return Response.json({ pages: 1, waits: 0 });
    if (isLook) console.log("looked");
    const response = await new Worker(ctx, env).fetch(request);
    attached ||= response.status === 101;
    return response;
  },
};`;

test("--idle stops the server only once no page is attached", async (t) => {
  const user = newUser(t);
  user.env.LOOPBACK_BUNDLE = alteredBundle({ wrapper: BUSY_AT_FIRST });
  const { pid } = await user.start("--idle", "0.01");
  const page = await watch(user, { t });
  // It looks four times in each idle period.
  await until(() => user.read("state/server.log").split("looked").length > 12, "three periods to pass");
  assert.equal((await user.json(["status"])).pages, 1);
  page.close();
  await until(() => !isAlive(pid), "the server to stop");
});

test("open starts the server and prints a link that signs in once, at the level asked for", async (t) => {
  const user = newUser(t);
  user.write("state/port", "0");
  for (const [flags, level] of [
    [[], "edit"],
    [["--read"], "read"],
    [["--admin"], "admin"],
  ]) {
    const link = new URL((await user.ok(["open", ...flags])).split("\n")[0]);
    const redeem = () =>
      rest(`${link.origin}/api/v1`).post("/sign-ins/redeem", { code: link.hash.replace("#code=", "") });
    assert.equal(ok(await redeem(), 201).level, level);
    ok(await redeem(), 401);
  }
  await user.start();
  const id = await openAsk(user.api);
  assert.equal(new URL((await user.json(["open", id.slice(0, 6)])).url).pathname, `/w/default/asks/${id}`);
});

test("the welcome gives agents an agent's token and the person a link, never the admin token", async (t) => {
  const user = newUser(t);
  const server = user.begin(["start", "--foreground", "--port", "0", "--welcome"]);
  const [, token] = await until(() => server.stdout.match(/Bearer (\S+)\n/), "the welcome");
  const [url] = server.stdout.match(/http:\S+/);
  assert.equal((await rest(`${url}/api/v1`, token).get("/whoami")).headers["loopback-level"], "agent");
  assert.match(server.stdout, /\/w\/default#code=/);
  assert.ok(!server.stdout.includes(user.read("state/token")));
  server.child.kill("SIGINT");
  succeeded(await server.done);
  await assert.rejects(send(`${url}/healthz`));
});

test("an agent's token in the environment never becomes the gate", async (t) => {
  const user = newUser(t);
  await user.start();
  const { token } = await user.json(["token"]);
  await user.ok(["stop"]);
  await user.ok(["start"], { env: { LOOPBACK_TOKEN: token } });
  assert.equal((await rest(`${user.url}/api/v1`, token).get("/whoami")).headers["loopback-level"], "agent");
});

test("a server that cannot start says why", async (t) => {
  const user = newUser(t);
  const start = ["start", "--port", "0"];
  await user.fails(start, /no bundle/, { env: { LOOPBACK_BUNDLE: user.home } });
  await user.fails(start, /cannot run/, { env: { LOOPBACK_WORKERD: join(user.home, "absent") } });
  user.write("broken/wrangler.json", '{"name": "b", "main": "index.js", "compatibility_date": "2026-01-01"}');
  user.write("broken/index.js", "throw new Error('broken on purpose')");
  await user.fails(start, /broken on purpose/, { env: { LOOPBACK_BUNDLE: join(user.home, "broken") } });
  await user.fails([...start, "--cluster-addr", "127.0.0.1:0"], /same gate/);
});

test("every verb has help with examples", async (t) => {
  const user = newUser(t);
  const listed = (await user.ok(["--help"])).split("Commands:")[1].split("\n\n")[0];
  const verbs = [...listed.matchAll(/^ {2}(\w+)/gm)].map(([, verb]) => verb).filter((verb) => verb !== "help");
  assert.ok(verbs.length >= 22);
  for (const verb of verbs) assert.match(await user.ok([verb, "--help"]), /Examples:\n {2}\S/, verb);
});
