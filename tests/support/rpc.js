// MCP written by hand, for what the official client hides or will not send.
import { createInterface } from "node:readline";
import { open, read } from "./http.js";
import { MODERN } from "./mcp.js";
import { later } from "./wait.js";

export const META = "io.modelcontextprotocol/";
export const TASKS = { extensions: { [`${META}tasks`]: {} } };

/**
 * POSTs to /mcp and resolves at the headers. `messages` and `comments` fill as the stream arrives; `done`
 * resolves to the last message when it ends; `abort()` drops the connection.
 */
export async function post(server, message, { token = server.token, headers } = {}) {
  const response = await open(`${server.url}/mcp`, {
    method: "POST",
    body: typeof message === "string" ? message : JSON.stringify(message),
    headers: {
      authorization: token ? `Bearer ${token}` : undefined,
      accept: "application/json, text/event-stream",
      "content-type": "application/json",
      ...headers,
    },
  });
  const messages = [];
  const comments = [];
  const collect = async () => {
    if (response.headers["content-type"]?.startsWith("text/event-stream")) {
      for await (const line of createInterface({ input: response })) {
        if (line.startsWith(":")) comments.push(line);
        if (/^data:\s*\S/.test(line)) messages.push(JSON.parse(line.slice(5)));
      }
    } else {
      messages.push(...[(await read(response)).body ?? []].flat());
    }
    return messages.at(-1);
  };
  const abort = () => response.destroy();
  return { status: response.statusCode, headers: response.headers, messages, comments, done: later(collect()), abort };
}

/** A whole exchange: `{status, headers, messages}` and the fields of the last message (`id`, `result`, `error`). */
export async function exchange(server, message, options) {
  const stream = await post(server, message, options);
  return { ...stream, ...(await stream.done) };
}

/** The body and headers of a correct 2026-07-28 request. `client: null` leaves the client's name out. */
export function modernRequest(
  method,
  params = {},
  { id = 1, client = { name: "by-hand", version: "1" }, capabilities = {} } = {},
) {
  const _meta = {
    [`${META}protocolVersion`]: MODERN,
    [`${META}clientCapabilities`]: capabilities,
    ...(client && { [`${META}clientInfo`]: client }),
    ...params._meta,
  };
  return {
    message: { jsonrpc: "2.0", id, method, params: { ...params, _meta } },
    headers: { "mcp-protocol-version": MODERN, "mcp-method": method, "mcp-name": params.name ?? params.taskId },
  };
}

/** A 2026-07-28 caller: `begin` resolves at the headers, `request` at the end of the response. */
export function modernCaller(server, { token, headers: extra, ...identity } = {}) {
  const via = (transport) => (method, params) => {
    const { message, headers } = modernRequest(method, params, identity);
    return transport(server, message, { token, headers: { ...headers, ...extra } });
  };
  return { begin: via(post), request: via(exchange) };
}

/** The same after an `initialize` handshake, whose response is `hello`. A call may choose its request id. */
export async function legacyCaller(
  server,
  { revision = "2025-11-25", client = { name: "by-hand", version: "1" }, token, headers: extra } = {},
) {
  const params = { protocolVersion: revision, capabilities: {}, clientInfo: client };
  const hello = await exchange(server, { jsonrpc: "2.0", id: 0, method: "initialize", params }, { token });
  const headers = {
    "mcp-session-id": hello.headers["mcp-session-id"],
    "mcp-protocol-version": revision === "2025-03-26" ? undefined : revision,
    ...extra,
  };
  const via =
    (transport) =>
    (method, params, id = 1) =>
      transport(server, { jsonrpc: "2.0", id, method, params }, { token, headers });
  const notify = (method, params) => exchange(server, { jsonrpc: "2.0", method, params }, { token, headers });
  return { hello, headers, notify, begin: via(post), request: via(exchange) };
}
