// ai-intervention-agent: a process for each agent, and one web process that they share.
import assert from "node:assert/strict";
import { randomUUID } from "node:crypto";
import { EventEmitter, once } from "node:events";
import { globSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { get, type IncomingMessage } from "node:http";
import { join } from "node:path";
import { createInterface } from "node:readline";
import { parse, stringify, type TomlTable } from "smol-toml";
import { scratchFolder } from "../server.ts";
import { type Contender, nextPort, polled } from "./contender.ts";
import { StdioAgent } from "./stdio.ts";

export function aia(programs: string): Contender {
  const [installed = ""] = globSync(join(programs, "../lib/*/site-packages/ai_intervention_agent"));
  // It keeps open asks inside its own package, where a later run would find them.
  for (const saved of globSync(join(installed, "data/tasks*.json"))) rmSync(saved);
  const cleanUp = new AsyncDisposableStack();
  const configFile = join(cleanUp.use(scratchFolder()).path, "config.toml");
  const config = parse(readFileSync(join(installed, "config.toml.default"), "utf8")) as Record<string, TomlTable>;
  Object.assign(config.network_security ?? {}, { bind_interface: "127.0.0.1" });
  for (const section of [config.mdns, config.notification]) Object.assign(section ?? {}, { enabled: false });
  writeFileSync(configFile, stringify(config));

  const port = nextPort();
  const api = `http://127.0.0.1:${port}/api`;
  const agents: StdioAgent[] = [];
  const page = new EventEmitter();
  let watching = false;

  async function watch() {
    const [events] = (await once(get(`${api}/events`), "response")) as [IncomingMessage];
    // The stream breaks when the web process is ended.
    createInterface({ input: events })
      .on("error", () => {})
      .on("line", (line) => {
        const event = line.startsWith("data:") ? JSON.parse(line.slice(5)) : {};
        if (event.task_id && event.old_status === null) page.emit("task", event.task_id);
      });
    watching = true;
  }

  async function ask(agent: StdioAgent) {
    const [message, nonce] = [`Ship ${randomUUID()}?`, randomUUID()];
    const firstTask = async () =>
      (await polled<{ tasks: { task_id: string }[] }>(`${api}/tasks`, ({ tasks }) => tasks.length > 0)).tasks.map(
        (task) => task.task_id,
      );
    const announced = watching ? once(page, "task") : firstTask();
    const askedAt = performance.now();
    const call = agent.askForFeedback({ message, predefined_options: ["Yes", "No"] });
    const [id] = await announced;
    // The event has no text, so its page fetches the ask.
    assert.ok((await (await fetch(`${api}/tasks/${id}`)).text()).includes(message));
    const askMs = performance.now() - askedAt;
    if (!watching) await watch();

    const answer = async () => {
      const body = new URLSearchParams({ feedback_text: nonce, selected_options: "[]" });
      const repliedAt = performance.now();
      const [{ text, at }, response] = await Promise.all([
        call,
        fetch(`${api}/tasks/${id}/submit`, { method: "POST", body }),
      ]);
      assert.ok(response.ok && text.includes(nonce), `${await response.text()} ${text}`);
      return at - repliedAt;
    };
    return { askMs, answer };
  }

  return {
    async join() {
      const agent = new StdioAgent(join(programs, "ai-intervention-agent"), {
        AI_INTERVENTION_AGENT_WEB_UI_HOST: "127.0.0.1",
        AI_INTERVENTION_AGENT_WEB_UI_PORT: `${port}`,
        AI_INTERVENTION_AGENT_CONFIG_FILE: configFile,
      });
      agents.push(cleanUp.use(agent));
      await agent.initialize();
      return () => ask(agent);
    },
    pids: () => agents.map(({ pid }) => pid),
    [Symbol.asyncDispose]: () => cleanUp.disposeAsync(),
  };
}
