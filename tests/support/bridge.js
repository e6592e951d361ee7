// A `loopback mcp` process, spoken to as a client would, and the roster that it appears in.
import { spawn } from "node:child_process";
import { randomUUID } from "node:crypto";
import { once } from "node:events";
import { mkdirSync, mkdtempSync, realpathSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { createInterface } from "node:readline";
import { mintToken, unique } from "./asks.js";
import { ok } from "./http.js";
import { BINARY } from "./server.js";
import { later, until } from "./wait.js";

/** One computer: a data folder and an agent token that its bridges share, and folders to work in. */
export async function newMachine(t, server, { url = server.url, api = server.api } = {}) {
  const root = realpathSync(mkdtempSync(join(tmpdir(), "loopback-machine-")));
  const { token, id: tokenId } = await mintToken(api, "agent");
  const bridges = [];
  t.after(async () => {
    await Promise.all(bridges.map((bridge) => bridge.kill()));
    rmSync(root, { recursive: true, force: true });
  });
  const env = { PATH: process.env.PATH, LOOPBACK_HOME: join(root, "home"), LOOPBACK_URL: url, LOOPBACK_TOKEN: token };
  return {
    root,
    token,
    tokenId,
    env,
    /** Resolves once it has shaken hands. `folder` is a name under `root`. */
    async startBridge({
      folder = unique("work").replace(" ", "-"),
      client = "tester",
      binary = BINARY,
      env: more,
    } = {}) {
      mkdirSync(join(root, folder), { recursive: true });
      const bridge = new Bridge(binary, join(root, folder), { ...env, ...more }, api);
      bridges.push(bridge);
      const clientInfo = { name: client, version: "1" };
      await bridge.request("initialize", { protocolVersion: "2025-11-25", capabilities: {}, clientInfo });
      return bridge;
    },
  };
}

class Bridge {
  #api;
  #awaited = new Map();
  #sent = 0;
  /** Every message that any result has carried, in order. */
  messages = [];

  constructor(binary, folder, env, api) {
    this.folder = folder;
    this.#api = api;
    this.child = spawn(binary, ["mcp", "--wait", "600"], { cwd: folder, env, stdio: ["pipe", "pipe", "ignore"] });
    this.closed = once(this.child, "close");
    this.child.stdin.on("error", () => {});
    createInterface({ input: this.child.stdout }).on("line", (line) => {
      const { id, result, error } = JSON.parse(line);
      this.messages.push(...(result?.structuredContent?.messages ?? []));
      if (error) this.#awaited.get(id)?.reject(new Error(error.message));
      else this.#awaited.get(id)?.resolve(result);
    });
  }

  /** The promise has the request's `id`. */
  request(method, params) {
    const [id, awaited] = [++this.#sent, Promise.withResolvers()];
    this.#awaited.set(id, awaited);
    this.#send({ id, method, params });
    return Object.assign(later(awaited.promise), { id });
  }

  /** A tool's structured result, with its `text`, `isError` and whole `content`. The promise can `cancel()`. */
  call(name, input) {
    const request = this.request("tools/call", { name, arguments: input });
    const read = ({ structuredContent, content, isError }) => ({
      ...structuredContent,
      text: content[0].text,
      content,
      isError,
    });
    const cancel = () => this.#send({ method: "notifications/cancelled", params: { requestId: request.id } });
    return Object.assign(later(request.then(read)), { cancel });
  }

  /** Its row in the roster, once that satisfies `condition`. Of several in one folder, the latest. */
  agentWhen(condition = ({ state }) => state !== "gone") {
    return until(async () => {
      const { items } = ok(await this.#api.get("/agents"));
      const agent = items.findLast(({ id, folder }) => (this.id ? id === this.id : folder === this.folder));
      if (!agent || !condition(agent)) return undefined;
      this.id = agent.id;
      return agent;
    }, `an agent that satisfies ${condition}`);
  }

  /** As a client leaves. */
  end() {
    this.child.stdin.end();
    return this.closed;
  }

  kill() {
    this.child.kill("SIGKILL");
    return this.closed;
  }

  #send(message) {
    this.child.stdin.write(`${JSON.stringify({ jsonrpc: "2.0", ...message })}\n`);
  }
}

/** For speaking the bridge's protocol by hand. */
export const newAgentKey = () => ({ "loopback-agent-key": randomUUID() });

export function agentReport(fields) {
  return {
    run: randomUUID(),
    state: "working",
    client: "tester",
    host: "laptop",
    folder: "/shop",
    project: "shop",
    ...fields,
  };
}

export async function tell(api, agentId, text, fields) {
  return ok(await api.post(`/agents/${agentId}/messages`, { text, ...fields }), 201);
}

/** Waits until each of the agent's messages is in this state, and returns them. */
export function messagesWhen(api, agentId, state = "delivered") {
  return until(async () => {
    const { items } = ok(await api.get(`/agents/${agentId}/messages`));
    return items.every((message) => message.state === state) && items;
  }, `every message to be ${state}`);
}
