// A direct call whose response is cut is resumed, or fails: it does not leave its client waiting.
import assert from "node:assert/strict";
import { execFile } from "node:child_process";
import { once } from "node:events";
import { createServer, request } from "node:http";
import { join } from "node:path";
import { createInterface } from "node:readline";
import { describe, test } from "node:test";
import { promisify } from "node:util";
import { Client, StreamableHTTPClientTransport } from "@modelcontextprotocol/client";
import { Client as ClientOne } from "@modelcontextprotocol/sdk/client/index.js";
import { StreamableHTTPClientTransport as TransportOne } from "@modelcontextprotocol/sdk/client/streamableHttp.js";
import {
  arrived,
  askWhen,
  attached,
  cardsFor,
  collect,
  delivered,
  later,
  legacyCaller,
  MODERN,
  mintToken,
  modernRequest,
  ok,
  open,
  ownServer,
  pinnedTool,
  QUICK_LAP,
  question,
  RED,
  ROOT,
  reply,
  resultOf,
  sharedServer,
  sleep,
  toolRefused,
  until,
} from "../support/index.js";

const DAY_SECONDS = 86_400;
const LONG_WAIT = { "loopback-wait": `${DAY_SECONDS}` };
/** It only ends a test that has failed. */
const TOGETHER = { concurrency: true, timeout: 120_000 };
const shared = sharedServer(QUICK_LAP);

/** A proxy that can cut the responses under way. `resumptions` has the status of each that it has passed on. */
async function cuttingProxy(t, server) {
  const underWay = new Set();
  const proxy = {
    token: server.token,
    resumptions: [],
    /** A resumption waits for this, so that a slow machine does not use up a client's attempts. */
    gate: undefined,
    begun: (count) => until(() => [...underWay].filter(({ hasBegun }) => hasBegun).length >= count),
    async cut(how) {
      await proxy.begun(1);
      for (const { response, outgoing } of underWay) {
        response.unpipe().destroy();
        if (how === "ends") outgoing.end();
        else outgoing.socket.resetAndDestroy();
      }
    },
  };
  const listener = createServer(async (incoming, outgoing) => {
    const { url: path, method, headers } = incoming;
    if (headers["last-event-id"]) await proxy.gate;
    const upstream = request({ host: "127.0.0.1", port: server.port, path, method, headers, agent: false });
    incoming.pipe(upstream).on("error", () => outgoing.destroy());
    upstream.on("response", (response) => {
      if (headers["last-event-id"]) proxy.resumptions.push(response.statusCode);
      const exchange = { response, outgoing, chunks: 0, hasBegun: false };
      underWay.add(exchange);
      // A reset discards what the client has not read, so the first chunk alone proves nothing.
      response.on("data", () => Object.assign(exchange, { hasBegun: ++exchange.chunks > 2 }));
      response.on("error", () => outgoing.writableEnded || outgoing.destroy());
      response.pipe(outgoing.writeHead(response.statusCode, response.headers));
      outgoing.on("close", () => underWay.delete(exchange) && upstream.destroy());
    });
  });
  await once(listener.listen(0, "127.0.0.1"), "listening");
  t.after(() => listener.close().closeAllConnections());
  return Object.assign(proxy, { url: `http://127.0.0.1:${listener.address().port}` });
}

const SDKS = {
  "SDK 1": (info) => [new ClientOne(info), TransportOne, [undefined]],
  "SDK 2 with a handshake": (info) => [new Client(info), StreamableHTTPClientTransport, []],
  [`SDK 2 over ${MODERN}`]: (info) => [
    new Client(info, { versionNegotiation: { mode: { pin: MODERN } } }),
    StreamableHTTPClientTransport,
    [],
  ],
};

/** Asks with a timeout of a day, and resolves once the call waits. */
async function ask(t, sdk, server, via, { name = "loopback-test", headers, ...options } = {}) {
  const [client, Transport, beforeOptions] = SDKS[sdk]({ name, version: "1" });
  const requestInit = { headers: { authorization: `Bearer ${server.token}`, ...headers } };
  await client.connect(new Transport(new URL("/mcp", via.url), { requestInit }));
  t.after(() => client.close());
  const errors = [];
  client.onerror = (error) => errors.push(error.message);
  const input = question();
  const call = (more) =>
    later(
      client.callTool({ name: "ask_question", arguments: input }, ...beforeOptions, {
        timeout: DAY_SECONDS * 1000,
        ...more,
      }),
    );
  const result = call(options);
  return { input, errors, result, call, id: (await arrived(server.api, input)).id };
}

