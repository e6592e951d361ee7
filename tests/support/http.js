import assert from "node:assert/strict";
import { request } from "node:http";
import { buffer } from "node:stream/consumers";

/**
 * Sends one request on a connection of its own and resolves at the response headers. Unlike `fetch` it can set
 * any header, and no pooled connection outlives a restarted server. A header set to `undefined` is left out.
 */
export function open(url, { method = "GET", headers = {}, body, signal } = {}) {
  const sent = Object.fromEntries(Object.entries(headers).filter(([, value]) => value !== undefined));
  return new Promise((resolve, reject) => {
    request(url, { method, headers: sent, signal, agent: false }, resolve).on("error", reject).end(body);
  });
}

/** Reads a response whole: `{status, headers, bytes, text, body}`, where `body` is the parsed JSON, if any. */
export async function read(response) {
  const bytes = await buffer(response);
  const text = bytes.toString();
  const isJson = /^application\/(problem\+)?json/.test(response.headers["content-type"] ?? "") && text.trim() !== "";
  return {
    status: response.statusCode,
    headers: response.headers,
    bytes,
    text,
    body: isJson ? JSON.parse(text) : undefined,
  };
}

export async function send(url, options) {
  return read(await open(url, options));
}

/** A JSON client for the routes under `base`. A Buffer body goes as it is; `options` are `{headers, signal}`. */
export function rest(base, token) {
  const begin = (method, path, json, { headers, signal } = {}) =>
    open(base + path, {
      method,
      signal,
      body: json === undefined || Buffer.isBuffer(json) ? json : JSON.stringify(json),
      headers: {
        authorization: token ? `Bearer ${token}` : undefined,
        "content-type": json === undefined ? undefined : "application/json",
        ...headers,
      },
    });
  const call = async (...parts) => read(await begin(...parts));
  return {
    token,
    begin,
    call,
    get: (path, options) => call("GET", path, undefined, options),
    patch: (path, body, options) => call("PATCH", path, body, options),
    delete: (path, options) => call("DELETE", path, undefined, options),
    post: (path, json, options) => call("POST", path, json, options),
    put: (path, json, options) => call("PUT", path, json, options),
  };
}

/** Asserts the status (200 unless given) and returns the body. */
export function ok(response, status = 200) {
  assert.equal(response.status, status, `expected ${status}, got ${response.status}: ${response.text.slice(0, 400)}`);
  return response.body;
}

/** Asserts a problem with this status and code, and that its message matches each of `mentions`. */
export function refused(response, status, code, ...mentions) {
  const problem = ok(response, status);
  assert.equal(problem?.code, code, response.text.slice(0, 400));
  for (const mention of mentions) mentioned(problem.message, mention);
  return problem;
}

export function mentioned(text, mention) {
  const found = typeof mention === "string" ? text.includes(mention) : mention.test(text);
  assert.ok(found, `expected a mention of ${mention} in: ${text.slice(0, 600)}`);
}
