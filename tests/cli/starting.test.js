// Which server a command starts, and that it starts none that could not serve.
import assert from "node:assert/strict";
import { test } from "node:test";
import { ADMIN_TOKEN, ok, reply, rest, until } from "../support/index.js";
import { newUser, succeeded } from "./support.js";

const PEOPLE = { LOOPBACK_TOKENS: JSON.stringify({ ada: ADMIN_TOKEN }) };
const PING = '{"jsonrpc":"2.0","id":1,"method":"ping"}\n';

function userWithFreePort(t) {
  const user = newUser(t);
  user.write("state/port", "0");
  return user;
}

async function crash(user, pid) {
  process.kill(pid, "SIGKILL");
  await until(async () => (await user.json(["list"])).every((server) => server.pid !== pid), "the server to end");
}

// tests/hosts/settings.test.js has the settings that only the Worker can judge.
test("a verb starts no server on an unusable setting, and names it", async (t) => {
  const user = userWithFreePort(t);
  for (const [env, cause] of [
    [{ LOOPBACK_TOKEN: "" }, /LOOPBACK_TOKEN is set but blank/],
    [{ LOOPBACK_TOKENS: " " }, /LOOPBACK_TOKENS is set but blank/],
    [{ ...PEOPLE, LOOPBACK_TOKEN: `${ADMIN_TOKEN}-of-nobody` }, /More than one gate.*LOOPBACK_TOKENS/],
    [{ LOOPBACK_PUBLIC_URL: "inbox.example.com" }, /LOOPBACK_PUBLIC_URL/],
  ]) {
    await user.fails(["inbox"], cause, { env });
    assert.match((await user.run(["status"])).stdout, /not running/);
  }
  user.write("state/token", "cut short");
  await user.fails(["inbox"], /state\/token does not hold a usable token/);
});

test("a person's own token in LOOPBACK_TOKEN is their credential, not a second gate", async (t) => {
  const user = userWithFreePort(t);
  await user.ok(["inbox"], { env: { ...PEOPLE, LOOPBACK_TOKEN: `Bearer ${ADMIN_TOKEN} ` } });
  const { url } = await user.json(["status"]);
  assert.equal(ok(await rest(`${url}/api/v1`, ADMIN_TOKEN).get("/whoami")).actor.id, "ada");
});

test("a crashed server comes back with its options and settings, and a stopped one does not", async (t) => {
  const user = userWithFreePort(t);
  const owner = user.launch("sleep", ["600"]);
  const env = { LOOPBACK_PUBLIC_URL: "https://inbox.example.com" };
  const start = ["start", "--owner-pid", `${owner.child.pid}`];
  const linkOrigin = async () => new URL((await user.json(["open"])).url).origin;
  const first = await user.json(start, { env });
  await crash(user, first.pid);
  assert.equal(await linkOrigin(), env.LOOPBACK_PUBLIC_URL);
  owner.child.kill();
  await until(async () => (await user.json(["list"])).length === 0, "the server to stop with its owner");
  assert.equal(await linkOrigin(), first.url);
});

test("a crashed server never comes back with another gate", async (t) => {
  const user = userWithFreePort(t);
  const { pid, url } = await user.json(["start"], { env: PEOPLE });
  user.api = rest(`${url}/api/v1`, ADMIN_TOKEN);
  const env = { LOOPBACK_TOKEN: ADMIN_TOKEN };
  const asking = user.begin(["ask", "Which colour?", "-o", "Red", "-o", "Blue"], { env });
  const { id } = await user.waitingAsk("Which colour?");
  await crash(user, pid);
  await user.fails(["inbox"], /crashed.*LOOPBACK_TOKENS.*loopback start/, { env });
  assert.ok(!user.read("state/last-start.json").includes(ADMIN_TOKEN));

  await user.ok(["inbox"], { env: { ...env, ...PEOPLE } });
  assert.equal((await reply(user.api, id)).thread[0].by.id, "ada");
  assert.equal(succeeded(await asking.done), "Red\n");
});

test("bridges that start at once make one token, and one more once it is revoked", async (t) => {
  const user = userWithFreePort(t);
  for (const count of [100, 20]) {
    const answers = await Promise.all(Array.from({ length: count }, () => user.ok(["mcp"], { input: PING })));
    for (const answer of answers) assert.deepEqual(JSON.parse(answer).result, {}, answer);
    assert.equal((await user.json(["token", "--list"])).length, 1);
    await user.ok(["revoke", "stdio-bridge"]);
  }
});
