// Real Claude Code and Codex, set up only by `loopback connect`, against a scripted model. Run by `make test-clients`,
// which puts them on PATH inside a network namespace that has only loopback.
import assert from "node:assert/strict";
import { existsSync } from "node:fs";
import { networkInterfaces } from "node:os";
import { join } from "node:path";
import { test } from "node:test";
import { stripVTControlCharacters } from "node:util";
import { newUser, succeeded } from "../cli/support.js";
import { APPROVED, askWhen, delivered, question, reply, until } from "../support/index.js";
import { scriptedModel } from "./model.js";

assert.deepEqual(Object.keys(networkInterfaces()), ["lo"], "run this with `make test-clients`");

const ANSWER = { outcome: "answered", selected: ["Red"], text: "The darker one" };
const TOUCH = { command: "touch made", description: "Make a file" };

async function setUp(t, script, ...commands) {
  const user = newUser(t);
  await user.start();
  const cwd = join(user.write("project/README", ""), "..");
  // What a first run of Claude Code would have left.
  user.write(
    ".claude.json",
    JSON.stringify({ hasCompletedOnboarding: true, projects: { [cwd]: { hasTrustDialogAccepted: true } } }),
  );
  for (const command of commands) await user.ok(command);
  const model = await scriptedModel(t, script);
  const env = {
    TERM: "xterm",
    ANTHROPIC_BASE_URL: model.url,
    ANTHROPIC_AUTH_TOKEN: "scripted",
    CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC: "1",
  };
  const provider = `model_providers.scripted={name="Scripted",base_url="${model.url}/v1",wire_api="responses"}`;
  const codexFlags = ["--skip-git-repo-check", "-m", "scripted", "-c", provider, "-c", "model_provider=scripted"];
  return {
    user,
    made: () => existsSync(join(cwd, "made")),
    modelHears: (words) =>
      until(() => model.results.some((result) => result.includes(words)), `the model to hear ${words}`),
    "claude-code": () => user.launch("claude", ["--permission-mode", "default", "-p", "Go"], { cwd, env }),
    codex: () => user.launch("codex", ["exec", ...codexFlags, "Go"], { cwd }),
    terminal: (mode = "default") =>
      user.launch("script", ["-qfec", `stty cols 120 rows 40; claude --permission-mode ${mode} Go`, "/dev/null"], {
        cwd,
        env,
        input: null,
      }),
  };
}

for (const client of ["claude-code", "codex"]) {
  for (const flags of [[], ["--stdio"]]) {
    test(`${[client, ...flags].join(" ")} completes an ask`, async (t) => {
      const input = question();
      const scene = await setUp(t, () => [["ask_question", input]], ["connect", client, ...flags]);
      const running = scene[client]();
      const { id, client: name } = await scene.user.waitingAsk(input.question);
      assert.match(name, new RegExp(`^${client}`));
      if (flags.length) await scene.user.restart();
      await reply(scene.user.api, id, ANSWER);
      await scene.modelHears(ANSWER.text);
      succeeded(await running.done);
      await delivered(scene.user.api, id);
    });
  }
}

test("an interactive Claude Code, which takes the call as a task, completes an ask", async (t) => {
  const input = question();
  const scene = await setUp(t, () => [["ask_question", input]], ["connect", "claude-code"]);
  const terminal = scene.terminal();
  // Its first turn can start before it has connected to its servers, so the prompt is repeated.
  const keys = ["Go", "\r"];
  const typing = setInterval(() => terminal.child.stdin.write(keys.reverse()[1]), 1500);
  const { id } = await scene.user.waitingAsk(input.question).finally(() => clearInterval(typing));
  await reply(scene.user.api, id, ANSWER);
  await scene.modelHears(ANSWER.text);
});

const HOOK = ["hook", "--install"];

for (const [label, heard, made] of [
  ["Allow", "Bash completed", true],
  ["Deny", "did not allow", false],
]) {
  test(`Claude Code obeys "${label}" from the inbox`, async (t) => {
    const scene = await setUp(t, () => [["Bash", TOUCH]], HOOK);
    scene.terminal();
    const { id } = await scene.user.waitingAsk(TOUCH.command);
    assert.equal(scene.made(), false);
    await scene.user.ok(["reply", id, label]);
    await scene.modelHears(heard);
    assert.equal(scene.made(), made);
  });
}

for (const [name, key] of [
  ["yes", "\r"],
  ["no", "\x1b"],
]) {
  test(`a ${name} at Claude Code's terminal withdraws the ask`, async (t) => {
    const scene = await setUp(t, () => [["Bash", TOUCH]], HOOK);
    const terminal = scene.terminal();
    const { id } = await scene.user.waitingAsk(TOUCH.command);
    await until(() => /to\s*proceed/.test(stripVTControlCharacters(terminal.stdout)), "the terminal's prompt");
    // The prompt ignores keys for a moment after it appears.
    const typing = setInterval(() => terminal.child.stdin.write(key), 1000);
    await askWhen(scene.user.api, id, ({ closedReason }) => closedReason === "withdrawn").finally(() =>
      clearInterval(typing),
    );
    assert.equal(scene.made(), name === "yes");
  });
}

test("Claude Code's own question is answered from the inbox", async (t) => {
  const options = ["Red", "Blue"].map((label) => ({ label, description: label }));
  const questions = [{ question: "Which colour?", header: "Colour", multiSelect: false, options }];
  const scene = await setUp(t, () => [["AskUserQuestion", { questions }]], HOOK);
  scene.terminal();
  await reply(scene.user.api, (await scene.user.waitingAsk("Which colour?")).id, ANSWER);
  await scene.modelHears(`Red, ${ANSWER.text}`);
});

test("Claude Code's plan is approved from the inbox, with a note", async (t) => {
  const script = (request) => [
    ["Write", { file_path: request.match(/\/\S+\/plans\/[\w-]+\.md/)?.[0], content: "# Move the cache" }],
    ["ToolSearch", { query: "select:ExitPlanMode", max_results: 1 }],
    ["ExitPlanMode", {}],
  ];
  const scene = await setUp(t, script, HOOK);
  scene.terminal("plan");
  await reply(scene.user.api, (await scene.user.waitingAsk("Move the cache")).id, { ...APPROVED, note: "Go slowly" });
  await scene.modelHears("has approved your plan");
  await scene.modelHears("Go slowly");
});
