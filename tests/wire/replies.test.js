// What a person can do beyond a plain reply: resend safely, close, comment, attach images and keep drafts.
import assert from "node:assert/strict";
import { randomUUID } from "node:crypto";
import { describe, test } from "node:test";
import {
  APPROVED,
  briefing,
  collect,
  DISMISSED,
  delivered,
  followUp,
  mentioned,
  mintToken,
  modernCaller,
  ok,
  openAsk,
  png,
  RED,
  readAsk,
  refused,
  reply,
  responded,
  review,
  sharedServer,
  textOf,
  upload,
  watch,
} from "../support/index.js";

const ADA = "ada-9876543210-zyxwvutsrqponmlkjihgfedcba";
const BEA = "bea-0123456789-abcdefghijklmnopqrstuvwxyz";
const server = sharedServer({ LOOPBACK_TOKENS: JSON.stringify({ ada: ADA, bea: BEA }) }, { token: ADA });
const replyAt = (id, turn, body, token = ADA) => server.as(token).post(`/asks/${id}/reply?turn=${turn}`, body);
const agentReads = async (id) =>
  (await modernCaller(server).request("tools/call", { name: "wait_for_reply", arguments: { askIds: [id] } })).result;

describe("a reply that names its turn", () => {
  test("can be sent again by the same person", async () => {
    const id = await openAsk(server.api);
    const first = ok(await replyAt(id, 0, RED));
    assert.deepEqual(ok(await replyAt(id, 0, RED)), first);
    refused(await replyAt(id, 0, DISMISSED), 409, "ask.closed");
    refused(await replyAt(id, 0, RED, BEA), 409, "ask.closed");
  });

  test("never lands on a round that the person has not seen", async () => {
    const askId = await openAsk(server.api, review());
    refused(await replyAt(askId, 1, APPROVED), 409, "ask.moved");
    ok(await replyAt(askId, 0, followUp()));
    refused(await replyAt(askId, 0, APPROVED), 409, "ask.moved");
    ok(await server.api.put("/agent/follow-ups", { askId, answer: "Because.", turn: 1, waitSeconds: 0 }));
    assert.equal(ok(await replyAt(askId, 0, followUp())).thread.length, 2);
    refused(await replyAt(askId, 0, APPROVED), 409, "ask.moved");
    for (const turn of ["-1", "two", "1.5"])
      refused(await replyAt(askId, turn, APPROVED), 400, "request.invalid", "turn");
    assert.equal(ok(await replyAt(askId, 2, APPROVED)).status, "closed");
  });
});

test("a reply records the stored token that it came through", async () => {
  const { token } = await mintToken(server.api, "edit", "Ada's phone");
  const [entry] = (await reply(server.as(token), await openAsk(server.api))).thread;
  assert.deepEqual([entry.by.id, entry.via], ["ada", "Ada's phone"]);
});

test("a person can close an ask whose agent never came back", async () => {
  const id = await openAsk(server.api);
  const close = (turn, body = {}) => server.api.post(`/asks/${id}/close?turn=${turn}`, body);
  refused(await close(0), 409, "ask.human_turn");
  await reply(server.api, id, followUp());
  refused(await close(0), 409, "ask.moved");
  const ask = ok(await close(1, { note: "The branch is gone" }));
  assert.deepEqual(
    [ask.status, ask.closedReason, ask.closedNote, ask.thread.length],
    ["closed", "abandoned", "The branch is gone", 1],
  );
  refused(await close(1), 409, "ask.closed");

  assert.deepEqual((await collect(server.api, id)).reply, followUp(), "the unseen reply comes before the close");
  await delivered(server.api, id);
  const { state, message } = await collect(server.api, id);
  assert.equal(state, "abandoned");
  mentioned(message, "The branch is gone");
});

