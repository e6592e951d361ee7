// The MCP endpoint byte by byte: four revisions, and the order in which a request is checked.
import assert from "node:assert/strict";
import { describe, test } from "node:test";
import {
  arrived,
  askWhen,
  exchange,
  LEGACY_REVISIONS,
  legacyCaller,
  META,
  MODERN,
  modernCaller,
  modernRequest,
  post,
  QUICK_LAP,
  question,
  RED,
  readAsk,
  reply,
  rest,
  resultOf,
  send,
  sharedServer,
  textOf,
  until,
} from "../support/index.js";

const server = sharedServer(QUICK_LAP);
const request = (method, params, id = 1) => ({ jsonrpc: "2.0", id, method, params });
const asking = (input, _meta) => ({ name: "ask_question", arguments: input, _meta });
const failure = ({ status, error }) => [status, error?.code];

describe("any revision", () => {
  test("only POST is served", async () => {
    for (const method of ["GET", "DELETE", "PUT"]) {
      const { status, headers } = await send(`${server.url}/mcp`, {
        method,
        headers: { authorization: `Bearer ${server.token}` },
      });
      assert.deepEqual([status, headers.allow], [405, "POST"]);
    }
  });

  test("the address may be pasted with a trailing slash", async () => {
    const { status, text } = await rest(server.url, server.token).post("/mcp/", request("ping"));
    assert.deepEqual([status, text.includes('"result":{}')], [200, true]);
  });

  test("origin is checked before credentials, and credentials before method and body", async () => {
    assert.equal(
      (await exchange(server, "{", { token: null, headers: { origin: "https://elsewhere.example" } })).status,
      403,
    );
    assert.equal((await exchange(server, "{", { token: null })).status, 401);
    assert.equal((await send(`${server.url}/mcp`)).status, 401);
  });

  test("what is not a request is refused, with its id if it has one", async () => {
    const garbled = await exchange(server, "{");
    assert.deepEqual([...failure(garbled), garbled.id], [400, -32700, undefined]);
    for (const body of ["7", "null", "[]"])
      assert.deepEqual(failure(await exchange(server, body)), [400, -32600], body);
    for (const message of [
      { jsonrpc: "2.0", id: "a" },
      { jsonrpc: "2.0", id: "a", method: 5 },
      { jsonrpc: "1.0", id: "a", method: "ping" },
    ]) {
      const response = await exchange(server, message);
      assert.deepEqual([...failure(response), response.id], [400, -32600, "a"], JSON.stringify(message));
    }
  });

  test("notifications and client responses get an empty 202", async () => {
    for (const message of [
      { method: "notifications/initialized" },
      { method: "notifications/unheard-of" },
      { id: 4, result: {} },
    ]) {
      const { status, messages } = await exchange(server, { jsonrpc: "2.0", ...message });
      assert.deepEqual([status, messages], [202, []]);
    }
  });

  test("progress counts up under the caller's token, keeping its type", async () => {
    for (const progressToken of ["7", 7]) {
      const input = question();
      const stream = await modernCaller(server).begin("tools/call", asking(input, { progressToken }));
      assert.match(stream.headers["content-type"], /^text\/event-stream/);
      assert.equal(stream.headers["x-accel-buffering"], "no");
      await until(() => stream.messages.length >= 3);
      for (const [index, { method, params }] of stream.messages.entries()) {
        assert.deepEqual(
          [method, params.progressToken, params.progress, params.total],
          ["notifications/progress", progressToken, index, undefined],
        );
        assert.ok(params.message);
      }
      await reply(server.api, (await arrived(server.api, input)).id);
      assert.deepEqual(resultOf((await stream.done).result).reply, RED);
    }
  });

  test("without a progress token the stream is kept alive by comments", async () => {
    const stream = await modernCaller(server).begin("tools/call", asking(question()));
    await until(() => stream.comments.length >= 2);
    assert.deepEqual(stream.messages, []);
    stream.abort();
  });
});

