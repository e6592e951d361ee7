// mcp-feedback-enhanced: a process, a port and a page for each agent.
import assert from "node:assert/strict";
import { randomUUID } from "node:crypto";
import { on, once } from "node:events";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { WebSocket } from "ws";
import { type Contender, nextPort, polled } from "./contender.ts";
import { StdioAgent } from "./stdio.ts";

/** After its first ask it sleeps while a browser would open, and that is not counted against it. */
const FIRST_ANSWER_PAUSE_MS = 2500;

function asker(agent: StdioAgent, host: string) {
  let page: WebSocket | undefined;

  async function shown(summary: string) {
    if (!page) return polled<{ summary: string }>(`http://${host}/api/current-session`, (s) => s.summary === summary);
    for await (const [frame] of on(page, "message")) if (`${frame}`.includes(summary)) return;
  }

  return async () => {
    const [summary, feedback] = [`Ship ${randomUUID()}?`, randomUUID()];
    const askedAt = performance.now();
    const call = agent.askForFeedback({ summary, project_directory: ".", timeout: 600 });
    await shown(summary);
    const askMs = performance.now() - askedAt;

    const answer = async () => {
      if (!page) {
        page = new WebSocket(`ws://${host}/ws`);
        await once(page, "open");
        await sleep(FIRST_ANSWER_PAUSE_MS);
      }
      const repliedAt = performance.now();
      page.send(JSON.stringify({ type: "submit_feedback", feedback, images: [], settings: {} }));
      const { text, at } = await call;
      assert.ok(text.includes(feedback), text);
      return at - repliedAt;
    };
    return { askMs, answer };
  };
}

export function mfe(programs: string): Contender {
  const cleanUp = new AsyncDisposableStack();
  const agents: StdioAgent[] = [];
  return {
    async join() {
      const port = nextPort();
      const env = { MCP_WEB_HOST: "127.0.0.1", MCP_WEB_PORT: `${port}`, MCP_LANGUAGE: "en" };
      const agent = cleanUp.use(new StdioAgent(join(programs, "mcp-feedback-enhanced"), env));
      agents.push(agent);
      return asker(await agent.initialize(), `127.0.0.1:${port}`);
    },
    pids: () => agents.map(({ pid }) => pid),
    [Symbol.asyncDispose]: () => cleanUp.disposeAsync(),
  };
}
