import assert from "node:assert/strict";
import { request } from "node:http";
import { Readable } from "node:stream";
import { test } from "node:test";
import { read } from "../support/http.js";
import { ok, openAsk, readAsk, refused, watch } from "../support/index.js";
import { exchange } from "../support/rpc.js";
import { CAPPED, cappedServer, undisturbedBy } from "./support.js";

const HUGE = 100_000_000;
const CHUNK = Buffer.alloc(50_000, " ");
const DEPTH = 10_000;

/**
 * Sends 100 MB until the server answers or hangs up. Gives the response, if that arrived before the connection was
 * reset, and how many bytes had gone by then.
 */
function flood(server, method, url, headers) {
  let sent = 0;
  function* chunks() {
    for (; sent < HUGE; sent += CHUNK.length) yield CHUNK;
  }
  return new Promise((resolve) => {
    const outgoing = request(new URL(url, server.url), {
      method,
      agent: false,
      headers: { authorization: `Bearer ${server.token}`, "content-type": "application/json", ...headers },
    });
    outgoing.on("error", () => resolve({ sent }));
    outgoing.on("response", async (incoming) => {
      resolve({ sent, response: await read(incoming).catch(() => undefined) });
      outgoing.destroy();
    });
    Readable.from(chunks()).pipe(outgoing);
  });
}

test("a body of 100 MB is refused long before it has all been sent", CAPPED, async (t) => {
  const server = await cappedServer(t);
  const id = await openAsk(server.api);
  const routes = [
    ["POST", "/mcp"],
    ["PUT", "/api/v1/agent/reviews"],
    ["POST", `/api/v1/asks/${id}/reply`],
    ["PUT", `/api/v1/asks/${id}/draft`],
    ["POST", "/api/v1/import"],
    ["POST", "/api/v1/sign-ins/redeem"],
  ];
  await undisturbedBy(t, server, async () => {
    let answers = 0;
    for (const headers of [{ "content-length": HUGE }, { "transfer-encoding": "chunked" }]) {
      for (const [method, path] of routes) {
        const { sent, response } = await flood(server, method, path, headers);
        assert.ok(sent < HUGE / 2, `${path} took in ${sent} bytes`);
        if (response) answers += Number(refused(response, 413, "request.too_large", "2 MiB") !== undefined);
      }
      const ticket = ok(await server.api.post("/agent/uploads", { contentType: "image/png" }), 201);
      const { sent, response } = await flood(server, "PUT", ticket.uploadUrl, {
        ...headers,
        "content-type": "image/png",
      });
      assert.ok(sent < HUGE / 2, `an upload took in ${sent} bytes`);
      const problem = headers["content-length"] ? [413, "upload.too_large"] : [422, "upload.length_required"];
      if (response) refused(response, ...problem);
    }
    assert.ok(answers > 0, "every connection was reset before its refusal");
  });
  assert.deepEqual((await readAsk(server.api, id)).thread, []);
});

test("10,000 levels of nesting are refused wherever JSON is read", CAPPED, async (t) => {
  const server = await cappedServer(t);
  const id = await openAsk(server.api);
  await undisturbedBy(t, server, async () => {
    for (const deep of ["[".repeat(DEPTH) + "]".repeat(DEPTH), `${'{"a":'.repeat(DEPTH)}1${"}".repeat(DEPTH)}`]) {
      const call = (options) =>
        `{"jsonrpc":"2.0","id":1,"method":"tools/call","params":{"name":"ask_question","arguments":{"project":"demo","question":"Deep?","waitSeconds":0,"options":${options}}}}`;
      assert.partialDeepStrictEqual(await exchange(server, call(deep)), { status: 400, error: { code: -32700 } });
      // Models quote their lists, so strings are parsed too.
      assert.equal((await exchange(server, call(JSON.stringify(deep)))).result.isError, true);

      const body = Buffer.from(`{"type":"ask","ask":${deep}}`);
      refused(await server.api.put("/agent/questions", body), 400, "request.invalid");
      refused(await server.api.post(`/asks/${id}/reply`, body), 400, "request.invalid");
      refused(await server.api.put(`/asks/${id}/draft`, body), 400, "request.invalid");
      refused(await server.api.post("/import", body), 422, "import.invalid");

      const inbox = await watch(server, { t });
      inbox.send(`{"type":"presence","active":${deep}}`);
      await inbox.drain();
    }
  });
});
