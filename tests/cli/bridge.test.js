import assert from "node:assert/strict";
import { test } from "node:test";
import { Client } from "@modelcontextprotocol/client";
import { StdioClientTransport } from "@modelcontextprotocol/client/stdio";
import { proxyTo } from "../inbox/proxy.js";
import {
  arrived,
  askWhen,
  delivered,
  ERAS,
  later,
  MODERN,
  mintToken,
  ok,
  ownServer,
  question,
  RED,
  readAsk,
  reply,
  resultOf,
  sleep,
  until,
} from "../support/index.js";
import { newUser } from "./support.js";

async function connect(t, user, era) {
  const client = new Client(
    { name: "bridged", version: "1.0.0" },
    { versionNegotiation: { mode: era === "modern" ? { pin: MODERN } : "legacy" } },
  );
  await client.connect(
    new StdioClientTransport({ command: user.binary, args: ["mcp"], env: user.env, stderr: "ignore" }),
  );
  t.after(() => client.close());
  return (input, options) => later(client.callTool({ name: "ask_question", arguments: input }, options));
}

for (const era of ERAS) {
  test(`the bridge starts the server, and a ${era} call survives a restart`, async (t) => {
    const user = newUser(t);
    user.write("state/port", "0");
    const ask = await connect(t, user, era);
    await user.ok(["status"]);
    await user.start();

    const input = question();
    const progress = [];
    const call = ask(input, { onprogress: (event) => progress.push(event.progress) });
    const { id, client } = await user.waitingAsk(input.question);
    assert.equal(client, "bridged 1.0.0");
    await user.restart();
    await until(() => progress.length >= 2, "the wait to be rejoined");
    await reply(user.api, id);
    assert.deepEqual(resultOf(await call).reply, RED);
    await delivered(user.api, id);
    assert.deepEqual(progress, [...progress.keys()]);
    assert.deepEqual(ok(await user.api.get("/snapshot")).open, []);
    assert.deepEqual(
      (await user.json(["token", "--list"])).map(({ level }) => level),
      ["agent"],
    );
  });

  test(`a cancelled ${era} call lets go of the ask, and the reply waits for the next call`, async (t) => {
    const user = newUser(t);
    user.env.LOOPBACK_LAP_MS = "200";
    await user.start();
    const ask = await connect(t, user, era);
    const input = question();
    const cancel = new AbortController();
    ask(input, { signal: cancel.signal });
    const { id } = await user.waitingAsk(input.question);
    cancel.abort();
    await askWhen(user.api, id, ({ waiting }) => !waiting);
    await reply(user.api, id);
    assert.equal(resultOf(await ask(input)).askId, id);
  });
}

test("a call that is made while the server is away reports progress, and arrives once it is back", async (t) => {
  const [user, server] = [newUser(t), await ownServer(t)];
  const proxy = await proxyTo(t, server, { upgrades: false });
  Object.assign(user.env, { LOOPBACK_URL: proxy.url, LOOPBACK_TOKEN: (await mintToken(server.api, "agent")).token });
  const ask = await connect(t, user, "legacy");
  proxy.down = true;
  const [input, progress] = [question(), []];
  const call = ask(input, { onprogress: (event) => progress.push(event.progress) });
  await until(() => progress.length > 0, "progress");
  proxy.down = false;
  await reply(server.api, (await arrived(server.api, input)).id);
  assert.deepEqual(resultOf(await call).reply, RED);
});

test("bad lines and refusals come back as JSON-RPC errors, and the bridge carries on", async (t) => {
  const user = newUser(t);
  await user.start();
  const input = 'not json\n\r\n{"jsonrpc":"2.0","id":1,"method":"ping"}\r\n';
  const answers = async (env) =>
    (await user.ok(["mcp"], { input, env }))
      .trim()
      .split("\n")
      .map((line) => JSON.parse(line));
  const [unparsed, pong] = await answers();
  assert.deepEqual([unparsed.error.code, unparsed.id], [-32700, undefined]);
  assert.deepEqual(pong, { jsonrpc: "2.0", id: 1, result: {} });
  const [, refused] = await answers({ LOOPBACK_URL: user.url, LOOPBACK_TOKEN: "wrong" });
  assert.equal(refused.id, 1);
  assert.match(refused.error.message, /auth\.unauthorized/);
});

test("a reply that comes just after the bridge's client has died waits for the next call", async (t) => {
  const user = newUser(t);
  await user.start();
  const input = question();
  const bridge = user.begin(["mcp"], { input: null });
  const params = { name: "ask_question", arguments: input };
  bridge.child.stdin.write(`${JSON.stringify({ jsonrpc: "2.0", id: 1, method: "tools/call", params })}\n`);
  const { id } = await user.waitingAsk(input.question);
  bridge.child.stdout.destroy();
  bridge.child.stdin.end();
  await Promise.race([bridge.done, sleep(1500)]);
  await reply(user.api, id);
  await bridge.done;
  await until(async () => ok(await user.api.get("/activity")).waits === 0, "the call to end");
  assert.equal((await readAsk(user.api, id)).thread[0].deliveredAt, undefined);
});
