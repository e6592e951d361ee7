// Loopback's plugin for Claude Code, written by `loopback connect`. It starts a turn when mail comes for an idle agent,
// reports an interrupted turn, for which no hook runs, and keeps a call that waits for the person in the foreground.

const COMMAND = ["loopback", "hook"];
/** The most that Claude Code allows. The command gives up sooner. */
const RUN_TIMEOUT_MS = 600_000;

interface Engine {
  env: { get(name: string): Promise<string | undefined>; set(name: string, value?: string): Promise<unknown> };
  process: { run(command: string[], options: { stdin: string; timeoutMs: number }): Promise<{ stdout: string }> };
  prompt: { submit(prompt: { text: string; asUser: boolean; wait: boolean }): Promise<{ drop?: string } | undefined> };
  session: { id(): Promise<string> };
}

interface EngineEvent {
  isInteractive?: boolean;
  agentId?: string;
}

type Handler = ($: Engine, event: EngineEvent, next: (event: EngineEvent) => Promise<unknown>) => Promise<unknown>;

interface Registrar {
  (name: string, handler: Handler): void;
  (name: string, matcher: { tool: RegExp }, handler: Handler): void;
}

async function runHook($: Engine, event: object): Promise<string> {
  return (await $.process.run(COMMAND, { stdin: JSON.stringify(event), timeoutMs: RUN_TIMEOUT_MS })).stdout;
}

async function submit($: Engine, conversation: string, text: string): Promise<boolean> {
  if (conversation !== (await $.session.id())) return false;
  return (await $.prompt.submit({ text, asUser: true, wait: false }))?.drop === undefined;
}

async function keepWaking($: Engine): Promise<void> {
  let wasDelivered: boolean | undefined;
  for (;;) {
    const output = await runHook($, { hook_event_name: "AwaitWake", was_delivered: wasDelivered });
    const wake: { conversation: string; text: string } | null = JSON.parse(output);
    wasDelivered = wake ? await submit($, wake.conversation, wake.text).catch(() => false) : undefined;
  }
}

let callsUnderWay = 0;
let isOverridden = Promise.resolve(false);

/** Leaves alone a value that the person has chosen. Claude Code wants a variable's name written out at each use. */
async function stopBackgrounding($: Engine): Promise<boolean> {
  if ((await $.env.get("CLAUDE_CODE_MCP_AUTO_BACKGROUND_MS")) !== undefined) return false;
  await $.env.set("CLAUDE_CODE_MCP_AUTO_BACKGROUND_MS", "0");
  return true;
}

async function allowBackgrounding($: Engine, wasOverridden: boolean): Promise<boolean> {
  if (wasOverridden) await $.env.set("CLAUDE_CODE_MCP_AUTO_BACKGROUND_MS", undefined);
  return false;
}

export function register(on: Registrar): void {
  // After two minutes the model would go on without its answer. The setting is for every MCP server, so it is changed
  // only while a call to Loopback is under way.
  on("tool.call", { tool: /^mcp__loopback__/ }, async ($, event, next) => {
    if (callsUnderWay++ === 0) isOverridden = isOverridden.then(() => stopBackgrounding($)).catch(() => false);
    try {
      await isOverridden;
      return await next(event);
    } finally {
      if (--callsUnderWay === 0)
        isOverridden = isOverridden.then((was) => allowBackgrounding($, was)).catch(() => false);
      await isOverridden;
    }
  });
  on("session.start", async ($, event, next) => {
    const result = await next(event);
    // When this ends, the bridge notices, and no longer says that the agent can be woken.
    if (event.isInteractive) keepWaking($).catch(() => {});
    return result;
  });
  on("turn.complete", async ($, event, next) => {
    // A turn that ends with a refused permission does not count as aborted. After a finished one this changes nothing.
    if (!event.agentId) {
      await runHook($, { hook_event_name: "Interrupt", session_id: await $.session.id() }).catch(() => {});
    }
    return next(event);
  });
}
