// Loopback's plugin for Claude Code, written by `loopback connect`. It starts a turn when mail comes for an idle agent,
// and reports an interrupted turn, for which no hook runs.

const COMMAND = ["loopback", "hook"];
/** The most that Claude Code allows. The command gives up sooner. */
const RUN_TIMEOUT_MS = 600_000;

interface Engine {
  process: { run(command: string[], options: { stdin: string; timeoutMs: number }): Promise<{ stdout: string }> };
  prompt: { submit(prompt: { text: string; asUser: boolean; wait: boolean }): Promise<{ drop?: string } | undefined> };
  session: { id(): Promise<string> };
}

interface EngineEvent {
  isInteractive?: boolean;
  agentId?: string;
}

type Handler = ($: Engine, event: EngineEvent, next: (event: EngineEvent) => Promise<unknown>) => Promise<unknown>;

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

export function register(on: (name: string, handler: Handler) => void): void {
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
