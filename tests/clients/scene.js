// A real client in a terminal of its own, with a scratch home, set up by `loopback connect`, against a scripted model.
import { existsSync, readFileSync, rmSync } from "node:fs";
import { join } from "node:path";
import { stripVTControlCharacters } from "node:util";
import { newUser } from "../cli/support.js";
import { ok, sleep, until } from "../support/index.js";
import { scriptedModel } from "./model.js";

const PATIENCE_MS = 60_000;
const KEY_PAUSE_MS = 700;
const TASK = { description: "Help", prompt: "Look around" };
const TOUCH = { command: "touch made", description: "Make a file" };

/**
 * `prepare` leaves what a first run would have, and gives the environment. `ready` is on the screen once a prompt can be
 * typed. `harmless` is a call that needs no permission, `guarded` one that does, and `delegating`
 * starts a subagent.
 */
export const CLIENTS = {
  "claude-code": {
    terminal: "claude --permission-mode default",
    headless: ["claude", "--permission-mode", "default", "-p", "Go"],
    ready: /for\s*shortcuts|plan\s*mode/,
    harmless: (cwd) => ["Read", { file_path: join(cwd, "README") }],
    guarded: ["Bash", TOUCH],
    delegating: ["Agent", { ...TASK, subagent_type: "general-purpose" }],
    prepare(write, cwd, url) {
      write(".claude.json", { hasCompletedOnboarding: true, projects: { [cwd]: { hasTrustDialogAccepted: true } } });
      return {
        ANTHROPIC_BASE_URL: url,
        ANTHROPIC_AUTH_TOKEN: "scripted",
        CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC: "1",
      };
    },
  },
  codex: {
    terminal: "codex",
    headless: ["codex", "exec", "--skip-git-repo-check", "Go"],
    ready: /for\s*shortcuts/,
    harmless: () => ["exec_command", { cmd: "true" }],
    guarded: ["exec_command", { cmd: TOUCH.command, sandbox_permissions: "require_escalated", justification: "Test" }],
    delegating: ["spawn_agent", { message: TASK.prompt }],
    prepare(write, cwd, url) {
      const lines = [
        'model = "scripted"',
        'model_provider = "scripted"',
        `model_providers.scripted = { name = "Scripted", base_url = "${url}/v1", wire_api = "responses" }`,
        `[projects.${JSON.stringify(cwd)}]`,
        'trust_level = "trusted"',
      ];
      write(".codex/config.toml", `${lines.join("\n")}\n`);
    },
  },
  gemini: {
    terminal: "gemini -m scripted",
    headless: ["gemini", "-m", "scripted", "-p", "Go"],
    ready: /Type\s*your\s*message/,
    harmless: () => ["read_file", { file_path: "README" }],
    guarded: ["run_shell_command", TOUCH],
    delegating: ["invoke_agent", { agent_name: "generalist", prompt: TASK.prompt }],
    prepare(write, cwd, url) {
      write(".gemini/settings.json", { security: { auth: { selectedType: "gemini-api-key" } } });
      write(".gemini/trustedFolders.json", { [cwd]: "TRUST_FOLDER" });
      return { GOOGLE_GEMINI_BASE_URL: url, GEMINI_API_KEY: "scripted" };
    },
  },
  opencode: {
    terminal: "opencode",
    headless: ["opencode", "run", "Go"],
    ready: /1\s*MCP/,
    harmless: (cwd) => ["read", { filePath: join(cwd, "README") }],
    guarded: ["bash", TOUCH],
    delegating: ["task", { ...TASK, subagent_type: "general" }],
    prepare(write, _, url) {
      const scripted = { npm: "@ai-sdk/openai-compatible", options: { baseURL: `${url}/v1` }, models: { model: {} } };
      const settings = { model: "scripted/model", provider: { scripted }, permission: { bash: "ask" } };
      write(".config/opencode/opencode.json", settings);
      // Without these it tries to download its plugin library.
      const dependencies = { "@opencode-ai/plugin": "*" };
      write(".config/opencode/package.json", { dependencies });
      write(".config/opencode/package-lock.json", { packages: { "": { dependencies } } });
      write(".config/opencode/node_modules/.keep", "");
      return { OPENCODE_DISABLE_MODELS_FETCH: "1" };
    },
  },
  copilot: {
    terminal: "copilot --allow-tool loopback",
    headless: ["copilot", "--allow-tool", "loopback", "-p", "Go"],
    ready: /Manual\s*Approval/,
    harmless: (cwd) => ["view", { path: join(cwd, "README") }],
    guarded: ["bash", TOUCH],
    delegating: ["task", { ...TASK, agent_type: "general-purpose", name: "helper", mode: "sync" }],
    prepare(write, cwd, url) {
      write(".copilot/config.json", { trustedFolders: [cwd] });
      return { COPILOT_OFFLINE: "true", COPILOT_PROVIDER_BASE_URL: `${url}/v1`, COPILOT_MODEL: "scripted" };
    },
  },
};

