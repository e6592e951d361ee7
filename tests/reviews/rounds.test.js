// Through a real bridge: repeats, revisions, and whether an approval still holds.
import assert from "node:assert/strict";
import { rmSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { APPROVED, attached, filesShown, markdown, mentioned, readAsk, reply } from "../support/index.js";
import { agentIn, CHANGES, file, watchedServer } from "./support.js";

const server = watchedServer();

async function agentWithChanges(t) {
  const agent = await agentIn(t, server, { "a.txt": "a\n", "b.txt": "b\n", "c.txt": "c\n" });
  agent.write({ "a.txt": "first a\n", "b.txt": "first b\n" });
  return agent;
}

/** The result of an approval that comes after `meanwhile`. */
async function approval(agent, content, meanwhile) {
  const { id } = await agent.show(content);
  const waiting = agent.bridge.call("wait_for_reply", { askIds: [id] });
  await attached(server.api, id);
  meanwhile();
  await reply(server.api, id, APPROVED);
  return waiting;
}

test("a repeat joins the ask only if the bytes are the same", async (t) => {
  const agent = await agentWithChanges(t);
  const first = await agent.show([CHANGES]);
  await server.order();
  assert.equal((await agent.show([CHANGES])).id, first.id);
  assert.equal((await server.order()).blobs, 0);

  agent.write({ "a.txt": "other a\n" });
  const second = await agent.show([CHANGES]);
  assert.equal(second.revises, first.id);
  assert.equal((await readAsk(server.api, first.id)).closedReason, "superseded");
});

test("an approval that nobody collected is not given to a repeat with other bytes", async (t) => {
  const agent = await agentWithChanges(t);
  const first = await agent.show([CHANGES]);
  await reply(server.api, first.id, APPROVED);
  agent.write({ "a.txt": "other a\n" });
  const { askId, state } = await agent.review([CHANGES]);
  assert.deepEqual([askId === first.id, state], [false, "pending"]);
});

test("a second round uploads only what changed, and the first keeps its files", async (t) => {
  const agent = await agentWithChanges(t);
  const first = await agent.show([CHANGES]);
  agent.write({ "a.txt": "second round\n" });
  await server.order();
  const second = await agent.show([CHANGES], { revises: first.id });
  assert.deepEqual(await server.order(), { manifests: 1, blobs: 1 });
  const shown = (ask) => filesShown(server.api, ask.id, ask.prompt.content[0]);
  assert.deepEqual(await shown(second), { "a.txt": ["a\n", "second round\n"], "b.txt": ["b\n", "first b\n"] });
  assert.deepEqual((await shown(first))["a.txt"], ["a\n", "first a\n"]);
});

test("an approval says that the files are as they were, even once they are committed", async (t) => {
  const agent = await agentWithChanges(t);
  const result = await approval(agent, [CHANGES, file("c.txt")], () => agent.commit());
  assert.equal(result.filesChanged, false);
  for (const words of [result.text, result.message]) {
    mentioned(words, "still as the person saw them");
    mentioned(words, "Go ahead");
  }
});

test("an approval names the files that have changed since, and does not say to go ahead", async (t) => {
  const agent = await agentWithChanges(t);
  const result = await approval(agent, [{ ...CHANGES, paths: ["a.txt", "b.txt"] }, file("c.txt")], () => {
    agent.write({ "a.txt": "other a\n", "unrelated.txt": "u\n" });
    rmSync(join(agent.folder, "c.txt"));
  });
  assert.deepEqual([result.reply, result.filesChanged], [APPROVED, true]);
  for (const words of [result.text, result.message]) {
    mentioned(words, "changed since the person saw them: a.txt, c.txt.");
    mentioned(words, `revises: "${result.askId}"`);
    assert.doesNotMatch(words, /Go ahead/);
  }
});

test("an approval of a range says if its branch has moved on", async (t) => {
  const agent = await agentWithChanges(t);
  agent.commit();
  const result = await approval(agent, [{ ...CHANGES, base: "HEAD~1..HEAD" }], () => {
    agent.write({ "c.txt": "later\n" });
    agent.commit();
  });
  mentioned(result.text, "changed since the person saw them: c.txt.");
});

test("an approval says when it cannot tell, and says nothing of files if it showed none", async (t) => {
  const agent = await agentWithChanges(t);
  const result = await approval(agent, [CHANGES], () => rmSync(join(agent.folder, ".git"), { recursive: true }));
  assert.equal(result.filesChanged, undefined);
  mentioned(result.text, "cannot tell whether the files have changed");
  assert.doesNotMatch((await approval(agent, [markdown("A plan")], () => {})).text, /files/);
});

test("a bridge that was started later checks the files too", async (t) => {
  const agent = await agentWithChanges(t);
  const { id } = await agent.show([CHANGES]);
  await agent.bridge.end();
  await reply(server.api, id, APPROVED);
  agent.write({ "b.txt": "other b\n" });
  const later = await agent.machine.startBridge({ folder: "shop" });
  assert.equal((await later.call("wait_for_reply", { askIds: [id] })).filesChanged, true);
});
