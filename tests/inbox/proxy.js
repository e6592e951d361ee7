// A proxy on loopback between the browser and the server, which a test can make misbehave.
import { once } from "node:events";
import { createServer, request } from "node:http";
import { connect } from "node:net";
import { buffer } from "node:stream/consumers";
import { later } from "../support/index.js";

/** `idleMs` cuts a request that has had no answer for that long. `buffered` holds a response until it is whole. */
export async function startProxy(t, { upgrades = true, buffered = false, idleMs = 0 } = {}) {
  const tunnels = new Set();
  const proxy = {
    /** The port to forward to. */
    target: 0,
    /** While true, every connection is cut at once. */
    down: false,
    /** While set to `{ status, body }`, the proxy gives that answer itself, as a tunnel with no backend does. */
    answer: undefined,
    /** Runs before a request is passed on, and may delay it. */
    before: async (_request) => {},
    /** When this says so, the server gets the request and the browser never gets the response. */
    losesResponse: (_request) => false,
    /** Headers to add, as a host's own gate would. */
    headers: {},
    requests: [],
    /** Open sockets stay open and carry nothing more. */
    stall() {
      for (const ends of tunnels) for (const end of ends) end.unpipe().pause();
    },
    cut() {
      for (const ends of tunnels) for (const end of ends) end.destroy();
    },
  };

  async function forward(incoming, outgoing) {
    proxy.requests.push(`${incoming.method} ${incoming.url}`);
    if (idleMs) incoming.setTimeout(idleMs, () => outgoing.destroy());
    const body = await buffer(incoming);
    await proxy.before(incoming);
    if (proxy.down) return outgoing.destroy();
    if (proxy.answer) return outgoing.writeHead(proxy.answer.status).end(proxy.answer.body);
    const headers = { ...incoming.headers, ...proxy.headers };
    const upstream = request({
      host: "127.0.0.1",
      port: proxy.target,
      path: incoming.url,
      method: incoming.method,
      headers,
      agent: false,
    });
    outgoing.on("close", () => upstream.destroy());
    upstream.on("error", () => outgoing.destroy());
    const [response] = await once(upstream.end(body), "response");
    if (proxy.losesResponse(incoming)) return outgoing.destroy();
    if (!buffered) return response.pipe(outgoing.writeHead(response.statusCode, response.headers));
    const whole = await buffer(response);
    outgoing.writeHead(response.statusCode, response.headers).end(whole);
  }

  const server = createServer((incoming, outgoing) => later(forward(incoming, outgoing)));
  server.on("upgrade", (incoming, client) => {
    proxy.requests.push(`UPGRADE ${incoming.url}`);
    client.on("error", () => {});
    if (!upgrades || proxy.down) return client.end("HTTP/1.1 403 Forbidden\r\nContent-Length: 0\r\n\r\n");
    const upstream = connect(proxy.target, "127.0.0.1").on("error", () => client.destroy());
    const headers = Object.entries(incoming.headers).map(([name, value]) => `${name}: ${value}\r\n`);
    upstream.write(`GET ${incoming.url} HTTP/1.1\r\n${headers.join("")}\r\n`);
    client.pipe(upstream).pipe(client);
    tunnels.add([client, upstream]);
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  t.after(() => {
    proxy.cut();
    server.close().closeAllConnections();
  });
  return Object.assign(proxy, { url: `http://127.0.0.1:${server.address().port}` });
}

export async function proxyTo(t, server, options) {
  return Object.assign(await startProxy(t, options), { target: server.port });
}