for (const revision of LEGACY_REVISIONS) {
  describe(revision, () => {
    test("the handshake echoes the revision and issues a session", async () => {
      const { hello, request } = await legacyCaller(server, { revision });
      assert.deepEqual([hello.result.protocolVersion, hello.result.serverInfo.name], [revision, "loopback"]);
      assert.match(hello.headers["mcp-session-id"], /^[\x21-\x7e]+$/);
      assert.deepEqual((await request("ping")).result, {});
      assert.deepEqual(failure(await request("resources/list")), [200, -32601]);
      assert.deepEqual(failure(await request("tools/call", { name: "no_such_tool" })), [200, -32602]);
    });

    test("a question is answered", async () => {
      const caller = await legacyCaller(server, { revision, client: { name: "Éditeur 编辑", version: "2.0 beta" } });
      const input = question();
      const stream = await caller.begin("tools/call", asking(input), "call-1");
      const ask = await arrived(server.api, input);
      assert.equal(ask.client, "Éditeur 编辑 2.0 beta");
      await reply(server.api, ask.id);
      const { id, result } = await stream.done;
      assert.equal(id, "call-1");
      assert.match(textOf(result), /"Red"/);
    });
  });
}

describe("handshake era", () => {
  test("an unknown revision is offered the newest of its era", async () => {
    for (const revision of ["2024-11-05", "2031-01-01"])
      assert.equal((await legacyCaller(server, { revision })).hello.result.protocolVersion, "2025-11-25");
  });

  test("an unsupported version header is a 400", async () => {
    assert.equal(
      (await exchange(server, request("ping"), { headers: { "mcp-protocol-version": "1999-01-01" } })).status,
      400,
    );
  });

  test("2025-03-26 takes a batch, and later revisions do not", async () => {
    const batch = [
      request("ping", {}, 1),
      { jsonrpc: "2.0", method: "notifications/initialized" },
      request("tools/call", asking(question({ waitSeconds: 0 })), 2),
    ];
    const { status, messages } = await exchange(server, batch);
    assert.deepEqual(
      [status, messages.map(({ id, result }) => [id, Boolean(result)]).sort()],
      [
        200,
        [
          [1, true],
          [2, true],
        ],
      ],
    );
    assert.equal((await exchange(server, [batch[1]])).status, 202);
    for (const version of ["2025-06-18", MODERN]) {
      assert.deepEqual(
        failure(await exchange(server, batch, { headers: { "mcp-protocol-version": version } })),
        [400, -32600],
      );
    }
  });

  test("a call without a usable session is served, and named by its User-Agent if at all", async () => {
    const clientOf = async (headers) => {
      const { result } = await exchange(server, request("tools/call", asking(question({ waitSeconds: 0 }))), {
        headers,
      });
      return (await readAsk(server.api, resultOf(result).askId)).client;
    };
    assert.equal(await clientOf({}), undefined);
    assert.equal(await clientOf({ "mcp-session-id": "from-another-server" }), undefined);
    assert.equal(await clientOf({ "user-agent": "claude-code/2.1.0 (cli)" }), "claude-code 2.1.0");
  });

  test("a cancellation ends the wait with that session and id, and no other", async () => {
    const [mine, theirs] = [await legacyCaller(server), await legacyCaller(server)];
    const inputs = [question(), question(), question()];
    const streams = [
      await mine.begin("tools/call", asking(inputs[0]), 5),
      await mine.begin("tools/call", asking(inputs[1]), 6),
      await theirs.begin("tools/call", asking(inputs[2]), 5),
    ];
    const [cancelled, ...others] = await Promise.all(inputs.map((input) => arrived(server.api, input)));

    assert.equal((await mine.notify("notifications/cancelled", { requestId: 5 })).status, 202);
    assert.equal((await askWhen(server.api, cancelled.id, (ask) => !ask.waiting)).status, "awaiting_human");
    await streams[0].done;
    assert.equal((await reply(server.api, cancelled.id)).thread[0].deliveredAt, undefined);
    for (const [index, { id }] of others.entries()) {
      await reply(server.api, id);
      assert.deepEqual(resultOf((await streams[index + 1].done).result).reply, RED);
    }
  });
});

