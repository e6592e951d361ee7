// Each client's hooks with its bridge. tests/clients has the same with the real clients.
import assert from "node:assert/strict";
import { chmodSync, existsSync } from "node:fs";
import { dirname, join } from "node:path";
import { describe, test } from "node:test";
import { askWhen, messagesWhen, ok, question, reply, tell, until } from "../support/index.js";
import { fakeClient } from "./fake-client.js";
import { newUser } from "./support.js";

const is = (wanted) => (agent) => agent.state === wanted && agent.hasHooks;
const contextOf = (output) => output.hookSpecificOutput.additionalContext;
const BASH = { tool_name: "Bash", tool_input: { command: "make deploy" } };

/** A Claude Code in the middle of a turn. */
async function working(t, options) {
  const client = await fakeClient(t, "claude-code", options);
  const bridge = await client.startBridge();
  await client.fire("UserPromptSubmit");
  const { id } = await client.agentWhen(is("working"));
  return { ...client, bridge, id, api: client.user.api };
}

describe("Claude Code", { concurrency: 2 }, () => {
  test("is one agent, from a hook that ran before its bridge to its end", async (t) => {
    const client = await fakeClient(t, "claude-code");
    await client.fire("SessionStart");
    const bridge = await client.startBridge({ CLAUDE_CODE_SESSION_ID: "not the continued one" });
    const { id, client: name } = await client.agentWhen(is("idle"));
    await client.fire("UserPromptSubmit");
    await client.fire("SessionStart", { source: "compact" });
    await client.agentWhen(is("working"));
    const input = question({ waitSeconds: 0 });
    const { askId } = (await bridge.call("ask_question", input)).structuredContent;
    assert.equal((await askWhen(client.user.api, askId, Boolean)).agentId, id);
    await client.fire("Stop", { last_assistant_message: `${"long ".repeat(20_000)}Shall I go on?`, agent_id: null });
    assert.match((await client.agentWhen(is("idle"))).lastWords, /^….*Shall I go on\?$/);
    await client.fire("SessionEnd");
    await client.agentWhen(({ state }) => state === "gone");
    assert.deepEqual([name, (await client.agents()).length], ["claude-code", 1]);
  });

  test("is not in the roster after a health check", async (t) => {
    for (const flags of [[], ["--no-hooks"]]) {
      const client = await fakeClient(t, "claude-code", { flags });
      const bridge = await client.startBridge();
      bridge.child.stdin.end();
      await bridge.done;
      assert.deepEqual(await client.agents(), []);
    }
  });

  test("is another agent after /clear, and the first again when that is resumed", async (t) => {
    const client = await working(t);
    await client.fire("SessionStart", { session_id: "cleared" });
    const second = await client.agentWhen(is("idle"));
    assert.notEqual(second.id, client.id);
    await client.agentWhen(({ id, state }) => id === client.id && state === "gone");
    await tell(client.api, client.id, "For the first");
    const { structuredContent } = await client.bridge.call("list_asks", {});
    assert.equal(structuredContent.messages, undefined);
    await client.fire("SessionStart");
    assert.match(contextOf(await client.fireUntilHeard("PostToolUse")), /For the first/);
  });

  test("gets a message once: after a tool, at a prompt or as it stops, and never in a subagent", async (t) => {
    const client = await working(t);
    for (const event of ["PostToolUse", "UserPromptSubmit", "Stop"]) {
      await tell(client.api, client.id, `Sent before ${event}`);
      assert.equal(await client.fire("PostToolUse", { agent_id: "explorer" }), undefined);
      const output = await client.fireUntilHeard(event);
      assert.match(event === "Stop" ? output.reason : contextOf(output), new RegExp(`^[^\n]+\nSent before ${event}$`));
      await messagesWhen(client.api, client.id);
      assert.equal(await client.fire("PostToolUse"), undefined);
    }
  });

  test("keeps a message that a hook could not print", async (t) => {
    const client = await working(t);
    await tell(client.api, client.id, "Keep me");
    await until(async () => {
      const hook = client.begin("PostToolUse");
      hook.child.stdout.destroy();
      await hook.done;
      return ok(await client.api.get(`/agents/${client.id}/messages`)).items[0].state === "sending";
    });
    assert.match(contextOf(await client.fireUntilHeard("PostToolUse")), /Keep me/);
  });

  test("is woken through its plugin, and a wake that fails loses nothing", async (t) => {
    const client = await working(t);
    await client.fire("Stop");
    assert.equal((await client.agentWhen(is("idle"))).canWake, false);
    const waiting = client.fire("AwaitWake");
    await client.agentWhen(({ canWake }) => canWake);
    await tell(client.api, client.id, "Wake up");
    const wake = await waiting;
    assert.deepEqual([wake.conversation, wake.text.endsWith("Wake up")], [client.session, true]);

    const again = client.fire("AwaitWake", { was_delivered: false });
    await client.agentWhen((agent) => is("idle")(agent) && !agent.canWake);
    assert.match(contextOf(await client.fireUntilHeard("UserPromptSubmit")), /Wake up/);
    await client.fire("Stop");
    await tell(client.api, client.id, "Once more");
    assert.match((await again).text, /^[^\n]+\nOnce more$/);
    client.begin("AwaitWake", { was_delivered: true });
    await messagesWhen(client.api, client.id);
  });

  test("is not woken after --no-wake, which outlasts another connect", async (t) => {
    const client = await working(t);
    await client.fire("Stop");
    const waiting = client.fire("AwaitWake");
    await client.agentWhen(({ canWake }) => canWake);
    await client.user.ok(["connect", "codex", "--no-wake"]);
    assert.match(await client.user.ok(["connect", "claude-code"]), /No idle agent/);
    await client.agentWhen(({ canWake }) => !canWake);
    await tell(client.api, client.id, "Not yet");
    await messagesWhen(client.api, client.id, "saved");
    await client.user.ok(["connect", "claude-code", "--wake"]);
    assert.match((await waiting).text, /Not yet/);
  });

  test("names its agent in a permission prompt, and is never told to collect that reply", async (t) => {
    const client = await working(t);
    const decided = client.fire("PermissionRequest", BASH);
    const ask = await client.user.waitingAsk("make deploy");
    assert.equal(ask.agentId, (await client.agentWhen(is("waiting"))).id);
    await client.user.ok(["reply", ask.id, "Allow"]);
    assert.deepEqual((await decided).hookSpecificOutput.decision, { behavior: "allow" });
    assert.equal(await client.fire("PostToolUse", BASH), undefined);
    await client.agentWhen(is("working"));
  });

  test("has a prompt withdrawn by its bridge when the hook is killed outright", async (t) => {
    const client = await working(t);
    const hook = client.begin("PermissionRequest", BASH);
    const { id } = await client.user.waitingAsk("make deploy");
    hook.child.kill("SIGKILL");
    await askWhen(client.api, id, ({ closedReason }) => closedReason === "withdrawn");
  });

  test("hears nothing from its hooks while the server is stopped, and they do not start it", async (t) => {
    const client = await working(t);
    await client.user.ok(["stop", "--force"]);
    for (const event of ["UserPromptSubmit", "PermissionRequest", "PostToolUse", "Stop"]) {
      assert.equal(await client.fire(event, BASH), undefined);
    }
    assert.equal((await client.user.run(["status"])).code, 1);
  });

  test("is not disturbed by an editor that runs the same hooks", async (t) => {
    const client = await working(t);
    await tell(client.api, client.id, "For Claude Code");
    const input = JSON.stringify({ hook_event_name: "UserPromptSubmit", session_id: "editor", sessionId: "editor" });
    const editor = ["-c", '"$0" hook --as claude-code; true', client.user.binary];
    assert.equal((await client.user.launch("sh", editor, { input }).done).stdout, "");
    assert.match(contextOf(await client.fireUntilHeard("PostToolUse")), /For Claude Code/);
    assert.equal((await client.agents()).length, 1);
  });

  test("reaches its bridge from a data folder that is deep and oddly named", async (t) => {
    const user = newUser(t);
    const data = join("deep".repeat(30), "it's $(odd)");
    user.env.LOOPBACK_HOME = join(user.home, data);
    const read = user.read.bind(user);
    user.read = (path) => read(path.replace(/^state/, () => data));
    assert.equal((await working(t, { user })).id.length, 36);
  });
});

