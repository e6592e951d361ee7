import assert from "node:assert/strict";
import { randomUUID } from "node:crypto";
import { test } from "node:test";
import {
  briefing,
  collect,
  DISMISSED,
  delivered,
  followUp,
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
  until,
} from "../support/index.js";

const server = sharedServer();
const words = (point, text = "Tell me more") => ({ point, text });
const done = (point, text) => ({ point, resolved: true, ...(text && { text }) });
const on = (point, ...subPoints) => ({
  point,
  answer: `About ${point}`,
  points: subPoints.map((title) => ({ title })),
});
const answer = (askId, answers, fields) =>
  server.api.put("/agent/briefing-answers", { askId, answers, waitSeconds: 0, ...fields });
const tryReply = (id, body) => server.api.post(`/asks/${id}/reply`, body);

/** The person replies and the agent receives it. Returns the text that the agent read. */
async function round(id, ...items) {
  await reply(server.api, id, responded(...items));
  const { result } = await modernCaller(server).request("tools/call", {
    name: "wait_for_reply",
    arguments: { askIds: [id] },
  });
  await delivered(server.api, id);
  return textOf(result);
}

/** A briefing on the person's turn, in which point 1 has gained 1.1 and 1.2. */
async function withSubPoints() {
  const id = await openAsk(server.api, briefing());
  await round(id, words("1"));
  ok(await answer(id, [on("1", "Lexer", "Grammar")]));
  return id;
}

test("points are numbered across sections", async () => {
  const { prompt } = await readAsk(server.api, await openAsk(server.api, briefing()));
  assert.deepEqual(
    prompt.sections.map(({ points }) => points.map(({ id }) => id)),
    [["1", "2"], ["3"]],
  );
});

test("a briefing holds 50 points and no more", async () => {
  const sized = (...counts) =>
    briefing({
      waitSeconds: 0,
      sections: counts.map((length) => ({ points: Array.from({ length }, () => ({ title: "P" })) })),
    });
  ok(await server.api.put("/agent/briefings", sized(25, 25)));
  refused(await server.api.put("/agent/briefings", sized(25, 26)), 422, "content.invalid", "50");
});

test("only unresolved points with words are owed", async () => {
  const id = await openAsk(server.api, briefing());
  const text = await round(id, words("1", "Which parser?"), done("2"), done("3", "Fine by me"));
  for (const fact of ["Which parser?", "Fine by me", "Parser", "answer_briefing", id]) mentioned(text, fact);
  assert.equal((await readAsk(server.api, id)).status, "awaiting_agent");
  assert.equal(ok(await answer(id, [on("1")])).status, "awaiting_human");
});

test("owed points are listed in their own order, by title", async () => {
  const text = await round(await openAsk(server.api, briefing()), words("3"), words("2"));
  assert.ok(text.includes("Cache") && text.lastIndexOf("Cache") < text.lastIndexOf("Rollout"), text);
});

test("a reply must finish the briefing or give the agent something to do", async () => {
  const id = await openAsk(server.api, briefing());
  refused(await tryReply(id, responded(done("2"))), 422, "reply.invalid", /\b1\b.*\b3\b/);
  const misfits = [
    responded(words("9")),
    responded(words("2"), done("2")),
    responded(words("1", "  ")),
    responded({ point: "1", resolved: false }),
    followUp(),
  ];
  for (const body of misfits) refused(await tryReply(id, body), 422, "reply.invalid");
  assert.deepEqual((await readAsk(server.api, id)).thread, []);
});

test("answers become one entry each, and sub-points continue their numbering", async () => {
  const id = await openAsk(server.api, briefing());
  await round(id, words("1"));
  ok(await answer(id, [on("1", "Lexer", "Grammar"), on("3")]));
  const { status, thread } = await readAsk(server.api, id);
  assert.equal(status, "awaiting_human");
  assert.deepEqual(thread.slice(1), [
    {
      author: "agent",
      point: "1",
      answer: "About 1",
      points: [
        { id: "1.1", title: "Lexer" },
        { id: "1.2", title: "Grammar" },
      ],
      at: thread[1].at,
    },
    { author: "agent", point: "3", answer: "About 3", at: thread[1].at },
  ]);
  await round(id, words("1"));
  ok(await answer(id, [on("1", "Errors")]));
  assert.equal((await readAsk(server.api, id)).thread.at(-1).points[0].id, "1.3");
});