async function getsItsReplyOnce(server, { id, input, result }) {
  await attached(server.api, id);
  assert.equal((await cardsFor(server.api, input)).length, 1);
  await reply(server.api, id);
  const { askId, reply: given, redelivered } = resultOf(await result);
  assert.deepEqual([askId, given, redelivered], [id, RED, undefined]);
  await delivered(server.api, id);
}

const detached = (server, id) => askWhen(server.api, id, (ask) => !ask.waiting);
const everySdk = (each) => Promise.all(Object.keys(SDKS).map(each));

describe("a server that is killed", TOGETHER, () => {
  test("and restarted gives each SDK's call the reply that came while it was cut", async (t) => {
    const server = await ownServer(t, { ...QUICK_LAP, LOOPBACK_WAIT_SECONDS: "300" });
    const proxy = await cuttingProxy(t, server);
    const calls = await everySdk((sdk) => ask(t, sdk, server, proxy));
    await proxy.begun(calls.length);
    proxy.gate = server.restart().then(() => Promise.all(calls.map(({ id }) => reply(server.api, id))));
    for (const { id, result } of calls) {
      const { askId, reply: given, redelivered } = resultOf(await result);
      assert.deepEqual([askId, given, redelivered], [id, RED, undefined]);
      await delivered(server.api, id);
    }
  });

  test("and stays down fails a long call that has no use for progress, and a repeat rejoins", async (t) => {
    const server = await ownServer(t, QUICK_LAP);
    const gemini = { name: "gemini-cli-mcp-client", headers: LONG_WAIT, onprogress() {} };
    const calls = await everySdk((sdk) => ask(t, sdk, server, server, { headers: LONG_WAIT }));
    calls.push(await ask(t, "SDK 1", server, server, gemini));
    await server.kill();
    for (const { result } of calls) await assert.rejects(result, /terminated|fetch failed/);
    await server.start();
    for (const { id, call } of calls) {
      await reply(server.api, id);
      assert.deepEqual(resultOf(await call()).reply, RED);
    }
  });

  // The SDK's fault, which no server can mend. When this fails, the SDK has mended it.
  test("and outlasts an SDK's attempts leaves a call with progress to its timeout, and loses nothing", async (t) => {
    const server = await ownServer(t, QUICK_LAP);
    const giveUp = new AbortController();
    const calls = await everySdk(async (sdk) => {
      const { promise: begun, resolve: onprogress } = Promise.withResolvers();
      const call = await ask(t, sdk, server, server, { headers: LONG_WAIT, signal: giveUp.signal, onprogress });
      return begun.then(() => call);
    });
    await server.kill();
    await until(() => calls.every(({ errors }) => errors.some((error) => /Maximum reconnection/.test(error))));
    await server.start();
    giveUp.abort("the caller gave up");
    for (const { id, result, call } of calls) {
      await assert.rejects(result, /the caller gave up/);
      await reply(server.api, id);
      const { askId, reply: given, redelivered } = resultOf(await call());
      assert.deepEqual([askId, given, redelivered], [id, RED, undefined]);
    }
  });
});