describe("Codex", { concurrency: 2 }, () => {
  /** Its `codex` writes each argument on a line of the file `queued`. */
  async function codex(t) {
    const client = await fakeClient(t, "codex");
    const program = client.user.write("bin/codex", '#!/bin/sh\nprintf "%s\\n" "$@" >> "$HOME/queued"\n');
    chmodSync(program, 0o755);
    const thread = async (threadId, sessionId = threadId) => {
      const bridge = await client.startBridge({ PATH: `${dirname(program)}:${process.env.PATH}` });
      const beginTurn = async () =>
        JSON.parse((await bridge.call("loopback_turn_began", { sessionId }, { threadId })).content[0].text);
      await beginTurn();
      return { ...bridge, beginTurn };
    };
    return { ...client, thread, api: client.user.api };
  }

  test("tells apart the conversations of one daemon, and lists a subagent only once it asks", async (t) => {
    const client = await codex(t);
    await client.thread("first");
    const first = await client.agentWhen(is("working"));
    await client.thread("second");
    const subagent = await client.thread("helper", "second");
    await client.fire("Stop", { session_id: "second", last_assistant_message: "Second is done" });
    const second = await client.agentWhen(({ lastWords }) => lastWords === "Second is done");
    const states = async () => (await client.agents()).map(({ id, client, state }) => [id, client, state]);
    assert.deepEqual(await states(), [
      [first.id, "codex", "working"],
      [second.id, "codex", "idle"],
    ]);
    await subagent.call("list_asks", {}, { threadId: "helper" });
    await client.fire("SubagentStop", { session_id: "second", agent_id: "helper" });
    await client.agentWhen((agent) => is("idle")(agent) && agent.id !== second.id && !agent.canWake);
  });

  test("is woken through its queue, with the message in no argument", async (t) => {
    const client = await codex(t);
    const thread = await client.thread(client.session);
    await client.fire("Stop");
    const { id } = await client.agentWhen((agent) => is("idle")(agent) && agent.canWake);
    await tell(client.api, id, "A private word");
    await until(() => client.user.read("queued").includes(`--thread=${client.session}\n--message`));
    await messagesWhen(client.api, id, "sending");
    assert.match(contextOf(await thread.beginTurn()), /A private word/);
    await messagesWhen(client.api, id);
    assert.doesNotMatch(client.user.read("queued"), /private/);
  });

  test("sends a prompt to the inbox only while the person is away", async (t) => {
    const client = await codex(t);
    await client.thread(client.session);
    assert.equal(await client.fire("PermissionRequest", BASH), undefined);
    const { id: agentId } = await client.agentWhen(is("waiting"));
    await client.user.ok(["away", "1h"]);
    let hook;
    const { id } = await until(async () => {
      if (hook?.child.exitCode !== null) hook = client.begin("PermissionRequest", BASH);
      return ok(await client.api.get(`/agents/${agentId}`)).asks[0];
    });
    await client.user.ok(["away", "off"]);
    assert.equal(await hook.output, undefined);
    await askWhen(client.api, id, ({ closedReason }) => closedReason === "withdrawn");
  });
});

