import assert from "node:assert/strict";
import { describe, test } from "node:test";
import {
  APPROVED,
  arrived,
  briefing,
  collect,
  delivered,
  later,
  ok,
  openAsk,
  ownServer,
  question,
  readAsk,
  refused,
  reply,
  review,
  sharedServer,
  upgrade,
  watch,
} from "../support/index.js";

const server = sharedServer({ LOOPBACK_ASKS_PER_MINUTE: "0" });
const newTicket = async () => ok(await server.api.post("/events/tickets"), 201);
const about =
  (id, condition = () => true) =>
  ({ ask }) =>
    ask?.id === id && condition(ask);
const idsOf = (asks) => asks.map(({ id }) => id).sort();

describe("connecting", () => {
  test("a ticket admits one connection, and is never echoed", async (t) => {
    const { ticket, expiresAt } = await newTicket();
    assert.match(ticket, /^[0-9a-f]{64}\.[\w-]{43}$/);
    assert.ok(Date.parse(expiresAt) <= Date.now() + 60_000 && Date.parse(expiresAt) > Date.now());
    const { headers, watcher } = await upgrade(server, { version: 1, ticket });
    t.after(() => watcher.close());
    assert.equal(headers["sec-websocket-protocol"], "loopback.v1");
    assert.deepEqual(await watcher.next(), { type: "snapshot", snapshot: ok(await server.api.get("/snapshot")) });
    refused(await upgrade(server, { ticket }), 401, "auth.unauthorized");
  });

  test("a bearer token does too, with version 1 unless 2 is offered", async (t) => {
    for (const [protocols, first] of [
      [[], /snapshot/],
      [["loopback.v1"], /snapshot/],
      [["loopback.v1", "loopback.v2"], /replay|ready/],
    ]) {
      const watcher = await watch(server, { t, protocols });
      assert.match((await watcher.next()).type, first);
      assert.equal(watcher.socket.protocol, protocols.at(-1) ?? "");
    }
  });

  test("nothing else does", async () => {
    const [spaceId] = (await newTicket()).ticket.split(".");
    const attempts = [
      { token: null },
      { ticket: "nonsense" },
      { ticket: `${spaceId}.${"A".repeat(43)}` },
      { ticket: `${"f".repeat(64)}.${"A".repeat(43)}` },
      { ticket: "nonsense", token: server.token },
      { ticket: server.token },
      { token: null, protocols: ["loopback.v1", server.token] },
      { token: null, query: { token: server.token, access_token: server.token } },
    ];
    for (const attempt of attempts) refused(await upgrade(server, attempt), 401, "auth.unauthorized");
  });

  test("a plain request is told to upgrade", async () => {
    refused(await server.api.get("/events"), 426, "events.upgrade_required");
  });

  test("ping gets pong, other frames are ignored, and a close is answered", async (t) => {
    for (const version of [1, 2]) {
      const watcher = await watch(server, { t, version });
      for (const noise of [
        "hello",
        "{",
        "null",
        '{"type":"reply","id":"none","ok":true}',
        '{"type":"presence","active":"?"}',
      ])
        watcher.send(noise);
      watcher.socket.send(Buffer.from([0xff, 0x00]));
      await watcher.drain();
      await watcher.next(about(await openAsk(server.api)));
      watcher.socket.close(1000);
      assert.equal((await watcher.closed()).code, 1000);
    }
  });
});

describe("version 1", () => {
  test("tells an ask's story in whole asks", async (t) => {
    const watcher = await watch(server, { t, version: 1 });
    const id = await openAsk(server.api, review());
    assert.deepEqual(await watcher.next(about(id)), { type: "ask.opened", ask: await readAsk(server.api, id) });
    const call = later(server.api.post("/agent/waits", { askIds: [id] }));
    const attached = await watcher.next(about(id));
    assert.deepEqual([attached.type, attached.ask.waiting], ["ask.updated", true]);
    await reply(server.api, id, APPROVED);
    const closed = await watcher.next(about(id));
    assert.deepEqual([closed.type, closed.ask.status, closed.ask.thread[0].reply], ["ask.updated", "closed", APPROVED]);
    await call;
  });

  test("says nothing of a rejoin or a delivery", async (t) => {
    const input = question();
    const id = await openAsk(server.api, input);
    await reply(server.api, id);
    const watcher = await watch(server, { t, version: 1 });
    await openAsk(server.api, input);
    await delivered(server.api, id);
    await watcher.drain();
    assert.deepEqual(watcher.frames.filter(about(id)), []);
  });
});

