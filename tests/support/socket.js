import WebSocket from "ws";
import { read } from "./http.js";
import { until } from "./wait.js";

/** An open event socket. It keeps every frame, parsed unless it is the bare `pong`. */
class Watcher {
  frames = [];
  /** `{code, reason}` once the socket has closed. */
  closure;
  #taken = 0;

  constructor(socket) {
    this.socket = socket;
    socket.on("message", (data) => this.frames.push(`${data}` === "pong" ? "pong" : JSON.parse(data)));
    socket.on("close", (code, reason) => {
      this.closure = { code, reason: `${reason}` };
    });
  }

  /** The next frame that matches (a type, or a predicate). Frames before it are passed over. */
  async next(match = () => true) {
    const matches = typeof match === "string" ? (frame) => (frame.type ?? frame) === match : match;
    const found = await until(() => {
      const index = this.frames.findIndex((frame, at) => at >= this.#taken && matches(frame));
      if (index < 0 && this.closure) throw new Error(`the socket closed with ${this.closure.code} before ${match}`);
      return index + 1;
    }, `a frame: ${match}`);
    this.#taken = found;
    return this.frames[found - 1];
  }

  /** Version 2: the `ready` frame, with the replayed summaries as `asks`. */
  async replayed() {
    const ready = await this.next("ready");
    return { ...ready, asks: this.frames.filter((frame) => frame.type === "replay").flatMap((frame) => frame.asks) };
  }

  /** Resolves once every frame sent before now has arrived. */
  async drain() {
    const pongs = () => this.frames.filter((frame) => frame === "pong").length;
    const before = pongs();
    this.socket.send("ping");
    await until(() => pongs() > before, "a pong");
  }

  closed() {
    return until(() => this.closure, "the socket to close");
  }

  send(frame) {
    this.socket.send(typeof frame === "string" ? frame : JSON.stringify(frame));
  }

  close() {
    this.socket.terminate();
  }
}

/**
 * Tries the event socket. Gives `{status: 101, headers, watcher}`, or the refusal as REST helpers give it.
 * Options: `version` (2), `token` (the server's; `null` for none), `ticket`, `protocols`, `query`, `headers`.
 */
export function upgrade(
  server,
  { version = 2, ticket, token = ticket ? null : server.token, protocols, path = "/events", query = {}, headers } = {},
) {
  const offered =
    protocols ?? (path !== "/events" ? [] : [`loopback.v${version}`, ...(ticket ? [`loopback.ticket.${ticket}`] : [])]);
  const socket = new WebSocket(
    `${server.url.replace("http", "ws")}/api/v1${path}?${new URLSearchParams(query)}`,
    offered,
    {
      headers: { ...(token && { authorization: `Bearer ${token}` }), ...headers },
      // After its close frame, workerd may keep the connection for ten seconds.
      closeTimeout: 20,
    },
  );
  const watcher = new Watcher(socket);
  return new Promise((resolve, reject) => {
    socket.on("error", reject);
    socket.on("upgrade", ({ headers }) =>
      socket.once("open", () => resolve({ status: 101, headers, text: "", watcher })),
    );
    socket.on("unexpected-response", (_, response) => resolve(read(response)));
  });
}

/** An open event socket; options as for `upgrade`. With `t` it is closed when that test ends. */
export async function watch(server, { t, ...options } = {}) {
  const { status, text, watcher } = await upgrade(server, options);
  if (!watcher) throw new Error(`the event socket was refused with ${status}: ${text}`);
  t?.after(() => watcher.close());
  return watcher;
}