describe("behind a proxy", TOGETHER, () => {
  for (const sdk of Object.keys(SDKS)) {
    test(`${sdk} resumes a stream that is ended and then reset, and its progress goes on growing`, async (t) => {
      const proxy = await cuttingProxy(t, shared);
      const progress = [];
      const onprogress = (notice) => progress.push(notice.progress);
      const call = await ask(t, sdk, shared, proxy, { headers: LONG_WAIT, onprogress });
      for (const [index, how] of ["ends", "resets"].entries()) {
        await proxy.cut(how);
        await until(() => proxy.resumptions.length > index);
      }
      await getsItsReplyOnce(shared, call);
      assert.deepEqual(progress, [...progress.keys()]);
      assert.ok(progress.length > 1);
    });

    test(`${sdk} cancels a resumed call, and the reply is kept for the next`, async (t) => {
      const proxy = await cuttingProxy(t, shared);
      const cancel = new AbortController();
      const { id, result } = await ask(t, sdk, shared, proxy, { signal: cancel.signal });
      await proxy.cut("resets");
      await until(() => proxy.resumptions.length === 1);
      cancel.abort();
      await assert.rejects(result);
      await detached(shared, id);
      // After a handshake, the SDK resumes even a call that it has cancelled.
      if (!sdk.includes(MODERN)) assert.equal(await until(() => proxy.resumptions[1]), 204);
      await reply(shared.api, id);
      const { reply: given, redelivered } = await collect(shared.api, id);
      assert.deepEqual([given, redelivered], [RED, undefined]);
    });
  }

  for (const mode of ["auto", "legacy"]) {
    const askInPython = (via, input) => {
      const python = process.env.LOOPBACK_TEST_PYTHON ?? join(pinnedTool("pypi", "mcp"), "python");
      const script = join(ROOT, "tests/conformance/ask.py");
      return later(promisify(execFile)(python, [script, `${via.url}/mcp`, via.token, mode, JSON.stringify(input)]));
    };

    test(`the Python SDK in ${mode} mode resumes a stream that is reset`, async (t) => {
      const [proxy, input] = [await cuttingProxy(t, shared), question()];
      const run = askInPython(proxy, input);
      const { id } = await arrived(shared.api, input);
      await proxy.cut("resets");
      await until(() => proxy.resumptions.length === 1);
      const result = run.then(({ stdout }) => ({ content: [], structuredContent: JSON.parse(stdout).result }));
      await getsItsReplyOnce(shared, { id, input, result });
    });

    test(`the Python SDK in ${mode} mode fails when the server stays down`, async (t) => {
      const [server, input] = [await ownServer(t, QUICK_LAP), question()];
      const run = askInPython(await cuttingProxy(t, server), input);
      await arrived(server.api, input);
      await server.kill();
      await assert.rejects(run, ({ stderr }) => /ConnectionClosedError|RemoteProtocolError/.test(stderr));
    });
  }
});

