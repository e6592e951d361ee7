import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { mkdtempSync, rmSync } from "node:fs";
import { connect } from "node:net";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { after, before } from "node:test";
import { rest } from "./http.js";
import { until } from "./wait.js";

export const ROOT = join(import.meta.dirname, "../..");
export const BINARY = process.env.LOOPBACK_TEST_BINARY ?? join(ROOT, "dist/bin/loopback");
export const ADMIN_TOKEN = "test-admin-0123456789-abcdefghijklmnopqrstuvwxyz";

const GATE_SETTINGS = ["LOOPBACK_TOKEN", "LOOPBACK_TOKENS", "LOOPBACK_JWKS_URL"];
const undisposed = new Set();

process.on("exit", () => {
  for (const server of undisposed) server.discard();
});

/** One `loopback start --foreground` with a data folder of its own. It keeps its port across restarts. */
export class Server {
  #child;
  #settings;
  /** Everything the command has printed, over all its runs. */
  output = "";
  port = 0;

  /**
   * `settings` are LOOPBACK_* variables. Unless they name a gate (`undefined` counts), the gate is ADMIN_TOKEN.
   * `token` is what `api` and the other helpers send by default.
   */
  constructor(settings = {}, { token } = {}) {
    const gated = GATE_SETTINGS.some((name) => name in settings);
    this.#settings = gated ? settings : { LOOPBACK_TOKEN: ADMIN_TOKEN, ...settings };
    this.token = token ?? this.#settings.LOOPBACK_TOKEN;
  }

  get url() {
    return `http://127.0.0.1:${this.port}`;
  }

  /** REST under /api/v1 with the default token. */
  get api() {
    return this.as(this.token);
  }

  /** REST under /api/v1 with this token, or with none. */
  as(token) {
    return rest(`${this.url}/api/v1`, token);
  }

  get #running() {
    return this.#child?.exitCode === null && this.#child.signalCode === null;
  }

  /** Starts, or starts again on the same port and data, with `changes` laid over the settings. */
  async start(changes = {}) {
    this.data ??= mkdtempSync(join(tmpdir(), "loopback-test-"));
    undisposed.add(this);
    this.#settings = { ...this.#settings, ...changes };
    const inherited = Object.entries(process.env).filter(
      ([name]) => !name.startsWith("LOOPBACK_") || name === "LOOPBACK_BUNDLE",
    );
    this.#child = spawn(BINARY, ["start", "--foreground", "--port", `${this.port}`, "--data", this.data], {
      env: { ...Object.fromEntries(inherited), ...this.#settings },
      stdio: ["ignore", "pipe", "pipe"],
    });
    await once(this.#child, "spawn");
    let printed = "";
    this.#child.stdout.on("data", (chunk) => {
      printed += chunk;
    });
    for (const stream of [this.#child.stdout, this.#child.stderr]) {
      stream.setEncoding("utf8").on("data", (chunk) => {
        this.output += chunk;
      });
    }
    const address = await until(
      () => {
        if (!this.#running) throw new Error(`the server did not start:\n${this.output}`);
        return printed.match(/http:\/\/(?:127\.0\.0\.1|localhost):(\d+)\D/);
      },
      "the server to print its address",
      120_000,
    );
    this.port = Number(address[1]);
    await until(() => listening(this.port), "the server to listen");
    return this;
  }

  /** SIGTERM, as a service manager would send it. */
  stop() {
    return this.#end(() => this.#child.kill("SIGTERM"));
  }

  /** SIGKILL to the command and its workerd: nothing gets to clean up. */
  kill() {
    return this.#end(() => this.#killAll());
  }

  /** A crash and a start. */
  async restart(changes) {
    await this.kill();
    return this.start(changes);
  }

  /** Kills the server and deletes its data. */
  async dispose() {
    await this.kill();
    this.discard();
  }

  /** The part of `dispose` that can run while this process exits. */
  discard() {
    if (this.#running) this.#killAll();
    if (this.data) rmSync(this.data, { recursive: true, force: true, maxRetries: 5 });
    undisposed.delete(this);
  }

  /** The ids of the command and all it has started, the command first. */
  processIds() {
    const table = execFileSync("ps", ["-A", "-o", "pid=,ppid="], { encoding: "utf8" })
      .trim()
      .split("\n")
      .map((line) => line.trim().split(/\s+/).map(Number));
    const family = (id) => [id, ...table.filter(([, parent]) => parent === id).flatMap(([child]) => family(child))];
    return family(this.#child.pid);
  }

  #killAll() {
    for (const id of this.processIds().reverse()) {
      try {
        process.kill(id, "SIGKILL");
      } catch (error) {
        if (error.code !== "ESRCH") throw error;
      }
    }
  }

  async #end(signal) {
    if (!this.#running) return;
    // "close" waits for workerd too, which shares the output pipes.
    const closed = once(this.#child, "close");
    signal();
    await closed;
    await until(async () => !(await listening(this.port)), "the port to be free");
  }
}

function listening(port) {
  return new Promise((resolve) => {
    const socket = connect(port, "127.0.0.1");
    socket.on("error", () => resolve(false));
    socket.on("connect", () => {
      socket.destroy();
      resolve(true);
    });
  });
}

/** A running server, which the caller disposes of. */
export function startServer(settings, options) {
  return new Server(settings, options).start();
}

/** A server for all the tests of the enclosing file or suite. Other `before` hooks there await its `ready`. */
export function sharedServer(settings, options) {
  const server = new Server(settings, options);
  before(() => {
    server.ready = server.start();
    return server.ready;
  });
  after(() => server.dispose());
  return server;
}

/** A server for the test `t` alone. */
export function ownServer(t, settings, options) {
  const server = new Server(settings, options);
  t.after(() => server.dispose());
  return server.start();
}

/** A short keep-alive lap, so that a dropped call is noticed soon. */
export const QUICK_LAP = { LOOPBACK_LAP_MS: "300" };
