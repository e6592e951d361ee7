// What each real client must do once `loopback connect` has set it up. Run by `make test-clients`, which puts them on
// PATH inside a network namespace that has only loopback.
import assert from "node:assert/strict";
import { networkInterfaces } from "node:os";
import { join } from "node:path";
import { describe, test } from "node:test";
import { succeeded } from "../cli/support.js";
import {
  APPROVED,
  askWhen,
  delivered,
  filesShown,
  messagesWhen,
  question,
  reply,
  repositoryAt,
  tell,
  unique,
  until,
} from "../support/index.js";
import { LAST_WORDS } from "./model.js";
import { CLIENTS, setUp, stopCodexDaemon } from "./scene.js";
import "./claude-code.js";
import "./codex.js";
import "./oauth.js";
import "./review.js";

assert.deepEqual(Object.keys(networkInterfaces()), ["lo"], "run this with `make test-clients`");

const ANSWER = { outcome: "answered", selected: ["Red"], text: "The darker one" };
const WAKES = ["claude-code", "codex", "opencode"];
const GETS_INSTRUCTIONS = ["claude-code", "gemini", "copilot"];
const PROMPTS_IN_INBOX = { "claude-code": "always", opencode: "always", codex: "away", copilot: "away" };

const inState = (wanted) => (agent) => agent.state === wanted && agent.hasHooks;
const hasStopped = (agent) => agent.state === "idle" && agent.lastWords === LAST_WORDS;
const count = (text, words) => text.split(words).length - 1;

