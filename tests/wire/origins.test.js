import assert from "node:assert/strict";
import { describe, test } from "node:test";
import {
  exchange,
  ok,
  openAsk,
  RED,
  raise,
  readAsk,
  refused,
  send,
  sharedServer,
  upgrade,
  watch,
} from "../support/index.js";

const from = (origin) => ({ headers: { origin } });
const corsHeaders = ({ headers }) => Object.keys(headers).filter((name) => name.startsWith("access-control-"));
const preflight = (server, origin, path = "/api/v1/snapshot") =>
  send(server.url + path, {
    method: "OPTIONS",
    headers: {
      origin,
      "access-control-request-method": "PUT",
      "access-control-request-headers": "authorization, content-type",
    },
  });

describe("by default", () => {
  const server = sharedServer();

  test("a foreign page can do nothing, even with a token", async () => {
    const id = await openAsk(server.api);
    for (const origin of [
      "https://elsewhere.example",
      "null",
      "http://127.0.0.1:1",
      `${server.url}.elsewhere.example`,
    ]) {
      const response = await server.api.post(`/asks/${id}/reply`, RED, from(origin));
      refused(response, 403, "origin.forbidden");
      assert.deepEqual([corsHeaders(response), corsHeaders(await preflight(server, origin))], [[], []]);
      refused(await upgrade(server, from(origin)), 403, "origin.forbidden");
      assert.equal((await exchange(server, { jsonrpc: "2.0", id: 1, method: "ping" }, from(origin))).status, 403);
    }
    assert.deepEqual((await readAsk(server.api, id)).thread, []);
  });

  test("the server's own page passes, also behind a proxy that ends TLS", async (t) => {
    ok(await server.api.get("/whoami", from(server.url.replace("http", "https"))));
    ok(await server.api.get("/whoami", from(server.url)));
    await (await watch(server, { t, ...from(server.url) })).replayed();
  });

  test("a name rebound to loopback is refused", async () => {
    for (const name of ["rebound.example", "localhost.rebound.example", "127.0.0.1.rebound.example"]) {
      const host = `${name}:${server.port}`;
      refused(
        await server.api.get("/whoami", { headers: { host, origin: `http://${host}` } }),
        403,
        "origin.forbidden",
      );
      refused(await server.api.get("/whoami", { headers: { host } }), 403, "origin.forbidden");
    }
    for (const name of ["localhost", "LocalHost", "[::1]"])
      ok(await server.api.get("/whoami", { headers: { host: `${name}:${server.port}` } }));
  });
});

describe("with a public address and allowed origins", () => {
  const PUBLIC = "https://asks.example";
  const server = sharedServer({
    LOOPBACK_PUBLIC_URL: ` ${PUBLIC}/\n`,
    LOOPBACK_ALLOWED_ORIGINS: " https://app.example/ , HTTPS://Tools.Example:8443,\n",
  });

  test("every link uses the public address", async () => {
    const links = [
      (await raise(server.api)).url,
      ok(await server.api.get("/agent/inbox")).url,
      ok(await server.api.post("/agent/uploads", { contentType: "image/png" }), 201).uploadUrl,
      ok(await server.api.post("/sign-ins", {}), 201).url,
    ];
    for (const link of links) assert.match(link, /^https:\/\/asks\.example\/(w|api)\//);
  });

  test("requests through a proxy at that address pass", async () => {
    ok(await server.api.get("/whoami", { headers: { host: "asks.example", origin: PUBLIC } }));
    ok(await server.api.get("/whoami", from(PUBLIC)));
  });

  test("a listed origin gets CORS, on refusals too", async () => {
    for (const origin of ["https://app.example", "https://tools.example:8443"]) {
      for (const path of ["/api/v1/snapshot", "/mcp"]) {
        const { status, headers } = await preflight(server, origin, path);
        assert.deepEqual([status, headers["access-control-allow-origin"]], [204, origin]);
        assert.match(headers["access-control-allow-headers"], /authorization/i);
        assert.match(headers["access-control-allow-methods"], /PUT/);
      }
      for (const api of [server.api, server.as("wrong")]) {
        const { headers } = await api.get("/whoami", from(origin));
        assert.equal(headers["access-control-allow-origin"], origin);
        assert.match(headers.vary, /origin/i);
        assert.match(headers["access-control-expose-headers"], /loopback-level/i);
      }
    }
    refused(await server.api.get("/whoami", from("https://tools.example")), 403, "origin.forbidden");
  });
});
