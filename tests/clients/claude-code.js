// What only Claude Code does. Part of clients.js.
import assert from "node:assert/strict";
import { join } from "node:path";
import { describe, test } from "node:test";
import { succeeded } from "../cli/support.js";
import { APPROVED, question, reply, tell, unique } from "../support/index.js";
import { CLIENTS, setUp } from "./scene.js";

const NAME = "claude-code";

describe("only claude-code", () => {
  test("a conversation that is continued is the same agent, and is woken by what it was told meanwhile", async (t) => {
    const [scene, message] = [await setUp(t, NAME, () => []), unique("Welcome back")];
    assert.match(succeeded(await scene.run(["claude", "mcp", "list"]).done), /loopback.*Connected/);
    const terminal = await scene.terminal();
    await terminal.prompt();
    await scene.agentWhen(({ lastWords }) => lastWords);
    await terminal.command("/exit");
    const { id } = await scene.agentWhen(({ state }) => state === "gone");
    await tell(scene.user.api, id, message);
    await scene.terminal(`${CLIENTS[NAME].terminal} --continue`);
    await scene.modelHears(message);
    assert.equal((await scene.agents()).length, 1);
  });

  test("connected directly, it takes the call as a task and completes the ask", async (t) => {
    const input = question();
    const scene = await setUp(t, NAME, () => [["ask_question", input]], ["connect", NAME, "--http"]);
    const terminal = await scene.terminal();
    // Its first turn can start before it has connected to its servers.
    while (!scene.model.requests.at(-1)?.includes("ask_question")) await terminal.prompt();
    const answer = { outcome: "answered", selected: ["Red"], text: "The darker one" };
    await reply(scene.user.api, (await scene.user.waitingAsk(input.question)).id, answer);
    await scene.modelHears(answer.text);
  });

  for (const chosen of [undefined, "90000"]) {
    test(`its limit for the foreground is ${chosen ?? "unset"} again after a wait`, async (t) => {
      const input = question();
      const command = "echo limit=$CLAUDE_CODE_MCP_AUTO_BACKGROUND_MS.";
      const scene = await setUp(t, NAME, () => [
        ["ask_question", input],
        ["Bash", { command, description: "Show the limit" }],
      ]);
      const variable = chosen ? `env CLAUDE_CODE_MCP_AUTO_BACKGROUND_MS=${chosen} ` : "";
      await (await scene.terminal(variable + CLIENTS[NAME].terminal)).prompt();
      await reply(scene.user.api, (await scene.user.waitingAsk(input.question)).id);
      await scene.user.ok(["reply", (await scene.user.waitingAsk("echo limit")).id, "Allow"]);
      await scene.modelHears(`limit=${chosen ?? ""}.`);
    });
  }

  test("an edit is shown as a diff", async (t) => {
    const script = (_, cwd) => [
      CLIENTS[NAME].harmless(cwd),
      ["Edit", { file_path: join(cwd, "README"), old_string: "me", new_string: "this" }],
    ];
    const scene = await setUp(t, NAME, script);
    await (await scene.terminal()).prompt();
    const { id, prompt } = await scene.user.waitingAsk("README");
    assert.ok(prompt.context.includes("```diff\n@@ -1 +1 @@\n-Read me\n+Read this\n```"), prompt.context);
    await scene.user.ok(["reply", id, "Allow"]);
    await scene.agentWhen(({ lastWords }) => lastWords);
    assert.equal(scene.user.read("project/README"), "Read this\n");
  });

  test("its own question is answered from the inbox, with the hook alone", async (t) => {
    const options = ["Red", "Blue"].map((label) => ({ label, description: label }));
    const questions = [{ question: "Which colour?", header: "Colour", multiSelect: false, options }];
    const scene = await setUp(t, NAME, () => [["AskUserQuestion", { questions }]], ["hook", "--install"]);
    await (await scene.terminal()).prompt();
    const answer = { outcome: "answered", selected: ["Red"], text: "The darker one" };
    await reply(scene.user.api, (await scene.user.waitingAsk("Which colour?")).id, answer);
    await scene.modelHears("Red, The darker one");
  });

  test("its plan is approved from the inbox, with a note", async (t) => {
    const script = (request) => [
      ["Write", { file_path: request.match(/\/\S+\/plans\/[\w-]+\.md/)?.[0], content: "# Move the cache" }],
      ["ToolSearch", { query: "select:ExitPlanMode", max_results: 1 }],
      ["ExitPlanMode", {}],
    ];
    const scene = await setUp(t, NAME, script);
    await (await scene.terminal("claude --permission-mode plan")).prompt();
    await reply(scene.user.api, (await scene.user.waitingAsk("Move the cache")).id, { ...APPROVED, note: "Go slowly" });
    await scene.modelHears("has approved your plan");
    await scene.modelHears("Go slowly");
  });
});