describe("version 2", () => {
  test("sends summaries, each with a cursor, through to delivery", async (t) => {
    const watcher = await watch(server, { t });
    const input = review({ agent: "main", expiresInSeconds: 600 });
    const id = await openAsk(server.api, input);
    const opened = await watcher.next(about(id));
    const { createdAt, expiresAt } = await readAsk(server.api, id);
    assert.deepEqual(opened, {
      type: "ask.changed",
      cursor: opened.cursor,
      ask: {
        id,
        kind: "review",
        title: input.title,
        status: "awaiting_human",
        waiting: false,
        turn: 0,
        project: "demo",
        agent: "main",
        raisedBy: { id: "owner" },
        expiresAt,
        createdAt,
        updatedAt: createdAt,
      },
    });
    await reply(server.api, id, APPROVED);
    const replied = await watcher.next(about(id));
    assert.deepEqual(
      [replied.ask.status, replied.ask.outcome, replied.ask.turn, Boolean(replied.ask.delivered)],
      ["closed", "approved", 1, false],
    );
    assert.notEqual(replied.cursor, opened.cursor);
    await collect(server.api, id);
    await watcher.next(about(id, (ask) => ask.delivered));
  });

  test("a summary stays under 1 KiB whatever the ask holds", async (t) => {
    const watcher = await watch(server, { t });
    for (const character of ["😀", "\u0001", '"']) {
      const long = { project: character.repeat(3000), agent: character.repeat(80), expiresInSeconds: 600 };
      for (const input of [
        question({ ...long, question: character.repeat(3000) }),
        briefing({ ...long, title: character.repeat(200) }),
      ]) {
        const { ask } = await watcher.next(about(await openAsk(server.api, input)));
        assert.ok(Buffer.byteLength(JSON.stringify(ask)) < 1024, JSON.stringify(ask));
      }
    }
  });

  test("a cursor resumes with only what changed, and says who is waiting", async (t) => {
    const input = question();
    const call = later(server.api.put("/agent/questions", input));
    const held = await arrived(server.api, input);
    const answered = await openAsk(server.api);
    const first = await (await watch(server, { t })).replayed();
    assert.equal(first.resumed, false);
    await reply(server.api, answered);
    const added = await openAsk(server.api);

    const resumed = await (await watch(server, { t, query: { since: first.cursor } })).replayed();
    assert.deepEqual(
      [resumed.resumed, idsOf(resumed.asks), resumed.waiting],
      [true, [answered, added].sort(), [held.id]],
    );
    const polled = ok(await server.api.get(`/changes?since=${encodeURIComponent(first.cursor)}`));
    assert.deepEqual(polled, {
      asks: resumed.asks,
      cursor: resumed.cursor,
      resumed: true,
      waiting: [held.id],
      more: false,
    });
    assert.deepEqual(ok(await server.api.get(`/changes?since=${encodeURIComponent(polled.cursor)}`)).asks, []);
    await reply(server.api, held.id);
    await call;
  });

  test("a cursor that is garbled or from another space starts afresh", async (t) => {
    const elsewhere = await ownServer(t);
    for (const since of ["nonsense", "", ok(await elsewhere.api.get("/changes")).cursor]) {
      assert.equal((await (await watch(server, { t, query: { since } })).replayed()).resumed, false);
      assert.equal(ok(await server.api.get(`/changes?since=${encodeURIComponent(since)}`)).resumed, false);
    }
  });

  test("a delete closes the socket with 1012 and retires its cursor", async (t) => {
    const { id } = await reply(server.api, await openAsk(server.api));
    const watcher = await watch(server, { t });
    const { cursor } = await watcher.replayed();
    ok(await server.api.delete(`/asks/${id}`), 204);
    assert.equal((await watcher.closed()).code, 1012);
    const again = await (await watch(server, { t, query: { since: cursor } })).replayed();
    assert.deepEqual([again.resumed, idsOf(again.asks).includes(id)], [false, false]);
  });

  test("a long replay comes in frames of 200, and polling pages through the same asks", async (t) => {
    const { cursor } = ok(await server.api.get("/changes"));
    const added = [];
    for (let batch = 0; batch < 27; batch++)
      added.push(...(await Promise.all(Array.from({ length: 10 }, () => openAsk(server.api)))));
    for (const id of added.slice(0, 55)) await reply(server.api, id);
    const { open, recent } = ok(await server.api.get("/snapshot"));
    const watcher = await watch(server, { t });
    assert.deepEqual(idsOf((await watcher.replayed()).asks), idsOf([...open, ...recent]));
    for (const { asks = [] } of watcher.frames) assert.ok(asks.length <= 200);

    const pollFrom = async (since) => {
      const page = ok(await server.api.get(`/changes?${new URLSearchParams(since && { since })}`));
      return [...page.asks, ...(page.more ? await pollFrom(page.cursor) : [])];
    };
    assert.deepEqual(idsOf(await pollFrom(cursor)), added.sort());
    const everything = new Set(idsOf(await pollFrom()));
    for (const { id } of [...open, ...recent]) assert.ok(everything.has(id));
  });
});
