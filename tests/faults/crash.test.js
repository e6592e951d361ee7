// Agents and people keep working, and retrying as documented, while the server is killed under them.
// CRASH_TEST=full is the long form; CRASH_SEED picks other pauses.
import assert from "node:assert/strict";
import { test } from "node:test";
import { followUp, legacyCaller, modernCaller, ok, ownServer, QUICK_LAP, sleep, until } from "../support/index.js";
import { seeded } from "../support/random.js";

const { agents: AGENTS, kills: KILLS } =
  process.env.CRASH_TEST === "full" ? { agents: 50, kills: 20 } : { agents: 12, kills: 4 };
const PEOPLE = { ada: "ada-9876543210-zyxwvutsrqponmlkjihgfedcba", bea: "bea-0123456789-abcdefghijklmnopqrstuvwxyz" };
const TWINS = {
  request_review: ["PUT", "/agent/reviews"],
  answer_follow_up: ["PUT", "/agent/follow-ups"],
  wait_for_reply: ["POST", "/agent/waits"],
};
const CONNECTION_ERRORS = ["ECONNREFUSED", "ECONNRESET", "EPIPE"];

const below = seeded(Number(process.env.CRASH_SEED ?? 1));

class Run {
  cuts = 0;
  /** Every result that an agent received, and every reply with the status that its sender received. */
  results = [];
  replies = [];
  titles = [];
  /** In order: agents take no new job; people go home; nobody retries any more. */
  stopping = false;
  idle = false;
  finished = false;

  constructor(server) {
    this.server = server;
  }

  /** Repeats a request for as long as the connection fails. Any other failure is the test's. */
  async persist(request) {
    while (!this.finished) {
      try {
        return await request();
      } catch (error) {
        if (!CONNECTION_ERRORS.includes(error.code)) throw error;
        if (error.code !== "ECONNREFUSED") this.cuts++;
        await sleep(100 + below(200));
      }
    }
  }

  /** A way to call tools: the twins, or MCP in either era. */
  async door(index) {
    if (index % 3 === 0) return async (tool, args) => ok(await this.server.api.call(...TWINS[tool], args));
    const caller = index % 3 === 1 ? modernCaller(this.server) : await this.persist(() => legacyCaller(this.server));
    return async (name, args) => {
      const stream = await caller.begin("tools/call", { name, arguments: args });
      // Like a real client, take the result even if the stream breaks after it.
      await stream.done.catch((error) => stream.messages.length > 0 || Promise.reject(error));
      const [{ result }] = stream.messages;
      assert.ok(result && !result.isError, JSON.stringify(stream.messages));
      return result.structuredContent;
    };
  }

  async agent(index) {
    const door = await this.door(index);
    const call = (tool, args) => this.persist(() => door(tool, { ...args, waitSeconds: below(3) * 2 }));
    for (let job = 0; !this.stopping; job++) {
      const title = `agent ${index} job ${job}`;
      this.titles.push(title);
      const key = index % 2 ? title : undefined;
      let result = await call("request_review", {
        project: "crash",
        title,
        key,
        content: [{ type: "markdown", text: title }],
      });
      const { askId } = result;
      for (;;) {
        this.results.push({ title, ...result });
        const { reply, turn } = result;
        if (reply?.outcome === "approved") break;
        result = reply
          ? await call("answer_follow_up", { askId, turn, answer: `re: ${reply.question}` })
          : await call("wait_for_reply", { askIds: [askId] });
      }
    }
  }

  /** Both people go for the same asks, so they race each other too. */
  async person(name) {
    const api = this.server.as(PEOPLE[name]);
    for (let sent = 0; !this.idle && !this.finished; await sleep(20)) {
      const open = (await this.persist(async () => ok(await api.get("/snapshot")).open)) ?? [];
      const waiting = open.filter(({ status }) => status === "awaiting_human").slice(-8);
      await Promise.all(
        waiting.map(async ({ id, thread }) => {
          const words = `${name} ${sent++}`;
          const body = thread.length < 4 && below(2) ? followUp(words) : { outcome: "approved", note: words };
          const response = await this.persist(() => api.post(`/asks/${id}/reply?turn=${thread.length}`, body));
          if (response) this.replies.push({ id, turn: thread.length, name, body, status: response.status });
        }),
      );
    }
  }

  async killer() {
    for (let kill = 0; kill < KILLS; kill++) {
      const enough = this.replies.length + AGENTS;
      await until(() => this.replies.length >= enough, "progress between kills", 120_000);
      await sleep(below(400));
      await this.server.restart();
    }
    this.stopping = true;
  }
}

async function history(api, before) {
  const page = ok(await api.get(`/asks?${new URLSearchParams({ limit: 100, ...(before && { before }) })}`));
  return [...page.items, ...(page.nextBefore ? await history(api, page.nextBefore) : [])];
}

test(`${AGENTS} agents and 2 people lose nothing and double nothing through ${KILLS} kills`, {
  timeout: 900_000,
}, async (t) => {
  const settings = { ...QUICK_LAP, LOOPBACK_TOKENS: JSON.stringify(PEOPLE), LOOPBACK_ASKS_PER_MINUTE: "0" };
  const run = new Run(await ownServer(t, settings, { token: PEOPLE.ada }));
  const people = Promise.all(Object.keys(PEOPLE).map((name) => run.person(name)));
  try {
    await Promise.race([
      people,
      Promise.all([run.killer(), ...Array.from({ length: AGENTS }, (_, index) => run.agent(index))]),
    ]);
    run.idle = true;
    await people;
  } finally {
    run.finished = true;
  }
  await run.server.restart();

  const asks = await history(run.server.api);
  const byId = new Map(asks.map((ask) => [ask.id, ask]));
  assert.deepEqual(ok(await run.server.api.get("/snapshot")).open, []);
  assert.deepEqual(asks.map(({ prompt }) => prompt.title).sort(), run.titles.sort(), "one card for each job");

  for (const { title, askId, reply, turn } of run.results) {
    const { prompt, thread } = byId.get(askId);
    assert.equal(prompt.title, title, "an agent hears only of its own ask");
    if (reply) assert.deepEqual(reply, thread[turn - 1].reply, "and gets the reply of that turn");
  }

  const accepted = run.replies.filter(({ status }) => status !== 409);
  for (const { id, turn, name, body, status } of accepted) {
    const entry = byId.get(id).thread[turn];
    assert.deepEqual(
      [status, entry?.reply, entry?.by.id],
      [200, body, name],
      "an acknowledged reply is stored at its turn",
    );
  }

  const received = new Set(run.results.filter(({ reply }) => reply).map(({ askId, turn }) => `${askId}:${turn}`));
  assert.equal(
    asks.flatMap(({ thread }) => thread).filter(({ author }) => author === "human").length,
    accepted.length,
    "and no other is",
  );
  for (const { id, thread } of asks) {
    for (const [index, entry] of thread.entries()) {
      if (index % 2)
        assert.equal(entry.answer, `re: ${thread[index - 1].reply.question}`, "each follow-up has its one answer");
      else assert.ok(received.has(`${id}:${index + 1}`), "every reply reached its agent");
    }
  }
  assert.ok(run.cuts >= KILLS, "the kills cut requests short");
  t.diagnostic(
    `${asks.length} asks, ${accepted.length} replies, ${run.replies.length - accepted.length} lost races, ${run.cuts} requests cut`,
  );
});