for (const [name, client] of Object.entries(CLIENTS)) {
  describe(name, () => {
    for (const flag of ["--http", "--stdio"]) {
      test(`${name} completes an ask without a terminal, connected with ${flag}`, async (t) => {
        const input = question();
        const scene = await setUp(t, name, () => [["ask_question", input]], ["connect", name, flag]);
        const running = scene.headless();
        const ask = await scene.user.waitingAsk(input.question);
        assert.ok(ask.client.includes(name), ask.client);
        if (flag === "--stdio") await scene.user.restart();
        await reply(scene.user.api, ask.id, ANSWER);
        await scene.modelHears(ANSWER.text);
        succeeded(await running.done);
        await delivered(scene.user.api, ask.id);
      });
    }

    test(`${name} has its working tree reviewed, and hears that it has changed since`, async (t) => {
      const input = { title: unique("The change"), content: [{ type: "changes" }] };
      const scene = await setUp(t, name, () => [["request_review", input]]);
      const project = repositoryAt(join(scene.user.home, "project"));
      project.write({ README: "Read this\n" });
      const running = scene.headless();
      const { id, prompt } = await scene.user.waitingAsk(input.title);
      assert.deepEqual(await filesShown(scene.user.api, id, prompt.content[0]), {
        README: ["Read me\n", "Read this\n"],
      });
      project.write({ README: "Read that\n" });
      await reply(scene.user.api, id, APPROVED);
      await scene.modelHears("changed since the person saw them: README");
      succeeded(await running.done);
    });

    test(`${name} works, gets a message, asks across a restart, stops and goes, as one agent`, async (t) => {
      const [input, message, thought] = [question(), unique("Mind the cache"), Promise.withResolvers()];
      const script = (_, cwd) => [thought.promise.then(() => client.harmless(cwd)), ["ask_question", input]];
      const scene = await setUp(t, name, script);
      const terminal = await scene.terminal();
      await terminal.prompt();
      const agent = await scene.agentWhen(inState("working"));
      assert.equal(agent.client, name);
      await tell(scene.user.api, agent.id, message);
      thought.resolve();

      const ask = await scene.user.waitingAsk(input.question);
      assert.equal(ask.agentId, agent.id);
      await scene.modelHears(message);
      await messagesWhen(scene.user.api, agent.id);
      await scene.agentWhen(inState("waiting"));
      await scene.user.restart();
      await reply(scene.user.api, ask.id, ANSWER);
      const heard = await scene.modelHears(ANSWER.text);
      assert.equal(count(heard, message), 1);
      assert.equal(heard.includes("is the user's own answer"), GETS_INSTRUCTIONS.includes(name));
      await delivered(scene.user.api, ask.id);

      await scene.agentWhen((found) => hasStopped(found) && found.canWake === WAKES.includes(name));
      terminal.child.kill("SIGKILL");
      // Its daemon keeps a conversation for a while after the terminal has closed.
      if (name === "codex") await stopCodexDaemon(scene.user);
      await scene.agentWhen(({ state }) => state === "gone");
      assert.equal((await scene.agents()).length, 1);
    });

    test(`${name} gets a message that comes as its turn is ending`, async (t) => {
      const [message, thought] = [unique("One more thing"), Promise.withResolvers()];
      const scene = await setUp(t, name, () => [thought.promise]);
      await (await scene.terminal()).prompt();
      const { id } = await scene.agentWhen(inState("working"));
      await tell(scene.user.api, id, message);
      thought.resolve();
      await scene.modelHears(message);
      await messagesWhen(scene.user.api, id);
      // Gemini CLI reports all that was said in a turn that was prolonged.
      const said = name === "gemini" ? `${LAST_WORDS}\n${LAST_WORDS}` : LAST_WORDS;
      await scene.agentWhen(({ state, lastWords }) => state === "idle" && lastWords === said);
    });

    test(`${name} gets a message itself while its subagent works`, async (t) => {
      const [prompt, message, thought] = [unique("Delegate"), unique("For the parent"), Promise.withResolvers()];
      const script = (request, cwd) =>
        request.includes(prompt) ? [client.delegating] : [thought.promise.then(() => client.harmless(cwd))];
      const scene = await setUp(t, name, script);
      const terminal = await scene.terminal();
      await terminal.prompt(prompt);
      const ofSubagent = () => scene.model.requests.filter((sent) => !sent.includes(prompt));
      await terminal.pressUntil(["\r"], () => ofSubagent().length);
      await tell(scene.user.api, (await scene.agentWhen(Boolean)).id, message);
      thought.resolve();
      await until(() => ofSubagent().length > 1);
      assert.ok((await scene.modelHears(message)).includes(prompt));
      assert.ok(!ofSubagent().some((sent) => sent.includes(message)));
      assert.equal((await scene.agents()).length, 1);
    });

    if (WAKES.includes(name)) {
      test(`${name} is woken by a message, and by a late answer`, async (t) => {
        const [input, message] = [question({ waitSeconds: 0 }), unique("Wake up")];
        const script = (request) => (request.includes(message) ? [["ask_question", input]] : []);
        const scene = await setUp(t, name, script);
        await (await scene.terminal()).prompt();
        const { id } = await scene.agentWhen((agent) => hasStopped(agent) && agent.canWake);
        await tell(scene.user.api, id, message);
        await messagesWhen(scene.user.api, id);

        const ask = await until(async () => (await scene.asksOf(id))[0]);
        await scene.agentWhen(inState("idle"));
        await reply(scene.user.api, ask.id, ANSWER);
        assert.equal(count(await scene.modelHears("This notice is not the reply"), message), 1);
      });
    }

    if (PROMPTS_IN_INBOX[name] !== "always") {
      test(`${name} shows its own prompt while the person is here, and reads as waiting`, async (t) => {
        const scene = await setUp(t, name, () => [client.guarded]);
        const terminal = await scene.terminal();
        await terminal.prompt();
        const { id } = await scene.agentWhen(inState("waiting"));
        await terminal.pressUntil(["\r"], () => scene.made());
        await scene.agentWhen(hasStopped);
        assert.deepEqual(await scene.asksOf(id), []);
      });
    }

    for (const label of PROMPTS_IN_INBOX[name] ? ["Allow", "Deny"] : []) {
      test(`${name} obeys "${label}" from the inbox`, async (t) => {
        const first = name === "copilot" ? [["bash", { command: "mkdir first", description: "Prompt once" }]] : [];
        const scene = await setUp(t, name, () => [...first, client.guarded]);
        if (PROMPTS_IN_INBOX[name] === "away") await scene.user.ok(["away", "1h"]);
        const terminal = await scene.terminal();
        await terminal.prompt();
        if (first.length) await terminal.pressUntil(["\r"], () => scene.made("first"));
        const ask = await scene.user.waitingAsk("touch made");
        assert.equal(ask.agentId, (await scene.agentWhen(inState("waiting"))).id);
        assert.equal(scene.made(), false);
        await scene.user.ok(["reply", ask.id, label]);
        if (label === "Deny") await scene.modelHears("did not allow");
        await scene.agentWhen(hasStopped);
        assert.equal(scene.made(), label === "Allow");
        assert.ok(!scene.model.requests.some((sent) => sent.includes("This notice is not the reply")));
      });
    }

    if (PROMPTS_IN_INBOX[name] === "always") {
      test(`${name} names the rule that covers a command, and obeys a standing answer`, async (t) => {
        const call = (command, description) => [client.guarded[0], { command, description }];
        const calls = [call("git init made", "Once"), call("git init made", "Again"), call("git init a > b", "More")];
        const scene = await setUp(t, name, () => calls);
        await (await scene.terminal()).prompt();
        const first = await scene.user.waitingAsk("git init made");
        const { grants, coveredBy } = first.prompt.permission;
        assert.ok(coveredBy.includes(grants[0]), JSON.stringify(first.prompt));
        await scene.user.ok(["reply", first.id, "Allow"]);
        await scene.user.ok(["standing", "add", first.id]);
        const redirected = await scene.user.waitingAsk("git init a");
        assert.ok(!redirected.prompt.permission.coveredBy.includes(grants[0]), JSON.stringify(redirected.prompt));
        assert.equal((await scene.user.json(["standing"]))[0].uses, 1);
      });

      for (const [answer, key] of [
        ["yes", "\r"],
        ["no", "\x1b"],
      ]) {
        test(`${name} withdraws the ask after a ${answer} at its terminal`, async (t) => {
          const scene = await setUp(t, name, () => [client.guarded]);
          const terminal = await scene.terminal();
          await terminal.prompt();
          const { id } = await scene.user.waitingAsk("touch made");
          const withdrawn = askWhen(scene.user.api, id, ({ closedReason }) => closedReason === "withdrawn");
          await terminal.pressUntil([key], () => withdrawn);
          await scene.agentWhen(inState("idle"));
          assert.equal(scene.made(), answer === "yes");
        });
      }
    }

    test(`${name} has another agent for another conversation`, async (t) => {
      const scene = await setUp(t, name, () => []);
      const terminal = await scene.terminal();
      await terminal.prompt();
      const first = await scene.agentWhen(hasStopped);
      await terminal.command("/clear");
      await terminal.prompt("Again");
      const second = await scene.agentWhen((agent) => agent.id !== first.id && hasStopped(agent));
      const message = unique("For the second");
      await tell(scene.user.api, second.id, message);
      if (!WAKES.includes(name)) await terminal.prompt("Once more");
      assert.match(await scene.modelHears(message), /Again/);
      assert.equal((await scene.agents()).length, 2);
    });
  });
}
