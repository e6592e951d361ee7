// The one driver: an agent and an inbox. It sends Loopback and the floor the same bytes, and checks every result.
import assert from "node:assert/strict";
import { randomUUID } from "node:crypto";
import { once } from "node:events";
import { Agent, type IncomingMessage, request } from "node:http";
import { text } from "node:stream/consumers";
import { WebSocket } from "ws";
import type { Sample } from "./samples.ts";
import { type StandIn, standIn } from "./stand-in.ts";

type Frame = {
  type: string;
  cursor?: string;
  resumed?: boolean;
  asks?: { id: string }[];
  ask?: ShownAsk;
  agent?: { id: string };
};
type ShownAsk = { id: string; title?: string; prompt?: { question?: string; title?: string } };
type ToolResult = { askId: string; state?: string; reply: Record<string, unknown> };

/** Calls a tool, and gives its result and the time at which that came. */
export type Caller = (tool: string, input: object) => Promise<{ result: ToolResult; at: number }>;

/** An ask that the inbox shows, and whose agent is waiting. */
export type Pending = {
  id: string;
  /** From the tool call being sent until the inbox had the ask. */
  askMs: number;
  /** Replies, checks what the agent gets, and gives the time from sending the reply until the agent had it. */
  answer(): Promise<number>;
};

const REVISION = "2026-07-28";
const META = {
  "io.modelcontextprotocol/protocolVersion": REVISION,
  "io.modelcontextprotocol/clientCapabilities": {},
  "io.modelcontextprotocol/clientInfo": { name: "bench", version: "1" },
};

export class Client {
  readonly #port: number;
  readonly #authorization: string;
  readonly #connections = new Agent({ keepAlive: true, timeout: 4000 });
  readonly #sockets = new Set<WebSocket>();
  readonly #awaited = new Map<string, (shown: { id: string; at: number }) => void>();
  /** The latest cursor that the inbox has seen. */
  cursor = "";
  /** The agent that it has heard of last. */
  latestAgentId = "";

  constructor(port: number, token: string) {
    this.#port = port;
    this.#authorization = `Bearer ${token}`;
  }