describe("line comments", () => {
  const diff = "--- a/pool.rs\n+++ b/pool.rs\n@@ -41,2 +41,2 @@\n-let size = 4;\n+let size = 64;\n run();\n";
  const openDiff = () => openAsk(server.api, review({ content: [{ type: "diff", diff }] }));
  const comments = [
    { block: 0, file: "pool.rs", side: "new", line: 41, endLine: 42, quote: "let size = 64;", text: "Why so many?" },
    { block: 0, text: "Needs a test" },
  ];

  for (const verdict of [APPROVED, { outcome: "changes_requested", feedback: "See below" }, followUp()]) {
    test(`reach the agent with ${verdict.outcome}`, async () => {
      const id = await openDiff();
      await reply(server.api, id, { ...verdict, comments });
      const result = await agentReads(id);
      assert.deepEqual(result.structuredContent.reply, { ...verdict, comments });
      for (const fact of ["pool.rs", /41.{1,4}42/, "let size = 64;", "Why so many?", "Needs a test"])
        mentioned(textOf(result), fact);
    });
  }

  test("can stand in for feedback", async () => {
    const id = await openDiff();
    refused(await replyAt(id, 0, { outcome: "changes_requested" }), 400, "request.invalid", "feedback");
    const body = { outcome: "changes_requested", comments };
    assert.match(ok(await replyAt(id, 0, body)).thread[0].reply.feedback, /^[^\n]*\b2\b[^\n]*$/);
    assert.equal(ok(await replyAt(id, 0, body)).thread.length, 1, "and still be resent");
  });

  test("must point at something", async () => {
    const id = await openDiff();
    const commenting = (...list) => replyAt(id, 0, { ...APPROVED, comments: list });
    refused(await commenting({ block: 1, text: "Where?" }), 422, "reply.invalid", "block");
    refused(await commenting({ block: 0, line: 9, endLine: 3, text: "Backwards" }), 422, "reply.invalid", "endLine");
    refused(await commenting({ block: 0, side: "left", text: "Which?" }), 400, "request.invalid", /side|left/);
    refused(await commenting(...Array(201).fill(comments[1])), 400, "request.invalid", "comments");
    refused(await replyAt(await openAsk(server.api), 0, { ...followUp(), comments }), 422, "reply.invalid");
    ok(await commenting(...Array(200).fill(comments[1])));
  });
});

describe("images in a reply", () => {
  const attach = (bytes) => upload(server.api, { bytes, route: "/uploads" });

  test("one alone is an answer, and the agent gets its link and its pixels", async () => {
    const bytes = png();
    const [id, image] = [await openAsk(server.api), await attach(bytes)];
    await reply(server.api, id, { outcome: "answered", selected: [], images: [image] });
    const result = await agentReads(id);
    const link = `${server.url}/api/v1/files/${image}`;
    for (const text of [textOf(result), JSON.stringify(result.structuredContent)]) mentioned(text, link);
    assert.deepEqual(result.content.slice(1), [
      { type: "image", mimeType: "image/png", data: bytes.toString("base64") },
    ]);
  });

  test("only as many as fit in 3 MB are inlined", async () => {
    const bytes = png({ width: 600, height: 600, noise: true });
    const images = [await attach(bytes), await attach(bytes), await attach(bytes), await attach(bytes)];
    const id = await openAsk(server.api, briefing());
    await reply(server.api, id, { ...responded({ point: "1", text: "Like these" }), images });
    const result = await agentReads(id);
    assert.deepEqual(
      result.content.map(({ type }) => type),
      ["text", "image", "image"],
    );
    for (const image of images) mentioned(textOf(result), `/files/${image}`);
  });

  test("they must be stored, at most twenty, and not on a dismissal", async () => {
    const [id, image] = [await openAsk(server.api), await attach()];
    refused(await replyAt(id, 0, { ...RED, images: [randomUUID()] }), 422, "reply.invalid");
    refused(await replyAt(id, 0, { ...RED, images: Array(21).fill(image) }), 400, "request.invalid", "images");
    refused(await replyAt(id, 0, { ...DISMISSED, images: [image] }), 400, "request.invalid", "images");
    assert.deepEqual((await readAsk(server.api, id)).thread, []);
  });
});