/** Codex's own command leaves the process that updates the daemon running. */
export async function stopCodexDaemon(user) {
  const note = join(user.env.HOME, ".codex/app-server-daemon/daemon-updater.pid");
  const updater = existsSync(note) && JSON.parse(readFileSync(note, "utf8")).pid;
  await user.launch("codex", ["app-server", "daemon", "stop"]).done;
  if (updater) process.kill(updater);
  rmSync(note, { force: true });
}

/** `script` is as the model takes it, and also gets the project's folder. `settings` are the server's. */
export async function setUp(t, name, script, command = ["connect", name], settings = {}) {
  const [client, terminals] = [CLIENTS[name], []];
  t.after(async () => {
    for (const terminal of terminals) {
      if (!t.passed) t.diagnostic(terminal.screen().slice(-2000));
      terminal.child.kill("SIGKILL");
    }
    if (name === "codex") await stopCodexDaemon(user);
  });
  const user = newUser(t);
  Object.assign(user.env, settings);
  await user.start();
  const cwd = join(user.write("project/README", "Read me\n"), "..");
  const model = await scriptedModel(t, (request) => script(request, cwd));
  const write = (path, data) => user.write(path, typeof data === "string" ? data : JSON.stringify(data));
  const env = { TERM: "xterm-256color", ...client.prepare(write, cwd, model.url) };
  await user.ok(command);
  const agents = async () => ok(await user.api.get("/agents")).items;
  const run = ([program, ...words]) => user.launch(program, words, { cwd, env });
  function inTerminal(line) {
    const words = ["-qfec", `stty cols 120 rows 40; exec ${line}`, "/dev/null"];
    terminals.push(new Terminal(user.launch("script", words, { cwd, env, input: null }), model));
    return terminals.at(-1);
  }
  return {
    user,
    model,
    agents,
    run,
    inTerminal,
    asksOf: async (id) => ok(await user.api.get(`/agents/${id}`)).asks,
    made: (file = "made") => existsSync(join(cwd, file)),
    modelHears: (words) =>
      until(() => model.requests.findLast((sent) => sent.includes(words)), `the model to hear ${words}`, PATIENCE_MS),
    agentWhen: (condition) =>
      until(async () => (await agents()).findLast(condition), `an agent that satisfies ${condition}`, PATIENCE_MS),
    headless: (flags = []) => run([...client.headless, ...flags]),
    /** Resolves once it is ready for a prompt. */
    async terminal(line = client.terminal) {
      const terminal = inTerminal(line);
      if (name === "codex" && terminals.length === 1) {
        await terminal.shows(/Trust\s*all/);
        await terminal.pressUntil(["2", "\r"], () => user.read(".codex/config.toml").includes("trusted_hash"));
      }
      await terminal.shows(client.ready);
      return terminal;
    },
  };
}

class Terminal {
  #running;
  #model;

  constructor(running, model) {
    [this.#running, this.#model, this.child] = [running, model, running.child];
    // Clients wait for a terminal's answers about its cursor and its kind.
    this.child.stdout.on("data", (text) => {
      if (text.includes("\x1b[6n")) this.child.stdin.write("\x1b[1;1R");
      if (text.includes("\x1b[c")) this.child.stdin.write("\x1b[?62c");
    });
  }

  /** All that it has printed. */
  screen() {
    return stripVTControlCharacters(this.#running.stdout).replace(/[\s─━▀▄]+/g, " ");
  }

  shows(pattern) {
    return until(() => pattern.test(this.screen()), `the terminal to show ${pattern}`, PATIENCE_MS);
  }

  /** Clients ignore keys for a moment after the screen changes, and take keys that come at once for a paste. */
  async pressUntil(keys, condition) {
    let pressed = 0;
    const pressing = setInterval(
      () => this.child.stdin.write(keys[Math.min(pressed++, keys.length - 1)]),
      KEY_PAUSE_MS,
    );
    return until(condition, undefined, PATIENCE_MS).finally(() => clearInterval(pressing));
  }

  /** No client says that it has carried one out, so this only takes the time of a few keys. */
  async command(words) {
    for (const key of [words, "\r", "\r"]) await sleep(KEY_PAUSE_MS).then(() => this.child.stdin.write(key));
  }

  /** Resolves once the model has been called. */
  prompt(words = "Go") {
    const before = this.#model.requests.length;
    const called = this.pressUntil([words, "\r"], () => this.#model.requests.length > before);
    // The last Enter must not land on a permission prompt that the model's answer brings up.
    this.#model.heldUntil = Promise.allSettled([called]).then(() => sleep(KEY_PAUSE_MS));
    return called;
  }
}
