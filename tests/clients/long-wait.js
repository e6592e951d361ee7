// How many model turns each real client spends while an ask waits for an hour, or for WAIT_MINUTES. Run by
// `make bench-hour`.
import assert from "node:assert/strict";
import { describe, test } from "node:test";
import { delivered, question, reply, sleep } from "../support/index.js";
import { CLIENTS, setUp } from "./scene.js";

const MINUTES = Number(process.env.WAIT_MINUTES ?? 60);
const ANSWER = { outcome: "answered", selected: ["Red"], text: "The darker one" };

const CASES = [
  ...Object.keys(CLIENTS).map((name) => ({ name, spent: 0 })),
  { name: "claude-code", spent: 1, env: { CLAUDE_CODE_MCP_AUTO_BACKGROUND_MS: "120000" } },
];

describe(`waiting for ${MINUTES} minutes`, { concurrency: true }, () => {
  for (const [place, { name, spent, env }] of CASES.entries()) {
    test(`${name}${env ? ", set to move calls to the background," : ""} spends ${spent}`, async (t) => {
      // Clients that start at once are slow to take keys.
      await sleep(place * 15_000);
      const input = question();
      const scene = await setUp(t, name, () => [["ask_question", input]]);
      const path = ".claude/settings.json";
      if (env) scene.user.write(path, JSON.stringify({ ...JSON.parse(scene.user.read(path)), env }));
      await (await scene.terminal()).prompt();
      const { id } = await scene.user.waitingAsk(input.question);
      const before = scene.model.requests.length;
      await sleep(MINUTES * 60_000);
      const turns = scene.model.requests.length - before;
      await reply(scene.user.api, id, ANSWER);
      await scene.modelHears(ANSWER.text);
      await delivered(scene.user.api, id);
      assert.equal(turns, spent);
    });
  }
});
