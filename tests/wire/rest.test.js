import assert from "node:assert/strict";
import { randomUUID } from "node:crypto";
import { readFileSync } from "node:fs";
import { describe, test } from "node:test";
import {
  APPROVED,
  DISMISSED,
  followUp,
  mentioned,
  ok,
  openAsk,
  ownServer,
  question,
  RED,
  ROOT,
  readAsk,
  refused,
  reply,
  responded,
  review,
  send,
  sharedServer,
  spaceFiles,
} from "../support/index.js";

const BUILD = "2026-01-02T03:04:05.678Z";
const RELEASE = JSON.parse(readFileSync(`${ROOT}/package.json`)).version;
const TIMESTAMP = /^\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d\.\d{3}Z$/;
const server = sharedServer({ LOOPBACK_BUILD: BUILD });

test("a new ask is the person's move and is in the snapshot", async (t) => {
  const fresh = await ownServer(t);
  assert.deepEqual(ok(await send(`${fresh.url}/healthz`)), { status: "ok", version: RELEASE });
  assert.deepEqual(spaceFiles(fresh), [], "the health check wakes no space");

  const input = question();
  const ask = await readAsk(fresh.api, await openAsk(fresh.api, input));
  assert.match(ask.id, /^[0-9a-f]{8}-[0-9a-f]{4}-4[0-9a-f]{3}-[89ab][0-9a-f]{3}-[0-9a-f]{12}$/);
  assert.match(ask.createdAt, TIMESTAMP);
  assert.deepEqual(ask, {
    id: ask.id,
    kind: "question",
    prompt: { question: input.question, options: input.options, multiple: false },
    status: "awaiting_human",
    waiting: false,
    project: "demo",
    raisedBy: { id: "owner" },
    thread: [],
    createdAt: ask.createdAt,
    updatedAt: ask.createdAt,
  });
  assert.deepEqual(ok(await fresh.api.get("/snapshot")), { open: [ask], recent: [] });
});

describe("replying", () => {
  test("an answer closes the ask, once", async () => {
    const id = await openAsk(server.api);
    const ask = await reply(server.api, id, RED);
    assert.equal(ask.status, "closed");
    assert.deepEqual(ask.thread, [{ author: "human", reply: RED, by: { id: "owner" }, at: ask.closedAt }]);
    assert.equal(ask.updatedAt, ask.closedAt);
    for (const again of [RED, DISMISSED, APPROVED])
      refused(await server.api.post(`/asks/${id}/reply`, again), 409, "ask.closed");
  });

  test("a malformed reply names its fault and changes nothing", async () => {
    const id = await openAsk(server.api);
    const faults = [
      [{ outcome: "maybe" }, /outcome|maybe/],
      [{ outcome: "dismissed", why: "no" }, "why"],
      [{ outcome: "answered" }, "selected"],
      [{ outcome: "answered", selected: "Red" }, "selected"],
      [{ outcome: "follow_up", question: "" }, "question"],
      [{ outcome: "responded", points: [] }, "points"],
      [{}, "outcome"],
      [[], /./],
      [Buffer.from("{not json"), /JSON/i],
      [Buffer.from([0x7b, 0x22, 0xff, 0xfe, 0x22, 0x7d]), /./],
      [Buffer.alloc(0), /./],
    ];
    for (const [body, mention] of faults)
      refused(await server.api.post(`/asks/${id}/reply`, body), 400, "request.invalid", mention);
    assert.deepEqual((await readAsk(server.api, id)).thread, []);
  });

  test("a reply that does not fit the ask is refused", async () => {
    const id = await openAsk(server.api);
    const choose = (...selected) => ({ outcome: "answered", selected });
    const misfits = [
      APPROVED,
      responded({ point: "1", resolved: true }),
      choose("Green"),
      choose("red"),
      choose("Red", "Blue"),
      choose(),
      { ...choose(), text: " \u3000\n" },
    ];
    for (const body of misfits) refused(await server.api.post(`/asks/${id}/reply`, body), 422, "reply.invalid");
    assert.equal((await readAsk(server.api, id)).status, "awaiting_human");
    refused(await server.api.post(`/asks/${await openAsk(server.api, review())}/reply`, RED), 422, "reply.invalid");

    const several = await openAsk(server.api, question({ multiple: true }));
    refused(await server.api.post(`/asks/${several}/reply`, choose("Red", "Red")), 422, "reply.invalid");
    assert.equal((await reply(server.api, several, choose("Blue", "Red"))).status, "closed");
  });

  test("words alone answer a question, and are stored as sent", async () => {
    const body = {
      outcome: "answered",
      selected: [],
      text: "  Teal\r\n\u0000'); DROP TABLE asks; -- \u001b[31m \u2028 😀 ",
    };
    const id = await openAsk(server.api);
    assert.equal((await reply(server.api, id, body)).status, "closed");
    assert.deepEqual((await readAsk(server.api, id)).thread[0].reply, body);
  });

  test("after a follow-up the person must wait for the agent", async () => {
    for (const input of [question(), review()]) {
      const id = await openAsk(server.api, input);
      assert.equal((await reply(server.api, id, followUp())).status, "awaiting_agent");
      for (const body of [APPROVED, DISMISSED])
        refused(await server.api.post(`/asks/${id}/reply`, body), 409, "ask.agent_turn");
    }
  });

  test("of replies sent at once, exactly one is taken", async () => {
    const id = await openAsk(server.api);
    const responses = await Promise.all(Array.from({ length: 10 }, () => server.api.post(`/asks/${id}/reply`, RED)));
    assert.deepEqual(responses.map(({ status }) => status).sort(), [200, ...Array(9).fill(409)]);
    assert.equal((await readAsk(server.api, id)).thread.length, 1);
  });
});