describe("the others", { concurrency: 2 }, () => {
  test("Gemini CLI is known by its process, reads as waiting at a prompt, and cannot be woken", async (t) => {
    const client = await fakeClient(t, "gemini");
    const bridge = await client.startBridge();
    await bridge.call("list_asks", {});
    await client.fire("BeforeAgent");
    await client.fire("Notification", { notification_type: "ToolPermission" });
    const { id } = await client.agentWhen(is("waiting"));
    await tell(client.user.api, id, "Hello");
    await client.fire("BeforeTool", { tool_name: "invoke_agent" });
    assert.equal(await client.fire("AfterTool", { tool_name: "read_file" }), undefined);
    assert.match(contextOf(await client.fireUntilHeard("AfterTool", { tool_name: "invoke_agent" })), /Hello/);
    await client.fire("AfterAgent", { prompt_response: "Done" });
    await client.agentWhen(is("idle"));
    const rows = (await client.agents()).map(({ client, lastWords, canWake }) => [client, lastWords, canWake]);
    assert.deepEqual(rows, [["gemini", "Done", false]]);
  });

  test("Copilot CLI is known by its id, and one that never prompts is not held up while away", async (t) => {
    const client = await fakeClient(t, "copilot");
    await client.user.ok(["away", "1h"]);
    await client.startBridge({ COPILOT_AGENT_SESSION_ID: "another" });
    await client.startBridge({ COPILOT_AGENT_SESSION_ID: client.session });
    await client.fire("userPromptSubmitted");
    const { id } = await client.agentWhen(is("working"));
    await tell(client.user.api, id, "Hello");
    assert.match((await client.fireUntilHeard("postToolUse")).additionalContext, /Hello/);
    const request = { toolName: "bash", toolInput: BASH.tool_input };
    assert.equal(await client.fire("permissionRequest", request), undefined);
    await client.fire("notification", { notification_type: "permission_prompt" });
    const decided = client.fire("permissionRequest", request);
    await client.user.ok(["reply", (await client.user.waitingAsk("make deploy")).id, "Allow"]);
    assert.deepEqual(await decided, { behavior: "allow" });

    const said = (content) => JSON.stringify({ type: "assistant.message", data: { content } });
    const transcriptPath = client.user.write("events.jsonl", `${said("First")}\r\n${said("Last")}\r\n{"type":`);
    await client.fire("agentStop", { transcriptPath });
    assert.equal((await client.agentWhen(is("idle"))).lastWords, "Last");
    assert.equal((await client.agents()).length, 1);
  });

  test("OpenCode has an agent for each session of one bridge", async (t) => {
    const client = await fakeClient(t, "opencode");
    assert.ok(existsSync(join(client.user.home, ".config/opencode/plugins/loopback.ts")));
    const [bridge, input] = [await client.startBridge(), question({ waitSeconds: 0 })];
    const asks = [];
    for (const session_id of ["one", "two"]) {
      await client.fire("UserPromptSubmit", { session_id });
      const { structuredContent } = await bridge.call("ask_question", { ...input, loopbackSession: session_id });
      asks.push(await askWhen(client.user.api, structuredContent.askId, Boolean));
    }
    const ids = (await client.agents()).map(({ id }) => id);
    assert.deepEqual(asks.map(({ agentId }) => agentId).sort(), ids.sort());
    await reply(client.user.api, asks[1].id, { outcome: "answered", selected: ["Red"] });
    const { additionalContext } = await client.fireUntilHeard("PostToolUse", { session_id: "two" });
    assert.ok(additionalContext.includes(asks[1].id));
    assert.equal(await client.fire("PostToolUse", { session_id: "one" }), undefined);
  });
});