describe(MODERN, () => {
  /** Sends a correct request after `spoil` has had its way with it. */
  function spoiled(spoil, method = "tools/call", params = { name: "open_inbox" }) {
    const { message, headers } = modernRequest(method, params, { id: 9 });
    spoil(message.params._meta, headers);
    return exchange(server, message, { headers });
  }

  test("discovery and the tool list carry their caching hints", async () => {
    const caller = modernCaller(server, { client: null });
    const [discovered, listed] = [await caller.request("server/discover"), await caller.request("tools/list")];
    assert.ok(discovered.result.supportedVersions.includes(MODERN));
    assert.deepEqual(discovered.result.capabilities.extensions, { [`${META}tasks`]: {} });
    for (const { result, headers } of [discovered, listed]) {
      assert.deepEqual([result.resultType, result._meta[`${META}serverInfo`].name], ["complete", "loopback"]);
      assert.ok(Number.isInteger(result.ttlMs) && ["public", "private"].includes(result.cacheScope));
      assert.equal(headers["mcp-session-id"], undefined);
    }
  });

  const faults = [
    ["no version in the envelope", -32602, (meta) => delete meta[`${META}protocolVersion`]],
    [
      "no capabilities, which outranks a missing header",
      -32602,
      (meta, headers) => delete meta[`${META}clientCapabilities`] && delete headers["mcp-method"],
    ],
    ["no version header", -32020, (_, headers) => delete headers["mcp-protocol-version"]],
    [
      "a version header that disagrees",
      -32020,
      (_, headers) => Object.assign(headers, { "mcp-protocol-version": "2025-11-25" }),
    ],
    ["no method header", -32020, (_, headers) => delete headers["mcp-method"]],
    ["a method header in another case", -32020, (_, headers) => Object.assign(headers, { "mcp-method": "Tools/Call" })],
    ["no name header", -32020, (_, headers) => delete headers["mcp-name"]],
    ["another tool's name", -32020, (_, headers) => Object.assign(headers, { "mcp-name": "list_asks" })],
  ];
  for (const [fault, code, spoil] of faults) {
    test(`${fault} is ${code}`, async () => {
      const response = await spoiled(spoil);
      assert.deepEqual([...failure(response), response.id], [400, code, 9]);
    });
  }

  test("an unknown version lists the known ones, and outranks a missing header", async () => {
    const response = await spoiled((meta, headers) => {
      meta[`${META}protocolVersion`] = "2031-01-01";
      Object.assign(headers, { "mcp-protocol-version": "2031-01-01", "mcp-method": undefined });
    });
    assert.deepEqual([...failure(response), response.error.data.requested], [400, -32022, "2031-01-01"]);
    assert.ok(response.error.data.supported.includes(MODERN));
  });

  test("a name header in base64 is decoded, and a session id ignored", async () => {
    const { result } = await spoiled((_, headers) =>
      Object.assign(headers, { "mcp-name": `=?base64?${btoa("open_inbox")}?=`, "mcp-session-id": "stale" }),
    );
    assert.equal(resultOf(result).url, `${server.url}/w/default`);
  });

  test("methods of the handshake era are gone", async () => {
    for (const method of ["initialize", "ping", "logging/setLevel", "prompts/list"])
      assert.deepEqual(failure(await modernCaller(server).request(method)), [404, -32601], method);
    assert.equal((await modernCaller(server).request("tools/call", { name: "no_such_tool" })).error.code, -32602);
  });

  test("a client without a version is shown by name alone", async () => {
    const { result } = await modernCaller(server, { client: { name: "nameless" } }).request(
      "tools/call",
      asking(question({ waitSeconds: 0 })),
    );
    assert.equal((await readAsk(server.api, resultOf(result).askId)).client, "nameless");
  });

  test("a subscription is acknowledged as empty and ends", async () => {
    const { message, headers } = modernRequest("subscriptions/listen", { notifications: { toolsListChanged: true } });
    const stream = await post(server, message, { headers });
    await stream.done;
    const [acknowledged, end, ...rest] = stream.messages;
    assert.deepEqual(
      [acknowledged.method, acknowledged.params.notifications],
      ["notifications/subscriptions/acknowledged", {}],
    );
    assert.deepEqual([Object.keys(end.result).filter((key) => !["resultType", "_meta"].includes(key)), rest], [[], []]);
  });
});