test("unknown asks and routes are not found", async () => {
  for (const id of [randomUUID(), "nonsense", "%00", "%E0%A4%A", "a".repeat(3000)]) {
    refused(await server.api.get(`/asks/${id}`), 404, "not_found");
    refused(await server.api.post(`/asks/${id}/reply`, RED), 404, "not_found");
  }
  refused(await server.api.get("/nowhere"), 404, "not_found");
  refused(await send(`${server.url}/api/v2/whoami`), 404, "not_found");
});

describe("history", () => {
  test("pages visit every closed ask once, even when they closed together", async () => {
    const project = randomUUID();
    const ids = await Promise.all(Array.from({ length: 23 }, () => openAsk(server.api, question({ project }))));
    await Promise.all(ids.map((id) => reply(server.api, id)));
    await openAsk(server.api, question({ project }));

    const seen = [];
    let page = {};
    do {
      page = ok(
        await server.api.get(`/asks?project=${project}&limit=2${page.nextBefore ? `&before=${page.nextBefore}` : ""}`),
      );
      seen.push(...page.items);
      if (page.nextBefore) assert.deepEqual([page.items.length, page.nextBefore], [2, page.items[1].closedAt]);
    } while (page.nextBefore);
    assert.deepEqual(seen.map(({ id }) => id).sort(), ids.sort());
    for (const [index, ask] of seen.slice(1).entries()) assert.ok(ask.closedAt < seen[index].closedAt);
    assert.equal(ok(await server.api.get(`/asks?project=${project}`)).items.length, 20);
    assert.equal(ok(await server.api.get(`/asks?project=${project}&limit=23`)).nextBefore, undefined);
  });

  test("`before` is an instant, in any offset", async () => {
    const older = await reply(server.api, await openAsk(server.api));
    const newer = await reply(server.api, await openAsk(server.api));
    const inTokyo = new Date(Date.parse(newer.closedAt) + 9 * 3_600_000).toISOString().replace("Z", "+09:00");
    // An unescaped plus sign arrives as a space.
    for (const before of [encodeURIComponent(inTokyo), inTokyo]) {
      assert.equal(ok(await server.api.get(`/asks?limit=1&before=${before}`)).items[0].id, older.id);
    }
  });

  test("bad parameters are named and unknown ones ignored", async () => {
    for (const query of ["limit=0", "limit=101", "limit=1.5", "limit=many", "before=yesterday"]) {
      refused(await server.api.get(`/asks?${query}`), 400, "request.invalid", query.split("=")[0]);
    }
    ok(await server.api.get("/asks?colour=red"));
  });
});