  /** Opens the inbox's socket. Version 1, which the floor speaks too, carries whole asks; version 2 has summaries. */
  async watch(version: 1 | 2 = 1): Promise<this> {
    const socket = this.#connect(version, "", ({ ask, agent, cursor }, at) => {
      this.latestAgentId = agent?.id ?? this.latestAgentId;
      this.cursor = cursor ?? this.cursor;
      const words = ask?.title ?? ask?.prompt?.question ?? ask?.prompt?.title ?? "";
      if (ask) this.#awaited.get(words)?.({ id: ask.id, at });
      this.#awaited.delete(words);
    });
    await once(socket, "open");
    return this;
  }

  /** Connects a second inbox from a cursor, and gives the ids that were replayed to it. */
  async resume(since: string): Promise<string[]> {
    const ids: string[] = [];
    const ready = Promise.withResolvers<Frame>();
    const socket = this.#connect(2, `?since=${since}&roster=${since}`, (frame) => {
      ids.push(...(frame.asks ?? []).map(({ id }) => id));
      if (frame.type === "roster.ready") ready.resolve(frame);
    });
    assert.equal((await ready.promise).resumed, true);
    socket.close();
    return ids;
  }

  /** Calls the tool, directly unless a `caller` is given, and resolves once the inbox has the ask. */
  async ask(sample: Sample, caller: Caller = (tool, input) => this.#callTool(tool, input)): Promise<Pending> {
    const [words, nonce] = [`Ship ${randomUUID()}?`, randomUUID()];
    const shown = new Promise<{ id: string; at: number }>((resolve) => this.#awaited.set(words, resolve));
    const askedAt = performance.now();
    const call = caller(sample.tool, sample.arguments(words));
    const unanswered = call.then(({ result }) => assert.fail(`a result before any reply: ${JSON.stringify(result)}`));
    const { id, at } = await Promise.race([shown, unanswered]);

    const answer = async () => {
      const reply = sample.reply(nonce);
      const repliedAt = performance.now();
      const [{ result, at }] = await Promise.all([call, this.post(`/asks/${id}/reply`, JSON.stringify(reply))]);
      assert.equal(result.askId, id);
      assert.partialDeepStrictEqual(result.reply, reply);
      return at - repliedAt;
    };
    return { id, askMs: at - askedAt, answer };
  }

  /** One ask, from the tool call to the end of its stream. */
  async wholeAsk(sample: Sample, caller?: Caller): Promise<{ askMs: number; replyMs: number }> {
    const { askMs, answer } = await this.ask(sample, caller);
    return { askMs, replyMs: await answer() };
  }

  /** Another agent that speaks the bridge's protocol, for when there are too many to give each a process. */
  async standIn(): Promise<StandIn> {
    return standIn(this.#open("/agent/socket", undefined, { "loopback-agent-key": randomUUID() }));
  }

  async get(path: string): Promise<string> {
    return text(await this.#send("GET", `/api/v1${path}`));
  }

  async post(path: string, body: string, status?: number): Promise<string> {
    return text(await this.#send("POST", `/api/v1${path}`, body, {}, status));
  }

  async put(path: string, body: string): Promise<string> {
    return text(await this.#send("PUT", `/api/v1${path}`, body));
  }

  async delete(path: string, status?: number): Promise<string> {
    return text(await this.#send("DELETE", `/api/v1${path}`, undefined, {}, status));
  }

  close(): void {
    for (const socket of this.#sockets) socket.terminate();
    this.#connections.destroy();
  }

  async #callTool(tool: string, input: object): ReturnType<Caller> {
    const params = { name: tool, arguments: input, _meta: META };
    const body = JSON.stringify({ jsonrpc: "2.0", id: 1, method: "tools/call", params });
    const response = await this.#send("POST", "/mcp", body, {
      accept: "application/json, text/event-stream",
      "mcp-protocol-version": REVISION,
      "mcp-method": "tools/call",
      "mcp-name": tool,
      "loopback-wait": "600",
    });
    let [stream, at] = ["", 0];
    response.setEncoding("utf8").on("data", (chunk: string) => {
      [stream, at] = [stream + chunk, performance.now()];
    });
    await once(response, "end");
    // The first event has only an id, for resuming.
    const result = JSON.parse(stream.match(/^data: (.+)$/m)?.[1] ?? "{}").result?.structuredContent;
    assert.ok(result, `the call ended with: ${stream}`);
    return { result, at };
  }

  async #send(
    method: string,
    path: string,
    body?: string,
    extra?: Record<string, string>,
    status = 200,
  ): Promise<IncomingMessage> {
    const headers = { authorization: this.#authorization, "content-type": "application/json", ...extra };
    const response = await new Promise<IncomingMessage>((resolve, reject) => {
      request({ host: "127.0.0.1", port: this.#port, method, path, headers, agent: this.#connections }, resolve)
        .on("error", reject)
        .end(body);
    });
    if (response.statusCode !== status)
      assert.fail(`${method} ${path}: ${response.statusCode} ${await text(response)}`);
    return response;
  }

  #connect(version: number, query: string, onFrame: (frame: Frame, at: number) => void): WebSocket {
    return this.#open(`/events${query}`, `loopback.v${version}`).on("message", (data) => {
      const at = performance.now();
      onFrame(JSON.parse(data.toString()), at);
    });
  }

  #open(path: string, protocol?: string, headers?: Record<string, string>): WebSocket {
    const socket = new WebSocket(`ws://127.0.0.1:${this.#port}/api/v1${path}`, protocol, {
      headers: { authorization: this.#authorization, ...headers },
      perMessageDeflate: false,
    });
    this.#sockets.add(socket);
    return socket.on("close", () => this.#sockets.delete(socket));
  }
}
