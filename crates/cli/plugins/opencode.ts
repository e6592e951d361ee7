// Loopback's plugin for OpenCode, written by `loopback connect`. It runs Loopback's hook at each event, and passes on
// what that says. A failure of the hook is no opinion.
import { execFile } from "node:child_process";

const COMMAND = ["loopback", "hook"];
const TOOL_PREFIX = "loopback_";
const QUICK_TIMEOUT_MS = 10_000;

interface HookOutput {
  additionalContext?: string;
  behavior?: "allow" | "deny";
  message?: string;
  updatedPermissions?: unknown;
  conversation?: string;
  text?: string;
}

/** What a prompt must repeat, or OpenCode goes back to its default agent and model. */
interface Manner {
  agent?: string;
  model?: object;
  variant?: string;
}

interface Permission {
  id: string;
  sessionID: string;
  permission: string;
  patterns: string[];
  metadata: object;
  always: string[];
}

type BusEvent =
  | { type: "session.idle"; properties: { sessionID: string } }
  | { type: "session.deleted"; properties: { info: { id: string } } }
  | { type: "permission.asked"; properties: Permission }
  | { type: "permission.replied"; properties: { requestID: string } };

type Request<Data = unknown> = (request: { path: object; body?: object }) => Promise<{ data?: Data; error?: unknown }>;

interface Client {
  session: { get: Request<{ parentID?: string }>; promptAsync: Request; prompt: Request };
  postSessionIdPermissionsPermissionId: Request;
}

/** `undefined` if the hook said nothing. */
function runHook(event: object, options: { signal?: AbortSignal; timeout?: number }) {
  const [program = "", ...words] = COMMAND;
  return new Promise<string>((resolve) => {
    const child = execFile(program, words, options, (_, stdout) => resolve(stdout));
    child.stdin?.on("error", () => {}).end(JSON.stringify(event));
  })
    .then((stdout): HookOutput | null => JSON.parse(stdout))
    .catch(() => undefined);
}

export async function Loopback({ client, directory }: { client: Client; directory: string }) {
  const roots = new Map<string, string>();
  const manners = new Map<string, Manner>();
  const lastWords = new Map<string, string>();
  const refusals = new Map<string, string>();
  const running = new Set<string>();
  const prompts = new Map<string, AbortController>();
  const disposal = new AbortController();
  let reported: Promise<unknown> = Promise.resolve();

  /** A subagent's session counts as the one that the person began. */
  async function rootOf(id: string): Promise<string> {
    const known = roots.get(id);
    if (known) return known;
    const parent = (await client.session.get({ path: { id } }).catch(() => undefined))?.data?.parentID;
    const root = parent ? await rootOf(parent) : id;
    roots.set(id, root);
    return root;
  }

  async function eventOf(name: string, id: string, fields?: object) {
    const root = await rootOf(id);
    return { hook_event_name: name, session_id: root, agent_id: root === id ? null : id, cwd: directory, ...fields };
  }

  /** OpenCode does not wait for its event handlers, so they are put in order here. */
  function report(name: string, id: string, fields?: object) {
    const output = reported.then(async () => runHook(await eventOf(name, id, fields), { timeout: QUICK_TIMEOUT_MS }));
    reported = output;
    return output;
  }

  async function say(id: string, text: string, noReply = false): Promise<boolean> {
    const request = { path: { id }, body: { ...manners.get(id), noReply, parts: [{ type: "text", text }] } };
    const sent = noReply ? client.session.prompt(request) : client.session.promptAsync(request);
    return sent.then(({ error }) => !error).catch(() => false);
  }

  async function askInInbox({ id, sessionID, permission, patterns, metadata, always }: Permission) {
    const prompt = new AbortController();
    prompts.set(id, prompt);
    await reported;
    const event = await eventOf("PermissionRequest", sessionID, {
      tool_name: permission,
      tool_input: { ...metadata, patterns },
      permission_suggestions: always.length ? [{ type: "addRules", rules: always }] : [],
    });
    const output = await runHook(event, { signal: AbortSignal.any([prompt.signal, disposal.signal]) });
    if (!output?.behavior || !prompts.has(id)) return;
    const allowance = output.updatedPermissions ? "always" : "once";
    const response = output.behavior === "allow" ? allowance : "reject";
    // A refusal carries no words and ends the turn, so they begin the next. A subagent's parent just goes on.
    if (output.message && event.agent_id) await say(event.session_id, output.message, true);
    else if (output.message) refusals.set(sessionID, output.message);
    await client.postSessionIdPermissionsPermissionId({
      path: { id: sessionID, permissionID: id },
      body: { response },
    });
  }

  async function keepWaking() {
    let wasDelivered: boolean | undefined;
    for (;;) {
      const event = { hook_event_name: "AwaitWake", cwd: directory, was_delivered: wasDelivered };
      const wake = await runHook(event, { signal: disposal.signal });
      if (wake === undefined) return;
      wasDelivered = wake?.conversation && wake.text ? await say(wake.conversation, wake.text) : undefined;
    }
  }

  void keepWaking();
  return {
    async dispose() {
      disposal.abort();
      await reported;
    },
    async event({ event }: { event: BusEvent }) {
      if (event.type === "session.idle" && running.delete(event.properties.sessionID)) {
        const { sessionID } = event.properties;
        const refusal = refusals.get(sessionID);
        refusals.delete(sessionID);
        if (refusal && (await say(sessionID, refusal))) return;
        await report("Stop", sessionID, { last_assistant_message: lastWords.get(sessionID) });
      } else if (event.type === "session.deleted") {
        const { id } = event.properties.info;
        if (roots.get(id) === id) await report("SessionEnd", id);
      } else if (event.type === "permission.asked") {
        await askInInbox(event.properties).catch(() => {});
      } else if (event.type === "permission.replied") {
        prompts.get(event.properties.requestID)?.abort();
        prompts.delete(event.properties.requestID);
      }
    },
    async "chat.message"(
      { sessionID, agent, model, variant }: Manner & { sessionID: string },
      { parts }: { parts: { type: string; text?: string }[] },
    ) {
      manners.set(sessionID, { agent, model, variant });
      const part = parts.find(({ type }) => type === "text");
      if (running.has(sessionID)) return;
      running.add(sessionID);
      lastWords.delete(sessionID);
      const mail = part && (await report("UserPromptSubmit", sessionID))?.additionalContext;
      if (part && mail) part.text = `${part.text}\n\n${mail}`;
    },
    async "experimental.text.complete"({ sessionID }: { sessionID: string }, { text }: { text: string }) {
      lastWords.set(sessionID, text);
    },
    async "tool.execute.before"({ tool, sessionID }: { tool: string; sessionID: string }, { args }: { args: object }) {
      if (tool.startsWith(TOOL_PREFIX)) Object.assign(args, { loopbackSession: await rootOf(sessionID) });
    },
    async "tool.execute.after"({ sessionID }: { sessionID: string }, result: { output?: string; content?: object[] }) {
      const mail = (await report("PostToolUse", sessionID))?.additionalContext;
      if (!mail || (await say(sessionID, mail, true))) return;
      if (result.content) result.content.push({ type: "text", text: mail });
      else result.output = `${result.output}\n\n${mail}`;
    },
  };
}