test("the snapshot has every open ask, newest first, and the last 50 closed", async () => {
  const ids = [];
  for (let count = 0; count < 152; count++) ids.unshift(await openAsk(server.api));
  const closed = ids.splice(101);
  for (const id of closed) await reply(server.api, id);
  const { open, recent, truncated } = ok(await server.api.get("/snapshot"));
  assert.deepEqual(
    open.slice(0, 101).map(({ id }) => id),
    ids,
  );
  assert.deepEqual(
    recent.map(({ id }) => id),
    closed.toReversed().slice(0, 50),
  );
  assert.equal(truncated, undefined);
});

describe("documents that need no token", () => {
  test("OpenAPI", async () => {
    const { openapi, info, paths } = ok(await server.as(undefined).get("/openapi.json"));
    assert.deepEqual([openapi, info.version], ["3.1.0", RELEASE]);
    const upload = Object.entries(paths).find(([path]) => path.includes("/uploads/{"))[1].put;
    assert.ok(upload.parameters.some(({ name }) => name.toLowerCase() === "content-length"));
  });

  test("llms.txt", async () => {
    const { status, headers, text } = await send(`${server.url}/llms.txt`);
    assert.equal(status, 200);
    assert.match(headers["content-type"], /^text\/plain/);
    for (const word of ["/mcp", "ask_question", "request_review", "send_briefing", "wait_for_reply"])
      mentioned(text, word);
  });

  test("the inbox page, on its own routes too", async () => {
    for (const path of ["/", "/w/default", `/w/default/asks/${randomUUID()}`]) {
      const { status, headers } = await send(server.url + path, { headers: { accept: "text/html" } });
      assert.equal(status, 200);
      assert.match(headers["content-type"], /^text\/html/);
    }
  });
});

describe("revisions", () => {
  test("successes and refusals alike carry the standard headers", async () => {
    const { id } = await reply(server.api, await openAsk(server.api));
    const responses = [
      await server.api.get("/whoami"),
      await server.as(undefined).get("/whoami"),
      await server.api.get("/nowhere"),
      await server.api.post(`/asks/${id}/reply`, RED),
      await server.api.put("/agent/questions", question({ waitSeconds: 0 })),
      await send(`${server.url}/healthz`),
    ];
    assert.deepEqual(
      responses.map(({ status }) => status),
      [200, 401, 404, 409, 200, 200],
    );
    for (const { headers } of responses) {
      const names = ["loopback-revision", "loopback-build", "x-content-type-options", "referrer-policy"];
      assert.deepEqual(
        names.map((name) => headers[name]),
        ["2", BUILD, "nosniff", "no-referrer"],
      );
    }
  });

  test("a client from a later revision is told to reload, before the gate", async () => {
    const id = await openAsk(server.api);
    for (const revision of ["3", "99999999999999999999"]) {
      const headers = { "loopback-revision": revision };
      refused(await server.api.post(`/asks/${id}/reply`, RED, { headers }), 409, "reload");
      refused(await server.as(undefined).get("/whoami", { headers }), 409, "reload");
    }
    assert.equal((await readAsk(server.api, id)).status, "awaiting_human");
    for (const revision of ["2", "1", "next"]) {
      ok(
        await server.api.post(`/asks/${await openAsk(server.api)}/reply`, RED, {
          headers: { "loopback-revision": revision },
        }),
      );
    }
  });
});