describe("drafts", () => {
  const draftOf = async () => `/asks/${await openAsk(server.api)}/draft`;

  test("hold any JSON value, one for each person", async () => {
    const path = await draftOf();
    refused(await server.api.get(path), 404, "not_found");
    ok(await server.as(BEA).put(path, "Bea's"), 204);
    for (const value of [{ text: "Half a tho", nested: [null, 1.5, "\u0000😀"] }, [], "", 0, false, null]) {
      ok(await server.api.put(path, value), 204);
      assert.deepEqual(ok(await server.api.get(path)), value);
    }
    for (let count = 0; count < 2; count++) ok(await server.api.delete(path), 204);
    refused(await server.api.get(path), 404, "not_found");
    assert.equal(ok(await server.as(BEA).get(path)), "Bea's");
  });

  test("follow the person to another device", async () => {
    const path = await draftOf();
    ok(await server.api.put(path, { text: "Started here" }), 204);
    assert.deepEqual(ok(await server.as((await mintToken(server.api, "edit")).token).get(path)), {
      text: "Started here",
    });
  });

  test("go with their author's reply, and with nothing else", async () => {
    const [answered, withdrawn] = [await openAsk(server.api), await openAsk(server.api)];
    for (const id of [answered, withdrawn])
      for (const token of [ADA, BEA]) ok(await server.as(token).put(`/asks/${id}/draft`, "words"), 204);
    refused(await replyAt(answered, 0, APPROVED), 422, "reply.invalid");
    ok(await server.api.get(`/asks/${answered}/draft`));
    await reply(server.api, answered);
    ok(await server.api.post("/agent/withdrawals", { askId: withdrawn }));
    refused(await server.api.get(`/asks/${answered}/draft`), 404, "not_found");
    assert.equal(ok(await server.as(BEA).get(`/asks/${answered}/draft`)), "words");
    assert.equal(ok(await server.api.get(`/asks/${withdrawn}/draft`)), "words");
  });

  test("are saved, dropped and replied over only by one who has seen them, if they say what they saw", async () => {
    const id = await openAsk(server.api);
    const path = `/asks/${id}/draft`;
    ok(await server.api.put(`${path}?seen=a`, { revision: "a" }), 204);
    ok(await server.api.put(`${path}?seen=a,b`, { revision: "b" }), 204);
    refused(await server.api.put(`${path}?seen=a,c`, { revision: "c" }), 409, "draft.moved");
    refused(await server.api.delete(`${path}?seen=a`), 409, "draft.moved");
    refused(await server.api.post(`/asks/${id}/reply?turn=0&seen=a`, RED), 409, "draft.moved");
    assert.deepEqual(ok(await server.api.get(path)), { revision: "b" });

    ok(await server.api.post(`/asks/${id}/reply?turn=0&seen=b`, RED));
    ok(await server.api.put(path, { revision: "d" }), 204);
    ok(await server.api.post(`/asks/${id}/reply?turn=0&seen=b`, RED));
    refused(await server.api.put(`/asks/${id}/reply?turn=1&seen=b`, DISMISSED), 409, "draft.moved");
    assert.deepEqual(
      (await readAsk(server.api, id)).thread.map(({ takenBackAt }) => takenBackAt),
      [undefined],
    );

    for (const unnamed of [["b"], { revision: 7 }, { revision: "a,b" }]) {
      ok(await server.api.put(path, unnamed), 204);
      ok(await server.api.put(`${path}?seen=e`, { revision: "e" }), 204);
    }
  });

  test("are announced to their person's other tabs, and to nobody else", async (t) => {
    const askId = await openAsk(server.api);
    const tabs = [
      { query: { session_id: "here" } },
      { query: { session_id: "there" } },
      { token: BEA },
      { version: 1 },
    ];
    const watchers = await Promise.all(tabs.map((options) => watch(server, { t, ...options })));
    ok(await server.api.put(`/asks/${askId}/draft?session_id=here`, { revision: "a", text: "Private" }), 204);
    ok(await server.api.delete(`/asks/${askId}/draft?session_id=here`), 204);
    await Promise.all(watchers.map((watcher) => watcher.drain()));
    const told = ["draft.saved", "draft.dropped"].map((type) => ({ type, askId, revision: "a" }));
    assert.deepEqual(
      watchers.map(({ frames }) => frames.filter(({ type }) => type?.startsWith("draft."))),
      [[], told, [], []],
    );
  });

  test("are announced as dropped by a reply only if it was made in sight of them", async (t) => {
    const watcher = await watch(server, { t });
    const [blind, sighted] = [await openAsk(server.api), await openAsk(server.api)];
    for (const id of [blind, sighted]) ok(await server.api.put(`/asks/${id}/draft`, { revision: "a" }), 204);
    ok(await server.api.post(`/asks/${blind}/reply`, RED));
    ok(await server.api.post(`/asks/${sighted}/reply?seen=a`, RED));
    await watcher.drain();
    assert.deepEqual(
      watcher.frames.filter(({ type }) => type === "draft.dropped"),
      [{ type: "draft.dropped", askId: sighted, revision: "a" }],
    );
  });

  test("a refused draft leaves the last one", async () => {
    const path = await draftOf();
    ok(await server.api.put(path, "kept"), 204);
    refused(await server.api.put(path, "x".repeat(256 * 1024)), 422, "content.invalid");
    refused(await server.api.put(path, Buffer.from("{half")), 400, "request.invalid");
    assert.equal(ok(await server.api.get(path)), "kept");
    refused(await server.api.put(`/asks/${randomUUID()}/draft`, "lost"), 404, "not_found");
  });
});