describe("by hand", TOGETHER, () => {
  /** Reads a stream's ids and messages as they come. */
  async function listen({ message, headers, token = shared.token }) {
    const response = await open(`${shared.url}/mcp`, {
      method: message ? "POST" : "GET",
      body: message && JSON.stringify(message),
      headers: { authorization: `Bearer ${token}`, accept: "text/event-stream", ...headers },
    });
    const stream = { status: response.statusCode, lines: [], ids: [], drop: () => response.destroy() };
    const read = async () => {
      let last;
      for await (const line of createInterface({ input: response })) {
        stream.lines.push(line);
        if (line.startsWith("id: ")) stream.ids.push(line.slice(4));
        if (line.startsWith("data: {")) last = JSON.parse(line.slice(6));
      }
      return last;
    };
    return Object.assign(stream, { done: later(read()) });
  }

  const resume = (eventId, { headers, token } = {}) =>
    listen({ headers: { ...headers, "last-event-id": eventId }, token });

  /** Opens an ask, and drops its stream after the first id. */
  async function cutCall({ revision, token, input = question() } = {}) {
    const params = { name: "ask_question", arguments: input };
    const caller = revision === MODERN ? undefined : await legacyCaller(shared, { revision, token });
    const { message, headers } = caller
      ? { message: { jsonrpc: "2.0", id: "call-7", method: "tools/call", params }, headers: caller.headers }
      : modernRequest("tools/call", params);
    const stream = await listen({ message, headers, token });
    const eventId = await until(() => stream.ids[0]);
    const [{ id }] = await cardsFor(shared.api, input);
    stream.drop();
    await detached(shared, id);
    return { id, eventId, caller, lines: stream.lines };
  }

  const altered = (eventId, changes) => {
    const fields = JSON.parse(Buffer.from(eventId, "base64url"));
    return Buffer.from(JSON.stringify({ ...fields, ...changes })).toString("base64url");
  };

  test("a result is new once: its own id resumes nothing, and an earlier id gives a redelivery", async () => {
    const { id, eventId } = await cutCall();
    await reply(shared.api, id);
    const first = await resume(eventId);
    const response = await first.done;
    assert.deepEqual([response.id, resultOf(response.result).redelivered], ["call-7", undefined]);
    await delivered(shared.api, id);
    assert.equal((await resume(first.ids.at(-1))).status, 204);
    assert.equal(resultOf((await (await resume(eventId)).done).result).redelivered, true);
  });

  test("a call that is cancelled while it is cut is not resumed", async () => {
    const { eventId, caller } = await cutCall();
    await caller.notify("notifications/cancelled", { requestId: "call-7" });
    assert.equal((await resume(eventId, caller)).status, 204);
  });

  test("a resumed call waits only for the rest of its time, whatever the header says", async () => {
    const { id, eventId } = await cutCall();
    const stream = await resume(altered(eventId, { endsAt: new Date(Date.now() + 8000) }), { headers: LONG_WAIT });
    const { askId, state } = resultOf((await stream.done).result);
    assert.deepEqual([askId, state], [id, "pending"]);
  });

  test("a call that comes back after its time is not given the reply, since its client may have given up", async () => {
    const { id, eventId } = await cutCall({ input: question({ waitSeconds: 1 }) });
    await sleep(1000);
    await reply(shared.api, id);
    toolRefused((await (await resume(eventId)).done).result, "wait_for_reply", id);
    assert.equal((await collect(shared.api, id)).redelivered, undefined);
  });

  test("automatic retries go on after a resumption, in time or late", async () => {
    const { eventId } = await cutCall({ revision: MODERN });
    for (const leftMs of [3000, -1]) {
      const { result } = await (await resume(altered(eventId, { endsAt: new Date(Date.now() + leftMs) }))).done;
      assert.equal(result.resultType, "input_required");
    }
  });

  test("an id grants nothing: it needs a live credential, and names only asks that exist", async () => {
    const { id: tokenId, token } = await mintToken(shared.api, "agent");
    const { eventId } = await cutCall({ token });
    const awaited = { asks: [[crypto.randomUUID(), 0]], rejoined: false, unrecorded: false };
    toolRefused((await (await resume(altered(eventId, { awaited }), { token })).done).result, "not_found");
    ok(await shared.api.delete(`/tokens/${tokenId}`), 204);
    for (const given of [eventId, altered(eventId, { endsAt: new Date(0) })]) {
      assert.equal((await resume(given, { token })).status, 401);
    }
  });

  test("an id that is not this server's is refused, and a GET without one is still 405", async () => {
    const { id, eventId } = await cutCall();
    const tooMany = { asks: Array(9).fill([id, 0]), rejoined: false, unrecorded: false };
    const changes = [{ awaited: tooMany }, { id: {} }, { id: "x".repeat(5000) }, { progressToken: [] }];
    for (const given of ["7", eventId.slice(0, -9), ...changes.map((change) => altered(eventId, change))]) {
      assert.equal((await resume(given)).status, 400, given);
    }
    assert.equal((await listen({})).status, 405);
  });

  test("a relaying bridge, which listens for keep-alives, gets events however long it waits", async () => {
    const params = { name: "ask_question", arguments: question() };
    for (const [product, type] of [
      ["loopback/0.1.0", "text/event-stream"],
      ["node", "application/json"],
    ]) {
      const caller = await legacyCaller(shared, { headers: { ...LONG_WAIT, "user-agent": product } });
      const stream = await caller.begin("tools/call", params);
      stream.abort();
      assert.equal(stream.headers["content-type"], type);
    }
  });

  test("a client from before empty messages gets its id in an event of another type", async () => {
    const { id, eventId, lines } = await cutCall({ revision: "2025-06-18" });
    assert.deepEqual(
      lines.filter((line) => line.startsWith("event:")),
      ["event: position"],
    );
    await reply(shared.api, id);
    assert.deepEqual(resultOf((await (await resume(eventId)).done).result).reply, RED);
  });
});
