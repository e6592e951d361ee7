import assert from "node:assert/strict";
import { type ChildProcessByStdio, spawn } from "node:child_process";
import { once } from "node:events";
import { createInterface } from "node:readline";
import type { Readable, Writable } from "node:stream";
import { family } from "../processes.ts";
import { scratchFolder } from "../server.ts";

/** One agent's own copy of a peer's MCP server, with a home folder of its own. */
export class StdioAgent implements AsyncDisposable {
  readonly #home = scratchFolder();
  readonly #child: ChildProcessByStdio<Writable, Readable, null>;
  readonly #awaited = new Map<number, (response: { text: string; at: number }) => void>();

  constructor(command: string, env: Record<string, string>) {
    this.#child = spawn(command, {
      cwd: this.#home.path,
      stdio: ["pipe", "pipe", "ignore"],
      env: {
        PATH: process.env.PATH,
        HOME: this.#home.path,
        BROWSER: "true",
        FASTMCP_CHECK_FOR_UPDATES: "off",
        FASTMCP_SHOW_SERVER_BANNER: "false",
        FASTMCP_TELEMETRY_MODE: "off",
        ...env,
      },
    });
    createInterface({ input: this.#child.stdout }).on("line", (text) => {
      const at = performance.now();
      if (text.startsWith("{")) this.#awaited.get(JSON.parse(text).id)?.({ text, at });
    });
  }

  get pid(): number {
    assert.ok(this.#child.pid, "the peer did not start");
    return this.#child.pid;
  }

  async initialize(): Promise<this> {
    const clientInfo = { name: "bench", version: "1" };
    await this.#request("initialize", { protocolVersion: "2025-06-18", capabilities: {}, clientInfo });
    this.#write({ method: "notifications/initialized" });
    return this;
  }

  /** Gives the response's text, and when it arrived. Both peers name their tool alike. */
  askForFeedback(input: object): Promise<{ text: string; at: number }> {
    return this.#request("tools/call", { name: "interactive_feedback", arguments: input });
  }

  async [Symbol.asyncDispose]() {
    const exited = once(this.#child, "exit");
    for (const pid of family(this.pid)) process.kill(pid, "SIGKILL");
    await exited;
    this.#home[Symbol.dispose]();
  }

  #request(method: string, params: object): Promise<{ text: string; at: number }> {
    const id = this.#awaited.size + 1;
    this.#write({ id, method, params });
    return new Promise((resolve) => this.#awaited.set(id, resolve));
  }

  #write(message: object) {
    this.#child.stdin.write(`${JSON.stringify({ jsonrpc: "2.0", ...message })}\n`);
  }
}