test("a faulty set of answers is refused whole", async () => {
  const id = await openAsk(server.api, briefing());
  refused(await answer(id, [on("1")]), 409, "ask.human_turn");
  await round(id, words("1"), done("3"));
  const content = [{ type: "image", uploadId: randomUUID() }];
  const faulty = [
    [on("2")],
    [on("1"), on("9")],
    [on("1"), on("1")],
    [on("1"), on("3")],
    [{ ...on("1"), content }],
    [{ ...on("1"), points: [{ title: "Shot", content }] }],
  ];
  for (const answers of faulty) refused(await answer(id, answers), 422, "content.invalid");
  refused(await answer(id, [on("1")], { turn: 0 }), 409, "ask.moved");
  assert.equal((await readAsk(server.api, id)).thread.length, 1);
  refused(await answer(await openAsk(server.api), [on("1")]), 422, "content.invalid");
  refused(
    await server.api.put("/agent/briefings", briefing({ sections: [{ points: [{ title: "Shot", content }] }] })),
    422,
    "content.invalid",
  );
});

test("points nest three deep", async () => {
  const id = await withSubPoints();
  await round(id, words("1.1"));
  ok(await answer(id, [on("1.1", "Unicode")]));
  await round(id, words("1.1.1"));
  refused(await answer(id, [on("1.1.1", "Deeper")]), 422, "content.invalid");
  ok(await answer(id, [on("1.1.1")]));
});

test("resolving a point resolves all below it, in whatever order the reply is written", async () => {
  for (const items of [[done("1")], [done("1"), words("1.1", "Nice work")], [words("1.1", "Nice work"), done("1")]]) {
    const id = await withSubPoints();
    const text = await round(id, ...items, done("2"), done("3"));
    assert.equal((await readAsk(server.api, id)).status, "closed");
    assert.doesNotMatch(text, /answer_briefing/);
    if (items.length > 1) mentioned(text, "Nice work");
  }
});

test("resolving every child leaves the parent open", async () => {
  refused(
    await tryReply(await withSubPoints(), responded(done("1.1"), done("1.2"), done("2"), done("3"))),
    422,
    "reply.invalid",
  );
});

test("words on a sub-point reopen it and its parent, but not its sibling", async () => {
  for (const note of [undefined, "Looks right"]) {
    const id = await withSubPoints();
    await round(id, done("1", note), words("2"));
    ok(await answer(id, [on("2")]));
    await round(id, words("1.1"));
    refused(await answer(id, [on("1.1"), on("1.2")]), 422, "content.invalid", "1.2");
    refused(await answer(id, [on("1")]), 422, "content.invalid", "1.1");
    ok(await answer(id, note ? [on("1.1")] : [on("1.1"), on("1")]));
  }
});

test("a briefing can be dismissed on the agent's turn, and its replies arrive in order", async () => {
  const id = await openAsk(server.api, briefing());
  await reply(server.api, id, responded(words("1")));
  assert.equal((await reply(server.api, id, DISMISSED)).status, "closed");
  const first = await collect(server.api, id);
  assert.deepEqual([first.reply, first.turn, first.status], [responded(words("1")), 1, "closed"]);
  await until(async () => (await readAsk(server.api, id)).thread[0].deliveredAt);
  const second = await collect(server.api, id);
  assert.deepEqual([second.reply, second.turn, second.redelivered], [DISMISSED, 2, undefined]);
  await delivered(server.api, id);
  refused(await answer(id, [on("1")]), 409, "ask.closed");
});

test("repeated answers are a retry until a later reply has been delivered", async () => {
  const id = await openAsk(server.api, briefing());
  await round(id, words("1"), words("2"));
  const answers = [on("1", "Lexer"), on("2")];
  for (let count = 0; count < 2; count++) assert.equal(ok(await answer(id, answers)).turn, 3);
  const closing = responded(done("1"), done("2"), done("3"));
  await reply(server.api, id, closing);
  assert.deepEqual(ok(await answer(id, answers)).reply, closing);
  assert.equal((await delivered(server.api, id)).thread.length, 4);
  refused(await answer(id, answers), 409, "ask.closed");
});

test("repeated answers are refused once a later reply was delivered and the briefing dismissed", async () => {
  const id = await withSubPoints();
  await round(id, words("2"));
  await reply(server.api, id, DISMISSED);
  refused(await answer(id, [on("1", "Lexer", "Grammar")]), 409, "ask.closed");
});
