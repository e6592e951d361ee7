// A briefing through the routes. Its rules are tested natively, in the domain and space crates.
import assert from "node:assert/strict";
import { randomUUID } from "node:crypto";
import { test } from "node:test";
import {
  briefing,
  delivered,
  mentioned,
  modernCaller,
  ok,
  openAsk,
  readAsk,
  refused,
  reply,
  responded,
  sharedServer,
  textOf,
} from "../support/index.js";

const server = sharedServer();
const answer = (askId, answers, fields) =>
  server.api.put("/agent/briefing-answers", { askId, answers, waitSeconds: 0, ...fields });
const resolved = (point) => ({ point, resolved: true });

test("a briefing goes back and forth until every point is resolved", async () => {
  const id = await openAsk(server.api, briefing());
  refused(await server.api.post(`/asks/${id}/reply`, responded(resolved("2"))), 422, "reply.invalid", /\b1\b.*\b3\b/);
  await reply(server.api, id, responded({ point: "1", text: "Which parser?" }, resolved("2")));
  const waiting = { name: "wait_for_reply", arguments: { askIds: [id] } };
  const told = textOf((await modernCaller(server).request("tools/call", waiting)).result);
  for (const fact of ["Which parser?", "Parser", "answer_briefing", id]) mentioned(told, fact);
  await delivered(server.api, id);

  const answers = [
    { point: "1", answer: "Ours.", points: [{ title: "Lexer" }] },
    { point: "3", answer: "Monday." },
  ];
  assert.equal(ok(await answer(id, answers)).status, "awaiting_human");
  const { thread } = await readAsk(server.api, id);
  assert.deepEqual(thread.slice(1), [
    { author: "agent", point: "1", answer: "Ours.", points: [{ id: "1.1", title: "Lexer" }], at: thread[1].at },
    { author: "agent", point: "3", answer: "Monday.", at: thread[1].at },
  ]);
  assert.equal((await reply(server.api, id, responded(resolved("1"), resolved("3")))).status, "closed");
});

test("answers out of turn, or with an image that is not there, are refused whole", async () => {
  const id = await openAsk(server.api, briefing());
  const good = { point: "1", answer: "Ours." };
  refused(await answer(id, [good]), 409, "ask.human_turn");
  await reply(server.api, id, responded({ point: "1", text: "Which parser?" }));
  refused(await answer(id, [good], { turn: 0 }), 409, "ask.moved");
  const content = [{ type: "image", uploadId: randomUUID() }];
  const points = [{ title: "Shot", content }];
  for (const more of [{ content }, { points }])
    refused(await answer(id, [{ ...good, ...more }]), 422, "content.invalid");
  assert.equal((await readAsk(server.api, id)).thread.length, 1);
  refused(await server.api.put("/agent/briefings", briefing({ sections: [{ points }] })), 422, "content.invalid");
});
